#!/usr/bin/env python3
"""Check that `tieout diff --spark` gives the kernel's counts on the Parquet pair, in little memory.

usage: spark.py TIEOUT DATA_DIR [URL]

Without a URL, it starts a server of two executors on this machine. Exits 1 if a count differs, the
cluster did not do the join, or tieout's memory passes the target.
"""

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from harness import diff, measure

MEMORY_MIB = 200
SCRIPT = Path(__file__).resolve().parent.parent / "scripts" / "spark"


@contextmanager
def server(*settings: str) -> Iterator[int]:
    """Runs Spark on loopback, and gives its port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        process = subprocess.Popen([SCRIPT, "serve", str(port), folder, *settings], stdout=log, stderr=log)
        try:
            while not is_open(port):
                if process.poll() is not None:
                    raise RuntimeError("Spark did not start:\n" + Path(log.name).read_text()[-4000:])
                time.sleep(0.5)
            yield port
        finally:
            process.terminate()
            process.wait()


def is_open(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def counts(report: dict[str, Any]) -> dict[str, Any]:
    columns = {column["name"]: (column["changed"], column["forgiven"]) for column in report["columns"]}
    return {"verdict": report["verdict"], "rows": report["rows"], "columns": columns}


def check(tieout: str, data: Path, url: str) -> bool:
    command = diff(tieout, data / "a.parquet", data / "b.parquet")
    local_seconds, _, _, expected = measure(command)
    seconds, _, memory, report = measure([*command, "--spark", url])
    if counts(report) != counts(expected) or report["strategy"] != "join":
        print(f"WRONG: {counts(report)} by {report['strategy']}, expected {counts(expected)}")
        return False
    print(f"{report['a']['rows']:,} rows, equal counts: {seconds:.1f} s against {local_seconds:.1f} s here")
    print(f"{memory} MiB (target {MEMORY_MIB})")
    return memory <= MEMORY_MIB


if __name__ == "__main__":
    given = sys.argv[3] if len(sys.argv) > 3 else None
    with nullcontext(0) if given else server() as started:
        is_met = check(sys.argv[1], Path(sys.argv[2]), given or f"sc://127.0.0.1:{started}")
    sys.exit(0 if is_met else 1)
