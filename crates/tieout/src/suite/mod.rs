//! Suites: many pairs of tables checked in one run, with reports and notifications.
//!
//! [`Suite::load`] reads one from a config file. One can also be built in code:
//!
//! ```
//! use tieout::Source;
//! use tieout::suite::{CheckStatus, Pair, Suite};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (old, new) = (folder.path().join("old.csv"), folder.path().join("new.csv"));
//! std::fs::write(&old, "id,amount\n1,12.50\n2,8.00\n")?;
//! std::fs::write(&new, "id,amount\n1,12.5\n")?;
//!
//! let mut pair = Pair::new(Source::path(old), Source::path(new)).with_rows(true);
//! pair.keys.push("id".into());
//! let mut suite = Suite::new("orders");
//! suite.pairs.push(pair);
//!
//! let report = suite.run()?;
//! assert_eq!(report.summary.status, CheckStatus::Fail);
//! let failed: Vec<_> = report.pairs[0].failed_checks().map(|check| &check.name).collect();
//! assert_eq!(failed, ["row_count", "qualitative.missing_in_target"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checks;
pub(crate) mod config;
mod discovery;
mod history;
mod notify;
mod pair;
mod pools;
mod run;
mod settings;

use std::path::{Path, PathBuf};

use tieout_core::{Control, Error, Resources, Result};
use tieout_db::Connection;

#[doc(hidden)]
pub use config::{FailureStatus, NamedConnection, ServerConfig};
pub use history::{
    ReportConfig, ReportFormat, Written, check_output_dir, list_runs, load_run, write_reports,
};
pub use notify::{Channel, Delivery, Notification, Trigger, dispatch, dispatch_error};
pub use pair::Pair;
pub(crate) use pair::verbatim;
pub use run::PairProgress;
#[doc(hidden)]
pub use tieout_core::names::hint;
pub use tieout_core::{
    CheckResult, CheckStatus, PairRecord, PairResult, RunRecord, Snapshot, SuiteReport, SuiteSummary,
};

use crate::Source;

const DEFAULT_OUTPUT_DIR: &str = "tieout-reports";

/// Pairs of tables, and what to do with the result. Set the fields you need, then [`run`](Self::run) it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Suite {
    /// The title of reports and messages.
    pub name: String,
    /// The pairs that are listed. A run adds those that the config's discovery rules find.
    pub pairs: Vec<Pair>,
    /// Globs on the pairs' names, in any case. If there are any, only the pairs that match one are checked.
    pub only: Vec<String>,
    /// For [`write_reports`]. Its `show_values` decides what a run's report may hold.
    pub report: ReportConfig,
    /// For [`dispatch`].
    pub notifications: Vec<Notification>,
    /// What was doubtful in the config, such as unknown keys.
    pub warnings: Vec<String>,
    /// How many pairs are checked at once. The default is 4, or fewer if memory is short.
    pub jobs: Option<usize>,
    /// The memory limit is for all jobs together.
    pub resources: Resources,
    /// A cluster that reads the pairs' files and does their work, as in [`Source::on_spark`].
    pub spark: Option<Connection>,
    /// Clone this before running, to cancel from another thread. Its progress counts pairs.
    pub control: Control,
    /// In the order of the file. Changing one here does not change the pairs that use it.
    #[doc(hidden)]
    pub connections: Vec<NamedConnection>,
    #[doc(hidden)]
    pub server: ServerConfig,
    file: Option<PathBuf>,
    discovery: Vec<discovery::Rule>,
    board: run::Board,
}

