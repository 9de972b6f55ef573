//! Fills in the parts of the dialect that were not set, from the inputs' first records.
//!
//! Quotes are honoured, and doubled, even if the sample shows none: for text without quotes that
//! changes nothing, and a quote that comes later is then read properly.

mod header;

use tieout_core::{Error, Result};
use tieout_files::{Delimited, Sample};

use super::settings::Settings;
use super::style::{Quoting, Style};

const SAMPLE_RECORDS: usize = 1000;
/// In order of preference when several fit equally.
const USUAL_DELIMITERS: &[u8] = b",\t;|\x01";
/// Tried only if no usual one fits, and taken only if they fit every record.
const RARE_DELIMITERS: &[u8] = b":~^ ";

/// `files` are the inputs that are delimited text and not empty, old first.
pub(super) fn style(settings: &Settings, files: &[&Delimited], warnings: &mut Vec<String>) -> Result<Style> {
    let (quoting, escape) =
        (settings.text("quoting").and_then(Quoting::named), settings.character("escapechar"));
    let mut style = Style {
        delimiter: settings.character("delimiter").unwrap_or(b','),
        quoting: quoting.unwrap_or(Quoting::Minimal),
        quote: settings.character("quotechar").unwrap_or(b'"'),
        doubled: escape.is_none() && settings.switch("doublequote").unwrap_or(true),
        escape,
        skip_spaces: settings.is_on("skipinitialspace"),
        has_header: settings.switch("has_header").unwrap_or(true),
        line_end: settings.text("recdelimiter").unwrap_or("\n").to_owned(),
    };
    if let Some(first) = files.first() {
        if settings.text("delimiter").is_none() {
            style.delimiter = delimiter(first, &style, warnings)?;
        }
        check_distinct(&style)?;
        if settings.switch("skipinitialspace").is_none() {
            style.skip_spaces = has_initial_spaces(&sample(first, &style)?);
        }
        if settings.text("quotechar").is_none() && uses_apostrophes(&sample(first, &style)?) {
            style.quote = b'\'';
        }
        let samples = files.iter().map(|file| sample(file, &style)).collect::<Result<Vec<_>>>()?;
        if settings.switch("has_header").is_none() {
            style.has_header =
                header::is_present(settings, &samples, warnings).map_err(|error| error.at(first.name()))?;
        }
        style.quoting = quoting.unwrap_or_else(|| self::quoting(&samples, &style));
    }
    check_distinct(&style).map(|()| style)
}

fn sample(file: &Delimited, style: &Style) -> Result<Sample> {
    file.sample(style.dialect(), SAMPLE_RECORDS)
}

fn check_distinct(style: &Style) -> Result<()> {
    let quote = style.dialect().quote;
    if [quote, style.escape].contains(&Some(style.delimiter)) || (quote.is_some() && quote == style.escape) {
        return Err(Error::usage("one character has two roles in the dialect").help(
            "give --delimiter, --quotechar and --escapechar different characters; for \"\" use --doublequote",
        ));
    }
    Ok(())
}

fn delimiter(file: &Delimited, style: &Style, warnings: &mut Vec<String>) -> Result<u8> {
    for (candidates, percent) in [(USUAL_DELIMITERS, 1), (RARE_DELIMITERS, 100)] {
        let mut best = None;
        // Backwards, so that the earlier of two equals wins.
        for (rank, &delimiter) in candidates.iter().rev().enumerate() {
            let records = sample(file, &Style { delimiter, ..style.clone() })?.records;
            let (width, agreeing) = commonest(records.iter().map(Vec::len));
            if width > 1 && agreeing * 100 >= records.len() * percent {
                best = best.max(Some((
                    records[0].len() > 1,
                    agreeing * 100 / records.len(),
                    width,
                    rank,
                    delimiter,
                )));
            }
        }
        let Some((.., delimiter)) = best else { continue };
        if candidates == RARE_DELIMITERS {
            warnings
                .push(format!("took {:?} for the delimiter; set it with --delimiter", char::from(delimiter)));
        }
        return Ok(delimiter);
    }
    Ok(style.delimiter)
}

/// The most frequent value, and how often it occurs.
fn commonest(values: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values
        .chunk_by(|x, y| x == y)
        .map(|run| (run[0], run.len()))
        .max_by_key(|(_, count)| *count)
        .unwrap_or_default()
}

fn has_initial_spaces(sample: &Sample) -> bool {
    let is_spaced = |(text, quoted): &(Vec<u8>, bool)| !quoted && text.starts_with(b" ");
    sample.records.first().is_some_and(|first| first.len() > 1 && first[1..].iter().all(is_spaced))
}

/// Whether, read with `"` for a quote, nothing is quoted and fields open and close with `'` in turn.
fn uses_apostrophes(sample: &Sample) -> bool {
    let (mut is_open, mut closed) = (false, 0);
    for (text, quoted) in sample.records.iter().flatten() {
        let opens = !is_open && text.starts_with(b"'");
        if *quoted || (is_open && text.len() > 1 && text.starts_with(b"'") && !text.starts_with(b"''")) {
            return false;
        }
        is_open |= opens;
        if is_open && text[usize::from(opens)..].ends_with(b"'") {
            (is_open, closed) = (false, closed + 1);
        }
    }
    closed > 0 && !is_open
}

fn quoting(samples: &[Sample], style: &Style) -> Quoting {
    // `gristle_differ` splits lines without regard to quotes, so to it these fields do not look quoted.
    let is_split = |text: &[u8]| text.contains(&style.delimiter) || text.contains(&b'\n');
    let records = samples.first().map_or(&[][..], |sample| &sample.records);
    let wholly_quoted =
        records.iter().filter(|record| record.iter().all(|(text, quoted)| *quoted && !is_split(text)));
    let mut fields = samples.iter().flat_map(|sample| &sample.records).flatten();
    if wholly_quoted.count() * 100 > records.len() * 95 {
        Quoting::All
    } else if style.escape.is_some() && fields.all(|(_, quoted)| !quoted) {
        Quoting::None
    } else {
        Quoting::Minimal
    }
}
