//! What every format says about a suite's run, before it is escaped.

use serde_json::Value;
use tieout_core::words::{counted, listed, thousands};
use tieout_core::{CheckResult, CheckStatus, PairResult, Report, Status, SuiteReport, SuiteSummary};

use crate::differences::{Entry, Subject, causes, entries};
use crate::headline::{Headline, Tone};

impl From<CheckStatus> for Tone {
    fn from(status: CheckStatus) -> Self {
        match status {
            CheckStatus::Skip => Self::Quiet,
            CheckStatus::Pass => Self::Good,
            CheckStatus::Warn => Self::Warning,
            _ => Self::Critical,
        }
    }
}

/// People search their logs for this line, so its shape stays as it is.
pub(crate) fn headline(summary: &SuiteSummary, seconds: f64) -> Headline {
    let word = match summary.status {
        CheckStatus::Skip => "SKIPPED",
        CheckStatus::Pass => "PASSED",
        CheckStatus::Warn => "WARNING",
        _ => "FAILED",
    };
    let failed = summary.checks_failed + summary.checks_errored;
    let [passed, pairs, failed, checks] =
        [summary.pairs_passed, summary.pairs_total, failed, summary.checks_total].map(thousands);
    let sentence = format!("{passed}/{pairs} pairs passed, {failed}/{checks} checks failed, {seconds:.2}s");
    Headline { word, tone: summary.status.into(), sentence }
}

/// `2 failed, 5 passed, 3 skipped`.
pub(crate) fn tally(pair: &PairResult) -> String {
    use CheckStatus::{Error, Fail, Pass, Skip, Warn};
    let words =
        [(Error, "could not run"), (Fail, "failed"), (Warn, "warned"), (Pass, "passed"), (Skip, "skipped")];
    let counts = words.into_iter().filter_map(|(status, word)| {
        let count = pair.checks.iter().filter(|check| check.status == status).count() as u64;
        (count > 0).then(|| format!("{} {word}", thousands(count)))
    });
    counts.collect::<Vec<_>>().join(", ")
}

/// Pairs, each with some of its checks.
pub(crate) type Selection<'a> = Vec<(&'a PairResult, Vec<&'a CheckResult>)>;

/// The failures and the warnings, each under its title if there are any.
pub(crate) fn troubles(report: &SuiteReport) -> Vec<(String, Selection<'_>)> {
    let groups = [("Failures", failures(report)), ("Warnings", warnings(report))];
    let titled = groups.into_iter().filter_map(|(title, pairs)| {
        let count: usize = pairs.iter().map(|(_, checks)| checks.len()).sum();
        (count > 0).then(|| (format!("{title} ({})", thousands(count as u64)), pairs))
    });
    titled.collect()
}

pub(crate) fn failures(report: &SuiteReport) -> Selection<'_> {
    select(report, CheckStatus::is_failure)
}

pub(crate) fn warnings(report: &SuiteReport) -> Selection<'_> {
    select(report, |status| status == CheckStatus::Warn)
}

fn select(report: &SuiteReport, wanted: fn(CheckStatus) -> bool) -> Selection<'_> {
    let pairs = report
        .pairs
        .iter()
        .map(|pair| (pair, pair.checks.iter().filter(|check| wanted(check.status)).collect::<Vec<_>>()));
    pairs.filter(|(_, checks)| !checks.is_empty()).collect()
}

/// Says so if the run was of some pairs only, lest it be signed off as the whole.
pub(crate) fn selection(report: &SuiteReport) -> Option<String> {
    let globs = report.settings.get("only")?.as_array().filter(|globs| !globs.is_empty())?;
    Some(format!("only the pairs that match {}", listed(globs.iter().map(measurement), 10)))
}

pub(crate) fn route(pair: &PairResult) -> String {
    format!("{} -> {}", pair.source, pair.target)
}

/// The pair's diff with at most `samples` of each kind, and without its suggestions.
pub(crate) fn abridged_diff(pair: &PairResult, samples: usize) -> Option<Report> {
    let mut report = pair.diff.clone()?;

    report.findings.retain(|finding| finding.severity != tieout_core::Severity::Suggestion);
    keep_first(&mut report.samples.rows, samples, |sample| sample.status);
    keep_first(&mut report.samples.changed, samples, |sample| sample.column.clone());
    Some(report)
}

fn keep_first<T, K: Ord>(items: &mut Vec<T>, limit: usize, group: impl Fn(&T) -> K) {
    let mut seen = std::collections::BTreeMap::new();
    items.retain(|item| *seen.entry(group(item)).and_modify(|count| *count += 1).or_insert(1) <= limit);
}

/// The differences that a row-level check is about.
pub(crate) fn entries_of<'a>(diff: &'a Report, check: &CheckResult) -> Vec<Entry<'a>> {
    let Some(name) = check.name.strip_prefix("qualitative.") else { return Vec::new() };
    let own = entries(diff).into_iter().filter_map(|(label, count, subject)| {
        let (owner, label) = match subject {
            Subject::Rows(Status::OnlyA) => ("missing_in_target", "only in source"),
            Subject::Rows(Status::NullKeyA) => ("missing_in_target", "NULL key in source"),
            Subject::Rows(Status::OnlyB) => ("missing_in_source", "only in target"),
            Subject::Rows(Status::NullKeyB) => ("missing_in_source", "NULL key in target"),
            Subject::Rows(Status::DuplicateA) => ("duplicate_keys", "repeated key in source"),
            Subject::Rows(_) => ("duplicate_keys", "repeated key in target"),
            Subject::Column(_) => ("value_match", label),
        };
        (owner == name).then_some((label, count, subject))
    });
    own.collect()
}

/// Each cause behind a check, as a line of plain text.
pub(crate) fn cause_lines(pair: &PairResult, check: &CheckResult) -> Vec<String> {
    let Some(diff) = &pair.diff else { return Vec::new() };
    let mut lines = Vec::new();
    for (label, _, subject) in entries_of(diff, check) {
        let noun = if matches!(subject, Subject::Column(_)) { "cell" } else { "row" };
        let causes = causes(diff, &subject).into_iter();
        lines.extend(causes.map(|(count, detail, _)| format!("{label}: {}: {detail}", counted(count, noun))));
    }
    lines
}

/// A measurement as it was stored; nothing for null.
pub(crate) fn measurement(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// `2026-03-01T08:15:00.123Z` as `2026-03-01 08:15:00 UTC`.
pub(crate) fn moment(rfc3339: &str) -> String {
    match rfc3339.get(..19) {
        Some(seconds) if rfc3339.ends_with('Z') => format!("{} UTC", seconds.replace('T', " ")),
        _ => rfc3339.to_owned(),
    }
}
