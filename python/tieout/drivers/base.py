"""The class behind every backend that is written in Python."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from tieout import _native
from tieout._errors import UsageError
from tieout.drivers._link import Link

__all__ = ["Connection", "Driver"]


@dataclass(frozen=True)
class Connection:
    """Where a database is and how to log in, from its URL or from a config file."""

    host: str | None = None
    port: int | None = None
    database: str | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    schema: str | None = None
    options: dict[str, str] = field(default_factory=dict, repr=False)


class Driver(ABC):
    """An open connection that only reads. A subclass that sets `name` is registered as it is defined.

    tieout resolves names, guards the user's SQL and writes each `SELECT`; a driver runs it. Each instance
    is made, used and closed on one thread of its own. Only `cancel` is called from another.
    """

    name: ClassVar[str]
    """The scheme of its URLs, and the `driver` of a connection in a config file."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "name" in vars(cls):
            _register(cls.name, cls)

    def __init__(self, connection: Connection) -> None:
        """Connects."""
        self.connection = connection

    @abstractmethod
    def tables(self, schema: str | None) -> Iterable[str]:
        """The tables and views of a schema. It is None if the engine has no schemas."""

    @abstractmethod
    def columns(self, select: str) -> Iterable[str | Sequence[Any]]:
        """The columns of a `SELECT`, without its rows: each a name, or a name and a type such as `Decimal`.

        A DB-API cursor's `description` will do.
        """

    @abstractmethod
    def rows(self, select: str) -> Iterable[Sequence[Any]]:
        """The rows of a `SELECT`, each a sequence of values. A result that is cut short must raise."""

    def schemas(self) -> Iterable[str]:
        """The schemas of this database; none if the engine has no schemas."""
        return ()

    def default_schema(self) -> str | None:
        """Where to look for a table that names no schema."""
        return None

    def primary_key(self, schema: str | None, table: str) -> Iterable[str]:
        """The columns of a table's primary key, in order, and only if the engine enforces it."""
        return ()

    def quote(self, name: str) -> str:
        """A name as an identifier."""
        return '"' + name.replace('"', '""') + '"'

    def begin(self) -> bool:
        """Starts a read-only transaction in which every statement sees the same data. False if it cannot."""
        return False

    def cancel(self) -> None:
        """Stops the statement that is running."""
        return None

    def close(self) -> None:
        """Ends the connection, without committing."""
        return None


def _register(name: str, driver: type[Driver], aliases: Sequence[str] = ()) -> None:
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_-]+", name):
        raise UsageError(
            f"`{name}` cannot be a URL's scheme\n  help: use two or more letters, digits, - and _"
        )
    if name.lower() == "sql" and driver.__module__ != "tieout.drivers._sql":
        raise UsageError("`sql` is a built-in driver\n  help: give yours another name")
    about = (driver.__doc__ or "").strip().partition("\n")[0].rstrip(".") or "a driver written in Python"
    _native.register_driver(name.lower(), aliases, about, lambda *parts: Link(driver, Connection(*parts)))
