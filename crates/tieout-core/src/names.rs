//! When two names mean one column, table or sheet: exactly, or else loosely, and never by a guess among several.

use std::collections::BTreeMap;

use unicode_normalization::UnicodeNormalization;

use crate::equality::fold_case;
use crate::words::{listed, nearest};

/// A name without its case, its outer spaces and its Unicode form.
pub fn loose(name: &str) -> String {
    fold_case(name.trim()).nfc().collect()
}

/// The items of exactly this name, or failing any, those that have it loosely.
pub fn matching<T>(name: &str, items: impl IntoIterator<Item = T>, name_of: impl Fn(&T) -> &str) -> Vec<T> {
    let wanted = loose(name);
    let alike = items.into_iter().filter(|item| loose(name_of(item)) == wanted);
    let (exact, others): (Vec<_>, Vec<_>) = alike.partition(|item| name_of(item) == name);
    if exact.is_empty() { others } else { exact }
}

/// The position of the one name among `known` that `name` means.
pub fn position<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<usize> {
    match matching(name, known.into_iter().enumerate(), |(_, known)| known)[..] {
        [(position, _)] => Some(position),
        _ => None,
    }
}

/// Takes out the items whose `form` of name is found exactly once on each side. `form` is also told the side.
/// The pairs and the items that are left come sorted.
pub fn take_pairs<T: Ord>(sides: &mut [Vec<T>; 2], form: impl Fn(usize, &T) -> String) -> Vec<[T; 2]> {
    let mut by_form = BTreeMap::<_, [Vec<T>; 2]>::new();
    for (side, items) in sides.iter_mut().enumerate() {
        items.drain(..).for_each(|item| by_form.entry(form(side, &item)).or_default()[side].push(item));
    }
    let mut pairs = Vec::new();
    for [in_a, in_b] in by_form.into_values() {
        if in_a.len() == 1 && in_b.len() == 1 {
            pairs.extend(in_a.into_iter().zip(in_b).map(<[T; 2]>::from));
        } else {
            sides[0].extend(in_a);
            sides[1].extend(in_b);
        }
    }
    sides.iter_mut().for_each(|items| items.sort());
    pairs.sort();
    pairs
}

/// Advice for a name that looks misspelt.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(name, known).map(|likely| format!("the closest name is `{likely}`"))
}

/// The remedy for a name that is not among `known`. `what` they are is a plural, such as `columns`.
pub fn hint<'a>(name: &str, what: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    closest(name, known.iter().copied()).unwrap_or_else(|| match known.is_empty() {
        true => format!("there are no {what}"),
        false => format!("the {what} are {}", listed(known, 20)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_name_wins_and_a_doubtful_one_means_nothing() {
        let known = ["ID", "id", " Straße", "Cafe\u{301}"];
        let found = ["id", "Id", "STRASSE", "café", "other"].map(|name| position(name, known));
        assert_eq!(found, [Some(1), None, Some(2), Some(3), None]);
    }

    #[test]
    fn only_names_that_each_side_has_once_pair() {
        let mut sides = [vec!["x", "ID", "Id", "only"], vec!["id", "X"]];
        assert_eq!(take_pairs(&mut sides, |_, name| loose(name)), [["x", "X"]]);
        assert_eq!(sides, [vec!["ID", "Id", "only"], vec!["id"]]);
    }
}
