//! `offset`: b is a plus a constant.

use super::hypothesis::{
    Change, Context, Counts, Family, Hypotheses, Hypothesis, Proof, commonest, each, outstanding, start_apart,
};
use crate::CauseKind;
use crate::causes::remedy::Remedy;
use crate::value::{Number, Rounding};

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::Offset,
    reference: "b is a plus one constant, in several cells with different values. Usually a fee or a correction \
                applied on one side, or counting from 0 against counting from 1.",
    proof: Proof::BeyondRedraws,
    propose,
};

struct Offset(Number);

/// b − a, without the last digits if they are those of float arithmetic.
fn gap(change: &Change<'_>) -> Option<Number> {
    let [a, b] = change.numbers()?;
    let is_float = |number: &Number| (15..=17).contains(&number.significant_digits()) && number.places() > 0;
    let exact = b.minus(a);
    let magnitude = |number: &Number| number.significant_digits() - number.places();
    let gap = if is_float(a) || is_float(b) {
        exact.round(13 - magnitude(a).max(magnitude(b)), Rounding::HalfEven)
    } else {
        exact
    };
    (gap != Number::ZERO).then_some(gap)
}

fn propose(changes: &[&Change<'_>], context: &Context<'_>) -> Hypotheses {
    let gaps: Vec<_> = changes.iter().map(|change| gap(change)).collect();
    let counts = commonest(gaps.iter().flatten());
    let convinces = |(offset, count): &&(&Number, usize)| {
        let opposite =
            counts.iter().find(|(other, _)| **other == offset.negated()).map_or(0, |(_, count)| *count);
        let moved = || {
            changes
                .iter()
                .zip(&gaps)
                .filter(|(_, gap)| gap.as_ref() == Some(offset))
                .map(|(change, _)| *change)
        };
        // Among small numbers, a few random edits share a gap often enough.
        let are_large = || {
            moved()
                .filter_map(Change::numbers)
                .all(|numbers| numbers.iter().any(|number| number.significant_digits() >= 3))
        };
        let moves_all = *count >= 3 && *count == context.case.paired.rows;
        let is_telling = are_large() && (*count >= 3 || offset.significant_digits() >= 2);
        opposite * 5 <= *count && start_apart(moved()) && (*count >= 5 || is_telling || moves_all)
    };
    each(outstanding(&counts, changes.len()).filter(convinces).map(|(offset, _)| Offset((*offset).clone())))
}

impl Hypothesis for Offset {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        (gap(change)? == self.0).then_some(0)
    }

    fn describe(&self, _: Counts<'_>, context: &Context<'_>) -> String {
        match (context.case.show_values, self.0.is_negative()) {
            (false, _) => "offset by a constant".to_owned(),
            (true, negative) => format!("offset by {}{}", if negative { "" } else { "+" }, self.0),
        }
    }

    fn remedies(&self, _: &[&Change<'_>], context: &Context<'_>) -> Vec<Remedy> {
        let (exact, with_float_error) = (self.0.abs(), self.0.abs().times(&Number::new(10_001, -4)));
        [exact, with_float_error]
            .map(|amount| Remedy::within(context.column(), amount).showing_values())
            .into()
    }
}
