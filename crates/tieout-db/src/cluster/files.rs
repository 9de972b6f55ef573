//! Finds the files at a path in the cluster, and makes a relation of them.

use tieout_core::data::Column;
use tieout_core::spill::Scratch;
use tieout_core::{Error, Finding, Result};

use super::is_not_found;
use crate::drivers::spark::quote;
use crate::relation::FileFacts;
use crate::{Opened, Relation, Request, Session, SqlType};

/// `path`, `modificationTime`, `length` and `content` come before the partition columns.
const LISTING_COLUMNS: usize = 4;
/// To any depth, and with no regard to partitions.
const RECURSIVE: (&str, &str) = ("recursiveFileLookup", "true");
/// Otherwise one file's columns would be taken for those of all.
const ALL_COLUMNS: (&str, &str) = ("mergeSchema", "true");
const ENDING: &str = r"regexp_extract(lower(path), '\\.([a-z]+)(\\.(gz|bz2|zst|zstd))?$', 1)";

/// A file, a folder or a glob.
pub struct ClusterFiles {
    pub(super) session: Session,
    path: String,
    /// The extension that the files share, past that of a compressor.
    pub ending: String,
    options: Vec<(&'static str, String)>,
    partitions: Vec<String>,
}

/// Files as a `SELECT`.
pub struct Mounted {
    pub(super) session: Session,
    pub(super) select: String,
    pub(super) format: &'static str,
    /// The columns whose text may stand for anything. `None` for all.
    pub(super) untyped: Option<Vec<String>>,
    pub(super) is_unnamed: bool,
    pub findings: Vec<Finding>,
}

impl ClusterFiles {
    /// `name` is the path as it may be shown.
    pub fn locate(session: &Session, path: &str, name: &str) -> Result<Self> {
        let refuse = |cause: &str, help: &str| Error::usage(cause).at(name).help(help);
        if path.contains("**") {
            return Err(refuse(
                "Spark does not know ** in a glob",
                "name the folder, which is read to any depth",
            ));
        }
        let missing = || {
            refuse(
                "the cluster finds no file there",
                "give a path that its driver and all its executors can read",
            )
        };

        let all = session
            .mount("binaryFile", path, &[RECURSIVE])
            .map_err(|error| if is_not_found(&error) { missing() } else { error })?;
        let [count, ending, other_ending, equals] = session.one_row(&format!(
            "SELECT count(*), min({ENDING}), max({ENDING}), max(size(split(path, '='))) - 1 FROM {all} WHERE length > 0"
        ))?;
        if ending != other_ending {
            return Err(refuse(
                "the files there are of several kinds",
                "pick one with a glob, such as 'folder/*.parquet'",
            ));
        }
        let (session, ending) = (session.clone(), ending.ok_or_else(missing)?);
        let root = path.find(['*', '?', '[', '{']).and_then(|glob| Some(&path[..=path[..glob].rfind('/')?]));
        if root.is_none() && has_a_log(&session, path)? {
            return Err(refuse(
                "this is a Delta or Hudi table, whose folder also holds rows that were deleted",
                "give the cluster's URL as the side, and name the table with --table",
            ));
        }
        let mut files =
            Self { session, path: path.to_owned(), ending, options: Vec::new(), partitions: Vec::new() };
        if equals == Some(root.unwrap_or(path).matches('=').count().to_string()) {
            files.options.push((RECURSIVE.0, RECURSIVE.1.to_owned()));
            return Ok(files);
        }
        // Looking for partitions, Spark passes over any other folder without a word.
        files.options.extend(root.map(|root| ("basePath", root.to_owned())));
        let found = files.mount("binaryFile", &[])?;
        if files.session.one_row(&format!("SELECT count(*) FROM {found} WHERE length > 0"))? != [count] {
            return Err(refuse(
                "Spark would skip the files that are not in a partition's folder",
                "put every file in a folder named column=value, or pick the files with a glob",
            ));
        }
        let fields = files.session.with(|driver| driver.describe(&format!("SELECT * FROM {found}")))?;
        files.partitions = fields.into_iter().skip(LISTING_COLUMNS).map(|field| field.name).collect();
        Ok(files)
    }

    pub(super) fn mount(&self, format: &str, more: &[(&str, &str)]) -> Result<String> {
        let options: Vec<_> =
            self.options.iter().map(|(name, value)| (*name, &**value)).chain(more.iter().copied()).collect();
        self.session.mount(format, &self.path, &options)
    }

    /// The partition columns that the files do not have themselves. A file's own column comes first.
    pub(super) fn partitions_besides(&self, own: &[String]) -> Vec<&String> {
        self.partitions.iter().filter(|name| !own.iter().any(|own| own.eq_ignore_ascii_case(name))).collect()
    }

    pub fn parquet(mut self) -> Result<Mounted> {
        let select = match self.parquet_without_partitions()? {
            Some(select) => {
                self.partitions.clear();
                select
            }
            None => format!("SELECT * FROM {}", self.mount("parquet", &[ALL_COLUMNS])?),
        };
        let (session, untyped) = (self.session, Some(self.partitions));
        Ok(Mounted { session, select, format: "parquet", untyped, is_unnamed: false, findings: Vec::new() })
    }

    /// If the files have the partition columns themselves. Spark would put the folders' values in their place.
    fn parquet_without_partitions(&self) -> Result<Option<String>> {
        if self.partitions.is_empty() {
            return Ok(None);
        }
        let select = format!(
            "SELECT * FROM {}",
            self.session.mount("parquet", &self.path, &[ALL_COLUMNS, RECURSIVE])?
        );
        let fields = self.session.with(|driver| driver.describe(&select))?;
        let own: Vec<_> = fields.into_iter().map(|field| field.name).collect();
        match self.partitions_besides(&own).len() {
            0 => Ok(Some(select)),
            all if all == self.partitions.len() => Ok(None),
            _ => Err(Error::usage(
                "the files have some of their folders' columns too, whose values Spark would replace",
            )
            .help("compare without --spark, or one folder at a time")),
        }
    }
}

/// Spark's listing hides these folders, and so would read every version of the table as one.
fn has_a_log(session: &Session, folder: &str) -> Result<bool> {
    for log in ["_delta_log", ".hoodie"] {
        match session.mount("binaryFile", &format!("{}/{log}", folder.trim_end_matches('/')), &[]) {
            Ok(_) => return Ok(true),
            Err(error) if !is_not_found(&error) => return Err(error),
            Err(_) => {}
        }
    }
    Ok(false)
}

impl Mounted {
    /// `name` is for people. A query calls the files by any of the `aliases`. The request has passed the guard.
    pub fn open(
        self,
        name: String,
        aliases: &[String],
        request: Request,
        scratch: &Scratch,
    ) -> Result<Opened> {
        let from = match &request.query {
            None => format!("({}) t", self.select),
            Some(query) => {
                let tables: Vec<_> =
                    aliases.iter().map(|alias| format!("{} AS ({})", quote(alias), self.select)).collect();
                format!("(WITH {} SELECT * FROM ({query}) q) q", tables.join(", "))
            }
        };
        let files = FileFacts { name, format: self.format, findings: self.findings };
        let mut relation = Relation::of_files(&self.session, from, request, files)?;
        for field in relation.fields.iter_mut().filter(|field| field.sql_type == SqlType::Text) {
            if self.untyped.as_ref().is_none_or(|names| names.contains(&field.name)) {
                field.column =
                    Column { unnamed: self.is_unnamed, ..Column::untyped(&field.name, field.column.kind) };
            }
        }
        Ok(Opened { dataset: Box::new(relation.dataset(None, scratch)), relation: Some(relation) })
    }
}
