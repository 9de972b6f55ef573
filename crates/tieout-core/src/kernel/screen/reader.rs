//! One thread of the first pass. Each row that it reads becomes half of a pair, a stray or loose.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::causes::Candidates;
use crate::kernel::fingerprint::{Hasher, mix};
use crate::kernel::gather::{Gathered, Gatherer};
use crate::kernel::hashed::Hashed;
use crate::kernel::partitions::{Kind, Loose, ROW_BITS, Stager, Walked, shorten};
use crate::kernel::recount::{Counter, repeats_often};
use crate::kernel::scan::{Job, Piece};
use crate::kernel::walk::{Comparer, Meeting, Page, Stretch, Window, align};
use crate::{Error, Result};

/// Sorting a row that may yet have an equal costs far more than its fingerprint, but can spare the
/// second pass. So there may be one such stray for this many pairs.
const PAIRS_PER_STRAY: u64 = 16;

/// What the threads share.
pub(super) struct Pass<'a> {
    pub job: Job<'a>,
    pub window: Window,
    pub gathered: &'a Gathered,
    pub candidates: Candidates,
    pub exports: bool,
    /// So many keys repeat that rows are only counted.
    pub counts_keys: AtomicBool,
    pub next_row: AtomicU64,
    pub pairs: AtomicU64,
    pub strays: AtomicU64,
}

/// For each side and part, the numbers that its batches' rows were given.
pub(super) type Numbering = [BTreeMap<usize, Vec<Range<u64>>>; 2];

pub(super) struct Reader<'a> {
    pass: &'a Pass<'a>,
    hasher: Hasher<'a>,
    comparer: Comparer<'a>,
    pub loose: Stager<'a, Loose>,
    pub walked: Stager<'a, Walked>,
    pub gatherer: Gatherer<'a>,
    pub counter: Counter<'a>,
    pub ledger: Vec<Page>,
    pub numbering: Numbering,
}

impl<'a> Reader<'a> {
    pub(super) fn new(pass: &'a Pass<'a>) -> Self {
        let Job { plan, scratch, .. } = pass.job;
        Self {
            pass,
            hasher: Hasher::new(plan),
            comparer: Comparer::new(plan, scratch, pass.exports),
            loose: Stager::new(scratch),
            walked: Stager::new(scratch),
            gatherer: pass.gathered.gatherer(plan),
            counter: Counter::new(plan, scratch),
            ledger: Vec::new(),
            numbering: Default::default(),
        }
    }

    pub(super) fn read(&mut self, piece: Piece<'_>, as_records: bool) -> Result<()> {
        let (side, part, mut numbers, mut size) = (piece.side, piece.index, Vec::new(), 0);
        piece.read_rows(None, as_records, |rows| {
            let count = rows.count() as u64;
            let first = self.pass.next_row.fetch_add(count, Relaxed);
            if first + count > 1 << ROW_BITS {
                return Err(Error::input("the two sides hold more than 34 billion rows")
                    .help("compare them a part at a time"));
            }
            numbers.push(first..first + count);
            let batch = self.hasher.hash_keys(side, rows, first);
            let plan = self.pass.job.plan;
            if first == 0 && !plan.key.is_empty() && plan.suits_fingerprints() && repeats_often(&batch) {
                self.pass.counts_keys.store(true, Relaxed);
                self.pass.window.close();
            }
            if self.pass.counts_keys.load(Relaxed) {
                self.counter.rows.push(first..first + count);
                return self.counter.add(&mut self.hasher, &batch, |row| first + row as u64);
            }
            if !self.pass.window.is_open() {
                return self.leave_loose(&batch, batch.all());
            }
            let stretch = Stretch::whole(Arc::new(batch));
            size += stretch.size();
            self.walk(stretch)?;
            self.pass.window.keep_pace(side, self.pass.job.scratch.control())
        })?;
        self.pass.window.note_part(side, size);
        self.numbering[side.index()].insert(part, numbers);
        Ok(())
    }

    /// Walks the stretch beside whichever of the other side's have its keys, and leaves the rest waiting.
    fn walk(&mut self, stretch: Stretch) -> Result<()> {
        let mut unwalked = vec![stretch];
        while let Some(stretch) = unwalked.pop() {
            match self.pass.window.offer(stretch) {
                Meeting::Met(stretches, at) => unwalked.extend(self.walk_together(&stretches, at)?),
                Meeting::Evicted(stretches) => {
                    stretches.iter().try_for_each(|stretch| self.evict(stretch))?
                }
            }
        }
        Ok(())
    }

