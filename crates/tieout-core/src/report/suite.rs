//! The answer of a suite. Its JSON keeps the field names that users of reconflow know, and is stored:
//! a field added later needs a default, so that earlier runs can still be read.

use std::collections::BTreeMap;
use std::fmt;
use std::time::SystemTime;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Report;

/// One run of a suite: every pair of tables, and every check on each.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SuiteReport {
    /// The version of the JSON layout.
    pub format_version: u32,
    /// `YYYYMMDD-HHMMSS-xxxxxxxx`: the start in UTC, and a random part. It names the run's folder.
    pub run_id: String,
    /// The suite's title.
    pub name: String,
    /// The version of tieout that ran it.
    pub version: String,
    /// In UTC, as RFC 3339.
    pub started_at: String,
    /// Likewise.
    pub finished_at: String,
    /// Wall time.
    pub duration_seconds: f64,
    /// What was doubtful in the config, such as unknown keys. These do not change the status.
    pub warnings: Vec<String>,
    /// The run's status, and its pairs and checks counted.
    pub summary: SuiteSummary,
    /// In the config's order.
    pub pairs: Vec<PairResult>,
    /// Tables that discovery found in the target alone. These do not change the status.
    pub only_in_target: Vec<String>,
    /// False if cells, keys and totals were left out.
    pub show_values: bool,
    /// What held for the whole run, such as the config file and the connections, without secrets.
    pub settings: BTreeMap<String, Value>,
    /// What each kind of check means, by [`CheckResult::kind`].
    pub references: BTreeMap<String, String>,
}

impl SuiteReport {
    #[doc(hidden)]
    pub const FORMAT_VERSION: u32 = 1;

    /// The report of a run that began at `started` and ends now.
    #[doc(hidden)]
    pub fn new(name: impl Into<String>, started: SystemTime, pairs: Vec<PairResult>) -> Self {
        let start = Timestamp::try_from(started).unwrap_or_else(|_| Timestamp::now());
        let random = uuid::Uuid::new_v4().as_fields().0;
        Self {
            format_version: Self::FORMAT_VERSION,
            run_id: format!("{}-{random:08x}", start.strftime("%Y%m%d-%H%M%S")),
            name: name.into(),
            version: env!("CARGO_PKG_VERSION").into(),
            started_at: format!("{start:.3}"),
            finished_at: format!("{:.3}", Timestamp::now()),
            duration_seconds: seconds(started.elapsed().unwrap_or_default()),
            warnings: Vec::new(),
            summary: SuiteSummary::of(&pairs),
            pairs,
            only_in_target: Vec::new(),
            show_values: true,
            settings: BTreeMap::new(),
            references: BTreeMap::new(),
        }
    }

    /// The pairs with a check that failed or could not run.
    pub fn failed_pairs(&self) -> impl Iterator<Item = &PairResult> {
        self.pairs.iter().filter(|pair| pair.status.is_failure())
    }

    /// What `check` means, and when it passes.
    pub fn reference(&self, check: &CheckResult) -> Option<&str> {
        self.references.get(check.kind()).map(String::as_str)
    }
}

fn seconds(elapsed: std::time::Duration) -> f64 {
    elapsed.as_millis() as f64 / 1000.0
}

/// How a check, a pair or a run ended, from least to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CheckStatus {
    /// It was turned off, or does not apply.
    Skip,
    /// The two sides agree.
    Pass,
    /// Suspect or incomplete, though no difference was found.
    Warn,
    /// The two sides differ.
    Fail,
    /// It could not be measured.
    Error,
}

impl CheckStatus {
    /// Whether it is [`Fail`](Self::Fail) or [`Error`](Self::Error).
    pub fn is_failure(self) -> bool {
        self >= Self::Fail
    }
}

impl fmt::Display for CheckStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["skip", "pass", "warn", "fail", "error"][*self as usize])
    }
}

/// A run in figures.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SuiteSummary {
    /// That of the worst pair.
    pub status: CheckStatus,
    /// All pairs, skipped ones included.
    pub pairs_total: u64,
    /// Pairs that passed, with or without warnings.
    pub pairs_passed: u64,
    /// Pairs with a check that failed or could not run.
    pub pairs_failed: u64,
    /// The sum of the five counts below.
    pub checks_total: u64,
    /// Checks that passed without a warning.
    pub checks_passed: u64,
    /// Checks that found a difference.
    pub checks_failed: u64,
    /// Checks that gave a warning.
    pub checks_warned: u64,
    /// Checks that were skipped.
    pub checks_skipped: u64,
    /// Checks that could not run.
    pub checks_errored: u64,
}

