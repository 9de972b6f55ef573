//! A row for each finding, under the header that users of adv-data-comp know.
//!
//! The header is fixed, so the check's name travels in the evidence and the remedy in the explanation.

use tieout_core::words::without_formula;
use tieout_core::{Anomaly, Comparison, Error, Result};

const HEADER: [&str; 6] = ["layer", "severity", "column", "message", "evidence", "explanation"];

pub fn comparison(comparison: &Comparison) -> Result<String> {
    let failed = |error: &dyn std::error::Error| Error::internal(error.to_string());
    let mut writer = ::csv::WriterBuilder::new().terminator(::csv::Terminator::CRLF).from_writer(Vec::new());
    for record in [HEADER.map(str::to_owned)].into_iter().chain(comparison.anomalies.iter().map(record)) {
        writer
            .write_record(record.map(|field| without_formula(&field).into_owned()))
            .map_err(|error| failed(&error))?;
    }
    String::from_utf8(writer.into_inner().map_err(|error| failed(&error))?).map_err(|error| failed(&error))
}

fn record(anomaly: &Anomaly) -> [String; 6] {
    let mut evidence: serde_json::Map<_, _> = anomaly.evidence.clone().into_iter().collect();
    evidence.insert("check".to_owned(), anomaly.check.as_str().into());
    let remedy = anomaly.remedy.as_ref().map(|remedy| format!("Remedy: {remedy}"));
    let explanation: Vec<_> = anomaly.explanation.clone().into_iter().chain(remedy).collect();
    [
        anomaly.layer.to_string(),
        anomaly.severity.to_string(),
        anomaly.column.clone(),
        anomaly.message.clone(),
        serde_json::Value::Object(evidence).to_string(),
        explanation.join(" "),
    ]
}
