"""The settings of a `Comparator`, and the config file of a suite."""

import logging
import pathlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from tieout import _native
from tieout._enums import OutputFormat, Severity
from tieout._source import Path
from tieout.drivers import _plugins

__all__ = ["ComparisonConfig", "Config", "OutputFormat", "ReportConfig", "load_config"]


@dataclass(kw_only=True)
class ComparisonConfig:
    """The settings of a `Comparator`. `output_formats` and `output_dir` are accepted, and not used."""

    key: str | Sequence[str] | None = None
    layers: Sequence[str] = field(
        default_factory=lambda: ["format", "schema", "semantic", "statistical", "referential"]
    )
    fuzzy_threshold: float = 0.8
    memory_threshold_mb: float | None = None
    severity_filter: Sequence[Severity | str] | None = None
    explain: bool = False
    sheet: str | int | None = None
    output_formats: Sequence[OutputFormat | str] = field(default_factory=list)
    output_dir: Path = "./"


@dataclass
class ReportConfig:
    """The `report` block of a suite."""

    formats: list[str]
    output_dir: Path
    keep_runs: int
    show_values: bool


class Config:
    """A suite, as `load_config` read it."""

    def __init__(self, suite: _native.Suite) -> None:
        self._suite = suite
        self.name: str = suite.name()
        self.report: ReportConfig = ReportConfig(*suite.report())
        self.notifications: list[_native.Notification] = suite.notifications()

    def resolved_output_dir(self) -> pathlib.Path:
        """Where the reports belong, as an absolute path."""
        return pathlib.Path(self.report.output_dir).absolute()


def load_config(path: Path | None = None) -> Config:
    """Reads a suite's file, by default `tieout.yml` or else `reconflow.yml`. Nothing is connected to."""
    _plugins.load()
    suite = _native.Suite.load(path)
    for warning in suite.warnings():
        logging.getLogger("tieout").warning("%s", warning)
    return Config(suite)
