"""Real Spark, with two executor processes, must give the kernel's answers."""

import csv
import json
import os
import signal
import ssl
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import duckdb
import pytest
from spark_support import TOKEN, Spark, benchmark, binary, checks, parquet, refusal, relay, report

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from planted import DEFECTS, plant  # noqa: E402


@pytest.fixture(scope="module")
def spark() -> Iterator[Spark]:
    # For work on these tests: a server that `scripts/spark serve` started, with the same token.
    if port := os.environ.get("TIEOUT_TEST_SPARK_PORT"):
        yield Spark(int(port))
        return
    with benchmark.server(f"spark.connect.authenticate.token={TOKEN}") as started:
        yield Spark(started)


# A type in a, one in b, and values. Each value of a meets each of b, and NULL.
TEXTS = ["", " ", "a", " a\t\r\n", "A", "a\u00a0", "N", "~N", "NA", "é", "É", "😀", "a|b", "it's \\ ${x}"]
MOMENTS = [
    "0001-01-01",
    "1582-10-10",
    "1969-12-31 23:59:59.999999",
    "2024-02-29",
    "2024-02-29 00:00:00.000001",
]
FLOATS = [
    "0",
    "-0.0",
    "0.1",
    "0.11",
    "0.30000000000000004",
    "0.3",
    "1e23",
    "12345678.5",
    "nan",
    "inf",
    "-inf",
]
MATRIX = [
    ("TINYINT", "BIGINT", ["-128", "0", "127"]),
    ("BIGINT", "BIGINT", ["-9223372036854775808", "9223372036854775807", "9007199254740993", "-999"]),
    ("UBIGINT", "DECIMAL(38,0)", ["0", "18446744073709551615", "18446744073709551614"]),
    ("DECIMAL(38,0)", "DECIMAL(38,0)", ["9" * 38, "-" + "9" * 38, "9" * 37 + "8"]),
    ("DECIMAL(38,37)", "DECIMAL(10,2)", ["0", "1.004", "1", "1.01", "1.005", "1.015", "0." + "0" * 36 + "1"]),
    ("DOUBLE", "DOUBLE", [*FLOATS, "5e-324", "1.7976931348623157e308"]),
    ("FLOAT", "DOUBLE", FLOATS),
    ("DOUBLE", "DECIMAL(20,4)", ["0", "0.1", "0.11", "1.00001", "12345678.5", "9007199254740993"]),
    ("BOOLEAN", "INTEGER", ["0", "1"]),
    ("VARCHAR", "VARCHAR", TEXTS),
    ("VARCHAR", "INTEGER", ["7", " 7", "007", "7.0", "1e1", "10", "-999"]),
    ("BLOB", "BLOB", ["", "\\x00", "a", " a", "\\xFF"]),
    ("DATE", "TIMESTAMP", [*MOMENTS, "9999-12-31"]),
    ("TIMESTAMP", "TIMESTAMPTZ", [*MOMENTS, "9999-12-31 23:59:59.999999", "2024-02-29 00:00:00.005"]),
    ("INTEGER[]", "BIGINT[]", ["[]", "[1, 2]", "[2, 1]", "[NULL]"]),
    ("STRUCT(x DOUBLE, y VARCHAR)", "STRUCT(x DOUBLE, y VARCHAR)", ["{x: 1, y: a}", "{x: 1, y: NULL}"]),
    ("MAP(VARCHAR, INTEGER)", "MAP(VARCHAR, INTEGER)", ["{a=1, b=2}", "{b=2, a=1}", "{a=1}", "{a=NULL}"]),
]


def quoted(value: str | None) -> str:
    return "NULL" if value is None else "'" + value.replace("'", "''") + "'"


