//! Hashes a batch, a column at a time: a short hash of each row's key, and 128 bits of the row.
//!
//! The row hash is NH, the core of UMAC, taken twice with independent constants: the sum over
//! columns of `(low + k1) × (high + k2)` in 128 bits. Two given rows agree in one such sum for at
//! most one choice of constants in 2^64. The constants are fixed so that runs repeat exactly; the
//! hash therefore guards against chance, not against a file built to collide.
//!
//! Whole numbers, decimals and instants nearly always fit 64 bits, so two such columns share one
//! term as its `low` and `high`. A cell that does not fit is 0 there, and gets a term of its own.

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::hashed::{Hashed, Rows};
use super::known::Known;
use super::words::{NULL, Purpose, Words};
use crate::Side;
use crate::data::Batch;
use crate::plan::Plan;

/// Terms are summed this many at a time, so that the sums seldom leave the registers.
const GROUP: usize = 3;

type Constants = [u64; 4];
type Sums = [u128; 2];

/// One thread's buffers.
pub(super) struct Hasher<'a> {
    plan: &'a Plan,
    /// For each column: those of its word, and those of the term in which it is the low half.
    constants: Vec<[Constants; 2]>,
    /// For each column and purpose.
    known: Vec<[Known; 2]>,
    words: [Vec<u128>; GROUP],
    halves: [Vec<i64>; 2 * GROUP],
    /// The other half of an odd one out.
    zeros: Vec<i64>,
    sums: Vec<Sums>,
    hashes: Vec<u128>,
}

impl<'a> Hasher<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        let of_term = |term: u64| [0, 1, 2, 3].map(|part| xxh3_64(&(term * 4 + part).to_le_bytes()));
        let constants =
            (0..plan.columns.len() as u64).map(|column| [2 * column, 2 * column + 1].map(of_term));
        let (words, halves, zeros, sums, hashes) = Default::default();
        let known = plan.columns.iter().map(|_| Default::default()).collect();
        Self { plan, known, constants: constants.collect(), words, halves, zeros, sums, hashes }
    }

    /// Hashes the keys. Without a key, that leaves the rows' fingerprints in [`Hasher::last`].
    pub(super) fn hash_keys(&mut self, side: Side, rows: Rows, first_row: u64) -> Hashed {
        let (count, mut null_keys) = (rows.count(), Vec::new());
        if self.plan.key.is_empty() {
            let key_hashes = self.fingerprints(side, &rows).iter().map(|&hash| hash as u64).collect();
            return Hashed { side, rows, key_hashes, null_keys, first_row, fingerprints: Default::default() };
        }
        let (mut key_hashes, words) = (vec![0; count], &mut self.words[0]);
        words.resize(count, NULL);
        for (nth, &column) in self.plan.key.iter().enumerate() {
            let cells = match &rows {
                Rows::Cells(batch) => &batch.columns[column],
                Rows::Records(records) => &records.key()[nth],
            };
            let of_key = Words { column: &self.plan.columns[column], side, purpose: Purpose::Key };
            self.known[column][Purpose::Key as usize].fill(of_key, cells, words);
            let mut has_null = false;
            for (hash, &word) in key_hashes.iter_mut().zip(&*words) {
                *hash = mix(*hash, word);
                has_null |= word == NULL;
            }
            if has_null {
                null_keys.resize(count, false);
                null_keys.iter_mut().zip(&*words).for_each(|(null, &word)| *null |= word == NULL);
            }
        }
        Hashed { side, rows, key_hashes, null_keys, first_row, fingerprints: Default::default() }
    }

    /// Rows with equal fingerprints are equal, with nothing forgiven.
    pub(super) fn fingerprints(&mut self, side: Side, rows: &Rows) -> &[u128] {
        match rows {
            Rows::Cells(batch) => {
                self.hash_columns(side, batch, 0..batch.columns.len(), Purpose::Fingerprint)
            }
            Rows::Records(records) => {
                self.hashes.clear();
                self.hashes.extend((0..records.rows()).map(|row| xxh3_128(records.record(row))));
                &self.hashes
            }
        }
    }

    /// The 128-bit hashes that were taken last.
    pub(super) fn last(&self) -> &[u128] {
        &self.hashes
    }

    pub(super) fn hash_columns(
        &mut self,
        side: Side,
        batch: &Batch,
        columns: impl Iterator<Item = usize>,
        purpose: Purpose,
    ) -> &[u128] {
        reset(&mut self.sums, batch.rows, [0; 2]);
        let plan = self.plan;
        let words_of = |position: usize| Words { column: &plan.columns[position], side, purpose };
        let (narrow, wide): (Vec<_>, Vec<_>) = columns.partition(|&position| words_of(position).are_narrow());
        for group in narrow.chunks(2 * GROUP) {
            let mut halves = Vec::with_capacity(2 * GROUP);
            for (&position, buffer) in group.iter().zip(&mut self.halves) {
                let (sums, constants) = (&mut self.sums, &self.constants[position][0]);
                let misfit = |row: usize, word: u128| {
                    add_term(&mut sums[row], word as u64, (word >> 64) as u64, constants)
                };
                self.words[0].resize(batch.rows, NULL);
                halves.push(self.known[position][purpose as usize].narrow(
                    words_of(position),
                    &batch.columns[position],
                    (buffer, &mut self.words[0]),
                    misfit,
                ));
            }
            self.zeros.resize(self.zeros.len().max(batch.rows), 0);
            halves.push(&self.zeros);
            let term = |nth: usize| {
                let (low, high) = (&halves[2 * nth][..batch.rows], &halves[2 * nth + 1][..batch.rows]);
                (move |row: usize| (low[row] as u64, high[row] as u64), self.constants[group[2 * nth]][1])
            };
            add_terms(&mut self.sums[..batch.rows], group.len().div_ceil(2), term);
        }
        for group in wide.chunks(GROUP) {
            for (&position, words) in group.iter().zip(&mut self.words) {
                words.resize(batch.rows, NULL);
                self.known[position][purpose as usize].fill(
                    words_of(position),
                    &batch.columns[position],
                    words,
                );
            }
            let term = |nth: usize| {
                let words = &self.words[nth][..batch.rows];
                (
                    move |row: usize| (words[row] as u64, (words[row] >> 64) as u64),
                    self.constants[group[nth]][0],
                )
            };
            add_terms(&mut self.sums[..batch.rows], group.len(), term);
        }
        self.hashes.clear();
        self.hashes.extend(self.sums.iter().map(|sums| xxh3_128(sums.map(u128::to_le_bytes).as_flattened())));
        &self.hashes
    }
}

