//! The referential layer: what the diff kernel found, graded.

use std::collections::BTreeSet;

use super::check::{Check, grade, rate};
use super::{Measurements, Pair};
use crate::causes::Repeats;
use crate::words::{counted, listed, percent};
use crate::{Anomaly, CauseKind, ColumnReport, Report, RowCauseKind, Severity, Side};

pub(super) const CHECKS: &[Check] =
    &[NO_KEY, MISSING_ROWS, NEW_ROWS, DUPLICATE_KEYS, NULL_KEYS, KEY_FORMAT, VALUE_DIFFERENCES];

const NO_KEY: Check = Check {
    name: "no-key",
    reference: "No key was given, so whole rows were compared, and a changed row cannot be told from a missing and a new one.",
};
const MISSING_ROWS: Check = Check {
    name: "missing-rows",
    reference: "Rows of a have a key that b lacks. Critical if they are over 5% of a's rows.",
};
const NEW_ROWS: Check = Check { name: "new-rows", reference: "Rows of b have a key that a lacks." };
const DUPLICATE_KEYS: Check = Check {
    name: "duplicate-keys",
    reference: "A side has more rows than keys, so the key does not identify its rows, and a join on it will multiply them.",
};
const NULL_KEYS: Check =
    Check { name: "null-keys", reference: "Rows have a NULL in the key, so no join will find them." };
const KEY_FORMAT: Check = Check {
    name: "key-format",
    reference: "With digits written D and letters L, no key of a has the shape of any key of b.",
};
const VALUE_DIFFERENCES: Check = Check {
    name: "value-differences",
    reference: "Rows with the same key differ in this column. Only for information if all of it is floating-point noise.",
};

pub(super) fn run(measured: &Measurements<'_>) -> Vec<Anomaly> {
    let Some((report, repeats)) = &measured.diff else { return Vec::new() };
    if report.key.is_empty() {
        return vec![no_key(report)];
    }
    let key = report.key.join(",");
    let mut found: Vec<_> =
        Side::BOTH.into_iter().filter_map(|side| one_sided(report, repeats, &key, side)).collect();
    found.extend(
        Side::BOTH
            .into_iter()
            .flat_map(|side| [duplicates(report, repeats, &key, side), null_keys(report, &key, side)])
            .flatten(),
    );
    found.extend(measured.key.iter().filter_map(|&column| key_format(measured.pairs.get(column)?)));
    found.extend(
        report
            .columns
            .iter()
            .zip(&measured.pairs)
            .filter(|(column, _)| column.changed > 0)
            .map(|(column, pair)| value_differences(report, column, pair, &key)),
    );
    found
}

fn no_key(report: &Report) -> Anomaly {
    let [a, b] = [report.rows.only_a, report.rows.only_b];
    let hint = report
        .findings
        .iter()
        .find(|finding| finding.check == "key-suggested")
        .and_then(|finding| finding.message.rsplit_once("; "))
        .map_or("add --key", |(_, hint)| hint);
    let (severity, outcome) = match a + b {
        0 => (Severity::Suggestion, "all rows agree".to_owned()),
        _ => (
            Severity::Warning,
            format!(
                "{} of a and {} of b have no equal on the other side",
                counted(a, "row"),
                counted(b, "row")
            ),
        ),
    };
    NO_KEY
        .found(
            severity,
            Anomaly::WHOLE_FILE,
            format!("compared as whole rows, without a key, {outcome}; {hint}"),
        )
        .facts("only", [a, b])
}

/// Adds the causes of one side's unpaired or doubled rows.
fn with_row_causes(found: Anomaly, report: &Report, side: Side, doubled: bool) -> Anomaly {
    let causes: Vec<_> = report
        .row_causes
        .iter()
        .filter(|cause| cause.side == side && (cause.kind == RowCauseKind::DoubleLoad) == doubled)
        .collect();
    let kinds: Vec<_> = causes
        .iter()
        .map(|cause| serde_json::json!({"kind": cause.kind, "column": cause.column, "rows": cause.rows}))
        .collect();
    let found = found.fact("causes", kinds);
    causes.first().map_or(found.clone(), |cause| found.quoting(&cause.detail))
}

