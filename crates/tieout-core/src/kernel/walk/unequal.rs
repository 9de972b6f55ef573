//! Finds the pairs whose cells in one column are not plainly the same, a whole buffer at a time.
//!
//! It may name a pair that is the same after all. It never misses one that is not.

use arrow_array::types::ByteViewType;
use arrow_array::{Array, GenericByteViewArray};
use arrow_buffer::Buffer;

use super::align::Run;
use crate::Side;
use crate::data::{Batch, Cells};
use crate::kernel::known::Known;
use crate::kernel::views::{self, long_text};
use crate::kernel::words::{NULL, Purpose, Words};
use crate::plan::PlannedColumn;

/// Values are compared this many at a time before any is looked at alone.
const STRIDE: usize = 32;
/// Longer texts gain nothing from being compared together.
const LONGEST_SPAN: u64 = 8 << 10;
const INLINE_BYTES: u32 = views::INLINE_BYTES as u32;

#[derive(Default)]
pub(super) struct Finder {
    /// For each column and side.
    known: Vec<[Known; 2]>,
    words: [Vec<u128>; 2],
    /// In the order of the runs.
    found: Vec<[u32; 2]>,
}

impl Finder {
    pub(super) fn unequal(
        &mut self,
        (position, column): (usize, &PlannedColumn),
        batches: [&Batch; 2],
        runs: &[Run],
    ) -> &[[u32; 2]] {
        let (cells, is_alike) =
            (batches.map(|batch| &batch.columns[position]), column.rule.reads_sides_alike());
        self.found.clear();
        if is_alike && by_buffers(cells, runs, &mut self.found).is_some() {
            return &self.found;
        }
        if column.textual && !is_alike {
            self.found.extend(runs.iter().flat_map(|run| run.pairs()));
            return &self.found;
        }
        self.known.resize_with(self.known.len().max(position + 1), Default::default);
        let words_of = |side| Words { column, side, purpose: Purpose::Fingerprint };
        if let ([Cells::Coded(a), Cells::Coded(b)], [in_a, in_b]) = (cells, &mut self.known[position]) {
            let (in_a, in_b) = (in_a.words(words_of(Side::A), a), in_b.words(words_of(Side::B), b));
            let differ = |x: u16, y: u16| in_a[usize::from(x)] != in_b[usize::from(y)];
            for run in runs {
                by_values([&a.codes[run.rows(0)], &b.codes[run.rows(1)]], *run, differ, &mut self.found);
            }
            return &self.found;
        }
        // Only the rows that the runs span, since a batch may meet several of the other side's.
        let mut offsets = [0; 2];
        for side in Side::BOTH {
            let at = side.index();
            let spans = || runs.iter().map(|run| run.rows(at));
            let rows = spans().map(|rows| rows.start).min().unwrap_or(0)
                ..spans().map(|rows| rows.end).max().unwrap_or(0);
            let (cells, rows) = match cells[at].slice(rows.clone()) {
                Some(slice) => (std::borrow::Cow::Owned(slice), rows),
                None => (std::borrow::Cow::Borrowed(cells[at]), 0..batches[at].rows),
            };
            self.words[at].resize(rows.len(), NULL);
            self.known[position][at].fill(words_of(side), &cells, &mut self.words[at]);
            offsets[at] = rows.start;
        }
        for run in runs {
            let words = [0, 1]
                .map(|side| &self.words[side][run.rows(side).start - offsets[side]..][..run.length as usize]);
            by_values(words, *run, |x, y| x != y, &mut self.found);
        }
        &self.found
    }
}

