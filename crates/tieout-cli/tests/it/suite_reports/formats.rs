//! Each format of a suite's report.

use insta::assert_snapshot;
use serde_json::Value;

use crate::support::project::{MORE_PAIRS, PRIVATE, project};
use crate::support::server::{Server, response};
use crate::support::{Folder, text};

const ALL: &str = "-f html -f json -f markdown -f csv -f junit";

/// A file of the only run, without its id and its clocks.
fn report(folder: &Folder, name: &str) -> String {
    let id = &folder.runs()[0];
    let json: Value =
        serde_json::from_str(&folder.read(&format!("tieout-reports/{id}/report.json"))).unwrap();
    let started = text(&json["started_at"]);
    let report =
        folder.read(&format!("tieout-reports/{id}/{name}")).replace(id, "ID").replace(started, "START");
    without_seconds(
        &report.replace(&started[..19], "START").replace(&started[..19].replace('T', " "), "START"),
    )
}

fn without_seconds(text: &str) -> String {
    let line = |line: &str| match (line.split_once("checks failed, "), line.split_once(" time=\"")) {
        (Some((start, _)), _) => format!("{start}checks failed, …s\n"),
        (_, Some((start, end))) => format!("{start} time=\"…{}\n", &end[end.find('"').unwrap()..]),
        _ => format!("{line}\n"),
    };
    text.lines().map(line).collect()
}

