//! Reads a model's reply. It is a stranger's text bound for terminals and reports, so it is cut to
//! one short, visible line.

use serde_json::{Deserializer, Value};
use tieout_core::words::{is_invisible, shorten};

/// In characters.
const TEXT_LIMIT: usize = 1000;
/// How many `{` to try as the start of the answer.
const START_LIMIT: usize = 16;

#[derive(Debug, PartialEq)]
pub(super) struct Answer {
    pub explanation: String,
    pub remedy: Option<String>,
}

/// An entry for each of `count` findings, at least one of them answered.
pub(super) fn answers(reply: &[u8], count: usize, secrets: &[String]) -> Result<Vec<Option<Answer>>, String> {
    let reply: Value = serde_json::from_slice(reply).map_err(|_| "the reply is not JSON")?;
    let text = content(&reply).ok_or("the reply has no message")?;
    // Models think aloud first, or wrap the object in a code fence or a sentence.
    let text = text.rsplit("</think>").next().unwrap_or_default();
    let objects = text
        .match_indices('{')
        .take(START_LIMIT)
        .filter_map(|(at, _)| Deserializer::from_str(&text[at..]).into_iter::<Value>().next()?.ok());
    objects
        .map(|object| (0..count).map(|id| answer(&object[id.to_string()], secrets)).collect::<Vec<_>>())
        .find(|answers| answers.iter().any(Option::is_some))
        .ok_or_else(|| match reply["choices"][0]["finish_reason"].as_str() {
            Some("length") => "the model ran out of tokens".into(),
            _ => "the model did not answer in the form asked for".into(),
        })
}

fn content(reply: &Value) -> Option<String> {
    let choice = &reply["choices"][0];
    if let Some(parts) = choice["message"]["content"].as_array() {
        return Some(parts.iter().filter_map(|part| part["text"].as_str()).collect());
    }
    let places = [&choice["message"]["content"], &choice["text"], &reply["text"]];
    places.into_iter().filter_map(Value::as_str).find(|text| !text.is_empty()).map(str::to_owned)
}

fn answer(entry: &Value, secrets: &[String]) -> Option<Answer> {
    // Prompts saved for adv-data-comp give a bare text.
    let explanation = if entry.is_string() { entry } else { &entry["explanation"] };
    Some(Answer { explanation: line(explanation, secrets)?, remedy: line(&entry["remedy"], secrets) })
}

fn line(text: &Value, secrets: &[String]) -> Option<String> {
    let visible = text.as_str()?.replace(|c: char| is_invisible(c) && !c.is_whitespace(), "");
    let line = visible.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = tieout_db::masked(&line, secrets.iter().map(String::as_str));
    (!line.is_empty()).then(|| shorten(&line, TEXT_LIMIT))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Two findings' answers as `explanation/remedy`, or the complaint.
    fn check(reply: Value) -> String {
        let show = |answer: Option<Answer>| match answer {
            Some(answer) => format!("{}/{}", answer.explanation, answer.remedy.unwrap_or_default()),
            None => "-".into(),
        };
        answers(reply.to_string().as_bytes(), 2, &["hunter2".into()])
            .map_or_else(|reason| reason, |all| all.into_iter().map(show).collect::<Vec<_>>().join(" "))
    }

    fn said(content: impl Into<Value>) -> String {
        check(json!({"choices": [{"message": {"content": content.into()}}]}))
    }

    #[test]
    fn every_known_shape_is_read() {
        assert_eq!(said(r#"{"0": {"explanation": "e", "remedy": "r"}, "1": "bare"}"#), "e/r bare/");
        assert_eq!(said("Here {it} is:\n```json\n{\"1\": \"e\"}\n```"), "- e/");
        assert_eq!(said(r#"<think>{"0": "draft"}</think>{"0": "e"}"#), "e/ -");
        assert_eq!(said(json!([{"type": "text", "text": r#"{"0": "e"}"#}])), "e/ -");
        assert_eq!(check(json!({"text": r#"{"0": "e", "1": " ", "2": "unasked"}"#})), "e/ -");
    }

    #[test]
    fn anything_else_is_a_failure() {
        for content in ["Sorry.", "{}", r#"{"0": 7, "1": [null]}"#, r#"{"0": {"explanation": "cut"#] {
            assert_eq!(said(content), "the model did not answer in the form asked for");
        }
        assert_eq!(check(json!([1])), "the reply has no message");
        let cut = json!({"choices": [{"text": "{\"0\": \"e", "finish_reason": "length"}]});
        assert_eq!(check(cut), "the model ran out of tokens");
    }

    #[test]
    fn text_is_one_short_visible_line_without_secrets() {
        assert_eq!(said(r#"{"0": "a\n\u001b[2Jb\u202e hun\u200bter2"}"#), "a [2Jb ***/ -");
        assert_eq!(said(json!({"0": "é".repeat(5000)}).to_string()).chars().count(), TEXT_LIMIT + 3);
    }
}
