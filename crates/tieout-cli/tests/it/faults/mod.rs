//! Each fault, for each command: a clear error, the right exit code, and every file as it was.
//! Those of the server are in `serve::faults`.

mod connections;
mod disk;
mod inputs;
mod signals;
mod streams;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Folder, Run, file, subcommand};

const COMMANDS: [&str; 4] = ["diff", "compare", "delta", "run"];
const SUITE: &str =
    "pairs: [{source: {path: a}, target: {path: b.csv}, keys: id, qualitative: {enabled: true}}]";

fn table(rows: usize, value: &str) -> String {
    (0..rows).fold("id,v\n".to_owned(), |table, id| table + &format!("{id},{value}\n"))
}

/// The folder `a` and the file `b.csv`, which differ in every row; what earlier runs left in `out`; and `tmp`.
fn project(rows: usize) -> Folder {
    let earlier = ["rows.csv", "report.json", "report.html", "b.csv.chgnew", "b.csv.same"];
    let earlier = earlier.map(|name| file(&format!("out/{name}"), "earlier"));
    let inputs =
        [file("a/1.csv", table(rows, "old")), file("b.csv", table(rows, "new")), file("tieout.yml", SUITE)];
    let folder = Folder::with(inputs.into_iter().chain(earlier));
    fs::create_dir(folder.path("tmp")).unwrap();
    folder
}

/// One of [`COMMANDS`] on the project, writing all that it can to `out`.
fn command(folder: &Folder, name: &str, flags: &str) -> Command {
    let own = match name {
        "diff" => "a b.csv -k id --output out/rows.csv --report json,html --output-dir out",
        "compare" => "a b.csv -k id --fail-on warning --report json,html --output-dir out",
        "delta" => "-i a b.csv -k id --has-header --out-dir out",
        _ => "--output-dir out --quiet",
    };
    custom(folder, name, &format!("{own} {flags}"))
}

fn custom(folder: &Folder, name: &str, arguments: &str) -> Command {
    let mut command = subcommand(&folder.path(""), name);
    command.args(["--temp-dir", "tmp", "--threads", "1"]).args(arguments.split_whitespace());
    command
}

fn finish(mut command: Command) -> Run {
    command.output().unwrap().into()
}

#[track_caller]
fn assert_refused(run: &Run, words: &[&str]) {
    let error = run.error();
    assert!(words.iter().all(|word| error.contains(word)), "{words:?} are not all in {error}");
}

/// Every name below a folder, and a checksum of each plain file.
#[derive(Debug, PartialEq)]
struct Contents(BTreeMap<PathBuf, Option<u32>>);

impl Contents {
    fn of(folder: &Folder) -> Self {
        fn add(root: &Path, folder: &Path, found: &mut BTreeMap<PathBuf, Option<u32>>) {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                let checksum = path.is_file().then(|| {
                    let mut checksum = flate2::Crc::new();
                    checksum.update(&fs::read(&path).unwrap());
                    checksum.sum()
                });
                found.insert(path.strip_prefix(root).unwrap().to_owned(), checksum);
                if path.is_dir() {
                    add(root, &path, found);
                }
            }
        }
        let mut found = BTreeMap::new();
        add(&folder.path(""), &folder.path(""), &mut found);
        found.remove(Path::new("out/.tieout-lock"));
        Self(found)
    }

    /// A suite whose check could not run still writes its reports, which must say so.
    #[track_caller]
    fn apart_from_a_suites_error(folder: &Folder) -> Self {
        let mut contents = Self::of(folder);
        for run in tieout::suite::list_runs(&folder.path("out")).unwrap() {
            let report = tieout::suite::load_run(&folder.path("out"), &run.run_id).unwrap();
            assert_eq!(report.summary.status, tieout::suite::CheckStatus::Error);
            let written = [&*run.run_id, "latest.html", "index.html"].map(|name| Path::new("out").join(name));
            contents.0.retain(|path, _| !written.iter().any(|own| path.starts_with(own)));
        }
        contents
    }
}

/// Without this, a test of a fault could pass on a command that never works.
#[test]
fn without_a_fault_each_command_finishes() {
    let codes = COMMANDS.map(|name| finish(command(&project(10), name, "")).code);
    assert_eq!(codes, [1, 1, 0, 1].map(Some));
}
