//! Tells from their values that two columns hold one quantity in two units.

use crate::profile::{Measured, quantile};

/// What to multiply by, and the units that it suggests. Each also counts the other way round.
const FACTORS: [(f64, &str); 13] = [
    (10.0, "a moved decimal point"),
    (100.0, "whole units to cents, or a fraction to a percentage"),
    (1e3, "kilo-units to units"),
    (1e4, "a fraction to basis points"),
    (1e6, "millions to units"),
    (1e9, "seconds to nanoseconds"),
    (2.204_62, "kg to lb"),
    (2.54, "inches to cm"),
    (3.280_84, "metres to feet"),
    (1.609_344, "miles to km"),
    (60.0, "minutes to seconds, or hours to minutes"),
    (3600.0, "hours to seconds"),
    (1024.0, "KiB to bytes"),
];

/// The known conversion nearest to `ratio`, if it is within `slack` of it.
pub(super) fn conversion(ratio: f64, slack: impl Fn(f64) -> f64) -> Option<(f64, String)> {
    let forward = FACTORS.into_iter().map(|(factor, units)| (factor, factor, units.to_owned()));
    let backward =
        FACTORS.into_iter().map(|(factor, units)| (1.0 / factor, factor, format!("the reverse of {units}")));
    let miss = |factor: f64| (ratio / factor - 1.0).abs();
    let near = forward.chain(backward).filter(|(factor, size, _)| miss(*factor) <= slack(*size));
    near.min_by(|x, y| miss(x.0).total_cmp(&miss(y.0))).map(|(factor, _, units)| (factor, units))
}

/// The conversion that takes every quantile of a to b's.
pub(super) fn factor(sides: [&Measured; 2]) -> Option<(f64, String)> {
    let [a, b] =
        sides.map(|side| side.ordered.iter().copied().filter(|(value, _)| *value != 0.0).collect::<Vec<_>>());
    let quantiles = [0.1, 0.3, 0.5, 0.7, 0.9]
        .into_iter()
        .filter_map(|share| quantile(&a, share).zip(quantile(&b, share)));
    let ratios: Vec<_> = quantiles.map(|(a, b)| b / a).collect();
    if ratios.is_empty() || a.len() < 2 || !sides.iter().all(|side| side.is_numeric()) {
        return None;
    }
    // Prices do not drift a hundredfold, so a large factor shows even through other rows' noise.
    let slack = |size: f64| if size >= 100.0 && size.log10().fract() == 0.0 { 0.25 } else { 0.02 };
    let found = conversion(ratios[ratios.len() / 2], slack)?;
    let size = found.0.max(1.0 / found.0).round();
    ratios.iter().all(|ratio| (ratio / found.0 - 1.0).abs() <= 2.0 * slack(size)).then_some(found)
}
