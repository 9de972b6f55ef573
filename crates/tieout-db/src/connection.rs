//! Where a database is and how to log in. Nothing here ever shows a password, errors included.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tieout_core::names::hint;
use tieout_core::{Error, Result};

use crate::Backend;
use crate::secrets::{is_secret, masked};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// Where a database is, and how to log in. Parsed from a URL such as `postgres://me@host/shop`.
///
/// `Display` and `Debug` leave out the password and the options.
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Connection {
    /// The name of a [`Backend`].
    pub driver: String,
    /// The server.
    pub host: Option<String>,
    /// The default is the driver's usual one.
    pub port: Option<u16>,
    /// The database's name, or its path if it is a file or a folder.
    pub database: Option<String>,
    /// Who logs in.
    pub user: Option<String>,
    /// Their password.
    pub password: Option<String>,
    /// For tables that name no schema.
    pub schema: Option<String>,
    /// The driver's own settings, such as `sslmode`.
    pub options: BTreeMap<String, String>,
    /// Queries come from someone who may read this database, and no other file.
    #[doc(hidden)]
    pub confined: bool,
}

impl Connection {
    /// A connection with nothing set but its driver.
    pub fn new(driver: impl Into<String>) -> Self {
        Self { driver: driver.into(), ..Self::default() }
    }
}

#[doc(hidden)]
impl Connection {
    /// Whether `text` starts with a scheme and `://`.
    pub fn is_url(text: &str) -> bool {
        let is_scheme = |scheme: &str| {
            scheme.len() > 1
                && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-_:".contains(&byte))
        };
        text.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme))
    }

    /// Refuses what is no URL and yet holds a password, so that it is never shown as the name of a file.
    pub fn refuse_lookalike(text: &str) -> Result<()> {
        let has_login = text.split_once(':').is_some_and(|(scheme, rest)| {
            Backend::named(scheme).is_ok()
                && rest.rsplit_once('@').is_some_and(|(login, _)| login.contains(':'))
        });
        if has_login || names_a_password(text) { Err(malformed("it has no `://`")) } else { Ok(()) }
    }

    pub fn option(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str)
    }

    /// Refuses any option but these and `connect_timeout`, since a misspelt `sslmode` must not pass.
    pub fn check_options(&self, known: &[&str]) -> Result<()> {
        let known =
            || known.iter().copied().filter(|&name| name != "connect_timeout").chain(["connect_timeout"]);
        let Some(unknown) = self.options.keys().find(|name| known().all(|known| known != *name)) else {
            return Ok(());
        };
        let error = Error::usage(format!("the {} driver has no option `{unknown}`", self.driver));
        Err(error.help(hint(unknown, "options", known())))
    }

    /// The option `connect_timeout`, in seconds.
    pub fn connect_timeout(&self) -> Result<Duration> {
        // A cluster that has just started takes long over its first statement.
        let default = if self.is_spark() { 20 * CONNECT_TIMEOUT } else { CONNECT_TIMEOUT };
        let Some(seconds) = self.option("connect_timeout") else { return Ok(default) };
        match seconds.parse() {
            Ok(0) => Ok(Duration::from_secs(86_400)),
            Ok(seconds) => Ok(Duration::from_secs(u32::into(seconds))),
            Err(_) => Err(Error::usage("connect_timeout is not a whole number").help("give it in seconds")),
        }
    }

    /// The option `query_timeout`, in seconds. By default, and at 0, there is none.
    pub fn query_timeout(&self) -> Result<Option<Duration>> {
        match self.option("query_timeout").map(str::parse::<u32>) {
            None | Some(Ok(0)) => Ok(None),
            Some(Ok(seconds)) => Ok(Some(Duration::from_secs(seconds.into()))),
            Some(Err(_)) => {
                Err(Error::usage("query_timeout is not a whole number").help("give it in seconds"))
            }
        }
    }

    /// The file or folder of a driver that opens one. It must exist.
    pub fn path(&self) -> Result<PathBuf> {
        let path = self.database.as_deref().ok_or_else(|| {
            Error::usage("the connection names no file").help(format!("write {}://PATH", self.driver))
        })?;
        std::fs::metadata(path)
            .map(|_| path.into())
            .map_err(|error| Error::io("open the database", &error).at(path).help("check the path"))
    }

    /// Everything that must not be shown.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let options = self.options.iter().filter(|(name, _)| is_secret(name)).map(|(_, value)| value);
        self.password.iter().chain(options).map(String::as_str).filter(|secret| !secret.is_empty())
    }

    pub fn masked(&self, text: &str) -> String {
        masked(text, self.secrets())
    }

    /// Whether the host is this machine.
    pub fn is_loopback(&self) -> bool {
        self.host.as_deref().is_none_or(|host| {
            host == "localhost"
                || host.starts_with('/')
                || host.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
        })
    }

    fn read_server(&mut self, url: &str) -> Result<String> {
        // A password may hold a bare @, / or ?, so the login ends at the last @ that is not an option's.
        let is_options = |at: &usize| {
            let (name, _) = url[at + 1..].split_once('=').unwrap_or(("?", ""));
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
                && (url[..*at].contains(['@', '/']) || !url[*at..].contains('@'))
        };
        let options_start = url.match_indices('?').map(|(at, _)| at).find(is_options).unwrap_or(url.len());
        let (login, place) = url[..options_start].rsplit_once('@').unwrap_or(("", &url[..options_start]));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let place = place.trim_end_matches('?');
        // Otherwise a token after a mistyped `?` would be shown as part of the host or the database.
        let mut names =
            place.rsplit('=').skip(1).filter_map(|before| before.rsplit(['/', '&', ';', ',', ':']).next());
        if names.any(is_secret) {
            return Err(malformed("its options do not follow a `?`"));
        }
        let (address, path) = place.split_once('/').unwrap_or((place, ""));
        let (host, port) = match address.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            Some((host, port)) => (host, port.trim_start_matches(':')),
            None => address.split_once(':').unwrap_or((address, "")),
        };
        // Only SQLAlchemy's dialect knows what a path means.
        let (database, schema) =
            path.split_once('/').filter(|_| self.driver != Backend::SQLALCHEMY).unwrap_or((path, ""));
        (self.user, self.password, self.host) = (decoded(user)?, decoded(password)?, decoded(host)?);
        (self.database, self.schema) = (decoded(database)?, decoded(schema)?);
        self.port = decoded(port)?.as_deref().map(read_port).transpose()?;
        Ok(url[options_start..].trim_start_matches('?').to_owned())
    }

    /// Some write `sqlite:///x.db` for a relative path, and others for an absolute one.
    fn read_path(&mut self, url: &str) -> Result<String> {
        let (path, options) = url.split_once('?').unwrap_or((url, ""));
        self.database = decoded(path)?;
        if let Some(absolute) = &self.database
            && let Some(relative) = absolute.strip_prefix('/')
        {
            match [absolute, relative].map(|path| Path::new(path).canonicalize().ok()) {
                [Some(one), Some(other)] if one != other => {
                    return Err(Error::usage(format!("the URL could mean {absolute} or ./{relative}"))
                        .help(format!("write {0}:///{absolute} or {0}://./{relative}", self.driver)));
                }
                [None, None] if !relative.starts_with(['/', ':']) => {}
                [_, Some(_)] | [None, None] => self.database = Some(relative.to_owned()),
                [Some(_), None] => {}
            }
        }
        Ok(options.to_owned())
    }

    fn read_options(&mut self, options: &str) -> Result<()> {
        for option in options.split('&').filter(|option| !option.is_empty()) {
            let (name, value) = option.split_once('=').ok_or_else(|| malformed("an option has no value"))?;
            let (name, value) = (decoded(name)?.unwrap_or_default(), decoded(value)?);
            match name.as_str() {
                "host" => self.host = value,
                "port" => self.port = value.as_deref().map(read_port).transpose()?,
                "user" | "username" => self.user = value,
                "password" => self.password = value,
                "dbname" | "database" => self.database = value,
                "schema" => self.schema = value,
                _ => drop(self.options.insert(name, value.unwrap_or_default())),
            }
        }
        Ok(())
    }
}

