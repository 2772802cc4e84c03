"""What the solvers of one Reasoner share: the clock, the z3 context, the caches and the progress so far."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, nullcontext
from threading import current_thread, main_thread
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

from kb.deadline import Deadline, OutOfRoom
from kb.ground.problem import Problem
from reasoner.native import stoppable
from reasoner.outcome import Progress

if TYPE_CHECKING:
    import z3

Value = TypeVar("Value")

Z3_LIMITS = {"timeout": 2**32 - 1, "rlimit": 0}  # none


class Recent:
    """A cache that forgets the least recently used entries once their sizes pass a total. None is under `least`."""

    def __init__(self, capacity: int, least: int = 1) -> None:
        self._room, self._least = capacity, least
        self._entries: dict[Hashable, tuple[Any, int]] = {}

    def peek(self, key: Hashable) -> Any:
        """The value, or None."""
        return self._entries.get(key, [None])[0]

    def get(self, key: Hashable, compute: Callable[[], Value], size: int = 1) -> Value:
        entry = self._entries.pop(key, None)
        if entry is None:
            entry = compute(), max(size, self._least)
            self._room -= entry[1]
            while self._room < 0 and self._entries:
                self._room += self._entries.pop(next(iter(self._entries)))[1]
        self._entries[key] = entry
        return entry[0]


class Workspace:
    """`method` forces one formulation of the linear core: `worlds`, `tree` or `columns`."""

    few_rows = 32  # up to which column generation goes straight to its exact master

    def __init__(self, deadline: Deadline | None = None, solver: str = "auto", method: str | None = None) -> None:
        self.deadline, self.solver, self.method = deadline or Deadline(), solver, method
        self.theories, self.models = Recent(200_000, least=1000), Recent(200_000, least=1000)
        self.vertices = Recent(256)  # of linear programs, by their shape
        self.witnesses = Recent(32)  # of column generation, by its question without the weights
        self.marginals = Recent(64)  # the credal sets of blocks, by the intervals of their atoms
        self.diagrams = Recent(20_000_000)
        self.compiler: str | None = None  # forces `elimination` or `diagram` for independence
        self.sat_solvers: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
        self.reducers: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()  # by system
        self.watched: Progress | None = None  # of the Problem that is being answered
        self._followed: Problem | None = None
        self._z3: z3.Context | None = None

    @contextmanager
    def following(self, problem: Problem) -> Iterator[Progress]:
        """Collect in `watched` what the solvers learn of this very object, and of no Problem derived from it."""
        outer, progress = (self._followed, self.watched), Progress()
        self._followed, self.watched = problem, progress
        try:
            yield progress
        finally:
            self._followed, self.watched = outer

    def progress(self, problem: Problem) -> Progress:
        """Where to report on a Problem's tight bounds."""
        return self.watched if self.watched and problem is self._followed else Progress()

    @property
    def z3(self) -> z3.Context:
        if self._z3 is None:
            import z3

            self._z3 = z3.Context(model=True, proof=False, **Z3_LIMITS)
            z3.Z3_enable_concurrent_dec_ref(self._z3.ref())  # any thread's collector may free its terms
        return self._z3

    def configured(self, solver: Any) -> Any:
        """A z3 solver that leaves Ctrl-C alone, and ignores the limits that a host program has set for its own."""
        solver.set(ctrl_c=False, **Z3_LIMITS)
        return solver

    def decide(self, check: Callable[[], Any]) -> bool:
        """Whether a z3 solver's check finds a model before the deadline."""
        import z3

        context = self.z3

        def stop() -> None:
            self._z3 = None  # an interrupted context may refuse new work
            z3.Z3_interrupt(context.ref())

        if (verdict := stoppable(check, stop, self.deadline)) == z3.unknown:
            raise OutOfRoom
        return bool(verdict == z3.sat)

    def cancel(self) -> None:
        """Stop the running work. Safe to call from another thread or a signal's handler."""
        self.deadline.cancelled = True

    def resume(self) -> None:
        self.deadline.cancelled = False

    @contextmanager
    def insulated(self) -> Iterator[None]:
        """Shield a block of solving from the host program: its numpy error state, and Python's own Ctrl-C."""
        numpy = sys.modules.get("numpy")  # if it is not loaded, nobody has changed it
        with numpy.errstate(all="warn", under="ignore") if numpy else nullcontext(), self._orderly_interrupt():
            yield

    @contextmanager
    def _orderly_interrupt(self) -> Iterator[None]:
        """Raised just anywhere, KeyboardInterrupt could be lost in a destructor or leave a cache half made.

        So the first Ctrl-C cancels, and is raised when the work has unwound. A second is raised at once.
        """
        if current_thread() is not main_thread() or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return
        pressed = []

        def on_interrupt(*_: object) -> None:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            pressed.append(True)
            self.cancel()

        try:
            signal.signal(signal.SIGINT, on_interrupt)
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            if pressed:
                self.resume()
                raise KeyboardInterrupt from None
