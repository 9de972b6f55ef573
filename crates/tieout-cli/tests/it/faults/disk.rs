//! A disk that fills up.

use super::{Contents, assert_refused, command, custom, finish, project};
use crate::support::faults::under;
use crate::support::{Folder, subcommand};

/// Sorts a million long rows that it makes of a thousand short ones.
pub(super) const SPILLING_QUERY: &str = "select x.id, repeat(y.v, 400) as v from t x, t y order by 2, 1";

#[test]
fn under_the_spill() {
    for name in ["diff", "delta", "run"] {
        let folder = project(20_000);
        let before = Contents::of(&folder);
        let run = finish(under(&["-f 400"], &command(&folder, name, "--memory-limit 64KiB")));
        assert_refused(&run, &["cannot use the temporary folder", "--temp-dir"]);
        assert_eq!(Contents::apart_from_a_suites_error(&folder), before, "{name}");
    }
}

/// The other layers need no spill, and are still reported.
#[test]
fn under_the_spill_of_compare() {
    let folder = project(20_000);
    let run = finish(under(&["-f 400"], &command(&folder, "compare", "--memory-limit 64KiB")));
    assert!(run.code == Some(2) && run.stderr.contains("cannot use the temporary folder"), "{run:#?}");
    assert!(run.stdout.contains("INCOMPLETE") && folder.read("out/report.html").contains("INCOMPLETE"));
    assert!(folder.list("tmp").is_empty());
}

#[test]
fn under_the_spill_of_a_query() {
    let folder = project(1000);
    let before = Contents::of(&folder);
    let mut diff = custom(&folder, "diff", "a/1.csv b.csv --memory-limit 64MiB --query-a");
    let run = finish(under(&["-f 400"], diff.arg(SPILLING_QUERY)));
    assert_refused(&run, &["cannot use the temporary folder", "--temp-dir"]);
    assert_eq!(Contents::of(&folder), before);
}

#[test]
fn under_the_copy_of_a_pipe() {
    let folder = project(2000);
    let before = Contents::of(&folder);
    for (name, arguments) in [("diff", "a -"), ("compare", "a -"), ("delta", "-i a - -k id")] {
        let mut full = under(&["-f 4"], &custom(&folder, name, arguments));
        full.stdin(std::fs::File::open(folder.path("b.csv")).unwrap());
        assert_refused(&finish(full), &["cannot use the temporary folder", "in: tmp"]);
        assert_eq!(Contents::of(&folder), before, "{name}");
    }
}

#[test]
fn under_the_differing_rows() {
    let folder = project(2000);
    let before = Contents::of(&folder);
    for format in ["csv", "jsonl", "parquet"] {
        for (name, arguments) in [
            ("diff", "a b.csv -k id --output out/rows."),
            ("delta", "-i a b.csv -k id --out-dir out --out-format "),
        ] {
            let run = finish(under(&["-f 4"], &custom(&folder, name, &format!("{arguments}{format}"))));
            assert_refused(&run, &["cannot write the output", "out/"]);
            assert_eq!(Contents::of(&folder), before, "{name} {format}");
        }
    }
}

/// The small report fits, and the page does not.
#[test]
fn under_the_reports() {
    let folder = project(2);
    let before = Contents::of(&folder);
    for (name, arguments, cause) in [
        ("diff", "a b.csv -k id --report csv,html --output-dir out", "cannot write the output"),
        ("compare", "a b.csv -k id --report csv,html --output-dir out", "cannot write the output"),
        ("run", "--format csv,html --output-dir out --quiet", "cannot write the reports"),
    ] {
        assert_refused(&finish(under(&["-f 8"], &custom(&folder, name, arguments))), &[cause, "out"]);
        assert_eq!(Contents::of(&folder), before, "{name}");
    }
}

#[test]
fn under_a_new_config() {
    let folder = Folder::with([]);
    assert_refused(&finish(under(&["-f 1"], &subcommand(&folder.path(""), "init"))), &["cannot write"]);
    assert!(folder.list("").is_empty());
}
