//! Flags that describe one dataset. Each applies to both sides, and has `-a` and `-b` forms.

use std::path::PathBuf;
use std::str::FromStr;

use crate::flags::Spark;
use clap::builder::BoolishValueParser;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, value_parser};
use tieout::{Diff, Format, Result, Source};

const CONNECTIONS: &str = "connections";

/// For two datasets.
pub(crate) type DatasetFlags = Flags<true>;
/// For one, so without the `-a` and `-b` forms.
pub(crate) type OneDatasetFlags = Flags<false>;

#[derive(Debug, Clone)]
pub(crate) struct Flags<const TWO_SIDES: bool> {
    matches: ArgMatches,
}

impl DatasetFlags {
    pub(crate) fn sources(&self, [a, b]: [PathBuf; 2]) -> Result<[Source; 2]> {
        Ok([self.applied_to(a, "a")?, self.applied_to(b, "b")?])
    }

    /// Likewise, under `--spark` if it is given.
    pub(crate) fn sources_in(&self, [a, b]: [PathBuf; 2], spark: &Spark) -> Result<[Source; 2]> {
        let Some(cluster) = spark.cluster()? else { return self.sources([a, b]) };
        let source = |location: PathBuf, side| {
            let text = location.to_string_lossy();
            let scheme = text.split_once("://").and_then(|(scheme, _)| scheme.split('+').next());
            // Such as hdfs:// or s3a://, which only the cluster need know.
            if scheme.is_some_and(|scheme| tieout::db::Backend::named(scheme).is_err() && scheme != "csv") {
                let mut source = Source::path(&location);
                OneSide { matches: &self.matches, side }.describe(&mut source);
                return source.on_spark(&cluster);
            }
            self.applied_to(location, side)?.on_spark(&cluster)
        };
        Ok([source(a, "a")?, source(b, "b")?])
    }

    /// For sources that were found some other way.
    pub(crate) fn describe(&self, diff: &mut Diff) {
        OneSide { matches: &self.matches, side: "a" }.describe(&mut diff.a);
        OneSide { matches: &self.matches, side: "b" }.describe(&mut diff.b);
    }
}

impl OneDatasetFlags {
    pub(crate) fn source(&self, location: PathBuf) -> Result<Source> {
        self.applied_to(location, "a")
    }
}

impl<const TWO_SIDES: bool> Flags<TWO_SIDES> {
    fn applied_to(&self, location: PathBuf, side: &'static str) -> Result<Source> {
        let config = self.matches.get_one::<PathBuf>(CONNECTIONS);
        let mut source = Source::parse_or_named(location, config.map(PathBuf::as_path))?;
        OneSide { matches: &self.matches, side }.describe(&mut source);
        Ok(source)
    }
}

fn flags() -> [Arg; 14] {
    let takes = |name: &'static str, value: &'static str, help: &'static str| {
        Arg::new(name).value_name(value).help(help)
    };
    let switch = |name: &'static str, help: &'static str| {
        takes(name, "BOOL", help)
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .value_parser(BoolishValueParser::new())
            .hide_possible_values(true)
    };
    [
        takes("table", "NAME", "A database's table or view, as name or schema.name"),
        takes("query", "SELECT", "A query that stands in for the table or the file")
            .allow_hyphen_values(true),
        takes("where", "CONDITION", "Only the rows that meet this SQL condition").allow_hyphen_values(true),
        takes("format", "FORMAT", "csv, tsv, parquet, excel, json, jsonl or arrow [default: detected]")
            .value_parser(Format::from_str),
        takes("delimiter", "CHAR", "The character between fields, or `tab` [default: detected]")
            .value_parser(delimiter),
        switch("no-quotes", "Quotes are ordinary characters, as in many TSV files"),
        takes("encoding", "NAME", "Such as utf-16le or shift_jis [default: detected]"),
        takes("header-line", "N", "The line that holds the header, from 1 [default: detected]")
            .value_parser(value_parser!(u64).range(1..)),
        switch("no-header", "There is no header; columns pair by position"),
        takes("skip-footer", "N", "Leave out the last N lines that are not blank")
            .value_parser(value_parser!(usize)),
        takes("sheet", "NAME", "A sheet's name or number [default: the first with a table]"),
        takes("date-format", "PATTERN", "Such as DD/MM/YYYY or '%d %b %Y', for the columns that it fits"),
        switch("decimal-comma", "1,234 is a little over one; =false makes it over a thousand"),
        takes("time-zone", "ZONE", "The zone of times that name none, such as Europe/Paris [default: UTC]")
            .allow_hyphen_values(true),
    ]
}

fn delimiter(text: &str) -> Result<char, &'static str> {
    tieout_files::parse_delimiter(text).ok_or("give one character, or `tab`")
}

impl<const TWO_SIDES: bool> Args for Flags<TWO_SIDES> {
    fn augment_args(command: Command) -> Command {
        let (suffixes, heading) = match TWO_SIDES {
            true => (&["", "-a", "-b"][..], "Per dataset (add -a or -b for one side: --sheet-b Totals)"),
            false => (&[""][..], "Reading"),
        };
        let forms = flags().into_iter().flat_map(|flag| {
            suffixes.iter().map(move |suffix| {
                let name = format!("{}{suffix}", flag.get_id());
                flag.clone().id(name.clone()).long(name).hide(!suffix.is_empty()).help_heading(heading)
            })
        });
        // `compare` has a --config of its own.
        let is_taken = command.get_arguments().any(|flag| flag.get_long() == Some("config"));
        let connections = Arg::new(CONNECTIONS)
            .short('c')
            .long(if is_taken { CONNECTIONS } else { "config" })
            .value_name("FILE")
            .value_parser(value_parser!(PathBuf))
            .help("The file whose connections @name stands for [default: tieout.yml, else reconflow.yml]")
            .help_heading("Connections");
        command.args(forms).arg(connections)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const TWO_SIDES: bool> FromArgMatches for Flags<TWO_SIDES> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self { matches: matches.clone() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

struct OneSide<'a> {
    matches: &'a ArgMatches,
    side: &'static str,
}

impl OneSide<'_> {
    fn get<T: Clone + Send + Sync + 'static>(&self, name: &str) -> Option<T> {
        self.own(name).or_else(|| self.matches.get_one(name).cloned())
    }

    fn own<T: Clone + Send + Sync + 'static>(&self, name: &str) -> Option<T> {
        self.matches.try_get_one(&format!("{name}-{}", self.side)).ok().flatten().cloned()
    }

    fn describe(&self, source: &mut Source) {
        (source.table, source.query, source.filter) =
            (self.get("table"), self.get("query"), self.get("where"));
        // A side's own table outranks a query for both.
        if self.own::<String>("table").is_some() {
            source.query = self.own("query");
        }
        let Source { file, locale, .. } = source;
        file.format = self.get("format");
        file.delimiter = self.get("delimiter");
        file.no_quotes = self.get("no-quotes").unwrap_or(false);
        file.encoding = self.get("encoding");
        file.header_line = self.get("header-line");
        file.no_header = self.get("no-header").unwrap_or(false);
        file.skip_footer = self.get("skip-footer").unwrap_or(0);
        file.sheet = self.get("sheet");
        locale.date_format = self.get("date-format");
        locale.decimal_comma = self.get("decimal-comma");
        locale.time_zone = self.get("time-zone");
    }
}
