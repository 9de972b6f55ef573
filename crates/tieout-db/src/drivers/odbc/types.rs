//! ODBC's types. Whatever has digits or a fraction of a second is read as text, which no driver rounds.

use tieout_core::value::{Cell, Number};

use super::handles::{Described, Form, units};
use crate::drivers::{decimal, from_iso};
use crate::{Field, SqlType};

pub(super) fn field(column: &Described, is_postgres: bool) -> Field {
    use SqlType::*;
    let type_name = column.type_name.to_ascii_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| type_name.contains(word));
    let is_zoned = says(&["tz", "with time zone", "with local time zone", "offset"]);
    // The codes are those of sqlext.h, and from -150 down SQL Server's.
    let sql_type = match (column.code, type_name.as_str()) {
        (_, "bool" | "boolean") => Boolean,
        (_, "json" | "jsonb") => Json,
        (-11, _) | (_, "uuid") => Uuid,
        // Some drivers call these floats.
        (2 | 3, _) | (_, "money" | "number" | "numeric" | "decfloat") => Decimal,
        (4 | 5 | -5 | -6, _) => Integer,
        (7, _) => Real,
        (6 | 8, _) => Double,
        (-7, _) => Boolean,
        (-4..=-2, _) => Binary,
        (9 | 91, _) => Date,
        (10 | 92 | -154, _) if !is_zoned => Time,
        (11 | 93 | -155, _) if is_zoned => Instant,
        (11 | 93, _) => Timestamp,
        // Drivers pass off the types that they do not know as text.
        _ if type_name.starts_with('_')
            || !(type_name.is_empty() || says(&["char", "text", "string", "clob", "graphic"])) =>
        {
            Other
        }
        (1 | -8, _) => Char,
        _ => Text,
    };
    let field = Field::new(&column.name, &column.type_name, sql_type);
    match sql_type {
        Decimal if is_postgres && type_name == "money" => {
            field.fetched_as("CAST(CAST({} AS numeric) AS text)")
        }
        // psqlODBC turns `infinity` into the year 9999, and drops offsets and eras.
        Date | Time | Timestamp | Instant | Other if is_postgres => field.fetched_as("CAST({} AS text)"),
        Decimal
            if matches!(column.code, 2 | 3)
                && !is_postgres
                && let Ok(scale @ 1..=38) = u8::try_from(column.scale) =>
        {
            field.with_scale(scale)
        }
        _ => field,
    }
}

pub(super) fn form(sql_type: SqlType) -> Form {
    match sql_type {
        SqlType::Real => Form::Float,
        SqlType::Double => Form::Double,
        SqlType::Binary => Form::Binary,
        _ => Form::Wide,
    }
}

/// `value` was read in the [`form`] of its type, and `text` is room for its UTF-8.
pub(crate) fn cell<'a>(value: &'a [u8], sql_type: SqlType, text: &'a mut String) -> Cell<'a> {
    match sql_type {
        SqlType::Real => {
            return value
                .try_into()
                .map_or(Cell::Bytes(value), |bytes| Cell::Float(f32::from_ne_bytes(bytes)));
        }
        SqlType::Double => {
            return value
                .try_into()
                .map_or(Cell::Bytes(value), |bytes| Cell::Double(f64::from_ne_bytes(bytes)));
        }
        SqlType::Binary => return Cell::Bytes(value),
        _ => text.clear(),
    }
    for decoded in char::decode_utf16(units(value)) {
        // Half a surrogate pair is no character, and a stand-in would make two values one.
        let Ok(character) = decoded else { return Cell::Bytes(value) };
        text.push(character);
    }
    if sql_type == SqlType::Uuid {
        text.make_ascii_lowercase();
    }
    match (sql_type, text.as_str()) {
        (SqlType::Boolean, "1" | "t" | "true" | "TRUE") => Cell::Boolean(true),
        (SqlType::Boolean, "0" | "f" | "false" | "FALSE") => Cell::Boolean(false),
        (SqlType::Decimal, "NaN") => Cell::Double(f64::NAN),
        (SqlType::Decimal, "Infinity") => Cell::Double(f64::INFINITY),
        (SqlType::Decimal, "-Infinity") => Cell::Double(f64::NEG_INFINITY),
        (SqlType::Integer | SqlType::Decimal, digits) if Number::parse(digits).is_some() => decimal(digits),
        (SqlType::Date | SqlType::Time | SqlType::Timestamp | SqlType::Instant, text) => {
            from_iso(text, sql_type)
        }
        (SqlType::Json, json) => Cell::Json(json),
        (_, text) => Cell::Text(text),
    }
}
