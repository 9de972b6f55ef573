//! Copies a few rows of a column chunk into one small plain page, without decoding the others.
//!
//! Values are only moved, so what they mean is still for Arrow's reader to say. Whatever is not
//! understood here gives `None`, and that reader then reads the chunk itself, or says what is wrong.

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use bytes::Bytes;
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::{Page, PageReader};
use parquet::schema::types::ColumnDescriptor;

use super::hybrid::Hybrid;
use super::pages::{self, Flat, take_stated};

/// `rows` ascend. The page may take `most_bytes`.
pub(super) fn pick(
    column: &Flat<'_>,
    pages: &mut dyn PageReader,
    mut rows: &[usize],
    most_bytes: usize,
) -> Option<Page> {
    let (all_rows, is_optional) = (column.chunk.num_values() as usize, column.is_optional);
    let (width, present) = (width_of(column.chunk.column_descr())?, BooleanBufferBuilder::new(rows.len()));
    let mut picker = Picker { width, is_optional, most_bytes, dictionary: None, present, values: Vec::new() };
    let mut first_row = 0;
    while let Some(&next_row) = rows.first() {
        let next_page = pages.peek_next_page().ok()??;
        if let Some(length) = next_page.num_levels.filter(|length| first_row + length <= next_row) {
            pages.skip_next_page().ok()?;
            first_row += length;
            continue;
        }
        match pages.get_next_page().ok()?? {
            Page::DictionaryPage {
                buf,
                num_values,
                encoding: Encoding::PLAIN | Encoding::PLAIN_DICTIONARY,
                ..
            } => {
                picker.dictionary = Some(Dictionary::new(buf, num_values as usize, width)?);
            }
            page => {
                let end = Some(first_row + page.num_values() as usize).filter(|&end| end <= all_rows)?;
                let here = rows.split_off(..rows.partition_point(|&row| row < end))?;
                picker.add(&page, here.iter().map(|row| row - first_row))?;
                first_row = end;
            }
        }
    }
    Some(pages::plain(&picker.present.finish(), is_optional, &picker.values))
}

/// Of one plain value.
#[derive(Clone, Copy)]
enum Width {
    Fixed(usize),
    /// Four bytes of length, and that many more.
    Stated,
}

fn width_of(column: &ColumnDescriptor) -> Option<Width> {
    match column.physical_type() {
        Physical::BOOLEAN => None,
        Physical::INT32 | Physical::FLOAT => Some(Width::Fixed(4)),
        Physical::INT64 | Physical::DOUBLE => Some(Width::Fixed(8)),
        Physical::INT96 => Some(Width::Fixed(12)),
        Physical::FIXED_LEN_BYTE_ARRAY => usize::try_from(column.type_length()).ok().map(Width::Fixed),
        Physical::BYTE_ARRAY => Some(Width::Stated),
    }
}

struct Dictionary {
    bytes: Bytes,
    count: usize,
    /// Where each value starts, if their widths are stated.
    starts: Vec<usize>,
}

impl Dictionary {
    fn new(bytes: Bytes, count: usize, width: Width) -> Option<Self> {
        let (mut starts, mut rest) = (Vec::new(), &bytes[..]);
        match width {
            Width::Fixed(width) if count * width != bytes.len() => return None,
            Width::Fixed(_) => {}
            Width::Stated => (0..count).try_for_each(|_| {
                starts.push(bytes.len() - rest.len());
                take_stated(&mut rest).map(drop)
            })?,
        }
        Some(Self { bytes, count, starts })
    }

    #[inline]
    fn get(&self, index: usize, width: Width) -> Option<&[u8]> {
        match width {
            _ if index >= self.count => None,
            Width::Fixed(width) => Some(&self.bytes[index * width..][..width]),
            Width::Stated => take_stated(&mut &self.bytes[self.starts[index]..]),
        }
    }
}

struct Picker {
    width: Width,
    is_optional: bool,
    most_bytes: usize,
    dictionary: Option<Dictionary>,
    /// For each row so far, whether it is not NULL.
    present: BooleanBufferBuilder,
    values: Vec<u8>,
}

impl Picker {
    /// `rows` are counted from the page's first.
    fn add(&mut self, page: &Page, rows: impl Iterator<Item = usize>) -> Option<()> {
        let (present, values) = pages::split(page, self.is_optional)?;
        let count = present.as_ref().map_or(page.num_values() as usize, BooleanBuffer::count_set_bits);
        let mut bytes = &values[..];
        // NULLs have no value, so a row's value comes after as many others as there are present before it.
        let (mut counted_rows, mut before) = (0, 0);
        let mut places = rows.filter_map(|row| {
            self.present.append(present.as_ref().is_none_or(|present| present.value(row)));
            let Some(present) = &present else { return Some(row) };
            before +=
                present.inner().count_set_bits_offset(present.offset() + counted_rows, row - counted_rows);
            counted_rows = row;
            present.value(row).then_some(before)
        });
        let mut keep = |value: &[u8]| {
            (self.values.len() < self.most_bytes).then(|| self.values.extend_from_slice(value))
        };
        match (page.encoding(), self.width) {
            (Encoding::PLAIN, Width::Fixed(width)) if bytes.len() == count * width => {
                places.try_for_each(|place| keep(&bytes[place * width..][..width]))
            }
            (Encoding::PLAIN, Width::Stated) => {
                let mut passed = 0;
                places.try_for_each(|place| {
                    (passed..place).try_for_each(|_| take_stated(&mut bytes).map(drop))?;
                    passed = place + 1;
                    keep(take_stated(&mut bytes)?)
                })
            }
            (Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY, width) => {
                let (dictionary, mut indices) = (self.dictionary.as_ref()?, Hybrid::of_indices(&values)?);
                places.try_for_each(|place| keep(dictionary.get(indices.get(place)? as usize, width)?))
            }
            _ => None,
        }
    }
}
