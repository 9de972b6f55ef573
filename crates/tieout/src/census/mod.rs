//! A diff of two database tables that also counts keys, columns and rows over time, as a job API reports them.
//!
//! Names are exact, text is not trimmed, and a column whose type changed is not compared.

mod columns;
mod rows;
mod sampling;
mod subject;
mod timeline;
mod typed;

use std::time::Instant;

use tieout_core::spill::Scratch;
use tieout_core::{
    Control, Error, Finding, Input, KeyCounts, KeySample, Locale, Report, Resources, Result, Severity, Spec,
    Status, Strategy, Tolerance, Verdict,
};
use tieout_db::{Opened, Relation};

pub use columns::ColumnCounts;
use columns::Columns;
pub use rows::DifferingRow;
use rows::{Sink, Visit};
pub use sampling::{Sample, Sampling};
pub use subject::Subject;
use timeline::Buckets;
pub use timeline::{Bucket, Period, Timeline};

/// What to compare. A column may be named as either side spells it.
#[derive(Debug, Clone)]
pub struct Census {
    pub sides: [Subject; 2],
    /// If it is empty, one is found.
    pub key: Vec<String>,
    /// Columns that a key which is found must not have.
    pub never_key: Vec<String>,
    pub include: Vec<String>,
    /// Ignored if any are included. It cannot remove the key.
    pub exclude: Vec<String>,
    pub map: Vec<(String, String)>,
    /// One on the key, or on a column that does not hold numbers, is ignored.
    pub tolerances: Vec<(String, Tolerance)>,
    /// For each column of floats without its own.
    pub float_tolerance: Option<Tolerance>,
    pub timestamp_tolerance: Option<Tolerance>,
    pub ignore_case: bool,
    pub null_equals_empty: bool,
    pub sampling: Option<Sampling>,
    pub timeline: Option<Timeline>,
}

#[derive(Debug)]
pub struct Figures {
    pub report: Report,
    pub columns: ColumnCounts,
    /// Of all rows, sampled or not.
    pub keys: KeyCounts,
    pub sample: Option<Sample>,
    /// In order, with the rows that have no time last.
    pub timeline: Option<Vec<Bucket>>,
}

/// The first of these that applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// Some are NULL or repeat.
    BadKeys,
    /// Neither side has a row.
    Empty,
    OneSidedKeys,
    Different,
    Inconclusive,
    Same,
}

