"""`tieout.diff`. Its keywords are the flags of the command."""

from collections.abc import Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Literal, TypeAlias, TypeVar

from tieout import _native, _values
from tieout._result import DiffResult
from tieout._source import Data, Names, Path, Source, key_of, limits_of, listed, open_side

Gap: TypeAlias = float | Decimal | timedelta | str
T = TypeVar("T")


def diff(
    a: Data | Source,
    b: Data | Source,
    key: Names | None = None,
    *,
    table: str | None = None,
    where: str | None = None,
    map: Mapping[str, str] | None = None,
    include: Names | None = None,
    exclude: Names | None = None,
    tolerance: Gap | Mapping[str, Gap] | None = None,
    decimal_places: int | Mapping[str, int] | None = None,
    ignore_case: bool = False,
    null_equals_empty: bool = False,
    null_values: Names | None = None,
    number: Names | None = None,
    text: Names | None = None,
    trim: bool = True,
    samples: int = 3,
    show_values: bool = True,
    keep_rows: bool = True,
    strategy: Literal["auto", "stream", "join", "checksum"] = "auto",
    memory_limit: int | str | None = None,
    threads: int | None = None,
    temp_dir: Path | None = None,
) -> DiffResult:
    """Says which rows and cells of `b` differ from those of `a`, and why.

    Args:
        a: The reference: a path, a URL, a data frame, an Arrow stream, or a `Source` of any of these.
        b: The dataset to check against it.
        key: The column or columns that identify a row, or "auto". Without one, whole rows are compared.
        table: A database's table, for each side whose `Source` names none.
        where: An SQL condition that rows must meet, likewise.
        map: Columns that were renamed, from the name in a to the name in b.
        include: Compare only these columns and the key.
        exclude: Leave these columns out.
        tolerance: A gap such as 0.01, "1%" or "5ms", for every fitting column or by column.
        decimal_places: Round numbers, half to even, before comparing; in every column or by column.
        ignore_case: Compare text without regard to case.
        null_equals_empty: Treat NULL and the empty string as one value.
        null_values: Words that stand for NULL, such as "NA".
        number: Read these columns as numbers, so that 007 is 7.
        text: Never read these columns as numbers or dates.
        trim: Ignore outer spaces, tabs and line breaks.
        samples: Examples of each kind of difference in the report.
        show_values: False keeps cell values out of the report and out of errors.
        keep_rows: Keep every differing row, for the result's Arrow stream.
        strategy: Where the work is done between databases.
        memory_limit: Spill to disk past this: bytes, or a size such as "512MiB".
        threads: Worker threads; by default one per core.
        temp_dir: Where to spill.

    Raises:
        tieout.Error: If it could not tell. A difference is never an exception.
    """
    # pytest would show the arguments, and a URL may hold a password.
    __tracebackhide__ = True
    rules = {
        "key": key_of(key),
        "map": [(str(a), str(b)) for a, b in (map or {}).items()],
        "include": listed(include),
        "exclude": listed(exclude),
        "tolerance": [(column, _spelled(gap)) for column, gap in _by_column(tolerance)],
        "decimal_places": _by_column(decimal_places),
        "ignore_case": ignore_case,
        "null_equals_empty": null_equals_empty,
        "null_values": listed(null_values),
        "number": listed(number),
        "text": listed(text),
        "trim": trim,
        "samples": samples,
        "show_values": show_values,
    }
    limits = limits_of(memory_limit, threads, temp_dir)
    side_a = open_side(a, limits, show_values, table=table, where=where)
    side_b = open_side(b, limits, show_values, table=table, where=where)
    return DiffResult(_native.diff(side_a, side_b, rules, strategy, limits, keep_rows))


def _by_column(setting: T | Mapping[str, T] | None) -> list[tuple[str, T]]:
    if setting is None:
        return []
    if isinstance(setting, Mapping):
        return [(str(column), value) for column, value in setting.items()]
    return [("*", setting)]


def _spelled(gap: object) -> str:
    return f"{_values.nanoseconds(gap)}ns" if isinstance(gap, timedelta) else str(gap)
