//! What a run read and wrote.

use std::path::PathBuf;

use serde::{Serialize, Serializer};

/// The outcome of a [`Delta`](super::Delta). It serialises to the JSON that `tieout delta --json` prints.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct DeltaReport {
    pub(super) format_version: u32,
    /// What was read from the old dataset.
    pub old: DeltaInput,
    /// What was read from the new dataset.
    pub new: DeltaInput,
    /// The rows of each kind, whether or not they were written.
    pub rows: DeltaCounts,
    /// The files that were written.
    #[serde(serialize_with = "as_text")]
    pub files: Vec<PathBuf>,
    /// Sentences for people, such as that duplicates were dropped. Do not match on them.
    pub warnings: Vec<String>,
    #[doc(hidden)]
    #[serde(skip)]
    pub dialect: String,
}

/// One input of a [`Delta`](super::Delta).
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct DeltaInput {
    /// The path as it was given.
    pub name: String,
    /// Rows read: duplicates are included, a header and blank lines are not.
    pub rows: u64,
    /// Rows that were dropped because an earlier row has their key.
    pub duplicates: u64,
}

/// The rows in each file of a [`Delta`](super::Delta).
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct DeltaCounts {
    /// Rows whose key is only in new.
    pub insert: u64,
    /// Rows whose key is only in old.
    pub delete: u64,
    /// Rows whose compared columns did not change.
    pub same: u64,
    /// Changed rows, as they were.
    pub chgold: u64,
    /// Changed rows, as they are now.
    pub chgnew: u64,
}

/// A path that is not Unicode must not fail a run whose files are already in place.
fn as_text<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}
