//! What the first rows show that must be known before the scan: renames, and respelled columns.

use std::collections::HashMap;

use super::check::rate;
use super::names::similarity;
use crate::equality::TextAs;
use crate::plan::{Input, Leniency, Plan};
use crate::profile::{Measured, Profiled};
use crate::spill::Scratch;
use crate::{Category, Key, Result, Side, Spec, parallel};

pub(super) struct Preview {
    /// Each side's columns, read without regard to the other side.
    pub alone: [Plan; 2],
    pub renames: Vec<Rename>,
    read_as: Vec<([usize; 2], TextAs)>,
}

pub(super) struct Rename {
    pub names: [String; 2],
    pub similarity: f64,
    pub overlap: f64,
}

impl Preview {
    /// For a plain diff, which guesses nothing from the first rows.
    pub(super) fn without_guesses(inputs: [Input<'_>; 2], spec: &Spec, scratch: &Scratch) -> Result<Self> {
        let alone = [Plan::alone(spec, inputs[0], scratch)?, Plan::alone(spec, inputs[1], scratch)?];
        Ok(Self { alone, renames: Vec::new(), read_as: Vec::new() })
    }

    /// Without a `fuzzy_threshold`, no rename is looked for.
    pub(super) fn new(
        inputs: [Input<'_>; 2],
        spec: &Spec,
        fuzzy_threshold: Option<f64>,
        scratch: &Scratch,
    ) -> Result<Self> {
        let mut preview = Self::without_guesses(inputs, spec, scratch)?;
        let heads = parallel::map(scratch.threads(), Side::BOTH.to_vec(), |side| {
            let profiled = Profiled::new(
                inputs[side.index()].dataset,
                preview.alone[side.index()].columns.iter().map(|column| (column, side)),
            );
            profiled.read_head().map(|()| profiled.finish())
        })?;
        if heads.iter().any(Vec::is_empty) {
            return Ok(preview);
        }
        // The key may be the very column that was renamed.
        let (mut pairs, unpaired) =
            Plan::pairing(&Spec { key: Key::None, include: Vec::new(), ..spec.clone() }, inputs)?;
        let sides = |[a, b]: [usize; 2]| [&heads[0][a], &heads[1][b]];
        // If no column of unique values overlaps, the first rows of the two sides are other rows.
        let unique =
            pairs.iter().map(|&pair| sides(pair)).filter(|[a, _]| a.profile.distinct * 2 > a.present());
        let shared_rows = unique.map(overlap).fold(0.0, f64::max);

        let mut candidates = Vec::new();
        for pair in unpaired[0].iter().flat_map(|&a| unpaired[1].iter().map(move |&b| [a, b])) {
            let [a, b] = sides(pair);
            let similarity = similarity(&a.profile.name, &b.profile.name);
            if fuzzy_threshold.is_some_and(|threshold| similarity >= threshold)
                && values_confirm([a, b], shared_rows)
            {
                candidates.push((
                    pair,
                    Rename {
                        names: [a, b].map(|side| side.profile.name.clone()),
                        similarity,
                        overlap: overlap([a, b]),
                    },
                ));
            }
        }
        candidates.sort_by(|(_, x), (_, y)| y.similarity.total_cmp(&x.similarity));
        for (pair, rename) in candidates {
            if pairs.iter().all(|taken| taken[0] != pair[0] && taken[1] != pair[1]) {
                pairs.push(pair);
                preview.renames.push(rename);
            }
        }
        preview.read_as =
            pairs.into_iter().filter_map(|pair| Some((pair, respelled(sides(pair))?))).collect();
        Ok(preview)
    }

    pub(super) fn applied_to(&self, spec: &Spec) -> Spec {
        let renames = self.renames.iter().map(|rename| rename.names.clone().into());
        Spec { map: spec.map.iter().cloned().chain(renames).collect(), ..spec.clone() }
    }

    pub(super) fn leniency(&self) -> Leniency<'_> {
        Leniency { may_share_nothing: true, read_as: &self.read_as }
    }
}

/// The share of the smaller side's values that the other side has too.
pub(super) fn overlap(sides: [&Measured; 2]) -> f64 {
    // As text, since one side may hold as a number what the other holds as a string.
    let [a, b] = sides.map(|side| {
        side.values.iter().map(|(value, count)| (value.to_string(), *count)).collect::<HashMap<_, _>>()
    });
    let shared = a.iter().filter_map(|(value, count)| Some(*count.min(b.get(value)?))).sum();
    rate(shared, sides[0].counted().min(sides[1].counted()))
}

fn values_confirm(sides @ [a, b]: [&Measured; 2], shared_rows: f64) -> bool {
    let [x, y] = sides.map(|side| side.profile.name.as_str());
    let without_digits = |name: &str| name.replace(|c: char| c.is_numeric(), "");
    if similarity(x, y) == 1.0
        || a.counts.rows.min(b.counts.rows) == 0
        || overlap(sides) >= 0.5 * shared_rows.max(0.5)
    {
        return true;
    }
    // `address1` and `address2` are siblings, unless their values say otherwise.
    if without_digits(x) == without_digits(y) {
        return false;
    }
    if a.present().min(b.present()) == 0
        || respelled(sides).is_some()
        || super::units::factor(sides).is_some()
    {
        return true;
    }
    let within_twice = |x: f64, y: f64| x.abs() <= 2.0 * y.abs() && y.abs() <= 2.0 * x.abs();
    let are_alike = match (a.profile.category, b.profile.category) {
        _ if a.is_numeric() && b.is_numeric() => a
            .profile
            .mean
            .zip(b.profile.mean)
            .is_some_and(|(x, y)| within_twice(x, y) || a.profile.distinct == a.present()),
        (Category::String, Category::String) => {
            !a.is_categorical()
                && a.profile.mean_length.zip(b.profile.mean_length).is_some_and(|(x, y)| within_twice(x, y))
        }
        (x, y) => x == y || (a.is_timed() && b.is_timed()),
    };
    // Where the same rows were seen on both sides, their values had to agree.
    shared_rows < 0.5 && are_alike
}

/// How to read two text columns that spell one thing in two ways, which `diff` would call changed.
fn respelled(sides @ [a, b]: [&Measured; 2]) -> Option<TextAs> {
    if sides.iter().any(|side| side.column.kind != crate::data::Kind::Text) {
        return None;
    }
    if a.boolean_words.is_some() && b.boolean_words.is_some() {
        return (a.boolean_words != b.boolean_words).then_some(TextAs::Boolean);
    }
    let differs =
        |class: fn(&Measured) -> Option<String>| matches!(sides.map(class), [Some(a), Some(b)] if a != b);
    let is_respelled = super::format::differing_date_formats(sides).is_some()
        || differs(super::format::decimal_mark)
        || differs(super::format::currency);
    (is_respelled && (a.column.declared || b.column.declared)).then_some(TextAs::Guess)
}
