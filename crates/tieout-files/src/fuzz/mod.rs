//! The properties that the targets in `fuzz/` hold this crate's parsers to. A breach is a panic.

#![allow(clippy::unwrap_used)]

mod csv;
mod dialect;
mod read;

pub use csv::csv;
pub use dialect::dialect;

#[cfg(test)]
#[path = "../../../../fuzz/replay.rs"]
mod replay;

#[test]
fn the_seeds_pass() {
    replay::replay("csv", csv);
    replay::replay("dialect", dialect);
}
