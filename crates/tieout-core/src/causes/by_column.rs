//! Sampled rows, kept a column at a time, which is how causes go through them.

use crate::value::{Cell, EncodedRow};

pub(super) struct ByColumn {
    /// Encoded cells.
    columns: Vec<Vec<u8>>,
    pub rows: usize,
}

impl ByColumn {
    /// Each row is `width` encoded cells.
    pub(super) fn new(rows: Vec<Vec<u8>>, width: usize) -> Self {
        let mut columns = vec![Vec::new(); width];
        for row in &rows {
            columns.iter_mut().zip(EncodedRow(row)).for_each(|(column, cell)| column.extend_from_slice(cell));
        }
        Self { columns, rows: rows.len() }
    }

    pub(super) fn cells(&self, column: usize) -> impl Iterator<Item = Cell<'_>> {
        EncodedRow(&self.columns[column]).cells()
    }
}
