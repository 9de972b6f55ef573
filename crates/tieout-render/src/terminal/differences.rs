//! The table of differences: one entry for each kind of unpaired row and each changed column.

use tieout_core::words::thousands;
use tieout_core::{ColumnReport, Report, RowSample, Status};

use super::text::{BOLD, DIM, PLAIN, Styled, change, head, value, visible};

/// Further columns get their count and nothing more.
const DETAILED_COLUMNS: usize = 12;
const MAX_LABEL_WIDTH: usize = 24;

enum Subject<'a> {
    Rows(Status),
    Column { column: &'a ColumnReport, detailed: bool },
}

pub(super) fn lines(report: &Report, width: usize) -> Vec<Styled> {
    let entries = entries(report);
    let labels: Vec<_> = entries
        .iter()
        .map(|(label, ..)| Styled::new(BOLD, &head(&visible(label), MAX_LABEL_WIDTH)))
        .collect();
    let label_width = labels.iter().map(|label| label.width).max().unwrap_or(0);
    let count_width = entries.iter().map(|(_, count, _)| thousands(*count).len()).max().unwrap_or(0);
    let indent = label_width + count_width + 6;
    let room = width.saturating_sub(indent).max(32);

    let mut lines = Vec::new();
    for (label, (_, count, subject)) in labels.into_iter().zip(&entries) {
        let mut details = match subject {
            Subject::Rows(status) => rows(report, *status, room),
            Subject::Column { column, detailed: true } => cells(report, column, room),
            Subject::Column { .. } => Vec::new(),
        }
        .into_iter();
        let lead =
            label.padded_to(label_width + 3).and(PLAIN, &format!("{:>count_width$}", thousands(*count)));
        lines.push(details.next().map_or(lead.clone(), |first| lead.padded_to(indent).then(&first)));
        lines.extend(details.map(|detail| Styled::default().padded_to(indent).then(&detail)));
    }
    lines
}

fn entries(report: &Report) -> Vec<(&str, u64, Subject<'_>)> {
    let counts = &report.rows;
    let has_samples = |status| report.samples.rows.iter().any(|sample| sample.status == status);
    let unpaired = [
        ("only in a", counts.only_a, Status::OnlyA),
        ("only in b", counts.only_b, Status::OnlyB),
        ("repeated key in a", counts.duplicate_a, Status::DuplicateA),
        ("repeated key in b", counts.duplicate_b, Status::DuplicateB),
        ("NULL key in a", counts.null_key_a, Status::NullKeyA),
        ("NULL key in b", counts.null_key_b, Status::NullKeyB),
    ];
    let differs = |&(_, count, status): &(_, u64, _)| {
        count > 0 && (matches!(status, Status::OnlyA | Status::OnlyB) || has_samples(status))
    };
    let mut changed: Vec<_> = report.columns.iter().filter(|column| column.changed > 0).collect();
    changed.sort_by_key(|column| std::cmp::Reverse(column.changed));
    let rows = unpaired
        .into_iter()
        .filter(differs)
        .map(|(label, count, status)| (label, count, Subject::Rows(status)));
    let columns = changed.into_iter().enumerate().map(|(rank, column)| {
        (column.name.as_str(), column.changed, Subject::Column { column, detailed: rank < DETAILED_COLUMNS })
    });
    rows.chain(columns).collect()
}

fn key(parts: &[Option<String>], room: usize) -> Styled {
    let parts: Vec<_> = parts.iter().map(|part| part.as_deref().unwrap_or("NULL")).collect();
    if parts.is_empty() {
        Styled::default()
    } else {
        Styled::new(DIM, &format!("{}: ", head(&visible(&parts.join(", ")), (room / 2).min(40))))
    }
}

fn cells(report: &Report, column: &ColumnReport, room: usize) -> Vec<Styled> {
    let samples = report.samples.changed.iter().filter(|sample| sample.column == column.name);
    samples
        .map(|sample| {
            let key = key(&sample.key, room);
            let change = change(sample.a.as_deref(), sample.b.as_deref(), room - key.width);
            key.then(&change)
        })
        .collect()
}

fn rows(report: &Report, status: Status, room: usize) -> Vec<Styled> {
    report
        .samples
        .rows
        .iter()
        .filter(|sample| sample.status == status)
        .map(|sample| row(report, sample, room))
        .collect()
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
