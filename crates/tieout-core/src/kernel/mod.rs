//! The diff: settle what can be settled in one pass, then sort and judge the rest.
//!
//! Hashes only ever clear a row. Every difference and forgiven cell is counted from real values, and
//! samples are chosen by key, which is why no report depends on threads, memory or the rows' path.

mod counted;
mod export;
mod fingerprint;
mod first;
mod gather;
mod groups;
mod hashed;
mod judge;
mod keys;
mod nominated;
mod recount;
mod sampled;
mod samples;
mod scan;
mod screen;
mod summary;
mod walk;
mod words;

pub(crate) use counted::run_counted;
pub use counted::{Differences, diff_counted};
pub use export::Export;
pub(crate) use fingerprint::mix;
pub use first::diff_first;
pub(crate) use judge::Difference;
pub(crate) use keys::sounds_like_a_key;
pub use nominated::{Cleared, diff_nominated};
pub use sampled::{KeySample, diff_sample};
pub(crate) use words::{Purpose, Words};

use crate::causes::{self, Piece, Repeats, Spool, Witnesses};
use crate::data::Dataset;
use crate::engine::Counted;
use crate::parallel::in_order;
use crate::plan::{Input, Paired, Plan};
use crate::spill::{Merge, Scratch, Sorter};
use crate::words::shell_word;
use crate::{Finding, Key, Report, Result, RunFacts, Severity, Spec};
use export::Table;
use gather::{Class, Gathered, MultisetWriter};
use groups::Chunk;
use judge::Tally;
use samples::Sampler;
use scan::Job;
use screen::Screening;

