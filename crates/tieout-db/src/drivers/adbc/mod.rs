//! Any ADBC library, loaded when it is first needed, so that tieout starts without it.
//!
//! It runs statements and streams their results as Arrow. The catalog, the meaning of each type and
//! the wording of errors belong to the driver that is built on it.

pub(super) mod any;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use adbc_core::options::{AdbcVersion, OptionDatabase, OptionStatement, OptionValue};
use adbc_core::{CancelHandle, Connection as _, Database as _, Driver as _, Optionable as _, Statement as _};
use adbc_core::{LOAD_FLAG_SEARCH_ENV, LOAD_FLAG_SEARCH_SYSTEM, LOAD_FLAG_SEARCH_USER};
use adbc_driver_manager::{ManagedConnection, ManagedDatabase, ManagedDriver};
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use tieout_core::data::Cells;
use tieout_core::parallel::lock;
use tieout_core::{Error, ErrorKind, Result};

use super::stop::insisting;
use crate::Cancel;

const VERSION: AdbcVersion = AdbcVersion::V110;
/// Where installers put a library that the system's loader does not look for.
const FOLDERS: [&str; 2] = ["/usr/local/lib", "/opt/homebrew/lib"];

/// A vendor's library, and how to find it.
pub(super) struct Library {
    /// As in the manifest `NAME.toml`.
    pub name: &'static str,
    /// As in `libFILE.so`, and the name of a Python package that holds it.
    pub file: &'static str,
    pub entry_point: &'static str,
    /// The environment variable that may hold its path.
    pub variable: &'static str,
    pub how_to_get: &'static str,
    /// Makes an error of one of its messages.
    pub explain: fn(&str) -> Error,
    pub loaded: OnceLock<ManagedDriver>,
}

impl Library {
    /// Only success is remembered, so that a running server finds a library that is installed later.
    pub(super) fn load(&self) -> Result<ManagedDriver> {
        if let Some(driver) = self.loaded.get() {
            return Ok(driver.clone());
        }
        let driver = self.find().map_err(|cause| {
            let help = format!("{}, or set {} to its path", self.how_to_get, self.variable);
            Error::new(ErrorKind::Connection, cause).help(help)
        })?;
        Ok(self.loaded.get_or_init(|| driver).clone())
    }

    fn find(&self) -> Result<ManagedDriver, String> {
        let (entry_point, file) =
            (Some(self.entry_point.as_bytes()), libloading::library_filename(self.file));
        if let Some(path) = std::env::var_os(self.variable).filter(|path| !path.is_empty()) {
            let unfit =
                |why: String| format!("the library that {} names cannot be loaded: {why}", self.variable);
            let path = std::path::absolute(path).map_err(|error| unfit(error.to_string()))?;
            let path = if path.is_dir() { path.join(&file) } else { path };
            return ManagedDriver::load_dynamic_from_filename(path, entry_point, VERSION)
                .map_err(|error| unfit(error.message));
        }
        let named = |name| load_named(name, entry_point, VERSION);
        named(self.name).or_else(|_| named(self.file)).or_else(|_| {
            let path = installed(self.file)
                .ok_or_else(|| format!("the library {} was not found", file.display()))?;
            ManagedDriver::load_dynamic_from_filename(&path, entry_point, VERSION)
                .map_err(|error| format!("{} cannot be loaded: {}", path.display(), error.message))
        })
    }

    pub(super) fn open<'a>(
        &self,
        options: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<ManagedDatabase> {
        open(self.load()?, options, self.explain)
    }

    pub(super) fn connect(&self, database: &ManagedDatabase) -> Result<Client> {
        Client::new(database, self.explain)
    }
}

/// The conda and Python environments that are active.
fn environments() -> impl Iterator<Item = PathBuf> {
    ["CONDA_PREFIX", "VIRTUAL_ENV"]
        .into_iter()
        .filter_map(std::env::var_os)
        .map(PathBuf::from)
        .filter(|prefix| prefix.is_absolute())
}

/// By a manifest, by the system's loader, or from an absolute path.
fn load_named(
    name: &str,
    entry_point: Option<&[u8]>,
    version: AdbcVersion,
) -> adbc_core::error::Result<ManagedDriver> {
    let manifests = environments().map(|prefix| prefix.join("etc/adbc/drivers")).collect();
    // Not the working folder, where the data is: a library is code.
    let places = LOAD_FLAG_SEARCH_ENV | LOAD_FLAG_SEARCH_USER | LOAD_FLAG_SEARCH_SYSTEM;
    ManagedDriver::load_from_name(name, entry_point, version, places, Some(manifests))
}

static HOST: OnceLock<fn(&str) -> Option<PathBuf>> = OnceLock::new();

