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

/// One thread's buffers. After [`Hasher::hash`], the public ones have an entry per row.
pub(super) struct Hasher<'a> {
    plan: &'a Plan,
    constants: Vec<[u64; 4]>,
    words: Vec<u128>,
    sums: Vec<[u128; 2]>,
    /// Equal keys have equal hashes. Without a key, the whole row is hashed.
    pub key_hashes: Vec<u64>,
    pub null_keys: Vec<bool>,
    pub fingerprints: Vec<u128>,
}

impl<'a> Hasher<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        let constants = (0..plan.columns.len() as u64)
            .map(|column| [0, 1, 2, 3].map(|part| xxh3_64(&(column * 4 + part).to_le_bytes())));
        Self {
            plan,
            constants: constants.collect(),
            words: Vec::new(),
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
        self.words.resize(batch.rows, NULL);
        for ((column, cells), k) in self.plan.columns.iter().zip(&batch.columns).zip(&self.constants) {
            Words { column, side, purpose: Purpose::Fingerprint }.fill(cells, &mut self.words);
            for (sums, &word) in self.sums.iter_mut().zip(&self.words) {
                let product = |k1: u64, k2: u64| {
                    u128::from((word as u64).wrapping_add(k1))
                        * u128::from(((word >> 64) as u64).wrapping_add(k2))
                };
                *sums =
                    [sums[0].wrapping_add(product(k[0], k[1])), sums[1].wrapping_add(product(k[2], k[3]))];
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
        self.words.resize(batch.rows, NULL);
        for &column in &self.plan.key {
            Words { column: &self.plan.columns[column], side, purpose: Purpose::Key }
                .fill(&batch.columns[column], &mut self.words);
            for ((hash, null), &word) in self.key_hashes.iter_mut().zip(&mut self.null_keys).zip(&self.words)
            {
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
