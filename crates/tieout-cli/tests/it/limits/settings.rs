//! Configs and SQL.

use tieout_core::limits::{CONFIG, CONFIG_DEPTH, Limit, SQL, SQL_BRACKETS, SQL_DEPTH};

use super::{CAPS, assert_over, capped};
use crate::support::faults::under;
use crate::support::{Folder, Run, file};

const PAIR: &str = "pairs: [{source: {path: t.csv}, target: {path: t.csv}}]\n";

fn with_config(config: &str) -> Folder {
    Folder::with([file("t.csv", "id,v\n1,2\n"), file("c.yml", config)])
}

fn run(config: &str) -> Run {
    capped(&with_config(config), "run", "-c c.yml --quiet")
}

fn repeated(item: &str, count: usize, between: &str) -> String {
    vec![item; count].join(between)
}

#[test]
fn aliases() {
    let copies =
        |count| format!("x-a: &a {}\nx-b: [{}]\n{PAIR}", "x".repeat(1 << 10), repeated("*a", count, ","));
    let most = CONFIG.most / ((1 << 10) + 2);
    assert_eq!(run(&copies(most - 2)).code, Some(0));

    let level = |n: usize| format!("x-{n}: &a{n} [{}]\n", repeated(&format!("*a{}", n - 1), 30, ","));
    let laughs = (1..9).map(level).fold("x-0: &a0 ha\n".to_owned(), |config, level| config + &level);
    let keys: Vec<_> = (0..5000).map(|n| format!("k{n}: 1")).collect();
    let merges = format!("x-a: &a {{{}}}\nx-b: {{<<: [{}]}}\n", keys.join(","), repeated("*a", 20_000, ","));
    for config in [&copies(most), &laughs, &merges] {
        assert_over(&run(config), CONFIG, "c.yml, line");
        assert_over(&capped(&with_config(config), "delta", "--config-fn c.yml"), CONFIG, "c.yml, line");
    }
    assert!(
        capped(&with_config(&laughs), "compare", "t.csv t.csv --config c.yml").error().contains("in: c.yml")
    );
}

#[test]
fn a_config_without_end() {
    for (name, flag) in [
        ("run", "-c"),
        ("serve", "--port 0 -c"),
        ("delta", "--config-fn"),
        ("compare", "t.csv t.csv --config"),
    ] {
        assert_over(&capped(&with_config(""), name, &format!("{flag} /dev/zero")), CONFIG, "/dev/zero");
    }
}

#[test]
fn the_depth_of_a_config() {
    let of_depth =
        |depth: usize| run(&format!("{PAIR}x-a: {}{}", "[".repeat(depth - 1), "]".repeat(depth - 1)));
    assert_eq!(of_depth(CONFIG_DEPTH.most).code, Some(0));
    for depth in [CONFIG_DEPTH.most + 1, 1_000_000] {
        assert_over(&of_depth(depth), CONFIG_DEPTH, "c.yml, line");
    }
}

/// A suite holds the SQL, since a command line cannot hold so much. It must give the one row of `t`.
fn query(sql: &str) -> Run {
    let pair =
        serde_json::json!({ "source": { "path": "t.csv", "query": sql }, "target": { "path": "t.csv" } });
    capped(&with_config(&serde_json::json!({ "pairs": [pair] }).to_string()), "run", "-c c.yml --json")
}

#[track_caller]
fn assert_holds(limit: Limit, sql: impl Fn(usize) -> String) {
    let run = query(&sql(limit.most));
    assert_eq!(run.code, Some(0), "{run:#?}");
    assert_refused(limit, &sql(limit.most + 1));
}

#[track_caller]
fn assert_refused(limit: Limit, sql: &str) {
    let run = query(sql);
    assert!(
        matches!(run.code, Some(1 | 2)) && (run.stdout + &run.stderr).contains(&limit.cause()),
        "{}",
        run.stderr
    );
}

#[test]
fn the_length_of_sql() {
    assert_holds(SQL, |length| format!("select * from t /*{}*/", "x".repeat(length - 20)));
}

#[test]
fn brackets_in_sql() {
    assert_holds(SQL_BRACKETS, |depth| {
        format!("select * from t where {}v = 2{}", "(".repeat(depth), ")".repeat(depth))
    });
}

#[test]
fn chains_in_sql() {
    assert_holds(SQL_DEPTH, |depth| format!("select * from t where {}", repeated("true", depth - 1, " or ")));
    for sql in [
        format!("select {} from t", repeated("v", 100_000, "+")),
        format!("select v{} from t", "::int".repeat(20_000)),
        repeated("select * from t", 20_000, " union all "),
        format!("select * from {}", repeated("t", 20_000, " cross join ")),
    ] {
        assert_refused(SQL_DEPTH, &sql);
    }
}

#[test]
fn a_long_sum_is_evaluated() {
    let sum = repeated("v", 250, "+");
    for sql in [format!("select id, {sum} - 498 as v from t"), format!("select * from t where {sum} = 500")] {
        let folder = with_config("");
        let mut diff = folder.command("t.csv t.csv --json --query-a");
        let run = Run::from(under(&CAPS, diff.arg(sql)).output().unwrap());
        assert_eq!(run.outcome(), "same: 1 same");
    }
}
