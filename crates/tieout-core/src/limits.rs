//! The most that tieout takes of each kind of input. Past a limit it refuses; it never reads a part.

use std::fmt;
use std::io::{self, Read};
use std::path::Path;

use crate::words::thousands;
use crate::{Error, ErrorKind, Result};

const MIB: usize = 1 << 20;

#[derive(Debug, Clone, Copy)]
pub struct Limit {
    pub what: &'static str,
    pub most: usize,
    unit: Unit,
    /// Whether the data or the settings are to blame.
    kind: ErrorKind,
    help: &'static str,
}

#[derive(Debug, Clone, Copy)]
enum Unit {
    Bytes,
    Count,
    Levels,
}

pub const ALL: [Limit; 15] = [
    RECORD,
    COLUMNS,
    DELTA_COLUMNS,
    JSON_DEPTH,
    PARQUET_DEPTH,
    ARROW_DEPTH,
    WORKBOOK,
    ODS_ROWS,
    ODS_COLUMNS,
    CONFIG,
    CONFIG_DEPTH,
    SQL,
    SQL_BRACKETS,
    SQL_DEPTH,
    REQUEST,
];

/// An open quote would otherwise draw the whole file into memory.
pub const RECORD: Limit = data(
    "the length of a record",
    64 * MIB,
    Unit::Bytes,
    "look for a quote or a bracket that is opened there and never closed",
);
pub const COLUMNS: Limit = data(
    "the number of columns",
    20_000,
    Unit::Count,
    "check that the table has one record per row, with the same names in each",
);
/// `delta` keeps no plan or profile for each column of delimited text, so it can take more.
pub const DELTA_COLUMNS: Limit =
    data("the number of fields in a row for delta", 200_000, Unit::Count, "check the file's line ends");
/// The parser's own, which cannot be set.
pub const JSON_DEPTH: Limit = data("the depth of a JSON value", 200, Unit::Levels, FLATTEN);
pub const PARQUET_DEPTH: Limit = data("the depth of a Parquet column", 200, Unit::Levels, FLATTEN);
/// The reader's own, which cannot be set for a stream.
pub const ARROW_DEPTH: Limit = data("the depth of an Arrow column", 60, Unit::Levels, FLATTEN);
/// See [`workbook`].
pub const WORKBOOK: Limit = data(
    "the unpacked size of the workbook",
    256 * MIB,
    Unit::Bytes,
    "no ordinary workbook packs this tightly; remove stray cells far from the table, or save the sheet as CSV",
);
/// How many times its own size a workbook may unpack to, where that is more than [`WORKBOOK`].
pub const WORKBOOK_RATIO: usize = 500;
/// The reader would drop the cells past these two.
pub const ODS_ROWS: Limit = data("the number of rows in an .ods sheet", 1 << 20, Unit::Count, SAVE_AS_CSV);
pub const ODS_COLUMNS: Limit =
    data("the number of columns in an .ods sheet", 1 << 14, Unit::Count, SAVE_AS_CSV);

pub const CONFIG: Limit = setting(
    "the size of a config with its aliases written out",
    32 * MIB,
    Unit::Bytes,
    "use fewer aliases, or split the file",
);
/// A suite needs seven.
pub const CONFIG_DEPTH: Limit =
    setting("the depth of a config", 10, Unit::Levels, "check the indentation and brackets there");
pub const SQL: Limit =
    setting("the length of a query or filter", MIB, Unit::Bytes, "put long lists in a table, and join it");
pub const SQL_BRACKETS: Limit =
    setting("the depth of brackets in SQL", 100, Unit::Levels, "name the inner parts with WITH");
pub const SQL_DEPTH: Limit = setting(
    "the depth of SQL over files",
    2000,
    Unit::Levels,
    "each operator, UNION or JOIN in a chain is a level; write a chain of ORs as IN (…)",
);
pub const REQUEST: Limit =
    setting("the size of a request", MIB, Unit::Bytes, "send data as an uploaded file");

const FLATTEN: &str = "export the data with less nesting";
const SAVE_AS_CSV: &str = "save the sheet as CSV";

const fn data(what: &'static str, most: usize, unit: Unit, help: &'static str) -> Limit {
    Limit { what, most, unit, kind: ErrorKind::Input, help }
}

const fn setting(what: &'static str, most: usize, unit: Unit, help: &'static str) -> Limit {
    Limit { what, most, unit, kind: ErrorKind::Usage, help }
}

/// The limit for a workbook whose file has this many bytes.
pub fn workbook(stored: u64) -> Limit {
    let in_proportion = usize::try_from(stored).unwrap_or(usize::MAX).saturating_mul(WORKBOOK_RATIO);
    Limit { most: WORKBOOK.most.max(in_proportion), ..WORKBOOK }
}

/// A config's text. Of a file that is too large, or endless, no more is read than shows that.
pub fn read_config(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(CONFIG.most as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > CONFIG.most {
        return Err(io::Error::other(CONFIG.cause()));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::new(io::ErrorKind::InvalidData, "it is not UTF-8"))
}

impl Limit {
    pub fn check(self, amount: usize) -> Result<()> {
        if amount > self.most { Err(self.exceeded()) } else { Ok(()) }
    }

    pub fn exceeded(self) -> Error {
        Error::new(self.kind, self.cause()).help(self.help)
    }

    pub fn cause(self) -> String {
        format!("{} is over the limit of {self}", self.what)
    }
}

/// The amount, such as `64 MiB`.
impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (amount, unit) = match self.unit {
            Unit::Bytes => (self.most / MIB, " MiB"),
            Unit::Count => (self.most, ""),
            Unit::Levels => (self.most, " levels"),
        };
        write!(f, "{}{unit}", thousands(amount as u64))
    }
}
