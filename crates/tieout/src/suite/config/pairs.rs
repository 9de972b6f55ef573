//! Turns the entries of `pairs:` and `discovery:` into pairs that know everything they need.

use std::path::Path;

use tieout_core::Result;
use tieout_core::value::Number;
use tieout_db::Connection;
use tieout_db::guard::{self, Syntax};

use super::connections::{self, NamedConnection};
use super::document::Place;
use super::layout::{Case, Defaults, PairEntry, RuleEntry, Side};
use crate::Source;
use crate::suite::Pair;
use crate::suite::discovery::{Rule, glob};

pub(super) struct Context<'a> {
    pub root: Place<'a>,
    pub folder: &'a Path,
    pub connections: &'a [NamedConnection],
    pub defaults: Defaults,
    pub adjust: &'a dyn Fn(&mut NamedConnection) -> Result<()>,
}

#[derive(Clone, Copy)]
enum Role {
    Source,
    Target,
}

impl Role {
    fn name(self) -> &'static str {
        ["source", "target"][self as usize]
    }
}

impl Context<'_> {
    pub(super) fn pair(&self, entry: PairEntry, place: &Place<'_>) -> Result<Pair> {
        let sides = match (entry.source, entry.sources) {
            (Some(_), more) if !more.is_empty() => {
                return Err(place
                    .key("sources")
                    .error("a pair has `source` or `sources`, not both")
                    .help("keep one"));
            }
            (one, more) if more.is_empty() => vec![(one.unwrap_or_default(), place.key("source"))],
            (_, several) => several.into_iter().zip(place.key("sources").items()).collect(),
        };
        let side =
            |role: Role, side: Side, own: &Place<'_>, query: &Option<String>, filter: &Option<String>| {
                let named = |key: &str| place.key(&format!("{}_{key}", role.name()));
                let query = [(side.query.clone(), own.key("query")), (query.clone(), named("query"))];
                let filters = [
                    (side.filter.clone(), own.key("filter")),
                    (entry.filter.clone(), place.key("filter")),
                    (filter.clone(), named("filter")),
                ];
                restricted(self.source(role, side, own)?, query, filters)
            };
        let sources = sides
            .into_iter()
            .map(|(source, own)| side(Role::Source, source, &own, &entry.source_query, &entry.source_filter))
            .collect::<Result<Vec<_>>>()?;
        let target = entry.target.unwrap_or_default();
        let target =
            side(Role::Target, target, &place.key("target"), &entry.target_query, &entry.target_filter)?;
        let mut pair = self.with_settings(sources, target, entry.exclude_columns, place)?;
        if let Some(side) = pair.sides().position(Source::is_whole_database) {
            let role = if side < pair.sources.len() { "source" } else { "target" };
            let error = place.key(role).error(format!("the {role} names no table, query or file"));
            return Err(
                error.help(format!("add `{role}: schema.table`, `{role}_query` or `{role}: {{path: FILE}}`"))
            );
        }
        pair.name = entry.name.unwrap_or(pair.name);
        (pair.keys, pair.include_columns) = (entry.keys, entry.include_columns);
        pair.column_map = entry.column_map.into_iter().collect();
        for (column, gap) in &entry.column_tolerances {
            let at = place.key("column_tolerances").key(column);
            gap.parse::<tieout_core::Tolerance>().map_err(|error| at.blame(&error))?;
        }
        pair.column_tolerances = entry.column_tolerances;
        pair.enabled = entry.enabled.unwrap_or(true);
        Ok(pair)
    }

    pub(super) fn rule(&self, entry: RuleEntry, place: &Place<'_>) -> Result<Rule> {
        let side = |role: Role, connection: &Option<String>, schema: Option<String>| {
            let named_at = place.key(&format!("{}_connection", role.name()));
            let mut source =
                database(self.connection(role, connection.as_deref(), &named_at)?.clone(), &named_at)?;
            source.schema = schema;
            Ok(source)
        };
        let globs = |key: &str, globs: &[String]| {
            globs
                .iter()
                .map(|text| glob(text).map_err(|error| place.key(key).blame(&error)))
                .collect::<Result<_>>()
        };
        let template = entry.target_table_template.unwrap_or_else(|| "{table}".to_owned());
        if template.replace("{table}", "").replace("{schema}", "").contains(['{', '}']) {
            let error = place.key("target_table_template").error("the template has an unknown placeholder");
            return Err(error.help("use {table} and {schema}"));
        }
        let source = side(Role::Source, &entry.source_connection, entry.source_schema)?;
        let target = side(Role::Target, &entry.target_connection, entry.target_schema)?;
        Ok(Rule {
            model: self.with_settings(vec![source], target, entry.exclude_columns, place)?,
            include: globs("include", &entry.include)?,
            exclude: globs("exclude", &entry.exclude)?,
            template,
            case: entry.target_case.unwrap_or(Case::Preserve),
            place: place.to_string(),
        })
    }

    fn with_settings(
        &self,
        sources: Vec<Source>,
        target: Source,
        excluded: Vec<String>,
        place: &Place<'_>,
    ) -> Result<Pair> {
        let defaults = self.root.key("defaults");
        let layers = [place, &defaults, &self.root];
        let mut pair = Pair::consolidating(sources, target);
        pair.exclude_columns = [self.defaults.exclude_columns.clone(), excluded].concat();
        pair.quantitative = Place::merged(&layers, "quantitative")?;
        pair.qualitative = Place::merged(&layers, "qualitative")?;
        pair.tolerance = Place::merged(&layers, "tolerance")?;
        if !pair.tolerance.min_match_rate.0.at_most(&Number::new(100, 0)) {
            let rates = layers.map(|layer| layer.key("tolerance").key("min_match_rate"));
            let set = rates.iter().find(|rate| !rate.is_null()).unwrap_or(place);
            return Err(set.error("the match rate is above 100").help("give a percentage, such as 99.5"));
        }
        Ok(pair)
    }

    fn connection(&self, role: Role, name: Option<&str>, place: &Place<'_>) -> Result<&Connection> {
        let by_default = [&self.defaults.source_connection, &self.defaults.target_connection][role as usize];
        let name = name.or(by_default.as_deref()).unwrap_or(role.name());
        connections::find(self.connections, name).map_err(|error| place.blame(&error))
    }

    /// As on the command line, a path may also be a URL, or a SQLite or DuckDB file.
    fn at_path(&self, path: &Path) -> Result<Source> {
        let is_url = Connection::is_url(&path.to_string_lossy());
        let source = Source::parse(if is_url { path.to_owned() } else { self.folder.join(path) })?;
        let Some(database) = source.as_database() else { return Ok(source) };
        let mut unnamed =
            NamedConnection { name: String::new(), id: None, connection: database.connection().clone() };
        (self.adjust)(&mut unnamed)?;
        Source::database(unnamed.connection)
    }

    fn source(&self, role: Role, mut side: Side, place: &Place<'_>) -> Result<Source> {
        let connection = self.connection(role, side.connection.as_deref(), &place.key("connection"));
        // Where no connection serves it, a bare string can only be a file.
        let is_file = |text: &str| self.folder.join(text).exists() && connection.is_err();
        if place.text().is_some_and(|text| is_file(&text) || tieout_files::Address::is_one(text.as_ref())) {
            side.path = side.table.take().map(Into::into);
        }
        let mut source = match (&side.path, &side.connection) {
            (Some(_), Some(_)) => {
                return Err(place
                    .key("path")
                    .error("a side has a `path` or a `connection`, not both")
                    .help("keep one"));
            }
            (Some(path), None) => self.at_path(path).map_err(|error| place.key("path").blame(&error))?,
            (None, _) => {
                let mut connection = connection?.clone();
                if let Some(database) = side.database {
                    connections::set_database(&mut connection, database, self.folder);
                }
                database(connection, place)?
            }
        };
        if let Some(table) = &side.table {
            guard::table_name(table).map_err(|error| place.key("table").blame(&error))?;
        }
        (source.schema, source.table) = (side.schema, side.table);
        let file = &mut source.file;
        file.format = side
            .format
            .map(|name| name.parse())
            .transpose()
            .map_err(|error| place.key("format").blame(&error))?;
        let misfit =
            || place.key("delimiter").error("the delimiter is not one character").help("give one, or `tab`");
        file.delimiter =
            side.delimiter.map(|text| tieout_files::parse_delimiter(&text).ok_or_else(misfit)).transpose()?;
        (file.no_quotes, file.encoding, file.sheet) = (side.no_quotes, side.encoding, side.sheet);
        (file.header_line, file.no_header) = (side.header_line.map(u64::from), side.no_header);
        file.skip_footer = side.skip_footer;
        let locale = &mut source.locale;
        (locale.date_format, locale.decimal_comma, locale.time_zone) =
            (side.date_format, side.decimal_comma, side.time_zone);
        Ok(source)
    }
}

