use std::process::ExitCode;

/// The system allocator returns and refetches the readers' buffers, a page fault at a time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    ExitCode::from(tieout_cli::run(std::env::args_os()))
}