@pytest.fixture(scope="module")
def matrix(tmp_path_factory: pytest.TempPathFactory) -> list[Path]:
    """A row holds one pair of values, so that no column's doubt hides what SQL makes of another."""
    folder = tmp_path_factory.mktemp("matrix")
    pairs = [
        (column, (x, y))
        for column, (_, _, values) in enumerate(MATRIX)
        for x in [*values, None]
        for y in [*values, None]
    ]

    def write(side: int) -> Path:
        rows = ", ".join(f"({n}, {column}, {quoted(pair[side])})" for n, (column, pair) in enumerate(pairs))
        cells = [f"CAST(if(c = {at}, v, NULL) AS {types[side]}) AS c{at}" for at, types in enumerate(MATRIX)]
        select = f"SELECT id, {', '.join(cells)} FROM (VALUES {rows}) t (id, c, v)"
        return parquet(folder / f"{side}.parquet", select)

    return [write(0), write(1)]


@pytest.mark.parametrize(
    "flags",
    [
        "--key id",
        "--key id --tolerance *=0.01 --tolerance *=5ms --ignore-case --null-equals-empty --null-value NA",
        "--key id --tolerance *=10% --decimal-places c4=2 --no-trim --null-value=-999",
    ],
)
def test_the_type_matrix(spark: Spark, matrix: list[Path], flags: str) -> None:
    answer = spark.agrees(*matrix, *flags.split())
    assert all(column["changed"] > 0 for column in answer["columns"][1:])
    [judged] = [finding["message"] for finding in answer["findings"] if finding["check"] == "judged-here"]
    assert int(judged.split()[0].replace(",", "")) < answer["a"]["rows"] / 2


def test_the_type_matrix_without_a_key(spark: Spark, matrix: list[Path]) -> None:
    spark.agrees(*matrix, "--include", "c1,c5,c9,c11,c16")


SHARED = """(-5, 'neg', 'x', 'y', 1.00), (9000000000, 'sparse', 'x', 'y', 1), (1, 'Key', 'x', 'y', 1),
    (1, 'key', 'p', 'q', 2),
    (2, 'twice', 'x', 'y', 1), (2, 'twice', 'x', 'y', 1), (NULL, 'no id', 'x', 'y', 1),
    (3, NULL, 'x', 'y', 1)"""
AWKWARD = [
    """(4, 'swap', 'one', 'y', 1), (5, 'swap', 'two', 'y', 1), (6, 'bar', 'a|', 'b', 1), (7, 'n', 'N', '', 1),
    (8, 'places', 'x', 'y', 1.004), (9, '😀', '𝄞', 'y', 1), (10, ' padded ', 'x ', 'y', 1),
    (11, 'gone', 'x', 'y', 1),
    (12, 'doubled', 'x', 'y', 1), (13, 'both', 'x', 'y', 1), (13, 'both', 'z', 'y', 1),
    (NULL, NULL, 'a|', 'b', 1),
    (14, 'lost', 'x', 'y', 1), (14, 'lost', 'x', 'y', 1)""",
    """(4, 'swap', 'two', 'y', 1), (5, 'swap', 'one', 'y', 1), (6, 'bar', 'a', '|b', 1),
    (7, 'n', NULL, NULL, 1),
    (8, 'places', 'x', 'y', 1.00), (9, '😀', '𝄢', 'y', 1), (10, 'padded', 'x', 'y', 1),
    (15, 'new', 'x', 'y', 1),
    (12, 'doubled', 'x', 'y', 1), (12, 'doubled', 'x', 'y', 1), (13, 'both', 'x ', 'y', 1),
    (13, 'both', 'w', 'y', 1),
    (NULL, NULL, 'a', '|b', 1)""",
]


def awkward(folder: Path, side: int, where: str = "true") -> Path:
    rows = f"(VALUES {SHARED}, {AWKWARD[side]}) t (id, code, x, y, amount)"
    select = f"SELECT * REPLACE (amount::DECIMAL(9, 3) AS amount) FROM {rows} WHERE {where}"
    return parquet(folder / f"{side}-{where}.parquet", select)


@pytest.mark.parametrize("key", ["--key id,code", "--key code --ignore-case --where id<>9", ""])
def test_awkward_keys_and_values(spark: Spark, tmp_path: Path, key: str) -> None:
    sides = awkward(tmp_path, 0), awkward(tmp_path, 1)
    ours, theirs = (report("diff", *sides, *key.split(), *more) for more in (["--spark", spark.url], []))
    assert ours["strategy"] == "join" and "judged-here" not in checks(ours)
    assert benchmark.counts(ours) == benchmark.counts(theirs)
    assert ours["row_causes"] == theirs["row_causes"]


