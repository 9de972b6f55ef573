//! The diff: settle what can be settled in one pass, then sort and judge the rest.
//!
//! Every changed, one-sided or forgiven row is counted from real values, and samples are chosen by
//! key, which is why no report depends on threads, memory or the rows' path.

mod counted;
mod export;
mod fingerprint;
mod first;
mod gather;
mod groups;
mod hashed;
mod judge;
mod keys;
mod known;
mod marks;
mod nominated;
mod partitions;
mod recount;
mod sampled;
mod samples;
mod scan;
mod screen;
mod sinks;
mod summary;
mod views;
mod walk;
mod words;

pub(crate) use counted::run_counted;
pub use counted::{Differences, diff_counted};
pub use export::Export;
pub(crate) use fingerprint::mix;
pub use first::diff_first;
pub(crate) use judge::Difference;
pub use keys::find_key;
pub(crate) use keys::{settle_key, sounds_like_a_key};
pub use nominated::{Cleared, diff_nominated};
pub use sampled::{KeySample, diff_sample};
pub(crate) use words::{Purpose, Words};

use crate::causes::{self, Repeats, Witnesses};
use crate::data::Dataset;
use crate::engine::Counted;
use crate::plan::{Input, Paired, Plan};
use crate::spill::Scratch;
use crate::{Report, Result, RunFacts, Spec};
use gather::Gathered;
use scan::Job;
use screen::Screening;
use sinks::Sinks;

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
