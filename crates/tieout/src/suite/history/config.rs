//! The `report` block of a suite.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tieout_core::{Error, Result, words};

/// Which reports a run writes, and where.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ReportConfig {
    /// The formats to write.
    pub formats: Vec<ReportFormat>,
    /// Holds a folder for each run. The default is `tieout-reports`, or `reconflow-reports` for `reconflow.yml`.
    pub output_dir: Option<PathBuf>,
    /// How many runs of this suite to keep; 0 keeps all.
    pub keep_runs: usize,
    /// False keeps the counts, and leaves out cells, keys and totals.
    pub show_values: bool,
}

impl Default for ReportConfig {
    fn default() -> Self {
        let formats = vec![ReportFormat::Html, ReportFormat::Json];
        Self { formats, output_dir: None, keep_runs: 50, show_values: true }
    }
}

/// A format of a suite's report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ReportFormat {
    /// One page that needs no network.
    Html,
    /// Everything, for programs.
    Json,
    /// For pull requests and CI summaries.
    #[serde(alias = "md")]
    Markdown,
    /// A row for each check.
    Csv,
    /// JUnit XML, with a test case for each check.
    Junit,
}

impl ReportFormat {
    pub(super) const ALL: [Self; 5] = [Self::Html, Self::Json, Self::Markdown, Self::Csv, Self::Junit];

    /// Its file in a run's folder.
    pub fn file_name(self) -> &'static str {
        ["report.html", "report.json", "report.md", "report.csv", "junit.xml"][self as usize]
    }
}

impl fmt::Display for ReportFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["html", "json", "markdown", "csv", "junit"][*self as usize])
    }
}

impl FromStr for ReportFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let wanted = name.trim().to_ascii_lowercase();
        let wanted = if wanted == "md" { "markdown" } else { &wanted };
        Self::ALL.into_iter().find(|format| format.to_string() == wanted).ok_or_else(|| {
            Error::usage(format!("`{name}` is not a format of a suite's report"))
                .help(format!("use one of {}", words::listed(Self::ALL, Self::ALL.len())))
        })
    }
}
