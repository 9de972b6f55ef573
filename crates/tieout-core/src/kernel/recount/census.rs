//! Goes through entries in order, counts each key's rows, and clears those that have exact copies.

use super::entries::Counted;
use crate::causes::Repeats;
use crate::kernel::marks::Marks;

/// What every thread's census writes to.
#[derive(Clone, Copy)]
pub(super) struct Books<'a> {
    pub marks: &'a Marks,
    pub duplicates: &'a Marks,
    /// Cleared rows that are wanted as a sample for causes, by their rank.
    pub witnesses: &'a Marks,
    pub rank_limit: u64,
    /// A value with more rows than this is left to the sort.
    pub most_rows: usize,
}

pub(super) struct Census<'a> {
    books: Books<'a>,
    last: Option<Counted>,
    /// The current key's rows on each side.
    seen: [u64; 2],
    /// Those of them that are not yet decided, and their values.
    rows: Vec<u64>,
    values: Vec<Copies>,
    /// Rows of each side whose key repeats.
    pub cleared: u64,
    pub repeats: Repeats,
}

/// The rows of one value.
struct Copies {
    fingerprint: [u64; 2],
    are_exact: bool,
    sides: [u64; 2],
    /// How many of the undecided rows are these.
    held: usize,
}

impl<'a> Census<'a> {
    pub(super) fn new(books: Books<'a>) -> Self {
        let (last, seen, rows, values, cleared, repeats) = Default::default();
        Self { books, last, seen, rows, values, cleared, repeats }
    }

    #[inline]
    pub(super) fn add(&mut self, entry: Counted) {
        if self.last.is_some_and(|last| last.key() != entry.key()) {
            self.end_key();
        }
        if self.last.replace(entry).is_none_or(|last| last.value() != entry.value()) {
            if self.key_repeats() {
                self.decide();
            }
            self.values.push(Copies {
                fingerprint: entry.fingerprint,
                are_exact: true,
                sides: [0; 2],
                held: 0,
            });
        }
        let Some(copies) = self.values.last_mut() else { return };
        self.seen[entry.side()] += 1;
        copies.sides[entry.side()] += 1;
        let has_room = copies.held < self.books.most_rows;
        copies.are_exact &= copies.fingerprint == entry.fingerprint && has_room;
        if has_room {
            copies.held += 1;
            self.rows.push(entry.row());
        } else {
            self.books.duplicates.set(entry.row());
        }
    }

    fn key_repeats(&self) -> bool {
        self.seen.iter().any(|&rows| rows > 1)
    }

    /// For a key that repeats.
    fn decide(&mut self) {
        let mut rows = self.rows.drain(..);
        for Copies { are_exact, sides: [in_a, in_b], held, .. } in self.values.drain(..) {
            if are_exact && in_a == in_b {
                rows.by_ref().take(held).for_each(|row| self.books.marks.unset(row));
                self.cleared += in_a;
                self.repeats.copies.iter_mut().for_each(|copies| *copies += in_a - 1);
            } else {
                rows.by_ref().take(held).for_each(|row| self.books.duplicates.set(row));
            }
        }
    }

    pub(super) fn end_key(&mut self) {
        let Some(last) = self.last.take() else { return };
        if self.key_repeats() {
            self.decide();
            self.repeats.add_key(self.seen);
        } else if let [Copies { are_exact: true, sides: [1, 1], .. }] = self.values[..] {
            for &row in &self.rows {
                self.books.marks.unset(row);
                if u64::from(last.rank()) < self.books.rank_limit {
                    self.books.witnesses.set(row);
                }
            }
        }
        self.seen = [0; 2];
        self.rows.clear();
        self.values.clear();
    }
}
