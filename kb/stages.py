"""Logging each stage of the work, with its size and its time, on the logger `reasoner`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter


@contextmanager
def stage(name: str, **sizes: object) -> Iterator[dict[str, object]]:
    """The block may add sizes that it learns on the way."""
    start = perf_counter()
    try:
        yield sizes
    finally:
        # Nobody can be listening unless logging is loaded, and loading it would slow every start.
        if (logging := sys.modules.get("logging")) and (logger := logging.getLogger("reasoner")).isEnabledFor(10):
            told = ", ".join(f"{what.replace('_', ' ')} {size}" for what, size in sizes.items())
            logger.debug("%s%s: %.3f s", name, told and f" ({told})", perf_counter() - start)
