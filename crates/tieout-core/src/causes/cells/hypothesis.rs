//! What a cause's module provides, and what it is given.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::Hash;

use crate::causes::Case;
use crate::causes::remedy::Remedy;
use crate::equality::Rule;
use crate::plan::PlannedColumn;
use crate::value::{Cell, Number, Value};
use crate::{CauseKind, Recoding, Side};

/// One kind of cause.
pub(super) struct Family {
    pub kind: CauseKind,
    pub reference: &'static str,
    pub proof: Proof,
    /// Hypotheses worth testing on these changes, which nothing has explained yet.
    pub propose: fn(&[&Change<'_>], &Context<'_>) -> Hypotheses,
}

pub(super) type Hypotheses = Vec<Box<dyn Hypothesis>>;

/// What it takes to believe a hypothesis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Proof {
    /// No edit produces it by accident, so one cell is enough. It is always proposed.
    SelfEvident,
    /// It must explain far more cells than it does when the changes are dealt out at random.
    BeyondChance,
    /// Likewise, but only against new values dealt at random: it is itself a constant difference.
    BeyondRedraws,
    /// Its family proposes only what it has weighed already.
    InProposal,
}

pub(super) trait Hypothesis: Send + Sync {
    /// If this explains the change: in which of its variants, counted from 0.
    fn explains(&self, change: &Change<'_>) -> Option<usize>;

    /// One plain sentence. `cells` holds a count for each variant, and may end early.
    fn describe(&self, cells: Counts<'_>, context: &Context<'_>) -> String;

    /// Flags to try, best first, given the sampled changes that this explains.
    fn remedies(&self, _changes: &[&Change<'_>], _context: &Context<'_>) -> Vec<Remedy> {
        Vec::new()
    }

    /// For a mapping: each variant's value in a and in b.
    fn mapping(&self) -> &[[String; 2]] {
        &[]
    }
}

pub(super) fn one(hypothesis: impl Hypothesis + 'static) -> Hypotheses {
    vec![Box::new(hypothesis)]
}

pub(super) fn each<H: Hypothesis + 'static>(hypotheses: impl IntoIterator<Item = H>) -> Hypotheses {
    hypotheses.into_iter().map(|hypothesis| Box::new(hypothesis) as _).collect()
}

/// Cells by variant.
#[derive(Clone, Copy)]
pub(super) struct Counts<'a>(pub &'a [u64]);

impl Counts<'_> {
    pub(super) fn any(self, variant: usize) -> bool {
        self.0.get(variant).is_some_and(|&cells| cells > 0)
    }

    /// The names of the variants that occur, joined by "or".
    pub(super) fn names(self, names: &[&str]) -> String {
        (0..names.len())
            .filter(|&variant| self.any(variant))
            .map(|variant| names[variant])
            .collect::<Vec<_>>()
            .join(", or ")
    }

    /// A mapping's entries that occur, commonest first.
    pub(super) fn recodings(self, mapping: &[[String; 2]]) -> Vec<Recoding> {
        let mut entries: Vec<_> = mapping
            .iter()
            .zip(self.0)
            .map(|([a, b], &cells)| Recoding { a: a.clone(), b: b.clone(), cells })
            .collect();
        entries.retain(|entry| entry.cells > 0);
        entries.sort_by(|x, y| y.cells.cmp(&x.cells).then_with(|| x.a.cmp(&y.a)));
        entries
    }
}

/// The column being explained.
pub(super) struct Context<'a> {
    pub case: Case<'a>,
    pub position: usize,
    /// The mapping that an earlier round found.
    pub mapped: &'a [[String; 2]],
}

impl Context<'_> {
    pub(super) fn column(&self) -> &PlannedColumn {
        &self.case.plan.columns[self.position]
    }

    /// Whether the sampled cells that agree now would still agree under `remedy`.
    pub(super) fn is_harmless(&self, remedy: &Remedy) -> bool {
        self.paired().all(|cells| remedy.rule.accepts(cells) || !self.column().rule.accepts(cells))
    }

    /// This column's cells in the sampled rows that paired.
    pub(super) fn paired(&self) -> impl Iterator<Item = [Cell<'_>; 2]> {
        let [a, b] = Side::BOTH.map(|side| self.case.paired_cells(side, self.position));
        a.zip(b).map(Into::into)
    }
}

/// One changed cell.
#[derive(Clone)]
pub(super) struct Change<'a> {
    pub cells: [Cell<'a>; 2],
    pub values: [Value<'a>; 2],
    /// The column whose values these are, the other way round.
    pub swapped_with: Option<usize>,
}

impl<'a> Change<'a> {
    #[inline]
    pub(super) fn new(rule: &Rule, cells: [Cell<'a>; 2]) -> Self {
        Self { cells, values: rule.values(cells), swapped_with: None }
    }

    pub(super) fn numbers(&self) -> Option<[&Number; 2]> {
        match &self.values {
            [Value::Number(a), Value::Number(b)] if a.is_finite() && b.is_finite() => Some([a, b]),
            _ => None,
        }
    }

    /// Nanoseconds, of instants, times of day or durations.
    pub(super) fn times(&self) -> Option<[i128; 2]> {
        match self.values {
            [Value::Instant(a), Value::Instant(b)] | [Value::Span(a), Value::Span(b)] => Some([a, b]),
            _ => None,
        }
    }

    /// Both as text, if at least one was compared as text and neither is NULL.
    pub(super) fn texts(&self) -> Option<[Cow<'_, str>; 2]> {
        let is_text = self.values.iter().any(|value| matches!(value, Value::Text(_)))
            && !self.values.contains(&Value::Null);
        is_text.then(|| {
            [0, 1].map(|side| match (&self.values[side], self.cells[side]) {
                (Value::Text(text), _) => Cow::Borrowed(&**text),
                (_, cell) => cell.to_string().into(),
            })
        })
    }
}

/// The items by how often they come, commonest first, and on a tie in order of appearance.
pub(super) fn commonest<T: Hash + Eq>(items: impl Iterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts = HashMap::new();
    for (position, item) in items.enumerate() {
        counts.entry(item).or_insert((0, position)).0 += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_unstable_by_key(|&(_, (count, first))| (std::cmp::Reverse(count), first));
    counts.into_iter().map(|(item, (count, _))| (item, count)).collect()
}

/// The three commonest items.
pub(super) fn likeliest<T: Hash + Eq>(items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    commonest(items).into_iter().take(3).map(|(item, _)| item)
}

/// Of parameters counted by [`commonest`], those that stand out from a spread of random ones.
///
/// Up to three may: each must come five times as often as the fourth, or be all that there is.
pub(super) fn outstanding<T>(counts: &[(T, usize)], changes: usize) -> impl Iterator<Item = &(T, usize)> {
    let background = counts.get(3).map_or(1, |(_, count)| *count);
    let stands_out = move |count: usize| {
        count >= 5 * background
            || (count >= 2 && count == changes)
            || (count >= 3 && count * 4 >= changes * 3)
    };
    counts.iter().take(3).filter(move |(_, count)| stands_out(*count))
}

/// Whether these changes start from more than one value. From just one, any formula fits.
pub(super) fn start_apart<'c, 'a: 'c>(mut changes: impl Iterator<Item = &'c Change<'a>>) -> bool {
    changes.next().is_some_and(|first| changes.any(|other| other.values[0] != first.values[0]))
}

pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", crate::words::shorten(text, 40))
}
