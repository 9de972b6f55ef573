//! Checks a zipped workbook before it is parsed: that it is whole, and what it would unpack to.

use std::io::{self, BufRead, BufReader, Read};

use quick_xml::events::{BytesStart, Event};
use tieout_core::limits::{self, Limit};
use tieout_core::{Control, Result};

use super::cells::broken;
use crate::origin::Origin;

/// What a cell of an `.ods` sheet counts as, beside its text.
const CELL_BYTES: usize = 16;

pub(super) fn check(origin: &Origin, control: &Control) -> Result<()> {
    let limit = limits::workbook(origin.size);
    let mut archive = zip::ZipArchive::new(BufReader::new(origin.file()?)).map_err(broken)?;
    let mut unpacked = 0_usize;
    for index in 0..archive.len() {
        let size = archive.by_index_raw(index).map_err(broken)?.size();
        unpacked = unpacked.saturating_add(size.try_into().unwrap_or(usize::MAX));
    }
    limit.check(unpacked)?;
    let sheets_of_ods = archive.index_for_name("content.xml");
    for index in 0..archive.len() {
        control.check()?;
        let part = archive.by_index(index).map_err(broken)?;
        let one_too_many = part.size() + 1;
        let mut part = BufReader::with_capacity(64 << 10, part.take(one_too_many));
        if Some(index) == sheets_of_ods {
            check_repeats(&mut part, limit)?;
        }
        // A part's checksum is tested at its last byte, and the parser stops short of that.
        io::copy(&mut part, &mut io::sink()).map_err(broken)?;
        if part.get_ref().limit() == 0 {
            return Err(broken("a part is larger than it claims"));
        }
    }
    Ok(())
}

/// OpenDocument writes a run of equal rows or cells once. The parser writes each out, and holds every
/// sheet as a rectangle.
fn check_repeats(xml: impl BufRead, limit: Limit) -> Result<()> {
    let (mut reader, mut buffer, mut extent) =
        (quick_xml::Reader::from_reader(xml), Vec::new(), Extent::default());
    let config = reader.config_mut();
    (config.expand_empty_elements, config.check_end_names) = (true, false);
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(broken)? {
            Event::Start(tag) => extent.open(&tag),
            Event::Text(text) => extent.add_text(text.len()),
            Event::End(tag) => extent.close(tag.name().as_ref())?,
            Event::Eof => return Ok(()),
            _ => {}
        }
        limit.check(extent.bytes())?;
    }
}

#[derive(Default)]
struct Extent {
    /// The text so far, and the cells of the sheets that have ended.
    settled: usize,
    /// The rows and columns that have been passed.
    passed: [usize; 2],
    /// How often the open row and the open cell repeat.
    repeats: [usize; 2],
    /// The open sheet's rows and columns, up to the last that holds anything.
    filled: [usize; 2],
    cell_is_filled: bool,
}

impl Extent {
    fn bytes(&self) -> usize {
        self.settled.saturating_add(self.filled[0].saturating_mul(self.filled[1]).saturating_mul(CELL_BYTES))
    }

    fn open(&mut self, tag: &BytesStart<'_>) {
        let value = |name| tag.try_get_attribute(name).ok().flatten().map(|attribute| attribute.value);
        let count = |name| value(name).and_then(|count| count.parse().ok()).unwrap_or(1);
        match tag.name().as_ref() {
            "table:table-row" => (self.repeats[0], self.passed[1]) = (count("table:number-rows-repeated"), 0),
            "table:table-cell" | "table:covered-table-cell" => {
                self.repeats[1] = count("table:number-columns-repeated");
                for attribute in tag.attributes().with_checks(false).flatten() {
                    let name: &str = attribute.key.as_ref();
                    if name.starts_with("office:") || name == "table:formula" {
                        self.cell_is_filled = true;
                        self.add_text(if name == "office:value-type" { 0 } else { attribute.value.len() });
                    }
                }
            }
            "text:s" => self.add_text(count("text:c")),
            _ => {}
        }
    }

    fn add_text(&mut self, bytes: usize) {
        if self.cell_is_filled {
            self.settled =
                self.settled.saturating_add(self.repeats.into_iter().fold(bytes, usize::saturating_mul));
        }
    }

    fn close(&mut self, tag: &str) -> Result<()> {
        let ends = [0, 1].map(|axis| self.passed[axis].saturating_add(self.repeats[axis]));
        match tag {
            "table:table" => *self = Self { settled: self.bytes(), ..Self::default() },
            "table:table-row" => self.passed[0] = ends[0],
            "table:table-cell" | "table:covered-table-cell" => {
                self.passed[1] = ends[1];
                if std::mem::take(&mut self.cell_is_filled) {
                    limits::ODS_ROWS.check(ends[0])?;
                    limits::ODS_COLUMNS.check(ends[1])?;
                    self.filled = [ends[0], self.filled[1].max(ends[1])];
                }
            }
            _ => {}
        }
        Ok(())
    }
}
