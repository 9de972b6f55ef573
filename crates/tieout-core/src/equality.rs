//! When two cells are equal. This is the only definition; everything else asks a [`Rule`].
//!
//! Tolerance never reaches keys or multisets: "close to" is not transitive, so it cannot be sorted.

use std::borrow::Cow;
use std::sync::Arc;

use crate::data::Instants;
use crate::spec::Gap;
use crate::spelling::{Grammar, Spelling, parse_interval, parse_iso, parse_span};
use crate::value::nested::Structure;
use crate::value::time::{self, DAY, Zones};
use crate::value::{Cell, Number, Rounding, Value, split_digits};
use crate::{Forgiven, Side};

/// How one pair of columns is compared.
#[derive(Debug, Clone)]
pub(crate) struct Rule {
    pub text_as: TextAs,
    pub spellings: [Spelling; 2],
    pub zones: [Zones; 2],
    pub structure: Structure,
    /// Where a side holds typed dates, which the other may have to write as strings.
    pub instants: Instants,
    pub trim: bool,
    pub ignore_case: bool,
    pub empty_is_null: bool,
    pub null_words: Arc<[String]>,
    /// The null words that are numbers, such as −999, which match however they are written.
    pub null_numbers: Vec<Number>,
    /// A side declares its strings, so that two strings are always compared as text.
    pub declared: bool,
    /// Both sides are binary, so bytes are not taken for text.
    pub binary: bool,
    /// One side is binary, so the other's text may spell bytes as PostgreSQL exports them: `\x00ff`.
    pub reads_hex: bool,
    /// Facing numbers, `true` is 1 and `false` is 0.
    pub reads_boolean_words: bool,
    pub places: Option<u32>,
    pub tolerances: Vec<Gap>,
    /// The column is not compared, and only goes along with its rows.
    pub carried: bool,
    /// Holds only where a cell is a binary float.
    pub float_tolerance: Option<Number>,
}

/// What a text cell is read as. Whatever does not fit stays text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TextAs {
    Text,
    /// `--text`: typed cells become text too.
    ForcedText,
    /// Untyped facing untyped: a date or a number, if it looks like one.
    Guess,
    /// Likewise, facing cells of many types: also `true`, `false` and JSON.
    GuessAny,
    /// An untyped key: text, except that `7.0` is `7`.
    Key,
    /// Likewise, facing cells of many types: also any value in exactly its standard spelling.
    MixedKey,
    Number(Grammar),
    Instant,
    Span,
    Boolean,
    Uuid,
    Interval,
    Nested,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Same,
    Forgiven(Forgiven),
    Changed,
}

/// A cell's value, and the rule that reading it took, if any.
pub(crate) struct Reading<'a> {
    pub value: Value<'a>,
    pub needed: Option<Forgiven>,
}

impl Rule {
    pub(crate) fn compare(&self, a: Cell<'_>, b: Cell<'_>) -> Outcome {
        if self.carried {
            return Outcome::Same;
        }
        if let (Cell::Decimal { digits, scale }, Cell::Decimal { digits: in_b, scale: of_b }) = (a, b)
            && self.reads_plain_numbers()
        {
            if scale == of_b && self.places.is_none() && self.tolerances.is_empty() {
                return if digits == in_b { Outcome::Same } else { Outcome::Changed };
            }
            let [x, y] = self.values([a, b]);
            return if x == y {
                Outcome::Same
            } else {
                self.loosely_equal(&x, &y).map_or(Outcome::Changed, Outcome::Forgiven)
            };
        }
        let [x, y] = self.read_pair(a, b);
        if x.value != y.value {
            let is_float_noise = || match (&x.value, &y.value, &self.float_tolerance) {
                (Value::Number(x), Value::Number(y), Some(limit)) if a.is_float() || b.is_float() => {
                    y.minus(x).abs().at_most(limit).then_some(Forgiven::Tolerance)
                }
                _ => None,
            };
            let forgiven = self.loosely_equal(&x.value, &y.value).or_else(is_float_noise);
            return forgiven.map_or(Outcome::Changed, Outcome::Forgiven);
        }
        let needed = match (a, b) {
            (Cell::Text(a), Cell::Text(b)) if a == b => None,
            (Cell::Text(a), Cell::Text(b)) if self.trimmed(a) == self.trimmed(b) => Some(Forgiven::Trimming),
            (Cell::Text(_), Cell::Text(_)) if x.value != Value::Null && self.text_as != TextAs::Uuid => {
                Some(Forgiven::Spelling)
            }
            _ if a == b => None,
            _ => x.needed.max(y.needed),
        };
        needed.map_or(Outcome::Same, Outcome::Forgiven)
    }

