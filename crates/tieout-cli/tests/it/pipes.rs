//! Inputs that can be read only once, and Ctrl-C.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::write::{ORDERS_CSV, ORDERS_JSONL, gzip, orders_parquet, orders_xlsx};
use crate::support::{Folder, Run, file, signal};

#[test]
fn any_format_on_standard_input() {
    let folder = Folder::with([file("a.parquet", orders_parquet())]);
    for bytes in [ORDERS_CSV.into(), gzip(ORDERS_JSONL), orders_parquet(), orders_xlsx()] {
        let mut child = folder.command("a.parquet - -k id --json").stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&bytes).unwrap();
        assert_eq!(Run::from(child.wait_with_output().unwrap()).outcome(), "same: 2 same");
    }
}

#[test]
fn one_writer_may_feed_both_pipes_in_any_order() {
    let folder = Folder::with([]);
    assert!(Command::new("mkfifo").args([folder.path("a"), folder.path("b")]).status().unwrap().success());
    let child = folder.command("a b -k id --json --threads 1").spawn().unwrap();
    let paths = [folder.path("b"), folder.path("a")];
    std::thread::spawn(move || {
        std::fs::write(&paths[0], "id,v\n1,new\n").unwrap();
        std::fs::write(&paths[1], "id,v\n1,old\n").unwrap();
    });
    assert_eq!(Run::from(child.wait_with_output().unwrap()).changes(), ["v: old → new"]);
}

#[test]
fn an_interrupt_ends_the_wait_for_a_pipe() {
    let folder = Folder::with([file("a.csv", "id\n1\n")]);
    let mut child =
        folder.command("a.csv - --output rows.csv --temp-dir .").stdin(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    // More than a pipe holds, so this returns only once the run has begun to read.
    input.write_all("1\n".repeat(1 << 20).as_bytes()).unwrap();
    signal(&child, "INT");
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(folder.list("."), ["a.csv"]);
}

#[test]
fn an_interrupt_removes_the_unfinished_output() {
    let rows: String = (0..200_000).map(|id| format!("{id}\n")).collect();
    let folder = Folder::with([
        file("a.csv", format!("id\n{rows}")),
        file("b.csv", "id\n"),
        file("out/rows.csv", "old"),
    ]);
    let mut child = folder.command("a.csv b.csv -k id --output out/rows.csv").spawn().unwrap();
    while folder.list("out").len() == 1 {
        assert!(child.try_wait().unwrap().is_none(), "the run ended before its output was seen");
        std::thread::yield_now();
    }
    signal(&child, "INT");
    // On a busy machine the run may win the race, and then its output must be whole.
    let expected = match child.wait().unwrap().code() {
        Some(130) => 1,
        code => {
            assert_eq!(code, Some(1));
            200_001
        }
    };
    assert_eq!(folder.read("out/rows.csv").lines().count(), expected);
    assert_eq!(folder.list("out"), ["rows.csv"]);
}
