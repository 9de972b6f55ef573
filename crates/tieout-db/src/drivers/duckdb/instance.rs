//! One open database, shared by every connection to it in this process.
//!
//! Closing a file drops all the locks that the process holds on it, so a second instance that ended
//! early would let a writer in under the first.

use std::sync::{Arc, Mutex, Weak};

use adbc_driver_manager::ManagedDatabase;
use tempfile::TempDir;
use tieout_core::parallel::lock;
use tieout_core::spill::Scratch;
use tieout_core::unfinished::Unfinished;
use tieout_core::{Error, Result};

use super::{LIBRARY, string};
use crate::Connection;
use crate::drivers::adbc::Client;
use crate::drivers::{database_file, driver_of_file};

const IN_MEMORY: &str = ":memory:";
/// DuckDB's own settings that a URL may hold.
const SETTINGS: [&str; 2] = ["memory_limit", "threads"];
/// With less, it cannot scan a wide table.
const LEAST_MEMORY: u64 = 256 << 20;

static OPEN: Mutex<Vec<(Connection, Weak<Instance>)>> = Mutex::new(Vec::new());

pub(super) struct Instance {
    database: ManagedDatabase,
    connection: Connection,
    /// Where it spills, which would otherwise be next to the file.
    spill: Mutex<Option<(TempDir, Unfinished)>>,
}

impl Instance {
    pub(super) fn shared(connection: &Connection) -> Result<Arc<Self>> {
        connection.check_options(&SETTINGS)?;
        let mut connection = Connection { schema: None, ..connection.clone() };
        if connection.database.as_deref() != Some(IN_MEMORY) {
            // Absolute, since DuckDB takes a name such as `md:x` for a service.
            connection.database = Some(database_file(&connection)?.to_string_lossy().into_owned());
        }
        let mut open = lock(&OPEN);
        open.retain(|(_, instance)| instance.strong_count() > 0);
        if let Some(instance) =
            open.iter().filter(|(to, _)| *to == connection).find_map(|(_, it)| it.upgrade())
        {
            return Ok(instance);
        }
        let instance = Arc::new(Self::open(connection.clone())?);
        open.push((connection, Arc::downgrade(&instance)));
        Ok(instance)
    }

    fn open(connection: Connection) -> Result<Self> {
        let path = connection.database.as_deref().unwrap_or(IN_MEMORY);
        let mut options = vec![("path", path), ("autoinstall_known_extensions", "false")];
        if path != IN_MEMORY {
            // It would open other formats too, each by rules of its own.
            if driver_of_file(path.as_ref()) != Some("duckdb") {
                return Err(Error::input("the file is not a DuckDB database")
                    .help("check the path and its permissions"));
            }
            options.push(("access_mode", "READ_ONLY"));
        }
        let instance = Self { database: LIBRARY.open(options)?, connection, spill: Mutex::default() };
        let client = &mut LIBRARY.connect(&instance.database)?;
        client.execute("SET temp_directory = ''")?;
        for (name, value) in
            SETTINGS.iter().filter_map(|name| Some((name, instance.connection.option(name)?)))
        {
            client.execute(&format!("SET {name} = {}", string(value))).map_err(|_| {
                Error::usage(format!("DuckDB does not take `{value}` for {name}"))
                    .help("write something like ?memory_limit=4GB&threads=2")
            })?;
        }
        if instance.connection.confined {
            // First, since the folder cannot be changed afterwards.
            instance.spill_in(&std::env::temp_dir(), client)?;
            client.execute("SET autoload_known_extensions = false")?;
            client.execute("SET allow_persistent_secrets = false")?;
            client.execute("SET enable_external_access = false")?;
        }
        Ok(instance)
    }

    pub(super) fn connect(&self) -> Result<Client> {
        let mut client = LIBRARY.connect(&self.database)?;
        // Both follow the environment, but only with the ICU extension; without it all is UTC.
        match client.execute("SET TimeZone = 'UTC'") {
            Ok(()) => client.execute("SET Calendar = 'gregorian'")?,
            Err(_)
                if client
                    .texts::<1>("SELECT 1 FROM duckdb_settings() WHERE name = 'TimeZone'")?
                    .is_empty() => {}
            Err(error) => return Err(error),
        }
        Ok(client)
    }

    /// Gives DuckDB a share of a run's resources. Left alone, it caches until memory is nearly full.
    pub(super) fn keep_within(&self, scratch: &Scratch, client: &mut Client) -> Result<()> {
        self.spill_in(scratch.folder(), client)?;
        let memory = format!("{}B", (scratch.memory_limit() / 4).max(LEAST_MEMORY));
        let shares = SETTINGS.into_iter().zip([memory, scratch.threads().to_string()]);
        shares
            .filter(|(name, _)| self.connection.option(name).is_none())
            .try_for_each(|(name, value)| client.execute(&format!("SET {name} = '{value}'")))
    }

    /// The first folder that it is given stays.
    fn spill_in(&self, parent: &std::path::Path, client: &mut Client) -> Result<()> {
        let mut spill = lock(&self.spill);
        if spill.is_some() {
            return Ok(());
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("tieout-duckdb-").tempdir_in(parent).map_err(|error| {
            Error::io("use the temporary folder", &error).at(parent.display()).help("give --temp-dir another")
        })?;
        client.execute(&format!("SET temp_directory = {}", string(&folder.path().to_string_lossy())))?;
        let listed = Unfinished::new(folder.path());
        *spill = Some((folder, listed));
        Ok(())
    }
}
