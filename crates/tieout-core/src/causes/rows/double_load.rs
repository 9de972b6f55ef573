//! `double_load`: a side's repeated rows are exact copies.

use super::{example, only_in};
use crate::causes::Case;
use crate::value::EncodedRow;
use crate::{RowCause, RowCauseKind, RowCounts, Side, Status};

pub(super) const REFERENCE: &str = "Every row that repeats on this side is an exact copy, and the other side has fewer of them. \
                                    Usually a load that ran twice, a retry that was not idempotent, or a join that matched twice.";

/// What the kernel saw of repeated rows, for each side.
#[derive(Debug, Clone, Default)]
pub(crate) struct Repeats {
    /// Keys that repeat on either side, and that this side has.
    pub keys: [u64; 2],
    /// Those keys that both sides have.
    pub shared_keys: u64,
    /// Rows whose key repeats on their own side.
    pub rows: [u64; 2],
    /// Rows whose key repeats, and is on the other side too.
    pub with_partner: [u64; 2],
    /// Rows that are equal throughout to an earlier row of this side.
    pub copies: [u64; 2],
    /// Those of the copies that the other side has no equal left for.
    pub surplus: [u64; 2],
    /// The first of those.
    pub first: [Option<Vec<u8>>; 2],
}

impl Repeats {
    /// Counts a key that repeats, given its rows on each side.
    pub(crate) fn add_key(&mut self, rows: [u64; 2]) {
        let is_shared = rows.iter().all(|&rows| rows > 0);
        self.shared_keys += u64::from(is_shared);
        for (side, rows) in rows.into_iter().enumerate() {
            self.keys[side] += u64::from(rows > 0);
            self.rows[side] += if rows > 1 { rows } else { 0 };
            self.with_partner[side] += if is_shared { rows } else { 0 };
        }
    }

    /// `later` comes after this in key order.
    pub(crate) fn add(&mut self, later: &Self) {
        self.shared_keys += later.shared_keys;
        for side in 0..2 {
            self.keys[side] += later.keys[side];
            self.rows[side] += later.rows[side];
            self.with_partner[side] += later.with_partner[side];
            self.copies[side] += later.copies[side];
            self.surplus[side] += later.surplus[side];
            self.first[side] = self.first[side].take().or_else(|| later.first[side].clone());
        }
    }
}

pub(super) fn explain(case: Case<'_>, side: Side, counts: &RowCounts, repeats: &Repeats) -> Option<RowCause> {
    let (at, rows) = (side.index(), repeats.surplus[side.index()]);
    let (fits, status) = if case.plan.key.is_empty() {
        // Rows of a few small values repeat by nature, so the copies must account for nearly all.
        (rows * 10 >= [counts.only_a, counts.only_b][at] * 9, only_in(side))
    } else {
        let beyond_first = [counts.duplicate_a, counts.duplicate_b][at] - repeats.keys[at];
        (repeats.copies[at] == beyond_first, [Status::DuplicateA, Status::DuplicateB][at])
    };
    let both_repeat = repeats.copies[1 - at] * 2 > repeats.copies[at];
    let first = repeats.first[at].as_ref().filter(|_| fits && !both_repeat)?;
    Some(RowCause {
        side,
        kind: RowCauseKind::DoubleLoad,
        column: None,
        rows,
        detail: "exact copies of other rows: loaded twice?".to_owned(),
        example: example(case, status, EncodedRow(first)),
        accept: None,
        estimated: false,
    })
}
