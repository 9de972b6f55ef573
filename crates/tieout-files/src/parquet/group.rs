//! One row group. Arrow's reader decodes each column that there is no quicker way to read.

use std::collections::BTreeMap;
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
        let mut reader = self.reader(&roots);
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
                cells.insert(root, self.read_apart(root, column, first, rows)?);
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

    /// It gives columns in the file's order. Every reader of this row group has the same size of batch.
    fn reader(&self, roots: &[usize]) -> ParquetRecordBatchReaderBuilder<Source> {
        let (metadata, group) = (&self.file.metadata, self.group());
        let row_bytes =
            group.total_byte_size() as u64 / group.num_rows().max(1) as u64 + 16 * self.columns.len() as u64;
        ParquetRecordBatchReaderBuilder::new_with_metadata(self.source.clone(), metadata.clone())
            .with_row_groups(vec![self.index])
            .with_projection(ProjectionMask::roots(metadata.parquet_schema(), roots.iter().copied()))
            .with_batch_size((BATCH_BYTES / row_bytes.max(1)).clamp(1, BATCH_ROWS) as usize)
    }

    /// The column's next `rows`, after the `first` that were read.
    fn read_apart(&self, root: usize, column: &mut Apart, first: usize, rows: usize) -> Result<Cells> {
        match column {
            Apart::Picked(array) => self.convert(root, &array.slice(first, rows)),
            Apart::Coded(codes) => {
                if let Some(cells) = codes.read(rows) {
                    return Ok(cells);
                }
                let reader = self.reader(&[root]).with_offset(first).build();
                *column = Apart::Resumed(reader.map_err(|error| self.broken(error))?);
                self.read_apart(root, column, first, rows)
            }
            Apart::Resumed(reader) => match reader.next().transpose().map_err(|error| self.broken(error))? {
                Some(batch) if batch.num_rows() == rows => self.convert(root, batch.column(0)),
                _ => Err(self.broken("its columns are not of one length")),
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
