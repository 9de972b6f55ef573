//! `rounded`: b is the nearest number with fewer places.

use super::hypothesis::{Change, Context, Counts, Family, Hypothesis, Proof, each, likeliest};
use crate::causes::remedy::Remedy;
use crate::value::{Number, Rounding, Value};
use crate::words::counted;
use crate::{CauseKind, Side};

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::Rounded,
    reference: "b is a rounded to a fixed number of places or of significant digits. Where exact halves occur, the report says whether they \
                went up or to even. Usually a DECIMAL column with a smaller scale, or an export that writes what is displayed.",
    proof: Proof::BeyondChance,
    propose: |changes, context| {
        let by_digits =
            likeliest(changes.iter().filter_map(|change| Some(change.numbers()?[1].significant_digits())))
                .filter(|&digits| digits >= 2 && changes.len() >= 3);
        each(
            kept_places(changes, context)
                .into_iter()
                .map(Rounded::Places)
                .chain(by_digits.map(Rounded::Digits)),
        )
    },
};

enum Rounded {
    Places(i32),
    /// Significant digits, as `%g` keeps.
    Digits(i32),
}

const NO_HALF: usize = 0;
const HALF_UP: usize = 1;
const HALF_EVEN: usize = 2;
const HALF_DOWN: usize = 3;

/// The numbers of places that b most often has where a has more.
pub(super) fn kept_places(changes: &[&Change<'_>], context: &Context<'_>) -> Vec<i32> {
    let shortened =
        || changes.iter().filter_map(|change| change.numbers()).filter(|[a, b]| a.places() > b.places());
    let mut places: Vec<_> = likeliest(shortened().map(|[_, b]| b.places())).collect();
    // 1200.004 became 1200.00, not a round hundred: of two that explain as much, the milder.
    let written =
        changes.first().and_then(|change| Some(change.cells[1].shown()?.split_once('.')?.1.len() as i32));
    places.extend(written.into_iter().chain([0]).filter(|_| shortened().next().is_some()));
    places.sort_unstable_by_key(|&places| std::cmp::Reverse(places));
    places.dedup();
    // A round number is what people type. A cell or two show rounding only if no other escaped it.
    if shortened().nth(2).is_none() {
        let rule = &context.column().rule;
        let in_b = context.paired().filter_map(|[_, b]| {
            if let Value::Number(number) = rule.read(Side::B, b).value { Some(number.places()) } else { None }
        });
        let finest = in_b.max().unwrap_or(0).max(0);
        places.retain(|&places| places >= finest);
    }
    places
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
        let [a, b] = change.numbers()?;
        let places = match *self {
            Self::Places(places) => places,
            Self::Digits(digits) => digits - (a.significant_digits() - a.places()),
        };
        if a.places() <= places || (b.places() > places && *b != Number::ZERO) {
            return None;
        }
        match [Rounding::HalfUp, Rounding::HalfEven].map(|rounding| a.round(places, rounding) == *b) {
            [true, true] => Some(NO_HALF),
            [true, false] => Some(HALF_UP),
            [false, true] => Some(HALF_EVEN),
            // A binary float holds 2.675 as a little less, and so rounds it down.
            [false, false] => (b.minus(a).abs() == half(places)).then_some(HALF_DOWN),
        }
    }

    fn describe(&self, cells: Counts<'_>, _: &Context<'_>) -> String {
        let halves = match [HALF_UP, HALF_EVEN, HALF_DOWN].map(|variant| cells.any(variant)) {
            [false, false, false] => "",
            [true, false, false] => ", half up",
            [false, true, false] => ", half to even",
            _ => ", halves either way",
        };
        match *self {
            Self::Places(places) => format!("rounded to {}{halves}", precision(places)),
            Self::Digits(digits) => format!("rounded to {digits} significant digits{halves}"),
        }
    }

    fn remedies(&self, _: &[&Change<'_>], context: &Context<'_>) -> Vec<Remedy> {
        vec![match *self {
            Self::Places(places) => Remedy::within(context.column(), half(places)),
            Self::Digits(digits) => Remedy::within_share(context.column(), half(digits - 1)),
        }]
    }
}

/// Half a unit in the last of so many places.
fn half(places: i32) -> Number {
    Number::new(5, -places - 1)
}
