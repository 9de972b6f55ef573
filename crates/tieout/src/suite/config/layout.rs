//! The keys of a config file, as they are written. The JSON Schema is generated from these types.
//!
//! `quantitative`, `qualitative` and `tolerance` are only checked here; a pair merges its own from the document.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::connections::Login;
use super::server::ServerConfig;
use super::typed::SHORTHANDS;
use crate::suite::settings::{Allowances, Qualitative, Quantitative};
use crate::suite::{Notification, ReportConfig};

/// Pairs of tables, and the checks to run on each.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(title = "tieout suite")]
pub(super) struct File {
    /// Of this layout. Only 1 exists.
    pub version: Option<u32>,
    /// The title of reports and messages. The default is the file's name.
    pub name: Option<String>,
    /// `source` and `target` serve the tables that name no connection.
    pub connections: BTreeMap<String, Login>,
    /// For every pair that has none of its own.
    pub defaults: Defaults,
    /// A run needs at least one pair or one discovery rule.
    pub pairs: Vec<PairEntry>,
    /// Rules that pair whole schemas.
    pub discovery: Vec<RuleEntry>,
    /// Which reports a run writes, and where.
    pub report: ReportConfig,
    /// Whom to tell about a run.
    pub notifications: Vec<Notification>,
    /// For `tieout serve`.
    pub server: ServerConfig,
    quantitative: Option<Quantitative>,
    qualitative: Option<Qualitative>,
    tolerance: Option<Allowances>,
}

/// Settings for every pair that has none of its own.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Defaults {
    /// In place of the name `source`.
    pub source_connection: Option<String>,
    /// In place of the name `target`.
    pub target_connection: Option<String>,
    /// Left out of every pair, besides its own.
    pub exclude_columns: Vec<String>,
    quantitative: Option<Quantitative>,
    qualitative: Option<Qualitative>,
    tolerance: Option<Allowances>,
}

/// One source, or several, against one target.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "Pair")]
pub(super) struct PairEntry {
    /// Unique. The default is `source -> target`, numbered if it repeats.
    pub name: Option<String>,
    /// The reference.
    pub source: Option<Side>,
    /// Several sources that were loaded into the one target.
    pub sources: Vec<Side>,
    /// Without a table, it takes the source's name.
    pub target: Option<Side>,
    /// A SELECT that stands in for the source's table.
    pub source_query: Option<String>,
    /// A SELECT that stands in for the target's table.
    pub target_query: Option<String>,
    /// The default is the enforced primary key: the source's, else the target's.
    pub keys: Vec<String>,
    /// Left out of every check. Keys always stay, and a name that is absent is ignored.
    pub exclude_columns: Vec<String>,
    /// If given, only these and the keys are checked. A name that is absent is an error.
    pub include_columns: Vec<String>,
    /// A SQL condition for both sides. Every filter that applies must hold.
    pub filter: Option<String>,
    /// A SQL condition for the source.
    pub source_filter: Option<String>,
    /// A SQL condition for the target.
    pub target_filter: Option<String>,
    /// Renamed columns: the name in the source, then that in the target.
    pub column_map: BTreeMap<String, String>,
    /// For row-level checks: a column, or `*`, and the gap that `diff --tolerance` would allow in it.
    pub column_tolerances: BTreeMap<String, String>,
    /// False skips the pair.
    pub enabled: Option<bool>,
    quantitative: Option<Quantitative>,
    qualitative: Option<Qualitative>,
    tolerance: Option<Allowances>,
}

/// A table, a query or a file. One string stands for `schema.table`.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Side {
    /// The name of one of `connections`.
    pub connection: Option<String>,
    /// In place of the connection's.
    pub database: Option<String>,
    /// In place of the connection's.
    pub schema: Option<String>,
    /// A table or a view.
    pub table: Option<String>,
    /// A SELECT that stands in for the table.
    pub query: Option<String>,
    /// A SQL condition.
    pub filter: Option<String>,
    /// A file, a folder or a glob, in place of a connection.
    pub path: Option<PathBuf>,
    /// As `diff`'s `--format`, for a file.
    pub format: Option<String>,
    /// As `diff`'s `--delimiter`, for a file.
    pub delimiter: Option<String>,
    /// As `diff`'s `--no-quotes`, for a file.
    pub no_quotes: bool,
    /// As `diff`'s `--encoding`, for a file.
    pub encoding: Option<String>,
    /// As `diff`'s `--header-line`, for a file.
    pub header_line: Option<std::num::NonZeroU64>,
    /// As `diff`'s `--no-header`, for a file.
    pub no_header: bool,
    /// As `diff`'s `--skip-footer`, for a file.
    pub skip_footer: usize,
    /// As `diff`'s `--sheet`, for a file.
    pub sheet: Option<String>,
    /// As `diff`'s `--date-format`.
    pub date_format: Option<String>,
    /// As `diff`'s `--decimal-comma`.
    pub decimal_comma: Option<bool>,
    /// As `diff`'s `--time-zone`.
    pub time_zone: Option<String>,
}

/// Pairs the tables of two schemas by name.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "Discovery")]
pub(super) struct RuleEntry {
    /// The default is that of pairs.
    pub source_connection: Option<String>,
    /// The default is that of pairs.
    pub target_connection: Option<String>,
    /// The default is the connection's.
    pub source_schema: Option<String>,
    /// The default is the connection's.
    pub target_schema: Option<String>,
    /// Globs on the source table's name, in any case. The default is `*`.
    pub include: Vec<String>,
    /// These win over `include`.
    pub exclude: Vec<String>,
    /// The target's name, from the source's `{table}` and `{schema}`. The default is `{table}`.
    pub target_table_template: Option<String>,
    /// Applied after the template. The default is `preserve`.
    pub target_case: Option<Case>,
    /// Left out of each pair that is found.
    pub exclude_columns: Vec<String>,
    quantitative: Option<Quantitative>,
    qualitative: Option<Qualitative>,
    tolerance: Option<Allowances>,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Case {
    Preserve,
    Upper,
    Lower,
}

pub(crate) fn json_schema() -> Value {
    let settings =
        schemars::generate::SchemaSettings::draft07().with_transform(RecursiveTransform(as_loaded));
    let mut schema = settings.into_generator().into_root_schema_for::<File>().to_value();
    for (name, _) in SHORTHANDS {
        schema["definitions"][name]["type"] = json!(["object", "string"]);
    }
    schema
}

/// Text may stand for a number (`${PORT}`) or for a list of one, and an unknown key deserves a mark.
fn as_loaded(schema: &mut Schema) {
    let mut types = match schema.get("type") {
        Some(Value::Array(types)) => types.clone(),
        one => one.into_iter().cloned().collect(),
    };
    if types.iter().any(|kind| ["integer", "number", "boolean", "array"].iter().any(|loose| kind == loose)) {
        types.push("string".into());
        schema.insert("type".into(), types.into());
    }
    if schema.get("properties").is_some() {
        schema.insert("patternProperties".into(), json!({"^(x-.*|<<)$": true}));
        schema.insert("additionalProperties".into(), false.into());
    }
    if schema.get("default").is_some_and(Value::is_null) {
        schema.remove("default");
    }
}
