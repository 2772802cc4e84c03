"""Listings of what is in a knowledge base."""

from collections.abc import Iterator
from itertools import islice

from kb.errors import InputError, nearest
from kb.language.printer import show, show_predicate, show_statement
from kb.language.syntax import Clause, atoms
from kb.store.base import KnowledgeBase
from reasoner.results.lines import Line, line

MOST_SHOWN = 200


def listing_lines(base: KnowledgeBase, name: str) -> Iterator[Line]:
    """Everything, or what speaks of the predicate `name`, with or without its arity."""
    known = sorted(base.predicates())
    chosen = [each for each in known if name in ("", each[0], show(each[0]), show_predicate(each))]
    if name and not chosen:
        meant = nearest(name, (each[0] for each in known))
        raise InputError(f"there is no predicate {name}", hint=f"did you mean {meant}?" if meant else "")
    kinds = [line(f"% {base.program.kinds[each]:<9} {show_predicate(each)}", "note") for each in chosen]
    yield from _cut(iter(kinds), len(kinds), "no statements")
    clauses = [each for each in base if not name or any(atom.predicate in chosen for atom in atoms(each.statement))]
    yield from _cut((line(show_statement(clause.statement)) for clause in clauses), len(clauses))


def evidence_lines(base: KnowledgeBase) -> Iterator[Line]:
    """What was asserted comes first. A crisp fact that was asserted is shown too, since it can derive evidence."""
    crisp = [
        clause for clause in base.facts if clause.asserted and clause.statement.predicate not in base.program.kinds
    ]
    clauses = sorted([*base.evidence(), *crisp], key=lambda clause: not clause.asserted)
    lines = ([("", show(clause.statement).ljust(39)), ("note", f" {_origin(clause)}")] for clause in clauses)
    yield from _cut(lines, len(clauses), "no evidence")


def _cut(lines: Iterator[Line], count: int, if_none: str = "") -> Iterator[Line]:
    yield from islice(lines, MOST_SHOWN)
    if count > MOST_SHOWN:
        yield line(f"and {count - MOST_SHOWN:,} more; :save writes them all", "note")
    if not count and if_none:
        yield line(if_none, "note")


def _origin(clause: Clause) -> str:
    return "asserted" if clause.asserted or not clause.place else f"{clause.place.file}:{clause.place.line}"
