//! The known ways in which a comparison of PostgreSQL and MariaDB tables goes wrong.

use std::io::{BufRead, BufReader, Write};

use super::{diff_t, strategy};
use crate::support::databases::{Db, diff};
use crate::support::{Folder, Run, file, text};

/// A table `t` of an id and one column of this type, with a row for each value.
fn column(sql_type: &str, values: &[&str]) -> String {
    let rows: Vec<_> = (1..).zip(values).map(|(id, value)| format!("({id}, {value})")).collect();
    format!("create table t (id int primary key, v {sql_type}); insert into t values {}", rows.join(", "))
}

fn pg(sql_type: &str, values: &[&str]) -> Db {
    Db::postgres(&column(sql_type, values))
}

fn maria(sql_type: &str, values: &[&str]) -> Db {
    Db::mariadb(&format!("set sql_mode = 'ALLOW_INVALID_DATES'; {}", column(sql_type, values)))
}

#[track_caller]
fn changes(a: &Db, b: &Db) -> Vec<String> {
    diff_t(a, b, &[]).changes()
}

#[track_caller]
fn against_csv(db: &Db, values: &[&str], flags: &str) -> Run {
    let rows: String =
        (1..).zip(values).map(|(id, value)| format!("{id},\"{}\"\n", value.replace('"', "\"\""))).collect();
    Folder::with([file("t.csv", format!("id,v\n{rows}"))])
        .diff(&format!("{} t.csv --table t --json --samples 20 {flags}", db.url))
}

fn cause(run: &Run) -> String {
    text(&run.json()["columns"][1]["causes"][0]["detail"]).to_owned()
}

#[test]
fn seconds_rounded_on_one_side_and_cut_on_the_other_differ() {
    let mut values: Vec<_> =
        (10..40).map(|second| format!("'2024-03-01 10:00:{second}.{second}7654'")).collect();
    values.push("'2024-12-31 23:59:59.9996'".to_owned());
    let values: Vec<_> = values.iter().map(String::as_str).collect();
    let (exact, rounded, cut) =
        (pg("timestamp", &values), pg("timestamp(3)", &values), maria("datetime(3)", &values));
    assert_eq!(diff_t(&rounded, &cut, &[]).outcome(), "different: 31 changed");
    assert!(cause(&diff_t(&exact, &cut, &[])).contains("millisecond"));
    let run = diff_t(&exact, &rounded, &[]);
    assert!(
        cause(&run).contains("rounded") && run.json()["columns"][1]["causes"][0]["cells"] == 31,
        "{run:#?}"
    );
}

/// Both servers are set to +05:30.
#[test]
fn a_servers_zone_changes_no_value() {
    let values = ["'2024-03-01 00:30:00'", "'2024-07-01 23:00:00'"];
    let zoned = [pg("timestamptz", &values), maria("timestamp null", &values)];
    assert_eq!(diff_t(&zoned[0], &zoned[1], &[]).outcome(), "same: 2 same");
    assert_eq!(diff_t(&zoned[1], &pg("timestamp", &values), &[]).outcome(), "same: 2 same");
    assert_eq!(
        against_csv(&zoned[0], &["2024-03-01T06:00:00+05:30", "2024-07-01T23:00:00Z"], "").outcome(),
        "same: 2 same"
    );
    let local = maria("datetime", &["'2024-03-01 06:00:00'", "'2024-07-02 04:30:00'"]);
    assert_eq!(diff_t(&zoned[0], &local, &["--time-zone-b", "+05:30"]).outcome(), "same: 2 same");
}

#[test]
fn a_date_equals_its_midnight_and_no_other_time() {
    let (dates, times) = (
        pg("date", &["'2024-03-01'"; 2]),
        maria("datetime(6)", &["'2024-03-01'", "'2024-03-01 00:00:00.000001'"]),
    );
    assert_eq!(changes(&dates, &times), ["v: 2024-03-01 → 2024-03-01 00:00:00.000001"]);
}

#[test]
fn far_and_infinite_dates_keep_their_values() {
    let far = [
        "'infinity'",
        "'-infinity'",
        "'0001-01-01'",
        "'9999-12-31'",
        "'0001-01-01 BC'",
        "'4713-01-01 BC'",
        "'294276-01-01'",
    ];
    assert_eq!(diff_t(&pg("date", &far), &pg("timestamptz", &far), &[]).outcome(), "same: 7 same");
    let mut shifted = far;
    shifted.rotate_left(1);
    assert_eq!(
        diff_t(&pg("timestamp", &far), &pg("timestamp", &shifted), &[]).outcome(),
        "different: 7 changed"
    );
    assert_eq!(
        changes(&pg("date", &["'0001-01-01 BC'", "'infinity'"]), &pg("date", &["'0001-01-01'", "null"]))
            .len(),
        2
    );
}

