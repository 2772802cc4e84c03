"""Uncertain observations, by Jeffrey's rule.

The observations split the worlds into cases, and a mode answers each case as further evidence. The answer ranges over
the mixtures of those answers that give each observed formula its weight, and no weight to an impossible case. That
is a linear program for each bound, with a column for each case.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from kb.ground.problem import Problem
from kb.grounding.relevance import Grounded
from kb.language.printer import show, show_item
from kb.language.syntax import Formula, Observation, Op, conjunction, is_op, negation
from kb.numbers import Number
from kb.stages import stage
from kb.store.forms import tie
from kb.widening import Widening
from reasoner.lp import solvers
from reasoner.lp.program import LinearProgram, Solution, ratio
from reasoner.outcome import (
    APPROXIMATE,
    EXACT,
    IMPOSSIBLE,
    INCONSISTENT,
    PARTIAL,
    UNSUPPORTED,
    ZERO,
    Outcome,
    out_of_time,
)
from reasoner.results.answer import abridged
from reasoner.workspace import Workspace

MOST_CASES = 1024
UNPRUNED = 3  # observations; with more, it pays to find the impossible cases early

Case = tuple[bool, ...]  # whether each observed formula holds
Solve = Callable[[Problem], Outcome]


class Sighting(NamedTuple):
    observation: Observation
    literal: int
    lower: Number
    upper: Number


@dataclass(frozen=True)
class Observed(Grounded):
    """A ground query to which uncertain observations are relevant. Its Problem and evidence leave them out."""

    sightings: Sequence[Sighting] = ()

    def without_evidence(self) -> Grounded:
        return replace(self, problem=self.problem._replace(evidence=()), evidence=[], sightings=())


def sightings_of(grounded: Grounded) -> Sequence[Sighting]:
    return grounded.sightings if isinstance(grounded, Observed) else ()


def ground_with(
    ground: Callable[[Formula], Grounded], query: Formula, observations: Sequence[Observation], widening: Widening
) -> Grounded:
    """Each formula is grounded as a condition, kept whole as a disjunction of one part, and then taken out again."""
    wholes = [Op(";", (each.formula,)) for each in observations]
    found = ground(Op("|", (query, conjunction(wholes))))
    literals = dict(zip(found.evidence, found.problem.evidence, strict=True))
    sightings = [
        Sighting(each, literals.pop(whole), *widening.applied(each.lower, each.upper))
        for each, whole in zip(observations, wholes, strict=True)
    ]
    for each in observations:
        literals.pop(tie(each.formula).parts[0], None)
    kept = {name: getattr(found, name) for name in found.__dataclass_fields__}
    kept |= {"problem": found.problem._replace(evidence=tuple(literals.values())), "evidence": list(literals)}
    return Observed(**kept, sightings=sightings)


class Mixture:
    """`cases` has the outcome of each possible case, unless there is a `failure`."""

    def __init__(self, sightings: Sequence[Sighting], problem: Problem, solve: Solve, workspace: Workspace) -> None:
        self._sightings, self._workspace = sightings, workspace
        self.cases: dict[Case, Outcome] = {}
        with (
            stage("cases", observations=len(sightings)),
            workspace.deadline.within(0.95 * workspace.deadline.remaining),
        ):
            self.failure = self._split(problem, solve)

    def outcome(self) -> Outcome:
        if self.failure:
            return self.failure
        outcomes = list(self.cases.values())
        if (lower := ratio(self._least(upper=False).value)) is None:
            return self._unmet()
        upper = 1 - self._least(upper=True).value
        if unfinished := next((each for each in outcomes if each.status == PARTIAL), None):
            return out_of_time(lower, upper, unfinished.note)
        first, certain = outcomes[0], lower == 1 or upper == 0
        return Outcome(
            APPROXIMATE if any(each.status == APPROXIMATE for each in outcomes) else EXACT,
            lower,
            upper,
            conflict=max((each.conflict for each in outcomes if each.conflict), default=None),
            note=first.note,
            noted=first.noted,
            in_the_limit=certain and any(each.in_the_limit for each in outcomes),
        )

    def shares(self, upper: bool) -> list[Fraction]:
        """The weight of each case in a mixture that attains one bound."""
        primal = self._least(upper).primal
        return [primal.get(column, ZERO) for column in range(len(self.cases))]

    def text(self, case: Case) -> str:
        formulas = (each.observation.formula for each in self._sightings)
        return ", ".join(
            show_item(each if holds else _opposite(each)) for each, holds in zip(formulas, case, strict=False)
        )

    def _split(self, problem: Problem, solve: Solve) -> Outcome | None:
        """On one observation after another."""
        cases: list[Case] = [()]
        for depth, sighting in enumerate(self._sightings, 1):
            truths = [True] * (sighting.upper > 0) + [False] * (sighting.lower < 1)
            cases = [(*case, holds) for case in cases for holds in truths]
            if len(cases) > MOST_CASES:
                return Outcome(UNSUPPORTED, note=f"the uncertain observations make more than {MOST_CASES:,} cases")
            if depth == len(self._sightings) or depth > UNPRUNED:
                self.cases = {}
                for case in cases:
                    outcome = solve(problem._replace(evidence=(*problem.evidence, *self._literals(case))))
                    if outcome.status in (INCONSISTENT, UNSUPPORTED):
                        return outcome
                    if outcome.status != IMPOSSIBLE:
                        self.cases[case] = outcome
                cases = list(self.cases)
        if cases:
            return None
        return outcome if (outcome := solve(problem)).status == IMPOSSIBLE else self._unmet()

    def _literals(self, case: Case) -> Iterator[int]:
        return (each.literal if holds else -each.literal for each, holds in zip(self._sightings, case, strict=False))

    def _least(self, upper: bool) -> Solution:
        """The least mixture of the lower bounds or, for the upper bound, of their distances from 1."""
        program = LinearProgram()
        for outcome in self.cases.values():
            assert outcome.lower is not None and outcome.upper is not None
            program.add_column(1 - outcome.upper if upper else outcome.lower)
        for at, sighting in enumerate(self._sightings):
            for sign, end in ((1, sighting.lower), (-1, sighting.upper)):
                terms = {column: sign * (case[at] - end) for column, case in enumerate(self.cases) if case[at] != end}
                if min(terms.values(), default=0) < 0:
                    program.add_row(terms, equal=False)
        program.normalise(dict.fromkeys(range(len(self.cases)), 1))
        return solvers.solve(program, self._workspace)

    def _unmet(self) -> Outcome:
        listed = [abridged(show(each.observation)) for each in self._sightings[:8]]
        possible = abridged("; ".join(map(self.text, self.cases)))
        reason = f"the cases that are possible ({possible})" if possible else "any possible case"
        return Outcome(IMPOSSIBLE, note="\n".join([f"these weights cannot be met by {reason}:", *listed]))


def _opposite(formula: Formula) -> Formula:
    return formula.parts[0] if isinstance(formula, Op) and is_op(formula, "not") else negation(formula)
