"""Backends written in Python."""

from tieout.drivers import base

__all__ = ["base"]
