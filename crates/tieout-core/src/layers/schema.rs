//! The schema layer: which columns there are, their types, and how full they are.

use super::check::{Check, exceeds, grade, rate};
use super::{Measurements, Pair};
use crate::data::{Kind, Storage};
use crate::profile::Measured;
use crate::words::{counted, percent};
use crate::{Anomaly, Category, Severity};

pub(super) const CHECKS: &[Check] =
    &[COLUMN_COUNT, COLUMN_MISSING, COLUMN_NEW, COLUMN_ORDER, TYPE_CHANGE, MISFIT_VALUES, NULL_RATE];

const COLUMN_COUNT: Check = Check {
    name: "column-count",
    reference: "The sides have different numbers of columns. Critical if the difference is over 20% of the larger number.",
};
const COLUMN_MISSING: Check = Check {
    name: "column-missing",
    reference: "A column of a is not in b, under its own name or one that its values confirm.",
};
const COLUMN_NEW: Check = Check {
    name: "column-new",
    reference: "A column of b is not in a, under its own name or one that its values confirm.",
};
const COLUMN_ORDER: Check = Check {
    name: "column-order",
    reference: "The same columns come in another order, which breaks any load that goes by position.",
};
const TYPE_CHANGE: Check = Check {
    name: "type-change",
    reference: "The column holds another kind of value. Critical, except between whole and fractional numbers, and between dates and timestamps that are all at midnight.",
};
const MISFIT_VALUES: Check = Check {
    name: "misfit-values",
    reference: "The column holds only numbers or dates in a, and some other text in b, which a typed load will refuse or turn into NULL.",
};
const NULL_RATE: Check = Check {
    name: "null-rate",
    reference: "The share of NULLs moved by over 5 percentage points. Critical if by over 20.",
};

pub(super) fn run(measured: &Measurements<'_>) -> Vec<Anomaly> {
    let of_pairs = measured
        .pairs
        .iter()
        .flat_map(|pair| {
            let retyped = type_change(pair, &measured.storage);
            let says_all = retyped.as_ref().is_some_and(|found| found.severity == Severity::Critical);
            [retyped, misfit_values(pair).filter(|_| !says_all), null_rate(pair)]
        })
        .flatten();
    column_count(measured)
        .into_iter()
        .chain(one_sided_columns(measured))
        .chain(of_pairs)
        .chain(column_order(measured))
        .collect()
}

/// A trailing delimiter makes a column without a name or a value, which is no column to its author.
fn is_real(side: &&Measured) -> bool {
    !side.column.unnamed || side.present() > 0
}

fn column_count(measured: &Measurements<'_>) -> Option<Anomaly> {
    let [a, b] = measured
        .unpaired
        .each_ref()
        .map(|columns| (measured.pairs.len() + columns.iter().filter(is_real).count()) as u64);
    let found = COLUMN_COUNT.found(
        grade(rate(a.abs_diff(b), a.max(b)), 0.2),
        Anomaly::WHOLE_FILE,
        format!("a has {} and b has {b}", counted(a, "column")),
    );
    (a != b).then(|| found.facts("count", [a, b]))
}

pub(super) fn one_sided_columns<'a>(measured: &'a Measurements<'_>) -> impl Iterator<Item = Anomaly> + 'a {
    let kinds = [(COLUMN_MISSING, "the column is missing from b"), (COLUMN_NEW, "the column is new in b")];
    kinds.into_iter().zip(&measured.unpaired).flat_map(|((check, message), columns)| {
        columns
            .iter()
            .filter(is_real)
            .map(move |side| check.found(Severity::Warning, &side.profile.name, message))
    })
}

fn column_order(measured: &Measurements<'_>) -> Option<Anomaly> {
    if measured.unpaired.iter().flatten().any(|side| is_real(&side))
        || measured.pairs.is_sorted_by_key(|pair| pair.positions[1])
    {
        return None;
    }
    let order = |side: usize| {
        let mut pairs: Vec<_> = measured.pairs.iter().collect();
        pairs.sort_by_key(|pair| pair.positions[side]);
        pairs.into_iter().map(|pair| &pair.sides()[side].profile.name).collect::<Vec<_>>()
    };
    Some(
        COLUMN_ORDER
            .found(Severity::Info, Anomaly::WHOLE_FILE, "the columns come in another order")
            .facts("order", [order(0), order(1)]),
    )
}

