//! Reads the document into serde types. Every scalar is text until a field says what it wants, so
//! `port: ${PORT}` is a number and `password: 007` is not. No error here quotes a value.

use std::fmt;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserializer, IntoDeserializer, Visitor};
use tieout_core::Error;
use tieout_core::names::hint;

use super::document::Place;
use crate::yaml::Content;

/// Structs that may be written as one string, and the field that it fills.
pub(super) const SHORTHANDS: [(&str, &str); 4] =
    [("Side", "table"), ("Aggregate", "column"), ("Login", "url"), ("ApiKey", "key")];

#[derive(Debug)]
pub(super) struct Fault(Error);

impl Fault {
    pub(super) fn placed(self, place: &Place<'_>) -> Self {
        Self(self.0.at(place))
    }

    pub(super) fn into_error(self) -> Error {
        self.0
    }
}

impl de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Error::usage(message.to_string()))
    }

    fn invalid_type(_: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        Self::custom(format!("the value must be {expected}"))
    }

    fn invalid_value(_: de::Unexpected<'_>, _: &dyn de::Expected) -> Self {
        Self::custom("the value is out of range")
    }

    fn unknown_variant(word: &str, known: &'static [&'static str]) -> Self {
        Self(Error::usage(format!("`{word}` is not one of {}", known.join(", "))).help(hint(
            word,
            "choices",
            known.iter().copied(),
        )))
    }

    fn missing_field(key: &'static str) -> Self {
        Self(
            Error::usage(format!("the key `{key}` is missing"))
                .help("add it, or check its spelling and indentation"),
        )
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Fault {}

pub(crate) fn boolean(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

impl Place<'_> {
    fn scalar<T>(&self, what: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<T, Fault> {
        self.text().and_then(|text| parse(&text)).ok_or_else(|| self.misfit(what))
    }

    fn misfit(&self, what: &str) -> Fault {
        Fault(self.error(format!("the value must be {what}")).help("check the value and its indentation"))
    }

    fn visit<T>(&self, visit: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
        self.spend().map_err(Fault)?;
        visit().map_err(|fault| fault.placed(self))
    }

    fn check_map(&self) -> Result<(), Fault> {
        match self.node.content {
            Content::Map(_) | Content::Null => Ok(()),
            _ => Err(self.misfit("a map of `key: value` lines")),
        }
    }
}

impl IntoDeserializer<'_, Fault> for Place<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! scalars {
    ($what:literal, $parse:expr, $visit:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.visit(|| visitor.$visit(self.scalar($what, $parse)?))
        }
    )*};
}

impl<'de> Deserializer<'de> for Place<'_> {
    type Error = Fault;

    scalars!("true or false", boolean, visit_bool: deserialize_bool);
    scalars!("a whole number, not below 0", |text| text.trim().replace('_', "").parse().ok(), visit_u64:
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    scalars!("a whole number", |text| text.trim().replace('_', "").parse().ok(), visit_i64:
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    scalars!("a number", |text| text.trim().parse().ok(), visit_f64: deserialize_f32 deserialize_f64);
    scalars!("one piece of text", |text| Some(text.to_owned()), visit_string:
        deserialize_str deserialize_string deserialize_char deserialize_identifier);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.node.content {
            Content::Null => self.visit(|| visitor.visit_unit()),
            Content::Text(_) => self.deserialize_string(visitor),
            Content::List(_) => self.deserialize_seq(visitor),
            Content::Map(_) => self.deserialize_map(visitor),
        }
    }

    /// `${NAME:-}` leaves a setting out.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.is_null() || self.text().is_some_and(|text| text.is_empty()) {
            return visitor.visit_none();
        }
        self.visit(|| visitor.visit_some(self.clone()))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.visit(|| visitor.visit_seq(SeqDeserializer::new(self.items().into_iter())))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.check_map()?;
        self.visit(|| visitor.visit_map(MapDeserializer::new(self.entries().into_iter())))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let entries = match SHORTHANDS.iter().find(|(short, _)| *short == name && self.text().is_some()) {
            Some((_, field)) => vec![((*field).to_owned(), self.clone())],
            None => self.check_map().map(|()| self.entries())?,
        };
        let (known, unknown): (Vec<_>, _) =
            entries.into_iter().partition(|(key, _)| fields.contains(&key.as_str()));
        // Keys that start so are the usual home of anchors.
        for (key, place) in unknown.iter().filter(|(key, _)| !key.starts_with("x-")) {
            place.warn_of_unknown_key(key, fields);
        }
        let set = known.into_iter().filter(|(_, place)| !place.is_null());
        self.visit(|| visitor.visit_map(MapDeserializer::new(set)))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let word = self.scalar("one word", |text| Some(text.trim().to_owned()))?;
        let known = variants.iter().copied().find(|variant| variant.eq_ignore_ascii_case(&word));
        self.visit(|| visitor.visit_enum(known.unwrap_or(&word).into_deserializer()))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! { bytes byte_buf unit unit_struct tuple tuple_struct }
}
