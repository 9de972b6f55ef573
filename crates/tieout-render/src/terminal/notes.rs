//! The lines below the differences: warnings, what was forgiven, and how the files were read.

use anstyle::Style;
use tieout_core::words::{counted, listed};
use tieout_core::{Finding, Forgiven, Report, Severity};

use super::text::{CYAN, DIM, PLAIN, RED, Styled, YELLOW, wrap};

const LABEL_WIDTH: usize = 10;

pub(super) fn lines(report: &Report, width: usize) -> Vec<Styled> {
    let mut lines = Vec::new();
    let mut add = |label: &str, style: Style, sentences: Vec<String>| {
        let wrapped = sentences.iter().flat_map(|sentence| {
            let lines = wrap(PLAIN, sentence, width - LABEL_WIDTH - 2).into_iter().enumerate();
            lines
                .map(|(position, line)| Styled::new(PLAIN, if position == 0 { "" } else { "  " }).then(&line))
        });
        lines.extend(wrapped.enumerate().map(|(position, line)| {
            Styled::new(style, if position == 0 { label } else { "" }).padded_to(LABEL_WIDTH).then(&line)
        }));
    };
    add("differs:", RED, findings(report, Severity::Critical));
    add("warning:", YELLOW, findings(report, Severity::Warning));
    add("forgiven:", CYAN, forgiven(report));
    add("read:", DIM, findings(report, Severity::Info));
    add("hint:", DIM, findings(report, Severity::Suggestion));
    lines
}

/// One sentence for each message, naming all the sides and columns that it holds for.
fn findings(report: &Report, severity: Severity) -> Vec<String> {
    let mut groups: Vec<(&Finding, Vec<&str>)> = Vec::new();
    for finding in report.findings.iter().filter(|finding| finding.severity == severity) {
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