impl FromStr for Connection {
    type Err = Error;

    fn from_str(url: &str) -> Result<Self> {
        let (scheme, rest) = url
            .split_once("://")
            .filter(|_| Self::is_url(url))
            .ok_or_else(|| malformed("it names no driver"))?;
        // SQLAlchemy adds the Python package after a plus, and Java puts `jdbc:` first.
        let (engine, package) = scheme.split_once('+').unwrap_or((scheme, ""));
        let backend = match Backend::named(engine.trim_start_matches("jdbc:")) {
            own if package.contains("odbc") && (own.is_err() || rest.contains("odbc_connect=")) => {
                Backend::named("odbc")
            }
            own => own,
        }?;
        let mut connection = Self::new(backend.name);
        if backend.name == Backend::SQLALCHEMY {
            let dialect = scheme.strip_prefix("sql+").unwrap_or(scheme);
            connection.options.insert("dialect".to_owned(), dialect.to_owned());
        }
        // Spark's own clients write `sc://host:port/;name=value;name=value`.
        if let Some((place, options)) =
            rest.split_once(';').filter(|(place, _)| connection.is_spark() && !place.contains('?'))
        {
            connection.read_server(place)?;
            return connection
                .read_options(&options.replace('&', "%26").replace(';', "&"))
                .map(|()| connection);
        }
        let starts_with_keyword =
            rest.split_once('=').is_some_and(|(word, _)| !word.contains([':', '@', '/', '?']));
        let rest = &match (backend.name, rest.split_once('?')) {
            ("odbc", _) if starts_with_keyword => {
                connection.options.insert("odbc_connect".to_owned(), rest.to_owned());
                return Ok(connection);
            }
            // SQLAlchemy writes a space as a plus.
            ("odbc", Some((place, options))) if !package.is_empty() => {
                format!("{place}?{}", options.replace('+', "%20"))
            }
            // The `@` of a URL among the options is not this one's.
            ("odbc" | "adbc", Some((name, options))) if !name.contains([':', '@', '/']) => {
                format!("{name}/?{options}")
            }
            _ => rest.to_owned(),
        };
        let options =
            if backend.opens_a_path { connection.read_path(rest) } else { connection.read_server(rest) }?;
        connection.read_options(&options).map(|()| connection)
    }
}

