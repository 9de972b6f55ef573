//! Flags that pair, loosen, tighten, and describe one side.

use crate::support::{diff_csv, file};

#[test]
fn each_loosening_flag_is_needed_and_enough() {
    for (a, b, flags) in [
        ("id,v\n1,1.00", "id,v\n1,1.01", "--tolerance v=0.01"),
        ("id,v\n1,200", "id,v\n1,202", "--tolerance *=1%"),
        ("id,v\n1,2024-01-01 00:00:00", "id,v\n1,2024-01-01 00:00:00.005", "--tolerance v=5ms"),
        ("id,v\n1,1.125", "id,v\n1,1.12", "--decimal-places 2"),
        ("id,v\n1,Straße", "id,v\n1,STRASSE", "--ignore-case"),
        ("id,v\n1,NA", "id,v\n1,", "--null-value NA"),
        ("id,v\n007,x", "id,v\n7,x", "--number id"),
        ("id,v\n1,x", "id,w\n1,x", "--map v=w"),
        ("id,v,w\n1,x,a", "id,v,w\n1,x,b", "--exclude W"),
        ("id,v,w\n1,x,a", "id,v,w\n1,x,b", "--include v"),
    ] {
        assert_eq!(diff_csv(a, b, "-k id").code, Some(1), "{flags}");
        assert_eq!(diff_csv(a, b, &format!("-k id {flags}")).outcome(), "same: 1 same", "{flags}");
    }
}

#[test]
fn tightening() {
    for (a, b, flags) in [("id,v\n1,x ", "id,v\n1,x", "--no-trim"), ("id,v\n1,1.0", "id,v\n1,1", "--text v")]
    {
        assert_eq!(diff_csv(a, b, "-k id").outcome(), "same: 1 same", "{flags}");
        assert_eq!(diff_csv(a, b, &format!("-k id {flags}")).outcome(), "different: 1 changed", "{flags}");
    }
}

#[test]
fn null_equals_empty() {
    let run = |flags| {
        crate::support::diff(
            file("a.json", r#"{"id":1,"v":""}"#),
            file("b.json", r#"{"id":1,"v":null}"#),
            flags,
        )
    };
    assert_eq!(run("-k id").outcome(), "different: 1 changed");
    assert_eq!(run("-k id --null-equals-empty").outcome(), "same: 1 same");
}

#[test]
fn dataset_flags_apply_to_both_sides_or_to_one() {
    const CLEAN: &str = "id,v\n1,x\n";
    for (odd, flag, value) in [
        ("id:v\n1:x\n", "--delimiter", ":"),
        ("a,b\nid,v\n1,x\n", "--header-line", "2"),
        ("1,x\n", "--no-header", ""),
        ("id,v\n1,x\n(1 row)\n\n", "--skip-footer", "1"),
        (r#"{"id":1,"v":"x"}"#, "--format", "jsonl"),
    ] {
        for (a, b, side) in [(odd, CLEAN, "-a"), (CLEAN, odd, "-b"), (odd, odd, "")] {
            assert_eq!(
                diff_csv(a, b, &format!("{flag}{side} {value}")).outcome(),
                "same: 1 same",
                "{flag}{side}"
            );
        }
    }
    assert_eq!(
        diff_csv("id:v\n1:x", "id\tv\n1\tx", "--delimiter : --delimiter-b tab").outcome(),
        "same: 1 same"
    );
}

#[test]
fn an_automatic_key_may_have_two_parts() {
    let run = diff_csv("a,b,c\n1,1,x\n1,2,y\n2,1,x\n", "a,b,c\n1,1,x\n1,2,z\n2,1,x\n", "--key auto");
    assert_eq!(run.json()["key"], serde_json::json!(["a", "b"]));
    assert_eq!(run.changes(), ["c: y → z"]);
}

#[test]
fn a_warning_fails_only_on_request() {
    let repeated = "id,v\n1,x\n1,y\n";
    assert_eq!(diff_csv(repeated, repeated, "-k id").code, Some(0));
    let run = diff_csv(repeated, repeated, "-k id --fail-on warning");
    assert_eq!(run.code, Some(1));
    assert_eq!(run.json()["verdict"], "same");
}
