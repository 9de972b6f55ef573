//! The keys that flags, the environment and config files all set, and what each accepts.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use tieout_core::names::closest;
use tieout_core::{Error, Result};

use super::assign::Assignment;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Switch,
    /// A switch that turns the named one off.
    Not(&'static str),
    Text,
    Character,
    LineEnd,
    Choice(&'static [&'static str]),
    Path,
    List,
    Paths,
    Assignments,
}

const KEYS: [(&str, Shape); 34] = [
    ("infiles", Shape::Paths),
    ("key_cols", Shape::List),
    ("compare_cols", Shape::List),
    ("ignore_cols", Shape::List),
    ("col_names", Shape::List),
    ("variables", Shape::List),
    ("assignments", Shape::Assignments),
    ("already_sorted", Shape::Switch),
    ("already_uniq", Shape::Switch),
    ("out_dir", Shape::Path),
    ("temp_dir", Shape::Path),
    ("delimiter", Shape::Character),
    ("quoting", Shape::Choice(&["quote_none", "quote_minimal", "quote_all", "quote_nonnumeric"])),
    ("quotechar", Shape::Character),
    ("escapechar", Shape::Character),
    ("recdelimiter", Shape::LineEnd),
    ("doublequote", Shape::Switch),
    ("no_doublequote", Shape::Not("doublequote")),
    ("has_header", Shape::Switch),
    ("has_no_header", Shape::Not("has_header")),
    ("skipinitialspace", Shape::Switch),
    ("no_skipinitialspace", Shape::Not("skipinitialspace")),
    ("no-skipinitialspace", Shape::Not("skipinitialspace")),
    ("verbosity", Shape::Choice(&["quiet", "normal", "high", "debug"])),
    ("stats", Shape::Switch),
    ("nostats", Shape::Not("stats")),
    ("dry_run", Shape::Switch),
    ("gen_config_fn", Shape::Path),
    ("format", Shape::Text),
    ("encoding", Shape::Text),
    ("sheet", Shape::Text),
    ("out_format", Shape::Choice(&["csv", "jsonl", "parquet"])),
    ("out_header", Shape::Switch),
    ("no_same", Shape::Switch),
];

#[derive(Debug, Clone)]
pub(super) enum Value {
    Switch(bool),
    Text(String),
    List(Vec<String>),
    Path(PathBuf),
    Paths(Vec<PathBuf>),
}

#[derive(Debug, Clone, Default)]
pub(super) struct Settings {
    pub values: BTreeMap<&'static str, Value>,
    pub assignments: Vec<Assignment>,
}

pub(super) fn keys() -> impl Iterator<Item = (&'static str, Shape)> {
    KEYS.into_iter()
}

pub(super) fn find(key: &str) -> Result<(&'static str, Shape)> {
    keys().find(|(name, _)| *name == key).ok_or_else(|| {
        let help = closest(key, keys().map(|(name, _)| name))
            .unwrap_or("a key is the name of a flag of `tieout delta --help`, with _ for -".to_owned());
        Error::usage(format!("`{key}` is not a setting")).help(help)
    })
}

impl Settings {
    pub(super) fn set(&mut self, key: &str, values: Vec<OsString>) -> Result<()> {
        let (key, shape) = find(key)?;
        let wanted = |what: &str| {
            let given: Vec<_> = values.iter().map(|value| value.to_string_lossy()).collect();
            Error::usage(format!("`{key}` cannot be `{}`", given.join(" ").escape_debug()))
                .help(format!("give it {what}"))
        };
        let texts =
            || values.iter().map(|value| value.to_str().map(str::to_owned)).collect::<Option<Vec<_>>>();
        let one = || match &values[..] {
            [only] => only.to_str().ok_or_else(|| wanted("text in UTF-8")),
            _ => Err(wanted("one value")),
        };
        let switch = || boolean(one()?).ok_or_else(|| wanted("true or false"));
        let value = match shape {
            Shape::Switch => Value::Switch(switch()?),
            Shape::Not(opposite) => {
                if switch()? {
                    self.values.insert(opposite, Value::Switch(false));
                }
                return Ok(());
            }
            Shape::Text => Value::Text(one()?.to_owned()),
            Shape::Character => Value::Text(
                character(one()?)
                    .ok_or_else(|| wanted("one ASCII character other than a line break, or `tab`"))?
                    .into(),
            ),
            Shape::LineEnd => Value::Text(line_end(one()?).ok_or_else(|| wanted(r"\n, \r\n or \r"))?),
            Shape::Choice(choices) => {
                let choice = Some(one()?.to_ascii_lowercase()).filter(|choice| choices.contains(&&**choice));
                Value::Text(choice.ok_or_else(|| wanted(&format!("one of {}", choices.join(", "))))?)
            }
            Shape::Path if values.len() == 1 => Value::Path(values.iter().collect()),
            Shape::Path => return Err(wanted("one path")),
            Shape::List => Value::List(texts().ok_or_else(|| wanted("text in UTF-8"))?),
            Shape::Paths => Value::Paths(values.iter().map(PathBuf::from).collect()),
            Shape::Assignments => return Err(wanted("a list of maps, in a config file")),
        };
        self.values.insert(key, value);
        Ok(())
    }

    fn get(&self, key: &str) -> Option<&Value> {
        debug_assert!(find(key).is_ok(), "{key}");
        self.values.get(key)
    }

    pub(super) fn switch(&self, key: &str) -> Option<bool> {
        if let Some(Value::Switch(on)) = self.get(key) { Some(*on) } else { None }
    }

    pub(super) fn is_on(&self, key: &str) -> bool {
        self.switch(key) == Some(true)
    }

    pub(super) fn text(&self, key: &str) -> Option<&str> {
        if let Some(Value::Text(text)) = self.get(key) { Some(text) } else { None }
    }

    pub(super) fn character(&self, key: &str) -> Option<u8> {
        self.text(key)?.bytes().next()
    }

    pub(super) fn list(&self, key: &str) -> &[String] {
        if let Some(Value::List(list)) = self.get(key) { list } else { &[] }
    }

    pub(super) fn path(&self, key: &str) -> Option<&PathBuf> {
        if let Some(Value::Path(path)) = self.get(key) { Some(path) } else { None }
    }

    pub(super) fn paths(&self, key: &str) -> &[PathBuf] {
        if let Some(Value::Paths(paths)) = self.get(key) { paths } else { &[] }
    }
}

pub(super) fn boolean(text: &str) -> Option<bool> {
    match &*text.to_ascii_lowercase() {
        "true" | "t" | "1" => Some(true),
        "false" | "f" | "0" => Some(false),
        _ => None,
    }
}

fn character(text: &str) -> Option<char> {
    tieout_files::parse_delimiter(text).filter(|c| c.is_ascii() && !matches!(c, '\0' | '\r' | '\n'))
}

fn line_end(text: &str) -> Option<String> {
    Some(text.replace(r"\r", "\r").replace(r"\n", "\n")).filter(|end| ["\n", "\r\n", "\r"].contains(&&**end))
}
