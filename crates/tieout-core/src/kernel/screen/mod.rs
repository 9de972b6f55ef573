//! The first pass: settles every row that it can, and marks the rest for a second.
//!
//! While the sides' keys line up, rows are judged in pairs as they are read. The other rows leave
//! fingerprints, which clear those that are the same. A key's rows are settled all or not at all.

mod copies;
mod matching;
mod reader;

use std::collections::HashSet;

use arrow_buffer::BooleanBufferBuilder;

use super::gather::Gathered;
use super::marks::Marks;
use super::partitions::{PARTITIONS, SHORT_HASH_BITS};
use super::recount::{Entries, ROWS_PER_REPEAT, recount};
use super::scan::Job;
use super::walk::{self, Page, Pairs, Window};
use crate::causes::{Candidates, Repeats, Witnesses};
use crate::data::Selection;
use crate::parallel::for_each;
use crate::{Result, Side};
use matching::{Matched, Matcher, Partition};
use reader::{Numbering, Pass, Reader};

/// What the first pass found.
pub(super) struct Screening {
    pub rows: [u64; 2],
    pub marked: Marked,
    /// The strays, which are not marked.
    pub gathered: Gathered,
    pub pairs: Pairs,
    pub witnesses: Witnesses,
    /// Rows that were cleared, and are read again as witnesses if anything differs.
    pub cleared_witnesses: Marks,
    /// Rows of each side that repeat a key, and were cleared against their equals on the other.
    pub cleared_duplicates: u64,
    pub repeats: Repeats,
}

/// The rows that must be read again.
pub(super) struct Marked {
    numbering: Numbering,
    pub rows: Marks,
    /// Those whose key is known to repeat.
    pub duplicates: Option<Marks>,
}

impl Marked {
    /// The marked rows of one part and their numbers, or `None` if the first pass saw no such part.
    pub(super) fn of_part(&self, side: Side, part: usize) -> Option<(Selection, impl Iterator<Item = u64>)> {
        let batches = self.numbering[side.index()].get(&part)?;
        let mut selection = BooleanBufferBuilder::new(0);
        for rows in batches {
            let start = selection.len();
            selection.append_n((rows.end - rows.start) as usize, false);
            let places = self.rows.within(rows.clone()).map(|row| start + (row - rows.start) as usize);
            places.for_each(|place| selection.set_bit(place, true));
        }
        Some((selection.finish(), batches.iter().flat_map(|rows| self.rows.within(rows.clone()))))
    }
}

/// With `exports`, changed rows are sorted whole.
pub(super) fn screen(job: Job<'_>, exports: bool) -> Result<Screening> {
    let Read { numbering, partitions, ledger, candidates, gathered, counted } = read(job, exports)?;
    let batches = |side: usize| numbering[side].values().flatten();
    let rows = [0, 1].map(|side| batches(side).map(|rows| rows.end - rows.start).sum::<u64>());
    let (all_rows, rank_limit) = (rows[0] + rows[1], Witnesses::rank_limit(rows[0].min(rows[1])));
    let mut screening = Screening {
        rows,
        marked: Marked { numbering, rows: Marks::new(all_rows), duplicates: None },
        gathered: Gathered::new(job.scratch),
        pairs: Pairs::none(job),
        witnesses: Witnesses::new(rank_limit),
        cleared_witnesses: Marks::new(all_rows),
        cleared_duplicates: 0,
        repeats: Repeats::default(),
    };
    if counted.rows.is_empty() {
        let (mut matched, repeating) = match_partitions(job, partitions, all_rows, rank_limit)?;
        match candidates.settle(rank_limit, |row| matched.retracted.get(row)) {
            Some(witnesses) => screening.witnesses = witnesses,
            None => matched.retracted.add(&matched.witness_pairs),
        }
        screening.pairs = walk::settle(job, ledger, &matched.retracted, &matched.unproven)?;
        (screening.marked.rows, screening.cleared_witnesses) = (matched.unproven, matched.witnesses);
        if repeating > all_rows / ROWS_PER_REPEAT && job.plan.suits_fingerprints() {
            drop(gathered);
            screening.marked.rows.add(&matched.strays);
            recount(job, &mut screening, counted, rank_limit)?;
        } else {
            screening.gathered = gathered;
        }
    } else {
        drop((gathered, partitions, ledger));
        // The few batches that were read before the counting began are read again.
        let were_counted: HashSet<_> = counted.rows.iter().collect();
        let Marked { numbering, rows: marks, .. } = &mut screening.marked;
        let batches = numbering.iter().flat_map(|parts| parts.values().flatten());
        batches.filter(|rows| !were_counted.contains(rows)).for_each(|rows| marks.set_all(rows.clone()));
        recount(job, &mut screening, counted, rank_limit)?;
    }
    let Screening { marked, gathered, pairs, cleared_witnesses, .. } = &mut screening;
    // Where nothing differs there is nothing to explain, and no second pass.
    if marked.rows.count() + gathered.rows[0] + gathered.rows[1] + pairs.tally.rows.changed > 0 {
        marked.rows.add(cleared_witnesses);
    }
    Ok(screening)
}

