"""The fixed words of reports. Each member equals its lower-case name."""

from enum import Enum


class _Word(str, Enum):
    def __str__(self) -> str:
        return str(self.value)


class Severity(_Word):
    """How much a finding matters."""

    CRITICAL = "critical"
    WARNING = "warning"
    INFO = "info"
    SUGGESTION = "suggestion"


class OutputFormat(_Word):
    """The formats in which a `ComparisonResult` can be written."""

    HTML = "html"
    JSON = "json"
    YAML = "yaml"
    MARKDOWN = "markdown"
    CSV = "csv"
    DBT = "dbt"


class Status(_Word):
    """How a check, a pair or a run of a suite ended."""

    PASS = "pass"
    WARN = "warn"
    FAIL = "fail"
    ERROR = "error"
    SKIP = "skip"
