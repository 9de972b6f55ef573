"""The `sql` driver, on real engines through their SQLAlchemy dialects, against tieout's own drivers."""

import os
import sqlite3
import uuid
from collections.abc import Iterator
from pathlib import Path

import pytest
import sqlalchemy
from support import TIEOUT, changed, counts, finish

import tieout
from tieout import Source
from tieout.testing import assert_same

# Each type, a value, and the nearest other.
KINDS = {
    "numeric(38, 20)": ("1.00000000000000000001", "1.00000000000000000002"),
    "bigint": ("9007199254740993", "9007199254740992"),
    "double precision": ("0.1", "0.10000000000000002"),
    "varchar(9)": ("'007'", "'7'"),
    "date": ("'2024-03-01'", "'2024-03-02'"),
    "timestamp(6) null": ("'2024-03-01 09:30:00.000001'", "'2024-03-01 09:30:00'"),
    "time(6)": ("'09:30:00.5'", "'09:30:00'"),
    "boolean": ("true", "false"),
}
ENGINES = {"POSTGRES": ("postgresql+psycopg", "postgres"), "MYSQL": ("mysql+pymysql", "")}


@pytest.fixture(scope="module", params=ENGINES)
def urls(request: pytest.FixtureRequest) -> Iterator[tuple[str, str]]:
    """A new database: through SQLAlchemy, and through the built-in driver."""
    (dialect, home), name = ENGINES[request.param], f"sql_{uuid.uuid4().hex}"
    server = f"{dialect}://{os.environ[f'TIEOUT_TEST_{request.param}'].partition('://')[2]}"

    def execute(database: str, *statements: str) -> None:
        options = {"isolation_level": "AUTOCOMMIT", "poolclass": sqlalchemy.NullPool}
        with sqlalchemy.create_engine(f"{server}/{database}", **options).connect() as session:
            for statement in statements:
                session.execute(sqlalchemy.text(statement))

    odd = '"100% Odd"' if home else "`100% Odd`"
    columns = ", ".join(f"c{number} {kind}" for number, kind in enumerate(KINDS))
    execute(home, f"create database {name}")
    for table, values in zip(("old", "new"), zip(*KINDS.values(), strict=True), strict=True):
        execute(
            name,
            f"create table {table} (id int, {odd} text, {columns})",
            f"insert into {table} values (1, '5%', {', '.join(values)}), (2, ''{', null' * len(KINDS)})",
        )
    yield f"sql+{server}/{name}", f"{server}/{name}"
    execute(home, f"drop database {name}{' with (force)' if home else ''}")


def test_every_type_is_read_exactly(urls: tuple[str, str]) -> None:
    through_sqlalchemy, built_in = urls
    same = tieout.diff(through_sqlalchemy, built_in, "id", table="old")
    assert counts(same) == {"same": 2}, str(same)
    assert same.to_dict()["a"]["name"].startswith("sql://") and "sesame" not in str(same.to_dict())
    for other in urls:
        result = tieout.diff(Source(through_sqlalchemy, table="old"), Source(other, table="new"), "id")
        assert changed(result) == {f"c{number}": 1 for number in range(len(KINDS))}


def test_queries_and_filters_keep_their_percent_signs(urls: tuple[str, str]) -> None:
    sides = [Source(url, query="select * from old", where="c3 like '0%' and ':x' <> ''") for url in urls]
    assert counts(tieout.diff(*sides, "id")) == {"same": 1}


def test_errors_are_the_databases_own(urls: tuple[str, str]) -> None:
    with pytest.raises(tieout.InputError, match="absent") as caught:
        tieout.diff(*urls[:1] * 2, table="old", where="absent = 1")
    assert "sqlalche.me" not in str(caught.value)
    with pytest.raises(tieout.ConnectError) as caught:
        tieout.diff(urls[0].replace("sesame", "hunter2"), urls[1], table="old")
    assert "hunter2" not in str(caught.value)
    with pytest.raises(tieout.UsageError, match="no dialect `nothing`"):
        tieout.diff("sql+nothing://", urls[1], table="old")


def test_an_installed_dialect_needs_no_prefix(tmp_path: Path) -> None:
    with sqlite3.connect(path := tmp_path / "shop.db") as database:
        database.executescript("create table t (id int, v text); insert into t values (1, 'x');")
    assert_same(f"sql+sqlite:///{path}", path, table="t")

    (info := tmp_path / "dialect-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: dialect\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[sqlalchemy.dialects]\nrare = sqlalchemy.dialects.sqlite:dialect\n"
    )
    (tmp_path / "tieout.yml").write_text(
        f"connections:\n  source: {{driver: sql, url: 'rare:///{path}'}}\n"
        "  target: {driver: sqlite, path: shop.db}\n"
        "discovery: [{}]\nqualitative: {enabled: true}\n"
    )
    code, output, errors = finish(TIEOUT, "run", cwd=tmp_path, PYTHONPATH=str(tmp_path))
    assert (code, errors) == (0, "") and "1/1 pairs passed" in output


def test_a_missing_sqlite_file_is_not_created(tmp_path: Path) -> None:
    url = f"sql+sqlite:///{tmp_path}/typo.db"
    with pytest.raises(tieout.ConnectError, match="no SQLite file"):
        tieout.diff(url, url, table="t")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "values",
    [
        ("to_jsonb('[1]'::text)", "'[1]'::jsonb"),
        ("'null'::jsonb", "null::jsonb"),
        ("'[0.10000000000000000001]'::jsonb", "'[0.1]'::jsonb"),
    ],
)
def test_json_is_not_decoded_on_the_way(values: tuple[str, str]) -> None:
    url = f"sql+postgresql+psycopg://{os.environ['TIEOUT_TEST_POSTGRES'].partition('://')[2]}/postgres"
    a, b = (Source(url, query=f"select 1 as id, {value} as j") for value in values)
    assert changed(tieout.diff(a, b, "id")) == {"j": 1}
    assert_same(a, a, "id")
