//! The format layer: how the files and their values are written. Every finding is `info`.

use super::check::Check;
use super::{Measurements, Pair};
use crate::data::{Kind, Storage};
use crate::profile::Measured;
use crate::spelling::{DatePattern, Settled};
use crate::value::Value;
use crate::{Anomaly, Severity};

pub(super) const CHECKS: &[Check] = &[
    ENCODING,
    LINE_ENDING,
    QUOTING,
    DELIMITER,
    DECIMAL_SEPARATOR,
    CURRENCY_SYMBOL,
    BOOLEAN_SPELLING,
    DATE_FORMAT,
];

const ENCODING: Check = Check {
    name: "encoding",
    reference: "The two text files are in different encodings. tieout reads both, but a loader that expects one will garble the other.",
};
const LINE_ENDING: Check = Check {
    name: "line-ending",
    reference: "The two text files end their lines differently. A loader that expects LF may keep a CR in the last column.",
};
const QUOTING: Check = Check {
    name: "quoting",
    reference: "One file quotes all its text fields and the other quotes none that it need not.",
};
const DELIMITER: Check =
    Check { name: "delimiter", reference: "The two files separate their fields with different characters." };
const DECIMAL_SEPARATOR: Check = Check {
    name: "decimal-separator",
    reference: "The column has a decimal point on one side and a decimal comma on the other. Its numbers are still compared by value.",
};
const CURRENCY_SYMBOL: Check = Check {
    name: "currency-symbol",
    reference: "The column has a currency sign on one side only, or two different signs. With two signs, every amount also counts as changed.",
};
const BOOLEAN_SPELLING: Check = Check {
    name: "boolean-spelling",
    reference: "The column writes true and false with different words on the two sides. Its values are still compared by meaning.",
};
const DATE_FORMAT: Check = Check {
    name: "date-format",
    reference: "The column's dates are written in different patterns, anywhere in the column. They are still compared as dates.",
};

const ISO: &str = "%Y-%m-%d";
const EITHER: &str = " or ";

pub(super) fn run(measured: &Measurements<'_>) -> Vec<Anomaly> {
    type Aspect = fn(&Storage) -> Option<&String>;
    let aspects: [(Check, &str, Aspect); 4] = [
        (ENCODING, "encoding", |storage| storage.encoding.as_ref()),
        (LINE_ENDING, "line_ending", |storage| storage.line_ending.as_ref()),
        (QUOTING, "quoting", |storage| storage.quoting.as_ref()),
        (DELIMITER, "delimiter", |storage| storage.delimiter.as_ref()),
    ];
    let of_files = aspects.into_iter().filter_map(|(check, name, aspect)| {
        let [a, b] = differing(measured.storage.each_ref().map(aspect))?;
        Some(
            check
                .found(
                    Severity::Info,
                    Anomaly::WHOLE_FILE,
                    format!("the {} changed from {a} to {b}", name.replace('_', " ")),
                )
                .facts(name, [a, b]),
        )
    });
    let written = measured.pairs.iter().filter(|pair| {
        pair.sides().iter().any(|side| side.counts.written > 0)
            && pair.sides().iter().all(|side| side.present() > 0)
    });
    of_files
        .chain(
            written
                .flat_map(|pair| {
                    [
                        decimal_separator(pair),
                        currency_symbol(pair),
                        boolean_spelling(pair),
                        date_spelling(pair),
                    ]
                })
                .flatten(),
        )
        .collect()
}

/// Both sides' classes, if both have one and they are not the same.
fn differing<T: PartialEq>([a, b]: [Option<T>; 2]) -> Option<[T; 2]> {
    Some([a?, b?]).filter(|[a, b]| a != b)
}

fn examples(pair: &Pair) -> [Option<String>; 2] {
    pair.sides().map(|side| {
        side.example.clone().or_else(|| side.values.first().map(|(value, _)| Value::to_string(value)))
    })
}

pub(super) fn decimal_mark(side: &Measured) -> Option<String> {
    if side.column.kind == Kind::Number {
        return Some("dot".to_owned());
    }
    let marks = ["dot", "comma"]
        .into_iter()
        .zip(side.evidence.numbers.fraction_with)
        .filter(|(_, seen)| *seen && side.evidence.mostly_numbers());
    Some(marks.map(|(mark, _)| mark).collect::<Vec<_>>().join(" and ")).filter(|marks| !marks.is_empty())
}

