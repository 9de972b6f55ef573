//! `time_truncated`: a time that lost its smaller units.

use super::hypothesis::{Change, Context, Counts, Family, Hypotheses, Hypothesis, Proof, each, likeliest};
use crate::CauseKind;
use crate::causes::remedy::Remedy;
use crate::value::time::{DAY, HOUR, MINUTE, SECOND};

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::TimeTruncated,
    reference: "b is a cut or rounded to a coarser unit of time. Usually a timestamp column of lower precision, \
                a DATE in place of a timestamp, or an export format without fractions of a second.",
    proof: Proof::BeyondChance,
    propose,
};

/// Coarsest first.
const UNITS: [(i128, &str); 11] = [
    (DAY, "the day"),
    (HOUR, "the hour"),
    (MINUTE, "the minute"),
    (SECOND, "the second"),
    (100_000_000, "a tenth of a second"),
    (10_000_000, "a hundredth of a second"),
    (1_000_000, "the millisecond"),
    (100_000, "100 microseconds"),
    (10_000, "10 microseconds"),
    (1_000, "the microsecond"),
    (100, "100 nanoseconds"),
];

struct TimeTruncated {
    unit: (i128, &'static str),
    rounds: bool,
}

fn propose(changes: &[&Change<'_>], _: &Context<'_>) -> Hypotheses {
    let kept_unit = |[a, b]: [i128; 2]| {
        UNITS.into_iter().find(|(unit, _)| b % unit == 0).filter(|(unit, _)| (a - b).abs() < *unit)
    };
    let units = likeliest(changes.iter().filter_map(|change| kept_unit(change.times()?)));
    each(units.flat_map(|unit| [false, true].map(|rounds| TimeTruncated { unit, rounds })))
}

impl Hypothesis for TimeTruncated {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        let ([a, b], unit) = (change.times()?, self.unit.0);
        let fits = if self.rounds {
            (a - b).abs() * 2 <= unit
        } else {
            (0..unit).contains(&(a - b)) || a - a % unit == b
        };
        (fits && b % unit == 0).then_some(0)
    }

    fn describe(&self, _: Counts<'_>, _: &Context<'_>) -> String {
        format!("{} to {}", if self.rounds { "rounded" } else { "cut" }, self.unit.1)
    }

    fn remedies(&self, _: &[&Change<'_>], context: &Context<'_>) -> Vec<Remedy> {
        vec![Remedy::within_time(context.column(), if self.rounds { self.unit.0 / 2 } else { self.unit.0 })]
    }
}
