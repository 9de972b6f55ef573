//! The folder of reports: a folder for each run, the latest page and the history.
//!
//! Runs take turns at it under a lock, and a run's folder gets its name only when it is whole.

mod config;
mod pages;
mod runs;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tieout_core::{Error, Result, RunRecord, SuiteReport};
use tieout_render::{csv, html, json, junit, markdown};

pub use config::{ReportConfig, ReportFormat};
pub use runs::{list_runs, load_run};

const LOCK: &str = ".tieout-lock";

/// What [`write_reports`] left on disk.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Written {
    /// The run's own folder.
    pub folder: PathBuf,
    /// The file of each format that was asked for.
    pub files: BTreeMap<ReportFormat, PathBuf>,
    /// What went wrong with the history. The run's own reports are whole.
    pub warnings: Vec<String>,
}

impl Written {
    /// The report to show a person: the page if there is one.
    pub fn report_path(&self) -> &Path {
        self.files.values().next().unwrap_or(&self.folder)
    }
}

/// Refuses before a run a folder that could not be written after it.
#[doc(hidden)]
pub fn check_output_dir(folder: &Path) -> Result<()> {
    // A run that never starts should leave no folder behind.
    let nearest = folder.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(nearest).map(drop).map_err(|error| cannot_write(folder, &error))
}

/// Writes a run's reports to a new folder inside `folder`, renews `latest.html` and `index.html`, and
/// removes this suite's runs beyond [`ReportConfig::keep_runs`].
///
/// # Errors
///
/// If the run's own reports cannot be written. None of them is then left.
pub fn write_reports(report: &SuiteReport, config: &ReportConfig, folder: &Path) -> Result<Written> {
    if !runs::is_run_id(&report.run_id) {
        return Err(Error::usage("the report's `run_id` is not one that tieout gave it"));
    }
    let page = html::suite(report)?;
    let mut files = vec![(runs::RECORD, json::document(&RunRecord::from(report))?)];
    for format in ReportFormat::ALL.into_iter().filter(|format| config.formats.contains(format)) {
        let text = match format {
            ReportFormat::Html => Ok(page.clone()),
            ReportFormat::Json => json::document(report),
            ReportFormat::Markdown => markdown::suite(report),
            ReportFormat::Csv => csv::suite(report),
            ReportFormat::Junit => junit::suite(report),
        };
        files.push((format.file_name(), text?));
    }
    if !config.formats.contains(&ReportFormat::Json) {
        files.push((runs::REPORT, json::document(report)?));
    }

    fs::create_dir_all(folder).map_err(|error| cannot_write(folder, &error))?;
    let lock = lock(folder);
    if lock.is_some() {
        runs::remove_unfinished(folder);
    }
    let own = folder.join(&report.run_id);
    put_in_place(&files, &runs::unfinished(folder, &report.run_id), &own)
        .map_err(|error| cannot_write(folder, &error))?;
    let stuck = runs::prune(folder, report, config.keep_runs).err();
    let faults = stuck.into_iter().chain(pages::renew(folder, report, &page));
    Ok(Written {
        files: config.formats.iter().map(|format| (*format, own.join(format.file_name()))).collect(),
        folder: own,
        warnings: faults.map(|error| error.in_one_line()).collect(),
    })
}

/// Held until it is dropped. Without one, as on some network drives, only the history can lag.
fn lock(folder: &Path) -> Option<File> {
    let path = folder.join(LOCK);
    // Another user's lock file may be closed to writing, and can still be locked.
    let file = File::options().append(true).create(true).open(&path).or_else(|_| File::open(&path)).ok()?;
    file.lock().ok().map(|()| file)
}

fn put_in_place(files: &[(&str, String)], unfinished: &Path, folder: &Path) -> io::Result<()> {
    fs::create_dir(unfinished)?;
    let write = |(name, text): &(&str, String)| {
        let mut file = File::create_new(unfinished.join(name))?;
        file.write_all(text.as_bytes())?;
        file.sync_all()
    };
    let outcome = files.iter().try_for_each(write).and_then(|()| {
        if !folder.is_dir() {
            return fs::rename(unfinished, folder);
        }
        // The same run is being written again, perhaps in other formats.
        files.iter().try_for_each(|(name, _)| fs::rename(unfinished.join(name), folder.join(name)))
    });
    let _ = fs::remove_dir_all(unfinished);
    outcome
}

fn cannot_write(folder: &Path, error: &io::Error) -> Error {
    Error::io("write the reports", error)
        .at(folder.display())
        .help("choose another folder with `report.output_dir` or --output-dir")
}
