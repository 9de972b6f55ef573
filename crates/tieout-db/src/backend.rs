//! The kinds of database that tieout can connect to.

use std::sync::{Arc, LazyLock, Mutex};

use tieout_core::names::hint;
use tieout_core::parallel::lock;
use tieout_core::{Error, Result};

use crate::guard::Syntax;
use crate::{AsOf, Connection, Driver, drivers};

type Connect = dyn Fn(&Connection) -> Result<Box<dyn Driver>> + Send + Sync;

/// A kind of database, and how to connect to one.
#[derive(Clone)]
#[non_exhaustive]
pub struct Backend {
    /// The scheme of its URLs, and the `driver` of a connection.
    pub name: &'static str,
    /// Other names for it.
    pub aliases: &'static [&'static str],
    /// What it reads, in a few words.
    pub about: &'static str,
    /// Fails if something that it needs is missing here, saying how to get it.
    pub check: fn() -> Result<()>,
    #[doc(hidden)]
    pub syntax: Syntax,
    /// Its URLs hold a path, not a host.
    #[doc(hidden)]
    pub opens_a_path: bool,
    /// Its connections choose a library to load, and so run code.
    #[doc(hidden)]
    pub loads_a_library: bool,
    /// The clause after a table's name that reads it as it was, if the engine can go to such a point.
    #[doc(hidden)]
    pub time_travel: fn(&AsOf) -> Option<String>,
    pub(crate) connect: Arc<Connect>,
}

impl Backend {
    /// The backend that the Python package adds, for the dialects of SQLAlchemy.
    #[doc(hidden)]
    pub const SQLALCHEMY: &'static str = "sql";

    /// A backend that is always usable.
    pub fn new(
        name: &'static str,
        connect: impl Fn(&Connection) -> Result<Box<dyn Driver>> + Send + Sync + 'static,
    ) -> Self {
        let (check, syntax, connect) = (|| Ok(()), Syntax::STANDARD, Arc::new(connect));
        Self {
            name,
            aliases: &[],
            about: "",
            check,
            syntax,
            opens_a_path: false,
            loads_a_library: false,
            time_travel: |_| None,
            connect,
        }
    }

    /// Fails if a web page or an API client may not make up a connection of this kind.
    #[doc(hidden)]
    pub fn check_for_clients(&self) -> Result<()> {
        if !self.loads_a_library {
            return Ok(());
        }
        Err(Error::usage(format!("an {} connection loads a library, so it cannot be given here", self.name))
            .help("add it to the config file, and choose it by name"))
    }

    #[doc(hidden)]
    pub fn named(name: &str) -> Result<Self> {
        let (all, name) = (backends(), name.to_ascii_lowercase());
        let found = all.iter().find(|backend| backend.name == name || backend.aliases.contains(&&*name));
        found.cloned().ok_or_else(|| {
            let help = match name.as_str() {
                Self::SQLALCHEMY => "it comes with tieout's Python package".to_owned(),
                _ => hint(&name, "drivers", all.iter().map(|backend| backend.name)),
            };
            Error::usage(format!("there is no driver named `{name}`")).help(help)
        })
    }
}

static BACKENDS: LazyLock<Mutex<Vec<Backend>>> = LazyLock::new(|| Mutex::new(drivers::built_in()));

/// Every backend, usable here or not.
pub fn backends() -> Vec<Backend> {
    lock(&BACKENDS).clone()
}

/// Adds a backend for the rest of the process, in place of any other of its name.
pub fn register(backend: Backend) {
    let mut backends = lock(&BACKENDS);
    backends.retain(|known| known.name != backend.name);
    backends.push(backend);
}
