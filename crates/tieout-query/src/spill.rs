//! DataFusion's spill files as scratch files. Its own have names, and would outlast a process that is killed.

use std::fs::File;
use std::io::{self, Read, Write};
use std::pin::Pin;
use std::sync::Arc;

use bytes::Bytes;
use datafusion::error::Result as Planned;
use datafusion::execution::{SpillFile, SpillWriter, TempFileFactory};
use futures_util::Stream;
use tieout_core::spill::{FileSlice, Scratch};

use crate::errors::external;

const READ_BYTES: usize = 128 << 10;

pub(crate) struct ScratchFiles(pub Scratch);

#[derive(Clone)]
struct ScratchFile(Arc<File>);

impl TempFileFactory for ScratchFiles {
    fn create_temp_file(&self, _purpose: &str) -> Planned<Arc<dyn SpillFile>> {
        Ok(Arc::new(ScratchFile(Arc::new(self.0.new_file().map_err(external)?))))
    }
}

impl SpillFile for ScratchFile {
    fn size(&self) -> Option<u64> {
        self.0.metadata().ok().map(|file| file.len())
    }

    fn read_stream(&self) -> Planned<Pin<Box<dyn Stream<Item = Planned<Bytes>> + Send>>> {
        let mut file = FileSlice { file: Arc::clone(&self.0), offset: 0 };
        let next = move || {
            let mut bytes = Vec::with_capacity(READ_BYTES);
            let count = file.by_ref().take(READ_BYTES as u64).read_to_end(&mut bytes)?;
            Ok((count > 0).then(|| bytes.into()))
        };
        Ok(Box::pin(futures_util::stream::iter(std::iter::repeat_with(next).map_while(Planned::transpose))))
    }

    fn open_writer(&self) -> Planned<Box<dyn SpillWriter>> {
        Ok(Box::new(self.clone()))
    }
}

impl Write for ScratchFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // On Windows, a read by offset moves the position.
        #[cfg(windows)]
        io::Seek::seek(&mut &*self.0, io::SeekFrom::End(0))?;
        (&*self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl SpillWriter for ScratchFile {
    fn finish(&mut self) -> Planned<()> {
        Ok(())
    }
}
