//! Turns each cell of a column into one 128-bit word, in a loop chosen once per batch.
//!
//! ```text
//! bits 0..32        bits 32..128
//! 0                 0                      NULL
//! length, 1 to 12   the text, zero-padded  as in an Arrow string view
//! tag (and scale)   a 96-bit integer       number, instant, span, boolean, empty text
//! XXH3-128 of the value                    whatever does not fit
//! ```
//! Each fast path gives exactly the word that [`Words::of_cell`] gives, floats facing floats aside.

use arrow_array::{Array, StringViewArray};
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use super::views::{INLINE_BYTES, days_from_view, long_text, scaled_from_view};
use crate::Side;
use crate::data::Cells;
use crate::equality::{Rule, TextAs};
use crate::plan::PlannedColumn;
use crate::value::time::DAY;
use crate::value::{Cell, Number, POWERS_OF_TEN, Value};

pub(super) const NULL: u128 = 0;
/// Days from 1970 whose nanoseconds fit 64 bits.
const MOST_DAYS: u32 = (i64::MAX / DAY as i64) as u32;

mod tag {
    pub(super) const EMPTY_TEXT: u32 = 0x8000_0000;
    pub(super) const NUMBER: u32 = 0x8100_0000;
    pub(super) const INSTANT: u32 = 0x8200_0000;
    pub(super) const SPAN: u32 = 0x8300_0000;
    pub(super) const BOOLEAN: u32 = 0x8400_0000;
    pub(super) const FLOAT_BITS: u32 = 0x8500_0000;
    pub(super) const DOUBLE_BITS: u32 = 0x8600_0000;
    pub(super) const FORGIVEN: u32 = 0x8700_0000;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Equal words prove the cells equal with nothing forgiven. Unequal words prove nothing.
    Fingerprint,
    /// Cells get equal words exactly when their canonical values are equal.
    Key,
}

/// The words of one column on one side.
#[derive(Clone, Copy)]
pub(crate) struct Words<'a> {
    pub column: &'a PlannedColumn,
    pub side: Side,
    pub purpose: Purpose,
}

