//! One value written in several ways, and values that only look alike.

use crate::support::{Run, diff, diff_csv, file};

fn column(values: &[&str]) -> String {
    let rows = values.iter().enumerate().map(|(id, value)| format!("{id},\"{value}\"\n"));
    format!("id,v\n{}", rows.collect::<String>())
}

fn compare(a: &[&str], b: &[&str], flags: &str) -> Run {
    diff_csv(column(a), column(b), &format!("-k id {flags}"))
}

/// The columns agree, with a key and without.
#[track_caller]
fn check_same(a: &[&str], b: &[&str], flags: &str) {
    let expected = format!("same: {} same", a.len());
    assert_eq!(compare(a, b, flags).outcome(), expected, "{b:?}");
    assert_eq!(diff_csv(column(a), column(b), flags).outcome(), expected, "{b:?} without a key");
}

#[test]
fn a_group_of_thousands_holds_only_digits() {
    for (plain, grouped, flags) in [
        (["1234.5", "14.5"], ["1 234,5", "1 4.5"], ""),
        (["1234.5", "1000"], ["1,234.5", "1,e+3"], "--decimal-comma-b=false"),
    ] {
        assert_eq!(compare(&plain, &grouped, flags).outcome(), "different: 1 same, 1 changed", "{grouped:?}");
    }
}

#[test]
fn numbers() {
    for spelled in [
        ["1.2345e+06", "-1.25E+01"],
        [" 1234500.00 ", "-12.500"],
        ["1,234,500.00", "-12.5"],
        ["12,34,500", "-12.5"],
        ["1.234.500,0", "-12,5"],
        ["1\u{A0}234\u{A0}500", "-12,50"],
        ["1'234'500", "-12.5"],
        ["1234500", "(12.50)"],
        ["1234500", "12.5-"],
        ["1234500", "−12.5"],
        ["$1,234,500.00", "($12.50)"],
        ["1.234.500,00 €", "-12,50 €"],
    ] {
        check_same(&["1234500", "-12.5"], &spelled, "");
    }
}

#[test]
fn dates() {
    for spelled in [
        ["31/01/2024", "03/02/2024"],
        ["1/31/2024", "2/3/2024"],
        ["31.01.24", "03.02.24"],
        ["2024/01/31", "2024/02/03"],
        ["31 Jan 2024", "03-FEB-24"],
        ["January 31st, 2024", "Sat, 3 Feb 2024"],
        ["20240131", "20240203"],
        ["2024年1月31日", "2024年02月03日"],
        ["2024-01-31 00:00:00", "2024-02-03T00:00:00Z"],
    ] {
        check_same(&["2024-01-31", "2024-02-03"], &spelled, "");
    }
}

#[test]
fn times() {
    for spelled in [
        "2024-01-31T21:30:15.000Z",
        "2024-01-31 23:30:15.0000000 +02:00",
        "1/31/2024 9:30:15 PM",
        "Wed, 31 Jan 2024 21:30:15 GMT",
        "January 31, 2024 at 9:30:15 PM",
        "31-JAN-24 09.30.15.000000 PM",
        "2024-01-31-21.30.15.000000",
        "31JAN2024:21:30:15",
        "20240131T213015Z",
    ] {
        check_same(&["2024-01-31 21:30:15"], &[spelled], "");
        assert_eq!(compare(&["2024-01-31 21:30:16"], &[spelled], "").outcome(), "different: 1 changed");
    }
}

#[test]
fn look_alikes_are_changes() {
    for (a, b) in [
        ("7", "007"),
        ("12000", "12E3"),
        ("$5.00", "€5.00"),
        ("309.5", "about 309.5"),
        ("309.5", "３０９．５"),
        ("309.5", "#DIV/0!"),
        ("309.5", "NaN"),
        ("2024-01-03", "45294"),
        ("2024-01-03 05:00", "2024-01-03-05:00"),
        ("true", "TRUE"),
        ("Zoë", "Zoe\u{308}"),
        ("a b", "a\u{A0}b"),
        ("O'Brien", "O’Brien"),
        ("text", "text\0"),
    ] {
        assert_eq!(compare(&[a], &[b], "").changes(), [format!("v: {a} → {b}")]);
    }
}

#[test]
fn equal_text_may_be_two_dates() {
    let run = compare(&["01/02/2024", "13/02/2024"], &["01/02/2024", "02/13/2024"], "");
    assert_eq!(run.outcome(), "different: 1 same, 1 changed");
    assert_eq!(
        run.findings("spelling"),
        ["info: dates are spelled DD/MM/YYYY", "info: dates are spelled MM/DD/YYYY"]
    );
}

#[test]
fn flags_settle_what_is_ambiguous() {
    check_same(&["2024-04-03"], &["03/04/2024"], "--date-format-b DD/MM/YYYY");
    check_same(&["03/04/2024"], &["2024-03-04"], "--date-format-a %m/%d/%Y");
    check_same(&["2024-04-03 10:00"], &["03/04/2024 10:00"], "--date-format DD/MM/YYYYTHH:MM");
    check_same(&["1.234"], &["1,234"], "--decimal-comma-b");
    check_same(&["1234"], &["1,234"], "--decimal-comma=false");
    check_same(&["2024-07-01 12:00"], &["2024-07-01 10:00"], "--time-zone-a Europe/Paris");
    check_same(&["2024-07-01T15:00Z"], &["2024-07-01 10:00"], "--time-zone -05:00");
}

#[test]
fn unix_times_leave_other_numbers_alone() {
    let run = diff_csv("at,qty\n1704274215,5\n", "at,qty\n2024-01-03 09:30:15,5\n", "--date-format-a %s");
    assert_eq!(run.outcome(), "same: 1 same");
}

#[test]
fn respelled_keys_pair() {
    assert_eq!(diff_csv("id\n2024-01-13\n", "id\n13/01/2024\n", "-k id").outcome(), "same: 1 same");
    assert_eq!(diff_csv("id\n1000200\n", "id\n\"1,000,200\"\n", "-k id").outcome(), "same: 1 same");
}

#[test]
fn a_respelled_key_does_not_merge_others() {
    let run = diff_csv("id,v\n1.1,a\n1.10,b\n(3),c\n", "id,v\n1.1,b\n1.10,a\n", "-k id");
    assert_eq!(run.outcome(), "different: 2 changed, 1 only_a");
}

#[test]
fn text_is_read_as_the_type_that_it_faces() {
    let typed = file("a.jsonl", r#"{"id":1,"paid":true,"n":1200.5,"tags":{"x":[1],"y":2}}"#);
    let text = file("b.csv", "id;paid;n;tags\n1.0;YES;1.200,50;{\"y\": 2.0, \"x\": [1]}\n");
    assert_eq!(diff(typed, text, "-k id").outcome(), "same: 1 same");
}

#[test]
fn declared_strings_are_only_text() {
    let run = diff(file("a.jsonl", r#"{"id":1,"v":"1.50"}"#), file("b.csv", "id,v\n1,1.5\n"), "-k id");
    assert_eq!(run.changes(), ["v: 1.50 → 1.5"]);
}

#[test]
fn declared_strings_among_numbers_stay_text_without_a_key() {
    let side = |name, text| file(name, format!("{{\"v\":\"{text}\"}}\n{{\"v\":5}}\n"));
    let outcome = diff(side("a.jsonl", "1.10"), side("b.jsonl", "1.1"), "").outcome();
    assert_eq!(outcome, "different: 1 same, 1 only_a, 1 only_b");
}