    /// Whether a's cell and b's are equal, forgiven or not.
    pub(crate) fn accepts(&self, [a, b]: [Cell<'_>; 2]) -> bool {
        self.compare(a, b) != Outcome::Changed
    }

    /// Whether a typed number stands for itself.
    #[inline]
    fn reads_plain_numbers(&self) -> bool {
        matches!(self.text_as, TextAs::Number(_)) && self.null_numbers.is_empty()
    }

    /// The values of [`Rule::read_pair`].
    #[inline]
    pub(crate) fn values<'a>(&self, cells: [Cell<'a>; 2]) -> [Value<'a>; 2] {
        let number = |digits, scale: i8| Value::Number(Number::new(digits, -i32::from(scale)));
        match cells {
            [Cell::Decimal { digits: x, scale }, Cell::Decimal { digits: y, scale: other }]
                if self.reads_plain_numbers() =>
            {
                [number(x, scale), number(y, other)]
            }
            [a, b] => self.read_pair(a, b).map(|reading| reading.value),
        }
    }

    /// Reads two cells that face each other. If one text is a bad value, both are text.
    pub(crate) fn read_pair<'a>(&self, a: Cell<'a>, b: Cell<'a>) -> [Reading<'a>; 2] {
        let mut readings = [self.read(Side::A, a), self.read(Side::B, b)];
        if let (Cell::Text(a), Cell::Text(b)) = (a, b)
            && !matches!(self.text_as, TextAs::Uuid | TextAs::Interval)
            && (self.declared || readings.iter().any(|reading| matches!(reading.value, Value::Text(_))))
        {
            for (reading, text) in
                readings.iter_mut().zip([a, b]).filter(|(reading, _)| reading.value != Value::Null)
            {
                reading.value = self.misfit(self.trimmed(text));
            }
        }
        // Among cells of many types too, two binary values are neither trimmed nor parsed.
        if let (Cell::Bytes(a), Cell::Bytes(b)) = (a, b)
            && readings.iter().all(|reading| reading.value != Value::Null)
        {
            readings = [a, b].map(|bytes| Reading { value: Value::Bytes(bytes.into()), needed: None });
        }
        readings
    }

    /// Whether a cell reads as NULL.
    pub(crate) fn is_null(&self, side: Side, cell: Cell<'_>) -> bool {
        match cell {
            Cell::Text(text) if self.null_words.is_empty() && !self.reads_hex => {
                self.empty_is_null && self.trimmed(text).is_empty()
            }
            Cell::Text(_) | Cell::Bytes(_) => self.read(side, cell).value == Value::Null,
            _ if self.null_words.is_empty() => cell == Cell::Null,
            _ => self.read(side, cell).value == Value::Null,
        }
    }

    /// The value by which rows are paired: every rule but tolerance applied.
    pub(crate) fn canonical<'a>(&self, side: Side, cell: Cell<'a>) -> Value<'a> {
        match (self.read(side, cell).value, self.places) {
            _ if self.carried => Value::Null,
            (Value::Text(text), _) if self.ignore_case => Value::Text(fold_case(&text).into()),
            (Value::Number(number), Some(places)) => Value::Number(round(&number, places)),
            (value, _) => value,
        }
    }

    #[inline]
    pub(crate) fn read<'a>(&self, side: Side, cell: Cell<'a>) -> Reading<'a> {
        let as_text = |text: Cow<'a, str>| Value::Text(text);
        let on_wall = |wall, has_time| {
            self.zones[side.index()]
                .instant(wall, has_time)
                .map_or_else(|| as_text(cell.to_string().into()), Value::Instant)
        };
        let value = match cell {
            Cell::Null => Value::Null,
            Cell::Text(text)
                if self.reads_hex
                    && let Some(bytes) = parse_hex(text) =>
            {
                let Reading { value, needed } = self.read(side, Cell::Bytes(&bytes));
                return Reading { value: value.into_owned(), needed };
            }
            Cell::Text(text) => return self.read_text(side, text),
            Cell::Bytes(bytes) if self.binary => Value::Bytes(bytes.into()),
            Cell::Bytes(bytes)
                if self.text_as == TextAs::Uuid
                    && let Ok(uuid) = uuid::Uuid::from_slice(bytes) =>
            {
                as_text(uuid.to_string().into())
            }
            Cell::Bytes(bytes) => match std::str::from_utf8(bytes) {
                Ok(text) => return self.read_text(side, text),
                Err(_) => as_text(cell.to_string().into()),
            },
            _ if self.text_as == TextAs::ForcedText => as_text(cell.to_string().into()),
            Cell::Decimal { digits, scale } => {
                return self.read_number(Number::new(digits, -i32::from(scale)));
            }
            Cell::Float(value) => return self.read_number(Number::from_f32(value)),
            Cell::Double(value) => return self.read_number(Number::from_f64(value)),
            Cell::Digits(text) => match Number::parse(text) {
                Some(number) => return self.read_number(number),
                None => as_text(text.into()),
            },
            Cell::Date(days) => on_wall(i128::from(days) * DAY, false),
            Cell::Timestamp { nanos, zoned: true } => Value::Instant(nanos),
            Cell::Timestamp { nanos, zoned: false } => on_wall(nanos, true),
            Cell::Time(nanos) | Cell::Duration(nanos) => Value::Span(nanos),
            Cell::Boolean(value) => Value::Boolean(value),
            Cell::Json(json) => {
                self.structure.canonical(json, &self.instants).map_or(as_text(json.into()), Value::Nested)
            }
        };
        Reading { value, needed: None }
    }

    fn read_number<'a>(&self, number: Number) -> Reading<'a> {
        if self.null_numbers.contains(&number) {
            return Reading { value: Value::Null, needed: Some(Forgiven::Null) };
        }
        let value = match number {
            Number::Small { digits: bit @ (0 | 1), exponent: 0 } if self.text_as == TextAs::Boolean => {
                Value::Boolean(bit == 1)
            }
            number => Value::Number(number),
        };
        Reading { value, needed: None }
    }

    fn read_text<'a>(&self, side: Side, raw: &'a str) -> Reading<'a> {
        let text = self.trimmed(raw);
        if (text.is_empty() && self.empty_is_null) || self.null_words.iter().any(|word| word == text) {
            return Reading { value: Value::Null, needed: Some(Forgiven::Null) };
        }
        let trimming = (text.len() < raw.len()).then_some(Forgiven::Trimming);
        if self.text_as == TextAs::Text {
            return Reading { value: Value::Text(text.into()), needed: trimming };
        }
        match self.parse(side, text) {
            Some((Value::Number(number), _)) if self.null_numbers.contains(&number) => {
                self.read_number(number)
            }
            Some((value, respelled)) => {
                Reading { value, needed: respelled.then_some(Forgiven::Spelling).or(trimming) }
            }
            None => Reading { value: self.misfit(text), needed: trimming },
        }
    }

    /// Text that stays text. Even `0000-00-00` equals its midnight.
    fn misfit<'a>(&self, text: &'a str) -> Value<'a> {
        let day =
            text.strip_suffix(" 00:00:00").filter(|day| self.text_as == TextAs::Instant && day.len() == 10);
        Value::Text(day.unwrap_or(text).into())
    }

    /// The value that `text` stands for, and whether it is in a spelling other than the standard.
    fn parse(&self, side: Side, text: &str) -> Option<(Value<'static>, bool)> {
        let spelling = &self.spellings[side.index()];
        let number = |grammar| {
            spelling.number.parse(text, grammar).map(|(number, respelled)| (Value::Number(number), respelled))
        };
        let instant = || {
            let by_pattern = || Some((spelling.date.as_ref()?.parse(text)?, true));
            let (moment, respelled) = parse_iso(text).map(|moment| (moment, false)).or_else(by_pattern)?;
            Some((Value::Instant(moment.instant(&self.zones[side.index()])?), respelled))
        };
        let nested = || Some((Value::Nested(self.structure.canonical(text, &self.instants)?), false));
        let boolean = |words| parse_boolean(text, words).map(|value| (Value::Boolean(value), false));
        let span = || parse_span(text).map(|nanos| (Value::Span(nanos), false));
        // Under a decimal comma, `1.000` is a thousand.
        let whole = || is_whole_number(text).then(|| number(Grammar::Strict)).flatten();
        let any = || {
            instant()
                .or_else(|| number(Grammar::Strict))
                .or_else(|| boolean(&BOOLEAN_WORDS[..1]))
                .or_else(span)
        };
        match self.text_as {
            TextAs::Text | TextAs::ForcedText => None,
            TextAs::Guess => instant().or_else(|| number(Grammar::Strict)),
            TextAs::GuessAny if text.starts_with(['[', '{']) => nested(),
            TextAs::GuessAny => any(),
            TextAs::Key => whole(),
            TextAs::MixedKey => whole().or_else(|| any().filter(|(value, _)| value.to_string() == text)),
            TextAs::Number(grammar) => number(grammar).or_else(|| {
                let bit = parse_boolean(text, &BOOLEAN_WORDS).filter(|_| self.reads_boolean_words)?;
                Some((Value::Number(Number::new(bit.into(), 0)), false))
            }),
            TextAs::Instant => instant(),
            TextAs::Span => span().or_else(|| match parse_interval(text)? {
                (0, 0, nanos) => Some((Value::Span(nanos), false)),
                _ => None,
            }),
            TextAs::Interval => parse_interval(text).map(|(months, days, nanos)| {
                (Value::Text(time::interval(months, days, nanos).into()), false)
            }),
            TextAs::Boolean => boolean(&BOOLEAN_WORDS),
            TextAs::Uuid => parse_uuid(text).map(|uuid| (Value::Text(uuid.into()), false)),
            TextAs::Nested => nested(),
        }
    }

    fn loosely_equal(&self, x: &Value<'_>, y: &Value<'_>) -> Option<Forgiven> {
        let within =
            |allows: &dyn Fn(&Gap) -> bool| self.tolerances.iter().any(allows).then_some(Forgiven::Tolerance);
        match (x, y) {
            (Value::Text(x), Value::Text(y)) => {
                (self.ignore_case && fold_case(x) == fold_case(y)).then_some(Forgiven::Case)
            }
            (Value::Number(x), Value::Number(y))
                if self.places.is_some_and(|places| round(x, places) == round(y, places)) =>
            {
                Some(Forgiven::Rounding)
            }
            (Value::Number(x), Value::Number(y)) => within(&|gap| match gap {
                Gap::Absolute(limit) => y.minus(x).abs().at_most(limit),
                Gap::Relative(share) => y.minus(x).abs().at_most(&x.abs().times(share)),
                Gap::Below { limit, relative } => {
                    let (gap, limit) =
                        (y.minus(x).abs(), if *relative { &x.abs().times(limit) } else { limit });
                    gap.at_most(limit) && gap != *limit
                }
                Gap::Nanoseconds(_) | Gap::SameTick(_) => false,
            }),
            (Value::Instant(x), Value::Instant(y)) | (Value::Span(x), Value::Span(y)) => {
                within(&|gap| match gap {
                    Gap::Nanoseconds(limit) => Number::new((y - x).abs(), 0).at_most(limit),
                    Gap::SameTick(tick) => x.div_euclid(*tick) == y.div_euclid(*tick),
                    _ => false,
                })
            }
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn trimmed<'a>(&self, text: &'a str) -> &'a str {
        if self.trim { trim(text) } else { text }
    }

    /// Whether two cells with one canonical value may yet differ: two declared strings, such as
    /// `"1.0"` and `"1"`, among cells of many types.
    pub(crate) fn pairs_loosely(&self) -> bool {
        self.declared && self.text_as != TextAs::Text
    }

    /// Whether equal text on the two sides is sure to mean the same.
    pub(crate) fn reads_sides_alike(&self) -> bool {
        matches!(self.text_as, TextAs::Text | TextAs::ForcedText)
            || (self.spellings[0] == self.spellings[1] && self.zones[0] == self.zones[1])
    }
}

