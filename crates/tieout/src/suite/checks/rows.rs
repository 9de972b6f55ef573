//! The row-level checks, which are readings of one diff.

use serde_json::{Value, json};
use tieout_core::value::Number;
use tieout_core::words::{counted, listed, match_rate, thousands};
use tieout_core::{CheckResult, CheckStatus, Report, Result, Side, Status, Strategy};

use super::columns::Shared;
use super::counts::set_counts;
use super::{Context, Kind, whole};

pub(super) const MISSING_IN_TARGET: Kind = Kind {
    name: "qualitative.missing_in_target",
    reference: "Every row of the source must have a row with its key in the target, unless the match rate reaches \
        `min_match_rate`. Without keys, and where a key has a NULL, whole rows are matched, so a changed row is \
        missing from both sides.",
};

pub(super) const MISSING_IN_SOURCE: Kind = Kind {
    name: "qualitative.missing_in_source",
    reference: "Every row of the target must have a row with its key in a source, unless the match rate reaches \
        `min_match_rate`.",
};

pub(super) const VALUE_MATCH: Kind = Kind {
    name: "qualitative.value_match",
    reference: "Rows with the same key must agree in every column, unless the match rate reaches `min_match_rate`. \
        That rate is the identical rows as a percentage of the matched keys plus the rows on one side only. \
        It is skipped without keys.",
};

pub(super) const DUPLICATE_KEYS: Kind = Kind {
    name: "qualitative.duplicate_keys",
    reference: "Listed only when it fails: a key repeats in the target, in a source, or across sources. Such rows \
        cannot be paired, and are left out of the other row-level checks.",
};

pub(super) const ALWAYS_LISTED: [Kind; 3] = [MISSING_IN_TARGET, MISSING_IN_SOURCE, VALUE_MATCH];

/// Adds the checks, and returns the diff if there was one.
pub(super) fn check(
    context: &Context<'_>,
    shared: &Shared<'_>,
    checks: &mut Vec<CheckResult>,
) -> Option<Report> {
    if !context.pair.qualitative.enabled {
        checks.extend(
            ALWAYS_LISTED.map(|kind| kind.result(CheckStatus::Skip, "row-level checks are not enabled")),
        );
        return None;
    }
    let (report, is_cut) = match diff(context, shared) {
        Ok(outcome) => outcome,
        Err(error) => {
            checks.extend(ALWAYS_LISTED.map(|kind| context.error(kind.name, &error)));
            return None;
        }
    };
    let rows = Rows::new(context, &report);
    let mut own = [rows.missing(Side::A), rows.missing(Side::B), rows.value_match()];
    for check in own.iter_mut().filter(|check| is_cut && check.status != CheckStatus::Skip) {
        check.status = check.status.max(CheckStatus::Warn);
        check.message += &format!(
            "; row_limit stopped the comparison after {} of the source",
            counted(report.a.rows, "row")
        );
        check.details.insert("truncated".into(), true.into());
    }
    let settings = &context.pair.quantitative;
    let one_sided = report.findings.iter().filter(|finding| finding.check == "column-one-sided");
    let one_sided: Vec<_> = one_sided.filter_map(|finding| finding.column.as_ref()).collect();
    // Otherwise `schema_match` has said so.
    if !(one_sided.is_empty() || settings.enabled && settings.schema_match) {
        let [.., values] = &mut own;
        values.status = values.status.max(CheckStatus::Warn);
        values.message += &format!("; not compared, being on one side only: {}", listed(one_sided, 10));
    }
    checks.extend(own.into_iter().chain(rows.duplicate_keys()));
    Some(report)
}

/// The report, and whether `row_limit` left rows out.
fn diff(context: &Context<'_>, shared: &Shared<'_>) -> Result<(Report, bool)> {
    shared.key.clone()?;
    let mut spec = shared.spec.clone();
    for (column, gap) in &context.pair.column_tolerances {
        spec.tolerances.push((column.clone(), gap.parse()?));
    }
    let (inputs, spec, scratch, tables) = (shared.inputs(), &spec, context.scratch, shared.tables);
    let source = if let [only] = tables.sources() { only.opened.relation.as_ref() } else { None };
    let relations = [source, tables.target().opened.relation.as_ref()];
    let Some(limit) = context.pair.qualitative.row_limit else {
        return tieout_db::diff(inputs, relations, spec, Strategy::Auto, scratch, None)
            .map(|report| (report, false));
    };
    let (mut report, is_cut) = tieout_core::diff_first(inputs, spec, limit, scratch)?;
    tieout_db::annotate(&mut report, relations);
    Ok((report, is_cut))
}

struct Rows<'a> {
    report: &'a Report,
    most_samples: usize,
    /// Rows of the source, then of the target, with no partner.
    only: [u64; 2],
    /// As a percentage, never rounded up.
    rate: String,
    /// The status of a check that found something.
    if_found: CheckStatus,
}

