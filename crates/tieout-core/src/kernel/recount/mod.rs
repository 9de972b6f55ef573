//! For tables in which many keys repeat. Keys are counted by a hash of 104 bits, and each row that
//! has as many exact copies on the other side is cleared. Only the rest are sorted whole.

mod census;
mod entries;

pub(super) use entries::{Counter, Entries};

use super::fingerprint::Hasher;
use super::hashed::Hashed;
use super::marks::Marks;
use super::scan::Job;
use super::screen::Screening;
use crate::Result;
use crate::parallel::for_each;
use census::{Books, Census};
use entries::for_sorted;

/// Counting is worth its cost if more than one row in this many has a key that repeats.
pub(super) const ROWS_PER_REPEAT: u64 = 16;

/// Whether the rest of a table with this batch had better be counted at once.
pub(super) fn repeats_often(batch: &Hashed) -> bool {
    let keys = batch.all().filter(|&row| !batch.has_null_key(row)).map(|row| batch.key_hashes[row as usize]);
    let mut keys: Vec<_> = keys.collect();
    keys.sort_unstable();
    let repeats = keys.windows(2).filter(|keys| keys[0] == keys[1]).count();
    repeats as u64 * ROWS_PER_REPEAT > 2 * batch.key_hashes.len() as u64
}

/// Counts the marked rows together with those in `entries`, and leaves marked what it cannot clear.
///
/// Between them they must have all rows of a key or none.
pub(super) fn recount(
    job: Job<'_>,
    screening: &mut Screening,
    mut entries: Entries,
    rank_limit: u64,
) -> Result<()> {
    let marked = &mut screening.marked;
    if marked.rows.count() > 0 {
        let new_state = || (Hasher::new(job.plan), Counter::new(job.plan, job.scratch));
        let step = "counting repeated keys";
        let states =
            job.scan_marked(step, marked, false, new_state, |(hasher, counter), side, rows, numbers| {
                let batch = hasher.hash_keys(side, rows, 0);
                counter.add(hasher, &batch, |row| numbers[row])
            })?;
        states.into_iter().try_for_each(|(_, counter)| entries.add(counter))?;
    }
    entries.rows.into_iter().for_each(|rows| marked.rows.set_all(rows));

    let duplicates = Marks::new(screening.rows.iter().sum());
    let books = Books {
        marks: &marked.rows,
        duplicates: &duplicates,
        witnesses: &screening.cleared_witnesses,
        rank_limit,
        most_rows: job.scratch.thread_budget().max(1 << 10) / size_of::<u64>(),
    };
    // The largest first, since one key can make a partition take as long as all the others.
    entries.partitions.sort_by_key(|blocks| std::cmp::Reverse(blocks.len()));
    let partitions = vec![entries.partitions.into_iter().map(Ok)];
    let censuses = for_each(
        job.scratch.threads(),
        partitions,
        || Census::new(books),
        |census, _, blocks| {
            job.scratch.control().check()?;
            for_sorted(blocks, job.scratch, |entry| census.add(entry)).map(|()| census.end_key())
        },
    )?;
    for census in censuses {
        screening.cleared_duplicates += census.cleared;
        screening.repeats.add(&census.repeats);
    }
    marked.duplicates = Some(duplicates);
    Ok(())
}
