//! A pass for tables in which many keys repeat. It counts the keys by a hash of 96 bits, and clears
//! each repeated row that has as many exact copies on the other side. Only the rest are sorted whole.

use super::fingerprint::Hasher;
use super::hashed::Rows;
use super::scan::Job;
use super::screen::{Entry, Marked, Marks, PARTITIONS, Stager};
use super::words::Purpose;
use crate::Result;
use crate::causes::Repeats;
use crate::parallel::for_each;
use crate::spill::{Block, Record, Scratch, Sorter};

/// A marked row. Its order puts the rows of a key together, and within those the rows of a value.
#[derive(Clone, Copy)]
struct Counted {
    /// The key's hash, and then 32 bits of a hash of all the values.
    order: u128,
    /// 28 bits more of that, the row's number and its side.
    rest: u64,
    fingerprint: [u64; 2],
}

impl Counted {
    fn key(self) -> u128 {
        self.order >> 32
    }

    fn value(self) -> (u128, u64) {
        (self.order, self.rest >> 36)
    }

    fn row(self) -> u64 {
        self.rest >> 1 & ((1 << 35) - 1)
    }

    fn side(self) -> usize {
        (self.rest & 1) as usize
    }
}

impl Entry for Counted {
    const BYTES: usize = 40;

    /// The bytes sort as the entries do.
    #[inline]
    fn write(self, out: &mut Vec<u8>) {
        let words = [
            (self.order >> 64) as u64,
            self.order as u64,
            self.rest,
            self.fingerprint[0],
            self.fingerprint[1],
        ];
        out.extend_from_slice(words.map(u64::to_be_bytes).as_flattened());
    }

    #[inline]
    fn read_all(bytes: &[u8]) -> impl Iterator<Item = Self> {
        bytes.as_chunks::<8>().0.as_chunks::<5>().0.iter().map(|words| {
            let [high, low, rest, fingerprint @ ..] = words.map(u64::from_be_bytes);
            Self { order: u128::from(high) << 64 | u128::from(low), rest, fingerprint }
        })
    }
}

/// Unmarks the rows that it clears, and returns how many those are on each side.
pub(super) fn recount(job: Job<'_>, marked: &mut Marked, rows: u64) -> Result<(u64, Repeats)> {
    let (partitions, duplicates) = (read(job, marked)?, Marks::new(rows));
    let new_census = || Census {
        marks: &marked.rows,
        duplicates: &duplicates,
        most_rows: job.scratch.thread_budget().max(1 << 10) / size_of::<u64>(),
        last: None,
        seen: [0; 2],
        rows: Vec::new(),
        values: Vec::new(),
        cleared: 0,
        repeats: Repeats::default(),
    };
    let partitions = vec![partitions.into_iter().map(Ok)];
    let censuses = for_each(job.scratch.threads(), partitions, new_census, |census, _, blocks| {
        job.scratch.control().check()?;
        in_order(blocks, job.scratch, |entry| census.add(entry)).map(|()| census.end_key())
    })?;
    let (mut cleared, mut repeats) = (0, Repeats::default());
    for census in censuses {
        cleared += census.cleared;
        repeats.add(&census.repeats);
    }
    marked.duplicates = Some(duplicates);
    Ok((cleared, repeats))
}

/// Each partition's entries. Rows with a NULL key have none, and so stay marked.
fn read(job: Job<'_>, marked: &Marked) -> Result<Vec<Vec<Block>>> {
    let new_state = || (Hasher::new(job.plan), Stager::new(job.scratch));
    let states =
        job.scan_marked("counting repeated keys", marked, false, new_state, |state, side, rows, numbers| {
            let (hasher, stager) = state;
            let batch = hasher.hash_keys(side, rows, 0);
            let Rows::Cells(cells) = &batch.rows else { return Ok(()) };
            let keys = hasher.hash_columns(side, cells, job.plan.key.iter().copied(), Purpose::Key).to_vec();
            let values = hasher.hash_columns(side, cells, 0..cells.columns.len(), Purpose::Key).to_vec();
            let fingerprints = hasher.fingerprints(side, &batch.rows);
            for row in (0..cells.rows).filter(|&row| !batch.has_null_key(row as u32)) {
                let entry = Counted {
                    order: keys[row] >> 32 << 32 | values[row] >> 96,
                    rest: (values[row] as u64) << 36 | numbers[row] << 1 | side.index() as u64,
                    fingerprint: [fingerprints[row] as u64, (fingerprints[row] >> 64) as u64],
                };
                stager.push(keys[row] as u64, entry)?;
            }
            Ok(())
        })?;
    let mut partitions: Vec<_> = (0..PARTITIONS).map(|_| Vec::new()).collect();
    for (_, stager) in states {
        partitions.iter_mut().zip(stager.finish()?).for_each(|(all, more)| all.extend(more));
    }
    Ok(partitions)
}

