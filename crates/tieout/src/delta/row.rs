//! A row as bytes, and as a record of the sort.
//!
//! ```text
//! body = order:u64 delimiter:u8 fields joined by that delimiter     nothing in them is special
//!      | order:u64 0xFF cell…                                       as `Cell::encode` writes them
//! ```
//!
//! The order is big-endian and comes first, so rows of one key keep their order in the file.

use tieout_core::value::{Cell, EncodedRow, encode_number, encode_text};

const CELLS: u8 = 0xFF;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Row<'a> {
    /// No field holds the delimiter or a line break. Most rows go from input to output like this, unsplit.
    Joined(&'a [u8], u8),
    Cells(&'a [u8]),
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Field<'a> {
    /// In any encoding that agrees with ASCII.
    Text(&'a [u8]),
    /// A bare number under `quote_nonnumeric`.
    Number(&'a str),
    /// Only from formats that have NULL.
    Null,
}

impl<'a> Row<'a> {
    #[inline]
    pub(super) fn of_body(body: &'a [u8]) -> Self {
        match (body[8], &body[9..]) {
            (CELLS, cells) => Self::Cells(cells),
            (delimiter, line) => Self::Joined(line, delimiter),
        }
    }

    pub(super) fn write_body(self, order: u64, out: &mut Vec<u8>) {
        let (mark, bytes) = match self {
            Self::Joined(line, delimiter) => (delimiter, line),
            Self::Cells(cells) => (CELLS, cells),
        };
        out.extend(order.to_be_bytes());
        out.push(mark);
        out.extend_from_slice(bytes);
    }

    /// Appends bytes that sort as the fields at `columns` do.
    pub(super) fn write_key(self, columns: &[usize], out: &mut Vec<u8>) {
        for &column in columns {
            match self.field(column) {
                Field::Number(number) if encode_number(number, out) => {}
                field => encode_text(field.bytes(), out),
            }
        }
    }

    pub(super) fn field(self, column: usize) -> Field<'a> {
        self.fields().nth(column).unwrap_or(Field::Null)
    }

    #[inline]
    pub(super) fn fields(self) -> impl Iterator<Item = Field<'a>> {
        let mut rest = Some(self);
        std::iter::from_fn(move || match rest? {
            Self::Joined(line, delimiter) => {
                let end = line.iter().position(|&byte| byte == delimiter);
                rest = end.map(|end| Self::Joined(&line[end + 1..], delimiter));
                Some(Field::Text(&line[..end.unwrap_or(line.len())]))
            }
            Self::Cells(cells) => {
                let mut cells = EncodedRow(cells);
                let cell = Cell::decode(cells.next()?);
                rest = Some(Self::Cells(cells.0));
                Some(match cell {
                    Cell::Bytes(text) => Field::Text(text),
                    Cell::Digits(number) => Field::Number(number),
                    _ => Field::Null,
                })
            }
        })
    }
}

impl<'a> Field<'a> {
    /// A number if `text` spells one, and otherwise text.
    pub(super) fn bare(text: &'a [u8]) -> Self {
        let number = std::str::from_utf8(text).ok().filter(|text| sortable(text).is_some());
        number.map_or(Self::Text(text), Self::Number)
    }

    #[inline]
    pub(super) fn bytes(self) -> &'a [u8] {
        match self {
            Self::Text(text) => text,
            Self::Number(number) => number.as_bytes(),
            Self::Null => b"",
        }
    }

    /// Appends this to the bytes of a [`Row::Cells`].
    #[inline]
    pub(super) fn encode(self, out: &mut Vec<u8>) {
        match self {
            Self::Text(text) => Cell::Bytes(text),
            Self::Number(number) => Cell::Digits(number),
            Self::Null => Cell::Null,
        }
        .encode(out);
    }

    #[inline]
    pub(super) fn equals(self, other: Self, null_is_empty: bool) -> bool {
        match (self, other) {
            (Self::Text(x), Self::Text(y)) => x == y,
            (Self::Number(x), Self::Number(y)) => x == y || sortable(x) == sortable(y),
            (Self::Null, Self::Null) => true,
            (Self::Null, Self::Text(text)) | (Self::Text(text), Self::Null) => {
                null_is_empty && text.is_empty()
            }
            _ => false,
        }
    }
}

fn sortable(number: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    encode_number(number, &mut bytes).then_some(bytes)
}
