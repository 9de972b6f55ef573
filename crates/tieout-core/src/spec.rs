//! What the user asked for, before it has met any data.

use std::fmt;
use std::str::FromStr;

use crate::value::{Number, time};
use crate::{Error, Result};

/// How two datasets are paired, and when two values count as equal.
///
/// A column may be named as either side spells it, in any case.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Spec {
    /// What pairs a row of a with a row of b.
    pub key: Key,
    /// Columns that were renamed: the name in a, then the name in b.
    pub map: Vec<(String, String)>,
    /// If not empty, only these columns and the key are compared.
    pub include: Vec<String>,
    /// Columns that are not compared.
    pub exclude: Vec<String>,
    /// A column, or `*` for every fitting column, and how far its values may be apart.
    pub tolerances: Vec<(String, Tolerance)>,
    /// A column, or `*`, and the places to round it to (half to even) before comparing.
    pub decimal_places: Vec<(String, u32)>,
    /// Compare text under Unicode case folding.
    pub ignore_case: bool,
    /// Treat NULL and the empty string as one value, also where both sides can tell them apart.
    pub null_equals_empty: bool,
    /// Words that stand for NULL, such as `NA`.
    pub null_values: Vec<String>,
    /// Columns whose text is read as numbers whatever it looks like, so that `007` is 7.
    pub number_columns: Vec<String>,
    /// Columns that are never read as numbers or dates.
    pub text_columns: Vec<String>,
    /// Ignore outer spaces, tabs and line breaks. On by default.
    pub trim: bool,
    /// How many examples of each kind of difference the report holds. The default is 3.
    pub samples: usize,
    /// Whether the report and errors may quote the data. On by default.
    pub show_values: bool,
    /// A compared column outside the key whose values go along with their rows, and are always equal.
    #[doc(hidden)]
    pub carried: Option<String>,
    /// The columns to compare, by their positions in a and in b, in a's order. Names then pair nothing.
    #[doc(hidden)]
    pub positions: Option<Vec<[usize; 2]>>,
    /// How far apart two numbers may be if either is a binary float. Suites have this setting.
    #[doc(hidden)]
    pub float_tolerance: Option<Number>,
}

impl Spec {
    /// How many samples of each kind a report holds.
    pub(crate) fn shown_samples(&self) -> usize {
        if self.show_values { self.samples } else { 0 }
    }
}

impl Default for Spec {
    fn default() -> Self {
        Self {
            key: Key::None,
            map: Vec::new(),
            include: Vec::new(),
            exclude: Vec::new(),
            tolerances: Vec::new(),
            decimal_places: Vec::new(),
            ignore_case: false,
            null_equals_empty: false,
            null_values: Vec::new(),
            number_columns: Vec::new(),
            text_columns: Vec::new(),
            trim: true,
            samples: 3,
            show_values: true,
            carried: None,
            positions: None,
            float_tolerance: None,
        }
    }
}

/// What pairs a row of a with a row of b.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Key {
    /// The primary key that a database enforces. Without one, whole rows are compared as multisets.
    #[default]
    None,
    /// Find up to three columns that identify the rows of at least one side.
    Auto,
    /// These columns. If there are none, whole rows are compared.
    Columns(Vec<String>),
}

impl Key {
    /// The key made of these columns.
    pub fn columns(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::Columns(names.into_iter().map(Into::into).collect())
    }
}

/// Where the work of a diff is done. Each gives the same counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// `Stream`, unless a server is on another machine: then `Join` on one connection, or `Checksum` for
    /// large tables.
    #[default]
    Auto,
    /// Every row of both sides is read.
    Stream,
    /// One database joins the two sides, and sends only the rows that may differ.
    Join,
    /// Each database sums hashes by bucket, and sends only the rows of buckets that disagree.
    Checksum,
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["auto", "stream", "join", "checksum"][*self as usize])
    }
}

impl FromStr for Strategy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let all = [Self::Auto, Self::Stream, Self::Join, Self::Checksum];
        all.into_iter().find(|strategy| text.eq_ignore_ascii_case(&strategy.to_string())).ok_or_else(|| {
            Error::usage(format!("`{text}` is not a strategy")).help("use auto, stream, join or checksum")
        })
    }
}

/// How one side spells what its data leaves ambiguous.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Locale {
    /// A date pattern such as `DD/MM/YYYY` or `%d/%m/%Y`, for the columns that it fits.
    pub date_format: Option<String>,
    /// Whether the comma in `1,234` is a decimal mark.
    pub decimal_comma: Option<bool>,
    /// The zone of times that name none, such as `Europe/Paris` or `+05:30`. The default is UTC.
    pub time_zone: Option<String>,
}

/// How far b's value may be from a's, inclusive. Parsed from `0.01`, `1%` or `5ms`.
#[derive(Debug, Clone, PartialEq)]
pub struct Tolerance(pub(crate) Gap);

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Gap {
    Absolute(Number),
    /// A fraction of a's value.
    Relative(Number),
    Nanoseconds(Number),
    /// Strictly less than an amount, or if `relative` than a fraction of a's value.
    Below {
        limit: Number,
        relative: bool,
    },
    /// Two instants are in one stretch of this many nanoseconds.
    SameTick(i128),
}

#[doc(hidden)]
impl Tolerance {
    /// A strict one. `None` if `amount` is negative or not finite.
    pub fn less_than(amount: f64, relative: bool) -> Option<Self> {
        (amount.is_finite() && amount >= 0.0)
            .then(|| Self(Gap::Below { limit: Number::from_f64(amount), relative }))
    }

    /// Instants are equal if they are once their seconds are cut to this many places.
    pub fn same_to_digits(places: u32) -> Self {
        Self(Gap::SameTick(10i128.pow(9 - places.min(9))))
    }
}

impl FromStr for Tolerance {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let amount = text.trim_end_matches(|c: char| c.is_alphabetic() || c == '%');
        let gap = Number::parse(amount.trim_end()).filter(|n| n.is_finite() && !n.is_negative()).and_then(
            |amount_read| {
                Some(match &text[amount.len()..] {
                    "" => Gap::Absolute(amount_read),
                    "%" => Gap::Relative(amount_read.times(&Number::new(1, -2))),
                    unit => Gap::Nanoseconds(amount_read.times(&Number::new(time::unit_nanos(unit)?, 0))),
                })
            },
        );
        gap.map(Self).ok_or_else(|| {
            Error::usage(format!("`{text}` is not a tolerance"))
                .help("write an amount (0.01), a share of a's value (1%) or a time in ns, us, ms, s, m, h or d (5ms)")
        })
    }
}
