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
        self.memory_limit.unwrap_or_else(|| default_limit(Memory::now().unwrap_or_default()))
    }

    pub(crate) fn threads(&self, memory_limit: u64) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let affordable = (memory_limit / THREAD_WORKING_SET) as usize;
        self.threads.unwrap_or_else(|| cores().min(affordable)).clamp(1, 1024)
    }
}

/// What the system says of its memory.
#[derive(Default)]
struct Memory {
    /// On the whole machine, or 0 if that is unknown.
    available: u64,
    cgroup: Option<sysinfo::CGroupLimits>,
}

impl Memory {
    fn now() -> Option<Self> {
        let mut system = sysinfo::System::new().ok()?;
        system.refresh_memory();
        let own_limits = sysinfo::get_current_pid().ok().and_then(|pid| {
            let process = sysinfo::ProcessesToUpdate::Some(&[pid]);
            system.refresh_processes_specifics(process, false, sysinfo::ProcessRefreshKind::nothing());
            system.process(pid)?.cgroup_limits()
        });
        Some(Self {
            available: system.available_memory(),
            cgroup: own_limits.or_else(|| system.cgroup_limits()),
        })
    }
}

fn default_limit(Memory { available, cgroup }: Memory) -> u64 {
    // A cgroup's "free" figure counts the page cache as used, though the cache gives way.
    let in_cgroup = cgroup.map(|cgroup| cgroup.total_memory.saturating_sub(cgroup.rss));
    let free = (available > 0).then_some(available).into_iter().chain(in_cgroup).min();
    free.map_or(512 * MIB, |free| (free / 4).clamp(MIB, 2048 * MIB))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// All in MiB. A cgroup is its limit, and what its processes hold; the page cache fills the rest.
    fn limit(available: u64, cgroup: Option<(u64, u64)>) -> u64 {
        let cgroup = cgroup.map(|(total, held)| sysinfo::CGroupLimits {
            total_memory: total * MIB,
            rss: held * MIB,
            ..Default::default()
        });
        default_limit(Memory { available: available * MIB, cgroup }) / MIB
    }

    #[test]
    fn the_default_is_a_quarter_of_what_the_machine_and_the_cgroup_both_leave() {
        assert_eq!(limit(64_000, None), 2048);
        assert_eq!(limit(4000, None), 1000);
        assert_eq!(limit(64_000, Some((512, 112))), 100);
        assert_eq!(limit(200, Some((512, 112))), 50);
        assert_eq!(limit(64_000, Some((512, 512))), 1);
        assert_eq!(limit(0, Some((512, 112))), 100);
        assert_eq!(limit(0, None), 512);
    }
}
