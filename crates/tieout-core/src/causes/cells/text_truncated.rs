//! `text_truncated`: text cut at a fixed length.

use super::hypothesis::{Change, Context, Counts, Family, Hypotheses, Hypothesis, Proof, each, likeliest};
use crate::CauseKind;
use crate::equality::trim;
use crate::value::{Cell, Value};
use crate::words::counted;

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::TextTruncated,
    reference: "b is the start of a, cut at one number of characters or of UTF-8 bytes. Usually a VARCHAR that is \
                too short, or one whose length counts bytes where the source counts characters.",
    proof: Proof::BeyondChance,
    propose,
};

#[derive(Clone, Copy)]
struct TextTruncated {
    length: usize,
    in_bytes: bool,
}

/// a as written and b as written, if b is a start of a. Half a letter may have left a mark.
fn whole_and_start<'a>(change: &Change<'a>) -> Option<(&'a str, &'a str)> {
    let [Cell::Text(a), Cell::Text(b)] = change.cells else { return None };
    // Decimals and times that were cut have causes of their own.
    let is_text = matches!(&change.values[0], Value::Text(_))
        || matches!(&change.values[0], Value::Number(number) if number.places() <= 0);
    let start = b.trim_end_matches(char::REPLACEMENT_CHARACTER);
    (is_text && !trim(start).is_empty() && trim(a).starts_with(trim(start))).then_some((a, start))
}

fn propose(changes: &[&Change<'_>], _: &Context<'_>) -> Hypotheses {
    let cut: Vec<_> = changes.iter().filter(|change| whole_and_start(change).is_some()).collect();
    let starts = || cut.iter().filter_map(|change| whole_and_start(change)).map(|(_, start)| start);
    let in_characters = likeliest(starts().map(|start| start.chars().count()))
        .map(|length| TextTruncated { length, in_bytes: false });
    let in_bytes = likeliest(starts().map(str::len)).map(|length| TextTruncated { length, in_bytes: true });
    // Edits that drop a last letter or word end at lengths of all sorts.
    let convinces = |hypothesis: &TextTruncated| {
        let count = cut.iter().filter(|change| hypothesis.explains(change).is_some()).count();
        count * 4 >= cut.len() * 3
            && (count >= 3 || (count == changes.len() && count * hypothesis.length >= 10))
    };
    each(in_characters.chain(in_bytes).filter(convinces))
}

impl Hypothesis for TextTruncated {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        let (whole, start) = whole_and_start(change)?;
        let end = if self.in_bytes {
            whole.floor_char_boundary(self.length)
        } else {
            whole.char_indices().nth(self.length)?.0
        };
        (end < whole.len() && trim(&whole[..end]) == trim(start)).then_some(0)
    }

    fn describe(&self, _: Counts<'_>, _: &Context<'_>) -> String {
        format!("cut at {}", counted(self.length as u64, if self.in_bytes { "byte" } else { "character" }))
    }
}
