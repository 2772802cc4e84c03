"""Tree decompositions, by eliminating the variable that adds the fewest edges."""

from __future__ import annotations

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from math import inf, prod

from kb.deadline import Deadline

COUNTED_DEGREE = 30  # a variable with more neighbours is ranked by their number alone
SHAKE = 6  # half-edges of fill, so that ties and near ties fall both ways


class TooWide(Exception):
    """The tables would be too large. `width` is the number of variables in one of them."""

    def __init__(self, width: int) -> None:
        self.width = width


class Cliques:
    """`members[v]` are the variable v and its neighbours when it was eliminated, in that order of v."""

    def __init__(
        self,
        scopes: Iterable[Collection[int]],
        sizes: Mapping[int, int],
        most_cells: float,
        deadline: Deadline,
        seed: int = 0,
        before: Mapping[int, Collection[int]] | None = None,
        last: int | None = None,
    ) -> None:
        """A `seed` other than 0 shakes up the choices, which often finds a better order.

        A variable is eliminated before each of those that `before` lists for it, which must make no cycle.
        `last` goes after all others.
        """
        shake = random.Random(seed).random if seed else int
        near: dict[int, set[int]] = defaultdict(set)
        for scope in scopes:
            for variable in scope:
                near[variable].update(scope)
        for variable, others in near.items():
            others.discard(variable)

        def rank(variable: int) -> tuple[float, int, int]:
            if variable == last:
                return inf, 0, variable
            others = near[variable]
            if len(others) < 2 and not seed:
                return 0, len(others), variable
            present = sum([len(near[other] & others) for other in others]) if len(others) <= COUNTED_DEGREE else 0
            fill = len(others) * (len(others) - 1) - present
            return fill + shake() * (fill / 4 + SHAKE), len(others), variable

        self.members: dict[int, frozenset[int]] = {}
        self.cells = 0
        later = {variable: {*others} & near.keys() for variable, others in (before or {}).items() if variable in near}
        waits = Counter(other for others in later.values() for other in others)
        ranks = {variable: rank(variable) for variable in near if not waits[variable]}
        queue = sorted(ranks.values())
        while queue:
            entry = heapq.heappop(queue)
            if ranks.get(variable := entry[2]) != entry:
                continue
            deadline.check()
            del ranks[variable]
            others = near[variable]
            clique = self.members[variable] = frozenset([variable, *others])
            if (cells := prod([sizes.get(member, 2) for member in clique])) > most_cells:
                raise TooWide(len(clique))
            self.cells += cells
            for other in others:
                near[other] |= others
                near[other] -= {other, variable}
            changed = others.union(*[near[each] for each in others]) if seed else others
            if variable in later:
                waits.subtract(later[variable])
                changed = changed | later[variable]
            for other in changed:
                if not waits.get(other):
                    ranks[other] = rank(other)
                    heapq.heappush(queue, ranks[other])
        self.order = {variable: at for at, variable in enumerate(self.members)}

    def first(self, scope: Iterable[int]) -> int | None:
        """The variable whose clique holds all of a scope, if any does."""
        return min(scope, key=self.order.__getitem__, default=None)

    def parent(self, variable: int) -> int | None:
        return self.first(self.members[variable] - {variable})

    def tour(self) -> dict[int, int]:
        """Each variable's place on a walk that finishes one subtree before it starts the next."""
        children = defaultdict(list)
        for variable in self.members:
            children[self.parent(variable)].append(variable)
        visited, stack = [], list(children[None])
        while stack:
            visited.append(stack.pop())
            stack += children[visited[-1]]
        return {variable: -at for at, variable in enumerate(visited)}
