//! One chunk of delimited text, as cells or as records.

use std::sync::Arc;

use arrow_buffer::Buffer;
use tieout_core::data::{Batch, Cells, Emit, Part, Records, Selection};
use tieout_core::parallel::lock;
use tieout_core::{Error, Result};

use super::index::{GROUP_ROWS, Indexed, Seen};
use super::records::Unsplit;
use super::split::{self, Span, Splitter};
use super::views::view_column;
use super::{Csv, broken_quote};
use crate::BATCH_ROWS;
use crate::chunks::{Chunk, Lines};
use crate::header::Blanks;
use crate::origin::Reader;

pub(super) struct CsvPart<'a> {
    pub csv: &'a Csv,
    pub source: Source,
    pub columns: Arc<[usize]>,
}

pub(super) enum Source {
    /// With its place in the scan, and its offset in a file that can be indexed.
    Streamed(Chunk, usize, Option<u64>),
    Indexed(Arc<Indexed>, Reader),
}

/// Goes through a chunk's selected rows.
pub(super) struct RowReader<'a> {
    csv: &'a Csv,
    lines: Lines,
    selection: Option<Selection>,
    seen: Option<Seen>,
    row: usize,
    blanks: Blanks,
    group_starts: Vec<u32>,
}

impl Part for CsvPart<'_> {
    fn weight(&self) -> u64 {
        match &self.source {
            Source::Streamed(chunk, ..) => chunk.bytes.len() as u64,
            Source::Indexed(chunk, _) => chunk.length.into(),
        }
    }

    fn read(self: Box<Self>, selection: Option<&Selection>, emit: &mut Emit<'_>) -> Result<()> {
        let (layout, (mut text, mut rows)) = (&self.csv.layout, self.source.load(self.csv, selection)?);
        let mut splitter = Splitter::new(&text, layout.dialect);
        splitter.spans.reserve(if selection.is_some() { 0 } else { text.len() / 6 });
        rows.for_each(&mut splitter, RowReader::split)?;
        let Splitter { mut spans, escaped, .. } = splitter;
        layout.dialect.unescape_all(&mut text, &mut spans, &escaped);
        let row_bytes = text.len() / (spans.len() / layout.fields).max(1);
        let text = Arc::<[Buffer]>::from([Buffer::from_vec(text)]);
        for spans in spans.chunks(BATCH_ROWS * layout.fields) {
            let view = |&column: &usize| Cells::Fields(view_column(&text, spans, layout.fields, column));
            let rows = spans.len() / layout.fields;
            let batch = Batch { rows, columns: self.columns.iter().map(view).collect() };
            if emit(batch.cut_from(rows * row_bytes))?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn read_records(
        self: Box<Self>,
        selection: Option<&Selection>,
        key: &[usize],
    ) -> Result<Box<dyn Records>> {
        let (text, rows) = self.source.load(self.csv, selection)?;
        Ok(Box::new(Unsplit::new(&self.csv.layout, text, rows, self.columns, key)?))
    }
}

impl Source {
    /// The padded text.
    fn load<'a>(self, csv: &'a Csv, selection: Option<&Selection>) -> Result<(Vec<u8>, RowReader<'a>)> {
        let ((Chunk { bytes, lines, is_last, .. }, selection), place) = match self {
            Self::Streamed(chunk, place, offset) => {
                ((chunk, selection.cloned()), offset.map(|offset| (place, offset)))
            }
            Self::Indexed(chunk, file) => (chunk.read(&file, selection)?, None),
        };
        let length = bytes.len();
        let mut text =
            csv.text.to_utf8(bytes, |bytes, at| lines.place(csv.text.origin.name.as_str(), bytes, at))?;
        // Text that had to be decoded has other offsets than its file.
        let seen = place.filter(|_| selection.is_none() && text.len() == length);
        let seen = seen.map(|(place, offset)| Seen { place, offset, length, lines, is_last });
        split::pad(&mut text);
        let (blanks, group_starts) = Default::default();
        Ok((text, RowReader { csv, lines, selection, seen, row: 0, blanks, group_starts }))
    }
}

impl RowReader<'_> {
    /// Has `take` pass each selected record, and say whether it was a row. Blank lines are not.
    #[inline]
    pub(super) fn for_each<'t>(
        &mut self,
        splitter: &mut Splitter<'t>,
        mut take: impl FnMut(&mut Self, &mut Splitter<'t>) -> Result<bool>,
    ) -> Result<()> {
        let rows = self.selection.as_ref().map_or(usize::MAX, Selection::len);
        while !splitter.at_end() && self.row < rows {
            let start = splitter.position;
            let is_row = if self.selection.as_ref().is_none_or(|selection| selection.value(self.row)) {
                take(self, splitter)?
            } else {
                splitter.skip_record().map_err(|fault| broken_quote(fault, |at| self.place(splitter, at)))?;
                !splitter.was_blank(start)
            };
            if is_row && self.row.is_multiple_of(GROUP_ROWS) {
                self.group_starts.push(start as u32);
            }
            self.row += usize::from(is_row);
        }
        if self.selection.is_none() && self.blanks.any() {
            lock(&self.csv.blanks).insert(self.lines.first, std::mem::take(&mut self.blanks));
        }
        self.seen.map_or(Ok(()), |seen| self.csv.index.add(seen, &self.group_starts))
    }

    /// Appends the next record's fields to the splitter's spans, if it is a row.
    #[inline]
    pub(super) fn split(&mut self, splitter: &mut Splitter<'_>) -> Result<bool> {
        let (text, start, csv) = (splitter.text(), splitter.position, self.csv);
        let fields = splitter.record().map_err(|fault| broken_quote(fault, |at| self.place(splitter, at)))?;
        if splitter.was_blank(start) {
            splitter.discard(fields);
            self.blanks.add(1, fields == csv.layout.fields, || self.lines.after(&text[..start]).first);
            return Ok(false);
        }
        let overflows =
            |last: &Span| fields > csv.columns.len() && !text[last.range()].trim_ascii().is_empty();
        if fields != csv.layout.fields || splitter.spans.last().is_some_and(overflows) {
            return Err(self.ragged(splitter, start, fields));
        }
        Ok(true)
    }

    #[cold]
    fn ragged(&self, splitter: &Splitter<'_>, start: usize, fields: usize) -> Error {
        let row = String::from_utf8_lossy(splitter.text()[start..splitter.position].trim_ascii_end());
        self.csv.ragged(fields).at(self.place(splitter, start)).found(&row)
    }

    fn place(&self, splitter: &Splitter<'_>, offset: usize) -> String {
        self.lines.place(&self.csv.text.origin.name, splitter.text(), offset)
    }
}
