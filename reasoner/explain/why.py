"""Explaining one answer."""

from contextlib import suppress
from itertools import islice

from kb.deadline import OutOfRoom, OutOfTime
from kb.grounding.relevance import Grounded
from kb.language.printer import show_item
from kb.language.syntax import Clause, is_op, observed_formula, operands
from kb.store.base import KnowledgeBase
from reasoner.explain.reasons import BOTH, Reasons, crisp_reasons
from reasoner.inquiry import Inquiry
from reasoner.modes import MODES
from reasoner.outcome import EXACT, PARTIAL, out_of_time
from reasoner.results.answer import Answer, Citation
from reasoner.results.explanation import MOST_NAMED, Explanation


def explain(inquiry: Inquiry, query: Clause, answer: Answer, brief: bool = False) -> Explanation:
    """For the query of one answer. A brief explanation has only `because`."""
    explanation, mode, workspace = Explanation(answer), answer.mode, inquiry.workspace
    with suppress(OutOfTime, OutOfRoom), inquiry.timed():
        if inquiry.is_crisp(formula := query.statement.formula):
            if answer.status == EXACT:
                clauses, explanation.minimal = crisp_reasons(inquiry.base, query, bool(answer.lower))
                explanation.because = citations(clauses)
            return explanation
        grounded = inquiry.ground(formula)
        outcome = inquiry.outcome(grounded, mode) if answer.status != PARTIAL else out_of_time()
        reasons = Reasons(inquiry, grounded, mode, outcome)
        explanation.because, explanation.minimal = citations(reasons.because), reasons.minimal
        if brief:
            return explanation
        explanation.evidence = list(dict.fromkeys(map(show_item, grounded.evidence)))
        explanation.set_aside = _set_aside(inquiry.base, grounded)
        if answer.status != EXACT or not grounded.names or is_op(formula, "entails"):
            return explanation
        for side in BOTH if MODES[mode].monotone else ():
            explanation.behind[side] = citations(reasons.behind(side))
        needed = grounded.problem.keeping(reasons.indexes(reasons.weighed))
        MODES[mode].explain(explanation, grounded, needed, workspace)
    return explanation


def citations(clauses: list[Clause]) -> list[Citation]:
    """In the order of their files and places."""
    ordered = sorted(clauses, key=lambda each: (each.place.file, each.place.start) if each.place else ("", 0))
    return [Citation.of(clause) for clause in {clause.place or id(clause): clause for clause in ordered}.values()]


def _set_aside(base: KnowledgeBase, grounded: Grounded) -> list[str]:
    formulas = (observed_formula(statement) for statement, _, _ in base.evidence())
    used = set(grounded.evidence)
    unused = (conjunct for formula in formulas for conjunct in operands(formula, ",") if conjunct not in used)
    return [show_item(conjunct) for conjunct in islice(unused, MOST_NAMED + 1)]