    /// Returns what lies before and after the rows that lined up.
    fn walk_together(&mut self, stretches: &[Stretch; 2], at: [usize; 2]) -> Result<Vec<Stretch>> {
        let batches = stretches.each_ref().map(|stretch| &*stretch.batch);
        let aligned = align(
            batches.map(|batch| &batch.key_hashes[..]),
            stretches.each_ref().map(|stretch| stretch.rows.clone()),
            at,
        );
        let pairs = aligned.runs.iter().map(|run| u64::from(run.length)).sum();
        self.pass.window.note_pairs(pairs);
        let pairs_so_far = self.pass.pairs.fetch_add(pairs, Relaxed) + pairs;

        let compared = self.comparer.compare(batches, &aligned.runs)?;
        let (a, walked) = (batches[0], &mut self.walked);
        compared.for_pairs(&aligned.runs, |row, kind| {
            let key_hash = a.key_hashes[row as usize];
            walked.push(key_hash, Walked { key_hash, kind, row: a.first_row + u64::from(row) })
        })?;
        compared.nominate_witnesses(batches, &aligned.runs, &self.pass.candidates, pairs_so_far);
        for (side, batch) in batches.into_iter().enumerate() {
            self.leave_stray(batch, &compared.strays(side))?;
            self.leave_unpaired(batch, &aligned.unpaired[side])?;
        }
        self.ledger.push(compared.page);
        Ok(stretches.iter().zip(aligned.covered).flat_map(|(stretch, rows)| stretch.outside(rows)).collect())
    }

    pub(super) fn evict(&mut self, stretch: &Stretch) -> Result<()> {
        let rows: Vec<_> = (stretch.rows.start as u32..stretch.rows.end as u32).collect();
        self.leave_unpaired(&stretch.batch, &rows)
    }

    fn leave_unpaired(&mut self, batch: &Hashed, rows: &[u32]) -> Result<()> {
        let allowed = self.pass.pairs.load(Relaxed) / PAIRS_PER_STRAY;
        let more = |strays| Some(strays + rows.len() as u64).filter(|&strays| strays <= allowed);
        if rows.is_empty() || self.pass.strays.fetch_update(Relaxed, Relaxed, more).is_ok() {
            return self.leave_stray(batch, rows);
        }
        self.leave_loose(batch, rows.iter().copied())
    }

    fn leave_stray(&mut self, batch: &Hashed, rows: &[u32]) -> Result<()> {
        for &row in rows {
            let number = batch.first_row + u64::from(row);
            // Rows with a NULL key repeat no key, and would otherwise crowd one partition.
            let key_hash =
                if batch.has_null_key(row) { mix(0, number.into()) } else { batch.key_hashes[row as usize] };
            self.walked.push(key_hash, Walked { key_hash, kind: Kind::Stray, row: number })?;
        }
        self.gatherer.add(batch, rows, || false)
    }

    fn leave_loose(&mut self, batch: &Hashed, rows: impl ExactSizeIterator<Item = u32>) -> Result<()> {
        let (plan, side) = (self.pass.job.plan, batch.side.index());
        if !plan.suits_fingerprints() {
            return self.leave_stray(batch, &rows.collect::<Vec<_>>());
        }
        let fingerprints = match plan.key.is_empty() {
            true => self.hasher.last(),
            false if rows.len() == batch.key_hashes.len() => {
                self.hasher.fingerprints(batch.side, &batch.rows)
            }
            false => {
                batch.fingerprints.get_or_init(|| self.hasher.fingerprints(batch.side, &batch.rows).into())
            }
        };
        for row in rows {
            let key_hash = batch.key_hashes[row as usize];
            // Rows with a NULL key are counted apart, so they must never be cleared.
            let apart = if batch.has_null_key(row) { side as u128 } else { 0 };
            let (fingerprint, row) = (fingerprints[row as usize] ^ apart, batch.first_row + u64::from(row));
            self.loose.push(key_hash, Loose { fingerprint, short_hash: shorten(key_hash), side, row })?;
        }
        Ok(())
    }
}
