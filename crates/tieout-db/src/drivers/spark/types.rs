//! Spark's types as fields.

use tieout_core::data::Instants;

use super::sql::as_json;
use super::wire::{DataType, Kind, Member, Units};
use crate::{Field, SqlType};

pub(super) fn field(Member { name, data_type }: &Member) -> Field {
    let field = |sql_type| Field::new(name, type_name(data_type), sql_type);
    let Some(kind) = &data_type.kind else { return field(SqlType::Other).fetched_as("CAST({} AS STRING)") };
    match kind {
        Kind::Void(_) => field(SqlType::Text).fetched_as("CAST({} AS STRING)"),
        Kind::Binary(_) => field(SqlType::Binary),
        Kind::Boolean(_) => field(SqlType::Boolean),
        Kind::Byte(_) | Kind::Short(_) | Kind::Integer(_) | Kind::Long(_) => field(SqlType::Integer),
        Kind::Float(_) => field(SqlType::Real),
        Kind::Double(_) => field(SqlType::Double),
        Kind::Decimal(decimal) => field(SqlType::Decimal).with_scale(decimal.scale.clamp(0, 38) as u8),
        // So that all text compares by its bytes.
        Kind::String(text) if !["", "UTF8_BINARY"].contains(&text.collation.as_str()) => {
            field(SqlType::Text).fetched_as("({} COLLATE UTF8_BINARY)")
        }
        Kind::String(_) | Kind::Char(_) | Kind::Varchar(_) => field(SqlType::Text),
        Kind::Date(_) => field(SqlType::Date),
        Kind::Timestamp(_) => field(SqlType::Instant),
        Kind::TimestampNtz(_) => field(SqlType::Timestamp),
        Kind::YearMonth(_) => field(SqlType::Interval),
        Kind::DayTime(_) | Kind::Time(_) => field(SqlType::Time),
        Kind::Array(_) | Kind::Struct(_) | Kind::Map(_) | Kind::Variant(_) => {
            let mut field = field(SqlType::Json);
            let holds = |test: fn(&Kind) -> bool| any_within(data_type, test);
            field.column.holds_maps = holds(|kind| matches!(kind, Kind::Map(_) | Kind::Variant(_)));
            field.column.instants = instants(data_type);
            // Arrow would bring a variant in Spark's own binary form.
            if holds(|kind| matches!(kind, Kind::Variant(_))) {
                field.fetched_as(&as_json("{}"))
            } else {
                field
            }
        }
    }
}

fn instants(data_type: &DataType) -> Instants {
    match &data_type.kind {
        Some(Kind::Date(_) | Kind::Timestamp(_) | Kind::TimestampNtz(_)) => Instants::here(),
        Some(Kind::Array(array)) => instants(&array.item).in_each(),
        Some(Kind::Map(map)) => instants(&map.value).in_each(),
        Some(Kind::Struct(row)) => {
            row.members.iter().map(|member| instants(&member.data_type).in_member(&member.name)).collect()
        }
        _ => Instants::default(),
    }
}

fn any_within(data_type: &DataType, test: fn(&Kind) -> bool) -> bool {
    data_type.kind.as_ref().is_some_and(|kind| {
        test(kind)
            || match kind {
                Kind::Array(array) => any_within(&array.item, test),
                Kind::Map(map) => any_within(&map.key, test) || any_within(&map.value, test),
                Kind::Struct(row) => row.members.iter().any(|member| any_within(&member.data_type, test)),
                _ => false,
            }
    })
}

/// Two types with one name are the same, collations and lengths of text aside.
fn type_name(data_type: &DataType) -> String {
    let interval = |Units { first, last }: &Units, names: &[&str]| {
        let [first, last] = [first, last].map(|&unit| names.get(unit as usize).copied().unwrap_or("?"));
        if first == last { format!("interval {first}") } else { format!("interval {first} to {last}") }
    };
    let Some(kind) = &data_type.kind else { return "unknown".to_owned() };
    match kind {
        Kind::Void(_) => "void",
        Kind::Binary(_) => "binary",
        Kind::Boolean(_) => "boolean",
        Kind::Byte(_) => "tinyint",
        Kind::Short(_) => "smallint",
        Kind::Integer(_) => "int",
        Kind::Long(_) => "bigint",
        Kind::Float(_) => "float",
        Kind::Double(_) => "double",
        Kind::String(_) | Kind::Char(_) | Kind::Varchar(_) => "string",
        Kind::Date(_) => "date",
        Kind::Timestamp(_) => "timestamp",
        Kind::TimestampNtz(_) => "timestamp_ntz",
        Kind::Variant(_) => "variant",
        Kind::Time(_) => "time",
        Kind::Decimal(decimal) => return format!("decimal({},{})", decimal.precision, decimal.scale),
        Kind::YearMonth(units) => return interval(units, &["year", "month"]),
        Kind::DayTime(units) => return interval(units, &["day", "hour", "minute", "second"]),
        Kind::Array(array) => return format!("array<{}>", type_name(&array.item)),
        Kind::Map(map) => return format!("map<{},{}>", type_name(&map.key), type_name(&map.value)),
        Kind::Struct(row) => {
            let member = |member: &Member| format!("{}:{}", member.name, type_name(&member.data_type));
            return format!("struct<{}>", row.members.iter().map(member).collect::<Vec<_>>().join(","));
        }
    }
    .to_owned()
}
