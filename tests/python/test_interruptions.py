"""Ctrl-C and other threads, while tieout waits on something that never ends."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import ORDERS, TIEOUT, start

import tieout

STUCK_DRIVER = """
import threading
from tieout.drivers.base import Driver

class Stuck(Driver):
    name = "stuck"
    def tables(self, schema): return ["t"]
    def columns(self, select): return ["n"]
    def cancel(self): print("cancelled", flush=True)
    def rows(self, select):
        print("reading", flush=True)
        threading.Event().wait()
"""
CALLS = {
    "driver": "tieout.diff('stuck://', 'n.csv', table='t')",
    "comparator": "tieout.Comparator().compare(tieout.Source('stuck://', table='t'), 'n.csv')",
    "suite": "tieout.run(tieout.load_config())",
}


@pytest.mark.parametrize("call", CALLS)
def test_ctrl_c_interrupts_a_call_and_the_next_one_works(call: str, tmp_path: Path) -> None:
    (tmp_path / "n.csv").write_text("n\n1\n")
    (tmp_path / "tieout.yml").write_text(
        "connections: {source: {driver: stuck}, target: {driver: csv, path: .}}\n"
        "pairs: [{source: t, target: n}]"
    )
    script = f"import tieout\n{STUCK_DRIVER}\ntry: {CALLS[call]}\n"
    script += "except KeyboardInterrupt: print(tieout.diff('n.csv', 'n.csv').verdict)"
    process = start(sys.executable, "-c", script, cwd=tmp_path)
    assert process.stdout.readline() == "reading\n"
    process.send_signal(signal.SIGINT)
    assert (*process.communicate(timeout=120), process.returncode) == ("cancelled\nsame\n", "", 0)


def test_ctrl_c_interrupts_an_endless_stream() -> None:
    script = """
import itertools, signal, sys, pyarrow as pa, tieout
batch = pa.record_batch({"n": [1]})
signal.signal(signal.SIGALRM, signal.default_int_handler)
endless = pa.RecordBatchReader.from_batches(batch.schema, itertools.repeat(batch))
try:
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    tieout.diff(endless, batch)
except KeyboardInterrupt:
    print("interrupted")
"""
    assert start(sys.executable, "-c", script).communicate(timeout=120) == ("interrupted\n", "")


@pytest.mark.parametrize("caller", ["command", "library"])
def test_ctrl_c_ends_the_wait_for_a_silent_pipe(caller: str, tmp_path: Path) -> None:
    os.mkfifo(pipe := tmp_path / "pipe.csv")
    script = "import sys, tieout; tieout.diff(*sys.argv[1:])"
    process = start(
        *((TIEOUT, "diff") if caller == "command" else (sys.executable, "-c", script)), pipe, ORDERS[1]
    )
    # This waits until tieout has opened the other end.
    with pipe.open("w"):
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=120)[1]
    if caller == "command":
        assert process.returncode == 130 and "Traceback" not in errors
    else:
        assert errors.endswith("KeyboardInterrupt\n")


def test_other_threads_run_meanwhile(tmp_path: Path) -> None:
    """With the interpreter lock held, the pipe would never be written."""
    os.mkfifo(pipe := tmp_path / "pipe.csv")
    with ThreadPoolExecutor() as pool:
        result = pool.submit(tieout.diff, pipe, ORDERS[1], "order_id")
        pipe.write_bytes(ORDERS[1].read_bytes())
        assert result.result().is_same
