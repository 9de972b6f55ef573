//! Reading the config: variables, YAML's corners, and errors that say where.

use std::path::Path;

use insta::assert_snapshot;
use serde_json::json;
use tieout::suite::Suite;

use super::{pairs, run, tieout, with_config};
use crate::support::{Folder, file};

const CONNECTIONS: &str = "connections: {source: 'postgres://h/a', target: 'mysql://h/b'}\n";

fn parse(text: &str) -> tieout::Result<Suite> {
    let lookup = |name: &str| {
        let known = [("PORT", "6543"), ("ODD", "a#b: 'c\" ${PORT}"), ("EMPTY", "")];
        known.iter().find(|(known, _)| *known == name).map(|(_, value)| (*value).to_owned())
    };
    Suite::parse(text, Path::new("conf/suite.yml"), &lookup, &|_| Ok(()))
}

fn error(text: &str) -> String {
    parse(&format!("{CONNECTIONS}{text}")).unwrap_err().to_string()
}

#[test]
fn variables_are_filled_in_after_parsing_and_only_once() {
    let suite = parse(
        "# ${IN_A_COMMENT}
         name: $${PORT} ${EMPTY:-fallback} ${UNSET:-a b}${EMPTY}.
         connections:
           one: {driver: PostgreSQL, host: db-${PORT}, port: ${PORT}, username: me, password: ${ODD}, id: 7}
           two: {driver: sql, url: 'mysql+pymysql://me:pw@h:1/shop?a=b', port: 2, password: 007, options: {c: 1}}"
            .replace("\n         ", "\n")
            .as_str(),
    )
    .unwrap();
    assert_eq!(suite.name, "${PORT} fallback a b.");
    let [one, two] = [0, 1].map(|index| &suite.connections[index].connection);
    assert_eq!((one.to_string().as_str(), suite.connections[0].id), ("postgres://me@db-6543:6543", Some(7)));
    assert_eq!([one.password.as_deref(), two.password.as_deref()], [Some("a#b: 'c\" ${PORT}"), Some("007")]);
    assert_eq!(
        (two.to_string().as_str(), json!(two.options)),
        ("mysql://me@h:2/shop", json!({"a": "b", "c": "1"}))
    );
}

#[test]
fn each_drivers_keys_find_their_place() {
    let connection = |keys: &str| {
        let connection =
            parse(&format!("connections: {{it: {{{keys}}}}}")).unwrap().connections.remove(0).connection;
        json!([connection.database, connection.schema, connection.options])
    };
    assert_eq!(
        connection("driver: csv, directory: in, delimiter: ';'"),
        json!(["conf/in", null, {"delimiter": ";"}])
    );
    assert_eq!(connection("driver: sqlite, database: /x.db"), json!(["/x.db", null, {}]));
    assert_eq!(connection("driver: oracle, service_name: ORCL"), json!(["ORCL", null, {}]));
    assert_eq!(
        connection("driver: mssql, encrypt: yes, odbc_driver: any"),
        json!([null, null, {"encrypt": "yes"}])
    );
    assert_eq!(
        connection("driver: bigquery, project: p, dataset: d, credentials_path: key.json"),
        json!(["p", "d", {"credentials_path": "conf/key.json"}])
    );
}

