//! PostgreSQL, read through binary `COPY`.

mod login;
mod portal;
pub(crate) mod redshift;
mod sql;
pub(crate) mod types;

use std::time::Duration;

use futures_util::TryStreamExt;
use tieout_core::data::Rows;
use tieout_core::value::Cell;
use tieout_core::{Error, ErrorKind, Result};
use tokio::runtime::Runtime;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::Severity;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls::Mode;
use super::{cannot_log_in, connection_lost, new_runtime, refused};
use crate::dialect::Dialect;
use crate::guard::Syntax;
use crate::{Backend, Cancel, Connection, Driver, Field, Table, TableFacts};
use types::Decoder;

/// The settings are local, so that they hold behind a pooler and outlast nothing. The `SELECT` takes the
/// snapshot, after which the transaction can no longer be made to write.
const BEGIN: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; \
    SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = 'postgres'; \
    SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'; SET LOCAL standard_conforming_strings = on; \
    SET LOCAL idle_in_transaction_session_timeout = 0; SELECT 1;";

/// A table without a key of its own has a hidden one, which no `SELECT *` shows.
const COCKROACH_KEY: &str = "SELECT k.column_name FROM information_schema.table_constraints t \
    JOIN information_schema.key_column_usage k USING (table_schema, table_name, constraint_name) \
    JOIN information_schema.columns c USING (table_schema, table_name, column_name) \
    WHERE table_schema = $1 AND table_name = $2 AND constraint_type = 'PRIMARY KEY' AND is_hidden = 'NO' \
    ORDER BY k.ordinal_position";

const COPY_SIGNATURE: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";

pub(super) fn backend() -> Backend {
    Backend {
        aliases: &["postgresql", "pg", "cockroachdb"],
        about: "PostgreSQL",
        syntax: Syntax::POSTGRES,
        ..Backend::new("postgres", |connection| Ok(Box::new(Postgres::connect(connection, 5432)?)))
    }
}

struct Postgres {
    client: Client,
    /// Drives the connection, on whichever thread is waiting for it.
    runtime: Runtime,
    tls: MakeRustlsConnect,
    schema: Option<String>,
    is_local: bool,
    /// What makes the transaction usable again after a failed statement.
    recovery: &'static str,
    /// It has no binary `COPY`, and lacks functions that the dialect uses.
    is_cockroach: bool,
}

impl Postgres {
    fn connect(connection: &Connection, usual_port: u16) -> Result<Self> {
        let full = login::completed(connection, usual_port)?;
        let (mut config, settings) = (login::config(&full)?, login::tls(&full)?);
        let (tls, runtime) = (MakeRustlsConnect::new(settings.config()?), new_runtime()?);
        let [first, second] = match settings.mode {
            Mode::Disable => [Some(SslMode::Disable), None],
            Mode::Allow => [Some(SslMode::Disable), Some(SslMode::Require)],
            // On loopback there is nobody to hide from, and encryption halves the speed.
            Mode::Prefer if full.option("sslmode").is_none() && full.is_loopback() => {
                [Some(SslMode::Disable), Some(SslMode::Require)]
            }
            Mode::Prefer => [Some(SslMode::Prefer), Some(SslMode::Disable)],
            _ => [Some(SslMode::Require), None],
        };
        let mut attempt = |mode| runtime.block_on(config.ssl_mode(mode).connect(tls.clone()));
        let connected = match (attempt(first.unwrap_or(SslMode::Require)), second) {
            (Err(error), Some(mode)) if is_about_encryption(&error) => attempt(mode).map_err(|_| error),
            (outcome, _) => outcome,
        };
        let (client, link) = connected.map_err(|error| {
            cannot_log_in(
                &full.masked(&in_full(&error)),
                "password missing",
                "PGPASSWORD, ~/.pgpass or the URL",
            )
        })?;
        let (recovery, is_cockroach) = ("ROLLBACK TO unspoilt", link.parameter("crdb_version").is_some());
        runtime.spawn(link);
        Ok(Self {
            client,
            runtime,
            tls,
            schema: full.schema.clone(),
            is_local: full.is_loopback(),
            recovery,
            is_cockroach,
        })
    }

