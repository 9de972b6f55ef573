//! Which checks run on a pair, and what they allow. The comments here are also the JSON Schema's.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tieout_core::value::Number;

/// Counts and totals.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Quantitative {
    /// False turns off every check in this block.
    pub enabled: bool,
    /// Totals to compare.
    pub aggregates: Vec<Aggregate>,
    /// Whether this check runs.
    pub row_count: bool,
    /// Whether this check runs.
    pub column_count: bool,
    /// Whether this check runs.
    pub schema_match: bool,
    /// Whether this check runs.
    pub duplicate_keys: bool,
    /// The columns whose NULLs are counted.
    pub null_counts: Columns,
    /// The columns whose distinct values are counted.
    pub distinct_counts: Columns,
}

impl Default for Quantitative {
    fn default() -> Self {
        Self {
            enabled: true,
            aggregates: Vec::new(),
            row_count: true,
            column_count: true,
            schema_match: true,
            duplicate_keys: true,
            null_counts: Columns::All(true),
            distinct_counts: Columns::All(false),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Aggregate {
    /// The column to total.
    pub column: String,
    /// Each is a check of its own.
    #[serde(default = "only_sum")]
    pub functions: Vec<Function>,
}

fn only_sum() -> Vec<Function> {
    vec![Function::Sum]
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Function {
    Sum,
    Min,
    Max,
    Avg,
    Count,
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["sum", "min", "max", "avg", "count"][*self as usize])
    }
}

/// The comparison of row with row.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Qualitative {
    /// Whether to compare row with row.
    pub enabled: bool,
    /// Compare only the first so many source keys. A clean result is then a warning.
    pub row_limit: Option<std::num::NonZeroU64>,
    /// Ignore outer spaces, tabs and line breaks.
    pub trim_strings: bool,
    /// Compare text under Unicode case folding.
    pub case_insensitive_values: bool,
    /// NULL and the empty string are one value.
    pub null_equals_empty: bool,
    /// How far apart two values may be, if either is a binary float. Not for keys, or rows without keys.
    pub float_tolerance: Amount,
    /// Round numbers to this many places, half to even, before comparing. Not for keys.
    pub decimal_places: Option<u32>,
    /// Examples kept for each check. Counts stay exact.
    pub max_samples: usize,
}

impl Default for Qualitative {
    fn default() -> Self {
        Self {
            enabled: false,
            row_limit: None,
            trim_strings: true,
            case_insensitive_values: false,
            null_equals_empty: false,
            float_tolerance: Amount(Number::new(1, -9)),
            decimal_places: None,
            max_samples: 100,
        }
    }
}

/// How far apart the sides may be. Meeting either the amount or the percentage is enough.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Allowances {
    /// How many rows the counts may differ by, inclusive.
    pub row_count_abs: Amount,
    /// The same as a percentage of the source's count.
    pub row_count_pct: Amount,
    /// How much an aggregate may differ by, inclusive.
    pub aggregate_abs: Amount,
    /// The same as a percentage of the source's value.
    pub aggregate_pct: Amount,
    /// The percentage of rows that must match, tested unrounded.
    pub min_match_rate: Amount,
    /// False makes a column of another type family a failure.
    pub type_mismatch_is_warning: bool,
}

impl Default for Allowances {
    fn default() -> Self {
        let none = || Amount(Number::ZERO);
        Self {
            row_count_abs: none(),
            row_count_pct: none(),
            aggregate_abs: none(),
            aggregate_pct: none(),
            min_match_rate: Amount(Number::new(100, 0)),
            type_mismatch_is_warning: true,
        }
    }
}

/// An exact decimal that is not negative.
#[derive(Debug, Clone)]
pub(crate) struct Amount(pub Number);

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AmountVisitor)
    }
}

struct AmountVisitor;

impl Visitor<'_> for AmountVisitor {
    type Value = Amount;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, not below 0")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Amount, E> {
        let number = Number::parse(text.trim());
        let amount = number.filter(|number| number.is_finite() && !number.is_negative()).map(Amount);
        amount.ok_or_else(|| E::invalid_type(de::Unexpected::Other("text"), &self))
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl JsonSchema for Amount {
    fn schema_name() -> Cow<'static, str> {
        "Amount".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "number", "minimum": 0})
    }
}

/// True for every column, false for none, or their names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Columns {
    All(bool),
    Named(Vec<String>),
}

impl Columns {
    pub(crate) fn is_on(&self) -> bool {
        *self != Self::All(false)
    }
}

impl<'de> Deserialize<'de> for Columns {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ColumnsVisitor)
    }
}

struct ColumnsVisitor;

impl<'de> Visitor<'de> for ColumnsVisitor {
    type Value = Columns;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("true, false or a list of columns")
    }

    fn visit_str<E>(self, text: &str) -> Result<Columns, E> {
        Ok(super::config::boolean(text).map_or_else(|| Columns::Named(vec![text.to_owned()]), Columns::All))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, names: A) -> Result<Columns, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(names)).map(Columns::Named)
    }
}
