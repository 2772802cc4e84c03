"""Bounds from the variables that matter most, with all others unknown. This suits reachability and other recursion.

In three-valued logic, a formula is at least as likely as the case that the kept variables alone make it true. Which
variables to keep is judged by how often each is critical in a sample of worlds; that choice proves nothing.
"""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable
from functools import cache

from kb.deadline import Deadline
from kb.ground.circuit import FALSE, Circuit
from kb.ground.problem import Mechanism
from reasoner.independence.model import Model
from reasoner.outcome import Interval

WORLDS, DIGITS = 8192, 6  # binary digits of each probability in the sample


class Truncation:
    """For a flattened model."""

    def __init__(self, model: Model, solve: Callable[[Model], Interval], deadline: Deadline) -> None:
        self._model, self._solve, self._deadline, self._circuit = model, solve, deadline, Circuit(model.nodes)
        self._ranked = cache(self._rank)

    def bound(self, literal: int, size: int) -> Interval:
        """With `size` variables kept."""
        kept = [self._model.variables[at] for at in sorted(self._ranked(literal)[:size])]
        circuit, sure = Circuit(), dict[int, int]()
        for atom in sorted(head for variable in kept for head in variable.heads):
            sure[atom] = circuit.atom()
            sure[-atom] = -sure[atom]
        variables = tuple([each._replace(heads=tuple([sure[head] for head in each.heads])) for each in kept])
        for node in self._circuit.cone([literal], sure):
            self._deadline.check()
            inputs = self._circuit.nodes[node]
            sure[node] = FALSE if inputs is None else circuit.all_of([sure[each] for each in inputs])
            sure[-node] = FALSE if inputs is None else circuit.any_of([sure[-each] for each in inputs])
        holds, fails = (
            self._solve(Model(circuit.freeze(), variables, sure[x], ()).pruned()) for x in (literal, -literal)
        )
        return holds[0], 1 - fails[0]

    def _rank(self, literal: int) -> list[int]:
        """By critical path tracing, with a bit for each world."""
        bits, everywhere, masks = random.Random(0).getrandbits, (1 << WORLDS) - 1, dict[int, int]()
        for variable in self._model.variables:
            chances = variable.choices[0].upper if isinstance(variable, Mechanism) else [0.5] * len(variable.heads)
            for head, chance in zip(variable.heads, chances, strict=False):
                share, masks[head] = min(max(int(chance * 2**DIGITS), 1), 2**DIGITS - 1), 0
                for digit in range(DIGITS):
                    masks[head] = masks[head] | bits(WORLDS) if share >> digit & 1 else masks[head] & bits(WORLDS)
        self._circuit.evaluate(literal, masks, everywhere)
        critical = defaultdict(int, {abs(literal): everywhere})
        for gate in reversed(self._circuit.cone([literal])):
            self._deadline.check()
            failing = {abs(x): ~masks[x] if x > 0 else masks[-x] for x in self._circuit.nodes[gate] or ()}
            once = twice = 0
            for mask in failing.values():
                once, twice = once | mask, twice | once & mask
            for node, mask in failing.items():
                critical[node] |= critical[gate] & ~twice & (mask | ~once)
        scores = [sum([critical[head].bit_count() for head in each.heads]) for each in self._model.variables]
        return sorted(range(len(scores)), key=lambda at: -scores[at])