    /// A failed statement spoils the transaction, so it is wound back to the start, snapshot and all.
    fn run<T>(&self, statement: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        self.runtime.block_on(statement).map_err(|error| {
            let is_fatal = |severity| matches!(severity, Some(Severity::Fatal | Severity::Panic));
            match error.as_db_error().filter(|refusal| !is_fatal(refusal.parsed_severity())) {
                Some(refusal) if self.runtime.block_on(self.client.batch_execute(self.recovery)).is_ok() => {
                    refused(refusal.message(), refusal.code().code().starts_with("22"))
                }
                _ => connection_lost(in_full(&error)),
            }
        })
    }

    fn catalog(&self, sql: &str, arguments: &[&str]) -> Result<Vec<Row>> {
        let arguments: Vec<_> = arguments.iter().map(|text| (text as _, Type::TEXT)).collect();
        self.run(self.client.query_typed(sql, &arguments))
    }

    fn names(&self, sql: &str, arguments: &[&str]) -> Result<Vec<String>> {
        self.catalog(sql, arguments)?.iter().map(|row| row.try_get(0).map_err(unexpected)).collect()
    }
}

impl Driver for Postgres {
    fn begin(&mut self) -> Result<bool> {
        // A query's own tables are looked for where `--table` looks, and nowhere else.
        let path = self.schema.as_ref().map(|schema| {
            let schema = schema.replace('\'', "''");
            format!(
                "SELECT set_config('search_path', quote_ident(nspname), true) \
                 FROM pg_namespace WHERE lower(nspname) = lower('{schema}') ORDER BY nspname = '{schema}' DESC LIMIT 1;"
            )
        });
        self.run(self.client.batch_execute(BEGIN))?;
        self.run(self.client.batch_execute(&(path.unwrap_or_default() + "SAVEPOINT unspoilt"))).map(|()| true)
    }

    fn end(&mut self) -> Result<()> {
        self.run(self.client.batch_execute("ROLLBACK"))
    }

    fn databases(&mut self) -> Result<Vec<String>> {
        self.names("SELECT datname FROM pg_database WHERE datallowconn AND NOT datistemplate ORDER BY 1", &[])
    }

    fn schemas(&mut self) -> Result<Vec<String>> {
        let sql = "SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' ORDER BY 1";
        self.names(sql, &[])
    }

    fn default_schemas(&mut self) -> Result<Vec<String>> {
        self.names("SELECT unnest(current_schemas(false))", &[])
    }

    fn tables(&mut self, schema: Option<&str>) -> Result<Vec<String>> {
        self.names(
            "SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace \
             WHERE nspname = $1 AND relkind IN ('r', 'p', 'v', 'm', 'f')",
            &[schema.unwrap_or_default()],
        )
    }

    fn partitions(&mut self, schema: Option<&str>) -> Result<Vec<String>> {
        if self.is_cockroach {
            return Ok(Vec::new());
        }
        self.names(
            "SELECT c.relname FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid JOIN pg_class p ON p.oid = inhparent \
             JOIN pg_namespace n ON n.oid = c.relnamespace \
             WHERE nspname = $1 AND p.relnamespace = n.oid AND p.relkind = 'p'",
            &[schema.unwrap_or_default()],
        )
    }

    fn facts(&mut self, table: &Table) -> Result<TableFacts> {
        if self.is_cockroach {
            let names = [table.schema.as_deref().unwrap_or_default(), &table.name];
            return Ok(TableFacts {
                enforced_key: self.names(COCKROACH_KEY, &names)?,
                ..TableFacts::default()
            });
        }
        // A key does not hold across a table and those that inherit from it, though it does across partitions.
        let rows = self.catalog(
            "SELECT ARRAY(SELECT attname::text FROM pg_constraint, unnest(conkey) WITH ORDINALITY k(number, place), pg_attribute \
                 WHERE conrelid = c.oid AND contype = 'p' AND attrelid = c.oid AND attnum = number \
                 AND (relkind = 'p' OR NOT relhassubclass) ORDER BY place), \
               reltuples::bigint, row_security_active(c.oid) \
             FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = $1 AND relname = $2",
            &[table.schema.as_deref().unwrap_or_default(), &table.name],
        )?;
        let Some(row) = rows.first() else { return Ok(TableFacts::default()) };
        let is_filtered: bool = row.try_get(2).map_err(unexpected)?;
        let warning = "row-level security is on, so only the rows that this account may see were compared";
        Ok(TableFacts {
            enforced_key: row.try_get(0).map_err(unexpected)?,
            estimated_rows: u64::try_from(row.try_get::<_, i64>(1).map_err(unexpected)?)
                .ok()
                .filter(|&rows| rows > 0),
            warnings: is_filtered.then(|| warning.to_owned()).into_iter().collect(),
            ..TableFacts::default()
        })
    }

