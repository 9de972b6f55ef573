//! Single values. A [`Cell`] is what a dataset holds; a `Value` is what it means under the rules.

mod cell;
pub(crate) mod nested;
mod number;
pub mod time;

use std::borrow::Cow;
use std::fmt;

pub use crate::spelling::{looks_like_data, parse_iso};
pub use cell::{Cell, EncodedRow};
pub use number::Number;
pub(crate) use number::{POWERS_OF_TEN, Rounding, split_digits};

/// A cell's meaning. Two values are equal exactly when their [`Value::encode`]d bytes are.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Value<'a> {
    Null,
    Boolean(bool),
    Number(Number),
    /// Nanoseconds since 1970-01-01 UTC.
    Instant(i128),
    /// Nanoseconds of a duration, or since midnight.
    Span(i128),
    Text(Cow<'a, str>),
    Bytes(Cow<'a, [u8]>),
    /// Canonical JSON.
    Nested(String),
}

impl Value<'_> {
    /// Appends bytes that sort as the values do, and that are no prefix of another value's.
    ///
    /// A [`tag`] comes first. Texts and bytes end in `00 00`, with each `00` inside written `00 FF`.
    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Null => out.push(tag::NULL),
            Self::Boolean(value) => out.extend([tag::BOOLEAN, u8::from(*value)]),
            Self::Number(number) => {
                out.push(tag::NUMBER);
                number.encode(out);
            }
            Self::Instant(nanos) => encode_nanos(tag::INSTANT, *nanos, out),
            Self::Span(nanos) => encode_nanos(tag::SPAN, *nanos, out),
            Self::Text(text) => encode_bytes(tag::TEXT, text.as_bytes(), out),
            Self::Bytes(bytes) => encode_bytes(tag::BYTES, bytes, out),
            Self::Nested(json) => encode_bytes(tag::NESTED, json.as_bytes(), out),
        }
    }

    /// The order of the encoded values, mostly without encoding them.
    pub(crate) fn order(&self, other: &Value<'_>) -> std::cmp::Ordering {
        match (self, other) {
            (Self::Text(x), Value::Text(y)) => x.cmp(y),
            (Self::Instant(x), Value::Instant(y)) => x.cmp(y),
            (Self::Number(x), Value::Number(y)) if let Some((x, y)) = x.scaled(0).zip(y.scaled(0)) => {
                x.cmp(&y)
            }
            _ => self.encoded().cmp(&other.encoded()),
        }
    }

    pub(crate) fn encoded(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.encode(&mut bytes);
        bytes
    }

    pub(crate) fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Boolean(value) => Value::Boolean(value),
            Self::Number(number) => Value::Number(number),
            Self::Instant(nanos) => Value::Instant(nanos),
            Self::Span(nanos) => Value::Span(nanos),
            Self::Text(text) => Value::Text(text.into_owned().into()),
            Self::Bytes(bytes) => Value::Bytes(bytes.into_owned().into()),
            Self::Nested(json) => Value::Nested(json),
        }
    }
}

/// The first byte of an encoded value.
pub(crate) mod tag {
    pub(crate) const NULL: u8 = 0;
    pub(crate) const BOOLEAN: u8 = 1;
    pub(crate) const NUMBER: u8 = 2;
    pub(crate) const INSTANT: u8 = 3;
    pub(crate) const SPAN: u8 = 4;
    pub(crate) const TEXT: u8 = 5;
    pub(crate) const BYTES: u8 = 6;
    pub(crate) const NESTED: u8 = 7;
}

/// Appends raw text as one part of a sort key.
pub fn encode_text(text: &[u8], out: &mut Vec<u8>) {
    encode_bytes(tag::TEXT, text, out);
}

/// Appends the number that `text` spells as one part of a sort key, unless it spells none.
pub fn encode_number(text: &str, out: &mut Vec<u8>) -> bool {
    Number::parse(text.trim_ascii()).map(|number| Value::Number(number).encode(out)).is_some()
}

fn encode_nanos(tag: u8, nanos: i128, out: &mut Vec<u8>) {
    out.push(tag);
    // 2^63 seconds, the widest time that Arrow holds, need 94 bits as nanoseconds.
    out.extend_from_slice(&(nanos + (1 << 95)).to_be_bytes()[4..]);
}

fn encode_bytes(tag: u8, bytes: &[u8], out: &mut Vec<u8>) {
    out.push(tag);
    for piece in bytes.split_inclusive(|&byte| byte == 0) {
        out.extend_from_slice(piece);
        if piece.last() == Some(&0) {
            out.push(0xFF);
        }
    }
    out.extend([0, 0]);
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("NULL"),
            Self::Boolean(value) => value.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Instant(nanos) if nanos % time::DAY == 0 => time::Day(nanos / time::DAY).fmt(f),
            Self::Instant(nanos) => time::DayAndClock(*nanos).fmt(f),
            Self::Span(nanos) => time::Clock(*nanos).fmt(f),
            Self::Text(text) => f.write_str(text),
            Self::Bytes(bytes) => Cell::Bytes(bytes).fmt(f),
            Self::Nested(json) => f.write_str(json),
        }
    }
}
