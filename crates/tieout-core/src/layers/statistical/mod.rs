//! The statistical layer: row counts, and how each column's values are distributed.

mod categories;
mod numbers;
mod texts;
mod times;

use super::check::{Check, exceeds, grade, rate};
use super::{Measurements, Pair, schema};
use crate::kernel::sounds_like_a_key;
use crate::words::{counted, percent, thousands};
use crate::{Anomaly, Category, Layer, Severity};

pub(super) const CHECKS: [&[Check]; 5] =
    [&[ROW_COUNT, RANGE], numbers::CHECKS, texts::CHECKS, categories::CHECKS, times::CHECKS];

const ROW_COUNT: Check =
    Check { name: "row-count", reference: "The number of rows moved by over 1%. Critical if by over 10%." };
const RANGE: Check = Check {
    name: "range",
    reference: "The lowest or the highest number or date is not the same on the two sides.",
};

pub(super) fn run(measured: &Measurements<'_>) -> Vec<Anomaly> {
    let mut found: Vec<_> = row_count(measured.rows).into_iter().collect();
    for pair in &measured.pairs {
        // One finding, in whichever of the two layers runs.
        found.extend(schema::null_rate(pair).filter(|_| !measured.checks.layers.contains(&Layer::Schema)));
        let both = |is: fn(&crate::profile::Measured) -> bool| {
            pair.sides().into_iter().all(|side| is(side) && side.present() > 0)
        };
        if both(|side| side.is_numeric()) {
            found.extend(range(pair).into_iter().chain(numbers::run(pair).filter(|_| !is_id(pair))));
        } else if both(|side| side.is_timed()) {
            found.extend(range(pair).into_iter().chain(times::gaps(pair)));
        } else if both(|side| side.profile.category == Category::Bool) {
            found.extend(categories::true_rate(pair));
        } else if both(|side| side.profile.category == Category::String) {
            found.extend(texts::run(pair).chain(categories::run(pair).filter(|_| !pair.is_key)));
        }
    }
    found
}

/// An id is a name that happens to be a number: its mean and spread say nothing.
fn is_id(pair: &Pair) -> bool {
    let a = &pair.a;
    let span = a.ordered.first().zip(a.ordered.last()).map_or(0.0, |(low, high)| high.0 - low.0);
    let is_serial = pair.positions[0] == 0
        && a.present() >= 20
        && a.profile.distinct * 20 >= a.present() * 19
        && span <= 2.0 * a.present() as f64;
    pair.is_key || (!a.counts.has_fractions && (sounds_like_a_key(&a.profile.name) || is_serial))
}

fn row_count([a, b]: [u64; 2]) -> Option<Anomaly> {
    let change = rate(a.abs_diff(b), if a == 0 { b } else { a });
    let message = format!(
        "a has {} and b has {}, {} {}",
        counted(a, "row"),
        thousands(b),
        percent(change),
        if b > a { "more" } else { "fewer" }
    );
    exceeds(change, 0.01).then(|| {
        ROW_COUNT
            .found(grade(change, 0.1), Anomaly::WHOLE_FILE, message)
            .facts("rows", [a, b])
            .fact("delta_pct", change)
    })
}

fn range(pair: &Pair) -> Option<Anomaly> {
    let [a, b] = pair.sides().map(|side| Some([side.profile.min.as_ref()?, side.profile.max.as_ref()?]));
    let (a, b) = (a?, b?);
    // A number is a JSON number, as it was, unless that would cost it digits.
    let typed = |text: &String| {
        text.parse::<serde_json::Number>()
            .ok()
            .filter(|number| number.to_string() == *text)
            .map_or_else(|| text.as_str().into(), serde_json::Value::Number)
    };
    let found = RANGE
        .found(Severity::Info, &pair.label, "the range moved")
        .values("min", [a[0], b[0]].map(typed))
        .values("max", [a[1], b[1]].map(typed));
    (a != b).then(|| found.quoting(format!("{} to {} in a, {} to {} in b", a[0], a[1], b[0], b[1])))
}

/// A finding for a share of the rows that moved by more than `limit`.
fn moved_rate(
    check: &Check,
    pair: &Pair,
    (noun, what): (&str, &str),
    counts: [u64; 2],
    limit: f64,
) -> Option<Anomaly> {
    let [a, b] = [0, 1].map(|side| rate(counts[side], pair.sides()[side].counts.rows));
    let found = check.found(
        Severity::Info,
        &pair.label,
        format!("the share of {what} went from {} to {}", percent(a), percent(b)),
    );
    exceeds((a - b).abs(), limit)
        .then(|| found.facts(&format!("{noun}_count"), counts).facts(&format!("{noun}_rate"), [a, b]))
}
