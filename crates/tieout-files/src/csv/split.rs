//! Splits delimited text into fields.
//!
//! A quote opens a field only at its start, spaces aside; anywhere else it is a character, as in
//! `5" disk`. That rule rules out the usual trick of finding records by counting quotes, and is
//! why [`Dialect::last_record_end`] and [`Splitter`] share their handling of quotes.
//!
//! [`Splitter::record`] forgives what people write. [`Splitter::raw_record`] follows the rules of
//! Python's `csv` module instead, for callers that must agree with it byte for byte.

use wide::u8x16;

/// Bytes that the splitter may read past the end of its text.
const BLOCK: usize = 64;

/// The special characters of delimited text. All are ASCII.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dialect {
    pub delimiter: u8,
    /// Without one, quotes are ordinary characters.
    pub quote: Option<u8>,
    /// Inside quotes, two quotes stand for one.
    pub doubled: bool,
    pub escape: Escape,
    /// Spaces may come between a delimiter and its field.
    pub skip_spaces: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Escape {
    None,
    /// Inside quotes, `\"` is a quote and `\\` a backslash. Other backslashes stay.
    QuotedBackslash,
    /// This character is dropped wherever it stands, and the next is taken literally.
    Anywhere(u8),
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

/// A broken field, and the offset of its opening quote or of its escape.
#[derive(Debug, Clone, Copy)]
pub(super) enum Fault {
    Unclosed(usize),
    TextAfterClose(usize),
    NothingToEscape(usize),
}

fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// How much of `rest` an escape in front of it covers. CRLF is one line break.
fn escaped_length(rest: &[u8]) -> usize {
    1 + usize::from(rest.starts_with(b"\r\n"))
}

impl Dialect {
    /// The offset of the quote that closes the one at `open`, and whether anything between is escaped.
    #[inline]
    fn closing_quote(self, bytes: &[u8], open: usize) -> Option<(usize, bool)> {
        let (quote, mut from, mut escaped) = (bytes[open], open + 1, false);
        loop {
            let rest = bytes.get(from..)?;
            let at = from
                + match self.escape {
                    Escape::None => memchr::memchr(quote, rest)?,
                    Escape::QuotedBackslash => memchr::memchr2(quote, b'\\', rest)?,
                    Escape::Anywhere(escape) => memchr::memchr2(quote, escape, rest)?,
                };
            if bytes[at] == quote && !(self.doubled && bytes.get(at + 1) == Some(&quote)) {
                return Some((at, escaped));
            }
            (from, escaped) = (at + 2, true);
        }
    }

    /// The escape that also works outside quotes.
    fn bare_escape(self) -> Option<u8> {
        if let Escape::Anywhere(escape) = self.escape { Some(escape) } else { None }
    }

    fn is_padding(self, byte: u8) -> bool {
        byte == b' ' && self.skip_spaces && self.delimiter != b' '
    }

    fn is_stop(self, byte: u8) -> bool {
        byte == self.delimiter || is_line_end(byte)
    }

    /// The end of the last whole record in `bytes`, which start with a record.
    pub(super) fn last_record_end(self, bytes: &[u8]) -> Option<usize> {
        // The last byte could be the first half of CRLF.
        let searched = &bytes[..bytes.len().saturating_sub(1)];
        let (mut from, mut last) = (0, None);
        while from < searched.len() {
            let rest = &searched[from..];
            let found = match (self.quote, self.bare_escape()) {
                (Some(quote), Some(escape)) => memchr::memchr2(quote, escape, rest),
                (Some(only), None) | (None, Some(only)) => memchr::memchr(only, rest),
                (None, None) => None,
            };
            let plain = &rest[..found.unwrap_or(rest.len())];
            last = memchr::memrchr2(b'\n', b'\r', plain).map(|at| from + at).or(last);
            let Some(special) = found.map(|at| from + at) else { break };
            let before = plain.iter().rev().find(|&&byte| !self.is_padding(byte));
            from = if Some(bytes[special]) != self.quote {
                special + 1 + escaped_length(&bytes[special + 1..])
            } else if before.map_or(from == 0, |&byte| self.is_stop(byte)) {
                self.closing_quote(bytes, special).map_or(searched.len(), |(close, _)| close + 1)
            } else {
                special + 1
            };
        }
        last.map(|at| at + 1 + usize::from(bytes[at..].starts_with(b"\r\n")))
    }

    /// Appends the content of a field from [`Splitter::raw_record`], and says whether it was quoted.
    pub(super) fn decode(self, raw: &[u8], out: &mut Vec<u8>) -> bool {
        let was_quoted = self.quote.is_some() && raw.first().copied() == self.quote;
        let (mut rest, mut open) = (&raw[usize::from(was_quoted)..], self.quote.filter(|_| was_quoted));
        let escape = self.bare_escape();
        loop {
            let found = match (open, escape) {
                (None, None) => None,
                _ => rest.iter().position(|&byte| Some(byte) == open || Some(byte) == escape),
            };
            let Some(at) = found else {
                out.extend_from_slice(rest);
                return was_quoted;
            };
            out.extend_from_slice(&rest[..at]);
            let (special, next) = (Some(rest[at]), rest.get(at + 1).copied());
            if special == escape || (self.doubled && next == special) {
                out.extend(next);
                rest = rest.get(at + 2..).unwrap_or_default();
            } else {
                (rest, open) = (&rest[at + 1..], None);
            }
        }
    }

    /// Removes the escapes from the quoted fields at these positions in `spans`, in place.
    pub(super) fn unescape_all(self, text: &mut [u8], spans: &mut [Span], escaped: &[usize]) {
        for &field in escaped {
            let span = &mut spans[field];
            span.end = span.start + self.unescape(&mut text[span.range()]) as u32;
        }
    }

    /// Returns the content's new length.
    pub(super) fn unescape(self, content: &mut [u8]) -> usize {
        let other = if self.escape == Escape::QuotedBackslash { b'\\' } else { b'"' };
        let (mut read, mut written) = (0, 0);
        while read < content.len() {
            let at = memchr::memchr2(b'"', other, &content[read..]).map_or(content.len(), |at| read + at);
            content.copy_within(read..at, written);
            (read, written) = (at, written + at - read);
            if read < content.len() {
                read += usize::from(matches!(content[read..], [b'"', b'"', ..] | [b'\\', b'"' | b'\\', ..]));
                content[written] = content[read];
                (read, written) = (read + 1, written + 1);
            }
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

/// For the block at `start`, a bit for each byte that `wanted` picks.
#[inline(always)]
fn block_bits(padded: &[u8], start: usize, wanted: impl Fn(u8x16) -> u8x16) -> u64 {
    let (parts, _) = padded[start..start + BLOCK].as_chunks::<16>();
    let bits = parts.iter().map(|&part| u64::from(wanted(u8x16::from_array(part)).to_bitmask()));
    bits.enumerate().fold(0, |all, (position, bits)| all | bits << (16 * position))
}

/// Visits the offset of every such byte in a span of a padded text.
#[inline]
pub(super) fn find_all(padded: &[u8], span: Span, byte: u8, mut visit: impl FnMut(u32)) {
    for start in span.range().step_by(BLOCK) {
        let beyond = u64::MAX.unbounded_shl(span.end - start as u32);
        let mut bits = block_bits(padded, start, |part| part.simd_eq(u8x16::splat(byte))) & !beyond;
        while bits != 0 {
            visit(start as u32 + bits.trailing_zeros());
            bits &= bits - 1;
        }
    }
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
        let wanted = [delimiter, b'\n', b'\r'].map(u8x16::splat);
        let is_stop =
            |part: u8x16| part.simd_eq(wanted[0]) | part.simd_eq(wanted[1]) | part.simd_eq(wanted[2]);
        let bits = block_bits(padded, block_start, is_stop);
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

    pub(super) fn text(&self) -> &'a [u8] {
        &self.padded[..self.padded.len() - BLOCK]
    }

    pub(super) fn at_end(&self) -> bool {
        self.position >= self.text().len()
    }

    /// Appends the next record's fields to `spans`, and returns how many it has.
    #[inline]
    pub(super) fn record(&mut self) -> Result<usize, Fault> {
        self.split(|first| matches!(first, b'"' | b' '), Self::quoted)
    }

    /// Passes the next record if it has no quote, is not blank, and has this many fields.
    ///
    /// `starts` gets the offsets of its first fields, as if one more began after the line's end.
    #[inline]
    pub(super) fn plain_record(&mut self, fields: usize, starts: &mut [u32]) -> Option<Span> {
        let (bytes, start) = (self.padded, self.position);
        let [delimiter, quote, lf, cr] =
            [self.dialect.delimiter, self.dialect.quote.unwrap_or(b'\n'), b'\n', b'\r'].map(u8x16::splat);
        let (mut block, mut seen) = (start, 1);
        starts[0] = start as u32;
        let end = loop {
            let ends =
                block_bits(bytes, block, |part| part.simd_eq(lf) | part.simd_eq(cr) | part.simd_eq(quote));
            let mut delimiters =
                block_bits(bytes, block, |part| part.simd_eq(delimiter)) & ends.wrapping_sub(1) & !ends;
            while seen < starts.len() && delimiters != 0 {
                starts[seen] = block as u32 + delimiters.trailing_zeros() + 1;
                (seen, delimiters) = (seen + 1, delimiters & (delimiters - 1));
            }
            seen += delimiters.count_ones() as usize;
            if ends != 0 {
                break block + ends.trailing_zeros() as usize;
            }
            block += BLOCK;
        };
        if !is_line_end(bytes[end])
            || seen != fields
            || bytes[start..end].iter().all(|&byte| self.is_filler(byte))
        {
            return None;
        }
        if let Some(after_last) = starts.get_mut(seen) {
            *after_last = end as u32 + 1;
        }
        self.position = end + 1 + usize::from(bytes[end] == b'\r' && bytes[end + 1] == b'\n');
        Some(Span { start: start as u32, end: end as u32 })
    }

    /// Like [`Splitter::record`], but a field keeps its quotes and escapes, for [`Dialect::decode`].
    /// Each field that has any, or that lost leading spaces, is listed in `escaped`.
    #[inline]
    pub(super) fn raw_record(&mut self) -> Result<usize, Fault> {
        let Dialect { quote, skip_spaces, .. } = self.dialect;
        let may_escape = self.dialect.bare_escape().is_some();
        self.split(|first| may_escape || Some(first) == quote || (skip_spaces && first == b' '), Self::raw)
    }

    /// `special` gets the fields whose first byte `may_be_special`, and may leave them to the plain rule.
    #[inline(always)]
    fn split(
        &mut self,
        may_be_special: impl Fn(u8) -> bool,
        special: impl Fn(&mut Self, usize) -> Result<Option<(Span, usize)>, Fault>,
    ) -> Result<usize, Fault> {
        let (bytes, delimiter, before) = (self.padded, self.dialect.delimiter, self.spans.len());
        let mut start = self.position;
        // A local, so that it stays in registers.
        let mut stops = Stops::from(bytes, delimiter, start);
        loop {
            let field = if may_be_special(bytes[start]) { special(self, start)? } else { None };
            let (span, stop) = match field {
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
        if Some(text[open]) != dialect.quote {
            return Ok(None);
        }
        let (close, escaped) = dialect.closing_quote(text, open).ok_or(Fault::Unclosed(open))?;
        let stop = past_padding(close + 1);
        if !dialect.is_stop(text[stop]) {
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

    /// The field at `from` and the stop after it. Text after a closing quote belongs to the field.
    fn raw(&mut self, from: usize) -> Result<Option<(Span, usize)>, Fault> {
        let (text, dialect) = (self.text(), self.dialect);
        let start =
            from + text[from..].iter().take_while(|&&byte| dialect.skip_spaces && byte == b' ').count();
        let mut stop = start;
        if Some(text[start]) == dialect.quote {
            stop = dialect.closing_quote(text, start).ok_or(Fault::Unclosed(start))?.0 + 1;
        }
        let mut is_plain = stop == from;
        while !dialect.is_stop(text[stop]) {
            if Some(text[stop]) == dialect.bare_escape() {
                let length = escaped_length(&text[stop + 1..]);
                if stop + 1 + length >= text.len() {
                    return Err(Fault::NothingToEscape(stop));
                }
                (stop, is_plain) = (stop + length, false);
            }
            stop += 1;
        }
        if !is_plain {
            self.escaped.push(self.spans.len());
        }
        Ok(Some((Span { start: start as u32, end: stop as u32 }, stop)))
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
