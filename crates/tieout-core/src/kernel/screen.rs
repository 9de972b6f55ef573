//! The first pass: clears every row whose fingerprint proves it the same, and marks the rest.
//!
//! A mark only nominates a row for judging. Key hashes are short, so unrelated keys may share
//! one; their rows are then marked and judged too, which costs time and never an answer.
//!
//! ```text
//! entry, 24 bytes = fingerprint:128  key_hash:28  side:1  row:35      in one of 256 partitions
//! ```

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow_buffer::BooleanBufferBuilder;

use super::fingerprint::Hasher;
use super::scan::Job;
use crate::causes::WITNESSES;
use crate::data::Selection;
use crate::parallel::{for_each, lock};
use crate::spill::{Block, Scratch};
use crate::{Error, Result, Side};

const PARTITIONS: usize = 256;
const ENTRY_BYTES: usize = 24;
const HASH_BITS: u32 = 28;
const ROW_BITS: u32 = 35;

/// What the first pass found.
pub(super) struct Screening {
    pub rows: [u64; 2],
    /// For each side and part, the numbers that its batches' rows were given.
    layout: [BTreeMap<usize, Vec<Range<u64>>>; 2],
    marks: Marks,
    /// Rows ranked below this, out of 2^32, are marked whatever they hold, as a sample for causes.
    pub witness_rank_limit: u64,
}

/// One bit per row of either side.
struct Marks(Vec<AtomicU64>);

impl Marks {
    fn new(rows: u64) -> Self {
        Self((0..rows.div_ceil(64)).map(|_| AtomicU64::new(0)).collect())
    }

    fn set(&self, row: u64) {
        self.0[(row / 64) as usize].fetch_or(1 << (row % 64), Relaxed);
    }

    fn get(&self, row: u64) -> bool {
        self.0[(row / 64) as usize].load(Relaxed) >> (row % 64) & 1 == 1
    }
}

impl Screening {
    pub(super) fn marked_count(&self) -> u64 {
        self.marks.0.iter().map(|bits| u64::from(bits.load(Relaxed).count_ones())).sum()
    }

    /// The marked rows of one part, or `None` if the first pass saw no such part.
    pub(super) fn marked(&self, side: Side, part: usize) -> Option<Selection> {
        let batches = self.layout[side.index()].get(&part)?;
        let mut selection = BooleanBufferBuilder::new(0);
        for rows in batches {
            selection.append_buffer(&Selection::collect_bool((rows.end - rows.start) as usize, |row| {
                self.marks.get(rows.start + row as u64)
            }));
        }
        Some(selection.finish())
    }
}

pub(super) fn screen(job: Job<'_>) -> Result<Screening> {
    let partitions: Vec<_> = (0..PARTITIONS).map(|_| Mutex::new(Vec::new())).collect();
    let next_row = AtomicU64::new(0);
    let stagers = job.scan(
        "reading",
        || Stager::new(job, &partitions),
        |stager, piece| {
            let (side, part) = (piece.side, piece.index);
            let mut batches = Vec::new();
            piece.read(None, |batch| {
                let first = next_row.fetch_add(batch.rows as u64, Relaxed);
                batches.push(first..first + batch.rows as u64);
                stager.hasher.hash(side, batch);
                stager.stage(side, first)
            })?;
            stager.layout[side.index()].insert(part, batches);
            Ok(())
        },
    )?;

    let [marks, witnesses] = [next_row.into_inner(); 2].map(Marks::new);
    let mut screening = Screening { rows: [0; 2], layout: Default::default(), marks, witness_rank_limit: 0 };
    for mut stager in stagers {
        (0..PARTITIONS).try_for_each(|partition| stager.flush(partition))?;
        for side in 0..2 {
            screening.rows[side] +=
                stager.layout[side].values().flatten().map(|rows| rows.end - rows.start).sum::<u64>();
            screening.layout[side].append(&mut stager.layout[side]);
        }
    }

    let witness_hashes = ((WITNESSES as u64) << HASH_BITS) / screening.rows[0].min(screening.rows[1]).max(1);
    screening.witness_rank_limit = witness_hashes << (32 - HASH_BITS);

    let control = job.scratch.control();
    control.begin("matching", screening.rows.iter().sum::<u64>() * ENTRY_BYTES as u64);
    let partitions = partitions.into_iter().map(|blocks| Ok(std::mem::take(&mut *lock(&blocks))));
    let new_matcher = || Matcher {
        keyed: !job.plan.key.is_empty(),
        budget: job.scratch.thread_budget(),
        witness_hashes,
        ..Matcher::default()
    };
    for_each(job.scratch.threads(), vec![partitions], new_matcher, |matcher, _, blocks: Vec<Block>| {
        control.check()?;
        control.advance(blocks.iter().map(|block| block.size() as u64).sum());
        matcher.mark_unproven(&blocks, &screening.marks, &witnesses)
    })?;
    // Where nothing differs there is nothing to explain, and no second pass.
    if screening.marked_count() > 0 {
        screening
            .marks
            .0
            .iter_mut()
            .zip(witnesses.0)
            .for_each(|(marks, more)| *marks.get_mut() |= more.into_inner());
    }
    Ok(screening)
}

