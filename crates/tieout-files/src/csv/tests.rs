//! Every way to read a file gives the rows that were written, however they were quoted.

use std::ops::ControlFlow;

use fastrand::Rng;
use tieout_core::data::{Batch, Dataset, Selection};
use tieout_core::spill::Scratch;
use tieout_core::{Control, Resources};

use crate::{FileOptions, Files};

type Row = Vec<String>;

fn random_rows(rng: &mut Rng, count: usize, fields: usize) -> Vec<Row> {
    let pieces =
        ["", "a", "7", ",", "\"", "\n", "\r\n", " ", "é", "a field that is long enough to cross a block"];
    let plain = rng.bool();
    let mut piece =
        || pieces[if plain && rng.u8(..20) > 0 { rng.usize(..3) } else { rng.usize(..pieces.len()) }];
    let mut field = || [piece(), piece()].concat();
    (0..count).map(|_| (0..fields).map(|_| field()).collect()).collect()
}

fn write(rng: &mut Rng, rows: &[Row], path: &std::path::Path) {
    let (ending, quotes_one_in) = (["\n", "\r\n"][rng.usize(..2)], [1, 4, u32::MAX][rng.usize(..3)]);
    let names: Vec<_> = (0..rows[0].len()).map(|column| format!("c{column}")).collect();
    let mut text = ["", "\u{FEFF}"][rng.usize(..2)].to_owned() + &names.join(",");
    for row in rows {
        let is_blank = row.iter().all(|field| field.trim().is_empty());
        let fields = row.iter().map(|field| {
            let is_quoted = is_blank || field.contains([',', '"', '\n']) || rng.u32(..quotes_one_in) == 0;
            if is_quoted { format!("\"{}\"", field.replace('"', "\"\"")) } else { field.clone() }
        });
        let line = fields.collect::<Vec<_>>().join(",");
        text += &(ending.repeat(1 + usize::from(rng.u8(..30) == 0)) + &line);
    }
    std::fs::write(path, text + ["", ending][rng.usize(..2)]).unwrap();
}

fn rows_of(batch: &Batch) -> impl Iterator<Item = Row> {
    let row = |row| batch.columns.iter().map(|cells| cells.get(row).shown().unwrap_or_default()).collect();
    (0..batch.rows).map(row)
}

/// Each part's rows, and every row's record.
fn read_records(file: &dyn Dataset, columns: &[usize], key: usize) -> (Vec<Vec<Row>>, Vec<Vec<u8>>) {
    let (mut parts, mut records) = (Vec::new(), Vec::new());
    for part in file.scan(columns).unwrap() {
        let part = part.unwrap().read_records(None, &[key]).unwrap();
        let rows: Vec<_> = rows_of(&part.split(&(0..part.rows() as u32).collect::<Vec<_>>())).collect();
        for (place, row) in rows.iter().enumerate() {
            assert_eq!(part.key()[0].get(place).shown().unwrap_or_default(), row[key]);
            records.push(part.record(place).to_vec());
        }
        parts.push(rows);
    }
    (parts, records)
}

#[test]
fn records_and_selections_hold_what_was_written() {
    let folder = tempfile::tempdir().unwrap();
    let scratch = Scratch::new(&Resources::default(), &Control::default()).unwrap();
    let options = FileOptions { delimiter: Some(','), header_line: Some(1), ..FileOptions::default() };
    for seed in 0..60 {
        let (rng, path) = (&mut Rng::with_seed(seed), folder.path().join("rows.csv"));
        let (count, fields) = (if seed < 2 { 40_000 } else { rng.usize(1..300) }, rng.usize(2..7));
        let (rows, columns) = (random_rows(rng, count, fields), (0..fields).collect::<Vec<_>>());
        let [first, second] = [(); 2].map(|()| {
            write(rng, &rows, &path);
            let file = Files::locate(&path).unwrap().open(&options, &scratch).unwrap();
            let (parts, records) = read_records(&*file, &columns, rng.usize(..fields));
            assert!(parts.concat() == rows, "seed {seed}");
            for (part, rows) in file.scan(&columns).unwrap().zip(parts) {
                let one_in = [1, 3, 400][rng.usize(..3)];
                let (selection, mut read) =
                    (Selection::collect_bool(rows.len(), |_| rng.u32(..one_in) == 0), Vec::new());
                let mut keep = |batch: Batch| {
                    read.extend(rows_of(&batch));
                    Ok(ControlFlow::Continue(()))
                };
                part.unwrap().read(Some(&selection), &mut keep).unwrap();
                assert!(read.iter().eq(selection.set_indices().map(|row| &rows[row])), "seed {seed}");
            }
            records
        });
        assert!(first == second, "seed {seed}");
        let mut row_of = std::collections::HashMap::new();
        assert!(
            first.iter().zip(&rows).all(|(record, row)| *row_of.entry(record).or_insert(row) == row),
            "seed {seed}"
        );
    }
}
