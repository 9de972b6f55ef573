//! Worker threads that pull tasks. Pulling, not pushing, keeps one task per thread in memory.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::{Error, Result};

/// As much as the main thread has. Decoders recurse through nested columns, in large frames.
const STACK_BYTES: usize = 8 << 20;

/// Where a task came from: which source, and its place in that source.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaskId {
    pub source: usize,
    pub index: usize,
}

/// Chooses the source of each thread's next task.
pub(crate) trait Steer: Sync {
    /// One of the `unfinished` sources, for a thread that is done with a task `from` this one.
    fn turn(&self, from: Option<usize>, unfinished: &[bool]) -> Option<usize>;
}

/// Spreads the threads over the sources.
pub(crate) struct Evenly {
    readers: Mutex<Vec<usize>>,
}

impl Evenly {
    pub(crate) fn new(sources: usize) -> Self {
        Self { readers: Mutex::new(vec![0; sources]) }
    }
}

impl Steer for Evenly {
    fn turn(&self, from: Option<usize>, unfinished: &[bool]) -> Option<usize> {
        if from.is_some_and(|source| unfinished[source]) {
            return from;
        }
        let mut readers = lock(&self.readers);
        let next =
            (0..readers.len()).filter(|&source| unfinished[source]).min_by_key(|&source| readers[source])?;
        readers[next] += 1;
        Some(next)
    }
}

/// Runs `work` on every task of every source, and returns each thread's state.
///
/// Sources are read concurrently. Of one source's errors, the earliest task's is returned.
pub fn for_each<T, S: Send>(
    threads: usize,
    sources: Vec<impl Iterator<Item = Result<T>> + Send>,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, TaskId, T) -> Result<()> + Sync,
) -> Result<Vec<S>> {
    let evenly = Evenly::new(sources.len());
    for_each_steered(threads, sources, &evenly, new_state, work)
}

pub(crate) fn for_each_steered<T, S: Send>(
    threads: usize,
    sources: Vec<impl Iterator<Item = Result<T>> + Send>,
    steer: &dyn Steer,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, TaskId, T) -> Result<()> + Sync,
) -> Result<Vec<S>> {
    let sources: Vec<_> = sources.into_iter().map(|source| Mutex::new(source.fuse().enumerate())).collect();
    let failed = AtomicBool::new(false);
    let worker = || {
        let (mut outcome, mut unfinished, mut from) = (Ok(new_state()), vec![true; sources.len()], None);
        // A thread that stops takes a last turn, so that none is left waiting for it.
        while let Some(source) = steer.turn(from, &unfinished) {
            from = Some(source);
            if let (Ok(state), false) = (&mut outcome, failed.load(Ordering::Relaxed)) {
                let mut id = TaskId { source, index: usize::MAX };
                let step = catch_panic(Error::internal, || {
                    let Some((index, task)) = lock(&sources[source]).next() else { return Ok(false) };
                    id.index = index;
                    work(state, id, task?).map(|()| true)
                });
                match step {
                    Ok(has_more) => unfinished[source] = has_more,
                    Err(error) => {
                        failed.store(true, Ordering::Relaxed);
                        outcome = Err((id, error));
                    }
                }
            } else {
                unfinished.fill(false);
            }
        }
        outcome
    };
    let outcomes = std::thread::scope(|scope| {
        let worker = &worker;
        // A thread that cannot be started only makes the run slower.
        let spawn = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker).ok();
        let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
        let mut outcomes = vec![worker()];
        let died = |_| Err((TaskId { source: 0, index: 0 }, Error::internal("a worker thread died")));
        outcomes.extend(helpers.into_iter().map(|helper| helper.join().unwrap_or_else(died)));
        outcomes
    });
    match outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).min_by_key(|(id, _)| *id) {
        Some((_, error)) => Err(error.clone()),
        None => Ok(outcomes.into_iter().flatten().collect()),
    }
}

/// What `work` makes of each item, in the items' order.
pub fn map<T: Send, R: Send>(
    threads: usize,
    items: Vec<T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let results = for_each(
        threads.min(items.len()),
        vec![items.into_iter().map(Ok)],
        Vec::new,
        |results, id, item| {
            results.push((id, work(item)?));
            Ok(())
        },
    )?;
    let mut results: Vec<_> = results.into_iter().flatten().collect();
    results.sort_by_key(|(id, _)| *id);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// Like [`for_each`], and hands the results to `commit` in the order of the tasks.
pub(crate) fn in_order<T, R, S: Send>(
    threads: usize,
    tasks: impl Iterator<Item = Result<T>> + Send,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T) -> Result<R> + Sync,
    commit: impl FnMut(R) -> Result<()> + Send,
) -> Result<Vec<S>> {
    let turn = Mutex::new((0, commit));
    let turn_passed = Condvar::new();
    // A failed task must take its turn too, or those behind it would wait for ever.
    for_each(threads, vec![tasks.map(Ok)], new_state, |state, id, task| {
        let result = catch_panic(Error::internal, || work(state, task?));
        let waited = turn_passed.wait_while(lock(&turn), |(next, _)| *next != id.index);
        let (next, commit) = &mut *waited.unwrap_or_else(PoisonError::into_inner);
        *next += 1;
        turn_passed.notify_all();
        catch_panic(Error::internal, || commit(result?))
    })
}

/// Turns a panic in `body` into the error that `describe` makes of its message.
pub fn catch_panic<T>(describe: impl FnOnce(String) -> Error, body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        Err(describe(text.unwrap_or("unknown fault").to_owned()))
    })
}

/// Locks `mutex`. A panic elsewhere already fails the run, so poisoning adds nothing.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
