//! `null_filled`: b has a default where a has NULL.

use super::hypothesis::{
    Change, Context, Counts, Family, Hypotheses, Hypothesis, Proof, commonest, each, outstanding, quoted,
};
use crate::CauseKind;
use crate::causes::remedy::Remedy;
use crate::value::Value;

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::NullFilled,
    reference: "a has NULL where b has one recurring value. Usually a column default, a COALESCE, or an export \
                that writes NULL as a word. NULLs that were filled with varying values are unexplained.",
    proof: Proof::InProposal,
    propose,
};

struct NullFilled(Value<'static>);

fn propose(changes: &[&Change<'_>], _: &Context<'_>) -> Hypotheses {
    let fills = commonest(
        changes.iter().filter(|change| change.values[0] == Value::Null).map(|change| &change.values[1]),
    );
    let filled: usize = fills.iter().map(|(_, count)| count).sum();
    let alone = fills.first().filter(|_| changes.len() == 1);
    // Noise among two or three values would otherwise pass for as many defaults.
    let defaults = outstanding(&fills, changes.len()).filter(|(_, count)| count * 3 >= filled * 2);
    each(defaults.chain(alone).map(|(value, _)| NullFilled((*value).clone().into_owned())))
}

impl Hypothesis for NullFilled {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        (change.values[0] == Value::Null && change.values[1] == self.0).then_some(0)
    }

    fn describe(&self, _: Counts<'_>, context: &Context<'_>) -> String {
        match &self.0 {
            _ if !context.case.show_values => "NULL was filled with a default".to_owned(),
            Value::Text(text) => format!("NULL was filled with {}", quoted(text)),
            value => format!("NULL was filled with {}", crate::words::shorten(&value.to_string(), 40)),
        }
    }

    fn remedies(&self, changes: &[&Change<'_>], context: &Context<'_>) -> Vec<Remedy> {
        changes
            .first()
            .and_then(|first| Remedy::as_null(context.column(), first.cells[1]))
            .into_iter()
            .collect()
    }
}
