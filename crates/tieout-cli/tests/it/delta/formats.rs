//! Inputs and outputs other than plain delimited files.

use super::{command, pair, run, run_pair, written};
use crate::support::write::{gzip, orders_parquet, orders_xlsx, utf16};
use crate::support::{Folder, file};

#[test]
fn any_dataset_is_an_input() {
    let old = "name,id\nZoë,1\n7,2\n";
    let new = "name,id\n007,2\nZoë,1\n";
    for (location, stem, files) in [
        ("b.jsonl", "b.jsonl", vec![file("b.jsonl", r#"{"id":2,"name":"007"} {"name":"Zoë","id":1}"#)]),
        ("b.csv.gz", "b.csv.gz", vec![file("b.csv.gz", gzip(new))]),
        ("b.csv", "b.csv", vec![file("b.csv", utf16(&format!("\u{FEFF}{new}"), u16::to_le_bytes))]),
        ("b/", "b", vec![file("b/1.csv", new), file("b/2.csv", "name,id\nlater,1\n")]),
        ("b/*.csv", "b", vec![file("b/1.csv", new)]),
    ] {
        let folder = Folder::with(files.into_iter().chain([file("a.csv", old)]));
        let run = run(&folder, &format!("a.csv {location} -k id"));
        assert_eq!(written(&folder, &run, stem), "same: Zoë,1\nchgold: 7,2\nchgnew: 007,2\n", "{location}");
    }
}

#[test]
fn typed_values_become_text() {
    let folder = Folder::with([file("a.parquet", orders_parquet()), file("b.xlsx", orders_xlsx())]);
    let run = run(&folder, "a.parquet b.xlsx -k id -c name paid --already-sorted");
    assert_eq!(
        written(&folder, &run, "b.xlsx"),
        "same: 1,Zoë,1234.50,2024-01-31,2024-01-31 09:30:15,true\n2,007,-0.10,1999-12-01,,false\n"
    );
}

#[test]
fn null_is_not_empty_where_both_formats_can_tell() {
    let folder = Folder::with([
        file("a.jsonl", r#"{"id":1,"v":null}"#),
        file("b.jsonl", r#"{"id":1,"v":""}"#),
        file("b.csv", "id,v\n1,\n"),
    ]);
    assert_eq!(run(&folder, "a.jsonl b.csv -k id --json").json()["rows"]["same"], 1);
    run(&folder, "a.jsonl b.jsonl -k id --out-format jsonl");
    assert_eq!(folder.read("b.jsonl.chgold.jsonl"), "{\"id\":\"1\",\"v\":null}\n");
}

#[test]
fn standard_input() {
    let folder = pair("1,a\n", "2,b\n");
    let input = std::fs::File::open(folder.path("new.csv")).unwrap();
    let run = command(&folder, "-i old.csv - -k 0").stdin(input).output().unwrap().into();
    assert_eq!(written(&folder, &run, "stdin"), "insert: 2,b\ndelete: 1,a\n");
}

#[test]
fn each_output_format() {
    let folder = pair("Id;Sum\n", "Id;Sum\n1;=A1;x\n");
    for flags in ["--out-format csv --out-header", "--out-format jsonl", "--out-format parquet"] {
        assert_eq!(run_pair(&folder, &format!("-k id {flags}")).stderr, "");
    }
    assert_eq!(folder.read("new.csv.insert"), "Id;Sum;column_3\n1;=A1;x\n");
    assert_eq!(folder.read("new.csv.insert.jsonl"), "{\"Id\":\"1\",\"Sum\":\"=A1\",\"column_3\":\"x\"}\n");
    assert_eq!(folder.diff("new.csv.insert.parquet new.csv.insert.jsonl --json").outcome(), "same: 1 same");
    assert_eq!(folder.diff("new.csv.same.parquet new.csv.delete.parquet --json").outcome(), "same: ");
}

#[test]
fn unicode_formats_need_to_be_told_a_legacy_encoding() {
    let folder = pair("", b"1,caf\xE9\n");
    assert!(run_pair(&folder, "-k 0 --out-format jsonl").error().contains("--encoding"));
    run_pair(&folder, "-k 0 --out-format jsonl --encoding latin1");
    assert_eq!(folder.read("new.csv.insert.jsonl"), "{\"column_1\":\"1\",\"column_2\":\"café\"}\n");
}

#[test]
fn counts_as_json() {
    let report =
        run_pair(&pair("1,a\n2,a\n", "2,b\n3,a\n3,b\n"), "-k 0 --json --dry-run --verbosity debug").json();
    let expected = serde_json::json!({
        "format_version": 1,
        "old": {"name": "old.csv", "rows": 2, "duplicates": 0},
        "new": {"name": "new.csv", "rows": 3, "duplicates": 1},
        "rows": {"insert": 1, "delete": 1, "same": 0, "chgold": 1, "chgnew": 1},
        "files": [],
        "warnings": ["dropped 1 duplicate row of new.csv, keeping the first row of each key"],
    });
    assert_eq!(report, expected);
}
