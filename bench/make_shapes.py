#!/usr/bin/env python3
"""Write the inputs of shapes.py, from those of make_data.py. A file that is there already is kept.

Each takes the first orders of the TPC-H pair, so it has the same defects, and its rows are in the
same order on both sides unless its name says "shuffled".
"""

import argparse
import shutil
from pathlib import Path
from typing import NamedTuple

import duckdb

import harness
from make_data import connect
from shapes import SHAPES
from workbook import write_workbook

FILES = 1000
ROW = "l_orderkey, l_linenumber"
WIDE_KINDS = (
    "({} % 100000)::integer",
    "(({} % 10000000)::decimal(13, 0) * 0.01)::decimal(15, 2)",
    "date '2020-01-01' + ({} % 2000)::integer",
    "'code ' || ({} % 50)",
    "({} % 1000000) / 64",
)
WIDE = ", ".join(
    f"{WIDE_KINDS[n % len(WIDE_KINDS)].format(f'hash({ROW}, {n})')} as c{n}" for n in range(16, 300)
)
# 10 to 49 lines, 1.4 kB on average.
NOTE = f"""repeat('She wrote, "' || l_comment || '", and' || chr(10), (10 + hash({ROW}, 1) % 40)::integer)"""
COPIES = f"unnest(range((1 + hash({ROW}, 1) % 2)::integer))"
# Like a placeholder for "unknown": a million rows at scale 1, all through the file.
IS_HOT = f"hash({ROW}, 1) % 1000 < 334"


class Recipe(NamedTuple):
    # Of the source's orders. These are sized for DuckDB to take a few seconds at scale 1.
    share: float
    query: str = "from source"
    options: str = ""


RECIPES = {
    "plain.parquet": Recipe(1 / 2),
    "uuid.parquet": Recipe(
        1 / 2, f"select md5(concat_ws('-', {ROW}))::uuid::varchar as id, * exclude ({ROW}) from source"
    ),
    "wide.parquet": Recipe(1 / 30, f"select *, {WIDE} from source", "(row_group_size 20480)"),
    "long_text.csv": Recipe(1 / 20, f"select * replace ({NOTE} || 'so on.' as l_comment) from source"),
    "changed.parquet": Recipe(
        1 / 2, "select * replace ((l_quantity + 1)::decimal(15, 2) as l_quantity) from source"
    ),
    "duplicates.parquet": Recipe(
        1 / 3, f"select * exclude (nth) from (select *, {COPIES} as nth from source)"
    ),
    "hot_key.parquet": Recipe(
        1 / 2,
        f"""select * replace (if({IS_HOT}, 0, l_orderkey) as l_orderkey,
                              if({IS_HOT}, 0, l_linenumber) as l_linenumber) from source""",
    ),
    "one_group.parquet": Recipe(1 / 2, options="(row_group_size 1000000000)"),
    "parts": Recipe(1 / 2),
    "plain.csv.gz": Recipe(1 / 3),
    "plain.jsonl": Recipe(1 / 6, options="(format json)"),
    "sheet.xlsx": Recipe(1 / 12),
    "sheet.parquet": Recipe(1 / 12),
    "plain.csv": Recipe(1 / 3),
    "day_first.csv": Recipe(1 / 3, options="(dateformat '%d/%m/%Y')"),
}


def write_parts(db: duckdb.DuckDBPyConnection, folder: Path, last_order: int) -> None:
    """Each file holds a range of orders, as a daily export would."""
    folder.mkdir()
    db.execute("create or replace table held as from shaped")
    step = -(-last_order // FILES)
    for n in range(FILES):
        orders = f"l_orderkey between {n * step + 1} and {(n + 1) * step}"
        db.execute(f"copy (from held where {orders}) to '{folder}/{n:04}.parquet'")
    db.execute("drop table held")


def make(db: duckdb.DuckDBPyConnection, data: Path, path: Path) -> None:
    side = next(side for side in ("b_shuffled", "b", "a") if path.name.startswith(f"{side}_"))
    recipe = RECIPES[path.name.removeprefix(f"{side}_")]
    [(orders,)] = db.execute(f"select max(l_orderkey) from '{data}/a.parquet'").fetchall()
    last_order = round(orders * recipe.share)
    db.execute(
        f"create or replace view source as from '{data}/{side}.parquet' where l_orderkey <= {last_order}"
    )
    db.execute(f"create or replace view shaped as {recipe.query}")
    if path.suffix == ".xlsx":
        rows = db.execute("from shaped")
        write_workbook(path, [column[0] for column in rows.description], iter(rows.fetchone, None))
    elif path.suffix:
        db.execute(f"copy shaped to '{path}' {recipe.options}")
    else:
        write_parts(db, path, last_order)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that make_data.py wrote")
    parser.add_argument("out", type=Path, help="the folder to write")
    given = harness.parse_with_names(parser, SHAPES)
    # A file is moved out of here once it is whole.
    unfinished = given.out / "unfinished"
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    with connect(unfinished) as db:
        for shape in (SHAPES[name] for name in given.names):
            for pattern in (shape.a, shape.b, *(shape.stand_ins or ())):
                name = Path(pattern).parts[0]
                if not (given.out / name).exists():
                    make(db, given.data, unfinished / name)
                    (unfinished / name).rename(given.out / name)
    shutil.rmtree(unfinished)


if __name__ == "__main__":
    main()
