"""`tieout run` under the names that users of reconflow know. They are also those of a run's JSON."""

import json
from dataclasses import dataclass
from typing import Any

from tieout import _native
from tieout._enums import Status
from tieout._shown import Shown, record
from tieout._source import Names, listed
from tieout.config import Config

_FAILURES = (Status.FAIL, Status.ERROR)


@dataclass(frozen=True)
class CheckResult:
    """One check on one pair. Counts are numbers, and decimals are strings."""

    name: str
    status: Status
    message: str
    source_value: Any
    target_value: Any
    difference: Any
    details: dict[str, Any]
    samples: list[Any]


@dataclass(frozen=True)
class PairResult:
    """One source, or several, against one target."""

    name: str
    source: str
    target: str
    keys: list[str]
    status: Status
    duration_seconds: float
    checks: list[CheckResult]

    @property
    def failed_checks(self) -> list[CheckResult]:
        """Those that failed or could not run."""
        return [check for check in self.checks if check.status in _FAILURES]


@dataclass(frozen=True)
class Summary:
    """A run in figures. Its status is that of the worst pair."""

    status: Status
    pairs_total: int
    pairs_passed: int
    pairs_failed: int
    checks_total: int
    checks_passed: int
    checks_failed: int
    checks_warned: int
    checks_skipped: int
    checks_errored: int


class SuiteReport(Shown):
    """One run of a suite."""

    _verdict = "its summary.status"

    def __init__(self, report: _native.SuiteReport) -> None:
        self._report = report
        document = self.to_dict()
        self.run_id: str = document["run_id"]
        self.name: str = document["name"]
        self.summary: Summary = record(
            Summary, document["summary"], status=Status(document["summary"]["status"])
        )
        self.pairs: list[PairResult] = [_pair(pair) for pair in document["pairs"]]

    @property
    def failed_pairs(self) -> list[PairResult]:
        """Those with a check that failed or could not run."""
        return [pair for pair in self.pairs if pair.status in _FAILURES]

    def to_dict(self) -> dict[str, Any]:
        """The whole report, as `tieout run --json` prints it."""
        document: dict[str, Any] = json.loads(self._report.json())
        return document

    def _coloured(self) -> str:
        return self._report.text()


def _pair(pair: dict[str, Any]) -> PairResult:
    checks = [record(CheckResult, check, status=Status(check["status"])) for check in pair["checks"]]
    return record(PairResult, pair, status=Status(pair["status"]), checks=checks)


def run(config: Config, only: Names | None = None) -> SuiteReport:
    """Checks every pair, or those whose names match a glob of `only`. It writes nothing and notifies nobody.

    Raises:
        tieout.Error: If the run could not start. Whatever goes wrong later is part of the report.
    """
    return SuiteReport(config._suite.run(config.name, listed(only), config.report.show_values))
