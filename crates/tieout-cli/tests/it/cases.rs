//! Runs each folder under `tests/cases/*`. Its `case.json` has `a`, `b`, `args` and `exit`, and may
//! have `stderr_has`, `expect` (row counts), `columns` (changed cells), `causes` (a column's
//! leading cause) and `row_cause` (the leading one's `kind` and `column`).

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Run, command, items, tests_folder, text};

#[test]
fn every_case_passes() {
    check_all(&[]);
}

#[test]
fn every_case_passes_when_spilling() {
    check_all(&["--memory-limit", "1KiB", "--threads", "3"]);
}

fn check_all(flags: &[&str]) {
    let entries = |folder: &Path| folder.read_dir().unwrap().map(Result::unwrap);
    let folders: Vec<_> =
        entries(&tests_folder().join("cases")).flat_map(|group| entries(&group.path())).collect();
    assert!(!folders.is_empty());
    let mut all = Vec::new();
    for folder in folders {
        let name = folder.file_name();
        all.extend(faults(&folder.path(), flags).iter().map(|fault| format!("{}: {fault}", name.display())));
    }
    assert!(all.is_empty(), "{}", all.join("\n"));
}

fn faults(folder: &Path, flags: &[&str]) -> Vec<String> {
    let case: Value = serde_json::from_slice(&std::fs::read(folder.join("case.json")).unwrap()).unwrap();
    let arguments = [&case["a"], &case["b"]].into_iter().chain(items(&case["args"])).map(text);
    let run = Run::from(command(folder).args(arguments).arg("--json").args(flags).output().unwrap());
    if json!(run.code) != case["exit"] {
        return vec![format!("exit {:?}, expected {}: {}", run.code, case["exit"], run.stderr)];
    }
    let mut faults: Vec<_> = items(&case["stderr_has"])
        .filter(|words| !run.stderr.to_lowercase().contains(&text(words).to_lowercase()))
        .map(|words| format!("the message lacks {words}: {}", run.stderr))
        .collect();
    if case["exit"] != 2 {
        check_report(&case, &run.json(), &mut |what, found, expected| {
            if found != *expected {
                faults.push(format!("{what}: found {found}, expected {expected}"));
            }
        });
    }
    faults
}

fn check_report(case: &Value, report: &Value, compare: &mut dyn FnMut(&str, Value, &Value)) {
    let count = |value: &Value| value.as_u64().unwrap();
    let entries = |key: &str| case[key].as_object().into_iter().flatten();
    let rows = &report["rows"];
    for side in ["a", "b"] {
        let own = ["only", "duplicate", "null_key"].map(|part| count(&rows[format!("{part}_{side}")]));
        let total = count(&rows["same"]) + count(&rows["changed"]) + own.iter().sum::<u64>();
        compare("the sum of a side's counts", json!(total), &report[side]["rows"]);
    }
    for (name, expected) in entries("expect") {
        compare(name, rows[name].clone(), expected);
    }

    let columns: BTreeMap<_, _> =
        items(&report["columns"]).map(|column| (text(&column["name"]).to_lowercase(), column)).collect();
    if case.get("columns").is_some() {
        let changed = columns.iter().filter(|(_, column)| column["changed"] != 0);
        let found = changed.map(|(name, column)| (name.clone(), column["changed"].clone())).collect();
        let expected = entries("columns").map(|(name, cells)| (name.to_lowercase(), cells.clone())).collect();
        compare("changed cells", found, &expected);
    }
    for (name, expected) in entries("causes") {
        let causes = || items(&columns[name]["causes"]);
        let leading = causes().min_by_key(|cause| std::cmp::Reverse(count(&cause["cells"])));
        compare(
            &format!("the leading cause in {name}"),
            json!(leading.map(|cause| &cause["kind"])),
            expected,
        );
        let total: u64 = causes().map(|cause| count(&cause["cells"])).sum();
        compare(&format!("the sum of the causes in {name}"), json!(total), &columns[name]["changed"]);
    }
    if let Some(expected) = case.get("row_cause") {
        let leading = items(&report["row_causes"]).next();
        let found = leading.map(|cause| json!({"kind": cause["kind"], "column": cause["column"]}));
        compare("the leading row cause", json!(found), expected);
    }
}
