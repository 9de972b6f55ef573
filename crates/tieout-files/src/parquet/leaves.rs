//! Parquet types that Arrow's reader would lose something of, read from their raw bytes instead.
//!
//! It wraps INT96 dates outside 1677 to 2262 or drops their nanoseconds, and drops an interval's
//! months. On disk both are twelve plain bytes, so the schema is rewritten to say just that.

use std::fmt::Write;
use std::sync::Arc;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::errors::Result;
use parquet::schema::types::{Type, TypePtr};
use tieout_core::data::{Cells, Encoded, Kind};
use tieout_core::value::{Cell, time};

const JULIAN_DAY_OF_1970: i128 = 2_440_588;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Special {
    Int96,
    Interval,
    Uuid,
    Json,
}

impl Special {
    pub(super) fn of(leaf: &Type) -> Option<Self> {
        let info = leaf.get_basic_info();
        match (leaf.get_physical_type(), info.converted_type(), info.logical_type_ref()) {
            (Physical::INT96, ..) => Some(Self::Int96),
            (_, ConvertedType::INTERVAL, _) => Some(Self::Interval),
            (_, _, Some(LogicalType::Uuid)) => Some(Self::Uuid),
            (_, ConvertedType::JSON, _) | (_, _, Some(LogicalType::Json)) => Some(Self::Json),
            _ => None,
        }
    }

    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Int96 => Kind::Timestamp { zoned: false },
            Self::Interval | Self::Uuid => Kind::Text,
            Self::Json => Kind::Nested,
        }
    }

    pub(super) fn is_misread(self) -> bool {
        matches!(self, Self::Int96 | Self::Interval)
    }

    pub(super) fn read(self, array: &dyn Array) -> Option<Cells> {
        let (raw, mut cells) = (Cells::from_arrow(array).ok()?, Encoded::default());
        if self != Self::Json {
            array.as_fixed_size_binary_opt()?;
        }
        for row in 0..array.len() {
            let text;
            cells.push(match (self, raw.get(row)) {
                (Self::Json, Cell::Text(json)) => Cell::Json(json),
                (Self::Int96, Cell::Bytes(bytes)) => {
                    let (nanos, day) =
                        (i64::from_le_bytes(*bytes.first_chunk()?), i32::from_le_bytes(*bytes.last_chunk()?));
                    Cell::Timestamp {
                        nanos: (i128::from(day) - JULIAN_DAY_OF_1970) * time::DAY + i128::from(nanos),
                        zoned: false,
                    }
                }
                (Self::Interval, Cell::Bytes(bytes)) => {
                    let part = |at: usize| Some(i32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
                    text = time::interval(part(0)?.into(), part(4)?.into(), i128::from(part(8)?) * 1_000_000);
                    Cell::Text(&text)
                }
                (Self::Uuid, Cell::Bytes(bytes)) => {
                    text = uuid(bytes);
                    Cell::Text(&text)
                }
                (_, cell) => cell,
            });
        }
        Some(Cells::Encoded(cells))
    }
}

fn uuid(bytes: &[u8]) -> String {
    bytes.iter().enumerate().fold(String::with_capacity(36), |mut text, (at, byte)| {
        let _ = write!(text, "{}{byte:02x}", if matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" });
        text
    })
}

/// The schema with every misread leaf declared as twelve bytes.
pub(super) fn as_raw_bytes(node: &TypePtr) -> Result<TypePtr> {
    Ok(Arc::new(match &**node {
        Type::GroupType { basic_info, fields } => Type::GroupType {
            basic_info: basic_info.clone(),
            fields: fields.iter().map(as_raw_bytes).collect::<Result<_>>()?,
        },
        leaf if Special::of(leaf).is_some_and(Special::is_misread) => {
            let bytes =
                Type::primitive_type_builder(leaf.name(), Physical::FIXED_LEN_BYTE_ARRAY).with_length(12);
            bytes.with_repetition(leaf.get_basic_info().repetition()).build()?
        }
        leaf => leaf.clone(),
    }))
}
