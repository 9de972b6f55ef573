//! Finds the header of delimited text or of a sheet, and names the columns.
//!
//! Skipping a line of data as a title could hide a difference, so lines are skipped only when the
//! header below them is convincing. In doubt the first line is the header.

use std::collections::HashMap;

use tieout_core::data::{Column, Kind};
use tieout_core::value::looks_like_data;
use tieout_core::words::{listed, make_unique};
use tieout_core::{Error, Finding, Result};

/// How many lines from the top are looked at.
pub(crate) const SAMPLE_LINES: usize = 200;
const MAX_TITLE_LINES: usize = 30;
const MAX_COLUMNS: usize = 20_000;

/// A record that is not blank.
#[derive(Debug, Clone)]
pub(crate) struct Line {
    pub number: u64,
    pub after_blank: bool,
    /// Trimmed.
    pub cells: Vec<String>,
}

impl Line {
    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    /// A comment counts as one cell, whatever commas it holds.
    fn weight(&self) -> usize {
        let is_comment =
            self.cells.first().is_some_and(|first| first.starts_with("# ") || first.starts_with("// "));
        if is_comment { 1 } else { self.filled().count() }
    }

    /// Cells up to the last that is filled.
    pub(crate) fn span(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn is_labels(&self) -> bool {
        !self.filled().any(looks_like_data)
    }
}

/// The commonest number of cells in a line, the larger on a tie, and how many lines have it.
pub(crate) fn usual_width(lines: &[Line]) -> (usize, usize) {
    let mut counts = HashMap::new();
    lines.iter().for_each(|line| *counts.entry(line.cells.len()).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).unwrap_or((0, 0))
}

/// The header's position among `lines`.
pub(crate) fn find(lines: &[Line]) -> usize {
    let candidates = 1..lines.len().min(MAX_TITLE_LINES + 1);
    candidates
        .rev()
        .find(|&position| {
            is_header_below_titles(&lines[..position], &lines[position], &lines[position + 1..])
        })
        .unwrap_or(0)
}

fn is_header_below_titles(above: &[Line], line: &Line, below: &[Line]) -> bool {
    let widest_above = above.iter().map(Line::weight).max().unwrap_or(0);
    if line.weight() < widest_above.max(2) {
        return false;
    }
    let fullest_below = below.iter().map(Line::weight).max().unwrap_or(0);
    let width_below = if below.is_empty() { line.cells.len() } else { usual_width(below).0 };
    if line.weight() * 2 <= fullest_below || line.cells.len().abs_diff(width_below) > 1 {
        return false;
    }
    // A label over a column of numbers or dates, which no line above could be the label of.
    let heads_data = |column: usize| {
        let values: Vec<_> = below
            .iter()
            .take(20)
            .filter_map(|row| row.cells.get(column))
            .filter(|cell| !cell.is_empty())
            .collect();
        !line.cells[column].is_empty()
            && values.iter().filter(|value| looks_like_data(value)).count() * 2 > values.len()
    };
    let is_labels = line.is_labels();
    let heads_typed_columns = is_labels && (0..line.cells.len()).any(heads_data);
    let narrower =
        above.iter().all(|title| title.span() < line.span() || title.weight() < title.filled().count());
    if line.weight() == widest_above {
        // `Exported:,2024-03-01` over a table of two columns.
        let is_caption = |title: &Line| title.weight() == 1 || title.cells[0].ends_with(':');
        return line.after_blank && heads_typed_columns && above.iter().all(is_caption);
    }
    if widest_above == 1 {
        // Headers such as `region,2023,2024` are believed only under plain titles.
        let starts_with_label = line.filled().next().is_some_and(|first| !looks_like_data(first));
        let is_year =
            |cell: &str| cell.len() == 4 && cell.parse().is_ok_and(|year: u32| (1900..2200).contains(&year));
        let labels_or_years = line.filled().all(|cell| is_year(cell) || !looks_like_data(cell));
        return heads_typed_columns
            || (narrower && starts_with_label && (labels_or_years || line.after_blank));
    }
    let ends_a_table = above.len() > 1
        && !line.after_blank
        && above.iter().all(|title| title.cells.len() == above[0].cells.len() && title.weight() > 1);
    let set_apart = is_labels
        && narrower
        && line.after_blank
        && (widest_above * 2 <= line.weight()
            || above.iter().all(|title| title.cells.len() < line.cells.len()));
    set_apart || (heads_typed_columns && (!ends_a_table || narrower && widest_above * 2 <= line.weight()))
}

/// Says which lines were passed over on the way to the header.
pub(crate) fn skipped_titles(header_line: u64, unit: &str) -> Option<Finding> {
    let message = match header_line {
        0..=1 => return None,
        2 => format!("{unit} 1 was skipped; the header is on {unit} 2"),
        _ => format!("{unit}s 1 to {} were skipped; the header is on {unit} {header_line}", header_line - 1),
    };
    Some(Finding::info("skipped-title", message))
}

/// Untyped text columns with these names, the empty and the repeated ones renamed.
pub(crate) fn columns(
    names: impl IntoIterator<Item = String>,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Column>> {
    let column = |(position, name): (usize, String)| match name.is_empty() {
        true => Column { unnamed: true, ..Column::untyped(format!("column_{}", position + 1), Kind::Text) },
        false => Column::untyped(name, Kind::Text),
    };
    let mut columns: Vec<_> = names.into_iter().enumerate().map(column).collect();
    let unnamed: Vec<_> = columns.iter().filter(|column| column.unnamed).map(|column| &column.name).collect();
    if !unnamed.is_empty() && unnamed.len() < columns.len() {
        findings.push(Finding::info(
            "unnamed-columns",
            format!("columns without a name are called {}", listed(unnamed, 5)),
        ));
    }
    rename_repeats(&mut columns, findings)?;
    Ok(columns)
}

pub(crate) fn rename_repeats(columns: &mut [Column], findings: &mut Vec<Finding>) -> Result<()> {
    check_width(columns.len())?;
    let renamed = make_unique(columns.iter_mut().map(|column| &mut column.name));
    if !renamed.is_empty() {
        findings.push(Finding::info(
            "repeated-columns",
            format!("columns whose name repeats are called {}", listed(renamed, 5)),
        ));
    }
    Ok(())
}

pub(crate) fn check_width(columns: usize) -> Result<()> {
    if columns > MAX_COLUMNS {
        return Err(Error::input(format!("the table has more than {MAX_COLUMNS} columns"))
            .help("check that it has one record per row, with the same names in each"));
    }
    Ok(())
}

/// Blank lines that were skipped among the rows.
#[derive(Debug, Clone, Default)]
pub(crate) struct Blanks {
    count: u64,
    first: Vec<u64>,
    /// Those that have as many fields as a row, and so may have been meant as one.
    pub like_rows: u64,
}

impl Blanks {
    const LISTED: usize = 5;

    /// Lines must be added in order. `line` is only called for those that will be listed.
    pub(crate) fn add(&mut self, count: u64, like_rows: bool, line: impl FnOnce() -> u64) {
        if self.first.len() < Self::LISTED {
            let first = line();
            self.first.extend((first..first + count).take(Self::LISTED - self.first.len()));
        }
        self.count += count;
        self.like_rows += count * u64::from(like_rows);
    }

    pub(crate) fn any(&self) -> bool {
        self.count > 0
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.first.extend(&other.first);
        self.first.sort_unstable();
        self.first.truncate(Self::LISTED);
        self.count += other.count;
        self.like_rows += other.like_rows;
    }

    pub(crate) fn finding(&self, unit: &str) -> Option<Finding> {
        let more = if self.count > self.first.len() as u64 { ", …" } else { "" };
        let message = format!(
            "skipped {}: {}{more}",
            tieout_core::words::counted(self.count, &format!("blank {unit}")),
            listed(&self.first, Self::LISTED)
        );
        self.any().then(|| Finding::info("skipped-blank", message))
    }
}

pub(crate) fn skipped_footer(count: usize, unit: &str) -> Option<Finding> {
    (count > 0).then(|| {
        Finding::info(
            "skipped-footer",
            format!("skipped {} at the end", tieout_core::words::counted(count as u64, unit)),
        )
    })
}
