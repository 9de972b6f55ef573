//! `tieout.diff`, and its report.

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use tieout::{Diff, Error, Key, Result, Spec};
use tieout_render::{html, json, terminal};

use crate::differences::Differences;
use crate::errors::raise;
use crate::side::Side;
use crate::stream::CAPSULE;
use crate::work::{Limits, interruptible};

/// That of the command's report when it is not on a terminal.
pub(crate) const WIDTH: usize = 100;

#[pyfunction]
pub(crate) fn diff(
    py: Python<'_>,
    a: &Side,
    b: &Side,
    rules: Rules,
    strategy: &str,
    limits: Limits,
    keep_rows: bool,
) -> PyResult<Report> {
    let mut diff = Diff::new(a.0.clone(), b.0.clone());
    diff.spec = rules.spec().map_err(raise)?;
    diff.strategy = strategy.parse().map_err(raise)?;
    diff.resources = limits.resources().map_err(raise)?;
    interruptible(py, diff.control.clone(), move || {
        let mut rows = keep_rows.then(|| Differences::new(&diff.resources)).transpose()?;
        let report = diff.run_into(rows.as_mut().map(|rows| rows as _))?;
        Ok(Report { report, rows })
    })
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Rules {
    key: Option<KeyGiven>,
    map: Vec<(String, String)>,
    include: Vec<String>,
    exclude: Vec<String>,
    tolerance: Vec<(String, String)>,
    decimal_places: Vec<(String, u32)>,
    ignore_case: bool,
    null_equals_empty: bool,
    null_values: Vec<String>,
    number: Vec<String>,
    text: Vec<String>,
    trim: bool,
    samples: usize,
    show_values: bool,
}

#[derive(FromPyObject)]
pub(crate) enum KeyGiven {
    One(String),
    Several(Vec<String>),
}

impl From<KeyGiven> for Key {
    fn from(given: KeyGiven) -> Self {
        match given {
            KeyGiven::One(name) if name == "auto" => Self::Auto,
            KeyGiven::One(name) => Self::columns([name]),
            KeyGiven::Several(names) => Self::Columns(names),
        }
    }
}

impl Rules {
    fn spec(self) -> Result<Spec> {
        let mut spec = Spec::default();
        spec.key = self.key.map(Key::from).unwrap_or_default();
        (spec.map, spec.include, spec.exclude) = (self.map, self.include, self.exclude);
        let tolerances = self.tolerance.into_iter().map(|(column, gap)| Ok((column, gap.parse()?)));
        (spec.tolerances, spec.decimal_places) = (tolerances.collect::<Result<_>>()?, self.decimal_places);
        (spec.ignore_case, spec.trim) = (self.ignore_case, self.trim);
        (spec.null_equals_empty, spec.null_values) = (self.null_equals_empty, self.null_values);
        (spec.number_columns, spec.text_columns) = (self.number, self.text);
        (spec.samples, spec.show_values) = (self.samples, self.show_values);
        Ok(spec)
    }
}

#[pyclass(frozen, module = "tieout._native")]
pub(crate) struct Report {
    report: tieout::Report,
    rows: Option<Differences>,
}

#[pymethods]
impl Report {
    fn json(&self) -> PyResult<String> {
        json::document(&self.report).map_err(raise)
    }

    fn html(&self) -> PyResult<String> {
        html::report(&self.report, "tieout.diff").map_err(raise)
    }

    /// With a terminal's colours.
    fn text(&self) -> String {
        terminal::report(&self.report, WIDTH)
    }

    /// A capsule, whose stream is released with it unless someone has moved it out.
    fn rows<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let unkept = || raise(Error::usage("the differing rows were not kept").help("drop keep_rows=False"));
        PyCapsule::new_with_value(py, self.rows.as_ref().ok_or_else(unkept)?.stream(), CAPSULE)
    }
}
