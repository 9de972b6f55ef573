"""One side of a comparison, and the resources of a run."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from os import PathLike
from typing import Any, Protocol, TypeAlias

from tieout import _frames, _native
from tieout._errors import Error, InputError, UsageError
from tieout.drivers import _plugins


class ArrowStream(Protocol):
    """A table that has Arrow's PyCapsule interface."""

    @property
    def __arrow_c_stream__(self) -> Any: ...


class LazyFrame(Protocol):
    """Polars' own."""

    def collect_schema(self) -> Any: ...


class PandasFrame(Protocol):
    """Not every version of pandas, or of its stubs, has Arrow's interface."""

    @property
    def iloc(self) -> Any: ...


Path: TypeAlias = str | PathLike[str]
Data: TypeAlias = Path | ArrowStream | LazyFrame | PandasFrame
Names: TypeAlias = str | Iterable[str]


@dataclass(frozen=True, eq=False)
class Source:
    """A dataset, and how to read it. Whatever is left unset is detected.

    The keywords are the per-dataset flags of `tieout diff`. In a `query`, a file or a frame is the table `t`.
    """

    # A URL may hold a password.
    data: Data = field(repr=False)
    _: KW_ONLY
    table: str | None = None
    query: str | None = None
    where: str | None = None
    format: str | None = None
    delimiter: str | None = None
    quotes: bool = True
    encoding: str | None = None
    header: bool = True
    header_line: int | None = None
    skip_footer: int = 0
    sheet: str | int | None = None
    date_format: str | None = None
    decimal_comma: bool | None = None
    time_zone: str | None = None

    def __post_init__(self) -> None:
        if self.delimiter is not None and len(self.delimiter) != 1:
            raise UsageError("the delimiter is not one character")
        if not isinstance(self.header, bool) or (self.header_line is not None and self.header_line < 1):
            raise UsageError("`header` is True or False, and `header_line` counts from 1")


def open_side(
    given: Data | Source, limits: Mapping[str, object], show_values: bool, **defaults: Any
) -> _native.Side:
    """`defaults` are fields for a `Source` that has not set them."""
    __tracebackhide__ = True
    source = given if isinstance(given, Source) else Source(given)
    source = replace(
        source, **{name: value for name, value in defaults.items() if getattr(source, name) is None}
    )
    source = replace(source, sheet=None if source.sheet is None else str(source.sheet))
    if isinstance(source.data, str | PathLike):
        _plugins.load()
        return _native.Side.at(source.data, source)
    try:
        parts = _frames.take_apart(source.data)
        if isinstance(parts, _frames.Frame):
            return _native.Side.frame(*parts, source)
        return _native.Side.stream(*parts, limits, show_values, source)
    except (Error, MemoryError):
        raise
    except Exception as error:
        # DuckDB meets Ctrl-C itself while it starts a query.
        if (
            isinstance(error.__cause__ or error.__context__, KeyboardInterrupt)
            or str(error) == "Query interrupted"
        ):
            raise KeyboardInterrupt from None
        cause = f"the rows of a {type(source.data).__name__} cannot be read"
        if show_values:
            raise InputError(f"{cause}: {error}") from error
        raise InputError(f"{cause}: {type(error).__name__}") from None


def limits_of(
    memory_limit: int | str | None, threads: int | None = None, temp_dir: Path | None = None
) -> Mapping[str, object]:
    size = f"{memory_limit}B" if isinstance(memory_limit, int) else memory_limit
    return {"memory_limit": size, "threads": threads, "temp_dir": temp_dir}


def listed(names: Names | None) -> list[str]:
    """One string is one name, commas and all. pandas also names columns by numbers."""
    if names is None:
        return []
    return [str(name) for name in ([names] if isinstance(names, str | int) else names)]


def key_of(key: Names | None) -> str | list[str] | None:
    return key if key is None or isinstance(key, str) else listed(key)
