//! Tells a cause from a coincidence, by dealing the changes out again at random.
//!
//! Two deals stand for two kinds of random edit. Giving a cell another's new value is a value
//! typed afresh; giving it another's difference is a nudge. A true cause survives neither.

use super::hypothesis::{Change, Hypothesis, Proof, start_apart};
use crate::value::Value;

/// How many times each change is dealt again, and how many deals are made at most.
const DEALS_EACH: usize = 8;
const MOST_DEALS: usize = 4096;
const SIGNIFICANCE: f64 = 1e-4;

/// `explained` is how many of `changes`, which are in random order, the hypothesis explains.
pub(super) fn is_beyond_chance(
    hypothesis: &dyn Hypothesis,
    proof: Proof,
    explained: usize,
    changes: &[&Change<'_>],
) -> bool {
    let total = changes.len();
    // Where values are much alike, a dealt pair fits as well as a true one; but chance does not fit all.
    if total >= 8 && explained * 20 >= total * 19 && start_apart(changes.iter().copied()) {
        return true;
    }
    let deals = || {
        (1..total.min(DEALS_EACH + 1))
            .flat_map(|step| (0..total).map(move |at| (changes[at], changes[(at + step) % total])))
            .take(MOST_DEALS)
    };
    let hits = |deal: for<'a> fn(&Change<'a>, &Change<'a>) -> Option<Value<'a>>| {
        let fits = |(ours, theirs): &(&Change<'_>, &Change<'_>)| {
            let dealt = deal(ours, theirs).filter(|dealt| *dealt != ours.values[0]);
            dealt.is_some_and(|b| {
                hypothesis
                    .explains(&Change {
                        cells: [ours.cells[0], theirs.cells[1]],
                        values: [ours.values[0].clone(), b],
                        swapped_with: None,
                    })
                    .is_some()
            })
        };
        deals().filter(fits).count()
    };
    let hits = hits(|_, theirs| Some(theirs.values[1].clone())).max(if proof == Proof::BeyondRedraws {
        0
    } else {
        hits(nudged)
    });
    // Between numbers of a digit or two, one edit fits some formula more often than not.
    let is_telling = |change: &&Change<'_>| change.numbers().is_none_or(|[a, _]| a.significant_digits() >= 3);
    if hits == 0 && explained * 2 > total && (explained >= 3 || changes.iter().all(is_telling)) {
        return true;
    }
    let expected = (hits as f64 + 0.5) / deals().count().max(1) as f64 * total as f64;
    explained >= 3 && explained as f64 > 1.5 * expected && poisson_tail(expected, explained) < SIGNIFICANCE
}

fn nudged<'a>(ours: &Change<'a>, theirs: &Change<'a>) -> Option<Value<'a>> {
    match &ours.values[0] {
        Value::Number(start) => theirs.numbers().map(|[a, b]| Value::Number(start.plus(&b.minus(a)))),
        Value::Instant(start) => theirs.times().map(|[a, b]| Value::Instant(start + b - a)),
        Value::Span(start) => theirs.times().map(|[a, b]| Value::Span(start + b - a)),
        _ => None,
    }
}

/// An upper bound on the chance of `count` or more where `mean` are expected, for `count > mean`.
fn poisson_tail(mean: f64, count: usize) -> f64 {
    let exactly = (1..=count).fold(-mean, |log, k| log + (mean / k as f64).ln()).exp();
    exactly / (1.0 - mean / (count + 1) as f64)
}
