"""`tieout.diff` on files, its keywords, its result and its errors."""

import json
import pickle
import sqlite3
import sys
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import ORDERS, TIEOUT, changed, counts, finish

import tieout
from tieout import Source
from tieout.testing import assert_same


@pytest.fixture(scope="module")
def orders() -> tieout.DiffResult:
    return tieout.diff(*ORDERS, key="order_id")


def test_the_result_has_counts_and_causes(orders: tieout.DiffResult) -> None:
    assert (orders.verdict, orders.is_same, orders.key) == ("different", False, ["order_id"])
    assert counts(orders) == {"same": 201, "changed": 182, "only_a": 17}
    assert changed(orders) == {"region": 104, "amount": 103, "quantity": 1}
    assert [(cause.kind, cause.cells) for cause in orders.columns["amount"].causes] == [("rounded", 103)]
    assert orders.columns["customer"].forgiven == {"trimming": 110}
    [cause] = orders.row_causes
    assert (cause.side, cause.kind, cause.column, cause.rows) == ("a", "range", "order_date", 17)
    assert [finding.severity for finding in orders.findings] == [tieout.Severity.INFO]


def test_it_says_what_the_command_says(orders: tieout.DiffResult, tmp_path: Path) -> None:
    command = (TIEOUT, "diff", *ORDERS, "--key=order_id")
    assert finish(*command) == (1, f"{orders}\n", "")
    printed = json.loads(finish(*command, "--json", "--output", tmp_path / "rows.parquet")[1])
    assert printed | {"run": None} == orders.to_dict() | {"run": None}
    assert pl.DataFrame(orders).equals(pl.read_parquet(tmp_path / "rows.parquet"))


def test_every_library_can_read_the_rows(orders: tieout.DiffResult) -> None:
    assert pa.table(orders).num_rows == pl.DataFrame(orders).height == 199
    assert pd.DataFrame.from_arrow(orders)["status"].value_counts().to_dict() == {
        "changed": 182,
        "only_a": 17,
    }
    assert duckdb.sql("select quantity_b from orders where order_id = '10212'").fetchall() == [("17",)]


def test_rows_spill_and_outlive_their_result(tmp_path: Path) -> None:
    a = pl.DataFrame({"id": range(20_000)}).with_columns(text=pl.lit("x" * 300))
    result = tieout.diff(a, a.with_columns(text=pl.lit("y")), "id", memory_limit="16MiB", temp_dir=tmp_path)
    reader = pa.RecordBatchReader.from_stream(result)
    del result
    assert reader.read_all()["id"].to_pylist() == [str(number) for number in range(20_000)]
    assert list(tmp_path.iterdir()) == []


def test_no_differences_are_an_empty_stream_and_unkept_ones_an_error() -> None:
    same = pa.table(tieout.diff(ORDERS[0], ORDERS[0], "order_id"))
    assert (same.num_rows, same.column_names[:3]) == (0, ["status", "order_id", "changed_columns"])
    with pytest.raises(tieout.UsageError, match="not kept"):
        pa.table(tieout.diff(*ORDERS, "order_id", keep_rows=False))


def test_a_result_cannot_be_asserted_by_mistake(orders: tieout.DiffResult) -> None:
    with pytest.raises(TypeError, match="is_same"):
        bool(orders)


def test_a_notebook_shows_the_data_as_text() -> None:
    hostile = "<img src=x onerror=alert(1)>\x1b[31m"
    result = tieout.diff(pa.table({"id": [1], "<b>": [hostile]}), pa.table({"id": [1], "<b>": ["y"]}), "id")
    for page in (result._repr_html_(), result.to_html()):
        assert "DIFFERENT" in page and "&lt;img" in page
        assert "<img" not in page and "\x1b" not in page
    assert "<b>" not in result._repr_html_()


MOMENT = datetime(2024, 3, 1, 9, 30)


@pytest.mark.parametrize(
    ("a", "b", "keywords"),
    [
        (1.0, 1.01, {"tolerance": 0.01}),
        (1.0, 1.0000000001, {"tolerance": {"v": 1e-9}}),
        (1.0, 1.01, {"tolerance": {"v": Decimal("0.01")}}),
        (200, 202, {"tolerance": {"v": "1%"}}),
        (MOMENT, MOMENT + timedelta(seconds=2), {"tolerance": timedelta(seconds=2)}),
        (1.04, 1.0, {"decimal_places": 1}),
        (1.4, 1.0, {"decimal_places": {"v": 0}}),
        ("Straße", "STRASSE", {"ignore_case": True}),
        ("", None, {"null_equals_empty": True}),
        ("NA", None, {"null_values": "NA"}),
        ("007", "7", {"number": ["v"]}),
        ("x", "y", {"exclude": "v"}),
        ("x", "y", {"include": ["id"]}),
        ("x", "y", {"where": "id > 1"}),
    ],
)
def test_each_keyword_loosens(a: object, b: object, keywords: dict) -> None:
    sides = [pa.table({"id": [1], "v": [value]}) for value in (a, b)]
    assert changed(tieout.diff(*sides, "id")) == {"v": 1}
    assert tieout.diff(*sides, "id", **keywords).is_same


