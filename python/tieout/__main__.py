"""The commands `tieout` and `tieout-mcp`, and `python -m tieout`."""

import os
import signal
import sys

from tieout import _native
from tieout.drivers import _plugins


def main() -> int:
    return _command(sys.argv[1:])


def mcp() -> int:
    return _command(["mcp", *sys.argv[1:]])


def _command(arguments: list[str]) -> int:
    _start_without_platform_detection()
    # Python's own handler would only take note, until the command had finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # What a driver prints must not land in the JSON, or in MCP's messages.
    sys.stdout = sys.stderr
    _plugins.load()
    return _native.command(["tieout", *arguments])


def _start_without_platform_detection() -> None:
    """Snowflake's library is in Go, which on Unix sees only the environment that the program started with."""
    if os.name == "posix" and _plugins.NO_PLATFORM_DETECTION not in os.environ:
        os.environ[_plugins.NO_PLATFORM_DETECTION] = "true"
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
