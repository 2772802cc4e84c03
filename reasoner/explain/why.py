"""Explaining one answer."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from kb.deadline import OutOfRoom, OutOfTime
from kb.errors import InputError
from kb.grounding.relevance import Grounded
from kb.language.printer import show, show_item
from kb.language.syntax import Atom, Clause, Observation, is_op, observed_formula, operands
from kb.store.base import KnowledgeBase
from reasoner.explain.reasons import BOTH, Reasons, crisp_reasons
from reasoner.inquiry import Inquiry, as_answer
from reasoner.inquiry.jeffrey import Mixture, sightings_of
from reasoner.modes import MODES
from reasoner.outcome import EXACT, PARTIAL, Outcome, out_of_time
from reasoner.results.answer import Answer, Citation
from reasoner.results.explanation import MOST_NAMED, Case, Explanation
from reasoner.results.lines import MOST_LISTED

MOST_LEADING = 5
RANKING = 3.0  # seconds
TOLERANCE = 2e-6  # between two approximations of one answer


def explain(inquiry: Inquiry, query: Clause, answer: Answer, brief: bool, patience: float) -> Explanation:
    """For the query of one answer. A brief explanation has only `because`."""
    explanation = _explained(inquiry, query, answer, brief, patience)
    if not brief and len(explanation.because) > MOST_LISTED and MODES[answer.mode].monotone:
        from reasoner.explain.ranking import importance, narrow

        with inquiry.timed(RANKING):
            if not (events := importance(inquiry, query.statement.formula)).left:
                others = (each for each in events.ranked if each.atom != answer.query)
                explanation.leading = [each for each in others if each.criticality[0] > 0][:MOST_LEADING]
        with inquiry.timed(RANKING):
            weights = [] if explanation.leading else narrow(inquiry, query.statement.formula).ranked
            explanation.steepest = list(dict.fromkeys(each.statement for each in weights))[:MOST_LEADING]
    return explanation


def _explained(inquiry: Inquiry, query: Clause, answer: Answer, brief: bool, patience: float) -> Explanation:
    explanation, mode, workspace = Explanation(answer), answer.mode, inquiry.workspace
    with suppress(OutOfTime, OutOfRoom), inquiry.timed():
        if inquiry.is_crisp(formula := query.statement.formula):
            if answer.status == EXACT:
                clauses, explanation.minimal = crisp_reasons(inquiry.base, query, bool(answer.lower))
                explanation.because = citations(clauses)
            return explanation
        grounded = inquiry.ground(formula)
        outcome = inquiry.outcome(grounded, mode) if answer.status != PARTIAL else out_of_time()
        _check_current(answer, outcome)
        reasons = Reasons(inquiry, grounded, mode, outcome, patience)
        explanation.because, explanation.minimal = citations(reasons.because), reasons.minimal
        if brief:
            return explanation
        explanation.facts = {Citation.of(each) for each in reasons.because if type(each.statement) is Atom}
        explanation.evidence = list(dict.fromkeys(map(show_item, grounded.evidence)))
        explanation.evidence += [show(each.observation) for each in sightings_of(grounded)]
        explanation.set_aside = _set_aside(inquiry.base, grounded)
        if sightings_of(grounded):
            explanation.cases = _cases(inquiry, grounded, answer) if answer.settled else []
            return explanation
        if answer.status != EXACT or not grounded.names or is_op(formula, "entails"):
            return explanation
        for side in BOTH if MODES[mode].monotone else ():
            explanation.behind[side] = citations(reasons.behind(side))
        needed = grounded.problem.keeping(reasons.indexes(reasons.weighed))
        MODES[mode].explain(explanation, grounded, needed, workspace)
    return explanation


def _check_current(answer: Answer, outcome: Outcome) -> None:
    ends = (answer.lower, outcome.lower), (answer.upper, outcome.upper)
    slack = 0 if answer.status == outcome.status == EXACT else TOLERANCE
    if outcome.status != PARTIAL and any(x is not None and y is not None and abs(x - y) > slack for x, y in ends):
        hint = "ask why inside `with r.supposing(evidence):`"
        raise InputError("this answer was given under other evidence or weights", hint=hint)


def citations(clauses: list[Clause]) -> list[Citation]:
    """In the order of their files and places."""
    ordered = sorted(clauses, key=lambda each: (each.place.file, each.place.start) if each.place else ("", 0))
    return list({(clause.place, cited): cited for clause in ordered for cited in [Citation.of(clause)]}.values())


def _cases(inquiry: Inquiry, grounded: Grounded, answer: Answer) -> list[Case]:
    solve = partial(inquiry.solve, mode=answer.mode)
    mixture = Mixture(sightings_of(grounded), grounded.problem, solve, inquiry.workspace)
    shares = zip(mixture.shares(upper=False), mixture.shares(upper=True), strict=True)
    return [
        Case(mixture.text(case), as_answer(answer.query, answer.mode, outcome), *share)
        for (case, outcome), share in zip(mixture.cases.items(), shares, strict=True)
    ]


def _set_aside(base: KnowledgeBase, grounded: Grounded) -> list[str]:
    used = {*grounded.evidence, *(each.observation for each in sightings_of(grounded))}
    pieces: Iterator[Any] = (
        piece
        for statement, _, _ in base.evidence()
        for piece in ([statement] if type(statement) is Observation else operands(observed_formula(statement), ","))
    )
    return [show_item(piece) for piece in islice((each for each in pieces if each not in used), MOST_NAMED + 1)]
