//! `truncated`: b is a with its last places cut off.

use super::hypothesis::{Change, Context, Counts, Family, Hypothesis, Proof, each};
use super::rounded::{kept_places, precision};
use crate::CauseKind;
use crate::causes::remedy::Remedy;
use crate::value::{Number, Rounding};

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::Truncated,
    reference: "b is a with the digits past a fixed place cut off, not rounded. Usually a cast to an integer, \
                a TRUNC or FLOOR, or a fixed-width field.",
    proof: Proof::BeyondChance,
    propose: |changes, context| each(kept_places(changes, context).into_iter().map(Truncated)),
};

struct Truncated(i32);

impl Hypothesis for Truncated {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        let [a, b] = change.numbers().filter(|[a, _]| a.places() > self.0)?;
        let cut = a.round(self.0, Rounding::TowardZero);
        if cut == *b { Some(0) } else { (a.is_negative() && cut.minus(&self.unit()) == *b).then_some(1) }
    }

    fn describe(&self, cells: Counts<'_>, _: &Context<'_>) -> String {
        format!("cut to {}{}", precision(self.0), if cells.any(1) { ", negatives downward" } else { "" })
    }

    fn remedies(&self, _: &[&Change<'_>], context: &Context<'_>) -> Vec<Remedy> {
        vec![Remedy::within(context.column(), self.unit())]
    }
}

impl Truncated {
    fn unit(&self) -> Number {
        Number::new(1, -self.0)
    }
}
