//! Chooses each column's rule from the two sides' types and the user's flags.

use std::sync::Arc;

use super::PlannedColumn;
use super::pairing::Pairing;
use crate::data::{Column, Kind};
use crate::equality::{Rule, TextAs, trim};
use crate::spec::Gap;
use crate::spelling::Grammar;
use crate::value::nested::Structure;
use crate::words::shell_word;
use crate::{Error, Result, Spec};

/// Wider scales would overflow the fast paths that the scale exists for.
const MAX_SCALE: u8 = 18;

pub(super) fn plan_columns(
    spec: &Spec,
    pairing: &Pairing<'_>,
    read_as: &[([usize; 2], TextAs)],
) -> Result<Vec<PlannedColumn>> {
    let null_words: Arc<[String]> =
        spec.null_values.iter().map(|word| if spec.trim { trim(word) } else { word }.to_owned()).collect();
    let mut columns: Vec<_> = (0..pairing.pairs.len())
        .map(|pair| {
            let [a, b] = pairing.columns(pair);
            let mut rule = default_rule(spec, a, b, &null_words);
            if let Some(&(_, text_as)) =
                read_as.iter().find(|(positions, _)| *positions == pairing.pairs[pair])
            {
                (rule.text_as, rule.declared) = (text_as, false);
            }
            PlannedColumn {
                names: [a.name.clone(), b.name.clone()],
                positions: pairing.pairs[pair],
                key_rule: rule.clone(),
                value_rule: rule.clone(),
                rule,
                textual: a.kind.holds_text() && b.kind.holds_text(),
                both_typed: [a.kind, b.kind] == [Kind::Number; 2],
                has_floats: [a, b].iter().any(|column| column.fractional && column.scale == 0),
                scale: a.scale.max(b.scale).min(MAX_SCALE),
                respelled: false,
            }
        })
        .collect();

    for (names, flag, text_as) in [
        (&spec.number_columns, "--number", TextAs::Number(Grammar::Lenient)),
        (&spec.text_columns, "--text", TextAs::ForcedText),
    ] {
        for name in names {
            for pair in pairing.find(name, flag)? {
                let rule = &mut columns[pair].rule;
                if text_as == TextAs::ForcedText && rule.text_as == TextAs::Number(Grammar::Lenient) {
                    return Err(Error::usage(format!("`{name}` is named by both --number and --text"))
                        .help("keep one of the two"));
                }
                (rule.text_as, rule.declared) = (text_as, false);
            }
        }
    }
    if let Some(name) = &spec.carried {
        pairing.find(name, "the time column")?.into_iter().for_each(|pair| columns[pair].rule.carried = true);
    }
    // `*` goes first, so that a column's own setting replaces it.
    let mut places: Vec<_> = spec.decimal_places.iter().collect();
    places.sort_by_key(|(name, _)| name != "*");
    for (name, places) in places {
        for pair in loosened(&columns, pairing, name, "--decimal-places", Quantity::Numbers)? {
            columns[pair].rule.places = Some(*places);
        }
    }
    for for_all in [false, true] {
        let has_own: Vec<_> = columns.iter().map(|column| !column.rule.tolerances.is_empty()).collect();
        for (name, tolerance) in spec.tolerances.iter().filter(|(name, _)| (name == "*") == for_all) {
            let quantity = if matches!(tolerance.0, Gap::Nanoseconds(_) | Gap::SameTick(_)) {
                Quantity::Times
            } else {
                Quantity::Numbers
            };
            for pair in loosened(&columns, pairing, name, "--tolerance", quantity)?
                .into_iter()
                .filter(|&pair| !has_own[pair])
            {
                columns[pair].rule.tolerances.push(tolerance.0.clone());
            }
        }
    }
    Ok(columns)
}

