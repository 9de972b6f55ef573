//! Keeps the first few rows of each kind that lack a partner. Causes take the samples of changed cells.

use super::judge::Difference;
use crate::plan::Plan;
use crate::{RowSample, Samples, Status};

pub(super) struct Sampler<'a> {
    plan: &'a Plan,
    limit: usize,
    rows: [Vec<RowSample>; Status::COUNT],
}

impl<'a> Sampler<'a> {
    pub(super) fn new(plan: &'a Plan, limit: usize) -> Self {
        Self { plan, limit, rows: Default::default() }
    }

    pub(super) fn offer(&mut self, difference: &Difference<'_>) {
        let rows = &mut self.rows[difference.status as usize];
        if difference.status != Status::Changed && rows.len() < self.limit {
            rows.push(self.plan.row_sample(difference.status, difference.row()));
        }
    }

    pub(super) fn finish(self) -> Samples {
        Samples { changed: Vec::new(), rows: self.rows.into_iter().flatten().collect() }
    }
}
