#!/usr/bin/env python3
"""Race `tieout diff` against DuckDB on the shapes of data that race.py lacks, and check that they agree.

The data is from make_shapes.py. Exits 1 if a count differs, or if tieout is not ahead on a shape that
has that target.
"""

import shlex
import sys
from pathlib import Path
from typing import NamedTuple

import harness


class Shape(NamedTuple):
    title: str
    # Files that make_shapes.py has recipes for.
    a: str
    b: str
    key: str = harness.KEY
    peer: str = "duckdb"
    must_win: bool = True
    # The same rows for DuckDB to count, where it cannot read a and b. It is then not timed.
    stand_ins: tuple[str, str] | None = None


def pair(name: str) -> tuple[str, str]:
    return f"a_{name}", f"b_{name}"


SHAPES = {
    "uuid": Shape("UUID text key", *pair("uuid.parquet"), key="id"),
    "uuid-shuffled": Shape("UUID text key, shuffled", "a_uuid.parquet", "b_shuffled_uuid.parquet", key="id"),
    "wide": Shape("300 columns", *pair("wide.parquet")),
    "long-text": Shape("Long quoted text with line breaks, CSV", *pair("long_text.csv")),
    "all-changed": Shape("Every row changed", "a_plain.parquet", "b_changed.parquet"),
    "no-key": Shape("No key", *pair("plain.parquet"), key="", peer="duckdb-no-key"),
    "duplicates": Shape("Half the keys duplicated", *pair("duplicates.parquet"), peer="duckdb-repeats"),
    "hot-key": Shape("One key on a third of the rows", *pair("hot_key.parquet"), peer="duckdb-repeats"),
    "one-row-group": Shape("One row group", *pair("one_group.parquet")),
    "small-files": Shape("1,000 small files", *pair("parts/*.parquet")),
    "gzip": Shape("CSV in gzip", *pair("plain.csv.gz")),
    "jsonl": Shape("JSON Lines", *pair("plain.jsonl"), must_win=False),
    "workbook": Shape("Workbook", *pair("sheet.xlsx"), must_win=False, stand_ins=pair("sheet.parquet")),
    "all-changed-shuffled": Shape(
        "Every row changed, shuffled", "a_plain.parquet", "b_shuffled_changed.parquet", must_win=False
    ),
    "respelled-dates": Shape("Dates spelled two ways, CSV", "a_plain.csv", "b_day_first.csv", must_win=False),
}


def diff(tieout: str, data: Path, shape: Shape) -> harness.Command:
    return harness.diff(tieout, data / shape.a, data / shape.b, shape.key)


def race(tieout: str, data: Path, shape: Shape, runs: int) -> bool:
    a, b = shape.stand_ins or (shape.a, shape.b)
    peer = harness.script("peers.py", shape.peer, data / a, data / b, shape.key)
    theirs, ours = harness.in_turn([peer, diff(tieout, data, shape)], runs)
    harness.check(shape.title, harness.counts(ours.report), theirs.report)
    ratio = theirs.seconds / ours.seconds
    seconds, times, peak = (None,) * 3 if shape.stand_ins else (theirs.seconds, ratio, theirs.peak_mib)
    target = f"ahead: {harness.outcome(ratio > 1)}" if shape.must_win else "none"
    rows = ours.report["a"]["rows"]
    harness.print_row(shape.title, rows, ours.seconds, seconds, times, ours.peak_mib, peak, target)
    return ratio > 1 or not shape.must_win


def main() -> bool:
    parser = harness.arguments_parser(__doc__)
    parser.add_argument("--commands", action="store_true", help="only print tieout's command lines")
    given = harness.parse_with_names(parser, SHAPES)
    if given.commands:
        for name in given.names:
            print(shlex.join(map(str, diff(given.tieout, given.data, SHAPES[name]))), "#", name)
        return True
    times = ("tieout, s", "DuckDB, s", "Times as fast")
    harness.print_header("Shape", "Rows", *times, "tieout, MiB", "DuckDB, MiB", "Target")
    return all([race(given.tieout, given.data, SHAPES[name], given.runs) for name in given.names])


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
