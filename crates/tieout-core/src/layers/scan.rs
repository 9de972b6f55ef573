//! The one scan of a comparison, which gives the checks all that they know.

use super::preview::Preview;
use super::{Checks, Measurements, Pair};
use crate::engine::Engine;
use crate::kernel::{self, Differences};
use crate::plan::{Input, Plan};
use crate::profile::Profiled;
use crate::spill::Scratch;
use crate::{Finding, Result, Severity, Side, Spec};

/// What a comparison works with, whichever plan it follows.
#[derive(Clone, Copy)]
pub(super) struct Scan<'a> {
    pub engine: Option<&'a dyn Engine>,
    pub inputs: [Input<'a>; 2],
    pub spec: &'a Spec,
    pub preview: &'a Preview,
    pub checks: &'a Checks,
    pub scratch: &'a Scratch,
}

impl<'a> Scan<'a> {
    /// Profiles both sides. Given a place for the differences, it also does the rest of the kernel's work.
    pub(super) fn measure(
        self,
        plan: Plan,
        differences: Option<Differences<'_>>,
    ) -> Result<(Measurements<'a>, Vec<Finding>)> {
        let Self { engine, inputs, spec, preview, checks, scratch } = self;
        let datasets = inputs.map(|input| input.dataset);
        let differences = differences.filter(|_| !plan.columns.is_empty());
        let run_diff = differences.is_some();
        let plan = if run_diff { kernel::settle_key(plan, datasets, &spec.key, scratch)? } else { plan };
        let profiled = Side::BOTH.map(|side| {
            let alone = plan.unpaired[side.index()]
                .iter()
                .map(|&position| (&preview.alone[side.index()].columns[position], side));
            Profiled::new(
                datasets[side.index()],
                plan.columns.iter().map(|column| (column, side)).chain(alone),
            )
        });
        let diff = differences.map(|differences| match engine {
            Some(engine) => kernel::run_counted(&plan, engine, spec, scratch, differences),
            None => kernel::run(&plan, [&profiled[0], &profiled[1]], spec, scratch, differences.export()),
        });
        let diff = diff.transpose()?;
        profiled
            .iter()
            .filter(|_| !run_diff && engine.is_none())
            .try_for_each(|side| side.read_all(scratch))?;

        let mut notes: Vec<_> = Side::BOTH
            .into_iter()
            .flat_map(|side| {
                datasets[side.index()].facts().findings.into_iter().map(move |finding| finding.on(side))
            })
            .collect();
        notes.extend(plan.findings.iter().filter(|finding| finding.severity < Severity::Critical).cloned());
        notes.extend(
            diff.iter()
                .flat_map(|(report, _)| &report.findings)
                .filter(|finding| {
                    ["tolerance-not-applied", "strategy-fallback", "causes-from-sample"]
                        .contains(&&*finding.check)
                })
                .cloned(),
        );
        let finish = |profiled: Profiled<'_>, side| match engine {
            Some(engine) => profiled.finish_in(engine, side),
            None => Ok(profiled.finish()),
        };
        let [a, b] = profiled;
        let [mut a, mut b] = [finish(a, Side::A)?, finish(b, Side::B)?];
        let rows = diff.as_ref().map_or(
            [&a, &b].map(|side| side.first().map_or(0, |column| column.counts.rows)),
            |(report, _)| [report.a.rows, report.b.rows],
        );
        let unpaired = [&mut a, &mut b].map(|side| side.split_off(plan.columns.len().min(side.len())));
        let pairs =
            plan.columns.iter().enumerate().zip(a.into_iter().zip(b)).map(|((position, column), (a, b))| {
                Pair {
                    label: if column.names[0].to_lowercase() == column.names[1].to_lowercase()
                        || b.column.unnamed
                    {
                        column.names[0].clone()
                    } else {
                        column.names.join("~")
                    },
                    positions: column.positions,
                    a,
                    b,
                    is_key: plan.key.contains(&position),
                }
            });
        let (pairs, storage) = (pairs.collect(), datasets.map(|dataset| dataset.storage()));
        Ok((Measurements { checks, storage, rows, pairs, unpaired, key: plan.key, preview, diff }, notes))
    }
}
