//! Oracle Database 12.1 and later, through Oracle's own client in Rust.
//!
//! That client cannot interrupt a call. So each one runs on a thread that a cancelled run leaves behind,
//! and the server goes on until it next finds the connection closed.

pub(crate) mod catalog;
mod login;
pub(crate) mod sql;
pub(crate) mod types;

use std::sync::Arc;

use oracledb::{ErrorKind as Failure, Metadata, ToDbValue};
use tieout_core::data::{Rows, changed_underfoot};
use tieout_core::names;
use tieout_core::{Control, Error, ErrorKind, Result};

use super::stop::unless_stopped;
use super::{as_declared, cannot_connect, connection_lost, refused, timed_out};
use crate::dialect::Dialect;
use crate::guard::Syntax;
use crate::{Backend, Cancel, Connection, Driver, Field, Table, TableFacts};

/// About how many bytes one round trip may bring.
const BYTES_PER_FETCH: u32 = 4 << 20;

pub(super) fn backend() -> Backend {
    Backend {
        about: "Oracle Database",
        syntax: Syntax::ORACLE,
        ..Backend::new("oracle", |connection| Ok(Box::new(Oracle::connect(connection)?)))
    }
}

struct Oracle {
    /// Shared with a call in progress, since closing it would wait for that call.
    link: Arc<oracledb::Connection>,
    stop: Control,
    is_utf8: bool,
    is_local: bool,
}

impl Oracle {
    fn connect(connection: &Connection) -> Result<Self> {
        crate::crypto::install_provider();
        let timeout = connection.query_timeout()?;
        let link = Arc::new(
            oracledb::connect(login::config(connection)?)
                .map_err(|error| cannot_connect(first_line(&error)))?,
        );
        link.set_call_timeout(timeout).and_then(|()| link.set_module("tieout")).map_err(failed)?;
        let is_local = connection.is_loopback() && connection.option("dsn").is_none();
        let mut oracle = Self { link, stop: Control::default(), is_utf8: false, is_local };
        oracle.execute(catalog::SETTINGS)?;
        oracle.is_utf8 = oracle.texts(catalog::CHARACTER_SET, &[])? == ["AL32UTF8"];
        // So that a query's own tables are looked for where `--table` looks.
        if let Some(wanted) = &connection.schema {
            let known = oracle.schemas()?;
            if let Some(schema) =
                names::position(wanted, known.iter().map(String::as_str)).map(|at| &known[at])
            {
                oracle.execute(&format!("ALTER SESSION SET CURRENT_SCHEMA = {}", oracle.quote(schema)))?;
            }
        }
        Ok(oracle)
    }

    fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&oracledb::Connection) -> Result<T, oracledb::Error> + Send + 'static,
    ) -> Result<T> {
        let link = Arc::clone(&self.link);
        unless_stopped(&self.stop, move || call(&link).map_err(failed))
    }

    fn execute(&self, sql: &str) -> Result<()> {
        let sql = sql.to_owned();
        self.call(move |link| link.execute(&sql, &[]).map(drop))
    }

    /// The first cell of each row, unless it is NULL.
    fn texts(&self, sql: &'static str, arguments: &[&str]) -> Result<Vec<String>> {
        let arguments: Vec<_> = arguments.iter().map(|&argument| argument.to_owned()).collect();
        self.call(move |link| {
            let arguments: Vec<_> = arguments.iter().map(|argument| argument as &dyn ToDbValue).collect();
            link.query(sql, &arguments)?
                .filter_map(|row| row.and_then(|row| row.get::<Option<String>>(0)).transpose())
                .collect()
        })
    }

    fn columns(&self, select: &str) -> Result<Vec<Metadata>> {
        let select = select.to_owned();
        self.call(move |link| {
            let mut statement = link.statement(&select)?.exclude_from_cache().build()?;
            statement.ensure_fully_parsed()?;
            Ok(statement.out_metadata().to_vec())
        })
    }
}

impl Driver for Oracle {
    /// A failed statement undoes only itself, so the snapshot lasts.
    fn begin(&mut self) -> Result<bool> {
        self.end()?;
        self.execute(catalog::BEGIN).map(|()| true)
    }

    fn end(&mut self) -> Result<()> {
        self.call(oracledb::Connection::rollback)
    }

    fn schemas(&mut self) -> Result<Vec<String>> {
        self.texts(catalog::SCHEMAS, &[])
    }

    fn default_schemas(&mut self) -> Result<Vec<String>> {
        self.texts(catalog::DEFAULT_SCHEMA, &[])
    }