/// Sorts a partition in memory, or on disk if one key has made it too large.
fn in_order(blocks: Vec<Block>, scratch: &Scratch, mut visit: impl FnMut(Counted)) -> Result<()> {
    let count = Counted::count(&blocks);
    if count * size_of::<Counted>() <= scratch.thread_budget() {
        let mut entries = Vec::with_capacity(count);
        blocks.into_iter().try_for_each(|block| Counted::for_each(&[block], |entry| entries.push(entry)))?;
        entries.sort_unstable_by_key(|entry| entry.value());
        entries.into_iter().for_each(visit);
        return Ok(());
    }
    let sorter = Sorter::new(scratch);
    let mut writer = sorter.writer();
    for block in blocks {
        block.bytes()?.chunks(Counted::BYTES).try_for_each(|key| writer.push(Record { key, body: &[] }))?;
    }
    sorter.flush_all([writer])?;
    let mut merge = sorter.merge()?;
    while let Some(record) = merge.peek() {
        Counted::read_all(record.key).for_each(&mut visit);
        merge.advance()?;
    }
    Ok(())
}

struct Census<'a> {
    marks: &'a Marks,
    duplicates: &'a Marks,
    /// A value with more rows than this is left to the sort.
    most_rows: usize,
    last: Option<Counted>,
    /// The current key's rows on each side.
    seen: [u64; 2],
    /// Those of them that are not yet decided, and their values.
    rows: Vec<u64>,
    values: Vec<Copies>,
    cleared: u64,
    repeats: Repeats,
}

/// The rows of one value.
struct Copies {
    fingerprint: [u64; 2],
    are_exact: bool,
    sides: [u64; 2],
    /// How many of the undecided rows are these.
    held: usize,
}

impl Census<'_> {
    #[inline]
    fn add(&mut self, entry: Counted) {
        let (last, fingerprint, row, side) =
            (self.last.replace(entry), entry.fingerprint, entry.row(), entry.side());
        if last.is_some_and(|last| last.key() != entry.key()) {
            self.end_key();
        }
        if self.values.is_empty() || last.is_some_and(|last| last.value() != entry.value()) {
            if self.key_repeats() {
                self.decide();
            }
            self.values.push(Copies { fingerprint, are_exact: true, sides: [0; 2], held: 0 });
        }
        let Some(copies) = self.values.last_mut() else { return };
        self.seen[side] += 1;
        copies.sides[side] += 1;
        copies.are_exact &= copies.fingerprint == fingerprint && copies.held < self.most_rows;
        if copies.held < self.most_rows {
            copies.held += 1;
            self.rows.push(row);
        } else {
            self.duplicates.set(row);
        }
    }

    fn key_repeats(&self) -> bool {
        self.seen.iter().any(|&rows| rows > 1)
    }

    /// For a key that repeats.
    fn decide(&mut self) {
        let mut rows = self.rows.drain(..);
        for Copies { are_exact, sides: [in_a, in_b], held, .. } in self.values.drain(..) {
            if are_exact && in_a == in_b {
                rows.by_ref().take(held).for_each(|row| self.marks.unset(row));
                self.cleared += in_a;
                self.repeats.copies.iter_mut().for_each(|copies| *copies += in_a - 1);
            } else {
                rows.by_ref().take(held).for_each(|row| self.duplicates.set(row));
            }
        }
    }

    fn end_key(&mut self) {
        if self.key_repeats() {
            self.decide();
            self.repeats.add_key(self.seen);
        }
        self.seen = [0; 2];
        self.rows.clear();
        self.values.clear();
    }
}
