//! From what the user typed to a dataset: which files it means, and what format each is in.

use std::path::{Path, PathBuf};

use tieout_core::data::{Dataset, guarded};
use tieout_core::spill::Scratch;
use tieout_core::{Error, Result};

use crate::csv::verbatim::Delimited;
use crate::folder::Folder;
use crate::options::extension;
use crate::origin::{COPY_AGAIN, Origin};
use crate::text::Text;
use crate::tree::{Tree, WILDCARDS};
use crate::{FileOptions, Format};

/// The files that a path, a folder or a glob stands for. `-` is standard input.
#[derive(Debug)]
pub struct Files {
    tree: Tree,
    location: PathBuf,
    /// For a folder or a glob: the folder below which `name=value` folders become columns.
    base: Option<PathBuf>,
    paths: Vec<PathBuf>,
    /// Files of a folder that do not look like data.
    skipped: Vec<PathBuf>,
}

/// A single file of delimited text, about which nothing has been decided; or any other dataset.
pub enum Opened {
    Delimited(Delimited),
    Table(Box<dyn Dataset>),
}

impl Files {
    /// On this machine, whatever the path looks like.
    pub fn locate(location: &Path) -> Result<Self> {
        Self::locate_in(&Tree::default(), location)
    }

    pub fn locate_in(tree: &Tree, location: &Path) -> Result<Self> {
        let mut files = Self {
            tree: tree.clone(),
            location: location.to_owned(),
            base: None,
            paths: Vec::new(),
            skipped: Vec::new(),
        };
        let has_wildcard = |part: &std::ffi::OsStr| part.to_string_lossy().contains(WILDCARDS);
        if tree.is_folder(location) {
            files.base = Some(location.to_owned());
            tree.walk(location, &mut files.paths, 0)?;
            let is_data = |path: &PathBuf| Format::of_path(path).is_some();
            if files.paths.iter().any(is_data) {
                (files.paths, files.skipped) =
                    std::mem::take(&mut files.paths).into_iter().partition(is_data);
            }
        } else if !tree.exists(location) && has_wildcard(location.as_os_str()) {
            let base: PathBuf = location.iter().take_while(|part| !has_wildcard(part)).collect();
            files.paths = tree.expand(&base, location)?;
            files.base = Some(base);
        } else {
            files.paths.push(location.to_owned());
        }
        if files.paths.is_empty() {
            return Err(Error::usage("no data files were found")
                .at(location.display())
                .help("check the path; names that start with . or _ are left out"));
        }
        Ok(files)
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// The files of a folder that do not look like data.
    pub fn skipped(&self) -> &[PathBuf] {
        &self.skipped
    }

    /// The file, or the folder that holds the files.
    pub fn root(&self) -> &Path {
        self.base.as_deref().unwrap_or(&self.location)
    }

    /// Like [`Files::open`], but leaves delimited text to the caller. An empty file counts as such.
    pub fn open_verbatim(&self, options: &FileOptions, scratch: &Scratch) -> Result<Opened> {
        match self.base {
            Some(_) => self.open(options, scratch).map(Opened::Table),
            None => open_any(self.tree.open(&self.location, scratch)?, &self.location, options, scratch),
        }
    }

    pub fn open(&self, options: &FileOptions, scratch: &Scratch) -> Result<Box<dyn Dataset>> {
        match &self.base {
            Some(base) => Ok(Box::new(Folder::open(
                &self.tree,
                self.location.display().to_string(),
                base,
                &self.paths,
                &self.skipped,
                options,
                scratch,
            )?)),
            None => open_file(&self.tree, &self.location, options, scratch),
        }
    }
}

pub(crate) fn open_file(
    tree: &Tree,
    path: &Path,
    options: &FileOptions,
    scratch: &Scratch,
) -> Result<Box<dyn Dataset>> {
    let origin = tree.open(path, scratch)?;
    guarded(&origin.name.clone(), || {
        if origin.head(1)?.is_empty() {
            return Err(Error::input("the file is empty")
                .help("a table without rows still has a header; check the step that wrote it"));
        }
        match open_any(origin, path, options, scratch)? {
            Opened::Table(dataset) => Ok(dataset),
            Opened::Delimited(Delimited { text, expect_tabs }) => {
                Ok(Box::new(crate::csv::Csv::open(text, options, expect_tabs, scratch)?))
            }
        }
    })
}

fn open_any(origin: Origin, path: &Path, options: &FileOptions, scratch: &Scratch) -> Result<Opened> {
    guarded(&origin.name.clone(), || {
        let head = origin.head(16)?;
        if head.is_empty() {
            return Ok(Opened::Delimited(Delimited {
                text: Text::open(origin, options)?,
                expect_tabs: false,
            }));
        }
        let by_name = Format::of_path(path);
        let format = match (options.format, by_signature(&head, path)?, by_name) {
            (Some(format), ..) | (None, Some(format), _) => Some(format),
            (None, None, Some(Format::Parquet)) => {
                return Err(Error::input("the file does not start as Parquet does")
                    .help(format!("name its real format with --format; or {COPY_AGAIN}")));
            }
            // Many systems export delimited text under the name of a workbook.
            (None, None, Some(Format::Excel)) => None,
            (None, None, by_name) => by_name,
        };
        // Only Parquet can be read in part.
        if format != Some(Format::Parquet) {
            origin.fetch_all()?;
        }
        Ok(Opened::Table(match format {
            Some(Format::Parquet) => {
                Box::new(crate::parquet::Parquet::open(origin.unpacked(scratch)?)?) as Box<dyn Dataset>
            }
            Some(Format::Arrow) => Box::new(crate::ipc::Ipc::open(origin.unpacked(scratch)?)?),
            Some(Format::Excel) => {
                Box::new(crate::workbook::Sheet::open(origin.unpacked(scratch)?, options, scratch)?)
            }
            _ => return open_text(Text::open(origin, options)?, format, options, scratch),
        }))
    })
}

fn open_text(text: Text, format: Option<Format>, options: &FileOptions, scratch: &Scratch) -> Result<Opened> {
    let head = text.head(256)?;
    let marks: Vec<_> = head.iter().filter(|byte| !byte.is_ascii_whitespace()).take(2).copied().collect();
    if format == Some(Format::Json)
        || (format.is_none() && matches!(marks[..], [b'{', b'"' | b'}'] | [b'[', b'{' | b']']))
    {
        return Ok(Opened::Table(Box::new(crate::json::Json::open(text, scratch)?)));
    }
    let start = head.trim_ascii_start().to_ascii_lowercase();
    if options.format.is_none()
        && ["<?xml", "<html", "<!doctype", "<table"].iter().any(|markup| start.starts_with(markup.as_bytes()))
    {
        return Err(Error::input("the file is HTML or XML, which tieout does not read")
            .help("save it as .xlsx or CSV; if it was downloaded, it may be an error page"));
    }
    Ok(Opened::Delimited(Delimited { text, expect_tabs: format == Some(Format::Tsv) }))
}

fn by_signature(head: &[u8], path: &Path) -> Result<Option<Format>> {
    let unsupported = |what: &str, help: &str| {
        Err(Error::input(format!("the file is {what}, which tieout does not read")).help(help))
    };
    let pipe = |command: &str| format!("pass it through a pipe: <({command} FILE)");
    match head {
        [b'P', b'A', b'R', b'1', next, ..]
            if !next.is_ascii_graphic() || extension(path).is_some_and(|ending| ending == "parquet") =>
        {
            Ok(Some(Format::Parquet))
        }
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xFF, 0xFF, 0xFF, 0xFF, ..] => Ok(Some(Format::Arrow)),
        [b'P', b'K', 3, 4, ..] if extension(path).is_some_and(|ending| ending == "zip") => {
            unsupported("a zip archive", &pipe("unzip -p"))
        }
        [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..] => Ok(Some(Format::Excel)),
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => unsupported("compressed with bzip2", &pipe("bzcat")),
        [0xFD, b'7', b'z', b'X', b'Z', ..] => unsupported("compressed with xz", &pipe("xzcat")),
        [b'P', b'A', b'R', b'E', 0..0x20 | 0x7F.., ..] if Format::of_path(path) == Some(Format::Parquet) => {
            unsupported("encrypted Parquet", "decrypt it first")
        }
        [b'F', b'E', b'A', b'1', ..] if Format::of_path(path) == Some(Format::Arrow) => {
            unsupported("Feather version 1", "save it as version 2")
        }
        [b'O', b'b', b'j', 1, ..] => unsupported("Avro", "convert it to Parquet"),
        _ => Ok(None),
    }
}
