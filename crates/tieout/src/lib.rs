//! Says exactly where two tables disagree, and why.
//!
//! Describe a [`Diff`], run it, and read the [`Report`]:
//!
//! ```
//! use tieout::{Diff, Key, Source, Verdict};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (old, new) = (folder.path().join("old.csv"), folder.path().join("new.jsonl"));
//! std::fs::write(&old, "id,amount\n1,12.50\n2,8.00\n")?;
//! std::fs::write(&new, r#"{"id": 2, "amount": 8.1} {"id": 1, "amount": 12.5}"#)?;
//!
//! let mut diff = Diff::new(Source::path(old), Source::path(new));
//! diff.spec.key = Key::columns(["id"]);
//! let report = diff.run()?;
//! assert_eq!(report.verdict, Verdict::Different);
//! assert_eq!((report.rows.same, report.rows.changed), (1, 1));
//!
//! diff.spec.tolerances.push(("amount".into(), "0.1".parse()?));
//! assert_eq!(diff.run()?.verdict, Verdict::Same);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A difference in the data is part of the report, never an [`Error`]. A `Report` serialises with
//! serde to the JSON that `tieout diff --json` prints.

#![warn(missing_docs)]

#[doc(hidden)]
pub mod advice;
#[doc(hidden)]
pub mod census;
pub mod db;
#[cfg(any(test, fuzzing))]
pub mod fuzz;

pub mod suite;

mod cluster;
mod compare;
mod delta;
mod diff;
mod diff_tables;
mod explain;
mod extracts;
mod given;
mod jobs;
mod profile;
mod source;
mod sql;
mod yaml;

pub use compare::Compare;
pub use delta::{Delta, DeltaCounts, DeltaInput, DeltaReport};
pub use diff::Diff;
pub use explain::Explainer;
#[doc(hidden)]
pub use jobs::STEP as TABLES_STEP;
pub use profile::Profiler;
pub use source::Source;
pub use tieout_core::{
    Anomaly, Bin, Category, Cause, CauseKind, CellSample, ChangedPath, Checks, ColumnComparison,
    ColumnProfile, ColumnReport, Comparison, Control, DatasetSummary, Difference, Error, ErrorKind,
    FileSummary, Finding, Forgiven, Key, Layer, Locale, Profile, Progress, Recoding, Report, Resources,
    Result, RowCause, RowCauseKind, RowCounts, RowSample, RunFacts, Samples, Severity, Side, Spec, Status,
    Strategy, Summary, Tolerance, ValueCount, Verdict,
};
pub use tieout_files::{FileOptions, Format};
