//! Backends written in Python, and the driver libraries that Python's packages bring.
//!
//! Calls go to a `tieout.drivers._link.Link`, which runs the user's driver on a thread of its own.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tieout::db::{Backend, Cancel, Connection, Driver, Field, Rows, SqlType, Table, TableFacts};
use tieout::{Error, ErrorKind, Result};
use tieout_core::data::Dataset;
use tieout_core::spill::Scratch;
use tieout_db::{Request, guard, mask_urls};

use crate::errors::{ConnectError, UsageError, raise};
use crate::values::{Value, uncomparable};

const PLUGINS: &str = "tieout.drivers._plugins";

/// `connect` takes the fields of a connection, and returns a link.
#[pyfunction]
pub(crate) fn register_driver(
    name: String,
    aliases: Vec<String>,
    about: String,
    connect: Py<PyAny>,
) -> PyResult<()> {
    static BUILT_IN: LazyLock<Vec<&str>> = LazyLock::new(|| names_of(tieout::db::backends()));
    if BUILT_IN.contains(&name.as_str()) && name != Backend::SQLALCHEMY {
        return Err(raise(
            Error::usage(format!("`{name}` is a built-in driver")).help("give yours another name"),
        ));
    }
    let mut backend =
        Backend::new(name.leak(), move |connection| PythonDriver::connect(&connect, connection));
    let taken = names_of(tieout::db::backends().into_iter().filter(|other| other.name != backend.name));
    let aliases = aliases.into_iter().filter(|alias| !taken.contains(&alias.as_str()));
    backend.aliases = aliases.map(|alias| &*alias.leak()).collect::<Vec<_>>().leak();
    backend.about = about.leak();
    if backend.name == Backend::SQLALCHEMY {
        (backend.check, backend.loads_a_library) = (check_sqlalchemy, true);
    }
    tieout::db::register(backend);
    // Last in the list, so that any backend of its own comes before a dialect of the same name.
    Backend::named(Backend::SQLALCHEMY).into_iter().for_each(tieout::db::register);
    Ok(())
}

fn names_of(backends: impl IntoIterator<Item = Backend>) -> Vec<&'static str> {
    backends.into_iter().flat_map(|backend| [&[backend.name], backend.aliases].concat()).collect()
}

fn check_sqlalchemy() -> Result<()> {
    let found = Python::attach(|py| py.import(PLUGINS)?.call_method0("has_sqlalchemy")?.is_truthy());
    found.unwrap_or(false).then_some(()).ok_or_else(|| {
        Error::new(ErrorKind::Connection, "SQLAlchemy is not installed")
            .help("install tieout's `sql` extra, and the package of your database's dialect")
    })
}

pub(crate) fn find_library(name: &str) -> Option<PathBuf> {
    Python::attach(|py| py.import(PLUGINS)?.call_method1("find_library", (name,))?.extract()).ok().flatten()
}

struct PythonDriver {
    link: Arc<Py<PyAny>>,
    /// Quoting cannot fail, so its error waits for the statement.
    misquoted: RefCell<Option<Error>>,
}

impl PythonDriver {
    fn connect(connect: &Py<PyAny>, connection: &Connection) -> Result<Box<dyn Driver>> {
        let Connection { host, port, database, user, password, schema, options, .. } = connection;
        let link = Python::attach(|py| {
            let link = connect.call1(py, (host, port, database, user, password, schema, options));
            link.map_err(|error| explain(py, &error, ErrorKind::Connection, "cannot connect"))
        })?;
        Ok(Box::new(Self { link: Arc::new(link), misquoted: RefCell::default() }))
    }

    fn ask<T>(&self, call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> Result<T> {
        self.misquoted.borrow().clone().map_or(Ok(()), Err)?;
        Python::attach(|py| call(self.link.bind(py)).map_err(|error| failed(py, &error)))
    }
}

fn failed(py: Python<'_>, error: &PyErr) -> Error {
    if error.is_instance_of::<ConnectError>(py) || error.is_instance_of::<PyOSError>(py) {
        return explain(py, error, ErrorKind::Connection, "the connection was lost")
            .help("nothing can be said about rows that were not read; run again");
    }
    explain(py, error, ErrorKind::Input, "the driver failed")
}

fn explain(py: Python<'_>, error: &PyErr, kind: ErrorKind, cause: &str) -> Error {
    let is_usage = error.is_instance_of::<UsageError>(py);
    let is_ours = is_usage || error.is_instance_of::<ConnectError>(py);
    let words = mask_urls(&if is_ours { error.value(py).to_string() } else { error.to_string() });
    if is_usage { Error::usage(words) } else { Error::new(kind, cause).saying(&words) }
}

impl Driver for PythonDriver {
    fn begin(&mut self) -> Result<bool> {
        self.ask(|link| link.call_method0("begin")?.is_truthy())
    }

