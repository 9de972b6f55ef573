//! What DuckDB's types mean, from their names, and the SQL that fetches those that Arrow would damage.

use std::ops::Range;

use tieout_core::data::Instants;
use tieout_core::{Error, Result};

use crate::{Field, SqlType};

const TIME_WITH_ZONE: &str = "TIME WITH TIME ZONE";
/// It has no Arrow form, and its text and JSON forms both lose the type of what it holds.
const VARIANT: &str = "VARIANT";

/// As [`tieout_core::value::time::interval`] writes it. Arrow's nanoseconds overflow at 292 years.
const INTERVAL_AS_TEXT: &str = "printf('%d months %d days %s%02d:%02d:%02d%s', \
    year({}) * 12 + month({}), day({}), \
    CASE WHEN least(hour({}), minute({}), microsecond({})) < 0 THEN '-' ELSE '' END, \
    abs(hour({})), abs(minute({})), abs(second({})), \
    regexp_replace(printf('.%06d', abs(microsecond({})) % 1000000), '\\.000000$|000$', ''))";

/// DuckDB writes an offset of 30 seconds as it does one of 30 minutes.
const TIME_WITH_ZONE_AS_TEXT: &str = "CASE WHEN abs(datepart('timezone', {})) % 3600 BETWEEN 1 AND 59 \
    THEN regexp_replace(CAST({} AS VARCHAR), '([+-]\\d\\d):', '\\1:00:') ELSE CAST({} AS VARCHAR) END";

pub(super) fn field(name: &str, type_name: &str) -> Field {
    let shape = Shape::of(type_name);
    if shape.is_nested {
        return shape.nested_field(name, type_name);
    }
    let field = Field::new(name, type_name, meaning(type_name));
    match field.sql_type {
        SqlType::Decimal => {
            let scale =
                type_name.trim_end_matches(')').rsplit(',').next().and_then(|scale| scale.parse().ok());
            field.with_scale(scale.unwrap_or(0))
        }
        SqlType::Interval => field.fetched_as(INTERVAL_AS_TEXT),
        SqlType::Other if type_name == TIME_WITH_ZONE => field.fetched_as(TIME_WITH_ZONE_AS_TEXT),
        SqlType::Other => field.fetched_as("CAST({} AS VARCHAR)"),
        _ => field,
    }
}

/// Of a type that is not nested.
fn meaning(type_name: &str) -> SqlType {
    match type_name.split('(').next().unwrap_or(type_name) {
        "TINYINT" | "SMALLINT" | "INTEGER" | "BIGINT" | "HUGEINT" => SqlType::Integer,
        "UTINYINT" | "USMALLINT" | "UINTEGER" | "UBIGINT" => SqlType::Integer,
        // SQL would compare the last three with other integers as doubles.
        "DECIMAL" | "UHUGEINT" | "BIGNUM" | "VARINT" => SqlType::Decimal,
        "FLOAT" => SqlType::Real,
        "DOUBLE" => SqlType::Double,
        "BOOLEAN" => SqlType::Boolean,
        "VARCHAR" | "ENUM" => SqlType::Text,
        "UUID" => SqlType::Uuid,
        "BLOB" => SqlType::Binary,
        "DATE" => SqlType::Date,
        "TIMESTAMP" | "TIMESTAMP_S" | "TIMESTAMP_MS" | "TIMESTAMP_NS" => SqlType::Timestamp,
        "TIMESTAMP WITH TIME ZONE" => SqlType::Instant,
        "TIME" | "TIME_NS" => SqlType::Time,
        "INTERVAL" => SqlType::Interval,
        "JSON" => SqlType::Json,
        VARIANT | "\"NULL\"" => SqlType::Any,
        _ => SqlType::Other,
    }
}

/// The types of a fetched column's leaves, depth first, unless one of them cannot be read exactly.
pub(super) fn readable_leaves<'a>(column: &str, type_name: &'a str) -> Result<Vec<&'a str>> {
    let leaves: Vec<_> = Shape::of(type_name).leaves.into_iter().map(|leaf| &type_name[leaf]).collect();
    match leaves.iter().find(|&&leaf| leaf == VARIANT || meaning(leaf) == SqlType::Other) {
        Some(leaf) => {
            Err(Error::usage(format!("the column `{column}` holds {leaf}, which cannot be compared exactly"))
                .help("cast it to another type with --query, or leave it out with --exclude"))
        }
        None => Ok(leaves),
    }
}

/// What a type's name shows of its structure.
#[derive(Default)]
struct Shape {
    /// Where it names a type that is not nested.
    leaves: Vec<Range<usize>>,
    is_nested: bool,
    has_maps: bool,
    /// Structs whose members have no names, which no cast can spell.
    has_tuples: bool,
}