@pytest.mark.parametrize("defect", DEFECTS)
def test_a_planted_defect(spark: Spark, tmp_path: Path, defect: str) -> None:
    types = """id: BIGINT, account: BIGINT, amount: 'DECIMAL(18,4)', weight: DOUBLE, name: TEXT, note: TEXT,
        code: TEXT, due: DATE, seen: TIMESTAMP, paid: BOOLEAN"""

    def write(name: str, rows: list[dict]) -> Path:
        (tmp_path / name).write_text(json.dumps(rows, default=str))
        select = f"FROM read_json('{tmp_path / name}', columns = {{{types}}})"
        return parquet(tmp_path / f"{name}.parquet", select)

    case = plant(defect, 200)
    answer = report("diff", write("a", case.a), write("b", case.b), "--key", "id", "--spark", spark.url)
    assert answer["strategy"] == "join", answer["findings"]
    case.check(answer)


def test_empty_sides(spark: Spark, tmp_path: Path) -> None:
    empty = awkward(tmp_path, 0, "false")
    assert spark.agrees(empty, awkward(tmp_path, 1), "--key", "id")["verdict"] == "different"
    assert spark.agrees(empty, empty, "--key", "id")["verdict"] == "same"


def test_three_hundred_columns(spark: Spark, tmp_path: Path) -> None:
    def side(step: int) -> Path:
        cells = [
            f"(n + (n = {at})::INT * {step})::{'VARCHAR' if at % 9 else 'INT'} AS c{at}" for at in range(299)
        ]
        return parquet(
            tmp_path / f"{step}.parquet", f"SELECT n AS id, {', '.join(cells)} FROM range(400) t (n)"
        )

    assert spark.agrees(side(0), side(1), "--key", "id")["rows"]["changed"] == 299


def test_what_sql_cannot_pair_or_count_is_said(spark: Spark, tmp_path: Path) -> None:
    a = parquet(tmp_path / "a.parquet", "FROM (VALUES ('ß', 'x'), ('ß', 'x ')) t (id, v)")
    b = parquet(tmp_path / "b.parquet", "FROM (VALUES ('SS', 'x'), ('SS', 'x')) t (id, v)")
    folded = report("diff", a, b, "--key", "id", "--ignore-case", "--spark", spark.url)
    assert (folded["verdict"], folded["strategy"]) == ("same", "stream")
    assert "strategy-fallback" in checks(folded)
    varied = report("diff", a, b, "--include", "v", "--spark", spark.url)
    assert (varied["rows"]["same"], varied["columns"][0]["forgiven"]) == (2, None)


@pytest.fixture(scope="module")
def large(tmp_path_factory: pytest.TempPathFactory) -> list[Path]:
    """Every row is changed, and b stopped early."""
    folder = tmp_path_factory.mktemp("large")
    select = """SELECT n AS id, {amount}::DECIMAL(12, 3) AS amount,
        ['EU', 'US', '{region}'][n % 3 + 1] AS region,
        nullif('note ' || n // 2, 'note 7') AS note,
        TIMESTAMP '2024-01-01' + to_milliseconds(n * 60050) AS placed
        FROM range({rows}) t (n)"""
    a = select.format(amount="(n / 100 + 0.004)", region="APAC", rows=130_000)
    b = select.format(amount="(n / 100)", region="=ASIA", rows=125_000)
    return [parquet(folder / "a.parquet", a), parquet(folder / "b.parquet", b)]


def measured_apart(command: list) -> list:
    """A child's peak memory starts from its parent's, and pytest's is large."""
    script = "import json, sys, harness; print(json.dumps(harness.measure(sys.argv[1:])))"
    folder = Path(benchmark.__file__).parent
    return json.loads(subprocess.check_output([sys.executable, "-B", "-c", script, *command], cwd=folder))


