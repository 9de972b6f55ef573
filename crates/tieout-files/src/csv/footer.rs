//! Leaves out the last lines of a stream whose length is not known in advance.

use std::io::{self, Read};

use crate::chunks::{MAX_RECORD_BYTES, record_too_long};
use crate::origin::Stream;

pub(super) struct WithoutFooter {
    source: Stream,
    /// Lines to leave out, blank ones not counted.
    lines: usize,
    /// Read, and not yet known to lie above the footer.
    held: Vec<u8>,
    cleared: io::Cursor<Vec<u8>>,
    finished: bool,
}

impl WithoutFooter {
    pub(super) fn new(source: Stream, lines: usize) -> Self {
        Self { source, lines, held: Vec::new(), cleared: io::Cursor::default(), finished: false }
    }

    fn footer_start(&self) -> usize {
        let is_blank =
            |line: &[u8]| line.iter().all(|byte| byte.is_ascii_whitespace() || b",;|\x1A".contains(byte));
        let mut end = self.held.len();
        let starts = memchr::memchr2_iter(b'\n', b'\r', &self.held).rev().filter_map(|before| {
            let line = &self.held[before + 1..std::mem::replace(&mut end, before)];
            (!is_blank(line)).then_some(before + 1)
        });
        starts.into_iter().nth(self.lines - 1).unwrap_or(0)
    }
}

impl Read for WithoutFooter {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.cleared.position() == self.cleared.get_ref().len() as u64 && !self.finished {
            if self.held.len() > MAX_RECORD_BYTES {
                return Err(io::Error::other(record_too_long()));
            }
            let wanted = self.held.len().max(1 << 16) as u64;
            self.finished = self.source.by_ref().take(wanted).read_to_end(&mut self.held)? == 0;
            let footer = self.held.split_off(self.footer_start());
            self.cleared = io::Cursor::new(std::mem::replace(&mut self.held, footer));
        }
        self.cleared.read(out)
    }
}
