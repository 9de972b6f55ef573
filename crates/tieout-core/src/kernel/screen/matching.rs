//! Goes through one partition's entries, and marks the rows that they do not prove the same.
//!
//! Hashes of unrelated keys may clash. Their rows are then marked and judged too, which costs time
//! and never an answer.

use std::ops::Range;

use super::copies::Copies;
use crate::Result;
use crate::kernel::marks::Marks;
use crate::kernel::partitions::{Entry, Kind, Loose, SHORT_HASH_BITS, Walked, shorten};
use crate::spill::Block;

#[derive(Default)]
pub(super) struct Partition {
    pub loose: Vec<Block>,
    pub walked: Vec<Block>,
}

/// What all partitions come to.
pub(super) struct Matched {
    /// Loose rows that must be judged.
    pub unproven: Marks,
    /// Loose rows that are the same, and are wanted as a sample for causes.
    pub witnesses: Marks,
    /// a's row of each pair whose key is not its own.
    pub retracted: Marks,
    /// a's row of each pair that is wanted as a sample.
    pub witness_pairs: Marks,
    pub strays: Marks,
}

impl Matched {
    pub(super) fn new(rows: u64) -> Self {
        let [unproven, witnesses, retracted, witness_pairs, strays] = [rows; 5].map(Marks::new);
        Self { unproven, witnesses, retracted, witness_pairs, strays }
    }
}

/// How many of a partition's entries had been seen when its table was full, or when none was left.
struct Attempt {
    seen: usize,
    entries: usize,
}

/// A partition with too many keys for one table is matched a range of hashes at a time.
fn by_ranges(mut attempt: impl FnMut(&Range<u32>) -> Result<Attempt>) -> Result<()> {
    let all_hashes = 0..1u32 << SHORT_HASH_BITS;
    let mut ranges = vec![all_hashes];
    while let Some(range) = ranges.pop() {
        let Attempt { seen, entries } = attempt(&range)?;
        if seen < entries {
            // Keys that repeat often fill no table, so the estimate may be far too high.
            let step = range.len().div_ceil((entries / seen + 1).min(16));
            ranges.extend(range.clone().step_by(step).map(|start| start..range.end.min(start + step as u32)));
        }
    }
    Ok(())
}

