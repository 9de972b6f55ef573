//! The properties that the targets in `fuzz/` hold this crate's parsers to. A breach is a panic.

#![allow(clippy::unwrap_used)]

pub use crate::suite::config::fuzz::config;

#[cfg(test)]
#[path = "../../../../fuzz/replay.rs"]
mod replay;

#[test]
fn the_seeds_pass() {
    replay::replay("config", config);
}
