//! Which columns a pair's checks look at, and which of them are its key.

use tieout_core::data::{Chain, Column, Dataset};
use tieout_core::names::{hint, loose};
use tieout_core::{Error, Input, Key, Paired, Result, Spec};

use super::Context;
use super::tables::{Table, Tables};
use crate::suite::Pair;

/// The wanted columns that every source and the target have, in the first source's order.
pub(super) struct Shared<'a> {
    pub tables: &'a Tables<'a>,
    /// Each source against the target.
    pub pairings: Vec<Paired>,
    /// For each table, where it has each shared column.
    pub positions: Vec<Vec<usize>>,
    /// Empty if there is none. An error fails only the checks that need a key.
    pub key: Result<Vec<String>>,
    /// For [`inputs`](Self::inputs).
    pub spec: Spec,
    chain: Option<Chain<'a>>,
}

impl<'a> Shared<'a> {
    pub(super) fn new(context: &Context<'_>, tables: &'a Tables<'a>) -> Result<Self> {
        let (pair, target) = (context.pair, tables.target().dataset());
        check_names(pair, tables)?;
        let key = key(pair, tables);
        let spec_for = |source: &Table<'_>| {
            spec(context, [source.dataset(), target], key.as_deref().unwrap_or_default())
        };
        let pair_up = |source: &Table<'_>| {
            let datasets = [source.dataset(), target];
            let paired = Paired::new(&spec_for(source), datasets)?;
            if pair.qualitative.enabled {
                paired.announce_to(datasets);
            }
            paired.without_empty(datasets, context.scratch.control())
        };
        let pairings = tables.sources().iter().map(pair_up).collect::<Result<Vec<_>>>()?;

        let partner = |paired: &Paired, in_target| {
            paired.columns.iter().find(|own| own[1] == in_target).map(|own| own[0])
        };
        let mut in_target: Vec<_> = pairings[0].columns.iter().map(|column| column[1]).collect();
        in_target.retain(|&column| pairings.iter().all(|paired| partner(paired, column).is_some()));
        let in_source = |paired| in_target.iter().filter_map(|&column| partner(paired, column)).collect();
        let mut positions: Vec<Vec<_>> = pairings.iter().map(in_source).collect();
        positions.push(in_target);

        let mut shared = Self { tables, pairings, positions, spec: spec_for(&tables.0[0]), key, chain: None };
        if let sources @ [first, _, ..] = tables.sources() {
            let locale = |table: &Table<'_>| format!("{:?}", table.input().locale);
            if sources.iter().any(|source| locale(source) != locale(first)) {
                return Err(Error::usage("the sources differ in date_format, decimal_comma or time_zone")
                    .help("give each the same"));
            }
            shared.chain =
                Some(Chain::new(sources.iter().map(Table::dataset).zip(shared.positions.clone()).collect()));
            shared.spec.map =
                (0..shared.len()).map(|column| shared.names(column).map(str::to_owned).into()).collect();
            shared.spec.include = shared.spec.map.iter().map(|(name, _)| name.clone()).collect();
            shared.spec.exclude.clear();
        }
        Ok(shared)
    }

    pub(super) fn len(&self) -> usize {
        self.positions[0].len()
    }

    /// All sources as one, and the target.
    pub(super) fn inputs(&self) -> [Input<'_>; 2] {
        let first = self.tables.0[0].input();
        [
            Input { dataset: self.chain.as_ref().map_or(first.dataset, |chain| chain), ..first },
            self.tables.target().input(),
        ]
    }

    /// A shared column as each table has it. A file with no rows may have no columns.
    pub(super) fn in_each(&self, column: usize) -> impl Iterator<Item = (&'a Table<'a>, usize, &'a Column)> {
        let at = self.positions.iter().map(move |positions| positions[column]);
        self.tables
            .0
            .iter()
            .zip(at)
            .filter_map(|(table, at)| Some((table, at, table.dataset().columns().get(at)?)))
    }

    /// In the first source and in the target.
    pub(super) fn names(&self, column: usize) -> [&'a str; 2] {
        let names = || self.in_each(column).map(|(.., own)| own.name.as_str());
        [names().next(), names().last()].map(Option::unwrap_or_default)
    }

    /// By either side's name: the exact one, else one in another case.
    pub(super) fn find(&self, name: &str) -> Result<usize> {
        let by = |is_it: &dyn Fn(&str) -> bool| {
            (0..2).find_map(|side| (0..self.len()).find(|&column| is_it(self.names(column)[side])))
        };
        by(&|known| known == name).or_else(|| by(&|known| is_alike(known, name))).ok_or_else(|| {
            let known: Vec<_> = (0..self.len()).map(|column| self.names(column)[0]).collect();
            let error =
                Error::usage(format!("`{name}` is not among the columns that are checked on both sides"));
            error.help(hint(name, "columns", known.iter().copied()))
        })
    }
}

