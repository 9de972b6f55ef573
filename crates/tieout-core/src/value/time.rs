//! Instants as nanoseconds in an `i128`, which holds years 1 to 9999 at full precision.

use std::fmt;

use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use crate::{Error, Result};

pub const SECOND: i128 = 1_000_000_000;
pub const MINUTE: i128 = 60 * SECOND;
pub const HOUR: i128 = 60 * MINUTE;
pub const DAY: i128 = 24 * HOUR;

/// The units that a tolerance may be written in, largest first.
pub(crate) const UNITS: [(&str, i128); 7] =
    [("d", DAY), ("h", HOUR), ("m", MINUTE), ("s", SECOND), ("ms", 1_000_000), ("us", 1_000), ("ns", 1)];

pub(crate) fn unit_nanos(unit: &str) -> Option<i128> {
    let unit = match unit {
        "min" => "m",
        "µs" => "us",
        unit => unit,
    };
    UNITS.iter().find(|(name, _)| *name == unit).map(|(_, nanos)| *nanos)
}

const DAYS_IN_400_YEARS: i64 = 146_097;
/// From 0000-03-01 to 1970-01-01. Years that start in March end with the leap day.
const DAYS_BEFORE_EPOCH: i64 = 719_468;

/// Days since 1970-01-01, if the date exists and lies in years 1 to 9999.
#[inline]
pub fn days_from_date(year: u32, month: u32, day: u32) -> Option<i32> {
    const LENGTHS: [u8; 12] = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let length = u32::from(*LENGTHS.get(month.wrapping_sub(1) as usize)?);
    let leap_day = || {
        (month, day) == (2, 29)
            && year.is_multiple_of(4)
            && (!year.is_multiple_of(100) || year.is_multiple_of(400))
    };
    if !(1..=9999).contains(&year) || day == 0 || (day > length && !leap_day()) {
        return None;
    }
    let before_march = u32::from(month < 3);
    let (year, month) = (year - before_march, month + 12 * before_march - 3);
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 1;
    Some(days as i32 - DAYS_BEFORE_EPOCH as i32)
}

/// Year, month and day.
pub(crate) fn date_from_days(days: i64) -> (i64, u32, u32) {
    let days = days + DAYS_BEFORE_EPOCH;
    let (era, day_of_era) = (days.div_euclid(DAYS_IN_400_YEARS), days.rem_euclid(DAYS_IN_400_YEARS));
    let year = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
    let day_of_year = day_of_era - (365 * year + year / 4 - year / 100);
    let from_march = (5 * day_of_year + 2) / 153;
    let day = day_of_year - (153 * from_march + 2) / 5 + 1;
    (era * 400 + year + i64::from(from_march >= 10), ((from_march + 2) % 12 + 1) as u32, day as u32)
}

/// A signed length of time, such as `+1 day` or `-5 h 30 min`.
pub fn in_words(nanos: i128) -> String {
    let (days, rest) = (nanos.abs() / DAY, nanos.abs() % DAY);
    let (hours, minutes, seconds) = (rest / HOUR, rest % HOUR / MINUTE, rest % MINUTE);
    let parts = [
        (days > 0).then(|| crate::words::counted(days as u64, "day")),
        (hours > 0).then(|| format!("{hours} h")),
        (minutes > 0).then(|| format!("{minutes} min")),
        (seconds > 0 || nanos == 0).then(|| format!("{} s", super::Number::new(seconds, -9))),
    ];
    format!(
        "{}{}",
        if nanos < 0 { '-' } else { '+' },
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    )
}

/// Likewise from a decimal number of seconds.
pub fn seconds_in_words(seconds: &str) -> Option<String> {
    super::Number::parse(seconds)?.scaled(9).map(in_words)
}

/// Months and days have no fixed length, so a calendar interval is compared as this text.
pub fn interval(months: i64, days: i64, nanos: i128) -> String {
    format!("{months} months {days} days {}", Clock(nanos))
}

/// A zone for times that name none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Zone(TimeZone);

/// The zones of one side of a column: for times that name none, and for plain dates.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Zones {
    pub clocks: Option<Zone>,
    pub days: Option<Zone>,
}

impl Zones {
    pub(crate) fn are_utc(&self) -> bool {
        self.clocks.is_none() && self.days.is_none()
    }

    /// `None` for a time that the clocks skip, which is no instant. A day starts in any case.
    #[inline]
    pub(crate) fn instant(&self, wall: i128, has_time: bool) -> Option<i128> {
        let Some(zone) = (if has_time { &self.clocks } else { &self.days }) else { return Some(wall) };
        let (instant, is_skipped) = zone.instant(wall);
        (!is_skipped || wall % DAY == 0).then_some(instant)
    }
}

impl Zone {
    /// `None` is UTC.
    pub(crate) fn parse(name: &str) -> Result<Option<Self>> {
        let zone = match crate::spelling::parse_offset(name) {
            Some(0) => return Ok(None),
            Some(seconds) => Offset::from_seconds(seconds).map(TimeZone::fixed),
            None => TimeZone::get(name),
        };
        zone.map(|zone| Some(Self(zone))).map_err(|_| {
            Error::usage(format!("`{name}` is not a time zone"))
                .help("give --time-zone a name such as Europe/Paris, or an offset such as +05:30")
        })
    }

    /// The instant at which clocks in this zone show `wall`; the earlier, if they show it twice.
    /// Also whether they skip it.
    fn instant(&self, wall: i128) -> (i128, bool) {
        let (year, month, day) = date_from_days(wall.div_euclid(DAY) as i64);
        let second = (wall.rem_euclid(DAY) / SECOND) as i32;
        let (hour, minute, second) = ((second / 3600) as i8, (second / 60 % 60) as i8, (second % 60) as i8);
        let year = year.clamp(-9999, 9999) as i16;
        let Ok(civil) = jiff::civil::DateTime::new(year, month as i8, day as i8, hour, minute, second, 0)
        else {
            return (wall, false);
        };
        let (offset, is_skipped) = match self.0.to_ambiguous_timestamp(civil).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Fold { before: offset, .. } => {
                (offset, false)
            }
            AmbiguousOffset::Gap { before, .. } => (before, true),
        };
        (wall - i128::from(offset.seconds()) * SECOND, is_skipped)
    }
}

/// Shows days since 1970 as `2024-03-01`.
pub(crate) struct Day(pub i128);

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (year, month, day) = date_from_days(self.0 as i64);
        write!(f, "{year:04}-{month:02}-{day:02}")
    }
}

/// Shows nanoseconds as `17:30:00`, with milli-, micro- or nanoseconds if there are any.
pub(crate) struct Clock(pub i128);

impl fmt::Display for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, nanos) = (if self.0 < 0 { "-" } else { "" }, self.0.abs());
        write!(f, "{sign}{:02}:{:02}:{:02}", nanos / HOUR, nanos % HOUR / MINUTE, nanos % MINUTE / SECOND)?;
        match nanos % SECOND {
            0 => Ok(()),
            part if part % 1_000_000 == 0 => write!(f, ".{:03}", part / 1_000_000),
            part if part % 1_000 == 0 => write!(f, ".{:06}", part / 1_000),
            part => write!(f, ".{part:09}"),
        }
    }
}

/// Shows nanoseconds since 1970 as `2024-03-01 17:30:00`.
pub(crate) struct DayAndClock(pub i128);

impl fmt::Display for DayAndClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", Day(self.0.div_euclid(DAY)), Clock(self.0.rem_euclid(DAY)))
    }
}
