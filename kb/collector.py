"""Pausing the cycle collector, which otherwise rescans every fact many times during bulk work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def paused_collector() -> Iterator[None]:
    # Only a caller that found it running restarts it, so nested and concurrent pauses end well.
    running = gc.isenabled()
    try:
        if running:
            gc.disable()
        yield
    finally:
        if running:
            gc.enable()
