//! Exact decimal numbers. Nothing here passes through a float that was not one.

use std::cmp::Ordering;
use std::fmt;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive};

/// Longer numbers and larger exponents are text: no type holds them, and arithmetic would crawl.
const MAX_LENGTH: usize = 2000;
const MAX_EXPONENT: i32 = 9999;
const SMALL_DIGITS: u32 = 38;

/// A number with no trailing zeros in its digits, so that equal numbers are equal structurally.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Number {
    /// `digits × 10^exponent`, of at most 38 digits. These need no allocation.
    Small {
        digits: i128,
        exponent: i32,
    },
    Big(Box<BigDecimal>),
    Infinite {
        negative: bool,
    },
    NaN,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Rounding {
    HalfEven,
    /// Halves go away from zero.
    HalfUp,
    TowardZero,
}

impl Number {
    pub const ZERO: Self = Self::Small { digits: 0, exponent: 0 };

    #[inline]
    pub fn new(mut digits: i128, mut exponent: i32) -> Self {
        if digits == 0 {
            return Self::ZERO;
        }
        // Dividing an i128 is a library call, and most numbers fit an i64.
        if let Ok(mut narrow) = i64::try_from(digits) {
            while narrow % 10 == 0 {
                (narrow, exponent) = (narrow / 10, exponent + 1);
            }
            return Self::Small { digits: narrow.into(), exponent };
        }
        while digits % 10 == 0 {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        if digits.unsigned_abs() < 10u128.pow(SMALL_DIGITS) {
            return Self::Small { digits, exponent };
        }
        Self::Big(Box::new(BigDecimal::new(digits.into(), (-exponent).into())))
    }

    fn from_big(big: &BigDecimal) -> Self {
        let big = big.normalized();
        let (digits, scale) = big.as_bigint_and_scale();
        match digits.to_i128() {
            Some(digits) => Self::new(digits, -(scale as i32)),
            None => Self::Big(Box::new(big.clone())),
        }
    }

    /// A float stands for its shortest round-trip form.
    pub(crate) fn from_f64(value: f64) -> Self {
        Self::parse(zmij::Buffer::new().format(value)).unwrap_or(Self::NaN)
    }

    pub(crate) fn from_f32(value: f32) -> Self {
        Self::parse(zmij::Buffer::new().format(value)).unwrap_or(Self::NaN)
    }

    /// Reads anything that a programming language would: `+007`, `.5`, `12E3`, `-inf`, `NaN`.
    pub fn parse(text: &str) -> Option<Self> {
        let negative = text.starts_with('-');
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text).as_bytes();
        if unsigned.first()?.is_ascii_alphabetic() {
            let is = |word: &str| unsigned.eq_ignore_ascii_case(word.as_bytes());
            return if is("nan") {
                Some(Self::NaN)
            } else {
                (is("inf") || is("infinity")).then_some(Self::Infinite { negative })
            };
        }
        let (whole, rest) = split_digits(unsigned);
        let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
        let exponent: i32 = match rest {
            [] => 0,
            [b'e' | b'E', ..] => text[text.len() - rest.len() + 1..].parse().ok()?,
            _ => return None,
        };
        let length = whole.len() + fraction.len();
        if length == 0 || length > MAX_LENGTH || !(-MAX_EXPONENT..=MAX_EXPONENT).contains(&exponent) {
            return None;
        }
        let exponent = exponent - fraction.len() as i32;
        if length > SMALL_DIGITS as usize {
            let digits = BigInt::parse_bytes(&[whole, fraction].concat(), 10)?;
            return Some(Self::from_big(&BigDecimal::new(
                if negative { -digits } else { digits },
                (-exponent).into(),
            )));
        }
        let all = whole.iter().chain(fraction).map(|digit| digit - b'0');
        let digits = match length {
            ..=18 => all.fold(0, |sum, digit| sum * 10 + i64::from(digit)).into(),
            _ => all.fold(0, |sum, digit| sum * 10 + i128::from(digit)),
        };
        Some(Self::new(if negative { -digits } else { digits }, exponent))
    }

    pub fn is_finite(&self) -> bool {
        matches!(self, Self::Small { .. } | Self::Big(_))
    }

    pub fn is_negative(&self) -> bool {
        match self {
            Self::Small { digits, .. } => *digits < 0,
            Self::Big(big) => big.is_negative(),
            Self::Infinite { negative } => *negative,
            Self::NaN => false,
        }
    }

