"""Says exactly where two tables disagree, and why.

`diff` compares files, database tables and data frames, and `testing.assert_same` does so in a test.
`Comparator` grades what drifted, and `run` checks a whole migration.
"""

from tieout import _native, config, drivers, notify, report, testing
from tieout._compare import Anomaly, Comparator, ComparisonResult
from tieout._diff import diff
from tieout._enums import OutputFormat, Severity, Status
from tieout._errors import ConnectError, Error, FileError, InputError, UsageError
from tieout._result import DiffResult
from tieout._source import Source
from tieout._suite import run
from tieout.config import ComparisonConfig, load_config

__version__: str = _native.VERSION

__all__ = [
    "Anomaly",
    "Comparator",
    "ComparisonConfig",
    "ComparisonResult",
    "ConnectError",
    "DiffResult",
    "Error",
    "FileError",
    "InputError",
    "OutputFormat",
    "Severity",
    "Source",
    "Status",
    "UsageError",
    "__version__",
    "config",
    "diff",
    "drivers",
    "load_config",
    "notify",
    "report",
    "run",
    "testing",
]
