//! Flags that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use tieout::{Error, Key, Result, Spec, Tolerance};

use crate::reports::Format;

/// How rows and columns pair, and when two values are equal.
#[derive(Args)]
pub(crate) struct Rules {
    #[command(flatten)]
    pairing: Pairing,
    #[command(flatten)]
    loosening: Loosening,
    #[command(flatten)]
    tightening: Tightening,
}

#[derive(Args)]
#[command(next_help_heading = "Pairing")]
struct Pairing {
    /// The columns that identify a row, or `auto` to find them. Write `\,` for a comma in a name [default: a
    /// database's primary key, else whole rows]
    #[arg(short, long, value_name = "COL,…")]
    key: Vec<String>,
    /// Pair a column that was renamed
    #[arg(long, value_name = "A_NAME=B_NAME", value_parser = renames)]
    map: Vec<Renames>,
    /// Compare only these columns and the key
    #[arg(long, value_name = "COL,…")]
    include: Vec<String>,
    /// Leave these columns out
    #[arg(long, value_name = "COL,…")]
    exclude: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Loosening")]
struct Loosening {
    /// Allow a gap of 0.01, of 1% of a's value, or of 5ms; without COL, or with *, in every fitting column
    #[arg(long, value_name = "[COL=]GAP", value_parser = tolerance)]
    tolerance: Vec<(String, Tolerance)>,
    /// Round numbers to N places, half to even, before comparing
    #[arg(long, value_name = "[COL=]N", value_parser = decimal_places)]
    decimal_places: Vec<(String, u32)>,
    /// Compare text without regard to case
    #[arg(long)]
    ignore_case: bool,
    /// Treat NULL and the empty string as one value
    #[arg(long)]
    null_equals_empty: bool,
    /// A word that stands for NULL, such as NA
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    null_value: Vec<String>,
    /// Read these columns as numbers, so that 007 is 7
    #[arg(long, value_name = "COL,…")]
    number: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Tightening")]
struct Tightening {
    /// Count outer spaces, tabs and line breaks
    #[arg(long)]
    no_trim: bool,
    /// Never read these columns as numbers or dates
    #[arg(long, value_name = "COL,…")]
    text: Vec<String>,
}

impl Rules {
    pub(crate) fn into_spec(self) -> Spec {
        let (Self { pairing, loosening, tightening }, mut spec) = (self, Spec::default());
        spec.key = key(names(&pairing.key));
        spec.map = pairing.map.concat();
        spec.include = names(&pairing.include);
        spec.exclude = names(&pairing.exclude);
        spec.tolerances = loosening.tolerance;
        spec.decimal_places = loosening.decimal_places;
        spec.ignore_case = loosening.ignore_case;
        spec.null_equals_empty = loosening.null_equals_empty;
        spec.null_values = loosening.null_value;
        spec.number_columns = names(&loosening.number);
        spec.text_columns = names(&tightening.text);
        spec.trim = !tightening.no_trim;
        spec
    }
}

#[derive(Args)]
#[command(next_help_heading = "Resources")]
pub(crate) struct Resources {
    /// Spill to disk past this, such as 512MiB [default: 2GiB or a quarter of what is available]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory_limit: Option<u64>,
    /// Worker threads [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Where to spill [default: the system's temporary folder]
    #[arg(long, value_name = "DIR")]
    temp_dir: Option<PathBuf>,
}

impl From<Resources> for tieout::Resources {
    fn from(flags: Resources) -> Self {
        let mut resources = Self::default();
        resources.memory_limit = flags.memory_limit;
        resources.threads = flags.threads.map(usize::from);
        resources.temp_dir = flags.temp_dir;
        resources
    }
}

/// adv-data-comp's way to set the memory limit.
#[derive(Args)]
#[command(next_help_heading = "Resources")]
pub(crate) struct MemoryThreshold {
    /// --memory-limit in MiB [env: ADV_DATA_COMP_MEMORY_THRESHOLD_MB]
    #[arg(long, value_name = "N", conflicts_with = "memory_limit")]
    memory_threshold_mb: Option<f64>,
}

impl MemoryThreshold {
    /// A flag comes before the config file, and that before the environment.
    pub(crate) fn applied_to(self, flags: Resources, configured: Option<f64>) -> Result<tieout::Resources> {
        const VARIABLE: &str = "ADV_DATA_COMP_MEMORY_THRESHOLD_MB";
        let mut resources = tieout::Resources::from(flags);
        let from_env = || {
            std::env::var(VARIABLE)
                .ok()
                .filter(|text| !text.is_empty())
                .map(|text| text.trim().parse().unwrap_or(f64::NAN))
        };
        match self
            .memory_threshold_mb
            .or(configured)
            .or_else(from_env)
            .filter(|_| resources.memory_limit.is_none())
        {
            Some(mebibytes @ 0.0..) => resources.memory_limit = Some((mebibytes * f64::from(1 << 20)) as u64),
            Some(_) => {
                let help =
                    format!("check --memory-threshold-mb, the config's memory_threshold_mb, and {VARIABLE}");
                return Err(Error::usage("the memory threshold is not a number of MiB").help(help));
            }
            None => {}
        }
        Ok(resources)
    }
}

pub(crate) fn key(columns: Vec<String>) -> Key {
    match &columns[..] {
        [] => Key::None,
        [only] if only == "auto" => Key::Auto,
        _ => Key::Columns(columns),
    }
}

/// The names in lists such as `id,Amount\, net`.
pub(crate) fn names(lists: &[impl AsRef<str>]) -> Vec<String> {
    // No argument can hold a NUL.
    let split = |list: &str| {
        list.replace("\\,", "\0").split(',').map(|name| name.replace('\0', ",")).collect::<Vec<_>>()
    };
    lists.iter().flat_map(|list| split(list.as_ref())).collect()
}

type Renames = Vec<(String, String)>;

/// One pair, or several with commas between.
fn renames(text: &str) -> Result<Renames, &'static str> {
    let pair = |text: &str| text.split_once('=').map(|(a, b)| (a.to_owned(), b.to_owned()));
    let several = names(&[text]).iter().map(|text| pair(text)).collect::<Option<_>>();
    several.or_else(|| Some(vec![pair(text)?])).ok_or("write the name in a, =, then the name in b")
}

fn tolerance(text: &str) -> Result<(String, Tolerance)> {
    let (column, gap) = text.rsplit_once('=').unwrap_or(("*", text));
    Ok((column.to_owned(), gap.parse()?))
}

fn decimal_places(text: &str) -> Result<(String, u32), &'static str> {
    let (column, places) = text.rsplit_once('=').unwrap_or(("*", text));
    Ok((
        column.to_owned(),
        places.parse().map_err(|_| "give a whole number of places, such as 2 or amount=2")?,
    ))
}

