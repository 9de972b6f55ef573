//! The one trait behind every backend.

use std::fmt;

use tieout_core::Result;
use tieout_core::data::{Dataset, Rows};
use tieout_core::spill::Scratch;

use crate::dialect::Dialect;
use crate::{Field, Request};

/// Stops the statement that a driver is running. It is called from another thread.
pub type Cancel = Box<dyn FnOnce() + Send>;

/// An open connection that only reads.
///
/// tieout resolves names, guards the user's SQL and writes each `SELECT`; a driver runs it and
/// decodes the cells. Passwords are masked in whatever errors it returns.
pub trait Driver: Send {
    /// Starts a read-only transaction in which every statement sees the same data. False if the
    /// engine has no such thing.
    fn begin(&mut self) -> Result<bool> {
        Ok(false)
    }

    /// Ends it. The connection may then be used for another comparison.
    fn end(&mut self) -> Result<()> {
        Ok(())
    }

    /// The databases on the server that one may connect to.
    fn databases(&mut self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The schemas of this database; none if the engine has no schemas.
    fn schemas(&mut self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Where to look for a table that names no schema, in order.
    fn default_schemas(&mut self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The tables and views of a schema.
    fn tables(&mut self, schema: Option<&str>) -> Result<Vec<String>>;

    /// Those of its tables whose rows are all in another of them.
    #[doc(hidden)]
    fn partitions(&mut self, _schema: Option<&str>) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// What the catalog knows of a table that [`tables`](Self::tables) listed.
    fn facts(&mut self, _table: &Table) -> Result<TableFacts> {
        Ok(TableFacts::default())
    }

    /// The columns of a `SELECT`, without reading its rows.
    fn describe(&mut self, select: &str) -> Result<Vec<Field>>;

    /// Runs a `SELECT`, and pushes each cell of each row as it arrives. A result that is cut short
    /// must end in an error.
    fn read(&mut self, select: &str, rows: &mut Rows<'_>) -> Result<()>;

    /// Likewise for a `SELECT` of these fields, where a cell's own type does not say all: JSON fetched as text.
    #[doc(hidden)]
    fn read_fields(&mut self, select: &str, _fields: &[&Field], rows: &mut Rows<'_>) -> Result<()> {
        self.read(select, rows)
    }

    /// The first part of a table's full name, if that may not be the connection's `database`.
    #[doc(hidden)]
    fn catalog_name(&self) -> Option<String> {
        None
    }

    /// A name as an identifier.
    fn quote(&self, name: &str) -> String {
        format!("\"{}\"", name.replace('"', "\"\""))
    }

    /// A table as it is written after `FROM`.
    #[doc(hidden)]
    fn quote_table(&self, table: &Table) -> String {
        table.schema.iter().chain([&table.name]).map(|part| self.quote(part)).collect::<Vec<_>>().join(".")
    }

    /// A way to stop the next statement.
    fn canceller(&self) -> Option<Cancel> {
        None
    }

    /// The SQL for work inside the database. Without it, rows are always streamed.
    #[doc(hidden)]
    fn dialect(&self) -> Option<&'static dyn Dialect> {
        None
    }

    /// For Spark, which also reads and writes files.
    #[doc(hidden)]
    fn cluster(&mut self) -> Option<&mut dyn crate::cluster::Cluster> {
        None
    }

    /// Whether the data is on this machine, where streaming is faster than hashing.
    #[doc(hidden)]
    fn is_local(&self) -> bool {
        false
    }

    /// False if it must be closed after its snapshot, as a file must: it may be locked, or replaced.
    #[doc(hidden)]
    fn is_reusable(&self) -> bool {
        true
    }

    /// False if the engine behind it may be any, so that SQL must pass the guard however it is read.
    #[doc(hidden)]
    fn has_known_syntax(&self) -> bool {
        true
    }

    /// For a backend that has datasets of its own rather than SQL. The request has passed the guard.
    #[doc(hidden)]
    fn open(
        &mut self,
        _table: Option<&Table>,
        _request: &Request,
        _scratch: &Scratch,
    ) -> Result<Option<Box<dyn Dataset>>> {
        Ok(None)
    }
}

/// A table or view, named as the catalog spells it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Table {
    /// `None` if the engine has no schemas.
    pub schema: Option<String>,
    /// Its own name.
    pub name: String,
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.schema.iter().try_for_each(|schema| write!(f, "{schema}."))?;
        f.write_str(&self.name)
    }
}

/// What the catalog knows of a table.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct TableFacts {
    /// The columns of its primary key, in order, and only if the engine enforces it.
    pub enforced_key: Vec<String>,
    /// About how many rows it has, if that is known without counting.
    pub estimated_rows: Option<u64>,
    /// Reasons why what is read may not be the whole table at one moment, each as a sentence.
    pub warnings: Vec<String>,
    /// Columns that `SELECT *` leaves out.
    pub invisible_columns: Vec<String>,
}