/// Lets the program that hosts tieout, such as Python, say where its own copy of `libFILE.so` is.
pub fn find_libraries_with(find: fn(&str) -> Option<PathBuf>) {
    HOST.get_or_init(|| find);
}

/// Where conda, Homebrew or pip put `libFILE.so`.
fn installed(file: &str) -> Option<PathBuf> {
    if let Some(path) = HOST.get().and_then(|find| find(file)) {
        return Some(path);
    }
    let in_wheels = |lib: &Path| {
        let pythons = lib.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        // A wheel's library ends in `.so` on every system.
        let within = format!("site-packages/{file}/lib{file}.so");
        pythons.chain([lib.to_owned()]).map(move |python| python.join(&within)).collect::<Vec<_>>()
    };
    let libs: Vec<_> = environments().map(|prefix| prefix.join("lib")).collect();
    let folders = libs.iter().cloned().chain(FOLDERS.map(PathBuf::from));
    let paths = folders.map(|folder| folder.join(libloading::library_filename(file)));
    paths.chain(libs.iter().flat_map(|lib| in_wheels(lib))).find(|path| path.is_file())
}

fn open<'a>(
    mut driver: ManagedDriver,
    options: impl IntoIterator<Item = (&'a str, &'a str)>,
    explain: fn(&str) -> Error,
) -> Result<ManagedDatabase> {
    let options =
        options.into_iter().map(|(name, value)| (OptionDatabase::from(name), OptionValue::from(value)));
    driver.new_database_with_opts(options).map_err(|error| explain(&error.message))
}

/// One connection.
pub(super) struct Client {
    connection: ManagedConnection,
    explain: fn(&str) -> Error,
    pub statement_options: &'static [(&'static str, &'static str)],
    /// Some libraries cancel only through the connection, and others only through the statement.
    latest_statement: Arc<Mutex<Option<Box<dyn CancelHandle>>>>,
}

impl Client {
    fn new(database: &ManagedDatabase, explain: fn(&str) -> Error) -> Result<Self> {
        let connection = database.new_connection().map_err(|error| explain(&error.message))?;
        Ok(Self { connection, explain, statement_options: &[], latest_statement: Arc::default() })
    }

    /// Hands over each batch as it arrives. A result that is cut short ends in an error.
    pub(super) fn stream(&mut self, sql: &str, visit: impl FnMut(&RecordBatch) -> Result<()>) -> Result<()> {
        self.run(sql, visit).map(drop)
    }

    /// The columns of a statement that gives no rows.
    pub(super) fn schema(&mut self, sql: &str) -> Result<SchemaRef> {
        self.run(sql, |_| Ok(()))
    }

    fn run(&mut self, sql: &str, mut visit: impl FnMut(&RecordBatch) -> Result<()>) -> Result<SchemaRef> {
        let explain = self.explain;
        let failed = |error: adbc_core::error::Error| explain(&error.message);
        let mut statement = self.connection.new_statement().map_err(failed)?;
        statement.set_sql_query(sql).map_err(failed)?;
        for &(name, value) in self.statement_options {
            statement.set_option(OptionStatement::from(name), value.into()).map_err(failed)?;
        }
        *lock(&self.latest_statement) = Some(statement.get_cancel_handle());
        let batches = statement.execute().map_err(failed)?;
        let schema = batches.schema();
        for batch in batches {
            visit(&batch.map_err(|error| match error {
                ArrowError::CDataInterface(message) => explain(&message),
                error => explain(&error.to_string()),
            })?)?;
        }
        Ok(schema)
    }

    pub(super) fn execute(&mut self, sql: &str) -> Result<()> {
        self.stream(sql, |_| Ok(()))
    }

    /// The first `N` columns of a small result, as text.
    pub(super) fn texts<const N: usize>(&mut self, sql: &str) -> Result<Vec<[String; N]>> {
        let mut rows = Vec::new();
        self.stream(sql, |batch| {
            let columns = batch.columns().iter().take(N).map(|array| Cells::from_arrow(array));
            let columns = columns.collect::<Result<Vec<_>>>()?;
            let text = |row, column: usize| {
                columns.get(column).and_then(|cells| cells.get(row).shown()).unwrap_or_default()
            };
            rows.extend((0..batch.num_rows()).map(|row| std::array::from_fn(|column| text(row, column))));
            Ok(())
        })?;
        Ok(rows)
    }

    pub(super) fn canceller(&self) -> Cancel {
        let connection = self.connection.get_cancel_handle();
        insisting(&self.latest_statement, move |statement| {
            drop(lock(statement).as_ref().map(|statement| statement.try_cancel()));
            drop(connection.try_cancel());
        })
    }
}
