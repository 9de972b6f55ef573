//! Users' text made legible in any format: nothing in it hides. Escaping is each format's own job.

use tieout_core::value::looks_like_data;
use tieout_core::words::{is_invisible, shorten};
use unicode_width::UnicodeWidthChar;

/// Controls, odd spaces, and characters that show nothing or reorder their neighbours.
pub(crate) fn hides(c: char) -> bool {
    is_invisible(c) || (c.is_whitespace() && c != ' ')
}

/// Where little differs, it may be an accent that looks the same either way.
pub(crate) fn hides_in_change(c: char, change: &str) -> bool {
    hides(c) || (c.width() == Some(0) && change.chars().nth(12).is_none())
}

/// Spells out whatever [`hides`].
pub(crate) fn visible(text: &str) -> String {
    escape(text, hides)
}

pub(crate) fn visible_change(change: &str) -> String {
    escape(change, |c| hides_in_change(c, change))
}

fn escape(text: &str, should: impl Fn(char) -> bool) -> String {
    text.chars().fold(String::with_capacity(text.len()), |mut shown, c| {
        if should(c) {
            shown.extend(c.escape_default())
        } else {
            shown.push(c)
        }
        shown
    })
}

/// Numbers and dates stand bare. Text is quoted, so that `""`, `" x"` and `"NULL"` can be told.
pub(crate) fn quote_for(text: &str) -> &'static str {
    if text.trim() == text && looks_like_data(text) { "" } else { "\"" }
}

/// The start that two values share, the part of each that differs, and the end that they share.
pub(crate) fn around_change<'a>(a: &'a str, b: &'a str) -> (&'a str, [&'a str; 2], &'a str) {
    let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| {
        pairs.take_while(|(x, y)| x == y).map(|(x, _)| x.len_utf8()).sum::<usize>()
    };
    let before = shared(&mut a.chars().zip(b.chars()));
    let after = shared(&mut a[before..].chars().rev().zip(b[before..].chars().rev()));
    (&a[..before], [a, b].map(|text| &text[before..text.len() - after]), &a[a.len() - after..])
}

/// Like [`around_change`], cut to about `limit` characters a part, with the change kept in view.
pub(crate) fn excerpts(a: &str, b: &str, limit: usize) -> (String, [String; 2], String) {
    let (start, middles, end) = around_change(a, b);
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    let start = reversed(&shorten(&reversed(start), limit / 2));
    (start, middles.map(|middle| shorten(middle, limit)), shorten(end, limit / 2))
}

/// A row's key, part by part.
pub(crate) fn key_text(parts: &[Option<String>]) -> String {
    parts.iter().map(|part| part.as_deref().unwrap_or("NULL")).collect::<Vec<_>>().join(", ")
}

/// Prose on one line. Its line breaks are layout, not data.
pub(crate) fn one_line(prose: &str) -> String {
    prose.split_whitespace().collect::<Vec<_>>().join(" ")
}
