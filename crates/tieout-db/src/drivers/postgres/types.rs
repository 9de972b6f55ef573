//! PostgreSQL's types, and their binary forms. A type that has none here is fetched as JSON or text.

use std::fmt::Write;

use tieout_core::value::{Cell, time};
use tokio_postgres::Column;
use tokio_postgres::types::{Kind, Type};

use crate::drivers::{decimal, integer};
use crate::{Field, SqlType};

/// PostgreSQL counts from 2000-01-01.
const EPOCH_DAYS: i32 = 10_957;

/// JSON has no place for a lower bound, so an array that does not start at 1 keeps its text form.
const ARRAY_AS_JSON: &str =
    r"CASE WHEN array_dims({}) ~ '\[(?!1:)' THEN to_json({}::text) ELSE to_json({}) END";
/// The type's own output, which a cast to text is not always: that of `inet` adds `/32`.
const AS_PRINTED: &str = "CASE WHEN {} IS NOT NULL THEN format('%s', {}) END";

/// The server describes a domain as its base type.
pub(super) fn field(column: &Column) -> Field {
    let pg = column.type_();
    let type_name = match pg.kind() {
        Kind::Array(item) => format!("{}[]", item.name()),
        _ => pg.name().to_owned(),
    };
    let field = |sql_type| Field::new(column.name(), &type_name, sql_type);
    match (native(pg), pg.kind(), pg.name()) {
        // The modifier is 4 more than the precision and, in the low 11 bits, a signed scale.
        (Some(SqlType::Decimal), ..) if column.type_modifier() >= 4 => {
            let scale = ((column.type_modifier() - 4) << 21) >> 21;
            field(SqlType::Decimal).with_scale(scale.clamp(0, 255) as u8)
        }
        (Some(sql_type), ..) => field(sql_type),
        (_, _, "money") => field(SqlType::Decimal).fetched_as("{}::numeric"),
        (_, _, "oid") => field(SqlType::Integer).fetched_as("{}::bigint"),
        (_, Kind::Enum(_), _) | (_, _, "citext" | "char" | "unknown") => {
            field(SqlType::Text).fetched_as("{}::text")
        }
        (_, Kind::Array(_), _) => field(SqlType::Json).fetched_as(ARRAY_AS_JSON),
        (_, Kind::Composite(_), _) | (_, _, "record" | "hstore") => {
            field(SqlType::Json).fetched_as("to_json({})")
        }
        _ => field(SqlType::Other).fetched_as(AS_PRINTED),
    }
}

/// CockroachDB's arrays all start at 1.
pub(super) fn cockroach_field(column: &Column) -> Field {
    let field = field(column);
    match field.fetch.as_deref() {
        Some(ARRAY_AS_JSON) => field.fetched_as("to_json({})"),
        Some(AS_PRINTED) => field.fetched_as("{}::text"),
        _ => field,
    }
}

fn native(pg: &Type) -> Option<SqlType> {
    Some(match *pg {
        Type::INT2 | Type::INT4 | Type::INT8 => SqlType::Integer,
        Type::NUMERIC => SqlType::Decimal,
        Type::FLOAT4 => SqlType::Real,
        Type::FLOAT8 => SqlType::Double,
        Type::BOOL => SqlType::Boolean,
        Type::TEXT | Type::VARCHAR | Type::NAME => SqlType::Text,
        Type::BPCHAR => SqlType::Char,
        Type::UUID => SqlType::Uuid,
        Type::BYTEA => SqlType::Binary,
        Type::DATE => SqlType::Date,
        Type::TIMESTAMP => SqlType::Timestamp,
        Type::TIMESTAMPTZ => SqlType::Instant,
        Type::TIME => SqlType::Time,
        Type::INTERVAL => SqlType::Interval,
        Type::JSON | Type::JSONB => SqlType::Json,
        _ if is_varbyte(pg) => SqlType::Binary,
        _ => return None,
    })
}

/// Redshift's binary type.
fn is_varbyte(pg: &Type) -> bool {
    matches!(pg.name(), "varbyte" | "varbinary") && pg.schema() == "pg_catalog"
}

/// Reads one column's values.
pub(crate) struct Decoder {
    sql_type: SqlType,
    /// The version byte of `jsonb`.
    prefix: usize,
    text: String,
}

impl Decoder {
    pub(crate) fn new(pg: &Type) -> Option<Self> {
        Some(Self { sql_type: native(pg)?, prefix: usize::from(*pg == Type::JSONB), text: String::new() })
    }

