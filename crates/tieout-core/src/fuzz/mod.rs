//! The properties that the targets in `fuzz/` hold this crate's parsers to. A breach is a panic.

#![allow(clippy::unwrap_used)]

mod dates;
mod numbers;

pub use dates::dates;
pub use numbers::numbers;

#[cfg(test)]
#[path = "../../../../fuzz/replay.rs"]
mod replay;

#[test]
fn the_seeds_pass() {
    replay::replay("dates", dates);
    replay::replay("numbers", numbers);
}
