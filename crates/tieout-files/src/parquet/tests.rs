//! Codes and selections give the rows that were written, however they were encoded.

use std::ops::ControlFlow;
use std::sync::Arc;

use arrow_array::builder::{Int32Builder, ListBuilder};
use arrow_array::*;
use fastrand::Rng;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReader};
use parquet::basic::Compression;
use parquet::file::properties::{WriterProperties, WriterVersion};
use tieout_core::data::{Batch, Cells, Emit, Selection};
use tieout_core::spill::Scratch;
use tieout_core::{Control, Resources, Result};

use super::sparse;
use crate::{FileOptions, Files, batches};

/// The first seven columns are flat and not boolean.
fn random_rows(rng: &mut Rng, count: usize) -> RecordBatch {
    let mut numbers = || {
        let (bound, null_one_in) =
            ([1, 3, 700, i32::MAX][rng.usize(..4)], [1, 2, 50, u32::MAX][rng.usize(..4)]);
        let (stay, mut last) = ([1, 40][rng.usize(..2)], None);
        let next = |_| {
            if rng.u32(..stay) == 0 {
                last = (rng.u32(..null_one_in) > 0).then(|| rng.i32(0..bound));
            }
            last
        };
        (0..count).map(next).collect::<Vec<_>>().into_iter()
    };
    let text = |number: i32| number.to_string().repeat(number as usize % 5);
    let mut lists = ListBuilder::new(Int32Builder::new());
    lists.extend(numbers().map(|number| Some([number, Some(7)])));
    let wide = Decimal128Array::from_iter(numbers().map(|number| Some(-i128::from(number?) << 70)));
    let columns: [ArrayRef; 9] = [
        Arc::new(Date32Array::from_iter(numbers().map(|number| Some(number? % 50_000)))),
        Arc::new(UInt64Array::from_iter(numbers().map(|number| Some(u64::MAX - number? as u64)))),
        Arc::new(Float32Array::from_iter(numbers().map(|number| Some(number? as f32 / 3.0)))),
        Arc::new(TimestampMicrosecondArray::from_iter(numbers().map(|number| number.map(i64::from)))),
        Arc::new(wide),
        Arc::new(StringArray::from_iter(numbers().map(|number| number.map(text)))),
        Arc::new(BinaryArray::from_iter(numbers().map(|number| number.map(text)))),
        Arc::new(BooleanArray::from_iter(numbers().map(|number| Some(number? % 2 == 0)))),
        Arc::new(lists.finish()),
    ];
    let field = |(nth, array): (usize, ArrayRef)| {
        let is_optional = array.null_count() > 0 || rng.bool();
        (format!("c{nth}"), array, is_optional)
    };
    RecordBatch::try_from_iter_with_nullable(columns.into_iter().enumerate().map(field)).unwrap()
}

