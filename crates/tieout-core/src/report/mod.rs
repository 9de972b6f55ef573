//! The answer. Serialised, a [`Report`] is the published JSON: add fields, never rename one.

mod causes;
mod comparison;
mod history;
mod profile;
mod stored;
mod suite;
mod tables;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

pub use causes::{Cause, CauseKind, ChangedPath, Difference, Recoding, RowCause, RowCauseKind};
pub use comparison::{Anomaly, Bin, ColumnComparison, Comparison, Layer, Summary};
pub use history::{PairRecord, RunRecord};
pub use profile::{Category, ColumnProfile, FileSummary, Profile, ValueCount};
pub use suite::{CheckResult, CheckStatus, PairResult, Snapshot, SuiteReport, SuiteSummary};
pub use tables::{TableError, TablesReport};

/// Where two datasets disagree. Everything but `run` depends on the inputs and the rules alone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of the JSON layout.
    pub format_version: u32,
    /// The answer in one word.
    pub verdict: Verdict,
    /// The columns that paired the rows; empty if whole rows were compared.
    pub key: Vec<String>,
    /// How the answer was computed: `stream`, `join` or `checksum`.
    pub strategy: String,
    /// The reference.
    pub a: DatasetSummary,
    /// The dataset being checked.
    pub b: DatasetSummary,
    /// Every row of both sides, counted once.
    pub rows: RowCounts,
    /// Every compared column, the key's included, in a's order.
    pub columns: Vec<ColumnReport>,
    /// Why rows are on one side only, or there twice; strongest first.
    pub row_causes: Vec<RowCause>,
    /// What else the reader should know, most severe first.
    pub findings: Vec<Finding>,
    /// The first differences in key order.
    pub samples: Samples,
    /// Facts about this run.
    pub run: RunFacts,
    /// Each side's rows with a NULL in the key that have no equal on the other side.
    #[doc(hidden)]
    #[serde(skip)]
    pub null_key_unmatched: [u64; 2],
    #[doc(hidden)]
    #[serde(skip)]
    pub keys: KeyCounts,
}

/// Each side's keys, as a person would count them in SQL. They are not in the JSON.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct KeyCounts {
    pub rows: [u64; 2],
    /// Rows with a NULL in the key, which count in nothing below.
    pub null: [u64; 2],
    /// Rows whose key repeats on their own side.
    pub repeated: [u64; 2],
    pub distinct: [u64; 2],
    /// Distinct keys that the other side lacks.
    pub one_sided: [u64; 2],
}

#[doc(hidden)]
impl Report {
    pub fn add_finding(&mut self, finding: Finding) {
        self.findings
            .insert(self.findings.partition_point(|known| known.severity >= finding.severity), finding);
    }
}

/// The answer in one word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// Every row and column was read, and they agree under the rules.
    Same,
    /// A row, a cell or a column differs.
    Different,
    /// Only some rows were compared, and those agree.
    Inconclusive,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["same", "different", "inconclusive"][*self as usize])
    }
}

/// One of the two datasets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// The reference.
    A,
    /// The dataset being checked.
    B,
}

impl Side {
    pub(crate) const BOTH: [Self; 2] = [Self::A, Self::B];

    pub(crate) fn index(self) -> usize {
        self as usize
    }

    pub(crate) fn other(self) -> Self {
        Self::BOTH[1 - self.index()]
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["a", "b"][self.index()])
    }
}

/// A dataset's name and size.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DatasetSummary {
    /// As the user wrote it.
    pub name: String,
    /// Rows read.
    pub rows: u64,
}

/// For each side, `same + changed + only + duplicate + null_key` is its number of rows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RowCounts {
    /// Pairs of rows that agree.
    pub same: u64,
    /// Pairs of rows with the same key and at least one changed cell.
    pub changed: u64,
    /// Rows of a with no partner in b.
    pub only_a: u64,
    /// Rows of b with no partner in a.
    pub only_b: u64,
    /// Rows of a whose key repeats on either side.
    pub duplicate_a: u64,
    /// Rows of b whose key repeats on either side.
    pub duplicate_b: u64,
    /// Rows of a with a NULL in the key.
    pub null_key_a: u64,
    /// Rows of b with a NULL in the key.
    pub null_key_b: u64,
}

/// How one column compared.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ColumnReport {
    /// Its name in a.
    pub name: String,
    /// Its name in b.
    pub name_b: String,
    /// Cells that differ, among paired rows.
    pub changed: u64,
    /// Cells that were equal only by a rule, for each rule that was needed.
    pub forgiven: BTreeMap<Forgiven, u64>,
    /// False where the strategy could not count them. `forgiven` is then empty, and `null` in JSON.
    pub forgiven_is_counted: bool,
    /// The changed cells divided among causes, largest first. They add up to `changed`.
    pub causes: Vec<Cause>,
    /// How far its numbers or times moved, unless values are hidden.
    pub difference: Option<Difference>,
    /// Where inside its nested values the changes are, commonest first, unless values are hidden.
    pub paths: Vec<ChangedPath>,
}

