//! What SQL computes with.

use super::{check_query, diff_with, kept};
use crate::support::{Folder, write};

#[track_caller]
fn check(values: &str, flags: &str, filters: &[(&str, &str)]) {
    let rows: String =
        values.split('|').enumerate().map(|(row, value)| format!("{};{value}\n", row + 1)).collect();
    for (filter, expected) in filters {
        let found = kept("a.csv", format!("id;v\n{rows}"), &format!("--delimiter-a ; {flags}"), filter);
        let is_refusal = found.starts_with("error") && expected.len() > 9 && found.contains(expected);
        assert!(
            found == *expected || is_refusal,
            "{filter} on {values}: found {found:?}, expected {expected:?}"
        );
    }
}

#[test]
fn numbers_are_exact() {
    check(
        "9|100|100.000000000000000001||1000.10",
        "",
        &[
            ("v > 100", "3 5"),
            ("v is null", "4"),
            ("v = '100.0000000000000000004'", ""),
            ("v between 9.5 and 100", "2"),
            ("v in (9, 1000.1)", "1 5"),
            ("v like '%.10'", "5"),
            ("length(v) = 1", "1"),
            ("v <> 'n/a'", "1 2 3 5"),
            ("coalesce(v, 0) < 10", "1 4"),
        ],
    );
    check("9007199254740992|9007199254740993", "", &[("v = 9007199254740993", "2")]);
    check(&format!("1{0}1|1{0}2", "0".repeat(50)), "", &[(&format!("v > 1{}1", "0".repeat(50)), "2")]);
    check("0.1|0.3", "", &[("v + 0.2 = 0.3", "1")]);
    check("|", "", &[("v > 1", ""), ("v >= '2024-01-01' or v like 'a%' or v is null", "1 2")]);
}

#[test]
fn whole_numbers_neither_wrap_nor_lose_their_remainder() {
    let a = "n\n900000000000001\n7\n";
    check_query(
        a,
        "select n / 2 as half, n * n as square from t",
        "half,square\n450000000000000.5,810000000000001800000000000001\n3.5,49\n",
    );
    check_query(
        "n\n1\n2\n2\n",
        "select sum(n) s, avg(n) m, count(*) c, round(sum(n) / 3, 2) r from t",
        "s,m,c,r\n5,1.66666666666666666666,3,1.67\n",
    );
}

#[test]
fn dates_are_dates_from_year_1_to_9999() {
    check(
        "31/01/2024|01/02/2024|31/12/9999",
        "",
        &[
            ("v >= '2024-02-01'", "2 3"),
            ("v < '2024-01-31 10:00:00'", "1"),
            ("v > now()", "3"),
            ("v > {now-1d}", "3"),
            ("extract(month from v) = 2", "2"),
            ("v > '01/02/2024'", "is not a date"),
        ],
    );
    check(
        "0001-01-01 00:00:00|2024-03-01T01:00:00+02:00|9999-12-31 23:59:59.999999",
        "",
        &[
            ("v < '2024-03-01'", "1 2"),
            ("v > timestamp '9999-01-01 00:00:00'", "3"),
            ("v < date '1900-01-01'", "1"),
        ],
    );
    check("2024-03-01 00:30:00", "--time-zone-a Europe/Paris", &[("v = '2024-02-29 23:30:00'", "1")]);
}

#[test]
fn spellings_are_read_or_refused() {
    check("1.234,50|99,90", "", &[("v > 1000", "1")]);
    check("1,234|5,678", "", &[("v > 1000", "--decimal-comma")]);
    check("1,234|5,678", "--decimal-comma-a", &[("v > 2", "2")]);
    check(
        "03/04/2024|04/03/2024",
        "",
        &[("v >= '2024-04-01'", "--date-format"), ("v = '2024-04-03'", "--date-format")],
    );
    check("03/04/2024|04/03/2024", "--date-format-a DD/MM/YYYY", &[("v >= '2024-04-01'", "1")]);
    check("007|7|10", "", &[("v = '007'", "1"), ("v = 7", "text or codes")]);
    check("TRUE|false", "", &[("v", "1"), ("v = 'false'", "2")]);
}

#[test]
fn a_bad_value_never_drops_a_row_unasked() {
    let values = format!("{}oops", "5|".repeat(20_000));
    check(
        &values,
        "",
        &[
            ("v > 100", "found: oops"),
            ("v > '100'", "found: oops"),
            ("v + 1 > 0", "found: oops"),
            ("v = 'oops'", "20001"),
        ],
    );
    check("5|500|n/a", "", &[("try_cast(v as decimal(38, 10)) > 100", "2")]);
    check("5|500|n/a", "--null-value n/a", &[("v > 100", "2"), ("v is null", "3")]);
}

