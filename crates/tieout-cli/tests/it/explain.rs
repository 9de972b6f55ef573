//! `compare --explain`, against a server of the test's own. Every setting names that server.

use std::fs;
use std::process::Command;

use serde_json::{Map, Value, json};

use crate::support::server::{Request, Server, response};
use crate::support::{Folder, Run, items, text};

const KEY: &str = "sk-never-shown";

type Settings = Vec<(&'static str, String)>;

fn compatible(server: &Server) -> Settings {
    vec![
        ("TIEOUT_EXPLAIN_BASE_URL", format!("{}/v1", server.url)),
        ("TIEOUT_EXPLAIN_MODEL", "small".into()),
        ("TIEOUT_EXPLAIN_API_KEY", KEY.into()),
    ]
}

fn portkey(server: &Server) -> Settings {
    vec![
        ("PORTKEY_PROXY", format!("{}/v1", server.url)),
        ("PORTKEY_API_KEY", KEY.into()),
        ("PORTKEY_PROMPT_EXPLAIN_ID", "pp-explain-1".into()),
    ]
}

fn with(mut settings: Settings, name: &'static str, value: &str) -> Settings {
    settings.push((name, value.into()));
    settings
}

/// A pair with serious findings in three layers. Every cell holds `zq`, `7731` or `1987`.
fn pair() -> Folder {
    let a = (0..400).map(|n| {
        let (tier, month, day) = (["zq-gold", "zq-iron"][n % 2], n / 28 % 12 + 1, n % 28 + 1);
        format!("zq{n:03},{tier},7731{}.25,1987-{month:02}-{day:02},zq note {n},zq\n", n % 10)
    });
    let b = (0..300).chain([5, 900]).map(|n| {
        let (tier, month, day) = (["zq-gold", "zq-tin", "zq-lead"][n % 3], n / 28 % 3 * 4 + 1, n % 28 + 1);
        let note = if n % 2 == 0 { format!("zq note {n}") } else { String::new() };
        format!("zq{n:03},{tier},7731{}25,1987-{month:02}-{day:02},{note}\n", n % 10)
    });
    Folder::of_csv(
        &format!("id,tier,amount,day,note,dropped\n{}", a.collect::<String>()),
        &format!("id,tier,amount,day,note\n{}", b.collect::<String>()),
    )
}

fn compare(folder: &Folder, flags: &str, settings: &Settings) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tieout"));
    // A developer's own settings would send the findings to a real service.
    for (name, _) in std::env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if upper.starts_with("PORTKEY_") || upper.starts_with("TIEOUT_EXPLAIN_") || upper.ends_with("_PROXY")
        {
            command.env_remove(name);
        }
    }
    command.current_dir(folder.path("")).envs(settings.iter().cloned());
    command.args("compare a.csv b.csv --key id --fail-on-critical".split(' ')).args(flags.split_whitespace());
    let run = Run::from(command.output().unwrap());
    assert!(!run.stdout.contains(KEY) && !run.stderr.contains(KEY), "{run:#?}");
    run
}

/// Runs with `--explain`, and checks that only explanations and remedies came of it.
#[track_caller]
fn explain(folder: &Folder, flags: &str, settings: &Settings) -> Run {
    let graded = |run: &Run| {
        let mut report = run.json();
        for anomaly in report["anomalies"].as_array_mut().unwrap() {
            (anomaly["explanation"], anomaly["remedy"]) = (Value::Null, Value::Null);
        }
        (run.code, ["anomalies", "summary", "worst", "columns"].map(|name| report[name].take()))
    };
    let run = compare(folder, &format!("--json --explain {flags}"), settings);
    assert_eq!(graded(&run), graded(&compare(folder, &format!("--json {flags}"), &Vec::new())));
    run
}

fn findings(request: &Request) -> Vec<Value> {
    let body = &request.body;
    let array = body["variables"]["anomalies_json"].as_str().or(body["messages"][1]["content"].as_str());
    serde_json::from_str(array.unwrap()).unwrap()
}

fn subject(finding: &Value) -> String {
    format!("{} of {}", text(&finding["check"]), text(&finding["column"]))
}

fn is_serious(finding: &Value) -> bool {
    matches!(text(&finding["severity"]), "critical" | "warning")
}

