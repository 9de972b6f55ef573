//! What a run may use. None of it changes the answer.

use std::path::PathBuf;

const MIB: u64 = 1 << 20;
/// What a thread needs for its read buffers and batches.
const THREAD_WORKING_SET: u64 = 32 * MIB;

/// Memory, threads and scratch space for a run.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Resources {
    /// Bytes of memory past which work spills to disk. The default is the smaller of 2 GiB and a
    /// quarter of the available memory, cgroup limits included.
    pub memory_limit: Option<u64>,
    /// The default is one per core, or fewer if the memory limit is too small for that many.
    pub threads: Option<usize>,
    /// Where to spill. The default is the system's temporary folder.
    pub temp_dir: Option<PathBuf>,
}

impl Resources {
    pub(crate) fn memory_limit(&self) -> u64 {
        self.memory_limit
            .unwrap_or_else(|| available_memory().map_or(512 * MIB, |free| (free / 4).min(2048 * MIB)))
    }

    pub(crate) fn threads(&self, memory_limit: u64) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let affordable = (memory_limit / THREAD_WORKING_SET) as usize;
        self.threads.unwrap_or_else(|| cores().min(affordable)).clamp(1, 1024)
    }
}

fn available_memory() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    let own_limits = sysinfo::get_current_pid().ok().and_then(|pid| {
        let process = sysinfo::ProcessesToUpdate::Some(&[pid]);
        system.refresh_processes_specifics(process, false, sysinfo::ProcessRefreshKind::nothing());
        system.process(pid)?.cgroup_limits()
    });
    // A cgroup's "free" figure counts the page cache as used, though the cache gives way.
    let in_cgroup =
        own_limits.or_else(|| system.cgroup_limits()).map(|c| c.total_memory.saturating_sub(c.rss));
    Some(system.available_memory().min(in_cgroup.unwrap_or(u64::MAX))).filter(|&free| free > 0)
}
