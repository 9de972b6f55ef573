//! Equality, the diff kernel and the report. This crate knows no file format and no SQL.
//!
//! It is internal to tieout: depend on the `tieout` crate, whose API is kept stable.

pub mod data;
pub mod engine;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
pub mod limits;
pub mod measure;
pub mod names;
pub mod parallel;
pub mod spill;
pub mod typing;
pub mod unfinished;
pub mod value;
pub mod words;

mod causes;
mod control;
mod equality;
mod error;
mod kernel;
mod layers;
mod plan;
mod profile;
mod report;
mod resources;
mod sample;
mod spec;
mod spelling;

pub use control::{Control, OnCancel, Progress};
pub use error::{Error, ErrorKind, Result};
pub use kernel::{Cleared, Export, diff, diff_first, diff_nominated};
pub use kernel::{Differences, diff_counted};
pub use kernel::{KeySample, diff_sample, find_key};
pub use layers::{Checks, check_references, compare, compare_in, diff_with_profiles};
pub use plan::{Input, Paired, with_enforced_key};
pub use profile::profile;
pub use report::*;
pub use resources::Resources;
pub use spec::{Key, Locale, Spec, Strategy, Tolerance};