impl SuiteSummary {
    #[doc(hidden)]
    pub fn of(pairs: &[PairResult]) -> Self {
        use CheckStatus::{Error, Fail, Pass, Skip, Warn};
        let all = || pairs.iter().flat_map(|pair| &pair.checks);
        let checks = |status| all().filter(|check| check.status == status).count() as u64;
        let with =
            |statuses: [_; 2]| pairs.iter().filter(|pair| statuses.contains(&pair.status)).count() as u64;
        Self {
            status: pairs.iter().map(|pair| pair.status).max().unwrap_or(Skip),
            pairs_total: pairs.len() as u64,
            pairs_passed: with([Pass, Warn]),
            pairs_failed: with([Fail, Error]),
            checks_total: all().count() as u64,
            checks_passed: checks(Pass),
            checks_failed: checks(Fail),
            checks_warned: checks(Warn),
            checks_skipped: checks(Skip),
            checks_errored: checks(Error),
        }
    }
}

/// One source, or several, against one target.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PairResult {
    /// Unique within the suite.
    pub name: String,
    /// The source's table, file or query, as a label.
    pub source: String,
    /// Likewise the target's.
    pub target: String,
    /// The columns that paired the rows; empty if there were none.
    pub keys: Vec<String>,
    /// That of the worst check.
    pub status: CheckStatus,
    /// Wall time.
    pub duration_seconds: f64,
    /// Whether a check could not run because a connection was lost, which says nothing about the data.
    pub connection_lost: bool,
    /// Likewise because a file changed during the run, or the system refused to read or write.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub disturbed: bool,
    /// In the order that they ran.
    pub checks: Vec<CheckResult>,
    /// The filters, exclusions, rules and tolerances that were in force.
    pub settings: BTreeMap<String, Value>,
    /// When each table was read.
    pub snapshots: Vec<Snapshot>,
    /// The row-by-row comparison, if it ran. Its a is the source, and its b the target.
    pub diff: Option<Report>,
}

impl PairResult {
    #[doc(hidden)]
    pub fn new(
        name: impl Into<String>,
        [source, target]: [String; 2],
        checks: Vec<CheckResult>,
        elapsed: std::time::Duration,
    ) -> Self {
        Self {
            name: name.into(),
            source,
            target,
            keys: Vec::new(),
            status: checks.iter().map(|check| check.status).max().unwrap_or(CheckStatus::Skip),
            duration_seconds: seconds(elapsed),
            connection_lost: false,
            disturbed: false,
            checks,
            settings: BTreeMap::new(),
            snapshots: Vec::new(),
            diff: None,
        }
    }

    /// The checks that failed or could not run.
    pub fn failed_checks(&self) -> impl Iterator<Item = &CheckResult> {
        self.checks.iter().filter(|check| check.status.is_failure())
    }
}

/// The moment at which a table was read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Snapshot {
    /// `source` or `target`.
    pub side: String,
    /// The table's label.
    pub table: String,
    /// In UTC, as RFC 3339, by the clock of the machine that ran tieout.
    pub taken_at: String,
}

impl Snapshot {
    #[doc(hidden)]
    pub fn new(side: &str, table: impl Into<String>, taken_at: impl Into<String>) -> Self {
        Self { side: side.into(), table: table.into(), taken_at: taken_at.into() }
    }
}

/// One check on one pair.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CheckResult {
    /// Such as `row_count`, `aggregate.sum(AMOUNT)` or `qualitative.value_match`.
    pub name: String,
    /// How it ended.
    pub status: CheckStatus,
    /// One plain sentence.
    pub message: String,
    /// What was measured in the source, or null. Counts are numbers, and decimals are strings.
    pub source_value: Value,
    /// Likewise in the target.
    pub target_value: Value,
    /// How far apart they are, or null.
    pub difference: Value,
    /// The figures behind it. The names depend on the check.
    pub details: BTreeMap<String, Value>,
    /// Examples, each an object.
    pub samples: Vec<Value>,
}

impl CheckResult {
    #[doc(hidden)]
    pub fn new(name: impl Into<String>, status: CheckStatus, message: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            status,
            message: message.into(),
            source_value: Value::Null,
            target_value: Value::Null,
            difference: Value::Null,
            details: BTreeMap::new(),
            samples: Vec::new(),
        }
    }

    /// Its name, but `aggregates` for every function and column.
    pub fn kind(&self) -> &str {
        if self.name.starts_with("aggregate.") { "aggregates" } else { &self.name }
    }
}
