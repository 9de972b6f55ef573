//! What each check says, on files.

use insta::assert_snapshot;
use serde_json::json;

use super::{check, described, pairs, run, troubles};
use crate::support::{Run, file};

/// One pair of CSV files. `settings` are more keys of the pair, in flow style.
fn pair(source: &str, target: &str, settings: &str) -> Run {
    run(
        &format!("pairs: [{{source: a.csv, target: b.csv, {settings}}}]"),
        [file("a.csv", source), file("b.csv", target)],
    )
}

fn numbered(ids: impl Iterator<Item = u32>) -> String {
    ids.fold("id,v\n".to_owned(), |csv, id| format!("{csv}{id},x\n"))
}

#[test]
fn either_allowance_is_enough_for_the_row_count_and_both_are_inclusive() {
    let (source, target) = (numbered(0..2000), numbered(0..1990));
    let outcome = |tolerance| {
        described(&check(&pair(&source, &target, &format!("tolerance: {{{tolerance}}}")), "row_count"))
    };
    assert_eq!(
        outcome("row_count_abs: 9, row_count_pct: 0.4999"),
        "fail row_count: row count mismatch: 10 more rows in source (source 2,000, target 1,990)"
    );
    assert!(outcome("row_count_abs: 10").starts_with("pass"));
    assert!(outcome("row_count_pct: 0.5").starts_with("pass"));
    assert_eq!(
        check(&pair("id,v\n", "id,v\n1,x\n", "tolerance: {row_count_pct: 100}"), "row_count")["status"],
        "fail"
    );
}

#[test]
fn aggregates_are_exact_and_a_bad_one_stops_no_other() {
    let run = pair(
        "id,n,day,note,none\n1,12345678901234567890.01,2024-01-31,b,\n2,1,2024-02-01,a,\n3,,,,\n",
        "id,n,day,note,none\n1,12345678901234567890.02,31/01/2024,b,\n2,1.0,01/02/2024, a ,\n3,,,,\n",
        "quantitative: {aggregates: [{column: N, functions: [sum, min, avg, count]}, {column: day, functions: [min, max]},
           {column: note, functions: [min, sum]}, none, nte]}",
    );
    assert_snapshot!(troubles(&run), @r"
    fail aggregate.sum(N): sum(N) differs: source 12,345,678,901,234,567,891.01, target 12,345,678,901,234,567,891.02
    fail aggregate.avg(N): avg(N) differs: source 6,172,839,450,617,283,945.505, target 6,172,839,450,617,283,945.51
    error aggregate.sum(note): `note` holds values that are not numbers in the source; use min, max or count on it, or cast it in a query
    error aggregate.sum(nte): `nte` is not among the columns that are checked on both sides; the closest name is `note`
    ");
    assert_eq!(check(&run, "aggregate.sum(N)")["difference"], "0.01");
    assert_eq!(check(&run, "aggregate.max(day)")["target_value"], "2024-02-01");
    assert_eq!(check(&run, "aggregate.count(N)")["source_value"], 2);
    assert_eq!(
        described(&check(&run, "aggregate.sum(none)")),
        "pass aggregate.sum(none): sum(none) agrees: NULL"
    );
    assert_eq!(run.code, Some(1));
}

#[test]
fn a_mean_is_compared_without_rounding() {
    let status = |tolerance| {
        let settings = format!(
            "quantitative: {{aggregates: {{column: n, functions: avg}}}}, tolerance: {{{tolerance}}}"
        );
        check(&pair("n\n1\n0\n0\n", "n\n0.333333333333333333333\n", &settings), "aggregate.avg(n)")["status"]
            .clone()
    };
    assert_eq!(
        [status(""), status("aggregate_abs: 1e-22"), status("aggregate_abs: 1e-21")],
        ["fail", "fail", "pass"]
    );
}