    fn schemas(&mut self) -> Result<Vec<String>> {
        self.ask(|link| link.call_method0("schemas")?.extract())
    }

    fn default_schemas(&mut self) -> Result<Vec<String>> {
        self.ask(|link| link.call_method0("default_schema")?.extract::<Option<String>>()).map(Vec::from_iter)
    }

    fn tables(&mut self, schema: Option<&str>) -> Result<Vec<String>> {
        self.ask(|link| link.call_method1("tables", (schema,))?.extract())
    }

    fn facts(&mut self, table: &Table) -> Result<TableFacts> {
        let mut facts = TableFacts::default();
        facts.enforced_key =
            self.ask(|link| link.call_method1("primary_key", (&table.schema, &table.name))?.extract())?;
        Ok(facts)
    }

    fn describe(&mut self, select: &str) -> Result<Vec<Field>> {
        let columns: Vec<(String, String)> =
            self.ask(|link| link.call_method1("columns", (select,))?.extract())?;
        Ok(columns.into_iter().map(|(name, type_name)| field(name, type_name)).collect())
    }

    fn read(&mut self, select: &str, rows: &mut Rows<'_>) -> Result<()> {
        self.read_fields(select, &[], rows)
    }

    fn read_fields(&mut self, select: &str, fields: &[&Field], rows: &mut Rows<'_>) -> Result<()> {
        let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
        self.ask(|link| {
            for batch in link.call_method1("rows", (select, rows.width(), &names))?.try_iter()? {
                for row in batch?.try_iter()? {
                    if let Err(error) = push(row?.cast()?, &names, rows) {
                        return Ok(Err(error));
                    }
                }
            }
            Ok(Ok(()))
        })?
    }

    fn quote(&self, name: &str) -> String {
        self.ask(|link| link.call_method1("quote", (name,))?.extract()).unwrap_or_else(|error| {
            self.misquoted.replace(Some(error));
            String::new()
        })
    }

    fn canceller(&self) -> Option<Cancel> {
        let link = Arc::clone(&self.link);
        Some(Box::new(move || drop(Python::try_attach(|py| link.call_method0(py, "cancel")))))
    }

    fn is_reusable(&self) -> bool {
        false
    }

    fn open(
        &mut self,
        _: Option<&Table>,
        request: &Request,
        _: &Scratch,
    ) -> Result<Option<Box<dyn Dataset>>> {
        guard::under_any_syntax(request).map(|()| None)
    }
}

impl Drop for PythonDriver {
    fn drop(&mut self) {
        drop(Python::try_attach(|py| self.link.call_method0(py, "close")));
    }
}

fn push(row: &Bound<'_, PyTuple>, names: &[&str], rows: &mut Rows<'_>) -> Result<()> {
    row.iter().enumerate().try_for_each(|(position, object)| {
        let uncomparable =
            |error| uncomparable(names.get(position).unwrap_or(&"the result"), &error, row.py());
        rows.push(Value::of(&object).map_err(uncomparable)?.cell())
    })
}

/// From the name of a Python type. Each cell still keeps its own.
fn field(name: String, type_name: String) -> Field {
    let sql_type = match type_name.as_str() {
        "bool" => SqlType::Boolean,
        "int" => SqlType::Integer,
        "float" => SqlType::Double,
        "Decimal" => SqlType::Decimal,
        "str" => SqlType::Text,
        "bytes" => SqlType::Binary,
        "date" => SqlType::Date,
        "datetime" => SqlType::Timestamp,
        "time" | "timedelta" => SqlType::Time,
        "UUID" => SqlType::Uuid,
        "dict" | "list" => SqlType::Json,
        _ => SqlType::Any,
    };
    let mut field = Field::new(name, type_name, sql_type);
    field.column.holds_maps |= sql_type == SqlType::Any;
    field
}
