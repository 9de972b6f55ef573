//! One input's rows in key order: through the external sort, or straight from a file that claims to be sorted.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::Scope;

use tieout_core::parallel::{self, catch_panic};
use tieout_core::spill::{Merge, Record, Scratch, Sorter};
use tieout_core::{Control, Error, Result};

use super::input::Input;
use super::row::Row;

const BLOCK_BYTES: usize = 256 << 10;

pub(super) struct Sorted {
    source: Source,
    drops_duplicates: bool,
    last_key: Vec<u8>,
    /// Rows passed so far, duplicates too.
    pub rows: u64,
    pub duplicates: u64,
}

enum Source {
    Merge(Merge),
    Stream { blocks: Receiver<Result<Block>>, block: Block, next: usize },
}

/// Records as they were read.
#[derive(Default)]
struct Block {
    bytes: Vec<u8>,
    /// Where each record's key starts, where its body starts, and where that ends.
    records: Vec<[usize; 3]>,
}

impl Sorted {
    pub(super) fn sort(
        input: &Input,
        key: &[usize],
        scratch: &Scratch,
        drops_duplicates: bool,
    ) -> Result<Self> {
        let sorter = Sorter::new(scratch);
        let new_state = || (sorter.writer(), Vec::new());
        let states = parallel::for_each(
            scratch.threads(),
            vec![input.parts()?],
            new_state,
            |(writer, bytes), id, part| {
                let mut order = (id.index as u64) << 36;
                input.read(part, scratch.control(), &mut |row| {
                    bytes.clear();
                    row.write_key(key, bytes);
                    let key_length = bytes.len();
                    row.write_body(order, bytes);
                    order += 1;
                    let (key, body) = bytes.split_at(key_length);
                    writer.push(Record { key, body })
                })
            },
        )?;
        sorter.flush_all(states.into_iter().map(|(writer, _)| writer))?;
        Ok(Self::new(Source::Merge(sorter.merge()?), drops_duplicates))
    }

    /// Reads on a thread of its own, which ends when the result is dropped.
    pub(super) fn stream<'scope>(
        scope: &'scope Scope<'scope, '_>,
        input: &'scope Input,
        key: &'scope [usize],
        control: &'scope Control,
        drops_duplicates: bool,
    ) -> Result<Self> {
        let (sender, blocks) = sync_channel(2);
        let read = move || {
            if let Err(error) = catch_panic(Error::internal, || send_blocks(input, key, control, &sender)) {
                let _ = sender.send(Err(error));
            }
        };
        std::thread::Builder::new()
            .spawn_scoped(scope, read)
            .map_err(|error| Error::io("start a thread", &error))?;
        let block = blocks.recv().unwrap_or(Ok(Block::default()))?;
        Ok(Self::new(Source::Stream { blocks, block, next: 0 }, drops_duplicates))
    }

    fn new(source: Source, drops_duplicates: bool) -> Self {
        Self { source, drops_duplicates, last_key: Vec::new(), rows: 0, duplicates: 0 }
    }

    /// The next row and its key.
    #[inline]
    pub(super) fn peek(&self) -> Option<(&[u8], Row<'_>)> {
        self.source.peek().map(|record| (record.key, Row::of_body(record.body)))
    }

    pub(super) fn advance(&mut self) -> Result<()> {
        self.last_key.clear();
        self.last_key.extend_from_slice(self.source.peek().map_or(&[], |record| record.key));
        loop {
            self.source.advance()?;
            self.rows += 1;
            if !self.drops_duplicates || self.source.peek().is_none_or(|record| record.key != self.last_key) {
                return Ok(());
            }
            self.duplicates += 1;
        }
    }

    /// Bytes in the sort. A stream has none, and reports its progress as it reads.
    pub(super) fn size(&self) -> u64 {
        if let Source::Merge(merge) = &self.source { merge.size() } else { 0 }
    }

    /// Bytes of the sort that were passed since this was last asked.
    pub(super) fn take_consumed(&mut self) -> u64 {
        if let Source::Merge(merge) = &mut self.source { merge.take_consumed() } else { 0 }
    }
}

impl Source {
    #[inline]
    fn peek(&self) -> Option<Record<'_>> {
        match self {
            Self::Merge(merge) => merge.peek(),
            Self::Stream { block: Block { bytes, records }, next, .. } => records
                .get(*next)
                .map(|&[key, body, end]| Record { key: &bytes[key..body], body: &bytes[body..end] }),
        }
    }

    #[inline]
    fn advance(&mut self) -> Result<()> {
        match self {
            Self::Merge(merge) => merge.advance(),
            Self::Stream { blocks, block, next } => {
                *next += 1;
                if *next >= block.records.len() {
                    (*block, *next) = (blocks.recv().unwrap_or(Ok(Block::default()))?, 0);
                }
                Ok(())
            }
        }
    }
}

/// Only the last block can be empty.
fn send_blocks(
    input: &Input,
    key: &[usize],
    control: &Control,
    sender: &SyncSender<Result<Block>>,
) -> Result<()> {
    // The receiver goes away only when the run has already failed.
    let send = |block| sender.send(Ok(block)).map_err(|_| Error::internal("the merge has stopped"));
    let (mut block, mut last_key) = (Block::default(), Vec::new());
    for part in input.parts()? {
        input.read(part?, control, &mut |row| {
            let start = block.bytes.len();
            row.write_key(key, &mut block.bytes);
            if block.bytes[start..] < last_key[..] {
                return Err(out_of_order(row, key));
            }
            block.bytes[start..].clone_into(&mut last_key);
            row.write_body(0, &mut block.bytes);
            block.records.push([start, start + last_key.len(), block.bytes.len()]);
            if block.bytes.len() < BLOCK_BYTES { Ok(()) } else { send(std::mem::take(&mut block)) }
        })?;
    }
    send(block)
}

fn out_of_order(row: Row<'_>, key: &[usize]) -> Error {
    let parts: Vec<_> =
        key.iter().map(|&column| String::from_utf8_lossy(row.field(column).bytes())).collect();
    Error::input("the file is not sorted: a key is lower than the one before it")
        .found(&parts.join(", "))
        .help("leave out --already-sorted; it needs the order of text, in which 10 comes before 2 and B before a")
}
