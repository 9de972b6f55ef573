//! `leading_zeros_lost`: a code that was stored as a number.

use super::hypothesis::{Change, Context, Counts, Family, Hypothesis, Proof, one};
use crate::CauseKind;
use crate::causes::remedy::Remedy;

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::LeadingZerosLost,
    reference: "The digits are the same but for zeros in front. Usually a postcode or an account number that was \
                opened in a spreadsheet or loaded into a numeric column.",
    proof: Proof::SelfEvident,
    propose: |_, _| one(LeadingZerosLost),
};

struct LeadingZerosLost;

impl Hypothesis for LeadingZerosLost {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        let texts = change.texts()?;
        // A float column writes 7 as 7.0.
        let digits = texts.each_ref().map(|text| {
            text.trim()
                .split_once('.')
                .filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'))
                .map_or(text.trim(), |(whole, _)| whole)
        });
        let [a, b] = digits;
        let are_digits =
            digits.iter().all(|text| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()));
        (are_digits && a != b && a.trim_start_matches('0') == b.trim_start_matches('0'))
            .then_some(usize::from(a.len() < b.len()))
    }

    fn describe(&self, cells: Counts<'_>, _: &Context<'_>) -> String {
        format!("leading zeros {}", cells.names(&["were lost", "are missing in a"]))
    }

    fn remedies(&self, _: &[&Change<'_>], context: &Context<'_>) -> Vec<Remedy> {
        Remedy::as_number(context.column()).into_iter().collect()
    }
}
