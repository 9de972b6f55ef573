//! One bit for each row of either side, which any thread may set.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(super) struct Marks(Vec<AtomicU64>);

impl Marks {
    pub(super) fn new(rows: u64) -> Self {
        Self((0..rows.div_ceil(64)).map(|_| AtomicU64::new(0)).collect())
    }

    #[inline]
    pub(super) fn set(&self, row: u64) {
        self.0[(row / 64) as usize].fetch_or(1 << (row % 64), Relaxed);
    }

    pub(super) fn set_all(&mut self, rows: Range<u64>) {
        rows.for_each(|row| *self.0[(row / 64) as usize].get_mut() |= 1 << (row % 64));
    }

    #[inline]
    pub(super) fn unset(&self, row: u64) {
        self.0[(row / 64) as usize].fetch_and(!(1 << (row % 64)), Relaxed);
    }

    #[inline]
    pub(super) fn get(&self, row: u64) -> bool {
        self.0[(row / 64) as usize].load(Relaxed) >> (row % 64) & 1 == 1
    }

    pub(super) fn count(&self) -> u64 {
        self.0.iter().map(|bits| u64::from(bits.load(Relaxed).count_ones())).sum()
    }

    pub(super) fn add(&mut self, more: &Self) {
        self.0.iter_mut().zip(&more.0).for_each(|(bits, more)| *bits.get_mut() |= more.load(Relaxed));
    }

    /// The marked ones among these rows, in order.
    pub(super) fn within(&self, rows: Range<u64>) -> impl Iterator<Item = u64> {
        let marked = (rows.start / 64..rows.end.div_ceil(64)).flat_map(|word| {
            let mut bits = self.0[word as usize].load(Relaxed);
            std::iter::from_fn(move || {
                let lowest = (bits != 0).then(|| word * 64 + u64::from(bits.trailing_zeros()))?;
                bits &= bits - 1;
                Some(lowest)
            })
        });
        marked.filter(move |row| rows.contains(row))
    }
}
