//! Numbers as a person reads them. Only all is 100%, and only none is 0%.

use tieout_core::ColumnProfile;
use tieout_core::words::thousands;

/// Rounded down, so that an imperfect match never reads 100%.
pub(crate) fn percent(part: u64, whole: u64) -> String {
    let hundredths = u128::from(part) * 10_000 / u128::from(whole.max(1));
    format!("{}.{:02}%", hundredths / 100, hundredths % 100)
}

/// A fraction as a percentage, to one place.
pub(crate) fn rate(share: f64) -> String {
    match format!("{:.1}", share * 100.0).trim_end_matches(".0") {
        "0" if share > 0.0 => "<0.1%".to_owned(),
        "100" if share < 1.0 => ">99.9%".to_owned(),
        rounded => format!("{rounded}%"),
    }
}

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
    fn only_all_is_100_percent_and_only_none_is_0() {
        assert_eq!(
            [0.0, 1e-9, 0.137, 0.6, 0.999_999, 1.0].map(rate),
            ["0%", "<0.1%", "13.7%", "60%", ">99.9%", "100%"]
        );
        assert_eq!(percent(999_999_999, 1_000_000_000), "99.99%");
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
