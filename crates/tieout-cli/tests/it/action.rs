//! The GitHub Action's script, given its inputs as `action.yml` gives them.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::Value;

use crate::support::{Folder, Run, file, items, tests_folder, text};

struct Step {
    run: Run,
    summary: String,
    outputs: BTreeMap<String, String>,
}

fn action() -> Value {
    serde_saphyr::from_str(&std::fs::read_to_string(tests_folder().join("../../../action.yml")).unwrap())
        .unwrap()
}

fn gate(folder: &Folder, inputs: &[(&str, &str)]) -> Step {
    let action = action();
    let step = items(&action["runs"]["steps"]).find(|step| step["id"] == "gate").unwrap();
    let mut bash = Command::new("bash");
    bash.current_dir(folder.path("")).args(["-e", "-c", text(&step["run"])]);
    for (variable, expression) in step["env"].as_object().unwrap() {
        let (_, name) = text(expression).split_once("inputs.").unwrap();
        let name = name.split(' ').next().unwrap();
        let given = inputs.iter().find(|input| input.0 == name).map(|input| input.1);
        let built = (name == "binary").then_some(env!("CARGO_BIN_EXE_tieout"));
        bash.env(
            variable,
            given.or(built).or(action["inputs"][name]["default"].as_str()).unwrap_or_default(),
        );
    }
    bash.env("GITHUB_ACTION_PATH", tests_folder().join("../../..")).env("RUNNER_TEMP", folder.path(""));
    for name in ["GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT"] {
        std::fs::write(folder.path(name), "").unwrap();
        bash.env(name, folder.path(name));
    }
    let run = bash.output().unwrap().into();
    let outputs = folder.read("GITHUB_OUTPUT");
    let outputs = outputs.lines().map(|line| line.split_once('=').unwrap());
    let outputs = outputs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    Step { run, summary: folder.read("GITHUB_STEP_SUMMARY"), outputs }
}

impl Step {
    #[track_caller]
    fn check(&self, code: i32, result: &str, in_summary: &str) {
        assert_eq!((self.run.code, &*self.outputs["result"]), (Some(code), result), "{:#?}", self.run);
        assert!(self.summary.contains(in_summary), "{}", self.summary);
    }
}

const FILES: [(&str, &str); 3] = [("a", "a.csv"), ("b", "b.csv"), ("key", "id")];

fn with<'a>(more: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
    [more, &FILES].concat()
}

#[test]
fn a_diff_gates_the_job_and_writes_the_summary() {
    let folder = Folder::of_csv("id,unit price\n1,2.50\n2,3\n", "id,unit price\n1,2.51\n2,4\n");
    let step = gate(&folder, &FILES);
    step.check(1, "failed", "DIFFERENT");
    assert!(std::path::Path::new(&step.outputs["reports"]).join("report.html").is_file());
    let flags = "--tolerance unit price=0.01\r\n\n  --where id < 2\n--no-trim\n";
    gate(&folder, &with(&[("flags", flags)])).check(0, "passed", "SAME");
}

#[test]
fn compare_is_gated_on_critical_findings_unless_told_otherwise() {
    let lost = Folder::of_csv("id,v\n1,x\n2,y\n", "id,v\n1,x\n");
    gate(&lost, &with(&[("command", "compare")])).check(1, "failed", "CRITICAL");
    let changed = Folder::of_csv("id,v\n1,x\n2,y\n", "id,v\n1,x\n2,z\n");
    gate(&changed, &with(&[("command", "compare")])).check(0, "passed", "WARNING");
    gate(&changed, &with(&[("command", "compare"), ("fail-on", "warning")])).check(1, "failed", "WARNING");
}

#[test]
fn a_suite_gates_the_job() {
    let config = tests_folder().join("../../../examples/quickstart/tieout.yml");
    let folder = Folder::with([]);
    let step = gate(&folder, &[("command", "run"), ("config", config.to_str().unwrap())]);
    step.check(1, "failed", "FAILED");
    assert!(std::path::Path::new(&step.outputs["reports"]).join("junit.xml").is_file());
}

#[test]
fn a_run_that_compared_nothing_never_passes() {
    let folder = Folder::of_csv("id\n1\n", "id\n1\n");
    gate(&folder, &with(&[("b", "absent.csv")])).check(2, "error", "absent.csv");
    gate(&folder, &with(&[("flags", "--help")])).check(2, "error", "no report");
    gate(&folder, &with(&[("command", "version")])).check(2, "error", "diff, compare or run");
    gate(&folder, &with(&[("binary", "./absent")])).check(2, "error", "absent");
    gate(&folder, &[("a", "a.csv")]).check(2, "error", "needs the inputs");
}

#[test]
fn inputs_and_data_stay_text() {
    assert!(items(&action()["runs"]["steps"]).all(|step| !text(&step["run"]).contains("${{")));

    let name = "-$(touch ran) `touch ran`; \"it's\".csv";
    let folder = Folder::with([file(name, "id,v\n1,x\n"), file("b.csv", "id,v\n1,##[error]\n")]);
    let step = gate(&folder, &with(&[("a", name), ("flags", "--null-value $(touch ran)")]));
    step.check(1, "failed", "DIFFERENT");
    assert!(!folder.path("ran").exists());
    // The runner obeys commands in a step's output, except between these two lines.
    let (token, rest) = step.run.stdout.strip_prefix("::stop-commands::").unwrap().split_once('\n').unwrap();
    assert!(rest.split_once(&format!("::{token}::\n")).unwrap().0.contains("##[error]"));
}

#[test]
fn a_summary_is_cut_to_what_github_takes() {
    let rows =
        |value: &str| (0..12_000).fold("id,v\n".to_owned(), |rows, id| rows + &format!("{id},{value}{id}\n"));
    let folder = Folder::of_csv(&rows(&"a".repeat(50)), &rows(&"b".repeat(50)));
    let step = gate(&folder, &with(&[("flags", "--samples 12000")]));
    step.check(1, "failed", "cut short");
    assert!(step.summary.len() < 1024 * 1024);
}