fn one_sided(report: &Report, repeats: &Repeats, key: &str, side: Side) -> Option<Anomaly> {
    let (counts, at) = (&report.rows, side.index());
    let rows = [counts.only_a + counts.duplicate_a, counts.only_b + counts.duplicate_b][at]
        - repeats.with_partner[at];
    let share = rate(rows, [report.a.rows, report.b.rows][at]);
    let message = format!(
        "{} of {side} ({}) with a key that {} lacks",
        counted(rows, "row"),
        percent(share),
        side.other()
    );
    let found = match side {
        Side::A => MISSING_ROWS.found(grade(share, 0.05), key, message).fact("missing_count", rows),
        Side::B => NEW_ROWS.found(Severity::Warning, key, message).fact("new_count", rows),
    };
    (rows > 0).then(|| with_row_causes(found, report, side, false))
}

fn duplicates(report: &Report, repeats: &Repeats, key: &str, side: Side) -> Option<Anomaly> {
    let extra = [report.rows.duplicate_a, report.rows.duplicate_b][side.index()] - repeats.keys[side.index()];
    let found = DUPLICATE_KEYS.found(
        Severity::Critical,
        key,
        format!("{side} has {} with the key of an earlier row", counted(extra, "row")),
    );
    (extra > 0)
        .then(|| with_row_causes(found.fact("file", side).fact("duplicate_count", extra), report, side, true))
}

fn null_keys(report: &Report, key: &str, side: Side) -> Option<Anomaly> {
    let rows = [report.rows.null_key_a, report.rows.null_key_b][side.index()];
    (rows > 0).then(|| {
        NULL_KEYS
            .found(
                Severity::Warning,
                key,
                format!("{side} has {} with a NULL in the key", counted(rows, "row")),
            )
            .fact("file", side)
            .fact("null_key_count", rows)
    })
}

fn key_format(pair: &Pair) -> Option<Anomaly> {
    let shape = |key: &String| {
        key.chars()
            .map(|c| {
                if c.is_numeric() {
                    'D'
                } else if c.is_alphabetic() {
                    'L'
                } else {
                    c
                }
            })
            .collect::<String>()
    };
    let keys =
        pair.sides().map(|side| side.values.iter().map(|(value, _)| value.to_string()).collect::<Vec<_>>());
    let shapes = keys.each_ref().map(|keys| keys.iter().map(shape).collect::<BTreeSet<_>>());
    // Random keys, such as UUIDs, each have a shape of their own.
    let has_form =
        |side: usize| !keys[side].is_empty() && shapes[side].len() <= (keys[side].len() / 2).max(3);
    // Numbers gain a digit just by counting on.
    if (pair.a.is_numeric() && pair.b.is_numeric())
        || !(has_form(0) && has_form(1) && shapes[0].is_disjoint(&shapes[1]))
    {
        return None;
    }
    let message =
        format!("keys are shaped {} in a and {} in b", listed(&shapes[0], 3), listed(&shapes[1], 3));
    let found = KEY_FORMAT
        .found(Severity::Warning, &pair.label, message)
        .facts("shapes", shapes.each_ref().map(|shapes| shapes.iter().take(10).collect::<Vec<_>>()));
    Some(found.values("example", keys.each_ref().map(|keys| &keys[..keys.len().min(3)])))
}

fn value_differences(report: &Report, column: &ColumnReport, pair: &Pair, key: &str) -> Anomaly {
    let is_noise = column.causes.iter().all(|cause| cause.kind == CauseKind::FloatNoise);
    let share = percent(rate(column.changed, report.rows.same + report.rows.changed));
    let samples = report.samples.changed.iter().filter(|sample| sample.column == column.name).take(3);
    let example_keys: Vec<_> =
        samples.map(|sample| sample.key.iter().flatten().cloned().collect::<Vec<_>>().join(",")).collect();
    let found = VALUE_DIFFERENCES
        .found(
            if is_noise { Severity::Info } else { Severity::Warning },
            &pair.label,
            format!("{} changed ({share} of the rows that paired)", counted(column.changed, "cell")),
        )
        .fact("key", key)
        .fact("differing_row_count", column.changed)
        .fact(
            "causes",
            column
                .causes
                .iter()
                .map(|cause| serde_json::json!({"kind": cause.kind, "cells": cause.cells}))
                .collect::<Vec<_>>(),
        )
        .value("example_keys", example_keys);
    match &column.causes[..] {
        [only] => found.quoting(&only.detail),
        causes => found.quoting(listed(
            causes.iter().map(|cause| format!("{} ({})", cause.detail, crate::words::thousands(cause.cells))),
            3,
        )),
    }
}
