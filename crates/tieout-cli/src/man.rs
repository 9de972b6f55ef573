//! `tieout man`: one page for the program, and one for each command.

use std::path::PathBuf;

use clap::{Args, Command};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use tieout::{Control, Error, Result};
use tieout_files::Staged;
use tieout_render::terminal;

use crate::{exit, print};

#[derive(Args)]
pub(crate) struct Flags {
    /// Where to write them, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(crate) fn run(Flags { folder }: Flags) -> Result<u8> {
    let mut program = crate::command().disable_help_subcommand(true);
    program.build();
    std::fs::create_dir_all(&folder).map_err(|error| {
        Error::io("create the folder for man pages", &error).at(folder.display()).help("give another")
    })?;
    let mut staged = Vec::new();
    for command in std::iter::once(&program).chain(program.get_subcommands()) {
        let page = Man::new(command.clone()).source(concat!("tieout ", env!("CARGO_PKG_VERSION")));
        let (unfinished, mut file) = Staged::create(&folder.join(page.get_filename()))?;
        write(&page, command, &mut file).map_err(|error| unfinished.failed(&error))?;
        staged.push(unfinished);
    }
    let written = format!("{} pages in {}", staged.len(), folder.display());
    Staged::commit(staged, None, &Control::default())?;
    print(&terminal::remark("wrote:", &written)).map(|()| exit::AGREED)
}

/// `Man::render` would list every flag in the synopsis, and run the lines of an example together.
fn write(page: &Man, command: &Command, file: &mut dyn std::io::Write) -> std::io::Result<()> {
    page.render_title(file)?;
    // A flag or a variable that is hyphenated cannot be copied.
    Roff::new().control("nh", []).control("ad", ["l"]).to_writer(file)?;
    page.render_name_section(file)?;
    let usage = command.clone().render_usage().to_string();
    Roff::new()
        .control("SH", ["SYNOPSIS"])
        .text([roman(usage.trim_start_matches("Usage: "))])
        .to_writer(file)?;
    if command.has_subcommands() {
        page.render_subcommands_section(file)?;
    }
    page.render_options_section(file)?;
    let Some(notes) = command.get_after_help() else { return Ok(()) };
    let mut roff = Roff::new();
    roff.control("SH", ["NOTES"]);
    for line in notes.to_string().lines() {
        roff.text([roman(line)]).control("br", []);
    }
    roff.to_writer(file)
}
