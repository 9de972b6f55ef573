//! Reads bytes as a user's file is read.

use std::collections::HashMap;
use std::ops::ControlFlow;

use tieout_core::data::{Batch, Dataset, Selection};
use tieout_core::spill::Scratch;
use tieout_core::{Control, Resources, Result};

use crate::Files;

pub(super) type Rows = Vec<Vec<String>>;

pub(super) fn with_file<T>(extension: &str, bytes: &[u8], open: impl FnOnce(&Files, &Scratch) -> T) -> T {
    let file = tempfile::Builder::new().suffix(extension).tempfile().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let mut resources = Resources::default();
    (resources.memory_limit, resources.threads) = (Some(256 << 20), Some(1));
    open(&Files::locate(file.path()).unwrap(), &Scratch::new(&resources, &Control::default()).unwrap())
}

/// Every row, with NULL as the empty text. Each other way to read the dataset must agree, or fail alike.
pub(super) fn rows(dataset: &dyn Dataset) -> Result<Rows> {
    let all: Vec<_> = (0..dataset.columns().len()).collect();
    let pass = |select: &dyn Fn(usize) -> Option<Selection>| {
        let parts = dataset.scan(&all)?.enumerate().map(|(number, part)| {
            let mut rows = Rows::new();
            part?.read(select(number).as_ref(), &mut |batch| {
                rows.extend(texts(&batch));
                Ok(ControlFlow::Continue(()))
            })?;
            Ok(rows)
        });
        parts.collect::<Result<Vec<Rows>>>()
    };
    let unsplit = dataset.record_layout().map(|_| from_records(dataset, &all).ok());
    let parts = pass(&|_| None);
    if let Some(unsplit) = unsplit {
        assert_eq!(unsplit.as_ref(), parts.as_ref().ok());
    }
    let parts = parts?;
    let again = pass(&|part| Some((0..parts[part].len()).map(|row| row % 2 == 1).collect())).unwrap();
    for (first, second) in parts.iter().zip(again) {
        assert_eq!(first.iter().skip(1).step_by(2).cloned().collect::<Rows>(), second);
    }
    Ok(parts.concat())
}

/// Each part's rows. The kernel clears rows whose records are equal, so those must be equal rows.
fn from_records(dataset: &dyn Dataset, all: &[usize]) -> Result<Vec<Rows>> {
    let key = all.len() / 2;
    let parts = dataset.scan(all)?.map(|part| {
        let records = part?.read_records(None, &[key])?;
        let rows = texts(&records.split(&(0..records.rows() as u32).collect::<Vec<_>>()));
        let mut row_of = HashMap::new();
        for (at, row) in rows.iter().enumerate() {
            assert_eq!(records.key()[0].get(at).shown().unwrap_or_default(), row[key]);
            assert_eq!(*row_of.entry(records.record(at)).or_insert(row), row);
        }
        Ok(rows)
    });
    parts.collect()
}

fn texts(batch: &Batch) -> Rows {
    let row = |at| batch.columns.iter().map(|cells| cells.get(at).shown().unwrap_or_default()).collect();
    (0..batch.rows).map(row).collect()
}