/// `None` unless both sides have one layout.
fn by_buffers(cells: [&Cells; 2], runs: &[Run], found: &mut Vec<[u32; 2]>) -> Option<()> {
    use Cells::*;
    fn values<T: Copy>(
        all: [&[T]; 2],
        runs: &[Run],
        differ: impl Fn(T, T) -> bool + Copy,
        found: &mut Vec<[u32; 2]>,
    ) {
        for run in runs {
            by_values([0, 1].map(|side| &all[side][run.rows(side)]), *run, differ, found);
        }
    }
    let mut integers = |a: &'_ arrow_array::Int64Array, b: &'_ arrow_array::Int64Array| {
        values([a.values(), b.values()], runs, |x, y| x != y, found);
    };
    let arrays: [&dyn Array; 2] = match cells {
        [Null, Null] => return Some(()),
        [Scaled { digits: a, scale }, Scaled { digits: b, scale: other }] if scale == other => {
            integers(a, b);
            [a, b]
        }
        [Timestamp { ticks: a, zoned }, Timestamp { ticks: b, zoned: other }]
            if zoned == other && a.nanos_each == b.nanos_each =>
        {
            integers(&a.counts, &b.counts);
            [&a.counts, &b.counts]
        }
        [Time(a), Time(b)] | [Duration(a), Duration(b)] if a.nanos_each == b.nanos_each => {
            integers(&a.counts, &b.counts);
            [&a.counts, &b.counts]
        }
        [Decimal(a), Decimal(b)] if a.scale() == b.scale() => {
            values([a.values(), b.values()], runs, |x, y| x != y, found);
            [a, b]
        }
        [Date(a), Date(b)] => {
            values([a.values(), b.values()], runs, |x, y| x != y, found);
            [a, b]
        }
        [Float(a), Float(b)] => {
            values([a.values(), b.values()], runs, |x: f32, y| x.to_bits() != y.to_bits(), found);
            [a, b]
        }
        [Double(a), Double(b)] => {
            values([a.values(), b.values()], runs, |x: f64, y| x.to_bits() != y.to_bits(), found);
            [a, b]
        }
        [Boolean(a), Boolean(b)] => {
            found.extend(pairs(runs).filter(|&[x, y]| a.value(x as usize) != b.value(y as usize)));
            [a, b]
        }
        [Text(a), Text(b)] | [Fields(a), Fields(b)] => {
            by_views([a, b], runs, found);
            [a, b]
        }
        [Bytes(a), Bytes(b)] => {
            by_views([a, b], runs, found);
            [a, b]
        }
        [Encoded(a), Encoded(b)] => {
            found.extend(pairs(runs).filter(|&[x, y]| a.bytes(x as usize) != b.bytes(y as usize)));
            return Some(());
        }
        _ => return None,
    };
    add_lone_nulls(arrays, runs, found);
    Some(())
}

fn pairs(runs: &[Run]) -> impl Iterator<Item = [u32; 2]> {
    runs.iter().flat_map(|run| run.pairs())
}

#[inline]
fn by_values<T: Copy>([a, b]: [&[T]; 2], run: Run, differ: impl Fn(T, T) -> bool, found: &mut Vec<[u32; 2]>) {
    for (stride, (a, b)) in a.chunks(STRIDE).zip(b.chunks(STRIDE)).enumerate() {
        if a.iter().zip(b).fold(false, |any, (&x, &y)| any | differ(x, y)) {
            let steps = (0..a.len()).filter(|&step| differ(a[step], b[step]));
            found.extend(steps.map(|step| run.starts.map(|start| start + (stride * STRIDE + step) as u32)));
        }
    }
}

fn by_views<T: ByteViewType>(arrays: [&GenericByteViewArray<T>; 2], runs: &[Run], found: &mut Vec<[u32; 2]>) {
    let buffers = arrays.map(|array| &array.data_buffers()[..]);
    let long = |side: usize, view: u128| long_text(view, buffers[side]);
    let differ = |x: u128, y: u128| match x as u32 {
        ..=INLINE_BYTES => x != y,
        _ => x as u64 != y as u64 || long(0, x).is_none_or(|x| Some(x) != long(1, y)),
    };
    for run in runs {
        let [a, b] = [0, 1].map(|side| &arrays[side].views()[run.rows(side)]);
        for (stride, (a, b)) in a.chunks(STRIDE).zip(b.chunks(STRIDE)).enumerate() {
            if !lie_alike([a, b], buffers) {
                let steps = (0..a.len()).filter(|&step| differ(a[step], b[step]));
                found.extend(
                    steps.map(|step| run.starts.map(|start| start + (stride * STRIDE + step) as u32)),
                );
            }
        }
    }
}

