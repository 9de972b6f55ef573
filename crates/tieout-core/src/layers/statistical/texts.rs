//! Checks on columns of text.

use super::moved_rate;
use crate::layers::Pair;
use crate::layers::check::{Check, exceeds, rate};
use crate::profile::Measured;
use crate::words::{percent, thousands};
use crate::{Anomaly, Severity};

pub(super) const CHECKS: &[Check] = &[DISTINCT_COUNT, MEAN_LENGTH, EMPTY_STRINGS, TOP_VALUES];

const DISTINCT_COUNT: Check = Check {
    name: "distinct-count",
    reference: "The number of different texts moved by over 10%. Columns whose values are all different on both sides are exempt: that is the row count.",
};
const MEAN_LENGTH: Check = Check {
    name: "mean-length",
    reference: "The mean length of the texts moved by over one character and over 10%.",
};
const EMPTY_STRINGS: Check = Check {
    name: "empty-strings",
    reference: "The share of empty strings, which are not NULLs, moved by over 1 percentage point.",
};
const TOP_VALUES: Check = Check {
    name: "top-values",
    reference: "The ten commonest values of the two sides overlap by under 50%. A value that is nearly as common on the other side counts as shared, so ties raise nothing.",
};

pub(super) fn run(pair: &Pair) -> impl Iterator<Item = Anomaly> {
    let empty = moved_rate(
        &EMPTY_STRINGS,
        pair,
        ("empty", "empty strings"),
        pair.sides().map(|side| side.counts.empty),
        0.01,
    );
    [
        distinct_count(pair),
        mean_length(pair),
        empty.map(|found| found.facts("null_count", pair.sides().map(|side| side.counts.nulls))),
        top_values(pair),
    ]
    .into_iter()
    .flatten()
}

fn distinct_count(pair: &Pair) -> Option<Anomaly> {
    let [a, b] = pair.sides().map(|side| side.profile.distinct);
    let are_all_distinct =
        pair.sides().iter().all(|side| side.values.first().is_some_and(|(_, count)| *count == 1));
    let (change, about) =
        (rate(a.abs_diff(b), a), if pair.a.is_exact && pair.b.is_exact { "" } else { "about " });
    let found = DISTINCT_COUNT.found(
        Severity::Info,
        &pair.label,
        format!(
            "the number of different values went from {about}{} to {about}{}",
            thousands(a),
            thousands(b)
        ),
    );
    (exceeds(change, 0.1) && !are_all_distinct).then(|| {
        found.facts("distinct", [a, b]).fact("delta_pct", change).fact("approximate", !about.is_empty())
    })
}

fn mean_length(pair: &Pair) -> Option<Anomaly> {
    let (a, b) = (pair.a.profile.mean_length?, pair.b.profile.mean_length?);
    let found = MEAN_LENGTH.found(
        Severity::Info,
        &pair.label,
        format!("the mean length went from {a:.1} to {b:.1} characters"),
    );
    // A respelled date is longer or shorter, and has its own finding.
    let are_texts = pair.sides().iter().all(|side| side.counts.texts > 0);
    (exceeds((a - b).abs(), (a * 0.1).max(1.0)) && are_texts).then(|| found.facts("avg_len", [a, b]))
}

fn top_values(pair: &Pair) -> Option<Anomaly> {
    let top = |side: &'_ Measured| side.profile.top_values.len();
    // Whether one of `ours` is common among `theirs`, or too rare for its absence to mean anything.
    let shared = |ours: &Measured, theirs: &Measured| {
        let holds_up = |(value, count): &&(_, u64)| {
            let found = theirs.values.iter().position(|(other, _)| other == value);
            let expected = *count as f64 * rate(theirs.counted(), ours.counted());
            let seen = found.map_or(0.0, |position| theirs.values[position].1 as f64);
            let is_by_chance =
                (expected - seen) < 3.0 * expected.sqrt() && rate(*count, ours.counted()) < 0.05;
            found.is_some_and(|position| position < top(theirs)) || seen * 2.0 >= expected || is_by_chance
        };
        ours.values[..top(ours)].iter().filter(holds_up).count()
    };
    let common = (shared(&pair.a, &pair.b) + shared(&pair.b, &pair.a)) as f64 / 2.0;
    let overlap = common / ((top(&pair.a) + top(&pair.b)) as f64 - common);
    let names =
        pair.sides().map(|side| side.profile.top_values.iter().map(|top| &top.value).collect::<Vec<_>>());
    let found = TOP_VALUES.found(
        Severity::Warning,
        &pair.label,
        format!("the commonest values changed, and overlap by {}", percent(overlap)),
    );
    (exceeds(0.5, overlap) && top(&pair.a) > 0).then(|| found.values("top10", names).fact("overlap", overlap))
}
