//! A database that goes away in the middle of a result, without a word, as one that is killed does.

use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use super::signals::assert_interrupted;
use super::{Contents, assert_refused, custom, project};
use crate::support::databases::{Db, Engine};
use crate::support::{Folder, Run, signal};

/// A fifth of the table.
const PASSED_BYTES: u64 = 200_000;
const COMMANDS: [&str; 3] = ["diff", "compare", "run"];

/// The URL of a proxy for `db`, and the client's end of each connection that has had its bytes and stalls.
fn proxy(db: &Db) -> (String, Receiver<TcpStream>) {
    let login: tieout::db::Connection = db.url.parse().unwrap();
    let address = format!("{}:{}", login.host.unwrap(), login.port.unwrap());
    let (listener, (sender, stalled)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let url = db.url.replace(&address, &listener.local_addr().unwrap().to_string());
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let (server, sender) = (TcpStream::connect(&address).unwrap(), sender.clone());
            let (mut asking, mut asked) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            thread::spawn(move || (io::copy(&mut asking, &mut asked), asked.shutdown(Shutdown::Both)));
            thread::spawn(move || match io::copy(&mut server.take(PASSED_BYTES), &mut &client) {
                Ok(PASSED_BYTES) => drop(sender.send(client)),
                _ => drop(client.shutdown(Shutdown::Both)),
            });
        }
    });
    (url, stalled)
}

fn database(engine: Engine) -> Db {
    let rows: Vec<_> = (0..1000).map(|id| format!("({id}, repeat('x', 1000))")).collect();
    Db::new(
        engine,
        &format!("create table t (id int primary key, v text); insert into t values {}", rows.join(",")),
    )
}

/// Starts a command on the table, and waits until part of it has come.
fn midway(db: &Db, name: &str) -> (Folder, Contents, Child, TcpStream) {
    let (folder, (url, stalled)) = (project(1000), proxy(db));
    let suite = format!(
        "connections: {{source: '{url}'}}\npairs: [{{source: t, target: {{path: b.csv}}, qualitative: {{enabled: true}}}}]"
    );
    std::fs::write(folder.path("tieout.yml"), suite).unwrap();
    let arguments = match name {
        "run" => "--output-dir out --quiet".to_owned(),
        _ => format!("{url} b.csv --table-a t --report json --output-dir out"),
    };
    let (before, child) = (Contents::of(&folder), custom(&folder, name, &arguments).spawn().unwrap());
    (folder, before, child, stalled.recv_timeout(Duration::from_secs(300)).unwrap())
}

#[test]
fn a_connection_that_is_cut_is_no_shorter_table() {
    for db in [Engine::Postgres, Engine::MariaDb].map(database) {
        for name in COMMANDS {
            let (folder, before, child, connection) = midway(&db, name);
            connection.shutdown(Shutdown::Both).unwrap();
            assert_refused(&Run::from(child.wait_with_output().unwrap()), &["connection was lost"]);
            assert_eq!(Contents::apart_from_a_suites_error(&folder), before, "{name}");
        }
    }
}

#[test]
fn a_signal_ends_the_wait_for_a_database_that_has_fallen_silent() {
    let db = database(Engine::Postgres);
    let runs = COMMANDS.map(|name| midway(&db, name));
    runs.iter().for_each(|(_, _, child, _)| signal(child, "TERM"));
    for (folder, before, child, _connection) in runs {
        assert_interrupted(child);
        assert_eq!(Contents::of(&folder), before);
    }
}
