//! Delimited text. Every field stays text here; what it means is the core's business.

mod footer;
mod sniff;
mod split;
mod storage;
pub(crate) mod verbatim;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use arrow_array::StringViewArray;
use arrow_buffer::Buffer;
use tieout_core::data::{Batch, Cells, Column, Dataset, Emit, Facts, Part, Parts, Selection, Storage};
use tieout_core::parallel::lock;
use tieout_core::words::counted;
use tieout_core::{Error, Result};

use crate::chunks::{Chunk, Chunks, Lines};
use crate::header::{self, Blanks};
use crate::text::Text;
use crate::{BATCH_ROWS, FileOptions};
use sniff::Layout;
pub use split::{Dialect, Escape};
use split::{Fault, Span, Splitter};

pub(crate) struct Csv {
    text: Text,
    layout: Layout,
    columns: Vec<Column>,
    footer_lines: usize,
    /// By the first line of their chunk, so that a second scan counts nothing twice.
    blanks: Mutex<BTreeMap<u64, Blanks>>,
}

impl Csv {
    pub(crate) fn open(text: Text, options: &FileOptions, expect_tabs: bool) -> Result<Self> {
        let mut layout = sniff::sniff(&text, options, expect_tabs)?;
        // The header is text like any other, and has its say in the encoding.
        text.to_utf8(text.head(layout.offset)?, |bytes, at| {
            Lines::of_file(bytes).place(&text.origin.name, bytes, at)
        })?;
        let columns = header::columns(std::mem::take(&mut layout.names), &mut layout.findings)?;
        Ok(Self { text, layout, columns, footer_lines: options.skip_footer, blanks: Mutex::default() })
    }
}

impl Dataset for Csv {
    fn name(&self) -> &str {
        &self.text.origin.name
    }

    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn scan(&self, columns: &[usize]) -> Result<Parts<'_>> {
        let mut stream = self.text.stream(self.layout.offset)?;
        if self.footer_lines > 0 {
            stream = Box::new(footer::WithoutFooter::new(stream, self.footer_lines));
        }
        let (dialect, columns) = (self.layout.dialect, Arc::<[usize]>::from(columns));
        let chunks =
            Chunks::new(&self.text, stream, self.layout.lines, move |bytes| dialect.last_record_end(bytes));
        Ok(Box::new(chunks.map(move |chunk| {
            Ok(Box::new(Records { csv: self, chunk: chunk?, columns: Arc::clone(&columns) }) as _)
        })))
    }

    fn weight(&self) -> u64 {
        self.text.origin.stream_size()
    }

    fn storage(&self) -> Storage {
        storage::describe(&self.text, &self.layout)
    }

    fn facts(&self) -> Facts {
        let mut blanks = Blanks::default();
        lock(&self.blanks).values().for_each(|more| blanks.merge(more));
        let skipped =
            blanks.finding("line").into_iter().chain(header::skipped_footer(self.footer_lines, "line"));
        let findings = self
            .text
            .finding()
            .into_iter()
            .chain(self.layout.findings.iter().cloned())
            .chain(skipped)
            .collect();
        Facts { findings, blank_rows: blanks.like_rows, titles: self.layout.titles.clone() }
    }

    fn check_unchanged(&self) -> Result<()> {
        self.text.origin.check_unchanged()
    }
}

struct Records<'a> {
    csv: &'a Csv,
    chunk: Chunk,
    columns: Arc<[usize]>,
}

