//! A fair sample of the rows that paired, changed or not: those whose keys have the lowest ranks.

use std::sync::Mutex;

use crate::parallel::lock;
use crate::sample::Sample;
use crate::value::EncodedRow;

/// How many paired rows the one-sided ones are judged against.
pub(crate) const WITNESSES: usize = 8192;
const WITNESS_BYTES: usize = 8 << 20;

pub(crate) struct Witnesses {
    /// Only rows ranked below this are sure to be offered, so only they are fair to keep.
    rank_limit: u64,
    pub(super) sample: Sample,
    /// Every paired row was offered, unless the sample says otherwise.
    pub(super) offered_all: bool,
}

impl Witnesses {
    /// The rank, out of 2^32, below which this many rows have enough. Its last four bits are zero.
    pub(crate) fn rank_limit(rows: u64) -> u64 {
        (((WITNESSES as u64) << 28) / rows.max(1)) << 4
    }

    pub(crate) fn new(rank_limit: u64) -> Self {
        let sample = Sample::new(WITNESSES, WITNESS_BYTES);
        Self { rank_limit, sample, offered_all: rank_limit > u32::MAX.into() }
    }

    /// For rows that are themselves a sample.
    pub(crate) fn of_a_sample() -> Self {
        Self { offered_all: false, ..Self::new(u64::MAX) }
    }

    pub(crate) fn offer(&mut self, rank: u32, [a, b]: [EncodedRow<'_>; 2]) {
        if u64::from(rank) < self.rank_limit {
            self.sample.offer(rank.into(), |bytes| bytes.extend(a.0.iter().chain(b.0)));
        }
    }
}

/// Witnesses that are taken before it is known how many rows there are, and which keys repeat.
pub(crate) struct Candidates(Mutex<Sample>);

impl Default for Candidates {
    /// With room for each one's row number, so that it holds more than a sample takes.
    fn default() -> Self {
        Self(Mutex::new(Sample::new(2 * WITNESSES, 2 * WITNESS_BYTES)))
    }
}

impl Candidates {
    /// No pair ranked this high or higher is wanted.
    pub(crate) fn rank_limit(&self, pairs_so_far: u64) -> u64 {
        Witnesses::rank_limit(pairs_so_far).min(lock(&self.0).cutoff().unwrap_or(u64::MAX))
    }

    /// `cells` are a's and then b's.
    pub(crate) fn offer(&self, rank: u32, row: u64, mut cells: Vec<u8>) {
        cells.extend(row.to_le_bytes());
        lock(&self.0).offer(rank.into(), |item| *item = cells);
    }

    /// The witnesses among the pairs that stand, or `None` if retracted ones may have crowded some out.
    pub(crate) fn settle(self, rank_limit: u64, is_retracted: impl Fn(u64) -> bool) -> Option<Witnesses> {
        let (candidates, cutoff) = std::mem::replace(&mut *lock(&self.0), Sample::new(0, 0)).into_ranked();
        let (cutoff, mut witnesses) =
            (cutoff.filter(|&cutoff| cutoff < rank_limit), Witnesses::new(rank_limit));
        for (rank, mut cells) in candidates.into_iter().filter(|(rank, _)| *rank < rank_limit) {
            let row = u64::from_le_bytes(*cells.last_chunk()?);
            cells.truncate(cells.len() - size_of::<u64>());
            if !is_retracted(row) {
                witnesses.sample.offer(rank, |item| *item = cells);
            }
        }
        // Those that were turned away do not matter if the sample is full without them.
        (cutoff.is_none() || !witnesses.sample.is_complete()).then_some(witnesses)
    }
}
