"""Turning clauses into the order in which to run them, for each pattern of known arguments.

pyDatalog takes literals as written, and right recursion is quadratic in it. So each call pattern gets
its own clauses: tests come as early as they can, and a linear closure becomes one walk from its start.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from kb.datalog import arithmetic
from kb.datalog.bodies import Body, Derivation, bindable, bound_by, is_absence, needed_by
from kb.datalog.rules import Known, Rules, known_args
from kb.language.printer import show
from kb.language.syntax import Atom, Formula, Predicate, Term, Var, canonical, conjunction, variables

MOST_NESTED = 8  # rules below a join, which answers their calls by queries of its own


class Call(NamedTuple):
    """A predicate with its known arguments. With `walk`, the helper that walks its closure."""

    relation: Predicate
    known: Known
    walk: bool = False


class Stored(NamedTuple):
    name: str
    arity: int


@dataclass(frozen=True, eq=False)
class Run:
    """Literals in a row that need no resolution, and so are joined a set at a time."""

    literals: Body
    inputs: tuple[Var, ...]
    outputs: tuple[Var, ...]
    rule: Derivation
    recursive: bool = False
    repeated: bool = False  # the same inputs may come again


class _Move(NamedTuple):
    """Literals that lead from some values to others."""

    here: tuple[Term, ...]
    there: tuple[Term, ...]
    body: Body


Step = tuple[Call | Stored | Run, tuple[Term, ...]]
Plan = tuple[Step, list[Step]]


def plans(rules: Rules, call: Call, has_facts: bool) -> Iterator[Plan]:
    """The clauses that answer a call."""
    relation = call.relation
    row = tuple(Var(f"#{column}") for column in range(relation[1]))
    walkable = () if relation in rules.demanding else rules[relation]
    steps = {rule: step for rule in walkable if (step := _linear_step(rule, relation, call))}
    exits: list[tuple[tuple[Term, ...], list[Step]]] = [(row, [(Stored(*relation), row)])] if has_facts else []
    for rule in rules[relation]:
        if rule not in steps:
            exits.append((rule.head, _steps(rules, rule, rule.body, _known(rule.head, call), rule.head, relation)))
    if not steps:
        yield from (((call, head), body) for head, body in exits)
        return
    # walk(Start, Here): the recursive clauses lead from the known arguments Start to Here.
    walk = call._replace(walk=True)
    origin = _known(tuple(Var(f"#start{column}") for column in range(relation[1])), call)
    moves = {rule: _Move(_known(rule.head, call), _known(to.args, call), rest) for rule, (to, rest) in steps.items()}
    ends = [_Move(_known(x.head, call), _unknown(x.head, call), x.body) for x in rules[relation] if x not in steps]
    # If the last step is like any other, the places that the walk reaches are the answers, and need no second table.
    closure = not has_facts and set(map(_canonical, ends)) == set(map(_canonical, moves.values()))

    def reached(place: tuple[Term, ...]) -> Step:
        return (call, _merged(origin, place, call)) if closure else (walk, origin + place)

    if not closure:
        yield reached(origin), []
    for rule, (here, there, rest) in moves.items():
        yield reached(there), [reached(here), *_steps(rules, rule, rest, here, there, relation)]
    for head, body in exits:
        answer = _merged(origin, _unknown(head, call), call)
        yield ((call, head), body) if closure else ((call, answer), [reached(_known(head, call)), *body])


def lone_run(rules: Rules, guard: Derivation, known: Known) -> Run:
    """A guard or a query, whose head has distinct variables. Nothing calls it, so it is one join."""
    given = tuple(variables(*[term for term, has in zip(guard.head, known, strict=True) if has]))
    rules.check(guard.body, given, (), guard.place)
    return Run(_ordered(rules, guard.body, given, lambda _: False, False), given, tuple(variables(guard.head)), guard)


def _steps(
    rules: Rules, rule: Derivation, body: Body, given: tuple[Term, ...], wanted: tuple[Term, ...], head: Predicate
) -> list[Step]:
    def recurs(literal: Formula) -> bool:
        return type(literal) is Atom and rules.groups.get(literal.predicate) == rules.groups[head]

    def resolved(literal: Formula) -> bool:
        return recurs(literal) or (type(literal) is Atom and rules.heights.get(literal.predicate, 0) > MOST_NESTED)

    recursive, bound = any(map(recurs, rule.body)), dict.fromkeys(variables(given))
    order, safe = _ordered(rules, body, bound, recurs, recursive), bound_by(body, bound)
    steps: list[Step] = []
    start = 0
    for end in [*(at for at, literal in enumerate(order) if resolved(literal)), len(order)]:
        if literals := order[start:end]:
            later = safe.intersection(variables(order[end:], wanted))
            inputs, outputs = tuple(bound), tuple(v for v in variables(literals) if v in later and v not in bound)
            only_lookups = all(type(each) is Atom or is_absence(each) for each in literals)
            if repeated := bool(head in rules.recursive and inputs and outputs and only_lookups):
                inputs = tuple(variable for variable in variables(literals) if variable in bound)
            steps.append((Run(literals, inputs, outputs, rule, recursive, repeated), inputs + outputs))
            bound.update(dict.fromkeys(outputs))
        if end < len(order) and isinstance(atom := order[end], Atom):
            steps.append((Call(atom.predicate, known_args(atom, bound)), atom.args))
            bound.update(dict.fromkeys(variables(atom)))
        start = end + 1
    return steps


def _ordered(
    rules: Rules, body: Body, given: Iterable[Var], recurs: Callable[[Formula], bool], recursive: bool
) -> Body:
    if len(body) < 2:
        return body
    bound = set(given)
    safe = bound_by(body, bound)
    # In a recursion, computing from the caller's values could count on for ever where the facts do not.
    computable = set() if recursive else bound
    # The order in which they are written must not decide whether undefined arithmetic is reached.
    waiting = sorted(body, key=show) if rules.can_fail(body) else list(body)
    inputs = {id(literal): safe.intersection(variables(literal)) for literal in body}

    def rank(literal: Formula) -> float:
        if isinstance(literal, Atom):
            if not rules.accepts(literal, bound):
                return -1
            known = sum(known_args(literal, bound))
            if not known:
                return 1 + recurs(literal) / 2
            return 2 + known - (literal.predicate in rules.recursive) / 2  # a closure has many rows for each value
        if not (output := bindable(literal, bound)):
            # Undoing `J is I + 1` saves running through every I.
            undone = arithmetic.invertible(literal, bound)
            return float("inf") if undone and computable.issuperset(inputs[id(literal)] - {undone}) else -1
        if not computable.issuperset(inputs[id(literal)] - {output}):
            return 0
        return 0.5 if literal.symbol == "between" else float("inf")

    order: list[Formula] = []
    while waiting:
        # Tests come before calls, which they may keep from recurring for ever.
        ready = sorted((each for each in waiting if bound >= inputs[id(each)]), key=lambda each: type(each) is Atom)
        for literal in ready or [max(waiting, key=rank)]:
            order.append(literal)
            bound.update(inputs[id(literal)])
            if type(literal) is Atom or not ready:
                computable.update(inputs[id(literal)])
            waiting.remove(literal)
    return tuple(order)


def _known(args: tuple[Term, ...], call: Call) -> tuple[Term, ...]:
    return tuple(arg for arg, known in zip(args, call.known, strict=True) if known)


def _unknown(args: tuple[Term, ...], call: Call) -> tuple[Term, ...]:
    return tuple(arg for arg, known in zip(args, call.known, strict=True) if not known)


def _merged(known: Iterable[Term], unknown: Iterable[Term], call: Call) -> tuple[Term, ...]:
    sources = iter(unknown), iter(known)
    return tuple([next(sources[each]) for each in call.known])


def _canonical(move: _Move) -> Formula:
    """The same for moves that differ only in the names of their variables."""
    return canonical(conjunction([Atom("here", move.here), Atom("there", move.there), *move.body]))


def _linear_step(rule: Derivation, predicate: Predicate, call: Call) -> tuple[Atom, Body] | None:
    """The recursive literal and the rest of a clause that hands its unknown arguments on untouched."""
    calls = [literal for literal in rule.body if type(literal) is Atom and literal.predicate == predicate]
    if len(calls) != 1 or all(call.known) or not any(call.known):
        return None
    onward, rest = calls[0], tuple(literal for literal in rule.body if literal is not calls[0])
    handed, moved = _unknown(rule.head, call), _known(onward.args, call)
    untouched = set(variables(handed)) - set(variables(rest, moved, _known(rule.head, call)))
    if handed != _unknown(onward.args, call) or len(untouched) != len(handed):
        return None
    needed = set(needed_by(rest, set(variables(rest)) - bound_by(rule.body))) | set(variables(moved))
    return (onward, rest) if needed <= bound_by(rest) else None
