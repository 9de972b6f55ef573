//! Delimited text in the cluster, split by the rules of tieout's own reader and not by Spark's, which
//! mends or drops what it cannot parse.
//!
//! The files are read as lines, so that they can be cut among executors. A scan of its own checks them all.

use tieout_core::value::Cell;
use tieout_core::words::counted;
use tieout_core::{Error, Finding, Result};

use super::{ClusterFiles, Mounted};
use crate::dialect::Counting;
use crate::drivers::spark::{SparkSql, quote};

const HEAD_LINES: usize = 1000;

pub struct Lines {
    files: ClusterFiles,
    view: String,
    /// The first lines of one file.
    pub head: Vec<Vec<u8>>,
}

/// How the lines are to be read.
pub struct Layout {
    pub delimiter: char,
    pub has_quotes: bool,
    pub names: Vec<String>,
    /// The line that each file starts with.
    pub header: Option<String>,
}

impl ClusterFiles {
    pub fn lines(self) -> Result<Lines> {
        let (view, mut head) = (self.mount("text", &[])?, Vec::new());
        self.session.for_each_row(
            &format!("SELECT CAST(value AS BINARY) FROM {view} LIMIT {HEAD_LINES}"),
            1,
            |cells| {
                head.extend(if let Cell::Bytes(line) = cells[0] { Some(line.to_vec()) } else { None });
                Ok(())
            },
        )?;
        Ok(Lines { files: self, view, head })
    }
}

impl Lines {
    /// Fails unless every line is blank, a header, or a whole row.
    pub fn split(self, layout: &Layout) -> Result<Mounted> {
        let (sql, patterns) = (SparkSql, Patterns::new(layout));
        let is_blank = sql.matches("value", &patterns.blank);
        let is_header = layout
            .header
            .as_ref()
            .map_or("FALSE".to_owned(), |header| format!("(value = {})", sql.string(header)));
        let ended = format!("concat(value, {})", sql.string(&layout.delimiter.to_string()));
        let is_whole = sql.matches(&ended, &format!("(?>{}){{{}}}", patterns.field, layout.names.len()));
        let findings = self.check(layout, &is_blank, &is_header, &is_whole)?;

        let mut fields = format!("split(value, {}, -1)", sql.string(&patterns.delimiter));
        if layout.has_quotes {
            let bare = "btrim(field, ' ')";
            let unquoted = format!(r#"replace(substr({bare}, 2, length({bare}) - 2), '""', '"')"#);
            let unquote = format!(
                "field -> CASE WHEN {} THEN {unquoted} ELSE field END",
                sql.matches("field", &patterns.quoted)
            );
            let raw =
                format!("regexp_extract_all({ended}, {}, 1)", sql.string(&format!(r"\G{}", patterns.field)));
            fields = format!(
                r#"CASE WHEN contains(value, '"') THEN transform({raw}, {unquote}) ELSE {fields} END"#
            );
        }
        let partitions: String = self
            .files
            .partitions_besides(&layout.names)
            .iter()
            .map(|name| format!(", {}", quote(name)))
            .collect();
        let cells: Vec<_> = (0..)
            .zip(&layout.names)
            .map(|(at, name)| format!("nullif(get(tieout_fields, {at}), '') AS {}", quote(name)))
            .collect();
        let select = format!(
            "SELECT {}{partitions} FROM (SELECT {fields} AS tieout_fields{partitions} FROM {} WHERE NOT {is_blank} AND NOT {is_header})",
            cells.join(", "),
            self.view
        );
        let (session, is_unnamed) = (self.files.session, layout.header.is_none());
        Ok(Mounted { session, select, format: "csv", untyped: None, is_unnamed, findings })
    }

    fn check(
        &self,
        layout: &Layout,
        is_blank: &str,
        is_header: &str,
        is_whole: &str,
    ) -> Result<Vec<Finding>> {
        let (is_utf8, headers) = (SparkSql.is_utf8("value"), u8::from(layout.header.is_some()));
        let by_file = format!(
            "SELECT file, count_if(is_blank) AS blank, count_if(is_header) AS headers, count_if(NOT is_utf8) AS undecodable, \
             count_if(is_broken) AS broken, min(CASE WHEN is_broken AND is_utf8 THEN left(value, 200) END) AS line \
             FROM (SELECT input_file_name() AS file, value, {is_blank} AS is_blank, {is_header} AS is_header, {is_utf8} AS is_utf8, \
             NOT ({is_blank} OR {is_header} OR {is_whole}) AS is_broken FROM {}) GROUP BY file",
            self.view
        );
        let [blank, undecodable, misheaded, broken, broken_file, line] = self.files.session.one_row(&format!(
            "SELECT sum(blank), min(CASE WHEN undecodable > 0 THEN file END), min(CASE WHEN headers <> {headers} THEN file END), \
             sum(broken), min(CASE WHEN broken > 0 THEN file END), min_by(line, CASE WHEN broken > 0 THEN file END) FROM ({by_file})"
        ))?;
        let [blank, broken] =
            [blank, broken].map(|count| count.and_then(|count| count.parse().ok()).unwrap_or(0));
        let refuse = |cause: &str, file: &str, remedy: &str| {
            Error::input(cause).at(crate::mask_urls(file)).help(format!("{remedy}, or drop --spark"))
        };
        if let Some(file) = undecodable {
            return Err(refuse(
                "the file is not all UTF-8, which is all that the cluster reads",
                &file,
                "convert it",
            ));
        }
        if let Some(file) = misheaded {
            let cause = "the file does not have the header of the first file, once and letter for letter";
            return Err(refuse(cause, &file, "give every file the same header"));
        }
        if let Some(file) = broken_file {
            let cause = format!(
                "{} cannot be read as a row of {}",
                counted(broken, "line"),
                counted(layout.names.len() as u64, "field")
            );
            let remedy =
                "the cluster reads no field that has a line break in it; mend the lines, use Parquet";
            return Err(refuse(&cause, &file, remedy).found(&line.unwrap_or_default()));
        }
        let message = format!(
            "skipped {}; in the cluster, one of only delimiters is never a row of NULLs",
            counted(blank, "blank line")
        );
        Ok(Vec::from_iter((blank > 0).then(|| Finding::info("skipped-blank", message))))
    }
}

/// Java's patterns. They never backtrack, so a long field costs no stack.
struct Patterns {
    delimiter: String,
    blank: String,
    quoted: String,
    /// A field, as the first group, and the delimiter after it.
    field: String,
}

impl Patterns {
    fn new(layout: &Layout) -> Self {
        let delimiter = format!(r"\x{:02X}", u32::from(layout.delimiter));
        let pad = if layout.delimiter == ' ' { "" } else { " *+" };
        let quoted = format!(r#"{pad}"[^"]*+(?:""[^"]*+)*+"{pad}"#);
        // A quote opens a field only at its start, and `"Big" Joe` is taken as it stands.
        let stray = format!(r#"{pad}"[^"{delimiter}]*+(?:""[^"{delimiter}]*+)*+""#);
        let field = match layout.has_quotes {
            true => format!(r#"({quoted}(?={delimiter})|(?:{stray}|(?!{pad}"))[^{delimiter}]*+){delimiter}"#),
            false => format!("([^{delimiter}]*+){delimiter}"),
        };
        Self { blank: format!(r"[ \t\f{delimiter}]*+"), delimiter, quoted, field }
    }
}
