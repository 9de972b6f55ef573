//! Walks both sorted inputs in step, and sends each row to its file.

use std::cmp::Ordering;

use tieout_core::{Control, Result};

use super::assign::Edits;
use super::columns::Rule;
use super::outputs::{Kind, Outputs};
use super::row::Row;
use super::sorted::Sorted;

/// Keys between two looks at the cancel flag.
const STRIDE: u64 = 4096;

/// Returns the number of rows of each kind.
pub(super) fn merge(
    [old, new]: &mut [Sorted; 2],
    rules: &[Rule],
    edits: &mut Edits,
    outputs: &mut Outputs,
    control: &Control,
) -> Result<[u64; 5]> {
    let (mut counts, mut edited) = ([0; 5], Vec::new());
    for step in 0u64.. {
        if step.is_multiple_of(STRIDE) {
            control.check()?;
            control.advance(old.take_consumed() + new.take_consumed());
        }
        let mut emit = |kind: Kind, own: Row<'_>, other: Option<Row<'_>>| {
            counts[kind as usize] += 1;
            outputs.write(kind, edits.apply(kind, own, other, &mut edited)?)
        };
        let (was, now) = (old.peek(), new.peek());
        let order = was.zip(now).map_or(Ordering::Equal, |((was, _), (now, _))| was.cmp(now));
        let (was, now) = (
            was.filter(|_| order.is_le()).map(|(_, row)| row),
            now.filter(|_| order.is_ge()).map(|(_, row)| row),
        );
        match (was, now) {
            (None, None) => break,
            (Some(was), None) => emit(Kind::Delete, was, None)?,
            (None, Some(now)) => emit(Kind::Insert, now, None)?,
            (Some(was), Some(now)) if is_same(was, now, rules) => emit(Kind::Same, was, Some(now))?,
            (Some(was), Some(now)) => {
                emit(Kind::ChgOld, was, Some(now))?;
                emit(Kind::ChgNew, now, Some(was))?;
            }
        }
        let (took_old, took_new) = (was.is_some(), now.is_some());
        if took_old {
            old.advance()?;
        }
        if took_new {
            new.advance()?;
        }
    }
    Ok(counts)
}

#[inline]
fn is_same(was: Row<'_>, now: Row<'_>, rules: &[Rule]) -> bool {
    was == now
        || rules.iter().zip(was.fields().zip(now.fields())).all(|(rule, (was, now))| match *rule {
            Rule::Skip => true,
            Rule::Compare { null_is_empty } => was.equals(now, null_is_empty),
        })
}
