//! Dates are held to `jiff`, and to the rule that no digit of a text goes unread.

use std::fmt::Debug;

use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};

use crate::spelling::{DatePattern, Moment, parse_interval, parse_iso, parse_offset, parse_span};
use crate::value::time::{Clock, DAY, DayAndClock, SECOND, Zone, Zones, days_from_date, interval};

/// A text, and perhaps a `--date-format` on the next line.
pub fn dates(bytes: &[u8]) {
    if let Some(&bits) = bytes.first_chunk() {
        written_by_jiff(u64::from_le_bytes(bits));
    }
    let input = String::from_utf8_lossy(bytes);
    let (text, flag) = input.split_once('\n').unwrap_or((&input, "YYYY/MM/DD"));

    if let Some(moment) = reads_every_digit(text, parse_iso) {
        iso(text, moment);
    }
    for pattern in DatePattern::candidates(text).chain(DatePattern::from_flag(flag)) {
        match pattern {
            // Its author may mean to pass over a part.
            DatePattern::Custom(_) => _ = (pattern.parse(text), pattern.is_only_digits()),
            _ => _ = reads_every_digit(text, |text| pattern.parse(text)),
        }
    }
    reads_every_digit(text, parse_offset);
    // Longer spans are written with more hours than are read.
    let is_short = |nanos: &i128| nanos.abs() < 1_000_000 * DAY;
    if let Some(nanos) = reads_every_digit(text, parse_span).filter(is_short) {
        assert_eq!(parse_span(&Clock(nanos).to_string()), Some(nanos), "{text:?}");
    }
    if let Some(read @ (months, days, nanos)) = reads_every_digit(text, parse_interval)
        && [months, days].iter().all(|&count| i32::try_from(count).is_ok())
        && is_short(&nanos)
    {
        assert_eq!(parse_interval(&interval(months, days, nanos)), Some(read), "{text:?}");
    }
}

/// What `parse` makes of `text`. With any one digit changed it must make something else of it.
fn reads_every_digit<T: PartialEq + Debug>(text: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    let value = parse(text)?;
    for (at, digit) in text.bytes().enumerate().filter(|(_, byte)| byte.is_ascii_digit()) {
        let other = format!("{}{}{}", &text[..at], char::from(digit ^ 1), &text[at + 1..]);
        assert_ne!(parse(&other).as_ref(), Some(&value), "{text:?} and {other:?}");
    }
    Some(value)
}

fn wall(civil: civil::DateTime) -> i128 {
    civil.duration_since(civil::date(1970, 1, 1).at(0, 0, 0, 0)).as_nanos()
}

fn iso(text: &str, moment: Moment) {
    if let Ok(pieces) = Pieces::parse(text) {
        let oracle = Moment {
            wall: wall(pieces.date().to_datetime(pieces.time().unwrap_or_default())),
            offset: pieces.to_numeric_offset().map(|offset| offset.seconds()),
            has_time: pieces.time().is_some(),
        };
        assert_eq!(moment, oracle, "{text:?}");
    }
    // `9999-12-31 24:00` lies in a year that is not read.
    if moment.wall / DAY <= days_from_date(9999, 12, 31).unwrap().into() {
        let shown = DayAndClock(moment.wall).to_string();
        assert_eq!(parse_iso(&shown).map(|again| again.wall), Some(moment.wall), "{text:?}");
    }
}

/// Any time of the years 1 to 9998 is found again in each usual spelling, and placed in a zone as `jiff` does.
fn written_by_jiff(bits: u64) {
    const SPELLINGS: [&str; 8] = [
        "%Y/%m/%d %H:%M:%S%.f",
        "%-d.%-m.%Y %-H:%M:%S%.f",
        "%m/%d/%Y %-I:%M:%S%.f %p",
        "%A, %B %-d, %Y at %H:%M:%S%.f",
        "%d-%b-%Y %I.%M.%S%.f %p",
        "%Y%m%dT%H%M%S%.f",
        "%Y年%-m月%-d日 %H:%M:%S%.f",
        "%Y-%m-%d-%H.%M.%S%.f",
    ];
    let first = i128::from(days_from_date(1, 1, 1).unwrap()) * DAY;
    let nanos = first + i128::from(bits % (3_651_000 * 86_400)) * SECOND + i128::from(bits >> 35);
    let civil = Timestamp::from_nanosecond(nanos).unwrap().to_zoned_datetime(TimeZone::UTC).datetime();
    assert_eq!(parse_iso(&civil.to_string()).map(Moment::in_utc), Some(nanos), "{civil}");

    let text = civil.strftime(SPELLINGS[(bits >> 61) as usize]).to_string();
    let mut readings = DatePattern::candidates(&text).filter_map(|pattern| pattern.parse(&text));
    assert!(readings.any(|moment| moment.wall == nanos), "{text:?}");

    let name =
        ["Europe/Paris", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia"][bits as usize % 4];
    let zones = Zones { clocks: Zone::parse(name).unwrap(), days: None };
    let oracle = civil.to_zoned_datetime(TimeZone::get(name).unwrap()).unwrap();
    let exists = oracle.datetime() == civil || nanos % DAY == 0;
    assert_eq!(zones.instant(nanos, true), exists.then(|| oracle.timestamp().as_nanosecond()), "{oracle}");
}
