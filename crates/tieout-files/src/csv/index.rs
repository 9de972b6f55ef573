//! Where a plain file's rows lie, as one whole scan found them. Later scans then read only the rows
//! that they want, and cut no chunks, so that all threads can read at once.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use arrow_buffer::BooleanBufferBuilder;
use tieout_core::data::{Selection, changed_underfoot};
use tieout_core::parallel::lock;
use tieout_core::spill::{Block, Scratch};
use tieout_core::{Error, Result};

use crate::chunks::{Chunk, Lines, SPARE_BYTES};
use crate::origin::{Reader, unreadable};

/// Rows are found, and read, this many at a time.
pub(super) const GROUP_ROWS: usize = 4;
/// Reading this many bytes costs about as much as asking for them.
const SMALL_GAP: u32 = 2048;

pub(super) struct Index {
    scratch: Scratch,
    /// By their place in the scan.
    chunks: Mutex<BTreeMap<usize, Arc<Indexed>>>,
}

pub(super) struct Indexed {
    /// In the file.
    offset: u64,
    pub length: u32,
    lines: Lines,
    is_last: bool,
    /// Where each group of rows starts in the chunk, as `u32`s.
    starts: Block,
}

/// A chunk that has been read, and where in its file.
#[derive(Clone, Copy)]
pub(super) struct Seen {
    pub place: usize,
    pub offset: u64,
    pub length: usize,
    pub lines: Lines,
    pub is_last: bool,
}

impl Index {
    pub(super) fn new(scratch: &Scratch) -> Self {
        Self { scratch: scratch.clone(), chunks: Mutex::default() }
    }

    pub(super) fn add(&self, seen: Seen, starts: &[u32]) -> Result<()> {
        let starts: Vec<_> = starts.iter().flat_map(|start| start.to_le_bytes()).collect();
        let Seen { place, offset, length, lines, is_last } = seen;
        let chunk =
            Indexed { offset, length: length as u32, lines, is_last, starts: self.scratch.keep(&starts)? };
        lock(&self.chunks).insert(place, Arc::new(chunk));
        Ok(())
    }

    /// Every chunk, once each has been added.
    pub(super) fn chunks(&self) -> Option<Vec<Arc<Indexed>>> {
        let chunks = lock(&self.chunks);
        let (last_place, last) = chunks.last_key_value()?;
        (last.is_last && last_place + 1 == chunks.len()).then(|| chunks.values().cloned().collect())
    }
}

impl Indexed {
    /// Whole records that include the selected rows, and which of them those are.
    pub(super) fn read(
        &self,
        file: &Reader,
        selection: Option<&Selection>,
    ) -> Result<(Chunk, Option<Selection>)> {
        let (ranges, selection) = match selection {
            Some(selection) => {
                self.ranges_of(selection).map(|(ranges, selection)| (ranges, Some(selection)))?
            }
            None => (std::iter::once(0..self.length).collect(), None),
        };
        let mut bytes = vec![0; ranges.iter().map(Range::len).sum::<usize>() + SPARE_BYTES];
        let mut filled = 0;
        for range in ranges {
            let mut reader = file.at(self.offset + u64::from(range.start));
            reader.read_exact(&mut bytes[filled..filled + range.len()]).map_err(|error| cut_short(&error))?;
            filled += range.len();
        }
        bytes.truncate(filled);
        Ok((Chunk { bytes, lines: self.lines, is_first: false, is_last: self.is_last }, selection))
    }

    fn ranges_of(&self, selection: &Selection) -> Result<(Vec<Range<u32>>, Selection)> {
        let starts = self.starts.bytes()?;
        let (starts, _) = starts.as_chunks::<4>();
        let start = |group: usize| starts.get(group).map_or(self.length, |start| u32::from_le_bytes(*start));
        let mut groups = Vec::<Range<usize>>::new();
        for group in selection.set_indices().map(|row| row / GROUP_ROWS) {
            match groups.last_mut() {
                Some(last) if start(group) <= start(last.end) + SMALL_GAP => last.end = group + 1,
                _ => groups.push(group..group + 1),
            }
        }
        let mut narrowed = BooleanBufferBuilder::new(0);
        for Range { start, end } in &groups {
            let rows = start * GROUP_ROWS..(end * GROUP_ROWS).min(selection.len());
            narrowed.append_buffer(&selection.slice(rows.start, rows.len()));
        }
        Ok((groups.iter().map(|groups| start(groups.start)..start(groups.end)).collect(), narrowed.finish()))
    }
}

fn cut_short(error: &std::io::Error) -> Error {
    if error.kind() == std::io::ErrorKind::UnexpectedEof { changed_underfoot() } else { unreadable(error) }
}
