//! tieout's errors as the package's exceptions.

use pyo3::{PyErr, import_exception};
use tieout::ErrorKind;

import_exception!(tieout._errors, Error);
import_exception!(tieout._errors, UsageError);
import_exception!(tieout._errors, InputError);
import_exception!(tieout._errors, FileError);
import_exception!(tieout._errors, ConnectError);

pub(crate) fn raise(error: tieout::Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Usage => UsageError::new_err(message),
        ErrorKind::Input | ErrorKind::Empty => InputError::new_err(message),
        ErrorKind::Io => FileError::new_err(message),
        ErrorKind::Connection => ConnectError::new_err(message),
        _ => Error::new_err(message),
    }
}
