"""Reduces a Python object to something that the native module can read, without losing any of it.

An unknown type is refused: its `str` may be the same for two different values.
"""

import ipaddress
import sys
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

# A kind of cell, and its content. `plain` is an object to be read in this one's place.
Reduced = tuple[str, object]

_SECOND = 10**9
_DAY = 86_400 * _SECOND
_EPOCH = date(1970, 1, 1).toordinal()
_NANOS = {"W": 7 * _DAY, "D": _DAY, "h": 3600 * _SECOND, "m": 60 * _SECOND, "s": _SECOND}
_NANOS |= {"ms": 10**6, "us": 10**3, "ns": 1}
_PLAIN_PERIODS = ("D", "M", "Q-DEC", "Y-DEC", "A-DEC")
_EXACT_AS_TEXT = (
    PurePath,
    ipaddress.IPv4Address,
    ipaddress.IPv6Address,
    ipaddress.IPv4Network,
    ipaddress.IPv6Network,
)


def reduce(value: Any) -> Reduced:
    match value:
        case Decimal():
            return "digits", str(value)
        case int():
            return "digits", int.__repr__(value)
        case datetime():
            return _moment(value)
        case date():
            return "date", value.toordinal() - _EPOCH
        case time():
            return _time_of_day(value)
        case timedelta():
            return "span", nanoseconds(value)
        case UUID():
            return "uuid", str(value)
        case bytearray() | memoryview():
            return "plain", bytes(value)
        case Enum():
            return "plain", value.value
        case list() | tuple():
            return "list", value
        case Mapping():
            return "pairs", value.items()
        case complex():
            return "plain", str(complex(value))
    if isinstance(value, _EXACT_AS_TEXT):
        return "plain", str(value)
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.generic | numpy.ndarray):
        return _of_numpy(value)
    if pandas := sys.modules.get("pandas"):
        if value is pandas.NA:
            return "plain", None
        # A fiscal quarter prints as a calendar one does, and an hour as its first minute.
        if isinstance(value, pandas.Period) and value.freqstr not in _PLAIN_PERIODS:
            return "plain", f"{value} ({value.freqstr})"
        if isinstance(value, pandas.Period | pandas.Interval):
            return "plain", str(value)
    raise TypeError(f"its type is {type(value).__qualname__}")


def _moment(value: datetime) -> Reduced:
    # pandas' NaT is a datetime.
    if value != value:
        return "plain", None
    wall = (value.toordinal() - _EPOCH) * _DAY + _clock(value)
    offset = value.utcoffset()
    return ("wall", wall) if offset is None else ("instant", wall - nanoseconds(offset))


def _time_of_day(value: time) -> Reduced:
    if value.tzinfo is None:
        return "time", _clock(value)
    # A named zone has no offset without a date.
    return "plain", value.isoformat() + (f" {value.tzinfo}" if value.utcoffset() is None else "")


def _clock(value: datetime | time) -> int:
    seconds = value.hour * 3600 + value.minute * 60 + value.second
    return seconds * _SECOND + value.microsecond * 1000 + getattr(value, "nanosecond", 0)


def nanoseconds(value: timedelta) -> int:
    whole = value.days * _DAY + value.seconds * _SECOND
    return whole + value.microseconds * 1000 + getattr(value, "nanoseconds", 0)


def _of_numpy(value: Any) -> Reduced:
    if value.ndim > 0:
        return "list", value
    if (masked := sys.modules.get("numpy.ma")) and masked.is_masked(value):
        return "plain", None
    kind, size = value.dtype.kind, value.dtype.itemsize
    if kind in "mM":
        return _of_numpy_time(value)
    if kind == "f" and size != 8:
        # Its shortest form at its own width, which `item()` would lose.
        shortest = sys.modules["numpy"].format_float_scientific(value[()])
        return ("real", float(shortest)) if size < 8 else ("digits", shortest)
    return "plain", value.item()


def _of_numpy_time(value: Any) -> Reduced:
    numpy = sys.modules["numpy"]
    if numpy.isnat(value):
        return "plain", None
    is_moment = value.dtype.kind == "M"
    unit, step = numpy.datetime_data(value.dtype)
    if is_moment and unit in ("Y", "M", "W", "D"):
        return "date", int(value.astype("datetime64[D]").astype("int64"))
    if unit not in _NANOS:
        raise TypeError(f"its type is {value.dtype}")
    return "wall" if is_moment else "span", int(value.astype("int64")) * step * _NANOS[unit]