/// A rule that made two unlike cells equal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Forgiven {
    /// Outer spaces, tabs or line breaks.
    Trimming,
    /// Letter case.
    Case,
    /// One number or date written in two ways.
    Spelling,
    /// NULL against an empty string or a word that stands for NULL.
    Null,
    /// Equal once rounded.
    Rounding,
    /// Within the tolerance.
    Tolerance,
}

impl Forgiven {
    pub(crate) const ALL: [Self; 6] =
        [Self::Trimming, Self::Case, Self::Spelling, Self::Null, Self::Rounding, Self::Tolerance];
}

/// Something that was detected, skipped or found wrong, apart from the counts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// A stable name for this kind of finding, such as `duplicate-key`.
    pub check: String,
    /// How much it matters.
    pub severity: Severity,
    /// The side that it is about, if only one.
    pub side: Option<Side>,
    /// The column that it is about, if any.
    pub column: Option<String>,
    /// One plain sentence. Its wording may change.
    pub message: String,
}

#[doc(hidden)]
impl Finding {
    pub fn new(check: &str, severity: Severity, message: impl Into<String>) -> Self {
        Self { check: check.to_owned(), severity, side: None, column: None, message: message.into() }
    }

    pub fn info(check: &str, message: impl Into<String>) -> Self {
        Self::new(check, Severity::Info, message)
    }

    /// Says why `strategy` was not used.
    pub fn streamed_instead(strategy: crate::Strategy, why: &str) -> Self {
        Self::info("strategy-fallback", format!("every row was read, and not compared by {strategy}: {why}"))
    }

    /// Two sides with no rows are the same, which a mistyped condition must not say quietly.
    pub fn empty_selection(by_filter: bool) -> Self {
        let message = if by_filter { "no row meets the filter" } else { "the query gives no row" };
        Self::new("empty-selection", Severity::Warning, message)
    }

    pub fn on(self, side: Side) -> Self {
        Self { side: Some(side), ..self }
    }

    pub fn about(self, column: &str) -> Self {
        Self { column: Some(column.to_owned()), ..self }
    }
}

/// How much a finding matters, least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// A way to get a better answer.
    Suggestion,
    /// How the data was read.
    Info,
    /// Suspect, though not a difference.
    Warning,
    /// A difference.
    Critical,
}

/// Examples of each kind of difference. A value is its text, or `None` for NULL.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Samples {
    /// Some cells of each changed column.
    pub changed: Vec<CellSample>,
    /// Some rows of each other status.
    pub rows: Vec<RowSample>,
}

/// One changed cell.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CellSample {
    /// The column's name in a.
    pub column: String,
    /// The row's key, part by part.
    pub key: Vec<Option<String>>,
    /// The value in a.
    pub a: Option<String>,
    /// The value in b.
    pub b: Option<String>,
}

/// One row without a partner.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RowSample {
    /// Why it has none.
    pub status: Status,
    /// The row's key, part by part.
    pub key: Vec<Option<String>>,
    /// Its values, in the order of [`Report::columns`].
    pub values: Vec<Option<String>>,
}

/// How a row differs. The names are those of [`RowCounts`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It has a partner, and a cell differs.
    Changed,
    /// It is missing from b.
    OnlyA,
    /// It is missing from a.
    OnlyB,
    /// Its key repeats, and b has no equal row left for it.
    DuplicateA,
    /// Its key repeats, and a has no equal row left for it.
    DuplicateB,
    /// Its key has a NULL, and b has no equal row left for it.
    NullKeyA,
    /// Its key has a NULL, and a has no equal row left for it.
    NullKeyB,
}

impl Status {
    /// In the order of their numbers, which the job store keeps.
    #[doc(hidden)]
    pub const ALL: [Self; 7] = [
        Self::Changed,
        Self::OnlyA,
        Self::OnlyB,
        Self::DuplicateA,
        Self::DuplicateB,
        Self::NullKeyA,
        Self::NullKeyB,
    ];
    pub(crate) const COUNT: usize = Self::ALL.len();

    /// The side that has the row, unless both do.
    #[doc(hidden)]
    pub fn side(self) -> Option<Side> {
        match self {
            Self::Changed => None,
            Self::OnlyA | Self::DuplicateA | Self::NullKeyA => Some(Side::A),
            Self::OnlyB | Self::DuplicateB | Self::NullKeyB => Some(Side::B),
        }
    }

    pub(crate) fn name(self) -> &'static str {
        ["changed", "only_a", "only_b", "duplicate_a", "duplicate_b", "null_key_a", "null_key_b"]
            [self as usize]
    }
}

/// The part of a report that may differ between two runs on the same inputs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunFacts {
    /// Wall time.
    pub seconds: f64,
    /// Worker threads.
    pub threads: usize,
    /// The memory limit in force.
    pub memory_limit_bytes: u64,
    /// What was written to the temporary folder because it did not fit.
    pub spilled_bytes: u64,
    /// If a is in a database, when its snapshot was taken: in UTC, by this machine's clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_a: Option<String>,
    /// Likewise for b.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_b: Option<String>,
}
