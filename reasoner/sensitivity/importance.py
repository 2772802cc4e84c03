"""Importance measures: what the answer would be if a basic event were known to hold, or to fail.

Where two corners give the bounds, as in a fault tree without negation or with point weights, one pass back at
each gives all the events at once. Otherwise each is solved for, those with the steepest derivatives first.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from kb.deadline import OutOfRoom, OutOfTime
from kb.ground.circuit import Circuit
from kb.ground.problem import Choice, Choices, Mechanism, Problem
from reasoner.independence import solving
from reasoner.independence.model import is_plain, patterns_of, uncertain_atoms
from reasoner.independence.search.screening import Screen
from reasoner.lp.floats import Array
from reasoner.outcome import APPROXIMATE, EXACT, IMPOSSIBLE, Outcome
from reasoner.sensitivity.derivatives import Event, Product, chances, held, is_small, product_of
from reasoner.workspace import Workspace

MOST_TIGHTENED = 20  # events, since each takes two more solves

Range = tuple[float, float]


class Importance(NamedTuple):
    """The measures enclose all the values that the intervals allow, and need not be tight.

    With t, f and p the answers if true, if false and now, they are t - f, 1 - f / p, t / p and p / f.
    """

    event: Event
    if_true: Outcome
    if_false: Outcome
    birnbaum: Range
    criticality: Range
    achievement: Range
    reduction: Range


class Importances(NamedTuple):
    """The most critical first. `left` events were not reached in time."""

    ranked: list[Importance]
    left: int


class _Estimate(NamedTuple):
    """At some vertices: the answers if true and if false, and the share of the answer that is owed to the event."""

    if_true: Outcome
    if_false: Outcome
    owed: float
    trend: int = 0
    chance: Range = 0.0, 1.0  # of the event, given the evidence


def importance(problem: Problem, outcome: Outcome, workspace: Workspace) -> Importances | Outcome:
    """`outcome` is the answer to the Problem. Raises OutOfTime if not even the derivatives are in."""
    if outcome.status not in (EXACT, APPROXIMATE):
        return outcome
    estimates, settled = dict[Event, _Estimate](), False
    if product := product_of(problem, workspace):
        with suppress(FloatingPointError):
            estimates, settled = _estimates(product, workspace)
    events = list(_events(problem))
    kept = estimates if settled and not is_small(outcome, len(events)) else {}
    found = [(each.owed, _measured(at, outcome, each)) for at, each in kept.items()]
    events = [event for event in events if event not in kept]
    events.sort(key=lambda event: -abs(estimates[event].owed) if event in estimates else 0)
    left = len(events)
    with suppress(OutOfTime, OutOfRoom):
        for event in events:
            exposed, atom = _exposed(problem, event)
            answers = [
                solving.solve(exposed._replace(evidence=(*problem.evidence, x)), workspace) for x in (atom, -atom)
            ]
            workspace.deadline.check()
            left -= 1
            if all(answer.lower is not None for answer in answers):
                trend = estimates[event].trend if settled and event in estimates else 0
                each = _Estimate(answers[0], answers[1], _owed(outcome, answers[1]), trend)
                found.append((each.owed, _measured(event, outcome, each)))
    found = [entry for entry in found if IMPOSSIBLE not in (entry[1].if_true.status, entry[1].if_false.status)]
    found.sort(key=lambda entry: (-round(abs(entry[0]), 12), -max(map(abs, entry[1].birnbaum))))
    ranked = [measured for _, measured in found]
    with suppress(OutOfTime, OutOfRoom):
        for at, measured in enumerate(ranked[:MOST_TIGHTENED]):
            if measured.event not in kept and not all(math.isclose(*each, rel_tol=1e-5) for each in measured[-2:]):
                ranked[at] = _tightened(problem, measured, workspace)
    return Importances(ranked, left)


def _tightened(problem: Problem, measured: Importance, workspace: Workspace) -> Importance:
    """A ratio of two intervals forgets that they move together. Bayes' rule gives it from two others.

    t / p is P(event | query) / P(event), and f / p is the same for the event's negation.
    """
    exposed, atom = _exposed(problem, measured.event)
    after, before = (
        solving.solve(exposed._replace(target=atom, evidence=(*problem.evidence, *more)), workspace)
        for more in ([problem.target], [])
    )
    if after.lower is None or before.lower is None:
        return measured
    achievement = _within(measured.achievement, _ratio(_ends(after), _ends(before)))
    criticality = _within(measured.criticality, _complement(_ratio(_denied(after), _denied(before))))
    reduction = _within(measured.reduction, _ratio(_denied(before), _denied(after)))
    return measured._replace(criticality=criticality, achievement=achievement, reduction=reduction)


def _events(problem: Problem) -> Iterator[Event]:
    """Those that are still open, and that the query or the evidence reads."""
    seen = set(map(abs, Circuit(problem.nodes).conjuncts([problem.condition, *problem.evidence])))
    yield from (atom for atom in uncertain_atoms(problem._replace(constraints=())) if atom not in seen)
    for number, mechanism in enumerate(problem.mechanisms):
        for at, (_, lower, upper) in enumerate(mechanism.choices):
            for head, atom in enumerate(mechanism.heads):
                if upper[head] and lower[head] < 1 and not (is_plain(mechanism) and atom in seen):
                    yield number, at, head


def _exposed(problem: Problem, event: Event) -> tuple[Problem, int]:
    """The Problem with an atom for the event. A choice moves to a mechanism of its own, which sure rules read."""
    if isinstance(event, int):
        return problem, event
    number, at, head = event
    if is_plain(mechanism := problem.mechanisms[number]):
        return problem, mechanism.heads[head]
    circuit, (heads, parents, choices) = Circuit(problem.nodes), mechanism
    picked, sure = tuple([circuit.atom() for _ in heads]), []
    for each in (each for each in range(len(heads)) if choices[at].upper[each]):
        point = tuple([int(outcome == each) for outcome in range(len(heads) + 1)])
        sure.append(Choice((*choices[at].body, len(parents) + each + 1), point, point))
    alone = Mechanism(picked, (), Choices([choices[at]._replace(body=())]))
    rest = Mechanism(heads, parents + picked, Choices([*choices[:at], *choices[at + 1 :], *sure]))
    mechanisms = *problem.mechanisms[:number], alone, rest, *problem.mechanisms[number + 1 :]
    return problem._replace(nodes=circuit.freeze(), mechanisms=mechanisms), picked[head]


def _estimates(product: Product, workspace: Workspace) -> tuple[dict[Event, _Estimate], bool]:
    """And whether they are the tight bounds."""
    compiled, deadline, corners = product.compiled, workspace.deadline, product.corners()
    points = corners or [Screen(compiled, deadline).start(compiled.tables)]
    points = points[: 1 if points[0] == points[-1] else 2]
    passes, found = [held(compiled, point, deadline) for point in points], dict[Event, _Estimate]()
    for table, row, variable, choice in product.rows():
        origin = compiled.origins[table]
        assert origin
        for event, inside in _events_of(product, variable, choice, np.array(origin.outcomes)):
            sides = [
                [
                    _given(each.by_state[table][:, row], point[table].point()[row], part)
                    for each, point in zip(passes, points, strict=True)
                ]
                for part in (inside, ~inside)
            ]
            now, without = chances(passes[-1].overall), sides[1][-1]
            owed = 1 - without[0] / now[0] if now and now[0] and without else 0.0
            if_true, if_false = (outcome_of(side[0], side[-1], compiled.circuit.rounding) for side in sides)
            trend = compiled.trends[table] if compiled.trends else 0
            shares = [float(point[table].point()[row, inside].sum()) for point in points]
            chance = (min(shares), max(shares)) if compiled.complete and corners else (0.0, 1.0)
            if not (compiled.tables[table].is_point and shares[0] in (0, 1)):
                found[event] = _Estimate(if_true, if_false, owed, trend, chance)
    return found, bool(corners)


def _events_of(product: Product, variable: int, choice: int, outcomes: Array) -> Iterator[tuple[Event, Array]]:
    """Each with the states in which it holds."""
    if variable >= len(product.parts):
        for head in range(len(product.model.variables[variable].heads)):
            yield (variable - len(product.parts), choice, head), outcomes == head
        return
    formulas = product.parts[variable].formulas
    patterns = np.array(patterns_of(product.model.variables[variable]), object)[outcomes]
    for bit, formula in enumerate(formulas):
        if product.factors.source.nodes[formula] is None:
            yield formula, patterns >> bit & 1 == 1


def _given(by_state: Array, point: Array, states: Array) -> tuple[float, float] | None:
    """A lone state is taken as sure, since another vertex may give it weight where this one does not."""
    return chances(by_state[:, states] @ (point[states] if states.sum() > 1 else np.ones(states.sum())))


def outcome_of(low: tuple[float, float] | None, high: tuple[float, float] | None, rounding: float) -> Outcome:
    """From the chances at the two corners, rounded outward."""
    if low is None or high is None:
        return Outcome(IMPOSSIBLE)
    lower = Fraction(low[0] * (1 - 8 * rounding)) if low[0] < 0.5 else 1 - Fraction(low[1] * (1 + 8 * rounding))
    upper = Fraction(high[0] * (1 + 8 * rounding)) if high[0] < 0.5 else 1 - Fraction(high[1] * (1 - 8 * rounding))
    return Outcome(EXACT if 0 in low and 0 in high else APPROXIMATE, lower, upper)


def _ends(outcome: Outcome) -> Range:
    return float(outcome.lower or 0), float(outcome.upper or 0)


def _denied(outcome: Outcome) -> Range:
    return float(1 - (outcome.upper or 0)), float(1 - (outcome.lower or 0))


def _owed(now: Outcome, if_false: Outcome) -> float:
    return 1 - sum(_ends(if_false)) / sum(_ends(now)) if sum(_ends(now)) else 0.0


def _measured(event: Event, now: Outcome, estimate: _Estimate) -> Importance:
    p, t, f = map(_ends, (now, estimate.if_true, estimate.if_false))
    birnbaum, achievement, kept = (t[0] - f[1], t[1] - f[0]), _ratio(t, p), _ratio(f, p)
    if estimate.trend:
        birnbaum = _within(birnbaum, (0.0, 1.0) if estimate.trend > 0 else (-1.0, 0.0))
        less, more = (0.0, 1.0), (1.0, math.inf)
        kept = _within(kept, less if estimate.trend > 0 else more)
        achievement = _within(achievement, more if estimate.trend > 0 else less)
    if p[0]:  # the answer is the mean of the two cases, so each differs from it by a share of their difference
        steepness = _product(birnbaum, (1 / p[1], 1 / p[0]))
        loss, gain = (_product(steepness, each) for each in (estimate.chance, _complement(estimate.chance)))
        kept, achievement = _within(kept, _complement(loss)), _within(achievement, (1 + gain[0], 1 + gain[1]))
    return Importance(event, *estimate[:2], birnbaum, _complement(kept), achievement, _ratio((1.0, 1.0), kept))


def _complement(ends: Range) -> Range:
    return 1 - ends[1], 1 - ends[0]


def _product(one: Range, other: Range) -> Range:
    corners = [x * y for x in one for y in other]
    return min(corners), max(corners)


def _ratio(above: Range, below: Range) -> Range:
    least = above[0] / below[1] if below[1] else math.inf if above[0] else 0.0
    return least, above[1] / below[0] if below[0] else math.inf


def _within(ends: Range, limits: Range) -> Range:
    """Where rounding makes the limits miss the range, the range wins."""
    low, high = (min(max(limit, ends[0]), ends[1]) for limit in limits)
    return low, high
