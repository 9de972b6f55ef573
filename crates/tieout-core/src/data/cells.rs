//! One column of a batch, in one of a few layouts so that tight loops can be written for each.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::types::ByteViewType;
use arrow_array::{
    Array, ArrowPrimitiveType, BinaryViewArray, BooleanArray, Date32Array, Decimal128Array, Float32Array,
    Float64Array, GenericByteViewArray, Int64Array, PrimitiveArray, StringViewArray,
};
use arrow_buffer::{BooleanBuffer, NullBuffer};

use super::Coded;
use crate::value::Cell;

#[derive(Debug, Clone)]
pub enum Cells {
    Null,
    /// The same text in every row.
    Constant(Arc<str>),
    Boolean(BooleanArray),
    /// Whole numbers, to be divided by `10^scale`.
    Scaled {
        digits: Int64Array,
        scale: i8,
    },
    Decimal(Decimal128Array),
    Float(Float32Array),
    Double(Float64Array),
    Date(Date32Array),
    Timestamp {
        ticks: Ticks,
        zoned: bool,
    },
    Time(Ticks),
    Duration(Ticks),
    Text(StringViewArray),
    /// Text of a format in which an empty field is NULL.
    Fields(StringViewArray),
    Bytes(BinaryViewArray),
    Encoded(Encoded),
    Coded(Coded),
}

/// Counts of some unit of time.
#[derive(Debug, Clone)]
pub struct Ticks {
    pub counts: Int64Array,
    pub nanos_each: i64,
}

impl Ticks {
    fn get(&self, row: usize) -> Option<i128> {
        self.counts.is_valid(row).then(|| i128::from(self.counts.value(row)) * i128::from(self.nanos_each))
    }
}

