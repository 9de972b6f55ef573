//! DuckDB: its many types, its lock, and its reach beyond the file.

use super::{ORDERS, diff_tables, diff_with_csv};
use crate::support::databases::{Db, diff, setting};
use crate::support::{Folder, Run, file, subcommand};

const MEMORY: &str = "duckdb://:memory:";

/// Two values, each as the column `v` of a query.
fn diff_values([a, b]: [&str; 2], flags: &[&str]) -> Run {
    let [a, b] = [a, b].map(|value| format!("select 1 as id, {value} as v"));
    diff(&[&[MEMORY, MEMORY, "--query-a", &a, "--query-b", &b, "-k", "id"], flags].concat())
}

#[test]
fn each_type_is_read_exactly() {
    let values = [
        ("340282366920938463463374607431768211455::uhugeint", "340282366920938463463374607431768211455"),
        (
            "'-1000000000000000000000000000000000000000000000256'::bignum",
            "-1000000000000000000000000000000000000000000000256",
        ),
        ("0::bignum", "0"),
        ("'00101'::bit", "00101"),
        ("'b'::enum('a', 'b')", "b"),
        ("to_microseconds(-9223372036854775807)", "0 months 0 days -2562047788:00:54.775807"),
        ("'10:00:00.5+05:30'::timetz", "10:00:00.5+05:30"),
        ("'10:00:00-00:00:30'::timetz", "10:00:00-00:00:30"),
        ("'24:00:00'::time", "24:00:00"),
        ("'01:00:00.000000001'::time_ns", "01:00:00.000000001"),
        ("'-infinity'::date", "-infinity"),
        ("'infinity'::timestamp_s", "infinity"),
        ("'infinity'::timestamptz", "infinity"),
        ("'POINT (0.1 0.30000000000000004)'::geometry", "POINT (0.1 0.30000000000000004)"),
        ("[true, false, null, true]", "[true,false,null,true]"),
        ("[0.1::float, 'nan']::float[2]", "[0.1,NaN]"),
        (
            "[to_hours(3000000), to_hours(-1)]",
            r#"["0 months 0 days 3000000:00:00","0 months 0 days -01:00:00"]"#,
        ),
        (
            r#"{'a "b)': '{"x":1}'::json, 'VARIANT': ['1'::bit], 'e': 'a'',)'::enum('a'',)')}"#,
            r#"{"a \"b)":{"x":1},"VARIANT":["1"],"e":"a',)"}"#,
        ),
        (
            "map {340282366920938463463374607431768211455::uhugeint: '1:00:00+02'::timetz}",
            r#"{"340282366920938463463374607431768211455":"01:00:00+02"}"#,
        ),
        ("[union_value(b := 'infinity'::date)::union(a bignum, b date), null]", r#"[{"b":"infinity"},null]"#),
    ];
    let [a, b] = [values.map(|(sql, _)| sql), values.map(|_| "null")].map(|row| {
        (0..)
            .zip(row)
            .fold("select 1 as id".to_owned(), |select, (at, sql)| format!("{select}, {sql} as c{at:02}"))
    });
    let run = diff(&[MEMORY, MEMORY, "--query-a", &a, "--query-b", &b, "-k", "id"]);
    let expected: Vec<_> =
        values.iter().enumerate().map(|(at, (_, shown))| format!("c{at:02}: {shown} → NULL")).collect();
    assert_eq!(run.changes(), expected);
}

#[test]
fn every_type_that_duckdb_lists_is_compared() {
    let row = |offset| format!("select 1 as id, * from test_all_types() limit 1 offset {offset}");
    let against =
        |offset| diff(&[MEMORY, MEMORY, "--query-a", &row(0), "--query-b", &row(offset), "-k", "id"]).json();
    assert_eq!(against(0)["verdict"], "same");
    // Its rows hold each type's least value, its greatest, and NULL.
    for report in [against(1), against(2)] {
        let columns = report["columns"].as_array().unwrap();
        let unchanged: Vec<_> =
            columns.iter().filter(|column| column["changed"] == 0 && column["name"] != "id").collect();
        assert!(columns.len() > 50 && unchanged.is_empty(), "{unchanged:?}");
    }
}

#[test]
fn values_that_duckdb_would_call_equal_differ_under_every_strategy() {
    for values in [
        ["9007199254740993::uhugeint", "9007199254740992::hugeint"],
        ["9007199254740993::bignum", "9007199254740992::bigint"],
        ["interval 1 month", "interval 30 days"],
        ["timestamp_ns '2024-01-01 00:00:00.000000001'", "timestamp '2024-01-01 00:00:00'"],
        ["'10:00:00+01'::timetz", "'09:00:00+00'::timetz"],
        [r#"'"1"'::json"#, "'1'::json"],
        ["union_value(a := 1)::union(a int, b int)", "union_value(b := 1)::union(a int, b int)"],
        ["row(1, null)", "row(null, 1)"],
        ["map {'a': null}", "map {}"],
    ] {
        for strategy in ["join", "checksum"] {
            assert_eq!(
                diff_values(values, &["--strategy", strategy]).outcome(),
                "different: 1 changed",
                "{values:?}"
            );
        }
    }
}

#[test]
fn a_type_with_no_exact_form_is_refused_by_name_and_can_be_left_out() {
    for value in ["1::variant", "[1::variant]", "row('1:00:00+02'::timetz, 1)"] {
        let run = diff_values([value; 2], &[]);
        assert!(run.error().contains("the column `v` holds"), "{run:?}");
        assert_eq!(diff_values([value; 2], &["--exclude", "v"]).outcome(), "same: 1 same");
    }
}

#[test]
fn a_table_equals_its_own_parquet_export() {
    let folder = Folder::with([]);
    let export = folder.path("a.parquet").display().to_string();
    let db = Db::duckdb(&format!(
        "create table a as select 1 as id, uuid() as u, 'b'::enum('a', 'b') as e, interval '14 months 3 days 0.25 seconds' as i,
            '{{\"a\": [1]}}'::json as j, [0.1::float] as l, {{'d': date '2024-03-01', 'n': null}} as s, map {{1: true}} as m,
            timestamptz '2024-03-01 09:30:00.000001' as z;
         copy a to '{export}'"
    ));
    let run = diff(&[&db.url, &export, "--table-a", "a", "-k", "id"]);
    assert_eq!(run.outcome(), "same: 1 same", "{:?}", run.changes());
}

#[test]
fn the_machines_zone_and_calendar_change_nothing() {
    let db = Db::duckdb(
        "create table a as select timestamptz '2024-03-01 23:30:00' as t; create table b as select timestamp '2024-03-01 23:30:00' as t",
    );
    let mut command = subcommand(&std::env::temp_dir(), "diff");
    command.env("TZ", "Asia/Bangkok").env("LC_ALL", "th_TH.UTF-8").args([&db.url, &db.url, "--json"]);
    command.args([
        "--strategy",
        "join",
        "--table-a",
        "a",
        "--table-b",
        "b",
        "--where",
        "day(t) = 1 and year(t) = 2024",
    ]);
    let run = Run::from(command.output().unwrap());
    assert_eq!((&*run.outcome(), &run.json()["strategy"]), ("same: 1 same", &"join".into()));
}

#[test]
fn two_tables_of_one_file_are_streamed_unless_a_join_is_asked_for() {
    let run = diff_tables(&Db::duckdb("create table a as select [1] as v; create table b as from a"), &[]);
    assert_eq!((&*run.outcome(), &run.json()["strategy"]), ("same: 1 same", &"stream".into()));
    assert!(run.findings("strategy-fallback").is_empty());
}

#[test]
fn a_schema_may_be_named_like_the_file() {
    let db = Db::duckdb("create schema sales; create table sales.a as select 1 as id");
    let folder =
        Folder::with([file("sales.duckdb", std::fs::read(db.path()).unwrap()), file("b.csv", "id\n1\n")]);
    assert_eq!(folder.diff("sales.duckdb b.csv --table-a sales.a --json").outcome(), "same: 1 same");
}

#[test]
fn a_file_that_is_open_for_writing_is_not_read() {
    let db = Db::duckdb("create table a as select 1 as id; create table b as from a");
    let writer = db.duckdb_writer();
    assert!(diff_tables(&db, &[]).error().contains("close the program that has it open"));
    drop(writer);
    assert_eq!(diff_with_csv(&db, "id\n1\n", &[]).outcome(), "same: 1 same");
}

#[test]
fn a_confined_connection_reads_no_other_file() {
    let (db, folder) = (Db::duckdb(ORDERS), Folder::of_csv("id\n1\n", ""));
    let rows = |confined, query: &str| {
        let mut connection: tieout::db::Connection = db.url.parse().unwrap();
        connection.confined = confined;
        let mut source = tieout::Source::database(connection).unwrap();
        source.query = Some(query.to_owned());
        tieout::Diff::new(source.clone(), source)
            .run()
            .map(|report| report.a.rows)
            .map_err(|error| error.to_string())
    };
    let other = format!("select * from '{}'", folder.path("a.csv").display());
    assert_eq!((rows(false, &other), rows(true, "select * from orders")), (Ok(1), Ok(2)));
    assert!(rows(true, &other).unwrap_err().contains("disabled by configuration"));

    let log = folder.path("log.json").display().to_string();
    for call in [
        format!("enable_profiling(format = 'json', save_location = '{log}')"),
        format!("enable_logging(storage_path = '{log}')"),
    ] {
        let hidden = format!("query('select * from {}')", call.replace('\'', "''"));
        for from in [call, hidden] {
            assert!(
                rows(true, &format!("select * from {from}")).unwrap_err().contains("was refused"),
                "{from}"
            );
        }
    }
    assert_eq!(folder.list(""), ["a.csv", "b.csv"]);
}

#[test]
fn no_extension_is_downloaded_and_nothing_is_left_behind() {
    let (folder, query) =
        (Folder::of_csv("v\nfalse\n", ""), "select current_setting('autoinstall_known_extensions') as v");
    let run = Run::from(
        folder.command(&format!("{MEMORY} a.csv --json --temp-dir . --query-a")).arg(query).output().unwrap(),
    );
    assert_eq!(run.outcome(), "same: 1 same");
    assert_eq!(folder.list(""), ["a.csv", "b.csv"]);
}

#[test]
fn the_library_is_needed_only_for_duckdb_and_is_found_by_a_manifest() {
    let manifest =
        format!("manifest_version = 1\n[Driver]\nshared = '{}'\n", setting("TIEOUT_DUCKDB_LIBRARY"));
    let folder = Folder::with([file("a.csv", "v\n1\n"), file("drivers/duckdb.toml", manifest)]);
    let run = |sides: &str, library: &str| {
        let mut command = folder.command(&format!("{sides} --json"));
        command.args(sides.contains(MEMORY).then_some("--query-a=select 1 as v"));
        Run::from(
            command
                .env("TIEOUT_DUCKDB_LIBRARY", library)
                .env("ADBC_DRIVER_PATH", folder.path("drivers"))
                .output()
                .unwrap(),
        )
    };
    assert_eq!(run("a.csv a.csv", "absent.so").outcome(), "same: 1 same");
    assert!(run(&format!("{MEMORY} a.csv"), "absent.so").error().contains("conda-forge libduckdb"));
    assert_eq!(run(&format!("{MEMORY} a.csv"), "").outcome(), "same: 1 same");
}

#[test]
fn inside_a_nested_value_only_typed_times_are_read_as_instants() {
    let value = |time: &str, note: &str| {
        let members = format!(
            r#"'at': {time}, 'note': '{note}', 'a, "b"': [{{'note': {time}, 'at': '{note}'}}], 'by': map {{'k': [{time}]}}"#
        );
        format!("{{{members}}}")
    };
    let (typed, [utc, paris]) =
        ("timestamptz '2024-03-01 09:00:00+00'", ["2024-03-01T09:00:00Z", "2024-03-01T10:00:00+01:00"]);
    let outcome = |b: &str| diff_values([&value(typed, utc), b], &[]).outcome();
    assert_eq!(outcome(&value(&format!("'{paris}'"), utc)), "same: 1 same");
    assert_eq!(outcome(&value(typed, paris)), "different: 1 changed");
    assert_eq!(outcome(&value(typed, utc).replacen(utc, paris, 1)), "different: 1 changed");
}
