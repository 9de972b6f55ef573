//! What is printed, and what must not be.

use insta::assert_snapshot;

use crate::support::Folder;

#[test]
fn agreement_says_what_was_detected_and_forgiven() {
    let b = "Orders\n\nid;name;day;amount\n1;Ann ;31/01/2024;1,5\n2;Bob;01/02/2024;2\n";
    let run = Folder::of_csv("id,name,day,amount\n1,Ann,2024-01-31,1.5\n2,Bob,2024-02-01,2\n", b)
        .diff("a.csv b.csv -k id");
    assert_eq!((run.code, &*run.stderr), (Some(0), ""));
    assert_snapshot!(run.stdout, @r"
    a.csv → b.csv   key: id                                                                         SAME

      2 rows in a   2 in b   2 same

      forgiven: 1 cell of name equal after trimming
                3 cells of day, amount equal but for spelling
      read:     b: fields are separated by ';'
                b: lines 1 to 2 were skipped; the header is on line 3
                day in b: dates are spelled DD/MM/YYYY
                amount in b: numbers are spelled with a decimal comma
    ");
}

#[test]
fn quiet_leaves_the_exit_code_errors_and_json() {
    let folder = Folder::of_csv("id\n1\n", "id\n2\n");
    let run = folder.diff("a.csv b.csv --quiet");
    assert_eq!((run.code, &*run.stdout, &*run.stderr), (Some(1), "", ""));
    assert_eq!(folder.diff("a.csv b.csv --quiet --json").outcome(), "different: 1 only_a, 1 only_b");
    assert!(folder.diff("a.csv missing.csv --quiet").error().contains("missing.csv"));
}

#[test]
fn no_values_hides_cells_and_keys_everywhere() {
    let changed = Folder::of_csv("id,v\nsecret1,secret2\nsecret3,x\n", "id,v\nsecret1,secret4\n");
    let ragged = Folder::of_csv("id,v\n1,x\n2,secret,y\n3,z\n", "id,v\n1,x\n");
    for (folder, flags) in [(&changed, "-k id"), (&changed, "-k id --json"), (&changed, ""), (&ragged, "")] {
        let shows_values = |more: &str| {
            let run = folder.diff(&format!("a.csv b.csv {flags} {more}"));
            (run.stdout + &run.stderr).contains("secret")
        };
        assert!(shows_values("") && !shows_values("--no-values"), "{flags}");
    }
}

#[test]
fn samples_are_limited() {
    let folder = Folder::of_csv("id,v\n1,a\n2,a\n3,a\n", "id,v\n3,z\n2,y\n1,x\n");
    assert_eq!(folder.diff("a.csv b.csv -k id --json --samples 2").changes(), ["v: a → x", "v: a → y"]);
}

#[test]
fn colour_is_for_terminals_or_on_request() {
    let folder = Folder::of_csv("id\n1\n", "id\n2\n");
    let coloured = ["", "--color never", "--color always", "--color always --json"]
        .map(|flags| folder.diff(&format!("a.csv b.csv {flags}")).stdout.contains('\x1B'));
    assert_eq!(coloured, [false, false, true, false]);
}

/// With colour on, since nothing strips escapes on their way to a real terminal.
#[test]
fn control_characters_are_made_visible() {
    const HOSTILE: &str = "\x1B]0;t\x07\u{9B}\u{202E}";
    let in_report = Folder::of_csv(
        &format!("id,v{HOSTILE},w{HOSTILE}\n1,x,y\n"),
        &format!("id,v{HOSTILE}\n1,{HOSTILE}\n{HOSTILE},z\n"),
    );
    let in_error = Folder::of_csv(&format!("id,v\n1,x\n2,y\n{HOSTILE}\n"), "id,v\n1,x\n");
    for folder in [in_report, in_error] {
        let run = folder.diff("a.csv b.csv -k id --color always");
        let shown = run.stdout + &run.stderr;
        assert!(shown.contains(r"\u{1b}]0;t"), "{shown}");
        assert!(!shown.contains("\x1B]") && !shown.contains(['\x07', '\u{9B}', '\u{202E}']), "{shown:?}");
    }
}

#[test]
fn a_closed_pipe_keeps_the_exit_code() {
    for flags in ["", "--json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let folder = Folder::of_csv("id\n1\n", "id\n2\n");
        let output = folder.command(&format!("a.csv b.csv {flags}")).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(1), &[][..]));
    }
}

#[test]
fn only_its_own_example_stands_under_a_cause_of_some_rows() {
    let rows = |keeps: fn(u32) -> bool| {
        let line = |id| format!("{id},{}\n", if id % 4 == 0 { "void" } else { "paid" });
        "id,status\n".to_owned() + &(1..200).filter(|id| keeps(*id)).map(line).collect::<String>()
    };
    let run = Folder::of_csv(&rows(|_| true), &rows(|id| id % 4 != 0 && id != 2)).diff("a.csv b.csv -k id");
    let mut lines = run.stdout.lines().skip_while(|line| !line.contains("49: every row where status"));
    assert!(lines.nth(1).is_some_and(|line| line.ends_with(r#": "void""#)), "{}", run.stdout);
    assert!(lines.any(|line| line.ends_with(r#" 2: "paid""#)), "{}", run.stdout);
}
