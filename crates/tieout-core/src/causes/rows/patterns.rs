//! Looks for what the one-sided rows have in common and the paired rows lack.
//!
//! Each column's values from both kinds of row are put in one order. Rows lost at random lie
//! scattered among the paired ones; a segment or a range is a stretch with no paired row in it.

use std::ops::{Bound, RangeBounds};

use super::line::Line;
use super::{example, only_in, range, segment};
use crate::causes::Case;
use crate::causes::by_column::ByColumn;
use crate::causes::spool::for_rows;
use crate::sample::{Place, Sample};
use crate::spelling::Grammar;
use crate::spill::Block;
use crate::value::{Cell, EncodedRow, Value, tag};
use crate::words::thousands;
use crate::{Result, RowCause, RowCauseKind, Side, parallel};

const SAMPLE_ROWS: usize = 4096;
const MOST_CAUSES: usize = 8;
/// How seldom random losses may show a pattern as strong, in any column.
const SIGNIFICANCE: f64 = 1e-3;

/// One value of a column, and how many sampled rows have it.
pub(super) struct Step<'a> {
    /// Bytes that sort as the values do.
    pub order: &'a [u8],
    pub one_sided: usize,
    pub paired: usize,
}

impl Step<'_> {
    pub(super) fn sort(&self) -> Sort {
        Sort::of(self.order)
    }
}

/// Kinds of value, in the order in which a range of them is the better explanation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sort {
    Unordered,
    Text,
    Number,
    Time,
}

impl Sort {
    fn of(order: &[u8]) -> Self {
        match order[0] {
            tag::TEXT => Self::Text,
            tag::NUMBER => Self::Number,
            tag::INSTANT | tag::SPAN => Self::Time,
            _ => Self::Unordered,
        }
    }
}

/// A stretch of one column's values.
pub(super) struct Pattern {
    pub kind: RowCauseKind,
    /// Of the sample.
    pub rows: usize,
    /// How many stretches like it there were to choose from.
    pub choices: usize,
    pub sort: Sort,
    pub bounds: [Bound<Vec<u8>>; 2],
}

impl Pattern {
    fn holds(&self, order: &[u8]) -> bool {
        let [low, high] = self.bounds.each_ref().map(|bound| bound.as_ref().map(Vec::as_slice));
        RangeBounds::<[u8]>::contains(&(low, high), order) && Sort::of(order) == self.sort
    }

    /// Most rows first; then the plainer claim.
    fn merit(&self, is_key: bool) -> impl Ord + use<> {
        (
            self.rows,
            self.kind == RowCauseKind::Segment,
            self.bounds.contains(&Bound::Unbounded),
            self.sort,
            !is_key,
        )
    }

    /// The chance that rows lost at random would fill a stretch like this.
    fn chance(&self, one_sided: usize, paired: usize) -> f64 {
        (0..self.rows)
            .map(|taken| (one_sided - taken) as f64 / (one_sided + paired - taken) as f64)
            .product::<f64>()
            * self.choices as f64
    }
}

/// Codes such as `00417` are ordered as the numbers that they count by.
fn ordered<'a>(case: Case<'_>, side: Side, column: usize, cell: Cell<'a>) -> Value<'a> {
    match case.plan.columns[column].value_rule.canonical(side, cell) {
        Value::Text(text) if text.bytes().all(|byte| byte.is_ascii_digit()) => {
            Grammar::Lenient.parse(&text).map_or(Value::Text(text), Value::Number)
        }
        value => value,
    }
}

pub(super) fn explain(case: Case<'_>, side: Side, blocks: &[Block]) -> Result<Vec<RowCause>> {
    if blocks.is_empty() || case.paired.rows == 0 {
        return Ok(Vec::new());
    }
    let new_sample = || Sample::new(SAMPLE_ROWS, 4 << 20);
    let samples = for_rows(blocks, case.plan, case.scratch, new_sample, |sample, _, row, _| {
        sample.offer(xxhash_rust::xxh3::xxh3_64(row.0), |bytes| bytes.extend_from_slice(row.0));
        Ok(())
    })?;
    let mut sample = new_sample();
    samples.into_iter().for_each(|more| sample.merge(more));
    let patterns = find(case, side, &ByColumn::new(sample.into_items(), case.plan.columns.len()))?;
    if patterns.is_empty() { Ok(Vec::new()) } else { count(case, side, blocks, &patterns) }
}

