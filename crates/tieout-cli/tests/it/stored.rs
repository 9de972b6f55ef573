//! What earlier releases wrote must still open whole, and their JSON fields must all still be written.
//!
//! `fixtures/formats-1` and `fixtures/state-1` come from the first release. Never write them again:
//! a new version of a format gets a folder of its own.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tieout::suite::{Suite, list_runs, load_run};

use crate::serve::{self, Server};
use crate::support::{File, Folder, Run, file, fixture, items, subcommand, tests_folder};

fn formats() -> PathBuf {
    tests_folder().join("fixtures/formats-1")
}

fn stored(name: &str) -> Value {
    serde_json::from_slice(&fs::read(formats().join(name)).unwrap()).unwrap()
}

/// A copy of the fixtures to run in.
fn project() -> Folder {
    fn files(folder: &Path) -> Vec<File> {
        let read = |path: PathBuf| match fs::read(&path) {
            Ok(bytes) => vec![file(path.strip_prefix(formats()).unwrap().to_str().unwrap(), bytes)],
            Err(_) => files(&path),
        };
        fs::read_dir(folder).unwrap().flat_map(|entry| read(entry.unwrap().path())).collect()
    }
    Folder::with(files(&formats()))
}

/// Runs a command, which must have no warning to give.
#[track_caller]
fn run(folder: &Folder, name: &str, arguments: &str) -> Run {
    let run = Run::from(subcommand(&folder.path(""), name).args(arguments.split(' ')).output().unwrap());
    assert_eq!(run.stderr, "");
    run
}

/// Every value in `json`, with the steps that lead to it.
fn walk(json: &Value, path: &str, visit: &mut impl FnMut(&str, &Value)) {
    visit(path, json);
    items(json).enumerate().for_each(|(at, item)| walk(item, &format!("{path}/{at}"), visit));
    for (name, member) in json.as_object().into_iter().flatten() {
        walk(member, &format!("{path}/{}", name.replace('~', "~0").replace('/', "~1")), visit);
    }
}

/// The values of `old` that `new` lacks or has changed. It may have more fields.
fn lost_values(old: &Value, new: &Value) -> Vec<String> {
    let mut lost = Vec::new();
    walk(old, "", &mut |path, old| {
        let is_kept = match (old, new.pointer(path)) {
            (Value::Object(_), Some(Value::Object(_))) => true,
            (Value::Array(old), Some(Value::Array(new))) => old.len() == new.len(),
            // serde_json may read a float's last digit wrongly.
            (_, Some(new)) if old.is_f64() && new.is_f64() => {
                (old.as_f64().unwrap() - new.as_f64().unwrap()).abs() < 1e-9
            }
            (_, new) => new == Some(old),
        };
        lost.extend((!is_kept).then(|| path.to_owned()));
    });
    lost
}

/// The fields of `old` that `new` lacks, or has only with another type. A list's items count as one.
fn lost_fields(old: &Value, new: &Value) -> Vec<String> {
    let fields = |json| {
        let mut fields = BTreeSet::new();
        walk(json, "", &mut |path, value| {
            let steps = path.split('/').map(|step| if step.parse::<usize>().is_ok() { "*" } else { step });
            let path = steps.collect::<Vec<_>>().join("/");
            let kind = match value {
                Value::Null => None,
                Value::Bool(_) => Some("boolean"),
                Value::Number(number) => Some(if number.is_f64() { "float" } else { "integer" }),
                Value::String(_) => Some("string"),
                Value::Array(_) => Some("list"),
                Value::Object(_) => Some("object"),
            };
            fields.extend(kind.map(|kind| format!("{path}: {kind}")).into_iter().chain([path]));
        });
        fields
    };
    fields(old).difference(&fields(new)).cloned().collect()
}

const NOTHING: [&str; 0] = [];

#[test]
fn a_loss_is_noticed_and_an_addition_is_not() {
    let old = json!({"rows": [{"same": 1, "note": null}], "name": "a"});
    let grown = json!({"rows": [{"same": 1, "note": null, "more": 2}], "name": "a", "also": []});
    assert_eq!([lost_values(&old, &grown), lost_fields(&old, &grown)], [NOTHING; 2]);
    let broken = json!({"rows": [{"same": "1"}], "name": "b"});
    assert_eq!(lost_fields(&old, &broken), ["/rows/*/note", "/rows/*/same: integer"]);
    assert_eq!(lost_values(&old, &broken).len(), 3);
}

const ORDERS: &str = "old/orders.jsonl new/orders.jsonl --samples 1 --json";

#[test]
fn a_diff_opens_and_keeps_its_fields() {
    let old = stored("diff.json");
    let opened: tieout::Report = serde_json::from_value(old.clone()).unwrap();
    assert_eq!(lost_values(&old, &json!(opened)), NOTHING);
    let new = run(&project(), "diff", &format!("{ORDERS} --key id")).json();
    assert_eq!(lost_fields(&old, &new), NOTHING);
    assert_eq!(lost_values(&old["rows"], &new["rows"]), NOTHING);
}

