//! `odbc://`: any database that has an ODBC driver. Little is known of its engine, so rows are streamed.

mod handles;
mod login;
mod manager;
pub(crate) mod types;

use std::sync::Arc;

use tieout_core::data::Rows;
use tieout_core::value::Cell;
use tieout_core::{Error, ErrorKind, Result};

use self::handles::Link;
use super::{cannot_connect, connection_lost, distinct, no_rows_of, quoted, refused};
use crate::{Backend, Cancel, Connection, Driver, Field, Table, TableFacts};

/// Questions for `SQLGetInfo`.
const DRIVER_NAME: u16 = 6;
const DATABASE_NAME: u16 = 16;
const DBMS_NAME: u16 = 17;
const DBMS_VERSION: u16 = 18;
const QUOTE_CHARACTER: u16 = 29;

/// Drivers that hold a whole result in memory unless they are told otherwise.
const STREAMING: [(&str, &str); 3] = [
    // On Windows, it would also turn each LF into CR LF.
    ("psqlodbc", "UseDeclareFetch=1;Fetch=1000;LFConversion=0;"),
    ("myodbc", "NO_CACHE=1;FORWARD_CURSOR=1;"),
    ("maodbc", "NO_CACHE=1;FORWARDONLY=1;"),
];

const POSTGRES_BEGIN: &str = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET TIME ZONE 'UTC'; \
    SET DateStyle = ISO; SET extra_float_digits = 3";

pub(super) fn backend() -> Backend {
    Backend {
        about: "any database that has an ODBC driver",
        check: || manager::load().map(drop),
        loads_a_library: true,
        ..Backend::new("odbc", connect)
    }
}

/// Those that are known to enforce a primary key. Synapse calls itself SQL Server, and Db2 and Oracle may not.
#[derive(PartialEq)]
enum Engine {
    Postgres,
    MySql,
    Unknown,
}

struct Odbc {
    link: Link,
    engine: Engine,
    catalog: String,
    quote: char,
    connect_again: Arc<dyn Fn() -> Result<Link> + Send + Sync>,
    /// psqlODBC ignores a cancel while it fetches, so another connection must send this.
    cancelling_sql: Option<String>,
}

fn connect(connection: &Connection) -> Result<Box<dyn Driver>> {
    let text = login::connection_string(connection)?;
    let (login_timeout, query_timeout) = (connection.connect_timeout()?, connection.query_timeout()?);
    let open = move |more: &str| {
        Link::open(&format!("{text}{more}"), login_timeout, query_timeout).map_err(|error| {
error.edited(|message| login::masked(message, &text)).help("check the login, and that `odbcinst -q -d` lists the driver or `odbcinst -q -s` the data source")
        })
    };
    // A data source's driver is known only once it is open.
    let mut link = open("")?;
    let driver = link.info(DRIVER_NAME).to_ascii_lowercase();
    if let Some((_, keywords)) = STREAMING.iter().find(|(name, _)| driver.contains(name)) {
        drop(link);
        link = open(keywords)?;
    }
    let engine = match link.info(DBMS_NAME).as_str() {
        // Redshift answers as PostgreSQL 8.
        "PostgreSQL" if !link.info(DBMS_VERSION).trim_start_matches('0').starts_with("8.") => {
            Engine::Postgres
        }
        "MySQL" | "MariaDB" => Engine::MySql,
        _ => Engine::Unknown,
    };
    let quote = link.info(QUOTE_CHARACTER).trim().chars().next();
    let quote = quote.ok_or_else(|| {
        cannot_connect("the ODBC driver cannot quote names")
            .help("turn on its setting for quoted identifiers")
    })?;
    let (catalog, connect_again) = (link.info(DATABASE_NAME), Arc::new(move || open("")));
    Ok(Box::new(Odbc { link, engine, catalog, quote, connect_again, cancelling_sql: None }))
}

impl Driver for Odbc {
    /// Elsewhere, a stricter isolation may mean locks that stop the writers.
    fn begin(&mut self) -> Result<bool> {
        if self.engine == Engine::Postgres {
            self.link.execute(POSTGRES_BEGIN)?;
            let own = self.link.execute("SELECT pg_backend_pid(), CAST(now() AS text)")?.texts::<2>()?.pop();
            self.cancelling_sql = own.map(|own| {
                let [process, start] = own.map(|text| quoted(&text, '\''));
                format!("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE pid = {process} AND xact_start = {start}")
            });
        }
        Ok(self.engine == Engine::Postgres)
    }