fn database(connection: Connection, place: &Place<'_>) -> Result<Source> {
    Source::database(connection).map_err(|error| place.blame(&error))
}

type Sql<'a> = (Option<String>, Place<'a>);

/// `source` with its query and all of its filters, if the guard lets each pass.
fn restricted(mut source: Source, queries: [Sql<'_>; 2], filters: [Sql<'_>; 3]) -> Result<Source> {
    let syntax = source.as_database().map_or(Syntax::POSTGRES, |database| database.backend().syntax);
    for (query, place) in queries {
        let Some(query) = query else { continue };
        guard::query(&query, syntax).map_err(|error| place.blame(&error))?;
        if source.query.replace(query).is_some() {
            return Err(place.error("this side already has a query").help("keep one of the two"));
        }
        // A query finds its tables through the connection.
        if let Some((database, schema)) = source.as_database().zip(source.schema.clone()) {
            let mut connection = database.connection().clone();
            connection.schema = Some(schema);
            source.location = self::database(connection, &place)?.location;
        }
    }
    let guarded =
        |(filter, place): Sql<'_>| Some(guard::filter(&filter?, syntax).map_err(|error| place.blame(&error)));
    source.filter = match &filters.into_iter().filter_map(guarded).collect::<Result<Vec<_>>>()?[..] {
        [] => None,
        [one] => Some(one.clone()),
        several => Some(format!("({})", several.join(") AND ("))),
    };
    Ok(source)
}
