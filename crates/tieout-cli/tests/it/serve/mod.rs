//! `tieout serve`, as its clients see it over loopback.

mod access;
mod confinement;
#[cfg(unix)]
mod faults;
mod figures;
mod jobs;
mod requests;
mod sampling;
mod time;
mod uploads;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{File, Folder, Run, file, subcommand};

const KEY: &str = "sesame-key";

/// A running server, killed when this is dropped.
pub(crate) struct Server {
    child: Option<Child>,
    /// `127.0.0.1:PORT`.
    address: String,
}

#[derive(Debug)]
pub(crate) struct Response {
    status: u16,
    /// In lower case.
    head: String,
    pub text: String,
}

/// A folder whose `tieout.yml` makes these URLs the data sources 1, 2 and so on.
pub(crate) fn project(urls: &[&str], files: impl IntoIterator<Item = File>) -> Folder {
    let connections = (1..).zip(urls).map(|(id, url)| (format!("db{id}"), json!({ "id": id, "url": url })));
    let config = json!({ "connections": Value::Object(connections.collect()) });
    Folder::with(files.into_iter().chain([file("tieout.yml", config.to_string())]))
}

/// A project whose one data source is a folder with `a.csv` and `b.csv`.
fn csv_project(a: &str, b: &str) -> Folder {
    project(&["csv://data"], [file("data/a.csv", a), file("data/b.csv", b)])
}

/// A diff of the tables `a` and `b` of data source 1 by `id`, but for `changes`.
fn request(changes: Value) -> Value {
    let mut body = json!({ "data_source1_id": 1, "data_source2_id": 1, "table1": ["a"], "table2": ["b"], "pk_columns": ["id"] });
    changes.as_object().unwrap().iter().for_each(|(name, value)| body[name] = value.clone());
    body
}

pub(crate) fn command(folder: &Folder, flags: &str) -> Command {
    let mut command = subcommand(&folder.path(""), "serve");
    command.args(["--port", "0"]).args(flags.split_whitespace()).env("TIEOUT_API_KEY", KEY);
    command
}

/// Polls until `check` gives something.
#[track_caller]
fn eventually<T>(mut check: impl FnMut() -> Option<T>) -> T {
    for _ in 0..15_000 {
        if let Some(found) = check() {
            return found;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("it never happened");
}

impl Server {
    pub(crate) fn of(folder: &Folder) -> Self {
        Self::start(&mut command(folder, "-c tieout.yml"))
    }

    pub(crate) fn start(command: &mut Command) -> Self {
        let (mut child, mut line) = (command.spawn().unwrap(), String::new());
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        match line.trim_end().strip_prefix("Listening on http://") {
            Some(address) => Self { address: address.to_owned(), child: Some(child) },
            None => panic!("{:#?}", Run::from(child.wait_with_output().unwrap())),
        }
    }

    /// Ends it as `kill -9` does, and gives what it printed.
    fn kill(mut self) -> Run {
        self.child.as_mut().unwrap().kill().unwrap();
        self.wait()
    }

    fn wait(mut self) -> Run {
        self.child.take().unwrap().wait_with_output().unwrap().into()
    }

    /// `line` is such as `GET /health`. The `Host` and `Content-Length` are right, unless `headers` has others.
    fn try_send(&self, line: &str, headers: &[&str], body: &[u8]) -> Option<Response> {
        let usual = [format!("Host: {}", self.address), format!("Content-Length: {}", body.len())];
        let is_missing =
            |usual: &&String| !headers.iter().any(|given| given.split(':').next() == usual.split(':').next());
        let headers: Vec<_> =
            usual.iter().filter(is_missing).map(String::as_str).chain(headers.iter().copied()).collect();
        let head = format!("{line} HTTP/1.1\r\nConnection: close\r\n{}\r\n\r\n", headers.join("\r\n"));
        let (mut stream, mut reply) = (TcpStream::connect(&self.address).ok()?, Vec::new());
        // A server that refuses a request may hang up before it has all of it.
        let _ = stream.write_all(&[head.as_bytes(), body].concat());
        let _ = stream.read_to_end(&mut reply);
        let (head, text) = std::str::from_utf8(&reply).ok()?.split_once("\r\n\r\n")?;
        Some(Response {
            status: head.split(' ').nth(1)?.parse().ok()?,
            head: head.to_lowercase(),
            text: text.to_owned(),
        })
    }

    pub(crate) fn send(&self, line: &str, headers: &[&str], body: &[u8]) -> Response {
        self.try_send(line, headers, body).unwrap()
    }

    /// With the key, and under `/api/v1`.
    fn try_call(&self, method: &str, path: &str, body: &Value) -> Option<Response> {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.try_send(
            &format!("{method} /api/v1{path}"),
            &[&format!("Authorization: Key {KEY}")],
            body.as_bytes(),
        )
    }

    fn call(&self, method: &str, path: &str, body: &Value) -> Response {
        self.try_call(method, path, body).unwrap()
    }

    #[track_caller]
    pub(crate) fn get(&self, path: &str) -> Value {
        self.call("GET", path, &Value::Null).ok()
    }

    #[track_caller]
    fn create(&self, changes: Value) -> i64 {
        self.call("POST", "/datadiffs", &request(changes)).ok()["id"].as_i64().unwrap()
    }

    /// Waits for a diff's `summary_results`.
    #[track_caller]
    fn results(&self, id: i64) -> Value {
        let path = format!("/datadiffs/{id}/summary_results");
        eventually(|| Some(self.get(&path)).filter(|results| *results != json!({ "status": "running" })))
    }

    /// The `summary_results` of a diff that must succeed, with its `id` and `result` added.
    #[track_caller]
    pub(crate) fn diff(&self, changes: Value) -> Value {
        let id = self.create(changes);
        let mut results = self.results(id);
        assert_eq!(results["status"], "success", "{results:#}");
        (results["id"], results["result"]) =
            (id.into(), self.get(&format!("/datadiffs/{id}"))["result"].clone());
        results
    }

    /// `error_type: error_value` of a diff that must fail.
    #[track_caller]
    fn failure(&self, changes: Value) -> String {
        let results = self.results(self.create(changes));
        assert_eq!(results["status"], "error", "{results:#}");
        ["error_type", "error_value"].map(|field| results["error"][field].as_str().unwrap()).join(": ")
    }

    fn overview(&self, id: &Value) -> Response {
        self.send(&format!("GET /datadiffs/{id}/overview"), &[&format!("Authorization: Key {KEY}")], b"")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = (child.kill(), child.wait());
        }
    }
}

impl Response {
    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }

    #[track_caller]
    fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        self.json()
    }
}
