//! Both sides of a column in the same bins, for a reader to lay side by side.

use super::Measured;
use super::measured::quantile;
use super::moments::tidy;
use crate::Bin;
use crate::value::time::{DAY, HOUR, MINUTE, SECOND};
use crate::value::{Number, Value};

const RANGES: f64 = 20.0;
const CATEGORIES: usize = 12;

pub(crate) fn histogram(sides: [Option<&Measured>; 2]) -> Vec<Bin> {
    let present: Vec<_> = sides.into_iter().flatten().filter(|side| !side.values.is_empty()).collect();
    let is_ordered =
        present.iter().all(|side| side.is_numeric()) || present.iter().all(|side| side.is_timed());
    if is_ordered && present.iter().any(|side| side.ordered.len() > CATEGORIES) {
        ranges(sides, &present).unwrap_or_default()
    } else {
        categories(sides, &present, is_ordered)
    }
}

fn categories(sides: [Option<&Measured>; 2], present: &[&Measured], is_ordered: bool) -> Vec<Bin> {
    let share = |side: Option<&Measured>, value: &Value<'_>| {
        let found = side
            .and_then(|side| Some((side.values.iter().find(|(known, _)| known == value)?.1, side.counted())));
        found.map_or(0.0, |(count, total)| count as f64 / total as f64)
    };
    let mut values: Vec<&Value<'_>> = Vec::new();
    for side in present.iter().filter(|side| !side.profile.top_values.is_empty()) {
        let fresh: Vec<_> = side
            .values
            .iter()
            .take(CATEGORIES)
            .map(|(value, _)| value)
            .filter(|value| !values.contains(value))
            .collect();
        values.extend(fresh);
    }
    let weight = |value: &Value<'_>| share(sides[0], value).max(share(sides[1], value));
    values.sort_by(|x, y| weight(y).total_cmp(&weight(x)));
    values.truncate(CATEGORIES);
    // A few names that happen to repeat are no picture of a column of names.
    if values.iter().map(|value| weight(value)).sum::<f64>() < 0.25 {
        return Vec::new();
    }
    if is_ordered {
        values.sort_by_cached_key(|value| value.encoded());
    }
    values
        .into_iter()
        .map(|value| Bin {
            label: value.to_string(),
            to: None,
            a: share(sides[0], value),
            b: share(sides[1], value),
        })
        .collect()
}

/// Bins of one round width. The outermost also take the few values that lie far out.
fn ranges(sides: [Option<&Measured>; 2], present: &[&Measured]) -> Option<Vec<Bin>> {
    let low = present.iter().filter_map(|side| quantile(&side.ordered, 0.005)).reduce(f64::min)?;
    let high = present.iter().filter_map(|side| quantile(&side.ordered, 0.995)).reduce(f64::max)?;
    let is_timed = present[0].is_timed();
    let unit = [DAY, HOUR, MINUTE, SECOND]
        .into_iter()
        .map(|unit| unit as f64)
        .find(|unit| is_timed && high - low >= 4.0 * unit)
        .unwrap_or(1.0);
    let is_whole = is_timed || present.iter().all(|side| !side.counts.has_fractions);
    let rough = ((high - low) / RANGES / unit).max(if is_whole { 1.0 } else { 0.0 });
    let decade = 10f64.powf(rough.log10().floor());
    let width = [1.0, 2.0, 5.0, 10.0]
        .into_iter()
        .map(|step| step * decade)
        .find(|width| *width >= rough && width.is_normal())?
        * unit;
    let first = (low / width).floor();
    let count = ((high / width).floor() - first).clamp(0.0, 2.0 * RANGES) as usize + 1;

    let [a, b] = sides.map(|side| {
        let (ordered, mut shares) = (side.map_or(&[][..], |side| &side.ordered), vec![0.0; count]);
        let total: u64 = ordered.iter().map(|(_, rows)| rows).sum();
        for &(value, rows) in ordered {
            shares[((value / width + 1e-9).floor() - first).clamp(0.0, (count - 1) as f64) as usize] +=
                rows as f64 / total as f64;
        }
        shares
    });
    let edge = |bin: usize| match (first + bin as f64) * width {
        nanos if is_timed => Value::Instant((nanos / unit).round() as i128 * unit as i128).to_string(),
        number => Number::from_f64(tidy(number).unwrap_or(number)).to_string(),
    };
    Some(
        (0..count)
            .map(|bin| Bin { label: edge(bin), to: Some(edge(bin + 1)), a: a[bin], b: b[bin] })
            .collect(),
    )
}
