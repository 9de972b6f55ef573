//! The built-in backends, one module to each.

mod adbc;
pub(crate) mod bigquery;
mod cells;
mod duckdb;
mod failures;
pub(crate) mod mssql;
pub(crate) mod mysql;
pub(crate) mod odbc;
pub(crate) mod oracle;
pub(crate) mod postgres;
pub(crate) mod snowflake;
pub(crate) mod spark;
mod sqlite;
mod stop;
mod tls;

use std::io::Read;
use std::path::{Path, PathBuf};

use tieout_core::{Error, Result};

use crate::{Backend, Connection};
use cells::{as_declared, decimal, from_iso, integer};
use failures::{cannot_connect, cannot_log_in, connection_lost, refused, timed_out};

pub use adbc::find_libraries_with;

pub(crate) fn built_in() -> Vec<Backend> {
    vec![
        postgres::backend(),
        mysql::backend(),
        sqlite::backend(),
        duckdb::backend(),
        postgres::redshift::backend(),
        mssql::backend(),
        mssql::synapse(),
        oracle::backend(),
        bigquery::backend(),
        spark::backend(),
        spark::databricks(),
        snowflake::backend(),
        odbc::backend(),
        adbc::any::backend(),
    ]
}

/// The backend that reads this file, if its first bytes are a database's.
pub fn driver_of_file(path: &Path) -> Option<&'static str> {
    // Reading a pipe would use it up.
    let mut file = path.is_file().then(|| std::fs::File::open(path).ok())??;
    let mut head = [0; 20];
    file.read_exact(&mut head).ok()?;
    sqlite::recognises(&head).then_some("sqlite").or(duckdb::recognises(&head).then_some("duckdb"))
}

/// The absolute path of a database that is one file.
fn database_file(connection: &Connection) -> Result<PathBuf> {
    let path = connection.path()?;
    if !path.is_file() {
        return Err(
            Error::usage("the database is not a regular file").help("give the path of the file itself")
        );
    }
    std::path::absolute(&path).map_err(|error| Error::io("open the database", &error))
}

fn new_runtime() -> Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| Error::io("start a connection", &error))
}

/// For its columns alone, in any engine.
fn no_rows_of(select: &str) -> String {
    format!("SELECT * FROM ({select}) described WHERE 1 = 0")
}

fn quoted(name: &str, quote: char) -> String {
    format!("{quote}{}{quote}", name.replace(quote, &format!("{quote}{quote}")))
}

fn distinct(names: impl Iterator<Item = String>) -> Vec<String> {
    names.filter(|name| !name.is_empty()).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
