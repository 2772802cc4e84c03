"""Constants that the knowledge base cannot tell apart.

If swapping two constants maps the facts and evidence onto themselves, and no other statement names
either, then it maps every answer to an answer. One individual can then be grounded for all its like.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from fractions import Fraction
from typing import Any

from kb.analysis.program import Program
from kb.datalog.facts import Facts
from kb.language.syntax import (
    ARITHMETIC,
    BUILTINS,
    Atom,
    Constant,
    Formula,
    Head,
    Member,
    Op,
    Row,
    Var,
    Weighted,
    is_op,
    substitute,
    subtrees,
)

COMPUTING = ARITHMETIC | BUILTINS - {"=", "==", "\\="}


class Symmetry:
    def __init__(self, program: Program, facts: Facts, evidence: Iterable[Formula]) -> None:
        self._named, self._numbers_differ = program.derived(_distinguished)
        self._profiles: dict[Constant, list[Any]] = defaultdict(list)
        for (name, arity), relation in facts.relations.items():
            for row in relation.clauses:
                for constant in row:
                    shape = name if arity == 1 else (name, *[None if arg == constant else arg for arg in row])
                    self._profiles[constant].append(shape)
        for formula in evidence:
            for constant in constants_of(formula):
                self._profiles[constant].append((substitute(formula, {constant: None}),))  # type: ignore[dict-item]

    def likeness(self, row: Row, named: Collection[Constant] = ()) -> Hashable:
        """Equal for two rows only if some swap of like constants turns one into the other."""
        return tuple([
            value
            if value in self._named or value in named or (self._numbers_differ and type(value) is not str)
            else (row.index(value), frozenset(self._profiles.get(value, ())), type(value) is str)
            for value in row
        ])  # fmt: skip


def constants_of(node: Any) -> set[Constant]:
    holders = (each for each in subtrees(node) if type(each) in (Atom, Op))
    terms = (term for each in holders for term in (each.args if type(each) is Atom else each.parts))
    return {term for term in terms if isinstance(term, str | int | Fraction)}


def _distinguished(program: Program) -> tuple[set[Constant], bool]:
    """The constants that statements name, and whether any statement uses the value of a number."""
    statements = tuple(clause.statement for clause in program.clauses)
    return constants_of(statements), any(
        (type(node) is Op and node.symbol in COMPUTING)
        or (type(node) in (Weighted, Head) and Var in (type(node.lower), type(node.upper)))
        or (is_op(node, "at_least") and type(node.parts[0]) is Var)
        or (type(node) is Atom and node.predicate == ("integer", 1))
        or (type(node) is Member and type(node.mass) is Var)
        for node in subtrees(statements)
    )