/// Compares a with b. Every differing row also goes to `export`, if there is one.
pub fn diff(
    inputs: [Input<'_>; 2],
    spec: &Spec,
    scratch: &Scratch,
    export: Option<&mut dyn Export>,
) -> Result<Report> {
    let datasets = inputs.map(|input| input.dataset);
    Paired::new(spec, datasets)?.announce_to(datasets);
    let plan = settle_key(Plan::resolve(spec, inputs, scratch)?, datasets, &spec.key, scratch)?;
    run(&plan, datasets, spec, scratch, export).map(|(report, _)| report)
}

/// The diff itself. Its first scan of each dataset reads every row.
pub(crate) fn run(
    plan: &Plan,
    datasets: [&dyn Dataset; 2],
    spec: &Spec,
    scratch: &Scratch,
    export: Option<&mut dyn Export>,
) -> Result<(Report, Repeats)> {
    run_with(Job { plan, datasets, scratch }, None, None, spec, export)
}

fn run_with(
    job: Job<'_>,
    elsewhere: Option<Cleared<'_>>,
    counted: Option<&Counted>,
    spec: &Spec,
    export: Option<&mut dyn Export>,
) -> Result<(Report, Repeats)> {
    let Job { plan, scratch, .. } = job;
    let mut sinks = Sinks::new(job, spec, Witnesses::new(u64::MAX), export)?;
    let (gathered, settled) = first_passes(&mut sinks)?;
    let (gathered_rows, restored_blanks) = (gathered.rows, gathered.restore_blanks(job)?);
    sinks.judge_all(gathered)?;
    let cleared_elsewhere = elsewhere.map_or(0, |cleared| cleared.pairs);
    sinks.tally.rows.same += cleared_elsewhere;
    let unseen =
        counted.map_or(Ok([0; 2]), |counted| counted.complete(&mut sinks.tally, &mut sinks.repeats))?;
    let rows = [0, 1].map(|side| {
        settled[side] + cleared_elsewhere + unseen[side] + gathered_rows[side] + restored_blanks[side]
    });
    let mut report = summary::report(job, rows, &sinks.tally, &sinks.repeats, sinks.sampler.finish())?;
    let has_causes = report.rows.only_a + report.rows.only_b + report.rows.changed > 0;
    if let Some(cleared) = elsewhere.filter(|_| has_causes) {
        sinks.witnesses = cleared.witnesses(job, spec)?;
    }
    causes::explain(&mut report, plan, spec, scratch, sinks.spool, sinks.witnesses, &sinks.repeats)?;
    counted.into_iter().for_each(|counted| causes::scale_to_all(&mut report, counted));
    report.run = RunFacts {
        threads: scratch.threads(),
        memory_limit_bytes: scratch.memory_limit(),
        spilled_bytes: scratch.spilled_bytes(),
        ..RunFacts::default()
    };
    Ok((report, sinks.repeats))
}

/// Feeds the sinks with the rows that need no sorting. Returns the others, and how many those were.
fn first_passes(sinks: &mut Sinks<'_, '_>) -> Result<(Gathered, [u64; 2])> {
    let (job, plan) = (sinks.job, sinks.job.plan);
    if plan.sample.is_some() || (plan.key.is_empty() && !plan.suits_fingerprints()) {
        let mut gathered = Gathered::new(job.scratch);
        return gathered.read(job, None).map(|()| (gathered, [0; 2]));
    }
    let Screening { rows, marked, mut gathered, pairs, witnesses, cleared_duplicates, repeats, .. } =
        screen::screen(job, sinks.export.is_some())?;
    gathered.read(job, Some(&marked))?;
    (sinks.tally, sinks.spool, sinks.witnesses, sinks.repeats) =
        (pairs.tally, pairs.spool, witnesses, repeats);
    let (settled, counts) = ([0, 1].map(|side| rows[side] - gathered.rows[side]), &mut sinks.tally.rows);
    counts.same = settled[0] - counts.changed - cleared_duplicates;
    (counts.duplicate_a, counts.duplicate_b) = (cleared_duplicates, cleared_duplicates);
    Ok((gathered, settled))
}

/// The names in a of the key that `--key auto` would find among the columns that `spec` compares.
pub fn find_key(inputs: [Input<'_>; 2], spec: &Spec, scratch: &Scratch) -> Result<Option<Vec<String>>> {
    let plan = Plan::resolve(spec, inputs, scratch)?;
    let key = keys::find(Job { plan: &plan, datasets: inputs.map(|input| input.dataset), scratch })?;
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
        if let Some(key) = keys::find(job)? {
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
        && let Some(key) = keys::suggest(job)?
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

/// Everything that is fed from the judged rows.
struct Sinks<'a, 'e> {
    job: Job<'a>,
    tally: Tally,
    sampler: Sampler<'a>,
    spool: Spool,
    witnesses: Witnesses,
    repeats: Repeats,
    export: Option<(Table<'a>, &'e mut dyn Export)>,
}

impl<'a, 'e> Sinks<'a, 'e> {
    fn new(
        job: Job<'a>,
        spec: &Spec,
        witnesses: Witnesses,
        export: Option<&'e mut dyn Export>,
    ) -> Result<Self> {
        let mut export = export.map(|export| (Table::new(job.plan), export));
        if let Some((table, export)) = &mut export {
            export.begin(&table.schema)?;
        }
        let sampler = Sampler::new(job.plan, spec.shown_samples());
        Ok(Self {
            job,
            tally: Tally::new(job.plan),
            sampler,
            spool: Spool::default(),
            witnesses,
            repeats: Repeats::default(),
            export,
        })
    }

    fn judge_all(&mut self, gathered: Gathered) -> Result<()> {
        self.judge(gathered.by_key.merge()?, groups::by_key, &gathered.by_row)?;
        self.judge(gathered.by_row.merge()?, groups::by_row, &Sorter::new(self.job.scratch))
    }

    /// Judges chunks on all threads and feeds them on in order. Repeating keys go to `repeated`.
    fn judge<C: Iterator<Item = Result<Chunk>> + Send>(
        &mut self,
        sorted: Merge,
        cut: fn(Merge) -> C,
        repeated: &Sorter,
    ) -> Result<()> {
        if sorted.size() == 0 {
            return Ok(());
        }
        let (plan, scratch, control) = (self.job.plan, self.job.scratch, self.job.scratch.control());
        control.begin("comparing", sorted.size());
        let (table, mut export) = self.export.as_mut().map(|(table, export)| (&*table, export)).unzip();
        let workers = in_order(
            scratch.threads(),
            cut(sorted),
            || (Tally::new(plan), MultisetWriter::new(plan, repeated)),
            |(tally, repeated), chunk| {
                control.check()?;
                chunk.repeated().try_for_each(|body| repeated.push(Class::Duplicate, body))?;
                let judged = tally.judge(plan, chunk);
                let piece = Piece::new(plan, judged.differences(), scratch)?;
                Ok((table.map(|table| table.rows(&judged)).transpose()?, piece, judged))
            },
            |(rows, piece, judged)| {
                self.spool.add(piece);
                self.repeats.add(&judged.chunk.repeats);
                judged.pairs().for_each(|(rank, rows)| self.witnesses.offer(rank, rows));
                control.advance(judged.chunk.weight);
                judged.differences().for_each(|difference| self.sampler.offer(&difference));
                rows.zip(export.as_mut()).map_or(Ok(()), |(rows, export)| rows.write(**export))
            },
        )?;
        workers.iter().for_each(|(tally, _)| self.tally.add(tally));
        repeated.flush_all(workers.into_iter().map(|(_, multiset)| multiset.writer))
    }
}
