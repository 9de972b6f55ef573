//! A chunk's rows with only their keys split off.
//!
//! A record is its fields' contents with the delimiter between them, which a line without quotes
//! already is. Other lines are rewritten so, in place. If a field holds the delimiter, the byte FF
//! stands between the fields instead: UTF-8 never has it.

use std::sync::Arc;

use arrow_buffer::Buffer;
use tieout_core::Result;
use tieout_core::data::{Batch, Cells, Records};

use super::part::RowReader;
use super::sniff::Layout;
use super::split::{Dialect, Span, Splitter, find_all};
use super::views::view_column;

const OTHER_SEPARATOR: u8 = 0xFF;

pub(super) struct Unsplit {
    text: Arc<[Buffer]>,
    records: Vec<Span>,
    key: Vec<Cells>,
    delimiter: u8,
    fields: usize,
    columns: Arc<[usize]>,
}

impl Unsplit {
    /// `text` is padded, and `key` holds positions in `columns`.
    pub(super) fn new(
        &Layout { dialect, fields, .. }: &Layout,
        mut text: Vec<u8>,
        mut rows: RowReader<'_>,
        columns: Arc<[usize]>,
        key: &[usize],
    ) -> Result<Self> {
        let key: Vec<_> = key.iter().map(|&column| columns[column]).collect();
        let (mut splitter, likely_rows) = (Splitter::new(&text, dialect), text.len() / 4 / fields);
        let (mut records, mut quoted) = (Vec::with_capacity(likely_rows), Vec::new());
        let mut key_spans = Vec::with_capacity(likely_rows * key.len());
        let mut starts = vec![0; key.iter().max().map_or(1, |last| last + 2)];
        rows.for_each(&mut splitter, |rows, splitter| {
            if let Some(line) = splitter.plain_record(fields, &mut starts) {
                records.push(line);
                for &field in &key {
                    key_spans.push(Span { start: starts[field], end: starts[field + 1] - 1 });
                }
                return Ok(true);
            }
            let is_row = rows.split(splitter)?;
            if is_row {
                quoted.push(records.len());
                records.push(Span::default());
                key_spans.resize(records.len() * key.len(), Span::default());
            }
            Ok(is_row)
        })?;

        let Splitter { mut spans, escaped, .. } = splitter;
        dialect.unescape_all(&mut text, &mut spans, &escaped);
        for (row, spans) in quoted.into_iter().zip(spans.chunks_exact_mut(fields)) {
            records[row] = close_up(dialect, &mut text, spans);
            key_spans[row * key.len()..].iter_mut().zip(&key).for_each(|(span, &field)| *span = spans[field]);
        }
        let text = Arc::<[Buffer]>::from([Buffer::from_vec(text)]);
        let key =
            (0..key.len()).map(|nth| Cells::Fields(view_column(&text, &key_spans, key.len(), nth))).collect();
        Ok(Self { text, records, key, delimiter: dialect.delimiter, fields, columns })
    }
}

/// Moves one row's fields together into a record, and returns where that lies.
fn close_up(dialect: Dialect, text: &mut [u8], fields: &mut [Span]) -> Span {
    let was_quoted = |span: &Span| text[..span.start as usize].last().copied() == dialect.quote;
    let holds_delimiter =
        |span: &Span| was_quoted(span) && memchr::memchr(dialect.delimiter, &text[span.range()]).is_some();
    let separator = if fields.iter().any(holds_delimiter) { OTHER_SEPARATOR } else { dialect.delimiter };
    let (start, mut end) = (fields[0].start, fields[0].end);
    for field in &mut fields[1..] {
        text[end as usize] = separator;
        if field.start != end + 1 {
            text.copy_within(field.range(), end as usize + 1);
            *field = Span { start: end + 1, end: end + 1 + field.end - field.start };
        }
        end = field.end;
    }
    Span { start, end }
}

impl Records for Unsplit {
    fn rows(&self) -> usize {
        self.records.len()
    }

    fn record(&self, row: usize) -> &[u8] {
        &self.text[0][self.records[row].range()]
    }

    fn key(&self) -> &[Cells] {
        &self.key
    }

    fn split(&self, rows: &[u32]) -> Batch {
        let mut spans = Vec::with_capacity(rows.len() * self.fields);
        for &row in rows {
            let (record, first) = (self.records[row as usize], spans.len());
            for separator in [OTHER_SEPARATOR, self.delimiter] {
                if spans.len() == first {
                    let mut start = record.start;
                    find_all(&self.text[0], record, separator, |end| {
                        spans.push(Span { start, end });
                        start = end + 1;
                    });
                    spans.extend((spans.len() > first).then_some(Span { start, end: record.end }));
                }
            }
        }
        let view = |&column: &usize| Cells::Fields(view_column(&self.text, &spans, self.fields, column));
        Batch { rows: rows.len(), columns: self.columns.iter().map(view).collect() }
    }

    fn size(&self) -> usize {
        self.text[0].len() + size_of_val(&self.records[..]) + self.key.iter().map(Cells::size).sum::<usize>()
    }
}
