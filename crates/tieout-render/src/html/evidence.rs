//! A finding's evidence laid out by its names alone, so that a new check needs no change here.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use tieout_core::words::percent;
use tieout_core::words::{listed, shorten, thousands};

use crate::figures::number;

#[derive(Default, Serialize)]
pub(super) struct Evidence {
    /// `x_a` beside `x_b`.
    pairs: Vec<(String, String, String)>,
    singles: Vec<(String, String)>,
    estimated: bool,
}

pub(super) fn arrange(evidence: &BTreeMap<String, Value>) -> Evidence {
    let mut arranged = Evidence::default();
    // The page has the causes in words, in its section on rows.
    for (name, value) in evidence.iter().filter(|(name, _)| *name != "causes") {
        let twin = |own: &str, other: &str| {
            let stem = name.strip_suffix(own)?;
            Some((stem, evidence.get(&format!("{stem}{other}"))?))
        };
        if name == "approximate" {
            arranged.estimated = value != false;
        } else if let Some((stem, b)) = twin("_a", "_b") {
            let mut words = [value, b].map(|side| in_words(stem, side));
            // Rounding must not hide the very difference that was found.
            if words[0] == words[1] && value != b && value.is_number() {
                words = [value, b].map(Value::to_string);
            }
            let [in_a, in_b] = words;
            arranged.pairs.push((stem.replace('_', " "), in_a, in_b));
        } else if twin("_b", "_a").is_none() {
            arranged.singles.push((name.trim_end_matches("_pct").replace('_', " "), in_words(name, value)));
        }
    }
    arranged
}

pub(super) fn in_words(name: &str, value: &Value) -> String {
    match value {
        Value::Null => "none".to_owned(),
        Value::Bool(yes) => if *yes { "yes" } else { "no" }.to_owned(),
        Value::String(text) => shorten(text, 200),
        Value::Number(figure) => match (figure.as_u64(), figure.as_f64()) {
            (_, Some(share)) if name.ends_with("_rate") || name.ends_with("_pct") => percent(share),
            (Some(count), _) => thousands(count),
            (_, Some(float)) if figure.is_f64() => number(float),
            _ => figure.to_string(),
        },
        Value::Array(items) if items.is_empty() => "none".to_owned(),
        Value::Array(items) => listed(items.iter().map(|item| in_words(name, item)), 20),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(name, value)| format!("{name}: {}", in_words(name, value)));
            format!("({})", listed(fields, 20))
        }
    }
}
