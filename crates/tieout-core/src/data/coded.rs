//! Cells that are places in a dictionary, so that work on a value is done once for all its rows.

use std::sync::Arc;

use arrow_array::{ArrowPrimitiveType, PrimitiveArray};
use arrow_buffer::ScalarBuffer;

use super::Cells;

#[derive(Debug, Clone)]
pub struct Coded {
    /// Each is less than the dictionary's `count`.
    pub codes: ScalarBuffer<u16>,
    pub dictionary: Arc<Dictionary>,
}

/// It may hold NULL, and a value more than once.
#[derive(Debug)]
pub struct Dictionary {
    pub cells: Cells,
    pub count: usize,
    /// How many rows share it.
    pub rows: usize,
}

impl Coded {
    pub(super) fn size(&self) -> usize {
        let Dictionary { cells, rows, .. } = &*self.dictionary;
        self.codes.len() * (size_of::<u16>() + cells.size().div_ceil((*rows).max(1)))
    }

    /// Sets each of `out` to what `table` has for its row's code.
    #[inline]
    pub(crate) fn look_up<T: Copy>(&self, table: &[T], out: &mut [T]) {
        out.iter_mut().zip(&*self.codes).for_each(|(out, &code)| *out = table[usize::from(code)]);
    }

    /// The same cells written out, if they are whole numbers, decimals or dates.
    pub(crate) fn as_numbers(&self) -> Option<Cells> {
        match &self.dictionary.cells {
            Cells::Scaled { digits, scale } => {
                Some(Cells::Scaled { digits: self.take(digits), scale: *scale })
            }
            Cells::Date(days) => Some(Cells::Date(self.take(days))),
            _ => None,
        }
    }

    fn take<T: ArrowPrimitiveType>(&self, all: &PrimitiveArray<T>) -> PrimitiveArray<T> {
        let mut values = vec![T::Native::default(); self.codes.len()];
        self.look_up(all.values(), &mut values);
        let nulls = arrow_array::Array::nulls(all)
            .filter(|nulls| (!nulls.inner()).set_indices().next().is_some_and(|first| self.reaches(first)));
        let nulls = nulls.map(|nulls| self.codes.iter().map(|&code| nulls.is_valid(code.into())).collect());
        PrimitiveArray::new(values.into(), nulls)
    }

    /// Whether any row has this code or a higher one. NULL, which comes last, is seldom used.
    pub(crate) fn reaches(&self, code: usize) -> bool {
        u16::try_from(code).is_ok_and(|code| self.codes.iter().fold(false, |any, &own| any | (own >= code)))
    }
}
