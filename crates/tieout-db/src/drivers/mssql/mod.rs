//! SQL Server, Azure SQL and Synapse, over TDS.
//!
//! T-SQL has no read-only transaction. What the guard lets pass is sent as a subquery, where nothing can
//! write, and the transaction around it is always rolled back.

pub(crate) mod catalog;
mod login;
pub(crate) mod sql;
pub(crate) mod types;

use std::net::Shutdown;
use std::sync::Arc;

use futures_util::TryStreamExt;
use socket2::Socket;
use tiberius::error::{Error as Failure, IoErrorKind};
use tiberius::{QueryItem, Row};
use tieout_core::data::{Rows, changed_underfoot};
use tieout_core::{Error, ErrorKind, Result};
use tokio::net::TcpStream;
use tokio::runtime::Runtime;
use tokio_util::compat::Compat;

use super::{as_declared, connection_lost, new_runtime, refused, timed_out};
use crate::dialect::Dialect;
use crate::guard::{Syntax, tsql};
use crate::{Backend, Cancel, Connection, Driver, Field, Table, TableFacts};

type Client = tiberius::Client<Compat<TcpStream>>;

pub(super) fn backend() -> Backend {
    Backend {
        aliases: &["sqlserver"],
        about: "SQL Server and Azure SQL",
        syntax: Syntax::TSQL,
        ..Backend::new("mssql", |connection| Ok(Box::new(SqlServer::connect(connection, false)?)))
    }
}

pub(super) fn synapse() -> Backend {
    Backend {
        about: "Azure Synapse, dedicated or serverless",
        syntax: Syntax::TSQL,
        ..Backend::new("synapse", |connection| Ok(Box::new(SqlServer::connect(connection, true)?)))
    }
}

struct SqlServer {
    client: Client,
    socket: Arc<Socket>,
    runtime: Runtime,
    /// Synapse enforces no key, and has no snapshot across statements.
    is_warehouse: bool,
    is_in_transaction: bool,
    has_timeout: bool,
    is_local: bool,
}

impl SqlServer {
    fn connect(connection: &Connection, is_warehouse: bool) -> Result<Self> {
        crate::crypto::install_provider();
        let (login, runtime) = (login::Login::new(connection)?, new_runtime()?);
        let (client, socket) = runtime.block_on(login.connect())?;
        let (has_timeout, is_local) = (connection.query_timeout()?.is_some(), connection.is_loopback());
        let socket = Arc::new(socket);
        let mut server =
            Self { client, socket, runtime, is_warehouse, is_in_transaction: false, has_timeout, is_local };
        server.is_warehouse = is_warehouse || server.texts(catalog::IS_WAREHOUSE)? == ["1"];
        if !server.is_warehouse {
            server.ask(catalog::SETTINGS)?;
        }
        Ok(server)
    }

    fn ask(&mut self, sql: &str) -> Result<Vec<Row>> {
        let answer =
            self.runtime.block_on(async { self.client.simple_query(sql).await?.into_first_result().await });
        answer.map_err(|failure| self.failed(&failure))
    }

    /// The first cell of each row, unless it is NULL.
    fn texts(&mut self, sql: &str) -> Result<Vec<String>> {
        let first = |row: &Row| types::cell(row.cells().next()?.1, &mut String::new()).shown();
        Ok(self.ask(sql)?.iter().filter_map(first).collect())
    }

    fn failed(&mut self, failure: &Failure) -> Error {
        match failure {
            // From severity 20 on, the server closes the connection.
            Failure::Server(refusal) if refusal.class() < 20 => {
                let begin_again =
                    async { self.client.simple_query(catalog::BEGIN_AGAIN).await?.into_results().await };
                if self.is_in_transaction && self.runtime.block_on(begin_again).is_err() {
                    return connection_lost(refusal.message());
                }
                let may_quote_data =
                    ["onver", "overflow", "truncated"].iter().any(|word| refusal.message().contains(word));
                refused(
                    refusal.message(),
                    may_quote_data || matches!(refusal.code(), 220..=248 | 2628 | 8114 | 13609),
                )
            }
            Failure::Io { kind: IoErrorKind::TimedOut, .. } if self.has_timeout => timed_out(),
            Failure::Protocol(why) if why.contains("UTF-16") => {
                Error::new(ErrorKind::Io, "a text holds half of a surrogate pair, and so is not Unicode")
                    .help("compare that column as bytes, with CONVERT(varbinary(max), …) in a --query")
            }
            _ => connection_lost(in_words(failure)),
        }
    }
}

