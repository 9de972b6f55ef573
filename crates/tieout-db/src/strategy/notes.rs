//! What a report must say of how its sides were read from databases.

use tieout_core::{Finding, Report, Severity, Side};

use crate::Relation;

/// Says at which moments the sides were read, and warns of SQL that may have chosen the wrong rows.
pub fn annotate(report: &mut Report, relations: [Option<&Relation>; 2]) {
    [report.run.snapshot_a, report.run.snapshot_b] = relations.map(|relation| relation?.session.snapshot());
    for (side, rows) in [(Side::A, report.a.rows), (Side::B, report.b.rows)] {
        if let Some(finding) = relations[side as usize].filter(|_| rows == 0).and_then(Relation::if_empty) {
            report.add_finding(finding.on(side));
        }
    }
    if relations.into_iter().flatten().any(Relation::reads_the_clock) {
        let message = "the SQL asks the server for the time, which is not one moment on both sides; write {now} or {now-15m}";
        report.add_finding(Finding::new("clock-in-sql", Severity::Warning, message));
    }
}
