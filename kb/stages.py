"""Logging each stage of the work, with its size and its time, on the logger `reasoner`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter

_muted = ContextVar("muted", default=False)


@contextmanager
def stage(name: str, alone: bool = False, **sizes: object) -> Iterator[dict[str, object]]:
    """The block may add sizes that it learns on the way. If `alone`, the many stages inside it are not logged."""
    start, muted = perf_counter(), _muted.get()
    _muted.set(muted or alone)
    try:
        yield sizes
    finally:
        _muted.set(muted)
        # Nobody can be listening unless logging is loaded, and loading it would slow every start.
        logging = None if muted else sys.modules.get("logging")
        if logging and (logger := logging.getLogger("reasoner")).isEnabledFor(10):
            told = ", ".join(f"{what.replace('_', ' ')} {size}" for what, size in sizes.items())
            logger.debug("%s%s: %.3f s", name, told and f" ({told})", perf_counter() - start)
