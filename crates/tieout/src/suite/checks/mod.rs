//! The checks on one pair. Each has its reference text beside its logic.
//!
//! Values are left out here, where they would enter the report, so that no renderer can show one.

mod advice;
mod aggregates;
mod columns;
mod counts;
mod figures;
mod rows;
mod schema;
mod tables;

use std::sync::atomic::{AtomicBool, Ordering};

use jiff::Timestamp;
use tieout_core::data::is_changed_underfoot;
use tieout_core::spill::Scratch;
use tieout_core::value::Number;
use tieout_core::{CheckResult, CheckStatus, Error, ErrorKind, Report, Snapshot};

use super::Pair;
use super::pools::Pools;
use super::settings::Amount;
use columns::Shared;
use figures::Figures;
use tables::Tables;

/// A kind of check.
#[derive(Clone, Copy)]
struct Kind {
    name: &'static str,
    reference: &'static str,
}

const KINDS: [Kind; 12] = [
    tables::TABLE_EXISTS,
    counts::ROW_COUNT,
    schema::COLUMN_COUNT,
    schema::SCHEMA_MATCH,
    counts::NULL_COUNTS,
    counts::DISTINCT_COUNTS,
    aggregates::AGGREGATES,
    counts::DUPLICATE_KEYS,
    rows::MISSING_IN_TARGET,
    rows::MISSING_IN_SOURCE,
    rows::VALUE_MATCH,
    rows::DUPLICATE_KEYS,
];

pub(super) fn references() -> impl Iterator<Item = (&'static str, &'static str)> {
    KINDS.into_iter().map(|kind| (kind.name, kind.reference))
}

/// What every check of a pair works with.
pub(super) struct Context<'a> {
    pub pair: &'a Pair,
    pub scratch: &'a Scratch,
    pub show_values: bool,
    pub masked: &'a (dyn Fn(&str) -> String + Sync),
    pub connection_lost: AtomicBool,
    pub disturbed: AtomicBool,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub checks: Vec<CheckResult>,
    pub keys: Vec<String>,
    pub snapshots: Vec<Snapshot>,
    pub diff: Option<Report>,
}

impl Outcome {
    pub(super) fn broken(context: &Context<'_>, error: &Error) -> Self {
        Self::ending_in(context, context.error(tables::TABLE_EXISTS.name, error), "a side could not be read")
    }

    /// `first`, and every other check skipped.
    fn ending_in(context: &Context<'_>, first: CheckResult, why: &str) -> Self {
        let later = context
            .names_after_existence()
            .into_iter()
            .map(|name| CheckResult::new(name, CheckStatus::Skip, why));
        Self { checks: [first].into_iter().chain(later).collect(), ..Self::default() }
    }
}

pub(super) fn run(context: &Context<'_>, pools: &Pools<'_>, now: Timestamp) -> Outcome {
    if !context.pair.enabled {
        let skipped = tables::TABLE_EXISTS.result(CheckStatus::Skip, "the pair is disabled");
        return Outcome { checks: vec![skipped], ..Outcome::default() };
    }
    let tables = match Tables::open(context, pools, now) {
        Ok(Ok(tables)) => tables,
        Ok(Err(missing)) => return Outcome::ending_in(context, missing, "a table is missing"),
        Err(error) => return Outcome::broken(context, &error),
    };
    let mut outcome = Outcome { snapshots: tables.snapshots(), ..Outcome::default() };
    match Shared::new(context, &tables) {
        Ok(shared) => {
            outcome.keys = shared.key.clone().unwrap_or_default();
            outcome.checks = quantitative(context, &shared);
            outcome.diff = rows::check(context, &shared, &mut outcome.checks);
            outcome.diff.iter_mut().for_each(|diff| advice::CONFIG.reword_report(diff));
        }
        Err(error) => outcome
            .checks
            .extend(context.names_after_existence().iter().map(|name| context.error(name, &error))),
    }
    // Last, since a file's flaws are known only once it has been read.
    let counts_nothing = |check: &CheckResult| {
        check.name == counts::ROW_COUNT.name && check.source_value == 0 && check.target_value == 0
    };
    let is_empty = outcome.checks.iter().any(counts_nothing)
        || outcome.diff.as_ref().is_some_and(|diff| diff.a.rows + diff.b.rows == 0);
    let existence = match tables.0.iter().try_for_each(|table| table.dataset().check_unchanged()) {
        Ok(()) => tables.existence(is_empty),
        Err(error) => return Outcome::broken(context, &error),
    };
    outcome.checks.insert(0, existence);
    outcome
}