pub(crate) fn size(text: &str) -> Result<u64, &'static str> {
    let has_unit = text.ends_with(|c: char| c.is_ascii_alphabetic());
    text.parse::<bytesize::ByteSize>()
        .ok()
        .filter(|_| has_unit)
        .map(|size| size.0)
        .ok_or("give a size with its unit, such as 512MiB or 2GB")
}

#[derive(Args)]
pub(crate) struct Spark {
    /// Do the work in a Spark cluster, such as sc://host:15002. Paths are then the cluster's
    #[arg(long, value_name = "URL", help_heading = "Resources")]
    spark: Option<String>,
}

impl Spark {
    /// Parsed here, so that an error does not quote a token.
    pub(crate) fn cluster(&self) -> tieout::Result<Option<tieout::db::Connection>> {
        self.spark.as_deref().map(str::parse).transpose()
    }
}

/// What `diff` and `compare` print and write.
#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct Output {
    /// Print the report as JSON, and nothing else
    #[arg(long)]
    pub json: bool,
    /// Examples of each kind of difference
    #[arg(long, value_name = "N", default_value_t = Spec::default().samples)]
    samples: usize,
    /// Keep cell values out of the report and out of errors
    #[arg(long)]
    no_values: bool,
    /// Also write the report in these formats
    #[arg(long, value_name = "FORMAT", value_delimiter = ',', ignore_case = true)]
    pub report: Vec<Format>,
    /// Where --report writes [default: .]
    #[arg(long, value_name = "DIR")]
    pub output_dir: Option<PathBuf>,
    /// Print only errors, and the JSON if it is asked for
    #[arg(short, long)]
    pub quiet: bool,
}

impl Output {
    pub(crate) fn applied_to(&self, mut spec: Spec) -> Spec {
        (spec.samples, spec.show_values) = (self.samples, !self.no_values);
        spec
    }

    pub(crate) fn show(&self, report: &impl serde::Serialize, text: impl FnOnce() -> String) -> Result<()> {
        crate::show(report, [self.json, self.quiet], text)
    }
}
