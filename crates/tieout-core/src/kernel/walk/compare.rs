//! Judges the pairs of one meeting, and writes what it finds on a page of the ledger.

use super::align::Run;
use super::ledger::{Note, Notes, Page};
use super::unequal::Finder;
use crate::Result;
use crate::causes::{Candidates, write_changed_row};
use crate::data::Batch;
use crate::equality::Outcome;
use crate::kernel::fingerprint::rank;
use crate::kernel::hashed::{Hashed, Rows};
use crate::kernel::partitions::Kind;
use crate::plan::Plan;
use crate::spill::Scratch;

/// One thread's buffers.
pub(in crate::kernel) struct Comparer<'a> {
    plan: &'a Plan,
    scratch: &'a Scratch,
    exports: bool,
    finder: Finder,
    /// Column by column, each in a's order.
    cells: Vec<Unequal>,
    changed: Vec<u8>,
}

/// Two cells that are not the same.
#[derive(Clone, Copy)]
struct Unequal {
    /// Where the two batches of cells have them.
    places: [u32; 2],
    column: u32,
    outcome: Outcome,
}

pub(in crate::kernel) struct Compared {
    pub page: Page,
    /// The pairs that were not judged here, in a's order.
    set_aside: Vec<([u32; 2], Kind)>,
}

impl<'a> Comparer<'a> {
    /// With `exports`, changed rows become strays, so that the sort has them whole.
    pub(in crate::kernel) fn new(plan: &'a Plan, scratch: &'a Scratch, exports: bool) -> Self {
        Self { plan, scratch, exports, finder: Finder::default(), cells: Vec::new(), changed: Vec::new() }
    }

    pub(in crate::kernel) fn compare(&mut self, batches: [&Hashed; 2], runs: &[Run]) -> Result<Compared> {
        let mut set_aside = doubtful_pairs(batches, runs);
        let judged = without(runs, &set_aside);
        let mut notes = Notes::default();
        runs.iter().for_each(|run| notes.add_run(run.starts[0], run.length, Note::Paired(run.starts[1])));
        self.changed.clear();
        match batches.map(|batch| &batch.rows) {
            [Rows::Records(a), Rows::Records(b)] => {
                let differ = |&[x, y]: &[u32; 2]| a.record(x as usize) != b.record(y as usize);
                let pairs: Vec<_> = judged.iter().flat_map(|run| run.pairs()).filter(differ).collect();
                if !pairs.is_empty() {
                    let rows = |side: usize| pairs.iter().map(|pair| pair[side]).collect::<Vec<_>>();
                    let cells = [&a.split(&rows(0)), &b.split(&rows(1))];
                    self.judge(cells, &[Run { starts: [0, 0], length: pairs.len() as u32 }]);
                    self.write(
                        batches[0],
                        cells,
                        |[place, _]| pairs[place as usize],
                        &mut notes,
                        &mut set_aside,
                    );
                }
            }
            [Rows::Cells(a), Rows::Cells(b)] => {
                self.judge([a, b], &judged);
                self.write(batches[0], [a, b], |places| places, &mut notes, &mut set_aside);
            }
            _ => return Err(crate::Error::internal("records were walked beside cells")),
        }
        set_aside.sort_unstable_by_key(|(rows, _)| *rows);
        let page = Page::new(batches.map(|batch| batch.first_row), notes, &self.changed, self.scratch)?;
        Ok(Compared { page, set_aside })
    }

    fn judge(&mut self, batches: [&Batch; 2], runs: &[Run]) {
        self.cells.clear();
        for (position, column) in self.plan.columns.iter().enumerate().filter(|_| !runs.is_empty()) {
            let [a, b] = batches.map(|batch| &batch.columns[position]);
            for &places @ [x, y] in self.finder.unequal((position, column), batches, runs) {
                let outcome = column.rule.compare(a.get(x as usize), b.get(y as usize));
                if outcome != Outcome::Same {
                    self.cells.push(Unequal { places, column: position as u32, outcome });
                }
            }
        }
    }

    /// `rows_at` turns places in `cells` into rows of the hashed batches.
    fn write(
        &mut self,
        a: &Hashed,
        cells: [&Batch; 2],
        rows_at: impl Fn([u32; 2]) -> [u32; 2],
        notes: &mut Notes,
        set_aside: &mut Vec<([u32; 2], Kind)>,
    ) {
        // Keys that differ have only their hash in common.
        let is_stray = |cell: &&Unequal| {
            cell.outcome == Outcome::Changed
                && (self.exports || self.plan.key.contains(&(cell.column as usize)))
        };
        let mut strays: Vec<_> = self.cells.iter().filter(is_stray).map(|cell| cell.places).collect();
        if !strays.is_empty() {
            strays.sort_unstable();
            strays.dedup();
            self.cells.retain(|cell| strays.binary_search(&cell.places).is_err());
            set_aside.extend(strays.into_iter().map(|places| (rows_at(places), Kind::Stray)));
        }
        for cell in &self.cells {
            notes.add(rows_at(cell.places)[0], Note::Cell(cell.column, cell.outcome));
        }
        self.cells.retain(|cell| cell.outcome == Outcome::Changed);
        self.cells.sort_by_key(|cell| cell.places[0]);
        for changed in self.cells.chunk_by(|x, y| x.places == y.places) {
            let (places, [row, _]) = (changed[0].places, rows_at(changed[0].places));
            let cell = |side: usize, column: usize| cells[side].columns[column].get(places[side] as usize);
            notes.add(row, Note::Changed);
            write_changed_row(
                rank(a.key_hashes[row as usize]),
                self.plan.key.iter().map(|&column| cell(0, column)),
                changed
                    .iter()
                    .map(|changed| changed.column as usize)
                    .map(|at| (at, [cell(0, at), cell(1, at)])),
                &mut self.changed,
            );
        }
    }
}