/// What the threads left.
struct Read {
    numbering: Numbering,
    partitions: Vec<Partition>,
    ledger: Vec<Page>,
    candidates: Candidates,
    gathered: Gathered,
    counted: Entries,
}

fn read(job: Job<'_>, exports: bool) -> Result<Read> {
    let mut gathered = Gathered::new(job.scratch);
    let pass = Pass {
        job,
        window: Window::new(job.scratch, !job.plan.key.is_empty()),
        gathered: &gathered,
        candidates: Candidates::default(),
        exports,
        counts_keys: false.into(),
        next_row: 0.into(),
        pairs: 0.into(),
        strays: 0.into(),
    };
    let (new_reader, as_records) = (|| Reader::new(&pass), job.suits_records());
    let mut readers = job
        .scan_steered("reading", &pass.window, new_reader, |reader, piece| reader.read(piece, as_records))?;
    let waiting = pass.window.close();
    let threads = job.scratch.threads().min(waiting.len());
    readers.extend(for_each(threads, vec![waiting.iter().map(Ok)], new_reader, |reader, _, stretch| {
        reader.evict(stretch)
    })?);

    let mut partitions: Vec<_> = (0..PARTITIONS).map(|_| Partition::default()).collect();
    let (mut numbering, mut ledger, mut gatherers) = (Numbering::default(), Vec::new(), Vec::new());
    let mut counted = Entries::new();
    for mut reader in readers {
        counted.add(reader.counter)?;
        let blocks = reader.loose.finish()?.into_iter().zip(reader.walked.finish()?);
        for (partition, (loose, walked)) in partitions.iter_mut().zip(blocks) {
            partition.loose.extend(loose);
            partition.walked.extend(walked);
        }
        numbering.iter_mut().zip(&mut reader.numbering).for_each(|(all, more)| all.append(more));
        ledger.append(&mut reader.ledger);
        gatherers.push(reader.gatherer);
    }
    let (counts, candidates) = (gathered.flush(gatherers)?, pass.candidates);
    gathered.count(counts);
    Ok(Read { numbering, partitions, ledger, candidates, gathered, counted })
}

/// Also returns about how many rows have a key that repeats.
fn match_partitions(
    job: Job<'_>,
    partitions: Vec<Partition>,
    rows: u64,
    rank_limit: u64,
) -> Result<(Matched, u64)> {
    let (matched, control) = (Matched::new(rows), job.scratch.control());
    let size = |partition: &Partition| {
        partition.loose.iter().chain(&partition.walked).map(|block| block.size() as u64).sum::<u64>()
    };
    control.begin("matching", partitions.iter().map(size).sum());
    let (keyed, witness_hashes) = (!job.plan.key.is_empty(), rank_limit >> (32 - SHORT_HASH_BITS));
    let matchers = for_each(
        job.scratch.threads(),
        vec![partitions.into_iter().map(Ok)],
        || Matcher::new(&matched, keyed, job.scratch.thread_budget(), witness_hashes),
        |matcher, _, partition| {
            control.check()?;
            control.advance(size(&partition));
            matcher.run(&partition)
        },
    )?;
    let repeating = matchers.iter().map(|matcher| matcher.repeating).sum::<u64>();
    Ok((matched, if keyed { repeating } else { 0 }))
}
