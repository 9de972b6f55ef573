//! `compare --config`: one flat YAML map.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::Deserialize;
use serde::de::IgnoredAny;
use tieout::{Error, Key, Layer, Result, Severity};
use tieout_core::names::closest;

use crate::reports::Format;

const VERSION: u32 = 1;
const KEYS: [&str; 12] = [
    "version",
    "key",
    "layers",
    "report",
    "output_dir",
    "severity",
    "fuzzy_threshold",
    "memory_threshold_mb",
    "sheet",
    "explain",
    "fail_on_critical",
    "fail_on",
];

#[derive(Default)]
pub(super) struct Config {
    pub key: Key,
    pub layers: Option<Vec<Layer>>,
    pub report: Vec<Format>,
    pub output_dir: Option<PathBuf>,
    pub severity: Option<Severity>,
    pub fuzzy_threshold: Option<f64>,
    pub memory_threshold_mb: Option<f64>,
    pub sheet: Option<String>,
    pub explain: bool,
    pub fail_on: Option<Severity>,
}

/// The file as written.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Written {
    version: Option<u32>,
    key: Option<List>,
    layers: Option<List>,
    report: Option<List>,
    output_dir: Option<PathBuf>,
    severity: Option<String>,
    fuzzy_threshold: Option<f64>,
    memory_threshold_mb: Option<f64>,
    sheet: Option<String>,
    explain: Option<bool>,
    fail_on_critical: Option<bool>,
    fail_on: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a name or a list of names; quote a name that looks like a number")]
enum List {
    WithCommas(String),
    Items(Vec<String>),
}

impl List {
    fn into_items(self) -> Vec<String> {
        match self {
            Self::WithCommas(text) => crate::flags::names(&[text]),
            Self::Items(items) => items,
        }
    }
}

impl Config {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let unreadable =
            |error| Error::io("read the config", &error).help("check the path given to --config");
        tieout_core::limits::read_config(path)
            .map_err(unreadable)
            .and_then(|text| Self::parse(text.as_bytes()))
            .map_err(|error| error.at(path.display()))
    }

    fn parse(text: &[u8]) -> Result<Self> {
        let invalid = |error: serde_saphyr::Error| {
            Error::usage(format!("the config is not valid: {}", error.without_snippet()))
                .help("it is one flat YAML map, such as `key: customer_id`")
        };
        let names: Option<BTreeMap<String, IgnoredAny>> = serde_saphyr::from_reader(text).map_err(invalid)?;
        // They are ignored, as they always were; but a misspelt gate must not go unnoticed.
        for name in names.iter().flat_map(BTreeMap::keys).filter(|name| !KEYS.contains(&name.as_str())) {
            let hint = closest(name, KEYS).map_or_else(String::new, |advice| format!("; {advice}"));
            crate::warn(&format!("the config key `{name}` is unknown, and was ignored{hint}"));
        }
        let written =
            serde_saphyr::from_reader::<_, Option<Written>>(text).map_err(invalid)?.unwrap_or_default();
        if written.version.is_some_and(|version| version > VERSION) {
            return Err(
                Error::usage(format!("the config's version is newer than {VERSION}")).help("upgrade tieout")
            );
        }
        let format = |name: String| {
            Format::from_str(name.trim(), true).map_err(|_| {
                Error::usage(format!("`{name}` is not a report format")).help("`tieout formats` lists them")
            })
        };
        let gates = [
            written.fail_on.as_deref().map(str::parse).transpose()?,
            (written.fail_on_critical == Some(true)).then_some(Severity::Critical),
        ];
        Ok(Self {
            key: written.key.map_or(Key::None, |key| crate::flags::key(key.into_items())),
            layers: written
                .layers
                .map(|layers| layers.into_items().iter().map(|layer| layer.parse()).collect())
                .transpose()?,
            report: written
                .report
                .into_iter()
                .flat_map(List::into_items)
                .map(format)
                .collect::<Result<_>>()?,
            output_dir: written.output_dir,
            severity: written.severity.as_deref().map(str::parse).transpose()?,
            fuzzy_threshold: written.fuzzy_threshold,
            memory_threshold_mb: written.memory_threshold_mb,
            sheet: written.sheet,
            explain: written.explain == Some(true),
            fail_on: gates.into_iter().flatten().min(),
        })
    }
}
