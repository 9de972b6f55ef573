//! `range`: the one-sided rows are those past or between values of some column.

use std::ops::Bound;

use super::patterns::{Pattern, Sort, Step};
use crate::{RowCauseKind, Side};

pub(super) const REFERENCE: &str = "The rows lie past one value of some column, or between two, and no row that paired lies \
                                    there. Usually a load that stopped early, started late or skipped a batch, or rows added since the extract.";

/// A few categories that happen to be neighbours in the alphabet are segments, not a range.
const FEWEST_TEXTS: usize = 8;

/// The stretch without a paired row that holds the most one-sided rows.
pub(super) fn largest(steps: &[Step<'_>]) -> Option<Pattern> {
    let comparable =
        steps.chunk_by(|x, y| x.sort() == y.sort()).filter(|steps| steps[0].sort() != Sort::Unordered);
    comparable.filter_map(largest_among).max_by_key(|pattern| pattern.rows)
}

fn largest_among(steps: &[Step<'_>]) -> Option<Pattern> {
    let sort = steps[0].sort();
    let mut start = 0;
    let stretches = steps.split(|step| step.paired > 0).map(|stretch| {
        start += stretch.len() + 1;
        (start - stretch.len() - 1..start - 1, stretch.iter().map(|step| step.one_sided).sum())
    });
    let fewest = if sort == Sort::Text { FEWEST_TEXTS } else { 2 };
    let (stretch, rows) = stretches
        .filter(|(stretch, _)| (fewest..steps.len()).contains(&stretch.len()))
        .max_by_key(|(_, rows)| *rows)?;
    let neighbours = [stretch.start.checked_sub(1).map(|before| &steps[before]), steps.get(stretch.end)];
    let bounds =
        neighbours.map(|step| step.map_or(Bound::Unbounded, |step| Bound::Excluded(step.order.to_vec())));
    let choices = if bounds.contains(&Bound::Unbounded) {
        2
    } else {
        steps.iter().filter(|step| step.paired > 0).count()
    };
    Some(Pattern { kind: RowCauseKind::Range, rows, choices, sort, bounds })
}

/// Which rows they are, and a guess at why. The ends are `None` if values are hidden.
pub(super) fn describe(
    column: &str,
    pattern: &Pattern,
    side: Side,
    ends: [Option<String>; 2],
) -> (String, &'static str) {
    let open = pattern.bounds.each_ref().map(|bound| *bound == Bound::Unbounded);
    let which = match (open, ends) {
        ([_, true], [Some(low), _]) => format!("with {column} from {low} on"),
        ([true, _], [_, Some(high)]) => format!("with {column} up to {high}"),
        (_, [Some(low), Some(high)]) => format!("with {column} from {low} to {high}"),
        ([_, true], _) => format!("with {column} past some value"),
        ([true, _], _) => format!("with {column} up to some value"),
        _ => format!("with {column} between two values"),
    };
    let guess = match (pattern.sort, side, open) {
        (Sort::Time, Side::A, [_, true]) => ": the load stopped early?",
        (Sort::Time, Side::A, [true, _]) => ": the load started late?",
        (Sort::Time, Side::A, _) => ": a batch was skipped?",
        (Sort::Time, Side::B, [_, true]) => ": b is more recent?",
        _ => "",
    };
    (which, guess)
}
