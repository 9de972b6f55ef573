//! BigQuery's types. The API sends every value as a string, and lists and structs as trees of them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::Value;
use tieout_core::data::Instants;
use tieout_core::value::{Cell, parse_iso, time};

use crate::drivers::decimal;
use crate::{Field, SqlType};

#[derive(Deserialize, Default)]
#[serde(default)]
pub(crate) struct Schema {
    pub fields: Vec<Column>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Column {
    name: String,
    #[serde(rename = "type")]
    type_name: String,
    mode: Option<String>,
    /// A struct's members.
    fields: Vec<Column>,
    timestamp_precision: Value,
}

/// Holds what a cell borrows.
#[derive(Default)]
pub(crate) struct Scratch {
    text: String,
    bytes: Vec<u8>,
}

pub(crate) fn field(column: &Column) -> Field {
    let type_name = column.declaration();
    if column.has(&|part| part.sql_type().is_none()) {
        return Field::refused(&column.name, &type_name);
    }
    let sql_type = column.sql_type().filter(|_| !column.is_list()).unwrap_or(SqlType::Json);
    let mut field = Field::new(&column.name, type_name, sql_type);
    field.column.holds_maps = column.has(&|part| part.type_name == "JSON");
    if sql_type == SqlType::Json {
        field.column.instants = column.instants();
    }
    field
}

impl Column {
    fn is_list(&self) -> bool {
        self.mode.as_deref() == Some("REPEATED")
    }

    fn has(&self, is_sought: &dyn Fn(&Self) -> bool) -> bool {
        is_sought(self) || self.fields.iter().any(|member| member.has(is_sought))
    }

    fn instants(&self) -> Instants {
        let of_item = match self.sql_type() {
            Some(SqlType::Date | SqlType::Timestamp | SqlType::Instant) => Instants::here(),
            _ => self.fields.iter().map(|member| member.instants().in_member(&member.name)).collect(),
        };
        if self.is_list() { of_item.in_each() } else { of_item }
    }

    /// That of an item, for a list.
    fn sql_type(&self) -> Option<SqlType> {
        Some(match self.type_name.as_str() {
            "INTEGER" | "INT64" => SqlType::Integer,
            "NUMERIC" | "BIGNUMERIC" => SqlType::Decimal,
            "FLOAT" | "FLOAT64" => SqlType::Double,
            "BOOLEAN" | "BOOL" => SqlType::Boolean,
            "STRING" => SqlType::Text,
            "BYTES" => SqlType::Binary,
            "DATE" => SqlType::Date,
            "TIME" => SqlType::Time,
            "DATETIME" => SqlType::Timestamp,
            // Picoseconds would arrive cut to microseconds.
            "TIMESTAMP" if self.timestamp_precision != "12" && self.timestamp_precision != 12 => {
                SqlType::Instant
            }
            "INTERVAL" => SqlType::Interval,
            "JSON" | "RECORD" | "STRUCT" => SqlType::Json,
            "GEOGRAPHY" | "RANGE" => SqlType::Other,
            _ => return None,
        })
    }

    /// As SQL writes it.
    fn declaration(&self) -> String {
        let member = |member: &Self| format!("{} {}", member.name, member.declaration());
        let item = match self.type_name.as_str() {
            "INTEGER" => "INT64".to_owned(),
            "FLOAT" => "FLOAT64".to_owned(),
            "BOOLEAN" => "BOOL".to_owned(),
            "TIMESTAMP" if self.sql_type().is_none() => "TIMESTAMP(12)".to_owned(),
            "RECORD" | "STRUCT" => {
                format!("STRUCT<{}>", self.fields.iter().map(member).collect::<Vec<_>>().join(", "))
            }
            name => name.to_owned(),
        };
        if self.is_list() { format!("ARRAY<{item}>") } else { item }
    }

    /// `None` if the value is not of this type.
    pub(crate) fn cell<'a>(&self, value: &'a Value, scratch: &'a mut Scratch) -> Option<Cell<'a>> {
        match value {
            Value::Null => Some(Cell::Null),
            Value::String(text) => self.scalar(text, scratch),
            _ => {
                scratch.text.clear();
                self.write_json(value, &mut scratch.text).map(|()| Cell::Json(&scratch.text))
            }
        }
    }

