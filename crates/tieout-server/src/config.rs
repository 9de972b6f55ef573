//! What the server takes from the config file, if there is one, and from `TIEOUT_API_KEY`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tieout::suite::Suite;
use tieout::{Error, Result};
use tieout_db::{Connection, Database};

use crate::access::ApiKey;
use crate::api::sources::Sources;

pub(crate) struct Config {
    pub keys: Vec<ApiKey>,
    pub connections: BTreeMap<String, Connection>,
    pub sources: Sources,
    /// Unless `--state-dir` names another.
    pub state_dir: PathBuf,
    /// The file's `report.show_values`.
    pub show_values: bool,
    pub warnings: Vec<String>,
}

impl Config {
    pub(crate) fn load(file: Option<&Path>) -> Result<Self> {
        let Suite { connections: named, server, report, mut warnings, .. } =
            file.map_or(Ok(Suite::new("")), Suite::load)?;
        let (mut connections, mut sources) = (BTreeMap::new(), Sources::default());
        for entry in named {
            let (name, mut connection) = (entry.name, entry.connection);
            connection.confined = true;
            if let Some(id) = entry.id {
                let add = || {
                    let id = i64::try_from(id).map_err(|_| Error::usage("the id is too large"))?;
                    Ok((id, Database::new(connection.clone())?))
                };
                let (id, database) =
                    add().map_err(|error: Error| error.at(format!("the connection `{name}`")))?;
                sources.add(id, &name, database);
            }
            connections.insert(name, connection);
        }

        let from_environment = std::env::var("TIEOUT_API_KEY").ok();
        let in_file = server.keys.iter().map(|entry| (&entry.key, entry.failure_status));
        let secrets = in_file.chain(from_environment.iter().map(|key| (key, None)));
        let keys: Vec<_> = (1..)
            .zip(secrets)
            .filter(|(_, (key, _))| !key.trim().is_empty())
            .map(|(user_id, (key, status))| {
                ApiKey::new(key.trim(), user_id, status.unwrap_or(server.failure_status))
            })
            .collect();
        if keys.is_empty() && !sources.is_empty() {
            warnings.push("no key is set, so the API refuses everyone: set TIEOUT_API_KEY".to_owned());
        }
        let state_dir = file.and_then(Path::parent).unwrap_or(Path::new("")).join(".tieout").join("server");
        Ok(Self { keys, connections, sources, state_dir, show_values: report.show_values, warnings })
    }
}
