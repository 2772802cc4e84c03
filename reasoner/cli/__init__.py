"""The `reasoner` command. Start at `commands`."""

import os
import sys
from contextlib import suppress

from reasoner.cli.interrupts import leave_on_interrupt


def launch() -> None:
    """Run as a process, and end it. The system frees memory far faster than Python's own shutdown does."""
    leave_on_interrupt()
    from reasoner.cli.commands import main

    status = main()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    os._exit(status)
