//! Checks on columns of dates and times.

use std::collections::BTreeMap;

use crate::layers::Pair;
use crate::layers::check::{Check, rate};
use crate::profile::Measured;
use crate::value::Value;
use crate::value::time::{DAY, in_words};
use crate::{Anomaly, Severity, Side};

pub(super) const CHECKS: &[Check] = &[DATE_GAP];

const DATE_GAP: Check = Check {
    name: "date-gap",
    reference: "A regular series of dates skips at least one step on one side, where the other side has dates or never skips as many. Gaps that both sides have, such as weekends, raise nothing. The five longest are reported.",
};

const MOST_GAPS: usize = 5;
/// Two of these fit into any two months.
const MONTH: i128 = 29 * DAY;

pub(super) fn gaps(pair: &Pair) -> Vec<Anomaly> {
    let mut gaps: Vec<_> = Side::BOTH
        .into_iter()
        .flat_map(|side| gaps_on(pair, side).into_iter().map(move |gap| (side, gap)))
        .collect();
    gaps.sort_by_key(|(_, (start, end, _))| start - end);
    let finding = |(side, (start, end, cadence)): (Side, (i128, i128, i128))| {
        let [from, to] = [start, end].map(|nanos| Value::Instant(nanos).to_string());
        let [usual, length] =
            [cadence, end - start].map(|nanos| in_words(nanos).trim_start_matches('+').to_owned());
        let usual = if cadence == MONTH { "1 month".to_owned() } else { usual };
        DATE_GAP
            .found(
                Severity::Warning,
                &pair.label,
                format!("{side} has a gap of {length} where its usual step is {usual}"),
            )
            .quoting(format!("from {from} to {to}"))
            .fact("file", side)
            .value("start", from)
            .value("end", to)
            .fact("expected_delta", usual)
            .fact("gap_delta", length)
            .fact("multiple", (end - start) as f64 / cadence as f64)
    };
    gaps.into_iter().take(MOST_GAPS).map(finding).collect()
}

fn steps(timeline: &[(i128, u64)]) -> impl Iterator<Item = (i128, i128)> {
    timeline.windows(2).map(|ends| (ends[0].0, ends[1].0))
}

/// The commonest step, if the series keeps to it more often than not. Months count as one length.
fn cadence(timeline: &[(i128, u64)]) -> Option<i128> {
    let mut counts = BTreeMap::new();
    let length = |(start, end): (i128, i128)| {
        if (28 * DAY..=31 * DAY).contains(&(end - start)) { MONTH } else { end - start }
    };
    steps(timeline).for_each(|step| *counts.entry(length(step)).or_insert(0) += 1);
    let (step, count) = counts.into_iter().rev().max_by_key(|(_, count)| *count)?;
    (timeline.len() >= 3 && count * 2 >= timeline.len() - 1).then_some(step)
}

/// Each gap's ends, and the usual step.
fn gaps_on(pair: &Pair, side: Side) -> Vec<(i128, i128, i128)> {
    let (ours, theirs): (&Measured, &Measured) =
        (pair.sides()[side.index()], pair.sides()[side.other().index()]);
    let Some(cadence) = cadence(&ours.timeline) else { return Vec::new() };
    let their_longest = steps(&theirs.timeline).map(|(start, end)| end - start).max().unwrap_or(0);
    // A side with far fewer rows has gaps for that reason alone.
    let lost = 1.0 - rate(ours.present(), theirs.present()).min(1.0);
    let is_news = |&(start, end): &(i128, i128)| {
        let after_start = &theirs.timeline[theirs.timeline.partition_point(|(at, _)| *at <= start)..];
        let rows_inside: u64 = after_start.iter().take_while(|(at, _)| *at < end).map(|(_, rows)| rows).sum();
        let is_spanned = after_start.len() < theirs.timeline.len() && !after_start.is_empty();
        match rows_inside {
            0 => !is_spanned && side == Side::B && end - start > their_longest,
            rows => {
                lost <= 0.25
                    || rows * 2 >= theirs.present().saturating_sub(ours.present())
                    || lost.powf(rows as f64) * (ours.timeline.len() as f64) < 0.001
            }
        }
    };
    steps(&ours.timeline)
        .filter(|(start, end)| end - start >= 2 * cadence)
        .filter(is_news)
        .map(|(start, end)| (start, end, cadence))
        .collect()
}
