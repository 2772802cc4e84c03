"""The System Z partition, which ranks conditionals by specificity, extended to weights.

Level 0 has those whose condition can be certain while all hold; the next level is found without them.
Only the conditionals that are asked about, and those that hold them up, are ever ranked.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from functools import cache, partial

from kb.ground.circuit import TRUE
from kb.ground.problem import Conditional
from reasoner.linear.core import feasible, possible
from reasoner.linear.system import System, always
from reasoner.linear.theory import Theory
from reasoner.modes.inherit.shortcuts import clashes, compatible
from reasoner.workspace import Workspace

LAST = math.inf


class ZPartition:
    def __init__(self, theory: Theory, workspace: Workspace) -> None:
        self._theory, self._workspace = theory, workspace
        self._known: dict[int, float] = {}
        self._ranked = {
            at for at, each in enumerate(theory.statements) if type(each) is Conditional and not each.strict
        }
        self._verdicts: dict[tuple[int, int], set[int] | None] = {}
        self._applying: dict[int, list[int]] = {}  # by condition, the conditionals whose own it entails

    def of(self, wanted: Iterable[int]) -> dict[int, float]:
        concerned = {*wanted, *self._known}
        if not self._theory.system.rows and not concerned <= self._known.keys():
            self._rank_by_worlds()
        while not concerned <= self._known.keys():
            self._rank(concerned)
        return self._known

    def _rank_by_worlds(self) -> None:
        """With no weights, a condition can be certain if it can happen at all, so a level takes one search."""
        theory, levels = self._theory, dict[int, float]()
        for level in range(len(self._ranked)):
            system, _ = theory.select(at for at in range(len(theory.statements)) if at not in levels)
            conditions = {index: theory.conditional(index).given for index in self._ranked - levels.keys()}
            if not (met := possible(system, conditions.values(), self._workspace)):
                break
            levels.update({index: level for index, condition in conditions.items() if condition in met})
        self._known = {index: levels.get(index, LAST) for index in self._ranked}

    def _rank(self, concerned: set[int]) -> None:
        """Rank these, unless one is held up by a conditional outside them, which then joins them."""
        levels: dict[int, float] = {}
        for level in range(len(concerned) + 1):
            remaining = cache(
                partial(self._theory.select, sorted(set(range(len(self._theory.statements))) - levels.keys()))
            )
            obstacles = {}
            for index in sorted(concerned - levels.keys()):
                key = self._theory.conditional(index).given, level
                # A success stands, and so does a failure while all that caused it is still there.
                if key not in self._verdicts or not (self._verdicts[key] or set()).isdisjoint(levels):
                    self._verdicts[key] = self._clash(key[0], levels) or self._obstacles(key[0], *remaining())
                obstacles[index] = self._verdicts[key]
            if strangers := {at for blamed in obstacles.values() for at in blamed or ()} - concerned:
                concerned |= strangers
                return
            tolerated = [index for index, blamed in obstacles.items() if blamed is None]
            if not tolerated:
                break
            levels.update(dict.fromkeys(tolerated, level))
        self._known = {index: levels.get(index, LAST) for index in concerned}

    def _clash(self, condition: int, ranked: Collection[int]) -> set[int]:
        """Two of the rest that apply wherever the condition holds, and disagree."""
        if condition not in self._applying:
            denials = {index: -self._theory.conditional(index).given for index in sorted(self._ranked)}
            escapes = compatible(self._theory, condition, denials.values(), self._workspace)
            self._applying[condition] = [index for index, denial in denials.items() if denial not in escapes]
        self._workspace.deadline.check()
        return set(next(clashes(self._theory, (at for at in self._applying[condition] if at not in ranked)), ()))

    def _obstacles(self, condition: int, system: System, owners: list[int]) -> set[int] | None:
        """The conditionals that keep the condition from being certain, or None if it can be."""
        certain = feasible(system.adding([always(condition)]), TRUE, self._workspace)
        blamed = {owners[at] for at in certain.support if at < len(owners)}
        return blamed & self._ranked if certain.value is None else None
