"""Writes the reports of a suite's run."""

import logging
import pathlib

from tieout._source import Path, listed
from tieout._suite import SuiteReport
from tieout.config import ReportConfig

__all__ = ["SuiteReport", "write_reports"]


def write_reports(
    report: SuiteReport, report_config: ReportConfig, output_dir: Path | None = None
) -> dict[str, pathlib.Path]:
    """Writes a folder for the run, renews `latest.html` and `index.html`, and returns each format's file."""
    files, warnings = report._report.write(
        listed(report_config.formats),
        report_config.keep_runs,
        report_config.show_values,
        report_config.output_dir if output_dir is None else output_dir,
    )
    for warning in warnings:
        logging.getLogger("tieout").warning("%s", warning)
    return dict(files)
