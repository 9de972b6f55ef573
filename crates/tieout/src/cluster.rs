//! Sources whose files a Spark cluster reads, and not this process.

use std::io::Write;
use std::path::Path;

use tieout_core::{Error, Result};
use tieout_db::cluster::{ClusterFiles, Layout, Mounted};
use tieout_db::{Connection, Database, Opened, Request};
use tieout_files::{FileOptions, Files, Format, stem};

use crate::Source;
use crate::extracts::{self, Extracts};
use crate::source::Location;
use crate::sql::Reading;

impl Source {
    /// Has a Spark cluster read this source, so that a comparison of two such sources is done there.
    ///
    /// A path is then the cluster's, and may be any URL that it can read. So is [`Diff::output`](crate::Diff::output).
    ///
    /// # Errors
    ///
    /// If `cluster` is not a connection to Spark or Databricks, or the source is in another database.
    pub fn on_spark(self, cluster: &Connection) -> Result<Self> {
        let cluster = Database::new(cluster.clone())?;
        if !cluster.connection().is_spark() {
            return Err(Error::usage("--spark does not name a Spark cluster").help("write sc://host:port"));
        }
        match self.as_database() {
            Some(own)
                if own.backend().name != extracts::BACKEND
                    && !own.connection().is_same_cluster(cluster.connection()) =>
            {
                Err(Error::usage("--spark compares the cluster's own tables and files, and this is neither")
                    .at(own.connection())
                    .help(
                        "give the URL of --spark as the side, options and all, with --table; or drop --spark",
                    ))
            }
            _ => Ok(Self { spark: Some(cluster), ..self }),
        }
    }

    /// The cluster that reads its files. A table is read through its own connection.
    pub(crate) fn files_cluster(&self) -> Option<&Database> {
        self.spark.as_ref().filter(|_| self.as_database().is_none_or(|own| !own.connection().is_spark()))
    }

    pub(crate) fn open_in(
        &self,
        cluster: &Database,
        request: Request,
        reading: Reading<'_>,
    ) -> Result<Opened> {
        let (path, options) = match &self.location {
            Location::Database(database) if request.query.is_some() => {
                return Err(Error::usage("the cluster cannot run a query over a folder of extracts")
                    .at(database.connection())
                    .help("name a table and a filter, or drop --spark"));
            }
            Location::Database(database) => {
                let table = database.session(reading.scratch.control())?.table_of(&request)?;
                let extracts = Extracts::connect(database.connection())?;
                let found = table.and_then(|table| extracts.path_of(&table.name));
                (found.ok_or_else(|| Error::internal("a table has no file"))?, extracts.options(reading.file))
            }
            Location::Given(_) => return Err(Error::usage("the cluster cannot read this process's memory")),
            Location::Remote(address) => (address.as_path().to_owned(), reading.file.clone()),
            Location::Path(path) => {
                let table = request.table.as_deref().filter(|_| path.is_dir());
                let picked = table.and_then(|table| Extracts::in_folder(path, false).ok()?.path_of(table));
                (picked.unwrap_or(path.clone()), reading.file.clone())
            }
        };
        let name = tieout_db::mask_urls(&path.display().to_string());
        let mut aliases = vec!["t".to_owned()];
        aliases.extend(stem(&path).filter(|stem| !stem.eq_ignore_ascii_case("t")));
        let session = cluster.session(reading.scratch.control())?;
        let mounted = ClusterFiles::locate(&session, &cluster_path(&path)?, &name)
            .and_then(|files| mount(files, &options, reading));
        mounted.map_err(|error| error.at(&name))?.open(name, &aliases, request, reading.scratch)
    }
}

