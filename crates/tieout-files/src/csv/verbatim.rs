//! Delimited text in a dialect that the caller states, record by record.
//!
//! Nothing is detected or tidied: no title is skipped, no space trimmed and no width checked, and
//! bytes that are not UTF-8 pass through. Only empty lines are left out.

use tieout_core::{Error, Result, limits};

use super::split::{Dialect, Fault, Span, Splitter, pad};
use crate::chunks::{Chunk, Chunks, Lines, MAX_RECORD_BYTES};
use crate::text::Text;

const SAMPLE_BYTES: usize = 128 << 10;

pub struct Delimited {
    pub(crate) text: Text,
    pub(crate) expect_tabs: bool,
}

/// A file's first records: each field's content, and whether it was quoted.
#[derive(Debug, Default)]
pub struct Sample {
    pub records: Vec<Vec<(Vec<u8>, bool)>>,
    /// Where the second record starts.
    pub first_end: usize,
}

/// Whole records, which one thread splits while others split theirs.
pub struct Records<'a> {
    name: &'a str,
    dialect: Dialect,
    chunk: Chunk,
}

pub struct Record<'a> {
    text: &'a [u8],
    dialect: Dialect,
    spans: &'a [Span],
    /// The record as written, without its line end.
    pub line: &'a [u8],
    /// The line is just the fields' contents with delimiters between.
    pub is_plain: bool,
    end: usize,
}

impl Delimited {
    pub fn name(&self) -> &str {
        &self.text.origin.name
    }

    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.text.head(1)?.is_empty())
    }

    /// The total [`Records::weight`] of a scan, or 0 if it is unknown.
    pub fn weight(&self) -> u64 {
        self.text.origin.stream_size()
    }

    pub fn check_unchanged(&self) -> Result<()> {
        self.text.origin.check_unchanged()
    }

    /// Up to `count` records, and at least two if there are that many. A broken one ends the
    /// sample, since another dialect may yet make sense of it.
    pub fn sample(&self, dialect: Dialect, count: usize) -> Result<Sample> {
        let mut size = SAMPLE_BYTES;
        loop {
            let mut head = self.text.head(size)?;
            let is_whole = head.len() < size;
            if !is_whole {
                head.truncate(dialect.last_record_end(&head).unwrap_or(0));
            }
            pad(&mut head);
            let (mut sample, mut splitter) = (Sample::default(), Splitter::new(&head, dialect));
            while sample.records.len() < count
                && let Ok(Some(record)) = next_record(&mut splitter, &head, dialect)
            {
                if sample.records.is_empty() {
                    sample.first_end = record.end;
                }
                let field = |position| {
                    let mut content = Vec::new();
                    let was_quoted = record.field(position, &mut content);
                    (content, was_quoted)
                };
                // Under a wrong dialect, one long field can seem to be millions.
                let width = record.width().min(limits::DELTA_COLUMNS.most + 1);
                sample.records.push((0..width).map(field).collect());
            }
            if is_whole || sample.records.len() > 1 || size > MAX_RECORD_BYTES {
                return Ok(sample);
            }
            size *= 8;
        }
    }

    /// The records from `offset` on, which is 0 or [`Sample::first_end`].
    pub fn scan(
        &self,
        dialect: Dialect,
        offset: usize,
    ) -> Result<impl Iterator<Item = Result<Records<'_>>> + Send> {
        let head = self.text.head(offset + SAMPLE_BYTES)?;
        let lines = Lines::of_file(&head).after(&head[..offset.min(head.len())]);
        let chunks = Chunks::new(&self.text, self.text.stream(offset)?, lines, move |bytes| {
            dialect.last_record_end(bytes)
        });
        Ok(chunks.map(move |chunk| Ok(Records { name: self.name(), dialect, chunk: chunk? })))
    }
}

impl Records<'_> {
    pub fn weight(&self) -> u64 {
        self.chunk.bytes.len() as u64
    }

    pub fn delimiter(&self) -> u8 {
        self.dialect.delimiter
    }

    /// The records as written.
    pub fn bytes(&self) -> &[u8] {
        &self.chunk.bytes
    }

    /// An error from `visit` that has no place gets the record's line.
    pub fn read(self, mut visit: impl FnMut(&Record<'_>) -> Result<()>) -> Result<()> {
        let Chunk { mut bytes, lines, .. } = self.chunk;
        pad(&mut bytes);
        let place = |offset| lines.place(self.name, &bytes, offset);
        let broken = |fault| super::broken_field(fault, "--quoting quote_none", place);
        let mut splitter = Splitter::new(&bytes, self.dialect);
        while let Some(record) = next_record(&mut splitter, &bytes, self.dialect).map_err(broken)? {
            let start = record.spans.first().map_or(0, |first| first.start as usize);
            visit(&record).map_err(|error: Error| error.at(place(start)))?;
        }
        Ok(())
    }
}

#[inline]
fn next_record<'a>(
    splitter: &'a mut Splitter<'_>,
    text: &'a [u8],
    dialect: Dialect,
) -> Result<Option<Record<'a>>, Fault> {
    while !splitter.at_end() {
        splitter.discard(splitter.spans.len());
        let start = splitter.position;
        splitter.raw_record()?;
        let line = &text[start..splitter.spans.last().map_or(start, |last| last.end as usize)];
        if !line.is_empty() {
            let (is_plain, end) = (splitter.escaped.is_empty(), splitter.position);
            return Ok(Some(Record { text, dialect, spans: &splitter.spans, line, is_plain, end }));
        }
    }
    Ok(None)
}

impl Record<'_> {
    pub fn width(&self) -> usize {
        self.spans.len()
    }

    /// Whether the line is one field of white space.
    pub fn is_blank(&self) -> bool {
        self.width() == 1 && self.line.trim_ascii().is_empty()
    }

    /// Appends a field's content, and says whether it was quoted.
    #[inline]
    pub fn field(&self, position: usize, out: &mut Vec<u8>) -> bool {
        self.dialect.decode(&self.text[self.spans[position].range()], out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Escape;

    /// The end of each record, up to the first that is broken.
    fn ends(text: &[u8], dialect: Dialect) -> Vec<usize> {
        let mut padded = text.to_vec();
        pad(&mut padded);
        let (mut splitter, mut ends) = (Splitter::new(&padded, dialect), Vec::new());
        while !splitter.at_end() && splitter.raw_record().is_ok() {
            ends.push(splitter.position);
        }
        ends
    }

    #[test]
    fn chunks_are_cut_where_the_splitter_ends_a_record() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..20_000 {
            let dialect = Dialect {
                delimiter: if random.u8(..4) == 0 { b' ' } else { b',' },
                quote: (random.u8(..4) > 0).then_some(b'"'),
                doubled: random.bool(),
                escape: if random.bool() { Escape::Anywhere(b'\\') } else { Escape::None },
                skip_spaces: random.bool(),
            };
            let text: Vec<u8> =
                (0..random.usize(..24)).map(|_| b"a, \"\\\r\n\n"[random.usize(..8)]).collect();
            let (ends, seen) = (ends(&text, dialect), &text[..random.usize(..=text.len())]);
            let cut = dialect.last_record_end(seen);
            let context = format!("{:?} in {dialect:?}", String::from_utf8_lossy(seen));
            assert!(cut.is_none_or(|cut| ends.contains(&cut)), "{context}");
            assert!(cut >= ends.into_iter().rfind(|&end| end < seen.len()), "{context}");
        }
    }
}
