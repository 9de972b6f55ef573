//! The file of differing rows. It appears whole or not at all, and never in place of an input.

use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use tieout_core::{Control, Error, Export, Result};

use crate::staged::{Staged, is_among};
use crate::table_writer::{Layout, TableWriter};

pub struct Output {
    path: PathBuf,
    layout: Layout,
    begun: Option<(TableWriter, Staged)>,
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
        if is_among(path, inputs) {
            return refuse("the output would overwrite an input", "give --output another name");
        }
        Staged::probe(path)?;
        Ok(Self { path: path.to_owned(), layout, begun: None })
    }

    /// Puts the finished file in place.
    pub fn commit(self) -> Result<()> {
        let Some((writer, staged)) = self.begun else { return Ok(()) };
        writer.finish().map_err(|error| staged.failed(&error))?;
        Staged::commit(vec![staged], None, &Control::default())
    }
}

impl Export for Output {
    fn begin(&mut self, schema: &SchemaRef) -> Result<()> {
        let (staged, file) = Staged::create(&self.path)?;
        let writer = TableWriter::new(file, self.layout, schema).map_err(|error| staged.failed(&error))?;
        self.begun = Some((writer, staged));
        Ok(())
    }

    fn write(&mut self, rows: &RecordBatch) -> Result<()> {
        let Some((writer, staged)) = &mut self.begun else { return Ok(()) };
        writer.append(rows).map_err(|error| staged.failed(&error))
    }
}