#[test]
fn counts_follow_the_rules_of_equality() {
    let (source, target) = ("id,name\na,Ann\nb,ann\nc, \n", "id,name\na,ANN\nb,ANN \nc,\n");
    let settings =
        |more| format!("keys: id, quantitative: {{distinct_counts: true}}, qualitative: {{{more}}}");
    assert_eq!(troubles(&pair(source, target, &settings("enabled: yes, case_insensitive_values: on"))), "");
    assert_snapshot!(troubles(&pair(source, target, &settings("trim_strings: no"))), @r"
    fail null_counts: NULL counts differ in 1 column: name (source 0, target 1)
    fail distinct_counts: distinct counts differ in 1 column: name (source 3, target 2)
    ");
}

#[test]
fn columns_are_excluded_included_and_renamed_for_every_check() {
    let (source, target) = ("id,name,etl,old\n1,a,,x\n", "ID,label,etl,new\n1,a,5,x\n");
    let rows = "keys: id, qualitative: {enabled: true}, column_map: {name: label}";
    assert_eq!(
        troubles(&pair(source, target, &format!("{rows}, exclude_columns: [ETL, old, new, id, absent]"))),
        ""
    );
    assert_eq!(troubles(&pair(source, target, &format!("{rows}, include_columns: Label"))), "");
    assert_snapshot!(troubles(&pair(source, target, rows)), @r"
    fail schema_match: missing in target: old; missing in source: new
    fail null_counts: NULL counts differ in 1 column: etl (source 1, target 0)
    fail qualitative.value_match: 1 row(s) differ in at least one value (0.00% match rate); most affected: etl (1)
    ");
    let absent = pair(source, target, &format!("{rows}, include_columns: nam"));
    assert_snapshot!(described(&check(&absent, "row_count")), @"error row_count: include_columns names `nam`, which is on neither side; the closest name is `name`");
}

#[test]
fn a_tolerance_holds_for_its_column_alone() {
    let (source, target) = ("id,amount,fee\n1,12.345,1.000\n", "id,amount,fee\n1,12.35,1.001\n");
    let with = |gaps: &str| {
        pair(
            source,
            target,
            &format!("keys: id, qualitative: {{enabled: true}}, column_tolerances: {{{gaps}}}"),
        )
    };
    assert!(troubles(&with("Amount: 0.005")).ends_with("most affected: fee (1)"));
    let passed = with("amount: 0.005, fee: 1%");
    assert_eq!(troubles(&passed), "");
    assert_eq!(
        passed.json()["pairs"][0]["settings"]["column_tolerances"],
        json!({"amount": "0.005", "fee": "1%"})
    );
    assert!(troubles(&with("amont: 1")).contains("error qualitative.value_match: column_tolerances names"));
    assert!(with("amount: lots").error().contains("column_tolerances.amount"));
}

#[test]
fn a_missing_key_fails_only_the_checks_that_need_it() {
    let run = pair("id,v\n1,x\n", "idd,v\n1,x\n", "keys: id, qualitative: {enabled: true}");
    assert_eq!(check(&run, "row_count")["status"], "pass");
    assert_snapshot!(described(&check(&run, "qualitative.value_match")), @"error qualitative.value_match: the key `id` is not a column of the target b.csv; the closest name is `idd`; if it was renamed, add it to column_map");
}

#[test]
fn repeated_keys_fail_and_rows_with_a_null_key_are_still_compared() {
    let run = pair(
        "id,v\n1,a\n1 ,b\n2,c\n,d\n,e\n",
        "id,v\n1,a\n2,c\n,d\n,f\n",
        "keys: id, qualitative: {enabled: true}",
    );
    assert_snapshot!(troubles(&run), @r"
    fail row_count: row count mismatch: 1 more rows in source (source 5, target 4)
    fail duplicate_keys: keys repeat: 1 key in source, 0 in target
    fail qualitative.missing_in_target: 1 row(s) in source are missing in target (50.00% match rate)
    fail qualitative.missing_in_source: 1 row(s) in target are missing in source (50.00% match rate)
    fail qualitative.duplicate_keys: 2 rows of the source and 1 of the target have a key that repeats
    ");
    assert_eq!(
        check(&run, "duplicate_keys")["samples"],
        json!([{"side": "source", "table": "a.csv", "key": "1", "rows": 2}])
    );
    let alike = pair("id,v\n,d\n", "id,v\n,d\n", "keys: id, qualitative: {enabled: true}");
    assert_eq!(
        (troubles(&alike).as_str(), alike.code),
        ("warn duplicate_keys: the key has a NULL: 1 row in source, 1 in target", Some(0))
    );
}

#[test]
fn the_match_rate_is_tested_unrounded() {
    let status = |rate| {
        let settings =
            format!("keys: id, qualitative: {{enabled: true}}, tolerance: {{min_match_rate: {rate}}}");
        described(&check(
            &pair("id,v\n1,a\n2,b\n3,c\n", "id,v\n1,a\n2,b\n3,d\n", &settings),
            "qualitative.value_match",
        ))
    };
    assert_eq!(
        status("66.667"),
        "fail qualitative.value_match: 1 row(s) differ in at least one value (66.66% match rate); most affected: v (1)"
    );
    assert!(status("66.666").starts_with("pass"));
}

#[test]
fn rounding_applies_to_values_and_not_to_keys() {
    let settings = "keys: id, qualitative: {enabled: true, decimal_places: 2}";
    assert_eq!(troubles(&pair("id,v\n1,2.345\n", "id,v\n1,2.34\n", settings)), "");
    assert_eq!(
        check(&pair("id,v\n1.001,2\n", "id,v\n1.002,2\n", settings), "qualitative.missing_in_target")["status"],
        "fail"
    );
}

#[test]
fn row_limit_cuts_both_sides_at_one_key_and_never_passes() {
    let limited = |target: &str, settings| {
        let settings =
            format!("quantitative: {{enabled: false}}, qualitative: {{enabled: true, row_limit: {settings}");
        pair(&numbered((1..=3000).rev()), target, &settings)
    };
    let beyond = limited(&numbered(1..=2500), "2000}, keys: id");
    assert_eq!((pairs(&beyond), beyond.code), (vec!["warn a.csv -> b.csv".to_owned()], Some(0)));
    assert_eq!(beyond.json()["pairs"][0]["diff"]["verdict"], "inconclusive");
    assert_eq!(beyond.json()["pairs"][0]["diff"]["rows"]["same"], 2000);
    for settings in ["2000}, keys: id", "2000}"] {
        let lost = limited(&numbered((1..=3000).filter(|&id| id != 1500)), settings);
        assert_eq!(
            check(&lost, "qualitative.missing_in_target")["samples"],
            json!([{"id": "1500", "v": "x"}])
        );
        assert_eq!(check(&lost, "qualitative.missing_in_source")["status"], "warn");
    }
    assert_eq!(pairs(&limited(&numbered(1..=3000), "3000}, keys: id")), ["pass a.csv -> b.csv"]);
    assert_eq!(pairs(&limited(&numbered(1..=3001), "3000}, keys: id")), ["fail a.csv -> b.csv"]);
}

#[test]
fn several_sources_are_added_up_and_chained() {
    let config = "pairs:
      - sources: [eu.csv, {path: us.jsonl}]
        target: all.csv
        keys: id
        qualitative: {enabled: true}
        quantitative: {distinct_counts: true, aggregates: {column: n, functions: [sum, min, max, count, avg]}}";
    let with = |us: &str| {
        run(
            config,
            [
                file("eu.csv", "id,n\n1,5\n2,\n"),
                file("us.jsonl", us),
                file("all.csv", "id,n\n1,5\n2,\n3,-1.5\n"),
            ],
        )
    };
    let clean = with(r#"{"N": -1.5, "id": 3}"#);
    assert_eq!(troubles(&clean), "");
    assert_eq!(check(&clean, "aggregate.sum(n)")["source_value"], "3.5");
    assert_eq!(
        [&check(&clean, "aggregate.avg(n)")["status"], &check(&clean, "distinct_counts")["status"]],
        ["skip"; 2]
    );
    assert_snapshot!(troubles(&with(r#"{"id": 1, "n": -1.5, "more": 0}"#)), @r"
    fail column_count: column count mismatch: source us.jsonl 3, target 2
    fail schema_match: missing in target: more
    fail qualitative.missing_in_source: 1 row(s) in target are missing in source (50.00% match rate)
    fail qualitative.duplicate_keys: 2 rows of the source and 1 of the target have a key that repeats
    ");
}

#[test]
fn a_missing_or_broken_side_stops_no_other_pair() {
    let config = "pairs:
      - {name: gone, source: a.csv, target: {path: gone.csv}}
      - {name: broken, source: a.csv, target: broken.parquet}
      - {name: off, source: a.csv, target: {path: gone.csv}, enabled: false}
      - {name: fine, source: a.csv, target: a.csv}";
    let run = run(config, [file("a.csv", "id\n1\n"), file("broken.parquet", "PAR1 no PAR1")]);
    assert_eq!(
        (pairs(&run).join(", ").as_str(), run.code),
        ("fail gone, error broken, skip off, pass fine", Some(1))
    );
    assert_eq!(
        described(&check(&run, "table_exists")),
        "fail table_exists: gone.csv does not exist in the target"
    );
    assert_eq!(check(&run, "row_count")["status"], "skip");
}

#[test]
fn an_unclear_spelling_names_the_key_that_settles_it() {
    let files = || [file("a.csv", "day\n03/04/2024\n"), file("b.csv", "day\n2024-04-03\n")];
    let config = |source| {
        format!(
            "pairs: {{source: {{path: a.csv, {source}}}, target: b.csv, quantitative: {{aggregates: {{column: day, functions: max}}}}}}"
        )
    };
    let unclear = run(&config(""), files());
    assert_eq!(check(&unclear, "null_counts")["status"], "pass");
    assert_snapshot!(troubles(&unclear), @"error aggregate.max(day): the dates in `day` could be read day first or month first (in a.csv, column `day`) (found 03/04/2024); add to the source date_format: DD/MM/YYYY or to the source date_format: MM/DD/YYYY");
    assert_eq!(troubles(&run(&config("date_format: DD/MM/YYYY"), files())), "");
}

#[test]
fn distinct_values_and_repeated_keys_are_counted_in_little_memory() {
    let rows = |count| numbered((0..count).map(|id| id % 60_000));
    let folder = super::with_config(
        "pairs: {source: a.csv, target: b.csv, keys: id, quantitative: {distinct_counts: id}, qualitative: {max_samples: 2}}",
        [file("a.csv", rows(70_000)), file("b.csv", rows(59_999))],
    );
    let run = super::tieout(&folder, "run --json --memory-limit 256KiB --threads 2", &[]);
    assert_eq!(
        check(&run, "distinct_counts")["details"]["columns"],
        json!([{"column": "id", "source": 60_000, "target": 59_999}])
    );
    let repeats = check(&run, "duplicate_keys");
    assert_eq!(
        (&repeats["source_value"], &repeats["samples"][1]["key"], &repeats["samples"][2]),
        (&json!(10_000), &json!("1"), &json!(null))
    );
}

#[test]
fn advice_names_the_config_s_keys_and_no_flag() {
    let rows = |row: fn(u32) -> String| (1..=40).map(row).collect::<String>();
    let source = format!("id,name,amount,gone\n{}", rows(|id| format!("{id},name {id},{id}.{id:02}4,x\n")));
    let target = format!("id,name,amount,gone2\n{}", rows(|id| format!("{id},NAME {id},{id}.{id:02},x\n")));
    let run = pair(&source, &target, "keys: [id], qualitative: {enabled: true}");
    let columns = &run.json()["pairs"][0]["diff"]["columns"];
    let causes =
        [1, 2].map(|at| json!([columns[at]["causes"][0]["kind"], columns[at]["causes"][0]["accept"]]));
    assert_eq!(
        causes,
        [
            json!(["case_changed", "qualitative: {case_insensitive_values: true}"]),
            json!(["rounded", "column_tolerances: {\"amount\": '0.005'}"])
        ]
    );
    let whole = run.json().to_string();
    assert!(whole.contains("add to column_map gone=gone2") && !whole.contains(" --"), "{whole}");
    let run = pair(
        &source,
        &target,
        "keys: [id], include_columns: [name], qualitative: {enabled: true, case_insensitive_values: true}",
    );
    assert_eq!(run.json()["summary"]["status"], "pass");
}
