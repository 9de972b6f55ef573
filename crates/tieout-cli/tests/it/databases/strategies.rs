//! `join` and `checksum` must give the report that `stream` gives.

use serde_json::Value;

use super::{numbers, strategy};
use crate::support::Run;
use crate::support::databases::{Db, Engine, diff};

/// Its name, its columns, the rows of a and of b, its flags, and the outcome.
type Case = (&'static str, &'static str, &'static str, &'static str, &'static str, &'static str);

const PLAIN: &str = "id bigint, v varchar(20)";
const BY_TEXT: &str = "id varchar(20), v varchar(20)";
const THREE: &str = "id bigint, v varchar(20), w varchar(20)";
const ONE_CHANGED: &str = "different: 1 same, 1 changed";

pub(super) const CASES: &[Case] = &[
    ("both_empty", PLAIN, "", "", "-k id", "same: "),
    ("a_empty", PLAIN, "", "(1,'x'),(2,'y')", "-k id", "different: 2 only_b"),
    ("b_empty", PLAIN, "(1,'x')", "", "", "different: 1 only_a"),
    (
        "null_key_alike",
        PLAIN,
        "(null,'x'),(1,'y')",
        "(null,'x'),(1,'y')",
        "-k id",
        "same: 1 same, 1 null_key_a, 1 null_key_b",
    ),
    (
        "null_text_key",
        BY_TEXT,
        "(null,'x'),('N','y')",
        "(null,'z'),('N','y')",
        "-k id",
        "different: 1 same, 1 null_key_a, 1 null_key_b",
    ),
    (
        "blank_key",
        BY_TEXT,
        "(' ','x'),('k','y')",
        "(' ','x'),('k','y')",
        "-k id --null-equals-empty",
        "same: 1 same, 1 null_key_a, 1 null_key_b",
    ),
    (
        "repeated_in_b",
        PLAIN,
        "(1,'x'),(2,'y')",
        "(1,'x'),(1,'x'),(2,'y')",
        "-k id",
        "different: 1 same, 1 duplicate_a, 2 duplicate_b",
    ),
    (
        "repeated_alike",
        PLAIN,
        "(1,'x'),(1,'z'),(2,'y')",
        "(1,'z'),(1,'x'),(2,'y')",
        "-k id",
        "same: 1 same, 2 duplicate_a, 2 duplicate_b",
    ),
    (
        "copies_that_xor_cancels",
        PLAIN,
        "(1,'x'),(1,'x')",
        "(1,'y'),(1,'y')",
        "-k id",
        "different: 2 duplicate_a, 2 duplicate_b",
    ),
    (
        "negative_and_sparse",
        PLAIN,
        "(-9223372036854775807,'x'),(-1,'y'),(0,'z'),(9223372036854775807,'w')",
        "(-9223372036854775807,'X'),(-1,'y'),(1000000007,'z'),(9223372036854775807,'w')",
        "-k id",
        "different: 2 same, 1 changed, 1 only_a, 1 only_b",
    ),
    (
        "composite",
        "a int, b int, v int",
        "(1,12,0),(11,2,0),(1,2,0)",
        "(1,12,0),(11,2,1),(1,null,0)",
        "-k a,b",
        "different: 1 same, 1 changed, 1 only_a, 1 null_key_b",
    ),
    (
        "composite_text",
        THREE,
        "(1,'a|','x'),(2,'b','y')",
        "(1,'a','x'),(2,'b','y')",
        "-k id,v",
        "different: 1 same, 1 only_a, 1 only_b",
    ),
    (
        "mixed_case_keys",
        BY_TEXT,
        "('a','1'),('A','2'),('ä','3'),('a-b','4')",
        "('A','2'),('a','1'),('Ä','3'),('ab','4')",
        "-k id",
        "different: 2 same, 2 only_a, 2 only_b",
    ),
    (
        "keys_merged_by_trimming",
        BY_TEXT,
        "('a','1'),('a ','1'),('b','2')",
        "('a','1'),('a ','1'),(' b','2')",
        "-k id",
        "same: 1 same, 2 duplicate_a, 2 duplicate_b",
    ),
    (
        "keys_with_inner_spaces",
        BY_TEXT,
        "('a b','1'),('ab','2')",
        "('a b','1'),('ab','2')",
        "-k id",
        "same: 2 same",
    ),
    ("values_swapped", PLAIN, "(1,'x'),(2,'y')", "(1,'y'),(2,'x')", "-k id", "different: 2 changed"),
    ("bar_moved", THREE, "(1,'a|','b'),(2,'1:a|1','')", "(1,'a','|b'),(2,'1:a|1','')", "-k id", ONE_CHANGED),
    ("null_moved", THREE, "(1,'a',null),(2,null,null)", "(1,null,'a'),(2,null,null)", "-k id", ONE_CHANGED),
    ("n_against_null", PLAIN, "(1,'N'),(2,null)", "(1,null),(2,null)", "-k id", ONE_CHANGED),
    ("empty_against_null", PLAIN, "(1,''),(2,'')", "(1,null),(2,'')", "-k id", ONE_CHANGED),
    (
        "case_and_accent",
        PLAIN,
        "(1,'a'),(2,'e'),(3,'x')",
        "(1,'A'),(2,'é'),(3,'x')",
        "-k id",
        "different: 1 same, 2 changed",
    ),
    ("trailing_blank", PLAIN, "(1,'a '),(2,'b')", "(1,'a'),(2,'b')", "-k id --no-trim", ONE_CHANGED),
    (
        "forgiven",
        "id int, v varchar(9), n decimal(9,3)",
        "(1,'a ',1.004)",
        "(1,'A',1)",
        "-k id --ignore-case --tolerance n=0.01",
        "same: 1 same",
    ),
    ("third_decimal", "id int, n decimal(9,3)", "(1,1.004),(2,10)", "(1,1.00),(2,10)", "-k id", ONE_CHANGED),
    (
        "last_bit",
        "id int, n double precision",
        "(1,0.3),(2,1e300)",
        "(1,0.30000000000000004),(2,1e300)",
        "-k id",
        ONE_CHANGED,
    ),
    (
        "microsecond",
        "id int, t TIMESTAMP",
        "(1,'2024-01-01 00:00:00.000001'),(2,'2024-01-01 00:00:10')",
        "(1,'2024-01-01 00:00:00.000002'),(2,'2024-01-01 00:00:10')",
        "-k id",
        ONE_CHANGED,
    ),
    (
        "date_key",
        "id date, v int",
        "('0001-01-01',1),('9999-12-31',2)",
        "('0001-01-01',1),('9999-12-31',3)",
        "-k id",
        ONE_CHANGED,
    ),
    ("four_bytes", PLAIN, "(1,'😀'),(2,'😀')", "(1,'😁'),(2,'😀')", "-k id", ONE_CHANGED),
    (
        "names_like_our_own",
        "place int, c2 int, k0 int",
        "(1,1,5),(1,1,6),(2,2,7)",
        "(1,1,5),(1,1,6),(2,2,8)",
        "-k place,c2",
        "different: 1 changed, 2 duplicate_a, 2 duplicate_b",
    ),
    ("one_column", "id int", "(1),(2)", "(2),(3)", "-k id", "different: 1 same, 1 only_a, 1 only_b"),
    (
        "keyless",
        PLAIN,
        "(1,'x'),(1,'x'),(2,'y'),(3,'z '),(null,null)",
        "(1,'x'),(2,'Y'),(3,'z'),(null,null)",
        "",
        "different: 3 same, 2 only_a, 1 only_b",
    ),
    (
        "enforced_key",
        "id int primary key, v int",
        "(1,1),(2,2),(3,3)",
        "(1,1),(2,null),(4,4)",
        "",
        "different: 1 same, 1 changed, 1 only_a, 1 only_b",
    ),
];

