//! What was set up in the page, as a `tieout.yml`. The page runs this very text, so the two cannot disagree.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tieout::db::{Backend, Connection};
use tieout::{Error, Result};

use super::catalog::Rows;
use super::login::Login;
use crate::app::App;

pub(super) const FILE_NAME: &str = "tieout.yml";

#[derive(Deserialize)]
pub(super) struct Plan {
    a: Login,
    b: Login,
    pairs: Vec<Pair>,
    rules: Rules,
}

#[derive(Deserialize)]
struct Pair {
    name: String,
    a: Rows,
    b: Rows,
    keys: Option<Vec<String>>,
    exclude: Vec<String>,
    map: Vec<(String, String)>,
}

/// Under the names that a config gives them.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Rules {
    enabled: bool,
    trim_strings: bool,
    case_insensitive_values: bool,
    null_equals_empty: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    decimal_places: Option<u32>,
}

pub(super) struct Config {
    pub text: String,
    /// The value of each variable in the text.
    pub secrets: BTreeMap<String, String>,
}

impl Plan {
    pub(super) fn config(&self, app: &App) -> Result<Config> {
        if self.pairs.is_empty() {
            return Err(Error::usage("no pair is chosen").help("tick at least one table"));
        }
        let (source, target) = (self.a.connection(app)?, self.b.connection(app)?);
        let mut secrets = BTreeMap::new();
        let file = File {
            version: 1,
            name: Text::literal(&format!("{} to {}", title(&source), title(&target))),
            connections: BTreeMap::from([
                ("source", ConnectionEntry::new(&source, "SOURCE", &mut secrets)?),
                ("target", ConnectionEntry::new(&target, "TARGET", &mut secrets)?),
            ]),
            qualitative: self.rules,
            report: (!app.show_values).then_some(Report { show_values: false }),
            pairs: self
                .pairs
                .iter()
                .map(|pair| PairEntry::new(pair, &source, &target))
                .collect::<Result<_>>()?,
        };
        let variables = secrets.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
        let setup = if variables.is_empty() { String::new() } else { format!("Set {variables}. ") };
        let text =
            format!("# {setup}Run this file with `tieout run`.\n{}", tieout_render::yaml::document(&file)?);
        Ok(Config { text, secrets })
    }
}

fn title(connection: &Connection) -> String {
    let database = connection.database.as_deref().and_then(|path| path.rsplit(['/', '\\']).next());
    let parts: Vec<_> = database.into_iter().chain(connection.schema.as_deref()).collect();
    if parts.is_empty() { connection.driver.clone() } else { parts.join(".") }
}

/// A string of the file. No other type holds text, so nothing that was typed can pass for a variable.
#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(transparent)]
struct Text(String);

impl Text {
    fn literal(text: &str) -> Self {
        Self(text.replace("${", "$${"))
    }

    fn optional(text: &Option<String>) -> Option<Self> {
        text.as_deref().map(Self::literal)
    }

    fn list(texts: &[String]) -> Vec<Self> {
        texts.iter().map(|text| Self::literal(text)).collect()
    }
}

#[derive(Serialize)]
struct File {
    version: u32,
    name: Text,
    connections: BTreeMap<&'static str, ConnectionEntry>,
    qualitative: Rules,
    #[serde(skip_serializing_if = "Option::is_none")]
    report: Option<Report>,
    pairs: Vec<PairEntry>,
}

#[derive(Serialize)]
struct Report {
    show_values: bool,
}

#[derive(Serialize)]
struct ConnectionEntry {
    driver: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    host: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    port: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    user: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    password: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    database: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema: Option<Text>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    options: BTreeMap<Text, Text>,
}

impl ConnectionEntry {
    fn new(connection: &Connection, prefix: &str, secrets: &mut BTreeMap<String, String>) -> Result<Self> {
        let mut hidden = |name: &str, secret: &str| {
            let name = name.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let mut variable = format!("{prefix}_{name}");
            while secrets.contains_key(&variable) {
                variable.push('_');
            }
            let reference = Text(format!("${{{variable}}}"));
            secrets.insert(variable, secret.to_owned());
            reference
        };
        let password = connection.password.as_deref().map(|password| hidden("password", password));
        let options = connection.options.iter().map(|(name, value)| {
            let is_secret = connection.secrets().any(|secret| secret == value);
            (Text::literal(name), if is_secret { hidden(name, value) } else { Text::literal(value) })
        });
        // The file will be saved in another folder than the server's.
        let is_path = Backend::named(&connection.driver)?.opens_a_path;
        let path = connection.database.as_deref().filter(|path| is_path && !path.starts_with(':'));
        let path =
            path.and_then(|path| std::path::absolute(path).ok()).map(|path| path.display().to_string());
        Ok(Self {
            driver: Text::literal(&connection.driver),
            host: Text::optional(&connection.host),
            port: connection.port,
            user: Text::optional(&connection.user),
            password,
            database: Text::optional(&path.or(connection.database.clone())),
            schema: Text::optional(&connection.schema),
            options: options.collect(),
        })
    }
}

#[derive(Serialize)]
struct PairEntry {
    name: Text,
    source: SideEntry,
    target: SideEntry,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    keys: Vec<Text>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    exclude_columns: Vec<Text>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    column_map: BTreeMap<Text, Text>,
}

#[derive(Serialize)]
struct SideEntry {
    #[serde(skip_serializing_if = "Option::is_none")]
    table: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    query: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    filter: Option<Text>,
}

impl PairEntry {
    fn new(pair: &Pair, source: &Connection, target: &Connection) -> Result<Self> {
        let side = |rows: &Rows, connection, role: &str| {
            let side = rows.source(connection)?;
            // The loader would refuse it too, but by its line in a file that the user has not seen.
            side.request(Timestamp::now()).map_err(|error| {
                Error::usage(format!("the {role} of `{}`: {error}", pair.name)).help("edit that pair")
            })?;
            let [table, query, filter] = [&side.table, &side.query, &side.filter].map(Text::optional);
            Ok::<_, Error>(SideEntry { table, query, filter })
        };
        // A table with no counterpart is looked for under its own name, and so becomes a finding.
        let namesake = Rows { table: pair.a.table.clone(), query: None, filter: String::new() };
        let b = if pair.b.table.is_none() && pair.b.query.is_none() { &namesake } else { &pair.b };
        Ok(Self {
            name: Text::literal(&pair.name),
            source: side(&pair.a, source, "source")?,
            target: side(b, target, "target")?,
            keys: Text::list(pair.keys.as_deref().unwrap_or_default()),
            exclude_columns: Text::list(&pair.exclude),
            column_map: pair.map.iter().map(|(a, b)| (Text::literal(a), Text::literal(b))).collect(),
        })
    }
}
