//! What a server sends must become the value that it stands for, and two values must never become one.

use jiff::civil;
use serde::Deserialize;
use serde_json::json;
use tieout_core::value::{Cell, Number};
use tokio_postgres::types::Type;

use crate::SqlType;
use crate::drivers::{bigquery, mysql, odbc, postgres};

/// A letter that chooses the decoder, a digit that chooses the type, and the value as it is sent.
pub fn values(bytes: &[u8]) {
    let [decoder, kind, value @ ..] = bytes else { return };
    let kind = usize::from(kind & 0xF);
    match decoder {
        b'n' => postgres_numeric(value),
        b'p' => postgres_fixed(kind, value),
        b'm' => mysql_date(value),
        b'o' => odbc_text(kind, &String::from_utf8_lossy(value)),
        _ => bigquery_text(kind, &String::from_utf8_lossy(value)),
    }
}

/// The cell as text, once it is seen to survive a spill.
fn shown(cell: Cell<'_>) -> String {
    let mut spilled = Vec::new();
    cell.encode(&mut spilled);
    assert_eq!(format!("{:?}", Cell::decode(&spilled)), format!("{cell:?}"));
    cell.to_string()
}

fn from_postgres(pg: &Type, value: &[u8]) -> Option<String> {
    postgres::types::Decoder::new(pg).unwrap().cell(value).map(shown)
}

/// Its value is the sum of its digits, each times a power of 10,000.
fn postgres_numeric(value: &[u8]) {
    let words: Vec<_> = value.as_chunks().0.iter().map(|&word| u16::from_be_bytes(word)).collect();
    let [_, weight, sign @ (0 | 0x4000), scale @ ..400, ref digits @ ..] = words[..] else {
        return drop(from_postgres(&Type::NUMERIC, value));
    };
    let (weight, found) = (i32::from(weight as i16), from_postgres(&Type::NUMERIC, value));
    if weight.abs() > 100 || usize::from(words[0]) != digits.len() || digits.iter().any(|&digit| digit > 9999)
    {
        return;
    }
    let terms = (0..).zip(digits).map(|(at, &digit)| Number::new(digit.into(), 4 * (weight - at)));
    let sum =
        terms.fold(Number::ZERO, |sum, term| if sign == 0 { sum.plus(&term) } else { sum.minus(&term) });
    // A server sends no digit beyond the scale.
    let scaled = sum.times(&Number::new(1, scale.into())).to_string();
    if !scaled.contains('.') && !scaled.contains("e-") {
        let found = found.unwrap();
        assert_eq!(Number::parse(&found), Some(sum), "{words:?}");
        assert_eq!(
            found.split_once('.').map_or(0, |(_, places)| places.len()),
            usize::from(scale),
            "{found}"
        );
    }
}

fn postgres_fixed(kind: usize, value: &[u8]) {
    let types =
        [Type::INT8, Type::DATE, Type::TIMESTAMP, Type::TIME, Type::INTERVAL, Type::UUID, Type::FLOAT8];
    let pg = &types[kind % types.len()];
    let Some(found) = from_postgres(pg, value) else { return };
    for at in 0..value.len() {
        let mut other = value.to_vec();
        other[at] ^= 1;
        assert!(found == "NaN" || from_postgres(pg, &other).as_ref() != Some(&found), "{value:?} as {pg}");
    }
    let since_2000 = match *pg {
        Type::DATE => {
            jiff::SignedDuration::from_hours(24 * i64::from(i32::from_be_bytes(value.try_into().unwrap())))
        }
        Type::TIMESTAMP => jiff::SignedDuration::from_micros(i64::from_be_bytes(value.try_into().unwrap())),
        _ => return,
    };
    let oracle = civil::date(2000, 1, 1).at(0, 0, 0, 0).checked_add(since_2000);
    if let Some(oracle) = oracle.ok().filter(|oracle| oracle.year() > 0) {
        assert_eq!(found.parse::<civil::DateTime>().unwrap(), oracle);
    }
}

/// It is shown with the figures that were sent, whether or not the calendar has that day.
fn mysql_date(value: &[u8]) {
    let &[high, low, month, day, hour, minute, second] = value else { return };
    let (year, month, day) = (u16::from_be_bytes([high, low]) % 10_000, month % 13, day % 32);
    let (hour, minute, second, mut text) = (hour % 24, minute % 60, second % 60, String::new());
    let sent = ::mysql::Value::Date(year, month, day, hour, minute, second, 0);
    let cell = mysql::types::cell(&sent, SqlType::Timestamp, &mut text);
    assert_eq!(shown(cell), format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}"));
    let exists = year > 0 && civil::Date::new(year as i16, month as i8, day as i8).is_ok();
    assert_eq!(matches!(cell, Cell::Timestamp { .. }), exists, "{sent:?}");
}

/// Holds a decoder of text to the text's own number, and to reading every digit.
fn from_text(text: &str, is_decimal: bool, decode: impl Fn(&str) -> Option<String>) {
    let Some(found) = decode(text) else { return };
    if is_decimal {
        assert_eq!(Number::parse(&found), Number::parse(text), "{text:?}");
        return;
    }
    for (at, digit) in text.bytes().enumerate().filter(|(_, byte)| byte.is_ascii_digit()) {
        let other = format!("{}{}{}", &text[..at], char::from(digit ^ 1), &text[at + 1..]);
        assert_ne!(decode(&other).as_ref(), Some(&found), "{text:?} and {other:?}");
    }
}

fn odbc_text(kind: usize, text: &str) {
    use SqlType::*;
    let sql_type = [Decimal, Date, Time, Timestamp, Instant, Uuid, Boolean, Text][kind % 8];
    from_text(text, sql_type == Decimal, |text| {
        let wide: Vec<_> = text.encode_utf16().flat_map(u16::to_ne_bytes).collect();
        Some(shown(odbc::types::cell(&wide, sql_type, &mut String::new())))
    });
}

fn bigquery_text(kind: usize, text: &str) {
    let type_name =
        ["BIGNUMERIC", "DATE", "TIME", "DATETIME", "TIMESTAMP", "INTERVAL", "BYTES", "STRING"][kind % 8];
    let column = bigquery::types::Column::deserialize(json!({"type": type_name})).unwrap();
    from_text(text, type_name == "BIGNUMERIC", |text| {
        column.cell(&json!(text), &mut Default::default()).map(shown)
    });
}