impl Shape {
    /// A type is the last thing before a comma or a bracket; what comes before it is a member's name.
    fn of(type_name: &str) -> Self {
        let (mut shape, mut at, mut start) = (Self::default(), 0, 0);
        while at < type_name.len() {
            let rest = &type_name[at..];
            let container = ["STRUCT(", "MAP(", "UNION("].into_iter().find(|word| rest.starts_with(word));
            let zoned =
                [TIME_WITH_ZONE, "TIMESTAMP WITH TIME ZONE"].into_iter().find(|name| rest.starts_with(name));
            let length = match rest.as_bytes()[0] {
                b' ' | b',' | b')' => 1,
                b'[' => rest.find(']').map_or(rest.len(), |end| end + 1),
                _ => container.or(zoned).map_or_else(|| word_length(rest), str::len),
            };
            let is_leaf = container.is_none()
                && !rest.starts_with([' ', ',', ')', '['])
                && !rest[length..].starts_with(' ');
            if is_leaf {
                shape.leaves.push(at..at + length);
            }
            shape.has_tuples |= (is_leaf || container.is_some()) && &type_name[start..at] == "STRUCT(";
            shape.is_nested |= container.is_some() || rest.starts_with('[');
            shape.has_maps |= container == Some("MAP(");
            (start, at) = (at, at + length);
        }
        shape
    }

    fn nested_field(&self, name: &str, type_name: &str) -> Field {
        let holds = |types: &[SqlType]| {
            self.leaves.iter().any(|leaf| types.contains(&meaning(&type_name[leaf.clone()])))
        };
        let mut field = Field::new(name, type_name, SqlType::Json);
        field.column.holds_maps = self.has_maps || self.has_tuples || holds(&[SqlType::Json]);
        field.column.instants = instants(type_name);
        // A name that holds `{}` would be taken for the column.
        if !holds(&[SqlType::Other]) || self.has_tuples || type_name.contains("{}") {
            return field;
        }
        let mut with_text = type_name.to_owned();
        for leaf in
            self.leaves.iter().rev().filter(|&leaf| meaning(&type_name[leaf.clone()]) == SqlType::Other)
        {
            with_text.replace_range(leaf.clone(), "VARCHAR");
        }
        field.fetched_as(&format!("CAST({{}} AS {with_text})"))
    }
}

fn instants(type_name: &str) -> Instants {
    let parts_of = |container: &str| Some(parts(type_name.strip_prefix(container)?.strip_suffix(')')?));
    if let Some((item, _)) = type_name.strip_suffix(']').and_then(|list| list.rsplit_once('[')) {
        instants(item).in_each()
    } else if let Some(members) = parts_of("STRUCT(") {
        let of_member = |member| match name_and_type(member) {
            Some((name, type_name)) => instants(type_name).in_member(&name),
            None => instants(member).in_each(),
        };
        members.into_iter().map(of_member).collect()
    } else if let Some(members) = parts_of("UNION(") {
        members.into_iter().filter_map(name_and_type).map(|(_, type_name)| instants(type_name)).collect()
    } else if let Some([_, value]) = parts_of("MAP(").as_deref() {
        instants(value).in_each()
    } else if matches!(meaning(type_name), SqlType::Date | SqlType::Timestamp | SqlType::Instant) {
        Instants::here()
    } else {
        Instants::default()
    }
}

/// What stands between the commas of a container's brackets.
fn parts(inside: &str) -> Vec<&str> {
    let (mut parts, mut start, mut at) = (Vec::new(), 0, 0);
    while at < inside.len() {
        at += word_length(&inside[at..]);
        if inside[at..].starts_with(',') {
            parts.push(inside[start..at].trim_start());
            start = at + 1;
        }
        at += 1;
    }
    parts.push(inside[start..].trim_start());
    parts
}

/// `None` for a member without a name.
fn name_and_type(member: &str) -> Option<(String, &str)> {
    let (name, rest) = member.split_at(word_length(member));
    let type_name = rest.strip_prefix(' ').filter(|type_name| !type_name.starts_with("WITH "))?;
    let unquoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
    Some((unquoted.map_or_else(|| name.to_owned(), |name| name.replace("\"\"", "\"")), type_name))
}

/// Of a name, quoted or not, with its arguments: `ENUM('a, b', 'c')`.
fn word_length(text: &str) -> usize {
    let (mut quote, mut depth) = (None, 0);
    let ends = |byte: u8| {
        match (quote, byte) {
            (Some(open), _) => quote = (byte != open).then_some(open),
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'(') => depth += 1,
            (None, b' ' | b',' | b')' | b'[') if depth == 0 => return true,
            (None, b')') => depth -= 1,
            _ => {}
        }
        false
    };
    text.bytes().position(ends).unwrap_or(text.len())
}