#[derive(Clone, Copy)]
struct Entry {
    fingerprint: u128,
    hash: u32,
    side: usize,
    row: u64,
}

impl Entry {
    #[inline]
    fn write(self, out: &mut Vec<u8>) {
        let mut bytes = [0; ENTRY_BYTES];
        bytes[..16].copy_from_slice(&self.fingerprint.to_le_bytes());
        bytes[16..].copy_from_slice(
            &((u64::from(self.hash) << 1 | self.side as u64) << ROW_BITS | self.row).to_le_bytes(),
        );
        out.extend_from_slice(&bytes);
    }

    #[inline]
    fn read(bytes: &[u8; ENTRY_BYTES]) -> Self {
        let (fingerprint, packed) =
            (std::array::from_fn(|at| bytes[at]), std::array::from_fn(|at| bytes[16 + at]));
        let packed = u64::from_le_bytes(packed);
        Self {
            fingerprint: u128::from_le_bytes(fingerprint),
            hash: (packed >> (ROW_BITS + 1)) as u32,
            side: (packed >> ROW_BITS & 1) as usize,
            row: packed & ((1 << ROW_BITS) - 1),
        }
    }
}

/// One thread's entries on their way into the partitions.
struct Stager<'a> {
    hasher: Hasher<'a>,
    scratch: &'a Scratch,
    partitions: &'a [Mutex<Vec<Block>>],
    staged: Vec<Vec<u8>>,
    block_bytes: usize,
    layout: [BTreeMap<usize, Vec<Range<u64>>>; 2],
}

impl<'a> Stager<'a> {
    fn new(job: Job<'a>, partitions: &'a [Mutex<Vec<Block>>]) -> Self {
        let block_bytes =
            (job.scratch.thread_budget() / PARTITIONS / ENTRY_BYTES).clamp(16, 512) * ENTRY_BYTES;
        Self {
            hasher: Hasher::new(job.plan),
            scratch: job.scratch,
            partitions,
            staged: vec![Vec::new(); PARTITIONS],
            block_bytes,
            layout: Default::default(),
        }
    }

    fn stage(&mut self, side: Side, first_row: u64) -> Result<()> {
        let rows = self.hasher.key_hashes.len();
        if first_row + rows as u64 > 1 << ROW_BITS {
            return Err(Error::input("the two sides hold more than 34 billion rows")
                .help("compare them a part at a time"));
        }
        for row in 0..rows {
            let (hash, mut fingerprint) = (self.hasher.key_hashes[row], self.hasher.fingerprints[row]);
            if self.hasher.null_keys[row] {
                // Rows with a NULL key are counted apart, so they must never be cleared.
                fingerprint ^= side.index() as u128;
            }
            let partition = hash as usize % PARTITIONS;
            let staged = &mut self.staged[partition];
            Entry {
                fingerprint,
                hash: (hash >> (64 - HASH_BITS)) as u32,
                side: side.index(),
                row: first_row + row as u64,
            }
            .write(staged);
            if staged.len() >= self.block_bytes {
                self.flush(partition)?;
            }
        }
        Ok(())
    }

