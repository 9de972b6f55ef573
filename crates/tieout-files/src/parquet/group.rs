//! One row group. Arrow's reader decodes each column that there is no quicker way to read.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder, RowSelection};
use parquet::file::metadata::RowGroupMetaData;
use tieout_core::data::{Batch, Cells, Dataset, Emit, Part, Selection};
use tieout_core::{Error, Result};

use super::ahead::Window;
use super::codes::Codes;
use super::source::Source;
use super::{Parquet, broken, sparse};

/// The reader has a cost per batch and column, so its batches are larger than the others'.
const BATCH_ROWS: u64 = 4096;
const BATCH_BYTES: u64 = 4 << 20;
const UNEVEN: &str = "its columns are not of one length";

pub(super) struct RowGroup<'a> {
    pub file: &'a Parquet,
    pub source: Source,
    pub index: usize,
    pub window: Option<Arc<Window>>,
    pub columns: Arc<[usize]>,
}

/// A column that is read apart from the others.
enum Apart {
    /// Its selected rows.
    Picked(ArrayRef),
    Coded(Codes),
    /// Its writer gave up on a dictionary.
    Resumed(ParquetRecordBatchReader),
}

impl Apart {
    fn has_more(&mut self) -> bool {
        if let Self::Resumed(reader) = self { reader.next().is_some() } else { false }
    }
}

impl Part for RowGroup<'_> {
    fn weight(&self) -> u64 {
        self.group().compressed_size() as u64
    }

    fn read(self: Box<Self>, selection: Option<&Selection>, emit: &mut Emit<'_>) -> Result<()> {
        self.window.iter().try_for_each(|window| window.fetch(&self.file.origin))?;
        let mut roots = self.columns.to_vec();
        roots.sort_unstable();
        let mut apart = self.set_apart(&roots, selection);
        roots.retain(|root| !apart.contains_key(root));
        let batch_rows = self.batch_rows(&apart);
        let mut reader = self.reader(&roots, batch_rows);
        if let Some(selection) = selection {
            reader = reader.with_row_selection(RowSelection::from_filters(&[BooleanArray::new(
                selection.clone(),
                None,
            )]));
        }
        let expected = selection.map_or(self.group().num_rows() as usize, Selection::count_set_bits);
        // Selected text may point into pages that are mostly other rows.
        let is_cut = selection.is_some() && !roots.is_empty();
        let row_bytes = if is_cut { self.group().total_byte_size() as usize / expected.max(1) } else { 0 };
        let mut first = 0;
        for batch in reader.build().map_err(|error| self.broken(error))? {
            let batch = batch.map_err(|error| self.broken(error))?;
            let (rows, mut cells) = (batch.num_rows(), BTreeMap::new());
            for (&root, column) in &mut apart {
                cells.insert(root, self.read_apart(root, column, first..first + rows, batch_rows)?);
            }
            let column = |&root: &usize| match cells.get(&root) {
                Some(cells) => Ok(cells.clone()),
                None => self.convert(root, batch.column(roots.partition_point(|&other| other < root))),
            };
            let columns = self.columns.iter().map(column).collect::<Result<_>>()?;
            if emit(Batch { rows, columns }.cut_from(rows.saturating_mul(row_bytes)))?.is_break() {
                return Ok(());
            }
            first += rows;
        }
        // Unread rows must never pass for missing ones.
        if apart.values_mut().any(|column| column.has_more()) {
            return Err(self.broken(UNEVEN));
        }
        if first == expected {
            Ok(())
        } else {
            Err(self.broken(format!("it holds {first} rows where it promises {expected}")))
        }
    }
}

impl RowGroup<'_> {
    fn group(&self) -> &RowGroupMetaData {
        &self.file.row_groups()[self.index]
    }

    fn set_apart(&self, roots: &[usize], selection: Option<&Selection>) -> BTreeMap<usize, Apart> {
        let (source, metadata, group) = (&self.source, &self.file.metadata, self.group());
        if let Some(selection) = selection {
            let picked = sparse::read(source, metadata, group, roots, selection).unwrap_or_default();
            return picked.into_iter().map(|(root, array)| (root, Apart::Picked(array))).collect();
        }
        let coded =
            Codes::of_each(source, metadata, group, roots, |root, array| self.convert(root, array).ok());
        coded.into_iter().map(|(root, codes)| (root, Apart::Coded(codes))).collect()
    }

    fn batch_rows(&self, apart: &BTreeMap<usize, Apart>) -> usize {
        let stored = self.group().total_byte_size() as u64 / self.group().num_rows().max(1) as u64;
        // A dictionary's values take no room in each row, until rows are written out.
        let coded =
            apart.values().map(|column| if let Apart::Coded(codes) = column { codes.longest } else { 0 });
        let row_bytes = stored + (16 * self.columns.len() + coded.sum::<usize>()) as u64;
        (BATCH_BYTES / row_bytes.max(1)).clamp(1, BATCH_ROWS) as usize
    }

    /// It gives columns in the file's order.
    fn reader(&self, roots: &[usize], batch_rows: usize) -> ParquetRecordBatchReaderBuilder<Source> {
        let metadata = &self.file.metadata;
        ParquetRecordBatchReaderBuilder::new_with_metadata(self.source.clone(), metadata.clone())
            .with_row_groups(vec![self.index])
            .with_projection(ProjectionMask::roots(metadata.parquet_schema(), roots.iter().copied()))
            .with_batch_size(batch_rows)
    }

    /// The column's next batch.
    fn read_apart(
        &self,
        root: usize,
        column: &mut Apart,
        rows: Range<usize>,
        batch_rows: usize,
    ) -> Result<Cells> {
        match column {
            Apart::Picked(array) => self.convert(root, &array.slice(rows.start, rows.len())),
            Apart::Coded(codes) => {
                if let Some(cells) = codes.read(rows.len()) {
                    return Ok(cells);
                }
                // The rows before are read again and not skipped, in case the fault lies among them.
                let mut reader =
                    self.reader(&[root], batch_rows).build().map_err(|error| self.broken(error))?;
                let mut before = reader.by_ref().take(rows.start / batch_rows);
                before.try_for_each(|batch| batch.map(drop)).map_err(|error| self.broken(error))?;
                *column = Apart::Resumed(reader);
                self.read_apart(root, column, rows, batch_rows)
            }
            Apart::Resumed(reader) => match reader.next().transpose().map_err(|error| self.broken(error))? {
                Some(batch) if batch.num_rows() == rows.len() => self.convert(root, batch.column(0)),
                _ => Err(self.broken(UNEVEN)),
            },
        }
    }

    fn convert(&self, root: usize, array: &ArrayRef) -> Result<Cells> {
        let mut leaves = self.file.leaves[root].iter();
        Cells::from_arrow_with(array, &mut |leaf| leaves.next()?.as_ref()?.read(leaf))
    }

    fn broken(&self, error: impl std::fmt::Display) -> Error {
        broken(error).at(format!("{}, row group {}", self.file.name(), self.index + 1))
    }
}
