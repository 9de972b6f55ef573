//! A bounded sample that is the same whichever thread saw which item.

/// The items of lowest rank that fit the limits. Ranks should be hashes.
#[derive(Clone)]
pub(crate) struct Sample {
    most_items: usize,
    most_bytes: usize,
    bytes: usize,
    /// Up to twice the limits, so that trimming is seldom.
    kept: Vec<(u64, Vec<u8>)>,
    /// The lowest rank that was turned away. Nothing above it may get in later just by being small.
    cutoff: Option<u64>,
}

/// However large the items, this many are kept.
const FEWEST_ITEMS: usize = 8;

impl Sample {
    pub(crate) fn new(most_items: usize, most_bytes: usize) -> Self {
        Self { most_items, most_bytes, bytes: 0, kept: Vec::new(), cutoff: None }
    }

    /// `write` is called only if the item may get in.
    #[inline]
    pub(crate) fn offer(&mut self, rank: u64, write: impl FnOnce(&mut Vec<u8>)) {
        if self.cutoff.is_none_or(|cutoff| rank < cutoff) {
            let mut item = Vec::new();
            write(&mut item);
            self.push(rank, item);
        }
    }

    fn push(&mut self, rank: u64, item: Vec<u8>) {
        self.bytes += weight(&item);
        self.kept.push((rank, item));
        if self.kept.len() / 2 > self.most_items
            || (self.bytes / 2 > self.most_bytes && self.kept.len() / 2 > FEWEST_ITEMS)
        {
            self.trim();
        }
    }

    fn trim(&mut self) {
        self.kept.sort_unstable();
        let mut bytes = 0;
        let first_too_many = self.kept.iter().enumerate().find(|(position, (_, item))| {
            bytes += weight(item);
            *position >= self.most_items || (bytes > self.most_bytes && *position >= FEWEST_ITEMS)
        });
        self.cutoff = self.cutoff.into_iter().chain(first_too_many.map(|(_, (rank, _))| *rank)).min();
        self.kept.retain(|(rank, _)| self.cutoff.is_none_or(|cutoff| *rank < cutoff));
        self.bytes = self.kept.iter().map(|(_, item)| weight(item)).sum();
    }

    pub(crate) fn merge(&mut self, other: Self) {
        other.cutoff.into_iter().for_each(|rank| self.cut_at(rank));
        other.kept.into_iter().for_each(|(rank, item)| self.push(rank, item));
    }

    /// Turns away everything from this rank on.
    pub(crate) fn cut_at(&mut self, rank: u64) {
        self.cutoff = Some(self.cutoff.map_or(rank, |cutoff| cutoff.min(rank)));
    }

    pub(crate) fn cutoff(&self) -> Option<u64> {
        self.cutoff
    }

    /// Each item with its rank, and the cutoff.
    pub(crate) fn into_ranked(mut self) -> (Vec<(u64, Vec<u8>)>, Option<u64>) {
        self.trim();
        (self.kept, self.cutoff)
    }

    /// Whether nothing was turned away.
    pub(crate) fn is_complete(&mut self) -> bool {
        self.trim();
        self.cutoff.is_none()
    }

    /// In order of rank, which is as good as shuffled.
    pub(crate) fn into_items(self) -> Vec<Vec<u8>> {
        self.into_ranked().0.into_iter().map(|(_, item)| item).collect()
    }
}

/// With its entry and its allocation.
fn weight(item: &[u8]) -> usize {
    item.len() + 48
}

/// Where an item stands among all of them: its block or part, and its place there.
pub(crate) type Place = (usize, usize);

pub(crate) fn rank(place: Place) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&((place.0 as u128) << 64 | place.1 as u128).to_le_bytes())
}