impl Words<'_> {
    pub(crate) fn fill(self, cells: &Cells, out: &mut [u128]) {
        let (rule, scale) = (self.rule(), i32::from(self.column.scale));
        let raw_text = self.purpose == Purpose::Fingerprint && self.column.textual;
        let plain_numbers = matches!(rule.text_as, TextAs::Number(_)) && rule.null_numbers.is_empty();
        let plain_instants = rule.text_as == TextAs::Instant && rule.zones[self.side.index()].are_utc();
        let floats_by_bits = plain_numbers && self.purpose == Purpose::Fingerprint && self.column.both_typed;
        let general = |row| self.of_cell(cells.get(row));
        let factor = |own_scale: i8| {
            let factor = POWERS_OF_TEN.get(usize::try_from(scale - i32::from(own_scale)).ok()?)?;
            i64::try_from(*factor).ok().filter(|_| plain_numbers)
        };
        let fixed = |digits: i64, factor: i64| number_word(i128::from(digits) * i128::from(factor), -scale);
        let is_key = self.purpose == Purpose::Key;
        let is_plain_text = matches!(rule.text_as, TextAs::Text | TextAs::ForcedText)
            && !(rule.ignore_case || rule.reads_hex)
            && rule.null_words.is_empty();
        match cells {
            Cells::Coded(coded) => {
                let mut all = vec![NULL; coded.dictionary.count];
                self.fill(&coded.dictionary.cells, &mut all);
                coded.look_up(&all, out);
            }
            _ if is_key && (rule.carried || rule.places.is_some()) => {
                out.iter_mut().enumerate().for_each(|(row, word)| *word = general(row));
            }
            Cells::Text(texts) | Cells::Fields(texts) if is_key && is_plain_text => {
                fill_raw(texts, NULL, out);
                for (row, word) in out.iter_mut().enumerate() {
                    if *word == NULL || rule.trimmed(texts.value(row)).len() != texts.value(row).len() {
                        *word = general(row);
                    }
                }
            }
            Cells::Fields(texts) if raw_text => fill_raw(texts, NULL, out),
            Cells::Text(texts) if raw_text => fill_raw(texts, tag::EMPTY_TEXT.into(), out),
            Cells::Text(texts) | Cells::Fields(texts) if texts.null_count() == 0 => {
                self.fill_parsed(texts, out, general)
            }
            // Sixty-four bits always fit a word, so this loop has no branch.
            Cells::Scaled { digits, scale: own } if factor(*own) == Some(1) => {
                fill_from(
                    digits,
                    digits.values(),
                    out,
                    |digits| Some(packed(number_tag(-scale), digits.into())),
                    general,
                );
            }
            Cells::Scaled { digits, scale: own } if let Some(factor) = factor(*own) => {
                fill_from(digits, digits.values(), out, |digits| fixed(digits, factor), general);
            }
            Cells::Decimal(digits) if let Some(factor) = factor(digits.scale()) => {
                fill_from(
                    digits,
                    digits.values(),
                    out,
                    |digits| fixed(digits.try_into().ok()?, factor),
                    general,
                );
            }
            Cells::Double(floats) if floats_by_bits => {
                fill_from(
                    floats,
                    floats.values(),
                    out,
                    |float| word(tag::DOUBLE_BITS, float.to_bits().into()),
                    general,
                );
            }
            Cells::Float(floats) if floats_by_bits => {
                fill_from(
                    floats,
                    floats.values(),
                    out,
                    |float| word(tag::FLOAT_BITS, float.to_bits().into()),
                    general,
                );
            }
            Cells::Date(days) if plain_instants => {
                fill_from(
                    days,
                    days.values(),
                    out,
                    |days| Some(packed(tag::INSTANT, i128::from(days) * DAY)),
                    general,
                );
            }
            Cells::Timestamp { ticks, .. } if plain_instants => {
                let instant = |count| word(tag::INSTANT, i128::from(count) * i128::from(ticks.nanos_each));
                fill_from(&ticks.counts, ticks.counts.values(), out, instant, general);
            }
            _ => out.iter_mut().enumerate().for_each(|(row, word)| *word = general(row)),
        }
    }

    /// Whether nearly every word will be an integer of 64 bits, under one tag.
    pub(super) fn are_narrow(self) -> bool {
        !self.column.textual
            && !self.column.has_floats
            && matches!(self.rule().text_as, TextAs::Number(_) | TextAs::Instant)
    }

    /// The integers of narrow words. For any other word it is 0, and `misfit` gets the row and the word.
    pub(super) fn narrow<'c>(
        self,
        cells: &'c Cells,
        (out, words): (&'c mut Vec<i64>, &mut [u128]),
        misfit: impl FnMut(usize, u128),
    ) -> &'c [i64] {
        let (rule, scale) = (self.rule(), i32::from(self.column.scale));
        let is_instant = rule.text_as == TextAs::Instant;
        let is_plain = rule.null_numbers.is_empty() && rule.places.is_none() && !rule.carried;
        let is_in_utc = is_instant && is_plain && rule.zones[self.side.index()].are_utc();
        out.clear();
        match cells {
            Cells::Scaled { digits, scale: own }
                if !is_instant && is_plain && i32::from(*own) == scale && digits.null_count() == 0 =>
            {
                return digits.values();
            }
            Cells::Date(days)
                if is_in_utc && days.null_count() == 0 && all_within(days.values(), MOST_DAYS) =>
            {
                out.extend(days.values().iter().map(|&days| i64::from(days) * DAY as i64));
            }
            _ => {
                self.fill(cells, words);
                self.integers(words, out, misfit);
            }
        }
        out
    }

    /// Appends what [`Words::narrow`] gives for these words.
    pub(super) fn integers(self, words: &[u128], out: &mut Vec<i64>, mut misfit: impl FnMut(usize, u128)) {
        let is_instant = self.rule().text_as == TextAs::Instant;
        let tag = if is_instant { tag::INSTANT } else { number_tag(-i32::from(self.column.scale)) };
        out.extend(words.iter().enumerate().map(|(row, &word)| {
            let integer = (word >> 32) as i64;
            if word == packed(tag, integer.into()) {
                return integer;
            }
            misfit(row, word);
            0
        }));
    }

    /// Text that is read as another type: short plain numbers and dates straight from their views.
    fn fill_parsed(self, texts: &StringViewArray, out: &mut [u128], general: impl Fn(usize) -> u128) {
        let (rule, scale) = (self.rule(), self.column.scale);
        let side = self.side.index();
        let digits_are_values =
            !rule.null_words.iter().any(|word| word.contains(|c: char| c.is_ascii_digit()));
        let number =
            |places| move |view| number_word(scaled_from_view(view, places, scale)?, -i32::from(scale));
        match rule.text_as {
            TextAs::Key if digits_are_values => fill_from(texts, texts.views(), out, number(0), general),
            TextAs::Number(_) if digits_are_values => {
                let places = if rule.spellings[side].number.decimal_comma { 0 } else { scale };
                fill_from(texts, texts.views(), out, number(places), general);
            }
            TextAs::Instant if digits_are_values && rule.zones[side].are_utc() => {
                let date = |view| word(tag::INSTANT, i128::from(days_from_view(view)?) * DAY);
                fill_from(texts, texts.views(), out, date, general);
            }
            _ => fill_from(texts, texts.views(), out, |_| None, general),
        }
    }

    fn rule(&self) -> &Rule {
        &self.column.rule
    }

    fn of_cell(self, cell: Cell<'_>) -> u128 {
        let value = match (self.purpose, cell) {
            (Purpose::Key, _) => self.rule().canonical(self.side, cell),
            (Purpose::Fingerprint, Cell::Text(text)) if self.column.textual => Value::Text(text.into()),
            (Purpose::Fingerprint, Cell::Bytes(bytes)) if self.column.textual => Value::Bytes(bytes.into()),
            (Purpose::Fingerprint, _) => match self.rule().read(self.side, cell) {
                // A word that the other side never has, so that the row is judged and counted.
                reading if reading.needed.is_some() => {
                    return u128::from(tag::FORGIVEN) | (self.side.index() as u128) << 32;
                }
                reading => reading.value,
            },
        };
        self.of_value(&value)
    }

    #[inline]
    pub(crate) fn of_value(self, value: &Value<'_>) -> u128 {
        let scale = i32::from(self.column.scale);
        let short = match value {
            Value::Null => Some(NULL),
            Value::Text(text) => Some(text_word(text.as_bytes())),
            Value::Boolean(value) => word(tag::BOOLEAN, (*value).into()),
            Value::Instant(nanos) => word(tag::INSTANT, *nanos),
            Value::Span(nanos) => word(tag::SPAN, *nanos),
            Value::Number(number @ Number::Small { digits, exponent }) => number
                .scaled(scale)
                .and_then(|digits| number_word(digits, -scale))
                .or_else(|| number_word(*digits, *exponent)),
            Value::Bytes(bytes) => Some(xxh3_128_with_seed(bytes, 2)),
            Value::Number(_) | Value::Nested(_) => None,
        };
        short.unwrap_or_else(|| xxh3_128_with_seed(&value.encoded(), 1))
    }
}

