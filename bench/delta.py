#!/usr/bin/env python3
"""Race `tieout delta` against gristle_differ, and check that they write the same bytes.

usage: delta.py TIEOUT GRISTLE_DIFFER DATA_DIR

DATA_DIR is from `make_data.py DATA_DIR 0.1`, and must be writable: gristle_differ sorts beside its
inputs. The two run in turn, three times each. Exits 1 if a file differs or the target is missed.
"""

import filecmp
import shlex
import sys
import tempfile
from pathlib import Path

from harness import Run, measure, typical

TARGET = 25
OLD, NEW = "a.csv", "b_shuffled.csv"
SUFFIXES = ("insert", "delete", "same", "chgold", "chgnew")
FLAGS = "--key-cols 0 3 --delimiter , --quoting quote_minimal --doublequote --has-header".split()


def arguments(data: Path, out: str) -> list[str]:
    return ["--infiles", str(data / OLD), str(data / NEW), "--out-dir", out, *FLAGS]


def summary(name: str, runs: list[Run]) -> Run:
    run = typical(runs)
    print(f"{name}: {run.seconds:.2f} s wall, {run.cpu_seconds:.2f} s CPU, {run.peak_mib} MiB peak RSS")
    return run


def race(tieout: str, gristle_differ: str, data: Path) -> bool:
    their_runs, our_runs = [], []
    names = [f"{NEW}.{suffix}" for suffix in SUFFIXES]
    for _ in range(3):
        with tempfile.TemporaryDirectory(dir=data) as left, tempfile.TemporaryDirectory(dir=data) as right:
            their_runs.append(
                measure([*shlex.split(gristle_differ), *arguments(data, left)], prints_json=False)
            )
            our_runs.append(measure([tieout, "delta", *arguments(data, right)], prints_json=False))
            _, different, missing = filecmp.cmpfiles(left, right, names, shallow=False)
        if different or missing:
            print(f"WRONG: {', '.join(different + missing)}")
            return False
    theirs, ours = summary("gristle_differ", their_runs), summary("tieout delta", our_runs)
    ratio, by_cpu = theirs.seconds / ours.seconds, theirs.cpu_seconds / ours.cpu_seconds
    print(f"equal outputs; {ratio:.1f}x as fast (target {TARGET}x), {by_cpu:.1f}x by CPU time")
    return ratio >= TARGET


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    sys.exit(0 if race(sys.argv[1], sys.argv[2], Path(sys.argv[3])) else 1)
