//! The keys of a config that do what `diff`'s flags do.

use crate::advice::Vocabulary;

pub(super) const CONFIG: Vocabulary = Vocabulary { names: NAMES, setting };

const NAMES: &[(&str, &str)] = &[
    ("--date-format-a ", "to the source date_format: "),
    ("--date-format-b ", "to the target date_format: "),
    ("--decimal-comma-a=false", "decimal_comma: false"),
    ("--decimal-comma-b=false", "decimal_comma: false"),
    ("--decimal-comma-a", "to the source decimal_comma: true"),
    ("--decimal-comma-b", "to the target decimal_comma: true"),
    ("--map A_NAME=B_NAME", "column_map"),
    ("--tolerance", "column_tolerances"),
    ("--format", "`format`"),
    ("--encoding", "`encoding`"),
    ("--delimiter", "`delimiter`"),
    ("--sheet", "`sheet`"),
    ("--no-quotes", "no_quotes"),
    ("--no-header", "no_header"),
    ("--header-line", "header_line"),
    ("--skip-footer", "skip_footer"),
    ("--include", "include_columns"),
    ("--exclude", "exclude_columns"),
    ("--map ", "to column_map "),
    ("--key ", "keys: "),
    ("--date-format ", "date_format: "),
    ("--decimal-comma=false", "decimal_comma: false"),
    ("--decimal-comma", "decimal_comma: true"),
    ("--decimal-places", "decimal_places"),
    ("--time-zone", "time_zone"),
];

fn setting(flag: &str, value: &str) -> Option<String> {
    Some(match flag {
        "--tolerance" => {
            let (column, gap) = value.rsplit_once('=')?;
            format!("column_tolerances: {{{}: '{gap}'}}", serde_json::Value::from(column))
        }
        "--ignore-case" => "qualitative: {case_insensitive_values: true}".to_owned(),
        "--null-equals-empty" => "qualitative: {null_equals_empty: true}".to_owned(),
        "--time-zone-a" => format!("source: {{time_zone: '{value}'}}"),
        "--time-zone-b" => format!("target: {{time_zone: '{value}'}}"),
        _ => return None,
    })
}
