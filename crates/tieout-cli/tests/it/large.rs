//! Files of several chunks, whose surprises come late, and runs that spill.

use crate::support::write::{gzip, latin1, utf16};
use crate::support::{Folder, diff, diff_csv, file};

const ROWS: usize = 30_000;

fn rows(row: impl Fn(usize) -> String) -> String {
    (0..ROWS).map(row).collect()
}

/// Most bytes lie inside quotes, among line breaks and things that look like records.
fn note(id: usize) -> String {
    format!("é {}\r\n{id},\"x\"\n{{\\}}", "y".repeat(id % 23))
}

#[test]
fn records_survive_chunk_borders() {
    let csv = format!("id,note\r\n{}", rows(|id| format!("{id},\"{}\"\r\n", note(id).replace('"', "\"\""))));
    let record =
        |id: usize| serde_json::json!({"id": id, "note": if id == 29_000 { "new".into() } else { note(id) }});
    let lines = rows(|id| format!("{}\n", record(ROWS - 1 - id)));
    let array = format!("{:#}", (0..ROWS).map(record).collect::<serde_json::Value>());
    for (a, b) in [
        (file("a.csv", &csv), file("b.jsonl", &lines)),
        (file("a.csv.gz", gzip(&csv)), file("b.json", &array)),
        (file("a.csv", utf16(&csv, u16::to_le_bytes)), file("b.jsonl", &lines)),
    ] {
        assert_eq!(diff(a, b, "-k id").outcome(), "different: 29999 same, 1 changed");
    }
}

fn plain() -> String {
    format!("id,v\n{}", rows(|id| format!("{id},{}\n", id * 7919)))
}

#[test]
fn a_late_accent_settles_the_encoding() {
    let text = plain() + "-1,café\n";
    assert_eq!(diff_csv(latin1(&text), &text, "-k id").outcome(), "same: 30001 same");
}

#[test]
fn two_encodings_far_apart_are_refused() {
    let mixed = [plain().replacen("0,0", "0,é", 1).into_bytes(), latin1("-1,é\n")].concat();
    assert!(diff_csv(mixed, plain(), "").error().contains("mixes encodings"));
}

#[test]
fn late_misfits_are_compared_as_text() {
    let run = diff_csv(plain() + "-1,n/a\n-2,1.50\n", plain() + "-1,N/A\n-2,1.5\n", "-k id");
    assert_eq!(run.changes(), ["v: n/a → N/A"]);
    let json = rows(|id| format!("{{\"id\":{id},\"v\":{}}}\n", id * 7919)) + r#"{"id":-1,"v":"none"}"#;
    assert_eq!(
        diff(file("a.jsonl", json), file("b.csv", plain() + "-1,\n"), "-k id").changes(),
        ["v: none → NULL"]
    );
}

#[test]
fn a_late_date_settles_the_order() {
    let dates =
        |usual: &str, last: &str| format!("id,day\n{}-1,{last}\n", rows(|id| format!("{id},{usual}\n")));
    let run = diff_csv(dates("2024-02-01", "2024-02-13"), dates("01/02/2024", "13/02/2024"), "-k id");
    assert_eq!(run.outcome(), "same: 30001 same");
}

#[test]
fn a_late_fault_has_its_line() {
    let broken = format!("id,v\r\n{}1,2,3\r\n", rows(|id| format!("{id},\"a\r\nb\"\r\n")));
    assert!(diff_csv(plain(), broken, "").error().contains("b.csv, line 60002\n"));
}

#[test]
fn spilling_changes_nothing_and_leaves_nothing() {
    let table = |ids: std::ops::Range<usize>, step: usize| {
        let row = |id: usize| format!("{id},{}\n", id + usize::from(id.is_multiple_of(step)));
        format!("id,v\n7,again\n,nobody\n{}", ids.map(row).collect::<String>())
    };
    let folder = Folder::of_csv(&table(0..3000, 3), &table(100..3100, 5));
    std::fs::create_dir(folder.path("scratch")).unwrap();
    for key in ["-k id", ""] {
        let run = |flags: &str| {
            let mut report =
                folder.diff(&format!("a.csv b.csv --json --output rows.csv {key} {flags}")).json();
            (report["run"].take()["spilled_bytes"] != 0, report, folder.read("rows.csv"))
        };
        let (spilled, report, rows) = run("--threads 1");
        assert!(!spilled);
        assert_eq!(run("--threads 3 --memory-limit 1KiB --temp-dir scratch"), (true, report, rows));
        assert!(folder.list("scratch").is_empty());
    }
}
