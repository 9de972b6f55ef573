//! YAML, and so JSON, as a tree whose scalars stay text: `007` and `1.50` are never retyped.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde_saphyr::granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError};
use tieout_core::limits::{CONFIG, CONFIG_DEPTH};
use tieout_core::{Error, Result};

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub line: usize,
    pub content: Content,
    depth: usize,
    /// Its bytes, were every alias in it written out: the text, and two for each value.
    size: usize,
}

#[derive(Debug, Clone)]
pub(crate) enum Content {
    Null,
    Text(Rc<str>),
    List(Rc<[Node]>),
    Map(Rc<[(Rc<str>, Node)]>),
}

impl Node {
    pub(crate) fn new(line: usize, content: Content) -> Self {
        let text = if let Content::Text(text) = &content { text.len() } else { 0 };
        Self { line, content, depth: 0, size: text + 2 }
    }

    /// A list's items. Anything else stands for a list of itself.
    pub(crate) fn items(&self) -> &[Self] {
        match &self.content {
            Content::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// None, unless it is a map.
    pub(crate) fn entries(&self) -> &[(Rc<str>, Self)] {
        if let Content::Map(entries) = &self.content { entries } else { &[] }
    }
}

/// A list or a map whose end has not been read.
struct Open {
    line: usize,
    anchor: usize,
    items: Vec<Node>,
}

/// The one document in `text`, if there is one. `name` is for errors.
pub(crate) fn parse(text: &str, name: &str) -> Result<Option<Node>> {
    let place = |line: usize| format!("{name}, line {line}");
    let invalid = |cause: &str, line: usize| {
        Error::usage(format!("the config is not valid: {cause}"))
            .at(place(line))
            .help("check the indentation, quotes and brackets there")
    };
    let (mut open, mut anchors, mut root) = (Vec::<Open>::new(), HashMap::<usize, Node>::new(), None);
    for step in Parser::new_from_str(text) {
        let (event, span) = step.map_err(|error: ScanError| match error.kind() {
            ErrorKind::RecursionLimitExceeded => CONFIG_DEPTH.exceeded().at(place(error.marker().line())),
            _ => invalid(&error.info(), error.marker().line()),
        })?;
        let line = span.start.line();
        let (node, anchor) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_null = matches!(style, ScalarStyle::Plain { .. })
                    && tag.is_none()
                    && ["", "~", "null", "Null", "NULL"].contains(&&*value);
                let content = if is_null { Content::Null } else { Content::Text(value.into()) };
                (Node::new(line, content), anchor_id)
            }
            Event::Alias { anchor_id, .. } => (
                anchors.get(&anchor_id).cloned().ok_or_else(|| invalid("an alias refers to itself", line))?,
                0,
            ),
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                open.push(Open { line, anchor: anchor_id, items: Vec::new() });
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Open { line, anchor, items }) = open.pop() else { continue };
                let depth = 1 + items.iter().map(|item| item.depth).max().unwrap_or(0);
                let size = items.iter().map(|item| item.size).fold(2, usize::saturating_add);
                CONFIG_DEPTH.check(depth).and(CONFIG.check(size)).map_err(|error| error.at(place(line)))?;
                let content = match event {
                    Event::SequenceEnd { .. } => Content::List(items.into()),
                    _ => map(&items).map_err(|(cause, line)| invalid(&cause, line))?,
                };
                (Node { line, content, depth, size }, anchor)
            }
            _ => continue,
        };
        anchors.insert(anchor, node.clone());
        match open.last_mut() {
            Some(parent) => parent.items.push(node),
            None if root.is_none() => root = Some(node),
            None => return Err(invalid("it holds a second document", line)),
        }
    }
    Ok(root)
}

/// A map of alternating keys and values; `<<` brings in another map's entries.
fn map(items: &[Node]) -> Result<Content, (String, usize)> {
    let (mut entries, mut inherited) = (Vec::<(Rc<str>, Node)>::new(), Vec::new());
    let mut names = HashSet::new();
    for [key, value] in items.as_chunks().0 {
        match (&key.content, &value.content) {
            (Content::Text(name), Content::Map(_) | Content::List(_)) if &**name == "<<" => {
                for merged in value.items() {
                    let Content::Map(more) = &merged.content else {
                        return Err(("`<<` merges something that is not a map".to_owned(), key.line));
                    };
                    inherited.extend(more.iter().cloned());
                }
            }
            (Content::Text(name), _) if !names.insert(name) => {
                return Err((format!("`{name}` is set twice"), key.line));
            }
            (Content::Text(name), _) => {
                entries.push((Rc::clone(name), Node { line: key.line, ..value.clone() }))
            }
            _ => return Err(("a key is not text".to_owned(), key.line)),
        }
    }
    Ok(first_of_each_key(entries.into_iter().chain(inherited)))
}

pub(crate) fn first_of_each_key(entries: impl Iterator<Item = (Rc<str>, Node)>) -> Content {
    let mut seen = HashSet::new();
    Content::Map(entries.filter(|(name, _)| seen.insert(Rc::clone(name))).collect())
}
