//! Sums up every column while something else reads the dataset, in memory that does not grow.
//!
//! Each batch is merged into its column's totals by steps that commute exactly, so neither the
//! number of threads nor their timing shows in a profile.

mod counted;
mod frequencies;
mod histogram;
mod measured;
mod moments;
mod small;
mod tally;

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

pub use counted::{Profiling, Total, Totals};
pub(crate) use histogram::histogram;
pub(crate) use measured::{Measured, quantile};

use crate::data::{
    Batch, Cells, Column, Dataset, Emit, Facts, Part, Parts, Selection, guarded, guarded_parts, read_in_order,
};
use crate::engine::Engine;
use crate::parallel::{for_each, lock};
use crate::plan::{Input, Plan, PlannedColumn};
use crate::sample::rank;
use crate::spill::Scratch;
use crate::{FileSummary, Finding, Profile, Result, Side, Spec};
use tally::Tally;

/// Values and sampled rows kept for all of a dataset's columns together, and the limits for one.
const CAPACITY: usize = 1 << 17;
const COLUMN_CAPACITY: std::ops::RangeInclusive<usize> = 512..=8192;
const HEAD_ROWS: usize = 10_000;

/// Profiles one dataset by itself.
pub fn profile(input: Input<'_>, spec: &Spec, scratch: &Scratch) -> Result<Profile> {
    let plan = Plan::alone(spec, input, scratch)?;
    let profiled = Profiled::new(input.dataset, plan.columns.iter().map(|column| (column, Side::A)));
    profiled.read_all(scratch)?;
    let columns: Vec<_> =
        profiled.finish().into_iter().map(|measured| measured.shown(spec.show_values)).collect();
    let spellings = plan
        .findings
        .into_iter()
        .filter(|finding| finding.side != Some(Side::B))
        .map(|finding| Finding { side: None, ..finding });
    let notes = input.dataset.facts().findings.into_iter().chain(spellings).collect();
    Ok(Profile {
        format_version: 1,
        file: summarise(input.dataset, columns.first().map_or(0, |column| column.rows)),
        columns,
        notes,
    })
}

fn capacity(columns: usize) -> usize {
    (CAPACITY / columns.max(1)).clamp(*COLUMN_CAPACITY.start(), *COLUMN_CAPACITY.end())
}

pub(crate) fn summarise(dataset: &dyn Dataset, rows: u64) -> FileSummary {
    let storage = dataset.storage();
    FileSummary {
        path: dataset.name().to_owned(),
        format: storage.format.to_owned(),
        rows,
        size_mb: (storage.bytes as f64 / f64::from(1 << 20) * 1e4).round() / 1e4,
    }
}

/// A dataset whose first scan also fills the profiles. That scan must read every row.
pub(crate) struct Profiled<'a> {
    dataset: &'a dyn Dataset,
    /// The profiled columns' positions in the dataset.
    positions: Vec<usize>,
    tallies: Vec<Mutex<Tally>>,
    was_scanned: AtomicBool,
}

impl<'a> Profiled<'a> {
    /// Each column is read as that side of its rule reads it.
    pub(crate) fn new<'p>(
        dataset: &'a dyn Dataset,
        columns: impl Iterator<Item = (&'p PlannedColumn, Side)>,
    ) -> Self {
        let columns: Vec<_> = columns.filter(|_| !dataset.columns().is_empty()).collect();
        let capacity = capacity(columns.len());
        let positions: Vec<_> = columns.iter().map(|(column, side)| column.positions[side.index()]).collect();
        let tally = |(&(planned, side), &position): (&(&PlannedColumn, Side), &usize)| {
            Mutex::new(Tally::new(&dataset.columns()[position], planned, side, capacity))
        };
        Self {
            dataset,
            tallies: columns.iter().zip(&positions).map(tally).collect(),
            positions,
            was_scanned: false.into(),
        }
    }

