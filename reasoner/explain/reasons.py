"""The fewest statements that give an answer, with kinds, sorts and the evidence held fixed."""

import math
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from kb.analysis.kinds import UNCERTAIN
from kb.analysis.program import Program
from kb.datalog.facts import Facts
from kb.deadline import OutOfRoom, OutOfTime
from kb.errors import InputError
from kb.graphs import reachable
from kb.grounding.observations import Observations
from kb.grounding.relevance import Grounded
from kb.grounding.snapshot import Snapshot
from kb.language.syntax import Atom, Clause, Op, Predicate, atoms, conjunction, is_op
from kb.store.base import KnowledgeBase
from reasoner.inquiry import Inquiry
from reasoner.inquiry.entailment import entailment
from reasoner.inquiry.jeffrey import Mixture, ground_with, sightings_of
from reasoner.minimal import shrink
from reasoner.modes import MODES
from reasoner.outcome import APPROXIMATE, EXACT, INCONSISTENT, PARTIAL, Outcome

Sides = Sequence[str]
BOTH = ("lower", "upper")
MOST_CHOICES = 60  # up to which each chance rule is tried for whether it is needed


class Reasons:
    """`minimal` turns false if time runs out; the lists still suffice. Facts and rules get `patience` seconds."""

    def __init__(
        self, inquiry: Inquiry, grounded: Grounded, mode: str, outcome: Outcome, patience: float = math.inf
    ) -> None:
        self._inquiry, self._grounded, self._mode, self._outcome = inquiry, grounded, mode, outcome
        self._workspace, self._patience = inquiry.workspace, patience
        self.minimal = outcome.status != PARTIAL
        self._instances: dict[int, list[int]] = {}  # by the identity of their clause
        for index, (clause, _) in enumerate(grounded.instances):
            self._instances.setdefault(id(clause), []).append(index)
        self._observations = [each.observation for each in sightings_of(grounded)]
        self._tried: dict[frozenset[int], Outcome] = {}

    @cached_property
    def weighed(self) -> list[Clause]:
        """The weighted and strict statements that are needed, given all the facts and definitions."""
        everything = self._clauses(range(len(self._grounded.instances)))
        support = self._outcome.support
        with suppress(OutOfTime, OutOfRoom):
            if support is not None and self._gives(likely := self._clauses(sorted(support)), BOTH):
                everything = likely
        return self._shrunk(everything, lambda fewer: self._gives(fewer, BOTH), self._monotone)

    def behind(self, side: str) -> list[Clause]:
        """Those of `weighed` that give one bound."""
        return self._shrunk(list(self.weighed), lambda fewer: self._gives(fewer, [side]), self._monotone)

    @cached_property
    def because(self) -> list[Clause]:
        """With the facts and rules that guards and definitions need."""
        if not (supporting := self._supporting()):
            return self.weighed
        if sum(map(len, self._grounded.choices)) > MOST_CHOICES:  # nearly all are needed, and each trial is long
            self.minimal = False
            return [*self.weighed, *supporting]
        with self._workspace.deadline.within(self._patience):
            return self._shrunk([*self.weighed, *supporting], self._gives_alone, monotone=False)

    def indexes(self, clauses: Sequence[Clause]) -> list[int]:
        return sorted(index for clause in clauses for index in self._instances[id(clause)])

    @property
    def _monotone(self) -> bool:
        return MODES[self._mode].monotone and self._outcome.status in (EXACT, INCONSISTENT)

    def _clauses(self, indexes: Sequence[int]) -> list[Clause]:
        return list({id(clause): clause for clause, _ in map(self._grounded.instances.__getitem__, indexes)}.values())

    def _shrunk(self, clauses: list[Clause], suffices: Callable[[list[Clause]], bool], monotone: bool) -> list[Clause]:
        try:
            if self._outcome.status != PARTIAL:
                shrink(clauses, suffices, monotone)
        except (OutOfTime, OutOfRoom):
            self.minimal = False
        return clauses

    def _gives(self, clauses: list[Clause], sides: Sides) -> bool:
        if (key := frozenset(map(id, clauses))) not in self._tried:
            self._tried[key] = self._solve(self._grounded.keeping(self.indexes(clauses)))
        return _agree(self._tried[key], self._outcome, sides)

    def _solve(self, grounded: Grounded) -> Outcome:
        problem, solve = grounded.problem, partial(MODES[self._mode].solve, workspace=self._workspace)
        if is_op(self._grounded.query, "entails"):
            return entailment(problem, self._workspace)
        sightings = sightings_of(grounded)
        outcome = Mixture(sightings, problem, solve, self._workspace).outcome() if sightings else solve(problem)
        self._workspace.deadline.check()
        return outcome

    def _supporting(self) -> list[Clause]:
        grounded = self._grounded
        chance = {id(rule.clause): rule.clause for rules in grounded.choices for rule in rules}
        users = (grounded.query, *grounded.evidence, *self._observations, *(each[0] for each in self.weighed))
        return [*chance.values(), *_supporting(self._inquiry.base, users, chance)]

    def _gives_alone(self, clauses: list[Clause]) -> bool:
        """Ground the query afresh in a knowledge base of just these clauses."""
        grounded, query = self._grounded, self._grounded.query
        query = Op("|", (query, conjunction(grounded.evidence))) if grounded.evidence else query
        with self._inquiry.base.snapshot() as whole:
            grounder = _alone(whole, clauses).grounder(grounded.strangers)
            try:
                parts = grounder.parts(tuple(grounded.names.values())) if grounded.names else grounder.loose_parts()
                ground = partial(grounder.ground, beside=parts)
                alone = (
                    ground_with(ground, query, self._observations, whole.widening)
                    if self._observations
                    else ground(query)
                )
            except InputError:  # without a fact, a negated guard can let through a weight that is out of range
                return False
        return _agree(self._solve(alone), self._outcome, BOTH)


