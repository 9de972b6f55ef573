//! Divides each column's changed cells among causes, one module to a kind of cause.
//!
//! Each round picks hypotheses from a sample of what is still unexplained, then puts every cell
//! to them. A second round finds the causes too rare to show in the first sample.

mod became_null;
mod case_changed;
mod chance;
mod choose;
mod columns_swapped;
mod day_month_swapped;
mod extent;
mod float_noise;
mod hypothesis;
mod leading_zeros_lost;
mod mojibake;
mod null_filled;
mod offset;
mod recent;
mod recoded;
mod rounded;
mod scaled;
mod sign_flipped;
mod text_truncated;
mod time_shifted;
mod time_truncated;
mod truncated;
mod unicode_form;
mod whitespace;

use super::Case;
use super::lowest::Lowest;
use super::spool::{ChangedRow, for_changed_rows, read_count, write_count};
use crate::plan::Plan;
use crate::sample::Sample;
use crate::spill::Block;
use crate::value::{Cell, EncodedRow};
use crate::{Cause, CauseKind, CellSample, ColumnReport, Result};
use choose::{Chosen, choose};
use extent::{Extent, Moved};
use hypothesis::{Change, Context, Counts, Family};
use recent::{Recent, Short};

/// Simplest first, which decides between two that explain as much.
const FAMILIES: [&Family; 20] = [
    &columns_swapped::FAMILY,
    &became_null::FAMILY,
    &case_changed::FAMILY,
    &whitespace::FAMILY,
    &unicode_form::FAMILY,
    &mojibake::FAMILY,
    &leading_zeros_lost::FAMILY,
    &null_filled::FAMILY,
    &sign_flipped::FAMILY,
    &float_noise::DOUBLE,
    &rounded::FAMILY,
    &truncated::FAMILY,
    &offset::FAMILY,
    &float_noise::SINGLE,
    &scaled::FAMILY,
    &time_truncated::FAMILY,
    &day_month_swapped::FAMILY,
    &time_shifted::FAMILY,
    &text_truncated::FAMILY,
    &recoded::FAMILY,
];

const UNEXPLAINED: &str =
    "No known cause fits these cells better than chance would. They are probably real edits.";

pub(super) fn reference(kind: CauseKind) -> &'static str {
    FAMILIES.iter().find(|family| family.kind == kind).map_or(UNEXPLAINED, |family| family.reference)
}

const ROUNDS: usize = 3;
const SAMPLE_CELLS: usize = 4096;
/// Shared among the changed columns.
const SAMPLE_BYTES: usize = 6 << 20;

/// One column's hypotheses, and what they came to when they were last put to all its cells.
struct Inquiry {
    chosen: Vec<Chosen>,
    outcome: Tally,
    /// How many cells the first round looked at.
    first_sample: usize,
    /// Its hypotheses have changed since.
    is_open: bool,
}

#[derive(Clone)]
struct Tally {
    /// For each hypothesis, and last for the cells that none explains.
    shares: Vec<Share>,
    unexplained: Sample,
    extent: Extent,
    recent: Recent<Classified>,
}

#[derive(Clone)]
struct Classified {
    share: usize,
    variant: usize,
    moved: Moved,
}

#[derive(Clone)]
struct Share {
    /// By variant.
    cells: Vec<u64>,
    /// A bit for each remedy that failed to accept one of the cells.
    refuted: u64,
    first: Lowest<CellSample>,
}

/// Also returns each column's first `samples` changed cells.
pub(super) fn explain(
    case: Case<'_>,
    blocks: &[Block],
    samples: usize,
    columns: &mut [ColumnReport],
) -> Result<Vec<CellSample>> {
    let sample_bytes = SAMPLE_BYTES / columns.iter().filter(|column| column.changed > 0).count().max(1);
    let inquiry = |column: &ColumnReport| Inquiry {
        chosen: Vec::new(),
        first_sample: 0,
        outcome: Tally::new(0, sample_bytes, 0),
        is_open: column.changed > 0,
    };
    let mut inquiries: Vec<_> = columns.iter().map(inquiry).collect();
    let mut first_cells = Vec::new();
    for round in 0..=ROUNDS {
        if !inquiries.iter().any(|inquiry| inquiry.is_open) {
            break;
        }
        count(case, blocks, &mut inquiries, sample_bytes, (round == 0).then_some(samples))?;
        for inquiry in inquiries.iter_mut().filter(|_| round == 0) {
            let first = std::mem::replace(&mut inquiry.outcome.shares[0].first, Lowest::new(0));
            first_cells.extend(first.into_items(case.plan));
        }
        let open = inquiries
            .iter_mut()
            .enumerate()
            .filter(|(_, inquiry)| inquiry.is_open && round < ROUNDS)
            .collect();
        crate::parallel::map(case.scratch.threads(), open, |(position, inquiry)| {
            inquiry.reconsider(case, position, round == 0);
            case.scratch.control().check()
        })?;
    }
    for (position, (column, inquiry)) in columns.iter_mut().zip(inquiries).enumerate() {
        inquiry.report(&Context { case, position, mapped: &[] }, column);
    }
    Ok(first_cells)
}

