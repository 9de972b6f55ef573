//! Files as datasets, and the file of differing rows. This crate knows no databases.
//!
//! It is internal to tieout: depend on the `tieout` crate, whose API is kept stable.

pub mod batches;
#[cfg(any(test, fuzzing))]
pub mod fuzz;

mod chunks;
mod csv;
mod folder;
mod header;
mod ipc;
mod json;
mod locate;
mod options;
mod origin;
mod output;
mod parquet;
mod remote;
mod rows;
mod special;
mod staged;
mod table_writer;
mod text;
mod titles;
mod tree;
mod workbook;

pub use csv::verbatim::{Delimited, Record, Records, Sample};
pub use csv::{Dialect, Escape};
pub use locate::{Files, Opened};
pub use options::{FileOptions, Format, parse_delimiter, stem};
pub use output::Output;
pub use remote::Address;
pub use staged::{Staged, is_among};
pub use table_writer::{Layout, TableWriter};
pub use text::label;
pub use tree::Tree;

/// Rows in a batch: few enough that its columns stay in the processor's cache.
const BATCH_ROWS: usize = 1024;
