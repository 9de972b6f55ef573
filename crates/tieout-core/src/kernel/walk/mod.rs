//! Pairs rows while they are being read, wherever the two sides have their keys in the same order.
//!
//! A pair is compared buffer against buffer and judged on the spot, so it needs no fingerprint, no
//! sort and no second read. But its key may turn up again later. What was found is therefore only
//! noted in a ledger, and counted once the key is known to be its own.

mod align;
mod compare;
mod ledger;
mod stretch;
mod unequal;
mod window;

pub(super) use align::align;
pub(super) use compare::Comparer;
pub(super) use ledger::{Page, Pairs, settle};
pub(super) use stretch::Stretch;
pub(super) use window::{Meeting, Window};
