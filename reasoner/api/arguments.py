"""Checking and parsing what callers pass, and warning them."""

import sys
import warnings
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from kb.errors import TYPED, InputError, Source, nearest, printable
from kb.formats.registry import MISSION_TIME
from kb.language.parser import check_weights, parse_typed
from kb.language.printer import show
from kb.language.syntax import (
    TRUE,
    Atom,
    Clause,
    Evidence,
    Formula,
    Include,
    Observation,
    Query,
    Update,
    free_variables,
    observed_formula,
)
from kb.numbers import Number
from kb.store.base import KnowledgeBase

Asked = str | Clause


class InputWarning(UserWarning):
    """Input that is valid, but probably not what was meant."""


def single(base: KnowledgeBase, query: Asked) -> tuple[Clause, Formula]:
    clause = as_query(query)
    base.check_names(clause)
    formula = clause.statement.formula
    if loose := free_variables(clause.statement):
        place = clause.place and clause.place.find(show(loose[0]))
        hint = "name an individual; in Python, ask_all answers for every instance"
        raise InputError(f"this needs a query without variables, but has {show(loose[0])}", place, hint)
    if clause.statement.guard != TRUE:
        raise InputError("this needs a query without a guard", clause.place, "use ask_all")
    return clause, formula


def source(name: str, text: object) -> Source:
    if not isinstance(text, str):
        raise InputError(f"expected a text, found {type(text).__name__}")
    return Source(name, text)


def supposition(evidence: Iterable[str] | None) -> list[Clause]:
    texts = [] if evidence is None else [evidence] if isinstance(evidence, str) else list(evidence)
    if isinstance(evidence, Mapping) or not all(isinstance(text, str) for text in texts):
        raise InputError("evidence is a list of texts", hint='for example ["fever", "not rash"]')
    clauses = [each._replace(statement=each[0].statement) for text in texts for each in updates_in("assert", text)]
    for statement, place, _ in clauses:
        if type(statement) not in (Atom, Evidence, Observation):
            raise InputError("expected a ground fact, formula or observation", place, "use tell for other statements")
    return clauses


def observing(formula: str, weight: Any) -> list[Clause]:
    from kb.formats.rows import facts_from

    updates = updates_in("assert", formula)
    if len(updates) != 1 or type(observed := updates[0].statement.statement) not in (Atom, Evidence):
        raise InputError("expected one ground formula to observe", updates[-1].place)
    if weight is not None:
        ends = facts_from("the weight", [weight])[0].statement.args
        if len(ends) not in (1, 2):
            raise InputError("a weight is a number, or a pair of numbers")
        check_weights(ends[0], ends[-1], None)
        observation = Observation(ends[0], ends[-1], observed_formula(observed))
        updates = [Clause(Update("assert", observation), updates[0].place)]
    return updates


def as_query(query: Asked) -> Clause:
    if isinstance(query, Clause):
        return query
    clauses = parse_typed(source(TYPED, query), bare="query")
    if len(clauses) != 1 or type(clauses[0].statement) is not Query:
        raise InputError("expected one query", clauses[-1].place if clauses else None)
    return clauses[0]


def updates_in(keyword: str, text: str) -> list[Clause]:
    updates = []
    for statement, place, _ in parse_typed(source(TYPED, text), bare="evidence"):
        if type(statement) is Update and place and place.text.startswith("observe"):
            statement = statement.statement
        if type(statement) in (Query, Include) or (type(statement) is Update and statement.keyword != keyword):
            raise InputError(f"expected something to {keyword}", place)
        updates.append(Clause(statement if type(statement) is Update else Update(keyword, statement), place))
    if not updates:
        raise InputError(f"expected something to {keyword}")
    return updates


def check_choice(what: str, name: str, choices: Collection[str]) -> None:
    if not isinstance(name, str) or name not in choices:
        meant = nearest(str(name), choices)
        raise InputError(
            f"there is no {what} `{name}`", hint=f"did you mean {meant}?" if meant else f"use {', '.join(choices)}"
        )


def hours(value: Any) -> Number:
    if value == MISSION_TIME:
        return MISSION_TIME
    from kb.formats.tables.cells import constant

    if isinstance(number := constant(value), str) or number < 0:
        raise InputError("the mission time must be a number of hours, and not negative")
    return number


def warn(text: str) -> None:
    """At the line of the caller's own code."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ("kb", "reasoner"):
        frame, level = frame.f_back, level + 1
    warnings.warn("\n".join(map(printable, text.split("\n"))), InputWarning, stacklevel=level)
