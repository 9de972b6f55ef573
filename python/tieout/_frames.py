"""Takes apart the tables of pandas, Polars, PyArrow and DuckDB. None of them is imported before its user has.

Arrow carries the columns that it holds exactly. The others cross as Python objects.
"""

import re
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any, NamedTuple

from tieout._errors import UsageError

# DuckDB's Arrow export drops the zone of the first, and makes bytes of the others.
_INEXACT_IN_DUCKDB = re.compile(r"(^|[ (])(TIME WITH TIME ZONE|BIT|BIGNUM|VARINT|UHUGEINT)($|[,)\[])")
_UNREADABLE_IN_POLARS = re.compile(r"^(Object|Null)$|(^|[ (])U?Int128($|[,)}])")
# Their Arrow forms are bare numbers.
_PANDAS_EXTENSIONS = ("pandas.period", "pandas.interval")


class Frame(NamedTuple):
    """Rows that are in memory."""

    name: str
    arrow: object | None
    objects: list[tuple[int, str, list[object]]]
    notes: list[tuple[str, str]]


class Stream(NamedTuple):
    """Rows that are made as they are read."""

    name: str
    arrow: object
    may_be_empty: bool


def take_apart(data: Any) -> Frame | Stream:
    if _is(data, "pandas", "DataFrame"):
        return _of_pandas(data)
    if _is(data, "polars", "LazyFrame"):
        return _of_polars(data.collect())._replace(name="Polars LazyFrame")
    if _is(data, "polars", "DataFrame"):
        return _of_polars(data)
    name = type(data).__name__
    if _is(data, "pyarrow", "Table") or _is(data, "pyarrow", "RecordBatch"):
        return _of_pyarrow(data)
    if _is(data, "duckdb", "DuckDBPyRelation"):
        return Stream("DuckDB relation", _of_duckdb(data), may_be_empty=True)
    if name in ("Series", "ChunkedArray"):
        raise UsageError(f"a {name} is one column, not a table\n  help: put it in a data frame")
    if not hasattr(data, "__arrow_c_stream__"):
        raise UsageError(
            f"a {name} cannot be compared\n"
            "  help: pass a path, a URL, a data frame, or anything else that has __arrow_c_stream__"
        )
    # What has a length holds its rows, and is not used up by reading.
    return Stream(name, data, may_be_empty=hasattr(data, "__len__"))


def _is(data: object, package: str, name: str) -> bool:
    return isinstance(data, getattr(sys.modules.get(package), name, ()))


def _of_pyarrow(table: Any) -> Frame:
    objects = [
        (position, field.name, _as_objects(table.column(position).to_pandas()))
        for position, field in enumerate(table.schema)
        if _is_pandas_extension(field.type)
    ]
    plain = [position for position, field in enumerate(table.schema) if not _is_pandas_extension(field.type)]
    arrow = (table.select(plain) if plain else None) if objects else table
    return Frame(f"PyArrow {type(table).__name__}", arrow, objects, [])


def _is_pandas_extension(arrow_type: object) -> bool:
    return getattr(arrow_type, "extension_name", None) in _PANDAS_EXTENSIONS


def _of_polars(frame: Any) -> Frame:
    plain, objects = [], []
    for position, column in enumerate(frame.get_columns()):
        if _UNREADABLE_IN_POLARS.search(str(column.dtype)):
            objects.append((position, column.name, column.to_list()))
        else:
            plain.append(column.cast(_without_null(column.dtype)) if column.dtype.is_nested() else column)
    # A new frame, since exporting may rearrange the chunks of the user's.
    arrow = sys.modules["polars"].DataFrame({column.name: column for column in plain}) if plain else None
    return Frame("Polars DataFrame", arrow, objects, [])


def _without_null(dtype: Any) -> Any:
    """Polars exports its type of nothing but NULLs with a buffer that Arrow does not allow."""
    polars = sys.modules["polars"]
    if isinstance(dtype, polars.List):
        return polars.List(_without_null(dtype.inner))
    if isinstance(dtype, polars.Array):
        return polars.Array(_without_null(dtype.inner), dtype.size)
    if isinstance(dtype, polars.Struct):
        return polars.Struct({field.name: _without_null(field.dtype) for field in dtype.fields})
    return polars.Boolean if dtype == polars.Null else dtype


