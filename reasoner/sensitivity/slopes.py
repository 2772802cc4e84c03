"""How fast each bound moves as each end of an interval weight moves inward.

In a linear program that is the weight's multiplier. In product form it is the derivative at the vertex that attains
the bound, carried through a block by the multipliers of its own program. Anything else is solved again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from kb.deadline import OutOfRoom, OutOfTime
from kb.ground.problem import Choice, Choices, Conditional, Independent, Problem
from kb.numbers import Number
from reasoner.independence import solving
from reasoner.independence.blocks import own_interval
from reasoner.independence.model import Block, patterns_of
from reasoner.independence.polytope import Polytope
from reasoner.independence.search.minimising import Minimum
from reasoner.independence.search.screening import Point
from reasoner.linear import frechet
from reasoner.linear.barren import without_barren
from reasoner.linear.bounds import limit_system
from reasoner.linear.core import least
from reasoner.linear.system import Row
from reasoner.linear.theory import pose
from reasoner.lp.floats import Array
from reasoner.outcome import APPROXIMATE, EXACT, PARTIAL, Outcome
from reasoner.sensitivity.derivatives import Product, chances, held, is_small, product_of
from reasoner.sensitivity.importance import outcome_of
from reasoner.workspace import Workspace

NEGLIGIBLE = 1e-11  # of a bound, for a whole interval; less is rounding
MOST_RESOLVED = 16  # weights, each of which takes two solves
TIED = 1.01  # a rate that is so many times its multiplier is no error of the step
NUDGE = Fraction(1, 10**6)
SMALL_STEP, SAFE_STEP = Fraction(1, 10**9), Fraction(1, 100)  # of an interval, for exact and approximate answers

Weight = int | tuple[int, int, int]  # a statement; or a mechanism, one of its choices, and one of its heads


class Rates(defaultdict[Weight, list[float]]):
    """As in a Slope. `in_programs` are the statements whose rates come from multipliers."""

    def __init__(self) -> None:
        super().__init__(lambda: [0.0] * 4)
        self.in_programs: set[int] = set()
        self.midpoints: dict[Weight, Callable[[], Outcome]] = {}
        self.left = 0


class Slope(NamedTuple):
    """The derivative of each bound by each end of the weight. `midpoint` gives the answer if it were known."""

    weight: Weight
    lower_by_lower: float
    lower_by_upper: float
    upper_by_lower: float
    upper_by_upper: float
    midpoint: Callable[[], Outcome]


class Slopes(NamedTuple):
    """Those that would narrow the answer most come first. `left` weights were not reached in time."""

    ranked: list[Slope]
    left: int


def slopes(problem: Problem, outcome: Outcome, workspace: Workspace) -> Slopes | Outcome:
    """`outcome` is the answer to the Problem. Raises OutOfTime."""
    if outcome.status not in (EXACT, APPROXIMATE) or outcome.upper is None:
        return outcome
    intervals = dict(_intervals(problem))
    rates = _rates(problem, outcome, intervals, workspace)
    _add_outer_ends(problem, outcome, intervals, rates, workspace)
    _break_ties(problem, outcome, intervals, rates, workspace)
    gains = {
        at: sum(map(abs, rates[at])) * float(upper - lower) for at, (lower, upper) in intervals.items() if at in rates
    }
    ranked, midpoints = [], {} if is_small(outcome, len(intervals)) else rates.midpoints
    for weight in sorted((at for at in gains if gains[at] > NEGLIGIBLE * outcome.upper), key=lambda at: -gains[at]):
        middle = Fraction(sum(intervals[weight]), 2)
        solve = midpoints.get(weight) or partial(_solved, problem, weight, middle, middle, workspace)
        a, b, c, d = rates[weight]
        ranked.append(Slope(weight, a, b, c, d, solve))
    return Slopes(ranked, rates.left)


def _rates(problem: Problem, outcome: Outcome, intervals: dict[Weight, frechet.Box], workspace: Workspace) -> Rates:
    rates = Rates()
    if not problem.mechanisms and Independent not in map(type, problem.constraints):
        _by_multipliers(problem, rates, workspace)
    elif intervals and not _by_derivatives(problem, outcome, rates, workspace):
        return _by_solving(problem, outcome, intervals, workspace)
    return rates


def _add_outer_ends(
    problem: Problem, outcome: Outcome, intervals: dict[Weight, frechet.Box], rates: Rates, workspace: Workspace
) -> None:
    """An end at 0 or 1 has no row, and so no multiplier, until it is moved a little inward."""
    outer: dict[Weight, frechet.Box] = {
        at: box for at, box in intervals.items() if at in rates.in_programs and (box[0] == 0 or box[1] == 1)
    }
    if not outer:
        return
    moved = problem
    for weight, (lower, upper) in outer.items():
        step = NUDGE * min(upper - lower, outcome.upper or 1)
        step = Fraction(1, 1 << step.denominator.bit_length() - step.numerator.bit_length())
        moved = _reweighed(moved, weight, lower or step, upper - step * (upper == 1))
    nearby = solving.solve(moved, workspace)
    if nearby.status in (EXACT, APPROXIMATE):
        found = _rates(moved, nearby, outer, workspace)
    else:  # other statements hold some weight at its end
        found = _by_solving(problem, outcome, outer, workspace)
    rates.left += found.left
    for weight, box in outer.items():
        for at in range(4):
            if box[at % 2] == at % 2:
                rates[weight][at] = found[weight][at]


def _break_ties(
    problem: Problem, outcome: Outcome, intervals: dict[Weight, frechet.Box], rates: Rates, workspace: Workspace
) -> None:
    """Weights that bind together, as those of twin pumps do, share a multiplier, though each alone moves the bound."""
    priced: dict[Weight, frechet.Box] = {at: box for at, box in intervals.items() if at in rates.in_programs}
    if 1 < len(priced) <= MOST_RESOLVED:
        for weight, found in _by_solving(problem, outcome, priced, workspace).items():
            pairs = zip(rates[weight], found, strict=True)
            rates[weight] = [solved if abs(solved) > abs(shared) * TIED else shared for shared, solved in pairs]


def _intervals(problem: Problem) -> Iterator[tuple[Weight, frechet.Box]]:
    for at, each in enumerate(problem.constraints):
        if isinstance(each, Conditional) and each.lower != each.upper:
            yield at, (each.lower, each.upper)
    for number, mechanism in enumerate(problem.mechanisms):
        for at, (_, lower, upper) in enumerate(mechanism.choices):
            ends = zip(range(len(mechanism.heads)), lower, upper, strict=False)
            yield from (((number, at, head), (low, high)) for head, low, high in ends if low != high)


def _solved(problem: Problem, weight: Weight, lower: Number, upper: Number, workspace: Workspace) -> Outcome:
    return solving.solve(_reweighed(problem, weight, lower, upper), workspace)


def _reweighed(problem: Problem, weight: Weight, lower: Number, upper: Number) -> Problem:
    if isinstance(weight, int):
        statements = list(problem.constraints)
        statements[weight] = statements[weight]._replace(lower=lower, upper=upper)  # type: ignore[union-attr]
        return problem._replace(constraints=tuple(statements))
    number, at, head = weight
    mechanisms, choices = list(problem.mechanisms), list(problem.mechanisms[number].choices)
    least, most = list(choices[at].lower), list(choices[at].upper)
    least[head], most[head], least[-1], most[-1] = lower, upper, 0, int(most[-1] > 0)
    spare, excess = 1 - sum(least), sum(most) - 1  # cut each end back to what can be reached
    ends = [(max(low, high - excess), min(high, low + spare)) for low, high in zip(least, most, strict=True)]
    choices[at] = Choice(choices[at].body, *zip(*ends, strict=True))
    mechanisms[number] = mechanisms[number]._replace(choices=Choices(choices))
    return problem._replace(mechanisms=tuple(mechanisms))


def _add_row(rates: list[float], side: int, row: Row, price: Number) -> None:
    """`price` is the row's multiplier times the weight of its condition, in the program for one side."""
    yes, no = row.coefficients
    rates[2 * side + (yes < 0)] += float(price * (yes - no)) * (-1 if side else 1)


