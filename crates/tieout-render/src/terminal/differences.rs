//! The table of differences: one entry for each kind of unpaired row and each changed column.

use tieout_core::words::thousands;
use tieout_core::{CellSample, ColumnReport, Report, RowSample, Status};

use super::text::{BOLD, CYAN, DIM, PLAIN, Styled, YELLOW, change, flow, head, value, wrap};
use crate::differences::{Entry, Subject, cell_samples, entries, extent, row_causes, row_samples};
use crate::legible::{key_text, visible};

/// Further columns get their count and their leading cause, and nothing more.
const DETAILED_COLUMNS: usize = 12;
const MAX_LABEL_WIDTH: usize = 24;

pub(super) fn lines(report: &Report, width: usize) -> Vec<Styled> {
    of_entries(report, &entries(report), width)
}

pub(super) fn of_entries(report: &Report, entries: &[Entry<'_>], width: usize) -> Vec<Styled> {
    let labels: Vec<_> = entries
        .iter()
        .map(|(label, ..)| Styled::new(BOLD, &head(&visible(label), MAX_LABEL_WIDTH)))
        .collect();
    let label_width = labels.iter().map(|label| label.width).max().unwrap_or(0);
    let count_width = entries.iter().map(|(_, count, _)| thousands(*count).len()).max().unwrap_or(0);
    let indent = label_width + count_width + 6;
    let room = width.saturating_sub(indent).max(32);

    let (mut lines, mut columns) = (Vec::new(), 0);
    for (label, (_, count, subject)) in labels.into_iter().zip(entries) {
        columns += usize::from(matches!(subject, Subject::Column(_)));
        let mut details = match subject {
            Subject::Rows(status) => rows(report, *status, *count, room),
            Subject::Column(column) if columns <= DETAILED_COLUMNS => cells(report, column, room),
            Subject::Column(column) => column
                .causes
                .iter()
                .take(1)
                .map(|cause| Styled::new(YELLOW, &head(&cause.detail, room)))
                .collect(),
        }
        .into_iter();
        let lead =
            label.padded_to(label_width + 3).and(PLAIN, &format!("{:>count_width$}", thousands(*count)));
        lines.push(details.next().map_or(lead.clone(), |first| lead.padded_to(indent).then(&first)));
        lines.extend(details.map(|detail| Styled::default().padded_to(indent).then(&detail)));
    }
    lines
}

fn key(parts: &[Option<String>], room: usize) -> Styled {
    if parts.is_empty() {
        Styled::default()
    } else {
        Styled::new(DIM, &format!("{}: ", head(&visible(&key_text(parts)), (room / 2).min(40))))
    }
}

/// A cause's sentence, led by its count if it explains only part, and the flag that accepts it.
fn cause(detail: &str, share: Option<u64>, accept: Option<&str>, room: usize) -> Vec<Styled> {
    let sentence = share.map_or_else(|| detail.to_owned(), |share| format!("{}: {detail}", thousands(share)));
    let accept = accept.map(|flag| Styled::new(DIM, "accept: ").and(CYAN, flag));
    let mut lines = wrap(YELLOW, &sentence, room);
    let last = lines.pop();
    lines.extend(flow(last.into_iter().chain(accept), "   ", room));
    lines
}

fn indented(line: &Styled) -> Styled {
    Styled::new(PLAIN, "  ").then(line)
}

fn cells(report: &Report, column: &ColumnReport, room: usize) -> Vec<Styled> {
    let example = |sample: &CellSample| {
        let key = key(&sample.key, room - 2);
        let change = change(sample.a.as_deref(), sample.b.as_deref(), room - 2 - key.width);
        indented(&key.then(&change))
    };
    let samples: Vec<_> = cell_samples(report, column).collect();
    let mut lines = Vec::new();
    for each in &column.causes {
        let share = (column.causes.len() > 1).then_some(each.cells);
        lines.extend(cause(&each.detail, share, each.accept.as_deref(), room));
        // Which cause a sample has is known only where there is just one.
        match share {
            Some(_) => lines.extend(each.example.iter().filter(|_| !samples.is_empty()).map(example)),
            None => lines.extend(samples.iter().copied().map(example)),
        }
    }
    lines.extend(extent(column).iter().flat_map(|sentence| wrap(DIM, sentence, room)));
    lines
}

fn rows(report: &Report, status: Status, count: u64, room: usize) -> Vec<Styled> {
    let example = |sample| indented(&row(report, sample, room - 2));
    let mut samples: Vec<_> = row_samples(report, status).collect();
    let (mut lines, wants_samples) = (Vec::new(), !samples.is_empty());
    for each in row_causes(report, status) {
        let share = (each.rows != count).then_some(each.rows);
        lines.extend(cause(&each.detail, share, each.accept.as_deref(), room));
        // A sample is known to have a cause only where that explains every row.
        if share.is_none() {
            lines.extend(samples.drain(..).map(example));
        } else if let Some(own) = each.example.as_ref().filter(|_| wants_samples) {
            samples.retain(|sample| *sample != own);
            lines.push(example(own));
        }
    }
    lines.extend(samples.iter().map(|sample| row(report, sample, room)));
    lines
}

/// The key, then as many of the other values as fit.
fn row(report: &Report, sample: &RowSample, room: usize) -> Styled {
    let mut line = key(&sample.key, room);
    let others =
        report.columns.iter().zip(&sample.values).filter(|(column, _)| !report.key.contains(&column.name));
    for (position, (_, cell)) in others.enumerate() {
        let (gap, cell) = (if position == 0 { "" } else { ", " }, value(cell.as_deref(), 30));
        if position > 0 && line.width + cell.width + 5 > room {
            return line.and(DIM, ", …");
        }
        line = line.and(DIM, gap).then(&cell);
    }
    line
}