#[test]
fn a_zero_date_is_a_value_of_its_own() {
    let odd = ["'0000-00-00'", "'2024-00-00'", "'2023-02-30'"];
    let zeros = maria("date not null", &odd);
    assert_eq!(diff_t(&zeros, &maria("date", &odd), &[]).outcome(), "same: 3 same");
    assert_eq!(diff_t(&zeros, &maria("datetime", &odd), &[]).outcome(), "same: 3 same");
    let migrated = pg("date", &["null", "'1970-01-01'", "'2023-03-02'"]);
    assert_eq!(
        changes(&zeros, &migrated),
        ["v: 0000-00-00 → NULL", "v: 2024-00-00 → 1970-01-01", "v: 2023-02-30 → 2023-03-02"]
    );
    assert_eq!(
        diff_t(&zeros, &migrated, &["--null-value", "0000-00-00"]).outcome(),
        "different: 1 same, 2 changed"
    );
    assert_eq!(
        changes(&maria("datetime", &["0"]), &pg("timestamp", &["null"])),
        ["v: 0000-00-00 00:00:00 → NULL"]
    );
}

#[test]
fn times_do_not_wrap_and_intervals_keep_their_parts_apart() {
    let long = maria("time(1)", &["'25:00:00'", "'-01:00:00'", "'24:00:00'", "'838:59:59.5'"]);
    let clock = pg("time", &["'01:00:00'", "'23:00:00'", "'24:00:00'", "'22:59:59.5'"]);
    assert_eq!(diff_t(&long, &clock, &[]).outcome(), "different: 1 same, 3 changed");
    let intervals = [["'1 month'", "'1 day'", "'1 year'"], ["'30 days'", "'24 hours'", "'12 months'"]]
        .map(|values| pg("interval", &values));
    assert_eq!(diff_t(&intervals[0], &intervals[1], &[]).outcome(), "different: 1 same, 2 changed");
    assert_eq!(
        changes(&pg("timetz", &["'10:00+01'"]), &pg("timetz", &["'10:00+02'"])),
        ["v: 10:00:00+01 → 10:00:00+02"]
    );
}

#[test]
fn now_is_one_moment_on_both_sides() {
    let values = ["now() - interval '2' hour", "now()"];
    let (a, b) = (pg("timestamptz", &values), maria("timestamp null", &values[..1]));
    let settled = diff_t(&a, &b, &["--where", "v < {now-1h}", "--exclude", "v"]);
    assert_eq!((&*settled.outcome(), settled.findings("clock-in-sql").len()), ("same: 1 same", 0));
    assert_eq!(diff_t(&a, &b, &["--where", "v < now()"]).findings("clock-in-sql").len(), 1);
}

#[test]
fn char_padding_is_trimmed_from_keys_and_values() {
    let table = "create table t (id char(4) primary key, v char(4)); insert into t values ('a', 'x')";
    let (padded, bare) = (Db::postgres(table), Db::mariadb(table));
    assert_eq!(diff_t(&padded, &bare, &[]).json()["columns"][1]["forgiven"]["trimming"], 1);
    assert_eq!(diff_t(&padded, &bare, &["--no-trim"]).outcome(), "different: 1 only_a, 1 only_b");
    let summed = diff(&[&padded.url, &bare.url, "--table", "t", "--strategy", "checksum"]);
    assert_eq!((&*strategy(&summed), &*summed.outcome()), ("checksum", "same: 1 same"));
    assert_eq!(summed.json()["columns"][1].get("forgiven"), Some(&serde_json::Value::Null));
}

#[test]
fn a_blind_collation_merges_nothing() {
    let rows = "insert into t values ('a', 'x'), ('A', 'x'), ('á', 'x'); insert into u values ('a', 'X'), ('A', 'x'), ('á', 'x')";
    let tables = |text: &str| {
        format!("create table t (id {text}, v {text}); create table u (id {text}, v {text}); {rows}")
    };
    for db in [
        Db::postgres(&format!("create extension citext; {}", tables("citext"))),
        Db::mariadb(&tables("varchar(5) collate utf8mb4_general_ci")),
    ] {
        for by in ["stream", "join", "checksum"] {
            let run =
                diff(&[&db.url, &db.url, "--table-a", "t", "--table-b", "u", "-k", "id", "--strategy", by]);
            assert_eq!((&*strategy(&run), &*run.outcome()), (by, "different: 2 same, 1 changed"));
        }
    }
}

