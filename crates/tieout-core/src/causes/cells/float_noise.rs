//! `float_noise`: a number that went through a binary float.

use super::hypothesis::{Change, Context, Counts, Family, Hypothesis, Proof, one};
use crate::CauseKind;
use crate::causes::remedy::Remedy;
use crate::value::{Number, Rounding};

const REFERENCE: &str = "The two differ only by what a 32- or 64-bit binary float cannot hold, as 0.1 and 0.10000000149 do. \
                         Usually a REAL or FLOAT column, or sums done in floating point.";

/// Nothing but a float makes so small a difference. It still competes, so that an offset of 1 in
/// numbers of nineteen digits is called an offset.
pub(super) const DOUBLE: Family = Family {
    kind: CauseKind::FloatNoise,
    reference: REFERENCE,
    proof: Proof::InProposal,
    propose: |_, _| one(Width::Double),
};

pub(super) const SINGLE: Family = Family {
    kind: CauseKind::FloatNoise,
    reference: REFERENCE,
    proof: Proof::BeyondChance,
    propose: |_, _| one(Width::Single),
};

enum Width {
    Single,
    Double,
}

impl Hypothesis for Width {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        let numbers = change.numbers()?;
        let [a, b] = numbers.map(Number::to_f64);
        let fits = match self {
            Self::Single => {
                a as f32 == b as f32
                    && (a as f32).is_normal()
                    && numbers.iter().any(|number| is_written_single(number, a as f32))
            }
            // Whole numbers are not summed with error; they only lose digits past 2^53.
            Self::Double if numbers.iter().all(|number| number.places() <= 0) => {
                a == b
                    && numbers.iter().any(|&number| {
                        *number == Number::from_f64(a)
                            || Number::parse(&format!("{a:.0}")).as_ref() == Some(number)
                    })
            }
            Self::Double => {
                (a - b).abs() <= a.abs() * 1e-14
                    && a.is_normal()
                    && numbers.iter().any(|number| number.significant_digits() <= 17)
            }
        };
        fits.then_some(0)
    }

    fn describe(&self, _: Counts<'_>, _: &Context<'_>) -> String {
        format!("went through a {}-bit float", if matches!(self, Self::Single) { 32 } else { 64 })
    }

    fn remedies(&self, _: &[&Change<'_>], context: &Context<'_>) -> Vec<Remedy> {
        let share = if matches!(self, Self::Single) { Number::new(2, -7) } else { Number::new(2, -14) };
        vec![Remedy::within_share(context.column(), share)]
    }
}

/// Whether `number` is how `single` gets written: in its shortest form, or with more of its digits.
fn is_written_single(number: &Number, single: f32) -> bool {
    let widened = Number::from_f64(single.into());
    let digits = number.significant_digits();
    (digits >= 6 && *number == Number::from_f32(single))
        || (digits >= 8 && widened.round(number.places(), Rounding::HalfEven) == *number)
        || (digits >= 8 && number.to_f64() == f64::from(single))
}