def crisp_reasons(base: KnowledgeBase, query: Clause, holds: bool) -> tuple[list[Clause], bool]:
    """The facts and rules that settle a crisp query, and whether there was time to make them minimal."""
    clauses = _supporting(base, query.statement)

    def settle_it(fewer: list[Clause]) -> bool:
        with base.snapshot() as whole:
            base.deadline.check()
            return bool(_alone(whole, fewer).solutions(query)[1]) == holds

    try:
        return shrink(clauses, settle_it, monotone=False), True
    except OutOfTime:
        return clauses, False


def _supporting(base: KnowledgeBase, users: Any, chance: Container[int] = ()) -> list[Clause]:
    """The rules and facts that these rest on, also through the chance rules whose identities are in `chance`."""
    program, relations = base.program, base.facts.relations

    def closed(node: Any) -> list[Predicate]:
        return [atom.predicate for atom in atoms(node) if program.kinds[atom.predicate] != UNCERTAIN]

    def below(head: Predicate) -> list[Predicate]:
        chosen = [clause for clause in program.chance_rules.get(head, ()) if id(clause) in chance]
        return closed(tuple(clause.statement for clause in (*program.rules.get(head, ()), *chosen)))

    used = reachable(closed(users), below)
    facts = [relations[each].clauses.values() for each in used if each in relations]
    return [clause for group in (*(program.rules.get(each, []) for each in used), *facts) for clause in group]


def _alone(whole: Snapshot, clauses: list[Clause]) -> Snapshot:
    facts = Facts()
    for clause in clauses:
        if type(clause.statement) is Atom:
            facts.add(clause)
    rest = [clause for clause in clauses if type(clause.statement) is not Atom]
    program = Program(rest, facts.relations, whole.program.kinds)
    return Snapshot(program, facts, Observations(), whole.deadline, whole.sorts, widening=whole.widening)


def _agree(found: Outcome, wanted: Outcome, sides: Sides) -> bool:
    if found.lower is None or wanted.lower is None:
        return found.status == wanted.status
    slack = 1e-7 if APPROXIMATE in (found.status, wanted.status) else 0
    pairs = [(getattr(found, side), getattr(wanted, side)) for side in sides]
    return all(one == other or abs(one - other) <= slack * min(other, 1 - other) for one, other in pairs)
