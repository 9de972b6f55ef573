//! The words of a column's latest dictionary, which all batches of a row group share.

use std::sync::Arc;

use super::words::{NULL, Words};
use crate::data::{Cells, Coded, Dictionary};

/// It must always be asked for one column and one purpose.
#[derive(Default)]
pub(super) struct Known {
    dictionary: Option<Arc<Dictionary>>,
    words: Vec<u128>,
    /// These two are empty until they are wanted.
    halves: Vec<i64>,
    /// By code.
    misfits: Vec<(usize, u128)>,
}

impl Known {
    /// The word of each code.
    pub(super) fn words(&mut self, words: Words<'_>, Coded { dictionary, .. }: &Coded) -> &[u128] {
        if !self.dictionary.as_ref().is_some_and(|known| Arc::ptr_eq(known, dictionary)) {
            self.words.resize(dictionary.count, NULL);
            words.fill(&dictionary.cells, &mut self.words);
            self.dictionary = Some(Arc::clone(dictionary));
            self.halves.clear();
            self.misfits.clear();
        }
        &self.words
    }

    /// As [`Words::fill`].
    pub(super) fn fill(&mut self, words: Words<'_>, cells: &Cells, out: &mut [u128]) {
        match cells {
            Cells::Coded(coded) => coded.look_up(self.words(words, coded), out),
            _ => words.fill(cells, out),
        }
    }

    /// As [`Words::narrow`].
    pub(super) fn narrow<'c>(
        &mut self,
        words: Words<'_>,
        cells: &'c Cells,
        (out, spare): (&'c mut Vec<i64>, &mut [u128]),
        mut misfit: impl FnMut(usize, u128),
    ) -> &'c [i64] {
        let Cells::Coded(coded) = cells else { return words.narrow(cells, (out, spare), misfit) };
        self.words(words, coded);
        if self.halves.is_empty() {
            words.integers(&self.words, &mut self.halves, |code, word| self.misfits.push((code, word)));
        }
        out.resize(coded.codes.len(), 0);
        coded.look_up(&self.halves, out);
        if self.misfits.first().is_some_and(|&(first, _)| coded.reaches(first)) {
            for (row, &code) in coded.codes.iter().enumerate().filter(|(row, _)| out[*row] == 0) {
                let found = self.misfits.binary_search_by_key(&usize::from(code), |&(code, _)| code);
                found.into_iter().for_each(|at| misfit(row, self.misfits[at].1));
            }
        }
        out
    }
}
