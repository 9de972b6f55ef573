//! Splits delimited text into fields.
//!
//! A quote opens a field only at its start, spaces aside; anywhere else it is a character, as in
//! `5" disk`. That rule rules out the usual trick of finding records by counting quotes, and is
//! why [`Dialect::last_record_end`] and [`Splitter`] share their handling of quotes.

use wide::u8x16;

/// Bytes that the splitter may read past the end of its text.
const BLOCK: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Dialect {
    pub delimiter: u8,
    /// Inside quotes, `\"` is a quote and `\\` a backslash.
    pub backslashes: bool,
}

/// Where a field's content lies.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub(super) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A broken quoted field, and the offset of its opening quote.
#[derive(Debug, Clone, Copy)]
pub(super) enum Fault {
    Unclosed(usize),
    TextAfterClose(usize),
}

fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

impl Dialect {
    /// The closing quote's offset, and whether anything before it is escaped.
    #[inline]
    fn closing_quote(self, bytes: &[u8], open: usize) -> Option<(usize, bool)> {
        let (mut from, mut escaped) = (open + 1, false);
        loop {
            let rest = bytes.get(from..)?;
            let at = from
                + if self.backslashes {
                    memchr::memchr2(b'"', b'\\', rest)?
                } else {
                    memchr::memchr(b'"', rest)?
                };
            if bytes[at] == b'"' && bytes.get(at + 1) != Some(&b'"') {
                return Some((at, escaped));
            }
            (from, escaped) = (at + 2, true);
        }
    }

    fn is_padding(self, byte: u8) -> bool {
        byte == b' ' && self.delimiter != b' '
    }

    /// The end of the last whole record in `bytes`, which start with a record.
    pub(super) fn last_record_end(self, bytes: &[u8]) -> Option<usize> {
        // The last byte could be the first half of CRLF.
        let searched = &bytes[..bytes.len().saturating_sub(1)];
        let (mut from, mut last) = (0, None);
        while from < searched.len() {
            let quote = memchr::memchr(b'"', &searched[from..]).map_or(searched.len(), |at| from + at);
            last = memchr::memrchr2(b'\n', b'\r', &searched[from..quote]).map(|at| from + at).or(last);
            let before = searched[..quote].iter().rev().find(|&&byte| !self.is_padding(byte));
            let opens = quote < searched.len()
                && before.is_none_or(|&byte| byte == self.delimiter || is_line_end(byte));
            from = 1 + if opens {
                self.closing_quote(bytes, quote).map_or(searched.len(), |(close, _)| close)
            } else {
                quote
            };
        }
        last.map(|at| at + 1 + usize::from(bytes[at..].starts_with(b"\r\n")))
    }

    /// Removes the escapes from a quoted field's content, in place, and returns its new length.
    pub(super) fn unescape(self, content: &mut [u8]) -> usize {
        let (mut read, mut written) = (0, 0);
        while read < content.len() {
            let escapes = matches!(content[read..], [b'"', b'"', ..])
                || (self.backslashes && matches!(content[read..], [b'\\', b'"' | b'\\', ..]));
            read += usize::from(escapes);
            content[written] = content[read];
            (read, written) = (read + 1, written + 1);
        }
        written
    }
}

/// Ends the last line, and adds the padding that [`Splitter`] needs.
pub(super) fn pad(text: &mut Vec<u8>) {
    // Old Windows programs end a file with Ctrl-Z.
    if text.last() == Some(&0x1A) {
        text.pop();
    }
    if text.last().is_some_and(|&last| !is_line_end(last)) {
        text.push(b'\n');
    }
    text.extend([0; BLOCK]);
}

/// The delimiters and line ends of a padded text, found a block at a time.
struct Stops<'a> {
    padded: &'a [u8],
    delimiter: u8,
    block_start: usize,
    /// A bit for each stop in the block that has not been passed.
    bits: u64,
}

impl<'a> Stops<'a> {
    #[inline(always)]
    fn from(padded: &'a [u8], delimiter: u8, block_start: usize) -> Self {
        let (blocks, _) = padded[block_start..block_start + BLOCK].as_chunks::<16>();
        let wanted = [delimiter, b'\n', b'\r'].map(u8x16::splat);
        let mut bits = 0;
        for (position, &block) in blocks.iter().enumerate() {
            let block = u8x16::from_array(block);
            let found = block.simd_eq(wanted[0]) | block.simd_eq(wanted[1]) | block.simd_eq(wanted[2]);
            bits |= u64::from(found.to_bitmask()) << (16 * position);
        }
        Self { padded, delimiter, block_start, bits }
    }

