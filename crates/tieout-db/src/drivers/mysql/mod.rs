//! MySQL and MariaDB. A schema is a database.

mod login;
mod sql;
pub(crate) mod types;

use std::collections::HashMap;
use std::time::Duration;

use mysql::prelude::{FromRow, Queryable};
use mysql::{Conn, Opts, OptsBuilder, Statement, Value};
use tieout_core::data::Rows;
use tieout_core::names;
use tieout_core::{Error, Result};

use super::{connection_lost, refused};
use crate::dialect::Dialect;
use crate::guard::Syntax;
use crate::{Backend, Cancel, Connection, Driver, Field, Table, TableFacts};

/// An empty `sql_mode` is what the guard assumes of quotes, and lets zero dates be read. The zone is an
/// offset, since names need tables that may not be loaded. A server's `sql_select_limit` would drop rows.
const SETTINGS: &str = "SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = '', sql_auto_is_null = 0, \
    sql_select_limit = 18446744073709551615, net_write_timeout = 3600, group_concat_max_len = 1073741824";

/// After these the server has hung up, or is about to.
const FATAL_CODES: [u16; 5] = [1053, 1927, 2006, 2013, 4031];
/// Warnings that a value or the result was cut: by GROUP_CONCAT, `max_allowed_packet` and LIMIT ROWS EXAMINED.
const CUT_CODES: [u16; 3] = [1260, 1301, 1931];

pub(super) fn backend() -> Backend {
    Backend {
        aliases: &["mariadb"],
        about: "MySQL and MariaDB",
        syntax: Syntax::MYSQL,
        ..Backend::new("mysql", |connection| Ok(Box::new(MySql::connect(connection)?)))
    }
}

struct MySql {
    link: Conn,
    settings: Opts,
    is_local: bool,
}

