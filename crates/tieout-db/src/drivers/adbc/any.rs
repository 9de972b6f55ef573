//! `adbc://`: whichever ADBC library a connection names. Nothing is known of its engine, so rows are streamed.

use adbc_core::options::{AdbcVersion, ObjectDepth, OptionConnection};
use adbc_core::{Connection as _, Optionable as _};
use adbc_driver_manager::ManagedDriver;
use arrow_schema::DataType;
use serde::Deserialize;
use tieout_core::data::{Cells, Column, Kind, Rows};
use tieout_core::{Error, ErrorKind, Result};

use super::{Client, installed, load_named, open};
use crate::drivers::{cannot_connect, distinct, no_rows_of, quoted};
use crate::{Backend, Cancel, Connection, Driver, Field, SqlType, mask_urls};

const OWN_OPTIONS: [&str; 3] = ["driver", "entrypoint", "connect_timeout"];

pub(in crate::drivers) fn backend() -> Backend {
    Backend {
        about: "any database that has an ADBC driver",
        loads_a_library: true,
        ..Backend::new("adbc", connect)
    }
}

struct AnyAdbc {
    client: Client,
    catalog: Option<String>,
    quote: char,
}

fn connect(connection: &Connection) -> Result<Box<dyn Driver>> {
    let login = [("username", &connection.user), ("password", &connection.password)];
    let login = login.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?)));
    let options = connection.options.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let options = options.filter(|(name, _)| !OWN_OPTIONS.contains(name)).chain(login);
    let unreachable = |message: &str| {
        cannot_connect(mask_urls(message)).help("check the options against the driver's manual")
    };
    let database = open(load(connection)?, options, unreachable)?;
    let mut client = Client { explain, ..Client::new(&database, unreachable)? };
    let quote = find_quote(&mut client)?;
    // Few libraries have both. Nothing is ever committed.
    drop(client.connection.set_option(OptionConnection::ReadOnly, "true".into()));
    drop(client.connection.set_option(OptionConnection::AutoCommit, "false".into()));
    let catalog = connection
        .database
        .clone()
        .or_else(|| client.connection.get_option_string(OptionConnection::CurrentCatalog).ok());
    Ok(Box::new(AnyAdbc { client, catalog, quote }))
}

fn load(connection: &Connection) -> Result<ManagedDriver> {
    let name = connection.option("driver").or(connection.host.as_deref()).ok_or_else(|| {
        Error::usage("the connection names no ADBC driver")
            .help("write adbc://NAME?uri=…, or adbc:///?driver=PATH")
    })?;
    let entry_point = connection.option("entrypoint").map(str::as_bytes);
    let load = |name: &str| {
        load_named(name, entry_point, AdbcVersion::V110)
            .or_else(|_| load_named(name, entry_point, AdbcVersion::V100))
    };
    let loaded = load(name).or_else(|error| {
        installed(&format!("adbc_driver_{name}")).map_or(Err(error), |path| load(&path.to_string_lossy()))
    });
    loaded.map_err(|error| {
        Error::new(ErrorKind::Connection, format!("the ADBC driver `{name}` cannot be loaded: {}", error.message))
            .help("install it with its manifest, or give the library's absolute path as `driver`, and its `entrypoint`")
    })
}

/// To some engines `"name"` is a text, and selecting it would give the same value in every row.
fn find_quote(client: &mut Client) -> Result<char> {
    let mut names_a_column = |quote: char| {
        let answer =
            client.texts::<1>(&format!("SELECT {quote}n{quote} FROM (SELECT 'y' AS {quote}n{quote}) q"));
        answer.is_ok_and(|rows| rows == [["y"]])
    };
    ['"', '`'].into_iter().find(|&quote| names_a_column(quote)).ok_or_else(|| {
        cannot_connect("the database ran no trial statement, so its way of quoting names is not known")
            .help("check the login, or connect through ODBC")
    })
}

#[derive(Deserialize)]
struct Schema {
    db_schema_name: Option<String>,
    db_schema_tables: Option<Vec<Listed>>,
}