fn quantitative(context: &Context<'_>, shared: &Shared<'_>) -> Vec<CheckResult> {
    let settings = &context.pair.quantitative;
    if !settings.enabled {
        return Vec::new();
    }
    let figures = Figures::measure(context, shared);
    let checks = [
        (counts::ROW_COUNT, settings.row_count.then(|| counts::row_count(context, &figures))),
        (schema::COLUMN_COUNT, settings.column_count.then(|| Ok(schema::column_count(shared)))),
        (schema::SCHEMA_MATCH, settings.schema_match.then(|| Ok(schema::schema_match(context, shared)))),
        (counts::NULL_COUNTS, settings.null_counts.is_on().then(|| counts::null_counts(context, &figures))),
        (
            counts::DISTINCT_COUNTS,
            settings.distinct_counts.is_on().then(|| counts::distinct_counts(context, &figures)),
        ),
    ];
    let settled = |(kind, result): (Kind, Option<Result<_, _>>)| {
        Some(result?.unwrap_or_else(|error| context.error(kind.name, &error)))
    };
    let mut checks: Vec<_> = checks.into_iter().filter_map(settled).collect();
    checks.extend(aggregates::check_all(context, &figures));
    checks.extend(settled((
        counts::DUPLICATE_KEYS,
        settings.duplicate_keys.then(|| counts::duplicate_keys(&figures)),
    )));
    checks
}

impl Kind {
    fn result(self, status: CheckStatus, message: impl Into<String>) -> CheckResult {
        CheckResult::new(self.name, status, message)
    }
}

impl Context<'_> {
    /// The result of a check that could not run.
    fn error(&self, name: &str, error: &Error) -> CheckResult {
        let error = if self.show_values { error.clone() } else { error.clone().without_values() };
        let message =
            error.clone().edited(|text| advice::CONFIG.reworded(&(self.masked)(text))).in_one_line();
        self.connection_lost.fetch_or(error.kind() == ErrorKind::Connection, Ordering::Relaxed);
        self.disturbed
            .fetch_or(error.kind() == ErrorKind::Io || is_changed_underfoot(&error), Ordering::Relaxed);
        CheckResult::new(name, CheckStatus::Error, message)
    }

    fn samples(&self) -> usize {
        if self.show_values { self.pair.qualitative.max_samples } else { 0 }
    }

    /// The checks that are turned on, but for `table_exists`.
    fn names_after_existence(&self) -> Vec<String> {
        let settings = &self.pair.quantitative;
        let switches = [
            (counts::ROW_COUNT, settings.row_count),
            (schema::COLUMN_COUNT, settings.column_count),
            (schema::SCHEMA_MATCH, settings.schema_match),
            (counts::NULL_COUNTS, settings.null_counts.is_on()),
            (counts::DISTINCT_COUNTS, settings.distinct_counts.is_on()),
        ];
        let mut names: Vec<_> =
            switches.into_iter().filter(|(_, on)| *on).map(|(kind, _)| kind.name.to_owned()).collect();
        names.extend(aggregates::all(self.pair).map(|(column, function)| aggregates::name(column, function)));
        names.extend(settings.duplicate_keys.then(|| counts::DUPLICATE_KEYS.name.to_owned()));
        names.retain(|_| settings.enabled);
        names.extend(
            rows::ALWAYS_LISTED
                .iter()
                .filter(|_| self.pair.qualitative.enabled)
                .map(|kind| kind.name.to_owned()),
        );
        names
    }
}

/// Whether the target's value is within an amount, or a percentage, of the source's.
fn is_within([source, target]: [&Number; 2], amount: &Number, percentage: &Amount) -> bool {
    let gap = target.minus(source).abs();
    source == target
        || gap.at_most(amount)
        || gap.times(&Number::new(100, 0)).at_most(&source.abs().times(&percentage.0))
}

fn whole(count: u64) -> Number {
    Number::new(count.into(), 0)
}
