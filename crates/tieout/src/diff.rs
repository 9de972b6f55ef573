//! One comparison, from two locations to a report.

use std::path::PathBuf;

use tieout_core::spill::Scratch;
use tieout_core::{Comparison, Control, Export, Input, Report, Resources, Result, Spec};
use tieout_files::Output;

use crate::compare::set_runtime;
use crate::source::{Located, Source, timed};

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
    /// Memory, threads and scratch space.
    pub resources: Resources,
    /// A `.csv`, `.tsv`, `.jsonl` or `.parquet` file for every differing row. It is put in place
    /// only if the run succeeds, and may not be an input.
    pub output: Option<PathBuf>,
    /// Clone this before running, to watch or cancel from another thread.
    pub control: Control,
}

impl Diff {
    /// A comparison of whole rows under the default rules.
    pub fn new(a: Source, b: Source) -> Self {
        Self {
            a,
            b,
            spec: Spec::default(),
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
        let (mut report, seconds) = self.with(tieout_core::diff)?;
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
        let (mut comparison, seconds) = self.with(tieout_core::diff_with_profiles)?;
        set_runtime(&mut comparison, seconds);
        Ok(comparison)
    }

    fn with<T>(
        &self,
        engine: impl FnOnce([Input<'_>; 2], &Spec, &Scratch, Option<&mut dyn Export>) -> Result<T>,
    ) -> Result<(T, f64)> {
        timed(self.spec.show_values, || {
            let scratch = Scratch::new(&self.resources, &self.control)?;
            let located = Located::new([&self.a, &self.b])?;
            let mut output =
                self.output.as_ref().map(|path| Output::new(path, located.paths())).transpose()?;
            let export = output.as_mut().map(|output| output as &mut dyn Export);
            let answer =
                located.with_inputs(&scratch, |inputs| engine(inputs, &self.spec, &scratch, export))?;
            self.control.check()?;
            output.map_or(Ok(()), Output::commit)?;
            Ok(answer)
        })
    }
}
