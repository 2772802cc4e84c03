"""Which evidence blurs an answer, and which observation would sharpen it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction

from kb.deadline import OutOfRoom, OutOfTime
from kb.ground.circuit import Circuit
from kb.ground.problem import literals_of
from kb.language.printer import show, show_item
from kb.language.syntax import Clause, Formula, Query, is_op
from reasoner.inquiry import Inquiry, as_answer
from reasoner.linear.nearness import Nearness
from reasoner.outcome import APPROXIMATE, EXACT, ZERO
from reasoner.results.answer import Answer
from reasoner.results.suggestions import Blur, Suggestion, Suggestions

BLURRING = 25_000  # steps
SUGGESTING = 10.0  # seconds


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


def suggest(inquiry: Inquiry, formula: Formula, mode: str) -> Suggestions:
    found = Suggestions(now := next(inquiry.answers(Clause(Query(formula), None), [mode]))[0])
    if not now.settled or inquiry.is_crisp(formula) or is_op(formula, "entails"):
        return found
    with suppress(OutOfTime, OutOfRoom), inquiry.timed(SUGGESTING):
        grounded = inquiry.ground(formula)
        problem, deadline = grounded.problem, inquiry.workspace.deadline
        circuit = Circuit(problem.nodes)
        own = circuit.atoms([problem.target])
        order = Nearness(circuit, map(literals_of, problem.constraints), deadline).order(own)
        near = [atom for index in order for atom in circuit.atoms(literals_of(problem.constraints[index]))]
        known = {abs(problem.target), *map(abs, problem.evidence)}
        atoms = [atom for atom in dict.fromkeys([*own, *near, *grounded.names]) if atom not in known]
        found.left = len(atoms)
        for atom in atoms:
            outcomes = [
                inquiry.outcome(grounded, mode, problem._replace(evidence=(*problem.evidence, x)))
                for x in (atom, -atom)
            ]
            deadline.check()
            found.left -= 1
            if all(outcome.status in (EXACT, APPROXIMATE) for outcome in outcomes):  # else its value is known
                answers = (as_answer(now.query, mode, outcome) for outcome in outcomes)
                found.ranked.append(Suggestion(show(grounded.names[atom]), *answers))
    gains = {each.atom: sorted((_gain(now, each.if_true), _gain(now, each.if_false)))[::-1] for each in found.ranked}
    noise = 1e-9 if now.status == APPROXIMATE else 0
    found.ranked = [each for each in found.ranked if gains[each.atom][0] > noise]
    found.ranked.sort(key=lambda each: gains[each.atom], reverse=True)
    return found


def _gain(before: Answer, after: Answer) -> Fraction:
    """How far the lower bound rises and the upper falls. Mere widening tells nothing."""
    assert before.lower is not None and before.upper is not None and after.lower is not None and after.upper is not None
    return max(after.lower - before.lower, ZERO) + max(before.upper - after.upper, ZERO)
