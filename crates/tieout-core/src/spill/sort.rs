//! An external sort of byte records, by key and then by body.
//!
//! The order is total, so the result does not depend on which thread saw which record.
//!
//! ```text
//! run = block…      block = record…      record = key_length:u32 body_length:u32 key body
//! ```

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::sync::Mutex;

use super::{Block, Scratch};
use crate::parallel::{self, lock};
use crate::{Error, Result};

const HEADER: usize = 8;
const BLOCK_BYTES: usize = 64 << 10;
/// Larger runs fall out of the processor's cache, which costs more than merging saves.
const MAX_RUN_BYTES: usize = 16 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Record<'a> {
    pub key: &'a [u8],
    pub body: &'a [u8],
}

impl<'a> Record<'a> {
    #[inline]
    fn at(bytes: &'a [u8], start: usize) -> Self {
        let length =
            |at: usize| u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]) as usize;
        let (key, rest) = bytes[start + HEADER..].split_at(length(start));
        Self { key, body: &rest[..length(start + 4)] }
    }

    fn write(self, out: &mut Vec<u8>) {
        out.extend((self.key.len() as u32).to_le_bytes());
        out.extend((self.body.len() as u32).to_le_bytes());
        out.extend_from_slice(self.key);
        out.extend_from_slice(self.body);
    }

    fn size(self) -> usize {
        HEADER + self.key.len() + self.body.len()
    }

    /// The key's first bytes, which decide most comparisons without touching the record.
    #[inline]
    fn prefix(self) -> u128 {
        let mut prefix = [0; 16];
        let length = self.key.len().min(16);
        prefix[..length].copy_from_slice(&self.key[..length]);
        u128::from_be_bytes(prefix)
    }
}

/// Collects sorted runs from many threads.
pub struct Sorter {
    scratch: Scratch,
    runs: Mutex<Vec<Vec<Block>>>,
}

/// One thread's unsorted records. Hand it to [`Sorter::flush_all`] when done.
pub struct RunWriter<'a> {
    sorter: &'a Sorter,
    bytes: Vec<u8>,
    /// Each record's key prefix and start.
    index: Vec<(u128, usize)>,
}

impl Sorter {
    pub fn new(scratch: &Scratch) -> Self {
        Self { scratch: scratch.clone(), runs: Mutex::default() }
    }

    pub fn writer(&self) -> RunWriter<'_> {
        RunWriter { sorter: self, bytes: Vec::new(), index: Vec::new() }
    }

    /// Flushes the writers, each on a thread of its own.
    pub fn flush_all<'a>(&self, writers: impl IntoIterator<Item = RunWriter<'a>>) -> Result<()> {
        let pending: Vec<_> = writers.into_iter().filter(|writer| !writer.index.is_empty()).collect();
        parallel::map(self.scratch.threads(), pending, |mut writer| writer.flush()).map(drop)
    }

    pub fn merge(self) -> Result<Merge> {
        let mut runs = std::mem::take(&mut *lock(&self.runs));
        // Every run being merged holds one block in memory.
        let widest = (self.scratch.thread_budget() / BLOCK_BYTES).max(4);
        while runs.len() > widest {
            let mut merge = Merge::new(runs.drain(..widest).collect())?;
            let mut run = Run::new(&self.scratch);
            while let Some(record) = merge.peek() {
                run.push(record)?;
                merge.advance()?;
            }
            runs.push(run.finish()?);
        }
        Merge::new(runs)
    }
}

