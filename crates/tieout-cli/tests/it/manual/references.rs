//! The tables of checks and causes. Their order is the page's, and their texts are the code's.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use tieout::{CauseKind, RowCauseKind};

use super::{check_current, read};

/// In each table whose first column has that `heading`, the second column is the named text.
#[track_caller]
fn check_tables<N: Into<String>>(
    page: &str,
    heading: &str,
    texts: impl IntoIterator<Item = (N, &'static str)>,
) {
    let mut texts: BTreeMap<String, _> = texts.into_iter().map(|(name, text)| (name.into(), text)).collect();
    let (mut wanted, mut is_inside) = (String::new(), false);
    for line in read(page).lines() {
        is_inside = line.starts_with(&format!("| {heading} |")) || is_inside && line.starts_with('|');
        let mut cells: Vec<_> = line.split('|').map(String::from).collect();
        if is_inside && line.starts_with("| `") {
            let name = cells[1].trim_matches([' ', '`']);
            let text =
                texts.remove(name).unwrap_or_else(|| panic!("{page}: `{name}` is unknown, or listed twice"));
            cells[2] = format!(" {} ", text.split_whitespace().collect::<Vec<_>>().join(" "));
        }
        wanted += &(cells.join("|") + "\n");
    }
    assert!(texts.is_empty(), "{page} needs a row for each of {:?}", texts.keys());
    check_current(page, &wanted);
}

/// Serde lists an enum's variants when it refuses one, so a new one cannot be forgotten here.
fn variants<T: DeserializeOwned>(reference: fn(T) -> &'static str) -> Vec<(String, &'static str)> {
    let parse = |name: &str| serde_json::from_value::<T>(name.into());
    let refusal = parse("").err().unwrap().to_string();
    let names = refusal.split('`').skip(3).step_by(2);
    names.map(|name| (name.to_owned(), reference(parse(name).unwrap()))).collect()
}

#[test]
fn every_check_is_described() {
    check_tables("docs/checks.md", "Check", tieout_core::check_references());
}

#[test]
fn every_check_of_a_suite_is_described() {
    check_tables("docs/suite-checks.md", "Check", tieout::suite::check_references());
}

#[test]
fn every_cause_is_described() {
    check_tables(
        "docs/causes.md",
        "Kind",
        [variants(CauseKind::reference), variants(RowCauseKind::reference)].concat(),
    );
}
