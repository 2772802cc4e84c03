"""The smallest change to one weight that ends a conflict."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from kb.deadline import OutOfRoom, OutOfTime
from kb.ground.problem import Conditional
from kb.grounding.relevance import Grounded
from kb.language.printer import show, show_weight
from kb.numbers import Number
from reasoner.inquiry import Inquiry
from reasoner.outcome import EXACT
from reasoner.results.answer import Citation
from reasoner.results.intervals import probability_text

STEPS = 120_000

Mend = tuple[bool, Fraction, int, Number, Number]


def mend(inquiry: Inquiry, grounded: Grounded, conflict: Sequence[int]) -> str:
    found: list[Mend] = []
    with suppress(OutOfTime, OutOfRoom), inquiry.workspace.deadline.within_steps(STEPS):
        found.extend(_mends(inquiry, grounded, conflict))
    if not found:
        return "no change to one weight was found that mends this"
    _, distance, index, lower, upper = min(found)
    statement, citation = grounded.instances[index].statement, Citation.of_instance(*grounded.instances[index])
    change = f"{show_weight(lower, upper)} :: {show(statement.formula)}."
    mended = citation._replace(text=change, reading="")
    return f"the smallest mend moves one weight by {probability_text(distance)}:\n{mended}"


def _mends(inquiry: Inquiry, grounded: Grounded, conflict: Sequence[int]) -> Iterator[Mend]:
    """The other statements bound each weight; it need only reach the nearer end. Strict ones are changed last."""
    problem = grounded.problem
    for index in conflict:
        if isinstance(old := problem.constraints[index], Conditional):
            rest = problem.keeping(other for other in conflict if other != index)
            allowed = inquiry.solve(rest._replace(target=old.then, condition=old.given), "bounds")
            inquiry.workspace.deadline.check()
            if allowed.status == EXACT and allowed.lower is not None and allowed.upper is not None:
                reach = allowed.lower if allowed.lower > old.upper else allowed.upper
                ends = (reach, reach) if old.lower == old.upper else (min(old.lower, reach), max(old.upper, reach))
                yield old.strict, max(reach - old.upper, old.lower - reach), index, *ends
