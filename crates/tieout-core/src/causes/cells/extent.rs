//! How far a column's cells moved, and where inside nested values. These hold whatever the cause.

use std::collections::{BTreeMap, BTreeSet};

use super::hypothesis::Change;
use crate::value::nested::{Node, Structure};
use crate::value::{Number, Value};
use crate::{ChangedPath, Difference};

/// Paths beyond these, in alphabetical order, are not counted: the keys of a map can be endless.
const MOST_PATHS: usize = 256;
const LISTED_PATHS: usize = 20;

#[derive(Clone, Default)]
pub(super) struct Extent {
    numbers: Option<Spread>,
    seconds: Option<Spread>,
    paths: BTreeMap<String, u64>,
}

#[derive(Clone)]
struct Spread {
    cells: u64,
    largest: Number,
    net: Number,
}

impl Spread {
    #[inline]
    fn add(total: &mut Option<Self>, cells: u64, largest: &Number, net: &Number) {
        let Some(total) = total else {
            return *total = Some(Self { cells, largest: largest.clone(), net: net.clone() });
        };
        if *largest != total.largest {
            let (ours, theirs) = (total.largest.abs(), largest.abs());
            // Of two as large, the rise, so that the order of adding does not matter.
            if if ours == theirs { !largest.is_negative() } else { ours.at_most(&theirs) } {
                total.largest = largest.clone();
            }
        }
        total.net = total.net.plus(net);
        total.cells += cells;
    }

    #[inline]
    fn add_one(total: &mut Option<Self>, difference: &Number) {
        Self::add(total, 1, difference, difference);
    }
}

/// One change.
#[derive(Clone)]
pub(super) enum Moved {
    Number(Number),
    Seconds(Number),
    /// There are none unless both values are nested.
    Paths(BTreeSet<String>),
}

impl Moved {
    pub(super) fn of(change: &Change<'_>, structure: Structure) -> Self {
        if let Some([a, b]) = change.numbers() {
            return Self::Number(b.minus(a));
        }
        if let Some([a, b]) = change.times() {
            return Self::Seconds(Number::new(b - a, -9));
        }
        let mut paths = BTreeSet::new();
        if let [Value::Nested(a), Value::Nested(b)] = &change.values {
            changed_paths(structure.parse(a).as_ref(), structure.parse(b).as_ref(), "$", &mut paths);
        }
        Self::Paths(paths)
    }
}

impl Extent {
    #[inline]
    pub(super) fn add(&mut self, moved: &Moved) {
        match moved {
            Moved::Number(difference) => Spread::add_one(&mut self.numbers, difference),
            Moved::Seconds(difference) => Spread::add_one(&mut self.seconds, difference),
            Moved::Paths(paths) => self.add_paths(paths.iter().map(|path| (path.clone(), 1))),
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        for (total, more) in [(&mut self.numbers, other.numbers), (&mut self.seconds, other.seconds)] {
            more.into_iter().for_each(|more| Spread::add(total, more.cells, &more.largest, &more.net));
        }
        self.add_paths(other.paths);
    }

    fn add_paths(&mut self, paths: impl IntoIterator<Item = (String, u64)>) {
        for (path, cells) in paths {
            *self.paths.entry(path).or_default() += cells;
            if self.paths.len() > MOST_PATHS {
                self.paths.pop_last();
            }
        }
    }

    pub(super) fn difference(&self) -> Option<Difference> {
        let spreads = [(&self.seconds, Some("seconds")), (&self.numbers, None)];
        let (spread, unit) = spreads
            .into_iter()
            .filter_map(|(spread, unit)| Some((spread.as_ref()?, unit)))
            .max_by_key(|(spread, _)| spread.cells)?;
        Some(Difference {
            largest: spread.largest.to_string(),
            net: spread.net.to_string(),
            unit: unit.map(str::to_owned),
        })
    }

    pub(super) fn paths(&self) -> Vec<ChangedPath> {
        let mut paths: Vec<_> =
            self.paths.iter().map(|(path, &cells)| ChangedPath { path: path.clone(), cells }).collect();
        paths.sort_by_key(|path| std::cmp::Reverse(path.cells));
        paths.truncate(LISTED_PATHS);
        paths
    }
}

/// Items of a list share one path, `[*]`. A list that changed length is itself the change.
fn changed_paths(a: Option<&Node>, b: Option<&Node>, path: &str, found: &mut BTreeSet<String>) {
    match (a, b) {
        _ if a == b => {}
        (Some(Node::List(a)), Some(Node::List(b))) if a.len() == b.len() => {
            let path = format!("{path}[*]");
            a.iter().zip(b).for_each(|(a, b)| changed_paths(Some(a), Some(b), &path, found));
        }
        (Some(Node::Object(a)), Some(Node::Object(b))) => {
            fn member<'a>(members: &'a [(String, Node)], name: &String) -> Option<&'a Node> {
                members
                    .binary_search_by(|(known, _)| known.cmp(name))
                    .ok()
                    .map(|position| &members[position].1)
            }
            for name in a.iter().chain(b).map(|(name, _)| name).collect::<BTreeSet<_>>() {
                changed_paths(member(a, name), member(b, name), &format!("{path}.{name}"), found);
            }
        }
        _ => drop(found.insert(path.to_owned())),
    }
}
