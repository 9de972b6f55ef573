//! A parsed config file, and places in it that errors and warnings point at.

use std::cell::{Cell, RefCell};

use serde::de::DeserializeOwned;
use tieout_core::names::closest;
use tieout_core::words::listed;
use tieout_core::{Error, Result};

use super::variables::Variables;
use crate::yaml::{self, Content, Node};

/// Every pair reads the defaults again, so a small file can stand for a vast one even without aliases.
const BUDGET: usize = 200_000;
const BUDGET_PER_BYTE: usize = 100;

pub(super) struct Document {
    name: String,
    root: Node,
    variables: Variables,
    budget: Cell<usize>,
    /// Each with its line.
    warnings: RefCell<Vec<(usize, String)>>,
}

/// A value in the document, or where one would be.
#[derive(Clone)]
pub(super) struct Place<'a> {
    document: &'a Document,
    pub node: Node,
    /// Such as `pairs[2].source`.
    path: String,
}

impl Document {
    pub(super) fn parse(text: &str, name: &str, lookup: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let (text, variables) = Variables::swap(text.trim_start_matches('\u{FEFF}'), lookup);
        let root = yaml::parse(&text, name)?.filter(|root| matches!(root.content, Content::Map(_)));
        let root = root.ok_or_else(|| {
            Error::usage("the config holds no settings")
                .at(name)
                .help("`tieout init` writes one to start from")
        })?;
        Ok(Self {
            name: name.to_owned(),
            root,
            variables,
            budget: Cell::new(BUDGET + BUDGET_PER_BYTE * text.len()),
            warnings: RefCell::default(),
        })
    }

    pub(super) fn root(&self) -> Place<'_> {
        Place { document: self, node: self.root.clone(), path: String::new() }
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        let mut warnings = self.warnings.take();
        warnings.sort();
        warnings.dedup();
        warnings.into_iter().map(|(_, warning)| warning).collect()
    }
}

impl<'a> Place<'a> {
    pub(super) fn key(&self, key: &str) -> Self {
        let found = self.node.entries().iter().find(|(name, _)| self.expand(name) == key);
        let node = found.map_or_else(|| Node::new(self.node.line, Content::Null), |(_, node)| node.clone());
        self.child(key, node)
    }

    pub(super) fn entries(&self) -> Vec<(String, Self)> {
        let entry = |(key, node): &(std::rc::Rc<str>, Node)| {
            let key = self.expand(key);
            let place = self.child(&key, node.clone());
            (key, place)
        };
        self.node.entries().iter().map(entry).collect()
    }

    /// A list's items; one value stands for a list of itself.
    pub(super) fn items(&self) -> Vec<Self> {
        let item = |(index, node): (usize, &Node)| Self {
            document: self.document,
            node: node.clone(),
            path: format!("{}[{index}]", self.path),
        };
        if self.is_null() { Vec::new() } else { self.node.items().iter().enumerate().map(item).collect() }
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self.node.content, Content::Null)
    }

    /// A scalar, with its variables filled in.
    pub(super) fn text(&self) -> Option<String> {
        if let Content::Text(text) = &self.node.content { Some(self.expand(text)) } else { None }
    }

    pub(super) fn read<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(self.clone()).map_err(|fault| fault.placed(self).into_error())
    }

    /// The map at `key` of each layer, merged key by key. The first layer wins.
    pub(super) fn merged<T: DeserializeOwned>(layers: &[&Self], key: &str) -> Result<T> {
        let maps: Vec<_> = layers.iter().map(|layer| layer.key(key)).collect();
        let content = yaml::first_of_each_key(maps.iter().flat_map(|map| map.node.entries()).cloned());
        let merged = Self { node: Node::new(maps[0].node.line, content), ..maps[0].clone() };
        // Each layer has given its warnings already, under its own path.
        let warnings = merged.document.warnings.take();
        let value = merged.read();
        merged.document.warnings.replace(warnings);
        value
    }

    pub(super) fn check_variables(&self) -> Result<()> {
        let unset = self.document.variables.unset_in(&self.node);
        let Some(line) = unset.values().min() else { return Ok(()) };
        let cause = match unset.len() {
            1 => format!("the variable {} is not set", listed(unset.keys(), 1)),
            _ => format!("the variables {} are not set", listed(unset.keys(), 100)),
        };
        Err(Error::usage(cause)
            .at(format!("{}, line {line}", self.document.name))
            .help("set each in the environment, or give it a fallback: ${NAME:-text}"))
    }

    pub(super) fn error(&self, cause: impl Into<String>) -> Error {
        Error::usage(cause).at(self)
    }

    /// `error`, with this place in front of its own.
    pub(super) fn blame(&self, error: &Error) -> Error {
        let (cause, details) = error.lines();
        let details: Vec<_> = details.collect();
        let detail = |wanted| details.iter().find(|(label, _)| *label == wanted).map(|(_, text)| *text);
        let blamed = Error::usage(cause)
            .at(detail("in").map_or(self.to_string(), |within| format!("{self}; {within}")));
        detail("help").into_iter().fold(blamed, Error::help)
    }

    pub(super) fn warn_of_unknown_key(&self, key: &str, known: &[&str]) {
        let hint = closest(key, known.iter().copied()).map(|advice| format!("; {advice}"));
        let Self { document, node, path } = self;
        let warning = format!(
            "{}, line {}: the unknown key `{path}` is ignored{}",
            document.name,
            node.line,
            hint.unwrap_or_default()
        );
        document.warnings.borrow_mut().push((node.line, warning));
    }

    pub(super) fn spend(&self) -> Result<()> {
        let budget = &self.document.budget;
        if budget.replace(budget.get().saturating_sub(1)) > 0 {
            Ok(())
        } else {
            Err(self.error("the config is too large").help("use fewer aliases or defaults, or split it"))
        }
    }

    fn child(&self, key: &str, node: Node) -> Self {
        let path = if self.path.is_empty() { key.to_owned() } else { format!("{}.{key}", self.path) };
        Self { document: self.document, node, path }
    }

    fn expand(&self, scalar: &str) -> String {
        self.document.variables.expand(scalar)
    }
}

impl std::fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}, line {}", self.document.name, self.node.line)?;
        if self.path.is_empty() { Ok(()) } else { write!(f, ", key `{}`", self.path) }
    }
}
