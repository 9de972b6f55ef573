//! The cases as files, and as tables of a database.

use std::collections::HashMap;

use arrow_array::{RecordBatch, StringArray};
use arrow_cast::{CastOptions, cast_with_options};
use fastrand::Rng;
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use serde_json::json;

use super::defects::Case;
use super::table::{COLUMNS, Column, Row};
use crate::support::databases::{Db, Engine};
use crate::support::{File, file};

/// The extensions of a and b, and whether b's rows are shuffled. Sides that are laid out alike can
/// be compared by their bytes, so they take other paths than the rest.
#[derive(Debug, Clone, Copy)]
pub(super) struct Layout(pub &'static str, pub &'static str, pub bool);

pub(super) const LAYOUTS: [Layout; 6] = [
    Layout("csv", "csv", false),
    Layout("csv", "csv", true),
    Layout("parquet", "parquet", false),
    Layout("parquet", "parquet", true),
    Layout("parquet", "csv", false),
    Layout("csv", "jsonl", true),
];

impl Case {
    pub(super) fn files(&self, layout @ Layout(a, b, is_shuffled): Layout) -> [File; 2] {
        println!("{layout:?}");
        let mut rows: Vec<_> = self.b.iter().collect();
        if is_shuffled {
            Rng::with_seed(self.seed).shuffle(&mut rows);
        }
        [("a", a, self.a.iter().collect()), ("b", b, rows)].map(|(side, extension, rows)| {
            let write = match extension {
                "csv" => csv,
                "jsonl" => jsonl,
                _ => parquet,
            };
            file(&format!("{side}.{extension}"), write(&rows))
        })
    }

    pub(super) fn any_files(&self) -> [File; 2] {
        self.files(Rng::with_seed(self.seed).choice(LAYOUTS).unwrap())
    }

    pub(super) fn csv_files(&self) -> [File; 2] {
        self.files(Layout("csv", "csv", Rng::with_seed(self.seed).bool()))
    }
}

fn csv(rows: &[&Row]) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(COLUMNS.iter().map(|column| column.name)).unwrap();
    rows.iter().for_each(|row| writer.write_record(*row).unwrap());
    writer.into_inner().unwrap()
}

fn jsonl(rows: &[&Row]) -> Vec<u8> {
    let member = |(column, cell): (&Column, &String)| {
        let value = match column.name {
            _ if cell.is_empty() => "null".to_owned(),
            "id" | "account" | "amount" | "weight" => cell.clone(),
            "paid" => (cell == "1").to_string(),
            _ => json!(cell).to_string(),
        };
        format!("\"{}\":{value}", column.name)
    };
    let line = |row: &&Row| COLUMNS.iter().zip(*row).map(member).collect::<Vec<_>>().join(",");
    rows.iter().map(|row| format!("{{{}}}\n", line(row))).collect::<String>().into_bytes()
}

/// In several row groups of several pages, most of which a defect leaves as they were.
fn parquet(rows: &[&Row]) -> Vec<u8> {
    let strictly = CastOptions { safe: false, ..CastOptions::default() };
    let columns = COLUMNS.iter().enumerate().map(|(at, column)| {
        let texts: StringArray =
            rows.iter().map(|row| Some(&row[at]).filter(|cell| !cell.is_empty())).collect();
        (column.name, cast_with_options(&texts, &column.arrow.parse().unwrap(), &strictly).unwrap(), true)
    });
    let batch = RecordBatch::try_from_iter_with_nullable(columns).unwrap();
    let properties = WriterProperties::builder().set_write_batch_size(100).set_data_page_row_count_limit(200);
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    for start in (0..rows.len()).step_by(600) {
        writer.write(&batch.slice(start, (rows.len() - start).min(600))).unwrap();
        writer.flush().unwrap();
    }
    writer.into_inner().unwrap()
}

/// The table `a`, and each case's copy as `b0`, `b1` and so on.
pub(super) fn database(engine: Engine, cases: &[Case]) -> Db {
    let declared = COLUMNS.map(|column| match (engine, column.name) {
        (Engine::MariaDb, "seen") => "seen datetime(6)".to_owned(),
        (_, name) => format!("{name} {}", column.sql),
    });
    let create = |table: &str| format!("create table {table} ({});", declared.join(", "));
    let insert = |table: &str, rows: &[&Row]| {
        let tuple = |row: &&Row| row.iter().map(|cell| literal(engine, cell)).collect::<Vec<_>>().join(", ");
        format!("insert into {table} values ({});", rows.iter().map(tuple).collect::<Vec<_>>().join("), ("))
    };
    let mut sql = create("a") + &insert("a", &cases[0].a.iter().collect::<Vec<_>>());
    for (number, case) in cases.iter().enumerate() {
        // The rows that the defect left alone are copied by the engine, which is quicker than sending them.
        let mut unmatched: HashMap<_, _> = case.a.iter().map(|row| (row, &row[0])).collect();
        let added: Vec<_> = case.b.iter().filter(|row| unmatched.remove(row).is_none()).collect();
        let (table, gone) = (format!("b{number}"), unmatched.values().map(|key| format!(", {key}")));
        sql += &create(&table);
        sql +=
            &format!("insert into {table} select * from a where id not in (0{});", gone.collect::<String>());
        if !added.is_empty() {
            sql += &insert(&table, &added);
        }
    }
    Db::new(engine, sql.trim_end_matches(';'))
}

fn literal(engine: Engine, cell: &str) -> String {
    let escaped = if engine == Engine::MariaDb { cell.replace('\\', r"\\") } else { cell.to_owned() };
    if cell.is_empty() { "NULL".to_owned() } else { format!("'{}'", escaped.replace('\'', "''")) }
}
