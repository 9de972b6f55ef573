//! Spark's dialect. It rests on the session being in UTC and in ANSI mode, and on text being fetched
//! without its collation.

use crate::dialect::{Counting, Dialect, marked_float};
use crate::{Field, SqlType};

pub(crate) struct SparkSql;

/// A name as an identifier.
pub(crate) fn quote(name: &str) -> String {
    crate::drivers::quoted(name, '`')
}

/// JSON that keeps NULL members and every digit of a time.
pub(super) fn as_json(value: &str) -> String {
    format!(
        "to_json({value}, map('ignoreNullFields', 'false', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSSSSS', \
         'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSSSSS'))"
    )
}

fn cast(value: &str) -> String {
    format!("CAST({value} AS STRING)")
}

impl SparkSql {
    /// Java writes an exponent from ten million on, where 17 digits have at most ten places.
    fn double_text(&self, value: &str) -> String {
        format!(
            "CASE WHEN {value} = 0 THEN '0' WHEN abs({value}) BETWEEN 1E7 AND 1E15 THEN {} ELSE {} END",
            self.without_trailing_zeros(&cast(&format!("CAST({value} AS DECIMAL(30, 12))"))),
            self.replaced(&cast(value), r"\.0$", "")
        )
    }
}

impl Dialect for SparkSql {
    fn text(&self, value: &str, field: &Field) -> Option<String> {
        Some(match field.sql_type {
            SqlType::Text | SqlType::Char | SqlType::Other => value.to_owned(),
            SqlType::Integer | SqlType::Date | SqlType::Timestamp | SqlType::Instant => cast(value),
            SqlType::Decimal => self.without_trailing_zeros(&cast(value)),
            SqlType::Real | SqlType::Double => {
                marked_float(self, &self.double_text(&format!("CAST({value} AS DOUBLE)")))
            }
            SqlType::Boolean => cast(&format!("CAST({value} AS INT)")),
            SqlType::Binary => format!("lower(hex({value}))"),
            _ => return None,
        })
    }

    fn literal(&self, text: &str, sql_type: SqlType) -> Option<String> {
        let name = match sql_type {
            SqlType::Integer => "BIGINT",
            SqlType::Decimal => "DECIMAL(34, 8)",
            SqlType::Real => "FLOAT",
            SqlType::Double => "DOUBLE",
            SqlType::Boolean => "BOOLEAN",
            SqlType::Text => return Some(self.string(text)),
            SqlType::Binary => return Some(format!("unhex({})", self.string(text))),
            SqlType::Date => "DATE",
            SqlType::Timestamp => "TIMESTAMP_NTZ",
            SqlType::Instant => "TIMESTAMP_LTZ",
            _ => return None,
        };
        Some(format!("CAST({} AS {name})", self.string(text)))
    }

    fn word(&self, digest: &str, index: usize) -> String {
        format!("CAST(conv(substr({digest}, {}, 8), 16, 10) AS BIGINT)", 8 * index + 1)
    }

    fn bytewise(&self, text: &str) -> String {
        text.to_owned()
    }

    fn concat(&self, texts: &[String]) -> String {
        format!("concat({})", texts.join(", "))
    }

    fn has_shortest_floats(&self) -> bool {
        false
    }

    fn trimmed(&self, text: &str) -> Option<String> {
        Some(format!(r"btrim({text}, ' \t\r\n')"))
    }

    fn counting(&self) -> Option<&'static dyn Counting> {
        Some(&Self)
    }
}

impl Counting for SparkSql {
    fn string(&self, text: &str) -> String {
        let mut literal = "'".to_owned();
        for (at, c) in text.char_indices() {
            match c {
                '\\' | '\'' => literal.extend(['\\', c]),
                // Spark may take `${…}` for a variable.
                _ if c.is_ascii_control() || text[at..].starts_with("${") => {
                    literal += &format!("\\u{:04X}", u32::from(c))
                }
                _ => literal.push(c),
            }
        }
        literal + "'"
    }

    fn matches(&self, text: &str, pattern: &str) -> String {
        format!("({text} RLIKE {})", self.string(&format!(r"(?s)\A(?:{pattern})\z")))
    }

    fn replaced(&self, text: &str, pattern: &str, with: &str) -> String {
        // Java's `$` also matches before a final line break.
        format!(
            "regexp_replace({text}, {}, {})",
            self.string(&pattern.replace('$', r"\z")),
            self.string(with)
        )
    }

    fn stored(&self, value: &str, field: &Field) -> String {
        match self.text(value, field) {
            Some(text) => text,
            None if field.sql_type == SqlType::Json && field.fetch.is_none() => as_json(value),
            None => cast(value),
        }
    }

    fn shown(&self, value: &str, field: &Field) -> String {
        match field.sql_type {
            SqlType::Decimal | SqlType::Boolean => cast(value),
            SqlType::Double => self.double_text(value),
            SqlType::Real => self.double_text(&self.as_written(value)),
            SqlType::Timestamp | SqlType::Instant => {
                let in_full = format!("date_format({value}, 'yyyy-MM-dd HH:mm:ss.SSSSSS')");
                let zone = if field.sql_type == SqlType::Instant { "Z" } else { "" };
                format!("concat({}, '{zone}')", self.replaced(&in_full, r"\.000000$|000$", ""))
            }
            SqlType::Binary => format!(
                r"CASE WHEN {} THEN {} ELSE concat('\\x', lower(hex({value}))) END",
                self.is_utf8(&cast(value)),
                cast(value)
            ),
            _ => self.stored(value, field),
        }
    }

    fn as_written(&self, real: &str) -> String {
        format!("CAST({} AS DOUBLE)", cast(real))
    }

    fn any_of(&self, value: &str, field: &Field) -> String {
        if field.sql_type == SqlType::Json {
            format!("any_value({value}, true)")
        } else {
            format!("MIN({value})")
        }
    }

    fn fingerprint(&self, text: &str) -> String {
        format!("unhex(sha2({text}, 256))")
    }

    fn rank(&self, text: &str) -> String {
        format!("(xxhash64({text}) & 4294967295)")
    }

    fn chance(&self) -> String {
        "rand(1)".to_owned()
    }

    fn rounded(&self, decimal: &str, places: u32) -> String {
        format!("bround({decimal}, {places})")
    }

    fn microseconds(&self, text: &str) -> String {
        format!("unix_micros(CAST({text} AS TIMESTAMP_LTZ))")
    }

    fn about_distinct(&self, value: &str) -> String {
        format!(
            "hll_sketch_estimate(hll_sketch_agg(CASE WHEN {value} IS NOT NULL THEN xxhash64({value}) END, 15))"
        )
    }
}

impl SparkSql {
    /// A pattern sees a replacement character for each invalid byte.
    pub(crate) fn is_utf8(&self, text: &str) -> String {
        format!("(regexp_extract({text}, '(?s).*', 0) = {text})")
    }
}
