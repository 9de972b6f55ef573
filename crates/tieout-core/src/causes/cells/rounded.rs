//! `rounded`: b is the nearest number with fewer places.

use super::hypothesis::{Change, Context, Counts, Family, Hypothesis, Proof, each, likeliest};
use crate::CauseKind;
use crate::causes::remedy::Remedy;
use crate::value::{Number, Rounding};
use crate::words::counted;

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::Rounded,
    reference: "b is a rounded to a fixed number of places. Where exact halves occur, the report says whether they \
                went up or to even. Usually a DECIMAL column with a smaller scale, or an export that writes what is displayed.",
    proof: Proof::BeyondChance,
    propose: |changes, _| each(kept_places(changes).map(Rounded)),
};

struct Rounded(i32);

const NO_HALF: usize = 0;
const HALF_UP: usize = 1;
const HALF_EVEN: usize = 2;
const HALF_DOWN: usize = 3;

/// The numbers of places that b most often has where a has more.
pub(super) fn kept_places(changes: &[&Change<'_>]) -> impl Iterator<Item = i32> {
    let mut places: Vec<_> = likeliest(
        changes
            .iter()
            .filter_map(|change| change.numbers())
            .filter(|[a, b]| a.places() > b.places())
            .map(|[_, b]| b.places()),
    )
    .collect();
    // 1200.004 became 1200.00, not a round hundred: of two that explain as much, the milder.
    let written =
        changes.first().and_then(|change| Some(change.cells[1].shown()?.split_once('.')?.1.len() as i32));
    places.extend(written.or(Some(0)).filter(|written| !places.contains(written) && !places.is_empty()));
    places.sort_unstable_by_key(|&places| std::cmp::Reverse(places));
    places.into_iter()
}

/// `2 places`, `whole numbers`, `multiples of 100`.
pub(super) fn precision(places: i32) -> String {
    match places {
        1.. => counted(places as u64, "place"),
        0 => "whole numbers".to_owned(),
        _ => format!("multiples of {}", Number::new(1, -places)),
    }
}

impl Hypothesis for Rounded {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        let [a, b] = change
            .numbers()
            .filter(|[a, b]| a.places() > self.0 && (b.places() <= self.0 || **b == Number::ZERO))?;
        match [Rounding::HalfUp, Rounding::HalfEven].map(|rounding| a.round(self.0, rounding) == *b) {
            [true, true] => Some(NO_HALF),
            [true, false] => Some(HALF_UP),
            [false, true] => Some(HALF_EVEN),
            // A binary float holds 2.675 as a little less, and so rounds it down.
            [false, false] => (b.minus(a).abs() == self.half()).then_some(HALF_DOWN),
        }
    }

    fn describe(&self, cells: Counts<'_>, _: &Context<'_>) -> String {
        let halves = match [HALF_UP, HALF_EVEN, HALF_DOWN].map(|variant| cells.any(variant)) {
            [false, false, false] => "",
            [true, false, false] => ", half up",
            [false, true, false] => ", half to even",
            _ => ", halves either way",
        };
        format!("rounded to {}{halves}", precision(self.0))
    }

    fn remedies(&self, _: &[&Change<'_>], context: &Context<'_>) -> Vec<Remedy> {
        vec![Remedy::within(context.column(), self.half())]
    }
}

impl Rounded {
    fn half(&self) -> Number {
        Number::new(5, -self.0 - 1)
    }
}
