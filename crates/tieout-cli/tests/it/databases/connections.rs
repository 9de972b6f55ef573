//! Logging in: TLS, the environment, time-outs, and passwords that stay hidden.

use std::net::TcpListener;

use crate::support::databases::{Db, Engine, diff, setting};
use crate::support::{Folder, Run, file};

fn certificate(name: &str) -> String {
    format!("{}/{name}.pem", setting("TIEOUT_TEST_CERTIFICATES"))
}

/// Whether the connection is encrypted, or why there is none.
fn encryption(db: &Db, host: &str, options: &str) -> Result<bool, String> {
    let query = match db.engine {
        Engine::Postgres => "select ssl from pg_stat_ssl where pid = pg_backend_pid()",
        _ => {
            "select variable_value <> '' as `ssl` from information_schema.session_status where variable_name = 'SSL_CIPHER'"
        }
    };
    let folder = Folder::with([file("yes.csv", "ssl\n1\n")]);
    let url = format!("{}?{options}", db.url.replace("127.0.0.1", host));
    let run =
        Run::from(folder.command(&format!("{url} yes.csv")).args(["--query-a", query]).output().unwrap());
    if run.code == Some(2) { Err(run.stderr) } else { Ok(run.code == Some(0)) }
}

#[test]
fn each_sslmode_checks_what_it_says() {
    let (ours, other) = (certificate("ca"), certificate("stranger"));
    for db in [Db::postgres(""), Db::mariadb("")] {
        for (host, options, expected) in [
            ("127.0.0.1", "sslmode=disable".to_owned(), Some(false)),
            ("127.0.0.1", "sslmode=allow".to_owned(), Some(false)),
            ("127.0.0.1", "sslmode=prefer".to_owned(), Some(true)),
            ("127.0.0.1", "sslmode=require".to_owned(), Some(true)),
            ("127.0.0.1", format!("sslmode=require&sslrootcert={other}"), None),
            ("127.0.0.1", format!("sslmode=verify-ca&sslrootcert={ours}"), Some(true)),
            ("127.0.0.1", format!("sslmode=verify-ca&sslrootcert={other}"), None),
            ("localhost", format!("sslmode=verify-full&sslrootcert={ours}"), Some(true)),
            ("127.0.0.1", format!("sslmode=verify-full&sslrootcert={ours}"), None),
            ("localhost", "sslmode=verify-full".to_owned(), None),
        ] {
            let outcome = encryption(&db, host, &options);
            assert_eq!(outcome.clone().ok(), expected, "{:?} {host} {options}: {outcome:?}", db.engine);
            assert!(outcome.as_ref().err().is_none_or(|error| error.contains("certificate")), "{outcome:?}");
        }
        assert!(
            encryption(&db, "localhost", "sslmod=require")
                .unwrap_err()
                .contains("the closest name is `sslmode`")
        );
    }
}

#[test]
fn postgres_takes_its_variables_and_password_file() {
    let db = Db::postgres("create table t (id int)");
    let port = db.url.parse::<tieout::db::Connection>().unwrap().port.unwrap().to_string();
    let lines =
        format!("# comment\n127.0.0.1:{port}:other:test:wrong\n127.0.0.1:*:{}:test:sesame\\-test\n", db.name);
    let home = Folder::with([file(".pgpass", lines)]);
    let run = |more: &[(&str, &str)]| {
        let mut command = home.command("postgres:// postgres:// --table t --json");
        command.env("HOME", home.path("")).envs([
            ("PGHOST", "127.0.0.1"),
            ("PGPORT", &port),
            ("PGUSER", "test"),
            ("PGDATABASE", &db.name),
        ]);
        Run::from(command.envs(more.iter().copied()).output().unwrap())
    };
    assert_eq!(run(&[("PGPASSWORD", "sesame-test")]).outcome(), "same: ");
    #[cfg(unix)]
    for (mode, outcome) in [(0o644, Some(2)), (0o600, Some(0))] {
        std::fs::set_permissions(home.path(".pgpass"), std::os::unix::fs::PermissionsExt::from_mode(mode))
            .unwrap();
        assert_eq!(run(&[]).code, outcome);
    }
    assert!(run(&[("PGSSLMODE", "verify-full")]).error().contains("certificate"));
}

#[test]
fn a_silent_server_times_out() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for driver in ["postgres", "mysql"] {
        let url = format!("{driver}://me@{}/db?connect_timeout=1", silent.local_addr().unwrap());
        assert!(diff(&[&url, &url, "--table", "t"]).error().contains("no answer in 1 s"));
    }
}

#[test]
fn no_output_holds_a_password() {
    let table = "create table t (id int primary key, v int); insert into t values (1, 1)";
    let (a, b) = (Db::postgres(table), Db::mariadb(&format!("{table}, (2, 2)")));
    let folder = Folder::with([]);
    let wrong = |db: &Db| db.url.replace("sesame-test", "sesame-wrong");
    let mut seen = String::new();
    for (arguments, code) in [
        (
            format!(
                "{} {} --table t --report json,html,markdown,csv,yaml,dbt --output rows.csv",
                a.url, b.url
            ),
            1,
        ),
        (format!("{} {} --table t --json --strategy checksum", a.url, b.url), 1),
        (format!("{} {} --table t", wrong(&a), b.url), 2),
        (format!("{} {} --table t", a.url, wrong(&b)), 2),
        (format!("{} {} --table missing", a.url, b.url), 2),
        (format!("{} {} --table t", a.url.replace("://", ":/"), b.url), 2),
        (format!("{};password=sesame {} --table t", a.url, b.url), 2),
        (format!("host=db;password=sesame {} --table t", b.url), 2),
        (format!("{} {} {}", a.url, b.url, b.url), 2),
        (format!("{} {} --table t", a.url.replace("postgres", "postgress"), b.url), 2),
        (format!("{} {} --table t --samples {}", a.url, b.url, b.url), 2),
    ] {
        let run = folder.diff(&arguments);
        assert_eq!(run.code, Some(code), "{run:#?}");
        seen += &(run.stdout + &run.stderr);
    }
    seen.extend(folder.list("").iter().map(|name| folder.read(name)));
    assert!(seen.contains(&a.name) && !seen.contains("sesame"), "{seen}");
}

#[test]
fn a_missing_password_says_where_to_put_it() {
    for (db, variable) in [(Db::postgres("select 1"), "PGPASSWORD"), (Db::mariadb("select 1"), "MYSQL_PWD")] {
        let (login, place) = db.url.split_once('@').unwrap();
        let url = format!("{}@{place}", login.rsplit_once(':').unwrap().0);
        let run = diff(&[&url, &url, "--table", "t"]);
        assert!(run.error().contains(&format!("give the password in {variable}")), "{}", run.stderr);
    }
}
