//! A batch as the kernel holds it: cells or unsplit records, with a hash of each row's key.

use std::ops::Range;
use std::sync::OnceLock;

use crate::Side;
use crate::data::{Batch, Records};

pub(super) struct Hashed {
    pub side: Side,
    pub rows: Rows,
    /// Equal keys have equal hashes. Without a key, the whole row is hashed.
    pub key_hashes: Vec<u64>,
    /// Empty if no row's key has a NULL.
    pub null_keys: Vec<bool>,
    /// Rows are numbered across both sides, in the order in which their batches were read.
    pub first_row: u64,
    /// Kept only if its rows are left loose a few at a time.
    pub fingerprints: OnceLock<Box<[u128]>>,
}

pub(super) enum Rows {
    Cells(Batch),
    Records(Box<dyn Records>),
}

impl Rows {
    pub(super) fn count(&self) -> usize {
        match self {
            Self::Cells(batch) => batch.rows,
            Self::Records(records) => records.rows(),
        }
    }
}

impl Hashed {
    pub(super) fn all(&self) -> Range<u32> {
        0..self.key_hashes.len() as u32
    }

    #[inline]
    pub(super) fn has_null_key(&self, row: u32) -> bool {
        self.null_keys.get(row as usize).is_some_and(|&null| null)
    }

    /// Roughly the memory that it holds.
    pub(super) fn size(&self) -> usize {
        size_of_val(&self.key_hashes[..])
            + match &self.rows {
                Rows::Cells(batch) => batch.size(),
                Rows::Records(records) => records.size(),
            }
    }

    /// Gives `visit` a batch that holds these rows, and the place of each there.
    pub(super) fn with_cells<T>(&self, rows: &[u32], visit: impl FnOnce(&Batch, &[u32]) -> T) -> T {
        match &self.rows {
            Rows::Cells(batch) => visit(batch, rows),
            Rows::Records(records) => {
                visit(&records.split(rows), &(0..rows.len() as u32).collect::<Vec<_>>())
            }
        }
    }
}
