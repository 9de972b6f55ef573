#!/usr/bin/env python3
"""Time `tieout diff` on one thread and on two, and estimate the share of the work that is serial.

The data is from make_data.py. Exits 1 if the two reports differ or the target is missed.

There are two estimates. Amdahl's law takes all that is lost on two threads for serial work, including
what is lost to a shared cache or a hyperthread; the forecast for 16 cores rests on it. The other is the
time that one of the two cores stood idle, over the CPU time. Both need a quiet machine, and "cores
busy" must be near 1 on one thread.
"""

import sys
from pathlib import Path

import harness
from race import WORKLOADS

TARGET = 1.7


def share(estimate: float) -> float:
    """Noise can put an estimate outside 0 to 1."""
    return min(max(estimate, 0), 1)


def compare(tieout: str, data: Path, name: str, runs: int) -> bool:
    a, b, _ = WORKLOADS[name]
    command = harness.diff(tieout, data / a, data / b)
    one, two = harness.in_turn([[*command, "--threads", threads] for threads in ("1", "2")], runs)
    harness.check(name, harness.answer(two), harness.answer(one))
    speedup = one.seconds / two.seconds
    serial = share(2 / speedup - 1)
    idle = share((2 * two.seconds - two.cpu_seconds) / two.cpu_seconds)
    harness.print_row(
        name,
        one.seconds,
        two.seconds,
        speedup,
        " and ".join(f"{run.cpu_seconds / run.seconds:.2f}" for run in (one, two)),
        f"{serial:.1%}",
        f"{idle:.1%}",
        f"{1 / (serial + (1 - serial) / 16):.1f}×",
        f"{TARGET}×: {harness.outcome(speedup >= TARGET)}",
    )
    return speedup >= TARGET


def main() -> bool:
    given = harness.parse_with_names(harness.arguments_parser(__doc__), WORKLOADS)
    times = ("One thread, s", "Two, s", "Times as fast", "Cores busy")
    harness.print_header("Workload", *times, "Serial, by Amdahl", "By idle time", "On 16 cores", "Target")
    return all([compare(given.tieout, given.data, name, given.runs) for name in given.names])


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
