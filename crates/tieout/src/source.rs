//! Where a dataset is, and the opening of one or two of them.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use tieout_core::engine::Engine;
use tieout_core::spill::Scratch;
use tieout_core::{Error, Input, Locale, Result, Spec, parallel};
use tieout_db::guard::{Syntax, with_now};
use tieout_db::{Backend, Connection, Database, Opened, Pushdown, Request};
use tieout_files::{Address, FileOptions, Files, Tree};

use crate::extracts::{self, Extracts};
use crate::given::Given;
use crate::sql::{self, Reading};

/// Where a dataset is, and how to read it.
#[derive(Debug, Clone)]
pub struct Source {
    pub(crate) location: Location,
    /// Format, delimiter, header and so on, where they should not be detected.
    pub file: FileOptions,
    /// How dates, numbers and times are meant, where the data leaves that open.
    pub locale: Locale,
    /// A database's table or view, as `name` or `schema.name`. Of a folder, it picks the file or
    /// subfolder of that name if there is one. A file ignores it.
    pub table: Option<String>,
    /// One `SELECT`, which stands in for the table or the file.
    pub query: Option<String>,
    /// An SQL condition that rows must meet. Here and in `query`, `{now}` and `{now-15m}` stand for
    /// one moment on both sides.
    pub filter: Option<String>,
    /// The schema of `table`, where it is given apart.
    #[doc(hidden)]
    pub schema: Option<String>,
    /// The cluster that does the work, if it was named.
    pub(crate) spark: Option<Database>,
}

#[derive(Debug, Clone)]
pub(crate) enum Location {
    Path(PathBuf),
    Remote(Address),
    Database(Database),
    Given(Given),
}

impl Source {
    /// A file, a pipe, a folder or a glob; or `-` for standard input. It is never taken for a URL.
    pub fn path(location: impl Into<PathBuf>) -> Self {
        Self::at(Location::Path(location.into()))
    }

    /// A database. Set `table` or `query` too. Clones of the source share their connections.
    ///
    /// # Errors
    ///
    /// If no backend has the connection's `driver` as its name.
    pub fn database(connection: Connection) -> Result<Self> {
        crate::db::register_own();
        Database::new(connection).map(Self::pooled)
    }

    /// A database if `location` is a URL such as `postgres://me@host/shop`, or a SQLite or DuckDB
    /// file; remote files if it is one such as `s3://bucket/orders/` or `https://host/orders.csv`;
    /// otherwise a path.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, or its scheme names no backend.
    pub fn parse(location: impl Into<PathBuf>) -> Result<Self> {
        let location = location.into();
        match location.to_string_lossy() {
            url if Connection::is_url(&url) && !location.exists() => {
                if let Some(address) = Address::parse(&location)? {
                    return Ok(Self::at(Location::Remote(address)));
                }
                crate::db::register_own();
                Self::database(url.parse()?)
            }
            path if let Some(driver) = tieout_db::driver_of_file(&location) => {
                let mut connection = Connection::new(driver);
                connection.database = Some(path.into_owned());
                Self::database(connection)
            }
            text if !location.exists() => Connection::refuse_lookalike(&text).map(|()| Self::path(&location)),
            _ => Ok(Self::path(&location)),
        }
    }

    pub(crate) fn at(location: Location) -> Self {
        let (file, locale) = Default::default();
        Self { location, file, locale, table: None, query: None, filter: None, schema: None, spark: None }
    }
}

#[doc(hidden)]
impl Source {
    pub fn pooled(database: Database) -> Self {
        Self::at(Location::Database(database))
    }

    pub fn as_database(&self) -> Option<&Database> {
        match &self.location {
            Location::Database(database) => Some(database),
            Location::Path(_) | Location::Remote(_) | Location::Given(_) => None,
        }
    }

    /// Whether it is a database, and names no table or query.
    pub fn is_whole_database(&self) -> bool {
        self.as_database().is_some() && self.table.is_none() && self.query.is_none()
    }

    /// The local files that it reads, which no output may replace.
    pub fn paths(&self) -> Result<Vec<PathBuf>> {
        if self.spark.is_some() && self.as_database().is_none() {
            return Ok(Vec::new());
        }
        if let Some(extracts) = self.extracts()? {
            return Ok(extracts.files());
        }
        let path = match &self.location {
            Location::Path(path) => Some(path.as_path()),
            Location::Remote(_) | Location::Given(_) => None,
            Location::Database(database) => database
                .connection()
                .database
                .as_deref()
                .filter(|_| database.backend().opens_a_path)
                .map(Path::new),
        };
        // A database's file is no glob, and its driver says so if it is missing.
        if let (Some(_), Some(file)) = (self.as_database(), path.filter(|path| !path.is_dir())) {
            return Ok(Vec::from_iter(file.exists().then(|| file.to_owned())));
        }
        Ok(path.map(Files::locate).transpose()?.map_or_else(Vec::new, |files| files.paths().to_vec()))
    }

