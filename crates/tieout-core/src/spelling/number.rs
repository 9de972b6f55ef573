//! Numbers as people write them: `1.234,50 €`, `(12.00)`. And the codes that only look like one.

use crate::value::{Number, split_digits};

const CURRENCY_SIGNS: [&str; 20] = [
    "US$", "R$", "CHF", "USD", "EUR", "GBP", "zł", "Kč", "kr", "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺",
    "₪", "₫",
];
const SPACES: [char; 4] = [' ', '\u{A0}', '\u{202F}', '\u{2009}'];

/// Which texts in the standard spelling are numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Grammar {
    /// `007`, `+4412` and `12E3` are codes.
    Strict,
    /// Facing a typed number: also `NaN`, `inf` and `1e16`, as float printers write them.
    Typed,
    /// Under `--number`: anything that can be read.
    Lenient,
}

impl Grammar {
    pub(crate) fn parse(self, text: &str) -> Option<Number> {
        self.allows(text.as_bytes()).then(|| Number::parse(text)).flatten()
    }

    fn allows(self, text: &[u8]) -> bool {
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        let (whole, rest) = split_digits(unsigned);
        match (self, whole, rest) {
            (Self::Lenient, ..) => true,
            (_, [b'0', _, ..], _) => false,
            (_, _, [] | [b'.', ..] | [b'e' | b'E', b'+' | b'-', ..]) => true,
            (Self::Typed, _, [b'e', ..]) => true,
            (Self::Typed, [], [b'+', letter, ..] | [letter, ..]) => letter.is_ascii_alphabetic(),
            _ => false,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct NumberStyle {
    pub decimal_comma: bool,
    /// Thousands are set off, by the other mark, a space or an apostrophe.
    pub grouped: bool,
    pub currency: Option<&'static str>,
    /// Negatives may be written `(5)`, `5-` or `−5`.
    pub other_minus: bool,
}

impl NumberStyle {
    /// The number, and whether it took more than the standard spelling to read it.
    pub(crate) fn parse(self, text: &str, grammar: Grammar) -> Option<(Number, bool)> {
        let point_misleads = self.decimal_comma && text.contains('.');
        if !point_misleads && let Some(number) = grammar.parse(text) {
            return Some((number, false));
        }
        if self == Self::default() {
            return None;
        }
        let written = Written::split(text)?;
        if (written.currency.is_some() && written.currency != self.currency)
            || (written.other_minus && !self.other_minus)
        {
            return None;
        }
        let (number, grouped) = written.read(self.decimal_comma, grammar)?;
        (self.grouped || !grouped).then_some((number, true))
    }

    /// An amount written in this style, such as `1.234,5`.
    pub(crate) fn describe(self) -> String {
        let parts = [
            Some(if self.decimal_comma { "a decimal comma" } else { "a decimal point" }.to_owned()),
            self.grouped.then(|| "thousands separators".to_owned()),
            self.currency.map(|sign| format!("the sign {sign}")),
            self.other_minus.then(|| "accounting negatives".to_owned()),
        ];
        format!("with {}", parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

/// A text taken apart into what surrounds its digits, and the digits with their marks.
pub(super) struct Written<'a> {
    negative: bool,
    pub other_minus: bool,
    pub currency: Option<&'static str>,
    pub digits: &'a str,
}

impl<'a> Written<'a> {
    pub(super) fn split(text: &'a str) -> Option<Self> {
        let mut written = Self { negative: false, other_minus: false, currency: None, digits: text };
        // The minus may stand outside or inside the currency sign.
        written.take_minus();
        written.take_currency();
        written.take_minus();
        let is_numeric = |c: char| c.is_ascii_digit() || c == '.' || c == ',';
        (written.digits.starts_with(is_numeric) && written.digits.ends_with(is_numeric)).then_some(written)
    }

    fn take_minus(&mut self) {
        let text = self.digits;
        let usual = text.strip_prefix('-');
        let other = || {
            text.strip_prefix('−')
                .or(text.strip_suffix('-'))
                .or(text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')))
        };
        if !self.negative
            && let Some(rest) = usual.or_else(other)
        {
            (self.negative, self.other_minus, self.digits) = (true, usual.is_none(), rest);
        }
    }

    fn take_currency(&mut self) {
        let text = self.digits;
        if text.bytes().next().is_some_and(|byte| byte.is_ascii_digit())
            && text.ends_with(|c: char| c.is_ascii_digit())
        {
            return;
        }
        let without = |sign: &'static str| Some((sign, text.strip_prefix(sign).or(text.strip_suffix(sign))?));
        if let Some((sign, rest)) = CURRENCY_SIGNS.into_iter().find_map(without) {
            (self.currency, self.digits) = (Some(sign), rest.trim_matches(SPACES));
        }
    }

    /// The number under one decimal mark, and whether its thousands were set off.
    pub(super) fn read(&self, decimal_comma: bool, grammar: Grammar) -> Option<(Number, bool)> {
        let (mark, other_mark) = if decimal_comma { (',', '.') } else { ('.', ',') };
        let (whole, fraction) = self
            .digits
            .split_once(mark)
            .map_or((self.digits, None), |(whole, fraction)| (whole, Some(fraction)));
        let separator =
            whole.chars().find(|c| *c == other_mark || SPACES.contains(c) || matches!(c, '\'' | '’'));
        if separator.is_some_and(|separator| !is_grouped(whole, separator))
            || fraction.is_some_and(|f| f.contains(other_mark))
        {
            return None;
        }
        let mut standard = String::with_capacity(self.digits.len() + 1);
        standard.extend(self.negative.then_some('-'));
        standard.extend(whole.chars().filter(|c| Some(*c) != separator));
        standard.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
        Some((grammar.parse(&standard)?, separator.is_some()))
    }
}

/// Groups of three, or the Indian `12,34,567`.
fn is_grouped(whole: &str, separator: char) -> bool {
    let mut groups = whole.split(separator);
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return false };
    let inner_are = |width| groups.clone().all(|group| group.len() == width);
    whole.chars().all(|c| c == separator || c.is_ascii_digit())
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && (inner_are(3) || (separator == ',' && first.len() <= 2 && inner_are(2)))
}
