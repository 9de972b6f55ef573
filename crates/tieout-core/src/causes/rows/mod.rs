//! Why rows are on one side only, or there twice. One module to a kind of cause.

mod double_load;
mod key_mismatch;
mod line;
mod patterns;
mod range;
mod segment;

pub(crate) use double_load::Repeats;

use super::Case;
use crate::spill::Block;
use crate::value::EncodedRow;
use crate::{Result, RowCause, RowCauseKind, RowCounts, RowSample, Side, Status};

pub(super) fn reference(kind: RowCauseKind) -> &'static str {
    match kind {
        RowCauseKind::KeyMismatch => key_mismatch::REFERENCE,
        RowCauseKind::Segment => segment::REFERENCE,
        RowCauseKind::Range => range::REFERENCE,
        RowCauseKind::DoubleLoad => double_load::REFERENCE,
    }
}

/// Strongest first. No row is counted for two causes.
pub(super) fn explain(
    case: Case<'_>,
    mut one_sided: [Vec<Block>; 2],
    counts: &RowCounts,
    repeats: &Repeats,
) -> Result<Vec<RowCause>> {
    let mut causes = key_mismatch::explain(case, &mut one_sided)?;
    for side in Side::BOTH {
        let double_load = double_load::explain(case, side, counts, repeats);
        // Without a key, the extra copies are the one-sided rows.
        if double_load.is_none() || !case.plan.key.is_empty() {
            causes.extend(patterns::explain(case, side, &one_sided[side.index()])?);
        }
        causes.extend(double_load);
    }
    causes.sort_by_key(|cause| std::cmp::Reverse(cause.rows));
    Ok(causes)
}

fn example(case: Case<'_>, status: Status, row: EncodedRow<'_>) -> Option<RowSample> {
    case.show_values.then(|| case.plan.row_sample(status, row))
}

fn only_in(side: Side) -> Status {
    [Status::OnlyA, Status::OnlyB][side.index()]
}
