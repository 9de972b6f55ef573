//! What a row leaves behind to have its key counted.

use std::ops::Range;

use crate::Result;
use crate::kernel::fingerprint::{Hasher, rank};
use crate::kernel::hashed::Hashed;
use crate::kernel::partitions::{Entry, PARTITIONS, ROW_BITS, Stager};
use crate::kernel::words::Purpose;
use crate::plan::Plan;
use crate::spill::{Block, Record, Scratch, Sorter};

/// A row. Its order puts the rows of a key together, and within those the rows of a value.
#[derive(Clone, Copy)]
pub(super) struct Counted {
    /// The key's hash, and then 32 bits of a hash of all the values.
    order: u128,
    /// 28 bits more of that, the row's number and its side.
    rest: u64,
    pub fingerprint: [u64; 2],
}

impl Counted {
    pub(super) fn key(self) -> u128 {
        self.order >> 32
    }

    pub(super) fn rank(self) -> u32 {
        rank((self.order >> 64) as u64)
    }

    pub(super) fn value(self) -> (u128, u64) {
        (self.order, self.rest >> (ROW_BITS + 1))
    }

    pub(super) fn row(self) -> u64 {
        self.rest >> 1 & ((1 << ROW_BITS) - 1)
    }

    pub(super) fn side(self) -> usize {
        (self.rest & 1) as usize
    }
}

impl Entry for Counted {
    const BYTES: usize = 40;

    /// The bytes sort as the entries do.
    #[inline]
    fn write(self, out: &mut Vec<u8>) {
        let words = [
            (self.order >> 64) as u64,
            self.order as u64,
            self.rest,
            self.fingerprint[0],
            self.fingerprint[1],
        ];
        out.extend_from_slice(words.map(u64::to_be_bytes).as_flattened());
    }

    #[inline]
    fn read_all(bytes: &[u8]) -> impl Iterator<Item = Self> {
        bytes.as_chunks::<8>().0.as_chunks::<5>().0.iter().map(|words| {
            let [high, low, rest, fingerprint @ ..] = words.map(u64::from_be_bytes);
            Self { order: u128::from(high) << 64 | u128::from(low), rest, fingerprint }
        })
    }
}

/// One thread's entries.
pub(in crate::kernel) struct Counter<'a> {
    plan: &'a Plan,
    stager: Stager<'a, Counted>,
    /// The numbers of the batches that the first pass gave it.
    pub rows: Vec<Range<u64>>,
}

impl<'a> Counter<'a> {
    pub(in crate::kernel) fn new(plan: &'a Plan, scratch: &'a Scratch) -> Self {
        Self { plan, stager: Stager::new(scratch), rows: Vec::new() }
    }

    /// Rows with a NULL key leave no entry, and so stay marked.
    pub(in crate::kernel) fn add(
        &mut self,
        hasher: &mut Hasher<'_>,
        batch: &Hashed,
        number: impl Fn(usize) -> u64,
    ) -> Result<()> {
        batch.with_cells(&batch.all().collect::<Vec<_>>(), |cells, _| {
            let (side, all) = (batch.side, 0..cells.columns.len());
            let keys = hasher.hash_columns(side, cells, self.plan.key.iter().copied(), Purpose::Key).to_vec();
            let values = hasher.hash_columns(side, cells, all.clone(), Purpose::Key).to_vec();
            let fingerprints = hasher.hash_columns(side, cells, all, Purpose::Fingerprint);
            for row in (0..cells.rows).filter(|&row| !batch.has_null_key(row as u32)) {
                let entry = Counted {
                    order: u128::from(batch.key_hashes[row]) << 64
                        | keys[row] >> 96 << 32
                        | values[row] >> 96,
                    rest: (values[row] as u64) << (ROW_BITS + 1) | number(row) << 1 | side.index() as u64,
                    fingerprint: [fingerprints[row] as u64, (fingerprints[row] >> 64) as u64],
                };
                self.stager.push(keys[row] as u64, entry)?;
            }
            Ok(())
        })
    }
}

/// All threads' entries.
pub(in crate::kernel) struct Entries {
    pub(super) partitions: Vec<Vec<Block>>,
    /// The rows that the first pass counted.
    pub rows: Vec<Range<u64>>,
}

impl Entries {
    pub(in crate::kernel) fn new() -> Self {
        Self { partitions: (0..PARTITIONS).map(|_| Vec::new()).collect(), rows: Vec::new() }
    }

    pub(in crate::kernel) fn add(&mut self, counter: Counter<'_>) -> Result<()> {
        self.partitions.iter_mut().zip(counter.stager.finish()?).for_each(|(all, more)| all.extend(more));
        self.rows.extend(counter.rows);
        Ok(())
    }
}

/// Sorts a partition in memory, or on disk if one key has made it too large.
pub(super) fn for_sorted(
    blocks: Vec<Block>,
    scratch: &Scratch,
    mut visit: impl FnMut(Counted),
) -> Result<()> {
    let count = Counted::count(&blocks);
    if count * size_of::<Counted>() <= scratch.thread_budget() {
        let mut entries = Vec::with_capacity(count);
        blocks.into_iter().try_for_each(|block| Counted::for_each(&[block], |entry| entries.push(entry)))?;
        entries.sort_unstable_by_key(|entry| entry.value());
        entries.into_iter().for_each(visit);
        return Ok(());
    }
    let sorter = Sorter::new(scratch);
    let mut writer = sorter.writer();
    for block in blocks {
        block.bytes()?.chunks(Counted::BYTES).try_for_each(|key| writer.push(Record { key, body: &[] }))?;
    }
    sorter.flush_all([writer])?;
    let mut merge = sorter.merge()?;
    while let Some(record) = merge.peek() {
        Counted::read_all(record.key).for_each(&mut visit);
        merge.advance()?;
    }
    Ok(())
}
