"""Turning clauses into the order in which to run them, for each pattern of known arguments.

pyDatalog takes literals as written, and right recursion is quadratic in it. So each call pattern gets
its own clauses: tests come as early as they can, and a linear closure becomes one walk from its start.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from kb.datalog.bodies import Body, Derivation, bindable, bound_by, is_absence, needed_by
from kb.language.syntax import Atom, Formula, Op, Predicate, Term, Var, variables

Known = tuple[bool, ...]


class Call(NamedTuple):
    """A relation with its known arguments. With `walk`, the helper that walks its closure."""

    relation: Predicate | Derivation
    known: Known
    walk: bool = False


class Stored(NamedTuple):
    name: str
    arity: int


class Absent(NamedTuple):
    """True if no row matches the known arguments."""

    name: str
    known: Known


class Builtin(NamedTuple):
    literal: Op
    inputs: tuple[Var, ...]
    output: Var | None
    derivation: Derivation
    recursive: bool


Step = tuple[Call | Stored | Absent | Builtin, tuple[Term, ...]]
Plan = tuple[Step, list[Step]]


class Planner:
    def __init__(self, rules: Mapping[Predicate, Sequence[Derivation]], groups: Mapping[Predicate, int]) -> None:
        self.rules, self._groups = rules, groups

    def plans(self, call: Call) -> Iterator[Plan]:
        relation = call.relation
        if isinstance(relation, Derivation):
            yield (call, relation.head), self._order(relation, relation.body, _known(relation.head, call), None)
            return
        row = tuple(Var(f"#{column}") for column in range(relation[1]))
        steps = {rule: step for rule in self.rules[relation] if (step := _linear_step(rule, relation, call))}
        exits: list[tuple[tuple[Term, ...], list[Step]]] = [(row, [(Stored(*relation), row)])]
        for rule in self.rules[relation]:
            if rule not in steps:
                exits.append((rule.head, self._order(rule, rule.body, _known(rule.head, call), relation)))
        if not steps:
            yield from (((call, head), body) for head, body in exits)
            return
        # walk(Start, Here): the recursive clauses lead from the known arguments Start to Here.
        walk = call._replace(walk=True)
        start = tuple(Var(f"#start{column}") for column in range(relation[1]))
        origin = _known(start, call)
        yield (walk, origin + origin), []
        for rule, (onward, rest) in steps.items():
            here = _known(rule.head, call)
            body = [(walk, origin + here), *self._order(rule, rest, here, relation)]
            yield (walk, origin + _known(onward.args, call)), body
        for head, body in exits:
            answer = tuple(first if known else term for first, term, known in zip(start, head, call.known, strict=True))
            yield (call, answer), [(walk, origin + _known(head, call)), *body]

    def _order(self, rule: Derivation, body: Body, given: Iterable[Term], head: Predicate | None) -> list[Step]:
        group = self._groups.get(head) if head else None

        def recurs(literal: Formula) -> bool:
            return type(literal) is Atom and self._groups.get(literal.predicate, -1) == group

        recursive = any(map(recurs, rule.body))
        bound = {term for term in given if type(term) is Var}
        safe = bound_by(body, bound)
        # In a recursion, computing from the caller's values could count on for ever where the facts do not.
        computable = set() if recursive else bound
        steps, waiting = [], list(body)
        inputs = {id(literal): safe.intersection(variables(literal)) for literal in body}
        while waiting:
            ready = [each for each in waiting if bound.issuperset(inputs[id(each)])]
            for literal in ready or [_most_selective(waiting, bound, computable, recurs)]:
                steps.append(self._step(literal, bound, rule, recursive))
                bound.update(inputs[id(literal)])
                if type(literal) is Atom or not ready:
                    computable.update(inputs[id(literal)])
                waiting.remove(literal)
        return steps

    def _step(self, literal: Any, bound: Collection[Var], rule: Derivation, recursive: bool) -> Step:
        atom = literal.parts[0] if is_absence(literal) else literal
        if type(atom) is not Atom:
            inputs = tuple(variable for variable in variables(literal) if variable in bound)
            output = bindable(literal, bound)
            return Builtin(literal, inputs, output, rule, recursive), (*inputs, output) if output else inputs
        known = tuple(type(arg) is not Var or arg in bound for arg in atom.args)
        if atom is not literal:
            return Absent(atom.name, known), tuple(arg for arg, has in zip(atom.args, known, strict=True) if has)
        return Call(atom.predicate, known) if atom.predicate in self.rules else Stored(*atom.predicate), atom.args


def _known(args: tuple[Term, ...], call: Call) -> tuple[Term, ...]:
    return tuple(arg for arg, known in zip(args, call.known, strict=True) if known)


def _most_selective(waiting: list[Formula], bound: set[Var], computable: set[Var], recurs: Any) -> Formula:
    def rank(literal: Formula) -> float:
        if isinstance(literal, Atom):
            known = sum(type(arg) is not Var or arg in bound for arg in literal.args)
            return 2 + known - recurs(literal) / 2 if known else 1 + recurs(literal) / 2
        if not (output := bindable(literal, bound)):
            return -1
        if not computable.issuperset(set(variables(literal)) - {output}):
            return 0
        return 0.5 if literal.symbol == "between" else float("inf")

    return max(waiting, key=rank)


def _linear_step(rule: Derivation, predicate: Predicate, call: Call) -> tuple[Atom, Body] | None:
    """The recursive literal and the rest of a clause that hands its unknown arguments on untouched."""
    calls = [literal for literal in rule.body if type(literal) is Atom and literal.predicate == predicate]
    if len(calls) != 1 or all(call.known) or not any(call.known):
        return None
    onward, rest = calls[0], tuple(literal for literal in rule.body if literal is not calls[0])
    unknown = call._replace(known=tuple(not known for known in call.known))
    handed, moved = _known(rule.head, unknown), _known(onward.args, call)
    untouched = set(variables(handed)) - set(variables(rest, moved, _known(rule.head, call)))
    if handed != _known(onward.args, unknown) or len(untouched) != len(handed):
        return None
    needed = set(needed_by(rest, set(variables(rest)) - bound_by(rule.body))) | set(variables(moved))
    return (onward, rest) if needed <= bound_by(rest) else None
