//! The properties that the targets in `fuzz/` hold this crate's parsers to. A breach is a panic.

#![allow(clippy::unwrap_used)]

mod guard;
mod values;

pub use guard::guard;
pub use values::values;

#[cfg(test)]
#[path = "../../../../fuzz/replay.rs"]
mod replay;

#[test]
fn the_seeds_pass() {
    replay::replay("guard", guard);
    replay::replay("values", values);
}
