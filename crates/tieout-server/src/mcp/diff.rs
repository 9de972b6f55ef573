//! The tool `diff`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tieout::{Diff, Error, Key, Result, Source};

use super::advice::ARGUMENTS;
use super::call::Call;

const MAX_SAMPLES: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Arguments {
    /// The reference: a path, folder or glob, a database or object-store URL, or `@name` for a connection in the config.
    a: String,
    /// The dataset being checked, in the same forms.
    b: String,
    /// The columns that identify a row, or ["auto"] to find them. The default is a database's primary key, else whole rows.
    #[serde(default)]
    keys: Vec<String>,
    /// A database's table, as `name` or `schema.name`, on both sides.
    table: Option<String>,
    /// How to read a.
    #[serde(default)]
    options_a: Options,
    /// How to read b.
    #[serde(default)]
    options_b: Options,
    /// Compare only these columns and the key.
    #[serde(default)]
    include_columns: Vec<String>,
    /// Leave these columns out.
    #[serde(default)]
    exclude_columns: Vec<String>,
    /// Renamed columns: the name in a, then the name in b.
    #[serde(default)]
    column_map: BTreeMap<String, String>,
    /// A column, or `*` for all that fit, then the gap to allow: "0.01", "1%" or "5ms".
    #[serde(default)]
    tolerances: BTreeMap<String, String>,
    /// Round numbers to this many places, half to even, before comparing.
    decimal_places: Option<u32>,
    /// Compare text without regard to case.
    #[serde(default)]
    ignore_case: bool,
    /// Treat NULL and the empty string as one value.
    #[serde(default)]
    null_equals_empty: bool,
    /// Words that stand for NULL, such as "NA".
    #[serde(default)]
    null_values: Vec<String>,
    /// Examples of each kind of difference, at most 100. The default is 3.
    samples: Option<usize>,
    /// The config that holds the `@name` connections. The default is the server's.
    config_path: Option<PathBuf>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Options {
    /// This side's own table.
    table: Option<String>,
    /// One SELECT that stands in for the table or the file.
    query: Option<String>,
    /// An SQL condition that rows must meet.
    filter: Option<String>,
    /// csv, tsv, parquet, excel, json, jsonl or arrow. Like the next four, it is detected by default.
    format: Option<String>,
    delimiter: Option<char>,
    encoding: Option<String>,
    /// The line that holds the header, from 1.
    header_line: Option<std::num::NonZeroU64>,
    /// A workbook's sheet, by name or number.
    sheet: Option<String>,
    /// Such as DD/MM/YYYY, where the dates leave it open.
    date_format: Option<String>,
    /// Whether the comma in 1,234 is a decimal mark, where the numbers leave it open.
    decimal_comma: Option<bool>,
    /// The zone of times that name none. The default is UTC.
    time_zone: Option<String>,
}

pub(super) fn diff(call: &Call<'_>, arguments: Arguments) -> Result<Value> {
    let config = arguments.config_path.as_deref();
    let source = |location: &str, options: Options| {
        options.applied_to(call.source(location, config)?, arguments.table.as_ref())
    };
    let mut diff =
        Diff::new(source(&arguments.a, arguments.options_a)?, source(&arguments.b, arguments.options_b)?);
    (diff.resources, diff.control) = (call.resources.clone(), call.control.clone());
    let spec = &mut diff.spec;
    spec.key = match &arguments.keys[..] {
        [] => Key::None,
        [only] if only == "auto" => Key::Auto,
        keys => Key::columns(keys),
    };
    (spec.include, spec.exclude) = (arguments.include_columns, arguments.exclude_columns);
    spec.map = arguments.column_map.into_iter().collect();
    spec.tolerances = arguments
        .tolerances
        .into_iter()
        .map(|(column, gap)| Ok((column, gap.parse()?)))
        .collect::<Result<_>>()?;
    spec.decimal_places.extend(arguments.decimal_places.map(|places| ("*".to_owned(), places)));
    (spec.ignore_case, spec.null_equals_empty) = (arguments.ignore_case, arguments.null_equals_empty);
    spec.null_values = arguments.null_values;
    spec.samples = arguments.samples.unwrap_or(spec.samples).min(MAX_SAMPLES);
    spec.show_values = call.shows_values(config);
    let mut report = diff.run().map_err(|error| error.edited(|text| ARGUMENTS.reworded(text)))?;
    ARGUMENTS.reword_report(&mut report);
    let mut reply = json!(report);
    reply["show_values"] = diff.spec.show_values.into();
    Ok(reply)
}

impl Options {
    fn applied_to(self, mut source: Source, shared_table: Option<&String>) -> Result<Source> {
        if let Some(path) = source
            .paths()?
            .iter()
            .find(|path| path.as_os_str() == "-" || path.exists() && !path.is_file() && !path.is_dir())
        {
            return Err(Error::usage("standard input and pipes cannot be read here")
                .at(path.display())
                .help("save the data to a file first"));
        }
        let takes_table = self.query.is_none() && source.as_database().is_some();
        source.table = self.table.or_else(|| shared_table.filter(|_| takes_table).cloned());
        (source.query, source.filter) = (self.query, self.filter);
        let Source { file, locale, .. } = &mut source;
        file.format = self.format.map(|format| format.parse()).transpose()?;
        (file.delimiter, file.encoding, file.sheet) = (self.delimiter, self.encoding, self.sheet);
        file.header_line = self.header_line.map(u64::from);
        (locale.date_format, locale.decimal_comma, locale.time_zone) =
            (self.date_format, self.decimal_comma, self.time_zone);
        Ok(source)
    }
}