impl Cells {
    #[inline]
    pub fn get(&self, row: usize) -> Cell<'_> {
        let (mut cells, mut row) = (self, row);
        while let Self::Coded(Coded { codes, dictionary }) = cells {
            (cells, row) = (&dictionary.cells, codes[row].into());
        }
        let cell = match cells {
            Self::Null | Self::Coded(_) => None,
            Self::Constant(text) => Some(Cell::Text(text)),
            Self::Boolean(array) => array.is_valid(row).then(|| Cell::Boolean(array.value(row))),
            Self::Scaled { digits, scale } => digits
                .is_valid(row)
                .then(|| Cell::Decimal { digits: digits.value(row).into(), scale: *scale }),
            Self::Decimal(array) => {
                array.is_valid(row).then(|| Cell::Decimal { digits: array.value(row), scale: array.scale() })
            }
            Self::Float(array) => array.is_valid(row).then(|| Cell::Float(array.value(row))),
            Self::Double(array) => array.is_valid(row).then(|| Cell::Double(array.value(row))),
            Self::Date(array) => array.is_valid(row).then(|| Cell::Date(array.value(row))),
            Self::Timestamp { ticks, zoned } => {
                ticks.get(row).map(|nanos| Cell::Timestamp { nanos, zoned: *zoned })
            }
            Self::Time(ticks) => ticks.get(row).map(Cell::Time),
            Self::Duration(ticks) => ticks.get(row).map(Cell::Duration),
            Self::Text(array) => array.is_valid(row).then(|| Cell::Text(array.value(row))),
            Self::Fields(array) => Some(array.value(row)).filter(|text| !text.is_empty()).map(Cell::Text),
            Self::Bytes(array) => array.is_valid(row).then(|| Cell::Bytes(array.value(row))),
            Self::Encoded(encoded) => Some(encoded.get(row)),
        };
        cell.unwrap_or(Cell::Null)
    }

    /// These rows, if that needs no copy.
    pub(crate) fn slice(&self, rows: Range<usize>) -> Option<Self> {
        let (start, length) = (rows.start, rows.len());
        let ticks = |ticks: &Ticks| Ticks { counts: ticks.counts.slice(start, length), ..*ticks };
        Some(match self {
            Self::Null | Self::Constant(_) => self.clone(),
            Self::Boolean(array) => Self::Boolean(array.slice(start, length)),
            Self::Scaled { digits, scale } => {
                Self::Scaled { digits: digits.slice(start, length), scale: *scale }
            }
            Self::Decimal(array) => Self::Decimal(array.slice(start, length)),
            Self::Float(array) => Self::Float(array.slice(start, length)),
            Self::Double(array) => Self::Double(array.slice(start, length)),
            Self::Date(array) => Self::Date(array.slice(start, length)),
            Self::Timestamp { ticks: all, zoned } => Self::Timestamp { ticks: ticks(all), zoned: *zoned },
            Self::Time(all) => Self::Time(ticks(all)),
            Self::Duration(all) => Self::Duration(ticks(all)),
            Self::Text(array) => Self::Text(array.slice(start, length)),
            Self::Fields(array) => Self::Fields(array.slice(start, length)),
            Self::Bytes(array) => Self::Bytes(array.slice(start, length)),
            Self::Coded(all) => Self::Coded(Coded { codes: all.codes.slice(start, length), ..all.clone() }),
            Self::Encoded(_) => return None,
        })
    }

    /// A copy that keeps no other cells' memory alive.
    pub(super) fn detached(self) -> Self {
        fn copy<T: ArrowPrimitiveType>(array: &PrimitiveArray<T>) -> PrimitiveArray<T> {
            let nulls = array.nulls().map(|nulls| NullBuffer::new(copy_bits(nulls.inner())));
            PrimitiveArray::new(array.values().to_vec().into(), nulls)
                .with_data_type(array.data_type().clone())
        }
        fn copy_bits(bits: &BooleanBuffer) -> BooleanBuffer {
            BooleanBuffer::collect_bool(bits.len(), |row| bits.value(row))
        }
        fn copy_views<T: ByteViewType>(array: &GenericByteViewArray<T>) -> GenericByteViewArray<T> {
            array.iter().collect()
        }
        let ticks = |ticks: Ticks| Ticks { counts: copy(&ticks.counts), ..ticks };
        match self {
            Self::Null | Self::Constant(_) | Self::Encoded(_) | Self::Coded(_) => self,
            Self::Boolean(array) => Self::Boolean(array.iter().collect()),
            Self::Scaled { digits, scale } => Self::Scaled { digits: copy(&digits), scale },
            Self::Decimal(array) => Self::Decimal(copy(&array)),
            Self::Float(array) => Self::Float(copy(&array)),
            Self::Double(array) => Self::Double(copy(&array)),
            Self::Date(array) => Self::Date(copy(&array)),
            Self::Timestamp { ticks: all, zoned } => Self::Timestamp { ticks: ticks(all), zoned },
            Self::Time(all) => Self::Time(ticks(all)),
            Self::Duration(all) => Self::Duration(ticks(all)),
            Self::Text(array) => Self::Text(copy_views(&array)),
            // Their views are their own.
            Self::Fields(array) => Self::Fields(array.gc()),
            Self::Bytes(array) => Self::Bytes(copy_views(&array)),
        }
    }

    /// Roughly the memory that its rows take.
    pub fn size(&self) -> usize {
        let of_views = |views: &[u128]| {
            let step = (views.len() / 32).max(1);
            let long =
                views.iter().step_by(step).map(|&view| view as u32 as usize).filter(|&length| length > 12);
            size_of_val(views) + long.sum::<usize>() * step
        };
        match self {
            Self::Null | Self::Constant(_) => 0,
            Self::Boolean(array) => array.len() / 8,
            Self::Float(array) => array.len() * 4,
            Self::Date(array) => array.len() * 4,
            Self::Double(array) => array.len() * 8,
            Self::Scaled { digits, .. } => digits.len() * 8,
            Self::Timestamp { ticks, .. } | Self::Time(ticks) | Self::Duration(ticks) => {
                ticks.counts.len() * 8
            }
            Self::Decimal(array) => array.len() * 16,
            Self::Text(array) | Self::Fields(array) => of_views(array.views()),
            Self::Bytes(array) => of_views(array.views()),
            Self::Coded(coded) => coded.size(),
            Self::Encoded(encoded) => encoded.bytes.len() + size_of_val(&encoded.starts[..]),
        }
    }
}

/// Cells of any types, one after another as [`Cell::encode`] writes them.
#[derive(Debug, Clone, Default)]
pub struct Encoded {
    bytes: Vec<u8>,
    starts: Vec<usize>,
}

impl Encoded {
    pub fn push(&mut self, cell: Cell<'_>) {
        self.starts.push(self.bytes.len());
        cell.encode(&mut self.bytes);
    }

    /// How many cells have been pushed.
    pub fn rows(&self) -> usize {
        self.starts.len()
    }

    pub(crate) fn bytes(&self, row: usize) -> &[u8] {
        &self.bytes[self.starts[row]..self.starts.get(row + 1).copied().unwrap_or(self.bytes.len())]
    }

    fn get(&self, row: usize) -> Cell<'_> {
        Cell::decode(&self.bytes[self.starts[row]..])
    }
}
