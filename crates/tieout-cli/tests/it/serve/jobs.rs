//! The queue and the store: load, cancelling, restarts and shutdown.

use std::io::Write;
use std::process::Child;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::{Server, command, csv_project, eventually, project, request};
use crate::support::databases::Db;
use crate::support::{Folder, Run, file, fixture};

/// `slow` is `a` under another name. Row `n` of `b` differs.
const TABLES: &str = "
    create table a as select n id, n v from generate_series(1, 200) n;
    create table b as select id, -v v from a;
    create table slow as table a";

/// While this lives, whatever reads the table `slow` waits.
struct Gate<'a>(&'a Db, Child);

impl<'a> Gate<'a> {
    fn shut(db: &'a Db) -> Self {
        let mut gate = Self(db, db.client());
        writeln!(gate.1.stdin.as_mut().unwrap(), "begin; lock table slow;").unwrap();
        gate.wait_for_locks("granted", 1);
        gate
    }

    fn wait_for_readers(&self, readers: u32) {
        self.wait_for_locks("not granted", readers);
    }

    fn wait_for_locks(&self, state: &str, count: u32) {
        let here = "database = (select oid from pg_database where datname = current_database())";
        let sql =
            format!("select count(*) from pg_locks where {here} and relation = 'slow'::regclass and {state}");
        self.0.wait_for(&sql, &count.to_string());
    }
}

impl Drop for Gate<'_> {
    fn drop(&mut self) {
        drop(self.1.stdin.take());
        self.1.wait().unwrap();
    }
}

/// A diff in which exactly `rows` rows differ, so that no job can pass with another's answer.
fn differing(rows: u64) -> Value {
    json!({ "filter1": format!("id <= {rows}"), "filter2": format!("id <= {rows}") })
}

#[track_caller]
fn check_answer(server: &Server, id: i64, rows: u64) {
    assert_eq!(server.results(id)["values"]["rows_with_differences"], rows, "{id}: {}", server.results(id));
    assert_eq!(server.get(&format!("/datadiffs/{id}/rows?page_size=1"))["count"], rows);
}

fn status(server: &Server, id: i64) -> Value {
    server.get(&format!("/datadiffs/{id}"))["status"].clone()
}

#[test]
fn two_hundred_jobs_from_twenty_clients_all_end_right() {
    let db = Db::postgres(TABLES);
    let folder = project(&[&db.url], []);
    let server = &Server::of(&folder);
    std::thread::scope(|scope| {
        for client in 0..20 {
            scope.spawn(move || {
                let jobs: Vec<_> = (1..=10)
                    .map(|n| client * 10 + n)
                    .map(|rows| (server.create(differing(rows)), rows))
                    .collect();
                jobs.into_iter().for_each(|(id, rows)| check_answer(server, id, rows));
            });
        }
    });
    assert_eq!(server.get("/datadiffs?status=done")["count"], 200);
}

#[test]
fn killing_the_server_midway_loses_no_accepted_job() {
    let db = Db::postgres(TABLES);
    let folder = project(&[&db.url], []);
    let mut server = Server::of(&folder);
    let finished = server.diff(differing(7));
    let gate = Gate::shut(&db);
    let stuck = server.create(json!({ "table1": ["slow"] }));
    gate.wait_for_readers(1);

    // The clients are still posting when it dies.
    let (mut child, accepted) = (server.child.take().unwrap(), Mutex::new(vec![(stuck, 200)]));
    std::thread::scope(|scope| {
        for client in 0..5 {
            let (server, accepted) = (&server, &accepted);
            scope.spawn(move || {
                for rows in (1..=40).map(|n| client * 40 + n) {
                    let reply = server.try_call("POST", "/datadiffs", &request(differing(rows)));
                    let Some(diff) = reply.and_then(|reply| serde_json::from_str::<Value>(&reply.text).ok())
                    else {
                        return;
                    };
                    accepted.lock().unwrap().push((diff["id"].as_i64().unwrap(), rows));
                }
            });
        }
        eventually(|| (accepted.lock().unwrap().len() > 40).then_some(()));
        child.kill().and_then(|()| child.wait()).unwrap();
    });
    drop(gate);

    // A queue that is now too small for them takes them all the same.
    let server = Server::start(&mut command(&folder, "-c tieout.yml --queue-limit 1"));
    assert_eq!(server.results(1)["values"], finished["values"]);
    accepted
        .into_inner()
        .unwrap()
        .into_iter()
        .chain([(1, 7)])
        .for_each(|(id, rows)| check_answer(&server, id, rows));
}

