//! The four kinds of assignment, and the order in which they run.

use super::{KINDS, assigned, assigning, run, run_pair};
use crate::support::{Folder, file, tests_folder};

#[test]
fn equal_starts_share_a_counter_in_key_order() {
    let assignments =
        ["insert 2 sequence n", "chgnew 2 sequence n", "chgold 2 sequence n", "delete 2 sequence n"];
    assert_eq!(
        assigned("3,a,\n2,a,\n", "4,a,\n2,b,\n1,a,\n", &assignments, "--variables n:10"),
        "insert: 1,a,11\n4,a,15\ndelete: 3,a,14\nchgold: 2,a,12\nchgnew: 2,b,13\n"
    );
}

#[test]
fn a_repeated_field_takes_the_place_of_the_first() {
    let assignments =
        ["insert 1 literal x", "insert 2 copy new 1", "insert 1 sequence null", "insert 1 sequence null"];
    assert_eq!(assigned("", "7,,\n8,,\n", &assignments, ""), "insert: 7,1,1\n8,2,2\n");
}

#[test]
fn a_sequence_continues_from_old_even_if_it_names_new() {
    assert_eq!(assigned("1,5\n", "2,90\n", &["insert 1 sequence new 1"], ""), "insert: 2,6\ndelete: 1,5\n");
    assert_eq!(assigned("", "2,90\n", &["insert 1 sequence old 1"], ""), "insert: 2,1\n");
}

#[test]
fn an_undefined_variable_matters_only_if_a_row_needs_it() {
    assert_eq!(assigned("1,a\n", "1,a\n", &["insert 1 special batch"], ""), "same: 1,a\n");
    let folder = assigning("1,a\n", "2,a\n", &["insert 1 special batch"]);
    assert!(run_pair(&folder, "--config-fn c.yml").error().contains("--variables batch:VALUE"));
    assert_eq!(folder.list("."), ["c.yml", "new.csv", "old.csv"]);
}

#[test]
fn the_run_timestamp_is_built_in() {
    let files = assigned("", "1,\n", &["insert 1 special run_timestamp"], "");
    assert_eq!(files.replace(|c: char| c.is_ascii_digit(), "0"), "insert: 0,0000-00-00T00:00:00Z\n");
}

#[test]
fn broken_assignments_are_refused() {
    for (assignment, words) in [
        ("update 1 literal x", "a valid `dest_file`"),
        ("insert 2 literal x", "no column at offset 2"),
        ("insert 1 literal null", "a `src_val`"),
        ("insert 1 constant x", "a valid `src_type`"),
        ("insert 1 sequence old null", "both `src_file` and `src_field`"),
        ("insert 1 sequence start", "`start` is not defined"),
        ("insert 1 sequence old 1", "whole number\n  in: old.csv, line 1"),
    ] {
        let run = run_pair(&assigning("1,a\n", "2,b\n", &[assignment]), "--config-fn c.yml");
        assert!(run.error().contains(words), "{assignment}: {}", run.stderr);
    }
}

#[test]
fn the_dimension_example_gives_the_rows_that_its_page_shows() {
    let read = |name: &str| {
        std::fs::read_to_string(tests_folder().join("../../../examples/dimension-load").join(name)).unwrap()
    };
    let folder =
        Folder::with(["config.yml", "dimension.csv", "extract.csv"].map(|name| file(name, read(name))));
    let run = run(&folder, "--config-fn config.yml --variables batch:42 run_timestamp:2024-03-01T03:00:00Z");
    assert_eq!((run.code, &*run.stderr), (Some(0), ""));
    for name in KINDS.map(|kind| format!("extract.csv.{kind}")) {
        let rows = folder.read(&name);
        let (header, row) = rows.trim_end().split_once('\n').unwrap();
        assert!(read("dimension.csv").starts_with(header));
        assert!(read("README.md").contains(&format!("| `{name}` | `{row}` |")), "{name}: {row}");
    }
}