/// An error, with the name that was not found if that is its cause.
#[derive(Debug)]
pub enum Fault {
    NoColumn(String, Error),
    NoTable(String, Error),
    Other(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Figures {
    pub fn outcome(&self) -> Outcome {
        let KeyCounts { rows, null, repeated, one_sided, .. } = self.keys;
        match self.report.verdict {
            _ if [null, repeated] != [[0; 2]; 2] => Outcome::BadKeys,
            _ if rows == [0; 2] => Outcome::Empty,
            _ if one_sided != [0; 2] => Outcome::OneSidedKeys,
            Verdict::Same => Outcome::Same,
            Verdict::Inconclusive => Outcome::Inconclusive,
            _ => Outcome::Different,
        }
    }
}

impl Census {
    /// Every row that differs goes to `visit`.
    pub fn run(
        &self,
        resources: &Resources,
        control: &Control,
        visit: &mut Visit<'_>,
    ) -> Result<Figures, Fault> {
        let (started, scratch) = (Instant::now(), Scratch::new(resources, control)?);
        control.begin("opening", 0);
        let sides = subject::open(&self.sides, &scratch)?;
        let mut columns = Columns::pair(self, &sides)?;
        let time =
            self.timeline.as_ref().map(|timeline| columns.shared(&timeline.column).map(|at| (timeline, at)));
        let time = time.transpose()?;
        let mut run = Run { sides, locale: Locale::default(), strategy: Strategy::Auto, scratch };
        if let Some((timeline, positions)) = time {
            let [a, b] = run.sides;
            run.sides =
                [timeline.cut(a, positions[0], &run.scratch)?, timeline.cut(b, positions[1], &run.scratch)?];
        }
        if self.sides.iter().any(|side| side.read_once) {
            run.strategy = Strategy::Stream;
        }
        columns.settle(self, time.map(|(_, positions)| positions), run.inputs(), &run.scratch)?;

        let time_name = time.map(|(_, [in_a, _])| run.sides[0].dataset.columns()[in_a].name.clone());
        let mut sink =
            Sink::new(visit, time.zip(time_name).map(|((timeline, _), name)| (name, Buckets::new(timeline))));
        let sampled =
            self.sampling.map(|sampling| run.sampled(sampling, &columns, &mut sink)).transpose()?.flatten();
        let (mut report, sample) = match sampled {
            Some((report, sample)) => (report, Some(sample)),
            None => (run.diff(&columns.whole, Some(sink.taking(&columns.whole, |_| true)))?, None),
        };
        let mut buckets = sink.into_buckets();
        if let Some((buckets, (_, positions))) = buckets.as_mut().zip(time) {
            control.begin("counting rows over time", 0);
            (0..2).try_for_each(|side| {
                buckets.count_rows(side, &*run.sides[side].dataset, positions[side], control)
            })?;
        }
        if self.sampling.is_some() && sample.is_none() {
            let message = "every row was compared: there are few, or too many keys have no single partner";
            report.add_finding(Finding::new("not-sampled", Severity::Info, message));
        }
        let counts = columns.finish(&mut report);
        report.run.seconds = started.elapsed().as_millis() as f64 / 1000.0;
        Ok(Figures {
            keys: report.keys,
            report,
            columns: counts,
            sample,
            timeline: buckets.map(Buckets::finish),
        })
    }
}

struct Run {
    sides: [Opened; 2],
    locale: Locale,
    strategy: Strategy,
    scratch: Scratch,
}

impl Run {
    fn inputs(&self) -> [Input<'_>; 2] {
        self.sides.each_ref().map(|side| Input { dataset: &*side.dataset, locale: &self.locale })
    }

    fn relations(&self) -> [Option<&Relation>; 2] {
        self.sides.each_ref().map(|side| side.relation.as_ref())
    }

    fn diff(&self, spec: &Spec, sink: Option<&mut Sink<'_, '_>>) -> Result<Report> {
        let export = sink.map(|sink| sink as &mut dyn tieout_core::Export);
        tieout_db::diff(self.inputs(), self.relations(), spec, self.strategy, &self.scratch, export)
    }

    /// Pairs all keys, then compares the values of some. `None` if the keys show that a sample will not do.
    fn sampled(
        &mut self,
        asked: Sampling,
        columns: &Columns,
        sink: &mut Sink<'_, '_>,
    ) -> Result<Option<(Report, Sample)>> {
        let hashes = match self.strategy {
            Strategy::Stream => None,
            _ => tieout_db::key_hashes(self.inputs(), self.relations(), &columns.key_alone, asked.salt)?,
        };
        if hashes.is_none() {
            // Every row has to come, so it comes once for both passes.
            self.strategy = Strategy::Stream;
            let datasets = self.inputs().map(|input| input.dataset);
            tieout_core::Paired::new(&columns.whole, datasets)?.announce_to(datasets);
        }
        let of_keys = self.diff(&columns.key_and_time, None)?;
        let Some(share) = asked.share_for(&of_keys) else { return Ok(None) };
        if of_keys.verdict != Verdict::Same {
            // Only now is it known that no full diff will give these rows.
            self.diff(&columns.key_and_time, Some(sink.taking(&columns.key_and_time, |_| true)))?;
        }

        let sample = KeySample { share, salt: asked.salt };
        let in_database =
            hashes.as_ref().zip(self.relations()[0].zip(self.relations()[1])).map(|(hashes, (a, b))| {
                let chosen = |side: usize| Some(format!("{} < {}", hashes[side], sample.hash_limit()));
                [a.dataset(chosen(0), &self.scratch), b.dataset(chosen(1), &self.scratch)]
            });
        let (inputs, here) = match &in_database {
            Some(datasets) => {
                (datasets.each_ref().map(|dataset| Input { dataset, locale: &self.locale }), None)
            }
            None => (self.inputs(), Some(sample)),
        };
        let export = sink.taking(&columns.whole, |status| status == Status::Changed);
        let mut report =
            tieout_core::diff_sample(inputs, &columns.whole, here, &of_keys, &self.scratch, Some(export))?;
        tieout_db::annotate(&mut report, self.relations());
        let sample = Sample::new(asked, share, in_database.is_some(), &of_keys, &report);
        Ok(Some((report, sample)))
    }
}