@pytest.mark.parametrize(("a", "b", "keywords"), [("x ", "x", {"trim": False}), ("1.0", 1, {"text": "v"})])
def test_each_keyword_tightens(a: object, b: object, keywords: dict) -> None:
    sides = [pa.table({"id": [1], "v": [value]}) for value in (a, b)]
    assert tieout.diff(*sides, "id").is_same
    assert changed(tieout.diff(*sides, "id", **keywords)) == {"v": 1}


def test_keys_and_renames() -> None:
    a, b = pa.table({"x, y": [1, 2], "old": ["p", "p"]}), pa.table({"x, y": [2, 1], "new": ["p", "p"]})
    assert not tieout.diff(a, b, "x, y").is_same
    for key, used in [("x, y", ["x, y"]), ("auto", ["x, y"]), (("x, y", "old"), ["x, y", "old"]), (None, [])]:
        result = tieout.diff(a, b, key, map={"old": "new"}, threads=1)
        assert (result.is_same, result.key) == (True, used)


def test_a_source_says_how_one_side_is_read(tmp_path: Path) -> None:
    (tmp_path / "odd.dat").write_bytes(
        "title\nid|day|n\n1|03/04/2024|1,234\n2|05/04/2024|\nend\n".encode("utf-16")
    )
    odd = Source(
        tmp_path / "odd.dat",
        format="csv",
        delimiter="|",
        encoding="utf-16le",
        header_line=2,
        skip_footer=1,
        date_format="DD/MM/YYYY",
        decimal_comma=True,
        where="id = 1",
    )
    frame = pl.DataFrame({"id": [1], "day": [datetime(2024, 4, 3)], "tenth": [Decimal("0.1234")]})
    assert_same(odd, Source(frame, query="select id, day, tenth * 10 as n from t"), "id")


def test_a_table_is_named_for_both_sides_or_for_one(tmp_path: Path) -> None:
    with sqlite3.connect(path := tmp_path / "shop.db") as database:
        database.executescript(
            "create table old (id integer primary key, v); insert into old values (1, 'x');"
            "create table new (id integer primary key, v); insert into new values (1, 'y');"
        )
    result = tieout.diff(f"sqlite://{path}", Source(path, table="new"), table="old")
    assert (result.key, changed(result)) == (["id"], {"v": 1})


@pytest.mark.parametrize(
    ("keywords", "kind", "words"),
    [
        ({"key": "order_no"}, tieout.UsageError, "closest name is `order_id`"),
        ({"tolerance": "lots"}, tieout.UsageError, "not a tolerance"),
        ({"tolerance": float("nan")}, tieout.UsageError, "not a tolerance"),
        ({"memory_limit": "12"}, tieout.UsageError, "not a memory limit"),
        ({"strategy": "guess"}, tieout.UsageError, "not a strategy"),
        ({"where": "1 = 1; drop table t"}, tieout.UsageError, "filter"),
        ({"b": "nowhere.csv"}, tieout.FileError, "nowhere.csv"),
        ({"b": Source(__file__, format="parquet")}, tieout.InputError, "test_diff.py"),
        ({"b": {"id": [1]}}, tieout.UsageError, "a dict cannot be compared"),
    ],
)
def test_errors_are_of_one_family(keywords: dict, kind: type, words: str) -> None:
    with pytest.raises(kind, match=words) as caught:
        tieout.diff(**{"a": ORDERS[0], "b": ORDERS[1], **keywords})
    assert isinstance(caught.value, tieout.Error)
    assert type(pickle.loads(pickle.dumps(caught.value))) is kind


def test_assert_same_fails_with_the_report() -> None:
    with pytest.raises(AssertionError, match=r'(?s)182 changed.*"EMEA" → "EU"'):
        assert_same(*ORDERS, key="order_id")
    with pytest.raises(AssertionError) as caught:
        assert_same(*ORDERS, key="order_id", show_values=False)
    assert "EMEA" not in str(caught.value)
    assert_same(*ORDERS, "order_id", where="order_id < 10100", exclude="region", tolerance=0.005)


def test_assert_same_does_not_pass_quietly_on_no_rows() -> None:
    with pytest.warns(UserWarning, match="no row meets the filter"):
        assert_same(*ORDERS, "order_id", where="order_id < 0")


def test_pytest_does_not_show_a_url_s_password(tmp_path: Path) -> None:
    (tmp_path / "test_shop.py").write_text(
        "import os\nfrom tieout.testing import assert_same\n"
        "def test_shop():\n    assert_same(os.environ['URL'], os.environ['URL'])\n"
    )
    url = "nowhere://me:hunter2@host/shop"
    code, output, _ = finish(sys.executable, "-m", "pytest", "-p", "no:cacheprovider", cwd=tmp_path, URL=url)
    assert (code, "tieout.UsageError" in output, "hunter2" in output) == (1, True, False)
