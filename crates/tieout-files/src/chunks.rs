//! Cuts a text stream into chunks of whole records, for other threads to parse.

use std::io::Read;

use tieout_core::{Error, Result, limits};

use crate::origin::Stream;
use crate::text::Text;

/// Small enough that a chunk and what is parsed from it stay in the processor's cache.
pub(crate) const CHUNK_BYTES: usize = 256 << 10;
/// The longest record, and what it takes to see that it has ended.
pub(crate) const MAX_RECORD_BYTES: usize = limits::RECORD.most + 4;
/// Spare capacity after each chunk, so that a parser can pad it without moving it.
pub(crate) const SPARE_BYTES: usize = 128;

pub(crate) struct Chunk {
    pub bytes: Vec<u8>,
    pub lines: Lines,
    pub is_first: bool,
    pub is_last: bool,
}

/// Turns an offset in a chunk into a line of the file.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Lines {
    pub first: u64,
    /// LF, or CR in a file that has only those.
    pub ending: u8,
}

impl Lines {
    /// The start of a file that begins with `head`.
    pub(crate) fn of_file(head: &[u8]) -> Self {
        let count = |byte| memchr::memchr_iter(byte, head).count();
        Self {
            first: 1,
            ending: if count(b'\r') > count(b'\n') * 2 + 1 || (count(b'\n') == 0 && count(b'\r') > 0) {
                b'\r'
            } else {
                b'\n'
            },
        }
    }

    pub(crate) fn after(self, bytes: &[u8]) -> Self {
        Self { first: self.first + memchr::memchr_iter(self.ending, bytes).count() as u64, ..self }
    }

    pub(crate) fn place(self, name: &str, bytes: &[u8], offset: usize) -> String {
        format!("{name}, line {}", self.after(&bytes[..offset.min(bytes.len())]).first)
    }
}

pub(crate) struct Chunks<'a, F> {
    text: &'a Text,
    stream: Option<Stream>,
    /// Given bytes that start with a record, finds the end of the last whole one.
    cut: F,
    rest: Vec<u8>,
    lines: Lines,
    is_first: bool,
}

impl<'a, F: FnMut(&[u8]) -> Option<usize>> Chunks<'a, F> {
    pub(crate) fn new(text: &'a Text, stream: Stream, lines: Lines, cut: F) -> Self {
        Self { text, stream: Some(stream), cut, rest: Vec::new(), lines, is_first: true }
    }

    fn read(&mut self, mut stream: Stream) -> Result<Chunk> {
        let mut bytes = std::mem::take(&mut self.rest);
        loop {
            let wanted = CHUNK_BYTES.max(bytes.len()).min(MAX_RECORD_BYTES.saturating_sub(bytes.len()));
            bytes.reserve_exact(wanted + SPARE_BYTES);
            let count = stream
                .by_ref()
                .take(wanted as u64)
                .read_to_end(&mut bytes)
                .map_err(|error| self.text.failed(&error))?;
            if count < wanted {
                break;
            }
            if let Some(end) = (self.cut)(&bytes) {
                self.rest = bytes.split_off(end);
                self.stream = Some(stream);
                break;
            }
            if bytes.len() >= MAX_RECORD_BYTES {
                return Err(record_too_long().at(self.lines.place(&self.text.origin.name, &[], 0)));
            }
        }
        let lines = self.lines;
        self.lines = lines.after(&bytes);
        Ok(Chunk {
            bytes,
            lines,
            is_first: std::mem::take(&mut self.is_first),
            is_last: self.stream.is_none(),
        })
    }
}

impl<F: FnMut(&[u8]) -> Option<usize>> Iterator for Chunks<'_, F> {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Result<Chunk>> {
        self.stream.take().map(|stream| self.read(stream))
    }
}

pub(crate) fn record_too_long() -> Error {
    limits::RECORD.exceeded()
}