/// Tables `NAME_a` and `NAME_b` for each case, and for two that are too large to write out.
fn loaded(engine: Engine) -> Db {
    let timestamp = if engine == Engine::MariaDb { "datetime(6)" } else { "timestamp" };
    let mut sql = String::new();
    let mut table = |name: &str, columns: &str, rows: &str| {
        sql += &format!("create table {name} ({});\n", columns.replace("TIMESTAMP", timestamp));
        if !rows.is_empty() {
            sql += &format!(
                "insert into {name} {}{rows};\n",
                if rows.starts_with('(') { "values " } else { "" }
            );
        }
    };
    for (name, columns, a, b, ..) in CASES {
        table(&format!("{name}_a"), columns, a);
        table(&format!("{name}_b"), columns, b);
    }
    let wide: String =
        (1..300).map(|column| format!(", c{column} {}", ["int", "varchar(3)"][column % 2])).collect();
    let same = ", '7'".repeat(298);
    for (side, last) in [("a", 7), ("b", 8)] {
        table(
            &format!("wide_{side}"),
            &format!("id int{wide}"),
            &format!("(1{same}, '7'), (2{same}, '{last}')"),
        );
        table(
            &format!("all_changed_{side}"),
            "id int, v int",
            &format!("select n, n + {last} from {}", numbers(500)),
        );
    }
    Db::new(engine, &sql)
}

