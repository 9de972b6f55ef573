//! One dataset as a table, a line for each column.

use tieout_core::words::percent;
use tieout_core::words::{counted, thousands};
use tieout_core::{ColumnProfile, Profile};

use super::text::{BOLD, CYAN, DIM, PLAIN, Styled, YELLOW, flow, head, tail, value};
use super::{inner_width, notes, page};
use crate::figures::{distinct, estimate_mark, number, size};
use crate::legible::visible;

const GAP: usize = 2;
/// Holds a time to the second.
const BOUND_WIDTH: usize = 20;
const MIN_NAME_WIDTH: usize = 14;

/// `width` is the terminal's, in columns.
pub fn profile(profile: &Profile, width: usize) -> String {
    let inner = inner_width(width);
    let bound = |bound: &Option<String>| {
        Styled::new(PLAIN, &head(&visible(bound.as_deref().unwrap_or("")), BOUND_WIDTH))
    };
    let laid_out = |name_width: usize| {
        let rows = profile.columns.iter().map(|column| {
            [
                Styled::new(BOLD, &head(&visible(&column.name), name_width)),
                Styled::new(CYAN, &column.category.to_string()),
                Styled::new(if column.nulls > 0 { YELLOW } else { DIM }, &percent(column.null_rate())),
                Styled::new(PLAIN, &distinct(column)),
                bound(&column.min),
                bound(&column.max),
                Styled::new(PLAIN, &column.mean.map(number).unwrap_or_default()),
            ]
        });
        table(["column", "type", "null rate", "distinct", "min", "max", "mean"], &[2, 3, 6], rows)
    };
    // Names give way to figures.
    let narrowest = laid_out(MIN_NAME_WIDTH).iter().map(|line| line.width).max().unwrap_or(0);
    let mut lines = laid_out(MIN_NAME_WIDTH + inner.saturating_sub(narrowest).min(inner / 4));
    // A column without a range has that room for its commonest values.
    for (line, column) in lines.iter_mut().skip(1).zip(&profile.columns) {
        if column.min.is_none() && column.mean.is_none() && !column.top_values.is_empty() {
            let start = line.clone().padded_to(line.width + GAP).and(DIM, "top: ");
            let values = top_values(column, inner.saturating_sub(start.width));
            *line = start.then(&values);
        }
    }
    let estimated =
        |column| ["distinct", "top_values"].iter().any(|field| !estimate_mark(column, field).is_empty());
    let legend = profile.columns.iter().any(estimated).then(|| Styled::new(DIM, "~ marks an estimate"));
    let notes = notes::lines(&crate::notes::grouped(&profile.notes, None), inner);
    page(&heading(profile, inner), [lines, legend.into_iter().collect(), notes])
}

/// Names and types alone.
pub fn schema(profile: &Profile, width: usize) -> String {
    let inner = inner_width(width);
    let rows = profile
        .columns
        .iter()
        .map(|column| [Styled::new(BOLD, &column.name), Styled::new(CYAN, &column.category.to_string())]);
    let notes = notes::lines(&crate::notes::grouped(&profile.notes, None), inner);
    page(&heading(profile, inner), [table(["column", "type"], &[], rows), notes])
}

fn heading(profile: &Profile, width: usize) -> Vec<Styled> {
    let file = &profile.file;
    let (rows, columns) = (counted(file.rows, "row"), counted(profile.columns.len() as u64, "column"));
    let facts = format!("{}, {rows}, {columns}, {}", file.format, size(file.size_mb));
    flow([Styled::new(BOLD, &tail(&visible(&file.path), width)), Styled::new(DIM, &facts)], "   ", width)
}

/// The columns at the positions in `figures` are set flush right.
fn table<const N: usize>(
    header: [&str; N],
    figures: &[usize],
    rows: impl Iterator<Item = [Styled; N]>,
) -> Vec<Styled> {
    let rows: Vec<_> = [header.map(|title| Styled::new(DIM, title))].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].width).max().unwrap_or(0));
    let line = |row: &[Styled; N]| {
        let (mut line, mut start) = (Styled::default(), 0);
        for (at, (cell, width)) in row.iter().zip(widths).enumerate() {
            if cell.width > 0 {
                line = line
                    .padded_to(if figures.contains(&at) { start + width - cell.width } else { start })
                    .then(cell);
            }
            start += width + GAP;
        }
        line
    };
    rows.iter().map(line).collect()
}

/// As many as fit.
fn top_values(column: &ColumnProfile, room: usize) -> Styled {
    let values = column.top_values.iter().map(|top| {
        let count = format!(" ({}{})", estimate_mark(column, "top_values"), thousands(top.count));
        value(Some(&top.value), room.saturating_sub(count.len() + 2).clamp(8, 30)).and(DIM, &count)
    });
    flow(values, ", ", room).into_iter().next().unwrap_or_default()
}
