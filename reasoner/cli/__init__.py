"""The `reasoner` command. Start at `commands`."""

import gc
import os
import sys
from contextlib import suppress

from reasoner.cli.interrupts import leave_on_interrupt


def launch() -> None:
    """Run as a process, and end it. The system frees memory far faster than Python's own shutdown does."""
    leave_on_interrupt()
    gc.set_threshold(500_000, 20, 100)  # most of what is allocated stays in use, the modules first of all
    from reasoner.cli.commands import main

    status = main()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    os._exit(status)
