//! One comparison, from two locations to a report.

use std::path::PathBuf;
use std::time::Instant;

use tieout_core::data::Dataset;
use tieout_core::parallel;
use tieout_core::spill::Scratch;
use tieout_core::{Control, Error, Export, Input, Locale, Report, Resources, Result, Spec};
use tieout_files::{FileOptions, Files, Output};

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

/// Where a dataset is, and how to read it.
#[derive(Debug, Clone)]
pub struct Source {
    location: PathBuf,
    /// Format, delimiter, header and so on, where they should not be detected.
    pub file: FileOptions,
    /// How dates, numbers and times are meant, where the data leaves that open.
    pub locale: Locale,
}

impl Source {
    /// A file, a pipe, a folder or a glob; or `-` for standard input.
    pub fn path(location: impl Into<PathBuf>) -> Self {
        Self { location: location.into(), file: FileOptions::default(), locale: Locale::default() }
    }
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
        let started = Instant::now();
        let mut report = self
            .compare()
            .map_err(|error| if self.spec.show_values { error } else { error.without_values() })?;
        report.run.seconds = started.elapsed().as_millis() as f64 / 1000.0;
        Ok(report)
    }

    fn compare(&self) -> Result<Report> {
        if [&self.a, &self.b].iter().all(|source| source.location.as_os_str() == "-") {
            return Err(Error::usage("standard input can be only one of the two sides")
                .help("pass the other as a file, or as <(command)"));
        }
        let scratch = Scratch::new(&self.resources, &self.control)?;
        let files = [Files::locate(&self.a.location)?, Files::locate(&self.b.location)?];
        let mut output = self
            .output
            .as_ref()
            .map(|path| Output::new(path, files.iter().flat_map(Files::paths)))
            .transpose()?;
        let [a, b] = self.open(&files, &scratch)?;
        let inputs =
            [Input { dataset: &*a, locale: &self.a.locale }, Input { dataset: &*b, locale: &self.b.locale }];
        let report = tieout_core::diff(
            inputs,
            &self.spec,
            &scratch,
            output.as_mut().map(|output| output as &mut dyn Export),
        )?;
        self.control.check()?;
        output.map_or(Ok(()), Output::commit)?;
        Ok(report)
    }

    /// Both at once, whatever the thread count: one program may be feeding both pipes.
    fn open(&self, files: &[Files; 2], scratch: &Scratch) -> Result<[Box<dyn Dataset>; 2]> {
        self.control.begin("opening", 0);
        let sides = files.iter().zip([&self.a, &self.b]).collect();
        let datasets = parallel::map(2, sides, |(files, source)| files.open(&source.file, scratch))?;
        datasets.try_into().map_err(|_| Error::internal("a side was not opened"))
    }
}
