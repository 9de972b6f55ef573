//! The `tieout` command, end to end. Add a module here, not a file beside this folder: each test
//! binary links every dependency again.

#![allow(clippy::unwrap_used)]

mod support;

#[cfg(unix)]
mod action;
mod cases;
mod compare;
mod damage;
mod databases;
mod delta;
mod dialects;
mod embedded;
mod errors;
mod explain;
#[cfg(unix)]
mod faults;
mod flags;
mod folders;
mod formats;
mod large;
#[cfg(unix)]
mod limits;
mod manual;
mod mcp;
mod output;
#[cfg(unix)]
mod pipes;
mod planted;
mod remote;
mod reports;
mod serve;
#[cfg(unix)]
mod shell;
mod spellings;
mod sql_over_files;
mod stored;
mod suite_reports;
mod suites;
mod terminal;
mod titles;
mod type_matrix;
mod workbooks;
