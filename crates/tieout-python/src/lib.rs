//! `tieout._native`, on which the package in `python/` is built. Only that package is public API.
//!
//! Reports cross as their published JSON, and rows as Arrow streams.

mod compare;
mod diff;
mod differences;
mod driver;
mod errors;
mod frame;
mod side;
mod stream;
mod suite;
mod values;
mod work;

use pyo3::prelude::*;

/// The system allocator returns and refetches the readers' buffers, a page fault at a time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::compare::{Comparison, compare};
    #[pymodule_export]
    use crate::diff::{Report, diff};
    #[pymodule_export]
    use crate::driver::register_driver;
    #[pymodule_export]
    use crate::side::Side;
    #[pymodule_export]
    use crate::suite::{Notification, Suite, SuiteReport};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs a command line, the program's name first, and returns the exit code.
    #[pyfunction]
    fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| tieout_cli::run(arguments))
    }

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        // Panics, such as a decoder's on a corrupt file, are raised as errors. The hook is this module's own.
        std::panic::set_hook(Box::new(|_| ()));
        tieout_db::find_libraries_with(crate::driver::find_library);
        Ok(())
    }
}
