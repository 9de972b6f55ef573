//! MySQL's types, and their values in the binary protocol, where floats keep every bit.

use mysql::consts::{ColumnFlags, ColumnType};
use mysql::{Column, Value};
use tieout_core::value::{Cell, time};

use crate::drivers::{decimal, integer};
use crate::{Field, SqlType};

const BINARY_CHARSET: u16 = 63;

/// `declared` is the type's name in the catalog, which alone tells MariaDB's JSON and UUID from text.
pub(super) fn field(column: &Column, declared: Option<&str>) -> Field {
    let (sql_type, sent_as) = sql_type(column);
    let field = |sql_type| Field::new(column.name_str(), declared.unwrap_or(sent_as), sql_type);
    match (sql_type, declared) {
        (SqlType::Decimal, _) => field(sql_type).with_scale(column.decimals()),
        // What BOOLEAN is stored as.
        (SqlType::Integer, _)
            if column.column_type() == ColumnType::MYSQL_TYPE_TINY && column.column_length() == 1 =>
        {
            let mut field = Field::new(column.name_str(), "tinyint(1)", sql_type);
            field.column.may_be_boolean = true;
            field
        }
        (SqlType::Text, Some("json")) => field(SqlType::Json),
        (SqlType::Text | SqlType::Char, Some("uuid")) => field(SqlType::Uuid),
        (SqlType::Text | SqlType::Char, Some("inet4" | "inet6")) => field(SqlType::Other),
        (SqlType::Other, _) => field(sql_type)
            .fetched_as("CONCAT(IF(ST_SRID({}) = 0, '', CONCAT('SRID=', ST_SRID({}), ';')), ST_AsText({}))"),
        _ if sent_as == "bit" || sent_as == "year" => field(sql_type).fetched_as("CAST({} AS UNSIGNED)"),
        _ => field(sql_type),
    }
}

pub(super) fn sql_type(column: &Column) -> (SqlType, &'static str) {
    use ColumnType::*;
    let is_label = column.flags().intersects(ColumnFlags::ENUM_FLAG | ColumnFlags::SET_FLAG);
    match column.column_type() {
        MYSQL_TYPE_TINY | MYSQL_TYPE_SHORT | MYSQL_TYPE_INT24 | MYSQL_TYPE_LONG | MYSQL_TYPE_LONGLONG => {
            (SqlType::Integer, "integer")
        }
        MYSQL_TYPE_YEAR => (SqlType::Integer, "year"),
        MYSQL_TYPE_BIT => (SqlType::Integer, "bit"),
        MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL => (SqlType::Decimal, "decimal"),
        MYSQL_TYPE_FLOAT => (SqlType::Real, "float"),
        MYSQL_TYPE_DOUBLE => (SqlType::Double, "double"),
        MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE => (SqlType::Date, "date"),
        MYSQL_TYPE_DATETIME | MYSQL_TYPE_DATETIME2 => (SqlType::Timestamp, "datetime"),
        MYSQL_TYPE_TIMESTAMP | MYSQL_TYPE_TIMESTAMP2 => (SqlType::Instant, "timestamp"),
        MYSQL_TYPE_TIME | MYSQL_TYPE_TIME2 => (SqlType::Time, "time"),
        MYSQL_TYPE_JSON => (SqlType::Json, "json"),
        MYSQL_TYPE_GEOMETRY => (SqlType::Other, "geometry"),
        MYSQL_TYPE_NULL => (SqlType::Text, "null"),
        _ if column.character_set() == BINARY_CHARSET => (SqlType::Binary, "binary"),
        MYSQL_TYPE_STRING if !is_label => (SqlType::Char, "char"),
        _ => (SqlType::Text, "text"),
    }
}

/// `text` is room for a value that has to be written out.
#[inline]
pub(crate) fn cell<'a>(value: &'a Value, sql_type: SqlType, text: &'a mut String) -> Cell<'a> {
    let clock = |hours: u32, minutes: u8, seconds: u8, micros: u32| {
        i128::from(hours) * time::HOUR
            + i128::from(minutes) * time::MINUTE
            + i128::from(seconds) * time::SECOND
            + i128::from(micros) * 1000
    };
    match *value {
        Value::NULL => Cell::Null,
        Value::Int(value) => integer(value),
        Value::UInt(value) => integer(value),
        Value::Float(value) => Cell::Float(value),
        Value::Double(value) => Cell::Double(value),
        Value::Bytes(ref bytes) => match (sql_type, std::str::from_utf8(bytes)) {
            (SqlType::Binary, _) | (_, Err(_)) => Cell::Bytes(bytes),
            (SqlType::Decimal, Ok(digits)) => decimal(digits),
            (SqlType::Json, Ok(json)) => Cell::Json(json),
            (_, Ok(text)) => Cell::Text(text),
        },
        Value::Time(is_negative, days, hours, minutes, seconds, micros) => {
            let nanos = i128::from(days) * time::DAY + clock(hours.into(), minutes, seconds, micros);
            Cell::Time(if is_negative { -nanos } else { nanos })
        }
        Value::Date(year, month, day, hours, minutes, seconds, micros) => {
            let in_day = clock(hours.into(), minutes, seconds, micros);
            match time::days_from_date(year.into(), month.into(), day.into()) {
                Some(days) if sql_type == SqlType::Date => Cell::Date(days),
                Some(days) => Cell::Timestamp {
                    nanos: i128::from(days) * time::DAY + in_day,
                    zoned: sql_type == SqlType::Instant,
                },
                // A zero date is a value of its own, written as the server writes it.
                None => {
                    *text = format!("{year:04}-{month:02}-{day:02}");
                    if sql_type != SqlType::Date {
                        *text += &format!(" {}", Cell::Time(in_day));
                    }
                    Cell::Text(text)
                }
            }
        }
    }
}
