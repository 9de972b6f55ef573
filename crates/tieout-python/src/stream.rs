//! Reads Arrow's C stream interface, by which Python's libraries hand over their rows.

use std::ffi::CStr;
use std::ops::ControlFlow;

use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use tieout_core::data::{Description, Rows, Spooled, guarded};
use tieout_core::spill::Scratch;
use tieout_core::{Error, Result};
use tieout_files::batches;

use crate::errors::raise;
use crate::work::check_signals;

pub(crate) const CAPSULE: &CStr = c"arrow_array_stream";

pub(crate) struct Stream {
    name: String,
    reader: RecordBatchStreamReader,
}

impl Stream {
    /// `name` is for errors.
    #[allow(unsafe_code)]
    pub(crate) fn open(name: &str, object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let capsule = object.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
        let pointer = capsule.pointer_checked(Some(CAPSULE))?;
        // SAFETY: a capsule of this name holds an `ArrowArrayStream`. It is moved out and marked as
        // released, which is what the capsule's destructor looks for.
        let reader = unsafe { RecordBatchStreamReader::from_raw(pointer.as_ptr().cast()) };
        Ok(Self { name: name.to_owned(), reader: reader.map_err(|error| raise(broken(&error).at(name)))? })
    }

    pub(crate) fn schema(&self) -> SchemaRef {
        self.reader.schema()
    }

    /// For rows that are in memory already. They are not copied.
    pub(crate) fn collect(self, py: Python<'_>) -> PyResult<Vec<RecordBatch>> {
        let Self { name, reader } = self;
        let read = || reader.collect::<Result<_, _>>().map_err(|error| broken(&error));
        py.detach(|| guarded(&name, read)).map_err(raise)
    }

    /// For rows that may come only once, and need not fit in memory.
    ///
    /// They are read on this thread and to their end, since their producer may be bound to the thread, and
    /// may end one stream when it starts another.
    pub(crate) fn spool(
        self,
        py: Python<'_>,
        may_be_empty: bool,
        show_values: bool,
        scratch: &Scratch,
    ) -> PyResult<Spooled> {
        let Self { name, mut reader } = self;
        let mut description = Description { name: name.clone(), format: "arrow", ..Description::default() };
        description.columns = batches::columns(&reader.schema(), &mut description.findings).map_err(raise)?;
        let (all, mut interruption) = ((0..description.columns.len()).collect(), None);
        let mut copy = |rows: &mut Rows<'_>| {
            let mut is_trusted = may_be_empty;
            for batch in &mut reader {
                is_trusted = true;
                batches::read(&batch.map_err(|error| broken(&error))?, None, &mut |batch| {
                    interruption = check_signals().err();
                    match interruption {
                        Some(_) => Err(Error::input("interrupted")),
                        None => rows.push_batch(&batch).map(ControlFlow::Continue),
                    }
                })?;
            }
            is_trusted.then_some(()).ok_or_else(|| {
                Error::input("the stream gave nothing, so it may have been read already")
                    .help("make a new one; if it is meant to be empty, pass pyarrow.table(stream)")
            })
        };
        let spooled = py.detach(|| guarded(&name, || Spooled::filled(description, all, scratch, &mut copy)));
        spooled.map_err(|error| match interruption {
            Some(interruption) => interruption,
            // A producer that is written in Python meets Ctrl-C itself, and can pass on only its name.
            None if error.lines().0.trim_end().ends_with("KeyboardInterrupt") => {
                PyKeyboardInterrupt::new_err(())
            }
            None => raise(if show_values { error } else { error.without_values() }),
        })
    }
}

fn broken(error: &ArrowError) -> Error {
    let words = match error {
        ArrowError::CDataInterface(words) => words.clone(),
        error => error.to_string(),
    };
    Error::input("the rows cannot be read").saying(&words)
}
