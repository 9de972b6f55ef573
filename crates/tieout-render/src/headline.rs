//! What every format says first: the verdict and the counts. It words a verdict and never decides one.

use serde::Serialize;
use tieout_core::words::{counted, listed, match_rate, thousands};
use tieout_core::{Anomaly, Comparison, Report, Severity, Verdict};

pub(crate) const SEVERITIES: [Severity; 4] =
    [Severity::Critical, Severity::Warning, Severity::Info, Severity::Suggestion];

/// Which colour something gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tone {
    Critical,
    Warning,
    Info,
    Suggestion,
    Good,
    Quiet,
}

impl From<Severity> for Tone {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Critical => Self::Critical,
            Severity::Warning => Self::Warning,
            Severity::Info => Self::Info,
            _ => Self::Suggestion,
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Headline {
    pub word: &'static str,
    pub tone: Tone,
    pub sentence: String,
}

impl Headline {
    pub(crate) fn of(comparison: &Comparison) -> Self {
        if let Some(report) = plain_diff(comparison) {
            return Self::of_diff(report);
        }
        let summary = &comparison.summary;
        let failures = [(summary.critical, "critical finding"), (summary.warning, "warning")];
        let failures: Vec<_> = failures
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| counted(*count as u64, noun))
            .collect();
        let failures = if failures.is_empty() {
            "There are warnings, below the severity that this report shows.".to_owned()
        } else {
            format!("{}.", failures.join(" and "))
        };
        let (word, tone, sentence) = match comparison.worst {
            _ if !comparison.layers_failed.is_empty() => {
                let layers = listed(&comparison.layers_failed, usize::MAX);
                (
                    "INCOMPLETE",
                    Tone::Critical,
                    format!("Not every layer could finish ({layers}), so findings may be missing."),
                )
            }
            Some(Severity::Critical) => ("CRITICAL", Tone::Critical, failures),
            Some(Severity::Warning) => ("WARNING", Tone::Warning, failures),
            Some(_) => ("OK", Tone::Good, "No critical findings and no warnings.".to_owned()),
            None => ("OK", Tone::Good, "No findings.".to_owned()),
        };
        Self { word, tone, sentence }
    }

    pub(crate) fn of_diff(report: &Report) -> Self {
        let (word, tone, sentence) = if report.verdict == Verdict::Same {
            ("SAME", Tone::Good, "Every row and column agrees.".to_owned())
        } else if report.verdict == Verdict::Inconclusive {
            ("INCONCLUSIVE", Tone::Warning, "Only some rows were compared, and those agree.".to_owned())
        } else {
            let rows = row_counts(report).into_iter().filter(|(.., tone)| *tone != Tone::Good);
            let rows =
                listed(rows.map(|(count, what, _)| format!("{} {what}", counted(count, "row"))), usize::MAX);
            (
                "DIFFERENT",
                Tone::Critical,
                if rows.is_empty() { "The columns differ.".to_owned() } else { rows + "." },
            )
        };
        Self { word, tone, sentence }
    }
}

/// The diff, if it is all that was asked for.
pub(crate) fn plain_diff(comparison: &Comparison) -> Option<&Report> {
    comparison.diff.as_ref().filter(|_| comparison.layers_run.is_empty())
}

pub(crate) fn findings(comparison: &Comparison, severity: Severity) -> impl Iterator<Item = &Anomaly> {
    comparison.anomalies.iter().filter(move |anomaly| anomaly.severity == severity)
}

/// `None` for a finding about the whole file.
pub(crate) fn column_of(anomaly: &Anomaly) -> Option<&str> {
    (anomaly.column != Anomaly::WHOLE_FILE).then_some(&anomaly.column)
}

/// The message, saying so if it rests on an estimate.
pub(crate) fn message(anomaly: &Anomaly) -> String {
    format!("{}{}", anomaly.message, if is_estimate(anomaly) { " (estimated)" } else { "" })
}

fn is_estimate(anomaly: &Anomaly) -> bool {
    anomaly.evidence.get("approximate").is_some_and(|approximate| approximate == true)
}

/// `2 critical`, `1 warning`, `0 suggestions`.
pub(crate) fn tally(comparison: &Comparison, severity: Severity) -> String {
    let count = findings(comparison, severity).count() as u64;
    match severity {
        Severity::Critical | Severity::Info => format!("{} {severity}", thousands(count)),
        _ => counted(count, &severity.to_string()),
    }
}

/// The rows that are the same, then each other kind that there is.
pub(crate) fn row_counts(report: &Report) -> Vec<(u64, &'static str, Tone)> {
    let rows = &report.rows;
    [
        (rows.same, "same", Tone::Good),
        (rows.changed, "changed", Tone::Critical),
        (rows.only_a, "only in a", Tone::Critical),
        (rows.only_b, "only in b", Tone::Critical),
        (rows.duplicate_a + rows.duplicate_b, "with a repeated key", Tone::Warning),
        (rows.null_key_a + rows.null_key_b, "with a NULL key", Tone::Warning),
    ]
    .into_iter()
    .filter(|(count, _, tone)| *count > 0 || *tone == Tone::Good)
    .collect()
}

/// Of the larger side, unless that is none or all of it.
pub(crate) fn share_same(report: &Report) -> Option<String> {
    let (same, larger) = (report.rows.same, report.a.rows.max(report.b.rows));
    (same > 0 && same < larger).then(|| match_rate(same, larger) + "%")
}

pub(crate) fn key_in_words(report: &Report) -> String {
    if report.key.is_empty() {
        "no key: whole rows".to_owned()
    } else {
        format!("key: {}", report.key.join(", "))
    }
}

/// `in 0.42 s, in memory`.
pub(crate) fn run_in_words(comparison: &Comparison) -> String {
    let engine = match comparison.engine.as_str() {
        "in-memory" => "in memory",
        "spilled" => "spilled to disk",
        "spark" | "databricks" => "in the cluster",
        other => other,
    };
    format!("in {:.2} s, {engine}", comparison.runtime_seconds)
}
