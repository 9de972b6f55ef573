"""A random table, and a copy with one defect in it. `TIEOUT_TEST_SEED=N` gives other data."""

import math
import os
import random
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

Row = dict[str, Any]

# A column, and the slightest change to its value.
EDITS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "the last digit of an integer": ("account", lambda account: account + 1),
    "the last digit of a decimal": ("amount", lambda amount: amount + Decimal("0.0001")),
    "the last bit of a float": ("weight", lambda weight: math.nextafter(weight, math.inf)),
    "a letter's case": ("name", str.capitalize),
    "a leading zero": ("code", lambda code: code[1:]),
    "a day": ("due", lambda due: due + timedelta(days=1)),
    "a microsecond": ("seen", lambda seen: seen + timedelta(microseconds=1)),
    "a boolean": ("paid", lambda paid: not paid),
    "a value that became NULL": ("amount", lambda _: None),
    "a NULL that became empty": ("note", lambda _: ""),
}
LOSSES = {"the first row lost": 0, "a lost row": None, "the last row lost": -1}
DEFECTS = ["nothing", *EDITS, *LOSSES, "an extra row", "a repeated row"]


@dataclass
class Case:
    a: list[Row]
    b: list[Row]
    rows: dict[str, int]
    cells: list[tuple[str, list[str]]]

    def check(self, report: dict[str, Any]) -> None:
        """Holds the JSON of a diff by `id` to the defect."""
        assert {kind: count for kind, count in report["rows"].items() if count} == self.rows
        assert [(cell["column"], cell["key"]) for cell in report["samples"]["changed"]] == self.cells
        assert report["verdict"] == ("same" if self.rows == {"same": len(self.a)} else "different")


def plant(defect: str, count: int) -> Case:
    seed = os.environ.get("TIEOUT_TEST_SEED", "1")
    # A test's output is shown if it fails.
    print(f"TIEOUT_TEST_SEED={seed}")
    chance = random.Random(f"{seed} {defect}")
    a = [_row(number, chance) for number in range(count)]
    b, at, cells = list(a), chance.randrange(count), []
    if defect in EDITS:
        column, edit = EDITS[defect]
        at -= at % 2
        b[at] = a[at] | {column: edit(a[at][column])}
        rows, cells = {"same": count - 1, "changed": 1}, [(column, [str(at)])]
    elif defect in LOSSES:
        del b[at if LOSSES[defect] is None else LOSSES[defect]]
        rows = {"same": count - 1, "only_a": 1}
    elif defect == "an extra row":
        b.insert(at, a[at] | {"id": count})
        rows = {"same": count, "only_b": 1}
    elif defect == "a repeated row":
        b.insert(at, a[at])
        rows = {"same": count - 1, "duplicate_a": 1, "duplicate_b": 2}
    else:
        assert defect == "nothing"
        rows = {"same": count}
    if chance.random() < 0.5:
        chance.shuffle(b)
    return Case(a, b, rows, cells)


def _row(number: int, chance: random.Random) -> Row:
    """An even row has no note."""
    return {
        "id": number,
        "account": chance.randrange(1 << 60, 1 << 62),
        "amount": Decimal(chance.randrange(10**12)).scaleb(-4),
        "weight": chance.uniform(1e8, 1e9),
        "name": f"café {chance.choice(['東京', 'a,b', '😀', 'plain'])}",
        "note": chance.choice(["", "null", "two\nlines"]) if number % 2 else None,
        "code": f"00{chance.randrange(1, 1000)}",
        "due": date(1971, 1, 1) + timedelta(days=chance.randrange(24_000)),
        "seen": datetime(1971, 1, 1) + timedelta(microseconds=chance.randrange(2 * 10**15)),
        "paid": chance.random() < 0.5,
    }
