//! What a user can say about a file that detection would otherwise decide.

use std::path::Path;
use std::str::FromStr;

use tieout_core::{Error, Result};

/// How to read a file. Whatever is left unset is detected, and a format ignores what it cannot use.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct FileOptions {
    /// The default goes by the file's first bytes, then by its extension.
    pub format: Option<Format>,
    /// The ASCII character between the fields of delimited text.
    pub delimiter: Option<char>,
    /// Quotes in delimited text are ordinary characters, so no field holds a delimiter or a line break.
    pub no_quotes: bool,
    /// A label from the WHATWG Encoding Standard, such as `utf-16le` or `shift_jis`.
    pub encoding: Option<String>,
    /// The line or sheet row that holds the header, counted from 1.
    pub header_line: Option<u64>,
    /// There is no header: columns are `column_1`, `column_2`, … and pair by position.
    pub no_header: bool,
    /// Lines or sheet rows to leave out at the end, blank ones not counted.
    pub skip_footer: usize,
    /// A sheet's name, or its number counted from 1. The default is the first visible one with a table.
    pub sheet: Option<String>,
}

/// A file format. Parsed from any of its usual extensions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Delimited text.
    Csv,
    /// Delimited text whose delimiter is most likely a tab.
    Tsv,
    /// Apache Parquet.
    Parquet,
    /// A workbook: `.xlsx`, `.xlsm`, `.xlsb`, `.xls` or `.ods`.
    Excel,
    /// JSON Lines, or a JSON array of objects.
    Json,
    /// Arrow IPC, as a file or a stream.
    Arrow,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "csv" | "psv" => Self::Csv,
            "tsv" | "tab" => Self::Tsv,
            "parquet" | "pq" | "parq" => Self::Parquet,
            "excel" | "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Self::Excel,
            "json" | "jsonl" | "ndjson" => Self::Json,
            "arrow" | "arrows" | "ipc" | "feather" => Self::Arrow,
            _ => {
                return Err(Error::usage(format!("`{name}` is not a format"))
                    .help("use csv, tsv, parquet, excel, json, jsonl or arrow"));
            }
        })
    }
}

impl Format {
    pub(crate) fn of_path(path: &Path) -> Option<Self> {
        extension(path)?.parse().ok()
    }
}

/// A delimiter as people write it: the character itself, or `tab`.
pub fn parse_delimiter(text: &str) -> Option<char> {
    if text == r"\t" || text.eq_ignore_ascii_case("tab") { Some('\t') } else { text.parse().ok() }
}

const COMPRESSORS: [&str; 4] = ["gz", "gzip", "zst", "zstd"];

/// A file's name without the extensions of its format and its compressor.
pub fn stem(path: &Path) -> Option<String> {
    let ending = path.extension().map(|ending| ending.to_string_lossy().to_ascii_lowercase());
    match ending {
        Some(ending) if COMPRESSORS.contains(&ending.as_str()) => stem(Path::new(path.file_stem()?)),
        Some(ending) if ending.parse::<Format>().is_ok() || ending == "txt" => {
            Some(path.file_stem()?.to_string_lossy().into_owned())
        }
        _ => Some(path.file_name()?.to_string_lossy().into_owned()),
    }
}

/// The extension in lower case, looking past that of a compressor.
pub(crate) fn extension(path: &Path) -> Option<String> {
    let last = path.extension()?.to_str()?.to_ascii_lowercase();
    if COMPRESSORS.contains(&last.as_str()) { extension(Path::new(path.file_stem()?)) } else { Some(last) }
}
