//! A damaged file is refused by name. It is never read as a shorter or another table.

use crate::support::write::{self, ORDERS_CSV, ORDERS_JSONL, gzip, orders, zstd};
use crate::support::{File, diff, file, fixture};

fn with_damage((name, whole): &File, damaged: &[u8]) -> crate::support::Run {
    diff(file(name, whole), file(&format!("bad-{name}"), damaged), "")
}

#[test]
fn cut_off_files() {
    for whole in [
        file("t.parquet", write::orders_parquet()),
        file("t.arrow", write::arrow_file(&orders())),
        file("t.arrows", write::arrow_stream(&orders())),
        file("t.xlsx", write::orders_xlsx()),
        fixture("orders.ods"),
        fixture("orders.xls"),
        file("t.csv.gz", gzip(ORDERS_CSV)),
        file("t.csv.zst", zstd(ORDERS_CSV)),
        file("t.json", format!("[{}]", ORDERS_JSONL.trim_end().replace('\n', ","))),
    ] {
        let (name, bytes) = &whole;
        for length in [0, bytes.len() / 4, bytes.len() / 2, bytes.len() - 8, bytes.len() - 1] {
            let run = with_damage(&whole, &bytes[..length]);
            assert!(run.error().contains(&format!("in: bad-{name}")), "at {length}: {}", run.stderr);
        }
    }
}

/// A flipped bit may fall where it does not matter, but must never change a value.
#[test]
fn flipped_bits_in_formats_with_checksums() {
    let numbers: String = (0..300).map(|row| format!("{row},{}\n", row * 7919 % 1000)).collect();
    let table = format!("id,v\n{numbers}");
    for whole in [file("t.xlsx", write::xlsx(&[("Data", &table)])), file("t.csv.gz", gzip(&table))] {
        let (name, bytes) = &whole;
        for at in (4..bytes.len()).step_by(bytes.len() / 100) {
            let mut damaged = bytes.clone();
            damaged[at] ^= 0x10;
            let run = with_damage(&whole, &damaged);
            assert!(
                run.code == Some(0) || run.error().contains(&format!("in: bad-{name}")),
                "at {at}: {run:#?}"
            );
        }
    }
}

#[test]
fn flipped_bits_in_other_formats_never_crash() {
    for whole in [file("t.parquet", write::orders_parquet()), file("t.arrow", write::arrow_file(&orders()))] {
        for at in (0..whole.1.len()).step_by(whole.1.len() / 50) {
            let mut damaged = whole.1.clone();
            damaged[at] ^= 0x41;
            let run = with_damage(&whole, &damaged);
            assert!(
                matches!(run.code, Some(0..=2)) && !run.stderr.contains("fault in tieout"),
                "at {at}: {run:#?}"
            );
        }
    }
}
