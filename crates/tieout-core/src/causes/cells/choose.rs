//! Picks hypotheses for a sample of one column's changes: the simplest that explains the most.

use super::chance::is_beyond_chance;
use super::hypothesis::{Change, Context, Family, Hypothesis, Proof};
use super::{FAMILIES, columns_swapped};
use crate::CauseKind;
use crate::causes::remedy::Remedy;

/// More causes than this in one column, found at once, are a list and no explanation.
const MOST_PER_ROUND: usize = 6;

pub(super) struct Chosen {
    pub kind: CauseKind,
    pub hypothesis: Box<dyn Hypothesis>,
    pub remedies: Vec<Remedy>,
}

/// In the order in which a change is to be put to them.
pub(super) fn choose(sample: &[Change<'_>], context: &Context<'_>, is_first_round: bool) -> Vec<Chosen> {
    let mut left: Vec<_> = sample.iter().collect();
    let mut chosen = Vec::new();
    // A swap looks like anything at all within one column, so it is asked first.
    let leading = FAMILIES.iter().filter(|family| family.proof == Proof::SelfEvident && is_first_round);
    for family in [&columns_swapped::FAMILY].into_iter().chain(leading.copied()) {
        for hypothesis in (family.propose)(&left, context) {
            chosen.push(take(family, hypothesis, &mut left, context));
        }
    }
    for _ in 0..MOST_PER_ROUND {
        let Some((family, hypothesis)) = best(&left, context, &chosen) else { break };
        chosen.push(take(family, hypothesis, &mut left, context));
    }
    chosen
}

fn take(
    family: &Family,
    hypothesis: Box<dyn Hypothesis>,
    left: &mut Vec<&Change<'_>>,
    context: &Context<'_>,
) -> Chosen {
    let explained: Vec<_> = left.extract_if(.., |change| hypothesis.explains(change).is_some()).collect();
    let mut remedies = hypothesis.remedies(&explained, context);
    remedies
        .retain(|remedy| (context.case.show_values || !remedy.shows_values) && context.is_harmless(remedy));
    Chosen { kind: family.kind, hypothesis, remedies }
}

fn best(
    left: &[&Change<'_>],
    context: &Context<'_>,
    chosen: &[Chosen],
) -> Option<(&'static Family, Box<dyn Hypothesis>)> {
    let has_mapping = chosen.iter().any(|chosen| chosen.kind == CauseKind::Recoded);
    let competes = |family: &&Family| {
        family.proof != Proof::SelfEvident
            && family.kind != CauseKind::ColumnsSwapped
            && !(has_mapping && family.kind == CauseKind::Recoded)
    };
    let mut candidates = Vec::new();
    for family in FAMILIES.into_iter().filter(competes).filter(|_| !left.is_empty()) {
        for hypothesis in (family.propose)(left, context) {
            let explained = left.iter().filter(|change| hypothesis.explains(change).is_some()).count();
            candidates.extend((explained > 0).then_some((explained, family, hypothesis)));
        }
    }
    // The sort is stable, and the families are listed simplest first.
    candidates.sort_by_key(|(explained, ..)| std::cmp::Reverse(*explained));
    let believed = candidates.into_iter().find(|(explained, family, hypothesis)| {
        family.proof == Proof::InProposal || is_beyond_chance(&**hypothesis, family.proof, *explained, left)
    });
    believed.map(|(_, family, hypothesis)| (family, hypothesis))
}
