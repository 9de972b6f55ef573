//! `tieout diff`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, ValueEnum};
use tieout::{Diff, Error, Report, Result, Severity, Source, Strategy, Verdict};
use tieout_render::terminal;

use crate::dataset_flags::DatasetFlags;
use crate::flags::{Output, Resources, Rules, Spark};
use crate::reports::Reports;
use crate::{exit, watch, width};

#[derive(Args)]
#[command(after_help = "Exit code: 0 if the two agree, 1 if they differ, 2 if tieout could not tell.")]
pub(crate) struct Flags {
    /// The reference: a file, a folder, a quoted glob, a pipe, - for standard input, an s3://, gs://, az:// or https:// URL, a database URL or @name
    a: PathBuf,
    /// The dataset to check against it
    b: PathBuf,

    #[command(flatten)]
    rules: Rules,
    /// Exit 1 on a warning too, such as a repeated key
    #[arg(long, value_name = "LEVEL", help_heading = "Tightening")]
    fail_on: Option<Level>,
    #[command(flatten)]
    datasets: DatasetFlags,
    #[command(flatten)]
    output: Output,
    /// Write every differing row to a .csv, .tsv, .jsonl or .parquet file
    #[arg(long = "output", value_name = "FILE", help_heading = "Output")]
    file: Option<PathBuf>,
    #[command(flatten)]
    resources: Resources,
    /// Where the work is done between databases: auto, stream, join or checksum
    #[arg(long, default_value = "auto", help_heading = "Resources")]
    strategy: Strategy,
    #[command(flatten)]
    spark: Spark,
    /// Tables to compare at once, where two databases name none [default: 4]
    #[arg(short, long, value_name = "N", help_heading = "Resources")]
    jobs: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Level {
    Warning,
}

pub(crate) fn run(flags: Flags) -> Result<u8> {
    let Flags { a, b, rules, fail_on, datasets, output, file, resources, strategy, spark, jobs } = flags;
    let [a, b] = datasets.sources_in([a, b], &spark)?;
    let of_all_tables = a.is_whole_database() && b.is_whole_database();
    if of_all_tables && (file.is_some() || !output.report.is_empty()) {
        return Err(Error::usage("--output and --report are for one table, and none is named")
            .help("add --table; for reports on many tables, write a suite with `tieout init`"));
    }
    let reports = Reports::new(output.report.clone(), output.output_dir.clone(), [&a, &b], file.as_deref())?;
    let mut diff = Diff::new(a, b);
    (diff.spec, diff.resources, diff.output) = (output.applied_to(rules.into_spec()), resources.into(), file);
    diff.strategy = strategy;

    if of_all_tables {
        return all_tables(&diff, jobs.map(usize::from), fail_on, &output);
    }

    let report = if reports.need_profiles() {
        let comparison = watch::run(&diff.control, output.quiet, || diff.run_with_profiles())?;
        let report = comparison.diff.clone().ok_or_else(|| Error::internal("the diff is missing"))?;
        reports.write(&report, Some(&comparison), &diff.control).map(|()| report)?
    } else {
        let report = watch::run(&diff.control, output.quiet, || diff.run())?;
        reports.write(&report, None, &diff.control).map(|()| report)?
    };
    output.show(&report, || terminal::report(&report, width()) + &reports.written())?;
    Ok(if passes(&report, fail_on) { exit::AGREED } else { exit::DATA_FAILED })
}

fn all_tables(diff: &Diff, jobs: Option<usize>, fail_on: Option<Level>, output: &Output) -> Result<u8> {
    let all = watch::run(&diff.control, output.quiet, || diff.run_all_tables(jobs))?;
    output.show(&all, || terminal::tables(&all, width()))?;
    if !all.errors.is_empty() {
        let tables = tieout_core::words::listed(all.errors.iter().map(|error| &error.table), 10);
        return Err(
            Error::input(format!("could not compare {tables}")).help("compare each alone, with --table")
        );
    }
    let agree = all.verdict == Verdict::Same && all.comparisons.iter().all(|report| passes(report, fail_on));
    Ok(if agree { exit::AGREED } else { exit::DATA_FAILED })
}

/// For the web UI, whose settings are these flags.
pub(crate) fn from_flags(flags: &[String], [a, b]: [Source; 2]) -> Result<Diff> {
    #[derive(Parser)]
    #[command(no_binary_name = true)]
    struct Settings {
        #[command(flatten)]
        rules: Rules,
        #[command(flatten)]
        datasets: DatasetFlags,
    }
    let Settings { rules, datasets } = Settings::try_parse_from(flags).map_err(|usage| {
        let text = usage.to_string();
        Error::usage(text.lines().next().unwrap_or_default().trim_start_matches("error: "))
    })?;
    let mut diff = Diff::new(a, b);
    datasets.describe(&mut diff);
    diff.spec = rules.into_spec();
    Ok(diff)
}

fn passes(report: &Report, fail_on: Option<Level>) -> bool {
    let has_warning = report.findings.iter().any(|finding| finding.severity >= Severity::Warning);
    report.verdict == Verdict::Same && !(fail_on.is_some() && has_warning)
}
