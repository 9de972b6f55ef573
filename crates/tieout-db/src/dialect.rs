//! The SQL that differs between engines, for work that is done inside the database.
//!
//! A value's *text* may be finer than equality but never coarser: if two values have one text, in
//! any two engines, their cells must be equal with nothing forgiven. Where engines print a value
//! differently, its row is fetched and judged, which costs time and never an answer.
//!
//! | Type | Text |
//! |---|---|
//! | Integer, decimal | Plain digits, `0` before the point, no trailing zeros after it, no `-0` |
//! | Double | Its shortest digits that read back exactly, without `.0` |
//! | Real | Those of the same value as a double |
//! | Boolean | `1` or `0` |
//! | Date | `2024-03-01` |
//! | Timestamp, instant | `2024-03-01 09:30:00.25` in UTC, every digit but trailing zeros |
//! | Time | `09:30:00.25` |
//! | UUID, binary | Lower case with hyphens; lower-case hex |
//! | Text, and whatever is fetched as text or JSON | Exactly what is fetched |

use crate::{Field, SqlType};

/// Arguments and results are SQL expressions. A method that has a body writes standard SQL.
pub trait Dialect: Sync {
    /// The text of `value`, which is a field as it is fetched. `None` if the engine cannot write it exactly.
    fn text(&self, value: &str, field: &Field) -> Option<String>;

    /// A constant for the probe, from its text. `None` if the engine lacks the type.
    fn literal(&self, text: &str, sql_type: SqlType) -> Option<String>;

    /// The MD5 of a text's UTF-8, in lower-case hex.
    fn digest(&self, text: &str) -> String {
        format!("MD5({text})")
    }

    /// The 32 bits at hex digit `8 × index` of a digest, unsigned, in a type whose sum is exact.
    fn word(&self, digest: &str, index: usize) -> String;

    /// A text as something that is compared, grouped and ordered by its bytes, whatever the collation.
    fn bytewise(&self, text: &str) -> String;

    /// A text as something that `=` tells from every other, where [`bytewise`](Self::bytewise) falls short of that.
    fn equatable(&self, text: &str) -> String {
        self.bytewise(text)
    }

    /// A space, a tab or a line break as a constant.
    fn blank(&self, blank: char) -> String {
        format!("'{blank}'")
    }

    /// False if some floats get a text of the engine's own, which no other number has.
    fn has_shortest_floats(&self) -> bool {
        true
    }

    /// Something short that two texts share only if they are equal, to join and partition by.
    fn join_key(&self, text: &str) -> String {
        self.bytewise(text)
    }

    /// NULL if any part is, or if the result is too long. It must never be cut short.
    fn concat(&self, texts: &[String]) -> String {
        format!("({})", texts.join(" || "))
    }

    /// In characters, trailing spaces included, as a number that `concat` takes.
    fn length(&self, text: &str) -> String {
        format!("LENGTH({text})")
    }

    /// A text without its outer spaces, tabs and line breaks. `None` has trimmed text measured locally.
    fn trimmed(&self, _text: &str) -> Option<String> {
        None
    }

    /// The sum of an integer or decimal field. It must fail rather than wrap or round.
    fn exact_sum(&self, value: &str, field: &Field) -> String {
        match field.sql_type {
            SqlType::Integer => format!("SUM(CAST({value} AS DECIMAL(38, 0)))"),
            _ => format!("SUM({value})"),
        }
    }

    /// It has the sign of `number`.
    fn remainder(&self, number: &str, divisor: u64) -> String {
        format!("MOD({number}, {divisor})")
    }

    /// A condition.
    fn among(&self, number: &str, numbers: &[u64]) -> String {
        format!("{number} IN ({})", numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(","))
    }

    /// The function that counts past 2^31.
    fn count(&self) -> &'static str {
        "COUNT"
    }

    /// A subquery that the planner may not merge into its parent, which would repeat a digest for each use.
    fn fenced(&self, select: &str) -> String {
        select.to_owned()
    }

    /// The rest of what it takes to have the engine count differences, and not only find them.
    fn counting(&self) -> Option<&'static dyn Counting> {
        None
    }

    /// One row of constants.
    fn select_constants(&self, list: &str) -> String {
        format!("SELECT {list}")
    }
}

/// For an engine that holds more rows than could be fetched. It must also know `IS NOT DISTINCT FROM`,
/// `GREATEST`, `LIMIT`, `GROUPING SETS` and decimals of 38 digits.
///
/// Within the engine, [`Dialect::text`] must be the same for equal values of one type. Patterns use only
/// what POSIX, RE2 and Java share; `.` matches a line break, and `$` is the very end.
pub trait Counting: Dialect {
    /// A text as a constant.
    fn string(&self, text: &str) -> String;

    /// A condition: the whole text fits the pattern.
    fn matches(&self, text: &str, pattern: &str) -> String;

    /// With every match replaced. `$1` is the first group.
    fn replaced(&self, text: &str, pattern: &str, with: &str) -> String;

    /// A number or a time without the zeros that end its fraction.
    fn without_trailing_zeros(&self, text: &str) -> String {
        self.replaced(text, r"(\.[0-9]*[1-9])0+$|\.0+$", "$1")
    }

    /// A text for a value of any type, which only the same value of that type has.
    fn stored(&self, value: &str, field: &Field) -> String;

    /// A value as a report shows it, as nearly as the engine can.
    fn shown(&self, value: &str, field: &Field) -> String;

    /// The double that a real's own digits stand for.
    fn as_written(&self, real: &str) -> String;

    /// An aggregate: one of the values that are not NULL, the same in every run.
    fn any_of(&self, value: &str, field: &Field) -> String;

    /// An aggregate: how many different values there are, NULL aside, to about 1%.
    fn about_distinct(&self, value: &str) -> String;

    /// A digest of a text, of at least 128 bits.
    fn fingerprint(&self, text: &str) -> String;

    /// A hash of a text or a fingerprint, below 2^32.
    fn rank(&self, text: &str) -> String;

    /// A number from 0 to 1, at random for each row, the same in every run.
    fn chance(&self) -> String;

    /// Half to even.
    fn rounded(&self, decimal: &str, places: u32) -> String;

    /// Since 1970, from the text of a date or a timestamp.
    fn microseconds(&self, text: &str) -> String;
}

/// A float's text, from an engine that prints digits which read back exactly but may be more than the
/// shortest. Up to 15 cannot be. Any more are marked, or a decimal of the same digits would pass for the float.
pub(crate) fn marked_float(dialect: &dyn Dialect, printed: &str) -> String {
    let marked = dialect.concat(&["'f'".to_owned(), printed.to_owned()]);
    format!("CASE WHEN {} <= 15 THEN {printed} ELSE {marked} END", dialect.length(printed))
}
