//! `unicode_form`: the same characters, composed differently.

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::hypothesis::{Change, Context, Counts, Family, Hypothesis, Proof, one};
use crate::CauseKind;

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::UnicodeForm,
    reference: "The texts are equal once normalised: an accent is part of its letter on one side and a character \
                of its own on the other, or a ligature or full-width letter was replaced. Usually data that passed through macOS or a search index.",
    proof: Proof::SelfEvident,
    propose: |_, _| one(UnicodeForm),
};

struct UnicodeForm;

const VARIANTS: [&str; 3] = [
    "accents were composed (NFC)",
    "accents were decomposed (NFD)",
    "compatibility characters differ (NFKC)",
];

impl Hypothesis for UnicodeForm {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        let [a, b] = change.texts().filter(|[a, b]| a != b && !(a.is_ascii() && b.is_ascii()))?;
        if a.nfd().eq(b.nfd()) { Some(usize::from(!is_nfc(&b))) } else { a.nfkd().eq(b.nfkd()).then_some(2) }
    }

    fn describe(&self, cells: Counts<'_>, _: &Context<'_>) -> String {
        format!("another Unicode form: {}", cells.names(&VARIANTS))
    }
}
