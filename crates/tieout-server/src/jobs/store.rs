//! The diffs that were accepted, in SQLite. A write is on disk before it returns.
//!
//! ```text
//! STATE-DIR/jobs.sqlite      one row to a diff; `user_version` is the version of the whole folder
//!           rows/ID.sqlite   its differing rows
//!           lock             held by the one server that uses the folder
//! ```

use std::collections::HashMap;
use std::fs::{DirBuilder, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use jiff::Timestamp;
use rusqlite::types::{Type, Value as Sql};
use rusqlite::{Connection, OptionalExtension, Params, Row, params, params_from_iter};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tieout::{Error, Result};
use tieout_core::parallel::lock;

use crate::api::request::DiffRequest;
use crate::api::summary::{Exception, Summary};

const VERSION: i32 = 1;
const SCHEMA: &str = "
    CREATE TABLE diffs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        user_id INTEGER NOT NULL,
        request TEXT NOT NULL,
        status TEXT NOT NULL DEFAULT 'queued',
        attempts INTEGER NOT NULL DEFAULT 0,
        archived INTEGER NOT NULL,
        purged INTEGER NOT NULL,
        created_at TEXT NOT NULL,
        updated_at TEXT NOT NULL,
        finished_at TEXT,
        runtime REAL,
        result TEXT,
        summary TEXT,
        exception TEXT,
        report TEXT
    ) STRICT;
    CREATE INDEX diffs_by_status ON diffs (status);";
const COLUMNS: &str = "id, user_id, request, status, attempts, archived, purged, created_at, updated_at, \
    finished_at, runtime, result, exception";
/// A time series can be large, and a list shows none.
const BRIEF_SUMMARY: &str = "json_remove(summary, '$.time_series') AS summary";
pub(crate) const UNFINISHED: &str = "status IN ('queued', 'processing')";

pub(crate) struct Store {
    connection: Mutex<Connection>,
    /// Why the end of these diffs could not be written.
    unrecorded: Mutex<HashMap<i64, Error>>,
    folder: PathBuf,
    _lock: File,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum JobStatus {
    Queued,
    Processing,
    Done,
    Failed,
    Cancelled,
}

pub(crate) struct Job {
    pub id: i64,
    pub user_id: i64,
    pub request: DiffRequest,
    pub status: JobStatus,
    /// How often it was started, apart from runs that a shutdown ended.
    pub attempts: u32,
    pub archived: bool,
    pub purged: bool,
    pub created_at: String,
    pub updated_at: String,
    pub finished_at: Option<String>,
    pub runtime: Option<f64>,
    pub result: Option<String>,
    pub summary: Option<Summary>,
    pub exception: Option<Exception>,
}

/// What a diff that ran to its end leaves.
pub(crate) struct Done<'a> {
    /// With the key that was used.
    pub request: &'a DiffRequest,
    pub result: Option<&'a str>,
    pub summary: &'a Summary,
    pub report: &'a tieout::Report,
}

/// Which diffs to list. The SQL is tieout's own, and the user's words are its values.
pub(crate) struct Selection {
    pub conditions: Vec<String>,
    pub values: Vec<Sql>,
    pub order: String,
    pub offset: i64,
    pub limit: u32,
}

