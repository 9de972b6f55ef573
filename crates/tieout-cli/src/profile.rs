//! `tieout profile` and `tieout schema`.

use std::path::PathBuf;

use clap::Args;
use tieout::{Profile, Profiler, Result};

use crate::dataset_flags::OneDatasetFlags;
use crate::flags::{MemoryThreshold, Resources};
use crate::{exit, print, watch, width};

#[derive(Args)]
pub(crate) struct Flags {
    /// A file, a folder, a quoted glob, a pipe, - for standard input, an s3://, gs://, az:// or https:// URL, a database URL or @name
    file: PathBuf,
    /// A word that stands for NULL, such as NA
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    null_value: Vec<String>,
    /// Print the profile as JSON, and nothing else
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// Keep cell values out of the profile and out of errors
    #[arg(long, help_heading = "Output")]
    no_values: bool,
    #[command(flatten)]
    dataset: OneDatasetFlags,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    threshold: MemoryThreshold,
}

/// Both commands read every row, since a column's type may change in the last.
pub(crate) fn run(flags: Flags, render: fn(&Profile, usize) -> String) -> Result<u8> {
    let mut profiler = Profiler::new(flags.dataset.source(flags.file)?);
    (profiler.null_values, profiler.show_values) = (flags.null_value, !flags.no_values);
    profiler.resources = flags.threshold.applied_to(flags.resources, None)?;
    let profile = watch::run(&profiler.control, false, || profiler.run())?;
    print(&if flags.json { tieout_render::json::document(&profile)? } else { render(&profile, width()) })?;
    Ok(exit::AGREED)
}