fn decimal_separator(pair: &Pair) -> Option<Anomaly> {
    let [a, b] = differing(pair.sides().map(decimal_mark))?;
    let message = format!("the decimal separator changed from {a} to {b}");
    Some(
        DECIMAL_SEPARATOR
            .found(Severity::Info, &pair.label, message)
            .facts("separator", [a, b])
            .values("example", examples(pair)),
    )
}

pub(super) fn currency(side: &Measured) -> Option<String> {
    let mut signs: Vec<_> = side.evidence.numbers.currencies.iter().map(|(sign, _)| *sign).collect();
    signs.sort_unstable();
    (side.column.kind == Kind::Number || side.evidence.mostly_numbers())
        .then(|| if signs.is_empty() { "none".to_owned() } else { signs.join(" and ") })
}

fn currency_symbol(pair: &Pair) -> Option<Anomaly> {
    let [a, b] = differing(pair.sides().map(currency))?;
    let found = CURRENCY_SYMBOL.found(
        Severity::Info,
        &pair.label,
        format!("the currency sign changed from {a} to {b}"),
    );
    Some(
        found
            .fact("symbol", if b == "none" { &a } else { &b })
            .facts("symbol", [&a, &b])
            .values("example", examples(pair)),
    )
}

fn boolean_spelling(pair: &Pair) -> Option<Anomaly> {
    let words = |side: &Measured| {
        side.boolean_words.or((side.column.kind == Kind::Boolean).then_some(["false", "true"]))
    };
    let [a, b] = differing(pair.sides().map(words))?;
    let message = format!("true and false are written {}/{} in a and {}/{} in b", a[1], a[0], b[1], b[0]);
    Some(BOOLEAN_SPELLING.found(Severity::Info, &pair.label, message).facts("tokens", [a, b]))
}

/// Every pattern in the column, as strftime writes them.
fn date_format(side: &Measured) -> Option<String> {
    if side.column.kind.is_instant() {
        return Some(ISO.to_owned());
    }
    let dates = &side.evidence.dates;
    let strftime = |pattern: &DatePattern| match (pattern, &side.example) {
        (DatePattern::MonthName, Some(example)) => with_month_names(example),
        _ => [("YYYY", "%Y"), ("YY", "%y"), ("MM", "%m"), ("DD", "%d")]
            .iter()
            .fold(pattern.to_string(), |name, (letters, code)| name.replace(letters, code)),
    };
    let other = match (&side.date_pattern, dates.settle(None)) {
        _ if !side.evidence.mostly_dates() => return None,
        (Some(settled), _) => Some(strftime(settled)),
        (None, Settled::Known(pattern)) => pattern.as_ref().map(strftime),
        (None, Settled::Ambiguous(example)) => Some(
            DatePattern::candidates(&example)
                .map(|pattern| strftime(&pattern))
                .collect::<Vec<_>>()
                .join(EITHER),
        ),
        (None, Settled::Nothing) => return None,
    };
    Some((dates.iso > 0).then(|| ISO.to_owned()).into_iter().chain(other).collect::<Vec<_>>().join(" and "))
}

/// The pattern of a date such as `January 25, 2024`, up to its year.
fn with_month_names(example: &str) -> String {
    let class = |c: &char| (c.is_alphabetic(), c.is_ascii_digit());
    let (chars, mut pattern): (Vec<_>, _) = (example.chars().collect(), String::new());
    for run in chars.chunk_by(|x, y| class(x) == class(y)) {
        match (class(&run[0]), run.len()) {
            ((true, _), ..=2) => {}
            ((true, _), 3) => pattern += "%b",
            ((true, _), _) => pattern += "%B",
            ((_, true), 4) => return pattern + "%Y",
            ((_, true), _) if pattern.contains("%d") => return pattern + "%y",
            ((_, true), _) => pattern += "%d",
            _ => pattern.extend(run),
        }
    }
    pattern
}

/// Both formats, unless they are one, or could be while day and month are in doubt.
pub(super) fn differing_date_formats(sides: [&Measured; 2]) -> Option<[String; 2]> {
    differing(sides.map(date_format))
        .filter(|[a, b]| !a.split(EITHER).any(|a| b.split(EITHER).any(|b| a == b)))
}

fn date_spelling(pair: &Pair) -> Option<Anomaly> {
    let [a, b] = differing_date_formats(pair.sides())?;
    Some(
        DATE_FORMAT
            .found(Severity::Info, &pair.label, format!("the date format changed from {a} to {b}"))
            .facts("format", [a, b]),
    )
}
