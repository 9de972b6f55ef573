//! One sheet of a workbook. It is slow to parse, so it is parsed once and kept in scratch blocks.
//!
//! ```text
//! block = row…      row = number:u32 length:u32 cell…      up to the last cell that is filled
//! ```

mod archive;
mod cells;
mod choice;

use std::ops::ControlFlow;

use tieout_core::data::{Column, Dataset, Emit, Facts, Kind, Part, Parts, Selection, Storage};
use tieout_core::limits::{self, Limit};
use tieout_core::spill::{Block, Scratch};
use tieout_core::value::{Cell, EncodedRow};
use tieout_core::{Error, Result};

use crate::FileOptions;
use crate::header::{self, Blanks};
use crate::origin::Origin;
use crate::rows::{Projection, Rows};
use crate::titles::{self, Line, SAMPLE_LINES, find_header};
use cells::Workbook;

const BLOCK_BYTES: usize = 256 << 10;

pub(crate) struct Sheet {
    origin: Origin,
    blocks: Vec<Block>,
    /// The numbers of the rows that are data.
    body: std::ops::Range<u64>,
    /// The sheet's first column that holds anything.
    left: usize,
    columns: Vec<Column>,
    facts: Facts,
}

impl Sheet {
    pub(crate) fn open(origin: Origin, options: &FileOptions, scratch: &Scratch) -> Result<Self> {
        let mut workbook = Workbook::open(&origin, scratch.control())?;
        let (chosen, finding) = match &options.sheet {
            Some(wanted) => (workbook.sheet_named(wanted)?, None),
            None => choice::choose(&mut workbook)?,
        };
        let blocks = keep_rows(&mut workbook, &chosen, limits::workbook(origin.size), scratch)?;
        if blocks.is_empty() {
            return Err(Error::input(format!("the sheet `{chosen}` is empty"))
                .help("a table without rows still has a header; choose another sheet with --sheet"));
        }
        let facts = Facts { findings: finding.into_iter().collect(), ..Facts::default() };
        let mut sheet = Self { origin, blocks, body: 0..0, left: 0, columns: Vec::new(), facts };
        sheet.lay_out(options).map(|()| sheet)
    }