fn find(case: Case<'_>, side: Side, sampled: &ByColumn) -> Result<Vec<(usize, Pattern)>> {
    let (columns, threads) = (case.plan.columns.len(), case.scratch.threads());
    let lines = parallel::map(threads, (0..columns).collect(), |column| {
        let one_sided = sampled.cells(column).zip((0..).map(Some));
        let cells = one_sided.chain(case.paired_cells(side, column).map(|cell| (cell, None)));
        Ok(Line::new(cells.map(|(cell, row)| (ordered(case, side, column, cell), row))))
    })?;
    let (mut explained, mut found) = (vec![false; sampled.rows], Vec::new());
    while found.len() < MOST_CAUSES {
        let left = explained.iter().filter(|explained| !**explained).count();
        // A pattern in a few of the rows is true of almost any rows: those of one order, say.
        let fewest = (sampled.rows / 10).max(3);
        let convinces = |pattern: &Pattern| {
            pattern.rows >= fewest && pattern.chance(left, case.paired.rows) * (columns as f64) < SIGNIFICANCE
        };
        let searched = lines.iter().enumerate().filter(|_| left >= fewest).collect();
        let candidates = parallel::map(threads, searched, |(column, line)| {
            let steps = steps(line, &explained);
            let patterns = [segment::largest(&steps), range::largest(&steps)].into_iter().flatten();
            Ok(patterns.filter(convinces).map(|pattern| (column, pattern)).collect::<Vec<_>>())
        })?;
        let candidates = candidates.into_iter().flatten();
        let Some((column, pattern)) =
            candidates.rev().max_by_key(|(column, pattern)| pattern.merit(case.plan.key.contains(column)))
        else {
            break;
        };
        let held = lines[column].values().filter(|(order, _)| pattern.holds(order));
        held.flat_map(|(_, rows)| rows.flatten()).for_each(|row| explained[row] = true);
        found.push((column, pattern));
    }
    Ok(found)
}

fn steps<'a>(line: &'a Line, explained: &[bool]) -> Vec<Step<'a>> {
    let steps = line.values().map(|(order, rows)| Step {
        order,
        one_sided: rows.clone().flatten().filter(|&row| !explained[row]).count(),
        paired: rows.filter(Option::is_none).count(),
    });
    steps.filter(|step| step.one_sided + step.paired > 0).collect()
}

/// What all of a pattern's rows come to.
#[derive(Clone, Default)]
struct Total {
    rows: u64,
    first: Option<(Place, Vec<u8>)>,
    /// The lowest and the highest value: its order, and how it is shown.
    ends: Option<[(Vec<u8>, Option<String>); 2]>,
}

impl Total {
    fn add(&mut self, other: Self) {
        self.rows += other.rows;
        self.first = self.first.take().into_iter().chain(other.first).min();
        self.ends = self
            .ends
            .take()
            .into_iter()
            .chain(other.ends)
            .reduce(|[low, high], [other_low, other_high]| [low.min(other_low), high.max(other_high)]);
    }
}

fn count(
    case: Case<'_>,
    side: Side,
    blocks: &[Block],
    patterns: &[(usize, Pattern)],
) -> Result<Vec<RowCause>> {
    let fresh = || vec![Total::default(); patterns.len()];
    let threads = for_rows(blocks, case.plan, case.scratch, fresh, |totals, place, row, copies| {
        for ((column, pattern), total) in patterns.iter().zip(totals) {
            let cell = row.cell(*column);
            let order = ordered(case, side, *column, cell).encoded();
            if pattern.holds(&order) {
                let is_inside =
                    total.ends.as_ref().is_some_and(|[low, high]| low.0 < order && order < high.0);
                let ends =
                    (!is_inside).then(|| [(); 2].map(|()| (order.clone(), shown(case, side, *column, cell))));
                total.add(Total {
                    rows: copies,
                    first: total.first.is_none().then(|| (place, row.0.to_vec())),
                    ends,
                });
                break;
            }
        }
        Ok(())
    })?;
    let mut totals = fresh();
    threads
        .into_iter()
        .for_each(|more| totals.iter_mut().zip(more).for_each(|(total, more)| total.add(more)));

    let cause = |((column, pattern), total): (&(usize, Pattern), Total)| {
        let (name, [(_, low), (_, high)]) = (case.plan.columns[*column].name(), total.ends?);
        let (which, guess) = match pattern.kind {
            RowCauseKind::Segment => (segment::describe(name, low, case.show_values), ""),
            _ => {
                range::describe(name, pattern, side, [low, high].map(|end| end.filter(|_| case.show_values)))
            }
        };
        let detail = match case.all_paired {
            true if case.has_bad_keys => format!("rows {which}, unlike any row that paired{guess}"),
            true => format!("every row {which}{guess}"),
            false => format!(
                "rows {which}, unlike any of {} sampled rows that paired{guess}",
                thousands(case.paired.rows as u64)
            ),
        };
        let example = example(case, only_in(side), EncodedRow(&total.first?.1));
        Some(RowCause {
            side,
            kind: pattern.kind,
            column: Some(name.to_owned()),
            rows: total.rows,
            detail,
            example,
            accept: None,
            estimated: false,
        })
    };
    Ok(patterns.iter().zip(totals).filter_map(cause).collect())
}

/// `None` is NULL.
fn shown(case: Case<'_>, side: Side, column: usize, cell: Cell<'_>) -> Option<String> {
    let text = crate::words::shorten(cell.to_string().trim(), 40);
    match case.plan.columns[column].value_rule.read(side, cell).value {
        Value::Null => None,
        Value::Text(_) => Some(format!("\"{text}\"")),
        _ => Some(text),
    }
}
