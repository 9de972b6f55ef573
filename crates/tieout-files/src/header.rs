//! Names the columns of a table, and says which lines were left out of it.

use tieout_core::data::{Column, Kind};
use tieout_core::words::{listed, make_unique};
use tieout_core::{Finding, Result, limits};

/// Untyped text columns with these names, the empty and the repeated ones renamed.
pub(crate) fn columns(
    names: impl IntoIterator<Item = String>,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Column>> {
    let column = |(position, name): (usize, String)| match name.is_empty() {
        true => Column { unnamed: true, ..Column::untyped(format!("column_{}", position + 1), Kind::Text) },
        false => Column::untyped(name, Kind::Text),
    };
    let mut columns: Vec<_> = names.into_iter().enumerate().map(column).collect();
    let unnamed: Vec<_> = columns.iter().filter(|column| column.unnamed).map(|column| &column.name).collect();
    if !unnamed.is_empty() && unnamed.len() < columns.len() {
        findings.push(Finding::info(
            "unnamed-columns",
            format!("columns without a name are called {}", listed(unnamed, 5)),
        ));
    }
    rename_repeats(&mut columns, findings)?;
    Ok(columns)
}

pub(crate) fn rename_repeats(columns: &mut [Column], findings: &mut Vec<Finding>) -> Result<()> {
    limits::COLUMNS.check(columns.len())?;
    let renamed = make_unique(columns.iter_mut().map(|column| &mut column.name));
    if !renamed.is_empty() {
        findings.push(Finding::info(
            "repeated-columns",
            format!("columns whose name repeats are called {}", listed(renamed, 5)),
        ));
    }
    Ok(())
}

/// Blank lines that were skipped among the rows.
#[derive(Debug, Clone, Default)]
pub(crate) struct Blanks {
    count: u64,
    first: Vec<u64>,
    /// Those that have as many fields as a row, and so may have been meant as one.
    pub like_rows: u64,
}

impl Blanks {
    const LISTED: usize = 5;

    /// Lines must be added in order. `line` is only called for those that will be listed.
    pub(crate) fn add(&mut self, count: u64, like_rows: bool, line: impl FnOnce() -> u64) {
        if self.first.len() < Self::LISTED {
            let first = line();
            self.first.extend((first..first + count).take(Self::LISTED - self.first.len()));
        }
        self.count += count;
        self.like_rows += count * u64::from(like_rows);
    }

    pub(crate) fn any(&self) -> bool {
        self.count > 0
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.first.extend(&other.first);
        self.first.sort_unstable();
        self.first.truncate(Self::LISTED);
        self.count += other.count;
        self.like_rows += other.like_rows;
    }

    pub(crate) fn finding(&self, unit: &str) -> Option<Finding> {
        let more = if self.count > self.first.len() as u64 { ", …" } else { "" };
        let message = format!(
            "skipped {}: {}{more}",
            tieout_core::words::counted(self.count, &format!("blank {unit}")),
            listed(&self.first, Self::LISTED)
        );
        self.any().then(|| Finding::info("skipped-blank", message))
    }
}

pub(crate) fn skipped_footer(count: usize, unit: &str) -> Option<Finding> {
    (count > 0).then(|| {
        Finding::info(
            "skipped-footer",
            format!("skipped {} at the end", tieout_core::words::counted(count as u64, unit)),
        )
    })
}
