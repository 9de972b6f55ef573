//! `became_null`: a has a value where b has NULL.

use super::hypothesis::{Change, Context, Counts, Family, Hypothesis, Proof, one};
use crate::CauseKind;
use crate::causes::remedy::Remedy;
use crate::value::Value;

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::BecameNull,
    reference: "a has a value where b has NULL. Usually a cast that failed quietly, a join that found no match, \
                or a column that the load left out.",
    proof: Proof::SelfEvident,
    propose: |_, _| one(BecameNull),
};

struct BecameNull;

impl Hypothesis for BecameNull {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        (change.values[1] == Value::Null).then(|| usize::from(change.values[0] == Value::Text("".into())))
    }

    fn describe(&self, cells: Counts<'_>, _: &Context<'_>) -> String {
        if cells.any(0) { "became NULL" } else { "empty text became NULL" }.to_owned()
    }

    /// Where one placeholder such as `n/a` is all that was lost. A lone cell shows no placeholder.
    fn remedies(&self, changes: &[&Change<'_>], context: &Context<'_>) -> Vec<Remedy> {
        let first =
            changes.first().filter(|first| changes.len() > 1 || first.values[0] == Value::Text("".into()));
        first.and_then(|first| Remedy::as_null(context.column(), first.cells[0])).into_iter().collect()
    }
}
