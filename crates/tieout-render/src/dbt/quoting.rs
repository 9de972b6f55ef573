//! Keeps users' text inert. dbt reads it three times: as YAML, as a Jinja template, then as SQL.

use tieout_core::words::is_invisible;

/// Words that some common warehouse refuses, or reads as a function, where a bare column should be.
const RESERVED: &str = "all alter analyse analyze and anti any array as asc asof asymmetric at authorization \
    between binary both by case cast check collate collation column columns concurrently connect constraint \
    contains create cross cube current current_catalog current_date current_role current_schema current_time \
    current_timestamp current_user default deferrable define delete desc describe distinct do drop else end \
    enum escape except exclude exists extract false fetch following for foreign freeze from full generated \
    glob grant group grouping groups hash having if ignore ilike in increment initially inner insert \
    intersect interval into is isnull join lambda lateral leading left like limit localtime localtimestamp \
    lookup map merge minus natural new no not notnull null nulls of offset old on only or order outer over \
    overlaps partition pivot pivot_longer pivot_wider placing positional preceding primary qualify range \
    recursive references regexp respect returning revoke right rlike rollup row rows sample select semi \
    session_user set show similar some start struct summarize symmetric system_user table tablesample then \
    to trailing trigger true try_cast unbounded union unique unnest unpack unpivot update user using values \
    variadic verbose when whenever where window with within";

/// Quoting makes case count, which breaks ordinary names on Snowflake, so it is kept for those that need it.
pub(super) fn needs_quotes(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        || name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        || RESERVED.split(' ').any(|word| word.eq_ignore_ascii_case(name))
}

pub(super) fn identifier(name: &str) -> String {
    if needs_quotes(name) { format!("\"{}\"", name.replace('"', "\"\"")) } else { name.to_owned() }
}

/// Whether the value survives dbt, which renders it, runs it if it looks like `ref(…)`, and puts it
/// between single quotes unescaped.
pub(super) fn is_plain_value(value: &str) -> bool {
    let called = value.split_once('(').map(|(function, _)| function.trim());
    !value.contains(|c| c == '\'' || needs_code(c))
        && !matches!(called, Some("env_var" | "ref" | "var" | "source" | "doc"))
}

/// The value as an SQL expression with nothing in it for Jinja.
pub(super) fn sql_text(value: &str) -> String {
    let literal = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let mut parts = Vec::new();
    let mut start = 0;
    for (at, c) in value.char_indices().filter(|(_, c)| needs_code(*c)) {
        if at > start {
            parts.push(literal(&value[start..at]));
        }
        parts.push(format!("chr({})", u32::from(c)));
        start = at + c.len_utf8();
    }
    if start < value.len() || parts.is_empty() {
        parts.push(literal(&value[start..]));
    }
    parts.join(" || ")
}

/// Jinja obeys `{` and rewrites line ends; warehouses disagree on whether `\` escapes a quote.
fn needs_code(c: char) -> bool {
    matches!(c, '{' | '\\') || c.is_control()
}

/// A template that renders as `text`.
pub(super) fn jinja(text: &str) -> String {
    if !text.contains(['{', '\r', '\n']) {
        return text.to_owned();
    }
    format!("{{{{ {} }}}}", yaml(text))
}

/// Always quoted: dbt reads YAML 1.1, where bare `no`, `1:30` and `2024-01-31` are not text.
/// Jinja's strings take the same escapes.
pub(super) fn yaml(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        let escaped = is_invisible(c) || matches!(c, '\u{2028}' | '\u{2029}' | '\u{FFFE}' | '\u{FFFF}');
        match u32::from(c) {
            _ if matches!(c, '"' | '\\') => quoted.extend(['\\', c]),
            _ if !escaped => quoted.push(c),
            code @ ..=0xFFFF => quoted.push_str(&format!("\\u{code:04x}")),
            code => quoted.push_str(&format!("\\U{code:08x}")),
        }
    }
    quoted + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_odd_and_reserved_names_are_quoted() {
        let names = ["order_id", "OrderID", "Order", "2nd", "a \"b\"", "größe"];
        let quoted = ["order_id", "OrderID", "\"Order\"", "\"2nd\"", "\"a \"\"b\"\"\"", "\"größe\""];
        assert_eq!(names.map(identifier), quoted);
    }

    #[test]
    fn values_that_dbt_would_obey_become_expressions() {
        assert!(["gold", "no", "a \"b\" (c)", "}}", ""].into_iter().all(is_plain_value));
        for (value, sql) in [
            ("O'Brien", "'O''Brien'"),
            (r"a\'", "'a' || chr(92) || ''''"),
            ("{{ x }}", "chr(123) || chr(123) || ' x }}'"),
            (" ref (x)", "' ref (x)'"),
            ("a\nb", "'a' || chr(10) || 'b'"),
        ] {
            assert!(!is_plain_value(value), "{value}");
            assert_eq!(sql_text(value), sql);
        }
    }

    #[test]
    fn yaml_and_jinja_strings_hide_nothing() {
        assert_eq!(yaml("é\"\\\u{1b}\u{2028}\u{E0041}"), r#""é\"\\\u001b\u2028\U000e0041""#);
        assert_eq!(jinja("{{ x }}"), r#"{{ "{{ x }}" }}"#);
    }
}
