//! The file of differing rows. It appears whole or not at all, and never in place of an input.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use same_file::Handle;
use tieout_core::words::without_formula;
use tieout_core::{Error, Export, Result};

/// Encoded rows that the Parquet writer may hold before it starts a new row group.
const ROW_GROUP_BYTES: usize = 16 << 20;

pub struct Output {
    path: PathBuf,
    layout: Layout,
    /// Beside `path`, and removed when dropped.
    unfinished: Option<tempfile::NamedTempFile>,
    writer: Option<Writer>,
}

#[derive(Clone, Copy)]
enum Layout {
    Delimited(u8),
    JsonLines,
    Parquet,
}

enum Writer {
    Delimited(Box<::csv::Writer<File>>),
    JsonLines(BufWriter<File>),
    Parquet(Box<ArrowWriter<File>>),
}

impl Output {
    /// Checks the destination. Nothing is written until the first rows are due.
    pub fn new<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        let refuse = |cause: &str, help: &str| Err(Error::usage(cause).at(path.display()).help(help));
        let layout = match path
            .extension()
            .map(|extension| extension.to_string_lossy().to_ascii_lowercase())
            .as_deref()
        {
            Some("csv") => Layout::Delimited(b','),
            Some("tsv") => Layout::Delimited(b'\t'),
            Some("jsonl" | "ndjson") => Layout::JsonLines,
            Some("parquet") => Layout::Parquet,
            _ => {
                return refuse(
                    "the output's name does not say its format",
                    "end --output with .csv, .tsv, .jsonl or .parquet",
                );
            }
        };
        if path.exists() && !path.is_file() {
            return refuse("the output is not a plain file", "give --output the name of a file");
        }
        if let Ok(output) = Handle::from_path(path) {
            // Opening a pipe only to look at it would disturb its writer.
            let handle = |input: &PathBuf| {
                if input == Path::new("-") {
                    Handle::stdin().ok()
                } else {
                    input.is_file().then(|| Handle::from_path(input).ok())?
                }
            };
            if inputs.into_iter().filter_map(handle).any(|input| input == output) {
                return refuse("the output would overwrite an input", "give --output another name");
            }
        }
        // Through a link, replace the file that it leads to.
        let output = Self {
            path: path.canonicalize().unwrap_or_else(|_| path.to_owned()),
            layout,
            unfinished: None,
            writer: None,
        };
        tempfile::tempfile_in(output.folder()).map_err(|error| output.failed(&error))?;
        Ok(output)
    }

    /// Puts the finished file in place.
    pub fn commit(mut self) -> Result<()> {
        let flushed = match self.writer.take() {
            Some(Writer::Delimited(mut writer)) => writer.flush(),
            Some(Writer::JsonLines(mut writer)) => writer.flush(),
            Some(Writer::Parquet(writer)) => writer.close().map(drop).map_err(io::Error::other),
            None => Ok(()),
        };
        let Some(file) = self.unfinished.take() else { return Ok(()) };
        flushed
            .and_then(|()| file.as_file().sync_all())
            .and_then(|()| Ok(file.persist(&self.path).map(drop)?))
            .map_err(|error| self.failed(&error))
    }

    fn folder(&self) -> &Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    fn failed(&self, error: &io::Error) -> Error {
        Error::io("write the output", error)
            .at(self.path.display())
            .help("check that its folder exists, can be written to, and has room")
    }

    fn start(&mut self, schema: &SchemaRef) -> io::Result<()> {
        let mut builder = tempfile::Builder::new();
        // As for any new file, the umask decides; a file that is replaced passes on its own.
        #[cfg(unix)]
        builder.permissions(
            self.path
                .metadata()
                .map_or(std::os::unix::fs::PermissionsExt::from_mode(0o666), |old| old.permissions()),
        );
        let file = self
            .unfinished
            .insert(builder.prefix(".tieout-").tempfile_in(self.folder())?)
            .as_file()
            .try_clone()?;
        self.writer = Some(match self.layout {
            Layout::Delimited(delimiter) => {
                let mut writer = ::csv::WriterBuilder::new().delimiter(delimiter).from_writer(file);
                write_record(&mut writer, schema.fields().iter().map(|field| field.name().as_str()))?;
                Writer::Delimited(Box::new(writer))
            }
            Layout::JsonLines => Writer::JsonLines(BufWriter::new(file)),
            Layout::Parquet => {
                let properties = WriterProperties::builder()
                    .set_compression(Compression::SNAPPY)
                    .set_dictionary_enabled(false)
                    .build();
                Writer::Parquet(Box::new(
                    ArrowWriter::try_new(file, schema.clone(), Some(properties)).map_err(io::Error::other)?,
                ))
            }
        });
        Ok(())
    }

    fn append(&mut self, rows: &RecordBatch) -> io::Result<()> {
        let mut columns: Vec<_> =
            rows.columns().iter().map(|column| column.as_string::<i32>().iter()).collect();
        match &mut self.writer {
            Some(Writer::Delimited(writer)) => (0..rows.num_rows()).try_for_each(|_| {
                write_record(
                    writer,
                    columns.iter_mut().map(|column| column.next().flatten().unwrap_or_default()),
                )
            }),
            Some(Writer::JsonLines(writer)) => (0..rows.num_rows()).try_for_each(|_| {
                for (position, (field, column)) in
                    rows.schema_ref().fields().iter().zip(&mut columns).enumerate()
                {
                    writer.write_all(if position == 0 { b"{" } else { b"," })?;
                    serde_json::to_writer(&mut *writer, field.name())?;
                    writer.write_all(b":")?;
                    serde_json::to_writer(&mut *writer, &column.next().flatten())?;
                }
                writer.write_all(b"}\n")
            }),
            Some(Writer::Parquet(writer)) => writer
                .write(rows)
                .and_then(|()| if writer.memory_size() > ROW_GROUP_BYTES { writer.flush() } else { Ok(()) })
                .map_err(io::Error::other),
            None => Ok(()),
        }
    }
}

fn write_record<'a>(
    writer: &mut ::csv::Writer<File>,
    fields: impl Iterator<Item = &'a str>,
) -> io::Result<()> {
    for field in fields {
        writer.write_field(without_formula(field).as_bytes())?;
    }
    Ok(writer.write_record(None::<&[u8]>)?)
}

impl Export for Output {
    fn begin(&mut self, schema: &SchemaRef) -> Result<()> {
        self.start(schema).map_err(|error| self.failed(&error))
    }

    fn write(&mut self, rows: &RecordBatch) -> Result<()> {
        self.append(rows).map_err(|error| self.failed(&error))
    }
}
