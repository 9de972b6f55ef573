//! One comparison, from two locations to a report.

use std::path::PathBuf;

use tieout_core::spill::Scratch;
use tieout_core::{
    Comparison, Control, Differences, Export, Finding, Report, Resources, Result, Spec, Strategy,
};
use tieout_db::Pushdown;
use tieout_db::cluster::ClusterOutput;
use tieout_files::Output;

use crate::cluster::cluster_path;
use crate::compare::set_runtime;
use crate::source::{Sides, Source, timed};

/// A comparison of two datasets. Set the fields you need, then [`run`](Self::run) it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Diff {
    /// The reference.
    pub a: Source,
    /// The dataset being checked.
    pub b: Source,
    /// The key and the rules of equality.
    pub spec: Spec,
    /// Where the work is done, if both sides are in databases. One that does not fit gives way to
    /// `Stream`, with a finding that says why.
    pub strategy: Strategy,
    /// Memory, threads and scratch space.
    pub resources: Resources,
    /// A `.csv`, `.tsv`, `.jsonl` or `.parquet` file for every differing row. It is put in place
    /// only if the run succeeds, and may not be an input. For sources that are
    /// [`on_spark`](Source::on_spark), it is a new folder that the cluster writes.
    pub output: Option<PathBuf>,
    /// Clone this before running, to watch or cancel from another thread.
    pub control: Control,
}

impl Diff {
    /// A comparison under the default rules.
    pub fn new(a: Source, b: Source) -> Self {
        Self {
            a,
            b,
            spec: Spec::default(),
            strategy: Strategy::Auto,
            resources: Resources::default(),
            output: None,
            control: Control::default(),
        }
    }

    /// Reads both datasets whole and compares them.
    ///
    /// # Errors
    ///
    /// If a dataset cannot be read, is broken or ambiguous, or changes during the run; if the spec
    /// does not fit the columns; if scratch space or the output cannot be written; or if the run
    /// is cancelled. No partial report or output is left.
    pub fn run(&self) -> Result<Report> {
        self.run_into(None)
    }

    /// Like [`run`](Self::run). Without an `output`, `export` gets the differing rows.
    #[doc(hidden)]
    pub fn run_into(&self, export: Option<&mut dyn Export>) -> Result<Report> {
        let (mut report, seconds) = self.with(export, |sides, pushdown, spec, scratch, differences| {
            let (inputs, relations) = (sides.inputs(), sides.relations());
            match pushdown {
                Some(pushdown) => pushdown.diff(inputs, spec, differences),
                None => {
                    tieout_db::diff(inputs, relations, spec, self.strategy, scratch, differences.export())
                }
            }
        })?;
        report.run.seconds = seconds;
        Ok(report)
    }

    /// Like [`run`](Self::run), and profiles every column on the same scan. The report is the
    /// result's `diff`, and its differences are also given as graded findings.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn run_with_profiles(&self) -> Result<Comparison> {
        let (mut comparison, seconds) = self.with(None, |sides, pushdown, spec, scratch, differences| {
            let (engine, inputs) = sides.with_engine(pushdown);
            let mut comparison = tieout_core::diff_with_profiles(engine, inputs, spec, scratch, differences)?;
            if let Some(report) = &mut comparison.diff {
                tieout_db::annotate(report, sides.relations());
                if engine.is_none() && matches!(self.strategy, Strategy::Join | Strategy::Checksum) {
                    report.add_finding(Finding::streamed_instead(self.strategy, "profiles need every row"));
                }
            }
            Ok(comparison)
        })?;
        set_runtime(&mut comparison, seconds);
        Ok(comparison)
    }

    fn with<T>(
        &self,
        export: Option<&mut dyn Export>,
        work: impl FnOnce(&Sides<'_>, Option<&Pushdown>, &Spec, &Scratch, Differences<'_>) -> Result<T>,
    ) -> Result<(T, f64)> {
        timed(self.spec.show_values, || {
            let scratch = Scratch::new(&self.resources, &self.control)?;
            let inputs = [self.a.paths()?, self.b.paths()?].concat();
            let (mut here, mut in_cluster) = (None, None);
            match (&self.output, self.a.spark.as_ref().or(self.b.spark.as_ref())) {
                (Some(path), None) => here = Some(Output::new(path, &inputs)?),
                (Some(path), Some(cluster)) => {
                    in_cluster =
                        Some(ClusterOutput::new(&cluster.session(&self.control)?, &cluster_path(path)?)?);
                }
                (None, _) => {}
            }
            let sides = Sides::open([&self.a, &self.b], &self.spec, &scratch)?;
            let may_join = matches!(self.strategy, Strategy::Auto | Strategy::Join);
            let pushdown = sides.pushdown(&self.spec, &scratch).filter(|_| may_join);
            let differences = match (&mut here, &mut in_cluster, &pushdown) {
                (Some(output), ..) => Differences::Here(output),
                (_, Some(output), Some(pushdown)) => Differences::Shared(output.beside(pushdown)),
                (_, Some(output), _) => Differences::Here(output),
                _ => match export {
                    Some(export) => Differences::Here(export),
                    None => Differences::Nowhere,
                },
            };
            let answer = work(&sides, pushdown.as_ref(), &sides.keyed(&self.spec), &scratch, differences);
            let answer = sides.check_unchanged().and(answer)?;
            self.control.check()?;
            here.map_or(Ok(()), Output::commit)?;
            in_cluster.map_or(Ok(()), |output| output.commit(pushdown.as_ref()))?;
            Ok(answer)
        })
    }
}
