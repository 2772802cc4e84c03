"""Lexicographic entailment: presume that conditionals still hold under the evidence, the more specific first.

The best sets of candidates are found as implicit hitting sets. Each set that fails yields a conflict,
and MaxSAT proposes the best set that avoids all conflicts so far. Each bound then needs few of the
best sets: one that has all the members behind a bound already found cannot go beyond it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from kb.ground.circuit import Circuit
from kb.ground.problem import Problem, is_default
from reasoner.boolean.sat import cheapest, sat_for
from reasoner.linear.bounds import limit_system, needs_defaults, no_answer
from reasoner.linear.core import feasible, least, possible
from reasoner.linear.frechet import rewritten
from reasoner.linear.system import Optimum, System, always, between
from reasoner.linear.theory import Question, pose
from reasoner.minimal import shrink
from reasoner.modes.inherit.candidates import candidates
from reasoner.modes.inherit.shortcuts import clashes, compatible, idle
from reasoner.modes.inherit.system_z import ZPartition
from reasoner.outcome import EXACT, ONE, UNSUPPORTED, ZERO, Outcome
from reasoner.workspace import Workspace

LIGHTENED_FROM = 4  # conflicts


def solve(problem: Problem, workspace: Workspace) -> Outcome:
    question = pose(problem, workspace)
    if independent := question.theory.independent:
        return Outcome(UNSUPPORTED, note="`inherit` cannot honour independence", noted=(independent[0],))
    if rewriting := rewritten(problem):
        problem, question = rewriting.problem, pose(rewriting.problem, workspace)
    search = Inheritance(question, problem, workspace)
    if not search.has_answer:
        return replace(no_answer(question.theory, None, workspace), support=None)
    lower, upper = search.least(question.target), 1 - search.least(-question.target)
    return Outcome(EXACT, lower, upper, in_the_limit=needs_defaults(question, lower, upper, workspace))


class Inheritance:
    """Candidates are known by the indexes of their statements.

    `ruled_out` has each weighted conditional that is no candidate, with the observed atoms among its effects.
    """

    def __init__(self, question: Question, problem: Problem, workspace: Workspace) -> None:
        self._theory, self._given, self._workspace = question.theory, question.given, workspace
        self._bounded, self._owners = limit_system(self._theory, self._given, workspace)
        self._weighted = self._theory.without_defaults
        self.has_answer = feasible(self._bounded, self._given, workspace).value is not None
        self.candidates, self.ruled_out = candidates(problem, self._theory, workspace)
        self.conflicts: list[list[int]] = []
        self._levels = self._theory.shared(ZPartition, workspace)
        self._admissible: dict[frozenset[int], None] = {}
        self._met: dict[int, frozenset[int]] = {}  # for a condition, a set under which it can happen
        circuit = self._theory.circuit
        self._conditions, self._inherited = {}, {}
        denials = [-each.given for each in map(self._theory.conditional, self.candidates) if not each.usually]
        escapes = compatible(self._theory, self._given, denials, workspace) if denials else set()
        for index in self.candidates:
            then, given, lower, upper, usually = self._theory.conditional(index)
            self._conditions[index] = circuit.both(given, self._given) if usually or -given in escapes else self._given
            self._inherited[index] = between(circuit, then, self._conditions[index], lower, upper)

    def least(self, target: int) -> Fraction:
        if self._best_worlds:
            return least(self._best_worlds, target, self._given, self._workspace).value or ZERO
        value, covered = ONE, list[list[int]]()
        while value and (chosen := self.best(covered)) is not None:
            system, owners = self._with(self._bounded, chosen)
            optimum = least(system, target, self._given, self._workspace)
            assert optimum.value is not None
            value = min(value, optimum.value)
            covered.append(_members(optimum, owners))
        return value

    @cached_property
    def _best_worlds(self) -> System | None:
        """With only defaults and strict statements, the best sets are those of the best worlds: plain MaxSAT."""
        theory = self._theory
        if theory.system.rows or self.candidates != theory.defaults:
            return None
        sat = sat_for(theory.circuit, self._workspace)
        certain = [self._given, *(sat.exactly_one(group.events) for group in self._bounded.certain.values())]
        levels = self._levels.of(self.candidates)
        for level in sorted({levels[index] for index in self.candidates}, reverse=True):
            wishes = [each.events[0] for at in self.candidates if levels[at] == level for each in theory.lowered[at]]
            certain += sat.most(certain, wishes)
        return System(theory.circuit, [always(literal) for literal in certain])

    def best(self, avoided: Sequence[list[int]] = (), required: int | None = None) -> list[int] | None:
        """A best admissible set that holds none of the avoided sets whole."""
        while (chosen := self._proposal(avoided, required)) is not None:
            if self._admissible and self._score(chosen) < self._score(next(iter(self._admissible))):
                return None
            if frozenset(chosen) in self._admissible or not self._find_conflicts(chosen):
                self._admissible[frozenset(chosen)] = None
                return chosen
        return None

    def _score(self, chosen: Sequence[int] | frozenset[int]) -> int:
        return -sum(cost for index, cost in self._costs().items() if index not in chosen)

    def _costs(self) -> dict[int, int]:
        """What leaving out each contested candidate costs: more than all those of lower levels together."""
        contested = {index for conflict in self.conflicts for index in conflict}
        levels = self._levels.of(contested)
        units, unit = {}, 1
        for level, count in sorted(Counter(levels[index] for index in contested).items()):
            units[level], unit = unit, unit * (count + 1)
        return {index: units[levels[index]] for index in contested}

    def _proposal(self, avoided: Sequence[list[int]], required: int | None) -> list[int] | None:
        # Once one best set is known, to leave out a candidate that is in no conflict is to do worse.
        costs = self._costs()
        barred = [*self.conflicts, *([index for index in members if index in costs] for members in avoided)]
        if not barred or not all(barred):
            return None if barred else self.candidates
        circuit = Circuit()
        kept = {index: circuit.atom() for index in sorted(costs)}
        demands = [-circuit.all_of(kept[index] for index in members) for members in barred]
        demands += [] if required is None else [kept[required]]
        world = cheapest(circuit, demands, {kept[index]: -cost for index, cost in costs.items()}, self._workspace)
        return None if world is None else [at for at in self.candidates if at not in kept or kept[at] in world]

    def _find_conflicts(self, chosen: list[int]) -> bool:
        """Record conflicts among these. False if there is none."""
        known, alike = len(self.conflicts), defaultdict(list)
        for index in chosen:
            if self._conditions[index] == self._given or not self._theory.conditional(index).usually:
                alike[self._conditions[index]].append(index)
        self.conflicts += [pair for group in alike.values() for pair in clashes(self._theory, group)]
        if len(self.conflicts) > known:
            return True
        while True:
            if len(self.conflicts) >= LIGHTENED_FROM:
                self._lighten()
            if (conflict := self.conflict(chosen)) is None:
                break
            self.conflicts.append(shrink(conflict, lambda members: self.conflict(members) is not None))
            chosen = [index for index in chosen if index not in conflict]
        return len(self.conflicts) > known

    def _lighten(self) -> None:
        """Drop the idle conditionals, once it is clear that many programs are to be solved."""
        if self._owners:
            theory, owners, self._owners = self._theory, list(dict.fromkeys(self._owners)), []
            kept = sorted(set(owners) - idle(theory, owners, self._given, self._workspace))
            self._bounded = theory.select(kept)[0]
            self._weighted = theory.select(at for at in kept if not is_default(theory.statements[at]))[0]

    def conflict(self, chosen: list[int]) -> list[int] | None:
        """Members that cannot be inherited together, if any."""
        system, owners = self._with(self._bounded, chosen)
        if (optimum := feasible(system, self._given, self._workspace)).value is None:
            return _members(optimum, owners)
        weighted = [index for index in chosen if not self._theory.conditional(index).usually]
        if not weighted:
            return None
        system, owners = self._with(self._weighted, weighted)
        members = frozenset(weighted)
        conditions = dict.fromkeys(self._conditions[index] for index in weighted)
        unmet = [each for each in conditions if not members <= self._met.get(each, frozenset())]
        self._met.update(dict.fromkeys(possible(system, unmet, self._workspace), members))
        for index in weighted:
            if not members <= self._met.get(self._conditions[index], frozenset()):
                return sorted({index, *_members(feasible(system, self._conditions[index], self._workspace), owners)})
        return None

    def _with(self, system: System, chosen: Sequence[int]) -> tuple[System, dict[int, int]]:
        owned = [(constraint, index) for index in chosen for constraint in self._inherited[index]]
        owners = {at: index for at, (_, index) in enumerate(owned, len(system.constraints))}
        return system.adding(constraint for constraint, _ in owned), owners


def _members(optimum: Optimum, owners: dict[int, int]) -> list[int]:
    return sorted({owners[at] for at in optimum.support if at in owners})