fn is_alike(one: &str, other: &str) -> bool {
    loose(one) == loose(other)
}

fn has(dataset: &dyn Dataset, name: &str) -> bool {
    dataset.columns().iter().any(|column| is_alike(&column.name, name))
}

fn check_names(pair: &Pair, tables: &Tables<'_>) -> Result<()> {
    let check = |setting: &str, name: &str, among: &[Table<'_>], place: &str| {
        let known =
            || among.iter().flat_map(|table| table.dataset().columns()).map(|column| column.name.as_str());
        if known().next().is_none() || known().any(|known| is_alike(known, name)) {
            return Ok(());
        }
        Err(Error::usage(format!("{setting} names `{name}`, which is {place}")).help(hint(
            name,
            "columns",
            known(),
        )))
    };
    pair.include_columns
        .iter()
        .try_for_each(|name| check("include_columns", name, &tables.0, "on neither side"))?;
    pair.column_map.iter().try_for_each(|(in_source, in_target)| {
        check("column_map", in_source, tables.sources(), "not in the source")?;
        check("column_map", in_target, std::slice::from_ref(tables.target()), "not in the target")
    })
}

/// The pair's renames that apply to this source.
fn renames(pair: &Pair, source: &dyn Dataset) -> Spec {
    let mut spec = Spec::default();
    spec.map = pair.column_map.iter().filter(|(name, _)| has(source, name)).cloned().collect();
    spec
}

fn key(pair: &Pair, tables: &Tables<'_>) -> Result<Vec<String>> {
    let (first, target) = (tables.0[0].dataset(), tables.target().dataset());
    let key = match tieout_core::with_enforced_key(&renames(pair, first), [first, target]).key {
        Key::Columns(enforced) if pair.keys.is_empty() => enforced,
        _ => pair.keys.clone(),
    };
    for (source, name) in
        tables.sources().iter().flat_map(|source| key.iter().map(move |name| (source, name)))
    {
        let mut spec = renames(pair, source.dataset());
        spec.key = Key::columns([name]);
        if Paired::new(&spec, [source.dataset(), target]).is_err() {
            let lacking = if has(source.dataset(), name) { tables.target() } else { source };
            let known = lacking.dataset().columns().iter().map(|column| column.name.as_str());
            let error = Error::usage(format!(
                "the key `{name}` is not a column of the {} {}",
                lacking.role, lacking.label
            ));
            return Err(error
                .help(format!("{}; if it was renamed, add it to column_map", hint(name, "columns", known))));
        }
    }
    Ok(key)
}

fn spec(context: &Context<'_>, datasets: [&dyn Dataset; 2], key: &[String]) -> Spec {
    let (pair, rules, mut spec) =
        (context.pair, &context.pair.qualitative, renames(context.pair, datasets[0]));
    let is_there = |name: &&String| datasets.iter().any(|dataset| has(*dataset, name));
    let is_key = |name: &str| {
        let renamed = spec
            .map
            .iter()
            .filter(|(a, b)| is_alike(a, name) || is_alike(b, name))
            .flat_map(|(a, b)| [a.as_str(), b]);
        renamed.chain([name]).any(|name| key.iter().any(|part| is_alike(part, name)))
    };
    spec.exclude =
        pair.exclude_columns.iter().filter(is_there).filter(|name| !is_key(name)).cloned().collect();
    spec.include = pair.include_columns.iter().filter(is_there).cloned().collect();
    spec.key = Key::columns(key);
    (spec.trim, spec.ignore_case) = (rules.trim_strings, rules.case_insensitive_values);
    spec.null_equals_empty = rules.null_equals_empty;
    spec.decimal_places.extend(rules.decimal_places.map(|places| ("*".to_owned(), places)));
    spec.float_tolerance = Some(rules.float_tolerance.0.clone());
    (spec.samples, spec.show_values) = (context.samples(), context.show_values);
    spec
}
