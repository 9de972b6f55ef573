//! `tieout delta`. Most tests run it on `old.csv` and `new.csv`, and look at all five files at once.

mod assignments;
mod dialects;
mod faults;
mod formats;
mod property;
mod settings;
mod whole;

use std::process::Command;

use crate::support::{Folder, Run, file, subcommand};

const KINDS: [&str; 5] = ["insert", "delete", "same", "chgold", "chgnew"];

fn pair(old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> Folder {
    Folder::with([file("old.csv", old), file("new.csv", new)])
}

fn command(folder: &Folder, arguments: &str) -> Command {
    let mut command = subcommand(&folder.path("."), "delta");
    command.args(arguments.split_whitespace());
    command
}

fn run(folder: &Folder, arguments: &str) -> Run {
    command(folder, arguments).output().unwrap().into()
}

fn run_pair(folder: &Folder, flags: &str) -> Run {
    run(folder, &format!("-i old.csv new.csv {flags}"))
}

/// The files of a run that must have finished, the empty ones left out: `insert: 1,a\nsame: 2,b\n`.
#[track_caller]
fn written(folder: &Folder, run: &Run, stem: &str) -> String {
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    let shown = |kind: &str| {
        Some(folder.read(&format!("{stem}.{kind}")))
            .filter(|rows| !rows.is_empty())
            .map(|rows| format!("{kind}: {rows}"))
    };
    KINDS.into_iter().filter_map(shown).collect()
}

#[track_caller]
fn delta(old: &str, new: &str, flags: &str) -> String {
    let folder = pair(old, new);
    written(&folder, &run_pair(&folder, flags), "new.csv")
}

/// The message of a run that must have been refused, and have left nothing behind.
#[track_caller]
fn refused(old: &str, new: &str, flags: &str) -> String {
    let folder = pair(old, new);
    let message = run_pair(&folder, flags).error().to_owned();
    assert_eq!(folder.list("."), ["new.csv", "old.csv"]);
    message
}

/// A folder whose `c.yml` has these assignments, each as `dest_file dest_field src_type` and then
/// `src_val`, or `src_file src_field`.
fn assigning(old: &str, new: &str, assignments: &[&str]) -> Folder {
    let entry = |assignment: &&str| match assignment.split(' ').collect::<Vec<_>>()[..] {
        [file, field, kind, ref source @ ..] => {
            let source = match source {
                [side, field] => format!("src_file: {side}, src_field: {field}"),
                _ => format!("src_val: {}", source.concat()),
            };
            format!("  - {{dest_file: {file}, dest_field: {field}, src_type: {kind}, {source} }}\n")
        }
        _ => panic!("{assignment}"),
    };
    let config =
        format!("key_cols: [0]\nassignments:\n{}", assignments.iter().map(entry).collect::<String>());
    Folder::with([file("old.csv", old), file("new.csv", new), file("c.yml", config)])
}

#[track_caller]
fn assigned(old: &str, new: &str, assignments: &[&str], flags: &str) -> String {
    let folder = assigning(old, new, assignments);
    written(&folder, &run_pair(&folder, &format!("--config-fn c.yml {flags}")), "new.csv")
}
