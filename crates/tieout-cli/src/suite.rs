//! `tieout init`, `tieout validate` and `tieout run`.

use std::io::{ErrorKind, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use tieout::suite::{self, CheckStatus, Delivery, ReportFormat, Suite, SuiteReport};
use tieout::{Error, Result};
use tieout_core::parallel;
use tieout_core::words::counted;
use tieout_files::Staged;
use tieout_render::{json, terminal};

use crate::diff::Level;
use crate::flags::{Resources, Spark};
use crate::{exit, print, show_error, warn, watch, width};

#[derive(Args)]
pub(crate) struct InitFlags {
    /// The file to write
    #[arg(default_value = "tieout.yml")]
    path: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    /// Print the config's JSON Schema instead, for an editor
    #[arg(long, conflicts_with_all = ["path", "force"])]
    schema: bool,
}

pub(crate) fn init(InitFlags { path, force, schema }: InitFlags) -> Result<u8> {
    const STARTER: &[u8] = include_bytes!("starter.yml");
    if schema {
        return print(&json::document(&suite::json_schema())?).map(|()| exit::AGREED);
    }
    let path = if path.is_dir() { path.join("tieout.yml") } else { path };
    let failed = |error: std::io::Error| match error.kind() {
        ErrorKind::AlreadyExists => {
            Error::usage("the file exists already").at(path.display()).help("add --force to replace it")
        }
        _ => Error::io("write the config", &error)
            .at(path.display())
            .help("check the folder and its permissions"),
    };
    if force {
        Staged::write(&path, STARTER)?;
    } else {
        let written = std::fs::File::create_new(&path).map_err(failed)?.write_all(STARTER);
        written.inspect_err(|_| drop(std::fs::remove_file(&path))).map_err(failed)?;
    }
    print(&terminal::remark(
        "wrote:",
        &format!("{}; fill it in, then run `tieout validate`", path.display()),
    ))?;
    Ok(exit::AGREED)
}

#[derive(Args)]
struct ConfigFlag {
    /// The suite [default: tieout.yml, else reconflow.yml]
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigFlag {
    fn load(self) -> Result<Suite> {
        let suite = Suite::load(self.config.map_or_else(Suite::default_file, Ok)?)?;
        suite.warnings.iter().for_each(|warning| warn(warning));
        suite.check_not_empty().map(|()| suite)
    }
}

#[derive(Args)]
#[command(after_help = "Exit code: 0 if the file is valid and every connection works, otherwise 2.")]
pub(crate) struct ValidateFlags {
    #[command(flatten)]
    config: ConfigFlag,
    /// Check the file only
    #[arg(long)]
    no_connect: bool,
}

pub(crate) fn validate(ValidateFlags { config, no_connect }: ValidateFlags) -> Result<u8> {
    let suite = config.load()?;
    let all: Vec<_> = suite.connections.iter().collect();
    let outcomes = watch::run(&suite.control, true, || {
        parallel::map(all.len(), all.clone(), |named| match no_connect {
            true => Ok(tieout::Source::database(named.connection.clone()).map(drop)),
            false => Ok(suite.test_connection(&named.name)),
        })
    })?;
    suite.control.check()?;
    for (named, outcome) in all.iter().zip(&outcomes) {
        match outcome {
            Ok(()) if no_connect => {}
            Ok(()) => {
                print(&terminal::remark("connected:", &format!("{} ({})", named.name, named.connection)))?
            }
            Err(error) => {
                print(&terminal::remark("failed:", &named.name))?;
                show_error(error);
            }
        }
    }
    if outcomes.iter().any(Result::is_err) {
        return Ok(exit::COULD_NOT_RUN);
    }
    let contents = match (no_connect, suite.discovery_rules() as u64) {
        (true, rules @ 1..) => {
            format!("{} and {}", counted(suite.pairs.len() as u64, "pair"), counted(rules, "discovery rule"))
        }
        (true, _) => counted(suite.pairs.len() as u64, "pair"),
        (false, _) => counted(suite.planned_pairs()?.len() as u64, "pair"),
    };
    print(&terminal::remark("valid:", &format!("{} ({contents})", suite.name))).map(|()| exit::AGREED)
}

#[derive(Args)]
#[command(
    after_help = "Exit code: 0 if every check passed, 1 if one failed or could not run, 2 if the suite could not start, a connection was lost, a file changed or the disk was full."
)]
pub(crate) struct RunFlags {
    #[command(flatten)]
    config: ConfigFlag,
    /// Check only the pairs whose names match one of these globs
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,
    /// Exit 1 on a warning too
    #[arg(long, value_name = "LEVEL")]
    fail_on: Option<Level>,

