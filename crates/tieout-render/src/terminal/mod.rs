//! The report for a person: verdict, counts, differences, then notes.
//!
//! The text always holds ANSI colours; the caller strips them where they are not wanted.

mod differences;
mod notes;
mod text;

use tieout_core::words::{counted, thousands};
use tieout_core::{Error, Report, Verdict};

use text::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, Styled, YELLOW, flow, tail, visible};

const MARGIN: &str = "  ";

/// `width` is the terminal's, in columns.
pub fn report(report: &Report, width: usize) -> String {
    let width = width.clamp(50, 140);
    let inner = width - MARGIN.len();
    let mut out: String =
        heading(report, width.min(100)).iter().map(|line| format!("{}\n", line.ansi)).collect();
    for section in [counts(report, inner), differences::lines(report, inner), notes::lines(report, inner)] {
        out.extend((!section.is_empty()).then_some("\n"));
        out.extend(section.iter().map(|line| format!("{MARGIN}{}\n", line.ansi)));
    }
    out
}

pub fn error(error: &Error) -> String {
    let (cause, details) = error.lines();
    let details = details.map(|(label, text)| {
        Styled::new(if label == "help" { CYAN } else { DIM }, &format!("{MARGIN}{label}: ")).and(PLAIN, text)
    });
    [Styled::new(RED.bold(), "error: ").and(BOLD, cause)]
        .into_iter()
        .chain(details)
        .map(|line| line.ansi + "\n")
        .collect()
}

fn heading(report: &Report, width: usize) -> Vec<Styled> {
    let verdict = if report.verdict == Verdict::Same {
        Styled::new(GREEN.bold(), "SAME")
    } else {
        Styled::new(RED.bold(), "DIFFERENT")
    };
    let room = width - verdict.width - 3;
    let [a, b] = [&report.a, &report.b].map(|side| tail(&visible(&side.name), room - 2));
    let key = if report.key.is_empty() {
        "no key: whole rows".to_owned()
    } else {
        format!("key: {}", report.key.join(", "))
    };
    let pieces = [Styled::new(BOLD, &a), Styled::new(DIM, "→ ").and(BOLD, &b)];
    let mut lines = flow(flow(pieces, " ", room).into_iter().chain([Styled::new(DIM, &key)]), "   ", room);
    lines[0] = lines[0].clone().padded_to(width - verdict.width).then(&verdict);
    lines
}

fn counts(report: &Report, width: usize) -> Vec<Styled> {
    let rows = &report.rows;
    let larger = report.a.rows.max(report.b.rows);
    let share = if rows.same > 0 && rows.same < larger {
        format!(" ({})", percent(rows.same, larger))
    } else {
        String::new()
    };
    let totals = [
        Styled::new(PLAIN, &format!("{} in a", counted(report.a.rows, "row"))),
        Styled::new(PLAIN, &format!("{} in b", thousands(report.b.rows))),
        Styled::new(GREEN, &format!("{} same", thousands(rows.same))).and(DIM, &share),
    ];
    let others = [
        (rows.changed, "changed", RED),
        (rows.only_a, "only in a", RED),
        (rows.only_b, "only in b", RED),
        (rows.duplicate_a + rows.duplicate_b, "with a repeated key", YELLOW),
        (rows.null_key_a + rows.null_key_b, "with a NULL key", YELLOW),
    ];
    let others = others
        .into_iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, what, style)| Styled::new(style, &format!("{} {what}", thousands(count))));
    flow(totals.into_iter().chain(others), "   ", width)
}

/// Rounded down, so that an imperfect match never reads 100%.
fn percent(part: u64, whole: u64) -> String {
    let hundredths = u128::from(part) * 10_000 / u128::from(whole);
    format!("{}.{:02}%", hundredths / 100, hundredths % 100)
}