    fn describe(&mut self, select: &str) -> Result<Vec<Field>> {
        let field = if self.is_cockroach { types::cockroach_field } else { types::field };
        Ok(self.run(self.client.prepare(select))?.columns().iter().map(field).collect())
    }

    fn read(&mut self, select: &str, rows: &mut Rows<'_>) -> Result<()> {
        if self.is_cockroach {
            return self.read_portal(select, &[], rows);
        }
        let statement = self.run(self.client.prepare(select))?;
        rows.check_width(statement.columns().len())?;
        let decoders = statement.columns().iter().map(|column| Decoder::new(column.type_()));
        let mut decoders =
            decoders.collect::<Option<Vec<_>>>().ok_or_else(tieout_core::data::changed_underfoot)?;
        self.run(async {
            let copy = format!("COPY ({select}) TO STDOUT (FORMAT binary)");
            let mut messages = std::pin::pin!(self.client.copy_out(&copy).await?);
            let mut signature = Some(COPY_SIGNATURE);
            while let Some(message) = messages.try_next().await? {
                let row = signature
                    .take()
                    .map_or(&*message, |first| message.strip_prefix(first).unwrap_or_default());
                if row != [0xFF; 2]
                    && let Err(error) = push_row(row, &mut decoders, rows)
                {
                    return Ok(Err(error));
                }
            }
            Ok(Ok(()))
        })?
    }

    fn canceller(&self) -> Option<Cancel> {
        let (token, tls) = (self.client.cancel_token(), self.tls.clone());
        let cancel = move || {
            let request =
                async { tokio::time::timeout(Duration::from_secs(3), token.cancel_query(tls)).await };
            new_runtime().map(|runtime| drop(runtime.block_on(request)))
        };
        // The caller may be inside a runtime already, where another cannot block.
        Some(Box::new(|| drop(std::thread::Builder::new().spawn(cancel).map(std::thread::JoinHandle::join))))
    }

    fn dialect(&self) -> Option<&'static dyn Dialect> {
        (!self.is_cockroach).then_some(&sql::PostgresSql)
    }

    fn is_local(&self) -> bool {
        self.is_local
    }
}

/// The server sends each row as one message: a count, then each value's length and bytes.
#[inline]
fn push_row(row: &[u8], decoders: &mut [Decoder], rows: &mut Rows<'_>) -> Result<()> {
    // As an I/O error, so that the connection is given up rather than drained.
    let garbled = || Error::new(ErrorKind::Io, "the server sent a row that cannot be decoded");
    let mut rest = row.strip_prefix(&(decoders.len() as u16).to_be_bytes()).ok_or_else(garbled)?;
    for decoder in decoders {
        let (length, after) = rest.split_first_chunk().ok_or_else(garbled)?;
        let length = usize::try_from(i32::from_be_bytes(*length)).ok();
        let (value, after) = after.split_at_checked(length.unwrap_or(0)).ok_or_else(garbled)?;
        rows.push(if length.is_some() { decoder.cell(value).ok_or_else(garbled)? } else { Cell::Null })?;
        rest = after;
    }
    if rest.is_empty() { Ok(()) } else { Err(garbled()) }
}

/// A failed handshake, or a rule in `pg_hba.conf`; never a wrong password, which must not be tried twice.
fn is_about_encryption(error: &tokio_postgres::Error) -> bool {
    let code = error.code().map(|state| state.code());
    code == Some("28000") || code == Some("08P01") || error.to_string().contains("TLS")
}

fn in_full(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    }
}

fn unexpected(error: tokio_postgres::Error) -> Error {
    Error::input(format!("the catalog is not as PostgreSQL's: {}", in_full(&error)))
}
