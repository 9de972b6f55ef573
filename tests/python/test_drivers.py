"""Backends written in Python, here on SQLite through the standard library."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from support import TIEOUT, changed, counts, finish

import tieout
from tieout import Source
from tieout.drivers.base import Connection, Driver
from tieout.testing import assert_same

ROWS = 3000


class Lite(Driver):
    """sqlite3 raises if it is used from a second thread."""

    name = "lite"
    open_connections = 0

    def __init__(self, connection: Connection) -> None:
        if connection.password not in (None, "right"):
            raise PermissionError(f"{connection.password} is not the password")
        self.database = sqlite3.connect(connection.options["file"])
        Lite.open_connections += 1

    def tables(self, schema: str | None) -> list[str]:
        return [name for (name,) in self.database.execute("select name from sqlite_master")]

    def primary_key(self, schema: str | None, table: str) -> list[str]:
        return [
            name
            for (name,) in self.database.execute("select name from pragma_table_info(?) where pk", [table])
        ]

    def columns(self, select: str) -> tuple:
        return self.database.execute(f"{select} limit 0").description

    def rows(self, select: str) -> Iterator[tuple]:
        return self.database.execute(select)

    def close(self) -> None:
        self.database.close()
        Lite.open_connections -= 1


@pytest.fixture(scope="module")
def shop(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("drivers") / "shop.db"
    with sqlite3.connect(path) as database:
        for table, edited in (("old", -1), ("new", 2999)):
            database.execute(f"create table {table} (id integer primary key, amount, note)")
            rows = [(n, n / 10, "edited" if n == edited else None if n % 2 else "x") for n in range(ROWS)]
            database.executemany(f"insert into {table} values (?, ?, ?)", rows)
    return path


def altered(shop: Path, alter: Callable[[Iterator[tuple]], object]) -> str:
    class Altered(Lite):
        name = "altered"

        def rows(self, select: str) -> object:
            return alter(super().rows(select))

    return f"altered:///?file={shop}"


def test_it_agrees_with_the_built_in_driver(shop: Path) -> None:
    url = f"lite:///?file={shop}"
    assert_same(url, shop, table="old")
    result = tieout.diff(Source(url, table="OLD"), Source(url, table="new"))
    assert (result.key, changed(result)) == (["id"], {"note": 1})
    query = Source(url, query="select id, amount from new", where="id < 2")
    assert_same(query, pl.DataFrame({"amount": [Decimal("0.0"), Decimal("0.1")], "id": [0, 1]}), "id")
    assert Lite.open_connections == 0


def test_a_suite_measures_through_it(shop: Path, tmp_path: Path) -> None:
    connection = {"driver": "lite", "options": {"file": str(shop)}}
    totals = {"aggregates": [{"column": "amount", "functions": ["sum", "max"]}]}
    config = {
        "connections": {"source": connection, "target": connection},
        "pairs": [
            {"source": "old", "target": "new", "quantitative": totals, "qualitative": {"enabled": True}}
        ],
    }
    (tmp_path / "suite.yml").write_text(json.dumps(config))
    [pair] = tieout.run(tieout.load_config(tmp_path / "suite.yml")).failed_pairs
    assert [check.name for check in pair.failed_checks] == ["null_counts", "qualitative.value_match"]


def test_the_guard_comes_first(shop: Path) -> None:
    with pytest.raises(tieout.UsageError):
        tieout.diff(Source(f"lite:///?file={shop}", query="delete from old"), shop, table="old")


def test_a_failed_login_hides_the_password(shop: Path) -> None:
    with pytest.raises(tieout.ConnectError, match=r"PermissionError: \*\*\* is not the password"):
        tieout.diff(f"lite://me:hunter2@here?file={shop}", shop, table="old")
    assert "hunter2" not in repr(Source("lite://me:hunter2@here")) + repr(Connection(password="hunter2"))


@pytest.mark.parametrize("after", [0, 1024, ROWS])
@pytest.mark.parametrize(
    ("failure", "kind"),
    [
        (ValueError, tieout.InputError),
        (ConnectionResetError, tieout.ConnectError),
        (SystemExit, tieout.InputError),
    ],
)
def test_a_result_that_is_cut_short_is_an_error(shop: Path, after: int, failure: type, kind: type) -> None:
    def cut(rows: Iterator[tuple]) -> Iterator[tuple]:
        yield from list(rows)[:after]
        raise failure("at row 17")

    with pytest.raises(kind, match=f"{failure.__name__}: at row 17"):
        tieout.diff(altered(shop, cut), shop, table="old")
    with pytest.raises(kind, match="hidden"):
        tieout.diff(altered(shop, cut), shop, table="old", show_values=False)


@pytest.mark.parametrize(
    ("alter", "words"),
    [
        (lambda rows: (dict(zip("abc", row, strict=True)) for row in rows), "gave a dict"),
        (lambda rows: (row[:2] for row in rows), "a row of 2 values"),
        (lambda rows: pl.DataFrame({"a": [1] * 3, "b": [1] * 3, "c": [1] * 3}), "gave a table"),
        (lambda rows: (("id", "amount", "note") for _ in rows), "quote"),
        (lambda rows: ((*row[:2], object()) for row in rows), "`note` holds a value"),
        (lambda rows: None, "TypeError"),
    ],
)
def test_misshapen_rows_are_refused(shop: Path, alter: Callable, words: str) -> None:
    url = altered(shop, alter)
    with pytest.raises(tieout.Error, match=words):
        tieout.diff(Source(url, table="old"), Source(url, table="new"))


def test_one_list_may_serve_for_every_row(shop: Path) -> None:
    def reusing(rows: Iterator[tuple]) -> Iterator[list]:
        shared: list = []
        for shared[:] in rows:
            yield shared

    assert counts(tieout.diff(altered(shop, reusing), shop, table="old")) == {"same": ROWS}


def test_a_declared_type_says_how_text_is_read(tmp_path: Path) -> None:
    class Flags(Driver):
        name = "flags"

        def tables(self, schema: str | None) -> list[str]:
            return ["t"]

        def columns(self, select: str) -> list[tuple[str, type]]:
            return [("on", bool), ("share", float), ("exact", Decimal)]

        def rows(self, select: str) -> list[tuple]:
            return [(True, float("nan"), Decimal("1E-30"))]

    (tmp_path / "t.csv").write_text(f"on,share,exact\nyes,NaN,0.{'0' * 29}1\n")
    assert_same("flags://", tmp_path / "t.csv", table="t")


def test_an_entry_point_reaches_the_command(tmp_path: Path) -> None:
    (tmp_path / "plugin.py").write_text(
        "from tieout.drivers.base import Driver\n"
        "class Counter(Driver):\n"
        "    'the numbers below the port'\n"
        "    def tables(self, schema): print('noise'); return ['numbers']\n"
        "    def columns(self, select): return ['n']\n"
        "    def rows(self, select): return ((n,) for n in range(self.connection.port))\n"
    )
    (info := tmp_path / "plugin-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[tieout.drivers]\ncounter = plugin:Counter\nbroken = absent:Driver\n"
    )
    command = (TIEOUT, "diff", "counter://x:10", "counter://x:12", "--table=numbers", "--json")
    code, output, errors = finish(*command, PYTHONPATH=str(tmp_path))
    assert (code, json.loads(output)["rows"]["only_b"]) == (1, 2)
    assert "the driver `broken` cannot be loaded" in errors
    listed = finish(TIEOUT, "drivers", PYTHONPATH=str(tmp_path))[1]
    assert "counter ready the numbers below the port" in " ".join(listed.split())


@pytest.mark.parametrize("name", ["postgres", "MariaDB", "sql"])
def test_a_built_in_driver_is_not_replaced(name: str) -> None:
    with pytest.raises(tieout.UsageError, match="is a built-in driver"):
        type("Ours", (Driver,), {"name": name})
