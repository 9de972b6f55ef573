//! Lists, structs, maps and JSON, all compared as canonical JSON text.

use std::fmt::Write;

use jiter::{Jiter, Peek};

use super::time::Zones;
use super::{Cell, Number, Value};
use crate::data::{Instants, Places};
use crate::{limits, spelling};

/// What the two sides' types make of a nested value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Structure {
    /// Both sides can tell a NULL member from an absent one.
    pub keep_null_members: bool,
}

/// A parsed value, with members sorted by name and scalars in their canonical spelling.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Node {
    Scalar(String),
    List(Vec<Node>),
    Object(Vec<(String, Node)>),
}

impl Structure {
    pub(crate) fn canonical(self, json: &str, instants: &Instants) -> Option<String> {
        let mut canonical = String::with_capacity(json.len());
        self.parse_with(json, instants)?.write(&mut canonical);
        Some(canonical)
    }

    pub(crate) fn parse(self, json: &str) -> Option<Node> {
        self.parse_with(json, &Instants::default())
    }

    fn parse_with(self, json: &str, instants: &Instants) -> Option<Node> {
        let mut parser = Jiter::new(json.as_bytes()).with_allow_inf_nan();
        let node = self.node(&mut parser, &instants.places(), 0)?;
        parser.finish().ok().map(|()| node)
    }

    fn node(self, parser: &mut Jiter<'_>, instants: &Places<'_>, depth: usize) -> Option<Node> {
        // Deeper values are compared as text, so that input cannot exhaust the stack.
        if depth > limits::JSON_DEPTH.most {
            return None;
        }
        Some(match parser.peek().ok()? {
            Peek::Array => {
                let (mut items, instants) = (Vec::new(), instants.inside(None));
                let mut next = parser.known_array().ok()?;
                while next.is_some() {
                    items.push(self.node(parser, &instants, depth + 1)?);
                    next = parser.array_step().ok()?;
                }
                Node::List(items)
            }
            Peek::Object => {
                let mut members = Vec::new();
                let mut next = parser.known_object().ok()?.map(str::to_owned);
                while let Some(name) = next {
                    let member = self.node(parser, &instants.inside(Some(&name)), depth + 1)?;
                    if self.keep_null_members || !matches!(&member, Node::Scalar(text) if text == "null") {
                        members.push((name, member));
                    }
                    next = parser.next_key().ok()?.map(str::to_owned);
                }
                members.sort_by(|x, y| x.0.cmp(&y.0));
                Node::Object(members)
            }
            Peek::String => {
                let (text, mut scalar) = (parser.known_str().ok()?, String::new());
                match instants
                    .is_here()
                    .then(|| spelling::parse_iso(text)?.instant(&Zones::default()))
                    .flatten()
                {
                    Some(instant) => write_string(&Value::Instant(instant).to_string(), &mut scalar),
                    None => write_string(text, &mut scalar),
                }
                Node::Scalar(scalar)
            }
            word_or_number => {
                let start = parser.current_index();
                parser.known_skip(word_or_number).ok()?;
                let text = std::str::from_utf8(parser.slice_to_current(start)).ok()?;
                Node::Scalar(Number::parse(text).map_or_else(|| text.to_owned(), |number| number.to_string()))
            }
        })
    }
}

impl Node {
    fn write(&self, json: &mut String) {
        match self {
            Self::Scalar(text) => json.push_str(text),
            Self::List(items) => write_joined(json, ['[', ']'], items, Self::write),
            Self::Object(members) => write_joined(json, ['{', '}'], members, |(name, member), json| {
                write_name(name, json);
                member.write(json);
            }),
        }
    }
}

pub(crate) fn write_joined<T>(
    json: &mut String,
    brackets: [char; 2],
    items: impl IntoIterator<Item = T>,
    write: impl Fn(T, &mut String),
) {
    json.push(brackets[0]);
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            json.push(',');
        }
        write(item, json);
    }
    json.push(brackets[1]);
}

pub(crate) fn write_name(name: &str, json: &mut String) {
    write_string(name, json);
    json.push(':');
}

fn write_string(text: &str, json: &mut String) {
    json.push_str(&serde_json::to_string(text).unwrap_or_default());
}

pub(crate) fn write_cell(cell: Cell<'_>, json: &mut String) {
    match cell {
        Cell::Null => json.push_str("null"),
        Cell::Text(text) => write_string(text, json),
        Cell::Decimal { .. }
        | Cell::Float(_)
        | Cell::Double(_)
        | Cell::Digits(_)
        | Cell::Boolean(_)
        | Cell::Json(_) => {
            let _ = write!(json, "{cell}");
        }
        _ => write_string(&cell.to_string(), json),
    }
}
