//! One column's running totals.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::BuildHasherDefault;

use arrow_array::{Array, Int64Array};

use super::frequencies::{Frequencies, Prehashed};
use super::moments::Moments;
use super::small::SmallCounts;
use crate::Side;
use crate::data::{Cells, Column};
use crate::equality::{BOOLEAN_WORDS, Rule, TextAs, trim};
use crate::kernel::{Purpose, Words, mix};
use crate::plan::PlannedColumn;
use crate::sample::Sample;
use crate::spelling::Evidence;
use crate::value::time::DAY;
use crate::value::{Cell, Number, Value};

/// Longer texts are kept by their start.
pub(super) const KEPT_BYTES: usize = 120;
/// About 180 years.
const MOST_DAYS: usize = 1 << 16;
/// Small numbers are counted in an array of this many times the sample's size.
const SMALL_PER_SAMPLED: usize = 32;

/// Cells by what they turned out to be.
#[derive(Debug, Clone, Default)]
pub(crate) struct Counts {
    pub rows: u64,
    pub nulls: u64,
    pub texts: u64,
    pub empty: u64,
    /// Texts of digits alone, such as `02134`.
    pub codes: u64,
    pub numbers: u64,
    pub has_fractions: bool,
    pub zeros: u64,
    pub instants: u64,
    pub with_time: u64,
    pub booleans: u64,
    /// Cells stored as text, whatever they were read as, and their characters.
    pub written: u64,
    pub characters: u64,
    pub without_digits: u64,
    /// Cells that were trimmed, respelled or taken for NULL.
    pub altered: u64,
}

pub(super) struct Tally {
    pub column: Column,
    pub planned: PlannedColumn,
    pub side: Side,
    /// Gives two cells one word only if they are stored alike.
    as_stored: PlannedColumn,
    pub counts: Counts,
    pub moments: Moments,
    /// The lowest and highest finite number, each with its nearest float.
    pub numbers: Option<[(f64, Number); 2]>,
    pub instants: Option<[i128; 2]>,
    /// Rows by day since 1970, while the days are not too many.
    pub days: HashMap<u64, u64, BuildHasherDefault<Prehashed>>,
    pub frequencies: Frequencies,
    pub sample: Sample,
    pub evidence: Evidence,
    /// The longest short text with a digit, which shows the most of how numbers are written.
    pub example: Option<String>,
    /// A bit for each pair of [`BOOLEAN_WORDS`] that every text so far belongs to.
    pub boolean_words: u8,
    /// Numbers in the column's scale, or days, that are not yet in any of the above.
    small: SmallCounts,
    /// A batch hardly repeated itself, so looking for repeats does not pay.
    is_prose: bool,
    words: Vec<u128>,
    slots: Vec<u32>,
}

impl Tally {
    pub(super) fn new(column: &Column, planned: &PlannedColumn, side: Side, capacity: usize) -> Self {
        let planned = PlannedColumn { rule: planned.value_rule.clone(), ..planned.clone() };
        let rule = Rule { binary: true, null_numbers: Vec::new(), ..planned.rule.clone() };
        Self {
            column: column.clone(),
            as_stored: PlannedColumn { rule, textual: true, both_typed: true, ..planned.clone() },
            planned,
            side,
            counts: Counts::default(),
            moments: Moments::default(),
            numbers: None,
            instants: None,
            days: HashMap::default(),
            frequencies: Frequencies::new(capacity),
            sample: Sample::new(capacity, usize::MAX),
            evidence: Evidence::default(),
            example: None,
            boolean_words: u8::MAX,
            small: SmallCounts::new(capacity * SMALL_PER_SAMPLED),
            is_prose: false,
            words: Vec::new(),
            slots: Vec::new(),
        }
    }

    /// Adds the first of a batch's `rows`, as many as there are `ranks`.
    pub(super) fn add(&mut self, cells: &Cells, rows: usize, ranks: &[u64]) {
        if let Cells::Coded(coded) = cells
            && let Some(numbers) = coded.as_numbers()
        {
            return self.add(&numbers, rows, ranks);
        }
        self.counts.rows += ranks.len() as u64;
        let (rule, wanted) = (&self.planned.rule, ranks.len());
        match cells {
            Cells::Scaled { digits, scale: scale @ 0..=18 }
                if matches!(rule.text_as, TextAs::Number(_)) && rule.null_numbers.is_empty() =>
            {
                let digits = match digits.null_count() {
                    0 => Cow::Borrowed(&digits.values()[..wanted]),
                    _ => digits.iter().take(wanted).flatten().collect(),
                };
                self.counts.nulls += (wanted - digits.len()) as u64;
                if *scale as u8 != self.planned.scale || !self.small.add(&digits) {
                    self.add_scaled(&digits, *scale);
                }
            }
            Cells::Date(days) if rule.text_as == TextAs::Instant => {
                let days: Vec<_> = match days.null_count() {
                    0 => days.values()[..wanted].iter().map(|&day| day.into()).collect(),
                    _ => days.iter().take(wanted).flatten().map(i64::from).collect(),
                };
                match self.small.add(&days) {
                    true => self.counts.nulls += (wanted - days.len()) as u64,
                    false => self.add_any(cells, rows, wanted),
                }
            }
            _ => self.add_any(cells, rows, wanted),
        }
        let cutoff = self.sample.cutoff().unwrap_or(u64::MAX);
        for (row, &rank) in ranks.iter().enumerate().filter(|(_, rank)| **rank <= cutoff) {
            self.offer(rank, cells.get(row));
        }
    }