impl MySql {
    fn connect(connection: &Connection) -> Result<Self> {
        let (mut link, settings) = login::connect(connection)?;
        link.query_drop(SETTINGS).map_err(failed)?;
        link.query_drop("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            .map_err(failed)?;
        let mut driver = Self { link, settings, is_local: connection.is_loopback() };
        if let Some(schema) = &connection.schema {
            // One that is not there is refused when a table or a query is opened.
            let known = driver.databases()?;
            if let Some(name) = names::position(schema, known.iter().map(String::as_str)).map(|at| &known[at])
            {
                driver.link.query_drop(format!("USE {}", driver.quote(name))).map_err(failed)?;
            }
        }
        Ok(driver)
    }

    fn catalog<T: FromRow>(&mut self, sql: &str, arguments: &[&str]) -> Result<Vec<T>> {
        // Constants, unlike parameters, let MariaDB open one table rather than all.
        let mut constants = arguments.iter().map(|&text| Value::from(text).as_sql(false));
        let sql: String = sql
            .split('?')
            .flat_map(|piece| [piece.to_owned(), constants.next().unwrap_or_default()])
            .collect();
        let rows = self.link.query_opt(sql).map_err(failed)?.into_iter().collect::<Result<_, _>>();
        rows.map_err(|_| Error::input("the catalog is not as MySQL's"))
    }

    /// Each column's type as it was declared. MariaDB's JSON is text with a check.
    fn declared_types(&mut self, schema: &str, table: &str) -> Result<HashMap<String, String>> {
        let sql = "SELECT column_name, data_type FROM information_schema.columns WHERE table_schema = ? AND table_name = ?";
        let mut types: HashMap<String, String> = self.catalog(sql, &[schema, table])?.into_iter().collect();
        if types.values().any(|name| name == "longtext") {
            // MySQL has no such view, and needs none.
            let sql = "SELECT check_clause FROM information_schema.check_constraints WHERE constraint_schema = ? AND table_name = ?";
            let checks: Vec<String> = self.catalog(sql, &[schema, table]).unwrap_or_default();
            for (_, name) in types
                .iter_mut()
                .filter(|(column, _)| checks.contains(&format!("json_valid({})", self.quote(column))))
            {
                "json".clone_into(name);
            }
        }
        Ok(types)
    }

    fn prepared<T>(
        &mut self,
        select: &str,
        work: impl FnOnce(&mut Self, &Statement) -> Result<T>,
    ) -> Result<T> {
        let statement = self.link.prep(select).map_err(failed)?;
        let outcome = work(self, &statement);
        let _ = self.link.close(statement);
        outcome
    }

    fn check_nothing_was_cut(&mut self) -> Result<()> {
        if self.link.warnings() == 0 {
            return Ok(());
        }
        let warnings: Vec<(String, u16, String)> = self.catalog("SHOW WARNINGS", &[])?;
        warnings.iter().find(|(_, code, _)| CUT_CODES.contains(code)).map_or(Ok(()), |(_, _, message)| {
            Err(Error::input(format!("the database cut the result short: {message}"))
                .help("raise that limit on the server"))
        })
    }
}

impl Driver for MySql {
    fn begin(&mut self) -> Result<bool> {
        self.link
            .query_drop("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
            .map_err(failed)
            .map(|()| true)
    }

    fn end(&mut self) -> Result<()> {
        self.link.query_drop("ROLLBACK").map_err(failed)
    }

    fn databases(&mut self) -> Result<Vec<String>> {
        let mut names: Vec<String> = self.catalog("SHOW DATABASES", &[])?;
        names.retain(|name| {
            !["information_schema", "performance_schema", "mysql", "sys"].contains(&name.as_str())
        });
        Ok(names)
    }

    fn schemas(&mut self) -> Result<Vec<String>> {
        self.databases()
    }

    fn default_schemas(&mut self) -> Result<Vec<String>> {
        self.catalog("SELECT DATABASE() FROM DUAL WHERE DATABASE() IS NOT NULL", &[])
    }

    fn tables(&mut self, schema: Option<&str>) -> Result<Vec<String>> {
        self.catalog(
            "SELECT table_name FROM information_schema.tables WHERE table_schema = ?",
            &[schema.unwrap_or_default()],
        )
    }

    fn facts(&mut self, table: &Table) -> Result<TableFacts> {
        let name = [table.schema.as_deref().unwrap_or_default(), &table.name];
        let enforced_key = self.catalog(
            "SELECT column_name FROM information_schema.statistics \
             WHERE table_schema = ? AND table_name = ? AND index_name = 'PRIMARY' ORDER BY seq_in_index",
            &name,
        )?;
        let sql = "SELECT engine, table_rows FROM information_schema.tables WHERE table_schema = ? AND table_name = ?";
        let (engine, estimated_rows): (Option<String>, _) =
            self.catalog(sql, &name)?.pop().unwrap_or_default();
        let warning =
            engine.filter(|engine| !["InnoDB", "ROCKSDB"].contains(&engine.as_str())).map(|engine| {
                format!(
                    "a {engine} table has no snapshots, so rows written during the run may or may not be seen"
                )
            });
        // `my_row_id` is what MySQL adds to a table without a key.
        let invisible_columns = self.catalog(
            "SELECT column_name FROM information_schema.columns WHERE table_schema = ? AND table_name = ? \
             AND extra LIKE '%INVISIBLE%' AND column_name <> 'my_row_id' ORDER BY ordinal_position",
            &name,
        )?;
        Ok(TableFacts {
            enforced_key,
            estimated_rows,
            warnings: warning.into_iter().collect(),
            invisible_columns,
        })
    }

    fn describe(&mut self, select: &str) -> Result<Vec<Field>> {
        let columns = self.prepared(select, |_, statement| Ok(statement.columns().to_vec()))?;
        let mut declared = HashMap::new();
        let field = |column: &mysql::Column| {
            let origin = (column.schema_str().into_owned(), column.org_table_str().into_owned());
            if !declared.contains_key(&origin) && !origin.0.is_empty() {
                declared.insert(origin.clone(), self.declared_types(&origin.0, &origin.1)?);
            }
            let type_name = declared.get(&origin).and_then(|types| types.get(&*column.org_name_str()));
            Ok(types::field(column, type_name.map(String::as_str)))
        };
        columns.iter().map(field).collect()
    }

    fn read(&mut self, select: &str, rows: &mut Rows<'_>) -> Result<()> {
        let mut stop = self.canceller();
        self.prepared(select, |driver, statement| {
            let result = driver.link.exec_iter(statement, ()).map_err(failed)?;
            let types: Vec<_> =
                result.columns().as_ref().iter().map(|column| types::sql_type(column).0).collect();
            rows.check_width(types.len())?;
            let mut text = String::new();
            for row in result {
                let row = row.map_err(failed)?;
                let pushed = (0..).zip(&types).try_for_each(|(at, &sql_type)| {
                    rows.push(types::cell(row.as_ref(at).unwrap_or(&Value::NULL), sql_type, &mut text))
                });
                // Dropping a result reads it to its end.
                pushed.inspect_err(|_| stop.take().into_iter().for_each(|stop| stop()))?;
            }
            driver.check_nothing_was_cut()
        })
    }

    fn quote(&self, name: &str) -> String {
        super::quoted(name, '`')
    }

    fn canceller(&self) -> Option<Cancel> {
        let (id, patience) = (self.link.connection_id(), Some(Duration::from_secs(3)));
        let settings = OptsBuilder::from_opts(self.settings.clone())
            .tcp_connect_timeout(patience)
            .read_timeout(patience);
        Some(Box::new(move || {
            drop(Conn::new(settings).and_then(|mut link| link.query_drop(format!("KILL {id}"))))
        }))
    }

    fn dialect(&self) -> Option<&'static dyn Dialect> {
        Some(&sql::MySqlSql)
    }

    fn is_local(&self) -> bool {
        self.is_local
    }
}

fn failed(error: mysql::Error) -> Error {
    match &error {
        mysql::Error::MySqlError(refusal)
            if !FATAL_CODES.contains(&refusal.code) && !refusal.state.starts_with("08") =>
        {
            refused(&refusal.message, refusal.state.starts_with("22"))
        }
        _ => connection_lost(in_full(&error)),
    }
}

fn in_full(error: &mysql::Error) -> String {
    match error {
        mysql::Error::MySqlError(refusal) => refusal.message.clone(),
        mysql::Error::IoError(cause) => cause.to_string(),
        mysql::Error::CodecError(cause) => cause.to_string(),
        mysql::Error::DriverError(cause) => cause.to_string(),
        other => other.to_string(),
    }
}
