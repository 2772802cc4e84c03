"""What takes a whole ProbLog program: its directives, unknown predicates, negated heads, queries and evidence."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from pathlib import PurePath
from typing import Any, NamedTuple

from kb.errors import InputError, Place, Source, nearest
from kb.formats.problog.bindings import Flow
from kb.formats.problog.dependencies import Dependencies
from kb.formats.problog.goals import constant
from kb.formats.problog.order import NO_REPAIRS, check_order
from kb.formats.problog.requests import Requests
from kb.formats.problog.terms import LIST, Compound, is_a, operands, sentences
from kb.formats.problog.translation import Sentence, contest, is_request, side, split, translate
from kb.formats.registry import Context
from kb.language.printer import show, show_predicate
from kb.language.syntax import (
    Clause,
    Declaration,
    Include,
    Predicate,
    Remark,
)


class _UnknownFails:
    """The directive `unknown(fail)`."""


class _Library(NamedTuple):
    """One of ProbLog's own. Programs often load one that they never call."""

    name: str


DIRECTIVES = (_UnknownFails, _Library)


def parse(source: Source) -> Iterator[Clause]:
    for term, place in sentences(source):
        if is_a(term, ":-", 1):
            yield from (Clause(each, place) for goal in operands(term.args[0], ",") for each in _directive(goal, place))
        elif is_a(term, "?-", 1):
            yield Clause(split(Compound("query", term.args, term.place), place), place)
        else:
            yield Clause(split(term, place), place)


def _directive(goal: Any, place: Place) -> Iterator[Any]:
    if type(goal) is not Compound:
        raise InputError(f"the directive {show(goal)} is not supported", place)
    if is_a(goal, "use_module", 1, 2) and is_a(library := goal.args[0], "library", 1):
        yield _Library(show(constant(library.args[0])))
    elif is_a(goal, "consult", 1) or is_a(goal, "use_module", 1) or is_a(goal, LIST):
        for name in (str(constant(file)).strip('"') for arg in goal.args for file in operands(arg, LIST)):
            yield Include(name if PurePath(name).suffix else f"{name}.pl")
    elif is_a(goal, "unknown", 1):
        yield from [_UnknownFails()] * is_a(goal.args[0], "fail", 0)
    elif is_a(goal, "dynamic"):
        listed = [each for arg in goal.args for each in operands(arg, ",")]
        if not all(is_a(each, "/", 2) and type(each.args[1]) is int for each in listed):
            raise InputError("expected predicates, such as p/1", goal.place)
        yield Declaration("dynamic", tuple((str(constant(each.args[0])), each.args[1]) for each in listed))
    else:
        raise goal.refusal("the directive")


def link(clauses: list[Clause], context: Context) -> list[Clause]:
    ours = [clause.statement for clause in clauses if type(clause.statement) is Sentence]
    heads = [(head, each.place) for each in ours for head in each.heads if type(head.term) is Compound]
    contested = {head.term.predicate: place for head, place in heads if head.negated}
    graph = Dependencies()
    graph.add(each for each in chain(context.held, clauses) if type(each.statement) not in (Sentence, *DIRECTIVES))
    foreign = {*graph.clauses, *graph.random}
    defined = {*graph.defined, *(head.term.predicate for head, _ in heads if not is_request(head.term))}
    directives = [each for each, _, _ in clauses if type(each) in DIRECTIVES]
    parts = {id(each): list(translate(each, defined, contested, NO_REPAIRS)) for each in ours}
    repairs, warnings = check_order([each for part in parts.values() for each in part if type(each) is Flow])
    if repairs != NO_REPAIRS:
        parts = {id(each): list(translate(each, defined, contested, repairs)) for each in ours}
    found, translated = [], []
    for clause in clauses:
        if type(clause.statement) is not Sentence:
            found += [clause] * (type(clause.statement) not in DIRECTIVES)
            continue
        for each in parts[id(clause.statement)]:
            if type(each) is Remark:
                context.remarks.append(Clause(each, clause.place))
            elif type(each) is not Flow:
                translated.append(Clause(each, clause.place))
                found.append(translated[-1])
    context.remarks += warnings
    extra = []
    for predicate, place in contested.items():
        rule = contest(predicate)
        extra += [Clause(rule, place), Clause(Declaration("dynamic", (side(rule.head, False).predicate,)), place)]
    graph.add(translated + extra)
    extra += _unknown(graph.missing(translated), graph.defined, directives)
    extra += graph.negative_cycles(translated + extra)
    requests = Requests(graph, {id(clause) for clause in translated}, foreign)
    return [*(each for clause in found for each in requests.finish(clause)), *extra, *requests.possibilities()]


def _unknown(missing: dict[Predicate, Place | None], defined: set[Predicate], directives: list[Any]) -> list[Clause]:
    """As in ProbLog, these are errors unless a directive makes them false. None can if a library may define them."""
    libraries = ", ".join(f"library({each.name})" for each in directives if type(each) is _Library)
    for predicate, place in () if directives and not libraries else missing.items():
        meant = nearest(show_predicate(predicate), map(show_predicate, defined))
        remedy = f"what {libraries} defines is not read" if libraries else "`:- unknown(fail).` makes such calls fail"
        hint = f"did you mean {meant}? " * bool(meant) + remedy
        raise InputError(f"{show_predicate(predicate)} has no clauses", place and place.find(predicate[0]), hint)
    return [Clause(Declaration("dynamic", (predicate,)), place) for predicate, place in missing.items()]
