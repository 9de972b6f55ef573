//! `tieout diff`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tieout::{Diff, Key, Report, Result, Severity, Source, Spec, Tolerance, Verdict};

use crate::dataset_flags::DatasetFlags;
use crate::{exit, print, watch};

/// The width of the report when it does not go to a terminal.
const DEFAULT_WIDTH: usize = 100;

#[derive(Args)]
#[command(after_help = "Exit code: 0 if the two agree, 1 if they differ, 2 if tieout could not tell.")]
pub(crate) struct Flags {
    /// The reference: a file, a folder, a quoted glob, a pipe, or - for standard input
    a: PathBuf,
    /// The dataset to check against it
    b: PathBuf,

    #[command(flatten)]
    pairing: Pairing,
    #[command(flatten)]
    loosening: Loosening,
    #[command(flatten)]
    tightening: Tightening,
    #[command(flatten)]
    datasets: DatasetFlags,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    resources: Resources,
}

#[derive(Args)]
#[command(next_help_heading = "Pairing (write \\, for a comma in a column's name)")]
struct Pairing {
    /// The columns that identify a row, or `auto` to find them [default: compare whole rows]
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
    /// Allow a gap of 0.01, of 1% of a's value, or of 5ms; COL may be * for every fitting column
    #[arg(long, value_name = "COL=GAP", value_parser = tolerance)]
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
    /// Exit 1 on a warning too, such as a repeated key
    #[arg(long, value_name = "LEVEL")]
    fail_on: Option<Level>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    Warning,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
struct Output {
    /// Print the report as JSON, and nothing else
    #[arg(long)]
    json: bool,
    /// Examples of each kind of difference
    #[arg(long, value_name = "N", default_value_t = Spec::default().samples)]
    samples: usize,
    /// Keep cell values out of the report and out of errors
    #[arg(long)]
    no_values: bool,
    /// Write every differing row to a .csv, .tsv, .jsonl or .parquet file
    #[arg(short, long = "output", value_name = "FILE")]
    file: Option<PathBuf>,
    /// Print only errors, and the JSON if it is asked for
    #[arg(short, long)]
    quiet: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Resources")]
struct Resources {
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

pub(crate) fn run(flags: Flags) -> Result<u8> {
    let (json, quiet, fail_on) = (flags.output.json, flags.output.quiet, flags.tightening.fail_on);
    let diff = flags.into_diff();
    watch::cancel_on_signal(&diff.control);
    let report = if quiet { diff.run() } else { watch::with_progress(&diff.control, || diff.run()) }?;
    if json {
        print(&tieout_render::json::document(&report)?)?;
    } else if !quiet {
        let width = terminal_size::terminal_size_of(std::io::stdout())
            .map_or(DEFAULT_WIDTH, |(width, _)| width.0.into());
        print(&tieout_render::terminal::report(&report, width))?;
    }
    Ok(if passes(&report, fail_on) { exit::AGREED } else { exit::DATA_FAILED })
}

fn passes(report: &Report, fail_on: Option<Level>) -> bool {
    let has_warning = report.findings.iter().any(|finding| finding.severity >= Severity::Warning);
    report.verdict == Verdict::Same && !(fail_on.is_some() && has_warning)
}

impl Flags {
    fn into_diff(self) -> Diff {
        let Self { a, b, pairing, loosening, tightening, datasets, output, resources } = self;
        let mut diff = Diff::new(Source::path(a), Source::path(b));
        [(diff.a.file, diff.a.locale), (diff.b.file, diff.b.locale)] = datasets.sides;

        let spec = &mut diff.spec;
        spec.key = match &names(&pairing.key)[..] {
            [] => Key::None,
            [only] if only == "auto" => Key::Auto,
            columns => Key::columns(columns),
        };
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
        spec.samples = output.samples;
        spec.show_values = !output.no_values;

        diff.output = output.file;
        diff.resources.memory_limit = resources.memory_limit;
        diff.resources.threads = resources.threads.map(usize::from);
        diff.resources.temp_dir = resources.temp_dir;
        diff
    }
}

/// The names in lists such as `id,Amount\, net`.
fn names(lists: &[impl AsRef<str>]) -> Vec<String> {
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

fn size(text: &str) -> Result<u64, &'static str> {
    let has_unit = text.ends_with(|c: char| c.is_ascii_alphabetic());
    text.parse::<bytesize::ByteSize>()
        .ok()
        .filter(|_| has_unit)
        .map(|size| size.0)
        .ok_or("give a size with its unit, such as 512MiB or 2GB")
}
