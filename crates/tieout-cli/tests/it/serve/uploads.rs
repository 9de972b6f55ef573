//! adv-data-comp's routes.

use serde_json::json;

use super::{Response, Server, command};
use crate::support::{Folder, file, items};

const FORM: &str = "Content-Type: multipart/form-data; boundary=BOUNDARY";

/// Each field is a name, a file name unless it is text, and the content.
fn post(server: &Server, fields: &[(&str, &str, &str)]) -> Response {
    post_to("/compare", server, fields)
}

fn post_to(path: &str, server: &Server, fields: &[(&str, &str, &str)]) -> Response {
    let part = |&(name, file_name, content): &(&str, &str, &str)| {
        let file_name =
            if file_name.is_empty() { String::new() } else { format!("; filename=\"{file_name}\"") };
        format!(
            "--BOUNDARY\r\nContent-Disposition: form-data; name=\"{name}\"{file_name}\r\n\r\n{content}\r\n"
        )
    };
    server.send(
        &format!("POST {path}"),
        &[FORM],
        (fields.iter().map(part).collect::<String>() + "--BOUNDARY--\r\n").as_bytes(),
    )
}

fn start(flags: &str) -> (Folder, Server) {
    let folder = Folder::with([file("scratch/keep", "")]);
    let server =
        Server::start(command(&folder, &format!("--temp-dir scratch {flags}")).env_remove("TIEOUT_API_KEY"));
    (folder, server)
}

const A: (&str, &str, &str) = ("file_a", "orders.csv", "id,plan\n1,free\n2,team\n");
const B: (&str, &str, &str) = ("file_b", "../../orders.csv", "id,plan\n1,free\n");

#[test]
fn two_uploads_are_compared_under_their_own_names_and_then_gone() {
    let (folder, server) = start("");
    let reply = post(
        &server,
        &[A, B, ("key", "", "id"), ("layers", "", "schema, referential"), ("explain", "", "False")],
    );
    let report = reply.ok();
    assert_eq!(
        json!([report["file_a"]["path"], report["file_b"]["path"]]),
        json!(["orders.csv", "orders.csv"])
    );
    assert_eq!(
        json!([report["layers_run"], report["diff"]["rows"]["only_a"]]),
        json!([["schema", "referential"], 1])
    );
    assert!(items(&report["anomalies"]).any(|anomaly| anomaly["check"] == "missing-rows"));
    assert!(!reply.text.contains("scratch"));

    let yaml = post(&server, &[A, B, ("report", "", "yaml")]);
    assert!(
        yaml.head.contains("content-type: application/x-yaml") && yaml.text.contains("\nlayers_run:"),
        "{yaml:?}"
    );
    assert_eq!(
        (folder.list(""), folder.list("scratch")),
        (vec!["scratch".to_owned()], vec!["keep".to_owned()])
    );
}

#[test]
fn a_bad_upload_is_the_senders_fault() {
    let (folder, server) = start("--upload-limit 2KiB");
    let large = "x".repeat(3000);
    for (fields, status, detail) in [
        (&[A][..], 422, "file_b"),
        (&[A, ("file_b", "", "/etc/hostname")], 422, "file_b"),
        (&[A, B, ("report", "", "html")], 400, "json or yaml"),
        (&[A, B, ("layers", "", "vibes")], 400, "vibes"),
        (&[A, B, ("key", "", "nope")], 400, "nope"),
        (&[A, ("file_b", "b.parquet", "PAR1 junk PAR1")], 400, "b.parquet"),
        (&[A, ("file_b", "b.xlsx", "PK\u{3}\u{4}junk")], 400, "b.xlsx"),
        (&[A, ("file_b", "b.csv", &large)], 413, "--upload-limit"),
    ] {
        let refusal = post(&server, fields);
        assert!(
            refusal.status == status && refusal.text.contains(detail) && !refusal.text.contains("scratch"),
            "{fields:?} {refusal:?}"
        );
    }
    assert_eq!(server.send("POST /compare", &[FORM], b"--BOUNDARY\r\nbroken").status, 400);

    let head = "--BOUNDARY\r\nContent-Disposition: form-data; name=\"file_a\"; filename=\"a.csv\"\r\n\r\n";
    let chunked = format!("{:x}\r\n{head}{large}\r\n0\r\n\r\n", head.len() + large.len());
    assert_eq!(
        server.send("POST /compare", &[FORM, "Transfer-Encoding: chunked"], chunked.as_bytes()).status,
        413
    );
    assert_eq!(folder.list("scratch"), ["keep"]);
}

#[test]
fn the_version_and_the_formats_are_those_of_the_command() {
    let (folder, server) = start("");
    for name in ["version", "formats"] {
        let printed = crate::support::subcommand(&folder.path(""), name).output().unwrap().stdout;
        let lines: Vec<_> = std::str::from_utf8(&printed).unwrap().lines().collect();
        let expected = if name == "version" { json!(lines[0]) } else { json!(lines) };
        assert_eq!(server.send(&format!("GET /{name}"), &[], b"").ok(), json!({ name: expected }));
    }
}

#[test]
fn a_config_that_hides_values_hides_them_from_the_page_too() {
    let [a, b] = ["id,plan\n1,hush\n2,same\n", "id,plan\n1,mum\n2,same\n"];
    for show_values in [true, false] {
        let config = json!({"connections": {"files": "csv://."}, "report": {"show_values": show_values}});
        let folder =
            Folder::with([file("tieout.yml", config.to_string()), file("a.csv", a), file("b.csv", b)]);
        let server = Server::start(command(&folder, "-c tieout.yml").env_remove("TIEOUT_API_KEY"));
        let login = json!({"given": {"name": "files"}});
        let pair = json!({"name": "plans", "a": {"table": "a", "filter": ""}, "b": {"table": "b", "filter": ""}, "keys": ["id"], "exclude": [], "map": []});
        let rules = json!({"enabled": true, "trim_strings": true, "case_insensitive_values": false, "null_equals_empty": false});
        let plan = json!({"a": login, "b": login, "pairs": [pair], "rules": rules});
        for reply in [
            server.send("POST /ui/suite", &[], plan.to_string().as_bytes()),
            post_to(
                "/ui/diff",
                &server,
                &[("a", "a.csv", a), ("b", "b.csv", b), ("flags", "", r#"["--key=id"]"#)],
            ),
            post(&server, &[("file_a", "a.csv", a), ("file_b", "b.csv", b), ("key", "", "id")]),
        ] {
            assert!(reply.text.contains("changed"), "{reply:?}");
            assert_eq!(reply.text.contains("hush"), show_values, "{reply:?}");
        }
    }
}
