#!/usr/bin/env python3
"""Race `tieout diff` against reladiff on PostgreSQL, and count the bytes that checksums move.

usage: scripts/test with python3 bench/databases.py TIEOUT RELADIFF

Loads postgres.sql into the server at TIEOUT_TEST_POSTGRES, unless it is there. reladiff runs once on
each pair, between three runs of tieout. Exits 1 if a count is wrong or a target is missed.
"""

import os
import re
import socket
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

from harness import MEMORY_MIB, measure

ROWS = 5_000_000
# database: (changed rows, times as fast as reladiff)
WORKLOADS = {"same": (0, 4), "few": (100, 8), "many": (50_000, 15)}
MOST_ON_THE_WIRE = 0.02
SERVER = os.environ["TIEOUT_TEST_POSTGRES"]


def psql(database: str, *arguments: str) -> str:
    command = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", f"{SERVER}/{database}", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def diff(tieout: str, server: str, name: str, *flags: str) -> tuple[float, int, str]:
    """Wall seconds, peak MiB and the strategy."""
    command = [tieout, "diff", f"{server}/a", f"{server}/{name}", "--table", "t", "--json", *flags]
    seconds, _, memory, report = measure(command)
    changed = WORKLOADS[name][0]
    if (report["rows"]["same"], report["rows"]["changed"]) != (ROWS - changed, changed):
        sys.exit(f"{name}: WRONG: {report['rows']}")
    return seconds, memory, report["strategy"]


def time_reladiff(reladiff: str, name: str) -> float:
    # Unencrypted, as tieout is on loopback.
    a, b = (f"{SERVER.replace('postgres:', 'postgresql:')}/{database}" for database in ("a", name))
    command = [reladiff, a, "t", b, "t", "-k", "id", "-c", "%", "-j", "2", "--stats"]
    start = time.perf_counter()
    environment = os.environ | {"PGSSLMODE": "disable"}
    printed = subprocess.run(command, check=True, capture_output=True, text=True, env=environment).stdout
    if not re.search(rf"\b{WORKLOADS[name][0]} rows updated", printed):
        sys.exit(f"{name}: reladiff disagrees: {printed}")
    return time.perf_counter() - start


def race(tieout: str, reladiff: str, name: str) -> bool:
    runs = [diff(tieout, SERVER, name)]
    theirs = time_reladiff(reladiff, name)
    runs += [diff(tieout, SERVER, name) for _ in range(2)]
    ours, peak, target = (
        statistics.median(run[0] for run in runs),
        max(run[1] for run in runs),
        WORKLOADS[name][1],
    )
    print(
        f"{name}: {ours:.1f} s by {runs[0][2]}, {theirs / ours:.1f}x reladiff (target {target}x), "
        f"{peak} MiB (target {MEMORY_MIB})",
        flush=True,
    )
    return theirs / ours >= target and peak <= MEMORY_MIB


def counting_relay(sizes: list[int]) -> str:
    """The server's URL through a relay that adds the size of whatever passes, either way, to `sizes`."""
    server, listener = urlsplit(SERVER), socket.create_server(("127.0.0.1", 0))

    def copy(source: socket.socket, sink: socket.socket) -> None:
        while chunk := source.recv(1 << 16):
            sizes.append(len(chunk))
            sink.sendall(chunk)

    def accept() -> None:
        while True:
            client, upstream = (
                listener.accept()[0],
                socket.create_connection((server.hostname, server.port or 5432)),
            )
            for ends in ((client, upstream), (upstream, client)):
                threading.Thread(target=copy, args=ends, daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return f"postgres://{server.username}:{server.password}@127.0.0.1:{listener.getsockname()[1]}"


def weigh_checksums(tieout: str) -> bool:
    sizes: list[int] = []
    seconds, memory, strategy = diff(tieout, counting_relay(sizes), "few", "--strategy", "checksum")
    stored = sum(int(psql(database, "-c", "select pg_relation_size('t')")) for database in ("a", "few"))
    print(
        f"few: {seconds:.1f} s by {strategy}, {memory} MiB; {sum(sizes) / 1e6:.1f} MB on the wire, "
        f"{sum(sizes) / stored:.2%} of the tables' {stored / 1e6:.0f} MB (target {MOST_ON_THE_WIRE:.0%})"
    )
    return strategy == "checksum" and sum(sizes) / stored < MOST_ON_THE_WIRE


if __name__ == "__main__":
    if not psql("postgres", "-c", "select 1 from pg_database where datname = 'many'"):
        psql("postgres", "-f", str(Path(__file__).with_name("postgres.sql")))
    met = [race(sys.argv[1], sys.argv[2], name) for name in WORKLOADS] + [weigh_checksums(sys.argv[1])]
    sys.exit(0 if all(met) else 1)
