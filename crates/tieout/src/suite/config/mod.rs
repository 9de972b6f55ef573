//! Reads a config file into a [`Suite`]. Nothing is connected to, and whatever can be checked without that is.

mod connections;
mod document;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod layout;
mod pairs;
mod server;
mod typed;
mod variables;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use tieout_core::{Error, Result};
use tieout_db::Connection;

pub use connections::NamedConnection;
pub(super) use connections::find as find_connection;

pub(super) use layout::{Case, json_schema};
pub use server::{FailureStatus, ServerConfig};
pub(super) use typed::boolean;

use super::Suite;
use document::Document;
use layout::File;
use tieout_core::names::hint;

const DEFAULT_FILES: [&str; 2] = ["tieout.yml", "reconflow.yml"];

pub(super) fn default_file() -> Result<PathBuf> {
    DEFAULT_FILES.iter().map(PathBuf::from).find(|file| file.exists()).ok_or_else(|| {
        Error::usage("there is no tieout.yml or reconflow.yml in this folder")
            .help("name a config file with --config, or write one with `tieout init`")
    })
}

pub(super) fn read(path: &Path) -> Result<String> {
    tieout_core::limits::read_config(path).map_err(|error| {
        Error::io("read the config", &error)
            .at(path.display())
            .help("check the path, or write one with `tieout init`")
    })
}

pub(super) fn from_environment(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// `path` names the text in errors, and its folder is where relative paths start.
pub(super) fn parse(
    text: &str,
    path: &Path,
    lookup: &dyn Fn(&str) -> Option<String>,
    adjust: &dyn Fn(&mut NamedConnection) -> Result<()>,
) -> Result<Suite> {
    crate::db::register_own();
    let document = Document::parse(text, &path.display().to_string(), lookup)?;
    let (root, folder) = (document.root(), folder_of(path));
    root.check_variables()?;
    let file: File = root.read()?;
    if file.version.is_some_and(|version| version != 1) {
        return Err(root
            .key("version")
            .error("this tieout reads only version 1 of the config")
            .help("write `version: 1`"));
    }
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut suite = Suite::new(file.name.unwrap_or_else(|| stem.to_string()));
    suite.file = Some(path.to_owned());
    suite.connections = connections::read_all(&root.key("connections"), file.connections, folder)?;
    suite.connections.iter_mut().try_for_each(adjust)?;

    let context = pairs::Context {
        root: root.clone(),
        folder,
        connections: &suite.connections,
        defaults: file.defaults,
        adjust,
    };
    let mut names = HashSet::new();
    for (entry, place) in file.pairs.into_iter().zip(root.key("pairs").items()) {
        if let Some(name) = entry.name.as_ref().filter(|&name| !names.insert(name.clone())) {
            return Err(place
                .key("name")
                .error(format!("two pairs are named `{name}`"))
                .help("give each its own name"));
        }
        suite.pairs.push(context.pair(entry, &place)?);
    }
    for (entry, place) in file.discovery.into_iter().zip(root.key("discovery").items()) {
        suite.discovery.push(context.rule(entry, &place)?);
    }

    (suite.report, suite.notifications, suite.server) = (file.report, file.notifications, file.server);
    let by_default = if stem == "reconflow" { "reconflow-reports" } else { super::DEFAULT_OUTPUT_DIR };
    suite.report.output_dir =
        Some(folder.join(suite.report.output_dir.take().unwrap_or_else(|| by_default.into())));
    for (notification, place) in suite.notifications.iter_mut().zip(root.key("notifications").items()) {
        if let Some((key, problem)) = notification.problems().into_iter().next() {
            return Err(place.key(key).error(problem));
        }
        notification.resolve_paths(folder);
    }
    for (entry, place) in suite.server.keys.iter().zip(root.key("server").key("keys").items()) {
        if entry.key.trim().is_empty() {
            return Err(place.error("the key is empty").help("give it a long random text, or remove it"));
        }
    }
    suite.warnings = document.warnings();
    Ok(suite)
}

/// One connection alone, so that the rest of the file need not be in order.
pub(super) fn connection(path: &Path, name: &str) -> Result<Connection> {
    crate::db::register_own();
    let document = Document::parse(&read(path)?, &path.display().to_string(), &from_environment)?;
    let entries = document.root().key("connections").entries();
    let Some((_, place)) = entries.iter().find(|(known, _)| known == name) else {
        let error = Error::usage(format!("there is no connection named `{name}`")).at(path.display());
        return Err(error.help(hint(name, "connections", entries.iter().map(|(known, _)| known.as_str()))));
    };
    place.check_variables()?;
    place.read::<connections::Login>()?.into_connection(place, folder_of(path))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}
