//! Each limit holds exactly: up to it tieout works, and past it, however far, it refuses by name.
//! Every run here has caps on memory and processor time, which end it by a signal.

mod columnar;
mod settings;
mod text;
mod workbooks;

use tieout_core::limits::{self, Limit};

use crate::support::faults::under;
use crate::support::{File, Folder, Run, subcommand, tests_folder};

/// 2 GiB, much of which is reserved and never used, and two minutes, since the build is not optimised.
pub(crate) const CAPS: [&str; 2] = ["-d 2097152", "-t 120"];

fn capped(folder: &Folder, name: &str, arguments: &str) -> Run {
    let mut command = subcommand(&folder.path(""), name);
    under(&CAPS, command.args(arguments.split_whitespace()).args(["--threads", "2"])).output().unwrap().into()
}

fn diff(a: File, b: File, flags: &str) -> Run {
    let arguments = format!("{} {} --json {flags}", a.0, b.0);
    capped(&Folder::with([a, b]), "diff", &arguments)
}

fn diff_with_itself(file: File, flags: &str) -> Run {
    let arguments = format!("{0} {0} --json {flags}", file.0);
    capped(&Folder::with([file]), "diff", &arguments)
}

#[track_caller]
fn assert_over(run: &Run, limit: Limit, place: &str) {
    assert!(
        run.error().contains(&limit.cause()) && run.stderr.contains(&format!("in: {place}")),
        "{}",
        run.stderr
    );
}

#[test]
fn the_manual_lists_the_limits_of_the_code() {
    let page = std::fs::read_to_string(tests_folder().join("../../../docs/limits.md")).unwrap();
    let listed: Vec<_> = page
        .lines()
        .take_while(|line| *line != "## Faults")
        .filter_map(|line| line.strip_prefix("| The "))
        .map(|row| row.split(" | ").take(2).collect::<Vec<_>>().join(": ").replace('`', ""))
        .collect();
    assert_eq!(listed, limits::ALL.map(|limit| format!("{}: {limit}", &limit.what["the ".len()..])));
    assert!(page.contains(&format!("{} times its own size", limits::WORKBOOK_RATIO)));
}
