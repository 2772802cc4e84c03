"""One clock for grounding and solving. Cancelling takes the same path as running out of time."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic


class OutOfTime(Exception):
    """The deadline has passed."""


class OutOfRoom(Exception):
    """A method would need more memory than it is allowed, however much time it had."""


class Cancelled(Exception):
    """Another thread asked for the work to stop."""


class Deadline:
    def __init__(self) -> None:
        self._end = math.inf
        self.cancelled = False

    @property
    def remaining(self) -> float:
        return 0.0 if self.cancelled else max(0.0, self._end - monotonic())

    def check_cancelled(self) -> None:
        if self.cancelled:
            raise Cancelled

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled
        if monotonic() >= self._end:
            raise OutOfTime

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Bring the deadline forward for the length of a block."""
        outer, self._end = self._end, min(self._end, monotonic() + seconds)
        try:
            yield
        finally:
            self._end = outer
