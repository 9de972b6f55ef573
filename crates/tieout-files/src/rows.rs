//! Builds batches for formats that are read a row at a time, with a type for each cell.

use std::ops::ControlFlow;
use std::sync::Arc;

use tieout_core::Result;
use tieout_core::data::{Batch, Cells, Emit, Encoded, Selection};
use tieout_core::value::Cell;

use crate::BATCH_ROWS;

/// Which of a dataset's columns a scan wants, and where in the batch.
#[derive(Clone)]
pub(crate) struct Projection {
    slots: Arc<[Option<usize>]>,
    width: usize,
}

impl Projection {
    pub(crate) fn new(wanted: &[usize], columns: usize) -> Self {
        let mut slots = vec![None; wanted.iter().fold(columns, |length, column| length.max(column + 1))];
        wanted.iter().enumerate().for_each(|(slot, &column)| slots[column] = Some(slot));
        Self { slots: slots.into(), width: wanted.len() }
    }
}

pub(crate) struct Rows<'a> {
    projection: &'a Projection,
    selection: Option<&'a Selection>,
    columns: Vec<Encoded>,
    offered: usize,
    held: usize,
}

impl<'a> Rows<'a> {
    pub(crate) fn new(projection: &'a Projection, selection: Option<&'a Selection>) -> Self {
        Self {
            projection,
            selection,
            columns: vec![Encoded::default(); projection.width],
            offered: 0,
            held: 0,
        }
    }

    /// Whether the part's next row is selected. If so, set its cells and end it.
    pub(crate) fn wants_next(&mut self) -> bool {
        self.offered += 1;
        self.selection
            .is_none_or(|selection| self.offered <= selection.len() && selection.value(self.offered - 1))
    }

    pub(crate) fn set(&mut self, column: usize, cell: Cell<'_>) {
        if let Some(slot) =
            self.projection.slots[column].filter(|&slot| self.columns[slot].rows() == self.held)
        {
            self.columns[slot].push(cell);
        }
    }

    /// Cells that were not set are NULL.
    pub(crate) fn end_row(&mut self, emit: &mut Emit<'_>) -> Result<ControlFlow<()>> {
        self.columns
            .iter_mut()
            .filter(|column| column.rows() == self.held)
            .for_each(|column| column.push(Cell::Null));
        self.held += 1;
        if self.held < BATCH_ROWS { Ok(ControlFlow::Continue(())) } else { emit(self.take()) }
    }

    pub(crate) fn finish(mut self, emit: &mut Emit<'_>) -> Result<()> {
        if self.held > 0 { emit(self.take()).map(drop) } else { Ok(()) }
    }

    fn take(&mut self) -> Batch {
        Batch {
            rows: std::mem::take(&mut self.held),
            columns: self.columns.iter_mut().map(|column| Cells::Encoded(std::mem::take(column))).collect(),
        }
    }
}
