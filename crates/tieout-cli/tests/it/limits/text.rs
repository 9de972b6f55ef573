//! Records, columns and nesting in delimited text and JSON.

use tieout_core::limits::{COLUMNS, DELTA_COLUMNS, JSON_DEPTH, RECORD};

use super::{assert_over, capped, diff, diff_with_itself};
use crate::support::write::zstd;
use crate::support::{File, Folder, file};

/// `start`, then `count` times `byte`, then `end`. It takes next to no room or time to make.
fn stretched(name: &str, start: &str, byte: u8, count: usize, end: &str) -> File {
    const PIECE: usize = 1 << 20;
    let middle = zstd(vec![byte; PIECE]).repeat(count / PIECE);
    file(name, [zstd(start), middle, zstd(vec![byte; count % PIECE]), zstd(end)].concat())
}

fn rows() -> String {
    (0..20_000).fold("id,v\n".to_owned(), |rows, id| rows + &format!("{id},a\n"))
}

#[test]
fn a_record_and_so_a_field() {
    let with_record = |bytes: usize| stretched("a.csv.zst", &(rows() + "-1,"), b'x', bytes - 3, "\r\n-2,b\n");
    let run = diff_with_itself(with_record(RECORD.most), "-k id --text v");
    assert_eq!(run.outcome(), "same: 20002 same");
    let run = diff(with_record(RECORD.most + 8), file("b.csv", "id,v\n"), "-k id");
    assert_over(&run, RECORD, "a.csv.zst, line 20002");
}

#[test]
fn a_record_far_larger_than_memory() {
    for (name, start, flags) in [
        ("a.csv.zst", String::new(), ""),
        ("a.csv.zst", rows() + "-1,\"", ""),
        ("a.csv.zst", rows() + "-1,", "--skip-footer-a 1"),
        ("a.jsonl.zst", "{\"id\": \"".to_owned(), ""),
    ] {
        let run = diff(stretched(name, &start, b'x', 16 << 30, ""), file("b.csv", "id,v\n"), flags);
        assert_over(&run, RECORD, name);
    }
    let folder = Folder::with([
        stretched("a.csv.zst", &(rows() + "-1,"), b'x', 16 << 30, ""),
        file("b.csv", "id,v\n"),
    ]);
    assert_over(&capped(&folder, "delta", "-i a.csv.zst b.csv -k id"), RECORD, "a.csv.zst");
}

fn joined(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(",")
}

fn wide_csv(columns: usize) -> File {
    file(
        "a.csv",
        format!("{}\n{}\n", joined(columns, |n| format!("c{n}")), joined(columns, |n| n.to_string())),
    )
}

#[test]
fn columns() {
    let json = |columns| file("b.json", format!("{{{}}}", joined(columns, |n| format!("\"c{n}\":{n}"))));
    assert_eq!(diff(wide_csv(COLUMNS.most), json(COLUMNS.most), "-k c0").outcome(), "same: 1 same");
    for wide in [
        wide_csv(COLUMNS.most + 1),
        json(COLUMNS.most + 1),
        file("a.csv", joined(300_000, |_| r#""a""b""#.to_owned())),
        stretched("a.csv.zst", "id", b',', 30 << 20, "\n1\n"),
    ] {
        let name = wide.0.clone();
        assert_over(&diff(wide, file("other.csv", "id\n"), ""), COLUMNS, &name);
    }
}

#[test]
fn columns_in_delta() {
    let delta = |wide: File| {
        let arguments = format!("-i {0} {0} -k 0 -d , --has-header --json", wide.0);
        capped(&Folder::with([wide]), "delta", &arguments)
    };
    assert_eq!(delta(wide_csv(DELTA_COLUMNS.most)).json()["rows"]["same"], 1);
    assert_over(&delta(wide_csv(DELTA_COLUMNS.most + 1)), DELTA_COLUMNS, "a.csv");
    assert_over(&delta(stretched("a.csv.zst", "id", b',', 10 << 20, "\n1\n")), DELTA_COLUMNS, "a.csv.zst");
}

#[test]
fn the_depth_of_json() {
    let nested =
        |levels: usize, inmost: &str| format!("{}{inmost}{}", "[".repeat(levels), "]".repeat(levels));
    let json = |name, levels, inmost| file(name, format!("{{\"id\":1,\"v\":{}}}\n", nested(levels, inmost)));
    let deepest = |inmost| {
        diff(json("a.jsonl", JSON_DEPTH.most, "1"), json("b.jsonl", JSON_DEPTH.most, inmost), "-k id")
    };
    assert_eq!([deepest("1.0").outcome(), deepest("2").outcome()], ["same: 1 same", "different: 1 changed"]);
    for levels in [JSON_DEPTH.most + 1, 1_000_000] {
        assert_over(&diff_with_itself(json("a.jsonl", levels, "1"), ""), JSON_DEPTH, "a.jsonl, line 1");
    }
    let as_text = file("b.csv", format!("id,v\n1,{}\n", nested(100_000, "1")));
    assert_eq!(diff(json("a.jsonl", 1, "1"), as_text, "-k id").outcome(), "different: 1 changed");
}
