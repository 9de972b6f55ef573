//! A diff's differing rows, kept so that they can be streamed any number of times.

use std::io::Cursor;
use std::sync::Arc;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, Schema, SchemaRef};
use tieout::{Control, Error, Resources, Result};
use tieout_core::Export;
use tieout_core::spill::{Block, Scratch};

/// Scratch space holds up to half of its limit in memory, and the rest in a file.
const MEMORY_LIMIT: u64 = 128 << 20;

pub(crate) struct Differences {
    scratch: Scratch,
    schema: SchemaRef,
    /// Each is an IPC stream of one batch.
    blocks: Vec<Arc<Block>>,
}

impl Differences {
    /// `of_the_run` says where to spill, and may allow less memory.
    pub(crate) fn new(of_the_run: &Resources) -> Result<Self> {
        let mut resources = of_the_run.clone();
        resources.memory_limit = Some(MEMORY_LIMIT.min(of_the_run.memory_limit.unwrap_or(u64::MAX) / 4));
        let scratch = Scratch::new(&resources, &Control::default())?;
        Ok(Self { scratch, schema: Arc::new(Schema::empty()), blocks: Vec::new() })
    }

    pub(crate) fn stream(&self) -> FFI_ArrowArrayStream {
        let batch = |block: Arc<Block>| {
            let bytes = block.bytes().map_err(|error| ArrowError::ExternalError(error.into()))?;
            let batch = StreamReader::try_new(Cursor::new(bytes), None)?.next();
            batch.unwrap_or_else(|| Err(ArrowError::IpcError("a batch is missing".to_owned())))
        };
        let batches = self.blocks.clone().into_iter().map(batch);
        FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches, Arc::clone(&self.schema))))
    }
}

impl Export for Differences {
    fn begin(&mut self, schema: &SchemaRef) -> Result<()> {
        self.schema = Arc::clone(schema);
        Ok(())
    }

    fn write(&mut self, rows: &RecordBatch) -> Result<()> {
        let encoded = StreamWriter::try_new(Vec::new(), &self.schema)
            .and_then(|mut writer| writer.write(rows).and_then(|()| writer.into_inner()))
            .map_err(|error| Error::internal(format!("cannot keep the differing rows: {error}")))?;
        self.blocks.push(Arc::new(self.scratch.keep(&encoded)?));
        Ok(())
    }
}
