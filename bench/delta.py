#!/usr/bin/env python3
"""Race `tieout delta` against gristle_differ, and check that they write the same bytes.

usage: delta.py TIEOUT GRISTLE_DIFFER DATA_DIR

DATA_DIR is from `make_data.py DATA_DIR 0.1`, and must be writable: gristle_differ sorts beside its
inputs. The two run in turn, three times each. Exits 1 if a file differs or the target is missed.
"""

import filecmp
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

TARGET = 25
OLD, NEW = "a.csv", "b_shuffled.csv"
SUFFIXES = ("insert", "delete", "same", "chgold", "chgnew")
FLAGS = "--key-cols 0 3 --delimiter , --quoting quote_minimal --doublequote --has-header".split()


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_mib: int


def measure(command: list[str], data: Path, out: str) -> Cost:
    arguments = [*command, "--infiles", str(data / OLD), str(data / NEW), "--out-dir", out, *FLAGS]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(arguments).pid, 0)
    if status != 0:
        sys.exit(f"failed: {shlex.join(arguments)}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024)


def summary(name: str, costs: list[Cost]) -> Cost:
    """Prints and returns the median times and the highest peak."""
    walls, cpus, peaks = zip(*costs, strict=True)
    cost = Cost(statistics.median(walls), statistics.median(cpus), max(peaks))
    print(f"{name}: {cost.wall:.2f} s wall, {cost.cpu:.2f} s CPU, {cost.peak_mib} MiB peak RSS")
    return cost


def race(tieout: str, gristle_differ: str, data: Path) -> bool:
    their_costs, our_costs = [], []
    names = [f"{NEW}.{suffix}" for suffix in SUFFIXES]
    for _ in range(3):
        with tempfile.TemporaryDirectory(dir=data) as left, tempfile.TemporaryDirectory(dir=data) as right:
            their_costs.append(measure(shlex.split(gristle_differ), data, left))
            our_costs.append(measure([tieout, "delta"], data, right))
            _, different, missing = filecmp.cmpfiles(left, right, names, shallow=False)
        if different or missing:
            print(f"WRONG: {', '.join(different + missing)}")
            return False
    theirs, ours = summary("gristle_differ", their_costs), summary("tieout delta", our_costs)
    ratio = theirs.wall / ours.wall
    print(f"equal outputs; {ratio:.1f}x as fast (target {TARGET}x), {theirs.cpu / ours.cpu:.1f}x by CPU time")
    return ratio >= TARGET


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    sys.exit(0 if race(sys.argv[1], sys.argv[2], Path(sys.argv[3])) else 1)
