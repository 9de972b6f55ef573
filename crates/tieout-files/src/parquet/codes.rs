//! Reads a column that has a dictionary as the places of its values there, and looks none up.
//!
//! Whatever is not understood here gives `None`, and Arrow's reader then reads the column, or says what is wrong.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::ChunkReader;
use tieout_core::data::{Cells, Coded, Dictionary};

use super::hybrid::Hybrid;
use super::pages::{self, Flat, take_stated};

/// In a smaller row group, setting up costs more than it saves.
const FEWEST_ROWS: usize = 8192;
/// And that cost grows with the number of columns.
const ROWS_PER_COLUMN: usize = 256;
const ROWS_PER_VALUE: usize = 4;
const MOST_VALUES: usize = 1 << 15;
/// Of a row group's dictionaries together, since each thread keeps words for them.
const MOST_VALUES_IN_ALL: usize = 1 << 18;

pub(super) struct Codes {
    pages: Box<dyn PageReader>,
    is_optional: bool,
    /// With NULL last, if the column is optional.
    dictionary: Arc<Dictionary>,
    /// In the pages that are still to come.
    rows_left: usize,
    page: Option<CodePage>,
    /// Of its values, if they are text or bytes.
    pub longest: usize,
}

struct CodePage {
    present: Option<BooleanBuffer>,
    indices: Hybrid,
    rows: usize,
    next_row: usize,
    next_index: usize,
}

impl Codes {
    /// Those of `roots` that are worth reading this way.
    pub(super) fn of_each(
        source: &(impl ChunkReader + Clone + 'static),
        metadata: &ArrowReaderMetadata,
        group: &RowGroupMetaData,
        roots: &[usize],
        convert: impl Fn(usize, &ArrayRef) -> Option<Cells>,
    ) -> BTreeMap<usize, Self> {
        let (rows, mut room) = (group.num_rows() as usize, MOST_VALUES_IN_ALL);
        let open = |column: Flat<'_>| {
            let mut pages = column.pages(source)?;
            pages.peek_next_page().ok()?.filter(|page| page.is_dict)?;
            let page = pages.get_next_page().ok()??;
            let (values, is_optional) = (page.num_values() as usize, column.is_optional);
            let is_plain = matches!(page.encoding(), Encoding::PLAIN | Encoding::PLAIN_DICTIONARY);
            room = room
                .checked_sub(values)
                .filter(|_| is_plain && values <= MOST_VALUES.min(rows / ROWS_PER_VALUE))?;
            let mut texts =
                if column.chunk.column_type() == Physical::BYTE_ARRAY { &page.buffer()[..] } else { &[] };
            let longest = std::iter::from_fn(|| take_stated(&mut texts)).map(<[u8]>::len).max().unwrap_or(0);
            let count = values + usize::from(is_optional);
            let page = pages::plain(
                &BooleanBuffer::collect_bool(count, |code| code < values),
                is_optional,
                page.buffer(),
            );
            let cells =
                convert(column.root, pages::decode(metadata, group, [(column.leaf, page)].into())?.first()?)?;
            let dictionary = Arc::new(Dictionary { cells, count, rows });
            Some((column.root, Self { pages, is_optional, dictionary, rows_left: rows, page: None, longest }))
        };
        Flat::among(group, roots)
            .take_while(|_| rows >= FEWEST_ROWS.max(ROWS_PER_COLUMN * group.num_columns()))
            .filter_map(open)
            .collect()
    }

    pub(super) fn read(&mut self, rows: usize) -> Option<Cells> {
        let values = (self.dictionary.count - usize::from(self.is_optional)) as u16;
        let mut codes = vec![0; rows];
        let mut rest = &mut codes[..];
        while !rest.is_empty() {
            match &mut self.page {
                Some(page) if page.next_row < page.rows => {
                    page.read(rest.split_off_mut(..rest.len().min(page.rows - page.next_row))?, values)?;
                }
                _ => self.page = Some(self.next_page()?),
            }
        }
        Some(Cells::Coded(Coded { codes: codes.into(), dictionary: Arc::clone(&self.dictionary) }))
    }

    fn next_page(&mut self) -> Option<CodePage> {
        let is_coded =
            |page: &Page| matches!(page.encoding(), Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY);
        let page = self.pages.get_next_page().ok()?.filter(is_coded)?;
        let rows = page.num_values() as usize;
        self.rows_left = self.rows_left.checked_sub(rows)?;
        let (present, indices) = pages::split(&page, self.is_optional)?;
        Some(CodePage { present, indices: Hybrid::of_indices(&indices)?, rows, next_row: 0, next_index: 0 })
    }
}

impl CodePage {
    /// `values` is how many the dictionary has, and so the code of NULL.
    fn read(&mut self, out: &mut [u16], values: u16) -> Option<()> {
        let present = self.present.as_ref().map(|present| present.slice(self.next_row, out.len()));
        let mut count = present.as_ref().map_or(out.len(), BooleanBuffer::count_set_bits);
        self.indices.fill(self.next_index, &mut out[..count])?;
        if out[..count].iter().fold(false, |any, &code| any | (code >= values)) {
            return None;
        }
        (self.next_row, self.next_index) = (self.next_row + out.len(), self.next_index + count);
        if let Some(present) = present {
            for row in (0..out.len()).rev() {
                count -= usize::from(present.value(row));
                out[row] = std::hint::select_unpredictable(present.value(row), out[count], values);
            }
        }
        Some(())
    }
}
