//! What the kernel reads: datasets, their columns, and batches of cells.

mod arrow;
mod cells;
mod chain;
mod coded;
mod column;
mod in_hand;
mod instants;
mod narrow;
mod packed;
mod records;
mod spooled;
mod titles;

use std::ops::ControlFlow;

pub use arrow::ReadLeaf;
pub use arrow_buffer::BooleanBuffer as Selection;
pub use cells::{Cells, Encoded, Ticks};
pub use chain::Chain;
pub use coded::{Coded, Dictionary};
pub use column::{Column, Kind};
pub use in_hand::InHand;
pub use instants::Instants;
pub(crate) use instants::Places;
pub use packed::{Packed, Rows};
pub use records::{RecordLayout, Records};
pub use spooled::{Description, Feed, Spooled};
pub use titles::Titles;

use crate::parallel::catch_panic;
use crate::{Error, Finding, Result};

/// A table that can be scanned any number of times, with the same parts and rows each time.
pub trait Dataset: Send + Sync {
    fn name(&self) -> &str;

    fn columns(&self) -> &[Column];

    /// The columns of a primary key that the dataset's store enforces.
    fn enforced_key(&self) -> &[String] {
        &[]
    }

    /// Says that only the columns at these positions are likely to be scanned.
    fn expect(&self, _columns: &[usize]) {}

    /// Starts a scan of the columns at these positions, which batches hold in this order.
    ///
    /// One thread at a time advances the iterator, so real work belongs in [`Part::read`].
    fn scan(&self, columns: &[usize]) -> Result<Parts<'_>>;

    /// If its parts can be read as [`Records`].
    fn record_layout(&self) -> Option<RecordLayout> {
        None
    }

    /// The total [`Part::weight`] of a scan, or 0 if it is unknown.
    fn weight(&self) -> u64 {
        0
    }

    /// What was detected or skipped. Complete once a scan has read every row.
    fn facts(&self) -> Facts {
        Facts::default()
    }

    /// How it is stored. Likewise complete after a scan.
    fn storage(&self) -> Storage {
        Storage::default()
    }

    /// Whether leaving a column out is this format's way of saying NULL.
    fn absent_is_null(&self) -> bool {
        false
    }

    /// Fails if the data is no longer what it was when the dataset was opened.
    fn check_unchanged(&self) -> Result<()> {
        Ok(())
    }
}

pub type Parts<'a> = Box<dyn Iterator<Item = Result<Box<dyn Part + 'a>>> + Send + 'a>;

/// Receives a part's batches in order, and may ask for no more.
pub type Emit<'a> = dyn FnMut(Batch) -> Result<ControlFlow<()>> + 'a;

/// A stretch of rows that one thread decodes while others decode theirs.
pub trait Part: Send {
    /// Its share of the dataset in bytes, for progress.
    fn weight(&self) -> u64;

    /// Decodes the selected rows, or all of them. A selection has one bit per row of the part.
    fn read(self: Box<Self>, selection: Option<&Selection>, emit: &mut Emit<'_>) -> Result<()>;

    /// The same rows unsplit, but for the scan's columns at the positions in `key`.
    fn read_records(
        self: Box<Self>,
        _selection: Option<&Selection>,
        _key: &[usize],
    ) -> Result<Box<dyn Records>> {
        Err(Error::internal("a dataset without a record layout was asked for records"))
    }
}

/// Some rows, column by column.
pub struct Batch {
    pub rows: usize,
    pub columns: Vec<Cells>,
}

impl Batch {
    /// Roughly the memory that its cells take.
    pub fn size(&self) -> usize {
        self.columns.iter().map(Cells::size).sum()
    }

    /// For a batch cut from `bytes` of memory. The kernel holds batches by their size, so one that is a
    /// small part of those bytes is copied out of them.
    pub fn cut_from(self, bytes: usize) -> Self {
        match self.size() < bytes / 2 {
            true => {
                Self { rows: self.rows, columns: self.columns.into_iter().map(Cells::detached).collect() }
            }
            false => self,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Facts {
    pub findings: Vec<Finding>,
    /// Skipped lines that could also have been rows of nothing but NULLs.
    pub blank_rows: u64,
    pub titles: Titles,
}

#[derive(Debug, Clone, Default)]
pub struct Storage {
    /// Such as `csv` or `parquet`.
    pub format: &'static str,
    pub bytes: u64,
    /// The rest is for text, where it can be told.
    pub encoding: Option<String>,
    pub line_ending: Option<String>,
    pub quoting: Option<String>,
    pub delimiter: Option<String>,
    /// The character itself, even if no line has one.
    pub delimiter_char: Option<char>,
}

impl Storage {
    pub fn new(format: &'static str, bytes: u64) -> Self {
        Self { format, bytes, ..Self::default() }
    }
}

const CHANGED: &str = "the data changed while it was being compared";

pub fn changed_underfoot() -> Error {
    Error::input(CHANGED).help("run again once nothing is writing to it")
}

pub fn is_changed_underfoot(error: &Error) -> bool {
    error.lines().0 == CHANGED
}

/// Runs a decoder. Some panic on corrupt input, which is the input's fault and must name it.
pub fn guarded<T>(name: &str, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    let corrupt = |cause| {
        Error::input(format!("the data cannot be decoded: {cause}"))
            .help("it is probably corrupt; export it again")
    };
    InHand::during(name, || catch_panic(corrupt, decode)).map_err(|error| match error.kind() {
        crate::ErrorKind::Cancelled => error,
        _ => error.at(name),
    })
}

/// A scan whose every step is [`guarded`].
pub fn guarded_parts<'a>(dataset: &'a dyn Dataset, columns: &[usize]) -> Result<Parts<'a>> {
    let mut parts = guarded(dataset.name(), || dataset.scan(columns))?;
    Ok(Box::new(std::iter::from_fn(move || guarded(dataset.name(), || parts.next().transpose()).transpose())))
}

/// Reads a dataset in order on this thread, until `visit` has seen enough.
pub fn read_in_order(dataset: &dyn Dataset, columns: &[usize], visit: &mut Emit<'_>) -> Result<()> {
    guarded(dataset.name(), || {
        let mut flow = ControlFlow::Continue(());
        for part in dataset.scan(columns)? {
            part?.read(None, &mut |batch| {
                flow = visit(batch)?;
                Ok(flow)
            })?;
            if flow.is_break() {
                break;
            }
        }
        Ok(())
    })
}
