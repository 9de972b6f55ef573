//! A variable's value is only ever text, and text that is escaped is never a variable.

#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;

use super::document::{Document, Place};
use super::layout::File;
use crate::yaml::Content;

/// A value that no input is likely to hold.
const MARK: &str = "\u{10FFFD}\u{2603}\u{10FFFD}";

/// The value of every variable whose name starts with `V`, a NUL, and then a config.
pub fn config(bytes: &[u8]) {
    let input = String::from_utf8_lossy(bytes);
    let (value, text) = input.split_once('\0').unwrap_or(("value", &input));
    if value.is_empty() || input.contains(MARK) {
        return;
    }
    let parse = |text: &str, value: &str| {
        Document::parse(text, "fuzz", &|name| name.starts_with('V').then(|| value.to_owned())).ok()
    };

    // The web UI writes what was typed in this way, beside variables that hold passwords.
    let literal = value.replace("${", "$${");
    let written = BTreeMap::from([("password", "${V}"), ("table", &literal)]);
    let written = tieout_render::yaml::document(&written).unwrap();
    let read = parse(&written, MARK).map(|document| scalars(&document.root().key("table")));
    assert_eq!(read, Some(vec![value.to_owned()]), "{written:?}");

    let [marked, filled] = [MARK, value].map(|value| parse(text, value));
    assert_eq!(marked.is_some(), filled.is_some());
    let Some((marked, filled)) = marked.zip(filled) else { return };
    let _ = (filled.root().check_variables(), filled.root().read::<File>().is_ok());
    // Aliases could make a walk endless.
    if text.matches('*').count() < 8 {
        let marked = scalars(&marked.root());
        assert!(text.contains("${V") || !marked.concat().contains(MARK), "a variable that was not named");
        let expected: Vec<_> = marked.iter().map(|scalar| scalar.replace(MARK, value)).collect();
        assert_eq!(scalars(&filled.root()), expected);
    }
}

/// The keys and values in order, with a mark around each list and map.
fn scalars(place: &Place<'_>) -> Vec<String> {
    let inner: Vec<_> = match place.node.content {
        Content::Null | Content::Text(_) => return Vec::from_iter(place.text()),
        Content::List(_) => place.items().iter().flat_map(scalars).collect(),
        Content::Map(_) => place
            .entries()
            .into_iter()
            .flat_map(|(key, value)| [vec![key], scalars(&value)].concat())
            .collect(),
    };
    [vec!["(".to_owned()], inner, vec![")".to_owned()]].concat()
}
