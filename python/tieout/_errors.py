"""Why tieout could not run. A difference in the data is a result, never an exception."""


class Error(Exception):
    """tieout could not run. The text gives the cause, and where they are known a place and a remedy."""

    __module__ = "tieout"


class UsageError(Error, ValueError):
    """The settings are wrong, or do not fit the data."""

    __module__ = "tieout"


class InputError(Error):
    """A dataset is broken or ambiguous, or its database refused a statement."""

    __module__ = "tieout"


class FileError(Error, OSError):
    """The system refused to read or write."""

    __module__ = "tieout"


class ConnectError(Error):
    """A database could not be reached, refused the login, or was lost midway."""

    __module__ = "tieout"
