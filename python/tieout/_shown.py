"""What every result shares: it shows itself as the command would, and is made from the published JSON."""

import html
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

T = TypeVar("T")

_ESCAPE = re.compile(r"\x1b\[([0-9;]*)m")
# These read well on both light and dark notebooks.
_STYLES = {
    "1": "font-weight:bold",
    "2": "opacity:.65",
    "31": "color:#e0434a",
    "32": "color:#1f9d55",
    "33": "color:#b97a00",
    "35": "color:#9a6ae0",
    "36": "color:#1a97ad",
}


class Shown(ABC):
    @abstractmethod
    def _coloured(self) -> str:
        """The report for a terminal. The data's own control characters are escaped in it."""

    def __repr__(self) -> str:
        return _ESCAPE.sub("", self._coloured()).rstrip()

    def _repr_html_(self) -> str:
        first, *rest = _ESCAPE.split(self._coloured().rstrip())
        spans, styles = [html.escape(first)], list[str]()
        for codes, text in zip(rest[::2], rest[1::2], strict=True):
            styles = [] if codes == "0" else styles + [_STYLES.get(code, "") for code in codes.split(";")]
            escaped = html.escape(text)
            spans.append(f'<span style="{";".join(styles)}">{escaped}</span>' if styles and text else escaped)
        # An exported notebook gives `pre` the page's font, in which the columns do not line up.
        style = "font-family:Menlo,Consolas,monospace;white-space:pre;overflow-x:auto;line-height:1.4"
        return f'<pre style="{style}">{"".join(spans)}</pre>'

    def __bool__(self) -> bool:
        # Otherwise `assert result` would pass whatever was found.
        raise TypeError(f"a {type(self).__name__} is neither true nor false; test {self._verdict}")

    _verdict: str


def record(kind: type[T], document: Mapping[str, Any], **converted: object) -> T:
    """A dataclass from those members of a JSON object that it has fields for."""
    described: Any = kind
    return kind(**{field.name: document.get(field.name) for field in fields(described)} | converted)