impl Suite {
    /// A suite with no pairs yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            pairs: Vec::new(),
            only: Vec::new(),
            report: ReportConfig::default(),
            notifications: Vec::new(),
            warnings: Vec::new(),
            jobs: None,
            resources: Resources::default(),
            spark: None,
            control: Control::default(),
            connections: Vec::new(),
            server: ServerConfig::default(),
            file: None,
            discovery: Vec::new(),
            board: run::Board::default(),
        }
    }

    /// Reads a config file, with `${NAME}` taken from the environment. Nothing is connected to.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is not valid, a variable is not set, or its SQL does more than read.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        config::parse(&config::read(path.as_ref())?, path.as_ref(), &config::from_environment, &|_| Ok(()))
    }

    /// Checks every pair. It writes no report and notifies nobody: see [`write_reports`] and [`dispatch`].
    ///
    /// # Errors
    ///
    /// If there is no pair to check, a database cannot be reached at the start, a discovery rule or a glob
    /// of `only` matches nothing, or the run is cancelled. Whatever goes wrong later is part of the report.
    pub fn run(&self) -> Result<SuiteReport> {
        self.run_pairs().map_err(|error| self.fit_to_show(error))
    }

    /// Where each pair of the current or the last run stands. Empty until the pairs are known.
    pub fn progress(&self) -> Vec<PairProgress> {
        self.board.read()
    }

    /// Where the reports belong: `report.output_dir`, which a config file sets beside itself by default.
    pub fn output_dir(&self) -> &Path {
        self.report.output_dir.as_deref().unwrap_or(Path::new(DEFAULT_OUTPUT_DIR))
    }

    fn fit_to_show(&self, error: Error) -> Error {
        let error = if self.report.show_values { error } else { error.without_values() };
        error.edited(|text| self.masked(text))
    }
}

#[doc(hidden)]
impl Suite {
    /// `tieout.yml`, else `reconflow.yml`, in the current folder.
    pub fn default_file() -> Result<PathBuf> {
        config::default_file()
    }

    /// Reads a config from text. `path` names it in errors, and relative paths start in its folder. `lookup`
    /// gives the variables, and `adjust` may change or refuse each connection before any pair uses it.
    pub fn parse(
        text: &str,
        path: &Path,
        lookup: &dyn Fn(&str) -> Option<String>,
        adjust: &dyn Fn(&mut NamedConnection) -> Result<()>,
    ) -> Result<Self> {
        config::parse(text, path, lookup, adjust)
    }

    /// A file may hold connections alone, for `@name` or the server; a run needs more.
    pub fn check_not_empty(&self) -> Result<()> {
        if !self.pairs.is_empty() || !self.discovery.is_empty() {
            return Ok(());
        }
        let error = Error::usage("the suite has no pairs").help("add `pairs` or `discovery`");
        Err(self.file.iter().fold(error, |error, file| error.at(file.display())))
    }

    pub fn discovery_rules(&self) -> usize {
        self.discovery.len()
    }

    /// The pairs that a run would check. It connects, and runs discovery.
    pub fn planned_pairs(&self) -> Result<Vec<Pair>> {
        self.plan(&pools::Pools::new(&self.control))
            .map(|(pairs, _)| pairs)
            .map_err(|error| self.fit_to_show(error))
    }

    pub fn connection(&self, name: &str) -> Result<&Connection> {
        config::find_connection(&self.connections, name)
    }

    /// Logs in, and out again.
    pub fn test_connection(&self, name: &str) -> Result<()> {
        let source = Source::database(self.connection(name)?.clone())?;
        pools::Pools::new(&self.control).connect([&source].into_iter())
    }

    /// `text` without any password, token or webhook address of this suite.
    pub fn masked(&self, text: &str) -> String {
        let of_pairs =
            self.pairs.iter().flat_map(Pair::sides).filter_map(|side| Some(side.as_database()?.connection()));
        let connections = self.connections.iter().map(|named| &named.connection).chain(of_pairs);
        let others = self.notifications.iter().flat_map(Notification::secrets);
        let keys = self.server.keys.iter().map(|entry| entry.key.trim());
        tieout_db::masked(text, connections.flat_map(Connection::secrets).chain(others).chain(keys))
    }
}

/// Each kind of check, and what it means.
#[doc(hidden)]
pub fn check_references() -> impl Iterator<Item = (&'static str, &'static str)> {
    checks::references()
}

/// Of the config file.
#[doc(hidden)]
pub fn json_schema() -> serde_json::Value {
    config::json_schema()
}

#[doc(hidden)]
impl Source {
    /// Like [`parse`](Self::parse), and `@name` is a connection of `config` or of the default config file.
    pub fn parse_or_named(location: impl Into<PathBuf>, config: Option<&Path>) -> Result<Self> {
        let location = location.into();
        let Some(name) =
            location.to_str().and_then(|text| text.strip_prefix('@')).filter(|_| !location.exists())
        else {
            return Self::parse(location);
        };
        let file = config.map_or_else(config::default_file, |file| Ok(file.to_owned()))?;
        Self::database(config::connection(&file, name)?)
    }
}
