"""Minimal cut sets: the least sets of basic events that make the query true when all others are false.

They are counted on a zero-suppressed diagram, and listed best first by an upper bound on their probability.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from math import prod
from typing import NamedTuple

from kb.deadline import OutOfRoom, OutOfTime
from kb.ground.circuit import FALSE, TRUE, Circuit
from kb.ground.problem import Conditional, Independent, OneOf, Problem
from reasoner.independence import solving
from reasoner.independence.compiled.bdd import Coding
from reasoner.independence.compiled.diagram import attempts
from reasoner.independence.lowering import without_mechanisms
from reasoner.independence.model import conjunction, uncertain_atoms
from reasoner.linear.frechet import Box, is_plain_weight, narrowed
from reasoner.outcome import EXACT, Outcome, out_of_room
from reasoner.sensitivity.derivatives import Event
from reasoner.sensitivity.zdd import EMPTY_SET, NO_SETS, Families
from reasoner.workspace import Workspace

SOLVED_FOR_EACH = 5  # sets that are solved for each one that is listed, at most, in search of likelier ones
ANYWHERE = 0  # the block of atoms that are not known to be independent


class CutSets(NamedTuple):
    """`sets` are the likeliest, each with its bounds given the evidence. Time did not allow `left` more."""

    count: int  # type: ignore[assignment]
    sets: list[tuple[tuple[Event, ...], Outcome]]
    left: int


def cut_sets(problem: Problem, limit: int, workspace: Workspace) -> CutSets | Outcome:
    """Basic events that are observed keep their values, and stand in no set. Raises OutOfTime."""
    lowered, choices, copies = without_mechanisms(problem)
    flat, old = lowered._replace(mechanisms=tuple(choices)), Circuit(lowered.nodes)
    numbers = [(at, choice) for at, each in enumerate(problem.mechanisms) for choice in range(len(each.choices))]
    events: dict[int, Event] = {
        atom: (*number, head)
        for number, each in zip(numbers, choices, strict=True)
        for head, atom in enumerate(each.heads)
    }
    events.update({copies[atom]: atom for atom in uncertain_atoms(problem) if atom in copies})
    seen = [x for x in old.conjuncts([flat.condition, *flat.evidence]) if old.nodes[abs(x)] is None]
    circuit, images = Circuit(), {abs(literal): TRUE if literal > 0 else FALSE for literal in seen}
    rivals = [choice.heads for choice in choices]
    rivals += [tuple(filter(events.__contains__, each.members)) for each in flat.constraints if type(each) is OneOf]
    exclusive = [each for group in rivals for each in old.exactly_one(group)[:-1]]
    root = circuit.all_of(old.copy_into(circuit, [flat.target, *exclusive], images))
    atoms = [atom for atom in events if abs(images.get(atom, TRUE)) != TRUE]
    try:
        tries = attempts(circuit, root, [Coding((images[atom],)) for atom in atoms], {}, (), workspace.deadline)
        if (found := next(filter(None, tries), None)) is None:
            raise OutOfRoom
        families = Families(workspace.deadline)
        family = families.minimal(found.diagram)
    except OutOfRoom:
        return out_of_room()
    likelihood, count = _Likelihood(flat, seen, workspace), families.count(family)
    listed: list[tuple[tuple[int, ...], Outcome]] = []
    with suppress(OutOfTime, OutOfRoom):
        ranked = likelihood.ranked(families, family, [atoms[at] for at in found.order])
        for ceiling, members in islice(ranked, limit * SOLVED_FOR_EACH):
            if len(listed) >= limit and ceiling <= (listed[limit - 1][1].upper or 0) * (1 + 1e-9):
                break
            listed.append((members, likelihood.bounds(members)))
            listed.sort(key=lambda entry: (-(entry[1].upper or 0), -(entry[1].lower or 0), len(entry[0])))
    sets = [(tuple([events[atom] for atom in sorted(members)]), outcome) for members, outcome in listed[:limit]]
    return CutSets(count, sets, min(limit, count) - len(sets))


class _Likelihood:
    """A set is no likelier than the product, over the independent blocks, of its least likely member in each."""

    def __init__(self, problem: Problem, seen: list[int], workspace: Workspace) -> None:
        self._problem, self._workspace = problem, workspace
        self._boxes: dict[int, Box] = dict.fromkeys(uncertain_atoms(problem), (0, 1))
        self._blocks: dict[int, int] = {}
        for heads, _, ((_, lower, upper),) in problem.mechanisms:
            self._boxes.update({atom: (lower[at], upper[at]) for at, atom in enumerate(heads)})
            self._blocks.update(dict.fromkeys(heads, heads[0]))
        independent, plain = [each for each in problem.constraints if isinstance(each, Independent)], 0
        for each in problem.constraints:
            if isinstance(each, Conditional) and is_plain_weight(each) and abs(each.then) in self._boxes:
                self._boxes[abs(each.then)], plain = narrowed(self._boxes[abs(each.then)], each), plain + 1
        listed = {
            abs(x): abs(block[0])
            for each in independent[:1]
            if each.given == TRUE
            for block in each.blocks
            for x in block
        }
        self._unlisted = self._boxes.keys() - self._blocks.keys() - listed.keys()
        self._blocks.update(listed)
        self._seen = {self._blocks.get(abs(literal), ANYWHERE) for literal in seen}
        only_atoms_seen = len(seen) == len(Circuit(problem.nodes).conjuncts([problem.condition, *problem.evidence]))
        self._is_simple = only_atoms_seen and not self._unlisted and plain + bool(listed) == len(problem.constraints)

    def bounds(self, members: tuple[int, ...]) -> Outcome:
        blocks = {self._blocks.get(atom, ANYWHERE) for atom in members}
        if self._is_simple and len(blocks) == len(members) and blocks.isdisjoint(self._seen):
            lower, upper = conjunction([(1, 1), *map(self._boxes.__getitem__, members)])
            return Outcome(EXACT, Fraction(lower), Fraction(upper))
        circuit = Circuit(self._problem.nodes)
        target = circuit.all_of(members)
        found = solving.solve(self._problem._replace(nodes=circuit.freeze(), target=target), self._workspace)
        self._workspace.deadline.check()
        return found

    def ranked(self, families: Families, family: int, atoms: list[int]) -> Iterator[tuple[float, tuple[int, ...]]]:
        """Best-first search. `atoms` are by level. A member of a block of k counts as the kth root of its chance."""
        sizes, nodes = Counter(self._blocks.get(atom, ANYWHERE) for atom in atoms), families.nodes
        chances = [float(self._boxes[atom][1]) for atom in atoms]
        shares = [
            chance ** (1 / sizes[self._blocks.get(x, ANYWHERE)]) for x, chance in zip(atoms, chances, strict=True)
        ]
        shares = [1.0 if atom in self._unlisted else share for atom, share in zip(atoms, shares, strict=True)]
        products, weakest = [0.0, 1.0], [0.0, 1.0]  # the most that the rest of a set can have
        for level, low, high in nodes[2 : family + 1]:
            products.append(max(products[low], shares[int(level)] * products[high]))
            weakest.append(max(weakest[low], min(chances[int(level)], weakest[high])))
        queue: list[tuple[float, int, tuple[int, ...]]] = [(-1.0, family, ())] if family else []
        while queue:
            self._workspace.deadline.check()
            ceiling, node, members = heapq.heappop(queue)
            if node == EMPTY_SET:
                yield -ceiling, tuple([atoms[level] for level in members])
                continue
            level, low, high = nodes[node]
            for rest, chosen in ((low, members), (high, (*members, int(level)))):
                if rest != NO_SETS:
                    root = prod([shares[each] for each in chosen]) * products[rest]
                    heapq.heappush(
                        queue, (-min(root, weakest[rest], self._ceiling([atoms[x] for x in chosen])), rest, chosen)
                    )

    def _ceiling(self, members: list[int]) -> float:
        least: dict[int, float] = {}
        for atom in members:
            block = self._blocks.get(atom, ANYWHERE)
            least[block] = min(least.get(block, 1.0), float(self._boxes[atom][1]))
        return min(least.pop(ANYWHERE, 1.0), prod(least.values()))
