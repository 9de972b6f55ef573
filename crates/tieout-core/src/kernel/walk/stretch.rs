//! Neighbouring rows of one batch.
//!
//! Stretches find each other by anchors: the hashes of a few rows, chosen by their keys so that both
//! sides choose the same. Neither parts nor threads need to keep in step for that.

use std::ops::Range;
use std::sync::Arc;

use crate::kernel::hashed::Hashed;

const ANCHORS_PER_STRETCH: usize = 16;

pub(in crate::kernel) struct Stretch {
    pub batch: Arc<Hashed>,
    pub rows: Range<usize>,
    /// That of the batch, all of which it keeps in memory.
    pub(super) batch_size: usize,
    /// A hash and its row.
    pub(super) anchors: Vec<(u64, usize)>,
}

impl Stretch {
    pub(in crate::kernel) fn whole(batch: Arc<Hashed>) -> Self {
        let (rows, size) = (0..batch.key_hashes.len(), batch.size());
        Self::new(batch, rows, size)
    }

    fn new(batch: Arc<Hashed>, rows: Range<usize>, batch_size: usize) -> Self {
        let keys = &batch.key_hashes[rows.clone()];
        let first = keys.first().map(|&key| (key, rows.start));
        let last = keys.last().map(|&key| (!key, rows.end - 1));
        // A shorter stretch has all of a longer one's anchors, and more.
        let rarity = (keys.len() / ANCHORS_PER_STRETCH).next_power_of_two() as u64 - 1;
        // Two keys in a row, which seldom follow each other on both sides by chance.
        let inner = keys.windows(2).zip(rows.clone()).filter(|(keys, _)| keys[0] & rarity == 0);
        let inner = inner.map(|(keys, row)| (keys[0].rotate_left(23) ^ keys[1], row));
        let anchors = first.into_iter().chain(last).chain(inner.take(4 * ANCHORS_PER_STRETCH)).collect();
        Self { batch, rows, batch_size, anchors }
    }

    /// What lies before and after these rows.
    pub(in crate::kernel) fn outside(&self, rows: Range<usize>) -> impl Iterator<Item = Self> {
        let rest = [self.rows.start..rows.start, rows.end..self.rows.end].into_iter();
        rest.filter(|rows| !rows.is_empty())
            .map(|rows| Self::new(Arc::clone(&self.batch), rows, self.batch_size))
    }

    /// Its share of its batch, in bytes.
    pub(in crate::kernel) fn size(&self) -> usize {
        self.batch_size / self.batch.key_hashes.len().max(1) * self.rows.len()
    }

    pub(super) fn side(&self) -> usize {
        self.batch.side.index()
    }
}
