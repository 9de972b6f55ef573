#!/usr/bin/env python3
"""Time `tieout diff` on Parquet at one size and at ten times that, under a memory limit.

Makes both sizes inside the data folder, and deletes them afterwards. Scale 10 is 60 million rows a side,
and takes 7 GB of disk. Exits 1 if a count is wrong or a target is missed.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import harness

LIMIT_MIB = 1024
PEAK_MIB = LIMIT_MIB * 5 // 4
# name: (b, the most times as long at ten times the size)
ORDERS = {"ordered": ("b.parquet", 12), "shuffled": ("b_shuffled.parquet", 15)}


def compare(tieout: str, folders: list[Path], name: str, runs: int) -> bool:
    b, target = ORDERS[name]
    limit = ("--memory-limit", f"{LIMIT_MIB}MiB")
    commands = [[*harness.diff(tieout, folder / "a.parquet", folder / b), *limit] for folder in folders]
    small, large = harness.in_turn(commands, runs)
    for folder, run in zip(folders, (small, large), strict=True):
        harness.check(name, harness.counts(run.report), json.loads((folder / "counts.json").read_text()))
    ratio, peak = large.seconds / small.seconds, max(small.peak_mib, large.peak_mib)
    is_met = ratio <= target and peak <= PEAK_MIB
    spilled = large.report["run"]["spilled_bytes"] >> 20
    verdict = f"{target}× in {PEAK_MIB:,} MiB: {harness.outcome(is_met)}"
    harness.print_row(name, small.seconds, large.seconds, ratio, peak, spilled, verdict)
    return is_met


def main() -> bool:
    parser = harness.arguments_parser(__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the smaller scale (default: 1)")
    parser.add_argument("--keep", action="store_true", help="keep the data for the next run")
    given = harness.parse_with_names(parser, ORDERS)
    scales = [f"{given.scale * times:g}" for times in (1, 10)]
    folders = [given.data / f"parquet-scale-{scale}" for scale in scales]
    try:
        for folder, scale in zip(folders, scales, strict=True):
            if not (folder / "counts.json").exists():
                subprocess.run(harness.script("make_data.py", folder, scale, "--no-csv"), check=True)
        times = (f"Scale {scale}, s" for scale in scales)
        harness.print_header("Rows of b", *times, "Times as long", "Peak MiB", "Spilled MiB", "Target")
        return all([compare(given.tieout, folders, name, given.runs) for name in given.names])
    finally:
        if not given.keep:
            for folder in folders:
                shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
