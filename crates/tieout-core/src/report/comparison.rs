//! The answer of `compare`. Its JSON keeps the field names that users of adv-data-comp know.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use super::{ColumnProfile, FileSummary, Finding, Report, Severity};
use crate::{Error, Result};

/// What drifted between two datasets, and how much each thing matters.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// A random UUID for this run.
    pub comparison_id: String,
    /// The reference.
    pub file_a: FileSummary,
    /// The dataset being checked.
    pub file_b: FileSummary,
    /// `in-memory`, or `spilled` if the memory limit sent work to disk.
    pub engine: String,
    /// In the order asked for.
    pub layers_run: Vec<Layer>,
    /// Layer by layer.
    pub anomalies: Vec<Anomaly>,
    /// `anomalies` counted by severity.
    pub summary: Summary,
    /// Wall time.
    pub runtime_seconds: f64,
    /// The version of the JSON layout.
    pub format_version: u32,
    /// The highest severity found, also among findings that a minimum severity left out.
    pub worst: Option<Severity>,
    /// Layers that could not finish. Each also has a critical finding.
    pub layers_failed: Vec<Layer>,
    /// The key's columns, if the key is known to identify every row of a.
    pub unique_key_a: Vec<String>,
    /// a's columns in order, then those only in b.
    pub columns: Vec<ColumnComparison>,
    /// The row-by-row comparison, if the referential layer ran.
    pub diff: Option<Report>,
    /// What was detected or skipped while reading. These are not graded.
    pub notes: Vec<Finding>,
}

/// A group of checks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Layer {
    /// Encodings and spellings.
    Format,
    /// Columns, types and NULL rates.
    Schema,
    /// Renames, units and other guesses at meaning.
    Semantic,
    /// Row counts and distributions.
    Statistical,
    /// Keys, and rows compared one by one.
    Referential,
}

impl Layer {
    pub(crate) const ALL: [Self; 5] =
        [Self::Format, Self::Schema, Self::Semantic, Self::Statistical, Self::Referential];
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["format", "schema", "semantic", "statistical", "referential"][*self as usize])
    }
}

impl FromStr for Layer {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        by_name(name, "layer", &Self::ALL)
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["suggestion", "info", "warning", "critical"][*self as usize])
    }
}

impl FromStr for Severity {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        by_name(name, "severity", &[Self::Critical, Self::Warning, Self::Info, Self::Suggestion])
    }
}

fn by_name<T: Copy + fmt::Display>(name: &str, what: &str, all: &[T]) -> Result<T> {
    all.iter().copied().find(|known| known.to_string().eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        Error::usage(format!("`{name}` is not a {what}"))
            .help(format!("use one of {}", crate::words::listed(all, all.len())))
    })
}

/// One graded finding.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Anomaly {
    /// The layer that found it.
    pub layer: Layer,
    /// How much it matters.
    pub severity: Severity,
    /// The column's name, `a_name~b_name` if it was renamed, or [`Anomaly::WHOLE_FILE`].
    pub column: String,
    /// One plain sentence. Its wording may change.
    pub message: String,
    /// The figures behind it. The names depend on the check.
    pub evidence: BTreeMap<String, serde_json::Value>,
    /// A language model's plain explanation, if one was asked for.
    pub explanation: Option<String>,
    /// The same model's suggested remedy.
    pub remedy: Option<String>,
    /// A stable name for this kind of finding, such as `null-rate`.
    pub check: String,
    /// How much of `message` quotes no data.
    #[serde(skip)]
    pub(crate) plain_length: usize,
    /// The names in `evidence` that quote data.
    #[serde(skip)]
    pub(crate) quoting: Vec<String>,
}

impl Anomaly {
    /// The `column` of a finding that is about no one column.
    pub const WHOLE_FILE: &'static str = "__file__";

    /// The same finding with counts and rates only: no cell, and nothing that could give one away.
    pub fn without_values(&self) -> Self {
        let mut plain = Self { quoting: Vec::new(), ..self.clone() };
        plain.message.truncate(plain.message.floor_char_boundary(self.plain_length));
        plain.evidence.retain(|name, _| !self.quoting.contains(name));
        plain
    }

    /// What this kind of finding means, and when it is raised.
    pub fn reference(&self) -> &'static str {
        crate::layers::reference(&self.check)
    }
}

/// Findings counted by severity.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Critical findings.
    pub critical: usize,
    /// Warnings.
    pub warning: usize,
    /// Findings for information.
    pub info: usize,
    /// Suggestions.
    pub suggestion: usize,
}

/// One column on both sides.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ColumnComparison {
    /// As in [`Anomaly::column`].
    pub name: String,
    /// `None` if only b has it.
    pub a: Option<ColumnProfile>,
    /// `None` if only a has it.
    pub b: Option<ColumnProfile>,
    /// Both sides' values in the same bins: ranges in order, or the commonest categories. Empty
    /// if the column has no such shape, or values are hidden.
    pub histogram: Vec<Bin>,
}

/// One bar of each side's histogram.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Bin {
    /// A category, or the lower end of a range.
    pub label: String,
    /// The upper end of a range.
    pub to: Option<String>,
    /// The share of a's values, NULLs aside, that fall in it.
    pub a: f64,
    /// Likewise b's.
    pub b: f64,
}
