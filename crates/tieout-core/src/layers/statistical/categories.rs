//! Checks on columns with few values.

use super::numbers::drifted;
use crate::layers::Pair;
use crate::layers::check::{Check, exceeds, rate};
use crate::profile::Measured;
use crate::value::Value;
use crate::words::{counted, listed, percent, shorten};
use crate::{Anomaly, Severity};

pub(super) const CHECKS: &[Check] = &[NEW_CATEGORIES, VANISHED_CATEGORIES, TRUE_RATE];

const NEW_CATEGORIES: Check = Check {
    name: "new-categories",
    reference: "a has at most 50 recurring values in this column, and b has some that a never has.",
};
const VANISHED_CATEGORIES: Check = Check {
    name: "vanished-categories",
    reference: "a has at most 50 recurring values in this column, and b lacks some. Only for information if b would be expected to have fewer than five rows of them.",
};
const TRUE_RATE: Check = Check {
    name: "true-rate",
    reference: "The share of true among a boolean column's values moved by over 5 percentage points. A warning if by over 20.",
};

const LISTED: usize = 20;

pub(super) fn run(pair: &Pair) -> impl Iterator<Item = Anomaly> {
    let checks = [new, vanished, drift];
    checks.into_iter().filter(|_| pair.a.is_categorical()).filter_map(|check| check(pair))
}

fn count_of(side: &Measured, value: &Value<'_>) -> u64 {
    side.values.iter().find(|(known, _)| known == value).map_or(0, |(_, count)| *count)
}

/// The values of `ours` that `theirs` lacks, and the rows that have them.
fn lacking(ours: &Measured, theirs: &Measured) -> (Vec<String>, u64) {
    let lacking = ours.values.iter().filter(|(value, _)| count_of(theirs, value) == 0);
    (lacking.clone().map(|(value, _)| value.to_string()).collect(), lacking.map(|(_, count)| count).sum())
}

fn with_values(found: Anomaly, name: &str, values: &[String]) -> Anomaly {
    let quoted = listed(values.iter().map(|value| format!("\"{}\"", shorten(value, 40))), 5);
    found
        .fact(&format!("{name}_count"), values.len())
        .value(&format!("{name}_values"), &values[..values.len().min(LISTED)])
        .quoting(quoted)
}

fn new(pair: &Pair) -> Option<Anomaly> {
    let (values, rows) = lacking(&pair.b, &pair.a);
    let at_least = if pair.b.is_exact { "" } else { "at least " };
    let message = format!(
        "b has {at_least}{} that a never has, in {} of b's cells",
        counted(values.len() as u64, "value"),
        percent(rate(rows, pair.b.counted()))
    );
    (rows > 0)
        .then(|| with_values(NEW_CATEGORIES.found(Severity::Warning, &pair.label, message), "new", &values))
}

fn vanished(pair: &Pair) -> Option<Anomaly> {
    let (values, rows) = lacking(&pair.a, &pair.b);
    let severity = if rate(rows, pair.a.counted()) * pair.b.counted() as f64 >= 5.0 {
        Severity::Warning
    } else {
        Severity::Info
    };
    let message = format!(
        "b lacks {} that a has in {} of a's cells",
        counted(values.len() as u64, "value"),
        percent(rate(rows, pair.a.counted()))
    );
    (rows > 0 && pair.b.is_exact)
        .then(|| with_values(VANISHED_CATEGORIES.found(severity, &pair.label, message), "vanished", &values))
}

/// Among the categories that both sides have; the others have findings of their own.
fn drift(pair: &Pair) -> Option<Anomaly> {
    let shared: Vec<_> = pair
        .a
        .values
        .iter()
        .map(|(value, count)| [*count, count_of(&pair.b, value)].map(|count| count as f64))
        .filter(|[_, b]| *b > 0.0)
        .collect();
    let [n, m] = [0, 1].map(|side| shared.iter().map(|counts| counts[side]).sum::<f64>());
    let index: f64 = shared.iter().map(|[a, b]| (b / m - a / n) * ((b / m) / (a / n)).ln()).sum();
    // By chance alone, the scaled index follows a chi-squared distribution.
    let freedom = shared.len() as f64 - 1.0;
    let is_real =
        exceeds(index, 0.25) && index * n * m / (n + m) > freedom + 4.0 * (2.0 * freedom).sqrt() + 4.0;
    is_real.then(|| drifted(pair, "PSI", "psi", index))
}

pub(super) fn true_rate(pair: &Pair) -> Option<Anomaly> {
    let is_true = |value: &Value<'_>| value.to_string().eq_ignore_ascii_case("true");
    let [a, b] = pair.sides().map(|side| {
        rate(
            side.values.iter().filter(|(value, _)| is_true(value)).map(|(_, count)| count).sum(),
            side.counted(),
        )
    });
    let severity = if exceeds((a - b).abs(), 0.2) { Severity::Warning } else { Severity::Info };
    let found = TRUE_RATE.found(
        severity,
        &pair.label,
        format!("the share of true went from {} to {}", percent(a), percent(b)),
    );
    exceeds((a - b).abs(), 0.05).then(|| found.facts("true_rate", [a, b]))
}
