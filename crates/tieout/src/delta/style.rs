//! The one dialect of inputs and outputs, and writing in it exactly as Python's `csv` module does.

use std::fmt;

use tieout_core::{Error, Result};
use tieout_files::{Dialect, Escape};

use super::row::{Field, Row};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    None,
    Minimal,
    All,
    NonNumeric,
}

#[derive(Debug, Clone)]
pub(super) struct Style {
    pub delimiter: u8,
    pub quoting: Quoting,
    pub quote: u8,
    pub doubled: bool,
    pub escape: Option<u8>,
    pub skip_spaces: bool,
    pub has_header: bool,
    pub line_end: String,
}

impl Quoting {
    const NAMES: [(Self, &str); 4] = [
        (Self::None, "quote_none"),
        (Self::Minimal, "quote_minimal"),
        (Self::All, "quote_all"),
        (Self::NonNumeric, "quote_nonnumeric"),
    ];

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(_, known)| *known == name).map(|(quoting, _)| *quoting)
    }
}

impl Style {
    pub(super) fn dialect(&self) -> Dialect {
        Dialect {
            delimiter: self.delimiter,
            quote: (self.quoting != Quoting::None).then_some(self.quote),
            doubled: self.doubled,
            escape: self.escape.map_or(Escape::None, Escape::Anywhere),
            skip_spaces: self.skip_spaces,
        }
    }

    #[inline]
    pub(super) fn write_row(&self, row: Row<'_>, out: &mut Vec<u8>) -> Result<()> {
        match row {
            Row::Joined(line, delimiter)
                if delimiter == self.delimiter
                    && matches!(self.quoting, Quoting::None | Quoting::Minimal)
                    && memchr::memchr2(self.quote, self.escape.unwrap_or(self.quote), line).is_none() =>
            {
                out.extend_from_slice(line);
                out.extend_from_slice(self.line_end.as_bytes());
                Ok(())
            }
            _ => self.write_fields(row.fields(), out),
        }
    }

    pub(super) fn write_fields<'a>(
        &self,
        fields: impl Iterator<Item = Field<'a>>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let start = out.len();
        for field in fields {
            self.write_field(field, out)?;
            out.push(self.delimiter);
        }
        out.pop();
        // A lone empty field would be a blank line, which is no row.
        if out.len() == start {
            if self.quoting == Quoting::None {
                return Err(unwritable(b""));
            }
            out.extend([self.quote; 2]);
        }
        out.extend_from_slice(self.line_end.as_bytes());
        Ok(())
    }

    fn write_field(&self, field: Field<'_>, out: &mut Vec<u8>) -> Result<()> {
        let text = field.bytes();
        let is_stop = |byte: u8| byte == self.delimiter || byte == b'\n' || byte == b'\r';
        let is_special = |byte: u8| is_stop(byte) || byte == self.quote || Some(byte) == self.escape;
        let has_special = text.iter().any(|&byte| is_special(byte));
        let needs_quotes = || text.iter().any(|&byte| is_stop(byte) || (self.doubled && byte == self.quote));
        let quoted = match self.quoting {
            Quoting::None => false,
            Quoting::All => true,
            Quoting::NonNumeric if !matches!(field, Field::Number(_)) => true,
            Quoting::Minimal | Quoting::NonNumeric => has_special && needs_quotes(),
        };
        out.extend(quoted.then_some(self.quote));
        if has_special {
            for (position, &byte) in text.iter().enumerate() {
                match self.escape {
                    _ if !is_special(byte) || (quoted && is_stop(byte)) => {}
                    _ if quoted && self.doubled && byte == self.quote => out.push(byte),
                    Some(escape) => out.push(escape),
                    // A quote that opens no field is read back as itself.
                    None if !quoted && !is_stop(byte) && (position > 0 || self.quoting == Quoting::None) => {}
                    None => return Err(unwritable(text)),
                }
                out.push(byte);
            }
        } else {
            out.extend_from_slice(text);
        }
        out.extend(quoted.then_some(self.quote));
        Ok(())
    }
}

fn unwritable(text: &[u8]) -> Error {
    Error::usage("a field cannot be written in this dialect so that it reads back the same")
        .found(&String::from_utf8_lossy(text))
        .help("use --quoting quote_minimal with --doublequote, or set --escapechar")
}

impl fmt::Display for Style {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |byte: u8| format!("{:?}", char::from(byte));
        let quoting =
            Quoting::NAMES.iter().find(|(known, _)| *known == self.quoting).map_or("", |(_, name)| name);
        writeln!(f, "delimiter: {}", shown(self.delimiter))?;
        writeln!(f, "quoting: {quoting}")?;
        writeln!(f, "quotechar: {}", shown(self.quote))?;
        writeln!(f, "doublequote: {}", self.doubled)?;
        writeln!(f, "escapechar: {}", self.escape.map_or("null".to_owned(), shown))?;
        writeln!(f, "skipinitialspace: {}", self.skip_spaces)?;
        writeln!(f, "has_header: {}", self.has_header)
    }
}
