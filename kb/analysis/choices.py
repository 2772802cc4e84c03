"""Ground chance rules, and the tables that those with the same heads make up."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from kb.datalog.bodies import Body
from kb.errors import InputError, Place
from kb.ground.problem import Choice, Choices
from kb.language.syntax import (
    Atom,
    Binding,
    Chance,
    Clause,
    Formula,
    Head,
    Op,
    conjunction,
    substitute,
)
from kb.numbers import Number, common_scale, number_text, simplest, total
from kb.widening import Widening


class Odds:
    """The weights of a ground rule's heads, which some distribution must fit. Instances may share them."""

    __slots__ = ("lower", "upper", "exhaustive")

    def __init__(self, heads: Sequence[Head], exhaustive: bool, place: Place | None) -> None:
        self.lower, self.upper = [head.lower for head in heads], [head.upper for head in heads]
        self.exhaustive, points = exhaustive, self.lower == self.upper
        if len(heads) > 1 or exhaustive:
            least, scale = common_scale(self.lower)
            if sum(least) > scale:
                whole = f"{'at least ' * (not points)}{number_text(total(self.lower))}"
                raise InputError(f"these weights add up to {whole}, which is more than 1", place)
            if exhaustive and (sum(least) < scale if points else total(self.upper) < 1):
                whole = f"{'at most ' * (not points)}{number_text(total(self.upper))}"
                hint = "`one_of` picks exactly one head; for at most one, write `0.2 :: a ; 0.3 :: b <- body.`"
                raise InputError(f"these weights add up to {whole}, which is less than 1", place, hint)

    def reachable(
        self, columns: Sequence[int] | None, width: int, widening: Widening
    ) -> tuple[tuple[Number, ...], tuple[Number, ...]]:
        """The bounds that some distribution attains, for each of `width` heads and for none."""
        lower, upper = self.lower, self.upper
        if widening.amount:
            lower, upper = map(list, zip(*map(widening.applied, lower, upper), strict=True))
        if columns:
            lower, upper = _placed(lower, columns, width), _placed(upper, columns, width)
        if lower == upper:
            point = (*lower, 0 if self.exhaustive else simplest(1 - total(lower)))
            return point, point
        numbers, scale = common_scale([*lower, 0, *upper, int(not self.exhaustive)])
        lows, highs = numbers[: width + 1], numbers[width + 1 :]
        spare, excess = scale - sum(lows), sum(highs) - scale
        pairs = [(max(low, high - excess), min(high, low + spare)) for low, high in zip(lows, highs, strict=True)]
        least, most = (tuple([simplest(Fraction(x, scale)) for x in side]) for side in zip(*pairs, strict=True))
        return least, most


class GroundRule(NamedTuple):
    """One choice. Its body holds if any of the `bodies` does; their crisp literals are known to hold."""

    clause: Clause
    binding: Binding
    heads: tuple[Atom, ...]
    odds: Odds
    bodies: tuple[Body, ...]

    @property
    def statement(self) -> Chance:
        """As written, with its values."""
        ground: Chance = substitute(self.clause.statement, self.binding)
        if len(ground.heads) == 1 and ground.exhaustive:
            return replace(ground, heads=tuple(map(Head, self.heads, self.odds.lower, self.odds.upper)))
        return ground


class Table:
    """Ground rules with the same heads. Its `parents` are the formulas that their bodies affirm or deny."""

    __slots__ = ("rules", "heads", "parents", "_rows", "_choices")

    def __init__(self, heads: Iterable[Atom], rules: Iterable[GroundRule]) -> None:
        self.heads = {head: column for column, head in enumerate(dict.fromkeys(heads))}
        self.parents: dict[Formula, int] = {}
        self.rules: list[GroundRule] = []
        rows, order, known = [], tuple(self.heads), self.parents.get
        for rule in rules:
            bodies = rule.bodies
            parts = bodies[0] if len(bodies) == 1 else [Op(";", tuple(map(conjunction, bodies)))]
            body = tuple(dict.fromkeys([known(part) or self._signed(part) for part in parts]))
            if len(body) < 2 or min(body) > 0 or len(set(map(abs, body))) == len(body):
                self.rules.append(rule)
                columns = None if rule.heads == order else tuple([self.heads[head] for head in rule.heads])
                rows.append((body, rule.odds, columns))
        self._rows = tuple(rows)
        self._choices: tuple[Widening, Choices] | None = None

    def choices(self, widening: Widening) -> Choices:
        if not self._choices or self._choices[0] != widening:
            self._choices = widening, _choices(self._rows, len(self.heads), widening)
        return self._choices[1]

    def _signed(self, part: Formula) -> int:
        sign = 1
        while type(part) is Op and part.symbol == "not":
            part, sign = part.parts[0], -sign
        return sign * self.parents.setdefault(part, len(self.parents) + 1)


class Tables:
    """The chance rules that are written without variables. Their tables serve every state of the evidence."""

    def __init__(self) -> None:
        self._rules: dict[frozenset[Atom], list[GroundRule]] = {}
        self._head_sets: dict[Atom, list[frozenset[Atom]]] = {}
        self._tables: dict[frozenset[Atom], Table] = {}
        self._odds: dict[tuple[int, ...], Odds] = {}

    def __contains__(self, atom: object) -> bool:
        return atom in self._head_sets

    def odds(self, statement: Chance, place: Place | None) -> Odds:
        """Shared by rules with the very same numbers, as readers give them, so that equal tables are compiled once."""
        key = statement.exhaustive, *[id(end) for head in statement.heads for end in (head.lower, head.upper)]
        if key not in self._odds:
            self._odds[key] = Odds(statement.heads, statement.exhaustive, place)
        return self._odds[key]

    def add(self, rule: GroundRule) -> None:
        if (heads := frozenset(rule.heads)) not in self._rules:
            for head in heads:
                self._head_sets.setdefault(head, []).append(heads)
        self._rules.setdefault(heads, []).append(rule)
        self._tables.pop(heads, None)

    def of(self, atom: Atom) -> dict[frozenset[Atom], Table]:
        for heads in (head_sets := self._head_sets.get(atom, ())):
            if heads not in self._tables:
                self._tables[heads] = Table(self._rules[heads][0].heads, self._rules[heads])
        return {heads: self._tables[heads] for heads in head_sets}


@lru_cache(maxsize=64)  # the steps of a chain all have the same table
def _choices(
    rows: tuple[tuple[tuple[int, ...], Odds, tuple[int, ...] | None], ...], width: int, widening: Widening
) -> Choices:
    return Choices([Choice(body, *odds.reachable(columns, width, widening)) for body, odds, columns in rows])


def _placed(weights: Sequence[Number], columns: Sequence[int], width: int) -> list[Number]:
    """A head that is listed twice has both weights."""
    found: list[Number] = [0] * width
    for column, weight in zip(columns, weights, strict=True):
        found[column] = simplest(found[column] + weight) if found[column] else weight
    return found
