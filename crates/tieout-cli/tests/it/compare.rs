//! `compare`, `profile` and `schema`: gates, settings, and the checks on files.

use std::process::Command;

use serde_json::Value;

use crate::support::{Folder, Run, file, items, subcommand, tests_folder, text};

fn tieout(folder: &Folder, arguments: &str) -> Command {
    let mut words = arguments.split_whitespace();
    let mut command = subcommand(&folder.path(""), words.next().unwrap());
    command.args(words).env_remove("ADV_DATA_COMP_MEMORY_THRESHOLD_MB");
    command
}

fn run(folder: &Folder, arguments: &str) -> Run {
    tieout(folder, arguments).output().unwrap().into()
}

fn vendor() -> Folder {
    Folder::with(["jan.parquet", "feb.csv"].map(|name| {
        file(name, std::fs::read(tests_folder().join("../../../examples/vendor").join(name)).unwrap())
    }))
}

/// Each finding as `severity check column`.
fn found(report: &Value) -> Vec<String> {
    items(&report["anomalies"])
        .map(|found| ["severity", "check", "column"].map(|field| text(&found[field])).join(" "))
        .collect()
}

#[test]
fn the_vendor_example() {
    let folder = vendor();
    let ungated = run(&folder, "compare jan.parquet feb.csv --key customer_id --json");
    let expected = [
        "info date-format signup_date",
        "warning null-rate revenue",
        "critical row-count __file__",
        "info range customer_id",
        "info range revenue",
        "critical missing-rows customer_id",
        "warning value-differences revenue",
    ];
    assert_eq!((ungated.code, found(&ungated.json())), (Some(0), expected.map(String::from).to_vec()));
    assert_eq!(ungated.json()["anomalies"][1]["evidence"]["null_rate_b"], 0.137);
    assert_eq!(
        run(&folder, "compare jan.parquet feb.csv --key customer_id --fail-on-critical").code,
        Some(1)
    );
    let itself = run(&folder, "compare feb.csv feb.csv --key customer_id --fail-on suggestion --json");
    assert_eq!((itself.code, found(&itself.json())), (Some(0), Vec::new()));
}

#[test]
fn the_json_keeps_the_original_field_names_in_order() {
    let json = run(&vendor(), "compare jan.parquet feb.csv --json").stdout;
    let names: Vec<_> =
        json.lines().filter_map(|line| line.strip_prefix("  \"")?.split('"').next()).take(8).collect();
    assert_eq!(
        names,
        [
            "comparison_id",
            "file_a",
            "file_b",
            "engine",
            "layers_run",
            "anomalies",
            "summary",
            "runtime_seconds"
        ]
    );
}

#[test]
fn gates_see_what_the_severity_filter_hides() {
    let folder = Folder::of_csv("id,v\n1,x\n", "id,v\n1,y\n");
    let code = |flags| run(&folder, &format!("compare a.csv b.csv -k id {flags}")).code;
    assert_eq!(
        ["", "--fail-on-critical", "--fail-on warning", "--fail-on WARNING --severity critical"].map(code),
        [0, 0, 1, 1].map(Some)
    );
    assert_eq!(
        run(&folder, "compare a.csv b.csv -k id --severity critical --json").json()["summary"]["warning"],
        0
    );
}

#[test]
fn what_cannot_be_checked_is_exit_2() {
    let folder = Folder::with([
        file("a.csv", "id,day\n1,2024-04-03\n"),
        file("b.csv", "id,day\n1,03/04/2024\n"),
        file("c.csv", "id,day\n1,2,3\n4,5\n"),
    ]);
    for (arguments, words) in [
        ("a.csv a.csv --key idd --layers format", "the closest name is `id`"),
        ("a.csv a.csv --layers sizes", "use one of format"),
        ("a.csv a.csv --fuzzy-threshold 80", "from 0 to 1"),
        ("a.csv c.csv --key id", "line 2"),
        ("a.csv missing.csv", "missing.csv"),
    ] {
        let run = run(&folder, &format!("compare {arguments}"));
        assert!(run.error().contains(words), "{run:?}");
    }
    let failed = run(&folder, "compare a.csv b.csv --key id --report json --quiet");
    assert!(
        failed.error().contains("--date-format-b") && folder.read("report.json").contains("layer-failed"),
        "{failed:?}"
    );
}