#[derive(Deserialize)]
struct Listed {
    table_name: String,
}

impl AnyAdbc {
    fn objects(&mut self, depth: ObjectDepth, schema: Option<&str>) -> Result<Vec<Schema>> {
        let unlisted = |why: &dyn std::fmt::Display| {
            Error::input(format!("the driver cannot list tables: {}", mask_urls(&why.to_string())))
                .help("use --query")
        };
        let objects =
            self.client.connection.get_objects(depth, self.catalog.as_deref(), schema, None, None, None);
        let mut schemas = Vec::new();
        for batch in objects.map_err(|error| unlisted(&error.message))? {
            let batch = batch.map_err(|error| unlisted(&error))?;
            let cells = Cells::from_arrow(
                batch.column_by_name("catalog_db_schemas").ok_or_else(|| unlisted(&"it sent no schemas"))?,
            )?;
            for json in (0..batch.num_rows()).filter_map(|row| cells.get(row).shown()) {
                let listed: Option<Vec<Schema>> =
                    serde_json::from_str(&json).map_err(|error| unlisted(&error))?;
                schemas.extend(listed.into_iter().flatten());
            }
        }
        Ok(schemas)
    }
}

impl Driver for AnyAdbc {
    fn schemas(&mut self) -> Result<Vec<String>> {
        let names =
            self.objects(ObjectDepth::Schemas, None)?.into_iter().filter_map(|schema| schema.db_schema_name);
        Ok(distinct(names))
    }

    /// Without a schema, those of every schema: the engine then resolves the bare name, or refuses it.
    fn tables(&mut self, schema: Option<&str>) -> Result<Vec<String>> {
        // The library takes the name as a pattern.
        let schemas = self
            .objects(ObjectDepth::Tables, schema)?
            .into_iter()
            .filter(|found| schema.is_none() || found.db_schema_name.as_deref() == schema);
        Ok(distinct(
            schemas.filter_map(|schema| schema.db_schema_tables).flatten().map(|table| table.table_name),
        ))
    }

    fn describe(&mut self, select: &str) -> Result<Vec<Field>> {
        let schema = self.client.schema(&no_rows_of(select))?;
        Ok(schema.fields().iter().map(|column| field(column.name(), column.data_type())).collect())
    }

    fn read(&mut self, select: &str, rows: &mut Rows<'_>) -> Result<()> {
        self.client.stream(select, |batch| rows.push_arrow(batch))
    }

    fn quote(&self, name: &str) -> String {
        quoted(name, self.quote)
    }

    fn canceller(&self) -> Option<Cancel> {
        Some(self.client.canceller())
    }

    fn is_reusable(&self) -> bool {
        false
    }

    fn has_known_syntax(&self) -> bool {
        false
    }
}

/// What Arrow's type says, which is all that a Parquet file would.
pub(in crate::drivers) fn field(name: &str, data_type: &DataType) -> Field {
    let column = Column::from_arrow(name, data_type);
    let sql_type = match column.kind {
        Kind::Number if *data_type == DataType::Float64 => SqlType::Double,
        Kind::Number if data_type.is_floating() => SqlType::Real,
        Kind::Number if column.fractional => SqlType::Decimal,
        Kind::Number => SqlType::Integer,
        Kind::Boolean => SqlType::Boolean,
        Kind::Text => SqlType::Text,
        Kind::Binary => SqlType::Binary,
        Kind::Date => SqlType::Date,
        Kind::Timestamp { zoned: true } => SqlType::Instant,
        Kind::Timestamp { zoned: false } => SqlType::Timestamp,
        Kind::Time | Kind::Duration => SqlType::Time,
        Kind::Nested => SqlType::Json,
        _ => SqlType::Any,
    };
    Field { column, ..Field::new(name, data_type.to_string(), sql_type) }
}

/// An unknown library's words may quote data.
fn explain(message: &str) -> Error {
    Error::input("the database could not run the statement")
        .found(&mask_urls(message))
        .help("check the filter or the query, and that this account may read the table")
}