def _of_duckdb(relation: Any) -> object:
    """A new relation, since before DuckDB 2 one that was fetched from goes on where it stopped."""
    columns = []
    for number, (name, kind) in enumerate(zip(relation.columns, relation.types, strict=True), 1):
        cast = "::VARCHAR" if _INEXACT_IN_DUCKDB.search(str(kind)) else ""
        quoted = name.replace('"', '""')
        columns.append(f'#{number}{cast} AS "{quoted}"')
    return relation.project(", ".join(columns))


def _of_pandas(frame: Any) -> Frame:
    try:
        pyarrow = import_module("pyarrow")
    except ImportError:
        pyarrow = None
    names, arrays, objects, notes = [], [], [], []
    for position, (name, column) in enumerate([*_index_columns(frame), *frame.items()]):
        if pyarrow and _is_pandas_extension(getattr(column.dtype, "pyarrow_dtype", None)):
            column = pyarrow.array(column).to_pandas()
        array = _as_arrow(column, pyarrow)
        if array is None:
            objects.append((position, str(name), _as_objects(column)))
        else:
            names.append(str(name))
            arrays.append(array)
    if _is_row_numbers(frame.index) and not frame.index.equals(sys.modules["pandas"].RangeIndex(len(frame))):
        notes.append(("index-left-out", "its index was taken for row numbers; name it to have it compared"))
    table = pyarrow.Table.from_arrays(arrays, names) if pyarrow and arrays else None
    return Frame("pandas DataFrame", table, objects, notes)


def _is_row_numbers(index: Any) -> bool:
    """Filtering and sorting leave such an index behind. An empty one may be of any type."""
    return index.nlevels == 1 and index.name is None and (index.dtype.kind in "iu" or len(index) == 0)


def _index_columns(frame: Any) -> Iterator[tuple[object, Any]]:
    """Named as by `reset_index()`."""
    index = frame.index
    if _is_row_numbers(index):
        return
    for level, name in enumerate(index.names):
        column = sys.modules["pandas"].Series(index.get_level_values(level))
        if name is None:
            yield ("index" if index.nlevels == 1 else f"level_{level}"), column
        # `set_index(drop=False)` leaves a copy.
        elif not any(
            own == name and column.equals(twin.reset_index(drop=True)) for own, twin in frame.items()
        ):
            yield name, column


def _as_arrow(column: Any, pyarrow: Any) -> object | None:
    if pyarrow is None or not _fits_arrow(column.dtype):
        return None
    try:
        array: object = pyarrow.array(column, from_pandas=True)
    except (pyarrow.ArrowException, TypeError, ValueError):
        return None
    return array


def _fits_arrow(dtype: Any) -> bool:
    """Not objects, which PyArrow would force into one type, nor periods, which it would make bare numbers."""
    pandas = sys.modules["pandas"]
    if isinstance(dtype, pandas.CategoricalDtype):
        return _fits_arrow(dtype.categories.dtype)
    return dtype.kind in "biufmM" or isinstance(dtype, pandas.StringDtype | pandas.ArrowDtype)


def _as_objects(column: Any) -> list[object]:
    pandas = sys.modules["pandas"]
    if isinstance(column.dtype, pandas.CategoricalDtype):
        # Beside a missing value, `tolist` would make floats of integers. The code of a missing one is -1.
        labels = [*_as_objects(pandas.Series(column.cat.categories)), None]
        return [labels[code] for code in column.cat.codes.tolist()]
    # `tolist` would widen a float, and so give it digits that it never had.
    is_odd_float = column.dtype.kind == "f" and getattr(column.dtype, "itemsize", None) != 8
    values = column.array if is_odd_float else column.tolist()
    return [None if missing else value for value, missing in zip(values, column.isna().tolist(), strict=True)]