/// `term` gives each of up to [`GROUP`] terms: its two halves in a row, and its constants.
#[inline(always)]
fn add_terms<F: Fn(usize) -> (u64, u64)>(
    sums: &mut [Sums],
    count: usize,
    term: impl Fn(usize) -> (F, Constants),
) {
    #[inline(always)]
    fn add<F: Fn(usize) -> (u64, u64), const N: usize>(sums: &mut [Sums], terms: [(F, Constants); N]) {
        for (row, total) in sums.iter_mut().enumerate() {
            let mut sums = *total;
            for (halves, constants) in &terms {
                let (low, high) = halves(row);
                add_term(&mut sums, low, high, constants);
            }
            *total = sums;
        }
    }
    match count {
        1 => add(sums, [term(0)]),
        2 => add(sums, [term(0), term(1)]),
        _ => add(sums, [term(0), term(1), term(2)]),
    }
}

#[inline(always)]
fn add_term(sums: &mut Sums, low: u64, high: u64, k: &Constants) {
    let product = |k1, k2| u128::from(low.wrapping_add(k1)) * u128::from(high.wrapping_add(k2));
    *sums = [sums[0].wrapping_add(product(k[0], k[1])), sums[1].wrapping_add(product(k[2], k[3]))];
}

/// Adds a word to a hash of the words before it.
#[inline]
pub(crate) fn mix(hash: u64, word: u128) -> u64 {
    xxh3_64(&(word ^ u128::from(hash) << 64 ^ u128::from(hash.rotate_left(29))).to_le_bytes())
}

/// A key's place in every sample of rows. The lowest are taken.
#[inline]
pub(super) fn rank(key_hash: u64) -> u32 {
    (key_hash >> 32) as u32
}

fn reset<T: Clone>(buffer: &mut Vec<T>, rows: usize, value: T) {
    buffer.clear();
    buffer.resize(rows, value);
}
