//! The bytes of one input, readable any number of times.
//!
//! A pipe can be read only once, so it is first copied to a private scratch file.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use tieout_core::data::changed_underfoot;
use tieout_core::spill::{FileSlice, Scratch};
use tieout_core::{Error, Result};

use crate::remote::{Object, ObjectReader};

pub(crate) type Stream = Box<dyn Read + Send>;

pub(crate) struct Origin {
    pub name: String,
    /// Bytes as stored, before any decompression.
    pub size: u64,
    storage: Storage,
    compression: Option<Compression>,
}

enum Storage {
    /// Opened anew for each read, so that a folder of many files needs few descriptors.
    Path {
        path: PathBuf,
        stamp: Stamp,
    },
    Copy(Arc<File>),
    /// Every request names one version of it, so it cannot change underfoot unnoticed.
    Remote(Arc<Object>),
}

/// What shows that a file was written to or replaced.
#[derive(PartialEq, Eq)]
struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// Unlike the time of modification, no program can set this back.
    #[cfg(unix)]
    changed: (i64, i64),
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        Self {
            size: file.len(),
            modified: file.modified().ok(),
            #[cfg(unix)]
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}

/// The bytes as stored. A clone reads from an offset of its own.
#[derive(Clone)]
pub(crate) enum Reader {
    File(FileSlice<Arc<File>>),
    Object(ObjectReader),
}

#[derive(Clone, Copy)]
enum Compression {
    Gzip,
    Zstd,
}

impl Origin {
    /// `-` is standard input.
    pub(crate) fn open(path: &Path, scratch: &Scratch) -> Result<Self> {
        let name = path.display().to_string();
        let origin = if path == Path::new("-") {
            Self::copy("standard input".to_owned(), &mut io::stdin().lock(), scratch)?
        } else {
            let mut file = File::open(path).map_err(|error| unreadable(&error).at(&name))?;
            let metadata = file.metadata().map_err(|error| unreadable(&error).at(&name))?;
            if metadata.is_file() {
                let storage = Storage::Path { path: path.to_owned(), stamp: Stamp::of(&metadata) };
                Self { name, size: metadata.len(), storage, compression: None }
            } else {
                Self::copy(name, &mut file, scratch)?
            }
        };
        origin.with_compression()
    }

    pub(crate) fn remote(name: String, object: Object) -> Result<Self> {
        let (size, storage) = (object.size, Storage::Remote(Arc::new(object)));
        let origin = Self { name, size, storage, compression: None }.with_compression()?;
        if origin.compression.is_some() {
            origin.fetch_all()?;
        }
        Ok(origin)
    }

    fn with_compression(mut self) -> Result<Self> {
        self.compression = match self.head(4)?[..] {
            [0x1F, 0x8B, ..] => Some(Compression::Gzip),
            [0x28, 0xB5, 0x2F, 0xFD] | [0x50..=0x5F, 0x2A, 0x4D, 0x18] => Some(Compression::Zstd),
            _ => None,
        };
        Ok(self)
    }

    pub(crate) fn is_remote(&self) -> bool {
        matches!(self.storage, Storage::Remote(_))
    }

    /// Has these bytes of a remote file at hand.
    pub(crate) fn fetch(&self, ranges: impl IntoIterator<Item = Range<u64>>) -> Result<()> {
        if let Storage::Remote(object) = &self.storage { object.fetch(ranges) } else { Ok(()) }
    }

    pub(crate) fn fetch_all(&self) -> Result<()> {
        if let Storage::Remote(object) = &self.storage { object.fetch_all() } else { Ok(()) }
    }

