"""How an answer moved as the evidence arrived."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from kb.language.printer import show, show_item
from kb.language.syntax import Atom, Evidence, Formula, Observation, observed_formula, operands
from kb.store.journal import Journal
from reasoner.inquiry import Inquiry, as_answer
from reasoner.inquiry.jeffrey import Observed, sightings_of
from reasoner.results.answer import Answer, abridged

MOST_STAGES = 16


def history(inquiry: Inquiry, journal: Journal, formula: Formula, mode: str) -> Iterator[tuple[str, Answer]]:
    """Each relevant piece of evidence, in order, with the answer given all so far. Raises OutOfTime."""
    grounded, arrival = inquiry.ground(formula), _arrival(journal)
    sightings = sightings_of(grounded)
    # What rules derive, and a written condition, count as last.
    pieces: list[Any] = [*grounded.evidence, *(each.observation for each in sightings)]
    pieces.sort(key=lambda piece: arrival.get(piece, len(arrival)))
    stride = -(-len(pieces) // MOST_STAGES) or 1
    for start in range(-stride, len(pieces), stride) if pieces else ():
        known = set(pieces[: start + stride])
        evidence = tuple(
            x for each, x in zip(grounded.evidence, grounded.problem.evidence, strict=True) if each in known
        )
        then = replace(grounded, problem=grounded.problem._replace(evidence=evidence))
        if isinstance(then, Observed):
            then = replace(then, sightings=[each for each in sightings if each.observation in known])
        label = "+ " + abridged(", ".join(map(show_item, pieces[start : start + stride]))) if known else "no evidence"
        yield label, as_answer(show(formula), mode, inquiry.outcome(then, mode))


def _arrival(journal: Journal) -> dict[Any, int]:
    stated = (clause.statement for step in journal.steps for change in step.changes for clause in change.added)
    order: dict[Any, None] = {}
    for statement in (each for each in stated if type(each) in (Atom, Evidence, Observation)):
        for piece in [statement] if type(statement) is Observation else operands(observed_formula(statement), ","):
            order.pop(piece, None)
            order[piece] = None
    return {piece: at for at, piece in enumerate(order)}
