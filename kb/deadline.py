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
    """A signal or another thread asked for the work to stop."""


class Deadline:
    def __init__(self) -> None:
        self._end = math.inf
        self._steps, self._last_step = 0, math.inf
        self.cancelled = False

    @property
    def remaining(self) -> float:
        return 0.0 if self.cancelled else max(0.0, self._end - monotonic())

    def check_cancelled(self) -> None:
        if self.cancelled:
            raise Cancelled

    def check(self) -> None:
        """Each call counts as one step."""
        if self.cancelled:
            raise Cancelled
        self._steps += 1
        if monotonic() >= self._end or self._steps > self._last_step:
            raise OutOfTime

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Bring the deadline forward for the length of a block."""
        outer, self._end = self._end, min(self._end, monotonic() + seconds)
        try:
            yield
        finally:
            self._end = outer

    @contextmanager
    def within_steps(self, steps: int) -> Iterator[None]:
        """Bound a block by its work, so that what it achieves does not depend on how busy the machine is."""
        outer, self._last_step = self._last_step, min(self._last_step, self._steps + steps)
        try:
            yield
        finally:
            self._last_step = outer
