//! One table in every format, and the types that only some formats have.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, FixedSizeBinaryArray, RecordBatch, StringArray, StructArray, TimestampMillisecondArray,
};
use arrow_schema::{DataType, Field, Schema};
use parquet::basic::Compression;

use crate::support::write::{self, ORDERS_CSV, ORDERS_JSONL, gzip, orders, orders_parquet, zstd};
use crate::support::{File, diff, file, fixture};

/// The file holds the orders, whether it faces types or text, and its values are really read.
#[track_caller]
fn check(saved: File) {
    let name = saved.0.clone();
    assert_eq!(
        diff(file("a.parquet", orders_parquet()), saved.clone(), "").outcome(),
        "same: 2 same",
        "{name}"
    );
    let edited = ORDERS_CSV.replace(" 09", "T09").replace("Zoë", "Zoe").replace("1999", "1998");
    let changes = diff(file("a.csv", edited), saved, "-k id").changes();
    assert_eq!(changes, ["name: Zoe → Zoë", "day: 1998-12-01 → 1999-12-01"], "{name}");
}

#[test]
fn parquet_codecs() {
    for codec in [
        Compression::UNCOMPRESSED,
        Compression::SNAPPY,
        Compression::GZIP(Default::default()),
        Compression::BROTLI(Default::default()),
        Compression::LZ4,
        Compression::LZ4_RAW,
        Compression::ZSTD(Default::default()),
    ] {
        check(file("b.parquet", write::parquet(&orders(), codec)));
    }
}

#[test]
fn arrow() {
    check(file("b.feather", write::arrow_file(&orders())));
    check(file("b.arrows", write::arrow_stream(&orders())));
}

#[test]
fn workbooks() {
    check(file("b.xlsx", write::orders_xlsx()));
    check(fixture("orders.xls"));
    check(fixture("orders.ods"));
}

#[test]
fn compressed() {
    let (start, end) = ORDERS_CSV.split_at(20);
    check(file("b.csv.gz", [gzip(start), gzip(end)].concat()));
    check(file("b.csv.zst", [zstd(start), zstd(end)].concat()));
    check(file("b.jsonl.gz", gzip(ORDERS_JSONL)));
    check(file("b.parquet.zst", zstd(orders_parquet())));
}

#[test]
fn content_counts_for_more_than_the_name() {
    check(file("b", orders_parquet()));
    check(file("b.csv", write::orders_xlsx()));
    check(file("b.xls", ORDERS_CSV.replace(',', "\t")));
    check(file("b.txt", ORDERS_JSONL));
    check(file("B.CSV", gzip(ORDERS_CSV)));
}

#[test]
fn int96_keeps_far_dates_and_nanoseconds() {
    let text = r#"id;far;fine;list
1;0001-01-01;2023-11-14 22:13:20.123456789;["2500-01-01T01:00:00"]
2;9999-12-31 23:59:59.999999;;[]
"#;
    assert_eq!(diff(fixture("int96.parquet"), file("b.csv", text), "-k id").outcome(), "same: 2 same");
    let run = diff(fixture("int96.parquet"), file("b.csv", text.replace("789", "788")), "-k id");
    assert_eq!(run.outcome(), "different: 1 same, 1 changed");
}

#[test]
fn parquet_logical_types() {
    let json = r#"{"id": 1, "token": "1f170a54-0304-4788-96f1-ddad47fe5980", "doc": {"a": [2], "b": 1},
        "term": "14 months 2 days 03:00:00", "item": {"sizes": {"s": 1}, "tags": ["x", null]}}"#;
    assert_eq!(
        diff(fixture("logical-types.parquet"), file("b.json", json), "-k id").outcome(),
        "same: 1 same"
    );
}

#[test]
fn arrow_extension_types() {
    let field = |name: &str, storage, extension: &str| {
        Field::new(name, storage, false)
            .with_metadata(HashMap::from([("ARROW:extension:name".to_owned(), extension.to_owned())]))
    };
    let schema = Schema::new(vec![
        field("token", DataType::FixedSizeBinary(16), "arrow.uuid"),
        field("doc", DataType::Utf8, "arrow.json"),
    ]);
    let token = 0x1f170a54_0304_4788_96f1_ddad47fe5980_u128.to_be_bytes();
    let tokens = FixedSizeBinaryArray::try_from_iter([token].into_iter()).unwrap();
    let docs = StringArray::from(vec![r#"{"a":[2],"b":1}"#]);
    let batch = RecordBatch::try_new(Arc::new(schema), vec![Arc::new(tokens), Arc::new(docs)]).unwrap();
    let arrow = file("b.arrow", write::arrow_file(&batch));
    let run = diff(fixture("logical-types.parquet"), arrow, "-k token --exclude id,term,item");
    assert_eq!(run.outcome(), "same: 1 same");
}

#[test]
fn a_string_beside_a_typed_time_in_a_nested_value_stays_a_string() {
    let [utc, paris] = ["2024-03-01T09:00:00Z", "2024-03-01T10:00:00+01:00"];
    let typed = |name: &str, note: &str| {
        let at: ArrayRef = Arc::new(TimestampMillisecondArray::from(vec![1_709_283_600_000]));
        let members = vec![("at", at), ("note", Arc::new(StringArray::from(vec![note])) as _)];
        let rows =
            RecordBatch::try_from_iter([("v", Arc::new(StructArray::try_from(members).unwrap()) as _)]);
        file(name, write::parquet(&rows.unwrap(), Compression::SNAPPY))
    };
    let json = |note: &str| file("b.jsonl", format!(r#"{{"v": {{"at": "{paris}", "note": "{note}"}}}}"#));
    let code = |b| diff(typed("a.parquet", utc), b, "").code;
    assert_eq!([json(utc), typed("b.parquet", utc)].map(code), [Some(0); 2]);
    assert_eq!([json(paris), typed("b.parquet", paris)].map(code), [Some(1); 2]);
}
