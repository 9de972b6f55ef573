//! What is sent for one layer. Findings travel as JSON apart from the prompt, never spliced into it.

use serde_json::{Map, Value, json};
use tieout_core::Anomaly;
use tieout_core::words::shorten;

use super::settings::Protocol;

const PROMPT: &str = include_str!("prompt.txt");
/// In characters. A column list or a cell can be of any length.
const FIELD_LIMIT: usize = 500;

pub(super) fn body(protocol: &Protocol, findings: &[Anomaly]) -> Value {
    let array = Value::Array(findings.iter().enumerate().map(|(id, found)| finding(id, found)).collect());
    let Protocol::Chat { model, json_schema } = protocol else {
        return json!({"variables": {"anomalies_json": array.to_string()}, "stream": false});
    };
    // No temperature and no token limit: some models refuse the one, and servers disagree on the other's name.
    let mut body = json!({
        "messages": [{"role": "system", "content": PROMPT}, {"role": "user", "content": array.to_string()}],
        "stream": false,
    });
    if let Some(model) = model {
        body["model"] = json!(model);
    }
    if *json_schema {
        let answer = object(["explanation", "remedy"].map(String::from).into(), &json!({"type": "string"}));
        let schema = object((0..findings.len()).map(|id| id.to_string()).collect(), &answer);
        body["response_format"] = json!({
            "type": "json_schema",
            "json_schema": {"name": "explanations", "strict": true, "schema": schema},
        });
    }
    body
}

fn finding(id: usize, anomaly: &Anomaly) -> Value {
    let evidence: Map<_, _> =
        anomaly.evidence.iter().map(|(name, value)| (name.clone(), bounded(value))).collect();
    json!({
        "id": id.to_string(),
        "layer": anomaly.layer,
        "severity": anomaly.severity,
        "check": anomaly.check,
        "column": shorten(&anomaly.column, FIELD_LIMIT),
        "message": shorten(&anomaly.message, FIELD_LIMIT),
        "evidence": evidence,
        "reference": anomaly.reference(),
    })
}

fn bounded(value: &Value) -> Value {
    let text = value.to_string();
    if text.chars().count() <= FIELD_LIMIT { value.clone() } else { shorten(&text, FIELD_LIMIT).into() }
}

/// The JSON Schema of an object with exactly these fields, all of one type.
fn object(names: Vec<String>, each: &Value) -> Value {
    let properties: Map<_, _> = names.iter().map(|name| (name.clone(), each.clone())).collect();
    json!({"type": "object", "properties": properties, "required": names, "additionalProperties": false})
}