#[test]
fn a_compare_config_runs_and_the_report_keeps_its_fields() {
    let (folder, old) = (project(), stored("compare.json"));
    let run = run(&folder, "compare", &format!("{ORDERS} --config compare.yml"));
    let new: Value = serde_json::from_str(&folder.read("compared/report.json")).unwrap();
    assert_eq!(lost_fields(&old, &new), NOTHING);
    assert_eq!((run.code, &new["diff"]["key"]), (Some(1), &json!(["id"])));
    assert_eq!(new["diff"]["run"]["memory_limit_bytes"], 256 << 20);
    assert!(items(&new["anomalies"]).all(|anomaly| anomaly["severity"] != "suggestion"));
}

#[test]
fn delta_configs_give_the_same_files_and_counts() {
    let (folder, old) = (project(), stored("delta.json"));
    let written =
        || folder.list("delta").into_iter().map(|name| (folder.read(&format!("delta/{name}")), name));
    let before: Vec<_> = written().collect();
    fs::remove_dir_all(folder.path("delta")).unwrap();
    let new = run(&folder, "delta", "--config-fn delta.yml --json").json();
    assert_eq!(lost_fields(&old, &new), NOTHING);
    assert_eq!(written().collect::<Vec<_>>(), before);
    let generated = run(&folder, "delta", "--config-fn delta-generated.json --json").json();
    assert_eq!([&new, &generated].map(|new| lost_values(&old["rows"], &new["rows"])), [NOTHING; 2]);
}

#[test]
fn every_key_of_a_suite_is_still_known() {
    let path = formats().join("every-key.yml");
    let lookup = |name: &str| (name == "SECRET").then(|| "sesame".to_owned());
    let suite = Suite::parse(&fs::read_to_string(&path).unwrap(), &path, &lookup, &|_| Ok(())).unwrap();
    assert_eq!(suite.warnings, NOTHING);
    let counts =
        [suite.connections.len(), suite.pairs.len(), suite.discovery_rules(), suite.notifications.len()];
    assert_eq!(counts, [10, 4, 1, 6]);
}

/// The runs in `reports`, the latest first, and where each has its report. The earlier hides its values.
const RUNS: [(&str, &str); 2] =
    [("20261225-185252-d6c80016", "report.json"), ("20261225-185250-b2738d28", ".tieout-report")];

#[test]
fn stored_runs_open_whole() {
    let reports = formats().join("reports");
    let records = list_runs(&reports).unwrap();
    assert_eq!(records.len(), RUNS.len());
    for ((id, name), record) in RUNS.into_iter().zip(records) {
        assert_eq!(lost_values(&stored(&format!("reports/{id}/.tieout-run")), &json!(record)), NOTHING);
        let report = load_run(&reports, id).unwrap();
        assert_eq!(lost_values(&stored(&format!("reports/{id}/{name}")), &json!(report)), NOTHING);
        assert!(tieout_render::html::suite(&report).unwrap().contains("row_count"));
    }
}

#[test]
fn a_suite_runs_as_it_did_and_joins_its_history() {
    let (folder, (id, name)) = (project(), RUNS[0]);
    let (old, new) =
        (stored(&format!("reports/{id}/{name}")), run(&folder, "run", "-c suite.yml --json").json());
    assert_eq!(lost_fields(&old, &new), NOTHING);
    let outcomes = |report: &Value| {
        let checks = items(&report["pairs"]).flat_map(|pair| items(&pair["checks"]));
        checks.map(|check| format!("{} {}", check["name"], check["status"])).collect::<Vec<_>>()
    };
    assert_eq!(outcomes(&new), outcomes(&old));

    let new_id = new["run_id"].as_str().unwrap();
    let record = serde_json::from_str(&folder.read(&format!("reports/{new_id}/.tieout-run"))).unwrap();
    assert_eq!(lost_fields(&stored(&format!("reports/{id}/.tieout-run")), &record), NOTHING);
    let history = folder.read("reports/index.html");
    assert!([new_id, id, RUNS[1].0].iter().all(|id| history.contains(id)), "{history}");
    assert!(folder.read("reports/latest.html").contains(new_id));
}

/// `serve/jobs.rs` tests that the store can also be added to, and that its unfinished job is run.
#[test]
fn a_job_store_gives_the_replies_that_it_gave() {
    let folder =
        serve::project(&["csv://data"], ["state-1/jobs.sqlite", "state-1/rows/1.sqlite"].map(fixture));
    let server = Server::start(&mut serve::command(&folder, "-c tieout.yml --state-dir state-1"));
    let replies: Value = serde_json::from_slice(&fixture("state-1/replies.json").1).unwrap();
    for (route, old) in replies.as_object().unwrap() {
        assert_eq!(lost_values(old, &server.get(route)), NOTHING, "{route}");
    }
}