    fn add_any(&mut self, cells: &Cells, rows: usize, wanted: usize) {
        // Only text may go ungrouped, since a sum of floats would depend on the batch before.
        let is_text =
            self.planned.rule.text_as == TextAs::Text && matches!(cells, Cells::Text(_) | Cells::Fields(_));
        let distinct = match is_text && self.is_prose {
            true => (0..wanted as u32).map(|row| (row, 1)).collect(),
            false => self.distinct_rows(cells, rows, wanted),
        };
        self.is_prose |= wanted >= 256 && distinct.len() * 4 > wanted * 3;
        self.add_distinct(distinct.into_iter().map(|(row, times)| (cells.get(row as usize), times)));
    }

    fn add_distinct<'a>(&mut self, cells: impl Iterator<Item = (Cell<'a>, u32)>) {
        let floats: Vec<_> =
            cells.filter_map(|(cell, times)| Some((self.add_cell(cell, times.into())?, times))).collect();
        self.moments.add(floats.iter().copied());
    }

    /// Must be called before the totals are read.
    pub(super) fn finish(&mut self) {
        let (are_days, scale) = (self.planned.rule.text_as == TextAs::Instant, self.planned.scale as i8);
        let cell = |number: i64| {
            if are_days { Cell::Date(number as i32) } else { Cell::Decimal { digits: number.into(), scale } }
        };
        let small = self.small.take();
        self.add_distinct(small.map(|(number, times)| (cell(number), times)));
    }

    pub(super) fn offer(&mut self, rank: u64, cell: Cell<'_>) {
        self.sample.offer(rank, |bytes| encode_short(cell, bytes));
    }

    /// For numbers that mean just what they hold.
    fn add_scaled(&mut self, digits: &[i64], scale: i8) {
        let number = |digits: i64| Number::new(digits.into(), -i32::from(scale));
        let cells = Cells::Scaled { digits: Int64Array::from(digits.to_vec()), scale };
        self.words.resize(digits.len(), 0);
        Words { column: &self.planned, side: self.side, purpose: Purpose::Key }.fill(&cells, &mut self.words);
        for (&word, &digits) in self.words.iter().zip(digits) {
            self.frequencies.add(mix(0, word), 1, || Value::Number(number(digits)));
        }
        let unit = 10i64.pow(scale as u32);
        self.counts.numbers += digits.len() as u64;
        self.counts.zeros += digits.iter().filter(|&&digits| digits == 0).count() as u64;
        self.counts.has_fractions |= scale > 0 && digits.iter().any(|digits| digits % unit != 0);
        for end in digits.iter().copied().min().into_iter().chain(digits.iter().copied().max()) {
            self.widen_numbers(&number(end));
        }
        let fraction = 1.0 / unit as f64;
        self.moments.add(digits.iter().map(|&digits| (digits as f64 * fraction, 1)));
    }

    #[inline]
    pub(super) fn add_day(&mut self, day: i64, times: u64) {
        if self.days.len() <= MOST_DAYS {
            *self.days.entry(day as u64).or_default() += times;
        }
    }

    pub(super) fn widen_numbers(&mut self, number: &Number) {
        widen(&mut self.numbers, number.to_f64(), number);
    }

    pub(super) fn widen_instants(&mut self, nanos: i128) {
        let [low, high] = self.instants.get_or_insert([nanos; 2]);
        (*low, *high) = (nanos.min(*low), nanos.max(*high));
    }

    /// The first row of each distinct cell, and how often it occurs. Most columns repeat a lot.
    fn distinct_rows(&mut self, cells: &Cells, rows: usize, wanted: usize) -> Vec<(u32, u32)> {
        self.words.resize(rows, 0);
        match cells {
            Cells::Coded(coded) => {
                self.words
                    .iter_mut()
                    .zip(&*coded.codes)
                    .for_each(|(word, &code)| *word = u128::from(code) << 32);
            }
            _ => Words { column: &self.as_stored, side: self.side, purpose: Purpose::Fingerprint }
                .fill(cells, &mut self.words),
        }
        self.slots.clear();
        self.slots.resize((wanted * 4).next_power_of_two().max(2), 0);
        let (mask, shift, mut distinct) =
            (self.slots.len() - 1, 64 - self.slots.len().ilog2(), Vec::<(u32, u32)>::with_capacity(wanted));
        for (row, &word) in self.words[..wanted].iter().enumerate() {
            let folded = (word >> 32) as u64 ^ ((word >> 96) as u64 | (word as u64) << 32);
            let mut slot = ((folded ^ folded >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> shift) as usize;
            while self.slots[slot] != 0
                && self.words[distinct[self.slots[slot] as usize - 1].0 as usize] != word
            {
                slot = (slot + 1) & mask;
            }
            if self.slots[slot] == 0 {
                distinct.push((row as u32, 0));
                self.slots[slot] = distinct.len() as u32;
            }
            distinct[self.slots[slot] as usize - 1].1 += 1;
        }
        distinct
    }

    /// Returns the cell as a float, if it is a finite number.
    #[inline]
    pub(super) fn add_cell(&mut self, cell: Cell<'_>, times: u64) -> Option<f64> {
        let reading = self.planned.rule.read(self.side, cell);
        let (counts, value, mut float) = (&mut self.counts, reading.value, None);
        counts.altered += times * u64::from(reading.needed.is_some());
        match &value {
            Value::Null => {
                counts.nulls += times;
                return None;
            }
            Value::Text(text) => {
                counts.texts += times;
                counts.codes += times
                    * u64::from(text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit()));
                counts.empty += times * u64::from(text.is_empty());
            }
            Value::Number(number) => {
                counts.numbers += times;
                counts.has_fractions |= number.places() > 0;
                counts.zeros += times * u64::from(*number == Number::ZERO);
                float = Some(number.to_f64()).filter(|float| float.is_finite());
                float.into_iter().for_each(|float| widen(&mut self.numbers, float, number));
            }
            Value::Instant(nanos) => {
                counts.instants += times;
                counts.with_time += times * u64::from(nanos % DAY != 0);
                self.widen_instants(*nanos);
                self.add_day(nanos.div_euclid(DAY) as i64, times);
            }
            Value::Boolean(_) => counts.booleans += times,
            Value::Span(_) | Value::Bytes(_) | Value::Nested(_) => {}
        }
        if let Cell::Text(text) = cell {
            self.add_written(trim(text), times);
        }
        let word = Words { column: &self.planned, side: self.side, purpose: Purpose::Key }.of_value(&value);
        self.frequencies.add(mix(0, word), times, || match value {
            Value::Text(text) => Value::Text(shortened(&text).to_owned().into()),
            Value::Nested(json) => Value::Nested(shortened(&json).to_owned()),
            Value::Bytes(bytes) => Value::Bytes(bytes[..bytes.len().min(KEPT_BYTES)].to_vec().into()),
            value => value.into_owned(),
        });
        float
    }

    fn add_written(&mut self, text: &str, times: u64) {
        self.counts.written += times;
        self.counts.characters +=
            times * if text.is_ascii() { text.len() } else { text.chars().count() } as u64;
        let with_digits = self.evidence.with_digits;
        self.evidence.observe(text, None);
        if self.evidence.with_digits == with_digits {
            self.counts.without_digits += times;
        } else if self.example.as_deref().is_none_or(|example| (text.len(), text) > (example.len(), example))
            && text.len() < 40
        {
            self.example = Some(text.to_owned());
        }
        if self.boolean_words != 0 && !text.is_empty() {
            let holds = |pair: &[&str; 2]| pair.iter().any(|word| word.eq_ignore_ascii_case(text));
            self.boolean_words &= BOOLEAN_WORDS
                .iter()
                .enumerate()
                .fold(0, |pairs, (bit, pair)| pairs | u8::from(holds(pair)) << bit);
        }
    }

    /// Rows by day, in order; none if the days were too many.
    pub(super) fn days(&self) -> Vec<(i128, u64)> {
        let mut days: Vec<_> = self
            .days
            .iter()
            .filter(|_| self.days.len() <= MOST_DAYS)
            .map(|(&day, &rows)| (i128::from(day as i64) * DAY, rows))
            .collect();
        days.sort_unstable();
        days
    }
}

#[inline]
fn widen(range: &mut Option<[(f64, Number); 2]>, float: f64, number: &Number) {
    let [low, high] = range.get_or_insert_with(|| [(); 2].map(|()| (float, number.clone())));
    if float <= low.0 && number.at_most(&low.1) {
        *low = (float, number.clone());
    }
    if float >= high.0 && high.1.at_most(number) {
        *high = (float, number.clone());
    }
}

fn encode_short(cell: Cell<'_>, bytes: &mut Vec<u8>) {
    match cell {
        Cell::Text(text) | Cell::Json(text) if text.len() > KEPT_BYTES => {
            Cell::Text(shortened(text)).encode(bytes)
        }
        Cell::Bytes(all) => Cell::Bytes(&all[..all.len().min(KEPT_BYTES)]).encode(bytes),
        cell => cell.encode(bytes),
    }
}

fn shortened(text: &str) -> &str {
    &text[..text.ceil_char_boundary(KEPT_BYTES)]
}
