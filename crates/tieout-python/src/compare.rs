//! `tieout.Comparator`, and its findings.

use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use tieout::{Compare, Error, Explainer, Key, Layer, Result, Severity};
use tieout_files::{Staged, is_among};
use tieout_render::{csv, dbt, html, json, markdown, terminal, yaml};

use crate::diff::{KeyGiven, WIDTH};
use crate::errors::raise;
use crate::side::Side;
use crate::work::{Limits, interruptible};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Settings {
    key: Option<KeyGiven>,
    layers: Vec<String>,
    fuzzy_threshold: f64,
    /// Those to keep.
    severities: Vec<String>,
    explain: bool,
}

#[pyfunction]
pub(crate) fn compare(
    py: Python<'_>,
    a: &Side,
    b: &Side,
    settings: Settings,
    limits: Limits,
) -> PyResult<Comparison> {
    let mut compare = Compare::new(a.0.clone(), b.0.clone());
    interruptible(py, compare.control.clone(), move || {
        let kept = settings.severities.iter().map(|name| name.parse()).collect::<Result<Vec<Severity>>>()?;
        compare.spec.key = settings.key.map(Key::from).unwrap_or_default();
        compare.checks.layers = settings.layers.iter().map(|name| name.parse()).collect::<Result<_>>()?;
        compare.checks.fuzzy_threshold = settings.fuzzy_threshold;
        compare.resources = limits.resources()?;
        let mut comparison = compare.run()?;
        let schema_match = comparison.anomalies.iter().all(|anomaly| anomaly.layer != Layer::Schema);
        keep_only(&kept, &mut comparison);
        let warning = settings.explain.then(|| Explainer::from_env().explain(&mut comparison)).flatten();
        let inputs = [compare.a.paths()?, compare.b.paths()?].concat();
        Ok(Comparison { comparison, inputs, schema_match, warning })
    })
}

fn keep_only(severities: &[Severity], comparison: &mut tieout::Comparison) {
    comparison.anomalies.retain(|anomaly| severities.contains(&anomaly.severity));
    let summary = &mut comparison.summary;
    for (severity, count) in [
        (Severity::Critical, &mut summary.critical),
        (Severity::Warning, &mut summary.warning),
        (Severity::Info, &mut summary.info),
        (Severity::Suggestion, &mut summary.suggestion),
    ] {
        if !severities.contains(&severity) {
            *count = 0;
        }
    }
}

#[pyclass(frozen, module = "tieout._native")]
pub(crate) struct Comparison {
    comparison: tieout::Comparison,
    inputs: Vec<PathBuf>,
    /// Judged before any finding was left out.
    #[pyo3(get)]
    schema_match: bool,
    /// Why findings were not explained.
    #[pyo3(get)]
    warning: Option<String>,
}

#[pymethods]
impl Comparison {
    /// With a terminal's colours.
    fn text(&self) -> String {
        terminal::comparison(&self.comparison, WIDTH)
    }

    /// Returns the report, and writes it too if there is a path.
    fn render(&self, py: Python<'_>, format: &str, path: Option<PathBuf>) -> PyResult<String> {
        let render = || {
            let text = match format {
                "json" => json::document(&self.comparison),
                "yaml" => yaml::document(&self.comparison),
                "html" => html::comparison(&self.comparison),
                "markdown" => markdown::comparison(&self.comparison),
                "csv" => csv::comparison(&self.comparison),
                "dbt" => dbt::comparison(&self.comparison),
                _ => Err(Error::internal(format!("there is no format `{format}`"))),
            }?;
            path.map_or(Ok(()), |path| self.write(&text, &path)).map(|()| text)
        };
        py.detach(render).map_err(raise)
    }
}

impl Comparison {
    fn write(&self, text: &str, path: &Path) -> Result<()> {
        let refuse = |cause| Err(Error::usage(cause).at(path.display()).help("give it another path"));
        if path.exists() && !path.is_file() {
            return refuse("a report cannot be written here");
        }
        if is_among(path, &self.inputs) {
            return refuse("the report would overwrite an input");
        }
        Staged::write(path, text.as_bytes())
    }
}
