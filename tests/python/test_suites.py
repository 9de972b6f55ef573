"""The API of reconflow, with only the import changed."""

import json
import shutil
from pathlib import Path

import pytest
from support import EXAMPLES

import tieout
from tieout import Status, load_config, run
from tieout.notify import dispatch
from tieout.report import write_reports

NOTIFICATIONS = """
notifications:
  - {type: file, path: sent.jsonl}
  - {type: file, path: source, on: always}
  - {type: file, path: passed.jsonl, on: success}
misspelt: true
"""


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    folder = shutil.copytree(
        EXAMPLES / "quickstart", tmp_path / "suite", ignore=lambda *_: ["tieout-reports"]
    )
    with (folder / "tieout.yml").open("a") as config:
        config.write(NOTIFICATIONS)
    return folder


def test_run_write_and_notify(folder: Path, caplog: pytest.LogCaptureFixture) -> None:
    config, before = load_config(folder / "tieout.yml"), sorted(folder.iterdir())
    assert "misspelt" in caplog.text
    report = run(config)
    assert sorted(folder.iterdir()) == before
    assert report.summary.status == Status.FAIL == "fail"
    assert report.summary.pairs_failed == len(report.failed_pairs) > 0
    check = report.failed_pairs[0].failed_checks[0]
    assert check.status is Status.FAIL and check.name in str(report) and check.message

    paths = write_reports(report, config.report, config.resolved_output_dir())
    assert list(paths) == ["html", "json", "markdown"]
    assert paths["json"] == folder / "tieout-reports" / report.run_id / "report.json"
    assert json.loads(paths["json"].read_text()) == report.to_dict()

    [failure] = dispatch(report, config.notifications, report_path=paths["html"])
    assert "notifications[1] (file) was not sent" in failure and failure in caplog.text
    assert json.loads((folder / "sent.jsonl").read_text())["report_path"] == str(paths["html"])
    assert not (folder / "passed.jsonl").exists()
    assert [notification.type for notification in config.notifications] == ["file"] * 3


def test_only_selects_pairs(folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(folder)
    config = load_config()
    monkeypatch.chdir(folder.parent)
    assert [pair.name for pair in run(config, only=["*ers"]).pairs] == ["customers", "orders"]
    assert [pair.name for pair in run(config, only="products").pairs] == ["products"]
    with pytest.raises(tieout.UsageError, match="no pair's name matches"):
        run(config, only=["nothing"])


def test_changes_to_the_report_settings_hold(folder: Path) -> None:
    config = load_config(folder / "tieout.yml")
    with_values = run(config)
    config.report.formats, config.report.show_values = ["junit"], False
    with pytest.raises(tieout.UsageError, match="holds values"):
        write_reports(with_values, config.report, folder / "out")
    report = run(config)
    assert report.to_dict()["show_values"] is False
    assert [path.name for path in write_reports(report, config.report).values()] == ["junit.xml"]


def test_a_bad_config_raises(tmp_path: Path) -> None:
    with pytest.raises(tieout.FileError, match="absent.yml"):
        load_config(tmp_path / "absent.yml")
    (tmp_path / "bad.yml").write_text("connections: {source: {url: '${TIEOUT_UNSET}'}}")
    with pytest.raises(tieout.UsageError, match="TIEOUT_UNSET"):
        load_config(tmp_path / "bad.yml")
