//! One source, or several, against one target, with the settings that apply to it.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tieout_core::{Error, Key, Result, Spec};

use super::settings::{Allowances, Qualitative, Quantitative};
use crate::Source;
use crate::source::Location;

/// Two tables that should agree. Columns are named as either side spells them, in any case.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Pair {
    /// What reports call it, and what [`Suite::only`](super::Suite::only) selects it by.
    pub name: String,
    /// The columns that identify a row. The default is the enforced primary key, if there is one.
    pub keys: Vec<String>,
    /// Left out of every check, unless they are keys. A name that neither side has is ignored.
    pub exclude_columns: Vec<String>,
    /// If not empty, only these columns and the keys are checked.
    pub include_columns: Vec<String>,
    /// Columns that were renamed: the name in the source, then the name in the target.
    pub column_map: Vec<(String, String)>,
    /// Each gap as it was written, which is how reports show it.
    pub(super) column_tolerances: BTreeMap<String, String>,
    pub(super) enabled: bool,
    /// Never empty.
    pub(super) sources: Vec<Source>,
    pub(super) target: Source,
    pub(super) quantitative: Quantitative,
    pub(super) qualitative: Qualitative,
    pub(super) tolerance: Allowances,
}

impl Pair {
    /// A pair with the default checks, which count rows and NULLs and compare the columns.
    /// A target in a database that names no table or query takes the source's name.
    pub fn new(source: Source, target: Source) -> Self {
        Self::consolidating(vec![source], target)
    }

    /// Whether to compare row with row too.
    #[must_use]
    pub fn with_rows(mut self, compare_rows: bool) -> Self {
        self.qualitative.enabled = compare_rows;
        self
    }

    /// Takes over those of `diff`'s rules that a suite has.
    #[doc(hidden)]
    pub fn with_rules(mut self, spec: &Spec) -> Result<Self> {
        let unfit =
            |what| Err(Error::usage(format!("a suite's checks have no {what}")).help("use `tieout diff`"));
        self.keys = match &spec.key {
            Key::Columns(names) => names.clone(),
            Key::Auto => return unfit("--key auto"),
            _ => Vec::new(),
        };
        let rules = &mut self.qualitative;
        rules.decimal_places = match &spec.decimal_places[..] {
            [] => None,
            [(all, places)] if all == "*" => Some(*places),
            _ => return unfit("--decimal-places for one column"),
        };
        (rules.trim_strings, rules.case_insensitive_values) = (spec.trim, spec.ignore_case);
        (rules.null_equals_empty, rules.max_samples) = (spec.null_equals_empty, spec.samples);
        (self.exclude_columns, self.include_columns) = (spec.exclude.clone(), spec.include.clone());
        self.column_map = spec.map.clone();
        Ok(self)
    }

    pub(super) fn consolidating(sources: Vec<Source>, mut target: Source) -> Self {
        if target.is_whole_database() {
            target.table = sources.first().and_then(own_name);
        }
        let mut pair = Self {
            name: String::new(),
            keys: Vec::new(),
            exclude_columns: Vec::new(),
            include_columns: Vec::new(),
            column_map: Vec::new(),
            column_tolerances: BTreeMap::new(),
            enabled: true,
            sources,
            target,
            quantitative: Quantitative::default(),
            qualitative: Qualitative::default(),
            tolerance: Allowances::default(),
        };
        pair.name = pair.default_name();
        pair
    }

    pub(super) fn default_name(&self) -> String {
        self.labels().join(" -> ")
    }

    pub(super) fn labels(&self) -> [String; 2] {
        [self.sources.iter().map(label).collect::<Vec<_>>().join(" + "), label(&self.target)]
    }

    /// The sources, then the target.
    #[doc(hidden)]
    pub fn sides(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter().chain([&self.target])
    }

    /// What someone who signs the result off must know. `shown` prepares the user's SQL, which may quote data.
    pub(super) fn settings(&self, shown: impl Fn(&str) -> String) -> BTreeMap<String, Value> {
        let side = |source: &Source| {
            let parts = [
                ("connection", source.as_database().map(|database| database.connection().to_string())),
                ("name", Some(label(source))),
                ("query", source.query.as_deref().map(&shown)),
                ("filter", source.filter.as_deref().map(&shown)),
                ("date_format", source.locale.date_format.clone()),
                ("time_zone", source.locale.time_zone.clone()),
            ];
            Value::from_iter(parts.into_iter().filter_map(|(name, value)| Some((name, value?))))
        };
        let settings = [
            ("sources", self.sources.iter().map(side).collect()),
            ("target", side(&self.target)),
            ("exclude_columns", json!(self.exclude_columns)),
            ("include_columns", json!(self.include_columns)),
            ("column_map", self.column_map.iter().cloned().collect()),
            ("column_tolerances", json!(self.column_tolerances)),
            ("quantitative", json!(self.quantitative)),
            ("qualitative", json!(self.qualitative)),
            ("tolerance", json!(self.tolerance)),
        ];
        settings.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

/// `schema.table`, a file's path, or `(query)`.
pub(super) fn label(source: &Source) -> String {
    let database = match &source.location {
        Location::Path(path) => return tieout_db::mask_urls(&path.display().to_string()),
        Location::Remote(address) => return address.to_string(),
        Location::Given(given) => return given.name.clone(),
        Location::Database(database) => database,
    };
    let Some(table) = source.table.as_deref().filter(|_| source.query.is_none()) else {
        return "(query)".to_owned();
    };
    let parts = tieout_db::split_name(table);
    let schema =
        source.schema.as_ref().or(database.connection().schema.as_ref()).filter(|_| parts.len() == 1);
    schema.into_iter().chain(&parts).map(String::as_str).collect::<Vec<_>>().join(".")
}

/// The name that a target takes from this source: the table's without its schema, or the file's stem.
fn own_name(source: &Source) -> Option<String> {
    let stem = |path: &std::path::Path| Some(path.file_name()?.to_str()?.split('.').next()?.to_owned());
    let name = match &source.location {
        Location::Path(path) => stem(path)?,
        Location::Remote(address) => stem(address.as_path())?,
        Location::Given(_) => return None,
        Location::Database(_) => tieout_db::split_name(source.table.as_ref()?).pop()?,
    };
    Some(verbatim(&name))
}

/// A table's name, written so that it is not split or unquoted when it is looked up.
pub(crate) fn verbatim(name: &str) -> String {
    if tieout_db::split_name(name) == [name] {
        name.to_owned()
    } else {
        format!("\"{}\"", name.replace('"', "\"\""))
    }
}
