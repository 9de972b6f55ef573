//! The `connections:` block, mapped onto [`Connection`].

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use tieout_core::names::hint;
use tieout_core::{Error, Result};
use tieout_db::{Backend, Connection};

use super::document::Place;

/// A connection of the config file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct NamedConnection {
    /// Its key under `connections`.
    pub name: String,
    /// Its number as a data source of the REST API, if the file gives one.
    pub id: Option<u64>,
    /// Its driver may be one that does not exist: that is an error only once it is used.
    pub connection: Connection,
}

/// A database, and how to log in. One string stands for `url`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Login {
    /// Its number as a data source of the REST API.
    id: Option<u64>,
    /// `tieout drivers` lists them. `sql` takes the driver from `url`.
    driver: Option<String>,
    /// Such as postgres://me@host/shop. The other keys override its parts.
    url: Option<String>,
    /// The server's name or address.
    host: Option<String>,
    /// The default is the driver's usual one.
    port: Option<u16>,
    /// The database on that server.
    database: Option<String>,
    /// The name to log in with.
    user: Option<String>,
    /// The same as `user`.
    username: Option<String>,
    /// Best written as ${NAME}.
    password: Option<String>,
    /// For tables that name no schema.
    schema: Option<String>,
    /// Passed to the driver.
    options: BTreeMap<String, String>,
    /// sqlite, duckdb: the file. csv: the folder.
    path: Option<String>,
    /// The same as `path`.
    directory: Option<String>,
    /// Seconds to wait for a connection.
    connect_timeout: Option<String>,
    /// Whether to encrypt, and to check the certificate.
    sslmode: Option<String>,
    /// The PEM file of an authority to trust.
    sslrootcert: Option<String>,
    /// csv: the character between fields.
    delimiter: Option<String>,
    /// csv: the files' encoding.
    encoding: Option<String>,
    /// mssql, synapse: `true`, `false`, `strict` or `disable`.
    encrypt: Option<String>,
    /// mssql, synapse: whether to skip the check of the certificate.
    trust_server_certificate: Option<String>,
    /// Ignored: no ODBC driver is needed.
    odbc_driver: Option<String>,
    /// snowflake: the account's identifier.
    account: Option<String>,
    /// snowflake: the role to use.
    role: Option<String>,
    /// snowflake: the warehouse to use.
    warehouse: Option<String>,
    /// oracle: the same as `database`.
    service_name: Option<String>,
    /// bigquery: the same as `database`.
    project: Option<String>,
    /// bigquery: the same as `schema`.
    dataset: Option<String>,
    /// bigquery: where jobs run.
    location: Option<String>,
    /// bigquery: a service account's key file.
    credentials_path: Option<String>,
    /// databricks: an all-purpose cluster's HTTP path.
    http_path: Option<String>,
    /// databricks: an access token.
    token: Option<String>,
    /// databricks: the same as `database`.
    catalog: Option<String>,
}

/// Options that name a file.
const PATH_OPTIONS: [&str; 6] =
    ["credentials_path", "private_key_path", "private_key_file", "sslrootcert", "sslcert", "sslkey"];

/// In the order of the file.
pub(super) fn read_all(
    place: &Place<'_>,
    mut logins: BTreeMap<String, Login>,
    folder: &Path,
) -> Result<Vec<NamedConnection>> {
    let mut all = Vec::<NamedConnection>::new();
    for (name, place) in place.entries() {
        let login = logins.remove(&name).unwrap_or_default();
        if let Some(twin) = all.iter().find(|earlier| earlier.id.is_some() && earlier.id == login.id) {
            return Err(place
                .key("id")
                .error(format!("the connection `{}` has this id too", twin.name))
                .help("give each its own"));
        }
        all.push(NamedConnection { name, id: login.id, connection: login.into_connection(&place, folder)? });
    }
    Ok(all)
}

pub(crate) fn find<'a>(connections: &'a [NamedConnection], name: &str) -> Result<&'a Connection> {
    connections.iter().find(|known| known.name == name).map(|known| &known.connection).ok_or_else(|| {
        let names = connections.iter().map(|known| known.name.as_str());
        Error::usage(format!("there is no connection named `{name}`")).help(hint(name, "connections", names))
    })
}

impl Login {
    pub(super) fn into_connection(self, place: &Place<'_>, folder: &Path) -> Result<Connection> {
        let driver = self.driver.map(|driver| driver.to_ascii_lowercase()).filter(|driver| driver != "sql");
        let mut connection = match (&self.url, &driver) {
            (Some(url), _) => url.parse().map_err(|error| place.key("url").blame(&error))?,
            (None, Some(_)) => Connection::default(),
            (None, None) => {
                let error = place.error("the connection names no driver");
                return Err(error.help("add a `driver` that `tieout drivers` lists, or a `url`"));
            }
        };
        if let Some(driver) = driver {
            connection.driver = Backend::named(&driver).map_or(driver, |backend| backend.name.to_owned());
        }
        // `sqlite:///x.db` is SQLAlchemy's way to write a relative path.
        let beside_the_file = connection.database.as_deref().and_then(|path| path.strip_prefix('/'));
        let beside_the_file =
            beside_the_file.filter(|path| opens_a_path(&connection) && folder.join(path).exists());
        let databases =
            [self.path, self.directory, self.database, self.service_name, self.project, self.catalog];
        let database = databases.into_iter().flatten().next().or(beside_the_file.map(str::to_owned));
        if let Some(database) = database.or(connection.database.take()) {
            set_database(&mut connection, database, folder);
        }
        connection.host = self.host.or(connection.host);
        connection.port = self.port.or(connection.port);
        connection.user = self.user.or(self.username).or(connection.user);
        connection.password = self.password.or(connection.password);
        connection.schema = self.schema.or(self.dataset).or(connection.schema);
        connection.options.extend(self.options);
        let options = [
            ("connect_timeout", self.connect_timeout),
            ("sslmode", self.sslmode),
            ("sslrootcert", self.sslrootcert),
            ("delimiter", self.delimiter),
            ("encoding", self.encoding),
            ("encrypt", self.encrypt),
            ("trust_server_certificate", self.trust_server_certificate),
            ("account", self.account),
            ("role", self.role),
            ("warehouse", self.warehouse),
            ("location", self.location),
            ("credentials_path", self.credentials_path),
            ("http_path", self.http_path),
            ("token", self.token),
        ];
        connection
            .options
            .extend(options.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
        for (name, value) in &mut connection.options {
            // libpq's `sslrootcert=system` names no file.
            if PATH_OPTIONS.contains(&name.as_str()) && value != "system" {
                *value = folder.join(&value).to_string_lossy().into_owned();
            }
        }
        Ok(connection)
    }
}

/// A relative path starts at `folder`.
pub(super) fn set_database(connection: &mut Connection, database: String, folder: &Path) {
    let is_path = opens_a_path(connection) && !database.starts_with(':');
    connection.database =
        Some(if is_path { folder.join(database).to_string_lossy().into_owned() } else { database });
}

fn opens_a_path(connection: &Connection) -> bool {
    Backend::named(&connection.driver).is_ok_and(|backend| backend.opens_a_path)
}
