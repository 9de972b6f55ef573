//! Runs a suite: discovers and selects the pairs, connects, and checks several at a time.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Instant, SystemTime};

use jiff::Timestamp;
use serde_json::{Value, json};
use tieout_core::names::hint;
use tieout_core::parallel::{self, catch_panic, lock};
use tieout_core::spill::Scratch;
use tieout_core::{CheckStatus, Control, Error, PairResult, Progress, Result, SuiteReport};

use super::checks::{self, Context, Outcome};
use super::pools::Pools;
use super::{Pair, Suite, discovery};
use crate::{Source, jobs};

/// Where one pair of a running suite stands.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PairProgress {
    /// The pair's name.
    pub name: String,
    /// Its current step, while it is being checked.
    pub running: Option<Progress>,
    /// How it ended, once it has.
    pub status: Option<CheckStatus>,
}

/// What other threads can see of a run. Clones share it.
#[derive(Debug, Clone, Default)]
pub(super) struct Board(Arc<Mutex<Vec<Slot>>>);

#[derive(Debug)]
struct Slot {
    name: String,
    running: Option<Control>,
    status: Option<CheckStatus>,
}

impl Board {
    pub(super) fn read(&self) -> Vec<PairProgress> {
        let progress = |Slot { name, running, status }: &Slot| PairProgress {
            name: name.clone(),
            running: running.as_ref().map(Control::progress),
            status: *status,
        };
        lock(&self.0).iter().map(progress).collect()
    }

    fn set(&self, index: usize, running: Option<Control>, status: Option<CheckStatus>) {
        if let Some(slot) = lock(&self.0).get_mut(index) {
            (slot.running, slot.status) = (running, status);
        }
    }
}

impl Suite {
    pub(super) fn run_pairs(&self) -> Result<SuiteReport> {
        let (started, pools) = (SystemTime::now(), Pools::new(&self.control));
        let (pairs, only_in_target) = self.plan(&pools)?;
        let (jobs, resources) = jobs::share(self.jobs, pairs.len(), &self.resources)?;
        *lock(&self.board.0) =
            pairs.iter().map(|pair| Slot { name: pair.name.clone(), running: None, status: None }).collect();
        self.control.begin(jobs::STEP, pairs.len() as u64);
        let now = Timestamp::now();
        let results = parallel::map(jobs, pairs.iter().enumerate().collect(), |(index, pair)| {
            self.control.check()?;
            let (control, _follows_the_run) = self.control.child();
            self.board.set(index, Some(control.clone()), None);
            let result = self.run_pair(pair, &pools, now, &Scratch::new(&resources, &control)?);
            self.board.set(index, None, Some(result.status));
            self.control.advance(1);
            Ok(result)
        })?;
        self.control.check()?;

        let mut report = SuiteReport::new(&self.name, started, results);
        (report.only_in_target, report.show_values) = (only_in_target, self.report.show_values);
        report.warnings = self.warnings.clone();
        report.settings = self.settings(&pairs);
        let kinds: HashSet<_> =
            report.pairs.iter().flat_map(|pair| &pair.checks).map(|check| check.kind()).collect();
        let used = checks::references().filter(|(kind, _)| kinds.contains(kind));
        report.references = used.map(|(kind, text)| (kind.to_owned(), text.to_owned())).collect();
        Ok(report)
    }

    /// The pairs that a run would check, each connection tried, and the tables that only a target has.
    pub(super) fn plan(&self, pools: &Pools<'_>) -> Result<(Vec<Pair>, Vec<String>)> {
        self.check_not_empty()?;
        let globs = self.only.iter().map(|text| discovery::glob(text)).collect::<Result<Vec<_>>>()?;
        self.control.begin("connecting", 0);
        pools.connect(self.discovery.iter().flat_map(|rule| rule.model.sides()))?;
        let mut pairs = self.pairs.clone();
        let only_in_target = discovery::discover(&self.discovery, &mut pairs, pools)?;
        number_namesakes(&mut pairs);

        let names = || pairs.iter().map(|pair| pair.name.as_str());
        if let Some(idle) = globs.iter().find(|glob| !names().any(|name| discovery::matches(glob, name))) {
            let error = Error::usage(format!("no pair's name matches `{idle}`"));
            return Err(error.help(hint(idle.as_str(), "pairs", names())));
        }
        pairs
            .retain(|pair| globs.is_empty() || globs.iter().any(|glob| discovery::matches(glob, &pair.name)));
        if let Some(cluster) = &self.spark {
            for pair in pairs.iter_mut().filter(|pair| pair.enabled) {
                for side in pair.sources.iter_mut().chain([&mut pair.target]) {
                    *side = side.clone().on_spark(cluster)?;
                }
            }
            pools.connect([&Source::database(cluster.clone())?].into_iter())?;
        }
        pools.connect(pairs.iter().filter(|pair| pair.enabled).flat_map(Pair::sides))?;
        Ok((pairs, only_in_target))
    }

    fn run_pair(&self, pair: &Pair, pools: &Pools<'_>, now: Timestamp, scratch: &Scratch) -> PairResult {
        let (started, show_values) = (Instant::now(), self.report.show_values);
        let context = Context {
            pair,
            scratch,
            show_values,
            masked: &|text| self.masked(text),
            connection_lost: false.into(),
            disturbed: false.into(),
        };
        let outcome = catch_panic(Error::internal, || Ok(checks::run(&context, pools, now)));
        let Outcome { checks, keys, snapshots, diff } =
            outcome.unwrap_or_else(|error| Outcome::broken(&context, &error));
        let mut result = PairResult::new(&pair.name, pair.labels(), checks, started.elapsed());
        (result.keys, result.snapshots, result.diff) = (keys, snapshots, diff);
        result.connection_lost = context.connection_lost.into_inner();
        result.disturbed = context.disturbed.into_inner();
        result.settings =
            pair.settings(|sql| if show_values { self.masked(sql) } else { "(hidden)".to_owned() });
        result
    }

    fn settings(&self, pairs: &[Pair]) -> BTreeMap<String, Value> {
        let used = || pairs.iter().flat_map(Pair::sides).filter_map(|side| side.as_database());
        let connections =
            self.connections.iter().filter(|named| used().any(|own| *own.connection() == named.connection));
        let settings = [
            ("config", json!(self.file.as_ref().map(|file| file.display().to_string()))),
            (
                "connections",
                connections.map(|named| (named.name.clone(), named.connection.to_string())).collect(),
            ),
            ("only", json!(self.only)),
        ];
        settings.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

/// Two filters on one table, or two queries, have the same default name. The later ones get a number.
fn number_namesakes(pairs: &mut [Pair]) {
    let mut taken: HashSet<_> = pairs.iter().map(|pair| pair.name.clone()).collect();
    let mut seen = HashSet::new();
    for pair in pairs.iter_mut().filter(|pair| !seen.insert(pair.name.clone())) {
        let free =
            (2..).map(|number| format!("{} ({number})", pair.name)).find(|name| taken.insert(name.clone()));
        pair.name = free.unwrap_or_default();
    }
}
