//! What a dataset holds, column by column.

use serde::Serialize;

use super::Finding;

/// A dataset's columns, each summed up from all its rows.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Profile {
    /// The version of the JSON layout.
    pub format_version: u32,
    /// The dataset.
    pub file: FileSummary,
    /// In the dataset's order.
    pub columns: Vec<ColumnProfile>,
    /// What was detected or skipped while reading.
    pub notes: Vec<Finding>,
}

/// A dataset's name, format and size.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FileSummary {
    /// As the user wrote it.
    pub path: String,
    /// Such as `csv` or `parquet`.
    pub format: String,
    /// Rows read.
    pub rows: u64,
    /// As stored, in MiB.
    pub size_mb: f64,
}

/// One column. Where values are hidden, only the type, the counts and the mean length are filled.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ColumnProfile {
    /// As this side spells it.
    pub name: String,
    /// Declared by the format, or else what most of its values are.
    #[serde(rename = "type")]
    pub category: Category,
    /// Rows, NULLs included.
    pub rows: u64,
    /// NULLs.
    pub nulls: u64,
    /// Empty strings, where the format can tell them from NULL.
    pub empty: u64,
    /// Numbers that are zero.
    pub zeros: u64,
    /// Different values, NULL aside.
    pub distinct: u64,
    /// The lowest number or time.
    pub min: Option<String>,
    /// The highest number or time.
    pub max: Option<String>,
    /// Of the finite numbers.
    pub mean: Option<f64>,
    /// Their sample standard deviation.
    pub stddev: Option<f64>,
    /// Their 5th, 25th, 50th, 75th and 95th percentiles.
    pub quantiles: Vec<f64>,
    /// Of the texts, in characters.
    pub mean_length: Option<f64>,
    /// Up to ten values that repeat, commonest first.
    pub top_values: Vec<ValueCount>,
    /// Every value exactly as stored, if the column is a small set of recurring texts.
    pub categories: Vec<String>,
    /// The names of the fields above that are estimates. Even those are the same in every run.
    pub approximate: Vec<String>,
}

impl ColumnProfile {
    /// The share of rows that are NULL; 0 if there are no rows.
    pub fn null_rate(&self) -> f64 {
        self.nulls as f64 / self.rows.max(1) as f64
    }
}

/// A column's type, widths and precisions aside.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Category {
    /// Whole numbers.
    Int,
    /// Numbers with fractions, decimal or binary.
    Float,
    /// Text.
    String,
    /// True and false.
    Bool,
    /// Days.
    Date,
    /// Days with a time.
    DateTime,
    /// Nothing but NULLs, and no declared type.
    Empty,
    /// Times of day, durations, bytes and nested values.
    Other,
}

impl std::fmt::Display for Category {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(["int", "float", "string", "bool", "date", "datetime", "empty", "other"][*self as usize])
    }
}

/// A value and how many rows have it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ValueCount {
    /// Its text, shortened if it is long.
    pub value: String,
    /// Rows.
    pub count: u64,
}
