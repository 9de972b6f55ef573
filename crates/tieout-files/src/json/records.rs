//! Finds the records of JSON Lines or of a JSON array, and the fields of each.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};
use tieout_core::value::Cell;
use tieout_core::{Error, Result, limits};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Framing {
    /// One object on each line.
    Lines,
    /// Objects one after another, each on as many lines as it likes.
    Sequence,
    /// `[ {…}, {…} ]`
    Array,
}

impl Framing {
    /// The framing of a file that starts with `head`, and where its first record may start.
    pub(super) fn of(head: &[u8]) -> (Self, usize) {
        let start = head.len() - head.trim_ascii_start().len();
        if head.get(start) == Some(&b'[') {
            return (Self::Array, start + 1);
        }
        let is_whole = |line: &[u8]| {
            line.trim_ascii().is_empty() || last_object_end(line) == Some(line.trim_ascii_end().len())
        };
        let mut lines = head
            .split_inclusive(|&byte| byte == b'\n')
            .filter(|line| line.ends_with(b"\n"))
            .take(3)
            .peekable();
        (
            if start == 0 && lines.peek().is_some() && lines.all(is_whole) {
                Self::Lines
            } else {
                Self::Sequence
            },
            0,
        )
    }

    pub(super) fn last_record_end(self, bytes: &[u8]) -> Option<usize> {
        match self {
            Self::Lines => {
                memchr::memmem::rfind(bytes, b"\n{").map(|at| at + 1).or_else(|| last_object_end(bytes))
            }
            Self::Sequence | Self::Array => last_object_end(bytes),
        }
    }
}

fn last_object_end(bytes: &[u8]) -> Option<usize> {
    let (mut depth, mut at, mut last) = (0usize, 0, None);
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr3(b'"', b'{', b'}', rest)) {
        at += found + 1;
        match bytes[at - 1] {
            b'{' => depth += 1,
            b'}' => {
                depth = depth.saturating_sub(1);
                last = if depth == 0 { Some(at) } else { last };
            }
            _ => loop {
                let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) else {
                    return last;
                };
                let is_escape = bytes[at + found] == b'\\';
                at += found + 1 + usize::from(is_escape);
                if !is_escape {
                    break;
                }
            },
        }
    }
    last
}

/// Reads the records of one chunk of valid UTF-8.
pub(super) struct Records<'a> {
    pub text: &'a [u8],
    pub framing: Framing,
    /// No record comes before the next one.
    pub at_first: bool,
    pub ends_file: bool,
    /// The start of the current record, or of the fault just returned.
    pub position: usize,
}

impl Records<'_> {
    /// Moves to the next record, if there is one. Call [`Records::fields`] before calling again.
    pub(super) fn advance(&mut self) -> Result<bool> {
        if self.framing == Framing::Array {
            match self.next_mark() {
                None if self.ends_file => return Err(broken("the file ends before its array is closed")),
                None => return Ok(false),
                Some(b']') => {
                    self.position += 1;
                    return if self.ends_file && self.next_mark().is_none() {
                        Ok(false)
                    } else {
                        Err(broken("there is more after the end of the array"))
                    };
                }
                Some(b',') if !self.at_first => self.position += 1,
                Some(_) if self.at_first => {}
                Some(_) => return Err(broken("a comma is missing between two records")),
            }
        }
        self.at_first = false;
        match self.next_mark() {
            Some(b'{') => Ok(true),
            None if self.framing != Framing::Array => Ok(false),
            _ => Err(broken("expected an object, as each row must be")),
        }
    }

    fn next_mark(&mut self) -> Option<u8> {
        self.position = self.text.len() - self.text[self.position..].trim_ascii_start().len();
        self.text.get(self.position).copied()
    }

    /// Reads the current record. `locate` gives each name a column, which `visit` gets with the value.
    pub(super) fn fields(
        &mut self,
        mut locate: impl FnMut(&str) -> Result<usize>,
        mut visit: impl FnMut(usize, Cell<'_>),
    ) -> Result<()> {
        let start = self.position;
        let mut parser = Jiter::new(&self.text[start..]).with_allow_inf_nan();
        let mut invalid = |error: JiterError| {
            // A record that ends too early is best shown where it starts.
            self.position = if start + error.index >= self.text.len() { start } else { start + error.index };
            match error.error_type {
                JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded) => {
                    limits::JSON_DEPTH.exceeded()
                }
                flaw => broken(&flaw.to_string()),
            }
        };
        let mut next = parser.next_object().map_err(&mut invalid)?.map(&mut locate);
        while let Some(column) = next.transpose()? {
            visit(column, value(&mut parser).map_err(&mut invalid)?);
            next = parser.next_key().map_err(&mut invalid)?.map(&mut locate);
        }
        self.position = start + parser.current_index();
        Ok(())
    }
}

fn value<'p>(parser: &'p mut Jiter<'_>) -> Result<Cell<'p>, JiterError> {
    let peek = parser.peek()?;
    if peek == Peek::String {
        return parser.known_str().map(Cell::Text);
    }
    let start = parser.current_index();
    parser.known_skip(peek)?;
    let written = std::str::from_utf8(parser.slice_to_current(start)).unwrap_or_default();
    Ok(match peek {
        Peek::Null => Cell::Null,
        Peek::True | Peek::False => Cell::Boolean(peek == Peek::True),
        Peek::Array | Peek::Object => Cell::Json(written),
        _ => Cell::Digits(written),
    })
}

fn broken(cause: &str) -> Error {
    Error::input(format!("the JSON is broken: {cause}"))
        .help("the file may be cut off; if it is not JSON, name its format with --format")
}
