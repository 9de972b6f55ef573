//! Puts rows into the sorts: strays as the first pass finds them, and marked rows in a second pass.
//!
//! ```text
//! body = side:u8  rank:u32  cell…         the rank is part of the key hash, for sampling
//! key  = value…                           of the key's columns
//!      | class:u8  value…                 of all columns, key first, where rows are multisets
//! ```

use super::fingerprint::{Hasher, rank};
use super::hashed::Hashed;
use super::scan::Job;
use super::screen::Marked;
use crate::plan::Plan;
use crate::spill::{Record, RunWriter, Scratch, Sorter};
use crate::value::{Cell, EncodedRow};
use crate::{Result, Side};

/// How a row finds its partner.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// By its key, which no other row on its side has.
    Keyed,
    /// The rest pair with a row that is equal throughout.
    Keyless,
    Duplicate,
    NullKey,
}

impl Class {
    pub(super) fn of_multiset_key(key: &[u8]) -> Self {
        [Self::Keyed, Self::Keyless, Self::Duplicate, Self::NullKey][usize::from(key[0])]
    }
}

/// A sorted record's body.
#[derive(Debug, Clone, Copy)]
pub(super) struct Body<'a>(pub &'a [u8]);

impl<'a> Body<'a> {
    const HEADER: usize = 5;

    fn start(side: Side, rank: u32, out: &mut Vec<u8>) {
        out.clear();
        out.push(side.index() as u8);
        out.extend(rank.to_be_bytes());
    }

    pub(super) fn side(self) -> Side {
        Side::BOTH[usize::from(self.0[0])]
    }

    pub(super) fn rank(self) -> u32 {
        u32::from_be_bytes([self.0[1], self.0[2], self.0[3], self.0[4]])
    }

    pub(super) fn row(self) -> EncodedRow<'a> {
        EncodedRow(&self.0[Self::HEADER..])
    }
}

/// The rows that are to be sorted and judged.
pub(super) struct Gathered {
    pub by_key: Sorter,
    pub by_row: Sorter,
    pub rows: [u64; 2],
    blank_rows: [u64; 2],
}

/// For each side: its rows, and those that hold nothing.
type Counts = [[u64; 2]; 2];

impl Gathered {
    pub(super) fn new(scratch: &Scratch) -> Self {
        Self { by_key: Sorter::new(scratch), by_row: Sorter::new(scratch), rows: [0; 2], blank_rows: [0; 2] }
    }

    /// Adds the marked rows, or all rows.
    pub(super) fn read(&mut self, job: Job<'_>, marked: Option<&Marked>) -> Result<()> {
        let new_state = || (Hasher::new(job.plan), self.gatherer(job.plan));
        let states = match marked {
            Some(marked) if marked.rows.count() == 0 => Vec::new(),
            Some(marked) => {
                // Without a key a row's rank is its fingerprint's, which must be taken as in the first pass.
                let as_records = job.plan.key.is_empty() && job.suits_records();
                let step = "reading the rows that may differ";
                job.scan_marked(
                    step,
                    marked,
                    as_records,
                    new_state,
                    |(hasher, gatherer), side, rows, numbers| {
                        let (batch, mut numbers) = (hasher.hash_keys(side, rows, 0), numbers.iter());
                        let duplicates = marked.duplicates.as_ref();
                        let is_duplicate =
                            || duplicates.zip(numbers.next()).is_some_and(|(marks, &row)| marks.get(row));
                        gatherer.add(&batch, &batch.all().collect::<Vec<_>>(), is_duplicate)
                    },
                )?
            }
            None => job.scan("reading", new_state, |(hasher, gatherer), piece| {
                let side = piece.side;
                piece.read_rows(None, false, |rows| {
                    let batch = hasher.hash_keys(side, rows, 0);
                    let is_wanted = |&row: &u32| {
                        job.plan.sample.is_none_or(|sample| sample.keeps(batch.key_hashes[row as usize]))
                    };
                    gatherer.add(&batch, &batch.all().filter(is_wanted).collect::<Vec<_>>(), || false)
                })
            })?,
        };
        let counts = self.flush(states.into_iter().map(|(_, gatherer)| gatherer).collect())?;
        self.count(counts);
        Ok(())
    }

