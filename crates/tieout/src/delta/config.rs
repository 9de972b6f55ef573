//! Settings from a config file or the environment, and back to a config file.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::json;
use tieout_core::{Error, Result};
use tieout_files::{Address, Staged};

use super::assign::Assignment;
use super::settings::{self, Settings, Shape, Value, boolean};
use crate::yaml::{self, Content, Node};

const ENVIRONMENT_PREFIX: &str = "gristle_differ_";
/// `gristle_differ` writes these into the configs that it generates.
const IGNORED_KEYS: [&str; 4] = ["help", "long_help", "version", "config_fn"];

pub(super) fn load(settings: &mut Settings, path: &Path) -> Result<()> {
    let name = path.display().to_string();
    let text = tieout_core::limits::read_config(path).map_err(|error| {
        Error::io("read the config", &error).at(&name).help("check the path, and that the file is UTF-8")
    })?;
    let Some(Node { content: Content::Map(entries), .. }) =
        yaml::parse(text.trim_start_matches('\u{FEFF}'), &name)?
    else {
        return Err(Error::usage("the config is not a map of settings")
            .at(name)
            .help("write one `key: value` on each line"));
    };
    let is_on = |wanted: &str| {
        entries.iter().any(|(key, node)| {
            &**key == wanted && matches!(&node.content, Content::Text(text) if boolean(text) == Some(true))
        })
    };
    for (key, node) in entries.iter().filter(|(key, _)| !IGNORED_KEYS.contains(&&**key)) {
        let outcome = match settings::find(key) {
            Ok((key, Shape::Not(opposite))) if is_on(key) && is_on(opposite) => {
                Err(Error::usage(format!("`{key}` and `{opposite}` are both true")).help("remove one"))
            }
            _ => apply(settings, key, node, path),
        };
        outcome.map_err(|error| error.at(format!("{name}, line {}", node.line)))?;
    }
    Ok(())
}

fn apply(settings: &mut Settings, key: &str, node: &Node, config: &Path) -> Result<()> {
    let (key, shape) = settings::find(key)?;
    if matches!(node.content, Content::Null) {
        return Ok(());
    }
    let items = node.items();
    if shape == Shape::Assignments {
        let read = |item: &Node| {
            let place = format!("{}, line {}", config.display(), item.line);
            Assignment::read(item, &place).map_err(|error| error.at(place))
        };
        settings.assignments = items.iter().map(read).collect::<Result<_>>()?;
        return Ok(());
    }
    let is_in_folder = matches!(shape, Shape::Path | Shape::Paths) && key != "gen_config_fn";
    let value = |item: &Node| match &item.content {
        Content::Text(text) if is_in_folder && &**text != "-" && !Address::is_one(Path::new(&**text)) => {
            Ok(config.parent().unwrap_or(config).join(&**text).into())
        }
        Content::Text(text) => Ok(OsString::from(&**text)),
        _ => Err(Error::usage(format!("`{key}` holds something other than text"))
            .help("put quotes around a value that is `null` or has a colon and a space in it")),
    };
    settings.set(key, items.iter().map(value).collect::<Result<_>>()?)
}

/// The items of a list have spaces between them, as on the command line.
pub(super) fn load_environment(settings: &mut Settings) -> Result<()> {
    for (key, shape) in settings::keys() {
        let name = format!("{ENVIRONMENT_PREFIX}{key}");
        let Some(value) = std::env::var_os(&name).filter(|value| !value.is_empty()) else { continue };
        let values = match (shape, value.to_str()) {
            (Shape::List | Shape::Paths, Some(list)) => list.split_whitespace().map(OsString::from).collect(),
            _ => vec![value],
        };
        settings.set(key, values).map_err(|error| error.at(format!("the environment variable {name}")))?;
    }
    Ok(())
}

/// Paths are made absolute, so that the file means the same wherever it is kept. URLs lose their secrets.
pub(super) fn save(settings: &Settings, path: &Path) -> Result<()> {
    let absolute = |given: &PathBuf| {
        if let Some(address) = Address::parse(given)? {
            return Ok(address.to_string());
        }
        let whole = std::path::absolute(given).ok().filter(|_| given != Path::new("-"));
        whole.as_ref().unwrap_or(given).to_str().map(str::to_owned).ok_or_else(|| {
            Error::usage("a config cannot hold a path that is not Unicode")
                .at(given.display())
                .help("rename the file")
        })
    };
    let mut entries = serde_json::Map::new();
    for (&key, value) in settings.values.iter().filter(|(key, _)| **key != "gen_config_fn") {
        let value = match value {
            Value::Switch(on) => json!(on),
            Value::Text(text) => json!(text),
            Value::List(list) => json!(list),
            Value::Path(path) => json!(absolute(path)?),
            Value::Paths(paths) => json!(paths.iter().map(absolute).collect::<Result<Vec<_>>>()?),
        };
        entries.insert(key.to_owned(), value);
    }
    let is_yaml = path
        .extension()
        .is_some_and(|ending| ending.eq_ignore_ascii_case("yml") || ending.eq_ignore_ascii_case("yaml"));
    let text = if is_yaml {
        // Any JSON value is also a YAML value.
        let plain = entries.iter().map(|(key, value)| format!("{key}: {value}\n"));
        let listed = settings.assignments.iter().map(|assignment| format!("  - {}\n", json!(assignment)));
        plain.chain(["assignments:\n".to_owned()]).chain(listed).collect()
    } else {
        entries.insert("assignments".to_owned(), json!(settings.assignments));
        format!("{:#}\n", json!(entries))
    };
    Staged::write(path, text.as_bytes())
}