def test_many_differences_stay_in_the_cluster(spark: Spark, large: list[Path], tmp_path: Path) -> None:
    here, there = tmp_path / "here.csv", tmp_path / "there.csv"
    command = [binary(), "diff", *large, "--key", "id", "--json", "--output"]
    expected = benchmark.measure([*command, here]).report
    _, _, memory, answer = measured_apart([*command, there, "--spark", spark.url])
    assert benchmark.counts(answer) == benchmark.counts(expected)
    assert memory < benchmark.MEMORY_MIB
    assert "causes-from-sample" in checks(answer)
    for ours, theirs in zip(answer["columns"], expected["columns"], strict=True):
        assert sum(cause["cells"] for cause in ours["causes"]) == ours["changed"]
        assert [cause["kind"] for cause in ours["causes"]] == [cause["kind"] for cause in theirs["causes"]]
        assert all(cause["estimated"] and "estimated from" in cause["detail"] for cause in ours["causes"])
    assert [(cause["kind"], cause["rows"]) for cause in answer["row_causes"]] == [("range", 5000)]

    def rows(files: list[Path]) -> list[str]:
        return sorted(str(row) for file in files for row in csv.DictReader(file.open(newline="")))

    assert rows(list(there.glob("*.csv"))) == rows([here])
    assert "the output exists" in refusal("diff", *large, "--output", there, "--spark", spark.url)


def test_compare_profiles_in_the_cluster(spark: Spark, large: list[Path], tmp_path: Path) -> None:
    as_text = tmp_path / "b.csv"
    duckdb.execute(f"COPY (FROM '{large[1]}') TO '{as_text}'")
    command = ["compare", large[0], as_text, "--layers", "schema,statistical"]
    ours, theirs = report(*command, "--spark", spark.url), report(*command)
    assert ours["engine"] == "spark"
    found = [
        [(anomaly["check"], anomaly["column"]) for anomaly in side["anomalies"]] for side in (ours, theirs)
    ]
    assert found[0] == found[1] != []
    for our, their in zip(ours["columns"], theirs["columns"], strict=True):
        for side in "ab":
            assert our[side]["approximate"] == their[side]["approximate"]
            for name in our[side].keys() - our[side]["approximate"]:
                expected = their[side][name]
                assert our[side][name] == (pytest.approx(expected) if type(expected) is float else expected)
            assert our[side]["distinct"] == pytest.approx(their[side]["distinct"], rel=0.05)


def test_csv_means_what_it_means_here(spark: Spark, tmp_path: Path) -> None:
    values = [
        "",
        '""',
        " ",
        "7",
        "7.0",
        "007",
        "7.50",
        "7.5",
        "1e+1",
        "10",
        "-0",
        "0",
        "NULL",
        "x",
        '"x"',
        ' "x" ',
    ]
    values += ['"a;b"', '"say ""hi"""', 'say "hi"', '"Big" Joe', "\\N", "#", "😀"]
    values += ["2024-02-29", "2024-02-29T00:00:00Z", "2024-02-29 01:00:00+01:00", "2023-02-29"]
    pairs = [(x, y) for x in values for y in values]
    for side, (name, ending) in enumerate([("a", "\n"), ("b", "\r\n")]):
        for part in (0, 1):
            lines = [f"{n}{'.0' * side};{pair[side]}" for n, pair in enumerate(pairs) if n % 2 == part]
            file = tmp_path / name / f"part=0{part}" / "rows.csv"
            file.parent.mkdir(parents=True)
            file.write_bytes(("\ufeff" * side + ending.join(["id;v", *lines, "", ""])).encode())
    sides = tmp_path / "a", tmp_path / "b"
    ours, theirs = (report("diff", *sides, "--key", "id", *more) for more in (["--spark", spark.url], []))
    assert ours["strategy"] == "join" and "skipped-blank" in checks(ours)
    assert (ours["rows"], ours["columns"]) == (theirs["rows"], theirs["columns"])


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (b"1,2,3", "1 line cannot be read as a row of 2 fields"),
        (b'1,"two\nlines"', "2 lines cannot be read"),
        (b"1,caf\xe9", "not all UTF-8"),
    ],
)
def test_csv_that_the_cluster_would_misread_is_refused(
    spark: Spark, tmp_path: Path, last: bytes, message: str
) -> None:
    file = tmp_path / "a.csv"
    file.write_bytes(b"id,v\n" + b"1,2\n" * 2000 + last + b"\n")
    assert message in refusal("diff", file, file, "--spark", spark.url)


