"""Backends written in Python."""

from tieout.drivers.base import Connection, Driver

__all__ = ["Connection", "Driver"]