fn answers(request: &Request, answer: impl Fn(&Value) -> Value) -> String {
    let entries = findings(request).into_iter().map(|found| (text(&found["id"]).to_owned(), answer(&found)));
    Value::Object(entries.collect::<Map<_, _>>()).to_string()
}

fn completion(content: &str) -> String {
    response(200, &json!({"choices": [{"message": {"role": "assistant", "content": content}}]}).to_string())
}

fn model(request: &Request) -> String {
    completion(&answers(
        request,
        |found| json!({"explanation": format!("Because {}", subject(found)), "remedy": format!("Mend {}", subject(found))}),
    ))
}

#[track_caller]
fn assert_explained(run: &Run) {
    assert_eq!(run.stderr, "");
    for found in items(&run.json()["anomalies"]) {
        let expected = |verb| json!(is_serious(found).then(|| format!("{verb} {}", subject(found))));
        assert_eq!([&found["explanation"], &found["remedy"]], [&expected("Because"), &expected("Mend")]);
    }
}

/// The layers that have an explanation.
fn explained(run: &Run) -> Vec<String> {
    let report = run.json();
    let explained = items(&report["anomalies"]).filter(|found| found["explanation"].is_string());
    let mut layers: Vec<_> = explained.map(|found| text(&found["layer"]).to_owned()).collect();
    layers.dedup();
    layers
}

/// The reason in the one warning of a run that explained nothing.
#[track_caller]
fn failure(settings: &Settings) -> String {
    let run = explain(&pair(), "--layers schema,referential", settings);
    assert_eq!(
        (run.code, explained(&run), run.stderr.lines().count()),
        (Some(1), vec![], 1),
        "{}",
        run.stderr
    );
    run.stderr.trim_end().strip_prefix("warning: findings were not explained").unwrap().to_owned()
}

#[test]
fn a_compatible_endpoint_gets_one_request_per_layer() {
    let server = Server::start(model);
    let run = explain(&pair(), "", &compatible(&server));
    assert_explained(&run);
    let (report, requests) = (run.json(), server.requests());
    assert!(requests.len() >= 3 && requests.len() == explained(&run).len());
    for request in requests {
        assert_eq!(request.line, "POST /v1/chat/completions");
        assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
        assert_eq!(request.headers["content-type"], "application/json");
        assert_eq!((&request.body["model"], &request.body["stream"]), (&json!("small"), &json!(false)));

        let sent = findings(&request);
        let due = items(&report["anomalies"])
            .filter(|found| is_serious(found) && found["layer"] == sent[0]["layer"]);
        assert_eq!(sent.iter().map(subject).collect::<Vec<_>>(), due.map(subject).collect::<Vec<_>>());
        assert!(sent.iter().all(|found| found["reference"] != ""));
        let ids: Value = sent.iter().map(|found| found["id"].clone()).collect();
        assert_eq!(request.body["response_format"]["json_schema"]["schema"]["required"], ids);
    }
}

#[test]
fn the_key_and_the_schema_are_optional() {
    let server = Server::start(model);
    let settings = with(compatible(&server), "TIEOUT_EXPLAIN_API_KEY", "");
    assert_explained(&explain(&pair(), "", &with(settings, "TIEOUT_EXPLAIN_JSON_SCHEMA", "false")));
    let request = &server.requests()[0];
    assert!(!request.headers.contains_key("authorization") && request.body.get("response_format").is_none());
}

#[test]
fn portkey_gets_the_prompts_variable_and_the_fallback() {
    let server = Server::start(model);
    assert_explained(&explain(&pair(), "", &portkey(&server)));
    for request in server.requests() {
        assert_eq!(request.line, "POST /v1/prompts/pp-explain-1/completions");
        assert_eq!(request.headers["x-portkey-api-key"], KEY);
        assert_eq!(
            request.headers["x-portkey-config"],
            r#"{"strategy":{"mode":"fallback"},"targets":[{"override_params":{"model":"gemini-2.5-flash"}},{"override_params":{"model":"gpt-4o-mini"}}]}"#
        );
        let array = text(&request.body["variables"]["anomalies_json"]);
        assert_eq!(request.body, json!({"variables": {"anomalies_json": array}, "stream": false}));
    }
}

