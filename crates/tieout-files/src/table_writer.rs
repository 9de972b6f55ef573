//! Writes batches of nullable text as delimited text, JSON Lines or Parquet.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use tieout_core::words::without_formula;

/// Encoded rows that the Parquet writer may hold before it starts a new row group.
const ROW_GROUP_BYTES: usize = 16 << 20;

pub struct TableWriter(Writer);

#[derive(Debug, Clone, Copy)]
pub enum Layout {
    /// For people and their spreadsheets: formulas are neutralised.
    Delimited(u8),
    JsonLines,
    Parquet,
}

enum Writer {
    Delimited(Box<::csv::Writer<File>>),
    JsonLines(BufWriter<File>),
    Parquet(Box<ArrowWriter<File>>),
}

impl TableWriter {
    pub fn new(file: File, layout: Layout, schema: &SchemaRef) -> io::Result<Self> {
        Ok(Self(match layout {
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
                    ArrowWriter::try_new(file, schema.clone(), Some(properties)).map_err(unwrapped)?,
                ))
            }
        }))
    }

    pub fn finish(self) -> io::Result<()> {
        match self.0 {
            Writer::Delimited(mut writer) => writer.flush(),
            Writer::JsonLines(mut writer) => writer.flush(),
            Writer::Parquet(writer) => writer.close().map(drop).map_err(unwrapped),
        }
    }

    pub fn append(&mut self, rows: &RecordBatch) -> io::Result<()> {
        let mut columns: Vec<_> =
            rows.columns().iter().map(|column| column.as_string::<i32>().iter()).collect();
        match &mut self.0 {
            Writer::Delimited(writer) => (0..rows.num_rows()).try_for_each(|_| {
                write_record(
                    writer,
                    columns.iter_mut().map(|column| column.next().flatten().unwrap_or_default()),
                )
            }),
            Writer::JsonLines(writer) => (0..rows.num_rows()).try_for_each(|_| {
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
            Writer::Parquet(writer) => writer
                .write(rows)
                .and_then(|()| if writer.memory_size() > ROW_GROUP_BYTES { writer.flush() } else { Ok(()) })
                .map_err(unwrapped),
        }
    }
}

/// The system's own error, where that is what stopped the writer.
fn unwrapped(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(inner) => io::Error::other(inner),
        error => io::Error::other(error),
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