#[test]
fn every_encoding_is_read_as_unicode() {
    let unicode = pg("text", &["'Zoë €'"]);
    for charset in ["latin1", "utf8mb3", "utf16"] {
        assert_eq!(
            diff_t(&unicode, &maria(&format!("text character set {charset}"), &["'Zoë €'"]), &[]).outcome(),
            "same: 1 same"
        );
    }
    assert_eq!(
        diff_t(&pg("text", &["'STRASSE É'"]), &maria("text", &["'straße é'"]), &["--ignore-case"]).outcome(),
        "same: 1 same"
    );
}

#[test]
fn decimals_are_exact_at_any_width_and_scale() {
    let wide = "12345678901234567890123456789012345.123456789012345678901234567891";
    let values = ["0.5", "-0.19", "0", "10000", "-0.000000000000000000000000000001", wide, "99999999.9999"];
    assert_eq!(
        diff_t(&pg("numeric", &values), &maria("decimal(65,30)", &values), &[]).outcome(),
        "same: 7 same"
    );
    assert_eq!(against_csv(&pg("numeric", &values), &values, "").outcome(), "same: 7 same");
    assert_eq!(
        changes(&pg("numeric", &[wide]), &maria("decimal(65,30)", &[&wide.replace("891", "892")])).len(),
        1
    );
    let extreme = ["1e300", "1e-300", "12300"];
    assert_eq!(against_csv(&pg("numeric", &extreme), &extreme, "").outcome(), "same: 3 same");
    assert_eq!(against_csv(&pg("numeric(5,-2)", &["12345"]), &["12300"], "").outcome(), "same: 1 same");
}

/// PostgreSQL is set to print three digits too few, and MariaDB prints six of a FLOAT.
#[test]
fn floats_keep_every_bit() {
    let values = ["0.1", "1.2345678", "16777215"];
    assert_eq!(diff_t(&pg("real", &values), &maria("float", &values), &[]).outcome(), "same: 3 same");
    assert_eq!(
        changes(&maria("float", &["1.2345678"]), &maria("float", &["1.2345679"])),
        ["v: 1.2345678 → 1.2345679"]
    );
    assert_eq!(changes(&pg("float8", &["0.3"]), &pg("float8", &["0.30000000000000004"])).len(), 1);
    assert_eq!(diff_t(&pg("real", &["0.1"]), &maria("double", &["0.1"]), &[]).outcome(), "same: 1 same");
    assert_eq!(changes(&pg("real", &["0.1"]), &maria("double", &["0.10000000149011612"])).len(), 1);
}

#[test]
fn nan_infinity_and_negative_zero() {
    let a = pg("float8", &["'NaN'", "'Infinity'", "'-0'", "'NaN'", "'Infinity'"]);
    let b = pg("numeric", &["'NaN'", "'Infinity'", "0", "null", "'-Infinity'"]);
    assert_eq!(diff_t(&a, &b, &["--tolerance", "v=1%"]).outcome(), "different: 3 same, 2 changed");
}

#[test]
fn unsigned_zerofill_year_and_bits_are_numbers() {
    let most = "18446744073709551615";
    for (sql_type, stored, meant) in [
        ("bigint unsigned", most, most),
        ("int(8) zerofill", "42", "42"),
        ("decimal(8,2) zerofill", "0.5", "0.5"),
        ("bit(64)", most, most),
        ("year", "2024", "2024"),
        ("mediumint", "-8388608", "-8388608"),
    ] {
        assert_eq!(
            diff_t(&maria(sql_type, &[stored]), &pg("numeric", &[meant]), &[]).outcome(),
            "same: 1 same",
            "{sql_type}"
        );
    }
    let flags = pg("boolean", &["false", "true", "true"]);
    assert_eq!(changes(&flags, &maria("tinyint(1)", &["0", "1", "2"])), ["v: true → 2"]);
    assert_eq!(changes(&flags, &maria("bit(1)", &["0", "1", "0"])), ["v: true → 0"]);
}