def test_files_that_spark_would_skip_are_refused(spark: Spark, tmp_path: Path) -> None:
    for folder in ("day=1", "late"):
        (tmp_path / folder).mkdir()
        parquet(tmp_path / folder / "rows.parquet", "SELECT 1 AS id")
    refusal("diff", tmp_path, tmp_path, "--spark", spark.url)
    assert "finds no file" in refusal("diff", tmp_path / "no.csv", tmp_path / "no.csv", "--spark", spark.url)


@pytest.mark.parametrize("log", ["_delta_log", ".hoodie"])
def test_the_folder_of_a_versioned_table_is_refused(spark: Spark, tmp_path: Path, log: str) -> None:
    parquet(tmp_path / "rows.parquet", "SELECT 1 AS id")
    assert report("diff", tmp_path, tmp_path / "rows.parquet", "--spark", spark.url)["verdict"] == "same"
    (tmp_path / log).mkdir()
    (tmp_path / log / "0.json").write_text("{}")
    assert "a Delta or Hudi table" in refusal("diff", tmp_path, tmp_path, "--spark", spark.url)


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_a_file_s_own_column_comes_before_its_folder_s(spark: Spark, tmp_path: Path, kind: str) -> None:
    for side in "ab":
        file = tmp_path / side / "region=eu" / f"rows.{kind}"
        file.parent.mkdir(parents=True)
        if kind == "csv":
            file.write_text(f"id,region\n1,eu-{side}\n")
        else:
            parquet(file, f"SELECT 1 AS id, 'eu-{side}' AS region")
    answer = report("diff", tmp_path / "a", tmp_path / "b", "--key", "id", "--spark", spark.url)
    assert [(cell["a"], cell["b"]) for cell in answer["samples"]["changed"]] == [("eu-a", "eu-b")]


def test_tables_and_suites(spark: Spark, tmp_path: Path) -> None:
    schema = f"shop{os.getpid()}"
    spark.sql(
        f"CREATE SCHEMA {schema}",
        f"""CREATE TABLE {schema}.orders USING parquet AS SELECT id,
            CAST(id / 4 AS DECIMAL(9, 2)) AS `net ``amount`,
            ('Name' || id) COLLATE UTF8_LCASE AS name FROM range(50)""",
    )
    extract = tmp_path / "extracts" / "orders.csv"
    extract.parent.mkdir()
    names = {7: "NAME7"}
    extract.write_text(
        "id,net `amount,name\n" + "".join(f"{n},{n / 4},{names.get(n, f'Name{n}')}\n" for n in range(49))
    )
    table = [spark.url, extract, "--table", f"{schema.upper()}.Orders", "--key", "id"]
    streamed, joined = report("diff", *table), report("diff", *table, "--spark", spark.url)
    assert (streamed["strategy"], joined["strategy"]) == ("stream", "join")
    assert benchmark.counts(joined) == benchmark.counts(streamed)
    assert [joined["rows"][count] for count in ("same", "changed", "only_a")] == [48, 1, 1]
    assert "the closest name is `orders`" in refusal("diff", spark.url, extract, "--table", f"{schema}.order")

    functions = ["sum", "min", "max"]
    config = {
        "connections": {
            "source": {"url": spark.url, "schema": schema},
            "target": {"driver": "csv", "path": "extracts"},
        },
        "quantitative": {
            "distinct_counts": True,
            "aggregates": [{"column": "net `amount", "functions": functions}],
        },
        "qualitative": {"enabled": True},
        "pairs": [{"source": "orders", "keys": ["id"]}],
    }
    (tmp_path / "tieout.yml").write_text(json.dumps(config))
    run = ["run", "--config", tmp_path / "tieout.yml"]
    [ours], [theirs] = report(*run, "--spark", spark.url)["pairs"], report(*run)["pairs"]
    outcome = [
        [(check["name"], check["status"], check["message"]) for check in pair["checks"]]
        for pair in (ours, theirs)
    ]
    assert outcome[0] == outcome[1]
    assert ours["diff"]["strategy"] == "join"


