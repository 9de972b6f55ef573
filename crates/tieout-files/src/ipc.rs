//! Arrow IPC, as a file (also called Feather) or as a stream.

use std::io::{BufReader, Read, Seek, SeekFrom};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use tieout_core::data::{Column, Dataset, Emit, Facts, Part, Parts, Selection, Storage};
use tieout_core::{Error, Finding, Result, limits};

use crate::batches;
use crate::origin::{COPY_AGAIN, Origin};

pub(crate) struct Ipc {
    origin: Origin,
    is_stream: bool,
    columns: Vec<Column>,
    findings: Vec<Finding>,
}

impl Ipc {
    pub(crate) fn open(origin: Origin) -> Result<Self> {
        let mut ipc = Self {
            is_stream: origin.head(6)? != b"ARROW1",
            origin,
            columns: Vec::new(),
            findings: Vec::new(),
        };
        ipc.columns = batches::columns(&ipc.reader()?.schema(), &mut ipc.findings)?;
        if ipc.columns.is_empty() {
            return Err(Error::input("the Arrow file has no columns").help("check the step that wrote it"));
        }
        // A stream cut between two batches would otherwise read as a shorter table.
        let (mut file, mut last) = (ipc.origin.file()?, [0xFF; 4]);
        file.seek(SeekFrom::End(-4)).and_then(|_| file.read_exact(&mut last)).map_err(broken)?;
        let mut marker = [0; 4];
        file.seek(SeekFrom::End(-8)).and_then(|_| file.read_exact(&mut marker)).map_err(broken)?;
        if ipc.is_stream && (marker, last) != ([0xFF; 4], [0; 4]) {
            return Err(broken("the stream has no end marker"));
        }
        Ok(ipc)
    }

    fn reader(&self) -> Result<Box<dyn RecordBatchReader + Send>> {
        let file = BufReader::new(self.origin.file()?);
        Ok(if self.is_stream {
            Box::new(StreamReader::try_new(file, None).map_err(broken)?)
        } else {
            Box::new(FileReader::try_new(file, None).map_err(broken)?)
        })
    }
}

fn broken(error: impl std::fmt::Display) -> Error {
    // The reader gives this reason only in words.
    if error.to_string().ends_with("DepthLimitReached") {
        return limits::ARROW_DEPTH.exceeded();
    }
    Error::input(format!("the Arrow file is cut off or corrupt: {error}")).help(COPY_AGAIN)
}

impl Dataset for Ipc {
    fn name(&self) -> &str {
        &self.origin.name
    }

    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn scan(&self, columns: &[usize]) -> Result<Parts<'_>> {
        let columns = columns.to_vec();
        let part = move |batch: Result<RecordBatch, _>| {
            let batch: RecordBatch = batch.map_err(broken)?;
            Ok(Box::new(Rows {
                bytes: size_of_rows(&batch),
                wanted: batch.project(&columns).map_err(broken)?,
            }) as _)
        };
        Ok(Box::new(self.reader()?.map(part)))
    }

    fn storage(&self) -> Storage {
        Storage::new("arrow", self.origin.size)
    }

    fn facts(&self) -> Facts {
        Facts { findings: self.findings.clone(), ..Facts::default() }
    }

    fn check_unchanged(&self) -> Result<()> {
        self.origin.check_unchanged()
    }
}

fn size_of_rows(batch: &RecordBatch) -> usize {
    batch.columns().iter().map(|column| column.to_data().get_slice_memory_size().unwrap_or(0)).sum()
}

struct Rows {
    wanted: RecordBatch,
    /// Of all columns, which share one buffer.
    bytes: usize,
}

impl Part for Rows {
    fn weight(&self) -> u64 {
        self.bytes as u64
    }

    fn read(self: Box<Self>, selection: Option<&Selection>, emit: &mut Emit<'_>) -> Result<()> {
        let row_bytes =
            self.bytes / selection.map_or(self.wanted.num_rows(), Selection::count_set_bits).max(1);
        batches::read(&self.wanted, selection, &mut |batch| {
            let bytes = batch.rows * row_bytes;
            emit(batch.cut_from(bytes))
        })
    }
}
