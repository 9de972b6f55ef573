//! Counts the loose rows of each key hash on each side, and whether they are all copies of one row.
//!
//! Hashes are found in one loop and fingerprints compared in another, so that cache misses overlap.

use crate::kernel::partitions::{Entry, Loose};

/// Each key hash has a group, numbered as it was first seen.
#[derive(Default)]
pub(super) struct Copies {
    /// Open addressing; a slot holds a hash, and below it the number of its group plus one.
    slots: Vec<u64>,
    fingerprints: Vec<u128>,
    rows: Vec<[u32; 2]>,
    /// Its rows differ, are too many to count, or share their key with a row that is not loose.
    is_spoilt: Vec<bool>,
}

impl Copies {
    /// For each group, with a table that is a quarter full.
    pub(super) const BYTES_EACH: usize = 64;

    pub(super) fn reset(&mut self, likely_groups: usize) {
        self.fingerprints.clear();
        self.rows.clear();
        self.is_spoilt.clear();
        self.slots.clear();
        self.slots.resize((likely_groups * 4).next_power_of_two(), 0);
    }

    pub(super) fn groups(&self) -> usize {
        self.fingerprints.len()
    }

    /// Counts the `wanted` ones of a block's entries, and appends their groups to `groups`.
    #[inline]
    pub(super) fn add(
        &mut self,
        block: &[u8],
        wanted: impl Fn(&Loose) -> bool + Copy,
        groups: &mut Vec<u32>,
    ) {
        while (self.groups() + block.len() / Loose::BYTES) * 4 >= self.slots.len() * 3 {
            self.grow();
        }
        let (slots, fingerprints, first) = (&mut self.slots[..], &mut self.fingerprints, groups.len());
        for entry in Loose::read_all(block).filter(wanted) {
            let slot = &mut slots[find(slots, entry.short_hash)];
            if *slot == 0 {
                fingerprints.push(entry.fingerprint);
                *slot = u64::from(entry.short_hash) << 32 | fingerprints.len() as u64;
            }
            groups.push(*slot as u32 - 1);
        }
        self.rows.resize(fingerprints.len(), [0; 2]);
        self.is_spoilt.resize(fingerprints.len(), false);
        let (rows, is_spoilt) = (&mut self.rows[..], &mut self.is_spoilt[..]);
        for (entry, &group) in Loose::read_all(block).filter(wanted).zip(&groups[first..]) {
            let rows = &mut rows[group as usize][entry.side];
            *rows = rows.saturating_add(1);
            is_spoilt[group as usize] |=
                (fingerprints[group as usize] != entry.fingerprint) | (*rows == u32::MAX);
        }
    }

    #[inline]
    pub(super) fn group_of(&self, short_hash: u32) -> Option<u32> {
        (self.slots[find(&self.slots, short_hash)] as u32).checked_sub(1)
    }

    pub(super) fn spoil(&mut self, group: u32) {
        self.is_spoilt[group as usize] = true;
    }

    /// For each group, whether the sides have as many copies of one row, and no more than `most`.
    pub(super) fn cleared(&self, most: u32) -> Vec<bool> {
        let groups = self.rows.iter().zip(&self.is_spoilt);
        groups.map(|(&[in_a, in_b], &is_spoilt)| !is_spoilt & (in_a == in_b) & (in_a <= most)).collect()
    }

    pub(super) fn most_on_a_side(&self, group: u32) -> u32 {
        let [in_a, in_b] = self.rows[group as usize];
        in_a.max(in_b)
    }

    #[cold]
    fn grow(&mut self) {
        let mut slots = vec![0; self.slots.len() * 2];
        for &held in self.slots.iter().filter(|&&held| held != 0) {
            let slot = find(&slots, (held >> 32) as u32);
            slots[slot] = held;
        }
        self.slots = slots;
    }
}

/// The slot that holds the hash, or the empty one where it belongs.
#[inline]
fn find(slots: &[u64], short_hash: u32) -> usize {
    let mut slot = short_hash as usize & (slots.len() - 1);
    while slots[slot] != 0 && (slots[slot] >> 32) as u32 != short_hash {
        slot = (slot + 1) & (slots.len() - 1);
    }
    slot
}
