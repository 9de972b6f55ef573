//! Works out a delimited file's dialect, header and width from its first lines.

use tieout_core::data::Titles;
use tieout_core::value::looks_like_data;
use tieout_core::{Error, Finding, Result, limits};

use super::split::{Dialect, Escape, Fault, Splitter, pad};
use crate::FileOptions;
use crate::chunks::{Lines, MAX_RECORD_BYTES, record_too_long};
use crate::text::{Text, label};
use crate::titles::{self, Line, SAMPLE_LINES, find_header, usual_width};

/// In order of preference when several fit equally. Hive writes the last.
const DELIMITERS: [u8; 5] = [b',', b';', b'\t', b'|', 0x01];
const FEWEST_LINES: usize = 20;

pub(super) struct Layout {
    pub dialect: Dialect,
    pub names: Vec<String>,
    /// Fields in a row. Past the names, the last must be empty: the rows end with a delimiter.
    pub fields: usize,
    pub header_line: Option<u64>,
    /// Where the rows start, in the text's stream.
    pub offset: usize,
    pub lines: Lines,
    pub findings: Vec<Finding>,
    pub titles: Titles,
}

pub(super) fn sniff(text: &Text, options: &FileOptions, expect_tabs: bool) -> Result<Layout> {
    let given = options.delimiter.map(ascii_delimiter).transpose()?;
    let mut size = 64 << 10;
    loop {
        let head = text.head(size)?;
        let is_whole = head.len() < size;
        let start = Start::find(&head, options.header_line);
        let candidates = given.or(start.announced).map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]);
        let trial = best_trial(&head, &start, is_whole, &candidates, expect_tabs, options.no_quotes);
        let is_enough = trial.lines.len() >= FEWEST_LINES
            || (size >= 4 << 20 && !trial.lines.is_empty())
            || trial.fault.is_some();
        if is_whole || is_enough {
            return layout(text, &head, &start, trial, options, expect_tabs);
        }
        if size >= MAX_RECORD_BYTES {
            return Err(record_too_long().at(start.lines.place(&text.origin.name, &[], 0)));
        }
        size *= 4;
    }
}

fn ascii_delimiter(delimiter: char) -> Result<u8> {
    u8::try_from(delimiter).ok().filter(|byte| byte.is_ascii() && !b"\"\r\n\0".contains(byte)).ok_or_else(
        || {
            Error::usage(format!("{delimiter:?} cannot be a delimiter"))
                .help("give --delimiter one ASCII character other than a quote or a line break")
        },
    )
}

/// Where to start looking: past a `sep=;` line, or at the line that the user named.
struct Start {
    offset: usize,
    lines: Lines,
    announced: Option<u8>,
}

impl Start {
    fn find(head: &[u8], header_line: Option<u64>) -> Self {
        let lines = Lines::of_file(head);
        let mut physical = head.split_inclusive(|&byte| byte == lines.ending).peekable();
        let announced = physical.peek().and_then(|first| match first.strip_prefix(b"\"").unwrap_or(first) {
            [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter, rest @ ..] => {
                let is_alone = rest.iter().all(|byte| byte == delimiter || b"\"\r\n".contains(byte));
                ascii_delimiter((*delimiter).into()).ok().filter(|_| is_alone)
            }
            _ => None,
        });
        let skipped = header_line.map_or(u64::from(announced.is_some()), |line| line.saturating_sub(1));
        let offset = physical.take(skipped as usize).map(<[u8]>::len).sum();
        Self { offset, lines: lines.after(&head[..offset]), announced }
    }
}

/// The first lines as one dialect reads them.
struct Trial {
    dialect: Dialect,
    lines: Vec<Line>,
    /// Where each line ends in the head.
    ends: Vec<usize>,
    stray_quotes: usize,
    /// Some quoted field holds a line break.
    spans_lines: bool,
    fault: Option<Fault>,
}

