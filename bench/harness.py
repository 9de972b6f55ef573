"""What the benchmarks share: timing a command, checking its counts, and printing a table.

A child's peak memory is never reported below its parent's, so a script that measures must stay small:
DuckDB and Polars are only ever loaded in a child.
"""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

KEY = "l_orderkey,l_linenumber"
MEMORY_MIB = 512

Command = Sequence[str | Path]


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: int
    report: dict[str, Any]


def measure(command: Command, *, prints_json: bool = True) -> Run:
    """Runs a command to its end, and exits if it fails."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
    # Exit code 1 beside a report means "different".
    if child.returncode not in ((0, 1) if prints_json and printed else (0,)):
        sys.exit(f"exit code {child.returncode}: {shlex.join(map(str, command))}")
    peak_mib = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return Run(seconds, usage.ru_utime + usage.ru_stime, peak_mib, json.loads(printed) if prints_json else {})


def typical(runs: Sequence[Run]) -> Run:
    """The median times and the highest peak, of runs that must all give one answer."""
    for run in runs[1:]:
        check("a second run", answer(run), answer(runs[0]))
    return Run(
        statistics.median(run.seconds for run in runs),
        statistics.median(run.cpu_seconds for run in runs),
        max(run.peak_mib for run in runs),
        runs[0].report,
    )


def in_turn(commands: Sequence[Command], runs: int) -> list[Run]:
    """Each command's typical run. They take turns, so that a slow minute costs them all alike."""
    rounds = [[measure(command) for command in commands] for _ in range(runs)]
    return [typical(of_one) for of_one in zip(*rounds, strict=True)]


def diff(tieout: str, a: Path, b: Path, key: str = KEY) -> Command:
    return [tieout, "diff", a, b, *(["--key", key] if key else []), "--json"]


def script(name: str, *arguments: str | Path) -> Command:
    """Another script of this folder, under the same Python."""
    return [sys.executable, Path(__file__).with_name(name), *arguments]


def answer(run: Run) -> dict[str, Any]:
    """What must not vary from run to run: a diff's report without its clocks, also inside `compare`."""
    return {name: value for name, value in run.report.get("diff", run.report).items() if name != "run"}


def counts(report: dict[str, Any]) -> dict[str, Any]:
    """A diff's report as peers.py prints its counts."""
    rows = report["rows"]
    found = {name: rows[name] for name in ("only_a", "only_b", "changed")}
    found["columns"] = {
        column["name"]: column["changed"] for column in report["columns"] if column["changed"]
    }
    if rows["duplicate_a"] or rows["duplicate_b"]:
        found["duplicate"] = [rows["duplicate_a"], rows["duplicate_b"]]
        # How many of those have no equal on the other side is only said in words.
        [message] = (f["message"] for f in report["findings"] if f["check"] == "duplicate-key")
        numbers = re.findall(r"\d[\d,]*", message.partition(";")[2])
        found["unmatched"] = [int(number.replace(",", "")) for number in numbers] or [0, 0]
    return found


def check(name: str, found: object, expected: object) -> None:
    """A wrong answer ends the benchmark: its times would mean nothing."""
    if found != expected:
        sys.exit(f"{name}: WRONG: {found}, expected {expected}")


def print_header(*titles: str) -> None:
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_row(*cells: str | float | None) -> None:
    """A row of a Markdown table."""

    def text(cell: str | float | None) -> str:
        if cell is None or isinstance(cell, str):
            return cell or ""
        return f"{cell:,}" if isinstance(cell, int) else f"{cell:.2f}"

    print("|", " | ".join(map(text, cells)), "|", flush=True)


def outcome(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def arguments_parser(description: str | None) -> argparse.ArgumentParser:
    """Takes TIEOUT DATA [--runs N]."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tieout", help="a release binary")
    parser.add_argument("data", type=Path, help="the folder of the inputs")
    parser.add_argument("--runs", type=positive, default=3, help="runs of each command (default: 3)")
    return parser


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_with_names(parser: argparse.ArgumentParser, known: Collection[str]) -> argparse.Namespace:
    """Parses the command line, which may end in a choice of `names`; all of them by default."""
    parser.add_argument("names", nargs="*", metavar="NAME", help="any of:\n" + "\n".join(known))
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.names if name not in known]:
        parser.error(f"there is no {unknown[0]}; choose from {', '.join(known)}")
    arguments.names = arguments.names or list(known)
    return arguments
