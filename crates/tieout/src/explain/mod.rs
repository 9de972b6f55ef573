//! Asks a language model about findings. Its words are advice: they never change a finding or a count.

mod reply;
mod request;
mod settings;
mod transport;

use std::{fmt, thread};

use tieout_core::words::counted;
use tieout_core::{Anomaly, Comparison, Layer, Severity};

use reply::Answer;
use settings::Endpoint;

/// The most findings in one request, which keeps its cost and the length of its reply in bounds.
const BATCH_LIMIT: usize = 25;

/// Adds a language model's explanation and remedy to the findings of a [`Comparison`].
///
/// ```no_run
/// fn explain(comparison: &mut tieout::Comparison) {
///     if let Some(warning) = tieout::Explainer::from_env().explain(comparison) {
///         eprintln!("warning: {warning}");
///     }
/// }
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Explainer {
    /// Also send what findings quote from the data, such as example keys, means and common values.
    /// By default only column names, types, counts and rates leave the machine.
    pub send_values: bool,
    /// Or why there is none.
    endpoint: Result<Endpoint, String>,
}

impl Explainer {
    /// Takes each setting from the environment, or else from a `.env` file in the working directory.
    /// The process's environment is not changed.
    ///
    /// | Service | Needs | May have |
    /// |---|---|---|
    /// | OpenAI-compatible | `TIEOUT_EXPLAIN_BASE_URL`, `TIEOUT_EXPLAIN_MODEL` | `TIEOUT_EXPLAIN_API_KEY`, `TIEOUT_EXPLAIN_JSON_SCHEMA` |
    /// | Portkey | `PORTKEY_API_KEY`, `PORTKEY_PROMPT_EXPLAIN_ID` | `PORTKEY_PROXY`, `TIEOUT_EXPLAIN_PORTKEY_MODELS`, `TIEOUT_EXPLAIN_PORTKEY_CONFIG` |
    ///
    /// `TIEOUT_EXPLAIN_TIMEOUT` is the time allowed in seconds, 60 by default. Settings that are
    /// missing or wrong become the warning of [`explain`](Self::explain).
    pub fn from_env() -> Self {
        Self { send_values: false, endpoint: Endpoint::from_env() }
    }

    /// Fills [`Anomaly::explanation`] and [`Anomaly::remedy`] of critical and warning findings, and
    /// changes nothing else. It makes one request per layer, all at once, and blocks until they end
    /// or time out.
    ///
    /// Returns the one warning to show, if settings are missing or a layer was left unexplained.
    /// It never holds a key or an address.
    #[must_use = "the warning says why findings were left unexplained"]
    pub fn explain(&self, comparison: &mut Comparison) -> Option<String> {
        let endpoint = match &self.endpoint {
            Ok(endpoint) => endpoint,
            Err(reason) => return Some(format!("findings were not explained: {reason}")),
        };
        let mut batches = batches(&mut comparison.anomalies);
        let shortfalls: Vec<_> = thread::scope(|scope| {
            let requests: Vec<_> = batches
                .iter_mut()
                .map(|(layer, findings)| {
                    (*layer, thread::Builder::new().spawn_scoped(scope, || self.fill(endpoint, findings)))
                })
                .collect();
            let outcomes = requests.into_iter().filter_map(|(layer, request)| {
                let outcome = request.ok().and_then(|request| request.join().ok());
                Some((layer, outcome.unwrap_or_else(|| Err("the request could not be made".into())).err()?))
            });
            outcomes.collect()
        });
        warning(shortfalls)
    }

    /// Explains one layer's findings, or says why some were left.
    fn fill(&self, endpoint: &Endpoint, findings: &mut [&mut Anomaly]) -> Result<(), String> {
        let mut asked: Vec<_> = findings.iter_mut().enumerate().collect();
        asked.sort_by_key(|(_, finding)| finding.severity != Severity::Critical);
        let left_out = asked.len().saturating_sub(BATCH_LIMIT);
        asked.truncate(BATCH_LIMIT);
        asked.sort_by_key(|(at, _)| *at);

        let sent: Vec<_> = asked
            .iter()
            .map(
                |(_, finding)| {
                    if self.send_values { Anomaly::clone(finding) } else { finding.without_values() }
                },
            )
            .collect();
        let reply = transport::post(endpoint, &request::body(&endpoint.protocol, &sent))?;
        let answers = reply::answers(&reply, sent.len(), &endpoint.secrets)?;
        for ((_, finding), answer) in asked.into_iter().zip(answers) {
            if let Some(Answer { explanation, remedy }) = answer {
                (finding.explanation, finding.remedy) = (Some(explanation), remedy);
            }
        }
        match left_out {
            0 => Ok(()),
            more => Err(format!("{} over the limit of {BATCH_LIMIT}", counted(more as u64, "finding"))),
        }
    }
}

// By hand, because the endpoint holds secrets.
impl fmt::Debug for Explainer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Explainer").field("send_values", &self.send_values).finish_non_exhaustive()
    }
}

fn batches(anomalies: &mut [Anomaly]) -> Vec<(Layer, Vec<&mut Anomaly>)> {
    let serious = anomalies.iter_mut().filter(|anomaly| anomaly.severity >= Severity::Warning);
    grouped(serious.map(|anomaly| (anomaly.layer, anomaly)))
}

fn warning(shortfalls: Vec<(Layer, String)>) -> Option<String> {
    let reasons: Vec<_> = grouped(shortfalls.into_iter().map(|(layer, reason)| (reason, layer.to_string())))
        .iter()
        .map(|(reason, layers)| format!("{} ({reason})", layers.join(", ")))
        .collect();
    (!reasons.is_empty()).then(|| format!("findings were not explained in: {}", reasons.join("; ")))
}

/// In order of first appearance.
fn grouped<K: PartialEq, V>(pairs: impl Iterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    for (key, value) in pairs {
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, values)) => values.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}
