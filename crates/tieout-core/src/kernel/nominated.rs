//! A diff of the few rows that a database could not prove the same.
//!
//! The database only clears rows, as fingerprints do. It must hand over all rows of a key or none,
//! and may clear only a key that each side has once, with identical cells.

use super::gather::Gathered;
use super::scan::Job;
use super::{Export, Sinks, run_with, settle_key};
use crate::causes::{WITNESSES, Witnesses};
use crate::data::Dataset;
use crate::plan::{Input, Plan};
use crate::spill::Scratch;
use crate::{Report, Result, Spec};

/// The pairs of rows that were left in the database.
#[derive(Clone, Copy)]
pub struct Cleared<'a> {
    pub pairs: u64,
    /// The rows of about [`Cleared::SAMPLE_ROWS`] keys, cleared or not. Read only if it is needed.
    pub sample: [&'a dyn Dataset; 2],
    /// The sample holds every row.
    pub sample_is_whole: bool,
}

impl Cleared<'_> {
    pub const SAMPLE_ROWS: u64 = WITNESSES as u64;

    /// A fair sample of the rows that paired. The nominated ones would not be.
    pub(super) fn witnesses(&self, job: Job<'_>, spec: &Spec) -> Result<Witnesses> {
        let job = Job { datasets: self.sample, ..job };
        let witnesses =
            if self.sample_is_whole { Witnesses::new(u64::MAX) } else { Witnesses::of_a_sample() };
        let (mut gathered, mut sinks) = (Gathered::new(job.scratch), Sinks::new(job, spec, witnesses, None)?);
        gathered.read(job, None)?;
        sinks.judge_all(gathered)?;
        Ok(sinks.witnesses)
    }
}

/// Compares the nominated rows, and counts the cleared ones as the same.
pub fn diff_nominated(
    nominated: [Input<'_>; 2],
    cleared: Cleared<'_>,
    spec: &Spec,
    scratch: &Scratch,
    export: Option<&mut dyn Export>,
) -> Result<Report> {
    let plan = settle_key(Plan::resolve(spec, nominated, scratch)?, cleared.sample, &spec.key, scratch)?;
    let job = Job { plan: &plan, datasets: nominated.map(|input| input.dataset), scratch };
    run_with(job, Some(cleared), None, spec, export).map(|(report, _)| report)
}