    /// Decimal places, trailing zeros aside. Negative for round numbers: −2 for 1200.
    pub(crate) fn places(&self) -> i32 {
        match self {
            Self::Small { exponent, .. } => -exponent,
            Self::Big(big) => big.fractional_digit_count() as i32,
            _ => 0,
        }
    }

    /// Digits from the first to the last that is not zero.
    pub(crate) fn significant_digits(&self) -> i32 {
        match self {
            Self::Small { digits, .. } if let Ok(digits) = u64::try_from(digits.unsigned_abs()) => {
                digits.max(1).ilog10() as i32 + 1
            }
            _ => self.with_digits(str::len) as i32,
        }
    }

    /// The nearest float. For guessing causes only; equality never uses it.
    pub(crate) fn to_f64(&self) -> f64 {
        match *self {
            // Both are exact as floats, so the one rounding is the right one.
            Self::Small { digits, exponent: exponent @ -18..=0 } if digits.abs() < 1 << 53 => {
                digits as i64 as f64 / POWERS_OF_TEN[-exponent as usize] as i64 as f64
            }
            _ => self.to_string().parse().unwrap_or(f64::NAN),
        }
    }

    fn big(&self) -> Option<BigDecimal> {
        match self {
            Self::Small { digits, exponent } => Some(BigDecimal::new((*digits).into(), (-exponent).into())),
            Self::Big(big) => Some((**big).clone()),
            _ => None,
        }
    }

    /// Arithmetic on anything but two finite numbers gives NaN.
    fn on_big(&self, other: &Self, operation: fn(BigDecimal, BigDecimal) -> BigDecimal) -> Self {
        self.big().zip(other.big()).map_or(Self::NaN, |(x, y)| Self::from_big(&operation(x, y)))
    }

    /// The number times `10^places`, if that is a whole number that fits.
    #[inline]
    pub(crate) fn scaled(&self, places: i32) -> Option<i128> {
        let Self::Small { digits, exponent } = self else { return None };
        digits.checked_mul(*POWERS_OF_TEN.get(usize::try_from(exponent + places).ok()?)?)
    }

    /// Both as whole numbers of one unit, and its exponent, where that is quickly had.
    #[inline]
    fn aligned(&self, other: &Self) -> Option<(i128, i128, i32)> {
        let (&Self::Small { digits: x, exponent: e }, &Self::Small { digits: y, exponent: f }) =
            (self, other)
        else {
            return None;
        };
        let factor = |places: i32| (places <= 18).then(|| POWERS_OF_TEN[places as usize] as i64);
        let scaled =
            |digits, places| Some(i128::from(i64::try_from(digits).ok()?) * i128::from(factor(places)?));
        let exponent = e.min(f);
        Some((scaled(x, e - exponent)?, scaled(y, f - exponent)?, exponent))
    }

    #[inline]
    pub fn plus(&self, other: &Self) -> Self {
        self.aligned(other)
            .map_or_else(|| self.plus_any(other), |(x, y, exponent)| Self::new(x + y, exponent))
    }

    fn plus_any(&self, other: &Self) -> Self {
        let places = self.places().max(other.places());
        match self.scaled(places).zip(other.scaled(places)).and_then(|(x, y)| x.checked_add(y)) {
            Some(sum) => Self::new(sum, -places),
            None => self.on_big(other, |x, y| x + y),
        }
    }

    #[inline]
    pub fn minus(&self, other: &Self) -> Self {
        let slowly = || self.plus_any(&other.negated());
        self.aligned(other).map_or_else(slowly, |(x, y, exponent)| Self::new(x - y, exponent))
    }

    pub fn times(&self, other: &Self) -> Self {
        if let (Self::Small { digits: x, exponent: e }, Self::Small { digits: y, exponent: f }) =
            (self, other)
            && let Some(product) = x.checked_mul(*y)
        {
            return Self::new(product, e + f);
        }
        self.on_big(other, |x, y| x * y)
    }

    /// To 15 significant digits or 6 places, whichever keeps more. For showing only.
    pub fn divided_by(&self, count: u64) -> Self {
        let Some(quotient) = self.big().filter(|_| count > 0).map(|big| Self::from_big(&(big / count)))
        else {
            return self.clone();
        };
        let places = quotient.places() - quotient.significant_digits() + 15;
        quotient.round(places.max(6), Rounding::HalfEven)
    }

    pub(crate) fn negated(&self) -> Self {
        match self {
            Self::Small { digits, exponent } => Self::Small { digits: -digits, exponent: *exponent },
            Self::Big(big) => Self::Big(Box::new(-&**big)),
            Self::Infinite { negative } => Self::Infinite { negative: !negative },
            Self::NaN => Self::NaN,
        }
    }