fn decoded(text: &str) -> Result<Option<String>> {
    let text = percent_decode_str(text).decode_utf8().map_err(|_| malformed("an escape is not UTF-8"))?;
    Ok(Some(text.into_owned()).filter(|text| !text.is_empty()))
}

fn names_a_password(text: &str) -> bool {
    ["password=", "pwd="].iter().any(|name| text.to_ascii_lowercase().contains(name))
}

fn read_port(text: &str) -> Result<u16> {
    text.parse().map_err(|_| malformed("the port is not a number up to 65535"))
}

fn malformed(why: &str) -> Error {
    Error::usage(format!("the database URL cannot be read: {why}")).help(
        "write driver://user:password@host:port/database, with %, ? and & in a password as %25, %3F and %26",
    )
}

impl fmt::Display for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://", self.driver)?;
        self.user.iter().try_for_each(|user| write!(f, "{user}@"))?;
        match self.host.as_deref().or(self.option("account")) {
            Some(host) if host.contains(':') => write!(f, "[{host}]")?,
            host => f.write_str(host.unwrap_or(""))?,
        }
        self.port.iter().try_for_each(|port| write!(f, ":{port}"))?;
        let is_path = Backend::named(&self.driver).is_ok_and(|backend| backend.opens_a_path);
        self.database
            .iter()
            .try_for_each(|database| write!(f, "{}{database}", if is_path { "" } else { "/" }))
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Connection({self})")
    }
}

#[cfg(test)]
mod tests {
    use super::Connection;

    #[test]
    fn a_password_may_hold_anything_and_is_never_shown() {
        for password in ["plain", "p@ss", "a/b", "12/34", "a?b", "a#b:c", "a?b=c", "sp ace"] {
            let url = format!("postgresql+psycopg://me:{password}@db.example:6543/shop?sslmode=require");
            let connection: Connection = url.parse().unwrap();
            assert_eq!(connection.password.as_deref(), Some(password));
            assert_eq!(connection.option("sslmode"), Some("require"));
            assert_eq!(format!("{connection:?}"), "Connection(postgres://me@db.example:6543/shop)");
        }
    }

    #[test]
    fn options_may_stand_for_the_parts() {
        let connection: Connection =
            "postgres:///shop?host=%2Frun&user=me@corp&password=a%26b".parse().unwrap();
        assert_eq!(connection.to_string(), "postgres://me@corp@/run/shop");
        assert_eq!(connection.password.as_deref(), Some("a&b"));
        assert_eq!("mysql://[::1]:3307/x".parse::<Connection>().unwrap().host.as_deref(), Some("::1"));
    }

    #[test]
    fn a_connection_string_is_kept_whole_and_never_shown() {
        for (url, option, value) in [
            ("odbc://DSN=a b;PWD={hunter2@/?}", "odbc_connect", "DSN=a b;PWD={hunter2@/?}"),
            (
                "mssql+pyodbc:///?odbc_connect=DSN%3Da+b%3BPWD%3Dhunter2",
                "odbc_connect",
                "DSN=a b;PWD=hunter2",
            ),
            ("db2+pyodbc://me:hunter2@host/shop?driver=IBM+DB2", "driver", "IBM DB2"),
            (
                "adbc://postgresql?uri=postgresql://me:hunter2@host/shop",
                "uri",
                "postgresql://me:hunter2@host/shop",
            ),
        ] {
            let connection: Connection = url.parse().unwrap();
            assert_eq!(connection.option(option), Some(value));
            assert!(connection.secrets().any(|secret| secret.contains("hunter2")), "{url}");
            assert!(!connection.to_string().contains("hunter2"), "{url}");
        }
    }

    #[test]
    fn a_malformed_url_is_not_quoted() {
        for url in ["postgres://me:hunter2/shop", "postgress://me:hunter2@host", "mysql://h/x?a=1&hunter2"] {
            assert!(!url.parse::<Connection>().unwrap_err().to_string().contains("hunter2"), "{url}");
        }
    }
}