#[test]
fn money_enums_and_domains_are_their_values() {
    assert_eq!(
        diff_t(&pg("money", &["-1234.5"]), &maria("decimal(9,2)", &["-1234.5"]), &[]).outcome(),
        "same: 1 same"
    );
    let moods = Db::postgres(&format!(
        "create type mood as enum ('sad', 'ok'); {}",
        column("mood", &["'ok'", "'sad'"])
    ));
    assert_eq!(changes(&moods, &maria("enum('ok', 'sad')", &["'ok'", "'ok'"])), ["v: sad → ok"]);
    let prices =
        Db::postgres(&format!("create domain price as numeric(9, 2); {}", column("price", &["1.5"])));
    assert_eq!(diff_t(&prices, &maria("double", &["1.5"]), &[]).outcome(), "same: 1 same");
}

#[test]
fn long_values_are_compared_to_their_last_byte() {
    let long = |last: char| format!("concat(repeat('x', 2000000), '{last}')");
    let texts = pg("text", &[&long('a'), &long('a')]);
    assert_eq!(
        diff_t(&texts, &maria("longtext", &[&long('a'), &long('b')]), &[]).outcome(),
        "different: 1 same, 1 changed"
    );
    let bytes = pg("bytea", &[r"'\x00ff00'", r"'\x00ff00'", "''"]);
    assert_eq!(
        diff_t(&bytes, &maria("blob", &["x'00ff00'", "x'00ff'", "null"]), &[]).outcome(),
        "different: 1 same, 2 changed"
    );

    // Too long for the server to join into one text, and alike in all that it would sort by.
    let db = Db::mariadb(
        "create table t (id text, v longtext, w longtext); create table u like t;
         insert into t values (concat(repeat('k', 2000), 1), repeat('x', 9000000), repeat('x', 9000000)), (concat(repeat('k', 2000), 2), '', '');
         insert into u select id, v, replace(w, 'x', 'y') from t",
    );
    for by in ["join", "checksum"] {
        let run = diff(&[
            &db.url,
            &db.url,
            "--table-a",
            "t",
            "--table-b",
            "u",
            "-k",
            "id",
            "--no-values",
            "--strategy",
            by,
        ]);
        assert_eq!(run.outcome(), "different: 1 same, 1 changed");
    }
    let cut = diff(&[&db.url, &db.url, "--query", "select concat(v, w) as joined from t"]);
    assert!(cut.error().contains("cut the result short"), "{cut:#?}");
}

#[test]
fn bytes_equal_their_export_as_hex() {
    let bytes = pg("bytea", &["'abc'", r"'\x00ff'", "'abc'", "'abc'"]);
    let run = against_csv(&bytes, &[r"\x616263", r"\x00FF", "abc", r"\x616264"], "");
    assert_eq!(run.outcome(), "different: 3 same, 1 changed");
}

#[test]
fn intervals_and_flags_equal_their_exports() {
    let values =
        ["'0'", "'1.5 s'", "'1 year 1 month 1 day'", "'-14 months 3 days -1 hour'", "'-1 day 100 hours'"];
    let intervals = pg("interval", &values);
    let printed = intervals.execute("select v from t order by id");
    assert_eq!(against_csv(&intervals, &printed.lines().collect::<Vec<_>>(), "").outcome(), "same: 5 same");
    assert_eq!(
        diff_t(&pg("interval", &["'90 min'"]), &maria("time", &["'01:30'"]), &[]).outcome(),
        "same: 1 same"
    );
    let flags = maria("boolean", &["1", "0", "2", "2", "0"]);
    assert_eq!(
        against_csv(&flags, &["t", "false", "2", "t", "t"], "").outcome(),
        "different: 3 same, 2 changed"
    );
    assert_eq!(against_csv(&maria("int", &["1"]), &["t"], "").outcome(), "different: 1 changed");
}

#[test]
fn an_invisible_column_is_compared() {
    let [a, b] = [5, 6].map(|value| {
        Db::mariadb(&format!(
            "create table t (id int primary key, v int invisible); insert into t (id, v) values (1, {value})"
        ))
    });
    assert_eq!(changes(&a, &b), ["v: 5 → 6"]);
}

#[test]
fn columns_pair_by_name_in_any_order() {
    let a = Db::postgres(
        "create table t (id int primary key, x int, y int); insert into t values (1, 2, 3), (2, 4, 5)",
    );
    let b = Db::mariadb("create table t (Y int, ID int, X int); insert into t values (3, 1, 2), (4, 2, 5)");
    assert_eq!(diff_t(&a, &b, &[]).outcome(), "different: 1 same, 1 changed");
}

