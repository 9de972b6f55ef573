from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import final

from tieout._source import Source

__all__ = [
    "VERSION",
    "Comparison",
    "Notification",
    "Report",
    "Side",
    "Suite",
    "SuiteReport",
    "command",
    "compare",
    "diff",
    "register_driver",
]

VERSION: str

def command(arguments: Sequence[str]) -> int: ...
def diff(
    a: Side,
    b: Side,
    rules: Mapping[str, object],
    strategy: str,
    limits: Mapping[str, object],
    keep_rows: bool,
) -> Report: ...
def compare(a: Side, b: Side, settings: Mapping[str, object], limits: Mapping[str, object]) -> Comparison: ...
def register_driver(
    name: str, aliases: Sequence[str], about: str, connect: Callable[..., object]
) -> None: ...

@final
class Side:
    @staticmethod
    def at(location: str | PathLike[str], reading: Source) -> Side: ...
    @staticmethod
    def frame(
        name: str,
        arrow: object | None,
        objects: Sequence[tuple[int, str, list[object]]],
        notes: Sequence[tuple[str, str]],
        reading: Source,
    ) -> Side: ...
    @staticmethod
    def stream(
        name: str,
        arrow: object,
        may_be_empty: bool,
        limits: Mapping[str, object],
        show_values: bool,
        reading: Source,
    ) -> Side: ...

@final
class Report:
    def json(self) -> str: ...
    def html(self) -> str: ...
    def text(self) -> str: ...
    def rows(self) -> object: ...

@final
class Comparison:
    @property
    def schema_match(self) -> bool: ...
    @property
    def warning(self) -> str | None: ...
    def text(self) -> str: ...
    def render(self, format: str, path: str | PathLike[str] | None) -> str: ...

@final
class Suite:
    @staticmethod
    def load(path: str | PathLike[str] | None) -> Suite: ...
    def name(self) -> str: ...
    def warnings(self) -> list[str]: ...
    def report(self) -> tuple[list[str], Path, int, bool]: ...
    def notifications(self) -> list[Notification]: ...
    def run(self, name: str, only: Sequence[str], show_values: bool) -> SuiteReport: ...

@final
class Notification:
    @property
    def type(self) -> str: ...

@final
class SuiteReport:
    def json(self) -> str: ...
    def text(self) -> str: ...
    def write(
        self, formats: Sequence[str], keep_runs: int, show_values: bool, folder: str | PathLike[str]
    ) -> tuple[list[tuple[str, Path]], list[str]]: ...
    def dispatch(
        self, notifications: Sequence[Notification], report_path: str | PathLike[str] | None
    ) -> list[str]: ...
