//! SQL over files: which tables a path offers, and the `SELECT` that a query and a filter come to.

use std::path::Path;
use std::sync::Arc;

use tieout_core::data::Dataset;
use tieout_core::spill::Scratch;
use tieout_core::{Locale, Result};
use tieout_db::Request;
use tieout_files::{FileOptions, Files, Tree, stem};

use crate::extracts::Extracts;

/// What a query calls the file that it is given.
pub(crate) const ITSELF: &str = "t";

/// How one side reads its files, and what SQL makes of their text.
#[derive(Clone, Copy)]
pub(crate) struct Reading<'a> {
    pub file: &'a FileOptions,
    pub locale: &'a Locale,
    pub null_values: &'a [String],
    pub scratch: &'a Scratch,
}

/// Opens the table at a position among the names.
type Open<'a> = dyn Fn(usize) -> Result<Arc<dyn Dataset>> + Sync + 'a;

/// A file, a folder or a glob, under the request's query and filter.
///
/// A table's name may have been meant for the other side, so it is no error if nothing here has it.
pub(crate) fn open_path(
    tree: &Tree,
    path: &Path,
    request: &Request,
    reading: Reading<'_>,
) -> Result<Box<dyn Dataset>> {
    let is_named = request.table.is_some() || request.query.is_some();
    let extracts =
        if is_named && tree.is_folder(path) { Extracts::in_tree(tree, path)? } else { Extracts::default() };
    let picked = request.table.as_deref().and_then(|table| extracts.find(table));
    let open_itself = || match picked {
        Some(position) => extracts.open(position, reading),
        None => Files::locate_in(tree, path)?.open(reading.file, reading.scratch),
    };
    let Some(sql) = select(ITSELF, request) else { return open_itself() };

    let mut names = extracts.names().to_vec();
    // Unless it is the table, an extract named `t` must not take the folder's place.
    if request.query.is_none() {
        names.clear();
    }
    let count = names.len();
    for alias in [Some(ITSELF.to_owned()), stem(path), request.table.clone()].into_iter().flatten() {
        if !names.iter().any(|name| name.to_lowercase() == alias.to_lowercase()) {
            names.push(alias);
        }
    }
    // A pipe can be opened only once, under however many names.
    let itself = std::sync::OnceLock::new();
    let open = |position| match position < count {
        true => extracts.open(position, reading).map(Arc::from),
        false => itself.get_or_init(|| open_itself().map(Arc::from)).clone(),
    };
    run(&sql, &names, &open, reading)
}

/// The `SELECT` for a request on `table`, unless it asks for the whole of it.
pub(crate) fn select(table: &str, request: &Request) -> Option<String> {
    match (&request.query, &request.filter) {
        (query, None) => query.clone(),
        (Some(query), Some(filter)) => Some(format!("SELECT * FROM ({query}) q WHERE ({filter})")),
        (None, Some(filter)) => {
            Some(format!("SELECT * FROM \"{}\" WHERE ({filter})", table.replace('"', "\"\"")))
        }
    }
}

#[cfg(feature = "query")]
pub(crate) fn run(
    sql: &str,
    names: &[String],
    open: &Open<'_>,
    reading: Reading<'_>,
) -> Result<Box<dyn Dataset>> {
    let Reading { locale, null_values, scratch, .. } = reading;
    tieout_query::select(sql, &tieout_query::Catalog { names, open, locale, null_values }, scratch)
}

#[cfg(not(feature = "query"))]
pub(crate) fn run(_: &str, _: &[String], _: &Open<'_>, reading: Reading<'_>) -> Result<Box<dyn Dataset>> {
    let _unused = (reading.locale, reading.null_values);
    Err(tieout_core::Error::usage("this build of tieout cannot run SQL over files")
        .help("build it with the `query` feature, or drop the query and the filter"))
}
