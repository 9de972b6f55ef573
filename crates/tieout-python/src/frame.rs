//! A table in memory as a dataset. Arrow's buffers are read where they lie, by many threads.

use std::sync::Arc;

use arrow_array::{ArrayRef, NullArray, RecordBatch, RecordBatchOptions};
use arrow_schema::{ArrowError, DataType, Field, Schema};
use pyo3::prelude::*;
use pyo3::types::PyList;
use tieout_core::data::{Cells, Column, Dataset, Emit, Encoded, Facts, Part, Parts, Selection, Storage};
use tieout_core::{Error, Finding, Result};
use tieout_files::batches;

use crate::errors::raise;
use crate::stream::Stream;
use crate::values::cells_of;

/// Enough parts to keep every thread busy, and few enough to cost nothing.
const PART_ROWS: usize = 1 << 15;
/// Sizes are only for progress.
const CELL_BYTES: u64 = 8;

/// A column that Arrow would not hold exactly: its position, its name and its values.
pub(crate) type Objects<'py> = (usize, String, Bound<'py, PyList>);

pub(crate) struct Frame {
    name: String,
    columns: Vec<Column>,
    findings: Vec<Finding>,
    /// With NULLs in the place of each column of objects.
    batches: Vec<RecordBatch>,
    /// For each column of objects, the cells of all rows.
    objects: Vec<Option<Result<Cells>>>,
}

impl Frame {
    /// `objects` are in the order of their positions. `stream` has all other columns, if there are any.
    pub(crate) fn new(
        py: Python<'_>,
        name: String,
        stream: Option<Stream>,
        objects: &[Objects<'_>],
        mut findings: Vec<Finding>,
    ) -> PyResult<Self> {
        let mut fields = stream.as_ref().map_or_else(Vec::new, |stream| stream.schema().fields().to_vec());
        for (position, name, _) in objects {
            fields.insert(*position, Arc::new(Field::new(name, DataType::Null, true)));
        }
        let schema = Arc::new(Schema::new(fields));
        let widened = |rows: usize, mut arrays: Vec<ArrayRef>| {
            objects
                .iter()
                .for_each(|(position, ..)| arrays.insert(*position, Arc::new(NullArray::new(rows))));
            let options = RecordBatchOptions::new().with_row_count(Some(rows));
            RecordBatch::try_new_with_options(Arc::clone(&schema), arrays, &options)
        };
        let batches: Result<Vec<_>, _> = match stream {
            Some(stream) => stream
                .collect(py)?
                .iter()
                .map(|rows| widened(rows.num_rows(), rows.columns().to_vec()))
                .collect(),
            None => objects.iter().take(1).map(|(.., values)| widened(values.len(), Vec::new())).collect(),
        };
        let batches = batches.map_err(|error| raise(misshapen(error).at(&name)))?;
        let mut columns = batches::columns(&schema, &mut findings).map_err(raise)?;
        let mut cells = vec![None; columns.len()];
        for (position, _, values) in objects {
            cells[*position] = Some(cells_of(values, &mut columns[*position])?);
        }
        Ok(Self { name, columns, findings, batches, objects: cells })
    }
}

fn misshapen(error: ArrowError) -> Error {
    Error::input(format!("the columns do not make a table: {error}"))
}

impl Dataset for Frame {
    fn name(&self) -> &str {
        &self.name
    }

    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn scan(&self, columns: &[usize]) -> Result<Parts<'_>> {
        let objects = columns.iter().enumerate().filter_map(|(place, &column)| {
            Some(self.objects[column].as_ref()?.as_ref().map(|cells| (place, cells)).map_err(Error::clone))
        });
        let objects = objects.collect::<Result<Arc<[_]>>>()?;
        let batches = self.batches.iter().map(|batch| batch.project(columns).map_err(misshapen));
        let slices = batches.collect::<Result<Vec<_>>>()?.into_iter().flat_map(|batch| {
            let starts = (0..batch.num_rows()).step_by(PART_ROWS);
            starts.map(move |start| batch.slice(start, PART_ROWS.min(batch.num_rows() - start)))
        });
        Ok(Box::new(slices.scan(0, move |next, rows| {
            let first = std::mem::replace(next, *next + rows.num_rows());
            Some(Ok(Box::new(Slice { rows, first, objects: Arc::clone(&objects) }) as Box<dyn Part>))
        })))
    }

    fn weight(&self) -> u64 {
        self.batches.iter().map(|batch| batch.num_rows() as u64 * CELL_BYTES).sum()
    }

    fn facts(&self) -> Facts {
        Facts { findings: self.findings.clone(), ..Facts::default() }
    }

    fn storage(&self) -> Storage {
        Storage::new("arrow", 0)
    }
}

struct Slice<'a> {
    rows: RecordBatch,
    /// The number of its first row in the frame.
    first: usize,
    /// Each with its place in a batch.
    objects: Arc<[(usize, &'a Cells)]>,
}

impl Part for Slice<'_> {
    fn weight(&self) -> u64 {
        self.rows.num_rows() as u64 * CELL_BYTES
    }

    fn read(self: Box<Self>, selection: Option<&Selection>, emit: &mut Emit<'_>) -> Result<()> {
        if self.objects.is_empty() {
            return batches::read(&self.rows, selection, emit);
        }
        let mut selected =
            (0..self.rows.num_rows()).filter(|&row| selection.is_none_or(|bits| bits.value(row)));
        batches::read(&self.rows, selection, &mut |mut batch| {
            let rows: Vec<_> = selected.by_ref().take(batch.rows).collect();
            for &(place, all) in &*self.objects {
                let mut cells = Encoded::default();
                rows.iter().for_each(|row| cells.push(all.get(self.first + row)));
                batch.columns[place] = Cells::Encoded(cells);
            }
            emit(batch)
        })
    }
}