/// The pairs whose key has a NULL, or is also that of a neighbouring row.
fn doubtful_pairs(batches: [&Hashed; 2], runs: &[Run]) -> Vec<([u32; 2], Kind)> {
    let (keys, mut doubtful) = (&batches[0].key_hashes, Vec::new());
    let has_nulls = batches.iter().any(|batch| !batch.null_keys.is_empty());
    for run in runs {
        let keys_of_run = &keys[run.rows(0)];
        let repeats = keys_of_run.iter().zip(&keys_of_run[1..]).fold(false, |any, (x, y)| any | (x == y));
        if !repeats && !has_nulls {
            continue;
        }
        doubtful.extend(run.pairs().filter_map(|rows @ [a, b]| {
            if batches[0].has_null_key(a) || batches[1].has_null_key(b) {
                return Some((rows, Kind::Stray));
            }
            let is_beside = |other: usize| keys.get(other) == Some(&keys[a as usize]);
            (is_beside((a as usize).wrapping_sub(1)) || is_beside(a as usize + 1))
                .then_some((rows, Kind::Repeat))
        }));
    }
    doubtful
}

/// `set_aside` is in a's order.
fn without(runs: &[Run], set_aside: &[([u32; 2], Kind)]) -> Vec<Run> {
    let (mut kept, mut set_aside) = (Vec::with_capacity(runs.len()), set_aside.iter().peekable());
    for &(mut run) in runs {
        while let Some((rows, _)) = set_aside.next_if(|(rows, _)| run.rows(0).contains(&(rows[0] as usize))) {
            let before = rows[0] - run.starts[0];
            kept.push(Run { length: before, ..run });
            run = Run { starts: rows.map(|row| row + 1), length: run.length - before - 1 };
        }
        kept.push(run);
    }
    kept.retain(|run| run.length > 0);
    kept
}

impl Compared {
    pub(in crate::kernel) fn strays(&self, side: usize) -> Vec<u32> {
        self.set_aside.iter().filter(|(_, kind)| *kind == Kind::Stray).map(|(rows, _)| rows[side]).collect()
    }

    /// Visits a's row of each pair that did not become two strays.
    #[inline]
    pub(in crate::kernel) fn for_pairs(
        &self,
        runs: &[Run],
        mut visit: impl FnMut(u32, Kind) -> Result<()>,
    ) -> Result<()> {
        for run in without(runs, &self.set_aside) {
            run.rows(0).try_for_each(|row| visit(row as u32, Kind::Pair))?;
        }
        let mut repeats = self.set_aside.iter().filter(|(_, kind)| *kind == Kind::Repeat);
        repeats.try_for_each(|(rows, kind)| visit(rows[0], *kind))
    }

    /// Keeps the judged pairs that may be wanted as a sample for causes.
    pub(in crate::kernel) fn nominate_witnesses(
        &self,
        batches: [&Hashed; 2],
        runs: &[Run],
        candidates: &Candidates,
        pairs_so_far: u64,
    ) {
        let (limit, mut pairs) = (candidates.rank_limit(pairs_so_far), [Vec::new(), Vec::new()]);
        let rank_of = |row: u32| rank(batches[0].key_hashes[row as usize]);
        for run in without(runs, &self.set_aside) {
            for rows in run.pairs().filter(|rows| u64::from(rank_of(rows[0])) < limit) {
                pairs.iter_mut().zip(rows).for_each(|(pairs, row)| pairs.push(row));
            }
        }
        let mut encoded = vec![Vec::new(); pairs[0].len()];
        for (batch, rows) in batches.iter().zip(&pairs).filter(|(_, rows)| !rows.is_empty()) {
            batch.with_cells(rows, |cells, places| {
                for (encoded, &place) in encoded.iter_mut().zip(places) {
                    cells.columns.iter().for_each(|column| column.get(place as usize).encode(encoded));
                }
            });
        }
        for (&row, cells) in pairs[0].iter().zip(encoded) {
            candidates.offer(rank_of(row), batches[0].first_row + u64::from(row), cells);
        }
    }
}
