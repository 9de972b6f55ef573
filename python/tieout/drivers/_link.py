"""Stands between the native module and a user's driver.

tieout calls from many threads, while libraries such as sqlite3 allow only one. So each driver has its own.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from itertools import islice
from queue import SimpleQueue
from threading import Thread
from typing import TYPE_CHECKING, Any, TypeVar

from tieout._errors import ConnectError, UsageError

if TYPE_CHECKING:
    from tieout.drivers.base import Connection, Driver

T = TypeVar("T")
Batch = list[tuple[Any, ...]]

_BATCH_ROWS = 1024
_SECONDS_TO_CLOSE = 1.0


class Link:
    def __init__(self, driver: type[Driver], connection: Connection) -> None:
        self._jobs: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._replies: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()
        self._reading: Generator[Batch, None, None] | None = None
        # A daemon, since a driver that waits on a silent server must not keep the program alive.
        self._thread = Thread(target=self._serve, name="tieout-driver", daemon=True)
        self._thread.start()
        try:
            self._driver = self._call(lambda: driver(connection))
        except BaseException:
            self._jobs.put(None)
            raise

    def _serve(self) -> None:
        for job in iter(self._jobs.get, None):
            try:
                self._replies.put((job(), None))
            except BaseException as error:
                self._replies.put((None, error))

    def _call(self, job: Callable[[], T]) -> T:
        self._jobs.put(job)
        reply: tuple[T, BaseException | None] = self._replies.get()
        if reply[1] is not None:
            raise reply[1]
        return reply[0]

    def begin(self) -> bool:
        return self._call(self._driver.begin)

    def schemas(self) -> list[str]:
        return self._call(lambda: _names(self._driver.schemas()))

    def default_schema(self) -> str | None:
        return self._call(self._driver.default_schema)

    def tables(self, schema: str | None) -> list[str]:
        return self._call(lambda: _names(self._driver.tables(schema)))

    def primary_key(self, schema: str | None, table: str) -> list[str]:
        return self._call(lambda: _names(self._driver.primary_key(schema, table)))

    def quote(self, name: str) -> str:
        return self._call(lambda: self._driver.quote(name))

    def columns(self, select: str) -> list[tuple[str, str]]:
        return self._call(lambda: [_described(column) for column in self._driver.columns(select)])

    def rows(self, select: str, width: int, names: list[str]) -> Iterator[Batch]:
        self._call(self._stop_reading)
        self._reading = reading = _batches(self._driver, select, width, names)
        while batch := self._call(lambda: next(reading, None)):
            yield batch

    def _stop_reading(self) -> None:
        if self._reading is not None:
            self._reading.close()

    def cancel(self) -> None:
        """Whoever waits is let go at once, whether or not the driver can stop. Only `close` follows."""
        self._replies.put((None, ConnectError("the statement was cancelled")))
        with suppress(Exception):
            self._driver.cancel()

    def close(self) -> None:
        for job in (self._stop_reading, self._driver.close, None):
            self._jobs.put(job)
        self._thread.join(_SECONDS_TO_CLOSE)


def _names(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _described(column: str | Sequence[Any]) -> tuple[str, str]:
    if isinstance(column, str):
        return column, "any"
    return column[0], column[1].__name__ if len(column) > 1 and isinstance(column[1], type) else "any"


def _batches(driver: Driver, select: str, width: int, names: list[str]) -> Generator[Batch, None, None]:
    result = driver.rows(select)
    if hasattr(result, "__arrow_c_stream__"):
        raise UsageError("the driver's rows() gave a table, and must give its rows")
    # Each is copied as it comes, since a driver may use one list for all.
    rows = (_checked(row, width) for row in result)
    batch = list(islice(rows, _BATCH_ROWS))
    if batch and all(all(isinstance(cell, str) for cell in row) and list(row) == names for row in batch):
        # To some engines "name" is a text, and any two tables would look alike.
        raise UsageError(
            "every row holds the columns' own names, so the driver's quote() does not fit the engine"
        )
    while batch:
        yield batch
        batch = list(islice(rows, _BATCH_ROWS))


def _checked(row: Sequence[Any], width: int) -> tuple[Any, ...]:
    # Going through a mapping would give its keys, which are the same in every row.
    if type(row) is not tuple and isinstance(row, Mapping | Set | str | bytes):
        raise UsageError(f"the driver's rows() gave a {type(row).__name__}, and must give tuples or lists")
    cells = tuple(row)
    if len(cells) != width:
        raise UsageError(f"the driver's rows() gave a row of {len(cells)} values, for a SELECT of {width}")
    return cells
