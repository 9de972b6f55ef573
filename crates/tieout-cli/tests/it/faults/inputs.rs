//! Files that cannot be read, that vanish, or that change during the run.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::Path;

use super::{COMMANDS, Contents, assert_refused, command, finish, project, table};
use crate::support::faults::{change_by_stealth, hold_at, make_pipe};
use crate::support::write::{self, ORDERS_CSV, ORDERS_JSONL};
use crate::support::{Folder, Run};

/// Permissions would not stop root.
#[test]
fn a_file_that_cannot_be_opened() {
    let flaws: [fn(&Path); 2] = [
        |path| symlink(path, path).unwrap(),
        |path| drop(std::os::unix::net::UnixListener::bind(path).unwrap()),
    ];
    for (name, flaw) in COMMANDS.into_iter().flat_map(|name| flaws.map(|flaw| (name, flaw))) {
        let folder = project(3);
        flaw(&folder.path("a/2.csv"));
        let before = Contents::of(&folder);
        assert_refused(&finish(command(&folder, name, "")), &["cannot read the file", "a/2.csv"]);
        assert_eq!(Contents::apart_from_a_suites_error(&folder), before, "{name}");
    }
}

/// Does `change` once the run has opened the files of `a`, and before it can finish.
#[track_caller]
fn disturbed(folder: &Folder, name: &str, flags: &str, change: impl FnOnce()) -> Run {
    make_pipe(&folder.path("a/last.csv"));
    let child = command(folder, name, flags).spawn().unwrap();
    let mut pipe = hold_at(&folder.path("a/last.csv"));
    change();
    let before = Contents::of(folder);
    pipe.write_all(b"id,v\n").unwrap();
    drop(pipe);
    let run = Run::from(child.wait_with_output().unwrap());
    assert_refused(&run, &["the data changed while it was being compared"]);
    assert_eq!(Contents::apart_from_a_suites_error(folder), before, "{name}");
    run
}

/// Each change but the last two leaves a file that equals the other side.
#[test]
fn a_file_that_changes_or_vanishes() {
    let changes: [fn(&Path); 5] = [
        |path| fs::write(path, table(3, "new") + "\n").unwrap(),
        |path| change_by_stealth(path, table(3, "new").as_bytes()),
        |path| {
            let twin = path.with_extension("twin");
            fs::write(&twin, table(3, "new")).unwrap();
            let modified = path.metadata().unwrap().modified().unwrap();
            fs::File::options().write(true).open(&twin).unwrap().set_modified(modified).unwrap();
            fs::rename(twin, path).unwrap();
        },
        |path| fs::write(path, "id,v\n0,\"cut").unwrap(),
        |path| fs::remove_file(path).unwrap(),
    ];
    for (name, change) in COMMANDS.into_iter().flat_map(|name| changes.map(|change| (name, change))) {
        let folder = project(3);
        let run = disturbed(&folder, name, "", || change(&folder.path("a/1.csv")));
        assert_refused(&run, &["a/1.csv"]);
    }
}

#[test]
fn a_change_is_seen_in_every_format_and_through_sql() {
    for (name, bytes, flags) in [
        ("a/2.parquet", write::orders_parquet(), ""),
        ("a/2.arrow", write::arrow_file(&write::orders()), ""),
        ("a/2.xlsx", write::orders_xlsx(), ""),
        ("a/2.jsonl", ORDERS_JSONL.into(), ""),
        ("a/2.csv.gz", write::gzip(ORDERS_CSV), ""),
        ("a/2.csv", ORDERS_CSV.into(), "--where id>0"),
        ("a/2.csv", ORDERS_CSV.into(), "--query select(id)from(t)"),
    ] {
        let folder = project(3);
        fs::write(folder.path(name), &bytes).unwrap();
        assert_refused(
            &disturbed(&folder, "diff", flags, || change_by_stealth(&folder.path(name), &bytes)),
            &[name],
        );
    }
}
