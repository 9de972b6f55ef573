//! The arguments of the tool `diff` that do what the command's flags do.

use serde_json::json;
use tieout::advice::Vocabulary;

pub(super) const ARGUMENTS: Vocabulary = Vocabulary { names: NAMES, setting };

const NAMES: &[(&str, &str)] = &[
    ("--date-format-a", "options_a.date_format"),
    ("--date-format-b", "options_b.date_format"),
    ("--date-format", "date_format"),
    ("--decimal-comma-a", "options_a.decimal_comma"),
    ("--decimal-comma-b", "options_b.decimal_comma"),
    ("--decimal-comma", "decimal_comma"),
    ("--decimal-places", "decimal_places"),
    ("--delimiter", "`delimiter`"),
    ("--encoding", "`encoding`"),
    ("--exclude", "exclude_columns"),
    ("--format", "`format`"),
    ("--header-line", "header_line"),
    ("--include", "include_columns"),
    ("--key", "`keys`"),
    ("--map", "column_map"),
    ("--null-value", "null_values"),
    ("--query", "`query`"),
    ("--sheet", "`sheet`"),
    ("--table", "`table`"),
    ("--time-zone", "time_zone"),
    ("--tolerance", "`tolerances`"),
    ("--where", "`filter`"),
];

/// As the JSON to add to the call.
fn setting(flag: &str, value: &str) -> Option<String> {
    let arguments = match flag {
        "--tolerance" => value.rsplit_once('=').map(|(column, gap)| json!({"tolerances": {column: gap}}))?,
        "--ignore-case" => json!({"ignore_case": true}),
        "--null-equals-empty" => json!({"null_equals_empty": true}),
        "--null-value" => json!({"null_values": [value]}),
        "--time-zone-a" => json!({"options_a": {"time_zone": value}}),
        "--time-zone-b" => json!({"options_b": {"time_zone": value}}),
        _ => return None,
    };
    Some(arguments.to_string())
}
