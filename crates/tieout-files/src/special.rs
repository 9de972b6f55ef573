//! Types that reach Arrow as plain bytes or text, and that only a file's own schema names.

use std::fmt::Write;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_schema::Field;
use tieout_core::data::{Cells, Encoded, Kind};
use tieout_core::value::{Cell, time};

const JULIAN_DAY_OF_1970: i128 = 2_440_588;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Special {
    Int96,
    Interval,
    Uuid,
    Json,
}

impl Special {
    /// By the name of its Arrow extension type.
    pub(crate) fn of_field(field: &Field) -> Option<Self> {
        match field.extension_type_name()? {
            "arrow.uuid" => Some(Self::Uuid),
            "arrow.json" => Some(Self::Json),
            _ => None,
        }
    }

    pub(crate) fn kind(self) -> Kind {
        match self {
            Self::Int96 => Kind::Timestamp { zoned: false },
            Self::Interval => Kind::Text,
            Self::Uuid => Kind::Uuid,
            Self::Json => Kind::Nested,
        }
    }

    pub(crate) fn read(self, array: &dyn Array) -> Option<Cells> {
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