#[inline]
fn fill_from<T: Copy>(
    array: &dyn Array,
    values: &[T],
    out: &mut [u128],
    fast: impl Fn(T) -> Option<u128>,
    general: impl Fn(usize) -> u128,
) {
    for (row, (word, &value)) in out.iter_mut().zip(values).enumerate() {
        *word = fast(value).unwrap_or_else(|| general(row));
    }
    clear_nulls(array, out);
}

fn clear_nulls(array: &dyn Array, out: &mut [u128]) {
    if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
        (!nulls.inner()).set_indices().for_each(|row| out[row] = NULL);
    }
}

fn all_within(numbers: &[i32], most: u32) -> bool {
    numbers.iter().fold(true, |all, number| all & (number.unsigned_abs() <= most))
}

fn fill_raw(texts: &StringViewArray, empty: u128, out: &mut [u128]) {
    let buffers = texts.data_buffers();
    for (out, views) in out.chunks_mut(64).zip(texts.views().chunks(64)) {
        out.copy_from_slice(views);
        // Found first, because short and long texts come in no order that a processor could predict.
        let is_inline = |view: u128| (1..=INLINE_BYTES as u32).contains(&(view as u32));
        let mut others =
            views.iter().rev().fold(0u64, |others, &view| others << 1 | u64::from(!is_inline(view)));
        while others != 0 {
            let word = &mut out[others.trailing_zeros() as usize];
            *word = if *word as u32 == 0 { empty } else { long_text(*word, buffers).map_or(NULL, xxh3_128) };
            others &= others - 1;
        }
    }
    clear_nulls(texts, out);
}

/// For an integer that is known to fit in 96 bits.
#[inline]
fn packed(tag: u32, integer: i128) -> u128 {
    (integer << 32) as u128 | u128::from(tag)
}

#[inline]
fn word(tag: u32, integer: i128) -> Option<u128> {
    ((integer << 32) >> 32 == integer).then_some(packed(tag, integer))
}

#[inline]
fn number_tag(exponent: i32) -> u32 {
    tag::NUMBER | (exponent as u32 & 0xFF_FFFF)
}

#[inline]
fn number_word(digits: i128, exponent: i32) -> Option<u128> {
    word(number_tag(exponent), digits)
}

fn text_word(text: &[u8]) -> u128 {
    match text.len() {
        0 => tag::EMPTY_TEXT.into(),
        1..=INLINE_BYTES => {
            text.iter().rev().fold(0, |word, &byte| word << 8 | u128::from(byte)) << 32 | text.len() as u128
        }
        _ => xxh3_128(text),
    }
}