impl Trial {
    fn new(head: &[u8], start: &Start, is_whole: bool, dialect: Dialect) -> Self {
        let mut text = head[..if is_whole {
            head.len()
        } else {
            dialect.last_record_end(&head[start.offset..]).unwrap_or(0) + start.offset
        }]
            .to_vec();
        pad(&mut text);
        let mut splitter = Splitter::new(&text, dialect);
        splitter.position = start.offset;
        let mut trial = Self {
            dialect,
            lines: Vec::new(),
            ends: Vec::new(),
            stray_quotes: 0,
            spans_lines: false,
            fault: None,
        };
        let (mut lines, mut after_blank) = (start.lines, false);
        while !splitter.at_end() && trial.lines.len() < SAMPLE_LINES {
            let begin = splitter.position;
            let fields = match splitter.record() {
                Ok(fields) => fields,
                Err(fault) => {
                    trial.fault = Some(fault);
                    break;
                }
            };
            let blank = splitter.was_blank(begin);
            if !blank {
                let cell = |field: usize| {
                    let mut content = text[splitter.spans[field].range()].to_vec();
                    let length = if splitter.escaped.binary_search(&field).is_ok() {
                        dialect.unescape(&mut content)
                    } else {
                        content.len()
                    };
                    label(&content[..length]).trim().trim_start_matches('\u{FEFF}').to_owned()
                };
                let is_spaced = |field: usize| text[splitter.spans[field].start as usize] == b' ';
                trial.lines.push(Line {
                    number: lines.first,
                    after_blank,
                    spaced: fields > 1 && (1..fields).all(is_spaced),
                    // As many as show that there are too many, even with a delimiter at the end.
                    cells: (0..fields.min(limits::COLUMNS.most + 2)).map(cell).collect(),
                });
                trial.spans_lines |=
                    text[begin..splitter.position].trim_ascii_end().iter().any(|byte| b"\r\n".contains(byte));
                trial.ends.push(splitter.position.min(head.len()));
            }
            splitter.discard(fields);
            (lines, after_blank) = (lines.after(&text[begin..splitter.position]), blank);
        }
        trial.stray_quotes = splitter.stray_quotes;
        trial
    }

    fn flaws(&self) -> usize {
        self.stray_quotes + usize::from(self.fault.is_some())
    }

    /// Whether this delimiter parts the header too, then how well it explains the lines.
    fn merit(&self) -> impl Ord + use<> {
        let (width, agreeing) = usual_width(&self.lines);
        let header = self.lines.get(find_header(&self.lines)).map_or(0, |line| line.cells.len());
        (
            header > 1,
            // Under another delimiter the lines of such a field would count as rows, and outvote the real ones.
            self.spans_lines && width > 1 && agreeing == self.lines.len() && self.flaws() == 0,
            header > 1 && header.abs_diff(width) <= 1 && width > 1,
            if width > 1 { agreeing } else { 0 },
            std::cmp::Reverse(self.flaws()),
        )
    }
}

fn best_trial(
    head: &[u8],
    start: &Start,
    is_whole: bool,
    candidates: &[u8],
    expect_tabs: bool,
    no_quotes: bool,
) -> Trial {
    let attempt = |delimiter| {
        let quote = (!no_quotes).then_some(b'"');
        let dialect = Dialect { delimiter, quote, doubled: true, escape: Escape::None, skip_spaces: true };
        let plain = Trial::new(head, start, is_whole, dialect);
        let worth_trying = plain.flaws() > 0 && memchr::memmem::find(head, b"\\\"").is_some();
        let escaped = worth_trying.then(|| {
            Trial::new(head, start, is_whole, Dialect { escape: Escape::QuotedBackslash, ..dialect })
        });
        escaped.filter(|escaped| escaped.flaws() == 0).unwrap_or(plain)
    };
    let usual = if expect_tabs && candidates.contains(&b'\t') { b'\t' } else { candidates[0] };
    let others = candidates
        .iter()
        .filter(|&&delimiter| delimiter != usual && memchr::memchr(delimiter, head).is_some());
    let rank = |trial: &Trial| {
        let width = usual_width(&trial.lines).0;
        // A comma inside a name and a decimal comma below it can pass for a delimiter; the others cannot.
        (
            trial.merit(),
            width > 1 && trial.dialect.delimiter == b'\t',
            width > 1 && trial.dialect.delimiter == b';' && has_decimal_commas(trial),
            width,
        )
    };
    let best = others.map(|&delimiter| attempt(delimiter)).fold(attempt(usual), |best, other| {
        let parts_header =
            other.lines.get(find_header(&other.lines)).is_some_and(|line| line.cells.len() > 1);
        if parts_header && rank(&other) > rank(&best) { other } else { best }
    });
    if candidates.len() > 1 && is_one_column_of_commas(&best) { attempt(b';') } else { best }
}

