//! Why cells and rows differ. A cause is a guess, and never changes a count or the verdict.
//!
//! Hypotheses are drawn from a sample and must beat chance there. Then every difference is put to
//! them, so their counts are exact. Samples are chosen by hash, so every run names the same causes.

mod by_column;
mod cells;
mod estimate;
mod lowest;
mod reference;
mod remedy;
mod rows;
mod spool;
mod witnesses;

pub(crate) use estimate::scale_to_all;
pub(crate) use rows::Repeats;
pub(crate) use spool::{Piece, Spool, retain_changed_rows, write_changed_row};
pub(crate) use witnesses::{Candidates, WITNESSES, Witnesses};

use crate::plan::Plan;
use crate::spill::Scratch;
use crate::value::Cell;
use crate::{Report, Result, Side, Spec};
use by_column::ByColumn;

/// What every explanation may look at.
#[derive(Clone, Copy)]
struct Case<'a> {
    plan: &'a Plan,
    scratch: &'a Scratch,
    /// Sampled pairs: a's columns, and then b's.
    paired: &'a ByColumn,
    /// `paired` holds every row that paired.
    all_paired: bool,
    /// Some rows neither paired nor are one-sided: their key repeats, or has a NULL.
    has_bad_keys: bool,
    show_values: bool,
}

impl<'a> Case<'a> {
    /// One side's cells of a column, in the sampled rows that paired.
    fn paired_cells(self, side: Side, column: usize) -> impl Iterator<Item = Cell<'a>> {
        self.paired.cells(side.index() * self.plan.columns.len() + column)
    }
}

/// Adds the causes, and the samples of changed cells, to a report that has its counts.
pub(crate) fn explain(
    report: &mut Report,
    plan: &Plan,
    spec: &Spec,
    scratch: &Scratch,
    spool: Spool,
    mut witnesses: Witnesses,
    repeats: &Repeats,
) -> Result<()> {
    scratch.control().begin("looking for causes", 0);
    let all_paired = witnesses.offered_all && witnesses.sample.is_complete();
    let paired = ByColumn::new(witnesses.sample.into_items(), 2 * plan.columns.len());
    let has_bad_keys =
        report.rows.duplicate_a + report.rows.duplicate_b + report.rows.null_key_a + report.rows.null_key_b
            > 0;
    let case =
        Case { plan, scratch, paired: &paired, all_paired, has_bad_keys, show_values: spec.show_values };
    report.samples.changed = cells::explain(case, &spool.changed, spec.shown_samples(), &mut report.columns)?;
    report.row_causes = rows::explain(case, spool.one_sided, &report.rows, repeats)?;
    Ok(())
}
