//! A diff's differing rows, in a file of their own, so that writing them holds up no other job.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags, params};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use tieout::census::DifferingRow;
use tieout::{Result, Status};

use super::store::{failed, json, parsed};

/// Of each status.
const MOST_ROWS: usize = 100_000;
const MOST_BYTES: usize = 32 << 20;

type Cells = BTreeMap<String, Option<String>>;

/// A row that differs. Each value is text or `null`, under its column's name on side 1.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Row {
    status: RowStatus,
    key: Cells,
    changed_columns: Vec<String>,
    /// Its other values on side 1; `null` if it is not there.
    a: Option<Cells>,
    /// Likewise on side 2.
    b: Option<Cells>,
}

/// Side 1 is a, and side 2 is b. A row with a repeated or NULL key is listed if the other side has no equal for it.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RowStatus(#[schemars(schema_with = "statuses")] Status);

fn statuses(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "string", "enum": Status::ALL})
}

/// The file is made with the first row. Nothing reads it until its diff is done, so it needs no journal.
pub(super) struct Writer {
    path: PathBuf,
    file: Option<Connection>,
    with_duplicates: bool,
    /// Rows and bytes so far, by status.
    written: [[usize; 2]; Status::ALL.len()],
    truncated: bool,
}

impl Writer {
    pub(super) fn new(path: PathBuf, with_duplicates: bool) -> Self {
        Self { path, file: None, with_duplicates, written: Default::default(), truncated: false }
    }

    pub(super) fn add(&mut self, row: &DifferingRow<'_>) -> Result<()> {
        let status = row.status;
        if matches!(status, Status::DuplicateA | Status::DuplicateB) && !self.with_duplicates {
            return Ok(());
        }
        let [rows, bytes] = &mut self.written[status as usize];
        if *rows >= MOST_ROWS || *bytes >= MOST_BYTES {
            self.truncated = true;
            return Ok(());
        }
        let cells = |cells: &[(&str, Option<&str>)]| {
            cells.iter().map(|&(name, value)| (name.to_owned(), value.map(str::to_owned))).collect()
        };
        let [a, b] = row.values.each_ref().map(|side| side.as_deref().map(cells));
        let changed_columns = row.changed.iter().map(|&name| name.to_owned()).collect();
        let text = json(&Row { status: RowStatus(status), key: cells(&row.key), changed_columns, a, b })?;
        (*rows, *bytes) = (*rows + 1, *bytes + text.len());

        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(create(&self.path).map_err(failed)?),
        };
        file.execute("INSERT INTO rows VALUES (?, ?)", params![status as u8, text]).map(drop).map_err(failed)
    }

    pub(super) fn finish(self) -> Result<()> {
        let sql = format!("INSERT INTO facts VALUES ({}); COMMIT", self.truncated);
        self.file.map_or(Ok(()), |file| file.execute_batch(&sql)).map_err(failed)
    }
}

fn create(path: &Path) -> rusqlite::Result<Connection> {
    let file = Connection::open(path)?;
    file.execute_batch(
        "PRAGMA journal_mode = OFF; BEGIN;
        CREATE TABLE rows (status INTEGER NOT NULL, row TEXT NOT NULL);
        CREATE TABLE facts (truncated INTEGER NOT NULL);",
    )?;
    Ok(file)
}

#[derive(Default)]
pub(crate) struct Found {
    pub rows: Vec<Row>,
    /// On all pages.
    pub count: i64,
    pub truncated: bool,
}

/// The rows of a status, or in which a column changed, in the order of the diff.
pub(crate) fn read(
    path: &Path,
    status: Option<RowStatus>,
    column: Option<&str>,
    offset: i64,
    limit: u32,
) -> Result<Found> {
    const WANTED: &str = "FROM rows WHERE (?1 IS NULL OR status = ?1) \
        AND (?2 IS NULL OR ?2 IN (SELECT value FROM json_each(row, '$.changed_columns')))";
    if !path.exists() {
        return Ok(Found::default());
    }
    let read = || {
        let file = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let wanted = (status.map(|RowStatus(status)| status as u8), column);
        let mut page =
            file.prepare(&format!("SELECT row {WANTED} ORDER BY rowid LIMIT {limit} OFFSET {offset}"))?;
        Ok(Found {
            rows: page.query_map(wanted, |row| parsed(row, "row"))?.collect::<Result<_, _>>()?,
            count: file.query_row(&format!("SELECT count(*) {WANTED}"), wanted, |row| row.get(0))?,
            truncated: file.query_row("SELECT truncated FROM facts", [], |row| row.get(0))?,
        })
    };
    read().map_err(failed)
}