impl Driver for SqlServer {
    fn begin(&mut self) -> Result<bool> {
        if self.is_warehouse {
            // This finds out whether an idle connection is still open.
            return self.ask("SELECT 1").map(|_| false);
        }
        let has_snapshot = self.texts(catalog::ALLOWS_SNAPSHOTS)? == ["1"];
        self.ask(if has_snapshot { catalog::BEGIN_SNAPSHOT } else { catalog::BEGIN })?;
        self.is_in_transaction = true;
        Ok(has_snapshot)
    }

    fn end(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_in_transaction) { self.ask(catalog::END).map(drop) } else { Ok(()) }
    }

    fn databases(&mut self) -> Result<Vec<String>> {
        self.texts(catalog::DATABASES)
    }

    fn schemas(&mut self) -> Result<Vec<String>> {
        self.texts(catalog::SCHEMAS)
    }

    fn default_schemas(&mut self) -> Result<Vec<String>> {
        let mut schemas = self.texts(catalog::DEFAULT_SCHEMA)?;
        schemas.push("dbo".to_owned());
        schemas.dedup();
        Ok(schemas)
    }

    fn tables(&mut self, schema: Option<&str>) -> Result<Vec<String>> {
        self.texts(&catalog::tables(schema.unwrap_or("dbo")))
    }

    fn facts(&mut self, table: &Table) -> Result<TableFacts> {
        let mut facts = TableFacts::default();
        // A dedicated pool's `sys.partitions` says 1,000 rows for any table.
        if !self.is_warehouse {
            facts.enforced_key = self.texts(&catalog::primary_key(table))?;
            facts.estimated_rows =
                self.texts(&catalog::estimated_rows(table))?.first().and_then(|rows| rows.parse().ok());
        }
        for (sql, warning) in catalog::warnings(table) {
            match self.ask(&sql) {
                Ok(rows) => facts.warnings.extend(rows.first().map(|_| warning.to_owned())),
                Err(error) if error.kind() == ErrorKind::Input => {}
                Err(error) => return Err(error),
            }
        }
        Ok(facts)
    }

    fn describe(&mut self, select: &str) -> Result<Vec<Field>> {
        let columns = self.ask(&catalog::describe(&tsql::hoisted(select)?))?;
        let field = |column: &Row| {
            let text = |name| column.try_get::<&str, _>(name).ok().flatten();
            // A CLR type has no system name.
            let type_name = text("system_type_name").or(text("user_type_name")).unwrap_or("clr");
            types::field(text("name").unwrap_or_default(), type_name)
        };
        Ok(columns.iter().map(field).collect())
    }

    fn read(&mut self, select: &str, rows: &mut Rows<'_>) -> Result<()> {
        self.read_fields(select, &[], rows)
    }

    fn read_fields(&mut self, select: &str, fields: &[&Field], rows: &mut Rows<'_>) -> Result<()> {
        let (select, mut text) = (tsql::hoisted(select)?, String::new());
        let mut take = |item| match item {
            QueryItem::Metadata(result) if result.columns().iter().all(types::is_exact) => {
                rows.check_width(result.columns().len())
            }
            QueryItem::Metadata(_) => Err(changed_underfoot()),
            QueryItem::Row(row) => row.cells().enumerate().try_for_each(|(at, (_, value))| {
                rows.push(as_declared(types::cell(value, &mut text), fields.get(at)))
            }),
        };
        // An error comes after whatever rows the server had sent.
        let outcome = self.runtime.block_on(async {
            let mut result = self.client.simple_query(select).await?;
            while let Some(item) = result.try_next().await? {
                if let Err(error) = take(item) {
                    return Ok(Err(error));
                }
            }
            Ok(Ok(()))
        });
        // The next statement would first read the rest of this one.
        let abandon = |_: &Error| drop(self.runtime.block_on(self.client.cancel_query()));
        match outcome {
            Ok(Err(error)) if error.kind() == ErrorKind::Input => Err(error).inspect_err(abandon),
            Ok(outcome) => outcome,
            Err(failure) => Err(self.failed(&failure)),
        }
    }

    fn quote(&self, name: &str) -> String {
        catalog::quote(name)
    }

    /// The server ends the statement of a client that has gone.
    fn canceller(&self) -> Option<Cancel> {
        let socket = Arc::clone(&self.socket);
        Some(Box::new(move || drop(socket.shutdown(Shutdown::Both))))
    }

    fn dialect(&self) -> Option<&'static dyn Dialect> {
        Some(&sql::TransactSql)
    }

    fn is_local(&self) -> bool {
        self.is_local
    }
}

fn in_words(failure: &Failure) -> String {
    match failure {
        Failure::Server(refusal) => refusal.message().to_owned(),
        Failure::Io { message, .. } => message.clone(),
        _ => failure.to_string(),
    }
}
