//! Each report format through the command. How a browser treats the HTML is in `tests/slow`.

use insta::assert_snapshot;
use serde_json::Value;

use crate::support::{Folder, Run, items, text};

const EVERY_FORMAT: &str = "--report html --report json --report yaml --report markdown --report csv";

fn tieout(folder: &Folder, arguments: &str) -> Run {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_tieout"));
    command.current_dir(folder.path("")).env("NO_COLOR", "1").args(arguments.split_whitespace());
    let run = Run::from(command.output().unwrap());
    assert!(matches!(run.code, Some(0 | 1)), "{run:#?}");
    run
}

fn compared(a: &str, b: &str, flags: &str) -> (Folder, String) {
    let folder = Folder::of_csv(a, b);
    let run = tieout(&folder, &format!("compare a.csv b.csv --key id {EVERY_FORMAT} {flags}"));
    (folder, run.stdout)
}

const A: &str = "id,amount,note\n1,10.004,ok\n2,20.004,ok\n3,30.004,ok\n4,40.004,ok\n";
const B: &str = "id,amount,note\n1,10.00,ok\n2,20.00,ok\n3,30.00,o\u{200b}k\n";

#[track_caller]
fn assert_holds(report: &str, parts: &[&str]) {
    for part in parts {
        assert!(report.contains(part), "no `{part}` in:\n{report}");
    }
}

fn csv_records(folder: &Folder) -> Vec<csv::StringRecord> {
    csv::Reader::from_path(folder.path("report.csv")).unwrap().records().map(Result::unwrap).collect()
}

