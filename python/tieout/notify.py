"""Tells people and programs how a suite's run ended."""

import logging
from collections.abc import Iterable

from tieout._native import Notification
from tieout._source import Path
from tieout._suite import SuiteReport

__all__ = ["Notification", "dispatch"]


def dispatch(
    report: SuiteReport, notifications: Iterable[Notification], report_path: Path | None = None
) -> list[str]:
    """Sends each notification that the run triggers. Failures are logged and returned, never raised."""
    failures = report._report.dispatch(list(notifications), report_path)
    for failure in failures:
        logging.getLogger("tieout").warning("%s", failure)
    return failures
