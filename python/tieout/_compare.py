"""`tieout compare` under the names that users of adv-data-comp know."""

import json
import logging
import os
from dataclasses import dataclass
from typing import Any

from tieout import _native
from tieout._enums import Severity
from tieout._errors import UsageError
from tieout._shown import Shown, record
from tieout._source import Data, Path, Source, key_of, limits_of, listed, open_side
from tieout.config import ComparisonConfig

_THRESHOLD = "ADV_DATA_COMP_MEMORY_THRESHOLD_MB"


@dataclass(frozen=True)
class Anomaly:
    """One graded finding. `check` is a stable name for its kind, such as `null-rate`."""

    layer: str
    severity: Severity
    column: str
    message: str
    evidence: dict[str, Any]
    explanation: str | None
    check: str


@dataclass(frozen=True)
class FileMeta:
    path: str
    format: str
    rows: int
    size_mb: float


@dataclass(frozen=True)
class ComparisonMeta:
    comparison_id: str
    file_a: FileMeta
    file_b: FileMeta
    engine: str
    layers_run: list[str]
    runtime_seconds: float


class ComparisonResult(Shown):
    """What drifted. Each `to_` method returns a report, and writes it too if it is given a path.

    `has_critical` and `schema_match` also count the findings that `severity_filter` left out.
    """

    _verdict = "its has_critical"

    def __init__(self, comparison: _native.Comparison) -> None:
        self._comparison = comparison
        document = json.loads(self.to_json())
        self.anomalies: list[Anomaly] = [
            record(Anomaly, anomaly, severity=Severity(anomaly["severity"]))
            for anomaly in document["anomalies"]
        ]
        self.summary: dict[str, int] = document["summary"]
        self.has_critical: bool = document["worst"] == Severity.CRITICAL
        self.schema_match: bool = comparison.schema_match
        files = {side: record(FileMeta, document[side]) for side in ("file_a", "file_b")}
        self.meta: ComparisonMeta = record(ComparisonMeta, document, **files)

    @property
    def critical(self) -> list[Anomaly]:
        return [anomaly for anomaly in self.anomalies if anomaly.severity is Severity.CRITICAL]

    def to_json(self, path: Path | None = None) -> str:
        return self._comparison.render("json", path)

    def to_yaml(self, path: Path | None = None) -> str:
        return self._comparison.render("yaml", path)

    def to_html(self, path: Path | None = None) -> str:
        return self._comparison.render("html", path)

    def to_markdown(self, path: Path | None = None) -> str:
        return self._comparison.render("markdown", path)

    def to_csv(self, path: Path | None = None) -> str:
        return self._comparison.render("csv", path)

    def to_dbt_yaml(self, path: Path | None = None) -> str:
        return self._comparison.render("dbt", path)

    def _coloured(self) -> str:
        return self._comparison.text()


class Comparator:
    """Runs five layers of checks on what drifted from one dataset to another."""

    def __init__(self, config: ComparisonConfig | None = None) -> None:
        self.config = config or ComparisonConfig()

    def compare(self, file_a: Data | Source, file_b: Data | Source) -> ComparisonResult:
        """Each side may be whatever `tieout.diff` takes."""
        __tracebackhide__ = True
        config = self.config
        settings = {
            "key": key_of(config.key),
            "layers": listed(config.layers or ComparisonConfig().layers),
            "fuzzy_threshold": config.fuzzy_threshold,
            "severities": listed(config.severity_filter or Severity),
            "explain": config.explain,
        }
        limits = limits_of(_memory_limit(config.memory_threshold_mb))
        a = open_side(file_a, limits, True, sheet=config.sheet)
        b = open_side(file_b, limits, True, sheet=config.sheet)
        comparison = _native.compare(a, b, settings, limits)
        if comparison.warning:
            logging.getLogger("tieout").warning("%s", comparison.warning)
        return ComparisonResult(comparison)


def _memory_limit(mebibytes: float | None) -> int | None:
    given = (os.environ.get(_THRESHOLD) or None) if mebibytes is None else mebibytes
    try:
        return None if given is None else int(float(given) * 2**20)
    except (ValueError, OverflowError):
        help = f"check memory_threshold_mb, and {_THRESHOLD}"
        raise UsageError(f"the memory threshold is not a number of MiB\n  help: {help}") from None
