"""What the solvers of one Reasoner share: the clock, the z3 context and the caches."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

from kb.deadline import Deadline

if TYPE_CHECKING:
    import z3

Value = TypeVar("Value")


class Recent:
    """A cache that forgets its least recently used entries once their sizes pass a total."""

    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._entries: dict[Hashable, tuple[Any, int]] = {}

    def get(self, key: Hashable, compute: Callable[[], Value], size: int = 1) -> Value:
        entry = self._entries.pop(key, None)
        if entry is None:
            entry = compute(), size
            self._room -= size
            while self._room < 0 and self._entries:
                self._room += self._entries.pop(next(iter(self._entries)))[1]
        self._entries[key] = entry
        return entry[0]


class Workspace:
    """`method` forces one formulation of the linear core: `worlds`, `tree` or `columns`."""

    few_rows = 32  # up to which column generation goes straight to its exact master

    def __init__(self, deadline: Deadline | None = None, solver: str = "auto", method: str | None = None) -> None:
        self.deadline, self.solver, self.method = deadline or Deadline(), solver, method
        self.theories, self.models = Recent(200_000), Recent(200_000)
        self.sat_solvers: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
        self.reducers: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()  # by system
        self._z3: z3.Context | None = None

    @property
    def z3(self) -> z3.Context:
        if self._z3 is None:
            import z3

            self._z3 = z3.Context()
            z3.Z3_enable_concurrent_dec_ref(self._z3.ref())  # any thread's collector may free its terms
        return self._z3

    def cancel(self) -> None:
        """Stop the running work. Safe to call from another thread."""
        self.deadline.cancelled = True
        if self._z3 is not None:
            self._z3.interrupt()

    def resume(self) -> None:
        """Be ready for new work. An interrupted z3 context may refuse it, so it is replaced."""
        if self.deadline.cancelled:
            self.deadline.cancelled, self._z3 = False, None
            self.sat_solvers.clear()
