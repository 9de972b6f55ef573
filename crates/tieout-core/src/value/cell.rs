//! A value exactly as its dataset holds it, and its form in spilled rows.
//!
//! ```text
//! cell = tag:u8 length payload      length = u8, or FF and a u64
//! ```
//! Integers are little-endian without their sign-extension bytes. The form never outlives a run.

use std::fmt;

use super::time;

/// A value exactly as its dataset holds it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Cell<'a> {
    /// NULL.
    Null,
    /// Text, or a value that fits no other case, such as `infinity` in a column of dates.
    Text(&'a str),
    /// `digits / 10^scale`.
    Decimal { digits: i128, scale: i8 },
    /// A 32-bit float.
    Float(f32),
    /// A 64-bit float.
    Double(f64),
    /// A number that its format keeps as text, as JSON does.
    Digits(&'a str),
    /// Days since 1970-01-01.
    Date(i32),
    /// Nanoseconds since 1970-01-01: in UTC if `zoned`, else on the wall clock.
    Timestamp { nanos: i128, zoned: bool },
    /// Nanoseconds since midnight.
    Time(i128),
    /// Nanoseconds.
    Duration(i128),
    /// True or false.
    Boolean(bool),
    /// Binary data.
    Bytes(&'a [u8]),
    /// A list or an object.
    Json(&'a str),
}

mod tag {
    pub(super) const NULL: u8 = 0;
    pub(super) const TEXT: u8 = 1;
    pub(super) const DECIMAL: u8 = 2;
    pub(super) const FLOAT: u8 = 3;
    pub(super) const DOUBLE: u8 = 4;
    pub(super) const DIGITS: u8 = 5;
    pub(super) const DATE: u8 = 6;
    pub(super) const WALL_CLOCK: u8 = 7;
    pub(super) const INSTANT: u8 = 8;
    pub(super) const TIME: u8 = 9;
    pub(super) const DURATION: u8 = 10;
    pub(super) const BOOLEAN: u8 = 11;
    pub(super) const BYTES: u8 = 12;
    pub(super) const JSON: u8 = 13;
}

const LONG: u8 = 0xFF;

#[doc(hidden)]
impl<'a> Cell<'a> {
    #[inline]
    pub fn encode(self, out: &mut Vec<u8>) {
        match self {
            Self::Null => out.extend([tag::NULL, 0]),
            Self::Text(text) => put_bytes(tag::TEXT, text.as_bytes(), out),
            Self::Decimal { digits, scale } => {
                let start = out.len();
                put_integer(tag::DECIMAL, digits, out);
                out[start + 1] += 1;
                out.push(scale as u8);
            }
            Self::Float(value) => put_integer(tag::FLOAT, (value.to_bits() as i32).into(), out),
            Self::Double(value) => put_integer(tag::DOUBLE, (value.to_bits() as i64).into(), out),
            Self::Digits(text) => put_bytes(tag::DIGITS, text.as_bytes(), out),
            Self::Date(days) => put_integer(tag::DATE, days.into(), out),
            Self::Timestamp { nanos, zoned } => {
                put_integer(if zoned { tag::INSTANT } else { tag::WALL_CLOCK }, nanos, out)
            }
            Self::Time(nanos) => put_integer(tag::TIME, nanos, out),
            Self::Duration(nanos) => put_integer(tag::DURATION, nanos, out),
            Self::Boolean(value) => put_integer(tag::BOOLEAN, value.into(), out),
            Self::Bytes(bytes) => put_bytes(tag::BYTES, bytes, out),
            Self::Json(json) => put_bytes(tag::JSON, json.as_bytes(), out),
        }
    }

    /// Reads the cell that [`Cell::encode`] wrote at the start of `bytes`.
    #[inline]
    pub fn decode(bytes: &'a [u8]) -> Self {
        let payload = &bytes[payload_range(bytes)];
        let text =
            |wrap: fn(&'a str) -> Self| std::str::from_utf8(payload).map_or(Self::Bytes(payload), wrap);
        match bytes[0] {
            tag::NULL => Self::Null,
            tag::TEXT => text(Self::Text),
            tag::DECIMAL => {
                let (digits, scale) = payload.split_at(payload.len() - 1);
                Self::Decimal { digits: integer(digits), scale: scale[0] as i8 }
            }
            tag::FLOAT => Self::Float(f32::from_bits(integer(payload) as u32)),
            tag::DOUBLE => Self::Double(f64::from_bits(integer(payload) as u64)),
            tag::DIGITS => text(Self::Digits),
            tag::DATE => Self::Date(integer(payload) as i32),
            kind @ (tag::WALL_CLOCK | tag::INSTANT) => {
                Self::Timestamp { nanos: integer(payload), zoned: kind == tag::INSTANT }
            }
            tag::TIME => Self::Time(integer(payload)),
            tag::DURATION => Self::Duration(integer(payload)),
            tag::BOOLEAN => Self::Boolean(integer(payload) != 0),
            tag::JSON => text(Self::Json),
            _ => Self::Bytes(payload),
        }
    }

    /// The digits and scale of an encoded decimal, without the cost of [`Cell::decode`].
    #[inline]
    pub(crate) fn decode_decimal(bytes: &[u8]) -> Option<(i128, u8)> {
        let [tag::DECIMAL, _, digits @ .., scale] = bytes else { return None };
        Some((integer(digits), *scale))
    }

    /// The JSON of an object that has this cell as its one member.
    pub fn as_member(self, name: &str) -> String {
        let mut json = "{".to_owned();
        super::nested::write_name(name, &mut json);
        super::nested::write_cell(self, &mut json);
        json + "}"
    }

    /// Appends the cell as it is written inside a list or a struct.
    #[doc(hidden)]
    pub fn write_json(self, json: &mut String) {
        super::nested::write_cell(self, json);
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_) | Self::Double(_))
    }

    /// The cell as text, or `None` for NULL.
    pub fn shown(self) -> Option<String> {
        (self != Self::Null).then(|| self.to_string())
    }
}

#[inline]
fn put_bytes(tag: u8, bytes: &[u8], out: &mut Vec<u8>) {
    if bytes.len() < usize::from(LONG) {
        out.extend([tag, bytes.len() as u8]);
    } else {
        out.extend([tag, LONG]);
        out.extend((bytes.len() as u64).to_le_bytes());
    }
    out.extend_from_slice(bytes);
}

#[inline]
fn put_integer(tag: u8, value: i128, out: &mut Vec<u8>) {
    let width = (128 - (value ^ (value >> 127)).leading_zeros() as usize) / 8 + 1;
    out.extend([tag, width as u8]);
    out.extend(value.to_le_bytes());
    out.truncate(out.len() - 16 + width);
}

#[inline]
fn integer(bytes: &[u8]) -> i128 {
    if let [rest @ .., top] = bytes
        && rest.len() < 8
    {
        return rest
            .iter()
            .rev()
            .fold(i64::from(*top as i8), |value, &byte| value << 8 | i64::from(byte))
            .into();
    }
    let sign = bytes.last().map_or(0, |&top| i128::from(top as i8 >> 7));
    bytes.iter().rev().fold(sign, |value, &byte| value << 8 | i128::from(byte))
}

#[inline]
fn payload_range(bytes: &[u8]) -> std::ops::Range<usize> {
    match bytes[1] {
        LONG => 10..10 + integer(&bytes[2..10]) as usize,
        length => 2..2 + usize::from(length),
    }
}

/// Encoded cells, one after another. Iterating yields each cell's bytes, still encoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EncodedRow<'a>(pub &'a [u8]);

impl<'a> EncodedRow<'a> {
    pub fn cells(self) -> impl Iterator<Item = Cell<'a>> {
        self.map(Cell::decode)
    }

    pub fn cell(mut self, column: usize) -> Cell<'a> {
        self.nth(column).map_or(Cell::Null, Cell::decode)
    }
}