    fn tables(&mut self, schema: Option<&str>) -> Result<Vec<String>> {
        self.texts(catalog::TABLES, &[schema.unwrap_or_default()])
    }

    fn facts(&mut self, table: &Table) -> Result<TableFacts> {
        let names = [table.schema.as_deref().unwrap_or_default(), &table.name];
        let warning = "a security policy is on, so only the rows that this account may see were compared";
        Ok(TableFacts {
            enforced_key: self.texts(catalog::PRIMARY_KEY, &names)?,
            estimated_rows: self
                .texts(catalog::ESTIMATED_ROWS, &names)?
                .first()
                .and_then(|rows| rows.parse().ok()),
            warnings: self
                .texts(catalog::POLICIES, &names)?
                .first()
                .map(|_| warning.to_owned())
                .into_iter()
                .collect(),
            invisible_columns: self.texts(catalog::INVISIBLE_COLUMNS, &names)?,
        })
    }

    fn describe(&mut self, select: &str) -> Result<Vec<Field>> {
        Ok(self.columns(select)?.iter().map(types::described).collect())
    }

    fn read(&mut self, select: &str, rows: &mut Rows<'_>) -> Result<()> {
        self.read_fields(select, &[], rows)
    }

    fn read_fields(&mut self, select: &str, fields: &[&Field], rows: &mut Rows<'_>) -> Result<()> {
        let columns = self.columns(select)?;
        rows.check_width(columns.len())?;
        let decoders = columns.iter().map(|column| types::Decoder::new(column.db_type()));
        let mut decoders = decoders.collect::<Option<Vec<_>>>().ok_or_else(changed_underfoot)?;
        let widest_row = columns.iter().map(types::widest).fold(1, u32::saturating_add);
        let (select, batch) = (select.to_owned(), (BYTES_PER_FETCH / widest_row).clamp(16, 10_000));
        let mut cursor = self.call(move |link| {
            link.statement(&select)?.exclude_from_cache().fetch_array_size(batch).build()?.query(&[])
        })?;
        loop {
            let fetched: Vec<_>;
            (fetched, cursor) = self.call(move |_| {
                Ok((cursor.by_ref().take(batch as usize).collect::<Result<_, _>>()?, cursor))
            })?;
            for row in &fetched {
                for (at, decoder) in decoders.iter_mut().enumerate() {
                    rows.push(as_declared(decoder.cell(row, at).map_err(failed)?, fields.get(at)))?;
                }
            }
            if fetched.len() < batch as usize {
                return Ok(());
            }
        }
    }

    fn canceller(&self) -> Option<Cancel> {
        let stop = self.stop.clone();
        Some(Box::new(move || stop.cancel()))
    }

    fn dialect(&self) -> Option<&'static dyn Dialect> {
        Some(if self.is_utf8 {
            &sql::OracleSql { is_utf8: true }
        } else {
            &sql::OracleSql { is_utf8: false }
        })
    }

    fn is_local(&self) -> bool {
        self.is_local
    }
}

fn failed(error: oracledb::Error) -> Error {
    let why = first_line(&error);
    match error.kind() {
        Failure::DbError(refusal) => match refusal.code() {
            28 | 31 | 1012 | 1033 | 1089 | 1092 | 2396 | 3113 | 3114 | 3135 => connection_lost(why),
            1555 | 8181 => Error::new(ErrorKind::Connection, format!("the snapshot was lost: {why}")).help(
                "raise UNDO_RETENTION above the length of the run, or compare less at a time with --where",
            ),
            1466 => refused(&why, false).help("the table was altered just now; run again in a few seconds"),
            // From 23ai on, these quote the value.
            1722 | 1830..=1866 | 6502 | 12899 | 40441 => refused(&why, true),
            _ => refused(&why, false),
        },
        Failure::CallTimeoutExceeded => timed_out(),
        Failure::InvalidEncodedString => {
            Error::new(ErrorKind::Io, "a text is not valid in the database's character set")
                .help("compare that column as bytes, with UTL_RAW.CAST_TO_RAW(…) in a --query")
        }
        Failure::MissingBindValue(_) | Failure::WrongNumPositionalBinds(..) | Failure::ParseError(..) => {
            refused(&why, false)
        }
        _ => connection_lost(why),
    }
}

/// The rest is a stack, or a link to the manual.
fn first_line(error: &oracledb::Error) -> String {
    error.to_string().lines().next().unwrap_or_default().to_owned()
}
