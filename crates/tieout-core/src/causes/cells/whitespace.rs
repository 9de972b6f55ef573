//! `whitespace`: the same visible characters, spaced differently.

use super::hypothesis::{Change, Context, Counts, Family, Hypothesis, Proof, one};
use crate::CauseKind;
use crate::words::is_invisible;

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::Whitespace,
    reference: "The texts differ only in spaces, line breaks, non-breaking spaces or invisible characters. \
                Usually text pasted from a web page, line ends that were converted, or runs of spaces that were collapsed.",
    proof: Proof::SelfEvident,
    propose: |_, _| one(Whitespace),
};

struct Whitespace;

const VARIANTS: [&str; 4] = ["spaces", "tabs or line breaks", "non-breaking spaces", "invisible characters"];

/// Which of the variants a character belongs to, if any.
fn variant(c: char) -> Option<usize> {
    match c {
        ' ' => Some(0),
        _ if c.is_whitespace() => Some(if c.is_control() { 1 } else { 2 }),
        _ => is_invisible(c).then_some(3),
    }
}

impl Hypothesis for Whitespace {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        let texts = change.texts().filter(|[a, b]| a != b)?;
        let [a, b] = texts.each_ref().map(|text| text.chars().filter(|&c| variant(c).is_none()));
        let count = |side: usize, wanted| texts[side].chars().filter(|&c| variant(c) == Some(wanted)).count();
        a.eq(b)
            .then(|| (1..VARIANTS.len()).rfind(|&wanted| count(0, wanted) != count(1, wanted)).unwrap_or(0))
    }

    fn describe(&self, cells: Counts<'_>, _: &Context<'_>) -> String {
        format!("differs only in {}", cells.names(&VARIANTS))
    }
}
