//! How alike two column names are, by adv-data-comp's measure, extended to all alphabets.

use std::collections::BTreeSet;

/// Two words this alike count as one.
const WORD_RATIO: f64 = 0.65;
/// The measure takes time by the square of the length.
const LONGEST: usize = 200;

/// From 0 to 1, to four places.
pub(super) fn similarity(a: &str, b: &str) -> f64 {
    let squashed =
        |name: &str| name.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let score = 0.6 * ratio(&squashed(a), &squashed(b)) + 0.4 * word_score(&words(a), words(b));
    (score * 1e4).round() / 1e4
}

/// `customerID_2` is `customer`, `id` and `2`.
pub(super) fn words(name: &str) -> BTreeSet<String> {
    let mut spaced = String::new();
    for c in name.chars() {
        let starts_word =
            c.is_uppercase() && spaced.ends_with(|last: char| last.is_lowercase() || last.is_numeric());
        spaced.extend(starts_word.then_some(' ').into_iter().chain([c]));
    }
    spaced
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

fn word_score(a: &BTreeSet<String>, mut b: BTreeSet<String>) -> f64 {
    let total = a.len() + b.len();
    let unequal: Vec<_> = a.iter().filter(|word| !b.remove(*word)).collect();
    let mut matched = a.len() - unequal.len();
    for word in unequal {
        let best =
            b.iter().map(|other| (ratio(word, other), other.clone())).min_by(|x, y| y.0.total_cmp(&x.0));
        matched += usize::from(best.is_some_and(|(ratio, other)| ratio >= WORD_RATIO && b.remove(&other)));
    }
    matched as f64 / (total - matched).max(1) as f64
}

/// Twice the longest common subsequence, over both lengths.
fn ratio(a: &str, b: &str) -> f64 {
    let [a, b] = [a, b].map(|text| text.chars().take(LONGEST).collect::<Vec<_>>());
    let mut lengths = vec![0usize; b.len() + 1];
    for x in &a {
        let mut diagonal = 0;
        for (at, y) in b.iter().enumerate() {
            let longest = if x == y { diagonal + 1 } else { lengths[at].max(lengths[at + 1]) };
            diagonal = std::mem::replace(&mut lengths[at + 1], longest);
        }
    }
    if a.is_empty() && b.is_empty() {
        1.0
    } else {
        2.0 * lengths[b.len()] as f64 / (a.len() + b.len()) as f64
    }
}
