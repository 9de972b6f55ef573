//! The five files: where they go, and writing them so that all appear or none.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, Schema, SchemaRef};
use tieout_core::{Control, Error, Result};
use tieout_files::{Files, Layout, Staged, TableWriter, is_among};

use super::columns::Columns;
use super::row::{Field, Row};
use super::settings::Settings;
use super::style::Style;
use super::{NEW, OLD};

/// What each file gathers before it writes.
const BUFFER_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Insert,
    Delete,
    Same,
    ChgOld,
    ChgNew,
}

impl Kind {
    pub(super) const ALL: [Self; 5] = [Self::Insert, Self::Delete, Self::Same, Self::ChgOld, Self::ChgNew];

    pub(super) fn name(self) -> &'static str {
        ["insert", "delete", "same", "chgold", "chgnew"][self as usize]
    }

    /// The input that its rows come from.
    pub(super) fn side(self) -> usize {
        if matches!(self, Self::Insert | Self::ChgNew) { NEW } else { OLD }
    }
}

/// Where the files go.
pub(super) struct Destination {
    folder: PathBuf,
    /// For each kind of row, its file if it is to be written.
    paths: [Option<PathBuf>; 5],
    /// An earlier run's `.same`, which would be mistaken for this run's.
    obsolete: Option<PathBuf>,
    /// `None` for delimited text.
    layout: Option<Layout>,
    has_header: bool,
}

impl Destination {
    pub(super) fn new(settings: &Settings, files: &[Files; 2]) -> Result<Self> {
        let (beside, name) = folder_and_name(files[NEW].root());
        let folder = settings.path("out_dir").cloned().unwrap_or(beside);
        let (layout, extension) = match settings.text("out_format") {
            Some("parquet") => (Some(Layout::Parquet), ".parquet"),
            Some("jsonl") => (Some(Layout::JsonLines), ".jsonl"),
            _ => (None, ""),
        };
        let mut paths = Kind::ALL.map(|kind| {
            let mut name = name.clone();
            name.push(format!(".{}{extension}", kind.name()));
            (!settings.is_on("dry_run")).then(|| folder.join(name))
        });
        let is_input = |path: &Path| is_among(path, files.iter().flat_map(Files::paths));
        let obsolete =
            paths[Kind::Same as usize].take_if(|_| settings.is_on("no_same")).filter(|path| !is_input(path));
        for path in paths.iter().flatten() {
            let refuse = |cause: &str| {
                Err(Error::usage(cause).at(path.display()).help("move it, or choose another --out-dir"))
            };
            if is_input(path) {
                return refuse("an output would overwrite an input");
            }
            if path.exists() && !path.is_file() {
                return refuse("something other than a plain file has an output's name");
            }
        }
        Ok(Self { folder, paths, obsolete, layout, has_header: settings.is_on("out_header") })
    }
}

/// A pipe has no folder of its own, so its files go to the working directory.
fn folder_and_name(new: &Path) -> (PathBuf, OsString) {
    if new == Path::new("-") {
        return (PathBuf::new(), "stdin".into());
    }
    let whole = new.file_name().is_none().then(|| Path::new(".").join(new).canonicalize().ok()).flatten();
    let new = whole.as_deref().unwrap_or(new);
    let folder = new.parent().filter(|_| new.is_file() || new.is_dir());
    (folder.map(Path::to_owned).unwrap_or_default(), new.file_name().unwrap_or("new".as_ref()).to_owned())
}

pub(super) struct Outputs {
    files: [Option<Output>; 5],
    destination: Destination,
    style: Style,
}

struct Output {
    writer: Writer,
    staged: Staged,
}

enum Writer {
    Delimited { file: File, buffer: Vec<u8> },
    Table { writer: TableWriter, schema: SchemaRef, builders: Vec<StringBuilder>, bytes: usize },
}

