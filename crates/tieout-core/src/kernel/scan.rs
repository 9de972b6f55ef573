//! Reads both datasets at once, part by part, on all threads.

use std::ops::ControlFlow;

use crate::data::{Batch, Dataset, Part, Selection, guarded, guarded_parts};
use crate::parallel::for_each;
use crate::plan::Plan;
use crate::spill::Scratch;
use crate::{Result, Side};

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
    /// Hands every part to `visit`, and returns each thread's state.
    pub(super) fn scan<S: Send>(
        self,
        step: &'static str,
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
        let states = for_each(
            self.scratch.threads(),
            sources.collect::<Result<_>>()?,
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
}

impl Piece<'_> {
    pub(super) fn read(
        self,
        selection: Option<&Selection>,
        mut visit: impl FnMut(&Batch) -> Result<()>,
    ) -> Result<()> {
        guarded(self.job.datasets[self.side.index()].name(), || {
            self.part.read(selection, &mut |batch| {
                self.job.scratch.control().check()?;
                visit(&batch).map(ControlFlow::Continue)
            })
        })
    }
}
