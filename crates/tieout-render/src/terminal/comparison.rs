//! Graded findings, most severe first.

use tieout_core::words::counted;
use tieout_core::{Anomaly, Comparison, Severity};

use super::text::{BOLD, DIM, PLAIN, Styled, flow, wrap};
use super::{counts, heading, inner_width, notes, page, style, totals};
use crate::headline::{Headline, SEVERITIES, column_of, findings, message, plain_diff, run_in_words, tally};
use crate::legible::one_line;

/// Room for the longest layer's name, in brackets and indented.
const INDENT: usize = 16;

/// `width` is the terminal's, in columns.
pub fn comparison(comparison: &Comparison, width: usize) -> String {
    if let Some(report) = plain_diff(comparison) {
        return super::report(report, width);
    }
    let inner = inner_width(width);
    let (a, b, diff) = (&comparison.file_a, &comparison.file_b, comparison.diff.as_ref());
    let headline = Headline::of(comparison);
    let mut rows =
        diff.map_or_else(|| flow(totals(a.rows, b.rows), "   ", inner), |report| counts(report, inner));
    // Otherwise the findings below say it all.
    if !comparison.layers_failed.is_empty() || comparison.anomalies.is_empty() {
        rows.extend(wrap(style(headline.tone), &headline.sentence, inner));
    }
    let groups = SEVERITIES.map(|severity| group(comparison, severity, inner));
    let notes = notes::lines(&crate::notes::of_comparison(comparison), inner);
    page(
        &heading([&a.path, &b.path], diff, &headline, inner),
        [rows].into_iter().chain(groups).chain([notes, total(comparison, inner)]),
    )
}

fn group(comparison: &Comparison, severity: Severity, width: usize) -> Vec<Styled> {
    let mut lines: Vec<_> =
        findings(comparison, severity).flat_map(|anomaly| finding(anomaly, width)).collect();
    if !lines.is_empty() {
        lines.insert(0, Styled::new(style(severity.into()).bold(), &tally(comparison, severity)));
    }
    lines
}

fn finding(anomaly: &Anomaly, width: usize) -> Vec<Styled> {
    let sentence = |lead: Option<Styled>, text: &str| {
        flow(
            lead.into_iter().chain(text.split(' ').map(|word| Styled::new(PLAIN, word))),
            " ",
            width - INDENT,
        )
    };
    let column = column_of(anomaly).map(|column| Styled::new(BOLD, column).and(PLAIN, ":"));
    let mut lines = sentence(column, &message(anomaly));
    for (label, prose) in [("why:", &anomaly.explanation), ("remedy:", &anomaly.remedy)] {
        lines
            .extend(prose.iter().flat_map(|prose| sentence(Some(Styled::new(DIM, label)), &one_line(prose))));
    }
    let mut layer = Some(Styled::new(DIM, &format!("  [{}]", anomaly.layer)));
    lines.iter().map(|line| layer.take().unwrap_or_default().padded_to(INDENT).then(line)).collect()
}

fn total(comparison: &Comparison, width: usize) -> Vec<Styled> {
    let findings = counted(comparison.anomalies.len() as u64, "finding");
    let layers = counted(comparison.layers_run.len() as u64, "layer");
    wrap(DIM, &format!("{findings} from {layers} {}", run_in_words(comparison)), width)
}