def _by_multipliers(problem: Problem, rates: Rates, workspace: Workspace) -> None:
    smaller = without_barren(problem)
    theory, target, given, _ = pose(smaller.problem if smaller else problem, workspace)
    system, owners = limit_system(theory, given, workspace)
    owners = [min(smaller.origins[at]) for at in owners] if smaller else owners
    rates.in_programs.update(range(len(problem.constraints)))
    for side, goal in enumerate((target, -target)):
        optimum = least(system, goal, given, workspace)
        if binding := {at: price for at, price in optimum.multipliers.items() if price}:
            weight = partial(optimum.witness().weight, system.circuit)
            whole = weight(given)
            for at, price in binding.items():
                _add_row(
                    rates[owners[at]], side, system.rows[at], price * sum(map(weight, system.rows[at].events)) / whole
                )


def _by_solving(
    problem: Problem, outcome: Outcome, intervals: dict[Weight, frechet.Box], workspace: Workspace
) -> Rates:
    rates = Rates()
    rates.left = len(intervals)
    with suppress(OutOfTime, OutOfRoom):
        for weight, (lower, upper) in intervals.items():
            step, own = (upper - lower) * (SMALL_STEP if outcome.status == EXACT else SAFE_STEP), [0.0] * 4
            for end, (low, high) in enumerate([(lower + step, upper), (lower, upper - step)]):
                moved = _solved(problem, weight, low, high, workspace)
                workspace.deadline.check()
                if moved.status == PARTIAL:  # its bounds are not tight, so their difference is no slope
                    raise OutOfRoom
                for side, (new, old) in enumerate([(moved.lower, outcome.lower), (moved.upper, outcome.upper)]):
                    if new is not None and old is not None and (moved.status == EXACT or abs(new - old) > old / 10**6):
                        own[2 * side + end] = float((new - old) / step) * (-1 if end else 1)
            rates[weight], rates.left = own, rates.left - 1
    return rates


