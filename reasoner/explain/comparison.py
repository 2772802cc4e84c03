"""One query in every mode, with its prior and the reason for a disagreement."""

from collections.abc import Sequence
from contextlib import suppress

from kb.deadline import OutOfRoom, OutOfTime
from kb.language.printer import show
from kb.language.syntax import Formula
from reasoner.explain.hunter import conditions
from reasoner.inquiry import Inquiry, as_answer
from reasoner.outcome import IMPOSSIBLE
from reasoner.results.answer import Answer
from reasoner.results.comparison import Comparison

SECONDS = 5.0  # for the prior, and again for the conditions


def compare(inquiry: Inquiry, formula: Formula, answers: Sequence[Answer]) -> Comparison:
    comparison = Comparison({answer.mode: answer for answer in answers})
    if inquiry.is_crisp(formula):
        return comparison
    with suppress(OutOfTime, OutOfRoom):
        with inquiry.timed(SECONDS):
            grounded = inquiry.ground(formula)
            if not grounded.names and not grounded.choices:
                return comparison
            prior = inquiry.outcome(grounded.without_evidence(), "bounds")
            comparison.prior = as_answer(show(grounded.query), "bounds", prior)
        if grounded.choices:  # the theorem does not speak of them
            return comparison
        with inquiry.timed(SECONDS):
            possible = comparison.answers["bounds"].status != IMPOSSIBLE
            comparison.hunter = conditions(grounded.problem, possible, inquiry.workspace)
    return comparison
