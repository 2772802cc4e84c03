"""A conditional probability, from bounds on probabilities outright.

Bounds on a conjunction of dependent formulas are weak. So observed coins are put in as constants, and if the target
has just a few coins, each way to settle it is a case of its own, in which only the evidence is left to bound.
Evidence that leans the same way as the target on every coin can only raise it (Harris's inequality).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import prod
from typing import NamedTuple

from kb.ground.circuit import FALSE, TRUE, Circuit
from kb.numbers import Number
from reasoner.independence.model import trends
from reasoner.linear.frechet import Box, signed
from reasoner.outcome import ONE, ZERO, Interval

MOST_SPLITS = 5

Bound = Callable[[int, int], Interval]  # of a literal's probability, from a relaxation of some size


class Case(NamedTuple):
    """Once the literals of the `path` hold: the evidence with the target, without it, and alone."""

    path: tuple[int, ...]
    events: tuple[int, int, int]


class Ratio:
    """`coins` are atoms that are independent of all else. Gates are added to the circuit."""

    def __init__(self, circuit: Circuit, target: int, evidence: Sequence[int], coins: Mapping[int, Box]) -> None:
        self._circuit, self._coins = circuit, coins
        conjuncts = circuit.conjuncts(evidence)
        target, given = self._given([target, circuit.all_of(conjuncts)], [x for x in conjuncts if abs(x) in coins])
        atoms = circuit.atoms([target])
        self._split = atoms if given != TRUE and len(atoms) <= MOST_SPLITS and all(x in coins for x in atoms) else []
        self._cases = list(self._cases_of(target, given, ()))
        self._known = {TRUE: (ONE, ONE)}  # by node
        self._target, self._leaning = target, _leaning(circuit, target, given, coins)

    def narrowed(self, bound: Bound, size: int) -> Interval:
        """From these bounds, and all earlier ones."""
        events = [*[self._target] * bool(self._leaning), *[event for case in self._cases for event in case.events]]
        for node in dict.fromkeys(abs(event) for event in events if abs(event) != TRUE):
            (lower, upper), (least, most) = bound(node, size), self._known.get(node, (ZERO, ONE))
            self._known[node] = max(lower, least), min(upper, most)
        ends = [set(self._coins[coin]) for coin in self._split]
        corners = [dict(zip(self._split, each, strict=True)) for each in product(*ends)]
        lowers = [min(self._least(corner, side) for corner in corners) for side in (0, 1)]  # then of the negation
        if favoured := self._leaning * self._target:
            prior = Fraction(signed(self._known[abs(favoured)], favoured)[0])
            lowers[self._leaning < 0] = max(lowers[self._leaning < 0], prior)
        return lowers[0], 1 - lowers[1]

    def _least(self, corner: Mapping[int, Number], side: int) -> Fraction:
        part = rest = whole = ZERO
        for path, events in self._cases:
            chance = prod([corner[literal] if literal > 0 else 1 - corner[-literal] for literal in path])
            boxes = [signed(self._known[abs(event)], event) for event in events]
            part, rest = part + chance * boxes[side][0], rest + chance * boxes[1 - side][1]
            whole += chance * boxes[2][1]
        return part and part / min(part + rest, whole)

    def _cases_of(self, target: int, given: int, path: tuple[int, ...]) -> Iterator[Case]:
        circuit = self._circuit
        if not self._split or abs(target) == TRUE:
            yield Case(path, (circuit.both(target, given), circuit.both(-target, given), given))
            return
        atom = circuit.atoms([target])[0]
        for literal in (atom, -atom):
            now_asked, now_given = self._given([target, given], [literal])
            yield from self._cases_of(now_asked, now_given, (*path, literal))

    def _given(self, formulas: Sequence[int], literals: Sequence[int]) -> list[int]:
        if not literals:
            return list(formulas)
        images = {atom: atom for atom in self._circuit.atoms(formulas)}
        images.update({abs(literal): TRUE if literal > 0 else FALSE for literal in literals})
        return self._circuit.copy_into(self._circuit, formulas, images)


def _leaning(circuit: Circuit, target: int, given: int, coins: Mapping[int, Box]) -> int:
    """1 if the evidence can only raise the target, -1 if it can only lower it, and otherwise 0."""
    atoms = set(circuit.atoms([target]))
    if given == TRUE or not atoms <= coins.keys():
        return 0
    one, other = trends(circuit, target, ()), trends(circuit, given, ())
    signs = {one.get(atom, 0) * other.get(atom, 0) for atom in atoms.intersection(circuit.atoms([given]))}
    return signs.pop() if len(signs) == 1 else 0
