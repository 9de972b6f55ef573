//! The built-in backends, one module to each.

mod adbc;
pub(crate) mod bigquery;
mod duckdb;
pub(crate) mod mssql;
mod mysql;
mod odbc;
pub(crate) mod oracle;
pub(crate) mod postgres;
pub(crate) mod snowflake;
pub(crate) mod spark;
mod sqlite;
mod stop;
mod tls;

use std::io::Read;
use std::path::{Path, PathBuf};

use tieout_core::value::{Cell, parse_iso, time};
use tieout_core::{Error, ErrorKind, Result};

use crate::{Backend, Connection, Field, SqlType};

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

fn cannot_connect(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Connection, format!("cannot connect: {why}"))
        .help("check the host, port, database, user and password, and that the server is running")
}

/// Likewise, unless `why` holds `sign`, a driver's words for a password that it needed and did not have.
fn cannot_log_in(why: &str, sign: &str, places: &str) -> Error {
    let error = cannot_connect(why);
    if why.contains(sign) { error.help(format!("give the password in {places}")) } else { error }
}

fn connection_lost(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Connection, format!("the connection was lost: {why}"))
        .help("nothing can be said about rows that were not read; run again")
}

/// For a statement that the server turned down, perhaps over a value that it met. Any message may quote data.
fn refused(message: &str, is_about_a_value: bool) -> Error {
    let cause = if is_about_a_value {
        "the database could not compute a value"
    } else {
        "the database refused the statement"
    };
    let error = Error::input(cause).saying(message);
    error.help("check the filter or the query, and that this account may read the table")
}

fn timed_out() -> Error {
    Error::new(ErrorKind::Connection, "the statement ran past query_timeout")
        .help("raise that option, or remove it")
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

/// JSON that was fetched as text, as JSON again.
fn as_declared<'a>(cell: Cell<'a>, field: Option<&&Field>) -> Cell<'a> {
    match cell {
        Cell::Text(json) if field.is_some_and(|field| field.sql_type == SqlType::Json) => Cell::Json(json),
        cell => cell,
    }
}

/// An exact number from its plain digits, such as `-12.50`.
fn decimal(text: &str) -> Cell<'_> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let mut digits = whole.strip_prefix('-').unwrap_or(whole).bytes().chain(fraction.bytes());
    let add = |sum: i128, digit: u8| sum.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into());
    match (digits.try_fold(0, add), i8::try_from(fraction.len())) {
        (Some(digits), Ok(scale @ ..=38)) if !whole.is_empty() => {
            Cell::Decimal { digits: if whole.starts_with('-') { -digits } else { digits }, scale }
        }
        _ => Cell::Digits(text),
    }
}

/// A date or a time from its ISO text. Any other text, such as `infinity`, is a value of its own.
fn from_iso(text: &str, sql_type: SqlType) -> Cell<'_> {
    let cell = match sql_type {
        SqlType::Time => parse_iso(&format!("1970-01-01 {text}"))
            .filter(|clock| clock.offset.is_none())
            .map(|clock| Cell::Time(clock.wall)),
        _ => parse_iso(text).map(|moment| match i32::try_from(moment.wall.div_euclid(time::DAY)) {
            Ok(days) if sql_type == SqlType::Date && !moment.has_time => Cell::Date(days),
            _ => Cell::Timestamp {
                nanos: moment.in_utc(),
                zoned: sql_type == SqlType::Instant || moment.offset.is_some(),
            },
        }),
    };
    // Digits past the nanosecond would be lost.
    let digits = text
        .split_once('.')
        .map_or("", |(_, rest)| rest.split(|c: char| !c.is_ascii_digit()).next().unwrap_or(""));
    cell.filter(|_| digits.trim_end_matches('0').len() <= 9).unwrap_or(Cell::Text(text))
}

fn integer(value: impl Into<i128>) -> Cell<'static> {
    Cell::Decimal { digits: value.into(), scale: 0 }
}
