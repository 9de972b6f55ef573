//! `tieout mcp`, spoken to in JSON-RPC. The official client has its turn in tests/slow.

use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::databases::Db;
use crate::support::project::{PAIRS, PRIVATE, project};
use crate::support::server::{Server, response};
use crate::support::{Folder, Run, file, items, subcommand, text};

pub(crate) struct Client {
    server: Child,
    replies: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Client {
    pub(crate) fn start(folder: &Folder, flags: &str) -> Self {
        let mut command = subcommand(&folder.path(""), "mcp");
        let mut server = command.args(flags.split_whitespace()).stdin(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut client = Self { server, replies, last_id: 0 };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(client.ask("initialize", hello)["result"]["serverInfo"]["name"], "tieout");
        client.send(json!({"method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        let mut replies =
            self.replies.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        replies.find(|reply| reply["id"] == id).unwrap()
    }

    fn result(&mut self, tool: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": tool, "arguments": arguments}))["result"].take()
    }

    #[track_caller]
    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut result = self.result(tool, arguments);
        assert_eq!(result["isError"], false, "{result}");
        assert_eq!(
            serde_json::from_str::<Value>(text(&result["content"][0]["text"])).unwrap(),
            result["structuredContent"]
        );
        result["structuredContent"].take()
    }

    #[track_caller]
    fn refused(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.result(tool, arguments);
        assert_eq!(result["isError"], true, "{result}");
        text(&result["content"][0]["text"]).to_owned()
    }
}

/// Closing its input ends the server, which has had nothing to say on standard error.
impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let errors = std::io::read_to_string(self.server.stderr.take().unwrap()).unwrap();
        let code = self.server.wait().unwrap().code();
        assert!(std::thread::panicking() || (code, &*errors) == (Some(0), ""), "{code:?} {errors}");
    }
}

fn names(list: &Value) -> Vec<&str> {
    items(list).map(|item| text(&item["name"])).collect()
}

fn orders() -> Value {
    json!({"a": "old/orders.csv", "b": "new/orders.csv", "keys": ["id"]})
}

#[test]
fn every_tool_is_listed_and_in_the_manual() {
    let mut client = Client::start(&Folder::with([]), "");
    let tools = client.ask("tools/list", json!({}))["result"]["tools"].take();
    let manual = include_str!("../../../../docs/mcp.md");
    assert_eq!(names(&tools).len(), 10);
    for tool in items(&tools) {
        assert!(manual.contains(&format!("| `{}` |", text(&tool["name"]))), "{tool}");
        assert_eq!(tool["annotations"]["readOnlyHint"], tool["name"] != "run_reconciliation");
        for name in tool["inputSchema"]["properties"].as_object().into_iter().flat_map(|all| all.keys()) {
            assert!(manual.contains(&format!("`{name}")), "{name}");
        }
    }
    assert_eq!(client.ask("tools/call", json!({"name": "absent"}))["error"]["code"], -32602);
}

#[test]
fn the_reference_tools_say_what_the_command_and_the_manual_say() {
    let folder = Folder::with([]);
    let mut client = Client::start(&folder, "");
    let drivers = Run::from(subcommand(&folder.path(""), "drivers").arg("--json").output().unwrap()).json();
    assert_eq!(client.call("list_drivers", json!({})), drivers);
    let checks = client.call("describe_checks", json!({}))["checks"].take();
    let served: Vec<_> =
        items(&checks).map(|check| (text(&check["name"]), text(&check["description"]))).collect();
    assert_eq!(served, tieout::suite::check_references().collect::<Vec<_>>());
    assert_eq!(
        names(&client.call("describe_checks", json!({"check": "aggregate.sum(x)"}))["checks"]),
        ["aggregates"]
    );
    assert!(client.refused("describe_checks", json!({"check": "rowcount"})).contains("`row_count`"));
}

#[test]
fn a_suite_is_validated_run_and_explained() {
    let folder = project("colour: red\nreport: {formats: [junit]}");
    let mut client = Client::start(&folder, "");
    let valid = client.call("validate_config", json!({}));
    assert_eq!((&valid["valid"], &valid["pairs"]), (&json!(true), &json!(["plans", "orders"])));
    assert!(text(&valid["warnings"][0]).contains("colour"));
    assert!(items(&client.call("test_connections", json!({}))["connections"]).all(|each| each["ok"] == true));
    assert!(client.refused("get_report", json!({})).contains("run_reconciliation"));

    let first = client.call("run_reconciliation", json!({"only": ["pl*"]}));
    let second = client.call("run_reconciliation", json!({}));
    assert_eq!((&first["status"], &second["status"]), (&json!("pass"), &json!("fail")));
    assert_eq!(second["failures"][0]["check"], "row_count");
    let runs = client.call("list_runs", json!({"limit": 1}));
    assert_eq!(
        (&runs["total"], &runs["runs"][0]["run_id"], &runs["runs"][1]),
        (&json!(2), &second["run_id"], &Value::Null)
    );

    assert_eq!(names(&client.call("get_report", json!({"run_id": first["run_id"]}))["pairs"]), ["plans"]);
    let failures = client.call("get_report", json!({"failures_only": true}));
    assert_eq!((names(&failures["pairs"]), &failures["summary"]), (vec!["orders"], &second["summary"]));
    assert!(items(&failures["pairs"][0]["checks"]).all(|check| check["status"] == "fail"));

    let pair = client.call("explain_pair", json!({"pair": "ORDERS"}));
    assert!(items(&pair["checks"]).all(|check| text(&check["reference"]).len() > 20), "{pair}");
    assert_eq!(pair["diff"]["columns"][1]["causes"][0]["kind"], "rounded");
    assert!(client.refused("explain_pair", json!({"pair": "order"})).contains("`orders`"));
    assert!(client.refused("get_report", json!({"run_id": "../old"})).starts_with("there is no run"));
}

#[test]
fn two_datasets_are_compared_as_the_command_would() {
    let folder = project("");
    let mut client = Client::start(&folder, "");
    let (mut served, mut printed) =
        (client.call("diff", orders()), folder.diff("old/orders.csv new/orders.csv -k id --json").json());
    (served["run"], printed["run"]) = (Value::Null, Value::Null);
    printed["show_values"] = true.into();
    let accept = printed.pointer_mut("/columns/1/causes/0/accept").unwrap();
    assert_eq!(*accept, "--tolerance amount=0.005");
    *accept = r#"{"tolerances":{"amount":"0.005"}}"#.into();
    assert_eq!(served, printed);

    let loosened = json!({"a": "@source", "b": "new/orders.csv", "table": "orders", "keys": ["id"],
        "tolerances": {"amount": "0.005"}, "options_a": {"filter": "id < 100"}});
    assert_eq!(client.call("diff", loosened)["verdict"], "same");
    let pair = client.call(
        "compare_tables",
        json!({"source_table": "orders", "keys": ["id"], "exclude_columns": ["amount"], "rows": true}),
    );
    let failed: Vec<_> = items(&pair["checks"])
        .filter(|check| check["status"] == "fail")
        .map(|check| text(&check["name"]))
        .collect();
    assert_eq!(failed, ["row_count", "qualitative.missing_in_target"]);
    assert!(!folder.path("tieout-reports").exists());
}

#[test]
fn a_bad_call_gets_its_reason_and_the_session_goes_on() {
    let folder = project("");
    fs::write(folder.path("bad.yml"), "pairs: 3").unwrap();
    let mut client = Client::start(&folder, "");
    for (tool, arguments, expected) in [
        ("diff", json!({"a": "old/orders.csv"}), "missing field `b`"),
        ("diff", json!({"a": "x", "b": "y", "key": ["id"]}), "unknown field `key`"),
        ("diff", json!({"a": "-", "b": "new/orders.csv"}), "standard input and pipes cannot be read"),
        ("diff", json!({"a": "old/orders.csv", "b": "new/orders.csv", "keys": ["idd"]}), "`id`"),
        ("run_reconciliation", json!({"notify": "yes"}), "notify: invalid type"),
        ("run_reconciliation", json!({"config_path": "old"}), "the config is not a file"),
        ("test_connections", json!({"connection": "sourc"}), "`source`"),
        (
            "compare_tables",
            json!({"source_table": "t", "source_url": "csv://old", "source_connection": "source"}),
            "not both",
        ),
    ] {
        let reason = client.refused(tool, arguments);
        assert!(reason.contains(expected), "{reason}");
    }
    let invalid = client.call("validate_config", json!({"config_path": "bad.yml"}));
    assert!(invalid["valid"] == false && text(&invalid["errors"][0]).contains("bad.yml"), "{invalid}");
    assert!(
        Run::from(subcommand(&folder.path(""), "mcp").args(["-c", "absent.yml"]).output().unwrap())
            .error()
            .contains("absent.yml")
    );
}

#[test]
fn nothing_notifies_unless_asked() {
    let server = Server::start(|_| response(500, ""));
    let folder = project(&format!("notifications: [{{type: webhook, on: always, url: '{}'}}]", server.url));
    let mut client = Client::start(&folder, "");
    client.call("run_reconciliation", json!({}));
    client.refused("run_reconciliation", json!({"only": ["absent"]}));
    assert_eq!(server.requests().len(), 0);
    let run = client.call("run_reconciliation", json!({"notify": true}));
    assert_eq!(run["notifications"], json!([{"type": "webhook", "sent": false, "error": "HTTP 500"}]));
    assert_eq!(server.requests()[0].body["run_id"], run["run_id"]);
}

#[test]
fn hidden_values_are_in_no_reply_even_from_a_run_that_stored_them() {
    let folder = project("");
    fs::write(folder.path("hidden.yml"), format!("{PAIRS}report: {{show_values: false}}")).unwrap();
    let stored = text(&folder.run_suite("--json").json()["run_id"]).to_owned();
    for (flags, config, shown) in [
        ("", "tieout.yml", true),
        ("--no-values", "tieout.yml", false),
        ("-c hidden.yml", "tieout.yml", false),
        ("", "hidden.yml", false),
    ] {
        let mut client = Client::start(&folder, flags);
        for (tool, mut arguments) in [
            ("diff", orders()),
            ("compare_tables", json!({"source_table": "orders", "keys": ["id"], "rows": true})),
            ("get_report", json!({"run_id": stored})),
            ("explain_pair", json!({"run_id": stored, "pair": "orders"})),
            ("run_reconciliation", json!({})),
        ] {
            arguments["config_path"] = config.into();
            let reply = client.call(tool, arguments).to_string();
            assert_eq!(
                PRIVATE.iter().any(|value| reply.contains(value)),
                shown,
                "{tool} {flags} {config}: {reply}"
            );
        }
    }
}

#[test]
fn no_reply_holds_a_password() {
    let db = Db::postgres("create table t (id int primary key); insert into t values (1)");
    let password = db.url.parse::<tieout::db::Connection>().unwrap().password.unwrap();
    let wrong = db.url.replace(&password, "hunter2");
    let config = format!(
        "connections: {{source: '{0}', target: '{0}', wrong: '{wrong}'}}\npairs: [{{source: t}}]",
        db.url
    );
    let folder = Folder::with([file("tieout.yml", config)]);
    let mut client = Client::start(&folder, "");
    let tested = client.call("test_connections", json!({}));
    assert_eq!(
        items(&tested["connections"]).map(|each| each["ok"] == true).collect::<Vec<_>>(),
        [true, true, false]
    );
    let replies = [
        tested.to_string(),
        client.call("validate_config", json!({})).to_string(),
        client.call("run_reconciliation", json!({})).to_string(),
        client.call("get_report", json!({})).to_string(),
        client.call("diff", json!({"a": db.url, "b": "@target", "table": "t"})).to_string(),
        client.call("compare_tables", json!({"source_table": "t", "source_url": db.url})).to_string(),
        client.refused("compare_tables", json!({"source_table": "t", "source_url": wrong})),
        client.refused("diff", json!({"a": "x", "b": "y", "keys": wrong})),
    ];
    assert_eq!(replies.iter().find(|reply| reply.contains(&password) || reply.contains("hunter2")), None);
}

#[test]
fn a_long_reply_is_cut_and_says_so() {
    let pairs: String = (0..60).map(|n| format!("  - {{name: plans {n}, source: plans}}\n")).collect();
    let folder = project(&format!("{pairs}  - {{name: last, source: absent}}"));
    let mut client = Client::start(&folder, "");
    client.call("run_reconciliation", json!({}));
    let report = client.call("get_report", json!({}));
    assert!(report.to_string().len() <= 50_000);
    assert_eq!(names(&report["pairs"])[..2], ["orders", "last"]);
    assert_eq!(report["summary"]["pairs_total"], 63);
    assert_eq!(
        report["truncated"]["cuts"][0],
        json!({"path": "/pairs", "kept": names(&report["pairs"]).len(), "total": 63})
    );
}

#[test]
fn cancelling_a_call_or_leaving_stops_its_statement() {
    let db = Db::postgres("create table t (id int)");
    let sleepers =
        "select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'";
    let slow = "select length(pg_sleep(600)::text) as id";
    let config = format!(
        "connections: {{source: '{0}', target: '{0}'}}\npairs: [{{source_query: '{slow}', target: t}}]",
        db.url
    );
    let folder = Folder::with([file("tieout.yml", config)]);
    let mut client = Client::start(&folder, "");
    let diff = json!({"name": "diff", "arguments": {"a": "@source", "b": "@target", "table": "t", "options_a": {"query": slow}}});
    for call in [diff.clone(), json!({"name": "run_reconciliation"})] {
        let id = client.request("tools/call", call);
        db.wait_for(sleepers, "1");
        assert_eq!(client.call("list_runs", json!({}))["total"], 0);
        client.send(json!({"method": "notifications/cancelled", "params": {"requestId": id}}));
        db.wait_for(sleepers, "0");
    }
    client.request("tools/call", diff);
    db.wait_for(sleepers, "1");
    drop(client);
    db.wait_for(sleepers, "0");
    assert!(!folder.path("tieout-reports").exists());
}
