//! What the walk found, kept by row so that a pair can be taken back when its key turns up again.
//!
//! ```text
//! note = first_row:u32  rows:u32  kind:u32  detail:u32        rows are a's, within its batch
//! ```

use std::ops::Range;

use crate::causes::{Spool, retain_changed_rows};
use crate::equality::Outcome;
use crate::kernel::judge::Tally;
use crate::kernel::marks::Marks;
use crate::kernel::scan::Job;
use crate::parallel::for_each;
use crate::spill::{Block, Scratch};
use crate::{Forgiven, Result, Status};

/// What holds for some neighbouring rows of a.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Note {
    /// They pair with b's from this row on.
    Paired(u32),
    /// They are the next in the page's block of changed rows.
    Changed,
    /// Their cells in this column came out so.
    Cell(u32, Outcome),
}

#[derive(Default)]
pub(super) struct Notes(Vec<(Range<u32>, Note)>);

impl Notes {
    pub(super) fn add_run(&mut self, first: u32, rows: u32, note: Note) {
        self.0.push((first..first + rows, note));
    }

    #[inline]
    pub(super) fn add(&mut self, row: u32, note: Note) {
        match self.0.last_mut() {
            Some((rows, last)) if rows.end == row && *last == note => rows.end += 1,
            _ => self.add_run(row, 1, note),
        }
    }

    fn encode(&self) -> Vec<u8> {
        let words = self.0.iter().flat_map(|(rows, note)| {
            let (kind, detail) = match *note {
                Note::Paired(partner) => (0, partner),
                Note::Changed => (1, 0),
                Note::Cell(column, Outcome::Forgiven(rule)) => (3 + rule as u32, column),
                Note::Cell(column, _) => (2, column),
            };
            [rows.start, rows.end - rows.start, kind, detail]
        });
        words.flat_map(u32::to_le_bytes).collect()
    }

    fn decode(bytes: &[u8]) -> impl Iterator<Item = (Range<u32>, Note)> {
        bytes.as_chunks::<4>().0.as_chunks::<4>().0.iter().map(|words| {
            let [first, rows, kind, detail] = words.map(u32::from_le_bytes);
            let note = match kind {
                0 => Note::Paired(detail),
                1 => Note::Changed,
                2 => Note::Cell(detail, Outcome::Changed),
                _ => Note::Cell(detail, Outcome::Forgiven(Forgiven::ALL[kind as usize - 3])),
            };
            (first..first + rows, note)
        })
    }
}

/// One meeting of two batches.
pub(in crate::kernel) struct Page {
    first_rows: [u64; 2],
    notes: Block,
    changed: Option<Block>,
}

impl Page {
    pub(super) fn new(first_rows: [u64; 2], notes: Notes, changed: &[u8], scratch: &Scratch) -> Result<Self> {
        Ok(Self { first_rows, notes: scratch.keep(&notes.encode())?, changed: scratch.keep_any(changed)? })
    }
}

/// The differences in the pairs that stand. Those that are the same are not counted here.
pub(in crate::kernel) struct Pairs {
    pub tally: Tally,
    pub spool: Spool,
}

impl Pairs {
    pub(in crate::kernel) fn none(job: Job<'_>) -> Self {
        Self { tally: Tally::new(job.plan), spool: Spool::default() }
    }
}

/// Counts the ledger, but for the pairs whose row in a is `retracted`: both their rows get `marks`.
pub(in crate::kernel) fn settle(
    job: Job<'_>,
    ledger: Vec<Page>,
    retracted: &Marks,
    marks: &Marks,
) -> Result<Pairs> {
    let threads = job.scratch.threads().min(ledger.len());
    let settle_page = |pairs: &mut Pairs, _, page: Page| {
        let ([first_a, first_b], tally) = (page.first_rows, &mut pairs.tally);
        let (mut changed_rows, mut is_whole) = (Vec::new(), true);
        for (rows, note) in Notes::decode(&page.notes.bytes()?) {
            let rows = first_a + u64::from(rows.start)..first_a + u64::from(rows.end);
            let standing = || rows.end - rows.start - retracted.within(rows.clone()).count() as u64;
            match note {
                Note::Paired(partner) => retracted.within(rows.clone()).for_each(|row| {
                    marks.set(row);
                    marks.set(first_b + u64::from(partner) + row - rows.start);
                    is_whole = false;
                }),
                Note::Changed => {
                    tally.rows.changed += standing();
                    changed_rows.push(rows);
                }
                Note::Cell(column, Outcome::Forgiven(rule)) => {
                    tally.columns[column as usize].forgiven[rule as usize] += standing();
                }
                Note::Cell(column, _) => tally.columns[column as usize].changed += standing(),
            }
        }
        tally.differing[Status::Changed as usize] = tally.rows.changed;
        let changed = match page.changed {
            Some(block) if !is_whole => {
                let stands = changed_rows.into_iter().flatten().map(|row| !retracted.get(row));
                job.scratch.keep_any(&retain_changed_rows(&block.bytes()?, job.plan, stands))?
            }
            changed => changed,
        };
        pairs.spool.add_changed(changed);
        job.scratch.control().check()
    };
    let mut all = Pairs::none(job);
    for pairs in for_each(threads, vec![ledger.into_iter().map(Ok)], || Pairs::none(job), settle_page)? {
        all.tally.add(&pairs.tally);
        all.spool.add_changed(pairs.spool.into_changed());
    }
    Ok(all)
}
