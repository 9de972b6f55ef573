//! docs/config.md and docs/suite.schema.json, from the types that a config file is read into.

use serde_json::Value;

use super::{GENERATED, check_current, row};
use crate::support::{Run, items, subcommand, text};

/// The schema's name for each block of keys, and the page's.
const BLOCKS: [(&str, &str); 13] = [
    ("Login", "Connection"),
    ("Defaults", "Defaults"),
    ("Pair", "Pair"),
    ("Side", "Side"),
    ("Discovery", "Discovery rule"),
    ("Quantitative", "Quantitative"),
    ("Aggregate", "Aggregate"),
    ("Qualitative", "Qualitative"),
    ("Allowances", "Tolerance"),
    ("ReportConfig", "Report"),
    ("Notification", "Notification"),
    ("ServerConfig", "Server"),
    ("ApiKey", "API key"),
];

#[test]
fn every_key_is_listed() {
    let printed = Run::from(subcommand(".".as_ref(), "init").arg("--schema").output().unwrap());
    check_current("docs/suite.schema.json", &printed.stdout);

    let schema = printed.json();
    let mut page = format!(
        "# Keys of the config file\n\n{GENERATED}\n\n\
         [Suites](suites.md) says how `tieout.yml` is read. The settings of [`compare`](compare.md#settings) and\n\
         [`delta`](delta.md#settings) are in files of their own.\n\n{}",
        table(&schema, &schema)
    );
    for (name, title) in BLOCKS {
        let block = &schema["definitions"][name];
        let about = block["description"].as_str().map(|about| format!("{about}\n\n")).unwrap_or_default();
        page += &format!("\n## {title}\n\n{about}{}", table(block, &schema));
    }
    check_current("docs/config.md", &page);
}

fn table(block: &Value, schema: &Value) -> String {
    let mut rows = "| Key | Value | Meaning |\n|---|---|---|\n".to_owned();
    for (key, field) in block["properties"].as_object().unwrap() {
        let about = field["description"]
            .as_str()
            .or_else(|| named(field).and_then(|name| schema["definitions"][name]["description"].as_str()));
        let mut meaning = about.unwrap_or_else(|| panic!("the key `{key}` has no doc comment")).to_owned();
        let default = field["default"].to_string().replace('"', "").replace(',', ", ");
        if items(&block["required"]).any(|required| required == key) {
            meaning += " Required.";
        } else if !["null", "", "[]", "{}"].contains(&&*default) && !field["default"].is_object() {
            meaning += &format!(" The default is `{default}`.");
        }
        rows += &row([&format!("`{key}`"), &kind(field, schema), &meaning]);
    }
    rows
}

/// The definition that a field refers to.
fn named(field: &Value) -> Option<&str> {
    let references = [field, &field["allOf"][0], &field["anyOf"][0]];
    references.into_iter().find_map(|each| each["$ref"].as_str()?.strip_prefix("#/definitions/"))
}

fn kind(field: &Value, schema: &Value) -> String {
    if let Some(name) = named(field) {
        let definition = &schema["definitions"][name];
        if definition["properties"].is_null() {
            return kind(definition, schema);
        }
        let (_, title) =
            BLOCKS.iter().find(|block| block.0 == name).unwrap_or_else(|| panic!("add {name} to BLOCKS"));
        return format!("[{title}](#{})", super::links::anchor(title));
    }
    let words = items(&field["enum"]).chain(items(&field["oneOf"]).map(|choice| &choice["const"]));
    let mut choices: Vec<_> = words.map(|word| format!("`{}`", text(word))).collect();
    choices.extend(items(&field["anyOf"]).map(|choice| kind(choice, schema)));
    if !choices.is_empty() {
        return choices.join(" or ");
    }
    // Any value may be written as a string, so the schema lists that type too.
    match items(&field["type"])
        .map(text)
        .find(|name| !["string", "null"].contains(name))
        .or(field["type"].as_str())
    {
        Some("array") => format!("list of {}", kind(&field["items"], schema)),
        Some("object") => format!("map of {}", kind(&field["additionalProperties"], schema)),
        Some(name @ ("boolean" | "integer" | "number")) => name.to_owned(),
        _ => "text".to_owned(),
    }
}