impl Outputs {
    pub(super) fn create(destination: Destination, style: &Style, columns: &Columns) -> Result<Self> {
        let mut files: [Option<Output>; 5] = Default::default();
        for (kind, path) in Kind::ALL.into_iter().zip(&destination.paths) {
            let Some(path) = path else { continue };
            fs::create_dir_all(&destination.folder).map_err(|error| {
                Error::io("create the output folder", &error)
                    .at(destination.folder.display())
                    .help("choose another with --out-dir")
            })?;
            let (staged, file) = Staged::create(path)?;
            let writer = match destination.layout {
                None => {
                    let (mut buffer, names) = (Vec::new(), columns.header(kind.side()));
                    if destination.has_header && !names.is_empty() {
                        style.write_fields(names.iter().map(|name| Field::Text(name)), &mut buffer)?;
                    }
                    Writer::Delimited { file, buffer }
                }
                Some(layout) => {
                    let names = columns.unique_header(kind.side());
                    let builders = names.iter().map(|_| StringBuilder::with_capacity(0, 0)).collect();
                    let fields: Vec<_> = names
                        .into_iter()
                        .map(|name| arrow_schema::Field::new(name, DataType::Utf8, true))
                        .collect();
                    let schema = Arc::new(Schema::new(fields));
                    let writer =
                        TableWriter::new(file, layout, &schema).map_err(|error| staged.failed(&error))?;
                    Writer::Table { writer, schema, builders, bytes: 0 }
                }
            };
            files[kind as usize] = Some(Output { writer, staged });
        }
        Ok(Self { files, destination, style: style.clone() })
    }

    #[inline]
    pub(super) fn write(&mut self, kind: Kind, row: Row<'_>) -> Result<()> {
        let Some(output) = &mut self.files[kind as usize] else { return Ok(()) };
        let gathered = match &mut output.writer {
            Writer::Delimited { buffer, .. } => self.style.write_row(row, buffer).map(|()| buffer.len()),
            Writer::Table { builders, bytes, .. } => append(row, builders).map(|more| {
                *bytes += more;
                *bytes
            }),
        };
        let gathered = gathered.map_err(|error| error.at(format!("a row for .{}", kind.name())))?;
        if gathered < BUFFER_BYTES { Ok(()) } else { output.flush() }
    }

    /// Puts the files in place, and returns their paths.
    pub(super) fn commit(self, control: &Control) -> Result<Vec<PathBuf>> {
        let finished = self.files.into_iter().flatten().map(Output::finish).collect::<Result<_>>()?;
        Staged::commit(finished, self.destination.obsolete.as_deref(), control)?;
        Ok(self.destination.paths.into_iter().flatten().collect())
    }
}

impl Output {
    fn flush(&mut self) -> Result<()> {
        match &mut self.writer {
            Writer::Delimited { file, buffer } => file.write_all(buffer).map(|()| buffer.clear()),
            Writer::Table { bytes: 0, .. } => Ok(()),
            Writer::Table { writer, schema, builders, bytes } => {
                *bytes = 0;
                let columns =
                    builders.iter_mut().map(|builder| Arc::new(builder.finish()) as ArrayRef).collect();
                RecordBatch::try_new(Arc::clone(schema), columns)
                    .map_err(std::io::Error::other)
                    .and_then(|rows| writer.append(&rows))
            }
        }
        .map_err(|error| self.staged.failed(&error))
    }

    fn finish(mut self) -> Result<Staged> {
        self.flush()?;
        if let Writer::Table { writer, .. } = self.writer {
            writer.finish().map_err(|error| self.staged.failed(&error))?;
        }
        Ok(self.staged)
    }
}

/// Returns about how many bytes the row takes.
fn append(row: Row<'_>, builders: &mut [StringBuilder]) -> Result<usize> {
    let mut bytes = 0;
    for (field, builder) in row.fields().zip(builders) {
        let text = std::str::from_utf8(field.bytes()).map_err(|_| {
            Error::input("a field is not UTF-8, which this output format needs")
                .found(&String::from_utf8_lossy(field.bytes()))
                .help("name the inputs' encoding, such as --encoding windows-1252")
        })?;
        builder.append_option((!matches!(field, Field::Null)).then_some(text));
        bytes += text.len() + size_of::<i32>();
    }
    Ok(bytes)
}
