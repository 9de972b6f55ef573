//! Hashes a batch, a column at a time: a short hash of each row's key, and 128 bits of the row.
//!
//! The row hash is NH, the core of UMAC, taken twice with independent constants: the sum over
//! columns of `(low + k1) × (high + k2)` in 128 bits. Two given rows agree in one such sum for at
//! most one choice of constants in 2^64. The constants are fixed so that runs repeat exactly; the
//! hash therefore guards against chance, not against a file built to collide.

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::words::{NULL, Purpose, Words};
use crate::Side;
use crate::data::Batch;
use crate::plan::Plan;

/// Columns are summed this many at a time, so that the sums seldom leave the registers.
const GROUP: usize = 4;

/// One thread's buffers. After [`Hasher::hash`], the public ones have an entry per row.
pub(super) struct Hasher<'a> {
    plan: &'a Plan,
    constants: Vec<[u64; 4]>,
    words: [Vec<u128>; GROUP],
    sums: Vec<[u128; 2]>,
    /// Equal keys have equal hashes. Without a key, the whole row is hashed.
    pub key_hashes: Vec<u64>,
    pub null_keys: Vec<bool>,
    pub fingerprints: Vec<u128>,
}

impl<'a> Hasher<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        let constants = (0..plan.columns.len().next_multiple_of(GROUP) as u64)
            .map(|column| [0, 1, 2, 3].map(|part| xxh3_64(&(column * 4 + part).to_le_bytes())));
        Self {
            plan,
            constants: constants.collect(),
            words: Default::default(),
            sums: Vec::new(),
            key_hashes: Vec::new(),
            null_keys: Vec::new(),
            fingerprints: Vec::new(),
        }
    }

    pub(super) fn hash(&mut self, side: Side, batch: &Batch) {
        self.hash_rows(side, batch);
        self.hash_keys(side, batch);
    }

    /// Fills `key_hashes` and `null_keys` alone.
    pub(super) fn hash_keys_only(&mut self, side: Side, batch: &Batch) {
        if self.plan.key.is_empty() {
            self.hash_rows(side, batch);
        }
        self.hash_keys(side, batch);
    }

    fn hash_rows(&mut self, side: Side, batch: &Batch) {
        reset(&mut self.sums, batch.rows, [0; 2]);
        for (group, constants) in self.constants.chunks_exact(GROUP).enumerate() {
            for (words, position) in self.words.iter_mut().zip(group * GROUP..) {
                match self.plan.columns.get(position) {
                    Some(column) => {
                        words.resize(batch.rows, NULL);
                        Words { column, side, purpose: Purpose::Fingerprint }
                            .fill(&batch.columns[position], words);
                    }
                    None => reset(words, batch.rows, NULL),
                }
            }
            let words = self.words.each_ref().map(|words| &words[..batch.rows]);
            for (row, sums) in self.sums[..batch.rows].iter_mut().enumerate() {
                let [mut first, mut second] = *sums;
                for (words, k) in words.iter().zip(&constants[..GROUP]) {
                    let (low, high) = (words[row] as u64, (words[row] >> 64) as u64);
                    let product =
                        |k1, k2| u128::from(low.wrapping_add(k1)) * u128::from(high.wrapping_add(k2));
                    (first, second) =
                        (first.wrapping_add(product(k[0], k[1])), second.wrapping_add(product(k[2], k[3])));
                }
                *sums = [first, second];
            }
        }
        self.fingerprints.clear();
        self.fingerprints
            .extend(self.sums.iter().map(|sums| xxh3_128(sums.map(u128::to_le_bytes).as_flattened())));
    }

    fn hash_keys(&mut self, side: Side, batch: &Batch) {
        reset(&mut self.null_keys, batch.rows, false);
        if self.plan.key.is_empty() {
            self.key_hashes.clear();
            return self.key_hashes.extend(self.fingerprints.iter().map(|&fingerprint| fingerprint as u64));
        }
        reset(&mut self.key_hashes, batch.rows, 0);
        let words = &mut self.words[0];
        words.resize(batch.rows, NULL);
        for &column in &self.plan.key {
            Words { column: &self.plan.columns[column], side, purpose: Purpose::Key }
                .fill(&batch.columns[column], words);
            for ((hash, null), &word) in self.key_hashes.iter_mut().zip(&mut self.null_keys).zip(&*words) {
                *hash = mix(*hash, word);
                *null |= word == NULL;
            }
        }
    }
}

/// Adds a word to a hash of the words before it.
#[inline]
pub(crate) fn mix(hash: u64, word: u128) -> u64 {
    xxh3_64(&(word ^ u128::from(hash) << 64 ^ u128::from(hash.rotate_left(29))).to_le_bytes())
}

fn reset<T: Clone>(buffer: &mut Vec<T>, rows: usize, value: T) {
    buffer.clear();
    buffer.resize(rows, value);
}