    pub fn abs(&self) -> Self {
        if self.is_negative() { self.negated() } else { self.clone() }
    }

    /// False if either is not finite.
    pub fn at_most(&self, other: &Self) -> bool {
        if let Some((x, y, _)) = self.aligned(other) {
            return x <= y;
        }
        let slack = other.minus(self);
        slack.is_finite() && !slack.is_negative()
    }

    pub(crate) fn round(&self, places: i32, rounding: Rounding) -> Self {
        let dropped = self.places() - places;
        if dropped <= 0 {
            return self.clone();
        }
        if let (Self::Small { digits, .. }, Some(&unit)) = (self, POWERS_OF_TEN.get(dropped as usize)) {
            let (kept, rest) = (digits / unit, (digits % unit).abs());
            let away = match (rounding, rest.cmp(&(unit / 2))) {
                (Rounding::TowardZero, _) | (_, Ordering::Less) => false,
                (Rounding::HalfEven, Ordering::Equal) => kept % 2 != 0,
                _ => true,
            };
            return Self::new(kept + if away { digits.signum() } else { 0 }, -places);
        }
        let mode = match rounding {
            Rounding::HalfEven => RoundingMode::HalfEven,
            Rounding::HalfUp => RoundingMode::HalfUp,
            Rounding::TowardZero => RoundingMode::Down,
        };
        self.big()
            .map_or_else(|| self.clone(), |big| Self::from_big(&big.with_scale_round(places.into(), mode)))
    }

    fn with_digits<R>(&self, use_digits: impl FnOnce(&str) -> R) -> R {
        match self {
            Self::Small { digits, .. } if let Ok(digits) = u64::try_from(digits.unsigned_abs()) => {
                use_digits(itoa::Buffer::new().format(digits))
            }
            Self::Small { digits, .. } => use_digits(itoa::Buffer::new().format(digits.unsigned_abs())),
            Self::Big(big) => use_digits(&big.as_bigint_and_scale().0.magnitude().to_string()),
            _ => use_digits(""),
        }
    }

    /// Appends a class, the magnitude and the digits, all inverted below zero so that bytes sort.
    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Infinite { negative: true } => out.push(0),
            Self::Small { digits: 0, .. } => out.push(2),
            Self::Infinite { negative: false } => out.push(4),
            Self::NaN => out.push(5),
            _ => self.with_digits(|digits| {
                let (class, invert) = if self.is_negative() { (1, 0xFF) } else { (3, 0) };
                let [high, low] = ((digits.len() as i32 - self.places() + 0x8000) as u16).to_be_bytes();
                out.extend([class, high ^ invert, low ^ invert]);
                let pair =
                    |pair: &[u8]| 1 + (pair[0] - b'0') * 10 + pair.get(1).map_or(0, |digit| digit - b'0');
                out.extend(digits.as_bytes().chunks(2).map(|digits| pair(digits) ^ invert));
                out.push(invert);
            }),
        }
    }
}

/// A constant this large would be copied wherever it is indexed.
pub(crate) static POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// The leading ASCII digits, and the rest.
pub(crate) fn split_digits(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(bytes.len()))
}

pub(super) fn write_plain(
    f: &mut fmt::Formatter<'_>,
    negative: bool,
    digits: &str,
    exponent: i32,
) -> fmt::Result {
    let sign = if negative { "-" } else { "" };
    let places = exponent.unsigned_abs() as usize;
    if exponent >= 0 {
        return write!(f, "{sign}{digits}{:0<places$}", "");
    }
    match digits.len().checked_sub(places) {
        Some(point @ 1..) => write!(f, "{sign}{}.{}", &digits[..point], &digits[point..]),
        _ => write!(f, "{sign}0.{digits:0>places$}"),
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.is_negative() { "-" } else { "" };
        match self {
            Self::NaN => f.write_str("NaN"),
            Self::Infinite { .. } => write!(f, "{sign}Infinity"),
            _ => self.with_digits(|digits| {
                let magnitude = digits.len() as i32 - self.places() - 1;
                if self.places() >= -40 && magnitude >= -40 {
                    return write_plain(f, self.is_negative(), digits, -self.places());
                }
                let point = if digits.len() > 1 { "." } else { "" };
                write!(f, "{sign}{}{point}{}e{magnitude:+}", &digits[..1], &digits[1..])
            }),
        }
    }
}
