//! Rows of delimited text that are not yet split into cells. Most rows agree, and their bytes show it.

use super::{Batch, Cells};

/// Between two datasets of one layout, two records are equal exactly when all their fields are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RecordLayout {
    pub delimiter: u8,
    pub fields: usize,
}

/// The rows of one part.
pub trait Records: Send + Sync {
    fn rows(&self) -> usize;

    /// The row in a form that does not depend on how its file quoted it.
    fn record(&self, row: usize) -> &[u8];

    /// The key's columns, for every row.
    fn key(&self) -> &[Cells];

    /// These rows, with the columns of the scan.
    fn split(&self, rows: &[u32]) -> Batch;

    /// Roughly the memory that it holds.
    fn size(&self) -> usize;
}
