//! Takes a flat column's pages apart, and has Arrow's reader say what plain values mean.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReader, RowGroups};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::Result;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::ChunkReader;
use parquet::file::serialized_reader::SerializedPageReader;

use super::hybrid::Hybrid;

/// A column's part of a row group, with one value or NULL for each row.
pub(super) struct Flat<'a> {
    pub root: usize,
    pub leaf: usize,
    pub chunk: &'a ColumnChunkMetaData,
    pub is_optional: bool,
}

impl<'a> Flat<'a> {
    /// Those among `roots`, which ascend. Booleans are left out, since their plain values are not whole bytes.
    pub(super) fn among(group: &'a RowGroupMetaData, roots: &'a [usize]) -> impl Iterator<Item = Self> {
        group.columns().iter().enumerate().filter_map(|(leaf, chunk)| {
            let (schema, column) = (group.schema_descr(), chunk.column_descr());
            let root = schema.get_column_root_idx(leaf);
            let is_flat = schema.get_column_root(leaf).is_primitive() && column.max_rep_level() == 0;
            let is_sound =
                chunk.num_values() == group.num_rows() && column.physical_type() != Physical::BOOLEAN;
            let is_optional = column.max_def_level() > 0;
            (is_flat && is_sound && roots.binary_search(&root).is_ok()).then_some(Self {
                root,
                leaf,
                chunk,
                is_optional,
            })
        })
    }

    pub(super) fn pages(&self, source: &(impl ChunkReader + Clone + 'static)) -> Option<Box<dyn PageReader>> {
        let pages = SerializedPageReader::new(
            Arc::new(source.clone()),
            self.chunk,
            self.chunk.num_values() as usize,
            None,
        );
        Some(Box::new(pages.ok()?))
    }
}

/// Which of a data page's rows are not NULL, unless all are, and its values.
pub(super) fn split(page: &Page, is_optional: bool) -> Option<(Option<BooleanBuffer>, Bytes)> {
    let bytes = page.buffer();
    let levels = match *page {
        Page::DataPage { .. } if !is_optional => 0..0,
        Page::DataPage { def_level_encoding: Encoding::RLE, .. } => {
            4..4 + u32::from_le_bytes(*bytes.first_chunk()?) as usize
        }
        Page::DataPageV2 { rep_levels_byte_len: 0, def_levels_byte_len: length, .. } => 0..length as usize,
        _ => return None,
    };
    let values = (levels.end <= bytes.len()).then(|| bytes.slice(levels.end..))?;
    if !is_optional {
        return Some((None, values));
    }
    let present = Hybrid::new(bytes.slice(levels), 1)?.into_bits(page.num_values() as usize)?;
    let nulls = present.len() - present.count_set_bits();
    match *page {
        Page::DataPageV2 { num_nulls, .. } if num_nulls as usize != nulls => None,
        _ => Some(((nulls > 0).then_some(present), values)),
    }
}

/// Takes a length and that many bytes off the front, and returns both.
#[inline]
pub(super) fn take_stated<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    bytes.split_off(..4 + u32::from_le_bytes(*bytes.first_chunk()?) as usize)
}

/// A page of plain `values`, for the rows that are `present`.
pub(super) fn plain(present: &BooleanBuffer, is_optional: bool, values: &[u8]) -> Page {
    let mut buf = Vec::new();
    if is_optional {
        // Each byte of levels is a bit-packed run of its own.
        let levels = &present.values()[..present.len().div_ceil(8)];
        buf.extend((2 * levels.len() as u32).to_le_bytes());
        buf.extend(levels.iter().flat_map(|&byte| [0b11, byte]));
    }
    buf.extend_from_slice(values);
    Page::DataPage {
        buf: buf.into(),
        num_values: present.len() as u32,
        encoding: Encoding::PLAIN,
        def_level_encoding: Encoding::RLE,
        rep_level_encoding: Encoding::RLE,
        statistics: None,
    }
}

/// Reads one page for each of some leaves, in their order. All have the same number of rows.
pub(super) fn decode(
    metadata: &ArrowReaderMetadata,
    group: &RowGroupMetaData,
    pages: BTreeMap<usize, Page>,
) -> Option<Vec<ArrayRef>> {
    let (schema, rows) = (metadata.parquet_schema(), pages.first_key_value()?.1.num_values() as usize);
    let mask = ProjectionMask::leaves(schema, pages.keys().copied());
    let levels = parquet_to_arrow_field_levels(schema, mask, Some(metadata.schema().fields())).ok()?;
    let made = Made { metadata: metadata.metadata(), group, rows, pages };
    let batch = ParquetRecordBatchReader::try_new_with_row_groups(&levels, &made, rows, None).ok()?.next()?;
    batch.ok().filter(|batch| batch.num_rows() == rows).map(|batch| batch.columns().to_vec())
}

/// A row group of one page to a leaf.
struct Made<'a> {
    metadata: &'a ParquetMetaData,
    group: &'a RowGroupMetaData,
    rows: usize,
    pages: BTreeMap<usize, Page>,
}

impl RowGroups for Made<'_> {
    fn num_rows(&self) -> usize {
        self.rows
    }

    fn column_chunks(&self, leaf: usize) -> Result<Box<dyn PageIterator>> {
        Ok(Box::new(Once::<Box<dyn PageReader>>(Some(Box::new(Once(self.pages.get(&leaf).cloned()))))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.group))
    }

    fn metadata(&self) -> &ParquetMetaData {
        self.metadata
    }
}

struct Once<T>(Option<T>);

impl<T> Iterator for Once<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        self.0.take().map(Ok)
    }
}

impl PageIterator for Once<Box<dyn PageReader>> {}

impl PageReader for Once<Page> {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        Ok(self.0.take())
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        let rows = self.0.as_ref().map(|page| page.num_values() as usize);
        Ok(rows.map(|_| PageMetadata { num_rows: rows, num_levels: rows, is_dict: false }))
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0 = None;
        Ok(())
    }
}
