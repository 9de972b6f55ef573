//! Whether the first record is a header. A wrong answer loses a row or loads the names as one, so
//! a close call is refused and a doubtful one is reported.

use std::collections::BTreeSet;

use tieout_core::value::looks_like_data;
use tieout_core::{Error, Result};
use tieout_files::Sample;

use crate::delta::columns::{is_offset, normalised};
use crate::delta::row::Field;
use crate::delta::settings::Settings;

/// Records below the first that get a say.
const VOTERS: usize = 21;
const REMEDY: &str = "say so with --has-header or --has-no-header";

type Record = Vec<(Vec<u8>, bool)>;

pub(super) fn is_present(
    settings: &Settings,
    samples: &[Sample],
    warnings: &mut Vec<String>,
) -> Result<bool> {
    let firsts: Vec<_> = samples.iter().filter_map(|sample| sample.records.first()).collect();
    let Some(first) = firsts.first() else { return Ok(false) };
    let given: BTreeSet<_> =
        settings.list("col_names").iter().map(|name| normalised(name.as_bytes())).collect();
    let uses_names = settings.list("key_cols").iter().any(|column| !is_offset(column));
    if if given.is_empty() { uses_names } else { given == names(first) } {
        return Ok(true);
    }
    // Headers read like names, and much the same in both files.
    let is_plausible = firsts.iter().all(|record| {
        are_names(record)
            && names(record).intersection(&names(first)).count() * 2 > record.len().min(first.len())
    });
    let Some((top, rows)) =
        samples.iter().find_map(|sample| sample.records.split_first().filter(|(_, rows)| !rows.is_empty()))
    else {
        return Ok(is_plausible);
    };
    let (by_type, by_length) = votes(top, rows);
    let votes = by_type + by_length;
    if is_plausible && by_type <= 0 && votes == 0 {
        return Err(Error::usage("cannot tell whether the first row is a header")
            .found(&names(first).into_iter().collect::<Vec<_>>().join(", "))
            .help(REMEDY));
    }
    let is_header = votes > 0 || (is_plausible && by_type > 0);
    if is_header != is_plausible {
        warnings.push(format!(
            "took the first row for {}; {REMEDY}",
            if is_header { "a header" } else { "data" }
        ));
    }
    Ok(is_header)
}

fn names(record: &Record) -> BTreeSet<String> {
    record.iter().map(|(text, _)| normalised(text)).collect()
}

fn are_names(record: &Record) -> bool {
    let names = names(record);
    names.len() == record.len() && names.iter().all(|name| !name.is_empty() && !looks_like_data(name))
}

/// A column of numbers, or of one length, votes for a header if its top breaks the pattern, and else against.
fn votes(top: &Record, rows: &[Record]) -> (i32, i32) {
    let is_number = |text: &[u8]| matches!(Field::bare(text), Field::Number(_));
    let length = |text: &[u8]| String::from_utf8_lossy(text).chars().count();
    let vote = |breaks: bool| if breaks { 1 } else { -1 };
    let (mut by_type, mut by_length) = (0, 0);
    for (column, (name, _)) in top.iter().enumerate() {
        let values: Vec<_> = rows.iter().take(VOTERS).filter_map(|row| Some(&row.get(column)?.0)).collect();
        let Some(first) = values.first() else { continue };
        if values.iter().all(|value| is_number(value)) {
            by_type += vote(!is_number(name));
        } else if values.iter().all(|value| !is_number(value) && length(value) == length(first)) {
            by_length += vote(length(name) != length(first));
        }
    }
    (by_type, by_length)
}
