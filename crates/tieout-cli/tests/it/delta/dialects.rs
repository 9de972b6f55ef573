//! Reading, sorting and writing delimited text.

use super::{assigning, delta, pair, refused, run_pair};

/// The rows as they come out.
#[track_caller]
fn rewritten(rows: &str, flags: &str) -> String {
    delta("", rows, &format!("-k 0 {flags}")).replacen("insert: ", "", 1)
}

#[test]
fn keys_sort_as_text_one_column_after_another() {
    assert_eq!(
        rewritten("é,\nb,\n2,\nB,\n10,\n01,\n,\n", "--has-no-header"),
        ",\n01,\n10,\n2,\nB,\nb,\né,\n"
    );
    assert_eq!(delta("", "a,ab\nbc,a\nb,a\n", "-k 1 0 --has-no-header"), "insert: b,a\nbc,a\na,ab\n");
}

#[test]
fn kept_duplicates_pair_in_file_order() {
    assert_eq!(
        delta("1,z\n1,a\n1,b\n", "1,z\n1,b\n", "-k 0 --already-uniq"),
        "delete: 1,b\nsame: 1,z\nchgold: 1,a\nchgnew: 1,b\n"
    );
}

#[test]
fn each_quoting_mode() {
    for (flags, read, written) in [
        ("-q quote_minimal", r#""1",5" disk,"Big" Joe, "x""#, r#"1,"5"" disk",Big Joe," ""x""""#),
        (r"-q quote_minimal --escapechar \", r#"1,a\"b,x\"\,y,\n\\"#, r#"1,a\"b,"x\",y",n\\"#),
        ("-q quote_minimal --no-doublequote", r#"1,"a""b""#, r#"1,a"b""#),
        ("-q QUOTE_ALL --quotechar '", "1,'it''s',", "'1','it''s',''"),
        ("-q quote_none", r#"1,"open,b"#, r#"1,"open,b"#),
        (r"-q quote_none --escapechar \", r#"1,"a\,b"#, r#"1,\"a\,b"#),
        ("--skipinitialspace", r#" 1,  "a,b", c "#, r#"1,"a,b",c "#),
        ("-q quote_nonnumeric", r#"1e3,"2",,x"#, r#"1e3,"2","","x""#),
    ] {
        assert_eq!(
            rewritten(read, &format!("--has-no-header -d , {flags}")),
            format!("{written}\n"),
            "{flags}"
        );
    }
    assert_eq!(rewritten("\"\"\n", "--has-no-header -q quote_minimal"), "\"\"\n");
    assert_eq!(rewritten("1,a\n", r"--recdelimiter \r\n"), "1,a\r\n");
}

#[test]
fn bare_numbers_sort_and_compare_by_exact_value() {
    let (old, new) = ("10,1.0\n9,1\n9007199254740993,1\n", "9.0,\"1\"\n10,1\n9007199254740992,1\n");
    assert_eq!(
        delta(old, new, "-k 0 -q quote_nonnumeric"),
        "insert: 9007199254740992,1\ndelete: 9007199254740993,1\nsame: 10,1.0\nchgold: 9,1\nchgnew: 9.0,\"1\"\n"
    );
}

#[test]
fn the_dialect_is_guessed() {
    for (read, written) in [
        ("id;amount\n2;1,5\n1;2,5\n", "1;2,5\n2;1,5\n"),
        ("2\ta\r\n1\tb\r\n", "1\tb\n2\ta\n"),
        ("2:a\n1:b\n", "1:b\n2:a\n"),
        ("\"2\"|\"a\"\n\"1\"|\"b\"\n", "\"1\"|\"b\"\n\"2\"|\"a\"\n"),
        ("2,'a,b'\n1,'c'\n3,d\n", "1,c\n2,'a,b'\n3,d\n"),
        ("2,'tis\n1,Jones'\n3,'em\n", "1,Jones'\n2,'tis\n3,'em\n"),
        ("id, name\n2, a\n1, b\n", "1,b\n2,a\n"),
        ("id,name\n", ""),
    ] {
        assert_eq!(rewritten(read, ""), written);
    }
}

#[test]
fn a_header_may_be_narrower_than_its_rows() {
    assert_eq!(delta("id\n1,a\n", "id\n1,b\n", "-k id -d , --out-header -c 1").lines().last(), Some("1,b"));
    assert_eq!(delta("id,v,w\n1,a,b\n", "id,w\n1,a,b\n", "-k id"), "same: 1,a,b\n");
}

#[test]
fn headers_that_pair_doubtfully_are_reported() {
    let warning = |new| run_pair(&pair("id,v,w\n1,a,b\n", new), "-k id").stderr;
    assert!(warning("Sales,,\nid,v,w\n1,a,b\n").contains("share no name"));
    assert!(warning("id,w,x\n1,b,a\n").contains("`w` has moved"));
    assert_eq!(warning("id,v,renamed\n1,a,b\n"), "");
}

#[test]
fn broken_text_is_refused_with_its_line() {
    insta::assert_snapshot!(refused("", "id,v\n1,a\n\n2,b,c\n", "-k id"), @r"
    error: a row has 3 fields, but the first has 2
      in: new.csv, line 4
      found: 2,b,c
      help: remove any title or footer; if the dialect was misjudged, set --delimiter, --quoting or --escapechar
    ");
    assert!(refused("", "Title\nid,v\n1,a\n", "-k 0 --has-no-header").contains("line 2"));
    assert!(refused("", "1,\"a\n", "-k 0").contains("--quoting quote_none"));
    assert!(refused("", "1,a\\", r"-k 0 --escapechar \").contains("ends with an escape character"));
    assert!(refused("", "1,a\n", "-k 0 -d , --quotechar ,").contains("two roles"));
}

#[test]
fn a_value_that_the_dialect_cannot_hold_is_refused() {
    let folder = assigning("", "1,a\n", &["insert 1 literal 'x,y'"]);
    assert!(run_pair(&folder, "--config-fn c.yml -q quote_none").error().contains("found: x,y"));
}
