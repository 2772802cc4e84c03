"""Which observation would most move or narrow an answer. Each candidate is tried, nearest first, both ways."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from kb.deadline import OutOfRoom, OutOfTime
from kb.ground.circuit import Circuit
from kb.ground.problem import OneOf, literals_of
from kb.grounding.grounded import Grounded
from kb.language.printer import show
from kb.language.syntax import Atom, Clause, Formula, Op, Query, Var, atoms, is_op, negation
from kb.store.impact import touched
from reasoner.inquiry import Inquiry
from reasoner.linear.nearness import Nearness
from reasoner.outcome import EXACT, PARTIAL, ZERO
from reasoner.results.answer import Answer
from reasoner.results.suggestions import Suggestion, Suggestions

SHARES = 1, 3  # in each round, a candidate may take so many times its even share of the time that is left
NOISE = Fraction(1, 10**6)  # relative


def suggest(inquiry: Inquiry, formula: Formula, mode: str, among: Clause | None = None) -> Suggestions:
    found = Suggestions(now := next(inquiry.answers(Clause(Query(formula), None), [mode]))[0], chosen=bool(among))
    if not now.settled or inquiry.is_crisp(formula) or is_op(formula, "entails"):
        return found
    gains: dict[Suggestion, list[Fraction]] = {}
    mirrors: dict[tuple[str, str], Formula] = {}  # by the answers that its mirror image would have
    found.left = 1  # some are left until they are counted
    with suppress(OutOfTime, OutOfRoom), inquiry.timed():
        grounded, deadline = inquiry.ground(formula), inquiry.workspace.deadline
        known = {*grounded.evidence, *_alternatives(grounded)}
        offered = _instances(inquiry, among) if among else _candidates(inquiry, formula, grounded)
        candidates = [each for each in dict.fromkeys(offered) if each not in known and negation(each) not in known]
        found.left = len(candidates)
        for shares in SHARES:
            pending, candidates = candidates, []
            for at, candidate in enumerate(pending):
                answers = []
                for seen in (candidate, negation(candidate)):
                    with inquiry.timed(deadline.remaining * min(1, shares / (len(pending) - at)) / 2):
                        answers.append(inquiry.answer(Op("|", (formula, seen)), mode)._replace(query=now.query))
                deadline.check()
                gain = sorted((_gain(now, each) for each in answers), reverse=True)
                if not gain[0] and any(each.status == PARTIAL for each in answers):
                    candidates.append(candidate)
                    continue
                found.left -= 1
                if not gain[0] or None in (each.lower for each in answers):  # without numbers, its value is known
                    continue
                if_true, if_false = (each.text for each in answers)
                if not _is_opposite(inquiry, candidate, mirrors.get((if_true, if_false))):
                    mirrors[if_false, if_true] = candidate
                    gains[Suggestion(show(candidate), *answers)] = gain
    found.ranked = sorted(gains, key=gains.__getitem__, reverse=True)
    return found


def _is_opposite(inquiry: Inquiry, one: Formula, other: Formula | None) -> bool:
    """As the two states of a variable are."""
    return other is not None and inquiry.answer(Op("<=>", (one, other)), "bounds").upper == 0


def _candidates(inquiry: Inquiry, formula: Formula, grounded: Grounded) -> Iterator[Formula]:
    """The relevant uncertain atoms, and the heads of the chance rules that are linked to the query, up or down."""
    problem, base = grounded.problem, inquiry.base
    circuit = Circuit(problem.nodes)
    own = circuit.atoms([problem.target])
    order = Nearness(circuit, map(literals_of, problem.constraints), base.deadline).order(own)
    near = [atom for index in order for atom in circuit.atoms(literals_of(problem.constraints[index]))]
    yield from (grounded.names[node] for node in (*own, *near, *grounded.names) if node in grounded.names)
    starts = [Atom(each.name, tuple(None if type(arg) is Var else arg for arg in each.args)) for each in atoms(formula)]
    for pattern in touched(base.program, base.observations, [], starts, False) if base.program.chance_rules else ():
        if pattern.predicate in base.program.chance_rules:
            args = tuple(Var(f"X{at}") if arg is None else arg for at, arg in enumerate(pattern.args))
            yield from _instances(inquiry, Clause(Query(Atom(pattern.name, args)), None))


def _instances(inquiry: Inquiry, pattern: Clause) -> Iterator[Formula]:
    found = inquiry.instances(pattern)
    return map(found.instance, found.rows)


def _alternatives(grounded: Grounded) -> Iterator[Formula]:
    """The atom that is asked about, and those that exclude it. To observe one of them is to know the answer."""
    query = (
        grounded.query.parts[0] if isinstance(grounded.query, Op) and is_op(grounded.query, "not") else grounded.query
    )
    yield query
    for constraint in grounded.problem.constraints:
        if isinstance(constraint, OneOf) and abs(grounded.problem.target) in constraint.members:
            yield from (grounded.names[node] for node in constraint.members if node in grounded.names)
    for mechanism in grounded.problem.mechanisms:
        if query in (heads := [grounded.heads[node] for node in mechanism.heads]):
            yield from heads


def _gain(before: Answer, after: Answer) -> Fraction:
    """How far the lower bound rises and the upper falls. Mere widening tells nothing."""
    if before.lower is None or before.upper is None or after.lower is None or after.upper is None:
        return ZERO
    gain = max(after.lower - before.lower, ZERO) + max(before.upper - after.upper, ZERO)
    return gain if before.status == after.status == EXACT or gain > NOISE * before.upper else ZERO
