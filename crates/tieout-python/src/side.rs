//! One side of a comparison: a location, a frame or a stream, and how to read it.

use std::path::PathBuf;

use pyo3::prelude::*;
use tieout::{Control, Error, Finding, Result, Source};
use tieout_core::data::Dataset;
use tieout_core::spill::Scratch;

use crate::errors::raise;
use crate::frame::{Frame, Objects};
use crate::stream::Stream;
use crate::work::Limits;

#[pyclass(frozen, module = "tieout._native")]
pub(crate) struct Side(pub(crate) Source);

#[pymethods]
impl Side {
    /// Whatever the command takes for a dataset.
    #[staticmethod]
    fn at(py: Python<'_>, location: PathBuf, reading: Reading) -> PyResult<Self> {
        py.detach(|| reading.of(Source::parse_or_named(location, None)?)).map_err(raise)
    }

    /// Rows in memory. Each note is a check's name and a message.
    #[staticmethod]
    fn frame(
        py: Python<'_>,
        name: String,
        arrow: Option<Bound<'_, PyAny>>,
        objects: Vec<Objects<'_>>,
        notes: Vec<(String, String)>,
        reading: Reading,
    ) -> PyResult<Self> {
        let stream = arrow.map(|object| Stream::open(&name, &object)).transpose()?;
        let findings = notes.into_iter().map(|(check, message)| Finding::info(&check, message)).collect();
        reading.of_dataset(Frame::new(py, name, stream, &objects, findings)?).map_err(raise)
    }

    /// Reads the stream to its end.
    #[staticmethod]
    fn stream(
        name: &str,
        arrow: &Bound<'_, PyAny>,
        may_be_empty: bool,
        limits: Limits,
        show_values: bool,
        reading: Reading,
    ) -> PyResult<Self> {
        let scratch = limits.resources().and_then(|resources| Scratch::new(&resources, &Control::default()));
        let scratch = scratch.map_err(raise)?;
        reading
            .of_dataset(Stream::open(name, arrow)?.spool(arrow.py(), may_be_empty, show_values, &scratch)?)
            .map_err(raise)
    }
}

/// The fields of a `tieout.Source`.
#[derive(FromPyObject)]
struct Reading {
    table: Option<String>,
    query: Option<String>,
    #[pyo3(attribute("where"))]
    filter: Option<String>,
    format: Option<String>,
    delimiter: Option<char>,
    quotes: bool,
    encoding: Option<String>,
    header: bool,
    header_line: Option<u64>,
    skip_footer: usize,
    sheet: Option<String>,
    date_format: Option<String>,
    decimal_comma: Option<bool>,
    time_zone: Option<String>,
}

impl Reading {
    fn of_dataset(self, dataset: impl Dataset + 'static) -> Result<Side> {
        if dataset.columns().is_empty() {
            return Err(Error::input("there are no columns")
                .at(dataset.name())
                .help("check the step that made it"));
        }
        self.of(Source::given(Box::new(dataset)))
    }

    fn of(self, mut source: Source) -> Result<Side> {
        (source.table, source.query, source.filter) = (self.table, self.query, self.filter);
        let Source { file, locale, .. } = &mut source;
        file.format = self.format.map(|name| name.parse()).transpose()?;
        (file.delimiter, file.no_quotes, file.encoding) = (self.delimiter, !self.quotes, self.encoding);
        (file.no_header, file.header_line) = (!self.header, self.header_line);
        (file.skip_footer, file.sheet) = (self.skip_footer, self.sheet);
        (locale.date_format, locale.decimal_comma) = (self.date_format, self.decimal_comma);
        locale.time_zone = self.time_zone;
        Ok(Side(source))
    }
}
