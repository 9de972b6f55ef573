//! One input as rows, whether it is delimited text or any other dataset.

use std::io::Write;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tieout_core::data::{self, Dataset, guarded};
use tieout_core::value::Cell;
use tieout_core::words::counted;
use tieout_core::{Control, Error, Result, limits};
use tieout_files::{Delimited, Dialect, Opened, Record, Records};

use super::row::{Field, Row};
use super::style::{Quoting, Style};

pub(super) struct Input {
    source: Source,
    /// The names in its header, as written.
    pub header: Vec<Vec<u8>>,
    /// Fields in each row, or `None` if it is known to have no rows.
    pub width: Option<usize>,
    /// For each position in a row, the field that goes there. Empty if they stay as they are.
    pub order: Vec<usize>,
    has_numbers: bool,
    seen_utf8: AtomicBool,
    seen_legacy: AtomicBool,
}

enum Source {
    Delimited { file: Delimited, dialect: Dialect, offset: usize },
    Table(Box<dyn Dataset>),
}

pub(super) enum Part<'a> {
    Records(Records<'a>),
    Table(Box<dyn data::Part + 'a>),
}

pub(super) type Parts<'a> = Box<dyn Iterator<Item = Result<Part<'a>>> + Send + 'a>;

impl Input {
    pub(super) fn new(opened: Opened, style: &Style) -> Result<Self> {
        let (source, header, width) = match opened {
            Opened::Delimited(file) => {
                let dialect = style.dialect();
                let sample = file.sample(dialect, 100)?;
                let widest = sample.records.iter().map(Vec::len).max().unwrap_or(0);
                limits::DELTA_COLUMNS.check(widest).map_err(|error| error.at(file.name()))?;
                let mut records = sample.records.into_iter();
                let header = if style.has_header { records.next() } else { None };
                let offset = if header.is_some() { sample.first_end } else { 0 };
                let header = header.into_iter().flatten().map(|(name, _)| name).collect();
                let is_blank = |record: &Vec<(Vec<u8>, bool)>| matches!(&record[..], [(only, _)] if only.trim_ascii().is_empty());
                let width = records.min_by_key(is_blank).map(|record| record.len());
                (Source::Delimited { file, dialect, offset }, header, width)
            }
            Opened::Table(dataset) => {
                let columns = dataset.columns();
                let is_named = columns.iter().any(|column| !column.unnamed);
                let header = columns
                    .iter()
                    .filter(|_| is_named)
                    .map(|column| column.name.clone().into_bytes())
                    .collect();
                let width = Some(columns.len()).filter(|&width| width > 0);
                (Source::Table(dataset), header, width)
            }
        };
        Ok(Self {
            source,
            header,
            width,
            order: Vec::new(),
            has_numbers: style.quoting == Quoting::NonNumeric,
            seen_utf8: false.into(),
            seen_legacy: false.into(),
        })
    }

    pub(super) fn name(&self) -> &str {
        match &self.source {
            Source::Delimited { file, .. } => file.name(),
            Source::Table(dataset) => dataset.name(),
        }
    }

    /// Bytes in a scan, or 0 if that is unknown.
    pub(super) fn weight(&self) -> u64 {
        match &self.source {
            Source::Delimited { file, .. } => file.weight(),
            Source::Table(dataset) => dataset.weight(),
        }
    }

    pub(super) fn check_unchanged(&self) -> Result<()> {
        match &self.source {
            Source::Delimited { file, .. } => file.check_unchanged(),
            Source::Table(dataset) => dataset.check_unchanged(),
        }
    }

    /// Whether this format has one way to write NULL and the empty string.
    pub(super) fn null_is_empty(&self, position: usize) -> bool {
        let Source::Table(dataset) = &self.source else { return true };
        dataset.columns().get(self.field_at(position)).is_none_or(|column| column.empty_is_null)
    }

    /// Whether its text is UTF-8, once it has been read; `None` for plain ASCII.
    pub(super) fn is_utf8(&self) -> Option<bool> {
        let is_table = matches!(self.source, Source::Table(_));
        if self.seen_legacy.load(Relaxed) {
            Some(false)
        } else {
            (is_table || self.seen_utf8.load(Relaxed)).then_some(true)
        }
    }

    /// What the reader of another format detected or skipped.
    pub(super) fn notes(&self) -> Vec<String> {
        let Source::Table(dataset) = &self.source else { return Vec::new() };
        dataset
            .facts()
            .findings
            .iter()
            .map(|finding| format!("{}: {}", self.name(), finding.message))
            .collect()
    }

    pub(super) fn parts(&self) -> Result<Parts<'_>> {
        Ok(match &self.source {
            Source::Delimited { file, dialect, offset } => {
                Box::new(file.scan(*dialect, *offset)?.map(|part| part.map(Part::Records)))
            }
            Source::Table(dataset) => {
                let columns: Vec<_> = (0..dataset.columns().len()).collect();
                let mut parts = guarded(self.name(), || dataset.scan(&columns))?;
                let next = move || guarded(self.name(), || parts.next().transpose()).transpose();
                Box::new(std::iter::from_fn(next).map(|part| part.map(Part::Table)))
            }
        })
    }

    /// An error from `visit` gets the row's place.
    pub(super) fn read(
        &self,
        part: Part<'_>,
        control: &Control,
        visit: &mut dyn FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        control.check()?;
        match part {
            Part::Records(records) => {
                control.advance(records.weight());
                self.read_records(records, visit)
            }
            Part::Table(part) => {
                control.advance(part.weight());
                guarded(self.name(), || self.read_table(part, control, visit))
            }
        }
    }

    fn field_at(&self, position: usize) -> usize {
        self.order.get(position).copied().unwrap_or(position)
    }

    fn read_records(&self, records: Records<'_>, visit: &mut dyn FnMut(Row<'_>) -> Result<()>) -> Result<()> {
        if !records.bytes().is_ascii() {
            let is_utf8 = simdutf8::basic::from_utf8(records.bytes()).is_ok();
            if is_utf8 { &self.seen_utf8 } else { &self.seen_legacy }.store(true, Relaxed);
        }
        let (mut cells, mut text, delimiter) = (Vec::new(), Vec::new(), records.delimiter());
        let stays_joined = self.order.is_empty() && !self.has_numbers;
        records.read(|record| {
            if Some(record.width()) != self.width {
                return if record.is_blank() { Ok(()) } else { Err(self.ragged(record)) };
            }
            if record.is_plain && stays_joined {
                return visit(Row::Joined(record.line, delimiter));
            }
            cells.clear();
            for position in 0..record.width() {
                text.clear();
                let was_quoted = record.field(self.field_at(position), &mut text);
                if self.has_numbers && !was_quoted { Field::bare(&text) } else { Field::Text(&text) }
                    .encode(&mut cells);
            }
            visit(Row::Cells(&cells))
        })
    }

    fn read_table(
        &self,
        part: Box<dyn data::Part + '_>,
        control: &Control,
        visit: &mut dyn FnMut(Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let (mut cells, mut text) = (Vec::new(), Vec::new());
        part.read(None, &mut |batch| {
            control.check()?;
            for row in 0..batch.rows {
                cells.clear();
                for position in 0..batch.columns.len() {
                    match batch.columns[self.field_at(position)].get(row) {
                        Cell::Null => Field::Null,
                        Cell::Text(text) => Field::Text(text.as_bytes()),
                        cell => {
                            text.clear();
                            let _ = write!(text, "{cell}");
                            let is_number = data::Kind::of(&cell) == data::Kind::Number;
                            if self.has_numbers && is_number {
                                Field::bare(&text)
                            } else {
                                Field::Text(&text)
                            }
                        }
                    }
                    .encode(&mut cells);
                }
                visit(Row::Cells(&cells))?;
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    fn ragged(&self, record: &Record<'_>) -> Error {
        let (fields, expected) = (counted(record.width() as u64, "field"), self.width.unwrap_or(0));
        Error::input(format!("a row has {fields}, but the first has {expected}"))
            .found(&String::from_utf8_lossy(record.line))
            .help("remove any title or footer; if the dialect was misjudged, set --delimiter, --quoting or --escapechar")
    }
}