    /// The text ends with a line end, so there always is a next stop.
    #[inline(always)]
    fn next(&mut self) -> usize {
        while self.bits == 0 {
            *self = Self::from(self.padded, self.delimiter, self.block_start + BLOCK);
        }
        let stop = self.block_start + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        stop
    }

    /// Drops the stops up to and including `stop`.
    #[inline(always)]
    fn pass(&mut self, stop: usize) {
        match stop + 1 - self.block_start {
            passed @ ..BLOCK => self.bits &= u64::MAX << passed,
            _ => *self = Self::from(self.padded, self.delimiter, stop + 1),
        }
    }
}

pub(super) struct Splitter<'a> {
    padded: &'a [u8],
    dialect: Dialect,
    /// The start of the next record.
    pub position: usize,
    pub spans: Vec<Span>,
    /// Positions in `spans` of the fields that hold escapes.
    pub escaped: Vec<usize>,
    /// Fields such as `"Big" Joe`, which are taken literally.
    pub stray_quotes: usize,
}

impl<'a> Splitter<'a> {
    /// `padded` has been through [`pad`].
    pub(super) fn new(padded: &'a [u8], dialect: Dialect) -> Self {
        Self { padded, dialect, position: 0, spans: Vec::new(), escaped: Vec::new(), stray_quotes: 0 }
    }

    fn text(&self) -> &'a [u8] {
        &self.padded[..self.padded.len() - BLOCK]
    }

    pub(super) fn at_end(&self) -> bool {
        self.position >= self.text().len()
    }

    /// Appends the next record's fields to `spans`, and returns how many it has.
    #[inline]
    pub(super) fn record(&mut self) -> Result<usize, Fault> {
        let (bytes, delimiter, before) = (self.padded, self.dialect.delimiter, self.spans.len());
        let mut start = self.position;
        // A local, so that it stays in registers.
        let mut stops = Stops::from(bytes, delimiter, start);
        loop {
            let quoted = if matches!(bytes[start], b'"' | b' ') { self.quoted(start)? } else { None };
            let (span, stop) = match quoted {
                Some((span, stop)) => {
                    stops.pass(stop);
                    (span, stop)
                }
                None => {
                    let stop = stops.next();
                    (Span { start: start as u32, end: stop as u32 }, stop)
                }
            };
            self.spans.push(span);
            if bytes[stop] != delimiter {
                self.position = stop + 1 + usize::from(bytes[stop] == b'\r' && bytes[stop + 1] == b'\n');
                return Ok(self.spans.len() - before);
            }
            start = stop + 1;
        }
    }

    /// The content of the field at `start` and the stop after it, if the field is quoted.
    fn quoted(&mut self, start: usize) -> Result<Option<(Span, usize)>, Fault> {
        let (text, dialect) = (self.text(), self.dialect);
        let past_padding =
            |from: usize| from + text[from..].iter().take_while(|&&byte| dialect.is_padding(byte)).count();
        let open = past_padding(start);
        if text[open] != b'"' {
            return Ok(None);
        }
        let (close, escaped) = dialect.closing_quote(text, open).ok_or(Fault::Unclosed(open))?;
        let stop = past_padding(close + 1);
        if text[stop] != dialect.delimiter && !is_line_end(text[stop]) {
            if memchr::memchr3(dialect.delimiter, b'\n', b'\r', &text[open..close]).is_some() {
                return Err(Fault::TextAfterClose(open));
            }
            self.stray_quotes += 1;
            return Ok(None);
        }
        if escaped {
            self.escaped.push(self.spans.len());
        }
        Ok(Some((Span { start: open as u32 + 1, end: close as u32 }, stop)))
    }

    /// Whether the record that was just read, from `start`, holds only delimiters and white space.
    #[inline]
    pub(super) fn was_blank(&self, start: usize) -> bool {
        self.padded[start..self.position].iter().all(|&byte| self.is_filler(byte))
    }

    fn is_filler(&self, byte: u8) -> bool {
        byte == self.dialect.delimiter || byte.is_ascii_whitespace()
    }

    /// Forgets the last `count` fields.
    pub(super) fn discard(&mut self, count: usize) {
        self.spans.truncate(self.spans.len() - count);
        while self.escaped.last().is_some_and(|&field| field >= self.spans.len()) {
            self.escaped.pop();
        }
    }

    /// Passes the next record, without splitting it if it has no quotes.
    #[inline]
    pub(super) fn skip_record(&mut self) -> Result<(), Fault> {
        let rest = &self.text()[self.position..];
        match memchr::memchr3(b'\n', b'\r', b'"', rest).filter(|&at| rest[at] != b'"') {
            Some(end) => self.position += end + 1 + usize::from(rest[end..].starts_with(b"\r\n")),
            None => self.record().map(|fields| self.discard(fields))?,
        }
        Ok(())
    }
}
