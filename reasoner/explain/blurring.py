"""Which evidence blurs an answer."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from kb.deadline import OutOfRoom, OutOfTime
from kb.language.printer import show, show_item
from kb.language.syntax import Formula
from reasoner.inquiry import Inquiry, as_answer
from reasoner.outcome import EXACT
from reasoner.results.answer import Answer
from reasoner.results.suggestions import Blur

BLURRING = 25_000  # steps


def blur(inquiry: Inquiry, formula: Formula) -> Blur | None:
    """For an answer of 0 to 1: evidence without which it would say something, if that is quick to find."""
    if inquiry.is_crisp(formula):
        return None
    with suppress(OutOfTime, OutOfRoom), inquiry.timed(), inquiry.workspace.deadline.within_steps(BLURRING):
        grounded = inquiry.ground(formula)
        problem, everything = grounded.problem, range(len(grounded.evidence))

        def answer(kept: Iterable[int]) -> Answer:
            inquiry.workspace.deadline.check()
            outcome = inquiry.outcome(
                grounded, "bounds", problem._replace(evidence=tuple(problem.evidence[at] for at in kept))
            )
            return as_answer(show(grounded.query), "bounds", outcome)

        def telling(kept: Sequence[int]) -> bool:
            return (found := answer(kept)).status == EXACT and not found.vacuous

        starts = ([at for at in everything if at != dropped] for dropped in everything)
        smaller = [*([at] for at in everything), []] if len(everything) > 1 else []
        for kept in (each for group in (starts, smaller) for each in group if telling(each)):
            for at in everything:
                kept += [at] if at not in kept and telling([*kept, at]) else []
            return Blur([show_item(grounded.evidence[at]) for at in everything if at not in kept], answer(kept))
    return None