impl<'a> Iterator for EncodedRow<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        if self.0.is_empty() {
            return None;
        }
        let (cell, rest) = self.0.split_at(payload_range(self.0).end);
        self.0 = rest;
        Some(cell)
    }
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Null => f.write_str("NULL"),
            Self::Text(text) | Self::Digits(text) | Self::Json(text) => f.write_str(text),
            Self::Decimal { digits, scale } => super::number::write_plain(
                f,
                digits < 0,
                &digits.unsigned_abs().to_string(),
                -i32::from(scale),
            ),
            Self::Float(value) => super::Number::from_f32(value).fmt(f),
            Self::Double(value) => super::Number::from_f64(value).fmt(f),
            Self::Date(days) => time::Day(days.into()).fmt(f),
            Self::Timestamp { nanos, zoned } => {
                write!(f, "{}{}", time::DayAndClock(nanos), if zoned { "Z" } else { "" })
            }
            Self::Time(nanos) | Self::Duration(nanos) => time::Clock(nanos).fmt(f),
            Self::Boolean(value) => value.fmt(f),
            Self::Bytes(bytes) => match std::str::from_utf8(bytes) {
                Ok(text) => f.write_str(text),
                Err(_) => f
                    .write_str("\\x")
                    .and_then(|()| bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))),
            },
        }
    }
}
