//! Requests that are refused, diffs that fail, and the list.

use serde_json::{Value, json};

use super::{KEY, Server, csv_project, project, request};
use crate::support::databases::Db;
use crate::support::items;

#[test]
fn a_request_is_echoed() {
    let folder = csv_project("id\n1\n", "id\n1\n");
    let server = Server::of(&folder);
    let sent = request(
        json!({ "filter1": "id > 0", "tags": ["nightly"], "bisection_factor": 8, "unheard_of": 1, "query1": null }),
    );
    let diff = server.call("POST", "/datadiffs", &sent).ok();
    let expected = json!({
        "id": 1, "user_id": 1, "done": false, "status": "queued", "result_statuses": {}, "result": null, "source": "api",
        "table1": ["a"], "query1": null, "filter1": "id > 0", "filter2": null, "tags": ["nightly"], "bisection_factor": 8,
        "include_columns": [], "exclude_columns": [], "materialize_dataset1": false, "sampling_tolerance": null,
        "kind": "in_db", "algorithm": "join", "finished_at": null,
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(diff.get(name), Some(value), "{name}");
    }
}

#[test]
fn an_invalid_request_says_where_and_makes_no_job() {
    let folder = csv_project("id\n1\n", "id\n1\n");
    let server = Server::of(&folder);
    let tolerance = |value: Value, mode: Value| json!([{ "column_name": "v", "tolerance_value": value, "tolerance_mode": mode }]);
    for (changes, place) in [
        (json!({ "data_source1_id": null }), "data_source1_id"),
        (json!({ "data_source2_id": 9 }), "data_source2_id"),
        (json!({ "data_source2_id": "x" }), "data_source2_id"),
        (json!({ "pk_columns": null }), "pk_columns"),
        (json!({ "pk_columns": [] }), "pk_columns"),
        (json!({ "pk_columns": ["id", 2] }), "pk_columns.1"),
        (json!({ "table1": "a" }), "table1"),
        (json!({ "table1": null }), "table1"),
        (json!({ "table1": ["w", "x", "y", "z"] }), "table1"),
        (json!({ "query2": "select 1 id" }), "table2"),
        (json!({ "table2": null, "query2": "delete from b" }), "query2"),
        (json!({ "filter1": "true) or (true" }), "filter1"),
        (json!({ "filter2": "true; drop table b" }), "filter2"),
        (
            json!({ "diff_tolerances_per_column": tolerance(json!(-1), json!("absolute")) }),
            "diff_tolerances_per_column",
        ),
        (
            json!({ "diff_tolerances_per_column": tolerance(json!(1), json!("near")) }),
            "diff_tolerances_per_column.0.tolerance_mode",
        ),
        (
            json!({ "diff_tolerances_per_column": [{ "column_name": "v", "tolerance_value": 1 }] }),
            "diff_tolerances_per_column.0.tolerance_mode",
        ),
        (json!({ "datetime_tolerance": 7 }), "datetime_tolerance"),
        (
            json!({ "sampling_tolerance": 1, "sampling_confidence": 100 }),
            "sampling_tolerance sampling_confidence",
        ),
        (json!({ "sampling_ratio": 0, "sampling_max_rows": 0 }), "sampling_ratio sampling_max_rows"),
        (json!({ "time_aggregate": "day" }), "time_aggregate"),
        (json!({ "time_interval_start": "2024-01-01" }), "time_interval_start"),
        (json!({ "time_column": "t", "time_interval_end": "soon" }), "time_interval_end"),
        (
            json!({ "time_column": "t", "time_interval_start": "2024-01-02", "time_interval_end": "2024-01-01" }),
            "time_interval_end",
        ),
        (
            json!({ "time_travel_point1": -220, "time_travel_point2": "2024-01-01" }),
            "time_travel_point1 time_travel_point2",
        ),
        (json!({ "time_travel_point1": "') or 1" }), "time_travel_point1"),
        (json!({ "infer_pk_avoid_names": ["v"] }), "infer_pk_avoid_names"),
        (json!({ "table1": null, "file1": "s3://bucket/a.csv" }), "file1"),
        (
            json!({ "column_rules": [{ "column": "v", "equal_if": "true" }], "sort_array_columns": true }),
            "column_rules sort_array_columns",
        ),
        (
            json!({ "data_source1_session_parameters": { "TIMEZONE": "Asia/Tokyo" } }),
            "data_source1_session_parameters",
        ),
        (json!({ "materialization_destination_id": 1 }), "materialization_destination_id"),
    ] {
        let refusal = server.call("POST", "/datadiffs", &request(changes.clone()));
        let body = refusal.json();
        let place_of = |flaw: &Value| {
            assert!(
                flaw["loc"][0] == "body" && flaw["msg"].is_string() && flaw["type"].is_string(),
                "{flaw}"
            );
            items(&flaw["loc"])
                .skip(1)
                .map(|step| step.to_string().replace('"', ""))
                .collect::<Vec<_>>()
                .join(".")
        };
        let places = items(&body["detail"]).map(place_of).collect::<Vec<_>>().join(" ");
        assert_eq!((refusal.status, &*places), (422, place), "{changes} {body}");
    }
    let key = format!("Authorization: Key {KEY}");
    let deep = "[".repeat(100_000);
    for (body, status) in
        [("", 422), ("{", 422), ("[]", 422), (&deep, 422), (&" ".repeat((1 << 20) + 1), 413)]
    {
        assert_eq!(server.send("POST /api/v1/datadiffs", &[&key], body.as_bytes()).status, status);
    }
    for (method, path, status) in [
        ("GET", "/datadiffs/1", 404),
        ("GET", "/datadiffs/1/summary_results", 404),
        ("POST", "/datadiffs/1/cancel", 404),
        ("GET", "/datadiffs/x", 422),
        ("GET", "/datadiffs/99999999999999999999", 422),
        ("GET", "/data_sources/2", 404),
        ("GET", "/data_sources/test/1", 404),
        ("POST", "/data_sources", 403),
        ("DELETE", "/datadiffs/1", 405),
    ] {
        let refusal = server.call(method, path, &Value::Null);
        assert_eq!((refusal.status, refusal.json()["detail"].is_null()), (status, false), "{method} {path}");
    }
    assert_eq!(server.get("/datadiffs")["count"], 0);
}

#[test]
fn a_diff_that_cannot_run_names_its_exception() {
    let db = Db::postgres(
        r#"create table a (id int, v int); create table b (id int); insert into a values (1, 0);
        create schema "S.x"; create table "S.x"."we""ird; --" (id int)"#,
    );
    let folder = project(&[&db.url], []);
    let server = Server::of(&folder);
    for (changes, expected) in [
        (json!({ "pk_columns": ["id", "nope"] }), "NoSuchColumnException: nope"),
        (json!({ "pk_columns": ["v"] }), "NoSuchColumnException: v"),
        (json!({ "pk_columns": ["ID"] }), "NoSuchColumnException: ID"),
        (json!({ "include_columns": ["nope"] }), "NoSuchColumnException: nope"),
        (json!({ "column_mapping": [["v", "w"]] }), "NoSuchColumnException: w"),
        (json!({ "time_column": "nope" }), "NoSuchColumnException: nope"),
        (json!({ "table2": ["public", "c"] }), "NoSuchTableException: public.c"),
        (json!({ "table2": ["public", "B"] }), "NoSuchTableException: public.B"),
        (json!({ "table2": ["other", "b"] }), "NoSuchTableException: other.b"),
        (json!({ "table2": ["other", "public", "b"] }), "NoSuchTableException: other.public.b"),
        (json!({ "table2": ["public.b"] }), "NoSuchTableException: public.b"),
        (json!({ "time_column": "id" }), "QueryException: the time column `id` holds no dates"),
        (json!({ "filter1": "nope = 1" }), "QueryException: "),
        (json!({ "filter1": "1 / v = 1" }), "QueryException: "),
        (
            json!({ "table1": null, "query1": "select id, id from a" }),
            "QueryException: two columns are named `id`",
        ),
    ] {
        let failure = server.failure(changes.clone());
        assert!(failure.starts_with(expected), "{changes}: {failure}");
    }
    assert_eq!(server.results(2)["message"], "side 2 has no column `v`\n  help: the columns are id");
    let diff = server.get("/datadiffs/1");
    assert_eq!(json!([diff["status"], diff["done"], diff["result"]]), json!(["failed", true, "error"]));
    assert_eq!(server.call("GET", "/datadiffs/1/rows", &Value::Null).status, 409);
    assert!(server.overview(&json!(1)).text.contains("<h1>FAILED</h1>"));
    assert_eq!(server.diff(json!({ "table1": ["S.x", "we\"ird; --"] }))["result"], "empty");
}

#[test]
fn diffs_are_listed_by_filter_order_and_page() {
    let folder = csv_project("id\n1\n", "id\n2\n");
    let server = Server::of(&folder);
    server.diff(json!({ "tags": ["x", "y"] }));
    server.diff(json!({ "table2": ["a"], "tags": ["y"] }));
    server.failure(json!({ "table2": ["c"] }));
    assert_eq!(server.call("PATCH", "/datadiffs/2", &json!({ "archived": true })).ok()["archived"], true);
    let created = server.get("/datadiffs/1")["created_at"].as_str().unwrap().replace('+', "%2B");
    for (query, ids) in [
        ("", json!([1, 2, 3])),
        ("sort_order=desc&page_size=2", json!([3, 2])),
        ("page=2&page_size=2", json!([3])),
        ("order_by=result", json!([3, 2, 1])),
        ("status=failed,cancelled", json!([3])),
        ("result=identical,error&archived=False", json!([3])),
        ("id=1,3&data_source1_id=1&kind=in_db&done=true", json!([1, 3])),
        ("tags=x,z", json!([1])),
        ("status=%27%20or%201", json!([])),
        (&format!("created_at=%3E{created}"), json!([2, 3])),
        (&format!("created_at=2000-01-01%3C%3C{created}"), json!([1])),
        (&format!("id=1&created_at={}", &created[..10]), json!([1])),
        (&format!("id=1&created_at={}", &created[..16]), json!([1])),
        ("finished_at=%3C2000-01-01", json!([])),
    ] {
        let page = server.get(&format!("/datadiffs?{query}"));
        assert_eq!(
            json!(items(&page["results"]).map(|diff| &diff["id"]).collect::<Vec<_>>()),
            ids,
            "{query}"
        );
    }
    let page = server.get("/datadiffs?page_size=2");
    assert_eq!(
        json!([page["count"], page["page"], page["page_size"], page["total_pages"]]),
        json!([3, 1, 2, 2])
    );
    for query in
        ["page=0", "page=x", "page_size=1001", "order_by=id;", "sort_order=up", "id=x", "created_at=today"]
    {
        let refusal = server.call("GET", &format!("/datadiffs?{query}"), &Value::Null);
        let place = json!(["query", query.split('=').next()]);
        assert_eq!((refusal.status, &refusal.json()["detail"][0]["loc"]), (422, &place), "{query}");
    }
}