#[test]
fn a_date_written_as_a_json_string_is_no_type_change() {
    let folder = vendor();
    std::fs::write(folder.path("b.jsonl"), r#"{"customer_id":"10001","signup_date":"2021-03-04"}"#).unwrap();
    let report =
        run(&folder, "compare jan.parquet b.jsonl --layers schema --include signup_date,customer_id --json")
            .json();
    assert_eq!(found(&report), ["critical type-change customer_id"]);
}

#[test]
fn sides_with_no_column_in_common_are_graded() {
    let report = run(&Folder::of_csv("p\n1\n", "z\nx\n"), "compare a.csv b.csv --json").json();
    assert_eq!(found(&report), ["warning column-missing p", "warning column-new z"]);
}

#[test]
fn each_way_of_writing_a_file_is_one_finding() {
    let plain = "id,name\n1,café\n2,\"tea, black\"\n3,mate\n";
    let cases: [(&[u8], _); 4] = [
        (b"id,name\n1,caf\xE9\n2,\"tea, black\"\n3,mate\n", "encoding"),
        ("id,name\r\n1,café\r\n2,\"tea, black\"\r\n3,mate\r\n".as_bytes(), "line-ending"),
        ("id,name\n1,\"café\"\n2,\"tea, black\"\n3,\"mate\"\n".as_bytes(), "quoting"),
        ("id;name\n1;café\n2;tea, black\n3;mate\n".as_bytes(), "delimiter"),
    ];
    for (other, check) in cases {
        let folder = Folder::with([file("a.csv", plain), file("b.csv", other)]);
        assert_eq!(
            found(&run(&folder, "compare a.csv b.csv -k id --json").json()),
            [format!("info {check} __file__")]
        );
        assert_eq!(found(&run(&folder, "compare b.csv b.csv -k id --json").json()), [""; 0]);
    }
}

#[test]
fn a_flag_beats_the_config_which_beats_the_environment() {
    let folder = vendor();
    let config = "\u{FEFF}key: customer_id\nlayers: [referential, schema]\nreport: [JSON]\noutput_dir: out/new\nseverity: critical\n\
                  fail_on_critical: true\nmemory_threshold_mb: 400\nsheet: 2024\nfail_on_critcal: true\n";
    std::fs::write(folder.path("c.yml"), config).unwrap();
    let with = |flags: &str| {
        Run::from(
            tieout(&folder, &format!("compare jan.parquet feb.csv --json {flags}"))
                .env("ADV_DATA_COMP_MEMORY_THRESHOLD_MB", "0")
                .output()
                .unwrap(),
        )
    };

    let configured = with("--config c.yml");
    assert_eq!(
        (configured.code, found(&configured.json())),
        (Some(1), vec!["critical missing-rows customer_id".to_owned()])
    );
    assert_eq!(
        (configured.json()["engine"].as_str(), folder.list("out/new")),
        (Some("in-memory"), vec!["report.json".to_owned()])
    );
    assert!(configured.stderr.contains("`fail_on_critcal` is unknown"), "{configured:?}");

    let overridden =
        with("--config c.yml --no-fail-on-critical --layers format,referential --memory-threshold-mb 0");
    assert_eq!(
        (overridden.code, &overridden.json()["layers_run"]),
        (Some(0), &serde_json::json!(["format", "referential"]))
    );
    assert_eq!([overridden, with("")].map(|run| run.json()["engine"].clone()), ["spilled", "spilled"]);
}

#[test]
fn a_bad_config_is_refused_with_its_name() {
    for config in ["layers: [sizes]", "fuzzy_threshold: high", "version: 2", "- key"] {
        let folder = Folder::with([file("a.csv", "id\n1\n"), file("c.yml", config)]);
        assert!(run(&folder, "compare a.csv a.csv --config c.yml").error().contains("in: c.yml"), "{config}");
    }
}

#[test]
fn a_report_never_overwrites_an_input() {
    let folder = Folder::with([file("a.csv", "id\n1\n"), file("report.csv", "id\n2\n")]);
    for command in ["compare", "diff"] {
        assert!(
            run(&folder, &format!("{command} a.csv report.csv --report csv"))
                .error()
                .contains("would overwrite an input")
        );
    }
    assert_eq!(folder.read("report.csv"), "id\n2\n");
}

#[test]
fn profile_schema_formats_and_version() {
    let folder = vendor();
    let profile = run(&folder, "profile feb.csv --json --memory-threshold-mb 100").json();
    let columns: Vec<_> = items(&profile["columns"])
        .map(|column| format!("{} {} {}", text(&column["name"]), text(&column["type"]), column["nulls"]))
        .collect();
    assert_eq!(
        columns,
        ["customer_id int 0", "signup_date date 0", "region string 0", "plan string 0", "revenue float 274"]
    );
    assert!(
        run(&folder, "schema jan.parquet")
            .stdout
            .lines()
            .any(|line| line.split_whitespace().eq(["signup_date", "date"]))
    );
    assert_eq!(run(&folder, "formats").stdout, "html\njson\nyaml\nmarkdown\ncsv\ndbt\n");
    assert_eq!(run(&folder, "version").stdout.trim(), env!("CARGO_PKG_VERSION"));
}
