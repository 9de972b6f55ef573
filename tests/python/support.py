"""What the tests of the installed package share."""

import os
import subprocess
import sys
import sysconfig
from dataclasses import asdict
from pathlib import Path
from textwrap import dedent

import tieout

CHECKOUT = Path(__file__).resolve().parents[2]
EXAMPLES = CHECKOUT / "examples"
ORDERS = (EXAMPLES / "orders/orders.parquet", EXAMPLES / "orders/export.csv")
TIEOUT = Path(sysconfig.get_path("scripts"), "tieout")
# Whatever a user would not have set.
_SET_UP = ("TIEOUT_", "ADBC_", "VIRTUAL_ENV", "CONDA_PREFIX")
NO_PROBES = "SNOWFLAKE_DISABLE_PLATFORM_DETECTION"


def counts(result: tieout.DiffResult) -> dict[str, int]:
    return {name: count for name, count in asdict(result.rows).items() if count}


def changed(result: tieout.DiffResult) -> dict[str, int]:
    return {name: column.changed for name, column in result.columns.items() if column.changed}


def start(*command: object, cwd: Path | None = None, **variables: str) -> subprocess.Popen[str]:
    plain = {name: value for name, value in os.environ.items() if not name.startswith(_SET_UP)}
    plain[NO_PROBES] = "true"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(list(map(str, command)), cwd=cwd, env=plain | variables, text=True, **pipes)


def finish(*command: object, cwd: Path | None = None, **variables: str) -> tuple[int, str, str]:
    process = start(*command, cwd=cwd, **variables)
    output, errors = process.communicate(timeout=600)
    return process.returncode, output, errors


def python(script: str, cwd: Path | None = None, **variables: str) -> str:
    """Runs a script in a new interpreter, and returns what it printed."""
    code, output, errors = finish(sys.executable, "-c", dedent(script), cwd=cwd, **variables)
    assert (code, errors) == (0, "")
    return output
