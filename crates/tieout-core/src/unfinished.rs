//! The temporary files and folders that have names, for a process that must end without unwinding.
//!
//! Their owners still remove them in the ordinary way. Scratch files have no names, and need none of this.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::parallel::lock;

static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Keeps a path on the list for [`remove_all`] until it is dropped.
#[derive(Debug)]
pub struct Unfinished(PathBuf);

impl Unfinished {
    pub fn new(path: &Path) -> Self {
        lock(&PATHS).push(path.to_owned());
        Self(path.to_owned())
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        lock(&PATHS).retain(|path| *path != self.0);
    }
}

/// It never waits, since the thread that holds the list may be the one that has crashed.
pub fn remove_all() {
    let Ok(paths) = PATHS.try_lock() else { return };
    for path in paths.iter() {
        let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    }
}
