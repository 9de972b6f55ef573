//! Reads both datasets at once, part by part, on all threads.

use std::ops::ControlFlow;

use super::hashed::Rows;
use super::screen::Marked;
use crate::data::{Batch, Dataset, Part, Selection, changed_underfoot, guarded, guarded_parts};
use crate::parallel::{Evenly, Steer, catch_panic, for_each_steered};
use crate::plan::Plan;
use crate::spill::Scratch;
use crate::{Error, Result, Side};

/// What every step of the kernel works on.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub plan: &'a Plan,
    pub datasets: [&'a dyn Dataset; 2],
    pub scratch: &'a Scratch,
}

/// One part of one side, not yet decoded.
pub(super) struct Piece<'a> {
    pub side: Side,
    /// The part's place in its dataset.
    pub index: usize,
    part: Box<dyn Part + 'a>,
    job: Job<'a>,
}

impl Job<'_> {
    /// Whether equal records would prove rows the same, and most rows that are the same would have them.
    pub(super) fn suits_records(self) -> bool {
        let [Some(a), Some(b)] = self.datasets.map(|dataset| dataset.record_layout()) else { return false };
        let columns = &self.plan.columns;
        a == b
            && a.fields == columns.len()
            && columns.iter().all(|column| column.positions[0] == column.positions[1] && !column.rule.carried)
            && self.plan.suits_fingerprints()
    }

    /// Hands every part to `visit`, and returns each thread's state.
    pub(super) fn scan<S: Send>(
        self,
        step: &'static str,
        new_state: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, Piece<'_>) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        self.scan_steered(step, &Evenly::new(2), new_state, visit)
    }

    pub(super) fn scan_steered<S: Send>(
        self,
        step: &'static str,
        steer: &dyn Steer,
        new_state: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, Piece<'_>) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        let control = self.scratch.control();
        let weights = self.datasets.map(|dataset| dataset.weight());
        control.begin(step, if weights.contains(&0) { 0 } else { weights.iter().sum() });
        let positions = Side::BOTH.map(|side| self.plan.positions(side));
        let sources = self
            .datasets
            .iter()
            .zip(&positions)
            .map(|(dataset, positions)| guarded_parts(*dataset, positions));
        let states = for_each_steered(
            self.scratch.threads(),
            sources.collect::<Result<_>>()?,
            steer,
            new_state,
            |state, id, part| {
                control.check()?;
                let weight = part.weight();
                visit(state, Piece { side: Side::BOTH[id.source], index: id.index, part, job: self })?;
                control.advance(weight);
                Ok(())
            },
        );
        // A file that changed underfoot explains any error that it caused.
        self.datasets.iter().try_for_each(|dataset| dataset.check_unchanged())?;
        states
    }

    /// Hands the marked rows to `visit`, with the numbers that the first pass gave them.
    pub(super) fn scan_marked<S: Send>(
        self,
        step: &'static str,
        marked: &Marked,
        as_records: bool,
        new_state: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, Side, Rows, &[u64]) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        let states = self.scan(
            step,
            || (new_state(), 0),
            |(state, total), piece| {
                let side = piece.side;
                let changed = || changed_underfoot().at(self.datasets[side.index()].name());
                let (selection, mut numbers) = marked.of_part(side, piece.index).ok_or_else(changed)?;
                if selection.count_set_bits() == 0 {
                    return Ok(());
                }
                piece.read_rows(Some(&selection), as_records, |rows| {
                    let numbers: Vec<_> = numbers.by_ref().take(rows.count()).collect();
                    *total += numbers.len() as u64;
                    if numbers.len() == rows.count() {
                        visit(state, side, rows, &numbers)
                    } else {
                        Err(changed())
                    }
                })?;
                numbers.next().map_or(Ok(()), |_| Err(changed()))
            },
        )?;
        if states.iter().map(|(_, total)| total).sum::<u64>() != marked.rows.count() {
            return Err(changed_underfoot());
        }
        Ok(states.into_iter().map(|(state, _)| state).collect())
    }
}

impl Piece<'_> {
    pub(super) fn read(
        self,
        selection: Option<&Selection>,
        mut visit: impl FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        guarded(self.job.datasets[self.side.index()].name(), || {
            self.part.read(selection, &mut |batch| {
                self.job.scratch.control().check()?;
                // A fault in what is done with the rows is not the file's.
                catch_panic(Error::internal, || visit(batch)).map(ControlFlow::Continue)
            })
        })
    }

    /// `as_records` only if the job [suits them](Job::suits_records).
    pub(super) fn read_rows(
        self,
        selection: Option<&Selection>,
        as_records: bool,
        mut visit: impl FnMut(Rows) -> Result<()>,
    ) -> Result<()> {
        let mut visit = |rows: Rows| if rows.count() == 0 { Ok(()) } else { visit(rows) };
        if !as_records {
            return self.read(selection, |batch| visit(Rows::Cells(batch)));
        }
        let name = self.job.datasets[self.side.index()].name();
        visit(Rows::Records(guarded(name, || self.part.read_records(selection, &self.job.plan.key))?))
    }
}
