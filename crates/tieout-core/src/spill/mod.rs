//! Bytes that stay in memory while they fit and go to disk when they do not.
//!
//! Spill files have no name in any folder, so nobody else can open them, and the system reclaims
//! them however the process ends.

mod sort;

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

pub use sort::{Merge, Record, RunWriter, Sorter};

use crate::{Control, Error, Resources, Result};

/// One run's memory budget, threads and scratch space. Clones share them.
#[derive(Debug, Clone)]
pub struct Scratch(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    memory_limit: u64,
    threads: usize,
    folder: PathBuf,
    control: Control,
    in_memory: AtomicU64,
    on_disk: AtomicU64,
    file: OnceLock<Result<File>>,
}

/// Bytes kept by [`Scratch::keep`].
#[derive(Debug)]
pub struct Block {
    scratch: Scratch,
    place: Place,
}

#[derive(Debug)]
enum Place {
    Memory(Box<[u8]>),
    Disk { offset: u64, length: usize },
}

impl Scratch {
    pub fn new(resources: &Resources, control: &Control) -> Result<Self> {
        let memory_limit = resources.memory_limit();
        if let Some(folder) = resources.temp_dir.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(Error::usage("the temporary folder does not exist")
                .at(folder.display())
                .help("create it, or give --temp-dir another"));
        }
        Ok(Self(Arc::new(Shared {
            memory_limit,
            threads: resources.threads(memory_limit),
            folder: resources.temp_dir.clone().unwrap_or_else(std::env::temp_dir),
            control: control.clone(),
            in_memory: AtomicU64::new(0),
            on_disk: AtomicU64::new(0),
            file: OnceLock::new(),
        })))
    }

    pub fn threads(&self) -> usize {
        self.0.threads
    }

    pub fn control(&self) -> &Control {
        &self.0.control
    }

    pub fn memory_limit(&self) -> u64 {
        self.0.memory_limit
    }

    pub(crate) fn spilled_bytes(&self) -> u64 {
        self.0.on_disk.load(Relaxed)
    }

    /// What one thread may use for sorting or hashing. Kept blocks get half of the limit, these
    /// a quarter between them, and the last quarter is left for readers.
    pub(crate) fn thread_budget(&self) -> usize {
        (self.0.memory_limit / 4 / self.0.threads as u64).min(1 << 30) as usize
    }

    pub fn keep(&self, bytes: &[u8]) -> Result<Block> {
        self.keep_owned(bytes)
    }

    /// A vector is kept as it is.
    pub(crate) fn keep_owned(&self, bytes: impl AsRef<[u8]> + Into<Box<[u8]>>) -> Result<Block> {
        let length = bytes.as_ref().len() as u64;
        let fits = |held: u64| Some(held + length).filter(|&held| held <= self.0.memory_limit / 2);
        match self.0.in_memory.fetch_update(Relaxed, Relaxed, fits) {
            Ok(_) => Ok(Block { scratch: self.clone(), place: Place::Memory(bytes.into()) }),
            Err(_) => self.keep_on_disk(bytes.as_ref()),
        }
    }

    /// No block for no bytes.
    pub(crate) fn keep_any(&self, bytes: &[u8]) -> Result<Option<Block>> {
        (!bytes.is_empty()).then(|| self.keep(bytes)).transpose()
    }

    pub(crate) fn keep_on_disk(&self, bytes: &[u8]) -> Result<Block> {
        let offset = self.0.on_disk.fetch_add(bytes.len() as u64, Relaxed);
        write_at(self.file()?, bytes, offset).map_err(|error| self.failed(&error))?;
        Ok(Block { scratch: self.clone(), place: Place::Disk { offset, length: bytes.len() } })
    }

    /// A new file that nobody else can open, gone once it is closed.
    pub fn new_file(&self) -> Result<File> {
        tempfile::tempfile_in(self.folder()).map_err(|error| self.failed(&error))
    }

    /// The error for a failure to use the temporary folder.
    pub fn failed(&self, error: &io::Error) -> Error {
        Error::io("use the temporary folder", error)
            .at(self.folder().display())
            .help("free some space there, or choose another with --temp-dir")
    }

    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    fn file(&self) -> Result<&File> {
        self.0.file.get_or_init(|| self.new_file()).as_ref().map_err(Error::clone)
    }
}

impl Block {
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        match self.place {
            Place::Memory(ref bytes) => Ok(Cow::Borrowed(bytes)),
            Place::Disk { offset, length } => {
                let mut bytes = vec![0; length];
                io::Read::read_exact(&mut FileSlice { file: self.scratch.file()?, offset }, &mut bytes)
                    .map_err(|error| self.scratch.failed(&error))?;
                Ok(Cow::Owned(bytes))
            }
        }
    }

    fn into_bytes(mut self) -> Result<Vec<u8>> {
        let Place::Memory(bytes) = &mut self.place else { return self.bytes().map(Cow::into_owned) };
        self.scratch.0.in_memory.fetch_sub(bytes.len() as u64, Relaxed);
        Ok(std::mem::take(bytes).into_vec())
    }

    pub fn size(&self) -> usize {
        match &self.place {
            Place::Memory(bytes) => bytes.len(),
            Place::Disk { length, .. } => *length,
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Place::Memory(bytes) = &self.place {
            self.scratch.0.in_memory.fetch_sub(bytes.len() as u64, Relaxed);
        }
    }
}

/// Reads a file from an offset of its own, so that threads can share the file.
#[derive(Debug, Clone)]
pub struct FileSlice<F> {
    pub file: F,
    pub offset: u64,
}

impl<F: std::ops::Deref<Target = File>> io::Read for FileSlice<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(&*self.file, buffer, self.offset)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(&*self.file, buffer, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

impl<F: std::ops::Deref<Target = File>> io::Seek for FileSlice<F> {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        let offset = match to {
            io::SeekFrom::Start(offset) => Some(offset),
            io::SeekFrom::Current(step) => self.offset.checked_add_signed(step),
            io::SeekFrom::End(step) => self.file.metadata()?.len().checked_add_signed(step),
        };
        self.offset =
            offset.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, "the file is too short"))?;
        Ok(self.offset)
    }
}

#[cfg(unix)]
fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
}

#[cfg(windows)]
fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    let mut written = 0;
    while written < bytes.len() {
        written +=
            std::os::windows::fs::FileExt::seek_write(file, &bytes[written..], offset + written as u64)?;
    }
    Ok(())
}
