//! Chooses where a diff's work is done.
//!
//! SQL only clears rows, unless its dialect is [`Counting`](crate::dialect::Counting). Whatever it cannot prove goes to the kernel, so every strategy has
//! one answer; and whatever goes wrong short of a lost connection ends in streaming.

mod checksum;
mod counted;
mod join;
mod notes;
mod probe;
mod rows_sql;
mod sampling;
#[cfg(test)]
mod statements;

use tieout_core::data::{Dataset, Spooled};
use tieout_core::spill::Scratch;
use tieout_core::{
    Cleared, Differences, Error, ErrorKind, Export, Finding, Input, Paired, Report, Result, Spec, Strategy,
};

use crate::Relation;
pub use counted::Pushdown;
pub(crate) use counted::retyped;
pub use notes::annotate;
use rows_sql::RowsSql;
pub use sampling::key_hashes;

/// Below this, a table arrives sooner than its checksums.
const CHECKSUM_FROM_ROWS: u64 = 1_000_000;

/// What a strategy found out.
struct Nomination {
    /// Each side's rows in all.
    rows: [u64; 2],
    /// Those that may differ.
    suspects: [Spooled; 2],
}

/// Compares a with b. A side's relation holds the same rows as its input, if they are in a database.
pub fn diff(
    inputs: [Input<'_>; 2],
    relations: [Option<&Relation>; 2],
    spec: &Spec,
    wanted: Strategy,
    scratch: &Scratch,
    mut export: Option<&mut dyn Export>,
) -> Result<Report> {
    let paired = Paired::new(spec, inputs.map(|input| input.dataset))?;
    if matches!(wanted, Strategy::Auto | Strategy::Join)
        && let Some(engine) = Pushdown::new(inputs, relations, spec, scratch)
    {
        return engine.diff(inputs, spec, export.map_or(Differences::Nowhere, Differences::Here));
    }
    let strategy = if wanted == Strategy::Auto { choose(relations) } else { wanted };
    let mut notes = Vec::new();
    if strategy != Strategy::Stream {
        let attempt = RowsSql::pair(inputs, relations, spec, &paired, strategy).and_then(|sides| {
            let nomination = nominate(&sides, &paired, strategy, scratch)?;
            Ok((cleared_pairs(&nomination)?, nomination, sides))
        });
        match attempt {
            Ok((pairs, nomination, sides)) => {
                let export = export.as_mut().map(|export| &mut **export as &mut dyn Export);
                let mut report = judge(inputs, &sides, &nomination, pairs, spec, scratch, export)?;
                report.strategy = strategy.to_string();
                annotate(&mut report, sides.each_ref().map(|side| Some(&side.relation)));
                return Ok(report);
            }
            Err(error) if error.kind() == ErrorKind::Input => {
                let error = if spec.show_values { error } else { error.without_values() };
                notes.push(Finding::streamed_instead(strategy, error.lines().0));
            }
            Err(error) => return Err(error),
        }
    }
    let moved = in_one_snapshot(relations)
        .filter(|_| wanted == Strategy::Auto)
        .map(|b| (b.dataset(None, scratch), b));
    let (inputs, relations) = match &moved {
        Some((dataset, b)) => ([inputs[0], Input { dataset, ..inputs[1] }], [relations[0], Some(b)]),
        None => (inputs, relations),
    };
    let mut report = tieout_core::diff(inputs, spec, scratch, export)?;
    notes.into_iter().for_each(|note| report.add_finding(note));
    annotate(&mut report, relations);
    Ok(report)
}

fn choose(relations: [Option<&Relation>; 2]) -> Strategy {
    let [Some(a), Some(b)] =
        relations.map(|relation| relation.filter(|relation| relation.session.dialect().is_some()))
    else {
        return Strategy::Stream;
    };
    let is_large = |side: &Relation| side.facts.estimated_rows >= Some(CHECKSUM_FROM_ROWS);
    // With no network to spare, reading the rows is faster than any work in SQL.
    if a.session.is_local() && b.session.is_local() {
        Strategy::Stream
    } else if a.shares_connection_with(b) {
        Strategy::Join
    } else if is_large(a) || is_large(b) {
        Strategy::Checksum
    } else {
        Strategy::Stream
    }
}

/// b in a's snapshot, if both are on one server and it has another. A join would read them so, and tables that
/// are written together must not differ because they were streamed instead.
fn in_one_snapshot([a, b]: [Option<&Relation>; 2]) -> Option<Relation> {
    let (a, b) = (a?, b?);
    let has_snapshots = a.session.snapshot().is_some() && !a.session.database().backend().opens_a_path;
    (has_snapshots && a.shares_connection_with(b) && !a.session.is(&b.session))
        .then(|| b.in_session(&a.session))
}

/// An error that only means "stream instead". Like a refused statement, it is of the kind `Input`.
fn unfit(why: impl Into<String>) -> Error {
    Error::input(why)
}

fn nominate(
    sides: &[RowsSql; 2],
    paired: &Paired,
    strategy: Strategy,
    scratch: &Scratch,
) -> Result<Nomination> {
    scratch
        .control()
        .begin(if strategy == Strategy::Join { "joining in the database" } else { "summing checksums" }, 0);
    both(sides, probe::check)?;
    let nomination = if strategy == Strategy::Join {
        join::nominate(sides, scratch)
    } else {
        checksum::nominate(sides, scratch)
    }?;
    paired.announce_to(nomination.suspects.each_ref().map(|suspects| suspects as &dyn Dataset));
    Ok(nomination)
}

/// Fetches the suspects. What is left must be as many rows on one side as on the other.
fn cleared_pairs(nomination: &Nomination) -> Result<u64> {
    let fetched = both(&nomination.suspects, Spooled::count_rows)?;
    match [0, 1].map(|side| nomination.rows[side].checked_sub(fetched[side])) {
        [Some(a), Some(b)] if a == b => Ok(a),
        _ => Err(unfit("a side gave other rows when it was read again")),
    }
}

fn judge(
    inputs: [Input<'_>; 2],
    sides: &[RowsSql; 2],
    nomination: &Nomination,
    pairs: u64,
    spec: &Spec,
    scratch: &Scratch,
    export: Option<&mut dyn Export>,
) -> Result<Report> {
    let one_in = nomination.rows[0].min(nomination.rows[1]).div_ceil(Cleared::SAMPLE_ROWS);
    let sample = sides.each_ref().map(|side| side.sample(one_in, scratch));
    let sample = sample.each_ref().map(|sample| sample as &dyn Dataset);
    Paired::new(spec, sample)?.announce_to(sample);
    let suspects = [0, 1].map(|side| Input { dataset: &nomination.suspects[side], ..inputs[side] });
    let cleared = Cleared { pairs, sample, sample_is_whole: one_in <= 1 };
    let mut report = tieout_core::diff_nominated(suspects, cleared, spec, scratch, export)?;
    for (column, _) in report.columns.iter_mut().zip(&sides[0].columns).filter(|(_, sql)| sql.is_unpadded) {
        column.forgiven.clear();
        column.forgiven_is_counted = false;
    }
    Ok(report)
}

/// Works on the two sides at once.
fn both<T: Sync, R: Send>(sides: &[T; 2], work: impl Fn(&T) -> Result<R> + Sync) -> Result<[R; 2]> {
    let results = tieout_core::parallel::map(2, sides.iter().collect(), work)?;
    results.try_into().map_err(|_| Error::internal("a side is missing"))
}
