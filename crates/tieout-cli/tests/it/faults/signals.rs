//! Ctrl-C and SIGTERM.

use std::process::Child;

use super::{COMMANDS, Contents, command, custom, project};
use crate::support::databases::Db;
use crate::support::faults::{hold_at, make_pipe, wait_until};
use crate::support::{Run, signal};

#[track_caller]
pub(super) fn assert_interrupted(child: Child) {
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!((run.code, &*run.stdout), (Some(130), ""), "{}", run.stderr);
    assert!(run.stderr.contains("error: interrupted"), "{}", run.stderr);
}

#[test]
fn a_run_that_is_stuck_in_a_read_still_ends() {
    let stop = |(name, signal_name)| {
        let folder = project(3);
        make_pipe(&folder.path("a/last.csv"));
        let (before, child) = (Contents::of(&folder), command(&folder, name, "").spawn().unwrap());
        let pipe = hold_at(&folder.path("a/last.csv"));
        signal(&child, signal_name);
        (folder, before, child, pipe)
    };
    let cases = COMMANDS.into_iter().flat_map(|name| [(name, "INT"), (name, "TERM")]);
    for (folder, before, child, _pipe) in cases.map(stop).collect::<Vec<_>>() {
        assert_interrupted(child);
        assert_eq!(Contents::of(&folder), before);
    }
}

#[test]
fn the_folder_that_duckdb_spills_to_goes_too() {
    let (db, folder) = (Db::duckdb("create table t as select 1 as id"), project(3));
    make_pipe(&folder.path("silent.csv"));
    let child = custom(&folder, "diff", &format!("{} silent.csv --table-a t", db.url)).spawn().unwrap();
    let _pipe = hold_at(&folder.path("silent.csv"));
    wait_until(|| !folder.list("tmp").is_empty());
    signal(&child, "TERM");
    assert_interrupted(child);
    assert!(folder.list("tmp").is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn a_query_that_is_spilling_leaves_nothing_even_if_it_is_killed() {
    for signal_name in ["TERM", "KILL"] {
        let folder = project(1000);
        let (before, scratch) = (Contents::of(&folder), folder.path("tmp").canonicalize().unwrap());
        let mut diff = custom(&folder, "diff", "a/1.csv b.csv --memory-limit 64MiB --query-a");
        let mut child = diff.arg(super::disk::SPILLING_QUERY).spawn().unwrap();
        wait_until(|| {
            assert!(child.try_wait().unwrap().is_none(), "it ended before it spilled");
            let mut open = std::fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap().flatten();
            open.any(|file| file.path().read_link().is_ok_and(|path| path.starts_with(&scratch)))
        });
        signal(&child, signal_name);
        if signal_name == "KILL" {
            drop(child.wait())
        } else {
            assert_interrupted(child)
        }
        assert_eq!(Contents::of(&folder), before);
    }
}
