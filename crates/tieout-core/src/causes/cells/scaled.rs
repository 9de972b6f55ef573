//! `scaled`: b is a times a constant.

use super::hypothesis::{
    Change, Context, Counts, Family, Hypotheses, Hypothesis, Proof, commonest, each, outstanding, start_apart,
};
use crate::CauseKind;
use crate::value::Number;

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::Scaled,
    reference: "b is a multiplied or divided by one constant, perhaps rounded afterwards. Usually another unit: \
                cents for euros, a percentage for a fraction, grams for kilograms.",
    proof: Proof::BeyondChance,
    propose,
};

/// Factors are guessed from this many changes, since each guess takes several tries.
const GUESSES: usize = 256;
const FACTOR_DIGITS: usize = 6;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Scaled {
    factor: Number,
    divides: bool,
}

fn propose(changes: &[&Change<'_>], _: &Context<'_>) -> Hypotheses {
    let some = &changes[..changes.len().min(GUESSES)];
    let counts = commonest(some.iter().filter_map(|change| simplest_factor(change)));
    let fits_several = |scaled: &Scaled| {
        start_apart(changes.iter().copied().filter(|change| scaled.explains(change).is_some()))
    };
    // A moved decimal point is telling even in one cell. Any other factor fits one cell by definition.
    let powers_of_ten = counts.iter().take(3).filter(|(scaled, _)| {
        matches!(scaled.factor, Number::Small { digits: 1, .. })
            && (fits_several(scaled) || changes.len() == 1)
    });
    let others =
        outstanding(&counts, some.len()).filter(|(scaled, count)| *count >= 3 && fits_several(scaled));
    each(powers_of_ten.chain(others).map(|(scaled, _)| scaled.clone()))
}

/// The factor of fewest digits that takes a to b.
fn simplest_factor(change: &Change<'_>) -> Option<Scaled> {
    let [a, b] = change.numbers()?.map(Number::to_f64);
    let ratios =
        if b.abs() >= a.abs() { [(b / a, false), (a / b, true)] } else { [(a / b, true), (b / a, false)] };
    let guesses = (0..FACTOR_DIGITS).flat_map(|digits| {
        ratios.map(|(ratio, divides)| {
            Some(Scaled { factor: Number::parse(&format!("{ratio:.digits$e}"))?, divides })
        })
    });
    guesses.flatten().find(|scaled| {
        scaled.factor.is_finite()
            && scaled.factor.abs() != Number::new(1, 0)
            && scaled.explains(change).is_some()
    })
}

impl Hypothesis for Scaled {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        let [a, b] = change.numbers().filter(|numbers| !numbers.contains(&&Number::ZERO))?;
        let expected =
            if self.divides { a.to_f64() / self.factor.to_f64() } else { a.to_f64() * self.factor.to_f64() };
        let miss = (expected - b.to_f64()).abs();
        if miss <= expected.abs() * 1e-14 {
            return Some(0);
        }
        // With fewer digits than three, rounding would excuse almost any factor.
        let places = b.places().max(0);
        (b.significant_digits() - b.places() + places >= 3 && miss <= 0.500_001 * 10f64.powi(-places))
            .then_some(1)
    }

    fn describe(&self, cells: Counts<'_>, context: &Context<'_>) -> String {
        if !context.case.show_values {
            return "scaled by a constant".to_owned();
        }

        format!(
            "scaled {}{}{}",
            if self.divides { "÷" } else { "×" },
            self.factor,
            if cells.any(1) { ", then rounded" } else { "" }
        )
    }
}