    fn schemas(&mut self) -> Result<Vec<String>> {
        if self.engine == Engine::MySql {
            return Ok(Vec::new());
        }
        let listed = self.link.tables([Some(""), Some("%"), Some("")])?.texts()?;
        Ok(distinct(listed.into_iter().map(|[_, schema]| schema)))
    }

    fn default_schemas(&mut self) -> Result<Vec<String>> {
        if self.engine != Engine::Postgres {
            return Ok(Vec::new());
        }
        self.link.execute("SELECT unnest(current_schemas(false))")?.texts::<1>().map(Vec::into_flattened)
    }

    /// Without a schema, those of every schema: the engine then resolves the bare name, or refuses it.
    fn tables(&mut self, schema: Option<&str>) -> Result<Vec<String>> {
        let mut listed = self.link.tables([None, schema, Some("%")])?.texts()?;
        // The driver takes the schema as a pattern, and may list other catalogs too.
        let has_own = listed.iter().any(|[catalog, _, _]| *catalog == self.catalog);
        listed.retain(|[catalog, found, _]| {
            (!has_own || *catalog == self.catalog) && schema.is_none_or(|schema| schema == found)
        });
        Ok(distinct(listed.into_iter().map(|[_, _, name]| name)))
    }

    fn facts(&mut self, table: &Table) -> Result<TableFacts> {
        if self.engine == Engine::Unknown {
            return Ok(TableFacts::default());
        }
        let mut parts = self
            .link
            .primary_keys([Some(&self.catalog), table.schema.as_deref(), Some(&table.name)])?
            .texts::<5>()?;
        parts.sort_by_key(|[.., position]| position.parse::<u16>().ok());
        Ok(TableFacts {
            enforced_key: parts.into_iter().map(|[.., column, _]| column).collect(),
            ..TableFacts::default()
        })
    }

    fn describe(&mut self, select: &str) -> Result<Vec<Field>> {
        let columns = self.link.execute(&no_rows_of(select))?.columns()?;
        Ok(columns.iter().map(|column| types::field(column, self.engine == Engine::Postgres)).collect())
    }

    fn read(&mut self, select: &str, rows: &mut Rows<'_>) -> Result<()> {
        self.read_fields(select, &[], rows)
    }

    fn read_fields(&mut self, select: &str, fields: &[&Field], rows: &mut Rows<'_>) -> Result<()> {
        let mut result = self.link.execute(select)?;
        let sql_type = |(at, column)| {
            fields
                .get(at)
                .map_or_else(|| types::field(column, false).sql_type, |field: &&Field| field.sql_type)
        };
        let columns = result.columns()?;
        let sql_types: Vec<_> = columns.iter().enumerate().map(sql_type).collect();
        rows.check_width(sql_types.len())?;
        let (mut value, mut text) = (Vec::new(), String::new());
        while result.next_row()? {
            for (column, &sql_type) in (1..).zip(&sql_types) {
                let is_present = result.get(column, types::form(sql_type), &mut value)?;
                rows.push(if is_present { types::cell(&value, sql_type, &mut text) } else { Cell::Null })?;
            }
        }
        Ok(())
    }

    fn catalog_name(&self) -> Option<String> {
        Some(self.catalog.clone())
    }

    fn quote(&self, name: &str) -> String {
        quoted(name, self.quote)
    }

    fn canceller(&self) -> Option<Cancel> {
        let (cancel, sql) = (self.link.canceller(), self.cancelling_sql.clone());
        let connect_again = Arc::clone(&self.connect_again);
        Some(Box::new(move || {
            cancel();
            if let Some(sql) = sql {
                let send = move || connect_again().and_then(|mut link| link.execute(&sql).map(drop));
                drop(std::thread::Builder::new().spawn(send));
            }
        }))
    }

    fn is_reusable(&self) -> bool {
        false
    }

    fn has_known_syntax(&self) -> bool {
        false
    }
}

/// By the class of its SQLSTATE.
fn explain(state: &str, message: &str) -> Error {
    match state.as_bytes() {
        b"HYT00" | b"HY008" | b"57014" => {
            Error::new(ErrorKind::Connection, format!("the statement was stopped: {message}"))
                .help("raise query_timeout, or the server's own limit")
        }
        [b'0', b'8', ..] | [b'5', b'7', b'P', ..] | b"HYT01" => connection_lost(message),
        [b'4', b'2', ..] | [b'2', b'5' | b'8', ..] | [b'I', b'M', ..] | [b'0', b'1', ..] => {
            refused(message, false)
        }
        _ => refused(message, true),
    }
}
