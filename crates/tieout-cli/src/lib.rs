//! The `tieout` command. It turns flags into a library call and a report into text; it decides nothing.

mod dataset_flags;
mod diff;
mod watch;

use std::ffi::OsString;
use std::io::Write;

use clap::{ColorChoice, Parser, Subcommand};
use tieout::{Error, ErrorKind, Result};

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
}

#[derive(Subcommand)]
enum Command {
    /// Which rows and cells differ between two files?
    Diff(diff::Flags),
}

/// Runs the command line `arguments`, the program's name first, and returns the exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { exit::COULD_NOT_RUN } else { exit::AGREED };
        }
    };
    match cli.color {
        ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
        ColorChoice::Auto => {}
    }
    // Panics, such as a decoder's on a corrupt file, are caught and shown as errors.
    std::panic::set_hook(Box::new(|_| ()));
    let Command::Diff(flags) = cli.command;
    tieout_core::parallel::catch_panic(Error::internal, || diff::run(flags)).unwrap_or_else(|error| {
        let _ = anstream::stderr().write_all(tieout_render::terminal::error(&error).as_bytes());
        if error.kind() == ErrorKind::Cancelled { exit::INTERRUPTED } else { exit::COULD_NOT_RUN }
    })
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