#[test]
fn the_terminal_groups_findings_by_severity() {
    let (_, stdout) = compared(A, B, "--layers referential");
    let (findings, total) = stdout.split_once("  3 findings").unwrap();
    assert_snapshot!(findings, @r"
    a.csv → b.csv   key: id                                                                     CRITICAL

      4 rows in a   3 in b   0 same   3 changed   1 only in a

      1 critical
        [referential] id: 1 row of a (25%) with a key that b lacks

      2 warnings
        [referential] amount: 3 cells changed (100% of the rows that paired): offset by -0.004
        [referential] note: 1 cell changed (33.3% of the rows that paired): differs only in invisible
                      characters
    ");
    assert_holds(total, &[" from 1 layer in ", " s, in memory"]);
}

#[test]
fn markdown_has_findings_causes_and_samples() {
    let (folder, _) = compared(A, B, "--layers referential");
    assert_snapshot!(folder.read("report.md").split("Compared by").next().unwrap(), @r#"
    # a.csv → b.csv

    **CRITICAL**: 1 critical finding and 2 warnings.

    | Side | Dataset | Format | Rows | Size |
    | --- | --- | --- | --- | --- |
    | a | `a.csv` | csv | 4 | 1 KiB |
    | b | `b.csv` | csv | 3 | 1 KiB |

    🔴 1 critical · 🟡 2 warnings · 🔵 0 info · 💡 0 suggestions

    ## 🔴 Critical (1)

    | Layer | Column | Message |
    | --- | --- | --- |
    | referential | `id` | 1 row of a (25%) with a key that b lacks |

    ## 🟡 Warning (2)

    | Layer | Column | Message |
    | --- | --- | --- |
    | referential | `amount` | 3 cells changed (100% of the rows that paired): offset by -0.004 |
    | referential | `note` | 1 cell changed (33.3% of the rows that paired): differs only in invisible characters |

    ## Rows

    0 same · 3 changed · 1 only in a · key: id

    ### 1 row only in a

    | `id` | `amount` | `note` |
    | --- | --- | --- |
    | `4` | `40.004` | `"ok"` |

    ### 3 changed cells in amount

    - 3: offset by -0.004; accept with `--tolerance amount=0.004`
    - largest difference -0.004, net -0.012

    | Key | a → b |
    | --- | --- |
    | `1` | `10.004` → `10.00` |
    | `2` | `20.004` → `20.00` |
    | `3` | `30.004` → `30.00` |

    ### 1 changed cell in note

    - 1: differs only in invisible characters

    | Key | a → b |
    | --- | --- |
    | `3` | `"ok"` → `"o\u{200b}k"` |
    "#);
}

#[test]
fn csv_has_a_row_for_each_finding_of_the_json() {
    let (folder, _) = compared(A, B, "");
    let csv = folder.read("report.csv");
    assert!(csv.starts_with("layer,severity,column,message,evidence,explanation\r\n"));
    assert_eq!(csv.matches('\n').count(), csv.matches("\r\n").count());
    let json: Value = serde_json::from_str(&folder.read("report.json")).unwrap();
    let records = csv_records(&folder);
    assert_eq!(records.len(), items(&json["anomalies"]).count());
    for (record, anomaly) in records.iter().zip(items(&json["anomalies"])) {
        let fields = ["layer", "severity", "column", "message"].map(|name| text(&anomaly[name]));
        assert_eq!(record.iter().take(4).collect::<Vec<_>>(), fields);
        let mut evidence = anomaly["evidence"].clone();
        evidence["check"] = anomaly["check"].clone();
        assert_eq!(serde_json::from_str::<Value>(&record[4]).unwrap(), evidence);
    }
}

#[test]
fn yaml_quotes_text_that_looks_like_something_else() {
    let (folder, _) = compared("id,code\n1,no\n2,007\n", "id,code\n1,2024-01-31\n2,1.0\n", "");
    assert_holds(
        &folder.read("report.yaml"),
        &[r#"a: "no""#, r#"a: "007""#, r#"b: "2024-01-31""#, r#"b: "1.0""#],
    );
}

#[test]
fn html_marks_what_changed_and_what_would_not_show() {
    let (folder, _) = compared(A, B, "");
    assert_holds(
        &folder.read("report.html"),
        &[
            "<h1>CRITICAL</h1>",
            "10.00<del>4</del>",
            r#"o<ins><span class="stand-in">U+200B</span></ins>k"#,
            "<code>--tolerance amount=0.004</code>",
            "in memory",
        ],
    );
}

#[test]
fn hostile_text_stays_text() {
    let header = "id,=<i>|x\n";
    let (folder, stdout) = compared(
        &format!("{header}1,plain\n"),
        &format!("{header}1,\"<script>[x](y)|\n\u{1b}[2J\u{202e}\"\n"),
        "",
    );
    let (html, markdown) = (folder.read("report.html"), folder.read("report.md"));
    for report in [&html, &markdown, &stdout] {
        assert!(!report.contains(['\u{1b}', '\u{202e}']), "{report}");
    }
    assert_eq!((html.matches("<script").count(), html.matches("<i>|").count()), (1, 0));
    assert_holds(&html, &["&lt;script&gt;", "=&lt;i&gt;|x"]);
    assert_holds(&markdown, &[r"| `=<i>\|x` |", r#"`"<script>[x](y)\|\n\u{1b}[2J\u{202e}"` |"#]);
    let records = csv_records(&folder);
    assert!(records.iter().any(|record| &record[2] == "'=<i>|x"));
    assert!(records.iter().flatten().all(|field| !field.starts_with('=')));
}

#[test]
fn leaving_findings_out_does_not_soften_the_headline() {
    let (folder, stdout) =
        compared("id,note\n1,x\n", "id,note\n1,y\n", "--layers referential --severity critical");
    for report in [stdout, folder.read("report.html"), folder.read("report.md")] {
        assert_holds(&report, &["WARNING", "There are warnings, below the severity"]);
    }
}

#[test]
fn a_table_without_rows_renders() {
    let (folder, _) = compared("id,note\n", "id,note\n", "");
    assert_holds(&folder.read("report.html"), &["<h1>OK</h1>"]);
}

#[test]
fn a_diff_keeps_its_own_verdict() {
    for (b, verdict) in [(A, "SAME"), (B, "DIFFERENT")] {
        let folder = Folder::of_csv(A, b);
        tieout(&folder, &format!("diff a.csv b.csv --key id {EVERY_FORMAT}"));
        assert_holds(&folder.read("report.html"), &[&format!("<h1>{verdict}</h1>")]);
        assert_holds(&folder.read("report.md"), &[&format!("**{verdict}**")]);
    }
}

#[test]
fn profile_and_schema_list_the_columns() {
    let folder = Folder::of_csv("id,day,region\n1,2024-01-31,EU\n2,2024-02-29,EU\n3,,US\n", "");
    assert_snapshot!(tieout(&folder, "profile a.csv").stdout, @r#"
    a.csv   csv, 3 rows, 3 columns, 1 KiB

      column  type    null rate  distinct  min         max         mean
      id      int            0%         3  1           3              2
      day     date        33.3%         2  2024-01-31  2024-02-29
      region  string         0%         2  top: "EU" (2)
    "#);
    assert_snapshot!(tieout(&folder, "schema a.csv").stdout, @r"
    a.csv   csv, 3 rows, 3 columns, 1 KiB

      column  type
      id      int
      day     date
      region  string
    ");
}

#[test]
fn the_markdown_of_a_diff_says_each_difference_once() {
    let folder = Folder::of_csv("id,v,gone\n1,x,\n2,y,z\n", "id,v\n1,z\n");
    assert_eq!(folder.diff("a.csv b.csv -k id --report markdown").code, Some(1));
    let report = folder.read("report.md");
    assert_holds(&report, &["| schema | `gone` |", "### 1 row only in a", "### 1 changed cell in v"]);
    assert!(!report.contains("referential"), "{report}");
}