fn default_rule(spec: &Spec, a: &Column, b: &Column, null_words: &Arc<[String]>) -> Rule {
    let kinds = [a.kind, b.kind];
    let declared = [a, b].iter().any(|column| column.declared && column.kind.holds_text());
    let facing = |kind| match kind {
        Kind::Number => Some(TextAs::Number(Grammar::Typed)),
        Kind::Date | Kind::Timestamp { .. } => Some(TextAs::Instant),
        Kind::Time | Kind::Duration => Some(TextAs::Span),
        Kind::Boolean => Some(TextAs::Boolean),
        Kind::Nested => Some(TextAs::Nested),
        Kind::Uuid => Some(TextAs::Uuid),
        Kind::Binary => Some(TextAs::Text),
        Kind::Null | Kind::Text | Kind::Mixed => None,
    };
    let text_as = match kinds {
        [Kind::Boolean, _] | [_, Kind::Boolean] => TextAs::Boolean,
        [Kind::Text, Kind::Text] if a.holds_intervals != b.holds_intervals => TextAs::Interval,
        [Kind::Binary, other] => facing(other).unwrap_or(TextAs::Text),
        _ => facing(a.kind).or(facing(b.kind)).unwrap_or(match (kinds.contains(&Kind::Mixed), declared) {
            (true, _) => TextAs::GuessAny,
            (false, true) => TextAs::Text,
            (false, false) => TextAs::Guess,
        }),
    };
    Rule {
        text_as,
        spellings: Default::default(),
        zones: Default::default(),
        structure: Structure { keep_null_members: a.holds_maps && b.holds_maps },
        instants: [&a.instants, &b.instants].into_iter().cloned().collect(),
        trim: spec.trim,
        ignore_case: spec.ignore_case,
        empty_is_null: spec.null_equals_empty || a.empty_is_null || b.empty_is_null,
        null_words: Arc::clone(null_words),
        null_numbers: null_words.iter().filter_map(|word| Grammar::Typed.parse(word)).collect(),
        declared: declared && matches!(text_as, TextAs::Text | TextAs::GuessAny),
        binary: kinds == [Kind::Binary; 2],
        reads_boolean_words: a.may_be_boolean || b.may_be_boolean,
        reads_hex: kinds.contains(&Kind::Binary) && kinds.contains(&Kind::Text),
        places: None,
        tolerances: Vec::new(),
        carried: false,
        float_tolerance: spec.float_tolerance.clone(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    Numbers,
    Times,
}

/// The columns that a loosening flag applies to. Naming one that it cannot affect is an error.
fn loosened(
    columns: &[PlannedColumn],
    pairing: &Pairing<'_>,
    name: &str,
    flag: &str,
    quantity: Quantity,
) -> Result<Vec<usize>> {
    let fits = |&pair: &usize| match columns[pair].rule.text_as {
        TextAs::Number(_) => quantity == Quantity::Numbers,
        TextAs::Instant | TextAs::Span => quantity == Quantity::Times,
        text_as => matches!(text_as, TextAs::Guess | TextAs::GuessAny),
    };
    if name == "*" {
        return Ok((0..columns.len()).filter(|pair| fits(pair) && !pairing.key.contains(pair)).collect());
    }
    let named = pairing.find(name, flag)?;
    if named.iter().any(|pair| pairing.key.contains(pair)) {
        return Err(Error::usage(format!("{flag} cannot apply to the key column `{name}`"))
            .help("keys pair only when equal; choose another key"));
    }
    let Some(&misfit) = named.iter().find(|pair| !fits(pair)) else { return Ok(named) };
    let (holds, help) = match (quantity, columns[misfit].rule.text_as) {
        (Quantity::Times, _) => ("times", "give an amount or a percentage, or drop the flag".to_owned()),
        (_, TextAs::Instant | TextAs::Span) => {
            ("numbers", "give a tolerance with a unit, such as 5ms or 1d".to_owned())
        }
        _ => ("numbers", format!("to read its text as numbers, add --number {}", shell_word(name))),
    };
    Err(Error::usage(format!("{flag} does not fit `{name}`, which does not hold {holds}")).help(help))
}