/// One thread's hash tables, reused from partition to partition.
pub(super) struct Matcher<'a> {
    matched: &'a Matched,
    keyed: bool,
    budget: usize,
    witness_hashes: u64,
    copies: Copies,
    /// The group of each loose entry, while there are few enough entries to note that.
    group_of: Vec<u32>,
    /// Open addressing; a slot holds a key hash, with its number of rows in the last byte.
    walked: Vec<u64>,
    /// About how many rows have a key that repeats.
    pub repeating: u64,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(matched: &'a Matched, keyed: bool, budget: usize, witness_hashes: u64) -> Self {
        let (copies, group_of, walked) = Default::default();
        Self { matched, keyed, budget, witness_hashes, copies, group_of, walked, repeating: 0 }
    }

    pub(super) fn run(&mut self, partition: &Partition) -> Result<()> {
        by_ranges(|range| self.match_walked(&partition.walked, range))?;
        if partition.loose.is_empty() {
            Ok(())
        } else {
            by_ranges(|range| self.match_loose(partition, range))
        }
    }

    /// Retracts the pairs that share a key with another pair or a stray.
    fn match_walked(&mut self, blocks: &[Block], range: &Range<u32>) -> Result<Attempt> {
        let is_due = |entry: &Walked| range.contains(&shorten(entry.key_hash));
        let entries = Walked::count(blocks);
        let most_keys =
            if range.len() > 1 { (self.budget / (4 * size_of::<u64>())).max(64) } else { entries };
        self.walked.clear();
        self.walked.resize((entries.min(most_keys) * 2 + 1).next_power_of_two(), 0);
        let (table, matched, mut any_repeats) = (&mut self.walked[..], self.matched, false);
        let (mut keys, mut seen) = (0, 0);
        let slot = |table: &[u64], key_hash: u64| {
            let mut slot = (key_hash >> 8) as usize & (table.len() - 1);
            while table[slot] != 0 && table[slot] & !0xFF != key_hash {
                slot = (slot + 1) & (table.len() - 1);
            }
            slot
        };
        let rows_of = |entry: Walked| if entry.kind == Kind::Stray { 1 } else { 2 };
        Walked::for_each(blocks, |entry| {
            seen += usize::from(keys <= most_keys);
            if keys > most_keys || !is_due(&entry) {
                return;
            }
            let slot = slot(table, entry.key_hash);
            keys += usize::from(table[slot] == 0);
            let rows = ((table[slot] & 0xFF) + rows_of(entry)).min(3);
            table[slot] = entry.key_hash | rows;
            any_repeats |= rows == 3;
            match entry.kind {
                Kind::Pair if u64::from(shorten(entry.key_hash)) >= self.witness_hashes => {}
                Kind::Pair => matched.witness_pairs.set(entry.row),
                Kind::Repeat => matched.retracted.set(entry.row),
                Kind::Stray => matched.strays.set(entry.row),
            }
        })?;
        if seen < entries || !any_repeats {
            return Ok(Attempt { seen, entries });
        }
        Walked::for_each(blocks, |entry| {
            if is_due(&entry) && table[slot(table, entry.key_hash)] & 0xFF == 3 {
                self.repeating += rows_of(entry);
                if entry.kind != Kind::Stray {
                    matched.retracted.set(entry.row);
                }
            }
        })?;
        Ok(Attempt { seen, entries })
    }

    fn match_loose(&mut self, partition: &Partition, range: &Range<u32>) -> Result<Attempt> {
        let entries = Loose::count(&partition.loose);
        let most_groups = (self.budget / Copies::BYTES_EACH).max(64);
        self.copies.reset((entries / 2).min(most_groups).min(1 << 20));
        self.group_of.clear();
        let mut seen = 0;
        for block in &partition.loose {
            if self.copies.groups() > most_groups {
                return Ok(Attempt { seen, entries });
            }
            self.copies.add(&block.bytes()?, |entry| range.contains(&entry.short_hash), &mut self.group_of);
            if entries > most_groups * 2 {
                self.group_of.clear();
            }
            seen += block.size() / Loose::BYTES;
        }
        self.spoil_shared(&partition.walked)?;
        self.mark(&partition.loose, range)?;
        Ok(Attempt { seen, entries })
    }

    /// A key that both a walked row and a loose one have is settled by neither.
    fn spoil_shared(&mut self, walked: &[Block]) -> Result<()> {
        Walked::for_each(walked, |entry| {
            let Some(group) = self.copies.group_of(shorten(entry.key_hash)) else { return };
            self.copies.spoil(group);
            if entry.kind != Kind::Stray {
                self.matched.retracted.set(entry.row);
                self.repeating += 1;
            }
        })
    }

    fn mark(&mut self, loose: &[Block], range: &Range<u32>) -> Result<()> {
        let (mut noted, mut repeating) = (self.group_of.iter().copied(), 0);
        let most_copies = if self.keyed { 1 } else { u32::MAX };
        let is_cleared = self.copies.cleared(most_copies);
        Loose::for_each(loose, |entry| {
            if !range.contains(&entry.short_hash) {
                return;
            }
            match noted.next().or_else(|| self.copies.group_of(entry.short_hash)) {
                Some(group) if is_cleared[group as usize] => {
                    if u64::from(entry.short_hash) < self.witness_hashes {
                        self.matched.witnesses.set(entry.row);
                    }
                }
                group => {
                    self.matched.unproven.set(entry.row);
                    repeating +=
                        u64::from(group.is_some_and(|group| self.copies.most_on_a_side(group) > most_copies));
                }
            }
        })?;
        self.repeating += repeating;
        Ok(())
    }
}