fn type_change(pair: &Pair, storage: &[Storage; 2]) -> Option<Anomaly> {
    let (a, b) = (&pair.a, &pair.b);
    let is_inferred = |side: &Measured| !side.column.declared || side.column.kind == Kind::Mixed;
    // A string has the type that it looks like where its writer had no better way to say so.
    let types = [(a, b, &storage[0]), (b, a, &storage[1])].map(|(side, other, storage)| {
        let json_lacks_type = storage.format == "json"
            && side.counts.texts == 0
            && (other.column.scale > 0 || !(other.is_numeric() || other.column.kind == Kind::Boolean));
        match side.profile.category {
            Category::String if json_lacks_type => other.profile.category,
            Category::String
                if is_inferred(side) || (is_inferred(other) && other.column.kind.holds_text()) =>
            {
                side.apparent_category()
            }
            category => category,
        }
    });
    let are_all = |kinds: [Category; 2]| types.iter().all(|category| kinds.contains(category));
    let has_time = |side: &Measured| {
        side.counts.with_time > 0 || (side.counts.instants == 0 && side.evidence.dates.with_time)
    };
    let only_widens = are_all([Category::Int, Category::Float])
        || (are_all([Category::Date, Category::DateTime]) && !has_time(a) && !has_time(b));
    // Text has no type but what its values show: 7 may be a float, and codes may happen to be digits.
    let shows_nothing = if only_widens {
        (is_inferred(a) || is_inferred(b)) && a.counts.has_fractions == b.counts.has_fractions
    } else {
        let are_written = pair.sides().iter().all(|side| side.column.kind.holds_text());
        are_written
            && (is_inferred(a) || is_inferred(b))
            && types.contains(&Category::String)
            && !types.contains(&Category::Bool)
            && (a.data_share() - b.data_share()).abs() <= 0.1
    };
    if types[0] == types[1]
        || types.contains(&Category::Empty)
        || shows_nothing
        || a.present().min(b.present()) == 0 && (is_inferred(a) || is_inferred(b))
    {
        return None;
    }
    let message = format!("the type changed from {} to {}", types[0], types[1]);
    Some(
        TYPE_CHANGE
            .found(if only_widens { Severity::Info } else { Severity::Critical }, &pair.label, message)
            .facts("type", types),
    )
}

fn misfit_values(pair: &Pair) -> Option<Anomaly> {
    let (a, b) = (&pair.a, &pair.b);
    let kind = if a.is_numeric() { "numbers" } else { a.is_timed().then_some("dates")? };
    let found = MISFIT_VALUES.found(
        Severity::Warning,
        &pair.label,
        format!("a holds only {kind}, and b has {} of other text", counted(b.counts.texts, "cell")),
    );
    // Dates whose order of day and month is in doubt are left as text, and are no misfits.
    (a.counts.texts == 0 && b.counts.texts > 0 && (b.counts.codes > 0 || b.data_share() < 1.0))
        .then(|| found.fact("misfit_count", b.counts.texts))
}

pub(super) fn null_rate(pair: &Pair) -> Option<Anomaly> {
    let [a, b] = pair.sides().map(|side| side.profile.null_rate());
    let message = format!(
        "the NULL rate {} from {} to {}",
        if b > a { "rose" } else { "fell" },
        percent(a),
        percent(b)
    );
    let found = NULL_RATE
        .found(grade((a - b).abs(), 0.2), &pair.label, message)
        .facts("null_rate", [a, b])
        .fact("delta", (a - b).abs());
    (exceeds((a - b).abs(), 0.05) && pair.sides().iter().all(|side| side.counts.rows > 0)).then_some(found)
}