#[inline]
pub(crate) fn trim(text: &str) -> &str {
    match text.as_bytes() {
        // Most text has nothing to trim, and this shows it without decoding.
        [b'!'..=u8::MAX, .., b'!'..=u8::MAX] => text,
        _ => text.trim_matches([' ', '\t', '\r', '\n']),
    }
}

pub(crate) fn fold_case(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { caseless::default_case_fold_str(text) }
}

fn round(number: &Number, places: u32) -> Number {
    number.round(places.min(i16::MAX as u32) as i32, Rounding::HalfEven)
}

pub(crate) const BOOLEAN_WORDS: [[&str; 2]; 5] =
    [["false", "true"], ["f", "t"], ["no", "yes"], ["n", "y"], ["0", "1"]];

fn parse_boolean(text: &str, words: &[[&str; 2]]) -> Option<bool> {
    words
        .iter()
        .find_map(|pair| pair.iter().position(|word| word.eq_ignore_ascii_case(text)))
        .map(|position| position == 1)
}

fn parse_hex(text: &str) -> Option<Vec<u8>> {
    let (pairs, []) = text.strip_prefix("\\x")?.as_bytes().as_chunks::<2>() else { return None };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    pairs.iter().map(|&[high, low]| Some((digit(high)? * 16 + digit(low)?) as u8)).collect()
}

/// In any case, with or without its hyphens and braces.
fn parse_uuid(text: &str) -> Option<String> {
    let bare = text.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(text);
    let hex = bare.replace('-', "").to_ascii_lowercase();
    let uuid = (hex.len() == 32 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .then(|| [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"))?;
    (bare.len() == 32 || bare.eq_ignore_ascii_case(&uuid)).then_some(uuid)
}

/// Digits, and perhaps a point followed by zeros. `-0` is left as text.
fn is_whole_number(text: &str) -> bool {
    let (whole, rest) = split_digits(text.strip_prefix('-').unwrap_or(text).as_bytes());
    let zeros_only = rest.is_empty()
        || matches!(rest, [b'.', zeros @ ..] if !zeros.is_empty() && zeros.iter().all(|&byte| byte == b'0'));
    zeros_only && !whole.is_empty() && !text.starts_with("-0")
}