def _by_derivatives(problem: Problem, outcome: Outcome, rates: Rates, workspace: Workspace) -> bool:
    """False if the Problem is not in product form, or too much for floats."""
    if not (product := product_of(problem, workspace)):
        return False
    compiled, corners, count = product.compiled, product.corners(), len(product.parts)
    try:
        with np.errstate(all="raise", under="ignore" if corners else "raise"):
            points = corners or [_attaining(product, outcome, side, workspace) for side in (0, 1)]
        passes = [held(compiled, point, workspace.deadline) for point in points]
    except FloatingPointError:
        return False

    def at_midpoint(table: int) -> Outcome:
        mixture = (points[0][table].point()[0] + points[1][table].point()[0]) / 2
        low, high = (chances(each.by_state[table][:, 0] @ mixture) for each in passes)
        return outcome_of(low, high, compiled.circuit.rounding)

    for table, row, variable, number in product.rows():
        origin, source = compiled.origins[table], product.model.variables[variable]
        if not origin or (compiled.tables[table].is_point and not isinstance(source, Block)):
            continue
        for side, ((yes, no), by_state) in enumerate(passes):
            # The derivative of the bound, with its sign changed for the upper one, so that both are minimised.
            costs = np.array([no, -yes]) / (yes + no) @ by_state[table][:, row] / (yes + no) * (-1 if side else 1)
            if variable < count and (isinstance(source, Block) or not _is_weighed_alone(product, variable, problem)):
                _through_block(product, variable, problem, costs, side, rates, workspace)
                continue
            assert not isinstance(source, Block)
            point = points[side][table]
            shares = [Fraction(each, point.scale) for each in point.point(exactly=True)[row]]
            for head, by_lower, by_upper in _exchanges(source.choices[number], origin.outcomes, shares, costs):
                own = [(0, by_lower), (1, by_upper)]
                weights = [((variable - count, number, head), end, rate) for end, rate in own]
                for weight, end, rate in weights if variable >= count else _statements(product, variable, problem, own):
                    rates[weight][2 * side + end] += -rate if side else rate
                    if corners and (variable >= count or len(product.parts[variable].statements) == 1):
                        rates.midpoints[weight] = partial(at_midpoint, table)
    return True


