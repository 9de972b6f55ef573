//! A folder of extracts as a database: the `csv` backend. Each file or subfolder is a table.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tieout_core::data::{Dataset, Rows};
use tieout_core::names;
use tieout_core::spill::Scratch;
use tieout_core::{Error, Locale, Result};
use tieout_db::guard::Syntax;
use tieout_db::{Backend, Connection, Driver, Field, Request, Table};
use tieout_files::{FileOptions, Files, Tree, parse_delimiter, stem};

use crate::sql::{self, Reading};

pub(crate) const BACKEND: &str = "csv";

pub(crate) fn backend() -> Backend {
    let mut backend = Backend::new(BACKEND, |connection| Ok(Box::new(Extracts::connect(connection)?)));
    backend.about = "a folder of CSV, Parquet, Excel, JSON or Arrow files, each a table";
    backend.syntax = Syntax::POSTGRES;
    backend.opens_a_path = true;
    backend
}

#[derive(Default)]
pub(crate) struct Extracts {
    tree: Tree,
    folder: PathBuf,
    /// Sorted by path.
    paths: Vec<PathBuf>,
    names: Vec<String>,
    /// No link may lead out of the folder.
    confined: bool,
    delimiter: Option<char>,
    encoding: Option<String>,
}

impl Extracts {
    pub(crate) fn connect(connection: &Connection) -> Result<Self> {
        connection.check_options(&["delimiter", "encoding"])?;
        let delimiter = connection.option("delimiter").map(|text| {
            parse_delimiter(text).ok_or_else(|| {
                Error::usage(format!("`{text}` is not a delimiter")).help("give one character, or `tab`")
            })
        });
        Ok(Self {
            delimiter: delimiter.transpose()?,
            encoding: connection.option("encoding").map(str::to_owned),
            ..Self::in_folder(&connection.path()?, connection.confined)?
        })
    }

    pub(crate) fn in_folder(folder: &Path, confined: bool) -> Result<Self> {
        if !folder.is_dir() {
            return Err(Error::usage("the csv driver reads a folder, and this is a file")
                .help("name the folder, and the file as its table"));
        }
        Ok(Self { confined, ..Self::in_tree(&Tree::default(), folder)? })
    }

    pub(crate) fn in_tree(tree: &Tree, folder: &Path) -> Result<Self> {
        let paths = tree.tables_in(folder)?;
        let stems: Vec<_> = paths.iter().map(|path| stem(path).unwrap_or_default()).collect();
        // `orders.csv` and `orders.parquet` go by their full names, so that neither stands in for the other.
        let name =
            |(path, stem): (&PathBuf, &String)| match stems.iter().filter(|other| *other == stem).count() {
                1 => stem.clone(),
                _ => path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            };
        let names = paths.iter().zip(&stems).map(name).collect();
        Ok(Self { tree: tree.clone(), folder: folder.to_owned(), paths, names, ..Self::default() })
    }

    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    /// The files of all the tables that can be read.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let tables = (0..self.paths.len()).filter_map(|position| self.locate(position).ok());
        tables.flat_map(|files| files.paths().to_vec()).collect()
    }

    /// The position of the table that a name for a database means, whatever its case or schema.
    pub(crate) fn find(&self, table: &str) -> Option<usize> {
        let bare = table.rsplit('.').next().unwrap_or(table).trim_matches('"');
        [table, bare]
            .into_iter()
            .find_map(|table| names::position(table, self.names.iter().map(String::as_str)))
    }

    /// A table, or the request's query, under its filter.
    pub(crate) fn read(
        &self,
        table: Option<&Table>,
        request: &Request,
        reading: Reading<'_>,
    ) -> Result<Box<dyn Dataset>> {
        let name = table.map_or("", |table| &table.name);
        if let Some(sql) = sql::select(name, request) {
            return sql::run(
                &sql,
                &self.names,
                &|position| self.open(position, reading).map(Arc::from),
                reading,
            );
        }
        let position = self.names.iter().position(|known| known == name);
        self.open(position.ok_or_else(|| Error::usage(format!("there is no table `{name}`")))?, reading)
    }

    pub(crate) fn open(&self, position: usize, reading: Reading<'_>) -> Result<Box<dyn Dataset>> {
        self.locate(position)?.open(&self.options(reading.file), reading.scratch)
    }

    /// A side's own options, and then the connection's.
    pub(crate) fn options(&self, own: &FileOptions) -> FileOptions {
        let mut options = own.clone();
        options.delimiter = options.delimiter.or(self.delimiter);
        options.encoding = options.encoding.or_else(|| self.encoding.clone());
        options
    }

    pub(crate) fn path_of(&self, table: &str) -> Option<PathBuf> {
        self.find(table).map(|position| self.paths[position].clone())
    }

    fn locate(&self, position: usize) -> Result<Files> {
        let check = |path: &Path| {
            let is_inside = || Some(path.canonicalize().ok()?.starts_with(self.folder.canonicalize().ok()?));
            if !self.confined || is_inside() == Some(true) {
                return Ok(());
            }
            Err(Error::usage(format!(
                "the table `{}` is or holds a link that leads out of its folder",
                self.names[position]
            ))
            .help("put the file itself in the folder"))
        };
        check(&self.paths[position])?;
        let files = Files::locate_in(&self.tree, &self.paths[position])?;
        files.paths().iter().chain(files.skipped()).try_for_each(|path| check(path))?;
        Ok(files)
    }
}

impl Driver for Extracts {
    /// A connection that is used again sees the files that have come since.
    fn begin(&mut self) -> Result<bool> {
        let Self { paths, names, .. } = Self::in_folder(&self.folder, self.confined)?;
        (self.paths, self.names) = (paths, names);
        Ok(false)
    }

    fn tables(&mut self, _: Option<&str>) -> Result<Vec<String>> {
        Ok(self.names.clone())
    }

    fn describe(&mut self, _: &str) -> Result<Vec<Field>> {
        Err(has_no_server())
    }

    fn read(&mut self, _: &str, _: &mut Rows<'_>) -> Result<()> {
        Err(has_no_server())
    }

    fn is_local(&self) -> bool {
        true
    }

    fn open(
        &mut self,
        table: Option<&Table>,
        request: &Request,
        scratch: &Scratch,
    ) -> Result<Option<Box<dyn Dataset>>> {
        let reading =
            Reading { file: &FileOptions::default(), locale: &Locale::default(), null_values: &[], scratch };
        Extracts::read(self, table, request, reading).map(Some)
    }
}

fn has_no_server() -> Error {
    Error::internal("the csv driver's tables are opened as datasets, not read by SQL")
}