def test_types_that_only_spark_has(spark: Spark, tmp_path: Path) -> None:
    query = """SELECT 1 AS id, INTERVAL '1 02:03:04.5' DAY TO SECOND AS span,
        INTERVAL '1-2' YEAR TO MONTH AS months,
        parse_json('{"a": [1, null]}') AS free, NULL AS nothing, CAST('ab' AS CHAR(4)) AS code"""
    changed = query.replace("04.5", "04.500001").replace("1-2", "1-3").replace("null]", "2]")
    answer = report("diff", spark.url, spark.url, "--query-a", query, "--query-b", changed, "--key", "id")
    assert answer["strategy"] == "join"
    assert [(cell["column"], cell["a"]) for cell in answer["samples"]["changed"]] == [
        ("span", "26:03:04.500"),
        ("months", "14 months 0 days 00:00:00"),
        ("free", '{"a":[1,null]}'),
    ]


def rows_through(url: str, tmp_path: Path, rows: int) -> list[object]:
    file = parquet(
        tmp_path / "rows.parquet", f"SELECT n AS id, md5(n::VARCHAR) AS v FROM range({rows}) t (n)"
    )
    query = f"SELECT id, md5(CAST(id AS STRING)) AS v FROM range({rows})"
    return ["diff", url, file, "--query-a", query, "--key", "id"]


def test_tls_and_tokens(spark: Spark, tmp_path: Path) -> None:
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    leaf = ["-addext", "basicConstraints=critical,CA:FALSE", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *leaf], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    tls.set_alpn_protocols(["h2"])
    with relay(spark.port, tls) as (port, _):
        url = f"databricks://token:{TOKEN}@127.0.0.1:{port}?cluster_id=0123-456-abc&use_ssl=true"
        assert "certificate" in refusal(*rows_through(url, tmp_path, 5))
        assert report(*rows_through(f"{url}&sslrootcert={certificate}", tmp_path, 5))["rows"]["same"] == 5
    wrong = refusal(*rows_through(spark.url.replace(TOKEN, TOKEN + "x"), tmp_path, 5))
    assert "refused the login" in wrong


def test_a_broken_stream_is_taken_up_or_is_an_error(spark: Spark, tmp_path: Path) -> None:
    with relay(spark.port, cut_after=1 << 20) as (port, cuts):
        answer = report(*rows_through(spark.url.replace(str(spark.port), str(port)), tmp_path, 60_000))
        assert cuts and (answer["verdict"], answer["rows"]["same"]) == ("same", 60_000)
    with relay(spark.port, cut_after=1 << 20, reopens=False) as (port, cuts):
        lost = refusal(*rows_through(spark.url.replace(str(spark.port), str(port)), tmp_path, 60_000))
        assert cuts and "the connection was lost" in lost


def test_ctrl_c_frees_the_cluster(spark: Spark, tmp_path: Path) -> None:
    # In short tasks, since one that only computes does not notice that Spark has killed it.
    endless = "SELECT max(md5(CAST(id AS STRING))) AS v FROM range(0, 20000000000, 1, 20000)"
    command = [binary(), "diff", spark.url, spark.url, "--query", endless, "--key", "v"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        quick = [binary(), *map(str, rows_through(spark.url, tmp_path, 5))]
        # Once the endless query has every executor, no other can finish.
        while True:
            waiting = subprocess.Popen(quick, stdout=subprocess.DEVNULL)
            try:
                waiting.wait(8)
            except subprocess.TimeoutExpired:
                break
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.communicate()[1]
    assert waiting.wait(120) == 0