impl<'a> Rows<'a> {
    fn new(context: &Context<'_>, report: &'a Report) -> Self {
        let (counts, [unmatched_a, unmatched_b]) = (report.rows, report.null_key_unmatched);
        let only = [counts.only_a + unmatched_a, counts.only_b + unmatched_b];
        let identical = counts.same + counts.null_key_a - unmatched_a;
        let all = identical + counts.changed + only[0] + only[1];
        let least = &context.pair.tolerance.min_match_rate.0;
        let is_enough = least.times(&whole(all)).at_most(&whole(identical).times(&Number::new(100, 0)));

        Self {
            report,
            most_samples: context.samples(),
            only,
            rate: match_rate(identical, all),
            if_found: if is_enough { CheckStatus::Pass } else { CheckStatus::Fail },
        }
    }

    /// The rows that only `side` has.
    fn missing(&self, side: Side) -> CheckResult {
        let (kind, [here, there], statuses) = match side {
            Side::A => (MISSING_IN_TARGET, ["source", "target"], [Status::OnlyA, Status::NullKeyA]),
            Side::B => (MISSING_IN_SOURCE, ["target", "source"], [Status::OnlyB, Status::NullKeyB]),
        };
        let rows = self.only[side as usize];
        if rows == 0 {
            return kind.result(CheckStatus::Pass, format!("no row is missing in {there}"));
        }
        let mut check = self.found(
            kind,
            rows,
            format!(
                "{} row(s) in {here} are missing in {there} ({}% match rate)",
                thousands(rows),
                self.rate
            ),
        );
        let causes = self.report.row_causes.iter().filter(|cause| cause.side == side);
        let causes: Vec<_> = causes
            .map(|cause| json!({"column": cause.column, "rows": cause.rows, "cause": cause.detail}))
            .collect();
        check.details.extend((!causes.is_empty()).then(|| ("causes".to_owned(), causes.into())));
        check.samples = self.row_samples(statuses);
        check
    }

    fn value_match(&self) -> CheckResult {
        let counts = self.report.rows;
        if self.report.key.is_empty() {
            return VALUE_MATCH
                .result(CheckStatus::Skip, "without keys, a changed row shows as missing from both sides");
        }
        if counts.changed == 0 {
            return VALUE_MATCH.result(
                CheckStatus::Pass,
                format!("no value differs in {}", counted(counts.same, "matched row")),
            );
        }
        let mut columns: Vec<_> = self.report.columns.iter().filter(|column| column.changed > 0).collect();
        columns.sort_by_key(|column| std::cmp::Reverse(column.changed));
        let affected = listed(
            columns.iter().map(|column| format!("{} ({})", column.name, thousands(column.changed))),
            5,
        );
        let message = format!(
            "{} row(s) differ in at least one value ({}% match rate); most affected: {affected}",
            thousands(counts.changed),
            self.rate
        );
        let mut check = self.found(VALUE_MATCH, counts.changed, message);
        let each = columns.iter().map(|column| {
            json!({"column": column.name, "rows": column.changed, "cause": column.causes.first().map(|cause| &cause.detail)})
        });
        check.details.insert("columns".into(), each.collect());
        // The columns take turns, so that one with many changes does not crowd out the rest.
        let by_column = self.report.samples.changed.chunk_by(|one, next| one.column == next.column);
        let mut cells: Vec<_> = by_column.flat_map(|cells| cells.iter().enumerate()).collect();
        cells.sort_by_key(|(turn, _)| *turn);
        let sample = |(_, cell): (usize, &tieout_core::CellSample)| {
            let key: Vec<_> = cell.key.iter().map(|part| part.as_deref().unwrap_or("NULL")).collect();
            json!({"key": key.join(", "), "column": cell.column, "source": cell.a, "target": cell.b})
        };
        check.samples = cells.into_iter().take(self.most_samples).map(sample).collect();
        check
    }

    fn duplicate_keys(&self) -> Option<CheckResult> {
        let counts @ [source, target] = [self.report.rows.duplicate_a, self.report.rows.duplicate_b];
        let message = format!(
            "{} of the source and {} of the target have a key that repeats",
            counted(source, "row"),
            thousands(target)
        );
        let mut check = DUPLICATE_KEYS.result(CheckStatus::Fail, message);
        set_counts(&mut check, counts);
        check.samples = self.row_samples([Status::DuplicateA, Status::DuplicateB]);
        (source + target > 0).then_some(check)
    }

    fn found(&self, kind: Kind, rows: u64, message: String) -> CheckResult {
        let mut check = kind.result(self.if_found, message);
        check.difference = rows.into();
        check.details.insert("match_rate".into(), self.rate.clone().into());
        check
    }

    fn row_samples(&self, statuses: [Status; 2]) -> Vec<Value> {
        let rows = self
            .report
            .samples
            .rows
            .iter()
            .filter(|row| statuses.contains(&row.status))
            .take(self.most_samples);
        rows.map(|row| {
            self.report.columns.iter().map(|column| column.name.clone()).zip(row.values.clone()).collect()
        })
        .collect()
    }
}