impl Store {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let refused = |error: std::io::Error| Error::io("use the state folder", &error);
        let open = || {
            let (is_new, mut private) = (!folder.exists(), DirBuilder::new());
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
            private.recursive(true).create(folder.join("rows")).map_err(refused)?;
            if is_new {
                // It will hold values from the data.
                std::fs::write(folder.join(".gitignore"), "*\n").map_err(refused)?;
            }
            let held = File::create(folder.join("lock")).map_err(refused)?;
            held.try_lock().map_err(|error| match error {
                TryLockError::WouldBlock => Error::usage("another server is using the state folder"),
                TryLockError::Error(error) => refused(error),
            })?;
            let connection = Connection::open(folder.join("jobs.sqlite")).map_err(failed)?;
            prepare(&connection)?;
            Ok(Self {
                connection: Mutex::new(connection),
                unrecorded: Mutex::default(),
                folder: folder.to_owned(),
                _lock: held,
            })
        };
        open().map_err(|error: Error| error.at(folder.display()).help("give --state-dir another folder"))
    }

    pub(crate) fn rows_path(&self, id: i64) -> PathBuf {
        self.folder.join(format!("rows/{id}.sqlite"))
    }

    pub(crate) fn add(&self, user_id: i64, request: &DiffRequest) -> Result<Job> {
        let [archived, purged] = [request.archived, request.purged].map(|flag| flag == Some(true));
        let connection = lock(&self.connection);
        let sql = "INSERT INTO diffs (user_id, request, archived, purged, created_at, updated_at) \
            VALUES (?1, ?2, ?3, ?4, ?5, ?5)";
        connection.execute(sql, params![user_id, json(request)?, archived, purged, now()]).map_err(failed)?;
        let sql = format!("SELECT {COLUMNS}, summary FROM diffs WHERE id = last_insert_rowid()");
        connection.query_row(&sql, [], job).map_err(failed)
    }

    pub(crate) fn get(&self, id: i64) -> Result<Option<Job>> {
        Ok(self.select("summary", "id = ?", [id])?.pop())
    }

    pub(crate) fn unfinished(&self) -> Result<Vec<Job>> {
        self.select("summary", &format!("{UNFINISHED} ORDER BY id"), [])
    }

    /// One page, and how many there are on all pages.
    pub(crate) fn list(&self, selection: &Selection) -> Result<(Vec<Job>, i64)> {
        let Selection { conditions, values, order, offset, limit } = selection;
        let all = conditions.iter().fold("1".to_owned(), |all, one| format!("{all} AND ({one})"));
        let page = format!("{all} ORDER BY {order} LIMIT {limit} OFFSET {offset}");
        let jobs = self.select(BRIEF_SUMMARY, &page, params_from_iter(values))?;
        let count = format!("SELECT count(*) FROM diffs WHERE {all}");
        let count = lock(&self.connection).query_row(&count, params_from_iter(values), |row| row.get(0));
        Ok((jobs, count.map_err(failed)?))
    }

    /// Unless the diff is unfinished, failed or was purged.
    pub(crate) fn report(&self, id: i64) -> Result<Option<tieout::Report>> {
        let sql = "SELECT report FROM diffs WHERE id = ?";
        let report = lock(&self.connection).query_row(sql, [id], |row| parsed(row, "report"));
        Ok(report.optional().map_err(failed)?.flatten())
    }

    /// False if it was cancelled meanwhile, as for the other changes of status.
    pub(crate) fn start(&self, id: i64) -> Result<bool> {
        self.advance(id, "status = 'processing', attempts = attempts + 1", [])
    }

    /// Back to the queue. An attempt is `forgiven` if the job was not to blame for its end.
    pub(crate) fn put_back(&self, id: i64, forgiven: bool) -> Result<bool> {
        let change = "attempts = attempts - (?3 AND status = 'processing'), status = 'queued'";
        self.advance(id, change, [forgiven.into()])
    }

    pub(crate) fn finish(&self, id: i64, done: &Done<'_>) -> Result<bool> {
        let change = "status = 'done', finished_at = ?2, runtime = ?3, request = ?4, result = ?5, summary = ?6, \
            report = iif(purged, NULL, ?7)";
        let [request, summary, report] =
            [json(done.request)?, json(done.summary)?, json(done.report)?].map(Sql::from);
        self.advance(
            id,
            change,
            [done.report.run.seconds.into(), request, done.result.map(str::to_owned).into(), summary, report],
        )
    }

    pub(crate) fn fail(&self, id: i64, exception: &Exception) -> Result<bool> {
        let change = "status = 'failed', finished_at = ?2, result = 'error', exception = ?3";
        self.advance(id, change, [json(exception)?.into()])
    }

    /// For when even the failure cannot be written. Its client would otherwise wait for ever.
    pub(crate) fn fail_until_restart(&self, id: i64, error: Error) {
        lock(&self.unrecorded).insert(id, error);
    }

    pub(crate) fn cancel(&self, id: i64) -> Result<bool> {
        let change = "status = 'cancelled', finished_at = ?2, exception = ?3";
        self.advance(id, change, [json(&Exception::cancelled())?.into()])
    }

    /// Purging cannot be undone. The words of a failed query go too, since they may quote a value.
    pub(crate) fn mark(&self, id: i64, archived: Option<bool>, purge: bool) -> Result<()> {
        let sql = "UPDATE diffs SET updated_at = ?2, archived = coalesce(?3, archived), purged = purged OR ?4, \
            report = iif(?4, NULL, report), exception = iif(?4 AND exception ->> '$.error.error_type' = 'QueryException', \
            json_set(exception, '$.message', 'purged', '$.error.error_value', 'purged'), exception) WHERE id = ?1";
        lock(&self.connection).execute(sql, params![id, now(), archived, purge]).map_err(failed)?;
        if purge {
            self.empty_the_log()?;
            // A job that is running drops its own, once it has stopped writing them.
            if self.get(id)?.is_some_and(|job| job.status != JobStatus::Processing) {
                self.drop_rows(id)?;
            }
        }
        Ok(())
    }

    /// Their ids are never used again.
    pub(crate) fn remove_ended_before(&self, limit: Timestamp) -> Result<()> {
        let limit = stamp(limit);
        // The rows go first, so that none can outlast the record that leads to them.
        let ended = self.select("NULL AS summary", "finished_at < ?", [&limit])?;
        ended.iter().try_for_each(|job| self.drop_rows(job.id))?;
        lock(&self.connection)
            .execute("DELETE FROM diffs WHERE finished_at < ?", [&limit])
            .map_err(failed)?;
        if ended.is_empty() { Ok(()) } else { self.empty_the_log() }
    }

    /// Old pages, with the reports' examples, would otherwise linger in it.
    fn empty_the_log(&self) -> Result<()> {
        lock(&self.connection).execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").map_err(failed)
    }

    pub(crate) fn drop_rows(&self, id: i64) -> Result<()> {
        match std::fs::remove_file(self.rows_path(id)) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                Err(Error::io("remove the rows", &error))
            }
            _ => Ok(()),
        }
    }

    /// `?2` is the time, and `values` start at `?3`.
    fn advance<const N: usize>(&self, id: i64, change: &str, values: [Sql; N]) -> Result<bool> {
        let sql = format!("UPDATE diffs SET updated_at = ?2, {change} WHERE id = ?1 AND {UNFINISHED}");
        let values = [id.into(), now().into()].into_iter().chain(values);
        Ok(lock(&self.connection).execute(&sql, params_from_iter(values)).map_err(failed)? > 0)
    }

    fn select(&self, summary: &str, condition: &str, values: impl Params) -> Result<Vec<Job>> {
        let connection = lock(&self.connection);
        let statement =
            connection.prepare(&format!("SELECT {COLUMNS}, {summary} FROM diffs WHERE {condition}"));
        let mut jobs: Vec<Job> = statement
            .and_then(|mut statement| statement.query_map(values, job)?.collect())
            .map_err(failed)?;
        for job in jobs.iter_mut().filter(|job| job.finished_at.is_none()) {
            if let Some(error) = lock(&self.unrecorded).get(&job.id) {
                (job.status, job.result) = (JobStatus::Failed, Some("error".to_owned()));
                job.exception = Some(error.clone().into());
            }
        }
        Ok(jobs)
    }
}

