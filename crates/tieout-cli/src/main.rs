use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(tieout_cli::run(std::env::args_os()))
}
