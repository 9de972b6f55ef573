//! What a row leaves behind in the first pass, in one of 256 partitions by its key's hash.
//!
//! ```text
//! loose,  24 bytes = fingerprint:128  key_hash:28  side:1  row:35
//! walked, 12 bytes = key_hash:56  kind:5  row:35
//! ```

use crate::Result;
use crate::spill::{Block, Scratch};

pub(super) const PARTITIONS: usize = 256;
pub(super) const ROW_BITS: u32 = 35;
pub(super) const SHORT_HASH_BITS: u32 = 28;
const LARGEST_BLOCK: usize = 12 << 10;

pub(super) trait Entry: Copy {
    const BYTES: usize;

    fn write(self, out: &mut Vec<u8>);

    fn read_all(bytes: &[u8]) -> impl Iterator<Item = Self>;

    fn count(blocks: &[Block]) -> usize {
        blocks.iter().map(Block::size).sum::<usize>() / Self::BYTES
    }

    #[inline(always)]
    fn for_each(blocks: &[Block], mut visit: impl FnMut(Self)) -> Result<()> {
        for block in blocks {
            for entry in Self::read_all(&block.bytes()?) {
                visit(entry);
            }
        }
        Ok(())
    }
}

#[inline]
pub(super) fn shorten(key_hash: u64) -> u32 {
    (key_hash >> (64 - SHORT_HASH_BITS)) as u32
}

/// A row that did not meet its partner while the sides were read.
#[derive(Clone, Copy)]
pub(super) struct Loose {
    pub fingerprint: u128,
    pub short_hash: u32,
    pub side: usize,
    pub row: u64,
}

impl Entry for Loose {
    const BYTES: usize = 24;

    #[inline]
    fn write(self, out: &mut Vec<u8>) {
        let mut bytes = [0; Self::BYTES];
        bytes[..16].copy_from_slice(&self.fingerprint.to_le_bytes());
        let packed = (u64::from(self.short_hash) << 1 | self.side as u64) << ROW_BITS | self.row;
        bytes[16..].copy_from_slice(&packed.to_le_bytes());
        out.extend_from_slice(&bytes);
    }

    #[inline]
    fn read_all(bytes: &[u8]) -> impl Iterator<Item = Self> {
        bytes.as_chunks::<8>().0.as_chunks::<3>().0.iter().map(|words| {
            let [low, high, packed] = words.map(u64::from_le_bytes);
            Self {
                fingerprint: u128::from(high) << 64 | u128::from(low),
                short_hash: (packed >> (ROW_BITS + 1)) as u32,
                side: (packed >> ROW_BITS & 1) as usize,
                row: packed & ((1 << ROW_BITS) - 1),
            }
        })
    }
}

/// A row that has been dealt with, unless another has its key.
#[derive(Clone, Copy)]
pub(super) struct Walked {
    /// Without its last byte, which chose the partition.
    pub key_hash: u64,
    pub kind: Kind,
    pub row: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// a's row of a pair that has been judged.
    Pair,
    /// Likewise of one that has not, since its key was seen to repeat.
    Repeat,
    /// A row that is in the sort already.
    Stray,
}

impl Entry for Walked {
    const BYTES: usize = 12;

    #[inline]
    fn write(self, out: &mut Vec<u8>) {
        let mut bytes = [0; Self::BYTES];
        let high = self.key_hash & !0xFF | (self.kind as u64) << 3 | self.row >> 32;
        bytes[..8].copy_from_slice(&high.to_le_bytes());
        bytes[8..].copy_from_slice(&(self.row as u32).to_le_bytes());
        out.extend_from_slice(&bytes);
    }

    #[inline]
    fn read_all(bytes: &[u8]) -> impl Iterator<Item = Self> {
        bytes.as_chunks::<4>().0.as_chunks::<3>().0.iter().map(|words| {
            let [middle, high, low] = words.map(u32::from_le_bytes);
            let high = u64::from(high) << 32 | u64::from(middle);
            Self {
                key_hash: high & !0xFF,
                kind: match high >> 3 & 3 {
                    0 => Kind::Pair,
                    1 => Kind::Repeat,
                    _ => Kind::Stray,
                },
                row: (high & 7) << 32 | u64::from(low),
            }
        })
    }
}

/// One thread's entries of one kind.
pub(super) struct Stager<'a, E> {
    scratch: &'a Scratch,
    staged: Box<[Vec<u8>; PARTITIONS]>,
    blocks: Vec<Vec<Block>>,
    block_bytes: usize,
    entries: std::marker::PhantomData<E>,
}

impl<'a, E: Entry> Stager<'a, E> {
    pub(super) fn new(scratch: &'a Scratch) -> Self {
        let block_bytes = (scratch.thread_budget() / 2 / PARTITIONS).clamp(16 * E::BYTES, LARGEST_BLOCK);
        Self {
            scratch,
            staged: Box::new([const { Vec::new() }; PARTITIONS]),
            blocks: (0..PARTITIONS).map(|_| Vec::new()).collect(),
            block_bytes: block_bytes - block_bytes % E::BYTES,
            entries: std::marker::PhantomData,
        }
    }

    #[inline]
    pub(super) fn push(&mut self, key_hash: u64, entry: E) -> Result<()> {
        let partition = key_hash as usize % PARTITIONS;
        entry.write(&mut self.staged[partition]);
        fetch_ahead(&self.staged[partition]);
        if self.staged[partition].len() >= self.block_bytes { self.flush(partition) } else { Ok(()) }
    }

    #[cold]
    fn flush(&mut self, partition: usize) -> Result<()> {
        let full = std::mem::replace(&mut self.staged[partition], Vec::with_capacity(self.block_bytes));
        self.blocks[partition].push(self.scratch.keep_owned(full)?);
        Ok(())
    }

    /// Each partition's blocks.
    pub(super) fn finish(mut self) -> Result<Vec<Vec<Block>>> {
        for (blocks, rest) in self.blocks.iter_mut().zip(*self.staged) {
            blocks.extend(self.scratch.keep_any(&rest)?);
        }
        Ok(self.blocks)
    }
}

/// The processor cannot foresee writes to this many places, and would wait for each new line of memory.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
fn fetch_ahead(block: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is only a hint, for any address, and every x86-64 has the instruction.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(block.as_ptr().wrapping_add(block.len() + 64).cast());
    }
}