    fn scalar<'a>(&self, text: &'a str, scratch: &'a mut Scratch) -> Option<Cell<'a>> {
        Some(match self.sql_type()? {
            SqlType::Integer | SqlType::Decimal => decimal(text),
            SqlType::Double => Cell::Double(text.parse().ok()?),
            SqlType::Boolean => Cell::Boolean(text.to_ascii_lowercase().parse().ok()?),
            SqlType::Binary => {
                scratch.bytes.clear();
                STANDARD.decode_vec(text, &mut scratch.bytes).ok()?;
                Cell::Bytes(&scratch.bytes)
            }
            SqlType::Date => {
                Cell::Date(parse_iso(text).filter(|day| !day.has_time)?.wall.div_euclid(time::DAY) as i32)
            }
            SqlType::Time => Cell::Time(clock(text)?),
            SqlType::Timestamp => Cell::Timestamp {
                nanos: parse_iso(text).filter(|moment| moment.offset.is_none())?.wall,
                zoned: false,
            },
            SqlType::Instant => {
                Cell::Timestamp { nanos: i128::from(text.parse::<i64>().ok()?) * 1000, zoned: true }
            }
            SqlType::Interval => {
                scratch.text = interval(text)?;
                Cell::Text(&scratch.text)
            }
            SqlType::Json => Cell::Json(text),
            _ => Cell::Text(text),
        })
    }

    /// BigQuery's own `TO_JSON_STRING` would put long numbers in quotes.
    fn write_json(&self, value: &Value, json: &mut String) -> Option<()> {
        match value {
            Value::Array(items) => {
                json.push('[');
                for (at, item) in items.iter().enumerate() {
                    json.push_str(if at > 0 { "," } else { "" });
                    self.write_json(item.get("v")?, json)?;
                }
                json.push(']');
            }
            Value::Object(row) => {
                let values = row.get("f")?.as_array().filter(|values| values.len() == self.fields.len())?;
                json.push('{');
                for (at, (member, value)) in self.fields.iter().zip(values).enumerate() {
                    json.push_str(if at > 0 { "," } else { "" });
                    Cell::Text(&member.name).write_json(json);
                    json.push(':');
                    member.write_json(value.get("v")?, json)?;
                }
                json.push('}');
            }
            Value::Null => Cell::Null.write_json(json),
            _ => self.scalar(value.as_str()?, &mut Scratch::default())?.write_json(json),
        }
        Some(())
    }
}

/// `1-2 3 4:5:6.789`, where each of the three parts has a sign of its own.
fn interval(text: &str) -> Option<String> {
    let [months, days, time] = text.split(' ').collect::<Vec<_>>()[..] else { return None };
    let sign = |part: &str| if part.starts_with('-') { -1 } else { 1 };
    let (years, rest) = months.trim_start_matches('-').split_once('-')?;
    let count = i64::from(years.parse::<i32>().ok()?) * 12 + i64::from(rest.parse::<i32>().ok()?);
    Some(time::interval(
        sign(months) * count,
        days.parse().ok()?,
        i128::from(sign(time)) * clock(time.trim_start_matches('-'))?,
    ))
}

/// Hours, minutes and seconds, in nanoseconds.
fn clock(text: &str) -> Option<i128> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let [hours, minutes, seconds] = whole.split(':').collect::<Vec<_>>()[..] else { return None };
    let number = |digits: &str| digits.parse::<u32>().ok().map(i128::from);
    let nanos = number(&format!("{fraction:0<9}")).filter(|_| fraction.len() <= 9)?;
    Some(
        number(hours)? * time::HOUR
            + number(minutes)? * time::MINUTE
            + number(seconds)? * time::SECOND
            + nanos,
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(column: Value, value: Value) -> Option<String> {
        Column::deserialize(column)
            .unwrap()
            .cell(&value, &mut Scratch::default())
            .map(|cell| cell.to_string())
    }

    #[test]
    fn values_at_the_edges_are_decoded_exactly() {
        let widest = "578960446186580977117854925043439539266.34992332820282019728792003956564819967";
        for (type_name, sent, cell) in [
            ("INTEGER", "-9223372036854775808", "-9223372036854775808"),
            ("BIGNUMERIC", widest, widest),
            ("FLOAT", "3.0000000000000004E-1", "0.30000000000000004"),
            ("DATE", "0001-01-01", "0001-01-01"),
            ("TIME", "23:59:59.999999", "23:59:59.999999"),
            ("DATETIME", "9999-12-31T23:59:59.999999", "9999-12-31 23:59:59.999999"),
            ("INTERVAL", "-1-2 3 -100:5:6.5", "-14 months 3 days -100:05:06.500"),
        ] {
            assert_eq!(shown(json!({"type": type_name}), json!(sent)).as_deref(), Some(cell));
        }
        assert_eq!(shown(json!({"type": "TIMESTAMP"}), json!("1.7E9")), None);
    }

    #[test]
    fn a_list_of_structs_keeps_its_numbers() {
        let members =
            json!([{"name": "n", "type": "INTEGER"}, {"name": "s\"", "type": "STRING", "mode": "REPEATED"}]);
        let column = json!({"type": "RECORD", "mode": "REPEATED", "fields": members});
        let value = json!([{"v": {"f": [{"v": "9007199254740993"}, {"v": [{"v": "1"}, {"v": null}]}]}}]);
        assert_eq!(shown(column, value).unwrap(), r#"[{"n":9007199254740993,"s\"":["1",null]}]"#);
    }
}
