//! What is in a database, for the page's menus: its databases, schemas, tables and columns.

use axum::Json;
use axum::extract::State;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tieout::db::Connection;
use tieout::{Control, ErrorKind, Resources, Result, Source};
use tieout_core::spill::Scratch;
use tieout_db::{Database, Session};

use super::login::Login;
use crate::app::App;
use crate::failure::{JsonBody, Reply};
use crate::queue::abandonable;

#[derive(Default, Serialize)]
pub(super) struct Catalog {
    label: String,
    databases: Vec<String>,
    /// While it is `None` and there are databases, one has yet to be chosen.
    database: Option<String>,
    schemas: Vec<String>,
    schema: Option<String>,
    tables: Vec<String>,
    /// An empty name as an identifier, such as `""` or `[]`.
    quotes: String,
}

pub(super) async fn catalog(
    State(app): State<App>,
    JsonBody(login): JsonBody<Login>,
) -> Reply<Json<Catalog>> {
    let connection = login.connection(&app)?;
    Ok(Json(abandonable(move |control| list(connection, control)).await?))
}

fn list(connection: Connection, control: &Control) -> Result<Catalog> {
    let session = connect(&connection, control)?;
    let mut catalog = Catalog { label: connection.to_string(), ..Catalog::default() };
    if !session.database().backend().opens_a_path {
        // An account that may not list the databases can still read the one that it names.
        catalog.databases = match session.databases() {
            Err(error) if error.kind() == ErrorKind::Input && connection.database.is_some() => Vec::new(),
            listed => listed?,
        };
        catalog.database = connection.database;
        if catalog.database.is_none() && !catalog.databases.is_empty() {
            return Ok(catalog);
        }
    }
    // In MySQL a schema is a database, and one menu is enough.
    catalog.schemas =
        Some(session.schemas()?).filter(|schemas| *schemas != catalog.databases).unwrap_or_default();
    catalog.schema = connection.schema;
    if catalog.schema.is_none() {
        let usual = session.with(|driver| driver.default_schemas())?;
        let usual = usual.iter().find(|schema| catalog.schemas.contains(schema));
        catalog.schema = usual.or(catalog.schemas.first()).cloned();
    }
    catalog.tables = session.tables(catalog.schema.as_deref())?.into_iter().map(|table| table.name).collect();
    catalog.quotes = session.with(|driver| Ok(driver.quote("")))?;
    Ok(catalog)
}

/// PostgreSQL takes no login without a database, and the one named like the user seldom exists.
fn connect(connection: &Connection, control: &Control) -> Result<Session> {
    let open = |connection: Connection| Database::new(connection)?.session(control);
    let names_none = connection.driver == "postgres" && connection.database.is_none();
    match open(connection.clone()) {
        Err(error) if names_none && error.lines().0.contains("database") => {
            let mut lobby = connection.clone();
            lobby.database = Some("postgres".to_owned());
            open(lobby)
        }
        outcome => outcome,
    }
}

/// One side of a pair.
#[derive(Deserialize)]
pub(super) struct Rows {
    /// As the catalog spells it.
    pub table: Option<String>,
    pub query: Option<String>,
    pub filter: String,
}

impl Rows {
    pub(super) fn source(&self, connection: &Connection) -> Result<Source> {
        let mut source = Source::database(connection.clone())?;
        source.table = self.table.as_deref().map(quoted_if_unusual);
        source.query = self.query.clone();
        source.filter = Some(self.filter.clone()).filter(|filter| !filter.trim().is_empty());
        Ok(source)
    }
}

/// So that a dot in a name is not taken to follow a schema.
fn quoted_if_unusual(table: &str) -> String {
    if table.chars().all(|c| c.is_alphanumeric() || c == '_') {
        return table.to_owned();
    }
    format!("\"{}\"", table.replace('"', "\"\""))
}

#[derive(Deserialize)]
pub(super) struct Wanted {
    connection: Login,
    rows: Rows,
}

pub(super) async fn columns(
    State(app): State<App>,
    JsonBody(wanted): JsonBody<Wanted>,
) -> Reply<Json<Value>> {
    let source = wanted.rows.source(&wanted.connection.connection(&app)?)?;
    let show_values = app.show_values;
    // A server describes a query at no cost to us. Over files, that can mean reading them.
    let columns = if source.as_database().is_some_and(|database| database.backend().opens_a_path) {
        let control = Control::default();
        let watched = control.clone();
        app.queue.reserve()?.run(&control, move |resources| describe(&source, resources, &watched)).await
    } else {
        abandonable(move |control| describe(&source, app.queue.share(), control)).await
    };
    Ok(Json(columns.map_err(|error| if show_values { error } else { error.without_values() })?))
}

fn describe(source: &Source, resources: &Resources, control: &Control) -> Result<Value> {
    let opened = source.open(Timestamp::now(), &Scratch::new(resources, control)?)?;
    let fields = opened.relation.as_ref().map_or(&[][..], |relation| &relation.fields);
    let columns = opened.dataset.columns().iter().enumerate().map(|(position, column)| {
        json!({"name": column.name, "type": fields.get(position).map_or("", |field| &field.type_name)})
    });
    Ok(json!({"columns": columns.collect::<Value>(), "key": opened.dataset.enforced_key()}))
}
