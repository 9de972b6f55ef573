//! The semantic layer: guesses at what the columns mean. Every finding is a `suggestion`.

use super::check::{Check, figure};
use super::names::{similarity, words};
use super::preview::overlap;
use super::{Measurements, Pair, units};
use crate::plan::map_flag;
use crate::profile::Measured;
use crate::spelling::Grammar;
use crate::value::Value;
use crate::words::{listed, percent};
use crate::{Anomaly, Category, Severity};

pub(super) const CHECKS: &[Check] =
    &[COLUMN_RENAMED, SAME_VALUES, TYPE_COERCION, UNIT_MISMATCH, COLUMN_SPLIT];

const COLUMN_RENAMED: Check = Check {
    name: "column-renamed",
    reference: "Two columns have names at least as alike as the fuzzy threshold, and their first 10,000 values agree that they are one column. They are compared as one.",
};
const SAME_VALUES: Check = Check {
    name: "same-values",
    reference: "A column only in a and a column only in b have unlike names and nearly the same values. They are not compared unless --map pairs them.",
};
const TYPE_COERCION: Check = Check {
    name: "type-coercion",
    reference: "A column is declared as text, but every value in it is a number or a date.",
};
const UNIT_MISMATCH: Check = Check {
    name: "unit-mismatch",
    reference: "A column's values are the other side's times a known conversion, such as 100 or kg to lb; or two names differ only in a unit at their end.",
};
const COLUMN_SPLIT: Check = Check {
    name: "column-split",
    reference: "A column only in a may have become several columns only in b, as full_name becomes first_name and last_name.",
};

const UNIT_SUFFIXES: [&str; 17] = [
    "usd", "eur", "gbp", "cents", "pct", "percent", "kg", "g", "lb", "lbs", "cm", "m", "km", "ft", "in",
    "mi", "ms",
];
const GENERIC_WORDS: [&str; 4] = ["name", "id", "value", "date"];

pub(super) fn run(measured: &Measurements<'_>) -> Vec<Anomaly> {
    let [only_a, only_b] = &measured.unpaired;
    let mut found: Vec<_> = measured.pairs.iter().filter_map(|pair| renamed(measured, pair)).collect();
    for a in only_a {
        let by_unit: Vec<_> = only_b.iter().filter_map(|b| unit_in_name(a, b)).collect();
        let by_values = by_unit.is_empty().then(|| only_b.iter().find_map(|b| same_values(a, b))).flatten();
        found.extend(by_unit.into_iter().chain(by_values).chain(split(a, only_b)));
    }
    found.extend(measured.pairs.iter().filter(|pair| !pair.is_key).filter_map(|pair| {
        let (factor, units) = units::factor(pair.sides())?;
        Some(unit_mismatch(
            pair.sides(),
            Some(factor),
            format!("b's values are a's times {}: {units}?", figure(factor)),
        ))
    }));
    let candidates = measured
        .pairs
        .iter()
        .map(|pair| pair.sides().to_vec())
        .chain(only_a.iter().chain(only_b).map(|side| vec![side]));
    found.extend(candidates.filter_map(|sides| sides.into_iter().find_map(coercion)));
    found
}

fn names([a, b]: [&Measured; 2]) -> [&str; 2] {
    [&a.profile.name, &b.profile.name]
}

fn renamed(measured: &Measurements<'_>, pair: &Pair) -> Option<Anomaly> {
    let [a, b] = names(pair.sides());
    let guessed = measured.preview.renames.iter().find(|rename| rename.names == [a, b]);
    // A pair that the user mapped is no news; one that differs only in case is.
    if guessed.is_none() && (a == b || a.to_lowercase() != b.to_lowercase()) {
        return None;
    }
    let found = COLUMN_RENAMED.found(
        Severity::Suggestion,
        a,
        format!("the column appears to be called {b} in b, and was compared with it"),
    );
    let found =
        found.facts("column", [a, b]).fact("similarity_score", similarity(a, b)).fact("suggested_mapping", b);
    Some(found.fact("value_overlap", guessed.map_or_else(|| overlap(pair.sides()), |rename| rename.overlap)))
}