    fn flush(&mut self, partition: usize) -> Result<()> {
        if !self.staged[partition].is_empty() {
            let block = self.scratch.keep(&self.staged[partition])?;
            lock(&self.partitions[partition]).push(block);
            self.staged[partition].clear();
        }
        Ok(())
    }
}

/// The rows that share one key hash.
#[derive(Clone, Copy)]
struct Group {
    fingerprint: u128,
    hash: u32,
    /// Saturating; a group that large is simply marked.
    rows: [u32; 2],
    uniform: bool,
}

/// One thread's hash table, reused from partition to partition.
#[derive(Default)]
struct Matcher {
    keyed: bool,
    budget: usize,
    witness_hashes: u64,
    /// Open addressing; a slot holds a position in `groups` plus one.
    slots: Vec<u32>,
    groups: Vec<Group>,
}

impl Matcher {
    fn mark_unproven(&mut self, blocks: &[Block], marks: &Marks, witnesses: &Marks) -> Result<()> {
        let entries = blocks.iter().map(Block::size).sum::<usize>() / ENTRY_BYTES;
        let most_groups = (self.budget / (size_of::<Group>() + 4 * size_of::<u32>())).max(64);
        // A partition with too many keys for one table is matched a range of hashes at a time.
        let all_hashes = 0..1u32 << HASH_BITS;
        let mut ranges = vec![all_hashes];
        while let Some(range) = ranges.pop() {
            self.groups.clear();
            self.slots.clear();
            self.slots.resize((entries.min(most_groups).min(1 << 20) * 2).next_power_of_two(), 0);
            let mut added = 0;
            for block in blocks {
                if self.groups.len() > most_groups {
                    break;
                }
                for_entries(block, &range, |entry| self.add(entry))?;
                added += block.size() / ENTRY_BYTES;
            }
            if added < entries {
                let step = range.len().div_ceil(entries / added + 1);
                ranges.extend(
                    range.clone().step_by(step).map(|start| start..range.end.min(start + step as u32)),
                );
                continue;
            }
            for block in blocks {
                for_entries(block, &range, |entry| {
                    let slot = self.slot(entry.hash);
                    if !self.proves_same(&self.groups[self.slots[slot] as usize - 1]) {
                        marks.set(entry.row);
                    } else if u64::from(entry.hash) < self.witness_hashes {
                        witnesses.set(entry.row);
                    }
                })?;
            }
        }
        Ok(())
    }

    #[inline]
    fn proves_same(&self, group: &Group) -> bool {
        let [in_a, in_b] = group.rows;
        group.uniform && in_a == in_b && in_a <= if self.keyed { 1 } else { u32::MAX - 1 }
    }

    /// The slot that holds `hash`, or the empty one where it belongs.
    #[inline]
    fn slot(&self, hash: u32) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot = hash as usize & mask;
        while self.slots[slot] != 0 && self.groups[self.slots[slot] as usize - 1].hash != hash {
            slot = (slot + 1) & mask;
        }
        slot
    }

    #[inline]
    fn add(&mut self, entry: Entry) {
        if self.groups.len() * 4 >= self.slots.len() * 3 {
            self.grow();
        }
        let slot = self.slot(entry.hash);
        if self.slots[slot] == 0 {
            self.groups.push(Group {
                fingerprint: entry.fingerprint,
                hash: entry.hash,
                rows: [0; 2],
                uniform: true,
            });
            self.slots[slot] = self.groups.len() as u32;
        }
        let group = &mut self.groups[self.slots[slot] as usize - 1];
        group.uniform &= group.fingerprint == entry.fingerprint;
        group.rows[entry.side] = group.rows[entry.side].saturating_add(1);
    }

    #[cold]
    fn grow(&mut self) {
        self.slots = vec![0; self.slots.len() * 2];
        for position in 0..self.groups.len() {
            let slot = self.slot(self.groups[position].hash);
            self.slots[slot] = position as u32 + 1;
        }
    }
}

fn for_entries(block: &Block, hashes: &Range<u32>, visit: impl FnMut(Entry)) -> Result<()> {
    block
        .bytes()?
        .as_chunks()
        .0
        .iter()
        .map(Entry::read)
        .filter(|entry| hashes.contains(&entry.hash))
        .for_each(visit);
    Ok(())
}