/// `amount` over `1,5`: a single column has no semicolon to show that its commas are decimal.
fn is_one_column_of_commas(trial: &Trial) -> bool {
    let Some((header, rows)) = trial.lines.split_first() else { return false };
    let is_number = |row: &Line| !row.spaced && row.cells.len() <= 2 && looks_like_data(&row.cells.join(","));
    trial.dialect.delimiter == b','
        && header.cells.len() == 1
        && !looks_like_data(&header.cells[0])
        && rows.iter().any(|row| row.cells.len() == 2)
        && rows.iter().all(is_number)
}

fn has_decimal_commas(trial: &Trial) -> bool {
    trial.lines.iter().flat_map(|line| &line.cells).any(|cell| cell.contains(',') && looks_like_data(cell))
}

fn layout(
    text: &Text,
    head: &[u8],
    start: &Start,
    trial: Trial,
    options: &FileOptions,
    expect_tabs: bool,
) -> Result<Layout> {
    let name = &text.origin.name;
    let position =
        if options.no_header || options.header_line.is_some() { 0 } else { find_header(&trial.lines) };
    let Some(first) = trial.lines.get(position) else {
        return Err(match trial.fault {
            Some(fault) => {
                super::broken_quote(fault, |offset| Lines::of_file(head).place(name, head, offset))
            }
            None if options.header_line.is_some() => {
                Error::usage("there is no header on or below the line that --header-line names")
                    .help("count lines from 1")
            }
            None => Error::input("the file has only blank lines")
                .help("a table without rows still has a header; check the step that wrote it"),
        });
    };
    let (mut names, mut fields) = (first.cells.clone(), first.cells.len());
    let rows = &trial.lines[position + 1..];
    let rows = &rows[..rows.len().saturating_sub(options.skip_footer)];
    let mut findings = Vec::new();
    if options.no_header {
        names.fill(String::new());
    } else if !rows.is_empty() && rows.iter().all(|row| row.cells.len() == fields + 1 && row.span() <= fields)
    {
        fields += 1;
        findings.push(Finding::info("dialect", "every row ends with a delimiter, which was ignored"));
    } else if !rows.is_empty()
        && first.span() < fields
        && rows.iter().all(|row| row.cells.len() == fields - 1)
    {
        fields -= 1;
        names.pop();
    }
    let delimiter = trial.dialect.delimiter;
    if options.delimiter.is_none() && fields > 1 && delimiter != if expect_tabs { b'\t' } else { b',' } {
        let shown =
            if delimiter == b'\t' { "tabs".to_owned() } else { format!("{:?}", char::from(delimiter)) };
        findings.push(Finding::info("dialect", format!("fields are separated by {shown}")));
    }
    if trial.dialect.escape == Escape::QuotedBackslash {
        findings.push(Finding::info("dialect", "quotes inside a field are escaped with a backslash"));
    }
    let header_line = (!options.no_header).then_some(first.number);
    findings.extend(header_line.and_then(|_| titles::skipped(&trial.lines[..position], first, "line")));
    let offset = if options.no_header { start.offset } else { trial.ends[position] };
    Ok(Layout {
        dialect: trial.dialect,
        names,
        fields,
        header_line,
        offset,
        lines: Lines::of_file(head).after(&head[..offset]),
        findings,
        titles: titles::passed_over(&trial.lines, position),
    })
}