#[test]
fn a_job_that_the_server_keeps_dying_under_says_so() {
    let db = Db::postgres(TABLES);
    let (folder, _gate) = (project(&[&db.url], []), Gate::shut(&db));
    for attempt in 0..3 {
        let server = Server::of(&folder);
        let id = if attempt == 0 { server.create(json!({ "table1": ["slow"] })) } else { 1 };
        eventually(|| (status(&server, id) == "processing").then_some(()));
        server.kill();
    }
    let error = &Server::of(&folder).results(1)["error"];
    assert_eq!(json!([error["error_type"], error["is_retryable"]]), json!(["InterruptedException", true]));
}

#[test]
fn a_full_queue_refuses_and_cancelling_frees_it_and_stops_the_statement() {
    let db = Db::postgres(TABLES);
    let (folder, gate) = (project(&[&db.url], []), Gate::shut(&db));
    let server = Server::start(&mut command(&folder, "-c tieout.yml --jobs 1 --queue-limit 1"));
    let running = server.create(json!({ "table1": ["slow"] }));
    gate.wait_for_readers(1);
    let waiting = server.create(differing(1));
    assert_eq!(json!([status(&server, running), status(&server, waiting)]), json!(["processing", "queued"]));
    assert!(server.overview(&json!(running)).head.contains("refresh: 2"));
    let refusal = server.call("POST", "/datadiffs", &request(json!({})));
    assert_eq!((refusal.status, refusal.head.contains("retry-after: ")), (429, true));
    assert_eq!(server.send("POST /compare", &[], b"").status, 429);

    let cancel = |id: i64| server.call("POST", &format!("/datadiffs/{id}/cancel"), &Value::Null).ok();
    assert_eq!(cancel(waiting), json!({ "id": waiting, "status": "cancelled" }));
    let next = eventually(|| server.call("POST", "/datadiffs", &request(differing(3))).json()["id"].as_i64());
    assert_eq!(cancel(running)["status"], "cancelled");
    gate.wait_for_readers(0);
    check_answer(&server, next, 3);
    assert_eq!((next, &cancel(next)["status"]), (3, &json!("done")));
    for id in [running, waiting] {
        assert_eq!(
            json!([status(&server, id), server.results(id)["error"]["error_type"]]),
            json!(["cancelled", "CancelledException"])
        );
    }
}

#[cfg(unix)]
#[test]
fn stopping_lets_a_running_job_finish_or_keeps_it_for_the_next_start() {
    let db = Db::postgres(TABLES);
    let folder = project(&[&db.url], []);
    let start = || Server::start(&mut command(&folder, "-c tieout.yml --jobs 1"));
    let tell = |server: &Server, name| crate::support::signal(server.child.as_ref().unwrap(), name);
    let stop_listening = |server: &Server| {
        tell(server, "TERM");
        eventually(|| server.try_send("GET /health", &[], b"").is_none().then_some(()));
    };
    let gate = Gate::shut(&db);
    // More often than a job survives a crash.
    for round in 0..4 {
        let server = start();
        if round == 0 {
            server.create(json!({ "table1": ["slow"] }));
        }
        gate.wait_for_readers(1);
        server.create(differing(round + 1));
        stop_listening(&server);
        tell(&server, "INT");
        let Run { code, stderr, .. } = server.wait();
        assert_eq!((code, &*stderr), (Some(0), ""));
        gate.wait_for_readers(0);
    }
    let server = start();
    gate.wait_for_readers(1);
    stop_listening(&server);
    drop(gate);
    assert_eq!(server.wait().code, Some(0));

    let server = start();
    (1..).zip([200, 1, 2, 3, 4]).for_each(|(id, rows)| check_answer(&server, id, rows));
}

