//! Parquet and Arrow files that are deep, or that claim more than they hold.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int32Array, RecordBatch, StringArray, StructArray};
use parquet::basic::Compression;
use tieout_core::limits::{ARROW_DEPTH, PARQUET_DEPTH};

use super::{assert_over, capped, diff, diff_with_itself};
use crate::support::{File, Folder, file, write};

/// A file whose column `v` has `inmost` inside this many structs.
fn nested(name: &str, levels: usize, inmost: i32, write: fn(&RecordBatch) -> Vec<u8>) -> File {
    let bytes = move || {
        let number = |number| Arc::new(Int32Array::from(vec![number])) as ArrayRef;
        let wrap = |inner, _| Arc::new(StructArray::try_from(vec![("g", inner)]).unwrap()) as ArrayRef;
        write(
            &RecordBatch::try_from_iter([("id", number(1)), ("v", (0..levels).fold(number(inmost), wrap))])
                .unwrap(),
        )
    };
    // The writers recurse too.
    file(name, std::thread::Builder::new().stack_size(64 << 20).spawn(bytes).unwrap().join().unwrap())
}

#[test]
fn the_depth_of_a_column() {
    let parquet: fn(&RecordBatch) -> Vec<u8> = |batch| write::parquet(batch, Compression::UNCOMPRESSED);
    for (limit, write) in
        [(PARQUET_DEPTH, parquet), (ARROW_DEPTH, write::arrow_file), (ARROW_DEPTH, write::arrow_stream)]
    {
        let run = diff(nested("a", limit.most, 1, write), nested("b", limit.most, 2, write), "-k id");
        assert_eq!(run.outcome(), "different: 1 changed");
        assert_over(&diff_with_itself(nested("deep", limit.most + 1, 1, write), ""), limit, "deep");
    }
}

#[test]
fn a_parquet_schema_too_deep_for_any_stack() {
    // In Thrift: a version, a list of 2^20 nodes, each a group of one but for the last, and no rows.
    let footer = [
        &b"\x15\x02\x19\xfc\x80\x80\x40"[..],
        &b"\x35\x00\x18\x01g\x15\x02\x00".repeat((1 << 20) - 1),
        b"\x15\x02\x25\x00\x18\x01x\x00\x16\x00\x19\x0c\x00",
    ]
    .concat();
    let bytes = [&b"PAR1"[..], &footer, &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat();
    assert_over(&diff_with_itself(file("a.parquet", bytes), ""), PARQUET_DEPTH, "a.parquet");
}

/// A file of one text, in which a vast number takes the place of the one that follows `before`.
fn claiming_too_much(before: &[u8]) -> Folder {
    let texts = Arc::new(StringArray::from(vec!["some text"])) as ArrayRef;
    let mut bytes = write::parquet(&RecordBatch::try_from_iter([("v", texts)]).unwrap(), Compression::SNAPPY);
    let at = bytes.windows(before.len()).position(|found| found == before).unwrap() + before.len();
    bytes.splice(at..=at, *b"\xfe\xff\xff\xff\x07");
    Folder::with([file("bad.parquet", bytes), file("b.csv", "v\nx\n")])
}

#[test]
fn a_dictionary_that_claims_a_billion_values() {
    let run = capped(&claiming_too_much(b"\x4c\x15"), "diff", "bad.parquet b.csv");
    assert!(run.error().contains("claims 1073741823 values\n  in: bad.parquet"), "{}", run.stderr);
}

#[cfg(target_os = "linux")]
#[test]
fn an_allocation_that_fails_is_an_error_with_the_files_name() {
    let folder = claiming_too_much(b"PAR1\x15\x04\x15");
    for (name, arguments) in [("diff", "bad.parquet b.csv"), ("delta", "-i bad.parquet b.csv -k v")] {
        let run = capped(&folder, name, arguments);
        assert!(run.error().contains("for lack of memory\n  in: bad.parquet\n"), "{}", run.stderr);
        assert_eq!(folder.list(""), ["b.csv", "bad.parquet"]);
    }
}

#[test]
fn an_arrow_footer_that_claims_gigabytes() {
    let mut bytes = write::arrow_file(&write::orders());
    let at = bytes.len() - 10;
    bytes[at..at + 4].copy_from_slice(&i32::MAX.to_le_bytes());
    let run = diff(file("bad.arrow", bytes), file("b.csv", "id\n"), "");
    assert!(run.error().contains("in: bad.arrow\n"), "{}", run.stderr);
}
