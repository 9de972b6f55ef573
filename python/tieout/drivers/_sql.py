"""The `sql` driver. SQLAlchemy connects, lists and quotes; the values are its DB-API package's own."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

from tieout._errors import ConnectError, UsageError
from tieout.drivers.base import Connection, Driver

# A server's defaults may round floats as it prints them, and show instants in a zone that it does not name.
_SESSION_SETTINGS = {
    "postgresql": "SET extra_float_digits = 3",
    "mysql": "SET time_zone = '+00:00'",
    "mariadb": "SET time_zone = '+00:00'",
}


def _as_text(json: str | bytes) -> str:
    return json if isinstance(json, str) else bytes(json).decode()


class Sql(Driver):
    """any database that has a SQLAlchemy dialect"""

    def __init__(self, connection: Connection) -> None:
        self._sqlalchemy = sqlalchemy = import_module("sqlalchemy")
        options = {name: value for name, value in connection.options.items() if name != "connect_timeout"}
        dialect = options.pop("dialect", "sql")
        url = sqlalchemy.URL.create(
            dialect,
            connection.user,
            connection.password,
            connection.host,
            connection.port,
            connection.database,
            options,
        )
        engine_name, file = url.get_backend_name(), connection.database or ""
        # Connecting would create it.
        if engine_name == "sqlite" and "uri" not in options and not os.path.isfile(file):
            raise ConnectError(f"there is no SQLite file `{file}`")
        # Decoded, JSON would lose digits, and its null and its strings would pass for SQL's.
        settings = {"json_deserializer": _as_text} if engine_name == "postgresql" else {}
        try:
            engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.pool.NullPool, **settings)
        except sqlalchemy.exc.NoSuchModuleError:
            raise UsageError(
                f"SQLAlchemy has no dialect `{dialect}`; install its package, and write sql+DIALECT://"
            ) from None
        try:
            self._session = engine.connect()
        except sqlalchemy.exc.DBAPIError as error:
            raise ConnectError(str(error.orig).strip()) from None
        if setting := _SESSION_SETTINGS.get(engine.dialect.name):
            self._execute(setting)
            self._session.commit()
        self._dialect, self._inspector = engine.dialect, sqlalchemy.inspect(self._session)
        # Each table that was listed, by the statement that selects all of it.
        self._listed: dict[str, tuple[str | None, str]] = {}

    def schemas(self) -> list[str]:
        with self._plain_errors(), suppress(NotImplementedError):
            return [self._stored(name) for name in self._inspector.get_schema_names()]
        return []

    def default_schema(self) -> str | None:
        name = self._inspector.default_schema_name
        return self._stored(name) if name else None

    def tables(self, schema: str | None) -> list[str]:
        names = []
        for kind in ("table", "view", "materialized_view"):
            with self._plain_errors(), suppress(NotImplementedError):
                names += getattr(self._inspector, f"get_{kind}_names")(self._normal(schema))
        prefix = f"{self.quote(schema)}." if schema else ""
        for name in names:
            self._listed[f"SELECT * FROM {prefix}{self.quote(self._stored(name))}"] = (
                self._normal(schema),
                name,
            )
        return [self._stored(name) for name in names]

    def quote(self, name: str) -> str:
        quote = self._dialect.identifier_preparer.quote_identifier
        quoted: str = quote(name)
        # It doubles each % for packages that take parameters so, and these statements have none.
        return quoted.replace("%%", "%") if "%%" in quote("%") else quoted

    def columns(self, select: str) -> list[tuple[str, type]]:
        types = self._declared_types(select)
        with self._plain_errors(), self._execute(f"SELECT * FROM ({select}) described WHERE 1 = 0") as result:
            return [(name, types.get(name, object)) for name, *_ in result.cursor.description]

    def _declared_types(self, select: str) -> dict[str, type]:
        """Only a table has them. They are a help, so a dialect that cannot tell is no error."""
        types = {}
        for start, (schema, table) in self._listed.items():
            if select == start or select.startswith(f"{start} WHERE "):
                with suppress(Exception), self._plain_errors():
                    for column in self._inspector.get_columns(table, schema):
                        with suppress(NotImplementedError):
                            types[self._stored(column["name"])] = column["type"].python_type
        return types

    def rows(self, select: str) -> Iterator[Sequence[Any]]:
        with self._plain_errors(), self._execute(select, stream_results=True) as result:
            while rows := result.fetchmany(1024):
                yield from rows

    def close(self) -> None:
        self._session.close()

    def _execute(self, select: str, **options: bool) -> Any:
        return self._session.exec_driver_sql(select, execution_options={"no_parameters": True, **options})

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        """The database's own words, without the statement. Some engines need a rollback after any error."""
        try:
            yield
        except self._sqlalchemy.exc.DBAPIError as error:
            if error.connection_invalidated:
                raise ConnectError(str(error.orig).strip()) from None
            self._session.rollback()
            raise error.orig from None

    def _stored(self, name: str) -> str:
        """SQLAlchemy shows in lower case the names that an engine keeps in upper case."""
        return str(self._dialect.denormalize_name(name) if self._dialect.requires_name_normalize else name)

    def _normal(self, name: str | None) -> str | None:
        return self._dialect.normalize_name(name) if name and self._dialect.requires_name_normalize else name
