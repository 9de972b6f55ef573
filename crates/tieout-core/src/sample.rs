//! A bounded sample that is the same whichever thread saw which item.

use std::collections::BinaryHeap;

/// The items of lowest rank that fit the limits. Ranks should be hashes.
#[derive(Clone)]
pub(crate) struct Sample {
    most_items: usize,
    most_bytes: usize,
    bytes: usize,
    kept: BinaryHeap<(u64, Vec<u8>)>,
    /// The lowest rank that was turned away. Nothing above it may get in later just by being small.
    cutoff: Option<u64>,
}

/// However large the items, this many are kept.
const FEWEST_ITEMS: usize = 8;

impl Sample {
    pub(crate) fn new(most_items: usize, most_bytes: usize) -> Self {
        Self { most_items, most_bytes, bytes: 0, kept: BinaryHeap::new(), cutoff: None }
    }

    /// `write` is called only if the item gets in.
    pub(crate) fn offer(&mut self, rank: u64, write: impl FnOnce(&mut Vec<u8>)) {
        if self.cutoff.is_none_or(|cutoff| rank < cutoff) {
            let mut item = Vec::new();
            write(&mut item);
            self.bytes += item.len();
            self.kept.push((rank, item));
            self.trim();
        }
    }

    fn trim(&mut self) {
        while let Some((rank, item)) = self.kept.peek() {
            let too_large = self.bytes > self.most_bytes && self.kept.len() > FEWEST_ITEMS;
            if self.kept.len() <= self.most_items
                && !too_large
                && self.cutoff.is_none_or(|cutoff| *rank < cutoff)
            {
                break;
            }
            self.cutoff = Some(self.cutoff.map_or(*rank, |cutoff| cutoff.min(*rank)));
            self.bytes -= item.len();
            self.kept.pop();
        }
    }

    pub(crate) fn merge(&mut self, mut other: Self) {
        self.cutoff = self.cutoff.into_iter().chain(other.cutoff).min();
        self.bytes += other.bytes;
        self.kept.append(&mut other.kept);
        self.trim();
    }

    /// Whether nothing was turned away.
    pub(crate) fn is_complete(&self) -> bool {
        self.cutoff.is_none()
    }

    /// In order of rank, which is as good as shuffled.
    pub(crate) fn into_items(self) -> Vec<Vec<u8>> {
        self.kept.into_sorted_vec().into_iter().map(|(_, item)| item).collect()
    }
}

/// Where an item stands among all of them: its block or part, and its place there.
pub(crate) type Place = (usize, usize);

pub(crate) fn rank(place: Place) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&((place.0 as u128) << 64 | place.1 as u128).to_le_bytes())
}
