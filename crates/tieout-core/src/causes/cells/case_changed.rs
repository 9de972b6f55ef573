//! `case_changed`: the same letters in another case.

use super::hypothesis::{Change, Context, Counts, Family, Hypothesis, Proof, one};
use crate::CauseKind;
use crate::causes::remedy::Remedy;
use crate::equality::fold_case;

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::CaseChanged,
    reference: "The texts are equal under Unicode case folding. Usually an UPPER or LOWER in the load, or a \
                system that stores one case only.",
    proof: Proof::SelfEvident,
    propose: |_, _| one(CaseChanged),
};

struct CaseChanged;

const UPPER: usize = 0;
const LOWER: usize = 1;
const MIXED: usize = 2;

impl Hypothesis for CaseChanged {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        let [a, b] = change.texts().filter(|[a, b]| a != b)?;
        let folds_alike = if a.is_ascii() && b.is_ascii() {
            a.eq_ignore_ascii_case(&b)
        } else {
            fold_case(&a) == fold_case(&b)
        };
        folds_alike.then(|| match (b.contains(char::is_lowercase), b.contains(char::is_uppercase)) {
            (false, _) => UPPER,
            (_, false) => LOWER,
            _ => MIXED,
        })
    }

    fn describe(&self, cells: Counts<'_>, _: &Context<'_>) -> String {
        match [UPPER, LOWER, MIXED].map(|variant| cells.any(variant)) {
            [true, false, false] => "changed to upper case",
            [false, true, false] => "changed to lower case",
            _ => "letter case changed",
        }
        .to_owned()
    }

    fn remedies(&self, _: &[&Change<'_>], context: &Context<'_>) -> Vec<Remedy> {
        vec![Remedy::ignore_case(context.column())]
    }
}