#[test]
fn errors_name_the_line_the_key_and_the_nearest_name() {
    let errors = [
        "name: ${ONE}\npairs: [{source: '${TWO}', target: ${ONE}}]",
        "version: 2",
        "pairs:\n  - source: t\n    target: {connection: taget}",
        "pairs:\n  - source: t\n    quantitative:\n      aggregates:\n        - {column: a, functions: [sum, avrg]}",
        "defaults:\n  qualitative: {enabled: perhaps}",
        "tolerance: {row_count_pct: -1}",
        "tolerance: {min_match_rate: 101}\npairs: {source: t}",
        "pairs:\n  - {name: x, source: t}\n  - {name: x, source: u}",
        "pairs:\n  - {source: t, sources: [u, v]}",
        "pairs:\n  - source_query: select 1",
        "discovery:\n  - target_table_template: '{tabel}'",
        "notifications:\n  - type: slack",
        "pairs: [{source: t}",
    ];
    assert_snapshot!(errors.map(error).join("\n"), @r"
    the variables ONE, TWO are not set
      in: conf/suite.yml, line 2
      help: set each in the environment, or give it a fallback: ${NAME:-text}
    this tieout reads only version 1 of the config
      in: conf/suite.yml, line 2, key `version`
      help: write `version: 1`
    there is no connection named `taget`
      in: conf/suite.yml, line 4, key `pairs[0].target.connection`
      help: the closest name is `target`
    `avrg` is not one of sum, min, max, avg, count
      in: conf/suite.yml, line 6, key `pairs[0].quantitative.aggregates[0].functions[1]`
      help: the closest name is `avg`
    the value must be true or false
      in: conf/suite.yml, line 3, key `defaults.qualitative.enabled`
      help: check the value and its indentation
    the value must be a number, not below 0
      in: conf/suite.yml, line 2, key `tolerance.row_count_pct`
    the match rate is above 100
      in: conf/suite.yml, line 2, key `tolerance.min_match_rate`
      help: give a percentage, such as 99.5
    two pairs are named `x`
      in: conf/suite.yml, line 4, key `pairs[1].name`
      help: give each its own name
    a pair has `source` or `sources`, not both
      in: conf/suite.yml, line 3, key `pairs[0].sources`
      help: keep one
    the target names no table, query or file
      in: conf/suite.yml, line 3, key `pairs[0].target`
      help: add `target: schema.table`, `target_query` or `target: {path: FILE}`
    the template has an unknown placeholder
      in: conf/suite.yml, line 3, key `discovery[0].target_table_template`
      help: use {table} and {schema}
    a notification of type slack needs `webhook_url`
      in: conf/suite.yml, line 3, key `notifications[0].webhook_url`
    the config is not valid: unclosed bracket '['
      in: conf/suite.yml, line 2
      help: check the indentation, quotes and brackets there
    ");
}

#[test]
fn the_guard_refuses_at_load_time() {
    let errors = [
        "pairs: {source: 't; drop table t'}",
        "pairs: {source: t, filter: 'a = 1 -- b'}",
        "pairs: {source: t, target_filter: 'a) or (b'}",
        "pairs: {source: t, target_query: 'delete from t'}",
        "pairs: {source: {query: 'select 1; select 2'}, target: t}",
    ];
    assert_snapshot!(errors.map(|text| error(text).lines().take(2).collect::<String>()).join("\n"), @r"
    the table name was refused: it holds SQL  in: conf/suite.yml, line 2, key `pairs[0].source.table`; the table name, line 1, character 2
    the filter was refused: it holds a comment  in: conf/suite.yml, line 2, key `pairs[0].filter`; the filter, line 1, character 7
    the filter was refused: it closes a bracket that it did not open  in: conf/suite.yml, line 2, key `pairs[0].target_filter`; the filter, line 1, character 2
    the query was refused: it holds DELETE; if that is a name, quote it  in: conf/suite.yml, line 2, key `pairs[0].target_query`; the query, line 1, character 1
    the query was refused: it holds more than one statement  in: conf/suite.yml, line 2, key `pairs[0].source.query`; the query, line 1, character 9
    ");
    assert!(
        parse(&format!("{CONNECTIONS}pairs: {{source: t, filter: \"updated_at > 0 and a = 'drop'\"}}"))
            .is_ok()
    );
}

#[test]
fn an_error_never_quotes_a_password() {
    for keys in [
        "url: 'postgres://me:hunter2/x'",
        "url: 'nope://me:hunter2@h'",
        "driver: mysql, port: hunter2",
        "password: [hunter2]",
    ] {
        assert!(
            !parse(&format!("connections: {{it: {{{keys}}}}}")).unwrap_err().to_string().contains("hunter2"),
            "{keys}"
        );
    }
}

#[test]
fn aliases_cannot_make_a_file_endless() {
    let many = |item: &str| vec![item; 200].join(",");
    let text = format!(
        "x-f: &f [{}]\nx-a: &a {{column: c, functions: *f}}\nx-p: &p {{source: t, quantitative: {{aggregates: [{}]}}}}\npairs: [{}]",
        many("sum"),
        many("*a"),
        many("*p")
    );
    assert!(error(&text).starts_with("the size of a config with its aliases written out is over the limit"));
}

#[test]
fn unknown_keys_are_warned_of_once_and_listed_in_the_report() {
    let config = "qualitative: {enabld: true}\npairs:\n  - {source: a.csv, target: a.csv, key: id}\n  - {source: a.csv, target: a.csv}";
    let run = run(config, [file("a.csv", "id\n1\n")]);
    assert_snapshot!(run.stderr, @r"
    warning: tieout.yml, line 1: the unknown key `qualitative.enabld` is ignored; the closest name is `enabled`
    warning: tieout.yml, line 3: the unknown key `pairs[0].key` is ignored; the closest name is `keys`
    ");
    assert_eq!(run.json()["warnings"].as_array().unwrap().len(), 2);
    assert_eq!(pairs(&run), ["pass a.csv -> a.csv", "pass a.csv -> a.csv (2)"]);
}

#[test]
fn settings_merge_key_by_key_and_the_innermost_wins() {
    let config = "x-one: &one {source: a.csv}
x-two: &two {target: a.csv, source: b.csv}
tolerance: {row_count_abs: 1, row_count_pct: 1, aggregate_abs: 1e-3}
defaults: {tolerance: {row_count_pct: 2, aggregate_pct: 2}, exclude_columns: x}
pairs: [{<<: [*one, *two], tolerance: {aggregate_pct: 3}, exclude_columns: y, filter: id > 0, source_filter: id < 9}]";
    let report = run(config, [file("a.csv", "id\n1\n")]).json();
    let settings = &report["pairs"][0]["settings"];
    let merged = ["row_count_abs", "row_count_pct", "aggregate_abs", "aggregate_pct"]
        .map(|key| &settings["tolerance"][key]);
    assert_eq!(merged, ["1", "2", "0.001", "3"]);
    assert_eq!(settings["exclude_columns"], json!(["x", "y"]));
    assert_eq!(
        [&settings["sources"][0]["filter"], &settings["target"]["filter"]],
        ["(id > 0) AND (id < 9)", "id > 0"]
    );
    assert_eq!(report["warnings"], json!([]));
}

#[test]
fn paths_start_at_the_file_and_its_name_chooses_the_output_folder() {
    let config = "pairs: {source: a.csv, target: a.csv}";
    let folder = Folder::with([
        file("reconflow.yml", config),
        file("a.csv", "id\n1\n"),
        file("sub/x.yml", config),
        file("sub/a.csv", "b\n"),
    ]);
    assert_eq!(tieout(&folder, "run --json", &[]).json()["name"], "reconflow");
    assert_eq!(
        tieout(&folder, "run -c sub/x.yml --json", &[]).json()["pairs"][0]["checks"][1]["source_value"],
        0
    );
    assert!(
        folder.path("reconflow-reports/latest.html").exists()
            && folder.path("sub/tieout-reports/latest.html").exists()
    );
    std::fs::write(folder.path("tieout.yml"), config).unwrap();
    assert_eq!(tieout(&folder, "run --json", &[]).json()["name"], "tieout");
}

#[test]
fn a_missing_driver_or_an_empty_suite_is_not_valid() {
    let folder = with_config(
        "connections: {old: {driver: postgress}}\npairs: {source: a.csv, target: a.csv}",
        [file("a.csv", "id\n")],
    );
    let run = tieout(&folder, "validate --no-connect", &[]);
    assert_eq!((run.code, run.stdout.as_str()), (Some(2), "failed: old\n"));
    assert!(run.stderr.contains("the closest name is `postgres`"), "{}", run.stderr);
    assert!(tieout(&with_config(CONNECTIONS, []), "run", &[]).error().contains("the suite has no pairs"));
    assert!(tieout(&Folder::with([]), "run", &[]).error().contains("no tieout.yml or reconflow.yml"));
}
