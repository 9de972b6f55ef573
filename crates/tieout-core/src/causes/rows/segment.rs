//! `segment`: the one-sided rows are those with one value in some column.

use std::ops::Bound;

use super::patterns::{Pattern, Step};
use crate::RowCauseKind;

pub(super) const REFERENCE: &str = "The rows have one value, or NULL, in some column, and no row that paired has it. Usually a \
                                    filter or an inner join in the load, or a partition or a source that was left out.";

/// The value that most one-sided rows have and no paired row has.
pub(super) fn largest(steps: &[Step<'_>]) -> Option<Pattern> {
    let step = steps.iter().filter(|step| step.paired == 0).rev().max_by_key(|step| step.one_sided)?;
    Some(Pattern {
        kind: RowCauseKind::Segment,
        rows: step.one_sided,
        choices: steps.iter().filter(|other| other.one_sided + other.paired >= step.one_sided).count(),
        sort: step.sort(),
        bounds: [(); 2].map(|()| Bound::Included(step.order.to_vec())),
    })
}

pub(super) fn describe(column: &str, value: Option<String>, show_values: bool) -> String {
    match value {
        None => format!("where {column} is NULL"),
        Some(value) if show_values => format!("where {column} is {value}"),
        Some(_) => format!("with one value of {column}"),
    }
}