    /// Scans for the profiles' sake alone.
    pub(crate) fn read_all(&self, scratch: &Scratch) -> Result<()> {
        let control = scratch.control();
        control.begin("profiling", self.weight());
        let read = {
            for_each(
                scratch.threads(),
                vec![guarded_parts(self, &[])?],
                || (),
                |(), _, part| {
                    control.advance(part.weight());
                    guarded(self.name(), || {
                        part.read(None, &mut |_| control.check().map(ControlFlow::Continue))
                    })
                },
            )
        };
        self.check_unchanged().and(read.map(drop))
    }

    /// Profiles the first rows only.
    pub(crate) fn read_head(&self) -> Result<()> {
        let mut seen = 0;
        read_in_order(self.dataset, &self.positions, &mut |batch| {
            let rows = batch.rows.min(HEAD_ROWS - seen);
            self.add(&batch, rows, (0, seen));
            seen += rows;
            Ok(if seen == HEAD_ROWS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })
    }

    /// In the order in which the columns were given.
    pub(crate) fn finish(self) -> Vec<Measured> {
        self.tallies.iter().map(|tally| Measured::new(&mut lock(tally))).collect()
    }

    /// Likewise, from what an engine measures in place of a scan.
    pub(crate) fn finish_in(self, engine: &dyn Engine, side: Side) -> Result<Vec<Measured>> {
        let capacity = capacity(self.tallies.len());
        let tallies =
            self.tallies.into_iter().map(|tally| tally.into_inner().unwrap_or_else(PoisonError::into_inner));
        let mut columns: Vec<_> = tallies
            .zip(self.positions)
            .map(|(tally, position)| Profiling::new(tally, position, capacity))
            .collect();
        engine.profile(side, &mut columns)?;
        Ok(columns.into_iter().map(Profiling::finish).collect())
    }

    /// Adds the first `rows` of a batch that starts at this place in its part.
    fn add(&self, batch: &Batch, rows: usize, (part, first_row): (usize, usize)) {
        let ranks: Vec<_> = (0..rows).map(|row| rank((part, first_row + row))).collect();
        // Threads start at different columns, so that they seldom wait for each other.
        for column in (0..self.tallies.len()).map(|turn| (part + turn) % self.tallies.len()) {
            lock(&self.tallies[column]).add(&batch.columns[column], batch.rows, &ranks);
        }
    }
}

impl Dataset for Profiled<'_> {
    fn name(&self) -> &str {
        self.dataset.name()
    }

    fn columns(&self) -> &[Column] {
        self.dataset.columns()
    }

    fn scan(&self, columns: &[usize]) -> Result<Parts<'_>> {
        if self.was_scanned.swap(true, Ordering::Relaxed) {
            return self.dataset.scan(columns);
        }
        let wanted: std::sync::Arc<[usize]> = columns
            .iter()
            .filter_map(|column| self.positions.iter().position(|position| position == column))
            .collect();
        let parts = self.dataset.scan(&self.positions)?.enumerate();
        Ok(Box::new(parts.map(move |(index, part)| {
            Ok(Box::new(Watched { profiled: self, part: part?, index, wanted: wanted.clone() }) as _)
        })))
    }

    fn weight(&self) -> u64 {
        self.dataset.weight()
    }

    fn facts(&self) -> Facts {
        self.dataset.facts()
    }

    fn check_unchanged(&self) -> Result<()> {
        self.dataset.check_unchanged()
    }
}

struct Watched<'a> {
    profiled: &'a Profiled<'a>,
    part: Box<dyn Part + 'a>,
    index: usize,
    /// The reader's columns, by their place among the profiled ones.
    wanted: std::sync::Arc<[usize]>,
}

impl Part for Watched<'_> {
    fn weight(&self) -> u64 {
        self.part.weight()
    }

    fn read(self: Box<Self>, selection: Option<&Selection>, emit: &mut Emit<'_>) -> Result<()> {
        let mut first_row = 0;
        self.part.read(selection, &mut |mut batch| {
            self.profiled.add(&batch, batch.rows, (self.index, first_row));
            first_row += batch.rows;
            let columns = self
                .wanted
                .iter()
                .map(|&column| std::mem::replace(&mut batch.columns[column], Cells::Null))
                .collect();
            emit(Batch { rows: batch.rows, columns })
        })
    }
}
