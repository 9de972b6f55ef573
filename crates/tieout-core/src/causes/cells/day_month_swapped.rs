//! `day_month_swapped`: 3 April for 4 March.

use super::hypothesis::{Change, Context, Counts, Family, Hypothesis, Proof, one};
use crate::CauseKind;
use crate::value::Value;
use crate::value::time::{DAY, date_from_days};

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::DayMonthSwapped,
    reference: "b's day is a's month and b's month is a's day. Usually DD/MM read as MM/DD, which goes unnoticed \
                because only the first twelve days of a month can be misread.",
    proof: Proof::BeyondChance,
    propose: |_, _| one(DayMonthSwapped),
};

struct DayMonthSwapped;

impl Hypothesis for DayMonthSwapped {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        let [Value::Instant(a), Value::Instant(b)] = change.values else { return None };
        let [(year, month, day), other] = [a, b].map(|nanos| date_from_days(nanos.div_euclid(DAY) as i64));
        (other == (year, day, month) && (a - b) % DAY == 0).then_some(0)
    }

    fn describe(&self, _: Counts<'_>, _: &Context<'_>) -> String {
        "day and month were swapped".to_owned()
    }
}