/// Adds to `coded` the columns of batches that came as codes.
fn read(coded: &mut usize, scan: impl FnOnce(&mut Emit<'_>) -> Result<()>) -> Vec<String> {
    let mut rows = Vec::new();
    let mut keep = |batch: Batch| {
        let row = |row| batch.columns.iter().map(|cells| format!("{:?} ", cells.get(row))).collect();
        *coded += batch.columns.iter().filter(|cells| matches!(cells, Cells::Coded(_))).count();
        rows.extend((0..batch.rows).map(row));
        Ok(ControlFlow::Continue(()))
    };
    scan(&mut keep).unwrap();
    rows
}

#[test]
fn every_way_to_read_gives_what_was_written() {
    let folder = tempfile::tempdir().unwrap();
    let scratch = Scratch::new(&Resources::default(), &Control::default()).unwrap();
    let mut coded = 0;
    for seed in 0..70 {
        let (rng, path) = (&mut Rng::with_seed(seed), folder.path().join("rows.parquet"));
        // The first has more selected rows than fit a batch.
        // The next few have enough rows to be read as codes.
        let count = if seed == 0 { 45_000 } else { rng.usize(100..1500) + if seed < 16 { 8200 } else { 0 } };
        let is_v1 = seed % 3 < 2;
        let properties = WriterProperties::builder()
            .set_writer_version(if is_v1 { WriterVersion::PARQUET_1_0 } else { WriterVersion::PARQUET_2_0 })
            .set_compression([Compression::UNCOMPRESSED, Compression::SNAPPY][rng.usize(..2)])
            .set_dictionary_enabled(rng.u8(..4) > 0)
            .set_dictionary_page_size_limit([200, 1 << 20][rng.usize(..2)])
            .set_data_page_row_count_limit([10, 300, 1 << 20][rng.usize(..3)])
            .set_write_batch_size(10);
        let rows = random_rows(rng, count);
        let bytes = bytes::Bytes::from(write(&rows, properties.build()));
        std::fs::write(&path, &bytes).unwrap();

        let file = Files::locate(&path).unwrap().open(&FileOptions::default(), &scratch).unwrap();
        let mut columns: Vec<_> = (0..rows.num_columns()).filter(|_| rng.u8(..4) > 0).collect();
        rng.shuffle(&mut columns);
        let part = || file.scan(&columns).unwrap().next().unwrap().unwrap();
        let all = read(&mut coded, |emit| part().read(None, emit));
        let written = read(&mut 0, |emit| batches::read(&rows.project(&columns).unwrap(), None, emit));
        assert!(all == written, "seed {seed}");
        for one_in in [2, 10, 200] {
            let selection = Selection::collect_bool(count, |row| row == 50 || rng.u32(..one_in) == 0);
            let wanted = selection.set_indices().map(|row| &all[row]);
            assert!(
                read(&mut 0, |emit| part().read(Some(&selection), emit)).iter().eq(wanted),
                "seed {seed}"
            );
            if is_v1 && one_in == 200 {
                let metadata = ArrowReaderMetadata::load(&bytes, Default::default()).unwrap();
                let (group, roots) = (metadata.metadata().row_group(0), Vec::from_iter(0..9));
                let picked = sparse::read(&bytes, &metadata, group, &roots, &selection).unwrap();
                assert!(picked.into_keys().eq(0..7), "seed {seed}");
            }
        }
    }
    assert!(coded > 100, "{coded}");
}

fn write(rows: &RecordBatch, properties: WriterProperties) -> Vec<u8> {
    let mut writer = ArrowWriter::try_new(Vec::new(), rows.schema(), Some(properties)).unwrap();
    writer.write(rows).unwrap();
    writer.into_inner().unwrap()
}

/// Each batch of the file's one row group.
fn batches_of(bytes: &[u8]) -> Result<Vec<Batch>> {
    let (folder, mut batches) = (tempfile::tempdir().unwrap(), Vec::new());
    let (path, scratch) =
        (folder.path().join("rows.parquet"), Scratch::new(&Resources::default(), &Control::default())?);
    std::fs::write(&path, bytes).unwrap();
    let file = Files::locate(&path)?.open(&FileOptions::default(), &scratch)?;
    tieout_core::data::read_in_order(&*file, &[0], &mut |batch| {
        batches.push(batch);
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(batches)
}

#[test]
fn long_values_in_a_dictionary_make_short_batches() {
    let text = StringArray::from(vec!["x".repeat(100_000)]);
    let column = DictionaryArray::new(Int8Array::from(vec![0; 9000]), Arc::new(text));
    let rows = RecordBatch::try_from_iter([("note", Arc::new(column) as ArrayRef)]).unwrap();
    let batches = batches_of(&write(&rows, WriterProperties::default())).unwrap();
    assert!(batches.iter().all(|batch| batch.rows < 50 && matches!(batch.columns[0], Cells::Coded(_))));
}

#[test]
fn damaged_levels_and_counts_are_refused_as_arrow_refuses_them() {
    let numbers = Int32Array::from_iter((0..8200).map(|row| (row % 11 > 0).then_some(row % 5)));
    let rows = RecordBatch::try_from_iter([("n", Arc::new(numbers) as ArrayRef)]).unwrap();
    let mut refused = 0;
    for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
        let properties =
            WriterProperties::builder().set_writer_version(version).set_data_page_row_count_limit(2048);
        let sound = write(&rows, properties.build());
        // The dictionary, and the first page's header and levels.
        for (at, bit) in (4..110).flat_map(|at| [(at, 0x02), (at, 0x80)]) {
            let mut damaged = sound.clone();
            damaged[at] ^= bit;
            let by_arrow = tieout_core::data::guarded("", || {
                let reader =
                    ParquetRecordBatchReader::try_new(bytes::Bytes::from(damaged.clone()), 4096).unwrap();
                reader
                    .map(|batch| batch.map(|batch| batch.num_rows()))
                    .sum::<Result<usize, _>>()
                    .map_err(super::broken)
            });
            if by_arrow.ok() != Some(rows.num_rows()) {
                refused += 1;
                assert!(batches_of(&damaged).is_err(), "{version:?}, byte {at}, bit {bit}");
            }
        }
    }
    assert!(refused > 50, "{refused}");
}
