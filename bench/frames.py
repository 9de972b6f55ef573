#!/usr/bin/env python3
"""Race `tieout.diff` against diffly on two Polars frames in memory, and check that they agree.

Run it with a Python that has a release wheel of tieout. The data is from make_data.py, and reading it is not
timed. Exits 1 if a count differs or the target is missed.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

import harness
import peers
import tieout

TARGET = 4
WORKLOADS = {"frames": "b.parquet", "frames-shuffled": "b_shuffled.parquet"}


def race(data: Path, name: str, runs: int) -> bool:
    a, b = pl.read_parquet(data / "a.parquet"), pl.read_parquet(data / WORKLOADS[name])
    keys = harness.KEY.split(",")
    ours, theirs = [], []
    for _ in range(runs):
        seconds, expected = timed(lambda: peers.diffly_counts(a, b, keys))
        theirs.append(seconds)
        seconds, found = timed(lambda: harness.counts(tieout.diff(a, b, keys).to_dict()))
        ours.append(seconds)
        harness.check(name, found, expected)
    our_seconds, their_seconds = statistics.median(ours), statistics.median(theirs)
    ratio = their_seconds / our_seconds
    harness.print_row(
        name, our_seconds, their_seconds, ratio, f"{TARGET}×: {harness.outcome(ratio >= TARGET)}"
    )
    return ratio >= TARGET


def timed(count: Callable[[], dict[str, Any]]) -> tuple[float, dict[str, Any]]:
    start = time.perf_counter()
    counts = count()
    return time.perf_counter() - start, counts


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of the inputs")
    parser.add_argument("--runs", type=harness.positive, default=3, help="runs of each (default: 3)")
    given = harness.parse_with_names(parser, WORKLOADS)
    harness.print_header("Workload", "tieout, s", "diffly, s", "Times as fast", "Target")
    return all([race(given.data, name, given.runs) for name in given.names])


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
