//! `tieout compare`. Its flags and config keys are adv-data-comp's, and `diff`'s besides.

mod config;
mod one_pair;

use std::path::PathBuf;

use clap::Args;
use tieout::{Compare, Explainer, Key, Layer, Result, Severity};
use tieout_render::terminal;

use crate::dataset_flags::DatasetFlags;
use crate::flags::{MemoryThreshold, Output, Resources, Rules, Spark};
use crate::reports::Reports;
use crate::{exit, warn, watch, width};
use config::Config;

#[derive(Args)]
#[command(
    after_help = "Exit code: 0 when finished, 1 if a --fail-on gate is tripped, 2 if tieout or one of its layers could not run."
)]
pub(crate) struct Flags {
    /// The reference: a file, a folder, a quoted glob, a pipe, - for standard input, an s3://, gs://, az:// or https:// URL, a database URL or @name
    #[arg(required_unless_present = "source_url")]
    a: Option<PathBuf>,
    /// The dataset that was received
    #[arg(required_unless_present = "source_url")]
    b: Option<PathBuf>,
    /// A YAML file of settings, which flags override
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    #[command(flatten)]
    checks: Checks,
    #[command(flatten)]
    rules: Rules,
    #[command(flatten)]
    datasets: DatasetFlags,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    explain: Explain,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    threshold: MemoryThreshold,
    #[command(flatten)]
    spark: Spark,
    #[command(flatten)]
    one_pair: one_pair::Flags,
}

#[derive(Args)]
#[command(next_help_heading = "Checks")]
struct Checks {
    /// Any of format, schema, semantic, statistical and referential [default: all]
    #[arg(long, value_name = "LAYER,…", value_delimiter = ',')]
    layers: Vec<Layer>,
    /// How alike two names must be to be taken for a rename, from 0 to 1 [default: 0.8]
    #[arg(long, value_name = "X")]
    fuzzy_threshold: Option<f64>,
    /// Leave out findings below critical, warning, info or suggestion
    #[arg(long, value_name = "LEVEL")]
    severity: Option<Severity>,
    /// Exit 1 on a finding of this severity or above
    #[arg(long, value_name = "LEVEL")]
    fail_on: Option<Severity>,
    /// The same as --fail-on critical
    #[arg(long, overrides_with = "no_fail_on_critical")]
    fail_on_critical: bool,
    /// Set aside the config file's gate
    #[arg(long)]
    no_fail_on_critical: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
struct Explain {
    /// Ask a language model to explain critical findings and warnings
    #[arg(long, overrides_with = "no_explain")]
    explain: bool,
    /// Set aside the config file's `explain`
    #[arg(long)]
    no_explain: bool,
    /// Let --explain send cell values too
    #[arg(long)]
    explain_values: bool,
}

pub(crate) fn run(flags: Flags) -> Result<u8> {
    let Flags {
        a,
        b,
        config,
        checks,
        rules,
        datasets,
        output,
        explain,
        resources,
        threshold,
        spark,
        one_pair,
    } = flags;
    let Some((a, b)) = a.zip(b) else {
        let spec = output.applied_to(rules.into_spec());
        let mut suite = one_pair.suite(&datasets, &spec)?;
        suite.spark = spark.cluster()?;
        suite.resources = threshold.applied_to(resources, None)?;
        let report = watch::run(&suite.control, output.quiet, || suite.run())?;
        output.show(&report, || terminal::suite(&report, width()))?;
        return Ok(crate::suite::exit_code(
            &report,
            checks.fail_on.is_some_and(|level| level <= Severity::Warning),
        ));
    };
    let config = config.as_deref().map(Config::read).transpose()?.unwrap_or_default();
    let formats = if output.report.is_empty() { config.report } else { output.report.clone() };
    let [a, b] = datasets.sources_in([a, b], &spark)?;
    let reports = Reports::new(formats, output.output_dir.clone().or(config.output_dir), [&a, &b], None)?;
    let gates = [checks.fail_on, checks.fail_on_critical.then_some(Severity::Critical)];
    let gate = gates.into_iter().flatten().min().or(config.fail_on.filter(|_| !checks.no_fail_on_critical));

    let mut compare = Compare::new(a, b);
    for source in [&mut compare.a, &mut compare.b] {
        source.file.sheet = source.file.sheet.take().or(config.sheet.clone());
    }
    compare.spec = output.applied_to(rules.into_spec());
    if compare.spec.key == Key::None {
        compare.spec.key = config.key;
    }

    compare.resources = threshold.applied_to(resources, config.memory_threshold_mb)?;
    let settings = &mut compare.checks;
    settings.layers = Some(checks.layers)
        .filter(|layers| !layers.is_empty())
        .or(config.layers)
        .unwrap_or(settings.layers.clone());
    settings.fuzzy_threshold =
        checks.fuzzy_threshold.or(config.fuzzy_threshold).unwrap_or(settings.fuzzy_threshold);
    settings.minimum_severity = checks.severity.or(config.severity).unwrap_or(settings.minimum_severity);

    let mut comparison = watch::run(&compare.control, output.quiet, || compare.run())?;
    if explain.explain || (config.explain && !explain.no_explain) {
        let mut explainer = Explainer::from_env();
        explainer.send_values = explain.explain_values;
        explainer.explain(&mut comparison).iter().for_each(|warning| warn(warning));
    }
    reports.write(&comparison, Some(&comparison), &compare.control)?;
    output.show(&comparison, || terminal::comparison(&comparison, width()) + &reports.written())?;
    if !comparison.layers_failed.is_empty() {
        let failures = comparison.anomalies.iter().filter(|anomaly| anomaly.check == "layer-failed");
        return Err(tieout::Error::input(
            failures.map(|failure| failure.message.as_str()).collect::<Vec<_>>().join("; "),
        ));
    }
    Ok(if gate.is_some() && comparison.worst >= gate { exit::DATA_FAILED } else { exit::AGREED })
}
