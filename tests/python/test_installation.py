"""The wheel as it is installed: its commands, its extras, its types and its manual."""

import json
import os
import re
import shlex
import shutil
import signal
import sys
from importlib import metadata
from pathlib import Path
from urllib.request import urlopen

import duckdb
import pytest
from support import CHECKOUT, EXAMPLES, NO_PROBES, ORDERS, TIEOUT, finish, python, start

import tieout


def test_the_readmes_diff() -> None:
    readme = (CHECKOUT / "README.md").read_text()
    arguments = shlex.split(re.search(r"\bdiff examples/orders/.*", readme)[0])
    code, output, errors = finish(TIEOUT, *arguments, cwd=CHECKOUT)
    assert (code, errors) == (1, "")
    assert output in readme


def test_one_version_everywhere() -> None:
    version = re.search(r'^version = "(.*)"', (CHECKOUT / "Cargo.toml").read_text(), re.MULTILINE)[1]
    assert tieout.__version__ == metadata.version("tieout") == version
    assert finish(sys.executable, "-m", "tieout", "--version") == (0, f"tieout {version}\n", "")


def test_serve_has_its_ui_and_stops_on_ctrl_c(tmp_path: Path) -> None:
    server = start(TIEOUT, "serve", "--port=0", cwd=tmp_path)
    try:
        url = server.stdout.readline().split()[-1]
        page = urlopen(url).read().decode()
        assets = re.findall(r'(?:src|href)="/?([\w/]+\.(?:js|css))"', page)
        assert "<title>tieout" in page and {Path(asset).suffix for asset in assets} == {".js", ".css"}
        assert all(urlopen(f"{url}/{asset}").read() for asset in assets)
        server.send_signal(signal.SIGINT)
        assert (server.communicate(timeout=120)[1], server.returncode) == ("", 0)
    finally:
        server.kill()


def test_the_mcp_command_answers(tmp_path: Path) -> None:
    server = start(TIEOUT.with_name("tieout-mcp"), "--no-values", cwd=tmp_path)
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}), file=server.stdin)
    server.stdin.flush()
    assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "tieout"
    server.communicate(timeout=120)


def test_it_needs_and_imports_no_other_package() -> None:
    assert all("extra ==" in requirement for requirement in metadata.requires("tieout"))
    script = f"""
        import sys
        before = set(sys.modules)
        import tieout
        tieout.diff(*{list(map(str, ORDERS))}).to_html()
        print({{name.partition(".")[0] for name in set(sys.modules) - before}} - sys.stdlib_module_names)
    """
    assert python(script) == "{'tieout'}\n"


def test_every_driver_has_an_extra_and_the_extras_need_no_set_up() -> None:
    drivers = json.loads(finish(TIEOUT, "drivers", "--json")[1])["drivers"]
    extras = set(metadata.metadata("tieout").get_all("Provides-Extra"))
    assert extras == {driver["name"] for driver in drivers} | {"warehouses", "all", "mcp", "dev"}
    assert {driver["name"] for driver in drivers if not driver["usable"]} <= {"odbc"}


def test_duckdbs_package_serves_as_its_library(tmp_path: Path) -> None:
    with duckdb.connect(tmp_path / "shop.duckdb") as database:
        database.execute(f"create table orders as from '{ORDERS[0]}'")
    command = (TIEOUT, "diff", "shop.duckdb", ORDERS[1], "--table=orders", "--key=order_id", "--json")
    assert json.loads(finish(*command, cwd=tmp_path)[1])["rows"]["changed"] == 182
    script = f"""
        import duckdb, tieout
        print(tieout.diff("shop.duckdb", duckdb.read_parquet({str(ORDERS[0])!r}), table="orders").verdict)
    """
    assert python(script, cwd=tmp_path) == "same\n"


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_command_starts_with_snowflakes_probes_off(tmp_path: Path) -> None:
    """Only what a process started with reaches that library, which is not loaded here."""
    os.mkfifo(pipe := tmp_path / "pipe.csv")
    process = start("env", "-u", NO_PROBES, TIEOUT, "diff", pipe, ORDERS[1])
    with pipe.open("wb") as writer:
        started_with = Path(f"/proc/{process.pid}/environ").read_text().split("\0")
        writer.write(ORDERS[1].read_bytes())
    assert (process.communicate(timeout=120)[1], process.returncode) == ("", 0)
    assert f"{NO_PROBES}=true" in started_with


def test_the_stubs_match_the_module(tmp_path: Path) -> None:
    code, output, _ = finish(sys.executable, "-m", "mypy.stubtest", "tieout._native", cwd=tmp_path)
    assert code == 0, output


def test_a_type_checker_sees_through_the_package(tmp_path: Path) -> None:
    (tmp_path / "use.py").write_text(
        "import polars as pl, tieout\n"
        "count: int = tieout.diff(pl.DataFrame(), pl.LazyFrame(), ['id'], tolerance={'v': 0.1}).rows.same\n"
        "tieout.testing.assert_same('a.csv', tieout.Source('b.csv'), kee='id')\n"
        "tieout.diff('a.csv', 7)\n"
    )
    output = finish(sys.executable, "-m", "mypy", "--strict", "use.py", cwd=tmp_path)[1]
    assert re.findall(r"^use.py:(\d+): error", output, re.MULTILINE) == ["3", "4"], output


def test_the_manuals_examples_run(tmp_path: Path) -> None:
    """All in one program. A block of text that follows an example is what it prints."""
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    page = (CHECKOUT / "docs/python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", page, re.DOTALL)
    assert len(examples) == page.count("```python") > 5
    script = "".join(f"{code}print('---')\n" for code, _ in examples)
    assert python(script, cwd=tmp_path).split("---\n")[:-1] == [printed for _, printed in examples]
