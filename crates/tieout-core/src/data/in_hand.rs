//! The name of the input that this thread is decoding, kept where a signal handler can read it.

use std::cell::Cell;

/// The end of the name, as plain bytes: a handler can neither allocate nor borrow.
#[derive(Clone, Copy)]
pub struct InHand {
    bytes: [u8; 256],
    length: usize,
}

const NOTHING: InHand = InHand { bytes: [0; 256], length: 0 };

thread_local! {
    static IN_HAND: Cell<InHand> = const { Cell::new(NOTHING) };
}

impl InHand {
    pub fn get() -> Self {
        IN_HAND.get()
    }

    /// Empty if the thread is decoding nothing.
    pub fn name(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    /// `work` must not unwind.
    pub(super) fn during<T>(name: &str, work: impl FnOnce() -> T) -> T {
        let end = &name[name.ceil_char_boundary(name.len().saturating_sub(NOTHING.bytes.len()))..];
        let mut held = Self { length: end.len(), ..NOTHING };
        for (kept, byte) in held.bytes.iter_mut().zip(end.bytes()) {
            *kept = if byte.is_ascii_control() { b'?' } else { byte };
        }
        let outer = IN_HAND.replace(held);
        let outcome = work();
        IN_HAND.set(outer);
        outcome
    }
}
