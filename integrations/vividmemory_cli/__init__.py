"""The `vividmemory` command.

Its modules import the engine and rich where they use them, so that `--help` answers at once.
"""

from vividmemory_cli.app import main

__all__ = ["main"]
