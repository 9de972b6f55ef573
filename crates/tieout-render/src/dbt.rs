//! A dbt `schema.yml` whose tests hold on a. They come from a's profile, not from the findings, so
//! they also catch what goes wrong in a later delivery.

mod quoting;

use tieout_core::{Category, ColumnProfile, Comparison, Result};

use quoting::{identifier, jinja, yaml};

pub fn comparison(comparison: &Comparison) -> Result<String> {
    let key = comparison.unique_key_a.as_slice();
    let mut lines = vec![
        "# Written by tieout. Each test holds on the reference dataset.".to_owned(),
        "version: 2".into(),
        "models:".into(),
        format!("  - name: {}", yaml(&model_name(&comparison.file_a.path))),
    ];
    if let [leading @ .., last] = key
        && !leading.is_empty()
    {
        lines.extend(["    tests:", "      - unique:", "          arguments:"].map(String::from));
        lines.push(format!("            column_name: {}", yaml(&joined_key(leading, last))));
    }
    let columns: Vec<_> = comparison.columns.iter().filter_map(|column| column.a.as_ref()).collect();
    lines.push(if columns.is_empty() { "    columns: []" } else { "    columns:" }.into());
    for column in columns {
        let is_key = matches!(key, [only] if *only == column.name);
        lines.extend(entry(column, is_key).iter().map(|line| format!("      {line}")));
    }
    Ok(lines.join("\n") + "\n")
}

fn entry(column: &ColumnProfile, is_key: bool) -> Vec<String> {
    // Only some dbt adapters double a quote inside a name, so such a name is quoted here.
    let has_quote = column.name.contains('"');
    let name = if has_quote { identifier(&column.name) } else { column.name.clone() };
    let mut lines = vec![format!("- name: {}", yaml(&jinja(&name)))];
    if !has_quote && quoting::needs_quotes(&column.name) {
        lines.push("  quote: true".into());
    }
    let mut tests = Vec::new();
    if column.rows > 0 && column.nulls == 0 {
        tests.push("- not_null".to_owned());
    }
    if is_key || is_distinct_id(column) {
        tests.push("- unique".into());
    }
    if !column.categories.is_empty() {
        tests.extend(accepted_values(&column.categories));
    }
    if !tests.is_empty() {
        lines.push("  tests:".into());
        lines.extend(tests.iter().map(|line| format!("    {line}")));
    }
    lines
}

fn accepted_values(values: &[String]) -> Vec<String> {
    let mut lines = vec!["- accepted_values:".to_owned(), "    arguments:".into()];
    let plain = values.iter().all(|value| quoting::is_plain_value(value));
    if !plain {
        lines.push("      quote: false".into());
    }
    lines.push("      values:".into());
    for value in values {
        let text = if plain { yaml(value) } else { yaml(&quoting::sql_text(value)) };
        lines.push(format!("        - {text}"));
    }
    lines
}

/// Amounts and times are often distinct by chance, so the name must say that it identifies.
fn is_distinct_id(column: &ColumnProfile) -> bool {
    matches!(column.category, Category::Int | Category::String)
        && column.distinct > 1
        && column.distinct == column.rows.saturating_sub(column.nulls)
        && !column.approximate.iter().any(|field| field == "distinct")
        && ["id", "uuid", "guid", "key", "pk"].contains(&last_word(&column.name).to_lowercase().as_str())
}

/// `id` of `order_id`, `ID` of `OrderID`.
fn last_word(name: &str) -> &str {
    let word = name.rsplit(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()).unwrap_or_default();
    let humps = word.chars().zip(word.char_indices().skip(1));
    let hump = humps.filter(|(before, (_, c))| !before.is_uppercase() && c.is_uppercase()).last();
    hump.map_or(word, |(_, (at, _))| &word[at..])
}

/// One SQL text per key. Lengths keep (`a:b`, `c`) apart from (`a`, `b:c`).
fn joined_key(leading: &[String], last: &str) -> String {
    let measured = |name: &String| format!("length(concat({0}, '')), ':', {0}, ", identifier(name));
    format!("concat({}{})", leading.iter().map(measured).collect::<String>(), identifier(last))
}

/// The file's stem, in the characters that dbt takes in a model's name.
fn model_name(path: &str) -> String {
    let file = path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or_default();
    let stem = match file.rsplit_once('.') {
        Some((rest, packing)) if ["gz", "gzip", "zst", "zstd"].contains(&packing.to_lowercase().as_str()) => {
            rest.rsplit_once('.').map_or(rest, |(stem, _)| stem)
        }
        Some((stem, _)) => stem,
        None => file,
    };
    if !stem.contains(char::is_alphanumeric) {
        return "reference".into();
    }
    stem.replace(|c: char| !c.is_alphanumeric() && c != '-', "_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_named_after_the_stem() {
        for (path, name) in [
            ("data/jan.parquet", "jan"),
            (r"C:\data\orders-2024.csv.GZ", "orders-2024"),
            ("exports/orders/", "orders"),
            ("it's {{ x }}.v2.csv", "it_s____x____v2"),
            ("parts/*.csv", "reference"),
            ("-", "reference"),
        ] {
            assert_eq!(model_name(path), name);
        }
    }

    #[test]
    fn words_end_at_punctuation_and_humps() {
        let names = ["order_id", "OrderID", "orderId", "Order Key ", "paid", "VALID", "éId", ""];
        assert_eq!(names.map(last_word), ["id", "ID", "Id", "Key", "paid", "VALID", "Id", ""]);
    }
}