impl RunWriter<'_> {
    pub fn push(&mut self, record: Record<'_>) -> Result<()> {
        if u32::try_from(record.size()).is_err() {
            return Err(Error::input("a row is larger than 4 GiB")
                .help("leave its largest column out with --exclude"));
        }
        self.index.push((record.prefix(), self.bytes.len()));
        record.write(&mut self.bytes);
        // Halved, because a growing vector may hold twice what it is given.
        let budget = (self.sorter.scratch.thread_budget() / 2).clamp(1 << 10, MAX_RUN_BYTES);
        if self.bytes.len() + size_of_val(&self.index[..]) > budget { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let bytes = &self.bytes;
        self.index.sort_unstable_by(|x, y| {
            x.0.cmp(&y.0).then_with(|| Record::at(bytes, x.1).cmp(&Record::at(bytes, y.1)))
        });
        let mut run = Run::new(&self.sorter.scratch);
        self.index.drain(..).try_for_each(|(_, start)| run.push(Record::at(bytes, start)))?;
        self.bytes.clear();
        let blocks = run.finish()?;
        lock(&self.sorter.runs).push(blocks);
        Ok(())
    }
}

/// A sorted run being written.
struct Run<'a> {
    scratch: &'a Scratch,
    blocks: Vec<Block>,
    open: Vec<u8>,
}

impl<'a> Run<'a> {
    fn new(scratch: &'a Scratch) -> Self {
        Self { scratch, blocks: Vec::new(), open: Vec::new() }
    }

    fn push(&mut self, record: Record<'_>) -> Result<()> {
        record.write(&mut self.open);
        if self.open.len() >= BLOCK_BYTES { self.close_block() } else { Ok(()) }
    }

    fn close_block(&mut self) -> Result<()> {
        self.scratch.control().check()?;
        if !self.open.is_empty() {
            self.blocks.push(self.scratch.keep(&self.open)?);
            self.open.clear();
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<Block>> {
        self.close_block().map(|()| self.blocks)
    }
}

/// All records in order. Each block is freed as soon as it has been read.
pub struct Merge {
    heads: BinaryHeap<Head>,
    size: u64,
    consumed: u64,
}

/// A run's next record. The cursor is boxed so that the heap moves little.
struct Head {
    prefix: u128,
    cursor: Box<Cursor>,
}

struct Cursor {
    block: Vec<u8>,
    start: usize,
    rest: std::vec::IntoIter<Block>,
}

impl Merge {
    fn new(runs: Vec<Vec<Block>>) -> Result<Self> {
        let size = runs.iter().flatten().map(|block| block.size() as u64).sum();
        let mut heads = BinaryHeap::with_capacity(runs.len());
        for run in runs {
            let mut head = Head {
                prefix: 0,
                cursor: Box::new(Cursor { block: Vec::new(), start: 0, rest: run.into_iter() }),
            };
            if head.load()? {
                heads.push(head);
            }
        }
        Ok(Self { heads, size, consumed: 0 })
    }

    /// Bytes in all, for progress.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Bytes passed since this was last asked.
    pub fn take_consumed(&mut self) -> u64 {
        std::mem::take(&mut self.consumed)
    }

    #[inline]
    pub fn peek(&self) -> Option<Record<'_>> {
        self.heads.peek().map(Head::record)
    }

    pub fn advance(&mut self) -> Result<()> {
        let Some(mut head) = self.heads.peek_mut() else { return Ok(()) };
        let size = head.record().size();
        self.consumed += size as u64;
        head.cursor.start += size;
        if !head.load()? {
            PeekMut::pop(head);
        }
        Ok(())
    }
}

impl Head {
    #[inline]
    fn record(&self) -> Record<'_> {
        Record::at(&self.cursor.block, self.cursor.start)
    }

    /// Makes the record at the cursor readable, if the run has one left.
    fn load(&mut self) -> Result<bool> {
        let cursor = &mut *self.cursor;
        if cursor.start == cursor.block.len() {
            let Some(block) = cursor.rest.next() else { return Ok(false) };
            (cursor.block, cursor.start) = (block.into_bytes()?, 0);
        }
        self.prefix = self.record().prefix();
        Ok(true)
    }
}

impl Ord for Head {
    /// Reversed, because the heap yields its greatest first.
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.prefix.cmp(&self.prefix).then_with(|| other.record().cmp(&self.record()))
    }
}

impl PartialOrd for Head {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Head {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Head {}