fn cases() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let large = [("wide", "-k id", ONE_CHANGED), ("all_changed", "-k id", "different: 500 changed")];
    CASES.iter().map(|&(name, .., flags, outcome)| (name, flags, outcome)).chain(large)
}

fn run(a: &Db, b: &Db, name: &str, flags: &str, strategy: &str) -> Run {
    let flags = format!("--table-a {name}_a --table-b {name}_b --strategy {strategy} {flags}");
    diff(&[a.url.as_str(), &b.url].into_iter().chain(flags.split_whitespace()).collect::<Vec<_>>())
}

/// Everything in the report that must not depend on the strategy.
pub(super) fn answer(run: &Run) -> Value {
    let mut report = run.json();
    report.as_object_mut().unwrap().retain(|field, _| field != "run" && field != "strategy");
    report
}

#[track_caller]
fn check_all_cases(a: &Db, b: &Db, strategies: &[&str]) {
    for (name, flags, outcome) in cases() {
        let streamed = run(a, b, name, flags, "stream");
        assert_eq!(streamed.outcome(), outcome, "{name}");
        for &wanted in strategies {
            let pushed = run(a, b, name, flags, wanted);
            assert_eq!(answer(&pushed), answer(&streamed), "{name} by {wanted}");
            assert_eq!(strategy(&pushed), wanted, "{name}");
        }
    }
}

#[test]
fn within_postgres() {
    let db = loaded(Engine::Postgres);
    check_all_cases(&db, &db, &["join", "checksum"]);
}

#[test]
fn within_mariadb() {
    let db = loaded(Engine::MariaDb);
    check_all_cases(&db, &db, &["join", "checksum"]);
}

#[test]
fn from_postgres_to_mariadb() {
    check_all_cases(&loaded(Engine::Postgres), &loaded(Engine::MariaDb), &["checksum"]);
}

#[test]
fn within_duckdb() {
    let db = loaded(Engine::DuckDb);
    check_all_cases(&db, &db, &["join", "checksum"]);
}

#[test]
fn from_duckdb_to_postgres() {
    check_all_cases(&loaded(Engine::DuckDb), &loaded(Engine::Postgres), &["checksum"]);
}

#[test]
fn sqlite_streams_to_the_same_answers() {
    let db = loaded(Engine::Sqlite);
    check_all_cases(&db, &db, &[]);
}

