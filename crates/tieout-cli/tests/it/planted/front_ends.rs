//! Each way in. Besides the diff that it carries, a front end's own verdict and figures must be right.

use serde_json::{Value, json};

use super::defects::Case;
use super::stores::database;
use super::{cases, sorted};
use crate::mcp::Client;
use crate::serve::{self, Server};
use crate::support::databases::{Db, Engine};
use crate::support::{Folder, Run, file, items, subcommand, text};

fn small_cases() -> Vec<Case> {
    cases(40..80)
}

/// Runs a subcommand on a case's two files.
fn run(case: &Case, name: &str, flags: &[&str]) -> Run {
    let [a, b] = case.any_files();
    let folder = Folder::with([a.clone(), b.clone()]);
    subcommand(&folder.path(""), name).args([a.0, b.0]).args(flags).output().unwrap().into()
}

/// The table in PostgreSQL, and its copies in MariaDB.
fn migration(cases: &[Case]) -> [Db; 2] {
    [Engine::Postgres, Engine::MariaDb].map(|engine| database(engine, cases))
}

#[test]
fn diff() {
    for case in small_cases() {
        let run = run(&case, "diff", &["--key", "id", "--json"]);
        case.check(&run.json());
        assert_eq!(run.code, Some(case.either(0, 1)), "{case}");
    }
}

#[test]
fn compare() {
    for case in small_cases() {
        let report = run(&case, "compare", &["--key", "id", "--json"]).json();
        case.check(&report["diff"]);
        let alarms: Vec<_> =
            items(&report["anomalies"]).filter(|anomaly| anomaly["layer"] == "referential").collect();
        assert_eq!(alarms.is_empty(), case.is_faithful(), "{case}: {:#}", report["anomalies"]);
    }
}

#[test]
fn delta() {
    for case in small_cases() {
        let (folder, planted) = (Folder::with(case.csv_files()), &case.planted);
        let mut command = subcommand(&folder.path(""), "delta");
        let report =
            Run::from(command.args(["a.csv", "b.csv", "-k", "id", "--json"]).output().unwrap()).json();
        let keys = |kind: &str| {
            let reader =
                csv::ReaderBuilder::new().has_headers(false).from_path(folder.path(&format!("b.csv.{kind}")));
            sorted(reader.unwrap().records().map(|record| record.unwrap()[0].to_owned()))
        };
        // To a delta, an empty key is a key like any other.
        let inserted = [vec![String::new(); planted.null_keys], planted.extra.clone()].concat();
        let expected = [&inserted, &planted.lost, &planted.changed, &planted.changed].map(Vec::clone);
        assert_eq!(["insert", "delete", "chgold", "chgnew"].map(keys), expected, "{case}");
        assert_eq!(keys("same").len(), case.a.len() - planted.lost.len() - planted.changed.len(), "{case}");
        assert_eq!(report["new"]["duplicates"], planted.repeated.len(), "{case}");
    }
}

/// A suite has a pair for each case.
#[track_caller]
fn check_suite(cases: &[Case], report: &Value) {
    assert_eq!(items(&report["pairs"]).count(), cases.len(), "{report:#}");
    for (case, pair) in cases.iter().zip(items(&report["pairs"])) {
        case.check(&pair["diff"]);
        assert_eq!(pair["status"], case.either("pass", "fail"), "{case}: {:#}", pair["checks"]);
    }
}

#[test]
fn a_suite() {
    let cases = small_cases();
    let [source, target] = migration(&cases);
    let pair = |number| json!({"source": "a", "target": format!("b{number}"), "keys": "id"});
    let config = json!({
        "connections": {"source": source.url, "target": target.url},
        "quantitative": {"aggregates": [{"column": "amount", "functions": ["sum", "min", "max"]}]},
        "qualitative": {"enabled": true},
        "pairs": (0..cases.len()).map(pair).collect::<Value>(),
    });
    let run = Folder::with([file("tieout.yml", config.to_string())]).run_suite("--json --format json");
    check_suite(&cases, &run.json());
    assert_eq!(run.code, Some(1));
}

