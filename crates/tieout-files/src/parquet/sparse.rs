//! Reads a few scattered rows of a row group. Arrow's reader takes a step for every gap in every
//! column, so it is given pages that hold only the wanted rows.

use std::collections::BTreeMap;

use arrow_array::ArrayRef;
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::basic::Encoding;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::ChunkReader;
use tieout_core::data::Selection;

use super::pages::{self, Flat};
use super::pick::pick;

/// Worth it if at most one row in this many is wanted.
const SPARSENESS: usize = 8;
/// Of all columns together, since they are held at once.
const MOST_BYTES: usize = 8 << 20;

/// The selected rows of those columns among `roots` that can be read this way, by root.
pub(super) fn read(
    source: &(impl ChunkReader + Clone + 'static),
    metadata: &ArrowReaderMetadata,
    group: &RowGroupMetaData,
    roots: &[usize],
    selection: &Selection,
) -> Option<BTreeMap<usize, ArrayRef>> {
    let count = selection.count_set_bits();
    if count == 0 || count * SPARSENESS > selection.len() || count * roots.len() * 8 > MOST_BYTES {
        return None;
    }
    let rows: Vec<_> = selection.set_indices().collect();
    let (mut pages, mut picked_roots, mut room) = (BTreeMap::new(), Vec::new(), MOST_BYTES);
    for column in Flat::among(group, roots).filter(|column| column.chunk.encodings().all(is_simple)) {
        if let Some(page) = pick(&column, &mut *column.pages(source)?, &rows, room) {
            room = room.saturating_sub(page.buffer().len());
            pages.insert(column.leaf, page);
            picked_roots.push(column.root);
        }
    }
    Some(picked_roots.into_iter().zip(pages::decode(metadata, group, pages)?).collect())
}

#[allow(deprecated)] // Old writers name BIT_PACKED even for levels that a column does not have.
fn is_simple(encoding: Encoding) -> bool {
    use Encoding::*;
    matches!(encoding, PLAIN | PLAIN_DICTIONARY | RLE_DICTIONARY | RLE | BIT_PACKED)
}