    fn for_each_row(&self, mut visit: impl FnMut(u64, EncodedRow<'_>) -> bool) -> Result<()> {
        for block in &self.blocks {
            if !rows(&block.bytes()?).all(|(number, row)| visit(number, row)) {
                break;
            }
        }
        Ok(())
    }

    /// Finds the header, the body and each column's type.
    fn lay_out(&mut self, options: &FileOptions) -> Result<()> {
        let mut lines: Vec<Line> = Vec::new();
        self.for_each_row(|number, row| {
            if number >= options.header_line.unwrap_or(0) {
                let after_blank = lines.last().is_some_and(|last| last.number + 1 < number);
                lines.push(Line {
                    number,
                    after_blank,
                    spaced: false,
                    cells: row
                        .cells()
                        .map(|cell| cell.shown().unwrap_or_default().trim().to_owned())
                        .collect(),
                });
            }
            lines.len() < SAMPLE_LINES
        })?;
        let width = lines.iter().map(Line::span).max().ok_or_else(|| {
            Error::usage("there is no header on or below the row that --header-line names")
                .help("count rows from 1")
        })?;
        lines.iter_mut().for_each(|line| line.cells.resize(width, String::new()));
        let position =
            if options.no_header || options.header_line.is_some() { 0 } else { find_header(&lines) };
        let first = &lines[position];
        let mut names = if options.no_header { Vec::new() } else { first.cells[..first.span()].to_vec() };

        let mut last_rows = std::collections::VecDeque::new();
        self.for_each_row(|number, _| {
            last_rows.push_front(number);
            last_rows.truncate(options.skip_footer);
            true
        })?;
        let body =
            first.number + u64::from(!options.no_header)..last_rows.back().copied().unwrap_or(u64::MAX);
        let (mut kinds, mut blanks, mut expected) =
            (vec![Kind::Null; names.len()], Blanks::default(), body.start);
        self.for_each_row(|number, row| {
            if body.contains(&number) {
                blanks.add(number - expected, true, || expected);
                expected = number + 1;
                for (column, cell) in row.cells().enumerate() {
                    kinds.resize(kinds.len().max(column + 1), Kind::Null);
                    kinds[column] = kinds[column].union(Kind::of(&cell));
                }
            }
            true
        })?;
        names.resize(kinds.len(), String::new());
        self.left = names
            .iter()
            .zip(&kinds)
            .take_while(|(name, kind)| name.is_empty() && **kind == Kind::Null)
            .count();
        self.body = body;

        self.facts.titles = titles::passed_over(&lines, position);
        let findings = &mut self.facts.findings;
        findings.extend(titles::skipped(&lines[..position], first, "row").filter(|_| !options.no_header));
        self.columns = header::columns(names.split_off(self.left), findings)?;
        self.columns.iter_mut().zip(&kinds[self.left..]).for_each(|(column, kind)| column.kind = *kind);
        findings.extend(
            blanks.finding("row").into_iter().chain(header::skipped_footer(options.skip_footer, "row")),
        );
        self.facts.blank_rows = blanks.like_rows;
        Ok(())
    }
}

/// The sheet's rows that are not blank. A shared string is kept once for each use, so `limit` holds here too.
fn keep_rows(workbook: &mut Workbook, sheet: &str, limit: Limit, scratch: &Scratch) -> Result<Vec<Block>> {
    let (mut blocks, mut block, mut row) = (Vec::new(), Vec::new(), Vec::new());
    let mut kept = 0;
    let mut end_row = |number: u32, row: &mut Vec<u8>, is_last: bool| {
        if !EncodedRow(row).cells().all(|cell| {
            matches!(cell, Cell::Null) || matches!(cell, Cell::Text(text) if text.trim().is_empty())
        }) {
            block.extend(
                number
                    .to_le_bytes()
                    .into_iter()
                    .chain((row.len() as u32).to_le_bytes())
                    .chain(row.iter().copied()),
            );
        }
        row.clear();
        if block.len() >= BLOCK_BYTES || (is_last && !block.is_empty()) {
            kept += block.len();
            limit.check(kept)?;
            scratch.control().check()?;
            scratch.control().advance(block.len() as u64);
            blocks.push(scratch.keep(&std::mem::take(&mut block))?);
        }
        Ok::<_, Error>(())
    };
    let mut next = (0, 0);
    workbook.read(sheet, |position, cell| {
        if position < next {
            return Err(Error::input(format!("the cells of sheet `{sheet}` are out of order"))
                .help("open the workbook in a spreadsheet program and save it again"));
        }
        limits::COLUMNS.check(position.1 as usize)?;
        if position.0 > next.0 {
            end_row(next.0 + 1, &mut row, false)?;
            next.1 = 0;
        }
        (next.1..position.1).for_each(|_| Cell::Null.encode(&mut row));
        cell.encode(&mut row);
        limits::RECORD.check(row.len())?;
        next = (position.0, position.1 + 1);
        Ok(ControlFlow::Continue(()))
    })?;
    end_row(next.0 + 1, &mut row, true)?;
    Ok(blocks)
}

fn rows(mut block: &[u8]) -> impl Iterator<Item = (u64, EncodedRow<'_>)> {
    std::iter::from_fn(move || {
        let (number, rest) = block.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let row;
        (row, block) = rest.split_at(u32::from_le_bytes(*length) as usize);
        Some((u32::from_le_bytes(*number).into(), EncodedRow(row)))
    })
}

impl Dataset for Sheet {
    fn name(&self) -> &str {
        &self.origin.name
    }

    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn scan(&self, columns: &[usize]) -> Result<Parts<'_>> {
        let projection = Projection::new(columns, self.columns.len());
        Ok(Box::new(self.blocks.iter().map(move |block| {
            Ok(Box::new(SheetRows { sheet: self, block, projection: projection.clone() }) as _)
        })))
    }

    fn weight(&self) -> u64 {
        self.blocks.iter().map(|block| block.size() as u64).sum()
    }

    fn storage(&self) -> Storage {
        Storage::new("excel", self.origin.size)
    }

    fn facts(&self) -> Facts {
        self.facts.clone()
    }

    fn check_unchanged(&self) -> Result<()> {
        self.origin.check_unchanged()
    }
}

struct SheetRows<'a> {
    sheet: &'a Sheet,
    block: &'a Block,
    projection: Projection,
}

impl Part for SheetRows<'_> {
    fn weight(&self) -> u64 {
        self.block.size() as u64
    }

    fn read(self: Box<Self>, selection: Option<&Selection>, emit: &mut Emit<'_>) -> Result<()> {
        let mut batch = Rows::new(&self.projection, selection);
        for (_, row) in rows(&self.block.bytes()?).filter(|(number, _)| self.sheet.body.contains(number)) {
            if batch.wants_next() {
                row.cells()
                    .skip(self.sheet.left)
                    .enumerate()
                    .for_each(|(column, cell)| batch.set(column, cell));
                if batch.end_row(emit)?.is_break() {
                    break;
                }
            }
        }
        batch.finish(emit)
    }
}
