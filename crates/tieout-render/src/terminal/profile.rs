//! One dataset as a table, a line for each column.

use tieout_core::words::{counted, thousands};
use tieout_core::{ColumnProfile, Profile};

use super::text::{BOLD, CYAN, DIM, PLAIN, Styled, YELLOW, flow, head, tail, value};
use super::{inner_width, notes, page};
use crate::figures::{distinct, estimate_mark, number, rate, size};
use crate::legible::visible;

const GAP: usize = 2;
/// Holds a time to the second.
const BOUND_WIDTH: usize = 20;
/// With less room than this, the last column goes on a line of its own.
const MIN_LAST_WIDTH: usize = 18;

/// `width` is the terminal's, in columns.
pub fn profile(profile: &Profile, width: usize) -> String {
    let inner = inner_width(width);
    let bound = |bound: &Option<String>| {
        Styled::new(PLAIN, &head(&visible(bound.as_deref().unwrap_or("")), BOUND_WIDTH))
    };
    let rows = profile.columns.iter().map(|column| {
        [
            Styled::new(BOLD, &head(&visible(&column.name), inner / 3)),
            Styled::new(CYAN, &column.category.to_string()),
            Styled::new(if column.nulls > 0 { YELLOW } else { DIM }, &rate(column.null_rate())),
            Styled::new(PLAIN, &distinct(column)),
            bound(&column.min),
            bound(&column.max),
        ]
    });
    let aligned = table(["column", "type", "null rate", "distinct", "min", "max"], &[2, 3], rows);
    let used = aligned.iter().map(|line| line.width + GAP).max().unwrap_or(0);
    let beside = inner >= used + MIN_LAST_WIDTH;
    let indent = if beside { used } else { GAP };
    let last = profile.columns.iter().map(|column| typical(column, inner - indent));
    let title = Styled::new(DIM, if beside { "mean or top values" } else { "" });
    let mut lines = Vec::new();
    for (line, last) in aligned.into_iter().zip([title].into_iter().chain(last)) {
        match (last.width, beside) {
            (0, _) => lines.push(line),
            (_, true) => lines.push(line.padded_to(indent).then(&last)),
            (_, false) => lines.extend([line, Styled::default().padded_to(indent).then(&last)]),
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

/// The mean, or else as many of the commonest values as fit.
fn typical(column: &ColumnProfile, room: usize) -> Styled {
    if let Some(mean) = column.mean {
        return Styled::new(DIM, "mean ").and(PLAIN, &number(mean));
    }
    let values = column.top_values.iter().map(|top| {
        let count = format!(" ({}{})", estimate_mark(column, "top_values"), thousands(top.count));
        value(Some(&top.value), room.saturating_sub(count.len() + 2).min(30)).and(DIM, &count)
    });
    flow(values, ", ", room).into_iter().next().unwrap_or_default()
}
