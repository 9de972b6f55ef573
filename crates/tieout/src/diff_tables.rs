//! A diff of every table of two databases, paired by name.

use std::collections::HashSet;

use jiff::Timestamp;
use tieout_core::names::{closest, loose, take_pairs};
use tieout_core::spill::Scratch;
use tieout_core::{Error, ErrorKind, Key, Result, Spec, TablesReport, parallel};
use tieout_db::Table;

use crate::suite::verbatim;
use crate::{Diff, Source, jobs};

#[doc(hidden)]
impl Diff {
    /// Compares each table of a with b's of the same name, `jobs` at a time. A setting that names a column
    /// holds for the tables that have it.
    pub fn run_all_tables(&self, jobs: Option<usize>) -> Result<TablesReport> {
        self.control.begin("connecting", 0);
        let [in_a, in_b] = [&self.a, &self.b].map(|side| {
            let database =
                side.as_database().ok_or_else(|| Error::usage("only a database has several tables"))?;
            database.session(&self.control)?.tables(side.schema.as_deref())
        });
        let mut alone = [in_a?, in_b?];
        if alone.iter().all(Vec::is_empty) {
            return Err(Error::usage("neither database has a table that this account can see")
                .help("check the database's name, or add ?schema=NAME to the URL"));
        }
        let mut pairs = take_pairs(&mut alone, |_, table| table.name.clone());
        pairs.extend(take_pairs(&mut alone, |_, table| loose(&table.name)));
        pairs.sort();

        let (jobs, resources) = jobs::share(jobs, pairs.len(), &self.resources)?;
        // One moment for every table, as `{now}` promises.
        let now = Timestamp::now();
        let one_table = |side: &Source, table: &Table| {
            let mut side = Source { filter: side.request(now)?.filter, ..side.clone() };
            (side.schema, side.table) = (table.schema.clone(), Some(verbatim(&table.name)));
            Ok::<_, Error>(side)
        };
        let diffs = pairs.iter().map(|[a, b]| {
            Ok(Self {
                a: one_table(&self.a, a)?,
                b: one_table(&self.b, b)?,
                resources: resources.clone(),
                ..self.clone()
            })
        });
        let mut diffs = diffs.collect::<Result<Vec<_>>>()?;
        self.fit_specs(&mut diffs, now)?;

        self.control.begin(jobs::STEP, pairs.len() as u64);
        let outcomes = parallel::map(jobs, pairs.iter().zip(diffs).collect(), |([table, _], diff)| {
            let (control, _follows_the_run) = self.control.child();
            let outcome = Self { control, ..diff }.run();
            self.control.advance(1);
            match outcome {
                Err(error) if matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Connection) => {
                    Err(error)
                }
                outcome => Ok((table.to_string(), outcome)),
            }
        })?;
        Ok(TablesReport::new(outcomes, alone.map(|tables| tables.iter().map(Table::to_string).collect())))
    }

    /// Leaves each diff the settings that fit its columns, and refuses a name that fits no table.
    fn fit_specs(&self, diffs: &mut [Self], now: Timestamp) -> Result<()> {
        let mut named = Vec::new();
        narrow(&mut self.spec.clone(), |name| {
            named.push(name.to_owned());
            true
        });
        if named.is_empty() {
            return Ok(());
        }
        let (scratch, mut all) = (Scratch::new(&self.resources, &self.control)?, HashSet::new());
        for diff in diffs {
            // A table that cannot be opened says so when its turn comes.
            let opened = [&diff.a, &diff.b].map(|side| side.open(now, &scratch).ok());
            let own: HashSet<_> = opened
                .iter()
                .flatten()
                .flat_map(|side| side.dataset.columns())
                .map(|column| loose(&column.name))
                .collect();
            narrow(&mut diff.spec, |name| own.contains(&loose(name)));
            all.extend(own);
        }
        self.control.check()?;
        let Some(unknown) = named.iter().find(|name| !all.is_empty() && !all.contains(&loose(name))) else {
            return Ok(());
        };
        let help =
            closest(unknown, all.iter().map(String::as_str)).unwrap_or("check its spelling".to_owned());
        Err(Error::usage(format!("no table has the column `{unknown}`")).help(help))
    }
}

/// Drops the settings that name a column which is not `wanted`.
fn narrow(spec: &mut Spec, mut is_wanted: impl FnMut(&str) -> bool) {
    if matches!(&spec.key, Key::Columns(key) if !key.iter().all(|name| is_wanted(name))) {
        spec.key = Key::None;
    }
    for names in [&mut spec.include, &mut spec.exclude, &mut spec.number_columns, &mut spec.text_columns] {
        names.retain(|name| is_wanted(name));
    }
    spec.map.retain(|(in_a, in_b)| is_wanted(in_a) && is_wanted(in_b));
    spec.tolerances.retain(|(name, _)| name == "*" || is_wanted(name));
    spec.decimal_places.retain(|(name, _)| name == "*" || is_wanted(name));
}
