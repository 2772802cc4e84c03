"""Explaining one answer."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from typing import Any

from kb.deadline import OutOfTime
from kb.grounding.relevance import Grounded
from kb.language.printer import show_item
from kb.language.syntax import Clause, is_op, observed_formula, operands
from kb.store.base import KnowledgeBase
from reasoner.answer import Answer, Citation
from reasoner.explain.presumptions import Overridden, combination, inheritance
from reasoner.explain.reasons import BOTH, Reasons, crisp_reasons
from reasoner.explain.witnesses import World, attaining
from reasoner.inquiry import Inquiry
from reasoner.outcome import EXACT, PARTIAL, out_of_time

MOST_SET_ASIDE = 20


@dataclass
class Explanation:
    """`behind` and `witnesses` are keyed by `lower` and `upper`. `minimal` is false if time ran out."""

    answer: Answer
    because: list[Citation] = field(default_factory=list)
    minimal: bool = False
    behind: dict[str, list[Citation]] = field(default_factory=dict)
    witnesses: dict[str, list[World]] = field(default_factory=dict)
    evidence: list[str] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)  # at most MOST_SET_ASIDE, and one more if there are more
    inherited: list[Citation] = field(default_factory=list)
    overridden: list[Overridden] = field(default_factory=list)
    sources: list[Citation] = field(default_factory=list)
    masses: list[tuple[Fraction, str]] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        because = [citation._asdict() for citation in self.because]
        return self.answer.as_json() | {"because": because} | ({} if self.minimal else {"because_minimal": False})

    def __str__(self) -> str:
        from reasoner.text.explanations import explanation_lines
        from reasoner.text.lines import plain

        return plain(explanation_lines(self))


def explain(inquiry: Inquiry, query: Clause, answer: Answer, brief: bool = False) -> Explanation:
    """For the query of one answer. A brief explanation has only `because`."""
    explanation, mode, workspace = Explanation(answer), answer.mode, inquiry.workspace
    with suppress(OutOfTime), inquiry.timed():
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
        if mode == "inherit":
            explanation.inherited, explanation.overridden = inheritance(grounded, workspace)
        elif mode == "ds":
            explanation.sources, explanation.masses = combination(grounded, workspace)
        for side in BOTH if mode == "bounds" else ():
            explanation.behind[side] = citations(reasons.behind(side))
            needed = grounded.problem.keeping(reasons.indexes(reasons.weighed))
            explanation.witnesses[side] = attaining(grounded, needed, side, workspace)
    return explanation


def citations(clauses: list[Clause]) -> list[Citation]:
    """In the order of their files and places."""
    ordered = sorted(clauses, key=lambda each: (each.place.file, each.place.start) if each.place else ("", 0))
    return [Citation.of(clause) for clause in {clause.place or id(clause): clause for clause in ordered}.values()]


def _set_aside(base: KnowledgeBase, grounded: Grounded) -> list[str]:
    formulas = (observed_formula(statement) for statement, _, _ in base.evidence())
    used = set(grounded.evidence)
    unused = (conjunct for formula in formulas for conjunct in operands(formula, ",") if conjunct not in used)
    return [show_item(conjunct) for conjunct in islice(unused, MOST_SET_ASIDE + 1)]