/// A relative path is made absolute, since the cluster has another working directory.
pub(crate) fn cluster_path(path: &Path) -> Result<String> {
    let text = path.to_str().ok_or_else(|| Error::usage("the path is not UTF-8").at(path.display()))?;
    if text == "-" {
        return Err(
            Error::usage("the cluster cannot read standard input").help("give a path, or drop --spark")
        );
    }
    if text.split_once(":/").is_some_and(|(scheme, _)| scheme.len() > 1 && !scheme.contains('/')) {
        return Ok(text.to_owned());
    }
    let absolute =
        std::path::absolute(path).map_err(|error| Error::io("resolve the path", &error).at(text))?;
    Ok(absolute.to_string_lossy().into_owned())
}

fn mount(files: ClusterFiles, options: &FileOptions, reading: Reading<'_>) -> Result<Mounted> {
    let by_name = if files.ending == "txt" { Some(Format::Csv) } else { files.ending.parse().ok() };
    match options.format.or(by_name) {
        Some(Format::Parquet) => files.parquet(),
        Some(format @ (Format::Csv | Format::Tsv)) => {
            let mut options = options.clone();
            options.format = Some(format);
            delimited(files, &options, reading)
        }
        Some(_) => Err(Error::usage("the cluster reads only Parquet and delimited text")
            .help("convert the file, or drop --spark")),
        None => Err(Error::usage("the files' names do not say their format")
            .help("add --format parquet or --format csv")),
    }
}

/// Our own reader settles the layout, from the first lines. Whatever the cluster would read otherwise is refused.
fn delimited(files: ClusterFiles, options: &FileOptions, reading: Reading<'_>) -> Result<Mounted> {
    let refuse = |what: &str| {
        Error::usage(format!("the cluster cannot read this file: {what}"))
            .help("write it as plain CSV in UTF-8 or as Parquet, or drop --spark")
    };
    let is_utf8 =
        options.encoding.as_deref().is_none_or(|name| ["utf-8", "utf8"].contains(&&*name.to_lowercase()));
    let flags = [
        (!is_utf8, "--encoding"),
        (options.skip_footer > 0, "--skip-footer"),
        (options.header_line > Some(1), "--header-line"),
    ];
    if let Some((_, flag)) = flags.into_iter().find(|(is_set, _)| *is_set) {
        return Err(refuse(&format!("it needs {flag}")));
    }
    let lines = files.lines()?;
    let texts =
        lines.head.iter().map(|line| std::str::from_utf8(line).ok().filter(|line| !line.contains('\0')));
    let texts: Vec<_> = texts.collect::<Option<_>>().ok_or_else(|| refuse("it is not UTF-8"))?;
    let unwritable = |error| Error::io("write a temporary file", &error);
    let mut head = tempfile::NamedTempFile::new().map_err(unwritable)?;
    let _listed = tieout_core::unfinished::Unfinished::new(head.path());
    head.write_all((texts.join("\n") + "\n").as_bytes()).map_err(unwritable)?;
    let dataset = Files::locate(head.path())?
        .open(options, reading.scratch)
        .map_err(|error| refuse(error.lines().0))?;

    let findings = dataset.facts().findings;
    let is_harmless = |finding: &&tieout_core::Finding| {
        finding.check.ends_with("-columns") || finding.message.starts_with("fields are separated")
    };
    if let Some(finding) = findings.iter().find(|finding| !is_harmless(finding)) {
        return Err(refuse(&format!("tieout's own reader notes that {}", finding.message)));
    }
    let delimiter = dataset.storage().delimiter_char.unwrap_or(',');
    let header = texts.iter().find(|line| !line.trim_matches([' ', '\t', delimiter]).is_empty());
    if header.is_some_and(|line| line.trim_start_matches('"').to_lowercase().starts_with("sep=")) {
        return Err(refuse("it starts with a sep= line"));
    }
    let layout = Layout {
        delimiter,
        has_quotes: !options.no_quotes,
        names: dataset.columns().iter().map(|column| column.name.clone()).collect(),
        header: header.filter(|_| !options.no_header).map(|&line| line.to_owned()),
    };
    let mut mounted = lines.split(&layout)?;
    mounted.findings.extend(findings);
    Ok(mounted)
}
