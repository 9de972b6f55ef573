//! What happens beside a run: the progress bar, and Ctrl-C.

use std::io::IsTerminal;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use tieout::Control;

/// Runs that end sooner than this show no bar.
const PATIENCE: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);
/// How long a cancelled run gets to end by itself.
const GRACE: Duration = Duration::from_secs(5);

/// Does `work` so that Ctrl-C cancels it, and unless `quiet` with a progress bar.
pub(crate) fn run<T>(control: &Control, quiet: bool, work: impl FnOnce() -> T) -> T {
    cancel_on_signal(control);
    if quiet { work() } else { with_progress(control, work) }
}

/// Cancels the run on Ctrl-C or SIGTERM.
fn cancel_on_signal(control: &Control) {
    let control = control.clone();
    // Without the handler a signal still ends the process, which is all that is lost.
    let _ = ctrlc::set_handler(move || {
        control.cancel();
        // While opening, the run may be waiting on a silent pipe.
        std::thread::sleep(if control.progress().step == "opening" { TICK } else { GRACE });
        control.check().err().iter().for_each(crate::show_error);
        tieout_core::unfinished::remove_all();
        std::process::exit(crate::exit::INTERRUPTED.into());
    });
}

/// Does `work`, with a progress bar if standard error is a terminal.
fn with_progress<T>(control: &Control, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    std::thread::scope(|scope| {
        let (running, finished) = channel::<()>();
        scope.spawn(move || {
            let still_running = |wait| finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            if !still_running(PATIENCE) {
                return;
            }
            let (bar, mut step) = (ProgressBar::no_length(), "");
            loop {
                let progress = control.progress();
                if progress.step != step {
                    step = progress.step;
                    bar.set_style(style(step, progress.total > 0));
                    bar.set_message(step);
                    bar.set_position(progress.done);
                    bar.reset_eta();
                }
                bar.set_length(progress.total);
                bar.set_position(progress.done);
                bar.tick();
                if !still_running(TICK) {
                    return bar.finish_and_clear();
                }
            }
        });
        let result = work();
        drop(running);
        result
    })
}

fn style(step: &str, has_end: bool) -> ProgressStyle {
    let template = if step == tieout::TABLES_STEP {
        "{msg} {wide_bar} {pos}/{len}  {elapsed}"
    } else if has_end {
        "{msg} {wide_bar} {percent:>3}%  {binary_bytes_per_sec}  {eta} left"
    } else {
        "{spinner} {msg}  {binary_bytes}  {binary_bytes_per_sec}"
    };
    ProgressStyle::with_template(template)
        .unwrap_or_else(|_| ProgressStyle::default_bar())
        .progress_chars("━╸─")
}
