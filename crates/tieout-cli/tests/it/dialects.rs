//! Delimited text and JSON as people and programs save them.

use crate::support::write::{ORDERS_JSONL, latin1, utf16};
use crate::support::{diff, diff_csv, file};

const CLEAN: &str = "id,name,amount\n1,Zoë,12.5\n2,Ann Lee,-3\n";

/// The file equals the clean one, and a change to the clean one's last cell is seen.
#[track_caller]
fn check(saved: impl AsRef<[u8]>, flags: &str) {
    assert_eq!(diff_csv(CLEAN, &saved, flags).outcome(), "same: 2 same");
    let run = diff_csv(CLEAN.replace("-3", "-4"), &saved, &format!("-k id {flags}"));
    assert_eq!(run.outcome(), "different: 1 same, 1 changed");
}

#[test]
fn line_ends() {
    check(CLEAN.replace('\n', "\r\n"), "");
    check(CLEAN.replace('\n', "\r"), "");
    check(CLEAN.replacen('\n', "\r\n", 2), "");
    check(CLEAN.trim_end(), "");
    check(format!("{CLEAN}\x1A"), "");
}

#[test]
fn a_table_inside_a_quoted_field_does_not_decide_the_delimiter() {
    let export = |id| format!("id,attachment\n{id},\"report\nitem;count\nbolt;1\nnut;2\nwasher;3\"\n");
    let run = diff_csv(export(1), export(2), "");
    assert_eq!(run.outcome(), "different: 1 only_a, 1 only_b");
    assert_eq!(run.columns(), ["id", "attachment"]);
}

#[test]
fn encodings() {
    check(format!("\u{FEFF}{CLEAN}"), "");
    check(latin1(CLEAN), "");
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        check(utf16(&format!("\u{FEFF}{CLEAN}"), order), "");
        check(utf16(CLEAN, order), "");
        check(utf16(CLEAN, order), "--encoding-b utf-16");
    }
}

#[test]
fn a_guessed_encoding_is_reported() {
    assert_eq!(
        diff_csv(CLEAN, latin1(CLEAN), "").findings("encoding"),
        ["info: read as Windows-1252, since it is not UTF-8; name another with --encoding"]
    );
}

#[test]
fn encodings_by_name() {
    for (name, bytes, text) in [
        ("shift_jis", &b"\x95\x5C"[..], "表"),
        ("cp932", b"\x95\x5C", "表"),
        ("cp1251", b"\xC4\xE0", "Да"),
        ("mac_roman", b"\x8E", "é"),
        ("latin-1", b"\xE9", "é"),
    ] {
        let run = diff_csv([b"v\n", bytes].concat(), format!("v\n{text}"), &format!("--encoding-a {name}"));
        assert_eq!(run.outcome(), "same: 1 same", "{name}");
    }
}

#[test]
fn delimiters() {
    for delimiter in [";", "\t", "|", "\x01", ", "] {
        check(CLEAN.replace(',', delimiter), "");
    }
    check(CLEAN.replace(',', ";").replace('.', ","), "");
    check(format!("sep=:\n{}", CLEAN.replace(',', ":")), "");
    check(CLEAN.replace(',', "~"), "--delimiter-b ~");
    check(CLEAN.replace('\n', ",\n"), "");
    check("id,name,amount\n1,Zoë,12.5,\n2,Ann Lee,-3,\n", "");
}

#[test]
fn one_column_with_decimal_commas() {
    assert_eq!(diff_csv("amount\n1,5\n7\n-2,25\n", "amount\n1.5\n7\n-2.25\n", "").outcome(), "same: 3 same");
}

#[test]
fn quotes_can_be_ordinary_characters() {
    let tsv = || file("a.tsv", "id\tname\n1\t\"Big Joe\n2\t\"Ann\"\n3\t\"x\n");
    let json =
        || file("b.json", r#"[{"id":1,"name":"\"Big Joe"},{"id":2,"name":"\"Ann\""},{"id":3,"name":"\"x"}]"#);
    assert!(diff(tsv(), json(), "-k id").error().contains("--no-quotes"));
    assert_eq!(diff(tsv(), json(), "-k id --no-quotes-a").outcome(), "same: 3 same");
}

#[test]
fn quotes() {
    check("\"id\",\"name\",\"amount\"\n\"1\",\"Zoë\",\"12.5\"\n\"2\", \"Ann Lee\" ,\"-3\"\n", "");
    for (written, meant) in [
        (r#"5" disk"#, r#"5" disk"#),
        (r#""Big" Joe"#, r#""Big" Joe"#),
        (r#""say ""hi"", then go""#, r#"say "hi", then go"#),
        (r#""say \"hi\", then go""#, r#"say "hi", then go"#),
        (r#""C:\dir\""#, r"C:\dir\"),
        ("\"two\r\nlines\"", "two\r\nlines"),
    ] {
        let run = diff_csv(format!("id,v\n1,{written}\n"), "id,v\n1,other\n", "-k id");
        assert_eq!(run.changes(), [format!("v: {meant} → other")]);
    }
}

#[test]
fn blank_lines_are_skipped_and_listed() {
    let saved = "id,name,amount\n1,Zoë,12.5\n\n  \n2,Ann Lee,-3\n,,\n";
    check(saved, "");
    assert_eq!(
        diff_csv(CLEAN, saved, "").findings("skipped-blank"),
        ["info: skipped 3 blank lines: 3, 4, 6"]
    );
}

#[test]
fn headers() {
    check(CLEAN.replace("id,name,amount", "ID ,Name , AMOUNT"), "");
    check("amount,name,id\n12.5,Zoë,1\n-3,Ann Lee,2\n", "");
    let run = diff_csv("id,v,v,\n1,a,b,c\n", "id,v,v,\n1,a,x,y\n", "-k id");
    assert_eq!(run.changes(), ["v_2: b → x", "column_4: c → y"]);
}

#[test]
fn a_column_or_a_total_more_is_a_difference() {
    let run = diff_csv(CLEAN, "id,name,amount,note\n1,Zoë,12.5,x\n2,Ann Lee,-3,\n", "-k id");
    assert_eq!(run.outcome(), "different: 2 same, `note` only in b");
    let with_total = format!("{CLEAN}Total,,9.5\n");
    assert_eq!(diff_csv(CLEAN, &with_total, "-k id").outcome(), "different: 2 same, 1 only_b");
    check(with_total, "--skip-footer-b 1");
}

#[test]
fn json_layouts() {
    let lines: Vec<_> = ORDERS_JSONL.lines().collect();
    for saved in [
        ORDERS_JSONL.replace('\n', "\r\n\r\n").into_bytes(),
        ORDERS_JSONL.replace('ë', "\\u00eb").replace("1234.5", "1.2345E3").into_bytes(),
        ORDERS_JSONL.replace(r#""at":null,"#, "").into_bytes(),
        ORDERS_JSONL.replace(',', ",\n  ").into_bytes(),
        lines.concat().into_bytes(),
        format!("\u{FEFF}[\n{}\n]", lines.join(",\n")).into_bytes(),
        utf16(&format!("\u{FEFF}{ORDERS_JSONL}"), u16::to_le_bytes),
    ] {
        let run = diff(file("a.jsonl", ORDERS_JSONL), file("b.json", &saved), "-k id");
        assert_eq!(run.outcome(), "same: 2 same", "{}", String::from_utf8_lossy(&saved));
    }
    assert_eq!(diff(file("a.csv", CLEAN), file("b.json", "[]"), "-k id").outcome(), "different: 2 only_a");
}