def _attaining(product: Product, outcome: Outcome, side: int, workspace: Workspace) -> Point:
    """The bound is known, so the search can stop at the first vertex that reaches it."""
    compiled = product.compiled._replace(payoffs=product.compiled.payoffs[:: -1 if side else 1])
    search, bound = (
        Minimum(compiled, bool(side), False, workspace.deadline),
        (outcome.upper if side else outcome.lower) or 0,
    )
    for _ in search.approach():
        if search.point and abs((1 - search.attained if side else search.attained) - bound) <= bound / 10**6:
            break
    if search.point is None:
        raise FloatingPointError
    return search.point


def _exchanges(
    choice: Choice, outcomes: Sequence[int], shares: Sequence[Fraction], costs: Array
) -> Iterator[tuple[int, float, float]]:
    """For each head, the derivatives by its ends. Mass that an end displaces goes to or from the best other outcome."""
    none = len(choice.lower) - 1
    ends = [(0, 1) if at == none and choice.upper[at] else (choice.lower[at], choice.upper[at]) for at in outcomes]
    for state, head in enumerate(outcomes):
        others = [at for at in range(len(outcomes)) if at != state]
        giving = [costs[state] - costs[at] for at in others if shares[at] > ends[at][0]]
        taking = [costs[state] - costs[at] for at in others if shares[at] < ends[at][1]]
        if head != none:
            by_lower = max(0.0, min(giving, default=0.0)) * (shares[state] == ends[state][0])
            yield head, float(by_lower), float(min(0.0, max(taking, default=0.0)) * (shares[state] == ends[state][1]))


def _is_weighed_alone(product: Product, variable: int, problem: Problem) -> bool:
    return own_interval(product.factors, product.parts[variable], problem) is not None


def _statements(
    product: Product, variable: int, problem: Problem, rates: list[tuple[int, float]]
) -> Iterator[tuple[Weight, int, float]]:
    """The ends of a coin's interval, as the ends of the weights on its atom, or on its negation, that set them."""
    part = product.parts[variable]
    box = own_interval(product.factors, part, problem)
    for index in part.statements:
        if box and isinstance(each := problem.constraints[index], Conditional) and abs(each.then) == part.formulas[0]:
            stated = frechet.signed((each.lower, each.upper), each.then)
            for end, rate in rates:
                if stated[end] == box[end]:
                    yield (index, end, rate) if each.then > 0 else (index, 1 - end, -rate)


def _through_block(
    product: Product, variable: int, problem: Problem, costs: Array, side: int, rates: Rates, workspace: Workspace
) -> None:
    part, source = product.parts[variable], product.model.variables[variable]
    if not (isinstance(source, Block) and isinstance(polytope := source.credal, Polytope)):
        polytope = Polytope.of(product.factors.alone(part, problem.constraints), workspace)
    by_pattern = dict(zip(patterns_of(source), costs.tolist(), strict=True))
    rates.in_programs.update(part.statements)
    solution, unit = polytope.optimum(
        [Fraction(by_pattern.get(at, 0)) for at in polytope.listed or range(polytope.states)]
    )
    for number, (statement, row, condition) in polytope.weights.items():
        if price := solution.dual.get(number):
            weight = sum(solution.primal.get(column, 0) for column in condition)
            _add_row(rates[part.statements[statement]], side, row, price * weight * unit)
