//! Watching and cancelling a run from another thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use crate::parallel::lock;
use crate::{Error, ErrorKind, Result};

/// A handle on a run. Clones share one state, so keep one and give the other to the run.
#[derive(Debug, Clone, Default)]
pub struct Control(Arc<State>);

#[derive(Debug, Default)]
struct State {
    cancelled: AtomicBool,
    progress: Mutex<Progress>,
}

/// How far the current step of a run has come.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Progress {
    /// A few words for people, such as `reading`. Do not match on them.
    pub step: &'static str,
    /// Bytes done in this step.
    pub done: u64,
    /// Bytes in this step, or 0 if that is unknown.
    pub total: u64,
}

impl Control {
    /// Makes the run stop soon, with an error of kind [`ErrorKind::Cancelled`].
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::Relaxed);
    }

    /// Where the run stands.
    pub fn progress(&self) -> Progress {
        *lock(&self.0.progress)
    }
}

#[doc(hidden)]
impl Control {
    pub fn check(&self) -> Result<()> {
        if self.0.cancelled.load(Ordering::Relaxed) {
            return Err(Error::new(ErrorKind::Cancelled, "interrupted before the comparison finished"));
        }
        Ok(())
    }

    pub fn begin(&self, step: &'static str, total: u64) {
        *lock(&self.0.progress) = Progress { step, done: 0, total };
    }

    pub fn advance(&self, bytes: u64) {
        lock(&self.0.progress).done += bytes;
    }
}
