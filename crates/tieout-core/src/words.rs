//! Small pieces of English shared by findings, errors and renderers.

use std::borrow::Cow;

use crate::value::looks_like_data;

/// `1204` as `1,204`.
pub fn thousands(count: u64) -> String {
    let digits = count.to_string();
    let mut grouped = String::new();
    for (at, digit) in digits.char_indices() {
        if at > 0 && (digits.len() - at).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// `1 row`, `1,204 rows`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", thousands(count), if count == 1 { "" } else { "s" })
}

/// Matching rows as a percentage to two places, without its sign. It is rounded down, so that an imperfect
/// match never reads 100.
pub fn match_rate(matching: u64, all: u64) -> String {
    let hundredths = (u128::from(matching) * 10_000).checked_div(all.into()).unwrap_or(10_000);
    format!("{}.{:02}", hundredths / 100, hundredths % 100)
}

/// A share to one decimal, which reads 0% or 100% only if it is.
pub fn percent(share: f64) -> String {
    match (share * 1000.0).round() / 10.0 {
        0.0 if share > 0.0 => "<0.1%".to_owned(),
        100.0 if share < 1.0 => ">99.9%".to_owned(),
        rounded => format!("{rounded}%"),
    }
}

/// At most `limit` characters of `text`, ending in `…` if any were cut.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// The first `limit` items, and how many more there are.
pub fn listed<T: ToString>(items: impl IntoIterator<Item = T>, limit: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(limit).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), thousands(more as u64)),
    }
}

/// Controls, and characters that show nothing or reorder their neighbours.
pub fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(
            c,
            '\u{AD}'
                | '\u{34F}'
                | '\u{61C}'
                | '\u{115F}'
                | '\u{1160}'
                | '\u{180E}'
                | '\u{2800}'
                | '\u{3164}'
                | '\u{FEFF}'
                | '\u{FFA0}'
        )
        || matches!(c, '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{E0000}'..='\u{E007F}')
}

/// Text that a spreadsheet would run as a formula gets an apostrophe in front.
pub fn without_formula(field: &str) -> Cow<'_, str> {
    let is_formula = field.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !looks_like_data(field);
    if is_formula { format!("'{field}").into() } else { field.into() }
}

/// The candidate that `name` most plausibly misspells.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&name, &candidate.to_lowercase()), candidate))
        .filter(|(score, _)| *score > 0.7)
        .min_by(|x, y| y.0.total_cmp(&x.0))
        .map(|(_, candidate)| candidate)
}

/// Renames each repeat of a name to `name_2`, `name_3`, …, and returns the new names.
pub fn make_unique<'a>(names: impl IntoIterator<Item = &'a mut String>) -> Vec<String> {
    let names: Vec<_> = names.into_iter().collect();
    let mut taken: std::collections::HashSet<String> = names.iter().map(|name| (**name).clone()).collect();
    let mut last_suffix = std::collections::HashMap::new();
    let mut renamed = Vec::new();
    for name in names {
        let Some(suffix) = last_suffix.get_mut(name.as_str()) else {
            last_suffix.insert(name.clone(), 1);
            continue;
        };
        *name = loop {
            *suffix += 1;
            let candidate = format!("{name}_{suffix}");
            if taken.insert(candidate.clone()) {
                break candidate;
            }
        };
        renamed.push(name.clone());
    }
    renamed
}

/// `word` as a shell would need it, for flags that the reader will paste.
pub fn shell_word(word: &str) -> String {
    let safe = |c: char| c.is_alphanumeric() || "_-.,=%/+:@".contains(c);
    if !word.is_empty() && word.chars().all(safe) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_all_is_100_percent_and_only_none_is_0() {
        assert_eq!(
            [0.0, 1e-9, 0.137, 0.6, 0.999_999, 1.0].map(percent),
            ["0%", "<0.1%", "13.7%", "60%", ">99.9%", "100%"]
        );
        assert_eq!(match_rate(999_999_999, 1_000_000_000), "99.99");
    }
}
