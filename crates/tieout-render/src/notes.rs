//! What is said below the findings: warnings, what was forgiven, and how the files were read.

use tieout_core::words::{counted, listed};
use tieout_core::{Comparison, Finding, Forgiven, Report, Severity};

use crate::headline::Tone;

/// Sentences under one label.
#[derive(serde::Serialize)]
pub(crate) struct Notes {
    pub label: &'static str,
    pub tone: Tone,
    pub sentences: Vec<String>,
}

pub(crate) fn of_comparison(comparison: &Comparison) -> Vec<Notes> {
    grouped(&comparison.notes, comparison.diff.as_ref())
}

pub(crate) fn grouped(findings: &[Finding], diff: Option<&Report>) -> Vec<Notes> {
    [
        ("differs", Tone::Critical, sentences(findings, Severity::Critical)),
        ("warning", Tone::Warning, sentences(findings, Severity::Warning)),
        ("forgiven", Tone::Info, diff.map(forgiven).unwrap_or_default()),
        ("read", Tone::Quiet, sentences(findings, Severity::Info)),
        ("hint", Tone::Quiet, sentences(findings, Severity::Suggestion)),
    ]
    .into_iter()
    .filter(|(.., sentences)| !sentences.is_empty())
    .map(|(label, tone, sentences)| Notes { label, tone, sentences })
    .collect()
}

/// One sentence for each message, naming all the sides and columns that it holds for.
fn sentences(findings: &[Finding], severity: Severity) -> Vec<String> {
    let mut groups: Vec<(&Finding, Vec<&str>)> = Vec::new();
    for finding in findings.iter().filter(|finding| finding.severity == severity) {
        let position = groups
            .iter()
            .position(|(first, _)| (first.side, &first.message) == (finding.side, &finding.message));
        match position {
            Some(position) => groups[position].1.extend(finding.column.as_deref()),
            None => groups.push((finding, finding.column.as_deref().into_iter().collect())),
        }
    }
    let twin = |position: usize| {
        let (finding, columns) = &groups[position];
        groups.iter().enumerate().position(|(other, (theirs, their_columns))| {
            other != position && theirs.message == finding.message && their_columns == columns
        })
    };
    let sentence = |(position, (finding, columns)): (usize, &(&Finding, Vec<&str>))| {
        let side = match twin(position) {
            Some(other) if other < position => return None,
            Some(_) => Some("a and b".to_owned()),
            None => finding.side.map(|side| side.to_string()),
        };
        let subject: Vec<_> =
            [(!columns.is_empty()).then(|| listed(columns, 8)), side].into_iter().flatten().collect();
        Some(if subject.is_empty() {
            finding.message.clone()
        } else {
            format!("{}: {}", subject.join(" in "), finding.message)
        })
    };
    groups.iter().enumerate().filter_map(sentence).collect()
}

/// One sentence for each rule that made cells equal.
fn forgiven(report: &Report) -> Vec<String> {
    let rules: std::collections::BTreeSet<_> =
        report.columns.iter().flat_map(|column| column.forgiven.keys()).collect();
    let sentence = |rule: &Forgiven| {
        let columns =
            || report.columns.iter().filter_map(|column| Some((&column.name, *column.forgiven.get(rule)?)));
        let how = match rule {
            Forgiven::Trimming => "after trimming",
            Forgiven::Case => "but for case",
            Forgiven::Spelling => "but for spelling",
            Forgiven::Null => "as NULLs",
            Forgiven::Rounding => "after rounding",
            _ => "within tolerance",
        };
        format!(
            "{} of {} equal {how}",
            counted(columns().map(|(_, cells)| cells).sum(), "cell"),
            listed(columns().map(|(name, _)| name), 8)
        )
    };
    rules.into_iter().map(sentence).collect()
}
