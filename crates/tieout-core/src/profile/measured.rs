//! A finished profile, with the detail that checks need and reports do not.

use std::collections::HashMap;

use super::moments::tidy;
use super::tally::{Counts, KEPT_BYTES, Tally};
use crate::data::{Column, Kind};
use crate::equality::BOOLEAN_WORDS;
use crate::sample::Sample;
use crate::spelling::{DatePattern, Evidence};
use crate::value::{Cell, Value};
use crate::{Category, ColumnProfile, ValueCount};

/// A column with no more values than this, which recur, is a set of categories.
const MOST_CATEGORIES: usize = 50;
/// In a sample, rarer values are among the commonest only by luck.
const FEWEST_SAMPLED: u64 = 20;

pub(crate) struct Measured {
    pub profile: ColumnProfile,
    pub column: Column,
    pub counts: Counts,
    /// Values and their counts, commonest first: of all rows if `is_exact`, else of a sample.
    pub values: Vec<(Value<'static>, u64)>,
    pub is_exact: bool,
    /// Likewise its finite numbers, or else its instants as nanoseconds, in order.
    pub ordered: Vec<(f64, u64)>,
    /// Rows by instant, or by day if the instants are too many; in order.
    pub timeline: Vec<(i128, u64)>,
    pub evidence: Evidence,
    pub example: Option<String>,
    /// The pattern that its dates were read by.
    pub date_pattern: Option<DatePattern>,
    /// The words for false and true that all its texts come from.
    pub boolean_words: Option<[&'static str; 2]>,
}

impl Measured {
    pub(super) fn new(tally: &mut Tally) -> Self {
        tally.finish();
        let (distinct, all_values) = tally.frequencies.finish();
        let is_exact = all_values.is_some();
        let mut values = all_values.unwrap_or_else(|| sampled_values(tally));
        values.sort_by_cached_key(|(value, count)| (std::cmp::Reverse(*count), value.encoded()));
        let counts = tally.counts.clone();
        let boolean_words = BOOLEAN_WORDS
            .get(tally.boolean_words.trailing_zeros() as usize)
            .copied()
            .filter(|_| counts.written > counts.empty);
        let category = category(&tally.column, &counts, boolean_words);
        let (is_numeric, is_timed) = (
            matches!(category, Category::Int | Category::Float),
            matches!(category, Category::Date | Category::DateTime),
        );

        let position = |value: &Value<'_>| match value {
            Value::Number(number) if is_numeric => tidy(number.to_f64()),
            Value::Instant(nanos) if is_timed => Some(*nanos as f64),
            _ => None,
        };
        let mut ordered: Vec<_> =
            values.iter().filter_map(|(value, count)| Some((position(value)?, *count))).collect();
        ordered.sort_by(|x, y| x.0.total_cmp(&y.0));
        let instants = values.iter().filter_map(|(value, count)| {
            if let Value::Instant(nanos) = value { Some((*nanos, *count)) } else { None }
        });
        let mut timeline: Vec<_> = if is_exact { instants.collect() } else { tally.days() };
        timeline.sort_unstable();
        let ends = match category {
            _ if is_numeric => {
                tally.numbers.as_ref().map(|ends| ends.each_ref().map(|(_, number)| number.to_string()))
            }
            _ => tally
                .instants
                .filter(|_| is_timed)
                .map(|ends| ends.map(|nanos| Value::Instant(nanos).to_string())),
        };
        let [min, max] = ends.map_or([None, None], |ends| ends.map(Some));

        let present = counts.rows - counts.nulls;
        let scale = present as f64 / values.iter().map(|(_, count)| count).sum::<u64>().max(1) as f64;
        let recurring =
            values.iter().take(10).filter(|(_, count)| *count >= if is_exact { 2 } else { FEWEST_SAMPLED });
        let estimates = ["distinct", "top_values"].into_iter().chain(is_numeric.then_some("quantiles"));
        let profile = ColumnProfile {
            name: tally.column.name.clone(),
            category,
            rows: counts.rows,
            nulls: counts.nulls,
            empty: counts.empty,
            zeros: counts.zeros,
            distinct: distinct.min(present),
            min,
            max,
            mean: tally.moments.mean().filter(|_| is_numeric),
            stddev: tally.moments.stddev().filter(|_| is_numeric),
            quantiles: [0.05, 0.25, 0.5, 0.75, 0.95]
                .into_iter()
                .filter(|_| is_numeric)
                .filter_map(|share| quantile(&ordered, share))
                .collect(),
            mean_length: tidy(counts.characters as f64 / counts.written as f64)
                .filter(|_| category == Category::String),
            top_values: recurring
                .map(|(value, count)| ValueCount {
                    value: value.to_string(),
                    count: (*count as f64 * scale).round() as u64,
                })
                .collect(),
            categories: Vec::new(),
            approximate: estimates.filter(|_| !is_exact).map(str::to_owned).collect(),
        };
        let evidence = std::mem::take(&mut tally.evidence);
        let mut measured = Self {
            profile,
            column: tally.column.clone(),
            counts,
            values,
            is_exact,
            ordered,
            timeline,
            evidence,
            example: tally.example.take(),
            date_pattern: tally.planned.rule.spellings[tally.side.index()].date.clone(),
            boolean_words,
        };
        measured.profile.categories = measured.stored_categories().unwrap_or_default();
        measured
    }

    pub(crate) fn present(&self) -> u64 {
        self.counts.rows - self.counts.nulls
    }

    /// How many rows stand behind `values`.
    pub(crate) fn counted(&self) -> u64 {
        self.values.iter().map(|(_, count)| count).sum()
    }

    pub(crate) fn is_numeric(&self) -> bool {
        matches!(self.profile.category, Category::Int | Category::Float)
    }

    pub(crate) fn is_timed(&self) -> bool {
        matches!(self.profile.category, Category::Date | Category::DateTime)
    }

    /// About what share of its texts look like numbers or dates.
    pub(crate) fn data_share(&self) -> f64 {
        let Evidence { dates, numbers, with_digits } = &self.evidence;
        let with_digit_share = 1.0 - self.counts.without_digits as f64 / self.counts.written.max(1) as f64;
        with_digit_share * dates.count.max(numbers.count) as f64 / (*with_digits).max(1) as f64
    }

    /// What a column of text looks like, whatever it was read as.
    pub(crate) fn apparent_category(&self) -> Category {
        let Evidence { dates, numbers, .. } = &self.evidence;
        match (self.data_share() >= 0.9, dates.count > numbers.count) {
            (true, true) => {
                if dates.with_time {
                    Category::DateTime
                } else {
                    Category::Date
                }
            }
            (true, false) => {
                if numbers.is_silent() {
                    Category::Int
                } else {
                    Category::Float
                }
            }
            _ if self.boolean_words == Some(BOOLEAN_WORDS[0])
                || (self.counts.booleans > 0 && self.counts.texts == 0) =>
            {
                Category::Bool
            }
            _ => Category::String,
        }
    }

    /// Few values, nearly all of which recur, so that one never seen before is news.
    pub(crate) fn is_categorical(&self) -> bool {
        let seen_once = self.values.iter().filter(|(_, count)| *count == 1).count() as u64;
        self.is_exact
            && (1..=MOST_CATEGORIES).contains(&self.values.len())
            && self.values.len() as u64 * 2 <= self.present()
            && seen_once * 5 <= self.present()
    }

    fn stored_categories(&self) -> Option<Vec<String>> {
        let stored = |(value, _): &(Value<'_>, u64)| match value {
            Value::Text(text) if text.len() < KEPT_BYTES => Some(text.to_string()),
            _ => None,
        };
        let is_as_stored =
            self.profile.category == Category::String && self.counts.altered == 0 && self.is_categorical();
        let mut categories: Vec<_> =
            is_as_stored.then(|| self.values.iter().map(stored).collect::<Option<_>>())??;
        categories.sort();
        Some(categories)
    }

    /// The profile for a report.
    pub(crate) fn shown(&self, show_values: bool) -> ColumnProfile {
        let profile = self.profile.clone();
        if show_values {
            return profile;
        }
        ColumnProfile {
            min: None,
            max: None,
            mean: None,
            stddev: None,
            quantiles: Vec::new(),
            top_values: Vec::new(),
            categories: Vec::new(),
            ..profile
        }
    }
}

fn sampled_values(tally: &mut Tally) -> Vec<(Value<'static>, u64)> {
    let mut counts = HashMap::new();
    for bytes in std::mem::replace(&mut tally.sample, Sample::new(0, 0)).into_items() {
        *counts
            .entry(tally.planned.rule.read(tally.side, Cell::decode(&bytes)).value.into_owned())
            .or_insert(0) += 1;
    }
    counts.remove(&Value::Null);
    counts.into_iter().collect()
}

fn category(column: &Column, counts: &Counts, boolean_words: Option<[&str; 2]>) -> Category {
    let present = counts.rows - counts.nulls;
    // A few placeholders do not turn a column of amounts into text.
    let mostly = |cells: u64| cells * 10 >= present * 9;
    let number = if counts.has_fractions || column.fractional { Category::Float } else { Category::Int };
    let instant = if counts.with_time > 0 { Category::DateTime } else { Category::Date };
    match column.kind {
        Kind::Number => number,
        Kind::Date => Category::Date,
        Kind::Timestamp { .. } => Category::DateTime,
        Kind::Boolean => Category::Bool,
        Kind::Uuid => Category::String,
        Kind::Text if column.declared => Category::String,
        Kind::Null | Kind::Text | Kind::Mixed if present == 0 => Category::Empty,
        Kind::Text | Kind::Mixed if mostly(counts.numbers) && counts.codes == 0 => number,
        Kind::Text | Kind::Mixed if mostly(counts.instants) => instant,
        Kind::Text | Kind::Mixed if mostly(counts.booleans) || boolean_words == Some(BOOLEAN_WORDS[0]) => {
            Category::Bool
        }
        Kind::Text | Kind::Mixed
            if counts.texts + counts.numbers + counts.instants + counts.booleans > present / 2 =>
        {
            Category::String
        }
        _ => Category::Other,
    }
}

/// The lowest value that at least `share` of the rows do not exceed.
pub(crate) fn quantile(ordered: &[(f64, u64)], share: f64) -> Option<f64> {
    let wanted = share * ordered.iter().map(|(_, count)| count).sum::<u64>() as f64;
    let mut seen = 0;
    ordered.iter().find_map(|&(value, count)| {
        seen += count;
        (seen as f64 >= wanted).then_some(value)
    })
}