#[test]
fn the_terminal_gives_the_causes_under_a_failing_check() {
    let run = project(MORE_PAIRS).run_suite("");
    assert_eq!(run.code, Some(1), "{run:#?}");
    let shown: Vec<_> = run.stdout.lines().filter(|line| !line.contains("tieout-reports")).collect();
    assert_snapshot!(without_seconds(shown.join("\n").trim_end()), @r#"
    nightly

      pass   plans     6 passed, 3 skipped
      fail   orders    4 failed, 6 passed
      error  broken    1 could not run, 5 passed, 4 skipped
      warn   partial   3 warned, 6 passed

    Failures (5)

      * orders -> orders   (orders)
        row_count: row count mismatch: 1 more rows in source (source 41, target 40)
        aggregate.sum(amount): sum(amount) differs: source 987,600,828.86, target 828.2
        qualitative.missing_in_target: 1 row(s) in source are missing in target (0.00% match rate)
          only in source   1   7041377: 987600000.5, "Zebedee"
        qualitative.value_match: 40 row(s) differ in at least one value (0.00% match rate); most affected: amount (40)
          amount   40   rounded to 2 places   accept: column_tolerances: {"amount": '0.005'}
                          1: 1.014 → 1.01
                          2: 2.024 → 2.02
                          3: 3.034 → 3.03
                        largest difference -0.004, net -0.16

      * plans -> plans   (broken)
        aggregate.sum(absent): could not run: `absent` is not among the columns that are checked on both sides; the columns are id, plan

    Warnings (3)

      * plans -> plans   (partial)
        qualitative.missing_in_target: no row is missing in target; row_limit stopped the comparison after 1 row of the source
        qualitative.missing_in_source: no row is missing in source; row_limit stopped the comparison after 1 row of the source
        qualitative.value_match: no value differs in 1 matched row; row_limit stopped the comparison after 1 row of the source

    FAILED 2/4 pairs passed, 5/38 checks failed, …s
    "#);
}

#[test]
fn markdown_has_the_verdict_the_pairs_and_the_failures() {
    let folder = project("");
    folder.run_suite(ALL);
    assert_snapshot!(report(&folder, "report.md").replace(env!("CARGO_PKG_VERSION"), "VERSION"), @r#"
    # nightly

    **FAILED** 1/2 pairs passed, 4/19 checks failed, …s

    | Status | Pair | Source | Target | Checks |
    | --- | --- | --- | --- | --- |
    | 🟢 pass | `plans` | `plans` | `plans` | 6 passed, 3 skipped |
    | 🔴 fail | `orders` | `orders` | `orders` | 4 failed, 6 passed |

    ## Failures (4)

    ### `orders`

    | Status | Check | Message |
    | --- | --- | --- |
    | 🔴 fail | `row_count` | row count mismatch: 1 more rows in source (source 41, target 40) |
    | 🔴 fail | `aggregate.sum(amount)` | sum(amount) differs: source 987,600,828.86, target 828.2 |
    | 🔴 fail | `qualitative.missing_in_target` | 1 row(s) in source are missing in target (0.00% match rate) |
    | 🔴 fail | `qualitative.value_match` | 40 row(s) differ in at least one value (0.00% match rate); most affected: amount (40) |

    #### 1 row only in source

    | `id` | `amount` | `buyer` |
    | --- | --- | --- |
    | `7041377` | `987600000.5` | `"Zebedee"` |

    #### 40 changed cells in amount

    - 40: rounded to 2 places; accept with `column_tolerances: {"amount": '0.005'}`
    - largest difference -0.004, net -0.16

    | Key | Source → target |
    | --- | --- |
    | `1` | `1.014` → `1.01` |
    | `2` | `2.024` → `2.02` |
    | `3` | `3.034` → `3.03` |
    | `4` | `4.044` → `4.04` |
    | `5` | `5.054` → `5.05` |

    Run `ID` of tieout VERSION, started START UTC.
    "#);
}

#[test]
fn csv_has_a_row_for_each_check() {
    let folder = project("");
    let json = folder.run_suite(&format!("{ALL} --json")).json();
    let table = report(&folder, "report.csv");
    assert_eq!(table.lines().count() as u64 - 1, json["summary"]["checks_total"]);
    let lines: Vec<_> =
        table.lines().filter(|line| line.starts_with("run_id") || line.contains(",fail,")).collect();
    assert_snapshot!(lines.join("\n"), @r#"
    run_id,started_at,pair,check,status,source_value,target_value,difference,message
    ID,START,orders,row_count,fail,41,40,-1,"row count mismatch: 1 more rows in source (source 41, target 40)"
    ID,START,orders,aggregate.sum(amount),fail,987600828.86,828.2,-987600000.66,"sum(amount) differs: source 987,600,828.86, target 828.2"
    ID,START,orders,qualitative.missing_in_target,fail,,,1,1 row(s) in source are missing in target (0.00% match rate)
    ID,START,orders,qualitative.value_match,fail,,,40,40 row(s) differ in at least one value (0.00% match rate); most affected: amount (40)
    "#);
}

#[test]
fn junit_has_a_suite_for_each_pair_and_a_case_for_each_check() {
    let folder = project(MORE_PAIRS);
    folder.run_suite(ALL);
    let xml = report(&folder, "junit.xml");
    let telling = ["<testsuite", "<failure", "<error", "<system-out", "</failure>"];
    let lines: Vec<_> = xml.lines().filter(|line| telling.iter().any(|tag| line.contains(tag))).collect();
    assert_snapshot!(lines.join("\n"), @r#"
    <testsuites name="nightly" tests="38" failures="4" errors="1" skipped="7" time="…">
      <testsuite name="plans" tests="9" failures="0" errors="0" skipped="3" time="…" timestamp="START">
      <testsuite name="orders" tests="10" failures="4" errors="0" skipped="0" time="…" timestamp="START">
          <failure type="row_count" message="row count mismatch: 1 more rows in source (source 41, target 40)">row count mismatch: 1 more rows in source (source 41, target 40)</failure>
          <failure type="aggregates" message="sum(amount) differs: source 987,600,828.86, target 828.2">sum(amount) differs: source 987,600,828.86, target 828.2</failure>
          <failure type="qualitative.missing_in_target" message="1 row(s) in source are missing in target (0.00% match rate)">1 row(s) in source are missing in target (0.00% match rate)</failure>
          <failure type="qualitative.value_match" message="40 row(s) differ in at least one value (0.00% match rate); most affected: amount (40)">40 row(s) differ in at least one value (0.00% match rate); most affected: amount (40)
    amount: 40 cells: rounded to 2 places</failure>
      <testsuite name="broken" tests="10" failures="0" errors="1" skipped="4" time="…" timestamp="START">
          <error type="aggregates" message="`absent` is not among the columns that are checked on both sides; the columns are id, plan">`absent` is not among the columns that are checked on both sides; the columns are id, plan</error>
      <testsuite name="partial" tests="9" failures="0" errors="0" skipped="0" time="…" timestamp="START">
          <system-out>warning: no row is missing in target; row_limit stopped the comparison after 1 row of the source</system-out>
          <system-out>warning: no row is missing in source; row_limit stopped the comparison after 1 row of the source</system-out>
          <system-out>warning: no value differs in 1 matched row; row_limit stopped the comparison after 1 row of the source</system-out>
    "#);
}

#[test]
fn a_name_stays_text_in_every_format() {
    let folder = project("  - {name: \"=1+1 <b>&\\\"|\\e[31m\", source: orders}\n");
    let run = folder.run_suite(ALL);
    assert!(run.stdout.contains(r#"=1+1 <b>&"|\u{1b}[31m"#), "{run:#?}");
    for (name, expected) in [
        ("report.html", r"=1+1 &lt;b&gt;&amp;&quot;|\u{1b}[31m"),
        ("junit.xml", r#"name="=1+1 &lt;b&gt;&amp;&quot;|\u{1b}[31m""#),
        ("report.md", r#"| `=1+1 <b>&"\|\u{1b}[31m` |"#),
        ("report.csv", r#","'=1+1 <b>&""|"#),
    ] {
        assert!(report(&folder, name).contains(expected), "{name}");
    }
    assert!(!folder.read("tieout-reports/index.html").contains("<b>&"));
}

#[test]
fn hidden_values_and_secrets_are_in_no_output() {
    let server = Server::start(|_| response(500, "hunter2"));
    let outputs = |show_values: bool| {
        let folder = project(&format!(
            "report: {{show_values: {show_values}}}
notifications:
  - {{type: slack, webhook_url: '{0}/hunter2'}}
  - {{type: teams, webhook_url: '{0}/t?sig=hunter2'}}
  - {{type: webhook, url: '{0}/w', headers: {{X-Key: hunter2}}}}
  - {{type: console}}
  - {{type: file, path: tieout-reports/log}}",
            server.url
        ));
        let run = folder.run_suite(ALL);
        let id = &folder.runs()[0];
        let own = folder.list(&format!("tieout-reports/{id}")).into_iter().map(|name| format!("{id}/{name}"));
        let files = own.chain(["latest.html", "index.html", "log"].map(String::from));
        let mut all: Vec<_> = files.map(|name| folder.read(&format!("tieout-reports/{name}"))).collect();
        all.extend(
            server.requests().iter().map(|request| request.body.to_string()).chain([run.stdout, run.stderr]),
        );
        assert_eq!(all.len(), 14);
        // The random parts could hold the digits by chance.
        all.concat().replace(id, "").replace(folder.path("").to_str().unwrap(), "")
    };
    let (shown, hidden) = (outputs(true), outputs(false));
    assert!(!shown.contains("hunter2") && !hidden.contains("hunter2"));
    for value in PRIVATE {
        assert_eq!((shown.contains(value), hidden.contains(value)), (true, false), "{value}");
    }
}