#[test]
fn a_uuid_is_its_128_bits() {
    let (lower, upper) = ("'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'");
    let native = pg("uuid", &[lower, "null", "'30313233-3435-3637-3839-616263646566'"]);
    for (sql_type, value, legible) in [
        ("uuid", upper, "'30313233-3435-3637-3839-616263646566'"),
        ("char(36)", upper, "'30313233343536373839616263646566'"),
        ("binary(16)", "x'a0eebc999c0b4ef8bb6d6bb9bd380a11'", "'0123456789abcdef'"),
    ] {
        assert_eq!(
            diff_t(&native, &maria(sql_type, &[value, "null", legible]), &[]).outcome(),
            "same: 3 same",
            "{sql_type}"
        );
    }
    assert_eq!(changes(&pg("text", &[lower]), &maria("text", &[upper])).len(), 1);
}

#[test]
fn json_is_compared_by_structure() {
    let a = [
        r#"'{"bb": 1.0, "a": [1, 2]}'"#,
        "'12345678901234567890123'",
        r#"'{"a": null}'"#,
        "'null'",
        r#"'["1"]'"#,
    ];
    let b = [r#"'{"a":[1,2],"bb":1}'"#, "'12345678901234567890124'", "'{}'", "null", "'[1]'"];
    assert_eq!(diff_t(&pg("jsonb", &a), &maria("json", &b), &[]).outcome(), "different: 1 same, 4 changed");
    assert_eq!(diff_t(&maria("json", &a), &maria("json", &b), &[]).outcome(), "different: 1 same, 4 changed");
    assert_eq!(diff_t(&pg("json", &a), &pg("jsonb", &a), &[]).outcome(), "same: 5 same");
}

#[test]
fn arrays_and_rows_are_nested_values() {
    let arrays = ["'{}'", "null", "'{NULL}'", "'{1,2}'", "'{2,1}'", "'[0:1]={2,1}'", "'{{2,1}}'"];
    let mut shifted = arrays;
    shifted.rotate_left(1);
    assert_eq!(diff_t(&pg("int[]", &arrays), &pg("numeric[]", &arrays), &[]).outcome(), "same: 7 same");
    assert_eq!(diff_t(&pg("int[]", &arrays), &pg("int[]", &shifted), &[]).outcome(), "different: 7 changed");
    let pairs = Db::postgres(&format!(
        "create type pair as (x int, y text); {}",
        column("pair", &["row(1, 'a')", "row(null, null)"])
    ));
    assert_eq!(
        changes(&pairs, &maria("json", &[r#"'{"y": "a", "x": 1}'"#, "null"])),
        [r#"v: {"x":null,"y":null} → NULL"#]
    );
}

#[test]
fn any_other_type_is_compared_as_text_and_said_to_be() {
    for (sql_type, one, other) in [
        ("point", "(1,2)", "(1,2.0000000000000004)"),
        ("inet", "10.0.0.1", "10.0.0.1/8"),
        ("int4range", "[1,3)", "[1,4)"),
        ("xml", "<a/>", "<b/>"),
        ("varbit", "01", "1"),
        ("tsvector", "a", "b"),
    ] {
        let [one, other] = [one, other].map(|value| format!("'{value}'"));
        let run = diff_t(&pg(sql_type, &[&one, &one, "null"]), &pg(sql_type, &[&one, &other, "null"]), &[]);
        assert_eq!(run.outcome(), "different: 2 same, 1 changed", "{sql_type}");
        assert!(run.findings("type-as-text")[0].contains(sql_type));
    }
    assert_eq!(diff_t(&pg("inet", &["'::1'"]), &maria("inet6", &["'::1'"]), &[]).outcome(), "same: 1 same");
    let places =
        ["point(1, 2)", "st_geomfromtext('point(1 2)', 4326)"].map(|place| maria("geometry", &[place]));
    assert_eq!(changes(&places[0], &places[1]), ["v: POINT(1 2) → SRID=4326;POINT(1 2)"]);
}

#[test]
fn every_type_that_postgres_has_can_be_read() {
    let db = Db::postgres(
        "select format('create table t (%s)', string_agg(format('%I %s', 'c' || oid, oid::regtype), ', '))
         from pg_type t where typtype in ('b', 'r', 'm') and not exists (select from pg_type e where e.oid = t.typelem and e.typtype in ('p', 'c')) \\gexec
         insert into t default values",
    );
    for by in ["stream", "join", "checksum"] {
        let run = diff(&[&db.url, &db.url, "--table", "t", "--strategy", by]);
        assert_eq!(
            (&*run.outcome(), &*strategy(&run)),
            ("same: 1 same", by),
            "{:?}",
            run.findings("strategy-fallback")
        );
        assert!(run.columns().len() > 150);
    }
}

#[test]
fn names_are_found_in_the_catalog_and_quoted() {
    let a = Db::postgres(
        r#"create schema "My.Schema"; create table "My.Schema"."Or""der #1" ("select" int primary key, "a""b {}" text[], "x.y" int);
           insert into "My.Schema"."Or""der #1" values (1, '{}', 2);
           create table "Twin" (x int); create table "TWIN" (x int); create table "dotted.name" (x int)"#,
    );
    let b = Db::mariadb(
        "create table `or``der?` (`SELECT` int, `a\"b {}` json, `x.y` int); insert into `or``der?` values (1, '[]', 2)",
    );
    for by in ["stream", "checksum"] {
        let tables = ["--table-a", r#""my.schema"."or""der #1""#, "--table-b", "OR`DER?", "--strategy", by];
        assert_eq!(diff(&[&[a.url.as_str(), &b.url], &tables[..]].concat()).outcome(), "same: 1 same");
    }
    let find = |table| diff(&[&a.url, &a.url, "--table", table]);
    assert_eq!(
        [find("Twin"), find("dotted.name"), find("PUBLIC.TWIN")].map(|run| run.outcome()),
        ["same: "; 3]
    );
    assert!(find("twin").error().contains("could be the table"));
    assert!(find("Twinn").error().contains("the closest name is"));
    assert!(find("Twin; drop table \"Twin\"").error().contains("there is no table"));
}

#[test]
fn a_key_that_inheritance_breaks_is_not_trusted() {
    let db = Db::postgres(
        "create table t (id int primary key); create table child () inherits (t); insert into t values (1); insert into child values (1)",
    );
    assert_eq!(
        diff(&[&db.url, &db.url, "--table", "t", "-k", "id"]).outcome(),
        "same: 2 duplicate_a, 2 duplicate_b"
    );
}

#[test]
fn a_denied_table_is_an_error_and_a_partly_hidden_one_a_warning() {
    let db = pg("int", &["1", "2"]);
    db.execute(&format!(
        "create role {0} login password 'open-sesame'; create table u as table t; grant select on u to {0};
        alter table u enable row level security; create policy few on u using (id = 1)",
        db.name
    ));
    let url = db.url.replace("test:sesame-test", &format!("{}:open-sesame", db.name));
    assert!(diff(&[&url, &db.url, "--table", "t"]).error().contains("permission denied"));
    assert!(
        diff(&[&url, &url, "--table", "u"]).findings("partial-view")[0]
            .starts_with("warning: row-level security")
    );
    let empty = diff_t(&db, &db, &["--where", "id > 9"]);
    assert_eq!((&*empty.outcome(), empty.findings("empty-selection").len()), ("same: ", 2));
    let empty = diff(&[&db.url, &db.url, "--query", "select * from t where id > 9"]);
    assert_eq!(empty.findings("empty-selection"), ["warning: the query gives no row"; 2]);
}

#[test]
fn rows_written_during_the_run_are_not_seen() {
    let table = "create table t (id int primary key); insert into t values (1)";
    let (db, other) = (Db::postgres(table), Db::mariadb(table));
    // The lock holds tieout back after it has taken both snapshots.
    let mut writer = db.client();
    let (mut input, mut output) =
        (writer.stdin.take().unwrap(), BufReader::new(writer.stdout.take().unwrap()));
    writeln!(input, "begin; lock table t; insert into t values (2); select 'locked';").unwrap();
    output.read_line(&mut String::new()).unwrap();
    let run = Folder::with([]);
    let running = run
        .command(&format!("{} {} --table t --json --strategy checksum", db.url, other.url))
        .spawn()
        .unwrap();
    db.wait_for("select count(*) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'", "1");
    let reading = "select count(*) from information_schema.innodb_trx join information_schema.processlist on id = trx_mysql_thread_id where db = database()";
    other.wait_for(reading, "1");
    other.execute("insert into t values (3)");
    writeln!(input, "commit;").unwrap();
    drop(input);
    writer.wait().unwrap();
    let run = Run::from(running.wait_with_output().unwrap());
    assert_eq!(run.outcome(), "same: 1 same");
    assert!(run.json()["run"]["snapshot_b"].is_string());

    other.execute("alter table t engine = MyISAM");
    assert!(diff_t(&db, &other, &[]).findings("partial-view")[0].contains("MyISAM table has no snapshots"));
}