    fn copy(name: String, source: &mut dyn Read, scratch: &Scratch) -> Result<Self> {
        let (mut file, mut buffer, mut size) = (scratch.new_file()?, vec![0; 1 << 16], 0);
        loop {
            scratch.control().check()?;
            match source.read(&mut buffer) {
                Ok(0) => {
                    return Ok(Self {
                        name,
                        size,
                        storage: Storage::Copy(Arc::new(file)),
                        compression: None,
                    });
                }
                Ok(count) => {
                    file.write_all(&buffer[..count]).map_err(|error| scratch.failed(&error))?;
                    size += count as u64;
                    scratch.control().advance(count as u64);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(unreadable(&error).at(name)),
            }
        }
    }

    /// For formats that seek: a compressed input is unpacked to a scratch file.
    pub(crate) fn unpacked(self, scratch: &Scratch) -> Result<Self> {
        if self.compression.is_none() {
            return Ok(self);
        }
        Self::copy(self.name.clone(), &mut self.stream()?, scratch)
    }

    pub(crate) fn file(&self) -> Result<Reader> {
        let file = match &self.storage {
            Storage::Path { path, .. } => Arc::new(self.reopen(path)?),
            Storage::Copy(file) => Arc::clone(file),
            Storage::Remote(object) => {
                return Ok(Reader::Object(ObjectReader { object: Arc::clone(object), offset: 0 }));
            }
        };
        Ok(Reader::File(FileSlice { file, offset: 0 }))
    }

    fn reopen(&self, path: &Path) -> Result<File> {
        File::open(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => changed_underfoot().at(&self.name),
            _ => unreadable(&error).at(&self.name),
        })
    }

    /// The bytes, decompressed.
    pub(crate) fn stream(&self) -> Result<Stream> {
        // Unlike a reader of ours, a file can fill a buffer without clearing it first.
        if let (Storage::Path { path, .. }, None) = (&self.storage, self.compression) {
            return Ok(Box::new(self.reopen(path)?));
        }
        let file = self.file()?;
        Ok(match self.compression {
            None => Box::new(file),
            Some(Compression::Gzip) => Box::new(flate2::read::MultiGzDecoder::new(file)),
            Some(Compression::Zstd) => {
                let mut decoder = zstd::Decoder::new(file).map_err(|error| self.failed(&error))?;
                // As `zstd --long` writes.
                decoder.window_log_max(31).map_err(|error| self.failed(&error))?;
                Box::new(decoder)
            }
        })
    }

    /// The first `count` bytes, decompressed, or fewer if that is all.
    pub(crate) fn head(&self, count: usize) -> Result<Vec<u8>> {
        let mut head = Vec::with_capacity(count);
        self.stream()?.take(count as u64).read_to_end(&mut head).map_err(|error| self.failed(&error))?;
        Ok(head)
    }

    /// The bytes that a whole read yields, or 0 if only reading can tell.
    pub(crate) fn stream_size(&self) -> u64 {
        if self.compression.is_some() { 0 } else { self.size }
    }

    /// The error for a read that failed.
    pub(crate) fn failed(&self, error: &io::Error) -> Error {
        if let Some(own) = error.get_ref().and_then(|inner| inner.downcast_ref::<Error>()) {
            return own.clone().at(&self.name);
        }
        let compressor = match self.compression.filter(|_| error.raw_os_error().is_none()) {
            None => return unreadable(error).at(&self.name),
            Some(Compression::Gzip) => "gzip",
            Some(Compression::Zstd) => "zstd",
        };
        Error::input(format!("the {compressor} data is cut off or corrupt: {error}"))
            .at(&self.name)
            .help(COPY_AGAIN)
    }

    pub(crate) fn check_unchanged(&self) -> Result<()> {
        let Storage::Path { path, stamp } = &self.storage else { return Ok(()) };
        let same = |now: Metadata| Stamp::of(&now) == *stamp;
        if path.metadata().is_ok_and(same) { Ok(()) } else { Err(changed_underfoot().at(&self.name)) }
    }
}

impl Reader {
    pub(crate) fn at(&self, offset: u64) -> Self {
        match self.clone() {
            Self::File(file) => Self::File(FileSlice { offset, ..file }),
            Self::Object(object) => Self::Object(ObjectReader { offset, ..object }),
        }
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.read(buffer),
            Self::Object(object) => object.read(buffer),
        }
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match self {
            Self::File(file) => file.seek(to),
            Self::Object(object) => object.seek(to),
        }
    }
}

pub(crate) const COPY_AGAIN: &str = "the file may still be being written; otherwise export or copy it again";

pub(crate) fn unreadable(error: &io::Error) -> Error {
    Error::io("read the file", error).help("check the path and its permissions")
}
