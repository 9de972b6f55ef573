//! Cells from the forms in which several engines send values.

use tieout_core::value::{Cell, parse_iso, time};

use crate::{Field, SqlType};

/// JSON that was fetched as text, as JSON again.
pub(super) fn as_declared<'a>(cell: Cell<'a>, field: Option<&&Field>) -> Cell<'a> {
    match cell {
        Cell::Text(json) if field.is_some_and(|field| field.sql_type == SqlType::Json) => Cell::Json(json),
        cell => cell,
    }
}

/// An exact number from its plain digits, such as `-12.50`.
pub(super) fn decimal(text: &str) -> Cell<'_> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let mut digits = whole.strip_prefix('-').unwrap_or(whole).bytes().chain(fraction.bytes());
    let add = |sum: i128, digit: u8| sum.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into());
    match (digits.try_fold(0, add), i8::try_from(fraction.len())) {
        (Some(digits), Ok(scale @ ..=38)) if whole.ends_with(|c: char| c.is_ascii_digit()) => {
            Cell::Decimal { digits: if whole.starts_with('-') { -digits } else { digits }, scale }
        }
        _ => Cell::Digits(text),
    }
}

/// A date or a time from its ISO text. Any other text, such as `infinity`, is a value of its own.
pub(super) fn from_iso(text: &str, sql_type: SqlType) -> Cell<'_> {
    let cell = match sql_type {
        SqlType::Time => parse_iso(&format!("1970-01-01 {text}"))
            .filter(|clock| clock.offset.is_none())
            .map(|clock| Cell::Time(clock.wall)),
        _ => parse_iso(text).map(|moment| match i32::try_from(moment.wall.div_euclid(time::DAY)) {
            Ok(days) if sql_type == SqlType::Date && !moment.has_time => Cell::Date(days),
            _ => Cell::Timestamp {
                nanos: moment.in_utc(),
                zoned: sql_type == SqlType::Instant || moment.offset.is_some(),
            },
        }),
    };
    // Digits past the nanosecond would be lost.
    let digits = text
        .split_once('.')
        .map_or("", |(_, rest)| rest.split(|c: char| !c.is_ascii_digit()).next().unwrap_or(""));
    cell.filter(|_| digits.trim_end_matches('0').len() <= 9).unwrap_or(Cell::Text(text))
}

pub(super) fn integer(value: impl Into<i128>) -> Cell<'static> {
    Cell::Decimal { digits: value.into(), scale: 0 }
}
