//! `tieout completions`.

use clap::{Arg, Args, ValueHint};
use clap_complete::Shell;
use tieout::Result;

use crate::{exit, print};

#[derive(Args)]
#[command(after_help = "For the current session of bash: source <(tieout completions bash)")]
pub(crate) struct Flags {
    /// The shell that will read the script
    shell: Shell,
}

pub(crate) fn run(Flags { shell }: Flags) -> Result<u8> {
    let mut command = crate::command().mut_subcommands(|command| command.mut_args(with_hint));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "tieout", &mut script);
    print(&String::from_utf8_lossy(&script)).map(|()| exit::AGREED)
}

/// Without a hint, a shell offers file names for every value, even a column's name.
fn with_hint(flag: Arg) -> Arg {
    let hint = match flag.get_value_names() {
        _ if flag.is_positional() || !flag.get_action().takes_values() => return flag,
        Some([name]) if name == "FILE" => ValueHint::FilePath,
        Some([name]) if name == "DIR" => ValueHint::DirPath,
        _ if flag.get_possible_values().is_empty() => ValueHint::Other,
        _ => return flag,
    };
    flag.value_hint(hint)
}
