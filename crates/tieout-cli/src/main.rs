use std::process::ExitCode;

/// The system allocator returns and refetches the readers' buffers, a page fault at a time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    stop_platform_detection();
    ExitCode::from(tieout_cli::run(std::env::args_os()))
}

/// Without this, Snowflake's library asks each cloud's metadata address where it runs.
#[allow(unsafe_code)]
fn stop_platform_detection() {
    const VARIABLE: &str = "SNOWFLAKE_DISABLE_PLATFORM_DETECTION";
    if std::env::var_os(VARIABLE).is_some() {
        return;
    }
    // SAFETY: no other thread has been started.
    unsafe { std::env::set_var(VARIABLE, "true") };
    // The library is in Go, which here sees only the environment that the program started with.
    #[cfg(unix)]
    if let (Ok(program), Some(name)) = (std::env::current_exe(), std::env::args_os().next()) {
        use std::os::unix::process::CommandExt;
        let _ = std::process::Command::new(program).arg0(name).args(std::env::args_os().skip(1)).exec();
    }
}