fn same_values(a: &Measured, b: &Measured) -> Option<Anomaly> {
    let ([in_a, in_b], overlap) = (
        names([a, b]),
        (a.profile.distinct >= 10 && a.profile.category == b.profile.category).then(|| overlap([a, b]))?,
    );
    let message = format!(
        "{} of its values are in b's new column {in_b}; to compare the two, add {}",
        percent(overlap),
        map_flag(in_a, in_b)
    );
    let is_as_varied =
        a.profile.distinct.min(b.profile.distinct) * 2 >= a.profile.distinct.max(b.profile.distinct);
    (overlap >= 0.9 && is_as_varied).then(|| {
        SAME_VALUES
            .found(Severity::Suggestion, in_a, message)
            .facts("column", [in_a, in_b])
            .fact("value_overlap", overlap)
            .fact("suggested_mapping", in_b)
    })
}

fn unit_in_name(a: &Measured, b: &Measured) -> Option<Anomaly> {
    let [stem_a, stem_b] = names([a, b]).map(|name| {
        let name = name.to_lowercase();
        name.rsplit_once('_')
            .filter(|(_, suffix)| UNIT_SUFFIXES.contains(suffix))
            .map_or(name.clone(), |(stem, _)| stem.to_owned())
    });
    if stem_a != stem_b || stem_a.is_empty() {
        return None;
    }
    let (factor, other) = (units::factor([a, b]), &b.profile.name);
    let note = match &factor {
        Some((factor, units)) => format!("b's {other} is this column times {}: {units}?", figure(*factor)),
        None if overlap([a, b]) >= 0.9 => {
            format!("b's {other} names another unit, yet holds the same values")
        }
        None => format!(
            "b's {other} may be this column in another unit, though its values show no known conversion"
        ),
    };
    Some(unit_mismatch([a, b], factor.map(|(factor, _)| factor), note))
}

fn unit_mismatch(sides: [&Measured; 2], factor: Option<f64>, note: String) -> Anomaly {
    UNIT_MISMATCH
        .found(Severity::Suggestion, names(sides)[0], &note)
        .facts("column", names(sides))
        .fact("factor", factor)
        .fact("note", note)
}

fn split(a: &Measured, only_b: &[Measured]) -> Option<Anomaly> {
    let (generic, others): (Vec<_>, Vec<_>) =
        words(&a.profile.name).into_iter().partition(|word| GENERIC_WORDS.contains(&word.as_str()));
    let holding = |word: &String| {
        only_b.iter().map(|b| &b.profile.name).filter(|name| words(name).contains(word)).collect::<Vec<_>>()
    };
    let group = generic.iter().filter(|_| others.len() <= 1).map(holding).find(|group| group.len() >= 2)?;
    let found = COLUMN_SPLIT.found(
        Severity::Suggestion,
        &a.profile.name,
        format!("the column may have been split into {}", listed(&group, 6)),
    );
    Some(found.fact("column_a", &a.profile.name).fact("candidate_group", group))
}

fn coercion(side: &Measured) -> Option<Anomaly> {
    let evidence = &side.evidence;
    // Evidence covers every row, but takes codes such as 007 for numbers; the values tell those apart.
    let number = |value: &Value<'_>| match value {
        Value::Text(text) => Grammar::Strict.parse(text),
        Value::Number(number) => Some(number.clone()),
        _ => None,
    };
    if side.profile.category != Category::String
        || !side.column.declared
        || side.present() == 0
        || side.counts.without_digits > 0
    {
        return None;
    }
    let numbers = (evidence.numbers.count == evidence.with_digits)
        .then(|| side.values.iter().map(|(value, _)| number(value)).collect::<Option<Vec<_>>>())
        .flatten();
    let candidate = match numbers {
        Some(numbers) => {
            if numbers.iter().all(|number| number.places() <= 0) && evidence.numbers.is_silent() {
                "int"
            } else {
                "float"
            }
        }
        None => (evidence.dates.count == evidence.with_digits).then_some("date")?,
    };
    Some(
        TYPE_COERCION
            .found(
                Severity::Suggestion,
                &side.profile.name,
                format!("the column is declared as text, but every value reads as {candidate}"),
            )
            .fact("candidate_type", candidate),
    )
}
