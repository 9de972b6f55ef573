//! Databases as datasets, and the work that is pushed into them. This crate knows no file format.
//!
//! It is internal to tieout: depend on the `tieout` crate, whose API is kept stable.

pub mod cluster;
pub mod dialect;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
pub mod guard;
pub mod http;

mod as_of;
mod backend;
mod connection;
mod crypto;
mod driver;
mod drivers;
mod field;
mod measure;
mod names;
mod relation;
mod secrets;
mod session;
mod strategy;

pub use as_of::AsOf;
pub use backend::{Backend, backends, register};
pub use connection::Connection;
pub use crypto::system_roots;
pub use driver::{Cancel, Driver, Table, TableFacts};
pub use drivers::{driver_of_file, find_libraries_with};
pub use field::{Field, SqlType};
pub use names::split as split_name;
pub use relation::{Opened, Relation, Request};
pub use secrets::{mask_urls, masked};
pub use session::{Database, Session};
pub use strategy::{Pushdown, annotate, diff, key_hashes};