#[test]
fn a_lost_connection_is_no_missing_row() {
    let db = Db::postgres(TABLES);
    let (folder, gate) = (project(&[&db.url], []), Gate::shut(&db));
    let server = Server::of(&folder);
    let id = server.create(json!({ "table1": ["slow"] }));
    gate.wait_for_readers(1);
    db.execute("select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'");
    assert_eq!(server.results(id)["error"]["error_type"], "ConnectionException");
    check_answer(&server, server.create(differing(2)), 2);
}

/// The fixture was written by the first release. Never write it again: add one for each new version.
#[test]
fn a_store_of_version_1_still_opens() {
    let stored = ["state-1/jobs.sqlite", "state-1/rows/1.sqlite"].map(fixture);
    let data = [file("data/a.csv", "id,v\n1,1\n"), file("data/b.csv", "id,v\n1,2\n")];
    let folder = project(&["csv://data"], stored.into_iter().chain(data));
    let server = Server::start(&mut command(&folder, "-c tieout.yml --state-dir state-1"));
    let results = server.results(1);
    assert_eq!(
        json!([results["pks"]["exclusives"], results["time_series"][0]["total_rows"]]),
        json!([[1, 0], [40, 39]])
    );
    assert_eq!(server.get("/datadiffs/1/rows?status=changed")["results"][0]["b"]["v"], "100");
    assert_eq!(server.get("/datadiffs/1/causes")["columns"][0]["causes"][0]["kind"], "scaled");
    assert!(server.overview(&json!(1)).text.contains("<h1>DIFFERENT</h1>"));
    assert_eq!(server.results(2)["sample"]["ratio"], 0.5);
    assert_eq!(server.results(3)["error"]["error_type"], "NoSuchColumnException");
    // It was running when the store was copied.
    check_answer(&server, 4, 1);
    assert_eq!((server.create(json!({})), &server.get("/datadiffs")["count"]), (5, &json!(5)));
}

#[test]
fn jobs_are_removed_once_they_are_older_than_the_days_to_keep() {
    let folder = csv_project("id,v\n1,1\n", "id,v\n1,2\n");
    let start =
        |flags| Server::start(&mut command(&folder, &format!("-c tieout.yml --state-dir state {flags}")));
    let server = start("");
    [(); 2].iter().for_each(|()| drop(server.results(server.create(json!({})))));
    drop(server);
    let store = rusqlite::Connection::open(folder.path("state/jobs.sqlite")).unwrap();
    store
        .execute("UPDATE diffs SET finished_at = '2020-01-01T00:00:00.000000+00:00' WHERE id = 2", [])
        .unwrap();
    drop(store);

    assert_eq!(start("").get("/datadiffs")["count"], 2);
    let server = start("--keep-days 30");
    assert_eq!(server.get("/datadiffs/1/rows")["count"], 1);
    assert_eq!(server.call("GET", "/datadiffs/2", &Value::Null).status, 404);
    assert_eq!(folder.list("state/rows"), ["1.sqlite"]);
    assert_eq!(server.create(json!({})), 3);
}

#[test]
fn a_store_that_cannot_be_used_is_left_alone() {
    let folder =
        Folder::with([file("junk/jobs.sqlite", "not a database, and long enough to tell"), file("file", "")]);
    let refusal = |flags| Run::from(command(&folder, flags).output().unwrap()).error().to_owned();
    let server = Server::start(&mut command(&folder, "--state-dir state"));
    assert!(refusal("--state-dir state").contains("another server is using the state folder"));
    server.kill();
    rusqlite::Connection::open(folder.path("state/jobs.sqlite"))
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    assert!(refusal("--state-dir state").contains("a newer tieout wrote the job store"));
    assert!(refusal("--state-dir junk").contains("not a database"));
    assert!(refusal("--state-dir file").contains("cannot use the state folder"));
    assert_eq!(folder.read("junk/jobs.sqlite"), "not a database, and long enough to tell");
}
