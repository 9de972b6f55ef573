//! `--output`: every differing row, written whole or not at all.

use insta::assert_snapshot;

use crate::support::{Folder, file};

const A: &str = "id,v\n1,same\n2,old\n3,gone\n";
const B: &str = "id,v\n1,same\n2,\"new, \"\"é\"\"\"\n4,added\n";

fn written(name: &str) -> Folder {
    let folder = Folder::of_csv(A, B);
    assert_eq!(folder.diff(&format!("a.csv b.csv -k id --samples 0 --output {name}")).code, Some(1));
    assert_eq!(folder.list("."), ["a.csv", "b.csv", name]);
    folder
}

#[test]
fn as_csv() {
    assert_snapshot!(written("rows.csv").read("rows.csv"), @r#"
    status,id,changed_columns,v_a,v_b
    changed,2,v,old,"new, ""é"""
    only_a,3,,gone,
    only_b,4,,,added
    "#);
}

#[test]
fn as_json_lines() {
    assert_snapshot!(written("rows.jsonl").read("rows.jsonl"), @r#"
    {"status":"changed","id":"2","changed_columns":"v","v_a":"old","v_b":"new, \"é\""}
    {"status":"only_a","id":"3","changed_columns":null,"v_a":"gone","v_b":null}
    {"status":"only_b","id":"4","changed_columns":null,"v_a":null,"v_b":"added"}
    "#);
}

#[test]
fn as_parquet() {
    let folder = written("rows.parquet");
    folder.diff("a.csv b.csv -k id --output rows.jsonl");
    assert_eq!(folder.diff("rows.jsonl rows.parquet --json").outcome(), "same: 3 same");
}

#[test]
fn agreement_replaces_older_rows_with_a_header() {
    let folder = written("rows.csv");
    assert_eq!(folder.diff("a.csv a.csv -k id --output rows.csv").code, Some(0));
    assert_eq!(folder.read("rows.csv"), "status,id,changed_columns,v_a,v_b\n");
}

#[test]
fn formulas_are_neutralised_in_csv() {
    let folder = Folder::of_csv("id,=v\n1,=1+1\n2,+x\n3,-5\n", "id,=v\n1,@SUM(A1)\n2,-x\n3,-6\n");
    folder.diff("a.csv b.csv -k id --output rows.csv");
    assert_snapshot!(folder.read("rows.csv"), @r"
    status,id,changed_columns,'=v_a,'=v_b
    changed,1,'=v,'=1+1,'@SUM(A1)
    changed,2,'=v,'+x,'-x
    changed,3,'=v,-5,-6
    ");
}

#[test]
fn never_over_an_input() {
    let folder = Folder::with([file("a.csv", A), file("parts/b.csv", B)]);
    let mut names = vec!["a.csv", "./parts/../a.csv", "parts/b.csv", "hard.csv"];
    std::fs::hard_link(folder.path("a.csv"), folder.path("hard.csv")).unwrap();
    if cfg!(unix) {
        #[cfg(unix)]
        std::os::unix::fs::symlink("a.csv", folder.path("soft.csv")).unwrap();
        names.push("soft.csv");
    }
    for name in names {
        let run = folder.diff(&format!("a.csv parts --output {name}"));
        assert!(run.error().contains("would overwrite an input"), "{name}: {}", run.stderr);
    }
    let redirected = std::fs::File::open(folder.path("a.csv")).unwrap();
    assert_eq!(
        folder.command("- parts --output a.csv").stdin(redirected).output().unwrap().status.code(),
        Some(2)
    );
    assert_eq!([folder.read("a.csv"), folder.read("parts/b.csv")], [A, B]);
}

#[test]
fn an_error_leaves_nothing_behind() {
    let rows: String = (0..60_000).map(|id| format!("{id},x\n")).collect();
    let folder = Folder::with([
        file("a.csv", A),
        file("b.csv", format!("id,v\n{rows}1,2,3\n")),
        file("old.csv", "kept"),
    ]);
    for name in ["old.csv", "new.parquet"] {
        assert!(
            folder
                .diff(&format!("a.csv b.csv -k id --output {name} --temp-dir ."))
                .error()
                .contains("line 60002")
        );
    }
    assert_eq!(folder.list("."), ["a.csv", "b.csv", "old.csv"]);
    assert_eq!(folder.read("old.csv"), "kept");
}