#[test]
fn the_job_api() {
    let cases = small_cases();
    let [source, target] = migration(&cases);
    let folder = serve::project(&[&source.url, &target.url], []);
    let server = Server::of(&folder);
    for (number, case) in cases.iter().enumerate() {
        let results = server.diff(json!({"data_source2_id": 2, "table2": [format!("b{number}")]}));
        let (planted, pks) = (&case.planted, &results["pks"]);
        let found = json!([
            pks["exclusives"],
            pks["dupes"],
            pks["nulls"],
            results["values"]["rows_with_differences"]
        ]);
        let exclusives = [planted.lost.len(), planted.extra.len()];
        let expected = json!([
            exclusives,
            [0, 2 * planted.repeated.len()],
            [0, planted.null_keys],
            planted.changed.len()
        ]);
        assert_eq!(found, expected, "{case}");
        let columns =
            items(&results["values"]["columns_diff_stats"]).filter(|column| column["values_different"] != 0);
        assert_eq!(sorted(columns.map(|column| text(&column["column_name"]))), planted.columns, "{case}");
        assert_eq!(results["verdict"], case.either("same", "different"), "{case}");
        assert_eq!(results["result"] == "identical", case.is_faithful(), "{case}");
    }
}

/// The JSON report that the page offers at the end of a run.
#[track_caller]
fn download(server: &Server, route: &str, content_type: &str, body: &[u8]) -> Value {
    let reply = server.send(&format!("POST {route}"), &[&format!("Content-Type: {content_type}")], body);
    let last: Value =
        serde_json::from_str(reply.text.lines().rfind(|line| line.starts_with('{')).unwrap()).unwrap();
    let report = items(&last["result"]["downloads"]).find(|download| download["label"] == "JSON");
    serde_json::from_str(text(&report.unwrap_or_else(|| panic!("{last}"))["text"])).unwrap()
}

#[test]
fn the_web_ui_on_files() {
    let folder = serve::project(&[], []);
    let server = Server::of(&folder);
    for case in small_cases() {
        let mut form = Vec::new();
        let [a, b] =
            case.any_files().map(|(name, bytes)| (format!("\"{}\"; filename=\"{name}\"", &name[..1]), bytes));
        for (field, bytes) in [a, b, file("flags", r#"["--key=id"]"#)] {
            let head = format!("--BOUNDARY\r\nContent-Disposition: form-data; name={field}\r\n\r\n");
            form.extend([head.as_bytes(), &bytes, b"\r\n"].concat());
        }
        form.extend(b"--BOUNDARY--\r\n");
        case.check(&download(&server, "/ui/diff", "multipart/form-data; boundary=BOUNDARY", &form));
    }
}

#[test]
fn the_web_ui_on_databases() {
    let cases = small_cases();
    let [source, target] = migration(&cases);
    let pair = |number| {
        let [a, b] = ["a", &format!("b{number}")].map(|table| json!({"table": table, "filter": ""}));
        json!({"name": b["table"], "a": a, "b": b, "keys": ["id"], "exclude": [], "map": []})
    };
    let plan = json!({
        "a": {"given": {"url": source.url}},
        "b": {"given": {"url": target.url}},
        "pairs": (0..cases.len()).map(pair).collect::<Value>(),
        "rules": {"enabled": true, "trim_strings": true, "case_insensitive_values": false, "null_equals_empty": false},
    });
    let folder = serve::project(&[], []);
    let report = download(&Server::of(&folder), "/ui/suite", "application/json", plan.to_string().as_bytes());
    check_suite(&cases, &report);
}

#[test]
fn mcp() {
    let folder = Folder::with([]);
    let mut client = Client::start(&folder, "");
    for case in small_cases() {
        let [a, b] = case.any_files().map(|(name, bytes)| {
            std::fs::write(folder.path(&name), bytes).unwrap();
            name
        });
        case.check(&client.call("diff", json!({"a": a, "b": b, "keys": ["id"]})));
    }
}