/// Puts every changed cell of the open columns to their hypotheses. With `only_samples`, it just
/// draws a sample, and keeps that many of the first cells.
fn count(
    case: Case<'_>,
    blocks: &[Block],
    inquiries: &mut [Inquiry],
    sample_bytes: usize,
    only_samples: Option<usize>,
) -> Result<()> {
    let new_tally =
        |inquiry: &Inquiry| Tally::new(inquiry.chosen.len(), sample_bytes, only_samples.unwrap_or(1));
    let fresh = || inquiries.iter().map(new_tally).collect::<Vec<_>>();
    let threads = for_changed_rows(blocks, case.plan, case.scratch, fresh, |tallies, row| {
        for (nth, &(column, cells)) in row.cells.iter().enumerate() {
            let (inquiry, tally) = (&inquiries[column], &mut tallies[column]);
            if only_samples.is_some() {
                tally.shares[0].first.offer(case.plan, row.key, || cell_sample(case.plan, row, nth));
            } else if !inquiry.is_open || tally.classify(case, &inquiry.chosen, row, nth) {
                continue;
            }
            tally.unexplained.offer(row.rank.into(), |bytes| {
                bytes.extend(cells.concat());
                let partner = columns_swapped::partner(case.plan, row, nth);
                partner.into_iter().for_each(|partner| write_count(partner as u64, bytes));
            });
        }
    })?;
    let mut totals = fresh();
    for tallies in threads {
        totals.iter_mut().zip(tallies).for_each(|(total, more)| total.merge(case.plan, more));
    }
    inquiries
        .iter_mut()
        .zip(totals)
        .filter(|(inquiry, _)| inquiry.is_open)
        .for_each(|(inquiry, total)| inquiry.outcome = total);
    Ok(())
}

fn cell_sample(plan: &Plan, row: &ChangedRow<'_>, nth: usize) -> CellSample {
    let (column, cells) = row.cell(nth);
    let ([a, b], key) = (cells.map(Cell::shown), row.key.cells().map(Cell::shown).collect());
    CellSample { column: plan.columns[column].name().to_owned(), key, a, b }
}

impl Tally {
    /// Each share keeps its first `examples` cells.
    fn new(hypotheses: usize, sample_bytes: usize, examples: usize) -> Self {
        Self {
            shares: vec![
                Share { cells: Vec::new(), refuted: 0, first: Lowest::new(examples) };
                hypotheses + 1
            ],
            unexplained: Sample::new(SAMPLE_CELLS, sample_bytes),
            extent: Extent::default(),
            recent: Recent::new(),
        }
    }

    /// Counts the row's `nth` changed cell for the first hypothesis that explains it, and says whether one did.
    fn classify(&mut self, case: Case<'_>, chosen: &[Chosen], row: &ChangedRow<'_>, nth: usize) -> bool {
        // Only a swap depends on the rest of the row.
        let may_be_swapped = chosen.iter().any(|chosen| chosen.kind == CauseKind::ColumnsSwapped);
        let short = Short::of(row.cells[nth].1).filter(|_| !may_be_swapped);
        let (at, variant) = match short.as_ref().and_then(|short| self.recent.get(short)) {
            Some(known) => {
                self.extent.add(&known.moved);
                (known.share, known.variant)
            }
            None => {
                let (position, cells) = row.cell(nth);
                let rule = &case.plan.columns[position].rule;
                let swapped_with =
                    may_be_swapped.then(|| columns_swapped::partner(case.plan, row, nth)).flatten();
                let change = Change { swapped_with, ..Change::new(rule, cells) };
                let ((share, variant), moved) =
                    (self.try_on(chosen, &change), Moved::of(&change, rule.structure));
                self.extent.add(&moved);
                if let Some(short) = short {
                    self.recent.set(short, Classified { share, variant, moved });
                }
                (share, variant)
            }
        };
        let share = &mut self.shares[at];
        share.cells.resize(share.cells.len().max(variant + 1), 0);
        share.cells[variant] += 1;
        share.first.offer(case.plan, row.key, || cell_sample(case.plan, row, nth));
        at < chosen.len()
    }

