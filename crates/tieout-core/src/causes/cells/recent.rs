//! What short changes came to when they were last seen. A column of few values repeats its changes.

use xxhash_rust::xxh3::xxh3_64;

const SLOTS: usize = 256;

/// Two encoded cells, padded. Each states its own length.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Short([u8; 32]);

impl Short {
    #[inline]
    pub(super) fn of([a, b]: [&[u8]; 2]) -> Option<Self> {
        let mut bytes = [0; 32];
        let (first, second) = bytes.get_mut(..a.len() + b.len())?.split_at_mut(a.len());
        first.copy_from_slice(a);
        second.copy_from_slice(b);
        Some(Self(bytes))
    }

    fn slot(&self) -> usize {
        xxh3_64(&self.0) as usize % SLOTS
    }
}

#[derive(Clone)]
pub(super) struct Recent<T>(Vec<Option<(Short, T)>>);

impl<T: Clone> Recent<T> {
    pub(super) fn new() -> Self {
        Self(Vec::new())
    }

    #[inline]
    pub(super) fn get(&self, change: &Short) -> Option<&T> {
        self.0.get(change.slot())?.as_ref().filter(|(known, _)| known == change).map(|(_, outcome)| outcome)
    }

    pub(super) fn set(&mut self, change: Short, outcome: T) {
        self.0.resize(SLOTS, None);
        self.0[change.slot()] = Some((change, outcome));
    }
}
