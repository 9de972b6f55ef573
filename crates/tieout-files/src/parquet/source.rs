//! The file as Parquet's reader wants it, read by offset so that threads can share it.

use std::io::{BufRead, BufReader, Read};

use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};
use tieout_core::Result;

use super::vet;
use crate::origin::{Origin, Reader};

#[derive(Clone)]
pub(super) struct Source {
    file: Reader,
    size: u64,
}

impl Source {
    pub(super) fn new(origin: &Origin) -> Result<Self> {
        Ok(Self { file: origin.file()?, size: origin.size })
    }
}

impl Length for Source {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for Source {
    type T = BufReader<Reader>;

    fn get_read(&self, offset: u64) -> Result<Self::T, ParquetError> {
        let mut reader = BufReader::with_capacity(1024, self.file.at(offset));
        vet::page_header(reader.fill_buf()?)?;
        Ok(reader)
    }

    fn get_bytes(&self, offset: u64, length: usize) -> Result<bytes::Bytes, ParquetError> {
        if offset.saturating_add(length as u64) > self.size {
            return Err(ParquetError::EOF("it refers to bytes past its end".to_owned()));
        }
        let mut bytes = vec![0; length];
        self.file.at(offset).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
