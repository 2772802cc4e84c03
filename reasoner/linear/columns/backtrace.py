"""Justifying a deep event by backtracing, as in test generation: a whole cut set or path at once."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping, Sequence

from kb.ground.circuit import Circuit

NOISE = 0.15  # in the choice among inputs, against what the event is worth


class Backtrace:
    """Costs each literal as if the circuit were a tree, from the `costs` of atoms' literals."""

    def __init__(self, circuit: Circuit, cone: Sequence[int], costs: Mapping[int, float], seed: int) -> None:
        self._nodes, self._random = circuit.nodes, random.Random(seed)
        self._effort: dict[int, float] = {}
        effort = self._effort
        for node in cone:
            if (inputs := circuit.nodes[node]) is None:
                gain = costs.get(node, 0) - costs.get(-node, 0)
                effort[node], effort[-node] = max(gain, 0), max(-gain, 0)
            else:
                effort[node] = sum([effort[each] for each in inputs])
                effort[-node] = min([effort[-each] for each in inputs], default=math.inf)

    def literals(self, event: int, worth: float) -> list[int]:
        """Literals of atoms that together make the event true, unless they clash, at close to the least cost."""
        chosen, pending, noise = {event}, [event], NOISE * worth * self._random.random()
        while pending:
            inputs = self._nodes[abs(literal := pending.pop())] or ()
            if literal < 0 and inputs:
                options = [-each for each in inputs]
                efforts = [self._effort[each] + noise * math.log(self._random.expovariate(1)) for each in options]
                inputs = () if chosen.intersection(options) else (options[efforts.index(min(efforts))],)
            pending += [each for each in inputs if each not in chosen]
            chosen.update(inputs)
        return [literal for literal in chosen if self._nodes[abs(literal)] is None]
