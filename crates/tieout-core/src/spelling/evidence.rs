//! Counts what one side's values of one column say about their spelling.

use super::number::Written;
use super::{DatePattern, Grammar, Moment, NumberStyle, parse_iso};

/// What the evidence comes to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Settled<T> {
    /// No value has this type.
    Nothing,
    /// Values could be read in two ways; here is one.
    Ambiguous(String),
    Known(T),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Evidence {
    /// Values with a digit. Placeholders such as `n/a` say nothing either way.
    pub with_digits: u64,
    pub dates: Dates,
    pub numbers: Numbers,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Dates {
    pub count: u64,
    pub iso: u64,
    /// Each pattern, the values that it fits, and the first of them.
    patterns: Vec<(DatePattern, u64, String)>,
    /// Values that fit day first and month first alike.
    either_order: u64,
    pub with_time: bool,
    pub with_offset: bool,
    /// A bit for each length of ISO text seen, and whether any has a `T`: two sides that differ
    /// in these write one instant as two texts.
    pub iso_shapes: (u64, bool),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Numbers {
    pub count: u64,
    /// Values that can be read only with a decimal point, and only with a decimal comma.
    only_with: [u64; 2],
    /// Whether any of those really has a fraction, rather than several groups of thousands.
    pub fraction_with: [bool; 2],
    /// Whether any value has thousands set off, if read with a point, and with a comma.
    grouped_with: [bool; 2],
    /// Values such as `1.234`, which read either way.
    lone_points: u64,
    /// Some value, such as `1.234,5`, has both marks; and some, such as `2000,5`, a comma and no groups.
    both_marks: bool,
    ungrouped_comma: bool,
    /// The first value with a comma in it, such as `1,234`.
    first_with_comma: Option<String>,
    pub currencies: Vec<(&'static str, u64)>,
    other_minus: bool,
    /// A bit for each number of digits seen after a value's last point or comma.
    tail_widths: u64,
    /// Such a tail ends in a zero that adds nothing, as in `1.10`.
    padded_tail: bool,
}

impl Evidence {
    /// `given` is the user's date pattern.
    pub(crate) fn observe(&mut self, text: &str, given: Option<&DatePattern>) {
        if text.bytes().fold(false, |any, byte| any | byte.is_ascii_digit()) {
            self.with_digits += 1;
            self.dates.observe(text, given);
            self.numbers.observe(text);
        }
    }

    pub(crate) fn mostly_dates(&self) -> bool {
        self.dates.count * 2 > self.with_digits
    }

    pub(crate) fn mostly_numbers(&self) -> bool {
        self.numbers.count * 2 > self.with_digits
    }
}

/// Whether `text` is a number or a date in any known spelling, and so unlikely to be a label.
pub fn looks_like_data(text: &str) -> bool {
    let mut evidence = Evidence::default();
    evidence.observe(text.trim(), None);
    evidence.mostly_dates() || evidence.mostly_numbers()
}

/// One reading wins if it has support, and ten times its rival's: a few typos do not block it.
fn prevails(support: u64, rival: u64) -> bool {
    support > 0 && rival * 10 <= support
}

impl Dates {
    fn observe(&mut self, text: &str, given: Option<&DatePattern>) {
        if let Some(moment) = parse_iso(text) {
            self.iso += 1;
            self.iso_shapes =
                (self.iso_shapes.0 | 1 << text.len().min(63), self.iso_shapes.1 || text.contains('T'));
            return self.note(moment);
        }
        let by_given = given.and_then(|given| Some((given.clone(), given.parse(text)?)));
        let others = DatePattern::candidates(text).filter(|pattern| Some(pattern) != given);
        let fits = by_given
            .into_iter()
            .chain(others.filter_map(|pattern| pattern.parse(text).map(|moment| (pattern, moment))));
        for (earlier_fits, (pattern, moment)) in fits.enumerate() {
            match earlier_fits {
                0 => self.note(moment),
                1 => self.either_order += 1,
                _ => {}
            }
            match self.patterns.iter_mut().find(|(known, ..)| *known == pattern) {
                Some((_, count, _)) => *count += 1,
                None => self.patterns.push((pattern, 1, text.to_owned())),
            }
        }
    }

    fn note(&mut self, moment: Moment) {
        self.count += 1;
        self.with_time |= moment.has_time;
        self.with_offset |= moment.offset.is_some();
    }

    fn fits(&self, pattern: &DatePattern) -> u64 {
        self.patterns.iter().find(|(known, ..)| known == pattern).map_or(0, |(_, count, _)| *count)
    }

    /// The column's pattern; `None` inside is ISO 8601.
    pub(crate) fn settle(&self, given: Option<&DatePattern>) -> Settled<Option<DatePattern>> {
        let Some((best, count, example)) = self.patterns.iter().rev().max_by_key(|(_, count, _)| *count)
        else {
            return if self.iso > 0 { Settled::Known(None) } else { Settled::Nothing };
        };
        if let Some(given) = given.filter(|given| self.fits(given) * 2 >= *count) {
            return Settled::Known(Some(given.clone()));
        }
        let decisive = |count: u64| count.saturating_sub(self.either_order);
        match best.rival() {
            Some(rival) if !prevails(decisive(*count), decisive(self.fits(&rival))) => {
                // A stray value among ISO dates is a bad value, not a second spelling.
                if prevails(self.iso, *count) {
                    Settled::Known(None)
                } else {
                    Settled::Ambiguous(example.clone())
                }
            }
            _ => Settled::Known(Some(best.clone())),
        }
    }
}

impl Numbers {
    fn observe(&mut self, text: &str) {
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            self.count += 1;
            return;
        }
        let Some(written) = Written::split(text) else { return };
        let readings = [false, true].map(|decimal_comma| written.read(decimal_comma, Grammar::Strict));
        if readings == [None, None] {
            return;
        }
        self.count += 1;
        self.other_minus |= written.other_minus;
        let (has_point, comma) = (written.digits.contains('.'), written.digits.find(','));
        self.lone_points += u64::from(has_point && !readings.contains(&None));
        self.both_marks |= has_point && comma.is_some();
        self.ungrouped_comma |=
            comma.is_some_and(|at| at > 3 && written.digits.as_bytes()[..at].iter().all(u8::is_ascii_digit));
        for (mark, reading) in readings.iter().enumerate() {
            let Some((_, grouped)) = reading else { continue };
            self.grouped_with[mark] |= grouped;
            if readings[1 - mark].is_none() {
                self.only_with[mark] += 1;
                self.fraction_with[mark] |= written.digits.contains(['.', ','][mark]);
            }
        }
        if let Some((_, tail)) =
            written.digits.rsplit_once(['.', ',']).filter(|(_, tail)| !tail.trim_matches('0').is_empty())
        {
            self.tail_widths |= 1 << tail.len().min(63);
            self.padded_tail |= tail.ends_with('0');
        }
        if self.first_with_comma.is_none() && written.digits.contains(',') {
            self.first_with_comma = Some(text.to_owned());
        }
        if let Some(sign) = written.currency {
            match self.currencies.iter_mut().find(|(known, _)| *known == sign) {
                Some((_, count)) => *count += 1,
                None => self.currencies.push((sign, 1)),
            }
        }
    }

    /// Values that speak for a decimal point, and for a decimal comma.
    ///
    /// A stray `1,99` must not turn every `1.234` into thousands, so lone points count for the
    /// point where commas are rare among them, or come without thousands separators.
    fn support(&self) -> [u64; 2] {
        let [point, comma] = self.only_with;
        let are_decimal =
            comma > 0 && !self.both_marks && (self.ungrouped_comma || prevails(self.lone_points, comma));
        [point + if are_decimal { self.lone_points } else { 0 }, comma]
    }

    /// Whether the column's own values prove a decimal comma, or prove a decimal point.
    pub(crate) fn own_mark(&self) -> Option<bool> {
        let [point, comma] = self.support();
        if prevails(comma, point) { Some(true) } else { prevails(point, comma).then_some(false) }
    }

    /// The decimal mark that this column shows to the rest of its file.
    pub(crate) fn shown_mark(&self) -> Option<bool> {
        self.own_mark().filter(|&comma| self.fraction_with[usize::from(comma)])
    }

    /// Whether two texts of this column may be one number, as the sections `1.1` and `1.10` are.
    pub(crate) fn may_coincide(&self) -> bool {
        self.padded_tail && self.tail_widths.count_ones() > 1
    }

    /// Whether the column is whole numbers in the standard spelling so far, or has no numbers.
    pub(crate) fn is_silent(&self) -> bool {
        self.only_with == [0, 0]
            && self.grouped_with == [false; 2]
            && self.currencies.is_empty()
            && !self.other_minus
    }

    /// `given` is the user's word on decimal commas, and `in_file` what the other columns show.
    pub(crate) fn settle(&self, given: Option<bool>, in_file: Option<bool>) -> Settled<NumberStyle> {
        if self.count == 0 {
            return Settled::Nothing;
        }
        let in_conflict = !self.support().contains(&0);
        let mark = self.own_mark().or(given).or(in_file.filter(|_| !in_conflict));
        let decimal_comma = match (mark, &self.first_with_comma) {
            (Some(mark), _) => mark,
            (None, Some(example)) => return Settled::Ambiguous(example.clone()),
            (None, None) => false,
        };
        let signed: u64 = self.currencies.iter().map(|(_, count)| count).sum();
        Settled::Known(NumberStyle {
            decimal_comma,
            grouped: self.grouped_with[usize::from(decimal_comma)],
            currency: self.currencies.iter().find(|(_, count)| count * 2 > signed).map(|(sign, _)| *sign),
            other_minus: self.other_minus,
        })
    }
}
