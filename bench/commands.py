#!/usr/bin/env python3
"""Check what `compare` costs beside `diff`, and that `delta` keeps near its memory limit.

The data is from make_data.py. Exits 1 if a count differs from diff's or a target is missed.
"""

import sys
import tempfile
from pathlib import Path

import delta
import harness

COMPARE_TIMES, COMPARE_MIB = 3, 768
DELTA_LIMIT, DELTA_MIB = "256MiB", 400


def time_compare(tieout: str, data: Path, runs: int) -> bool:
    a, b = data / "a.parquet", data / "b.parquet"
    command: harness.Command = [tieout, "compare", a, b, "--key", harness.KEY, "--json"]
    diff, compare = harness.in_turn([harness.diff(tieout, a, b), command], runs)
    harness.check("compare's layers", len(compare.report["layers_run"]), 5)
    harness.check("compare", harness.counts(compare.report["diff"]), harness.counts(diff.report))
    ratio = compare.seconds / diff.seconds
    is_met = ratio <= COMPARE_TIMES and compare.peak_mib <= COMPARE_MIB
    target = f"{COMPARE_TIMES}× in {COMPARE_MIB} MiB: {harness.outcome(is_met)}"
    harness.print_row(
        "`compare`, five layers", compare.seconds, diff.seconds, ratio, compare.peak_mib, target
    )
    return is_met


def time_delta(tieout: str, data: Path, runs: int) -> bool:
    with tempfile.TemporaryDirectory(dir=data) as out:
        command = [tieout, "delta", *delta.arguments(data, out), "--memory-limit", DELTA_LIMIT, "--json"]
        diff, run = harness.in_turn([harness.diff(tieout, data / delta.OLD, data / delta.NEW), command], runs)
    rows = diff.report["rows"]
    written = [run.report["rows"][name] for name in delta.SUFFIXES]
    harness.check(
        "delta", written, [rows[name] for name in ("only_b", "only_a", "same", "changed", "changed")]
    )
    is_met = run.peak_mib <= DELTA_MIB
    name, target = f"`delta --memory-limit {DELTA_LIMIT}`", f"{DELTA_MIB} MiB: {harness.outcome(is_met)}"
    harness.print_row(name, run.seconds, diff.seconds, run.seconds / diff.seconds, run.peak_mib, target)
    return is_met


def main() -> bool:
    commands = {"compare": time_compare, "delta": time_delta}
    given = harness.parse_with_names(harness.arguments_parser(__doc__), commands)
    harness.print_header("Command", "Seconds", "`diff`, s", "Times as long", "Peak MiB", "Target")
    return all([commands[name](given.tieout, given.data, given.runs) for name in given.names])


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