    /// Adds the blank lines that turn out to be rows, because the other side has rows of NULLs.
    pub(super) fn restore_blanks(&self, job: Job<'_>) -> Result<[u64; 2]> {
        let restored = [0, 1].map(|side| {
            let lacking = self.blank_rows[1 - side].saturating_sub(self.blank_rows[side]);
            lacking.min(job.datasets[side].facts().blank_rows)
        });
        let mut restorer = MultisetWriter::new(job.plan, &self.by_row);
        for side in Side::BOTH {
            let mut body = Vec::new();
            Body::start(side, 0, &mut body);
            job.plan.columns.iter().for_each(|_| Cell::Null.encode(&mut body));
            (0..restored[side.index()])
                .try_for_each(|_| restorer.push(keyless_class(job.plan), Body(&body)))?;
        }
        self.by_row.flush_all([restorer.writer]).map(|()| restored)
    }

    pub(super) fn gatherer<'a>(&'a self, plan: &'a Plan) -> Gatherer<'a> {
        let (by_key, by_row) = (self.by_key.writer(), MultisetWriter::new(plan, &self.by_row));
        Gatherer { plan, by_key, by_row, counts: Counts::default() }
    }

    /// Returns what to [`Gathered::count`] once the gatherers no longer borrow this.
    pub(super) fn flush(&self, gatherers: Vec<Gatherer<'_>>) -> Result<Vec<Counts>> {
        let counts = gatherers.iter().map(|gatherer| gatherer.counts).collect();
        let writers = gatherers.into_iter().flat_map(|gatherer| [gatherer.by_key, gatherer.by_row.writer]);
        self.by_key.flush_all(writers).map(|()| counts)
    }

    pub(super) fn count(&mut self, counts: Vec<Counts>) {
        for (side, [rows, blank_rows]) in counts.into_iter().flat_map(|sides| sides.into_iter().enumerate()) {
            self.rows[side] += rows;
            self.blank_rows[side] += blank_rows;
        }
    }
}

/// The class of a row that has no usable key.
fn keyless_class(plan: &Plan) -> Class {
    if plan.key.is_empty() { Class::Keyless } else { Class::NullKey }
}

/// One thread's way into the sorts.
pub(super) struct Gatherer<'a> {
    plan: &'a Plan,
    by_key: RunWriter<'a>,
    by_row: MultisetWriter<'a>,
    counts: Counts,
}

impl Gatherer<'_> {
    /// `is_duplicate` is asked once for each row, in order, whether its key is known to repeat.
    pub(super) fn add(
        &mut self,
        batch: &Hashed,
        rows: &[u32],
        mut is_duplicate: impl FnMut() -> bool,
    ) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let (plan, side, mut key, mut body) = (self.plan, batch.side, Vec::new(), Vec::new());
        let [all_rows, blank_rows] = &mut self.counts[side.index()];
        *all_rows += rows.len() as u64;
        batch.with_cells(rows, |cells, places| {
            for (&row, &place) in rows.iter().zip(places) {
                let cell = |column: usize| cells.columns[column].get(place as usize);
                Body::start(side, rank(batch.key_hashes[row as usize]), &mut body);
                (0..cells.columns.len()).for_each(|column| cell(column).encode(&mut body));
                if is_duplicate() {
                    self.by_row.push(Class::Duplicate, Body(&body))?;
                } else if plan.key.is_empty() || batch.has_null_key(row) {
                    let is_empty = |cell| matches!(cell, Cell::Null | Cell::Text(""));
                    *blank_rows += u64::from(Body(&body).row().cells().all(is_empty));
                    self.by_row.push(keyless_class(plan), Body(&body))?;
                } else {
                    key.clear();
                    for &column in &plan.key {
                        plan.columns[column].rule.canonical(side, cell(column)).encode(&mut key);
                    }
                    self.by_key.push(Record { key: &key, body: &body })?;
                }
            }
            Ok(())
        })
    }
}

/// Sorts rows by all their values.
pub(super) struct MultisetWriter<'a> {
    plan: &'a Plan,
    pub writer: RunWriter<'a>,
    key: Vec<u8>,
}

impl<'a> MultisetWriter<'a> {
    pub(super) fn new(plan: &'a Plan, sorter: &'a Sorter) -> Self {
        Self { plan, writer: sorter.writer(), key: Vec::new() }
    }

    pub(super) fn push(&mut self, class: Class, body: Body<'_>) -> Result<()> {
        self.key.clear();
        self.key.push(class as u8);
        let key_cells = self.plan.key.iter().map(|&column| (column, body.row().cell(column)));
        let other_cells =
            body.row().cells().enumerate().filter(|(column, _)| !self.plan.key.contains(column));
        for (column, cell) in key_cells.chain(other_cells) {
            self.plan.columns[column].rule.canonical(body.side(), cell).encode(&mut self.key);
        }
        self.writer.push(Record { key: &self.key, body: body.0 })
    }
}
