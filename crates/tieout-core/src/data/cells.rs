//! One column of a batch, in one of a few layouts so that tight loops can be written for each.

use std::sync::Arc;

use arrow_array::{
    Array, BinaryViewArray, BooleanArray, Date32Array, Decimal128Array, Float32Array, Float64Array,
    Int64Array, StringViewArray,
};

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
        let cell = match self {
            Self::Null => None,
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

    fn get(&self, row: usize) -> Cell<'_> {
        Cell::decode(&self.bytes[self.starts[row]..])
    }
}
