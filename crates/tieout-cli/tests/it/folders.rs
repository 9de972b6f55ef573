//! Folders and globs as one table.

use crate::support::write::{gzip, orders_parquet};
use crate::support::{Folder, file};

fn partitioned() -> Folder {
    Folder::with([
        file("all.csv", "id,year,city\n1,2023,São Paulo\n2,2024,\n3,2024,Rome\n"),
        file("parts/year=2023/city=S%C3%A3o%20Paulo/0.csv", "id\n1\n"),
        file("parts/year=2024/city=__HIVE_DEFAULT_PARTITION__/0.csv", "id\n2\n"),
        file("parts/year=2024/city=Rome/0.csv.gz", gzip("id\n3\n")),
        file("parts/_SUCCESS", ""),
        file("parts/.0.csv.crc", "x"),
        file("parts/_temporary/0.csv", "id\n9\n"),
    ])
}

#[test]
fn partition_folders_become_columns() {
    for location in ["parts", "parts/", "parts/**/*", "./parts/*/*/*.csv*"] {
        let run = partitioned().diff(&format!("all.csv {location} -k id --json --fail-on warning"));
        assert_eq!(run.outcome(), "same: 3 same", "{location}");
    }
}

#[test]
fn a_glob_reads_only_what_it_matches() {
    assert_eq!(partitioned().diff("all.csv parts/*4 -k id --json").outcome(), "different: 2 same, 1 only_a");
}

#[test]
fn files_may_differ_in_format_and_column_order() {
    let run = Folder::with([
        file("all.csv", "id,v\n1,a\n2,b\n3,c\n"),
        file("parts/1.csv", "id,v\n1,a\n"),
        file("parts/2.csv", "V;ID\nb;2\n"),
        file("parts/3.jsonl", r#"{"v":"c","id":3}"#),
    ]);
    assert_eq!(run.diff("all.csv parts -k id --json").outcome(), "same: 3 same");
}

#[test]
fn gaps_and_skipped_files_are_warnings() {
    let folder = Folder::with([
        file("all.csv", "id,v\n1,a\n2,\n"),
        file("parts/1.csv", "id,v\n1,a\n"),
        file("parts/2.csv", "id\n2\n"),
        file("parts/3.dat", "id\n3\n"),
    ]);
    let run = folder.diff("all.csv parts --json");
    assert!(run.findings("column-in-some-files")[0].starts_with("warning: read as NULL"));
    assert!(run.findings("skipped-files")[0].starts_with("warning: skipped files of no known format: 3.dat"));
}

#[test]
fn a_broken_member_is_named() {
    let whole = orders_parquet();
    let folder = Folder::with([file("parts/1.parquet", &whole), file("parts/2.parquet", &whole[..100])]);
    assert!(folder.diff("parts/1.parquet parts").error().contains("2.parquet\n"));
}

#[test]
fn a_name_with_brackets_is_not_a_glob() {
    let folder = Folder::with([file("a[1].csv", "id\n1\n"), file("a1.csv", "id\n2\n")]);
    assert_eq!(folder.diff("a[1].csv a1.csv --json").outcome(), "different: 1 only_a, 1 only_b");
}
