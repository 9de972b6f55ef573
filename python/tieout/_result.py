"""The result of `tieout.diff`. Its names are those of `tieout diff --json`."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from tieout import _native
from tieout._enums import Severity
from tieout._shown import Shown, record


@dataclass(frozen=True)
class RowCounts:
    """For each side, `same + changed + only + duplicate + null_key` is its number of rows."""

    same: int
    changed: int
    only_a: int
    only_b: int
    duplicate_a: int
    duplicate_b: int
    null_key_a: int
    null_key_b: int


@dataclass(frozen=True)
class Cause:
    """Why some of a column's cells changed."""

    kind: str
    cells: int
    detail: str


@dataclass(frozen=True)
class Column:
    """How one column compared. `forgiven` is None where the strategy could not count it."""

    name: str
    changed: int
    forgiven: dict[str, int] | None
    causes: list[Cause]


@dataclass(frozen=True)
class RowCause:
    """Why some rows have no partner."""

    side: Literal["a", "b"]
    kind: str
    column: str | None
    rows: int
    detail: str


@dataclass(frozen=True)
class Finding:
    """Something that was detected, skipped or found wrong, such as a column on one side only."""

    check: str
    severity: Severity
    side: Literal["a", "b"] | None
    column: str | None
    message: str


class DiffResult(Shown):
    """Where two tables disagree. It prints as the command's report.

    It is also an Arrow stream of the differing rows: pass it to `polars.DataFrame` or `pyarrow.table`.
    """

    _verdict = "its is_same"

    def __init__(self, report: _native.Report) -> None:
        self._report = report
        document = self.to_dict()
        self.verdict: Literal["same", "different", "inconclusive"] = document["verdict"]
        self.key: list[str] = document["key"]
        self.rows: RowCounts = record(RowCounts, document["rows"])
        self.columns: dict[str, Column] = {
            column["name"]: record(
                Column, column, causes=[record(Cause, cause) for cause in column["causes"]]
            )
            for column in document["columns"]
        }
        self.row_causes: list[RowCause] = [record(RowCause, cause) for cause in document["row_causes"]]
        self.findings: list[Finding] = [
            record(Finding, finding, severity=Severity(finding["severity"]))
            for finding in document["findings"]
        ]

    @property
    def is_same(self) -> bool:
        """Whether every row and column was read, and they agree under the rules."""
        return self.verdict == "same"

    def to_dict(self) -> dict[str, Any]:
        """The whole report, as `tieout diff --json` prints it."""
        document: dict[str, Any] = json.loads(self._report.json())
        return document

    def to_html(self) -> str:
        """The report as one page that needs no network."""
        return self._report.html()

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        """The differing rows in key order, as `tieout diff --output` writes them. Every column is text."""
        return self._report.rows()

    def _coloured(self) -> str:
        return self._report.text()
