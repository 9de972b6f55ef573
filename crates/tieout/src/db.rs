//! Connections to databases, and backends of your own.
//!
//! A backend is a type that implements [`Driver`]. Once it is [`register`]ed, its URLs work wherever
//! a built-in one's do:
//!
//! ```
//! use tieout::db::{Backend, Cell, Driver, Field, Rows, SqlType, register};
//! use tieout::{Diff, Result, Source};
//!
//! /// Has one table, of the numbers below its port.
//! struct Counter(u16);
//!
//! impl Driver for Counter {
//!     fn tables(&mut self, _schema: Option<&str>) -> Result<Vec<String>> {
//!         Ok(vec!["numbers".into()])
//!     }
//!
//!     fn describe(&mut self, _select: &str) -> Result<Vec<Field>> {
//!         Ok(vec![Field::new("n", "int", SqlType::Integer)])
//!     }
//!
//!     fn read(&mut self, _select: &str, rows: &mut Rows<'_>) -> Result<()> {
//!         (0..self.0).try_for_each(|n| rows.push(Cell::Decimal { digits: n.into(), scale: 0 }))
//!     }
//! }
//!
//! register(Backend::new("counter", |connection| Ok(Box::new(Counter(connection.port.unwrap_or(0))))));
//!
//! let mut diff = Diff::new(Source::parse("counter://here:10")?, Source::parse("counter://here:12")?);
//! (diff.a.table, diff.b.table) = (Some("numbers".into()), Some("NUMBERS".into()));
//! let report = diff.run()?;
//! assert_eq!((report.rows.same, report.rows.only_b), (10, 2));
//! # Ok::<(), tieout::Error>(())
//! ```

pub use tieout_core::data::Rows;
pub use tieout_core::value::Cell;
pub use tieout_db::{Backend, Cancel, Connection, Driver, Field, SqlType, Table, TableFacts};

/// Every backend, usable here or not.
pub fn backends() -> Vec<Backend> {
    register_own();
    tieout_db::backends()
}

/// Adds a backend for the rest of the process, in place of any other of its name.
pub fn register(backend: Backend) {
    register_own();
    tieout_db::register(backend);
}

/// Adds the backends that need more than `tieout-db` knows.
pub(crate) fn register_own() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| tieout_db::register(crate::extracts::backend()));
}

/// What `tieout drivers --json` prints.
#[doc(hidden)]
#[derive(serde::Serialize)]
pub struct Listing {
    pub format_version: u32,
    pub drivers: Vec<Entry>,
}

#[doc(hidden)]
#[derive(serde::Serialize)]
pub struct Entry {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub about: &'static str,
    pub usable: bool,
    /// What is missing, and how to get it.
    pub missing: Option<String>,
}

#[doc(hidden)]
pub fn listing() -> Listing {
    let entry = |backend: Backend| {
        let missing = (backend.check)().err().map(|error| error.in_one_line());
        Entry {
            name: backend.name,
            aliases: backend.aliases,
            about: backend.about,
            usable: missing.is_none(),
            missing,
        }
    };
    Listing { format_version: 1, drivers: backends().into_iter().map(entry).collect() }
}
