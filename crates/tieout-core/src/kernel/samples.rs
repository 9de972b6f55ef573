//! Keeps the first few differences of each kind.

use super::judge::Difference;
use crate::plan::Plan;
use crate::{CellSample, RowSample, Samples, Status};

pub(super) struct Sampler<'a> {
    plan: &'a Plan,
    limit: usize,
    cells: Vec<Vec<CellSample>>,
    rows: [Vec<RowSample>; Status::COUNT],
}

impl<'a> Sampler<'a> {
    pub(super) fn new(plan: &'a Plan, limit: usize) -> Self {
        Self { plan, limit, cells: vec![Vec::new(); plan.columns.len()], rows: Default::default() }
    }

    pub(super) fn offer(&mut self, difference: &Difference<'_>) {
        for &column in difference.changed_columns {
            if self.cells[column].len() < self.limit {
                let [a, b] = difference.rows.map(|row| row?.cell(column).shown());
                self.cells[column].push(CellSample {
                    column: self.plan.columns[column].name().to_owned(),
                    key: self.plan.shown_key(difference.row()),
                    a,
                    b,
                });
            }
        }
        let rows = &mut self.rows[difference.status as usize];
        if difference.status != Status::Changed && rows.len() < self.limit {
            rows.push(self.plan.row_sample(difference.status, difference.row()));
        }
    }

    pub(super) fn finish(self) -> Samples {
        Samples {
            changed: self.cells.into_iter().flatten().collect(),
            rows: self.rows.into_iter().flatten().collect(),
        }
    }
}
