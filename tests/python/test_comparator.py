"""The API of adv-data-comp, with only the import changed."""

import csv
import json
from dataclasses import asdict
from pathlib import Path

import polars as pl
import pytest
from support import EXAMPLES, TIEOUT, finish

import tieout
from tieout import Comparator, ComparisonResult, Severity
from tieout.config import ComparisonConfig, OutputFormat

FILES = (EXAMPLES / "vendor/jan.parquet", str(EXAMPLES / "vendor/feb.csv"))


@pytest.fixture(scope="module")
def result() -> ComparisonResult:
    config = ComparisonConfig(key="customer_id", output_formats=[OutputFormat.HTML], output_dir="unused")
    return Comparator(config).compare(*FILES)


def test_it_finds_what_the_command_finds(result: ComparisonResult) -> None:
    printed = json.loads(finish(TIEOUT, "compare", *FILES, "--key=customer_id", "--json")[1])
    assert [asdict(anomaly) | {"remedy": None} for anomaly in result.anomalies] == printed["anomalies"]
    assert result.summary == printed["summary"]
    assert result.has_critical and not result.schema_match
    assert len(result.critical) == result.summary["critical"] == result.summary[Severity.CRITICAL] > 0
    assert asdict(result.meta.file_b) == printed["file_b"]
    assert result.meta.layers_run == ComparisonConfig().layers


def test_a_file_has_not_drifted_from_itself() -> None:
    result = Comparator(ComparisonConfig(key="customer_id")).compare(FILES[0], pl.read_parquet(FILES[0]))
    assert (result.has_critical, result.schema_match, result.anomalies) == (False, True, [])
    assert result.summary == {"critical": 0, "warning": 0, "info": 0, "suggestion": 0}


def test_each_report_is_written_and_returned(result: ComparisonResult, tmp_path: Path) -> None:
    texts = {}
    for name in ("json", "yaml", "html", "markdown", "csv", "dbt_yaml"):
        texts[name] = getattr(result, f"to_{name}")(tmp_path / name)
        assert (tmp_path / name).read_bytes() == texts[name].encode()
    assert json.loads(texts["json"])["comparison_id"] == result.meta.comparison_id
    assert len(list(csv.DictReader(texts["csv"].splitlines()))) == len(result.anomalies)
    assert "anomalies:" in texts["yaml"] and "models:" in texts["dbt_yaml"]
    assert texts["html"].startswith("<!doctype html>") and texts["markdown"].startswith("#")


def test_a_report_never_replaces_an_input(tmp_path: Path) -> None:
    (path := tmp_path / "a.csv").write_text("id\n1\n")
    with pytest.raises(tieout.UsageError, match="overwrite an input"):
        Comparator().compare(path, path).to_csv(path)
    assert path.read_text() == "id\n1\n"


def test_a_filter_hides_findings_but_passes_no_gate(result: ComparisonResult) -> None:
    filtered = Comparator(ComparisonConfig(key="customer_id", severity_filter=[Severity.INFO])).compare(
        *FILES
    )
    assert filtered.anomalies == [anomaly for anomaly in result.anomalies if anomaly.severity == "info"] != []
    assert filtered.summary == dict.fromkeys(result.summary, 0) | {"info": len(filtered.anomalies)}
    assert filtered.has_critical and not filtered.schema_match


def test_settings_take_effect() -> None:
    a, b = pl.DataFrame({"customer_id": [1]}), pl.DataFrame({"cust_id": [1]})
    for threshold, found in ((0.8, 1), (0.9, 0)):
        config = ComparisonConfig(layers=["semantic"], fuzzy_threshold=threshold, memory_threshold_mb=64)
        result = Comparator(config).compare(a, b)
        assert (result.meta.layers_run, len(result.anomalies)) == (["semantic"], found)


@pytest.mark.parametrize(
    "settings",
    [{"key": "nothing"}, {"layers": ["magic"]}, {"severity_filter": ["bad"]}, {"memory_threshold_mb": -1}],
)
def test_wrong_settings_raise(settings: dict) -> None:
    with pytest.raises(tieout.UsageError):
        Comparator(ComparisonConfig(**settings)).compare(*FILES)


def test_the_enums_are_their_words() -> None:
    assert list(Severity) == ["critical", "warning", "info", "suggestion"]
    assert list(map(str, tieout.OutputFormat)) == finish(TIEOUT, "formats")[1].split()
