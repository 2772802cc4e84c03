"""One ProbLog clause as our statements."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from kb.errors import InputError, Place
from kb.formats.problog.arithmetic import Arithmetic
from kb.formats.problog.bindings import End, Flow, Test
from kb.formats.problog.goals import Goals, atom, constant, from_caller
from kb.formats.problog.order import Repairs
from kb.formats.problog.terms import LIST, Compound, is_a, named, operands, variables_of
from kb.language.parser import check_weights
from kb.language.printer import show
from kb.language.syntax import (
    TRUE,
    Atom,
    Chance,
    Formula,
    Head,
    Op,
    Predicate,
    Query,
    Rule,
    Var,
    conjunction,
    substitute,
    variables,
)
from kb.language.syntax import operands as conjuncts

CONTROL = (("true", 0), ("fail", 0), ("false", 0), ("not", 1))


class Observed(NamedTuple):
    """`evidence(formula, value) :- guard.`"""

    formula: Formula
    value: Any
    guard: Formula


class Outcome(NamedTuple):
    """A head as it was written."""

    weight: Any
    negated: bool
    term: Any


class Sentence(NamedTuple):
    heads: list[Outcome]
    body: Any
    term: Any
    place: Place


def split(term: Any, place: Place) -> Sentence:
    heads, body = term.args if is_a(term, ":-", 2) or is_a(term, "<-", 2) else (term, None)
    outcomes = []
    for each in operands(heads, ";"):
        weight, head = each.args if is_a(each, "::", 2) else (None, each)
        head = head if is_a(head, "query", 1) else with_names(head)
        negated = is_a(head, "\\+", 1) or is_a(head, "not", 1)
        outcomes.append(Outcome(weight, negated, head.args[0] if negated else head))
    return Sentence(outcomes, body, term, place)


def with_names(term: Any) -> Any:
    """With a name for each `_`, since the translation may repeat it."""
    if type(term) is Query:
        return substitute(term, {each: with_names(each) for each in variables(term.formula)})
    if type(term) is Compound and term.args:
        return Compound(term.name, tuple(map(with_names, term.args)), term.place)
    return named(term) if type(term) is Var else term


def is_request(term: Any) -> bool:
    return is_a(term, "query", 1) or is_a(term, "evidence", 1, 2)


def side(head: Atom, negated: bool) -> Atom:
    """A predicate with negated heads holds when it is caused and not prevented."""
    return Atom(f"{head.name} {'prevented' if negated else 'caused'}", head.args)


def translate(
    sentence: Sentence, defined: Collection[Predicate], contested: Collection[Predicate], repairs: Repairs
) -> Iterator[Any]:
    """Statements, warnings and a Flow. `contested` are the predicates that have a negated head somewhere."""
    (first, *others), body, term, place = sentence
    plain = not others and first.weight is None
    request = plain and not first.negated and is_request(first.term)
    written = [] if request else [_head(outcome.term, place) for outcome in sentence.heads]
    given = () if request else [variable for head in sentence.heads for variable in variables_of(head.term)]
    goals = Goals(term, place, defined, given, repairs)
    condition = TRUE if body is None else goals.formula(body)
    if request:
        goals.given.update(variables_of(first.term))
        asked = first.term.args[0]
        formula, value = goals.formula(asked), [*map(constant, first.term.args[1:]), "true"][0]
        if is_a(asked, "\\+", 1) or is_a(asked, "not", 1):  # this negation is of each instance
            goals.steps = [each for each in goals.steps if type(each) is not Test or each.goal is not asked]
        yield Query(formula, condition) if first.term.name == "query" else Observed(formula, value, condition)
    else:
        heads = [
            side(head, outcome.negated) if head.predicate in contested else head
            for head, outcome in zip(written, sentence.heads, strict=True)
        ]
        loose = [each for each in dict.fromkeys(given) if each not in goals.bound]
        _check_shared(loose, sentence)
        if goals.steps:
            goals.steps.append(end := End(place, frozenset(given), choice=not plain))
            condition = goals.witnessed(condition, end)
        condition = from_caller(condition, loose)
        if not plain:
            yield _chance(sentence, heads, condition, goals.arithmetic())
        else:
            yield heads[0] if body is None and not given else Rule(heads[0], condition)
    yield from goals.helpers
    if goals.steps or given:
        yield Flow(written, goals.steps, place)


def _head(term: Any, place: Place) -> Atom:
    if is_request(term):
        raise term.refusal("a probability or a negation on")
    if type(term) is Compound and term.predicate in CONTROL:
        raise term.refusal("a clause for the built-in")
    return atom(term, place)


def _check_shared(loose: list[Var], sentence: Sentence) -> None:
    """Whichever head of a disjunction is called, it must bring all the values that the choice needs."""
    for variable in loose:
        for head in sentence.heads:
            if variable not in variables_of(head.term):
                message = f"neither this head nor the body gives {show(variable)} a value"
                raise InputError(message, head.term.place)


def _chance(sentence: Sentence, atoms: list[Atom], condition: Formula, arithmetic: Arithmetic) -> Chance:
    heads = []
    for (weight, _, term), head in zip(sentence.heads, atoms, strict=True):
        if weight is None:
            raise InputError("each head of a disjunction needs a probability", term.place)
        if is_a(weight, "t") or is_a(weight, "?", 0):
            what = "a probability to learn, t(...)," if weight.name == "t" else "a decision, ?::,"
            raise InputError(f"{what} is not supported", weight.place)
        ends = [arithmetic.named(arithmetic.expression(end)) for end in _ends(weight)]
        check_weights(ends[0], ends[-1], sentence.place)
        heads.append(Head(head, ends[0], ends[-1]))
    if len(heads) > 1 and all(head.lower == head.upper for head in heads):
        points = arithmetic.rounded_down([head.lower for head in heads])
        heads = list(map(Head, atoms, points, points))
    goals = [*conjuncts(condition, ","), *arithmetic.steps]
    return Chance(tuple(heads), conjunction(goals) if goals else TRUE)


def _ends(weight: Any) -> tuple[Any, ...]:
    if type(weight) is Compound and weight.name == LIST and len(weight.args) != 2:
        raise InputError("an interval is written [low, high]", weight.place)
    return weight.args if is_a(weight, LIST) else (weight,)


def contest(predicate: Predicate) -> Rule:
    head = Atom(predicate[0], tuple(Var(f"X{at + 1}") for at in range(predicate[1])))
    return Rule(head, Op(",", (side(head, False), Op("not", (side(head, True),)))))