#[test]
fn a_cast_reads_the_spelling_of_its_column() {
    check("31/01/2024|01/02/2024|soon", "", &[("try_cast(v as date) > '2024-01-31'", "2")]);
    check("1.234,50|99,90|n/a", "", &[("try_cast(v as decimal(38, 10)) > 100", "1")]);
    check("03/04/2024", "", &[("try_cast(v as date) is not null", "--date-format")]);
}

#[test]
fn defaults_and_empty_columns_fit_any_type() {
    let a = "id,until,day,none\n1,,9999-12-31,\n2,2024-01-31 10:00:00,2024-01-31,\n";
    check_query(
        a,
        "select coalesce(until, '9999-12-31') x, coalesce(until, day) y, date_trunc('year', date '2024-05-05') z from t",
        "x,y,z\n9999-12-31,9999-12-31,2024-01-01\n2024-01-31 10:00:00,2024-01-31 10:00:00,2024-01-01\n",
    );
    check_query(a, "select count(*) n, sum(none) s, avg(none) m, max(none) x from t", "n,s,m,x\n2,,,\n");
    check_query(a, "select n from t x(n, u, d, e) where n > 1", "n\n2\n");
    check("1.10|", "", &[("coalesce(v, 'none') = 'none'", "2"), ("nullif(v, 'n/a') > 1", "1")]);
}

#[test]
fn a_filter_that_keeps_nothing_is_a_warning() {
    let run = diff_with(&Folder::of_csv("id\n1\n", "id\n2\n"), "a.csv b.csv --where", "id > 5");
    assert_eq!(run.findings("empty-selection"), ["warning: no row meets the filter"; 2]);
}

#[test]
fn so_is_a_query_that_gives_nothing() {
    let folder = Folder::of_csv("id,v\n1,1\n", "id,v\n2,2\n");
    let run = diff_with(&folder, "a.csv b.csv --query", "select id from t where v > 5");
    assert_eq!(run.findings("empty-selection"), ["warning: the query gives no row"; 2]);
    assert!(
        diff_with(&folder, "a.csv b.csv --query", "select id from t").findings("empty-selection").is_empty()
    );
}

#[test]
fn a_cast_that_names_no_size_keeps_values_apart() {
    let folder =
        Folder::of_csv("id,v\n1,1234567.81\n2,0.000000000001\n", "id,v\n1,1234567.82\n2,0.000000000002\n");
    for cast in ["cast(v as numeric)", "v::decimal", "try_cast(v as float)", "cast(v as float(53))"] {
        let run = diff_with(&folder, "a.csv b.csv -k id --query", &format!("select id, {cast} as v from t"));
        assert_eq!(run.outcome(), "different: 2 changed", "{cast}");
    }
}

#[test]
fn typed_formats_compare_by_value() {
    let json = r#"{"id": 1, "v": 0.1, "s": "12.50", "at": "2024-03-01T10:00:00Z"} {"id": 2, "v": "7", "s": "200", "at": "2024-03-01T12:00:00Z"}"#;
    for filter in ["v > 0.1", "s > 12.5", "at > '2024-03-01 11:00:00'"] {
        assert_eq!(kept("a.jsonl", json, "", filter), "2", "{filter}");
    }
    assert_eq!(kept("a.xlsx", write::xlsx(&[("one", "id,v\n1,0.1\n2,0.3")]), "", "v + 0.2 = 0.3"), "1");
}

#[test]
fn errors_name_the_cause_and_hide_values_on_request() {
    let folder = Folder::of_csv("id,amount\n1,5\n2,secret\n", "id,amount\n1,5\n");
    for (sql, words) in [
        ("select amout from t", "the closest name is `amount`"),
        ("select * from orders", "there is no table `orders`"),
        ("select id from t where", "the SQL is not valid"),
        ("select sum(amount) from t", "not all of its values are numbers"),
        ("select id from t order by amount limit 1", "not all of its values are numbers"),
        ("select cast(amount as int) from t", "failed on a value"),
        ("select 1 / (id - 1) from t", "divides by zero"),
        ("select x.id, y.id from t x, t y", "two columns are named `id`"),
    ] {
        let run = diff_with(&folder, "a.csv a.csv --no-values --query", sql);
        assert!(run.error().contains(words) && !run.error().contains("secret"), "{sql}: {}", run.stderr);
    }
}
