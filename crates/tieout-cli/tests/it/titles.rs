//! Lines above the header are skipped. Rows never are, however like titles they look.

use crate::support::write::xlsx;
use crate::support::{Folder, diff, diff_csv, file};

const TYPED: &str = "id,name,amount\n1,Ann,5\n2,Bob,6\n";
const TEXT: &str = "name,city\nAnn,Paris\nBob,Rome\n";

#[test]
fn titles_are_skipped_in_text_and_in_sheets() {
    for (titles, table) in [
        ("Sales\n", TYPED),
        ("Acme\n2024-03-01\nSales report\n\n", TYPED),
        ("Sales report,,\n,,\n", TYPED),
        ("# Exported: 2024-03-01\n# Source: ledger\n", TYPED),
        ("Exported:,2024-03-01\nBy:,Ann\n\n", TYPED),
        ("Details,,Values\n\n", TYPED),
        ("Sales\n2024-01-01\n2024-01-31\n\n", TYPED),
        ("Staff\n", TEXT),
        ("Acme Ltd\nStaff list\n", TEXT),
        ("Acme\nStaff\n\n", TEXT),
        ("Sales\n", "region,2023,2024\nnorth,1,2\nsouth,3,4\n"),
    ] {
        let titled = format!("{titles}{table}");
        for saved in [file("b.csv", &titled), file("b.xlsx", xlsx(&[("Sheet", &titled)]))] {
            let run = diff(file("a.csv", table), saved, "");
            assert_eq!(run.outcome(), "same: 2 same", "{titled}");
            assert!(run.findings("skipped-title")[0].starts_with("info"), "{titled}");
        }
    }
}

#[test]
fn commas_in_a_title_are_not_fields() {
    for titles in ["Sales, by region, 2024\n\n", "Sales, March\n", "Sales, a, b, c, d\n", "# From: a, b, c\n"]
    {
        assert_eq!(diff_csv(TYPED, format!("{titles}{TYPED}"), "").outcome(), "same: 2 same", "{titles}");
    }
}

#[test]
fn a_thin_header_is_still_the_header() {
    for (table, columns) in [
        (",v\nOLD,\nb,NA\nc,1\nd,2\n", &["column_1", "v"][..]),
        (",name,v\nOLD,x,NA\nc,y,1\nd,z,2\n", &["column_1", "name", "v"]),
        ("name,,\nOLD,,\nbob,x,y\ncy,z,w\n", &["name", "column_2", "column_3"]),
        ("name,v,\nOLD,NA,x\nbob,1,y\n", &["name", "v", "column_3"]),
        ("# id,name\nOLD,a\ny,b\n", &["# id", "name"]),
        ("id, score\nOLD,NA\nbob,1\n", &["id", "score"]),
    ] {
        let run = diff_csv(table, table.replace("OLD", "NEW"), "");
        assert_eq!(run.columns(), columns);
        assert_eq!(run.code, Some(1), "{table}");
    }
}

#[test]
fn rows_above_a_wider_one_are_not_titles() {
    for (table, line) in [
        ("name\nAnn\nBob\nSmith, John\nDoe, Jane\n", 4),
        ("name\nSmith, John\nDoe, Jane\n", 2),
        ("name\nAnn\nBob\nx,y\n", 4),
        ("id,name\n1,a\n2,b\n\nx,y,z\n1,2,3\n", 5),
        ("id,name\nA1,ann\nB2,bob,x,y\nC3,cy,1,2\n", 3),
        ("id,name\nA1,ann,x\nB2,bob,1\n", 2),
    ] {
        let run = diff_csv(table, table, "");
        assert!(run.error().contains(&format!("a.csv, line {line}\n")), "{table}{}", run.stderr);
    }
}

#[test]
fn a_stray_delimiter_does_not_end_a_single_column() {
    let run = diff_csv("code\n1\n2\n3\nx;y\n", "code\n1\n2\n4\nx;y\n", "");
    assert_eq!(run.outcome(), "different: 3 same, 1 only_a, 1 only_b");
}

#[test]
fn skipping_what_may_be_a_table_is_a_warning_until_confirmed() {
    let titled = format!("Account,Main\nPeriod,March\n\n{TYPED}");
    assert_eq!(
        diff_csv(TYPED, &titled, "").findings("skipped-title"),
        ["warning: lines 1 to 3 were skipped; the header is on line 4; \
          the skipped lines look like data, so confirm with --header-line"]
    );
    let sparse = diff_csv(TYPED, format!("code,,\nx7,,\n{TYPED}"), "");
    assert!(sparse.findings("skipped-title")[0].starts_with("warning"));
    assert_eq!(diff_csv(TYPED, &titled, "--header-line-b 4 --fail-on warning").outcome(), "same: 2 same");
}

/// Its header is taken for a title, and so is its first row.
const THIN: &str = "full name,,\nAnn Lee,,\nBob,x,y\nCy,z,w\nDee,u,v\n";

#[test]
fn lines_that_are_as_likely_rows_as_titles_may_not_differ() {
    let other = THIN.replace("Ann", "Amy");
    let folder = Folder::with([
        file("a.csv", THIN),
        file("a.xlsx", xlsx(&[("Sheet", THIN)])),
        file("a/1.csv", THIN),
        file("b.csv", &other),
    ]);
    for a in ["a.csv", "a.xlsx", "a", "a.csv --where-a true", "a.csv --query-a select(x)from(t)"] {
        let run = folder.diff(&format!("b.csv {a}"));
        assert!(
            run.error().contains("could be titles or rows") && run.stderr.contains("--header-line"),
            "{a}"
        );
    }
    assert_eq!(diff_csv(THIN, &other, "--header-line 1").outcome(), "different: 3 same, 1 only_a, 1 only_b");
    assert_eq!(diff_csv(THIN, &other, "--header-line 3 --fail-on warning").outcome(), "same: 2 same");
    assert_eq!(diff_csv(THIN, THIN, "--fail-on warning").outcome(), "same: 2 same");
}

#[test]
fn other_skipped_lines_that_differ_and_could_be_rows_are_a_warning() {
    for table in [
        "full name,,\nAnn Lee,,\nBob,NA,NA\nCy,1,2\n",
        "name,,\nAnn,,\n,,\nBob,x,y\nCy,z,w\n",
        "name,,\nAnn,,\n,,\nBob,NA,NA\nCy,1,2\n",
        "# name,,\n# Ann,,\nBob,x,y\nCy,z,w\n",
        "name,,\nAnn,x,y\nCy,z,w\n",
    ] {
        let other = table.replace("Ann", "ANN");
        assert!(
            diff_csv(table, &other, "").findings("skipped-lines-differ")[0].starts_with("warning"),
            "{table}"
        );
        assert!(diff_csv(table, table, "").findings("skipped-lines-differ").is_empty(), "{table}");

        let suite = "pairs: [{source: {path: a.csv}, target: {path: b.csv}}]";
        let folder = Folder::with([file("a.csv", table), file("b.csv", &other), file("tieout.yml", suite)]);
        assert_eq!(folder.run_suite("--json").json()["summary"]["status"], "warn", "{table}");
    }
}

#[test]
fn plain_titles_may_differ() {
    for titles in
        ["Sales for March\n", "Acme\nSales for March,,\n,,\n", "# Sales\n# March\n", "Acme\nMarch\n\n"]
    {
        let [a, b] = [titles.to_owned(), titles.replace("March", "April")].map(|titles| titles + TYPED);
        assert_eq!(diff_csv(a, b, "--fail-on warning").outcome(), "same: 2 same", "{titles}");
    }
}
