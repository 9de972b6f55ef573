//! Statistics and sizes as a person reads them.

use tieout_core::ColumnProfile;
use tieout_core::words::thousands;

/// About five digits of a statistic.
pub(crate) fn number(value: f64) -> String {
    let size = value.abs();
    if size == 0.0 {
        return "0".to_owned();
    }
    if !(1e-4..1e15).contains(&size) {
        return format!("{value:.3e}");
    }
    let places = (4.0 - size.log10().floor()).max(0.0) as usize;
    // A score just short of 1 is an imperfect match too.
    let digits = format!("{:.places$}", if size < 1.0 { size.min(0.99999) } else { size });
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let fraction = fraction.trim_end_matches('0');
    format!(
        "{}{}{}{fraction}",
        if value < 0.0 { "-" } else { "" },
        thousands(whole.parse().unwrap_or_default()),
        if fraction.is_empty() { "" } else { "." }
    )
}

/// A size given in MiB, in which a tiny file may have been rounded to nothing.
pub(crate) fn size(mebibytes: f64) -> String {
    match mebibytes {
        ..1.0 => format!("{:.0} KiB", (mebibytes * 1024.0).ceil().max(1.0)),
        ..1024.0 => format!("{mebibytes:.1} MiB"),
        _ => format!("{:.1} GiB", mebibytes / 1024.0),
    }
}

/// `~` if that field of the profile is an estimate.
pub(crate) fn estimate_mark(column: &ColumnProfile, field: &str) -> &'static str {
    if column.approximate.iter().any(|name| name == field) { "~" } else { "" }
}

pub(crate) fn distinct(column: &ColumnProfile) -> String {
    format!("{}{}", estimate_mark(column, "distinct"), thousands(column.distinct))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_score_short_of_1_never_reads_as_1() {
        assert_eq!(number(0.999_999_9), "0.99999");
    }

    #[test]
    fn numbers_keep_about_five_digits() {
        assert_eq!(
            [-0.0, 0.25, -1234.5678, 1_234_567.8, 1e-7, 1e300, f64::NAN].map(number),
            ["0", "0.25", "-1,234.6", "1,234,568", "1.000e-7", "1.000e300", "NaN"]
        );
    }
}
