"""Real dbt runs the schema.yml that `compare --report dbt` writes: on a, and then on b."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

VENDOR = Path(__file__).resolve().parents[2] / "examples" / "vendor"

PROJECT = """
name: trial
profile: trial
flags:
  send_anonymous_usage_stats: false
  version_check: false
"""

PROFILE = """
trial:
  target: local
  outputs:
    local:
      type: duckdb
      path: ":memory:"
      config_options:
        autoinstall_known_extensions: false
"""

# Each is misread by YAML, Jinja, dbt or SQL unless it is escaped.
ODD_VALUES = [
    "O'Brien",
    'say "hi"',
    "C:\\new\\",
    "\\'); select 1; --",
    "{{ 1 + 1 }}",
    "{% endraw %}",
    "{# note",
    "ref('other')",
    "two\nlines",
    "cr\r\nlf\ttab",
    "größe 🙂\u2028\u0085",
    "",
]
YAML_WORDS = ["no", "null", "~", "1:30", "007", "2024-01-31", "a: b # c", '"x"', "}} %}", "x\u2028y"]
ODD_NAMES = [
    "order",
    "user",
    "no",
    "2nd",
    "unit price",
    "unit_price",
    'say "hi"',
    "it's",
    "back\\slash",
    "{{ 1 + 1 }}",
    "{% if",
    "a.b: #c",
    "two\nlines",
    "größe",
    "var(x)",
]


class Project:
    """A dbt project that holds tieout's schema.yml, and one model that reads a file."""

    def __init__(self, folder: Path, a: Path, b: Path, key: str):
        self.folder = folder / "project"
        self.model = self.folder / "models" / f"{a.stem}.sql"
        flags = ["--key", key, "--report", "dbt", "--output-dir", self.model.parent]
        subprocess.run([os.environ["TIEOUT"], "compare", a, b, *flags], check=True)
        (self.folder / "dbt_project.yml").write_text(PROJECT)
        (self.folder / "profiles.yml").write_text(PROFILE)

    def run(self, data: Path) -> dict[tuple[str, str], str]:
        """The status of each test, by its kind and column."""
        dbt = shutil.which("dbt", path=Path(sys.executable).parent) or shutil.which("dbt")
        assert dbt, "dbt is missing: pip install -r tests/slow/requirements.txt"
        self.model.write_text(f"select * from '{data}'")
        environment = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}
        target = self.folder / "target"
        (target / "run_results.json").unlink(missing_ok=True)
        # With --warn-error, deprecated syntax or a model that is not found fails too.
        done = subprocess.run(
            [dbt, "build", "--warn-error", "--profiles-dir", "."],
            cwd=self.folder,
            env=environment | {"DO_NOT_TRACK": "1"},
            check=False,
        )
        assert done.returncode in (0, 1)
        nodes = json.loads((target / "manifest.json").read_bytes())["nodes"]
        statuses = {}
        for result in json.loads((target / "run_results.json").read_bytes())["results"]:
            node = nodes[result["unique_id"]]
            if node["resource_type"] == "test":
                column = node["column_name"] or "(key)"
                if column.startswith('"'):
                    column = column[1:-1].replace('""', '"')
                statuses[node["test_metadata"]["name"], column] = result["status"]
        return statuses


def check(folder: Path, a: Path, b: Path, key: str) -> tuple[set, dict]:
    """All the tests, which must pass on a, and the status of those that do not pass on b."""
    project = Project(folder, a, b, key)
    on_a = project.run(a)
    assert set(on_a.values()) == {"pass"}, on_a
    return set(on_a), {test: status for test, status in project.run(b).items() if status != "pass"}


def write(path: Path, columns: dict[str, list]) -> Path:
    names = ['"' + name.replace('"', '""') + '"' for name in columns]
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        selected = ", ".join(f"unnest(?) as {name}" for name in names)
        database.execute(f"create table t as select {selected}", list(columns.values()))
        database.execute(f"copy t to '{path}'")
    return path


def cycle(values: list, rows: int = 400) -> list:
    return [values[row % len(values)] for row in range(rows)]


def test_the_vendor_example(tmp_path):
    (a,), (b,) = VENDOR.glob("*.parquet"), VENDOR.glob("*.csv")
    tests, failed = check(tmp_path, a, b, "customer_id")
    assert {("unique", "customer_id"), ("not_null", "customer_id")} <= tests
    assert failed == {("not_null", "revenue"): "fail"}


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_each_fault_of_b_fails_its_own_test(tmp_path, suffix):
    a = {
        "number": list(range(400)),
        "invoiceId": [f"INV-{row}" for row in range(400)],
        "store_id": cycle([1, 2, 3]),
        "amount": [row + 0.5 for row in range(400)],
        "name": [f"name {row}" for row in range(400)],
        "tier": cycle(["gold", "silver", None]),
        "dropped": list(range(400)),
    }
    b = {name: list(values) for name, values in a.items() if name != "dropped"}
    b["number"][1], b["invoiceId"][3], b["name"][5], b["tier"][6] = 0, "INV-2", None, "Gold"
    b["added"] = cycle(["x"])
    files = write(tmp_path / f"jan.{suffix}", a), write(tmp_path / f"feb.{suffix}", b)
    tests, failed = check(tmp_path, *files, "number")
    assert tests == {("not_null", name) for name in a if name != "tier"} | {
        ("unique", "number"),
        ("unique", "invoiceId"),
        ("accepted_values", "tier"),
    }
    assert failed == {
        ("unique", "number"): "fail",
        ("unique", "invoiceId"): "fail",
        ("not_null", "name"): "fail",
        ("accepted_values", "tier"): "fail",
        ("not_null", "dropped"): "error",
    }


def test_a_key_that_repeats_in_a_is_not_called_unique(tmp_path):
    a = write(tmp_path / "jan.csv", {"id": [1, 2, 2], "note": ["x", None, "y"]})
    assert check(tmp_path, a, a, "id") == ({("not_null", "id")}, {})


def test_a_composite_key_is_unique_as_a_whole(tmp_path):
    # The first two keys are one text if their parts are simply joined.
    a = {"order": ["a:b", "a", "a", "b"], "{{ line }}": ["c", "b:c", "c", "c"], "n": [1, 1, 1, 1]}
    b = a | {"order": ["a:b", "a", "a", "a"]}
    files = write(tmp_path / "lines-2024.parquet", a), write(tmp_path / "feb.parquet", b)
    _, failed = check(tmp_path, *files, "order,{{ line }},n")
    assert failed == {("unique", "(key)"): "fail"}


def test_names_and_values_stay_text(tmp_path):
    a = {"id": list(range(400)), "odd": cycle(ODD_VALUES), "words": cycle(YAML_WORDS)}
    a |= {name: list(range(400)) for name in ODD_NAMES}
    b = a | {name: [None, *range(1, 400)] for name in ODD_NAMES}
    # What `{{ 1 + 1 }}` and `no` become if they are obeyed.
    b |= {"odd": ["2", *a["odd"][1:]], "words": ["False", *a["words"][1:]]}
    _, failed = check(tmp_path, write(tmp_path / "jan.parquet", a), write(tmp_path / "feb.parquet", b), "id")
    expected = [("accepted_values", "odd"), ("accepted_values", "words")]
    assert failed == dict.fromkeys(expected + [("not_null", name) for name in ODD_NAMES], "fail")