impl Part for Records<'_> {
    fn weight(&self) -> u64 {
        self.chunk.bytes.len() as u64
    }

    fn read(self: Box<Self>, selection: Option<&Selection>, emit: &mut Emit<'_>) -> Result<()> {
        let (csv, lines) = (self.csv, self.chunk.lines);
        let mut text = csv.text.to_utf8(self.chunk.bytes, |bytes, at| lines.place(csv.name(), bytes, at))?;
        split::pad(&mut text);
        let Splitter { mut spans, escaped, .. } = csv.split(&text, lines, selection)?;
        for field in escaped {
            let span = &mut spans[field];
            span.end = span.start + csv.layout.dialect.unescape(&mut text[span.range()]) as u32;
        }
        let (text, fields) = (Arc::<[Buffer]>::from([Buffer::from_vec(text)]), csv.layout.fields);
        for spans in spans.chunks(BATCH_ROWS * fields) {
            let columns = self
                .columns
                .iter()
                .map(|&column| Cells::Fields(view_column(&text, spans, fields, column)))
                .collect();
            if emit(Batch { rows: spans.len() / fields, columns })?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

impl Csv {
    /// Splits the selected rows of a padded chunk. Blank lines are not rows.
    fn split<'t>(&self, text: &'t [u8], lines: Lines, selection: Option<&Selection>) -> Result<Splitter<'t>> {
        let place = |offset| lines.place(self.name(), text, offset);
        let (mut splitter, mut blanks, mut row) =
            (Splitter::new(text, self.layout.dialect), Blanks::default(), 0);
        splitter.spans.reserve(if selection.is_some() { 0 } else { text.len() / 6 });
        while !splitter.at_end() {
            let start = splitter.position;
            if selection.is_some_and(|selection| row >= selection.len() || !selection.value(row)) {
                splitter.skip_record().map_err(|fault| broken_quote(fault, place))?;
                row += usize::from(!splitter.was_blank(start));
                continue;
            }
            let fields = splitter.record().map_err(|fault| broken_quote(fault, place))?;
            if splitter.was_blank(start) {
                splitter.discard(fields);
                blanks.add(1, fields == self.layout.fields, || lines.after(&text[..start]).first);
                continue;
            }
            let overflows =
                |last: &Span| fields > self.columns.len() && !text[last.range()].trim_ascii().is_empty();
            if fields != self.layout.fields || splitter.spans.last().is_some_and(overflows) {
                return Err(self
                    .ragged(fields)
                    .at(place(start))
                    .found(&String::from_utf8_lossy(text[start..splitter.position].trim_ascii_end())));
            }
            row += 1;
        }
        if selection.is_none() && blanks.any() {
            lock(&self.blanks).insert(lines.first, blanks);
        }
        Ok(splitter)
    }

    fn ragged(&self, fields: usize) -> Error {
        let expected = if fields == self.layout.fields { self.columns.len() } else { self.layout.fields };
        let model = self
            .layout
            .header_line
            .map_or("the first row".to_owned(), |line| format!("the header (line {line})"));
        let help = if fields > expected {
            "a value that holds the delimiter needs quotes; if the layout was misjudged, set --delimiter or --header-line"
        } else {
            "the row may be cut off or broken across lines; if it is a footer, add --skip-footer 1; or set --delimiter or --header-line"
        };
        Error::input(format!("a row has {}, but {model} has {expected}", counted(fields as u64, "field")))
            .help(help)
    }
}

fn broken_quote(fault: Fault, place: impl Fn(usize) -> String) -> Error {
    broken_field(fault, "--no-quotes", place)
}

/// `no_quotes` is the flag that makes quotes ordinary characters.
fn broken_field(fault: Fault, no_quotes: &str, place: impl Fn(usize) -> String) -> Error {
    let ordinary = format!("if quotes are ordinary characters here, add {no_quotes}");
    match fault {
        Fault::Unclosed(open) => Error::input("a quote is opened and never closed").at(place(open)).help(format!(
            "the file may be cut off; a quote inside a quoted field is written twice; {ordinary}"
        )),
        Fault::TextAfterClose(open) => {
            Error::input("a quoted field is left open, or has text after its closing quote").at(place(open)).help(format!(
                "a quote inside a quoted field is written twice; if the delimiter was misjudged, set --delimiter; {ordinary}"
            ))
        }
        Fault::NothingToEscape(escape) => Error::input("the file ends with an escape character")
            .at(place(escape))
            .help("the file may be cut off; an escape character that is meant literally is written twice"),
    }
}

/// One column of `spans`, as views into the padded text.
#[allow(unsafe_code)]
fn view_column(text: &Arc<[Buffer]>, spans: &[Span], fields: usize, column: usize) -> StringViewArray {
    // For each length, the bits of a view that hold text: up to twelve bytes, or a prefix of four.
    static KEPT: [u128; 14] = {
        let mut kept = [(u32::MAX as u128) << 32; 14];
        let mut length = 0;
        while length <= 12 {
            kept[length] = ((1 << (8 * length)) - 1) << 32;
            length += 1;
        }
        kept
    };
    let bytes = text[0].as_slice();
    let view = |row: &[Span]| {
        let Span { start, end } = row[column];
        let length = end - start;
        let leading = bytes
            .get(start as usize..start as usize + 16)
            .and_then(<[u8]>::first_chunk)
            .map_or(0, |leading| u128::from_le_bytes(*leading));
        let offset = std::hint::select_unpredictable(length > 12, start, 0);
        u128::from(length) | (leading << 32) & KEPT[length.min(13) as usize] | u128::from(offset) << 96
    };
    let views: Vec<u128> = spans.chunks_exact(fields).map(view).collect();
    // SAFETY: the chunk was checked to be UTF-8 as a whole, and every span lies within it, starts
    // and ends beside an ASCII byte, and lost only ASCII bytes to unescaping. Checking each field
    // again would cost more than splitting the file does.
    unsafe { StringViewArray::new_unchecked(views.into(), Arc::clone(text), None) }
}
