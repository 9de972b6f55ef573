//! `sign_flipped`: the same amount with the other sign.

use super::hypothesis::{Change, Context, Counts, Family, Hypothesis, Proof, one};
use crate::CauseKind;

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::SignFlipped,
    reference: "b is a with the other sign. Usually debits and credits by opposite conventions, or an ABS in the load.",
    proof: Proof::BeyondChance,
    propose: |_, _| one(SignFlipped),
};

struct SignFlipped;

impl Hypothesis for SignFlipped {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        change.numbers().filter(|[a, b]| a.negated() == **b).map(|[a, _]| usize::from(a.is_negative()))
    }

    fn describe(&self, cells: Counts<'_>, _: &Context<'_>) -> String {
        if cells.any(0) { "the sign was flipped" } else { "the sign was flipped: negatives became positive" }
            .to_owned()
    }
}
