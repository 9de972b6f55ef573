//! `mojibake`: text that went through the wrong encoding.

use encoding_rs::{Encoding, IBM866, MACINTOSH, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252};

use super::hypothesis::{Change, Context, Counts, Family, Hypothesis, Proof, one};
use crate::CauseKind;

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::Mojibake,
    reference: "One side's text is the other's UTF-8 read in a legacy encoding (é as Ã©), once or twice, or has \
                ? or U+FFFD in place of the letters outside ASCII. Usually a file or a connection opened with the wrong character set.",
    proof: Proof::SelfEvident,
    propose: |_, _| one(Mojibake),
};

struct Mojibake;

const VARIANTS: [&str; 6] = [
    "UTF-8 was read as Windows-1252 or Latin-1",
    "UTF-8 was read in a legacy encoding",
    "letters were replaced by ? or U+FFFD",
    "a has UTF-8 that was read as Windows-1252 or Latin-1",
    "a has UTF-8 that was read in a legacy encoding",
    "a has ? or U+FFFD in place of letters",
];

impl Hypothesis for Mojibake {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        let [a, b] = change.texts().filter(|[a, b]| a != b)?;
        damage(&a, &b).or_else(|| damage(&b, &a).map(|variant| variant + 3))
    }

    fn describe(&self, cells: Counts<'_>, _: &Context<'_>) -> String {
        format!("wrong encoding: {}", cells.names(&VARIANTS))
    }
}

fn damage(sound: &str, damaged: &str) -> Option<usize> {
    if sound.is_ascii() {
        return None;
    }
    let read_as = |encoding: &'static Encoding, text: &str| {
        encoding.decode_without_bom_handling(text.as_bytes()).0.into_owned()
    };
    let western = |text: &str| [read_as(WINDOWS_1252, text), text.bytes().map(char::from).collect()];
    // Readers put a mark where Windows-1252 has no letter.
    let matches = |garbled: &str| {
        let same = |(ours, theirs): (char, char)| ours == theirs || (ours.is_control() && is_mark(theirs));
        garbled.chars().count() == damaged.chars().count() && garbled.chars().zip(damaged.chars()).all(same)
    };
    if damaged.len() > sound.len() {
        if western(sound).iter().any(|once| matches(once) || western(once).iter().any(|twice| matches(twice)))
        {
            return Some(0);
        }
        if [MACINTOSH, WINDOWS_1250, WINDOWS_1251, IBM866]
            .into_iter()
            .any(|encoding| matches(&read_as(encoding, sound)))
        {
            return Some(1);
        }
    }
    has_marks_for_letters(sound, damaged).then_some(2)
}

fn is_mark(c: char) -> bool {
    c == '?' || c == char::REPLACEMENT_CHARACTER
}

/// Whether `damaged` is `sound` with marks in place of some characters outside ASCII: one for each
/// character, UTF-16 unit or byte.
fn has_marks_for_letters(sound: &str, damaged: &str) -> bool {
    let widths: [fn(char) -> usize; 3] = [|_| 1, char::len_utf16, char::len_utf8];
    damaged.contains(is_mark)
        && widths.into_iter().any(|width| {
            let mut rest = damaged.chars().peekable();
            let mut survives = |c: char| {
                rest.next_if_eq(&c).is_some()
                    || (!c.is_ascii() && (0..width(c)).all(|_| rest.next().is_some_and(is_mark)))
            };
            sound.chars().all(&mut survives) && rest.next().is_none()
        })
}
