"""Rule bodies and guards: splitting them at `;`, and which variables their literals bind."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, product
from math import prod
from typing import Any

from kb import limits
from kb.errors import InputError, Place
from kb.language.printer import show
from kb.language.syntax import Atom, Formula, Op, Predicate, Term, Var, is_op, negation, variables

Body = tuple[Formula, ...]  # atoms and built-ins, each perhaps under one `not`
Accepts = Callable[[Atom, Collection[Var]], bool]


@dataclass(frozen=True, eq=False)
class Derivation:
    """A Datalog clause: the rows of `head` for which `body` holds."""

    head: tuple[Term, ...]
    body: Body
    place: Place | None
    joins: dict[tuple[bool, ...], Any] = field(default_factory=dict)  # compiled, for each pattern of known arguments

    @cached_property
    def lookup(self) -> Predicate | None:
        """The predicate whose rows these are, if it is that simple."""
        only = self.body[0] if len(self.body) == 1 else None
        return only.predicate if type(only) is Atom and only.args == self.head == tuple(variables(self.head)) else None


def alternatives(formula: Formula, place: Place | None, whole: Callable[[Formula], bool] | None = None) -> list[Body]:
    """The disjunctive normal form. Inside a conjunction, a part for which `whole` holds is not multiplied out."""

    if type(formula) is Atom:
        return [(formula,)]

    def split(node: Any, holds: bool, nested: bool) -> list[Body]:
        while is_op(node, "not"):
            node, holds = node.parts[0], not holds
        if is_op(node, "=>"):
            node = Op(";", (negation(node.parts[0]), node.parts[1]))
        elif is_op(node, "<=>") and not (whole and whole(node)):
            node = Op(";", (Op(",", node.parts), Op(",", tuple(map(negation, node.parts)))))
        disjoins = is_op(node, ";" if holds else ",")
        if not is_op(node, ",", ";") or (disjoins and nested and node.parts and whole and whole(node)):
            return [(node if holds else negation(node),)]
        parts = [split(part, holds, nested or not disjoins) for part in node.parts]
        limits.ALTERNATIVES.check((sum if disjoins else prod)(map(len, parts)), place)
        return list(chain(*parts)) if disjoins else [tuple(chain(*choice)) for choice in product(*parts)]

    return split(formula, True, False)


def bindable(literal: Formula, bound: Collection[Var]) -> Var | None:
    """The variable to which this built-in can give values, once those in `bound` have theirs."""
    if not isinstance(literal, Op) or literal.symbol not in ("=", "is", "between"):
        return None
    for position in {"=": (0, 1), "is": (0,), "between": (2,)}[literal.symbol]:
        output, inputs = literal.parts[position], literal.parts[:position] + literal.parts[position + 1 :]
        if type(output) is Var and output not in bound and all(each in bound for each in variables(inputs)):
            return output
    return None


def bound_by(body: Sequence[Formula], given: Iterable[Var] = (), accepts: Accepts | None = None) -> set[Var]:
    """The variables that get values. An atom gives none until `accepts` says that it can be called."""
    bound, waiting = set(given), list(body)
    while True:
        left = []
        for literal in waiting:
            if type(literal) is Atom and (not accepts or accepts(literal, bound)):
                bound.update([arg for arg in literal.args if type(arg) is Var])
            elif output := bindable(literal, bound):
                bound.add(output)
            else:
                left.append(literal)
        if len(left) in (0, len(waiting)):
            return bound
        waiting = left


def needed_by(body: Sequence[Formula], wild: Collection[Var]) -> list[Var]:
    """The variables that must have values for this body to be evaluated."""
    ignored = {variable for literal in body if is_absence(literal) for variable in variables(literal)} & set(wild)
    return [variable for variable in variables(*body) if variable not in ignored]


def check_safe(needed: Iterable[Var], bound: Collection[Var], place: Place | None) -> None:
    for variable in needed:
        if variable not in bound:
            hint = "bind it with a positive literal, `is`, `=` or `between`; a constant starts in lower case"
            name = show(variable)
            raise InputError(f"nothing gives the variable {name} a value", place and place.find(name), hint)


def is_absence(literal: Any) -> bool:
    return is_op(literal, "not") and type(literal.parts[0]) is Atom