    /// The change's share and variant. Notes the remedies that do not accept it.
    fn try_on(&mut self, chosen: &[Chosen], change: &Change<'_>) -> (usize, usize) {
        let explains = |(at, chosen): (usize, &Chosen)| Some((at, chosen.hypothesis.explains(change)?));
        let Some((at, variant)) = chosen.iter().enumerate().find_map(explains) else {
            return (chosen.len(), 0);
        };
        let refuted = &mut self.shares[at].refuted;
        for (bit, remedy) in chosen[at].remedies.iter().enumerate() {
            if *refuted >> bit & 1 == 0 && !remedy.rule.accepts(change.cells) {
                *refuted |= 1 << bit;
            }
        }
        (at, variant)
    }

    fn merge(&mut self, plan: &Plan, other: Self) {
        for (ours, theirs) in self.shares.iter_mut().zip(other.shares) {
            ours.cells.resize(ours.cells.len().max(theirs.cells.len()), 0);
            ours.cells.iter_mut().zip(theirs.cells).for_each(|(total, more)| *total += more);
            ours.refuted |= theirs.refuted;
            ours.first.merge(plan, theirs.first);
        }
        self.unexplained.merge(other.unexplained);
        self.extent.merge(other.extent);
    }
}

impl Inquiry {
    /// Looks for hypotheses among the cells still unexplained, and stays open if it finds any.
    fn reconsider(&mut self, case: Case<'_>, position: usize, is_first_round: bool) {
        let items = std::mem::replace(&mut self.outcome.unexplained, Sample::new(0, 0)).into_items();
        let changed: u64 = self.outcome.shares.iter().flat_map(|share| &share.cells).sum();
        // The first sample held them all, so there is nothing new to see.
        if !is_first_round && (items.is_empty() || changed <= self.first_sample as u64) {
            return self.is_open = false;
        }
        if is_first_round {
            self.first_sample = items.len();
        }
        let change = |bytes| {
            let mut cells = EncodedRow(bytes);
            let change = Change::new(
                &case.plan.columns[position].rule,
                [Cell::decode(cells.next()?), Cell::decode(cells.next()?)],
            );
            Some(Change { swapped_with: read_count(&mut cells).map(|partner| partner as usize), ..change })
        };
        let sample: Vec<_> = items.iter().filter_map(|bytes| change(&bytes[..])).collect();
        let earlier_mapping = self.chosen.iter().position(|chosen| chosen.kind == CauseKind::Recoded);
        let mapped = earlier_mapping.map_or(&[][..], |at| self.chosen[at].hypothesis.mapping());
        let more = choose(&sample, &Context { case, position, mapped }, is_first_round);
        self.is_open = !more.is_empty();
        // A later mapping includes the earlier one.
        if let Some(at) =
            earlier_mapping.filter(|_| more.iter().any(|chosen| chosen.kind == CauseKind::Recoded))
        {
            self.chosen.remove(at);
        }
        self.chosen.extend(more);
    }

    fn report(self, context: &Context<'_>, column: &mut ColumnReport) {
        let show_values = context.case.show_values;
        let chosen = self.chosen.iter().map(Some).chain([None]);
        let cause = |(chosen, share): (Option<&Chosen>, Share)| {
            let (counts, example) = (Counts(&share.cells), share.first.into_items(context.case.plan).next()?);
            let remedies = chosen.into_iter().flat_map(|chosen| &chosen.remedies);
            Some(Cause {
                kind: chosen.map_or(CauseKind::Unexplained, |chosen| chosen.kind),
                cells: share.cells.iter().sum(),
                detail: chosen.map_or_else(
                    || "no pattern found".to_owned(),
                    |chosen| chosen.hypothesis.describe(counts, context),
                ),
                example: show_values.then_some(example),
                accept: remedies
                    .enumerate()
                    .find(|(bit, _)| share.refuted >> bit & 1 == 0)
                    .map(|(_, remedy)| remedy.flag.clone()),
                mapping: chosen
                    .filter(|_| show_values)
                    .map_or_else(Vec::new, |chosen| counts.recodings(chosen.hypothesis.mapping())),
                estimated: false,
            })
        };
        column.causes = chosen.zip(self.outcome.shares).filter_map(cause).collect();
        column.causes.sort_by_key(|cause| std::cmp::Reverse(cause.cells));
        if show_values {
            (column.difference, column.paths) =
                (self.outcome.extent.difference(), self.outcome.extent.paths());
        }
    }
}
