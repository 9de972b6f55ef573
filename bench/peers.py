#!/usr/bin/env python3
"""Do one diff the way a peer does it, and print its counts as JSON.

usage: peers.py duckdb|duckdb-repeats|duckdb-no-key|polars|diffly|datacompy|floor A B KEY[,KEY]

`duckdb` and `polars` are the full outer join that an expert writes by hand.
`duckdb-repeats` first sets aside the rows whose key repeats, and compares those as multisets.
`duckdb-no-key` compares all rows as multisets. Both go by the values, not by a hash of them.
`floor` compares nothing: Polars only decodes and types every value of both inputs.
"""

import json
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import duckdb
    import polars


def views(a: str, b: str) -> "duckdb.DuckDBPyConnection":
    import duckdb

    db = duckdb.connect()
    db.execute("set enable_progress_bar = false")
    for side, path in {"a": a, "b": b}.items():
        source = f"from '{path}'"
        if path.endswith((".csv", ".csv.gz")):
            # Spelled out, or every use of the view would detect the dialect and the types again.
            [(source,)] = db.execute(f"select prompt from sniff_csv('{path}')").fetchall()
        db.execute(f"create view {side} as {source}")
    return db


def join(db: "duckdb.DuckDBPyConnection", keys: list[str], a: str = "a", b: str = "b") -> dict[str, Any]:
    columns = [c for c in db.table("a").columns if c not in keys]
    both = f"a.{keys[0]} is not null and b.{keys[0]} is not null"
    differs = [f"a.{c} is distinct from b.{c}" for c in columns]
    [(only_a, only_b, changed, *cells)] = db.execute(f"""
        select count_if(b.{keys[0]} is null), count_if(a.{keys[0]} is null),
               count_if({both} and ({" or ".join(differs)})),
               {", ".join(f"count_if({both} and {d})" for d in differs)}
        from {a} a full join {b} b on {" and ".join(f"a.{k} = b.{k}" for k in keys)}""").fetchall()
    return counts(only_a, only_b, changed, dict(zip(columns, cells, strict=True)))


def multisets(db: "duckdb.DuckDBPyConnection", a: str = "a", b: str = "b") -> list[int]:
    """The rows of a and of b, then those of each without an equal. One pass, where EXCEPT ALL takes two."""
    [totals] = db.execute(f"""
        select sum(in_a), sum(in_b), sum(greatest(in_a - in_b, 0)), sum(greatest(in_b - in_a, 0))
        from (select * exclude (is_a), count(is_a) as in_a, count(*) - count(is_a) as in_b
              from (select *, true as is_a from {a} union all select *, null from {b})
              group by all)""").fetchall()
    return [int(total or 0) for total in totals]


def with_duckdb(a: str, b: str, keys: list[str]) -> dict[str, Any]:
    return join(views(a, b), keys)


def with_duckdb_repeats(a: str, b: str, keys: list[str]) -> dict[str, Any]:
    db, key = views(a, b), ", ".join(keys)
    repeats = (f"select {key} from {side} group by all having count(*) > 1" for side in "ab")
    db.execute(f"create table repeats as {' union '.join(repeats)}")
    single, repeated = (
        [f"(from {side} {kind} join repeats using ({key}))" for side in "ab"] for kind in ("anti", "semi")
    )
    totals = multisets(db, *repeated)
    return join(db, keys, *single) | {"duplicate": totals[:2], "unmatched": totals[2:]}


def with_duckdb_no_key(a: str, b: str, keys: list[str]) -> dict[str, Any]:
    _, _, only_a, only_b = multisets(views(a, b))
    return counts(only_a, only_b, 0, {})


def scan(a: str, b: str) -> list["polars.LazyFrame"]:
    """Two lazy Polars frames; a CSV beside a Parquet file takes that file's types."""
    import polars as pl

    schema = next((pl.read_parquet_schema(p) for p in (a, b) if p.endswith(".parquet")), None)
    return [pl.scan_parquet(p) if p.endswith(".parquet") else pl.scan_csv(p, schema=schema) for p in (a, b)]


def with_polars(a: str, b: str, keys: list[str]) -> dict[str, Any]:
    import polars as pl

    left, right = scan(a, b)
    columns = [c for c in left.collect_schema() if c not in keys]
    in_a, in_b = pl.col(keys[0]).is_not_null(), pl.col(f"{keys[0]}_right").is_not_null()
    differs = {c: in_a & in_b & pl.col(c).ne_missing(pl.col(f"{c}_right")) for c in columns}
    only_a, only_b, changed, *cells = (
        left.join(right, on=keys, how="full")
        .select(
            only_a=(~in_b).sum(),
            only_b=(~in_a).sum(),
            changed=pl.any_horizontal(differs.values()).sum(),
            **{c: d.sum() for c, d in differs.items()},
        )
        .collect(engine="streaming")
        .row(0)
    )
    return counts(only_a, only_b, changed, dict(zip(columns, cells, strict=True)))


def with_diffly(a: str, b: str, keys: list[str]) -> dict[str, Any]:
    left, right = (frame.collect() for frame in scan(a, b))
    return diffly_counts(left, right, keys)


def diffly_counts(left: "polars.DataFrame", right: "polars.DataFrame", keys: list[str]) -> dict[str, Any]:
    import diffly

    result = diffly.compare_frames(left, right, primary_key=keys, abs_tol=0, rel_tol=0)
    joined = result.num_rows_joined()
    cells = {c: round(joined * (1 - same)) for c, same in result.fraction_same().items()}
    return counts(
        result.num_rows_left_only(),
        result.num_rows_right_only(),
        result.num_rows_joined_unequal(),
        cells,
    )


def with_datacompy(a: str, b: str, keys: list[str]) -> dict[str, Any]:
    import datacompy

    left, right = (frame.collect() for frame in scan(a, b))
    result = datacompy.PolarsCompare(left, right, join_columns=keys)
    return counts(
        len(result.df1_unq_rows),
        len(result.df2_unq_rows),
        len(result.intersect_rows) - result.count_matching_rows(),
        {s["column"]: s["unequal_cnt"] for s in result.column_stats},
    )


def floor(a: str, b: str, keys: list[str]) -> dict[str, Any]:
    rows = [0, 0]
    for side, frame in enumerate(scan(a, b)):
        for batch in frame.collect_batches():
            rows[side] += len(batch)
    return {"rows_a": rows[0], "rows_b": rows[1]}


def counts(only_a: int, only_b: int, changed: int, cells: dict[str, Any]) -> dict[str, Any]:
    return {
        "only_a": int(only_a),
        "only_b": int(only_b),
        "changed": int(changed),
        "columns": {c: int(n) for c, n in cells.items() if n},
    }


PEERS = {
    "duckdb": with_duckdb,
    "duckdb-repeats": with_duckdb_repeats,
    "duckdb-no-key": with_duckdb_no_key,
    "polars": with_polars,
    "diffly": with_diffly,
    "datacompy": with_datacompy,
    "floor": floor,
}

if __name__ == "__main__":
    peer, a, b, keys = sys.argv[1:]
    print(json.dumps(PEERS[peer](a, b, keys.split(","))))