#[test]
fn the_strategy_is_chosen_and_named() {
    let sql = "create table t (id int primary key, v real); insert into t values (1, 0.1)";
    let (one, other) = (Db::postgres(sql), Db::postgres(&sql.replace("real", "text")));
    assert_eq!(strategy(&diff(&[&one.url, &one.url, "--table", "t"])), "stream");
    // Streamed or not, two sides on one server are read in one snapshot.
    let in_turn = diff(&[&one.url, &one.url, "--query", "select pg_backend_pid() as process"]);
    assert_eq!((strategy(&in_turn), in_turn.outcome()), ("stream".into(), "same: 1 same".into()));
    assert_eq!(strategy(&diff(&[&one.url, &other.url, "--table", "t"])), "stream");
    for (b, flags, why) in [
        (&other, "--strategy join", "the two sides are on different connections"),
        (&other, "--strategy checksum", "`v` is float4 in a and text in b"),
        (&one, "--strategy checksum --time-zone-b +01:00", "--time-zone needs the values themselves"),
        (&one, "--strategy join --key v", "the key `v` is float4 in a and float4 in b"),
    ] {
        let run =
            diff(&[&[&one.url, &b.url, "--table", "t"], &*flags.split(' ').collect::<Vec<_>>()].concat());
        assert_eq!((&*strategy(&run), &*run.outcome()), ("stream", "same: 1 same"));
        assert!(run.findings("strategy-fallback")[0].ends_with(why), "{run:#?}");
    }
}

#[test]
fn a_failed_probe_ends_in_streaming() {
    let table = "create table t (id int primary key); insert into t values (1), (2);";
    let shadow = |body: &str| {
        let db = Db::postgres(&format!(
            "{table} create function md5(bytea) returns text language sql as $${body}$$"
        ));
        db.execute(&format!("alter database {} set search_path = public, pg_catalog", db.name));
        db
    };
    let sound = Db::postgres(&format!("{table} insert into t values (3)"));
    for (body, why) in [
        ("select repeat('0', 32)", "it gave `0` for `2174601672`"),
        ("select (1 / 0)::text", "could not compute"),
    ] {
        let run = diff(&[&shadow(body).url, &sound.url, "--table", "t", "--strategy", "checksum"]);
        assert_eq!((&*strategy(&run), &*run.outcome()), ("stream", "different: 2 same, 1 only_b"));
        assert!(run.findings("strategy-fallback")[0].contains(why), "{run:#?}");
    }
}

#[test]
fn checksums_narrow_down_many_differences_and_give_up_on_too_many() {
    let table = format!(
        "create table t (id int primary key, v int, region varchar(2));
         insert into t select n, n, case when n % 1000 = 3 then 'EU' else 'US' end from {};",
        numbers(60_000)
    );
    let a = Db::mariadb(&table);
    let b = Db::postgres(&format!(
        "{table} update t set v = 0 where id % 100 = 17; delete from t where region = 'EU'; analyze t"
    ));
    let by_checksum = || diff(&[&a.url, &b.url, "--table", "t", "--strategy", "checksum"]);
    let run = by_checksum();
    assert_eq!(
        (&*strategy(&run), &*run.outcome()),
        ("checksum", "different: 59340 same, 600 changed, 60 only_a")
    );
    assert_eq!(run.json()["row_causes"][0]["column"], "region");

    b.execute("update t set v = 0 where id % 4 = 1");
    let run = by_checksum();
    assert_eq!(
        (&*strategy(&run), &*run.outcome()),
        ("stream", "different: 44940 same, 15000 changed, 60 only_a")
    );
    assert!(run.findings("strategy-fallback")[0].contains("too many rows differ, about 2"), "{run:#?}");
}

#[test]
fn every_differing_row_is_written_whatever_the_strategy() {
    let db = Db::postgres(
        "create table a as values (1, 'x'), (2, 'y'), (3, 'z'); create table b as values (1, 'x'), (2, 'Y')",
    );
    let folder = crate::support::Folder::with([]);
    let written = ["stream", "join", "checksum"].map(|strategy| {
        folder.diff(&format!(
            "{0} {0} --table-a a --table-b b -k column1 --strategy {strategy} --output d.csv",
            db.url
        ));
        folder.read("d.csv")
    });
    assert_eq!(written[0].lines().count(), 3);
    assert_eq!([&written[1], &written[2]], [&written[0]; 2]);
}