#[test]
fn portkey_needs_no_saved_prompt_if_it_is_told_the_models() {
    let server = Server::start(model);
    let settings = with(portkey(&server), "PORTKEY_PROMPT_EXPLAIN_ID", "");
    assert_eq!(failure(&settings), ": PORTKEY_API_KEY is set, but PORTKEY_PROMPT_EXPLAIN_ID is not");
    for (name, value, sent) in [
        (
            "TIEOUT_EXPLAIN_PORTKEY_MODELS",
            "@x/one, @y/two",
            r#""@x/one"}},{"override_params":{"model":"@y/two""#,
        ),
        ("TIEOUT_EXPLAIN_PORTKEY_CONFIG", "pc-1", "pc-1"),
        ("TIEOUT_EXPLAIN_PORTKEY_CONFIG", "{\n\"provider\": \"@x\"}", r#"{"provider":"@x"}"#),
    ] {
        assert_explained(&explain(&pair(), "--layers schema", &with(settings.clone(), name, value)));
        let request = &server.requests()[0];
        assert_eq!(request.line, "POST /v1/chat/completions");
        assert!(request.headers["x-portkey-config"].contains(sent), "{request:?}");
    }
}

#[test]
fn a_prompt_saved_for_adv_data_comp_still_works() {
    let server = Server::start(|request| {
        response(200, &json!({"text": answers(request, |_| json!("Plainly so."))}).to_string())
    });
    let report = explain(&pair(), "", &portkey(&server)).json();
    for found in items(&report["anomalies"]).filter(|found| is_serious(found)) {
        assert_eq!((text(&found["explanation"]), &found["remedy"]), ("Plainly so.", &Value::Null));
    }
}

#[test]
fn the_documented_prompt_is_the_one_sent() {
    let server = Server::start(model);
    compare(&pair(), "--explain", &compatible(&server));
    let page = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/explain.md")).unwrap();
    let prompt = &server.requests()[0].body["messages"][0];
    assert!(prompt["role"] == "system" && page.contains(text(&prompt["content"])));
}

#[test]
fn cell_values_are_sent_only_when_asked_for() {
    let server = Server::start(model);
    let sent = |flags, settings| {
        assert_explained(&compare(&pair(), &format!("--json --explain {flags}"), settings));
        server.requests().iter().map(|request| request.body.to_string()).collect::<String>()
    };
    for settings in &[compatible(&server), portkey(&server)] {
        let (plain, full) = (sent("", settings), sent("--explain-values", settings));
        for mark in ["zq", "7731", "1987"] {
            assert!(!plain.contains(mark), "{mark} in {plain}");
            assert!(full.contains(mark), "no {mark} in {full}");
        }
        assert!(!sent("--explain-values --no-values", settings).contains("zq"));
    }
}

#[test]
fn nothing_is_sent_without_the_flag_or_without_serious_findings() {
    let server = Server::start(model);
    compare(&pair(), "", &compatible(&server));
    let same = explain(&Folder::of_csv("id\n1\n", "id\n1\n"), "", &compatible(&server));
    assert_eq!((same.code, &*same.stderr, server.requests().len()), (Some(0), "", 0));
}

#[test]
fn no_settings_give_one_warning() {
    assert_eq!(
        failure(&Vec::new()),
        ": set TIEOUT_EXPLAIN_BASE_URL and TIEOUT_EXPLAIN_MODEL, or PORTKEY_API_KEY and PORTKEY_PROMPT_EXPLAIN_ID"
    );
}

#[test]
fn the_environment_outranks_the_dotenv_file() {
    let (server, folder) = (Server::start(model), pair());
    let lines = compatible(&server).into_iter().map(|(name, value)| format!("{name}={value}\n"));
    fs::write(folder.path(".env"), lines.collect::<String>()).unwrap();
    assert_explained(&explain(&folder, "", &with(Vec::new(), "TIEOUT_EXPLAIN_MODEL", "large")));
    let request = &server.requests()[0];
    assert!(request.body["model"] == "large" && request.headers["authorization"].ends_with(KEY));
}

#[test]
fn each_bad_response_gives_one_warning() {
    for (reply, reason) in [
        (response(500, "oops"), "HTTP 500"),
        (response(401, &format!("wrong key {KEY}")), "HTTP 401; check the key"),
        (response(200, "<html>"), "the reply is not JSON"),
        (response(200, &"[".repeat(100_000)), "the reply is not JSON"),
        (response(200, "{}"), "the reply has no message"),
        (completion("I would rather not."), "the model did not answer in the form asked for"),
        (completion(&"x".repeat(2 << 20)), "the reply is over 1 MiB"),
        ("garbage\r\n\r\n".into(), "the reply is not valid HTTP"),
    ] {
        let server = Server::start(move |_| reply.clone());
        assert_eq!(failure(&compatible(&server)), format!(" in: schema, referential ({reason})"));
        assert_eq!(server.requests().len(), 2);
    }
}

#[test]
fn a_server_that_stalls_is_given_up_on() {
    for start in ["", "HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\n{"] {
        let server = Server::start(move |_| start.into());
        let settings = with(portkey(&server), "TIEOUT_EXPLAIN_TIMEOUT", "0.2");
        assert_eq!(failure(&settings), " in: schema, referential (timed out after 0.2 s)");
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Server::start(model);
    for status in [302, 307] {
        let moved =
            format!("HTTP/1.1 {status} X\r\nlocation: {}\r\ncontent-length: 0\r\n\r\n", elsewhere.url);
        let server = Server::start(move |_| moved.clone());
        assert!(failure(&portkey(&server)).contains("redirects are not followed"));
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_local_model_is_not_reached_through_a_proxy() {
    let (server, proxy) = (Server::start(model), Server::start(|_| response(502, "")));
    assert_explained(&explain(&pair(), "", &with(compatible(&server), "ALL_PROXY", &proxy.url)));
}

#[test]
fn a_failed_handshake_does_not_show_the_address() {
    let server = Server::start(model);
    let url = server.url.replace("http://", &format!("https://me:{KEY}@"));
    let reason = failure(&with(compatible(&server), "TIEOUT_EXPLAIN_BASE_URL", &url));
    assert!(reason.contains("connection") && !reason.contains("127.0.0.1"), "{reason}");
}

#[test]
fn a_failed_layer_does_not_stop_the_others() {
    let server = Server::start(|request| {
        if findings(request)[0]["layer"] == "schema" { response(500, "") } else { model(request) }
    });
    let run = explain(&pair(), "--layers schema,statistical,referential", &compatible(&server));
    assert_eq!(run.stderr, "warning: findings were not explained in: schema (HTTP 500)\n");
    assert_eq!(explained(&run), ["statistical", "referential"]);
}

#[test]
fn a_long_list_is_cut_but_keeps_its_critical_findings() {
    let names: String = (0..30).map(|n| format!(",gone{n}")).collect();
    let folder = Folder::of_csv(&format!("id{names},last\n1{},5\n", ",x".repeat(30)), "id,last\n1,five\n");
    let server = Server::start(model);
    let run = explain(&folder, "--layers schema", &compatible(&server));
    assert!(run.stderr.ends_with("findings over the limit of 25)\n"), "{}", run.stderr);
    assert_eq!(findings(&server.requests()[0]).len(), 25);
    for found in items(&run.json()["anomalies"]).filter(|found| found["severity"] == "critical") {
        assert_eq!(found["remedy"], format!("Mend {}", subject(found)));
    }
}

#[test]
fn every_report_shows_the_answer_as_text() {
    let server = Server::start(|request| {
        let explanation = format!("Whyso <script>\u{1b}[2J {KEY}");
        completion(&answers(
            request,
            |_| json!({"explanation": explanation, "remedy": "Mendso", "severity": "info"}),
        ))
    });
    let folder = pair();
    let formats = "--report html --report json --report yaml --report markdown --report csv --report dbt";
    let run = compare(&folder, &format!("--explain {formats} --output-dir out"), &compatible(&server));
    assert_eq!(run.code, Some(1));
    let reports =
        ["html", "json", "yaml", "md", "csv"].map(|ending| folder.read(&format!("out/report.{ending}")));
    for report in reports.iter().chain([&run.stdout]) {
        assert!(report.contains("Whyso") && report.contains("Mendso"), "{report}");
        assert!(!report.contains(KEY) && !report.contains('\u{1b}'), "{report}");
    }
    assert!(!reports[0].contains("Whyso <script>"));
}