fn prepare(connection: &Connection) -> Result<()> {
    let version: i32 =
        connection.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(failed)?;
    if version > VERSION {
        return Err(Error::usage(format!(
            "a newer tieout wrote the job store: its version is {version}, and this one reads up to {VERSION}"
        )));
    }
    let mut sql =
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;".to_owned();
    if version < 1 {
        sql += &format!("BEGIN; {SCHEMA} PRAGMA user_version = 1; COMMIT;");
    }
    connection.execute_batch(&sql).map_err(failed)
}

fn job(row: &Row<'_>) -> rusqlite::Result<Job> {
    let status = serde_json::from_value(row.get::<_, String>("status")?.into());
    Ok(Job {
        id: row.get("id")?,
        user_id: row.get("user_id")?,
        request: parsed(row, "request")?,
        status: status.map_err(unreadable)?,
        attempts: row.get("attempts")?,
        archived: row.get("archived")?,
        purged: row.get("purged")?,
        created_at: row.get("created_at")?,
        updated_at: row.get("updated_at")?,
        finished_at: row.get("finished_at")?,
        runtime: row.get("runtime")?,
        result: row.get("result")?,
        summary: parsed(row, "summary")?,
        exception: parsed(row, "exception")?,
    })
}

/// A column of JSON, in which NULL is `null`.
pub(super) fn parsed<T: DeserializeOwned>(row: &Row<'_>, column: &str) -> rusqlite::Result<T> {
    serde_json::from_str(row.get::<_, Option<String>>(column)?.as_deref().unwrap_or("null"))
        .map_err(unreadable)
}

pub(super) fn json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| Error::internal(format!("cannot write JSON: {error}")))
}

fn unreadable(error: serde_json::Error) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, Type::Text, error.into())
}

pub(super) fn failed(error: rusqlite::Error) -> Error {
    Error::io("use the job store", &error).help("check that the server's --state-dir has room")
}

fn now() -> String {
    stamp(Timestamp::now())
}

/// Of one width, so that times sort as text.
pub(crate) fn stamp(time: Timestamp) -> String {
    format!("{:.6}", time.display_with_offset(jiff::tz::Offset::UTC))
}
