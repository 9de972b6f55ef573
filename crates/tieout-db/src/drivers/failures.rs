//! The errors that every driver words alike.

use tieout_core::{Error, ErrorKind};

pub(super) fn cannot_connect(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Connection, format!("cannot connect: {why}"))
        .help("check the host, port, database, user and password, and that the server is running")
}

/// Likewise, unless `why` holds `sign`, a driver's words for a password that it needed and did not have.
pub(super) fn cannot_log_in(why: &str, sign: &str, places: &str) -> Error {
    let error = cannot_connect(why);
    if why.contains(sign) { error.help(format!("give the password in {places}")) } else { error }
}

pub(super) fn connection_lost(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Connection, format!("the connection was lost: {why}"))
        .help("nothing can be said about rows that were not read; run again")
}

/// For a statement that the server turned down, perhaps over a value that it met. Any message may quote data.
pub(super) fn refused(message: &str, is_about_a_value: bool) -> Error {
    let cause = if is_about_a_value {
        "the database could not compute a value"
    } else {
        "the database refused the statement"
    };
    let error = Error::input(cause).saying(message);
    error.help("check the filter or the query, and that this account may read the table")
}

pub(super) fn timed_out() -> Error {
    Error::new(ErrorKind::Connection, "the statement ran past query_timeout")
        .help("raise that option, or remove it")
}