/// Whether the short texts are equal, and the long ones lie at the same places in two equal spans of bytes.
#[inline]
fn lie_alike([a, b]: [&[u128]; 2], buffers: [&[Buffer]; 2]) -> bool {
    let is_long = |view: &u128| *view as u32 > INLINE_BYTES;
    let Some(first) = a.iter().position(is_long) else { return a == b };
    let last = a.iter().rposition(is_long).unwrap_or(first);
    // A buffer and a start, in an order that makes neighbours of neighbours.
    let place = |view: u128| ((view >> 64) as u64).rotate_left(32);
    let origins = [place(a[first]), place(b[first])];
    let length = place(a[last]).wrapping_sub(origins[0]).wrapping_add((a[last] as u32).into());
    let is_alike = |(&x, &y): (&u128, &u128)| {
        let from = place(x).wrapping_sub(origins[0]);
        let is_within = (from <= length) & (u64::from(x as u32) <= length.wrapping_sub(from));
        let is_in_place = is_within & (from == place(y).wrapping_sub(origins[1]));
        (x as u64 == y as u64) & if is_long(&x) { is_in_place } else { x == y }
    };
    let span = |side: usize| {
        let buffer = buffers[side].get((origins[side] >> 32) as usize)?;
        buffer.get(origins[side] as u32 as usize..)?.get(..length as usize)
    };
    length <= LONGEST_SPAN
        && a.iter().zip(b).fold(true, |all, pair| all & is_alike(pair))
        && span(0).is_some_and(|bytes| Some(bytes) == span(1))
}

/// Adds the pairs of which just one is NULL, whatever value lies under it.
fn add_lone_nulls(arrays: [&dyn Array; 2], runs: &[Run], found: &mut Vec<[u32; 2]>) {
    let nulls = arrays.map(|array| array.nulls().filter(|nulls| nulls.null_count() > 0));
    if nulls.iter().all(Option::is_none) {
        return;
    }
    let is_null = |side: usize, row: u32| nulls[side].is_some_and(|nulls| nulls.is_null(row as usize));
    found.retain(|&[x, y]| !is_null(0, x) && !is_null(1, y));
    let of_values = found.len();
    for run in runs {
        let valid =
            [0, 1].map(|side| Some(nulls[side]?.inner().slice(run.rows(side).start, run.length as usize)));
        if valid[0].is_none() || valid[0] != valid[1] {
            found.extend(run.pairs().filter(|&[x, y]| is_null(0, x) != is_null(1, y)));
        }
    }
    if found.len() > of_values {
        found.sort();
    }
}

#[test]
fn texts_are_found_unequal_wherever_they_lie() {
    use arrow_array::{StringArray, StringViewArray, UInt32Array};
    for seed in 0..3000 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut a: Vec<_> =
            (0..rng.usize(1..80)).map(|_| "x".repeat([0, 12, 13, 30][rng.usize(..4)])).collect();
        a.iter_mut().filter(|text| text.len() == 30).for_each(|text| text.push(rng.char('y'..='z')));
        let (mut b, row) = (a.clone(), rng.usize(..a.len()));
        if let Some(last) = b[row].pop() {
            b[row].extend([Some(last), Some('!'), None][rng.usize(..3)]);
        }
        // The views are in another order than the bytes, and not always in the same one on both sides.
        let mut order: Vec<_> = (0..a.len() as u32).collect();
        let arrays = [a, b].map(|texts| {
            order.swap(rng.usize(..texts.len()), if rng.bool() { row } else { rng.usize(..texts.len()) });
            let order = if seed % 2 == 0 { order.clone() } else { (0..texts.len() as u32).rev().collect() };
            let order = if seed % 3 == 0 { (0..texts.len() as u32).collect() } else { order };
            let views = StringViewArray::from(&StringArray::from(texts));
            arrow_select::take::take(&views, &UInt32Array::from(order), None).unwrap()
        });
        let [a, b] = arrays.each_ref().map(arrow_array::cast::AsArray::as_string_view);
        let (run, mut found) = (Run { starts: [0, 0], length: a.len() as u32 }, Vec::new());
        by_views([a, b], &[run], &mut found);
        let unequal = run.pairs().filter(|&[x, y]| a.value(x as usize) != b.value(y as usize));
        assert_eq!(found, unequal.collect::<Vec<_>>(), "seed {seed}");
    }
}