    /// Opens it, in a snapshot of its own if it is in a database. `now` is what `{now}` stands for.
    pub fn open(&self, now: Timestamp, scratch: &Scratch) -> Result<Opened> {
        self.open_with(now, &[], scratch)
    }

    /// Likewise, where SQL over files takes these words for NULL.
    pub fn open_with(&self, now: Timestamp, null_values: &[String], scratch: &Scratch) -> Result<Opened> {
        let request = self.request(now)?;
        let reading = Reading { file: &self.file, locale: &self.locale, null_values, scratch };
        if let Some(cluster) = self.files_cluster() {
            return self.open_in(cluster, request, reading);
        }
        let dataset = match &self.location {
            Location::Path(path) => sql::open_path(&Tree::default(), path, &request, reading)?,
            Location::Remote(address) => {
                sql::open_path(&Tree::at(address, scratch.control())?, address.as_path(), &request, reading)?
            }
            Location::Given(given) => given.open(&request, reading)?,
            Location::Database(database) => {
                let session = database.session(scratch.control())?;
                // Extracts are files, so they take this side's settings, which no driver is given.
                match self.extracts()? {
                    Some(extracts) => {
                        extracts.read(session.table_of(&request)?.as_ref(), &request, reading)?
                    }
                    None => return session.open(&request, scratch),
                }
            }
        };
        Ok(Opened { dataset, relation: None })
    }

    fn extracts(&self) -> Result<Option<Extracts>> {
        let is_folder = |backend: &Backend| backend.name == extracts::BACKEND && backend.opens_a_path;
        let database = self.as_database().filter(|database| is_folder(database.backend()));
        database.map(|database| Extracts::connect(database.connection())).transpose()
    }

    /// What to read, once the guard has let it pass.
    pub fn request(&self, now: Timestamp) -> Result<Request> {
        let syntax = self
            .spark
            .as_ref()
            .or(self.as_database())
            .map_or(Syntax::POSTGRES, |database| database.backend().syntax);
        let timed = |sql: &Option<String>| sql.as_deref().map(|sql| with_now(sql, syntax, now)).transpose();
        let (schema, table) = (self.schema.clone(), self.table.clone());
        Request { schema, table, query: timed(&self.query)?, filter: timed(&self.filter)? }.guarded(syntax)
    }
}

/// Two open sources.
pub(crate) struct Sides<'a> {
    sources: [&'a Source; 2],
    opened: Vec<Opened>,
}

impl<'a> Sides<'a> {
    /// Opens both at once, whatever the thread count: one program may be feeding both pipes.
    pub(crate) fn open(sources: [&'a Source; 2], spec: &Spec, scratch: &Scratch) -> Result<Self> {
        if sources
            .iter()
            .all(|source| matches!(&source.location, Location::Path(path) if path.as_os_str() == "-"))
        {
            return Err(Error::usage("standard input can be only one of the two sides")
                .help("pass the other as a file, or as <(command)"));
        }
        let now = Timestamp::now();
        // Neither side is opened, which may wait on a pipe, if the other is plainly wrong.
        sources.iter().try_for_each(|source| source.request(now).and_then(|_| source.paths()).map(drop))?;
        scratch.control().begin("opening", 0);
        Ok(Self {
            sources,
            opened: parallel::map(2, sources.to_vec(), |source| {
                source.open_with(now, &spec.null_values, scratch)
            })?,
        })
    }

    pub(crate) fn inputs(&self) -> [Input<'_>; 2] {
        [0, 1].map(|side| Input { dataset: &*self.opened[side].dataset, locale: &self.sources[side].locale })
    }

    /// Asked last, so that no answer is given on files that are no longer as they were read.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        self.opened.iter().try_for_each(|side| side.dataset.check_unchanged())
    }

    pub(crate) fn relations(&self) -> [Option<&tieout_db::Relation>; 2] {
        [0, 1].map(|side| self.opened[side].relation.as_ref())
    }

    /// The engine that holds both sides, if it can do the counting.
    pub(crate) fn pushdown(&self, spec: &Spec, scratch: &Scratch) -> Option<Pushdown> {
        Pushdown::new(self.inputs(), self.relations(), spec, scratch)
    }

    /// The inputs, or an engine and the first rows that go with it.
    pub(crate) fn with_engine<'s>(
        &'s self,
        pushdown: Option<&'s Pushdown>,
    ) -> (Option<&'s dyn Engine>, [Input<'s>; 2]) {
        pushdown.map_or((None, self.inputs()), |pushdown| (Some(pushdown), pushdown.heads(self.inputs())))
    }

    /// `spec`, with a database's enforced key if it names none.
    pub(crate) fn keyed(&self, spec: &Spec) -> Spec {
        tieout_core::with_enforced_key(spec, self.inputs().map(|input| input.dataset))
    }
}

/// Runs `work`, and returns its result with the seconds that it took.
pub(crate) fn timed<T>(show_values: bool, work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let started = std::time::Instant::now();
    let result = work().map_err(|error| if show_values { error } else { error.without_values() })?;
    Ok((result, started.elapsed().as_millis() as f64 / 1000.0))
}
