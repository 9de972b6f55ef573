"""Frames and streams as sides. Above all, nothing may be lost on the way in."""

import enum
import json
import sys
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from uuid import UUID
from zoneinfo import ZoneInfo

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import ORDERS, changed, counts

import tieout
from tieout.testing import assert_same

READERS = {
    "pandas": pd.read_parquet,
    "pandas on Arrow": lambda path: pd.read_parquet(path, dtype_backend="pyarrow"),
    "Polars": pl.read_parquet,
    "lazy Polars": pl.scan_parquet,
    "PyArrow": pq.read_table,
    "one batch": lambda path: pq.read_table(path).combine_chunks().to_batches()[0],
    "reader": lambda path: pq.read_table(path).to_reader(max_chunksize=7),
    "DuckDB": lambda path: duckdb.read_parquet(str(path)),
}


@pytest.fixture(params=["with PyArrow", "without PyArrow"])
def either_way(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> None:
    """pandas does not need PyArrow, and so neither do we."""

    def missing(name: str) -> None:
        raise ImportError(name)

    if request.param == "without PyArrow":
        monkeypatch.setattr(sys.modules["tieout._frames"], "import_module", missing)


def objects(*values: object) -> pd.DataFrame:
    column = np.empty(len(values), dtype=object)
    for position, value in enumerate(values):
        column[position] = value
    return pd.DataFrame({"id": range(len(values)), "v": pd.Series(column, dtype=object)})


@pytest.mark.parametrize("reader", READERS)
def test_a_frame_gives_its_files_report(reader: str) -> None:
    def report(a: object) -> dict:
        return tieout.diff(a, ORDERS[1], "order_id").to_dict() | {"a": None, "run": None}

    assert report(READERS[reader](ORDERS[0])) == report(ORDERS[0])


def test_differences_are_found_in_every_part_of_large_frames() -> None:
    rows, edits = 70_000, [0, 1023, 1024, 32_767, 32_768, 40_000, 69_999]
    a = pl.DataFrame({"id": range(rows)}).with_columns(
        text=pl.format("a text too long to be inlined {}", "id"), items=pl.concat_list("id", "id")
    )
    b = pd.DataFrame({"id": range(rows), "text": pd.Series(a["text"].to_list(), dtype=object)})
    b["items"] = [[number, number] for number in range(rows)]
    b.loc[edits, "text"] = "edited"
    chunked = pl.concat([a[:5], a[5:5], a[5:40_000], a[40_000:]], rechunk=False)
    result = tieout.diff(chunked, b.iloc[::-1], "id")
    assert counts(result) == {"same": rows - len(edits), "changed": len(edits)}
    assert pl.DataFrame(result)["id"].cast(int).to_list() == edits


def test_a_slice_is_read_from_its_own_start() -> None:
    table = pa.table(
        {"id": range(9), "s": list("abcdefghi"), "n": [{"x": [n]} if n % 2 else None for n in range(9)]}
    )
    fresh = pa.Table.from_pylist(table.to_pylist()[3:7], table.schema)
    for part in (table.slice(3, 4), table.to_batches()[0].slice(3, 4), pl.from_arrow(table)[3:7]):
        assert counts(tieout.diff(part, fresh, "id")) == {"same": 4}


class Colour(enum.Enum):
    RED = "red"


PARIS = timezone(timedelta(hours=1))
NOON = datetime(2024, 3, 1, 12)
LONG = list(range(2000))
# A value, one that equals it, and the nearest that does not.
TRIPLES = [
    (2**53 + 1, Decimal(2**53 + 1), float(2**53)),
    (10**40, Decimal("1E+40"), 10**40 + 1),
    (0.1, Decimal("0.10"), Decimal("0.1000000000000000000000000000000000000000001")),
    (np.float32(0.1), 0.1, float(np.float32(0.1))),
    (np.uint64(2**64 - 1), 2**64 - 1, -1),
    (float("inf"), Decimal("Infinity"), float("-inf")),
    (True, np.True_, False),
    ("1.0", np.str_("1.0"), "1"),
    ("", "", None),
    (None, float("nan"), "nan"),
    (pd.NaT, pd.NA, "NaT"),
    (b"\xff\x00", memoryview(b"\xff\x00"), b"\xff"),
    (NOON.date(), datetime(2024, 3, 1), NOON),
    (NOON.replace(tzinfo=UTC), NOON.replace(hour=13, tzinfo=PARIS), NOON.replace(tzinfo=PARIS)),
    (pd.Timestamp(NOON) + pd.Timedelta(1), np.datetime64("2024-03-01T12:00:00.000000001"), NOON),
    (date(1, 1, 1), np.datetime64("0001-01"), date(1, 1, 2)),
    (time(9, 30, 0, 1), time(9, 30, 0, 1), time(9, 30)),
    (time(9, tzinfo=UTC), time(9, tzinfo=UTC), time(9, tzinfo=PARIS)),
    (pd.Timedelta(-1), np.timedelta64(-1, "ns"), timedelta(0)),
    (timedelta(days=14), np.timedelta64(2, "W"), 14),
    (UUID(int=1), UUID(int=1), UUID(int=2)),
    (Colour.RED, "red", "RED"),
    (pd.Period("2024-01", "M"), pd.Period("2024-01", "M"), pd.Period("2024-01-01", "D")),
    (pd.Interval(0, 1), pd.Interval(0, 1), pd.Interval(0, 1, "left")),
    ([1, "2"], (1.0, "2"), [1, 2]),
    (np.array(LONG), LONG, [*LONG[:1000], 0, *LONG[1001:]]),
    ({"a": 1, "b": None}, {"b": None, "a": 1}, {"a": 1}),
    ({'"': [Decimal("0.5")]}, {'"': [0.5]}, {'"': ["0.5"]}),
]


def test_each_object_keeps_its_own_value() -> None:
    values, equals, nearest = (objects(*column) for column in zip(*TRIPLES, strict=True))
    assert_same(values, equals, "id")
    assert counts(tieout.diff(values, nearest, "id")) == {"changed": len(TRIPLES)}


@pytest.mark.parametrize("triple", TRIPLES, ids=lambda triple: type(triple[0]).__name__)
def test_a_column_of_one_kind_of_object_does_too(triple: tuple) -> None:
    value, equal, nearest = map(objects, triple)
    assert_same(value, equal, "id")
    assert not tieout.diff(value, nearest, "id").is_same


def test_objects_meet_typed_columns_and_text(tmp_path: Path) -> None:
    row = {"id": 1, "d": NOON.date(), "n": Decimal("1.50"), "u": UUID(int=10), "j": {"at": NOON}, "b": True}
    frame = pd.DataFrame([row], dtype=object)
    assert_same(frame, pa.Table.from_pylist([row]), "id")
    (tmp_path / "b.csv").write_text(
        f'id,d,n,u,j,b\n1,2024-03-01,1.5,{str(row["u"]).upper()},"{{""at"": ""2024-03-01T12:00:00""}}",yes\n'
    )
    assert_same(frame, tmp_path / "b.csv", "id")


def test_an_unknown_object_is_refused_unless_it_is_left_out() -> None:
    itself: list = []
    itself.append(itself)
    for value, why in [
        (object(), "its type is object"),
        ({1}, "set"),
        (itself, "nested"),
        ("\ud800", "surrogate"),
    ]:
        frame = objects("fine", value)
        with pytest.raises(tieout.InputError, match=f"`v` holds a value that cannot be compared.*{why}"):
            tieout.diff(frame, frame, "id")
        assert_same(frame, frame, "id", exclude="v")


@pytest.mark.usefixtures("either_way")
def test_the_types_of_pandas() -> None:
    frame = pd.DataFrame(
        {
            "id": [1, 2],
            "float": [0.1, np.nan],
            "real": np.array([0.1, np.nan], dtype="float32"),
            "masked real": pd.array([0.1, None], dtype="Float32"),
            "masked": pd.array([2**62 + 1, None], dtype="Int64"),
            "flag": pd.array([True, None], dtype="boolean"),
            "text": ["x", None],
            "category": pd.Categorical(["y", None], categories=["x", "y"]),
            "coded": pd.Categorical.from_codes([0, -1], [2**62 + 1]),
            "sparse": pd.arrays.SparseArray([1.5, np.nan]),
            "instant": pd.to_datetime([datetime(2024, 3, 1, 13), None]).tz_localize("Europe/Paris"),
            "span": pd.to_timedelta([90, None], unit="s"),
            "month": pd.PeriodIndex(["2024-03", None], freq="M"),
            "bin": pd.cut([1, 9], [0, 5]),
            7: np.array([1, 2], dtype=">i4"),
        }
    )
    first = [
        1,
        0.1,
        0.1,
        0.1,
        2**62 + 1,
        True,
        "x",
        "y",
        2**62 + 1,
        1.5,
        NOON,
        timedelta(seconds=90),
        "2024-03",
        "(0, 5]",
        1,
    ]
    expected = {str(name): [value, None] for name, value in zip(frame.columns, first, strict=True)}
    assert_same(frame, pl.DataFrame(expected | {"id": [1, 2], "7": [1, 2]}), "id")


def test_nan_is_null_only_in_pandas() -> None:
    nan, null = (pl.DataFrame({"v": [1.0, value]}) for value in (float("nan"), None))
    assert not tieout.diff(nan, null).is_same
    assert_same(pd.DataFrame({"v": [1.0, np.nan]}), null)


def test_categories_are_compared_by_label() -> None:
    def coded(*labels: str) -> pd.DataFrame:
        return pd.DataFrame({"id": [1, 2], "v": pd.Categorical.from_codes([0, 1], labels)})

    assert changed(tieout.diff(coded("x", "y"), coded("y", "x"), "id")) == {"v": 2}
    for kind in (pl.Categorical, pl.Enum(["y", "x"])):
        assert_same(
            coded("x", "y"), pl.DataFrame({"id": [1, 2], "v": pl.Series(["x", "y"], dtype=kind)}), "id"
        )


@pytest.mark.usefixtures("either_way")
def test_an_index_that_is_data_is_compared() -> None:
    frame = pd.DataFrame({"id": [0, 1], "part": ["x", "y"], "v": [1, 2]})
    for indexed in (
        frame.set_index("id"),
        frame.set_index(["id", "part"]),
        frame.set_index("id", drop=False),
    ):
        assert_same(indexed, frame, "id")
    named_range = frame.drop(columns="id").rename_axis("id")
    assert changed(tieout.diff(named_range, frame.assign(id=[1, 0]), "id")) == {"part": 2, "v": 2}
    days, later = (frame.set_axis(pd.date_range(start, periods=2)) for start in ("2024-01-01", "2025-01-01"))
    assert changed(tieout.diff(days, later, "id")) == {"index": 2}
    one, other = (frame.set_axis(pd.Index(ids, name="id")) for ids in ([5, 6], [5, 7]))
    assert not tieout.diff(one, other).is_same


def test_row_numbers_are_left_out_and_the_report_says_so() -> None:
    frame = pd.DataFrame({"v": [3, 1, 2]})
    assert "index" not in str(tieout.diff(frame, frame))
    result = tieout.diff(frame, frame.sort_values("v"))
    assert result.is_same
    assert ("index-left-out", "b") in [(finding.check, finding.side) for finding in result.findings]


def test_columns_of_one_name_are_all_compared() -> None:
    a, b = (pd.DataFrame([[1, 2, last]], columns=["id", "v", "v"]) for last in (3, 4))
    assert counts(tieout.diff(a, b, "id")) == {"changed": 1}


def test_the_types_of_polars() -> None:
    def frame(number: int) -> pl.DataFrame:
        return pl.DataFrame(
            [
                pl.Series("id", [1]),
                pl.Series("object", [UUID(int=number)], dtype=pl.Object),
                pl.Series("huge", [2**100 + number], dtype=pl.Int128),
                pl.Series("array", [[1, number]], dtype=pl.Array(pl.Int8, 2)),
                pl.Series("struct", [{"x": str(number), "y": None}]),
                pl.Series("decimal", [Decimal(number) / 1000], dtype=pl.Decimal(38, 3)),
                pl.Series("time", [time(microsecond=number)]),
                pl.Series("binary", [bytes([number])]),
                pl.Series("null", [None]),
                pl.Series("nulls", [[[None] * number]]),
            ]
        )

    assert_same(frame(1), frame(1), "id")
    assert set(changed(tieout.diff(frame(1), frame(2), "id"))) == set(frame(1).columns) - {"id", "null"}


def test_empty_frames() -> None:
    full = pl.DataFrame({"id": [1]})
    for empty in (
        full.clear(),
        pd.DataFrame({"id": []}),
        full.to_arrow()[:0],
        duckdb.sql("select 1 id limit 0"),
    ):
        assert counts(tieout.diff(full, empty, "id")) == {"only_a": 1}
    for nothing in (pd.DataFrame(), pl.DataFrame(), pa.table({})):
        with pytest.raises(tieout.InputError, match="no columns"):
            tieout.diff(nothing, nothing)


def test_one_column_is_no_table() -> None:
    for column in (pd.Series([1]), pl.Series([{"x": 1}]), pa.chunked_array([[1]])):
        with pytest.raises(tieout.UsageError, match="one column"):
            tieout.diff(column, column)


def test_two_relations_of_one_connection_are_both_read_whole() -> None:
    connection = duckdb.connect()
    a, b = (connection.sql(f"select range as id from range({rows})") for rows in (30_000, 30_001))
    assert counts(tieout.diff(a, b, "id")) == {"same": 30_000, "only_b": 1}
    assert counts(tieout.diff(a, a, "id")) == {"same": 30_000}


def test_duckdb_types_that_arrow_lacks() -> None:
    def relation(offset: int) -> object:
        return duckdb.sql(
            f"""select 1 id, '09:00:00+0{offset}'::timetz "a""b", {2**127 + offset}::uhugeint n"""
        )

    assert changed(tieout.diff(relation(1), relation(2), "id")) == {'a"b': 1, "n": 1}
    assert_same(relation(1), pd.DataFrame({"n": [2**127 + 1]}, dtype=object), include="n")


def test_a_stream_that_was_read_is_not_an_empty_table() -> None:
    a, b = (pa.table({"id": [number]}).to_reader() for number in (1, 2))
    assert not tieout.diff(a, b).is_same
    with pytest.raises(tieout.InputError, match="read already"):
        tieout.diff(a, b)


@pytest.mark.parametrize("failure", [RuntimeError("the secret is 42"), KeyboardInterrupt()])
def test_a_stream_that_breaks_has_no_missing_rows(failure: BaseException) -> None:
    batch = pa.record_batch({"id": [1]})

    def batches() -> Iterator[pa.RecordBatch]:
        yield batch
        raise failure

    for show_values in (True, False):
        reader = pa.RecordBatchReader.from_batches(batch.schema, batches())
        with pytest.raises(tieout.InputError if failure.args else KeyboardInterrupt) as caught:
            tieout.diff(batch, reader, show_values=show_values)
        assert ("secret" in str(caught.value)) == (show_values and bool(failure.args))


def test_anything_with_arrows_interface_will_do() -> None:
    class Wrapper:
        def __arrow_c_stream__(self, requested_schema: object = None) -> object:
            column = pa.ExtensionArray.from_storage(pa.json_(), pa.array([json.dumps({"b": 1, "a": 2})]))
            return pa.table({"v": column}).__arrow_c_stream__()

    assert_same(Wrapper(), pl.DataFrame({"v": [{"a": 2, "b": 1}]}))


@pytest.mark.parametrize(
    "values",
    [
        (pd.Period("2024Q1", "Q-DEC"), pd.Period("2024Q1", "Q-MAR")),
        (pd.Period("2024-03-01 09:00", "h"), pd.Period("2024-03-01 09:00", "min")),
        (time(9, tzinfo=ZoneInfo("Europe/Paris")), time(9, tzinfo=ZoneInfo("Asia/Tokyo"))),
        (np.ma.array([1.0, 0.0], mask=[False, True]), np.array([1.0, 0.0])),
    ],
    ids=["quarters", "hours", "zones", "masks"],
)
def test_values_that_print_alike_differ(values: tuple[object, object]) -> None:
    a, b = (pd.DataFrame({"id": [1], "v": pd.Series([value], dtype=object)}) for value in values)
    assert changed(tieout.diff(a, b, "id")) == {"v": 1}


def test_periods_held_by_arrow_are_not_numbers(tmp_path: Path) -> None:
    frame = pd.DataFrame({"id": [1, 2], "month": pd.period_range("2024-03", periods=2, freq="M")})
    frame.to_parquet(tmp_path / "months.parquet")
    assert_same(frame, pd.read_parquet(tmp_path / "months.parquet", dtype_backend="pyarrow"), "id")
    assert_same(frame, pa.Table.from_pandas(frame), "id")


def test_an_index_left_out_of_both_sides_is_no_quiet_pass() -> None:
    with pytest.warns(UserWarning, match="index was taken for row numbers"):
        assert_same(pd.DataFrame({"v": {101: 1, 102: 2}}), pd.DataFrame({"v": {101: 2, 102: 1}}))


def test_columns_named_by_nothing_or_by_numbers() -> None:
    unnamed = pl.DataFrame({"": [1], "column_0": [2]})
    assert_same(unnamed, unnamed.to_arrow())
    assert_same(pd.DataFrame([[1, 2.0]]), pd.DataFrame([[1, 2.1]]), key=0, tolerance={1: 0.5})


def test_wide_integers_inside_lists() -> None:
    a, b = (
        pl.DataFrame({"id": [1], "v": pl.Series([[n]], dtype=pl.List(pl.Int128))}) for n in (2**70, 2**70 + 1)
    )
    assert changed(tieout.diff(a, b, "id")) == {"v": 1}


@pytest.mark.parametrize("show_values", [True, False])
def test_another_library_s_error_is_an_input_error(show_values: bool) -> None:
    for broken in (
        duckdb.sql("select x::int as x from (values ('secret')) t(x)"),
        pl.LazyFrame({"x": ["secret"]}).cast(pl.Int64),
    ):
        with pytest.raises(tieout.InputError) as caught:
            tieout.diff(broken, pl.DataFrame({"x": [1]}), show_values=show_values)
        assert ("secret" in str(caught.value)) == show_values
