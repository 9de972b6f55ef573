//! Where a dataset is, and the opening of two of them.

use std::path::PathBuf;

use tieout_core::data::Dataset;
use tieout_core::spill::Scratch;
use tieout_core::{Error, Input, Locale, Result, parallel};
use tieout_files::{FileOptions, Files};

/// Where a dataset is, and how to read it.
#[derive(Debug, Clone)]
pub struct Source {
    pub(crate) location: PathBuf,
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

/// Two sources, and the files that they stand for.
pub(crate) struct Located<'a> {
    sources: [&'a Source; 2],
    files: [Files; 2],
}

impl<'a> Located<'a> {
    pub(crate) fn new(sources @ [a, b]: [&'a Source; 2]) -> Result<Self> {
        if sources.iter().all(|source| source.location.as_os_str() == "-") {
            return Err(Error::usage("standard input can be only one of the two sides")
                .help("pass the other as a file, or as <(command)"));
        }
        Ok(Self { sources, files: [Files::locate(&a.location)?, Files::locate(&b.location)?] })
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().flat_map(Files::paths)
    }

    /// Opens both at once, whatever the thread count: one program may be feeding both pipes.
    pub(crate) fn with_inputs<T>(
        &self,
        scratch: &Scratch,
        work: impl FnOnce([Input<'_>; 2]) -> Result<T>,
    ) -> Result<T> {
        scratch.control().begin("opening", 0);
        let sides = self.files.iter().zip(self.sources).collect();
        let datasets: Vec<Box<dyn Dataset>> =
            parallel::map(2, sides, |(files, source)| files.open(&source.file, scratch))?;
        work([0, 1].map(|side| Input { dataset: &*datasets[side], locale: &self.sources[side].locale }))
    }
}

/// Runs `work`, and returns its result with the seconds that it took.
pub(crate) fn timed<T>(show_values: bool, work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let started = std::time::Instant::now();
    let result = work().map_err(|error| if show_values { error } else { error.without_values() })?;
    Ok((result, started.elapsed().as_millis() as f64 / 1000.0))
}
