//! Finds pairs by listing two schemas.

use std::collections::HashSet;

use glob::{MatchOptions, Pattern};
use tieout_core::names;
use tieout_core::words::listed;
use tieout_core::{Control, Error, Result};
use tieout_db::{Database, Table};

use super::config::Case;
use super::pair::{Pair, verbatim};
use super::pools::Pools;
use crate::Source;

#[derive(Debug, Clone)]
pub(super) struct Rule {
    /// Each pair is this one with its tables filled in.
    pub model: Pair,
    pub include: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
    pub template: String,
    pub case: Case,
    /// Where the config has it.
    pub place: String,
}

pub(super) fn glob(text: &str) -> Result<Pattern> {
    Pattern::new(text).map_err(|error| {
        Error::usage(format!("`{text}` is not a glob: {}", error.msg))
            .help("use *, ? and [abc]; write [[] for a bracket")
    })
}

pub(super) fn matches(glob: &Pattern, name: &str) -> bool {
    glob.as_str() == name
        || glob.matches_with(name, MatchOptions { case_sensitive: false, ..MatchOptions::new() })
}

/// Adds each rule's pairs to `pairs`, and returns the tables that only a target has.
pub(super) fn discover(rules: &[Rule], pairs: &mut Vec<Pair>, pools: &Pools<'_>) -> Result<Vec<String>> {
    let (explicit, mut strays) = (pairs.len(), Vec::new());
    for rule in rules {
        let (source, target) =
            (Schema::list(&rule.model.sources[0], pools)?, Schema::list(&rule.model.target, pools)?);
        let wanted: Vec<_> = source.tables.iter().filter(|table| rule.selects(&table.name)).collect();
        if wanted.is_empty() {
            let help = match &source.tables[..] {
                [] => "this account sees no table in the source schema".to_owned(),
                tables => {
                    format!("the source's tables are {}", listed(tables.iter().map(|table| &table.name), 12))
                }
            };
            return Err(Error::usage("the discovery rule matches no table").at(&rule.place).help(help));
        }
        let taken = source.named_by(pairs[..explicit].iter().flat_map(|pair| &pair.sources));
        pairs.extend(
            wanted
                .into_iter()
                .filter(|table| !taken.contains(&table.name))
                .map(|table| rule.pair(table, &target)),
        );
        let counterparts: HashSet<_> = source
            .tables
            .iter()
            .filter_map(|table| target.find(&rule.target_name(table)))
            .map(|table| table.name.clone())
            .collect();
        strays.push((rule, target, counterparts));
    }
    let mut only_in_target = Vec::new();
    for (rule, target, mut known) in strays {
        known.extend(target.named_by(pairs.iter().flat_map(Pair::sides)));
        let is_stray = |table: &&Table| {
            !known.contains(&table.name) && !rule.exclude.iter().any(|glob| matches(glob, &table.name))
        };
        only_in_target.extend(target.tables.iter().filter(is_stray).map(Table::to_string));
    }
    only_in_target.sort();
    only_in_target.dedup();
    Ok(only_in_target)
}

impl Rule {
    fn selects(&self, name: &str) -> bool {
        let any = |globs: &[Pattern]| globs.iter().any(|glob| matches(glob, name));
        (self.include.is_empty() || any(&self.include)) && !any(&self.exclude)
    }

    fn target_name(&self, table: &Table) -> String {
        let with_schema =
            |piece: &str| piece.replace("{schema}", table.schema.as_deref().unwrap_or_default());
        let name = self.template.split("{table}").map(with_schema).collect::<Vec<_>>().join(&table.name);
        match self.case {
            Case::Preserve => name,
            Case::Upper => name.to_uppercase(),
            Case::Lower => name.to_lowercase(),
        }
    }

    fn pair(&self, table: &Table, targets: &Schema) -> Pair {
        let (mut pair, name) = (self.model.clone(), self.target_name(table));
        let counterpart = targets.find(&name);
        let source = &mut pair.sources[0];
        (source.schema, source.table) = (table.schema.clone(), Some(verbatim(&table.name)));
        pair.target.table = Some(verbatim(counterpart.map_or(&name, |found| &found.name)));
        pair.target.schema = targets.tables.first().and_then(|any| any.schema.clone()).or(pair.target.schema);
        pair.name = pair.default_name();
        pair
    }
}

/// The tables on one side of a rule.
struct Schema {
    database: Database,
    control: Control,
    tables: Vec<Table>,
}

impl Schema {
    fn list(side: &Source, pools: &Pools<'_>) -> Result<Self> {
        let database =
            side.as_database().ok_or_else(|| Error::internal("a discovery rule has no connection"))?;
        let (database, control) = (pools.shared(database), pools.control.clone());
        Ok(Self { tables: database.session(&control)?.tables(side.schema.as_deref())?, database, control })
    }

    fn find(&self, name: &str) -> Option<&Table> {
        names::position(name, self.tables.iter().map(|table| table.name.as_str())).map(|at| &self.tables[at])
    }

    /// Those of its tables that these sides stand for.
    fn named_by<'a>(&self, sides: impl Iterator<Item = &'a Source>) -> HashSet<String> {
        let here = self.database.connection();
        let table_of = |side: &Source| {
            let name = side
                .table
                .as_ref()
                .filter(|_| side.as_database().is_some_and(|own| own.connection() == here))?;
            let candidate = self.find(tieout_db::split_name(name).last()?)?;
            // The catalog is asked only if the side leaves its schema open.
            let is_plain = side.schema == candidate.schema && *name == verbatim(&candidate.name);
            let look_up = || self.database.session(&self.control)?.find(side.schema.as_deref(), name);
            let is_it = is_plain || look_up().ok()?.as_ref() == Some(candidate);
            is_it.then(|| candidate.name.clone())
        };
        sides.filter_map(table_of).collect()
    }
}
