//! A full disk, a file that changes, a client that leaves. The server says so, leaves nothing and goes on.

use std::io::Write;
use std::net::TcpStream;

use serde_json::json;
use tieout_core::limits::REQUEST;

use super::{KEY, Server, command, project, request};
use crate::support::faults::{change_by_stealth, hold_at, make_pipe, under, wait_until};
use crate::support::{Folder, file, signal};

const FLAGS: &str = "-c tieout.yml --state-dir state --temp-dir tmp --threads 1 --jobs 1";
const FORM: &str = "Content-Type: multipart/form-data; boundary=cut";

/// `a` and `b` differ in one row, and `long_a` and `long_b` in many.
fn tables() -> Folder {
    let long =
        |value: &str| (0..20_000).fold("id,v\n".to_owned(), |rows, id| rows + &format!("{id},{value}\n"));
    let files = [
        file("data/a/1.csv", "id,v\n1,old\n"),
        file("data/b.csv", "id,v\n1,new\n"),
        file("data/long_a.csv", long("old")),
        file("data/long_b.csv", long("new")),
    ];
    let folder = project(&["csv://data"], files);
    std::fs::create_dir(folder.path("tmp")).unwrap();
    folder
}

fn on_a_small_disk(folder: &Folder, flags: &str) -> Server {
    Server::start(&mut under(&["-f 400"], &command(folder, &format!("{FLAGS} {flags}"))))
}

fn form(rows: usize) -> String {
    let part = |name| {
        let head = format!("Content-Disposition: form-data; name=\"{name}\"; filename=\"t.csv\"");
        format!("--cut\r\n{head}\r\n\r\nid\n{}\r\n", "1\n".repeat(rows))
    };
    format!("{}{}--cut--\r\n", part("file_a"), part("file_b"))
}

#[test]
fn a_full_disk_fails_the_job_that_filled_it() {
    for (flags, cause) in [("--memory-limit 64KiB", "the temporary folder"), ("", "the job store")] {
        let folder = tables();
        let server = on_a_small_disk(&folder, flags);
        let failure = server.failure(json!({ "table1": ["long_a"], "table2": ["long_b"] }));
        assert!(failure.starts_with(&format!("StorageException: cannot use {cause}")), "{failure}");
        assert!(folder.list("tmp").is_empty() && folder.list("state/rows").is_empty());
        assert_eq!(server.diff(json!({}))["result"], "different");
    }
}

#[test]
fn a_full_job_store_refuses_new_jobs_and_strands_none() {
    let folder = tables();
    let server = on_a_small_disk(&folder, "");
    make_pipe(&folder.path("data/a/last.csv"));
    let mut accepted = vec![server.create(json!({}))];
    let mut pipe = hold_at(&folder.path("data/a/last.csv"));
    let refusal = loop {
        match server.call("POST", "/datadiffs", &request(json!({ "table1": ["b"] }))) {
            reply if reply.status == 200 => accepted.push(reply.json()["id"].as_i64().unwrap()),
            refusal => break refusal,
        }
    };
    assert!(refusal.status == 500 && refusal.text.contains("cannot use the job store"), "{refusal:?}");
    pipe.write_all(b"id,v\n").unwrap();
    drop(pipe);
    let errors: Vec<_> =
        accepted.iter().map(|&id| server.results(id)["error"]["error_type"].clone()).collect();
    assert!(errors.iter().all(|error| error == "StorageException"), "{errors:?}");
    server.kill();

    std::fs::remove_file(folder.path("data/a/last.csv")).unwrap();
    let server = Server::start(&mut command(&folder, FLAGS));
    assert_eq!(server.get("/datadiffs")["count"], accepted.len());
    assert_eq!(server.results(accepted[accepted.len() - 1])["status"], "success");
}

#[test]
fn a_full_disk_refuses_an_upload() {
    let folder = tables();
    let server = on_a_small_disk(&folder, "");
    let refusal = server.send("POST /compare", &[FORM], form(110_000).as_bytes());
    assert!(refusal.status == 500 && refusal.text.contains("cannot keep the upload"), "{refusal:?}");
    assert!(folder.list("tmp").is_empty());
    server.send("POST /compare", &[FORM], form(1).as_bytes()).ok();
}

#[test]
fn half_an_upload_goes_when_its_client_or_the_server_does() {
    let folder = tables();
    let server = Server::start(&mut command(&folder, FLAGS));
    let begin = || {
        let (mut client, form) = (TcpStream::connect(&server.address).unwrap(), form(1000));
        let head = format!("POST /compare HTTP/1.1\r\nHost: {}\r\n{FORM}", server.address);
        write!(client, "{head}\r\nContent-Length: {}\r\n\r\n{}", form.len(), &form[..1000]).unwrap();
        wait_until(|| !folder.list("tmp").is_empty());
        client
    };
    drop(begin());
    wait_until(|| folder.list("tmp").is_empty());
    let _client = begin();
    signal(server.child.as_ref().unwrap(), "TERM");
    assert_eq!(server.wait().code, Some(0));
    assert!(folder.list("tmp").is_empty());
}

#[test]
fn a_file_that_changes_vanishes_or_cannot_be_read_fails_its_job() {
    let folder = tables();
    let (server, first) = (Server::start(&mut command(&folder, FLAGS)), folder.path("data/a/1.csv"));
    make_pipe(&folder.path("data/a/last.csv"));
    for vanishes in [false, true] {
        let id = server.create(json!({}));
        let mut pipe = hold_at(&folder.path("data/a/last.csv"));
        if vanishes {
            std::fs::remove_file(&first).unwrap()
        } else {
            change_by_stealth(&first, b"id,v\n1,new\n")
        }
        pipe.write_all(b"id,v\n").unwrap();
        drop(pipe);
        assert_eq!(
            server.results(id)["error"]["error_value"],
            "the data changed while it was being compared"
        );
    }
    std::os::unix::net::UnixListener::bind(&first).unwrap();
    let failure = server.failure(json!({}));
    assert!(failure.starts_with("StorageException: cannot read the file"), "{failure}");
}

#[test]
fn a_request_may_be_as_large_as_its_limit_and_no_larger() {
    let folder = tables();
    let server = Server::start(&mut under(&crate::limits::CAPS, &command(&folder, FLAGS)));
    let send = |body: &str| {
        server.send("POST /api/v1/datadiffs", &[&format!("Authorization: Key {KEY}")], body.as_bytes())
    };
    let body = request(json!({})).to_string();
    let largest = " ".repeat(REQUEST.most - body.len()) + &body;
    let refusal = send(&format!(" {largest}"));
    assert_eq!((refusal.status, &refusal.json()["detail"]), (413, &json!(REQUEST.cause())));
    assert_eq!(send(&"[".repeat(REQUEST.most)).status, 422);
    assert_eq!(server.results(send(&largest).ok()["id"].as_i64().unwrap())["status"], "success");
}
