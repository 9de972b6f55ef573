//! Looks for columns that could serve as the key. Guesses come from the first rows; `--key auto`
//! then proves one on all of them.

use std::collections::HashSet;
use std::ops::ControlFlow;

use super::fingerprint::mix;
use super::scan::Job;
use super::words::{NULL, Purpose, Words};
use crate::data::{Dataset, read_in_order};
use crate::plan::{Input, Plan};
use crate::spill::{Record, Scratch, Sorter};
use crate::value::{Cell, Value};
use crate::words::shell_word;
use crate::{Finding, Key, Result, Severity, Side, Spec, parallel};

const HEAD_ROWS: usize = 10_000;
/// Enough to tell an amount or prose from a code.
const JUDGED_ROWS: usize = 200;
const HEAD_CELLS: usize = 2_000_000;
/// Combinations are made of this many of the likeliest columns.
const COMBINED_COLUMNS: usize = 12;
/// Each attempt at a proof reads the key's columns whole.
const ATTEMPTS: usize = 8;

/// The names in a of the key that `--key auto` would find among the columns that `spec` compares.
pub fn find_key(inputs: [Input<'_>; 2], spec: &Spec, scratch: &Scratch) -> Result<Option<Vec<String>>> {
    let plan = Plan::resolve(spec, inputs, scratch)?;
    let key = find(Job { plan: &plan, datasets: inputs.map(|input| input.dataset), scratch })?;
    Ok(key.map(|key| plan.names(&key)))
}

/// Finds the key for `--key auto`, or suggests one where there is none.
pub(crate) fn settle_key(
    mut plan: Plan,
    datasets: [&dyn Dataset; 2],
    wanted: &Key,
    scratch: &Scratch,
) -> Result<Plan> {
    let job = Job { plan: &plan, datasets, scratch };
    if *wanted == Key::Auto {
        if let Some(key) = find(job)? {
            plan.findings.push(Finding::info(
                "key-detected",
                format!("the key {} was chosen automatically", plan.names(&key).join(", ")),
            ));
            return Ok(plan.with_key(key));
        }
        let message =
            "no set of up to three columns was found that identifies the rows, so whole rows were compared";
        plan.findings.push(Finding::new("key-not-found", Severity::Warning, message));
    } else if plan.key.is_empty()
        && let Some(key) = suggest(job)?
    {
        let names: Vec<_> = plan.names(&key).iter().map(|name| name.replace(',', "\\,")).collect();
        let message = format!(
            "without a key, a changed row counts as missing from both sides; try --key {}",
            shell_word(&names.join(","))
        );
        plan.findings.push(Finding::new("key-suggested", Severity::Suggestion, message));
    }
    Ok(plan)
}

/// The likeliest key that the first rows of a side allow.
fn suggest(job: Job<'_>) -> Result<Option<Vec<usize>>> {
    Ok(candidates(job, 1)?.into_iter().next())
}

/// The likeliest key that identifies every row of at least one side.
fn find(job: Job<'_>) -> Result<Option<Vec<usize>>> {
    for key in candidates(job, ATTEMPTS)? {
        if identifies_a_side(Job { plan: &job.plan.only_key(&key), ..job })? {
            return Ok(Some(key));
        }
    }
    Ok(None)
}

/// One column's first values on one side.
#[derive(Clone, Default)]
struct Head {
    hashes: Vec<u64>,
    has_null: bool,
    /// Amounts and prose tell rows apart by accident, and are what a diff should find changed.
    is_measure_or_prose: bool,
}

fn candidates(job: Job<'_>, limit: usize) -> Result<Vec<Vec<usize>>> {
    let heads = parallel::map(job.scratch.threads(), Side::BOTH.to_vec(), |side| read_heads(job, side))?;
    let sides: Vec<_> =
        heads.iter().filter(|side| side.first().is_some_and(|column| !column.hashes.is_empty())).collect();
    let columns = &job.plan.columns;
    let is_loosened =
        |column: usize| !columns[column].rule.tolerances.is_empty() || columns[column].rule.places.is_some();
    let is_poor = |column: usize| sides.iter().any(|side| side[column].is_measure_or_prose);
    let mut usable: Vec<_> =
        (0..columns.len()).filter(|&column| sides.iter().any(|side| !side[column].has_null)).collect();
    usable.retain(|&column| sounds_like_a_key(columns[column].name()) || !is_poor(column));
    usable.sort_by_key(|&column| (!sounds_like_a_key(columns[column].name()), is_loosened(column)));

    let few = &usable[..usable.len().min(COMBINED_COLUMNS)];
    let pairs = (0..few.len()).flat_map(|last| (0..last).map(move |first| vec![few[first], few[last]]));
    let triples = (0..few.len()).flat_map(|last| {
        (0..last)
            .flat_map(move |middle| (0..middle).map(move |first| vec![few[first], few[middle], few[last]]))
    });
    let is_unique = |key: &[usize], side: &[Head]| {
        let mut seen = HashSet::new();
        let hash =
            |row: usize| key.iter().fold(0, |hash, &column| mix(hash, side[column].hashes[row].into()));
        key.iter().all(|&column| !side[column].has_null)
            && (0..side[0].hashes.len()).all(|row| seen.insert(hash(row)))
    };
    // Unique on both sides first. Failing that, on one: the other may hold a double load.
    let (mut on_both, mut on_one) = (Vec::new(), Vec::new());
    for mut key in usable.iter().map(|&column| vec![column]).chain(pairs).chain(triples) {
        key.sort_unstable();
        match sides.iter().filter(|side| is_unique(&key, side)).count() {
            0 => {}
            count
                if count == sides.len()
                    || key.iter().all(|&column| sounds_like_a_key(columns[column].name())) =>
            {
                on_both.push(key)
            }
            _ => on_one.push(key),
        }
        if on_both.len() >= limit {
            break;
        }
    }
    Ok(on_both.into_iter().chain(on_one).take(limit).collect())
}

pub(crate) fn sounds_like_a_key(name: &str) -> bool {
    let lower = name.to_lowercase();
    let last_word = lower.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    ["id", "no", "nr", "num", "pk", "sk", "ref", "sku"].contains(&last_word)
        || ["key", "code", "number", "uuid", "guid", "#"].iter().any(|ending| lower.ends_with(ending))
        || name.ends_with("Id")
        || name.ends_with("ID")
}

fn read_heads(job: Job<'_>, side: Side) -> Result<Vec<Head>> {
    let plan = job.plan.clone().with_key((0..job.plan.columns.len()).collect());
    let mut heads = vec![Head::default(); plan.columns.len()];
    let mut left = HEAD_ROWS.min(HEAD_CELLS / heads.len().max(1));
    read_in_order(job.datasets[side.index()], &plan.positions(side), &mut |batch| {
        let (rows, mut words) = (batch.rows.min(left), vec![NULL; batch.rows]);
        for (position, (head, cells)) in heads.iter_mut().zip(&batch.columns).enumerate() {
            Words { column: &plan.columns[position], side, purpose: Purpose::Key }.fill(cells, &mut words);
            let seen = head.hashes.len();
            head.hashes.extend(words[..rows].iter().map(|&word| mix(0, word)));
            head.has_null |= words[..rows].contains(&NULL);
            let is_poor = |cell: Cell<'_>| match job.plan.columns[position].rule.read(side, cell).value {
                Value::Number(number) => number.places() > 0,
                Value::Text(text) => text.split(' ').count() > 4,
                Value::Nested(_) => true,
                _ => false,
            };
            head.is_measure_or_prose = head.is_measure_or_prose
                || (0..rows.min(JUDGED_ROWS.saturating_sub(seen))).any(|row| is_poor(cells.get(row)));
        }
        left -= rows;
        Ok(if left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(heads)
}

/// Whether a side has rows, and no NULL or repeat among their keys.
fn identifies_a_side(job: Job<'_>) -> Result<bool> {
    let sorter = Sorter::new(job.scratch);
    let states = job.scan(
        "looking for a key",
        || (sorter.writer(), [false; 2]),
        |(writer, has_null), piece| {
            let (side, mut key) = (piece.side, Vec::new());
            piece.read(None, |batch| {
                (0..batch.rows).try_for_each(|row| {
                    key.clear();
                    key.push(side.index() as u8);
                    for (column, cells) in job.plan.columns.iter().zip(&batch.columns) {
                        let value = column.rule.canonical(side, cells.get(row));
                        has_null[side.index()] |= value == Value::Null;
                        value.encode(&mut key);
                    }
                    writer.push(Record { key: &key, body: &[] })
                })
            })
        },
    )?;
    let mut flawed = [0, 1].map(|side| states.iter().any(|(_, has_null)| has_null[side]));
    sorter.flush_all(states.into_iter().map(|(writer, _)| writer))?;
    let (mut merge, mut previous, mut has_rows) = (sorter.merge()?, Vec::new(), [false; 2]);
    while let Some(Record { key, .. }) = merge.peek().filter(|_| flawed != [true; 2]) {
        let side = usize::from(key[0]);
        has_rows[side] = true;
        flawed[side] |= key == previous;
        key.clone_into(&mut previous);
        merge.advance()?;
        job.scratch.control().check()?;
    }
    Ok((0..2).any(|side| has_rows[side] && !flawed[side]))
}