    /// `None` if the bytes are not a value of the type.
    #[inline]
    pub(crate) fn cell<'a>(&'a mut self, bytes: &'a [u8]) -> Option<Cell<'a>> {
        let long = || bytes.try_into().ok().map(i64::from_be_bytes);
        let short = || bytes.try_into().ok().map(i32::from_be_bytes);
        let infinity = |is_positive| Cell::Text(if is_positive { "infinity" } else { "-infinity" });
        Some(match self.sql_type {
            SqlType::Integer => match *bytes {
                [high, low] => integer(i16::from_be_bytes([high, low])),
                _ => integer(long().or_else(|| short().map(i64::from))?),
            },
            SqlType::Decimal => numeric(bytes, &mut self.text)?,
            SqlType::Real => Cell::Float(f32::from_bits(short()? as u32)),
            SqlType::Double => Cell::Double(f64::from_bits(long()? as u64)),
            SqlType::Boolean => Cell::Boolean(*bytes.first()? != 0),
            SqlType::Binary => Cell::Bytes(bytes),
            SqlType::Date => match short()? {
                days @ (i32::MIN | i32::MAX) => infinity(days > 0),
                days => Cell::Date(days.checked_add(EPOCH_DAYS)?),
            },
            SqlType::Timestamp | SqlType::Instant => match long()? {
                micros @ (i64::MIN | i64::MAX) => infinity(micros > 0),
                micros => Cell::Timestamp {
                    nanos: i128::from(micros) * 1000 + i128::from(EPOCH_DAYS) * time::DAY,
                    zoned: self.sql_type == SqlType::Instant,
                },
            },
            SqlType::Time => Cell::Time(i128::from(long()?) * 1000),
            SqlType::Interval => {
                let (micros, rest) = bytes.split_first_chunk()?;
                let (&[days, months], []) =
                    (<&[_; 2]>::try_from(rest.as_chunks().0).ok()?, rest.as_chunks::<4>().1)
                else {
                    return None;
                };
                let [days, months] = [days, months].map(|count| i32::from_be_bytes(count).into());
                self.text = time::interval(months, days, i128::from(i64::from_be_bytes(*micros)) * 1000);
                Cell::Text(&self.text)
            }
            SqlType::Uuid => {
                self.text.clear();
                write!(self.text, "{}", uuid::Uuid::from_slice(bytes).ok()?).ok()?;
                Cell::Text(&self.text)
            }
            SqlType::Json => Cell::Json(std::str::from_utf8(bytes.get(self.prefix..)?).ok()?),
            _ => std::str::from_utf8(bytes).map_or(Cell::Bytes(bytes), Cell::Text),
        })
    }
}

/// A count, the weight of the first digit, a sign and a scale; then digits in base 10,000.
#[inline]
fn numeric<'a>(bytes: &[u8], text: &'a mut String) -> Option<Cell<'a>> {
    let ([count, weight, sign, scale], digits) = bytes.as_chunks().0.split_first_chunk()?;
    let (weight, scale) = (i32::from(i16::from_be_bytes(*weight)), i32::from(u16::from_be_bytes(*scale)));
    let is_negative = match u16::from_be_bytes(*sign) {
        _ if digits.len() != usize::from(u16::from_be_bytes(*count)) => return None,
        0 => false,
        0x4000 => true,
        0xC000 => return Some(Cell::Double(f64::NAN)),
        0xD000 => return Some(Cell::Double(f64::INFINITY)),
        0xF000 => return Some(Cell::Double(f64::NEG_INFINITY)),
        _ => return None,
    };
    let digit = |power: i32| {
        usize::try_from(weight - power)
            .ok()
            .and_then(|at| digits.get(at))
            .map_or(0, |&digit| u16::from_be_bytes(digit))
    };
    let last = -((scale + 3) / 4);
    // Four digits of base 10,000 fit 64 bits, and cover nearly all amounts.
    if weight - last < 4 && scale <= 18 {
        let padded = (last..=weight).rev().fold(0, |sum, power| sum * 10_000 + u64::from(digit(power)));
        let value = i128::from(padded / [1, 10, 100, 1000][(-4 * last - scale) as usize]);
        return Some(Cell::Decimal { digits: if is_negative { -value } else { value }, scale: scale as i8 });
    }
    text.clear();
    write!(text, "{}{}", if is_negative { "-" } else { "" }, digit(weight.max(0))).ok()?;
    for power in (last..weight.max(0)).rev() {
        write!(text, "{}{:04}", if power == -1 { "." } else { "" }, digit(power)).ok()?;
    }
    Some(decimal(text.get(..text.len() - (-4 * last - scale) as usize)?))
}
