//! A kind of finding, and the building of one.
//!
//! Whatever quotes the data goes in through [`Anomaly::value`] or [`Anomaly::quoting`], and so can
//! be taken out again before a finding leaves the machine.

use serde::Serialize;

use crate::{Anomaly, Layer, Severity};

pub(super) struct Check {
    pub name: &'static str,
    pub reference: &'static str,
}

impl Check {
    /// `message` must quote no data. The layer is filled in by whoever runs the check.
    pub(super) fn found(&self, severity: Severity, column: &str, message: impl Into<String>) -> Anomaly {
        let message = message.into();
        Anomaly {
            layer: Layer::Format,
            severity,
            column: column.to_owned(),
            plain_length: message.len(),
            message,
            evidence: std::collections::BTreeMap::new(),
            explanation: None,
            remedy: None,
            check: self.name.to_owned(),
            quoting: Vec::new(),
        }
    }
}

impl Anomaly {
    /// Adds evidence that quotes no data: a count, a rate, a name.
    pub(super) fn fact(mut self, name: &str, fact: impl Serialize) -> Self {
        self.evidence.insert(name.to_owned(), serde_json::to_value(fact).unwrap_or_default());
        self
    }

    /// Adds `name_a` and `name_b`.
    pub(super) fn facts(self, name: &str, [a, b]: [impl Serialize; 2]) -> Self {
        self.fact(&format!("{name}_a"), a).fact(&format!("{name}_b"), b)
    }

    /// Adds evidence that is, or could give away, a cell's value.
    pub(super) fn value(mut self, name: &str, value: impl Serialize) -> Self {
        self.quoting.push(name.to_owned());
        self.fact(name, value)
    }

    pub(super) fn values(self, name: &str, [a, b]: [impl Serialize; 2]) -> Self {
        self.value(&format!("{name}_a"), a).value(&format!("{name}_b"), b)
    }

    /// Ends the message with words that quote the data.
    pub(super) fn quoting(mut self, words: impl std::fmt::Display) -> Self {
        self.message = format!("{}: {words}", self.message);
        self
    }
}

/// `part / whole`, and 0 of nothing.
pub(super) fn rate(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

/// Strictly more, but not by the error of a float subtraction: 0.15 − 0.1 does not exceed 0.05.
pub(super) fn exceeds(amount: f64, limit: f64) -> bool {
    amount > limit + limit.abs() * 1e-9
}

/// `critical` above `limit`, else `warning`.
pub(super) fn grade(amount: f64, limit: f64) -> Severity {
    if exceeds(amount, limit) { Severity::Critical } else { Severity::Warning }
}

/// A statistic to six significant digits.
pub(super) fn figure(value: f64) -> String {
    crate::value::Number::parse(&format!("{value:.5e}")).map_or_else(String::new, |number| number.to_string())
}
