"""Justifying a deep event by backtracing, as in test generation: a whole cut set or path at once."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping, Sequence
from itertools import cycle

from kb.ground.circuit import Circuit

NOISE = 0.15  # in the choice among inputs, against what the event is worth


class Backtrace:
    """Costs each literal as if the circuit were a tree, from the `costs` of atoms' literals."""

    def __init__(self, circuit: Circuit, cone: Sequence[int], costs: Mapping[int, float], seed: int) -> None:
        self._nodes, self._random = circuit.nodes, random.Random(seed)
        self._gumbel = cycle([math.log(self._random.expovariate(1)) for _ in range(1009)])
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
        nodes, effort, gumbel = self._nodes, self._effort, self._gumbel
        chosen, pending, noise = {event}, [event], NOISE * worth * self._random.random()
        while pending:
            if not (inputs := nodes[abs(literal := pending.pop())]):
                continue
            if literal < 0:
                if not chosen.isdisjoint(options := [-each for each in inputs]):
                    continue
                inputs = (min([(effort[each] + noise * next(gumbel), each) for each in options])[1],)
            pending += [each for each in inputs if each not in chosen]
            chosen.update(inputs)
        return [literal for literal in chosen if nodes[abs(literal)] is None]
