//! Checks on columns of numbers.

use super::moved_rate;
use crate::layers::Pair;
use crate::layers::check::{Check, exceeds, figure};
use crate::profile::Measured;
use crate::{Anomaly, Severity};

pub(super) const CHECKS: &[Check] = &[MEAN, SPREAD, OUTLIER_RATE, ZERO_RATE, DRIFT];

const MEAN: Check = Check {
    name: "mean-shift",
    reference: "The mean moved by over two of a's standard deviations, or at all if a's values are all the same. Ids are exempt.",
};
const SPREAD: Check = Check {
    name: "spread-change",
    reference: "The standard deviation moved by over half of a's. Ids are exempt.",
};
const OUTLIER_RATE: Check = Check {
    name: "outlier-rate",
    reference: "The share of values over three standard deviations from their own side's mean moved by over 2 percentage points.",
};
const ZERO_RATE: Check = Check {
    name: "zero-rate",
    reference: "The share of zeros moved by over 2 percentage points. Zeros often stand in for lost values.",
};
const DRIFT: Check = Check {
    name: "distribution-drift",
    reference: "The values are distributed differently, by more than chance explains: numbers by a Kolmogorov-Smirnov distance over 0.1, categories by a population stability index over 0.25.",
};

/// The KS statistic, scaled for the sizes of the sides, that chance passes once in a thousand.
const KS_CRITICAL: f64 = 1.95;

pub(super) fn run(pair: &Pair) -> impl Iterator<Item = Anomaly> {
    let outliers = moved_rate(&OUTLIER_RATE, pair, ("outlier", "outliers"), pair.sides().map(outliers), 0.02);
    let zeros =
        moved_rate(&ZERO_RATE, pair, ("zero", "zeros"), pair.sides().map(|side| side.counts.zeros), 0.02);
    let is_estimate = !(pair.a.is_exact && pair.b.is_exact);
    [
        mean(pair),
        spread(pair),
        outliers.map(|found| found.fact("approximate", is_estimate)),
        zeros,
        drift(pair),
    ]
    .into_iter()
    .flatten()
}

fn mean(pair: &Pair) -> Option<Anomaly> {
    let (a, b, stddev) = (pair.a.profile.mean?, pair.b.profile.mean?, pair.a.profile.stddev?);
    let is_constant = pair.a.profile.distinct == 1;
    let message = if is_constant {
        "the mean moved, in a column that is constant in a".to_owned()
    } else {
        format!("the mean moved by {:.1} standard deviations", (a - b).abs() / stddev)
    };
    let found =
        MEAN.found(Severity::Warning, &pair.label, message).values("mean", [a, b]).value("stddev_a", stddev);
    exceeds((a - b).abs(), (2.0 * stddev).max(a.abs() * 1e-9))
        .then(|| found.quoting(format!("from {} to {}", figure(a), figure(b))))
}

fn spread(pair: &Pair) -> Option<Anomaly> {
    let (a, b) = (pair.a.profile.stddev?, pair.b.profile.stddev?);
    let found = SPREAD
        .found(
            Severity::Warning,
            &pair.label,
            format!("the standard deviation {}", if b > a { "grew" } else { "shrank" }),
        )
        .values("stddev", [a, b]);
    (a > 0.0 && exceeds((a - b).abs() / a, 0.5))
        .then(|| found.quoting(format!("from {} to {}", figure(a), figure(b))))
}

fn outliers(side: &Measured) -> u64 {
    let (mean, stddev) = (side.profile.mean.unwrap_or(0.0), side.profile.stddev.unwrap_or(0.0));
    let far: u64 = side
        .ordered
        .iter()
        .filter(|(value, _)| stddev > 0.0 && (value - mean).abs() > 3.0 * stddev)
        .map(|(_, count)| count)
        .sum();
    (far as f64 * side.present() as f64 / side.counted().max(1) as f64).round() as u64
}

fn drift(pair: &Pair) -> Option<Anomaly> {
    let [n, m] = pair.sides().map(|side| side.ordered.iter().map(|(_, count)| *count as f64).sum::<f64>());
    // Six digits, so that a value that went through a 32-bit float is still the same value.
    let step = |weight: f64| {
        move |&(value, count): &(f64, u64)| (figure(value).parse().unwrap_or(value), weight * count as f64)
    };
    let mut steps: Vec<(f64, f64)> =
        pair.a.ordered.iter().map(step(1.0 / n)).chain(pair.b.ordered.iter().map(step(-1.0 / m))).collect();
    steps.sort_by(|x, y| x.0.total_cmp(&y.0));
    let (mut gap, mut distance) = (0.0f64, 0.0f64);
    for same_value in steps.chunk_by(|x, y| x.0 == y.0) {
        gap += same_value.iter().map(|(_, weight)| weight).sum::<f64>();
        distance = distance.max(gap.abs());
    }
    let is_real = exceeds(distance, 0.1) && distance * (n * m / (n + m)).sqrt() > KS_CRITICAL;
    is_real.then(|| drifted(pair, "KS distance", "ks_distance", distance))
}

pub(super) fn drifted(pair: &Pair, measure: &str, name: &str, amount: f64) -> Anomaly {
    let found = DRIFT.found(
        Severity::Warning,
        &pair.label,
        format!("the distribution drifted, by a {measure} of {amount:.2}"),
    );
    found.fact(name, (amount * 1e6).round() / 1e6).fact("approximate", !(pair.a.is_exact && pair.b.is_exact))
}
