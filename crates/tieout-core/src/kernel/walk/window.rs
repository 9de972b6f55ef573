//! Where rows that have been read wait for their partners, and which side a thread reads next.
//!
//! Nothing here can change an answer, since a row that meets no partner is matched by its fingerprint.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::stretch::Stretch;
use crate::parallel::{Steer, lock};
use crate::spill::Scratch;
use crate::{Control, Result, Side};

/// Room for a Parquet row group of the usual size.
const BYTES_PER_THREAD: usize = 32 << 20;
const FEWEST_BYTES: usize = 4 << 10;

pub(in crate::kernel) enum Meeting {
    /// a's stretch and b's, and a row of each with one key hash.
    Met([Stretch; 2], [usize; 2]),
    /// The stretch waits. These have waited too long.
    Evicted(Vec<Stretch>),
}

pub(in crate::kernel) struct Window {
    budget: usize,
    is_open: AtomicBool,
    state: Mutex<State>,
    caught_up: Condvar,
}

#[derive(Default)]
struct State {
    /// Oldest first.
    waiting: BTreeMap<u64, Stretch>,
    next_ticket: u64,
    /// For each side, each anchor's ticket and row.
    anchors: [HashMap<u64, (u64, usize), BuildHasherDefault<AsIs>>; 2],
    held_bytes: usize,
    /// Each side's waiting rows, in bytes.
    ahead: [usize; 2],
    part_bytes: [usize; 2],
    readers: [usize; 2],
    paused: usize,
    lately: Lately,
}

/// Since the walk was last found worth its cost.
#[derive(Default)]
struct Lately {
    evicted_bytes: usize,
    evicted_rows: u64,
    pairs: u64,
}

impl Window {
    pub(in crate::kernel) fn new(scratch: &Scratch, is_open: bool) -> Self {
        let wanted = (BYTES_PER_THREAD * scratch.threads().max(2)) as u64;
        let budget = (wanted.min(scratch.memory_limit() / 8) as usize).max(FEWEST_BYTES);
        Self { budget, is_open: is_open.into(), state: Mutex::default(), caught_up: Condvar::new() }
    }

    /// It closes for good once the sides have shown themselves to be in different orders.
    pub(in crate::kernel) fn is_open(&self) -> bool {
        self.is_open.load(Relaxed)
    }

    pub(in crate::kernel) fn offer(&self, stretch: Stretch) -> Meeting {
        let (side, mut state) = (stretch.side(), lock(&self.state));
        if !self.is_open() {
            return Meeting::Evicted(vec![stretch]);
        }
        let shared = |&(anchor, row): &(u64, usize)| Some((row, *state.anchors[1 - side].get(&anchor)?));
        if let Some((row, (ticket, their_row))) = stretch.anchors.iter().find_map(shared)
            && let Some(theirs) = state.remove(ticket)
        {
            self.wake(&state);
            return match stretch.batch.side {
                Side::A => Meeting::Met([stretch, theirs], [row, their_row]),
                Side::B => Meeting::Met([theirs, stretch], [their_row, row]),
            };
        }
        state.insert(stretch);
        let evicted = self.make_room(&mut state);
        self.wake(&state);
        Meeting::Evicted(evicted)
    }

    /// Holds a reader of this side back while it is far ahead and the other is being read.
    ///
    /// Only one side can be ahead, so the other's readers never wait.
    pub(in crate::kernel) fn keep_pace(&self, side: Side, control: &Control) -> Result<()> {
        let (side, mut state) = (side.index(), lock(&self.state));
        while state.ahead[side] > state.ahead[1 - side] + self.budget * 5 / 8 && state.readers[1 - side] > 0 {
            control.check()?;
            state.paused += 1;
            let woken = self.caught_up.wait_timeout(state, Duration::from_millis(100));
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
            state.paused -= 1;
        }
        Ok(())
    }

    fn make_room(&self, state: &mut State) -> Vec<Stretch> {
        let mut evicted = Vec::new();
        while state.held_bytes > self.budget || !self.is_open() {
            let Some(oldest) = state.remove_oldest() else { break };
            state.lately.evicted_bytes += oldest.size();
            state.lately.evicted_rows += oldest.rows.len() as u64;
            evicted.push(oldest);
            if state.lately.evicted_bytes > self.budget {
                let lately = std::mem::take(&mut state.lately);
                self.is_open.fetch_and(lately.pairs * 4 > lately.evicted_rows, Relaxed);
            }
        }
        evicted
    }

    fn wake(&self, state: &State) {
        if state.paused > 0 {
            self.caught_up.notify_all();
        }
    }

    pub(in crate::kernel) fn note_pairs(&self, pairs: u64) {
        lock(&self.state).lately.pairs += pairs;
    }

    pub(in crate::kernel) fn note_part(&self, side: Side, bytes: usize) {
        lock(&self.state).part_bytes[side.index()] = bytes;
    }

    /// Gives up what still waits.
    pub(in crate::kernel) fn close(&self) -> Vec<Stretch> {
        self.is_open.store(false, Relaxed);
        let mut state = lock(&self.state);
        self.wake(&state);
        self.make_room(&mut state)
    }
}

impl Steer for Window {
    fn turn(&self, from: Option<usize>, unfinished: &[bool]) -> Option<usize> {
        let mut state = lock(&self.state);
        from.into_iter().for_each(|side| state.readers[side] -= 1);
        let State { ahead, readers, part_bytes, .. } = *state;
        let behind = usize::from(ahead[1] < ahead[0]);
        // A further reader for the side that lags, if a whole part of it has partners waiting.
        let needs_help = (1..ahead[0].abs_diff(ahead[1])).contains(&part_bytes[behind]);
        let best = if needs_help || readers[0] == readers[1] {
            behind
        } else {
            usize::from(readers[1] < readers[0])
        };
        let next = [best, 1 - best].into_iter().find(|&side| unfinished[side]);
        next.into_iter().for_each(|side| state.readers[side] += 1);
        if next != from {
            self.wake(&state);
        }
        next
    }
}

impl State {
    fn insert(&mut self, stretch: Stretch) {
        let (side, ticket) = (stretch.side(), self.next_ticket);
        self.next_ticket += 1;
        self.anchors[side].extend(stretch.anchors.iter().map(|&(anchor, row)| (anchor, (ticket, row))));
        self.held_bytes += stretch.batch_size;
        self.ahead[side] += stretch.size();
        self.waiting.insert(ticket, stretch);
    }

    fn remove(&mut self, ticket: u64) -> Option<Stretch> {
        let stretch = self.waiting.remove(&ticket)?;
        let anchors = &mut self.anchors[stretch.side()];
        for (anchor, _) in &stretch.anchors {
            if anchors.get(anchor).is_some_and(|(owner, _)| *owner == ticket) {
                anchors.remove(anchor);
            }
        }
        self.held_bytes -= stretch.batch_size;
        self.ahead[stretch.side()] -= stretch.size();
        Some(stretch)
    }

    fn remove_oldest(&mut self) -> Option<Stretch> {
        self.remove(*self.waiting.first_key_value()?.0)
    }
}

/// Anchors are hashes already.
#[derive(Default)]
struct AsIs(u64);

impl Hasher for AsIs {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.first_chunk().copied().map_or(0, u64::from_le_bytes);
    }
}
