//! Flags that would accept a difference, each with the rule that it would put in force.
//!
//! A flag is offered only after that rule has accepted every cell of its cause.

use crate::Side;
use crate::equality::{Rule, TextAs};
use crate::plan::PlannedColumn;
use crate::spec::Gap;
use crate::spelling::Grammar;
use crate::value::time::{UNITS, Zone, Zones};
use crate::value::{Cell, Number};
use crate::words::shell_word;

pub(super) struct Remedy {
    pub flag: String,
    pub rule: Rule,
    /// The flag gives away something of the data.
    pub shows_values: bool,
}

impl Remedy {
    fn new(column: &PlannedColumn, flag: String, change: impl FnOnce(&mut Rule)) -> Self {
        let mut rule = column.rule.clone();
        change(&mut rule);
        Self { flag, rule, shows_values: false }
    }

    pub(super) fn showing_values(self) -> Self {
        Self { shows_values: true, ..self }
    }

    fn tolerance(column: &PlannedColumn, written: String, gap: Gap) -> Self {
        let flag = with_value("--tolerance", &format!("{}={written}", column.name()));
        Self::new(column, flag, |rule| rule.tolerances = vec![gap])
    }

    pub(super) fn within(column: &PlannedColumn, amount: Number) -> Self {
        Self::tolerance(column, amount.to_string(), Gap::Absolute(amount))
    }

    pub(super) fn within_share(column: &PlannedColumn, share: Number) -> Self {
        Self::tolerance(column, format!("{}%", share.times(&Number::new(100, 0))), Gap::Relative(share))
    }

    pub(super) fn within_time(column: &PlannedColumn, nanos: i128) -> Self {
        let (name, unit) = UNITS.into_iter().find(|(_, unit)| nanos % unit == 0).unwrap_or(("ns", 1));
        Self::tolerance(column, format!("{}{name}", nanos / unit), Gap::Nanoseconds(Number::new(nanos, 0)))
    }

    pub(super) fn ignore_case(column: &PlannedColumn) -> Self {
        Self::new(column, "--ignore-case".to_owned(), |rule| rule.ignore_case = true)
    }

    /// Not for a column that the user has called text: the two flags exclude each other.
    pub(super) fn as_number(column: &PlannedColumn) -> Option<Self> {
        let flag = with_value("--number", &column.name().replace(',', "\\,"));
        let read_as_number =
            |rule: &mut Rule| (rule.text_as, rule.declared) = (TextAs::Number(Grammar::Lenient), false);
        (column.rule.text_as != TextAs::ForcedText).then(|| Self::new(column, flag, read_as_number))
    }

    /// Makes `cell` count as NULL.
    pub(super) fn as_null(column: &PlannedColumn, cell: Cell<'_>) -> Option<Self> {
        let word = column.rule.trimmed(&cell.to_string()).to_owned();
        if word.is_empty() {
            return Some(Self::new(column, "--null-equals-empty".to_owned(), |rule| {
                rule.empty_is_null = true
            }));
        }
        let can_be_typed = word.len() <= 100 && !word.contains(char::is_control);
        let flag = with_value("--null-value", &word);
        let add_word = |rule: &mut Rule| {
            rule.null_numbers.extend(Grammar::Typed.parse(&word));
            rule.null_words = rule.null_words.iter().cloned().chain([word]).collect();
        };
        can_be_typed.then(|| Self::new(column, flag, add_word).showing_values())
    }

    pub(super) fn in_zone(column: &PlannedColumn, side: Side, name: &str) -> Option<Self> {
        let zone = Zone::parse(name).ok()?;
        Some(Self::new(column, with_value(&format!("--time-zone-{side}"), name), |rule| {
            rule.zones[side.index()] = Zones { clocks: zone.clone(), days: zone }
        }))
    }
}

fn with_value(flag: &str, value: &str) -> String {
    format!("{flag}{}{}", if value.starts_with('-') { "=" } else { " " }, shell_word(value))
}
