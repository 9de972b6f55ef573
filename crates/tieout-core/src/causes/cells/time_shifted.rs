//! `time_shifted`: b is a at a constant distance, or at one that follows summer time.

use super::hypothesis::{
    Change, Context, Counts, Family, Hypotheses, Hypothesis, Proof, commonest, each, outstanding,
};
use crate::causes::remedy::Remedy;
use crate::equality::Rule;
use crate::value::time::{DAY, HOUR, MINUTE, date_from_days, in_words};
use crate::value::{Cell, Value};
use crate::{CauseKind, Side};

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::TimeShifted,
    reference: "b is a moved by one length of time, or by two an hour apart that take turns with the seasons. \
                Usually local time stored as if it were UTC; a date that is one day off is often midnight in another zone.",
    proof: Proof::BeyondRedraws,
    propose,
};

/// One zone for each common pair of offset and summer-time rule.
const ZONES: [&str; 17] = [
    "Europe/London",
    "Europe/Paris",
    "Europe/Athens",
    "America/New_York",
    "America/Chicago",
    "America/Denver",
    "America/Los_Angeles",
    "America/Anchorage",
    "America/Halifax",
    "America/St_Johns",
    "America/Santiago",
    "Australia/Sydney",
    "Australia/Adelaide",
    "Pacific/Auckland",
    "Asia/Jerusalem",
    "Africa/Cairo",
    "Atlantic/Azores",
];
const WIDEST_ZONE: i128 = 26 * HOUR;

struct TimeShifted {
    /// The smaller, if there are two.
    shift: i128,
    seasonal: bool,
}

fn shift(change: &Change<'_>) -> Option<i128> {
    change.times().map(|[a, b]| b - a)
}

fn could_be_zone(shift: i128) -> bool {
    shift % (15 * MINUTE) == 0 && shift.abs() <= WIDEST_ZONE
}

fn propose(changes: &[&Change<'_>], _: &Context<'_>) -> Hypotheses {
    let counts = commonest(changes.iter().filter_map(|change| shift(change)));
    let count_of = |wanted| counts.iter().find(|(shift, _)| *shift == wanted).map_or(0, |(_, count)| *count);
    let constant =
        outstanding(&counts, changes.len()).filter(|&&(shift, count)| count_of(-shift) * 5 <= count);
    let mut found: Vec<_> = constant.map(|&(shift, _)| TimeShifted { shift, seasonal: false }).collect();
    if let Some(&(commonest, _)) = counts.first().filter(|(shift, _)| could_be_zone(*shift)) {
        let shift = if count_of(commonest - HOUR) > count_of(commonest + HOUR) {
            commonest - HOUR
        } else {
            commonest
        };
        let (both, third) =
            (count_of(shift) + count_of(shift + HOUR), counts.get(2).map_or(1, |(_, count)| *count));
        let seasonal = TimeShifted { shift, seasonal: true };
        if count_of(shift).min(count_of(shift + HOUR)) >= third
            && both >= 4 * third + 2
            && seasonal.follows_seasons(changes)
        {
            found.push(seasonal);
        }
    }
    each(found)
}

impl TimeShifted {
    /// Whether each month has one of the two shifts, but for the few in which clocks change.
    fn follows_seasons(&self, changes: &[&Change<'_>]) -> bool {
        let mut by_month = [[0; 2]; 12];
        for (change, variant) in changes.iter().filter_map(|change| Some((change, self.explains(change)?))) {
            let Value::Instant(at) = change.values[0] else { return false };
            by_month[date_from_days(at.div_euclid(DAY) as i64).1 as usize - 1][variant] += 1;
        }
        let clocks_change = |month: usize| [3, 4, 9, 10, 11].contains(&(month + 1));
        by_month
            .iter()
            .enumerate()
            .all(|(month, &[one, other])| clocks_change(month) || one.min(other) * 20 <= one + other)
    }

    /// A zone applies to a whole side, so it must not upset any time that agrees now.
    fn zone_remedy(&self, changes: &[&Change<'_>], context: &Context<'_>) -> Option<Remedy> {
        let (case, column) = (context.case, context.column());
        let has_clock = |rule: &Rule, cell: Cell<'_>| {
            matches!(rule.read(Side::A, cell).value, Value::Instant(_)) && cell.to_string().contains(':')
        };
        let has_agreeing_clock = |other: usize| {
            let rule = &case.plan.columns[other].value_rule;
            let [a, b] = Side::BOTH.map(|side| case.paired_cells(side, other));
            a.zip(b)
                .take(256)
                .any(|(a, b)| (has_clock(rule, a) || has_clock(rule, b)) && rule.accepts([a, b]))
        };
        // A column of plain dates is exempt from zones, so the flag would do nothing for it.
        let is_timed = |side: Side| {
            changes.iter().any(|change| change.times().is_some_and(|times| times[side.index()] % DAY != 0))
        };
        let zone_is_set = case.plan.columns.iter().any(|column| column.rule.zones != <[_; 2]>::default());
        if !could_be_zone(self.shift) || !Side::BOTH.into_iter().all(is_timed) || zone_is_set {
            return None;
        }
        if (0..case.plan.columns.len()).any(|other| other != context.position && has_agreeing_clock(other)) {
            return None;
        }
        let offset = |shift: i128| {
            format!(
                "{}{:02}:{:02}",
                if shift < 0 { '-' } else { '+' },
                shift.abs() / HOUR,
                shift.abs() % HOUR / MINUTE
            )
        };
        let fixed = [(Side::B, offset(self.shift)), (Side::A, offset(-self.shift))];
        let named = [Side::B, Side::A].into_iter().flat_map(|side| ZONES.map(|zone| (side, zone.to_owned())));
        fixed.into_iter().chain(named).filter_map(|(side, zone)| Remedy::in_zone(column, side, &zone)).find(
            |remedy| {
                changes.iter().all(|change| remedy.rule.accepts(change.cells)) && context.is_harmless(remedy)
            },
        )
    }
}

impl Hypothesis for TimeShifted {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        match shift(change)? - self.shift {
            0 => Some(0),
            HOUR if self.seasonal => Some(1),
            _ => None,
        }
    }

    fn describe(&self, _: Counts<'_>, context: &Context<'_>) -> String {
        if self.seasonal {
            return format!(
                "shifted by {} or {}, as by a time zone with summer time",
                in_words(self.shift),
                in_words(self.shift + HOUR)
            );
        }
        let is_zone = could_be_zone(self.shift) && self.shift.abs() <= 14 * HOUR;
        if !is_zone && !context.case.show_values {
            return "shifted by a constant".to_owned();
        }
        format!("shifted by {}{}", in_words(self.shift), if is_zone { ", as by a time zone" } else { "" })
    }

    fn remedies(&self, changes: &[&Change<'_>], context: &Context<'_>) -> Vec<Remedy> {
        let widest = self.shift.abs().max((self.shift + i128::from(self.seasonal) * HOUR).abs());
        self.zone_remedy(changes, context)
            .into_iter()
            .chain([Remedy {
                shows_values: !could_be_zone(self.shift),
                ..Remedy::within_time(context.column(), widest)
            }])
            .collect()
    }
}
