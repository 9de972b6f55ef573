//! Delimited text. Every field stays text here; what it means is the core's business.

mod footer;
mod index;
mod part;
mod records;
mod sniff;
mod split;
mod storage;
#[cfg(test)]
mod tests;
pub(crate) mod verbatim;
mod views;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use tieout_core::data::{Column, Dataset, Facts, Parts, RecordLayout, Storage};
use tieout_core::parallel::lock;
use tieout_core::spill::Scratch;
use tieout_core::words::counted;
use tieout_core::{Error, Result};

use crate::FileOptions;
use crate::chunks::{Chunks, Lines};
use crate::header::{self, Blanks};
use crate::text::Text;
use index::Index;
use part::{CsvPart, Source};
use sniff::Layout;
use split::Fault;
pub use split::{Dialect, Escape};

pub(crate) struct Csv {
    text: Text,
    layout: Layout,
    columns: Vec<Column>,
    footer_lines: usize,
    /// By the first line of their chunk, so that a second scan counts nothing twice.
    blanks: Mutex<BTreeMap<u64, Blanks>>,
    index: Index,
}

impl Csv {
    pub(crate) fn open(
        text: Text,
        options: &FileOptions,
        expect_tabs: bool,
        scratch: &Scratch,
    ) -> Result<Self> {
        let mut layout = sniff::sniff(&text, options, expect_tabs)?;
        // The header is text like any other, and has its say in the encoding.
        text.to_utf8(text.head(layout.offset)?, |bytes, at| {
            Lines::of_file(bytes).place(&text.origin.name, bytes, at)
        })?;
        let columns = header::columns(std::mem::take(&mut layout.names), &mut layout.findings)?;
        Ok(Self {
            text,
            layout,
            columns,
            footer_lines: options.skip_footer,
            blanks: Mutex::default(),
            index: Index::new(scratch),
        })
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
        let columns = Arc::<[usize]>::from(columns);
        let part = move |source| Box::new(CsvPart { csv: self, source, columns: Arc::clone(&columns) }) as _;
        if let Some(chunks) = self.index.chunks() {
            let file = self.text.origin.file()?;
            return Ok(Box::new(
                chunks.into_iter().map(move |chunk| Ok(part(Source::Indexed(chunk, file.clone())))),
            ));
        }
        let mut stream = self.text.stream(self.layout.offset)?;
        if self.footer_lines > 0 {
            stream = Box::new(footer::WithoutFooter::new(stream, self.footer_lines));
        }
        let (dialect, mut offset) = (self.layout.dialect, self.text.offset_in_file(self.layout.offset));
        let chunks =
            Chunks::new(&self.text, stream, self.layout.lines, move |bytes| dialect.last_record_end(bytes));
        Ok(Box::new(chunks.enumerate().map(move |(place, chunk)| {
            let (chunk, start) = (chunk?, offset);
            offset = start.map(|start| start + chunk.bytes.len() as u64);
            Ok(part(Source::Streamed(chunk, place, start)))
        })))
    }

    fn record_layout(&self) -> Option<RecordLayout> {
        let (delimiter, fields) = (self.layout.dialect.delimiter, self.layout.fields);
        (fields > 1 && fields == self.columns.len()).then_some(RecordLayout { delimiter, fields })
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

impl Csv {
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
