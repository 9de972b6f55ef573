//! The `tieout` command. It turns flags into a library call and a report into text; it decides nothing.

mod compare;
mod completions;
mod dataset_flags;
mod delta;
mod diff;
mod drivers;
mod flags;
#[cfg(unix)]
mod last_resort;
mod man;
mod mcp;
mod profile;
mod reports;
mod serve;
mod suite;
mod watch;

use std::ffi::OsString;
use std::io::Write;

use clap::{ColorChoice, CommandFactory, Parser, Subcommand};
use tieout::{Error, ErrorKind, Result};
use tieout_render::terminal;

/// Exit codes.
mod exit {
    pub(crate) const AGREED: u8 = 0;
    pub(crate) const DATA_FAILED: u8 = 1;
    pub(crate) const COULD_NOT_RUN: u8 = 2;
    /// What a shell reports for Ctrl-C.
    pub(crate) const INTERRUPTED: u8 = 130;
}

/// Says exactly where two tables disagree, and why.
#[derive(Parser)]
#[command(name = "tieout", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", help_heading = "Output")]
    color: ColorChoice,
    /// The same as --color never
    #[arg(long, global = true, help_heading = "Output")]
    no_color: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Which rows and cells differ between two files or tables?
    Diff(diff::Flags),
    /// What drifted, and how bad is it? Five layers of graded findings
    Compare(compare::Flags),
    /// What must be loaded? Writes the rows to insert, delete, keep and replace
    Delta(delta::Flags),
    /// Is the whole migration right? Runs a suite of checks, writes its reports and notifies
    Run(suite::RunFlags),
    /// Write a suite to start from
    Init(suite::InitFlags),
    /// Check a suite's file, and try its connections
    Validate(suite::ValidateFlags),
    /// What is in this dataset? Each column's type, NULLs, distinct values and range
    Profile(profile::Flags),
    /// Each column's name and type
    Schema(profile::Flags),
    /// List the database drivers, and what each still needs here
    Drivers(drivers::Flags),
    /// Serve the web UI and the job API
    Serve(serve::Flags),
    /// Serve the same to an assistant, by the Model Context Protocol on standard input and output
    Mcp(mcp::Flags),
    /// List the formats of --report
    Formats,
    /// Print a shell's script for completing commands and flags
    Completions(completions::Flags),
    /// Write the man pages to a folder
    Man(man::Flags),
    /// Print the version
    Version,
}

/// Every command and flag, for what is generated from them.
#[doc(hidden)]
pub fn command() -> clap::Command {
    Cli::command()
}

/// Runs the command line `arguments`, the program's name first, and returns the exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(usage) => {
            // A URL in the wrong place is quoted back, and may hold a password.
            let _ = match usage.to_string() {
                text if usage.use_stderr() && text.contains("://") => {
                    anstream::stderr().write_all(tieout_db::mask_urls(&text).as_bytes())
                }
                _ => usage.print(),
            };
            return if usage.use_stderr() { exit::COULD_NOT_RUN } else { exit::AGREED };
        }
    };
    match if cli.no_color { ColorChoice::Never } else { cli.color } {
        ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
        ColorChoice::Auto => {}
    }
    // Panics, such as a decoder's on a corrupt file, are caught and shown as errors.
    std::panic::set_hook(Box::new(|_| ()));
    #[cfg(unix)]
    last_resort::install();
    let command = || match cli.command {
        Command::Diff(flags) => diff::run(flags),
        Command::Compare(flags) => compare::run(flags),
        Command::Delta(flags) => delta::run(flags),
        Command::Run(flags) => suite::run(flags),
        Command::Init(flags) => suite::init(flags),
        Command::Validate(flags) => suite::validate(flags),
        Command::Profile(flags) => profile::run(flags, terminal::profile),
        Command::Schema(flags) => profile::run(flags, terminal::schema),
        Command::Drivers(flags) => drivers::run(flags),
        Command::Serve(flags) => serve::run(flags),
        Command::Mcp(flags) => mcp::run(flags),
        Command::Formats => print(&reports::names()).map(|()| exit::AGREED),
        Command::Completions(flags) => completions::run(flags),
        Command::Man(flags) => man::run(flags),
        Command::Version => print(concat!(env!("CARGO_PKG_VERSION"), "\n")).map(|()| exit::AGREED),
    };
    let outcome = tieout_core::parallel::catch_panic(Error::internal, command);
    // A thread that is stuck in a read still has its files.
    tieout_core::unfinished::remove_all();
    outcome.unwrap_or_else(|error| {
        show_error(&error);
        if error.kind() == ErrorKind::Cancelled { exit::INTERRUPTED } else { exit::COULD_NOT_RUN }
    })
}

/// The terminal's width, or that of a report that goes elsewhere.
fn width() -> usize {
    terminal_size::terminal_size_of(std::io::stdout()).map_or(100, |(width, _)| width.0.into())
}

/// Prints `report` as JSON, as `text`, or not at all.
fn show(
    report: &impl serde::Serialize,
    [json, quiet]: [bool; 2],
    text: impl FnOnce() -> String,
) -> Result<()> {
    match (json, quiet) {
        (true, _) => print(&tieout_render::json::document(report)?),
        (false, false) => print(&text()),
        (false, true) => Ok(()),
    }
}

fn show_error(error: &Error) {
    let _ = anstream::stderr().write_all(terminal::error(error).as_bytes());
}

fn warn(message: &str) {
    let _ = anstream::stderr().write_all(terminal::remark("warning:", message).as_bytes());
}

/// A reader that has seen enough, such as `head`, is no error, and does not change the exit code.
fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::io("write the report", &error).at("standard output"))
        }
        _ => Ok(()),
    }
}
