//! `columns_swapped`: two columns that traded places.

use super::hypothesis::{Change, Context, Counts, Family, Hypotheses, Hypothesis, Proof, commonest, each};
use crate::causes::spool::{ChangedCell, ChangedRow};
use crate::equality::trim;
use crate::plan::Plan;
use crate::value::Cell;
use crate::{CauseKind, Side};

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::ColumnsSwapped,
    reference: "In the same row, each of two columns holds what the other should. Usually an INSERT or a load \
                that goes by position, with the columns listed in another order.",
    proof: Proof::InProposal,
    propose,
};

/// How many changed columns on either hand are tried, lest a wide row take time by its square.
const NEIGHBOURS: usize = 12;

struct ColumnsSwapped(usize);

/// Another changed column of the row that holds this cell's two values the other way round.
pub(super) fn partner(plan: &Plan, row: &ChangedRow<'_>, nth: usize) -> Option<usize> {
    let (column, [a, b]) = row.cell(nth);
    let same = |(in_a, a): (usize, Cell<'_>), (in_b, b): (usize, Cell<'_>)| match (a, b) {
        (Cell::Text(a), Cell::Text(b)) => trim(a) == trim(b),
        // One of the two columns may not be able to read the other's values.
        (Cell::Text(text), typed) | (typed, Cell::Text(text))
            if typed != Cell::Null && typed.to_string() == text.trim() =>
        {
            true
        }
        _ => {
            a == b
                || plan.columns[in_a].rule.read(Side::A, a).value
                    == plan.columns[in_b].rule.read(Side::B, b).value
        }
    };
    let is_partner = |&(other, [other_a, other_b]): &ChangedCell<'_>| {
        same((column, a), (other, other_b)) && same((other, other_a), (column, b))
    };
    let near = nth.saturating_sub(NEIGHBOURS)..row.cells.len().min(nth + NEIGHBOURS + 1);
    near.filter(|&other| other != nth).map(|other| row.cell(other)).find(is_partner).map(|(other, _)| other)
}

fn propose(changes: &[&Change<'_>], _: &Context<'_>) -> Hypotheses {
    let partners = commonest(changes.iter().filter_map(|change| change.swapped_with));
    // Short values, such as flags and small counts, trade places by accident.
    let telling = |partner| {
        let is_long = |change: &&&Change<'_>| {
            change.cells.iter().all(|cell| cell.shown().is_some_and(|text| text.len() > 5))
        };
        changes.iter().filter(|change| change.swapped_with == Some(partner)).filter(is_long).count()
    };
    let convinces = |&(partner, count): &(usize, usize)| {
        (count * 3 >= changes.len() * 2 && count + telling(partner) >= 2)
            || (count * 5 >= changes.len() && telling(partner) >= 3)
    };
    each(partners.into_iter().take(2).filter(convinces).map(|(partner, _)| ColumnsSwapped(partner)))
}

impl Hypothesis for ColumnsSwapped {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        (change.swapped_with == Some(self.0)).then_some(0)
    }

    fn describe(&self, _: Counts<'_>, context: &Context<'_>) -> String {
        format!("swapped with the column {}", context.case.plan.columns[self.0].name())
    }
}
