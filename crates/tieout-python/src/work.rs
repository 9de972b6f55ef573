//! Long work, done so that other Python threads run meanwhile and Ctrl-C ends it.

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::Builder;
use std::time::Duration;

use pyo3::prelude::*;
use tieout::{Control, Error, Resources, Result};
use tieout_core::parallel::catch_panic;

use crate::errors::raise;

const TICK: Duration = Duration::from_millis(50);
/// How long a cancelled run gets to stop its statements. One that waits on a silent pipe is left behind.
const GRACE: Duration = Duration::from_secs(3);
/// That of a main thread, on which the command does the same work.
const STACK_BYTES: usize = 8 << 20;

/// Python runs its signal handlers only on its own thread, so the work gets another.
pub(crate) fn interruptible<T: Send + 'static>(
    py: Python<'_>,
    control: Control,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let (sender, receiver) = mpsc::channel();
    Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || drop(sender.send(catch_panic(Error::internal, work))))
        .map_err(|error| raise(Error::io("start a thread", &error)))?;
    py.detach(move || {
        loop {
            match receiver.recv_timeout(TICK) {
                Ok(outcome) => return outcome.map_err(raise),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(raise(Error::internal("the run ended without an answer")));
                }
            }
            if let Err(interruption) = check_signals() {
                // Cancelling waits for each database to take the request.
                drop(Builder::new().spawn(move || control.cancel()));
                drop(receiver.recv_timeout(GRACE));
                return Err(interruption);
            }
        }
    })
}

/// For a thread that has released the interpreter.
pub(crate) fn check_signals() -> PyResult<()> {
    Python::attach(|py| py.check_signals())
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Limits {
    /// With its unit.
    memory_limit: Option<String>,
    threads: Option<usize>,
    temp_dir: Option<PathBuf>,
}

impl Limits {
    pub(crate) fn resources(self) -> Result<Resources> {
        let size = |text: String| {
            let has_unit = text.ends_with(|c: char| c.is_ascii_alphabetic());
            text.parse::<bytesize::ByteSize>().ok().filter(|_| has_unit).map(|size| size.0).ok_or_else(|| {
                Error::usage(format!("`{text}` is not a memory limit"))
                    .help("give a size with its unit, such as \"512MiB\", or a number of bytes")
            })
        };
        let mut resources = Resources::default();
        resources.memory_limit = self.memory_limit.map(size).transpose()?;
        (resources.threads, resources.temp_dir) = (self.threads, self.temp_dir);
        Ok(resources)
    }
}
