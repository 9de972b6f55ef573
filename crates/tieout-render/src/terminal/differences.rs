//! The table of differences: one entry for each kind of unpaired row and each changed column.

use tieout_core::value::time::seconds_in_words;
use tieout_core::words::{listed, thousands};
use tieout_core::{CellSample, ColumnReport, Report, RowCause, RowCauseKind, RowSample, Side, Status};

use super::text::{BOLD, CYAN, DIM, PLAIN, Styled, YELLOW, change, flow, head, value, visible, wrap};

/// Further columns get their count and their leading cause, and nothing more.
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
            Subject::Rows(status) => rows(report, *status, *count, room),
            Subject::Column { column, detailed: true } => cells(report, column, room),
            Subject::Column { column, .. } => column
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

fn entries(report: &Report) -> Vec<(&str, u64, Subject<'_>)> {
    let counts = &report.rows;
    let has_details = |status| {
        report.samples.rows.iter().any(|sample| sample.status == status)
            || report.row_causes.iter().any(|cause| explains(report, cause) == status)
    };
    let unpaired = [
        ("only in a", counts.only_a, Status::OnlyA),
        ("only in b", counts.only_b, Status::OnlyB),
        ("repeated key in a", counts.duplicate_a, Status::DuplicateA),
        ("repeated key in b", counts.duplicate_b, Status::DuplicateB),
        ("NULL key in a", counts.null_key_a, Status::NullKeyA),
        ("NULL key in b", counts.null_key_b, Status::NullKeyB),
    ];
    let differs = |&(_, count, status): &(_, u64, _)| {
        count > 0 && (matches!(status, Status::OnlyA | Status::OnlyB) || has_details(status))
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
    let samples: Vec<_> =
        report.samples.changed.iter().filter(|sample| sample.column == column.name).collect();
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

fn extent(column: &ColumnReport) -> Option<String> {
    let Some(difference) = column.difference.as_ref().filter(|_| column.changed > 1) else {
        let paths = column.paths.iter().map(|path| format!("{} ({})", path.path, thousands(path.cells)));
        return (!column.paths.is_empty()).then(|| format!("changed at {}", listed(paths, 6)));
    };
    let [largest, net] = [&difference.largest, &difference.net].map(|amount| {
        let in_words = difference.unit.as_ref().and_then(|_| seconds_in_words(amount));
        in_words.unwrap_or_else(|| {
            format!(
                "{}{}",
                if amount.starts_with(['-', '0']) && !amount.starts_with("0.") { "" } else { "+" },
                head(amount, 30)
            )
        })
    });
    Some(format!("largest difference {largest}, net {net}"))
}

fn rows(report: &Report, status: Status, count: u64, room: usize) -> Vec<Styled> {
    let mut lines = Vec::new();
    for each in report.row_causes.iter().filter(|cause| explains(report, cause) == status) {
        lines.extend(cause(
            &each.detail,
            (each.rows != count).then_some(each.rows),
            each.accept.as_deref(),
            room,
        ));
    }
    let samples = report.samples.rows.iter().filter(|sample| sample.status == status);
    let has_causes = !lines.is_empty();
    lines.extend(samples.map(|sample| {
        if has_causes { indented(&row(report, sample, room - 2)) } else { row(report, sample, room) }
    }));
    lines
}

/// The kind of row that a cause is about.
fn explains(report: &Report, cause: &RowCause) -> Status {
    match (cause.kind == RowCauseKind::DoubleLoad && !report.key.is_empty(), cause.side) {
        (true, Side::A) => Status::DuplicateA,
        (true, Side::B) => Status::DuplicateB,
        (false, Side::A) => Status::OnlyA,
        (false, Side::B) => Status::OnlyB,
    }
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