    /// In place of the config's formats: html, json, markdown, csv or junit
    #[arg(short, long, value_name = "FORMAT", value_delimiter = ',', help_heading = "Output")]
    format: Vec<ReportFormat>,
    /// In place of the config's output_dir
    #[arg(short, long, value_name = "DIR", help_heading = "Output")]
    output_dir: Option<PathBuf>,
    /// Print the report as JSON, and nothing else
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// Keep cells, keys and totals out of reports and notifications
    #[arg(long, help_heading = "Output")]
    no_values: bool,
    /// Send no notifications
    #[arg(long, help_heading = "Output")]
    no_notify: bool,
    /// Print only errors and warnings, and the JSON if it is asked for
    #[arg(short, long, help_heading = "Output")]
    quiet: bool,

    /// Pairs to check at once [default: 4]
    #[arg(short, long, value_name = "N", help_heading = "Resources")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    spark: Spark,
}

pub(crate) fn run(flags: RunFlags) -> Result<u8> {
    let RunFlags {
        config,
        only,
        fail_on,
        format,
        output_dir,
        json,
        no_values,
        no_notify,
        quiet,
        jobs,
        resources,
        spark,
    } = flags;
    let mut suite = config.load()?;
    (suite.only, suite.jobs, suite.resources) = (only, jobs.map(usize::from), resources.into());
    suite.spark = spark.cluster()?;
    suite.report.output_dir = output_dir.or(suite.report.output_dir);
    suite.report.show_values &= !no_values;
    if !format.is_empty() {
        suite.report.formats = format;
    }
    let notifications = if no_notify { &[] } else { &suite.notifications[..] };
    let report = suite::check_output_dir(suite.output_dir())
        .and_then(|()| watch::run(&suite.control, quiet, || suite.run()))
        .inspect_err(|error| {
            if error.kind() != tieout::ErrorKind::Cancelled {
                warn_of_failures(&suite::dispatch_error(&suite.name, error, notifications));
            }
        })?;

    // A full disk or a closed output must not keep the result from anyone who can still be told.
    let written = suite::write_reports(&report, &suite.report, suite.output_dir());
    let shown = crate::show(&report, [json, quiet], || terminal::suite(&report, width()));
    let report_path = written.as_ref().ok().map(suite::Written::report_path);
    warn_of_failures(&suite::dispatch(&report, notifications, report_path));
    let written = shown.and(written)?;
    written.warnings.iter().for_each(|warning| warn(warning));
    if !json && !quiet {
        print(
            &written
                .files
                .values()
                .map(|file| terminal::remark("wrote:", &file.display().to_string()))
                .collect::<String>(),
        )?;
    }
    Ok(exit_code(&report, fail_on.is_some()))
}

pub(crate) fn exit_code(report: &SuiteReport, fail_on_warning: bool) -> u8 {
    if let Some(pair) = report.pairs.iter().find(|pair| pair.connection_lost) {
        let error =
            Error::new(tieout::ErrorKind::Connection, "a connection was lost, so the result is incomplete");
        show_error(&error.at(&pair.name).help("run again"));
        return exit::COULD_NOT_RUN;
    }
    if let Some(pair) = report.pairs.iter().find(|pair| pair.disturbed) {
        let failed = pair.checks.iter().find(|check| check.status == CheckStatus::Error);
        let why = failed.map_or(String::new(), |check| format!(": {}", check.message));
        show_error(
            &Error::new(tieout::ErrorKind::Io, format!("the result is incomplete{why}")).at(&pair.name),
        );
        return exit::COULD_NOT_RUN;
    }
    let limit = if fail_on_warning { CheckStatus::Warn } else { CheckStatus::Fail };
    if report.summary.status >= limit { exit::DATA_FAILED } else { exit::AGREED }
}

fn warn_of_failures(deliveries: &[Delivery]) {
    deliveries
        .iter()
        .filter(|delivery| delivery.error.is_some())
        .for_each(|delivery| warn(&delivery.to_string()));
}
