"""Assertions for tests."""

import warnings
from collections.abc import Callable
from typing import Any, ParamSpec

from tieout._diff import diff
from tieout._enums import Severity

__all__ = ["assert_same"]

_P = ParamSpec("_P")


def _with_parameters_of(_: Callable[_P, object]) -> Callable[[Callable[..., None]], Callable[_P, None]]:
    return lambda function: function


@_with_parameters_of(diff)
def assert_same(a: Any, b: Any, key: Any = None, **settings: Any) -> None:
    """Fails with the readable diff unless `a` and `b` agree. It takes whatever `tieout.diff` takes."""
    __tracebackhide__ = True
    result = diff(a, b, key, **{"keep_rows": False, **settings})
    if not result.is_same:
        raise AssertionError(f"the tables are not the same\n\n{result}")
    # Nobody sees the report of a test that passes, such as one whose filter left no rows.
    # Without a key, an index on both sides may have been meant as one.
    indexes = [finding for finding in result.findings if finding.check == "index-left-out" and not result.key]
    for finding in result.findings:
        if finding.severity is Severity.WARNING or finding in indexes[1:]:
            warnings.warn(f"the tables are the same, but {finding.message}", stacklevel=2)
