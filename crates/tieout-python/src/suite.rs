//! Suites: `tieout.load_config`, `tieout.run`, their reports and their notifications.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use tieout::suite::{self, ReportConfig};
use tieout::{Control, Error, Result};
use tieout_render::{json, terminal};

use crate::diff::WIDTH;
use crate::errors::raise;
use crate::work::interruptible;

#[pyclass(frozen, module = "tieout._native")]
pub(crate) struct Suite(suite::Suite);

#[pymethods]
impl Suite {
    #[staticmethod]
    fn load(py: Python<'_>, path: Option<PathBuf>) -> PyResult<Self> {
        let load = || {
            let path = path.map_or_else(suite::Suite::default_file, Ok)?;
            // The program may change its folder between loading and running.
            suite::Suite::load(std::path::absolute(&path).unwrap_or(path))
        };
        py.detach(load).map(Self).map_err(raise)
    }

    fn name(&self) -> &str {
        &self.0.name
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings.clone()
    }

    /// The formats, the folder, the runs to keep, and whether to show values.
    fn report(&self) -> (Vec<String>, PathBuf, usize, bool) {
        let report = &self.0.report;
        let formats = report.formats.iter().map(ToString::to_string).collect();
        (formats, self.0.output_dir().to_owned(), report.keep_runs, report.show_values)
    }

    fn notifications(&self) -> Vec<Notification> {
        self.0.notifications.iter().cloned().map(Notification).collect()
    }

    fn run(
        &self,
        py: Python<'_>,
        name: String,
        only: Vec<String>,
        show_values: bool,
    ) -> PyResult<SuiteReport> {
        let mut suite = self.0.clone();
        // A run that was interrupted must not cancel the next.
        suite.control = Control::default();
        (suite.name, suite.only, suite.report.show_values) = (name, only, show_values);
        interruptible(py, suite.control.clone(), move || suite.run().map(Arc::new).map(SuiteReport))
    }
}

/// One item of a config's `notifications`. Its addresses and passwords cannot be read back.
#[pyclass(frozen, module = "tieout.notify")]
pub(crate) struct Notification(suite::Notification);

#[pymethods]
impl Notification {
    /// How it is sent, such as `slack`.
    #[getter(r#type)]
    fn channel(&self) -> String {
        self.0.channel.to_string()
    }

    fn __repr__(&self) -> String {
        format!("Notification(type='{}')", self.0.channel)
    }
}

#[pyclass(frozen, module = "tieout._native")]
pub(crate) struct SuiteReport(Arc<suite::SuiteReport>);

/// Each format with its file, and what went wrong with the history.
type Written = (Vec<(String, PathBuf)>, Vec<String>);

#[pymethods]
impl SuiteReport {
    fn json(&self) -> PyResult<String> {
        json::document(&*self.0).map_err(raise)
    }

    /// With a terminal's colours.
    fn text(&self) -> String {
        terminal::suite(&self.0, WIDTH)
    }

    fn write(
        &self,
        py: Python<'_>,
        formats: Vec<String>,
        keep_runs: usize,
        show_values: bool,
        folder: PathBuf,
    ) -> PyResult<Written> {
        let report = Arc::clone(&self.0);
        interruptible(py, Control::default(), move || {
            if report.show_values && !show_values {
                return Err(Error::usage("the report holds values, and show_values is off")
                    .help("turn it off in the config before the run"));
            }
            let mut config = ReportConfig::default();
            config.formats = formats.iter().map(|name| name.parse()).collect::<Result<_>>()?;
            config.keep_runs = keep_runs;
            let written = suite::write_reports(&report, &config, &folder)?;
            let files = written.files.into_iter().map(|(format, path)| (format.to_string(), path));
            Ok((files.collect(), written.warnings))
        })
    }

    /// Says which were not sent, and why.
    fn dispatch(
        &self,
        py: Python<'_>,
        notifications: Vec<PyRef<'_, Notification>>,
        report_path: Option<PathBuf>,
    ) -> PyResult<Vec<String>> {
        let report = Arc::clone(&self.0);
        let notifications: Vec<_> = notifications.iter().map(|notification| notification.0.clone()).collect();
        interruptible(py, Control::default(), move || {
            let deliveries = suite::dispatch(&report, &notifications, report_path.as_deref());
            Ok(deliveries
                .iter()
                .filter(|delivery| delivery.error.is_some())
                .map(ToString::to_string)
                .collect())
        })
    }
}
