//! Reads bytes as a user's file is read.

use std::ops::ControlFlow;

use tieout_core::data::{Dataset, Selection};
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

/// Every row, with NULL as the empty text. A second pass over every other row must find those again.
pub(super) fn rows(dataset: &dyn Dataset) -> Result<Rows> {
    let all: Vec<_> = (0..dataset.columns().len()).collect();
    let pass = |select: &dyn Fn(usize) -> Option<Selection>| {
        let parts = dataset.scan(&all)?.enumerate().map(|(number, part)| {
            let mut rows = Rows::new();
            part?.read(select(number).as_ref(), &mut |batch| {
                let row =
                    |at| batch.columns.iter().map(move |cells| cells.get(at).shown().unwrap_or_default());
                rows.extend((0..batch.rows).map(|at| row(at).collect()));
                Ok(ControlFlow::Continue(()))
            })?;
            Ok(rows)
        });
        parts.collect::<Result<Vec<Rows>>>()
    };
    let parts = pass(&|_| None)?;
    let again = pass(&|part| Some((0..parts[part].len()).map(|row| row % 2 == 1).collect())).unwrap();
    for (first, second) in parts.iter().zip(again) {
        assert_eq!(first.iter().skip(1).step_by(2).cloned().collect::<Rows>(), second);
    }
    Ok(parts.concat())
}
