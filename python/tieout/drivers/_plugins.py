"""What other installed packages add: drivers, SQLAlchemy's dialects, and the libraries of the extras."""

import logging
import os
from importlib.util import find_spec
from pathlib import Path
from threading import RLock

from tieout.drivers._sql import Sql
from tieout.drivers.base import Driver, _register

# Without this, Snowflake's library asks each cloud's metadata address where it runs.
NO_PLATFORM_DETECTION = "SNOWFLAKE_DISABLE_PLATFORM_DETECTION"

_lock = RLock()
_is_loaded = False


def load() -> None:
    """Does its work once, before anything may connect."""
    global _is_loaded
    with _lock:
        if not _is_loaded:
            _is_loaded = True
            os.environ.setdefault(NO_PLATFORM_DETECTION, "true")
            _register_installed()


def _register_installed() -> None:
    # Slow to import, and a diff of two frames does without it.
    from importlib.metadata import entry_points

    installed = entry_points()
    dialects = {entry.name.partition(".")[0] for entry in installed.select(group="sqlalchemy.dialects")}
    _register("sql", Sql, aliases=sorted(dialects))
    for entry in installed.select(group="tieout.drivers"):
        try:
            found = entry.load()
            # An entry that names a module has registered its drivers by now.
            if entry.attr and not (isinstance(found, type) and issubclass(found, Driver)):
                raise TypeError(f"{entry.value} is not a subclass of tieout.drivers.base.Driver")
            if entry.attr:
                _register(entry.name, found)
        except Exception as error:
            logging.getLogger("tieout").warning("the driver `%s` cannot be loaded: %r", entry.name, error)


def has_sqlalchemy() -> bool:
    return find_spec("sqlalchemy") is not None


def find_library(name: str) -> Path | None:
    """`libNAME.so` in its wheel, which is not imported. DuckDB's library is its Python module."""
    spec = find_spec("_duckdb" if name == "duckdb" else name) if name.isidentifier() else None
    if spec is None or spec.origin is None:
        return None
    if name == "duckdb":
        return Path(spec.origin)
    beside = (Path(spec.origin).with_name(file) for file in (f"lib{name}.so", f"{name}.dll"))
    return next((path for path in beside if path.is_file()), None)
