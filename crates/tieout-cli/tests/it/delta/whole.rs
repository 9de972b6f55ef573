//! The files appear all together or not at all.

use super::{KINDS, pair, run, run_pair};
use crate::support::{Folder, file};

/// Inputs, and the files of an earlier run in `out`.
fn after_a_run(old: &str, new: &str) -> Folder {
    let earlier = KINDS.map(|kind| file(&format!("out/new.csv.{kind}"), "earlier"));
    Folder::with(earlier.into_iter().chain([file("old.csv", old), file("new.csv", new)]))
}

#[track_caller]
fn assert_untouched(folder: &Folder) {
    assert_eq!(KINDS.map(|kind| folder.read(&format!("out/new.csv.{kind}"))), ["earlier"; 5]);
    assert_eq!(folder.list("out").len(), 5);
    assert_eq!(folder.list("."), ["new.csv", "old.csv", "out"]);
}

fn sorted_rows(count: usize) -> String {
    (0..count).map(|id| format!("{id:07},value\n")).collect()
}

#[test]
fn a_late_error_keeps_the_earlier_files() {
    for (last, flags) in
        [("0,low", "--already-sorted --no-same"), ("z,1,2", "--memory-limit 64KiB"), ("z,\"open", "")]
    {
        let folder = after_a_run("0,a\n", &(sorted_rows(60_000) + last));
        let run = run_pair(&folder, &format!("-k 0 --has-no-header --out-dir out --temp-dir . {flags}"));
        assert!(run.error().contains("new.csv, line 60001"), "{}", run.stderr);
        assert_untouched(&folder);
    }
}

#[cfg(unix)]
#[test]
fn an_interrupt_keeps_the_earlier_files() {
    let folder = after_a_run("0,a\n", &sorted_rows(300_000));
    let mut child =
        super::command(&folder, "-i old.csv new.csv -k 0 --has-no-header --out-dir out").spawn().unwrap();
    while folder.list("out").len() == 5 {
        assert!(child.try_wait().unwrap().is_none(), "the run ended before its files were seen");
        std::thread::yield_now();
    }
    crate::support::signal(&child, "INT");
    match child.wait().unwrap().code() {
        Some(130) => assert_untouched(&folder),
        // On a busy machine the run may win the race, and then all its files must be there.
        code => {
            let rows = KINDS.map(|kind| folder.read(&format!("out/new.csv.{kind}")).lines().count());
            assert_eq!((code, rows), (Some(0), [300_000, 1, 0, 0, 0]));
        }
    }
}

#[test]
fn no_output_replaces_an_input() {
    let folder = Folder::with([file("new.csv.same", "1,a\n"), file("new.csv", "1,b\n")]);
    assert!(run(&folder, "new.csv.same new.csv -k 0").error().contains("would overwrite an input"));
    assert!(
        run(&folder, "new.csv new.csv -k 0 --gen-config-fn new.csv")
            .error()
            .contains("would overwrite an input")
    );
    assert_eq!(run(&folder, "new.csv.same new.csv -k 0 --no-same").code, Some(0));
    assert_eq!([folder.read("new.csv.same"), folder.read("new.csv")], ["1,a\n", "1,b\n"]);
}

#[test]
fn no_same_leaves_no_stale_file_and_a_dry_run_changes_none() {
    let folder = after_a_run("1,a\n", "1,a\n");
    assert!(run_pair(&folder, "-k 0 --out-dir out --dry-run").stdout.contains("*.same records:         1\n"));
    assert_untouched(&folder);
    assert_eq!(run_pair(&folder, "-k 0 --out-dir out --no-same --json").json()["rows"]["same"], 1);
    assert_eq!(folder.list("out"), ["new.csv.chgnew", "new.csv.chgold", "new.csv.delete", "new.csv.insert"]);
}

#[test]
fn two_empty_inputs_write_nothing() {
    let folder = pair("", "");
    assert_eq!(run_pair(&folder, "-k 0").code, Some(61));
    assert_eq!(folder.list("."), ["new.csv", "old.csv"]);
}
