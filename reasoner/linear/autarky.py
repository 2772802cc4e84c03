"""Leaving out the constraints that cannot matter, by autarkies.

Suppose that fixing some atoms, none of them in the query, satisfies every constraint that they occur
in, whatever the other atoms are. Then any solution of the rest extends to all, with the same value.
Setting atoms false switches off the classes that a query does not touch; setting them true settles
the consequences that nothing depends on.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from kb.ground.circuit import Circuit
from reasoner.linear.system import Constraint, Row, System
from reasoner.workspace import Recent


class Reducer:
    def __init__(self, system: System) -> None:
        self._circuit, self._constraints = system.circuit, system.constraints
        self._falsifying = _Autarky(system.circuit, dict(enumerate(system.constraints)), value=False)
        self._verifying = Recent(4)
        self.compacted = Recent(4)

    def reduce(self, events: Iterable[int]) -> tuple[tuple[int, ...], list[int]]:
        """The indexes of the constraints to keep, and the atoms to make true. Other dropped atoms are false."""
        circuit, constraints = self._circuit, self._constraints
        protected = circuit.atoms(events)
        kept, free = self._falsifying.keep(protected)
        second = self._verifying.get(kept, lambda: _Autarky(circuit, {at: constraints[at] for at in kept}, value=True))
        kept, still_free = second.keep(protected)
        return kept, [atom for atom in free if atom not in still_free and circuit.nodes[atom] is None]


class _Autarky:
    """Starts with every atom fixed at `value`, and frees those of each constraint that may then fail."""

    def __init__(self, circuit: Circuit, constraints: dict[int, Constraint], value: bool) -> None:
        self._nodes, self._constraints = circuit.nodes, constraints
        self._readers: dict[int, list[int]] = defaultdict(list)  # gates, by input literal
        self._watchers: dict[int, list[int]] = defaultdict(list)  # constraints, by a node that must stay fixed
        self._false_inputs: dict[int, int] = {}
        truth: dict[int, bool] = {}
        for node in circuit.cone(event for constraint in constraints.values() for event in constraint.events):
            inputs = self._nodes[node]
            for literal in inputs or ():
                self._readers[literal].append(node)
            self._false_inputs[node] = sum([not truth[literal] for literal in inputs or ()])
            truth[node] = value if inputs is None else not self._false_inputs[node]
            truth[-node] = not truth[node]
        self._truth = truth
        failing = []
        for index, constraint in constraints.items():
            harmful = _harmful(constraint)
            if harmful is None or any(truth[event] for event in harmful):
                failing.append(index)
            else:
                for event in harmful:
                    self._watchers[abs(event)].append(index)
        self._kept: set[int] = set()
        self._free: set[int] = set()
        self._unknown: set[int] = set()
        self._spread([], failing, self._kept, self._free, self._unknown, self._false_inputs)
        self._always_kept = tuple(sorted(self._kept))

    def keep(self, protected: list[int]) -> tuple[tuple[int, ...], set[int]]:
        """The constraints that may fail once these atoms are free too, and the nodes that are then free."""
        if self._free.issuperset(protected):
            return self._always_kept, self._free
        kept, free = set(self._kept), set(self._free)
        self._spread(list(protected), [], kept, free, set(self._unknown), dict(self._false_inputs))
        return tuple(sorted(kept)), free

    def _spread(
        self,
        freed: list[int],
        failing: list[int],
        kept: set[int],
        free: set[int],
        unknown: set[int],
        false_inputs: dict[int, int],
    ) -> None:
        unsettled: list[int] = []
        while failing or freed or (unsettled and len(kept) < len(self._constraints)):
            if failing:
                if (index := failing.pop()) not in kept:
                    kept.add(index)
                    freed += map(abs, self._constraints[index].events)
            elif freed:
                if (node := freed.pop()) not in free:
                    free.add(node)
                    freed += map(abs, self._nodes[node] or ())
                    if self._nodes[node] is None:
                        unsettled.append(node)
            elif (node := unsettled.pop()) not in unknown and node in self._truth:
                unknown.add(node)
                failing += self._watchers.get(node, ())
                true_literal = node if self._truth[node] else -node
                unsettled += [gate for gate in self._readers.get(true_literal, ()) if self._truth[gate]]
                for gate in self._readers.get(-true_literal, ()):
                    false_inputs[gate] -= 1
                    if not false_inputs[gate]:
                        unsettled.append(gate)


def _harmful(constraint: Constraint) -> list[int] | None:
    """Events whose being false in every world satisfies the constraint."""
    if isinstance(constraint, Row):
        return constraint.harmful
    return [-constraint.events[0]] if len(constraint.events) == 1 else None
