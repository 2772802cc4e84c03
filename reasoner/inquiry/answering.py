"""From a query to its answers: find its instances, ground each, and solve each distinct Problem once."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from kb.analysis.symmetry import constants_of
from kb.deadline import OutOfRoom, OutOfTime
from kb.errors import TYPED
from kb.ground.problem import Problem
from kb.grounding.relevance import Grounded
from kb.language.printer import show
from kb.language.syntax import TRUE, Clause, Formula, Op, Row, Var, atoms, is_op, substitute
from kb.store.base import KnowledgeBase
from reasoner.inquiry.blame import blamed, message
from reasoner.inquiry.entailment import entailment
from reasoner.inquiry.jeffrey import Mixture, ground_with, sightings_of
from reasoner.inquiry.slips import Slips
from reasoner.modes import MODES
from reasoner.outcome import APPROXIMATE, EXACT, ONE, PARTIAL, ZERO, Outcome, out_of_room, out_of_time
from reasoner.results.answer import Answer
from reasoner.workspace import Recent, Workspace

LIKENESS_FROM = 8  # instances; with fewer, comparing individuals costs more than it saves
TRUTHS = {False: Outcome(EXACT, ZERO, ZERO), True: Outcome(EXACT, ONE, ONE)}


class Instances(NamedTuple):
    formula: Formula
    variables: Sequence[Var]
    rows: Sequence[Row]
    crisp: bool  # then the rows are the solutions

    def instance(self, row: Row) -> Formula:
        return substitute(self.formula, dict(zip(self.variables, row, strict=True))) if row else self.formula


class _Unfinished(Exception):
    """Carries a partial outcome past the cache."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class Inquiry:
    def __init__(self, base: KnowledgeBase, workspace: Workspace) -> None:
        self.base, self.workspace = base, workspace
        self._outcomes = Recent(1_000_000)  # in nodes and statements, with a charge for each entry

    @contextmanager
    def timed(self, seconds: float | None = None) -> Iterator[None]:
        """The time for one answer, or less."""
        deadline = self.workspace.deadline
        with self.workspace.insulated():
            try:
                with deadline.within(self.base.timeout if seconds is None else min(seconds, self.base.timeout)):
                    yield
            except Exception:
                deadline.check_cancelled()  # an interrupted solver may fail in ways of its own
                raise

    def is_crisp(self, formula: Formula) -> bool:
        with self.base.snapshot() as state:
            return state.is_crisp(formula)

    def instances(self, query: Clause) -> Instances:
        """Raises OutOfTime."""
        formula = query.statement.formula
        if formula in self.base.program.tables and query.statement.guard == TRUE:
            return Instances(formula, (), [()], False)
        with self.timed(), self.base.snapshot() as state:
            crisp = state.is_crisp(formula)
            return Instances(formula, *(state.solutions(query) if crisp else state.instances(query)), crisp)

    def answers(self, query: Clause, modes: Collection[str], slips: Slips | None = None) -> Iterator[list[Answer]]:
        """For each instance, its answer in each mode."""
        line = query.place.line if query.place and query.place.file != TYPED else None
        self.base.check_names(query)
        if slips:
            slips.of_query(query)
        try:
            found = self.instances(query)
            symmetry, blocked = None, False
            if found.crisp or len(found.rows) >= LIKENESS_FROM:
                with self.timed(), self.base.snapshot() as state:
                    symmetry = None if found.crisp else state.symmetry
                    blocked = found.crisp and bool(state.grounder().plainly_false)
        except OutOfTime:
            yield [as_answer(show(query.statement.formula), mode, out_of_time(), "", line) for mode in modes]
            return
        if blocked:
            yield [self.answer(TRUE, mode, line)._replace(query=show(query.statement)) for mode in modes]
            return
        if found.crisp:
            texts = (show(found.instance(row)) for row in found.rows) if found.rows else [show(query.statement)]
            for text in texts:
                self.workspace.deadline.check_cancelled()
                yield [as_answer(text, mode, TRUTHS[bool(found.rows)], "", line) for mode in modes]
            return
        # Likeness does not see the weights of observations.
        named = constants_of((found.formula, *self.base.weighed)) if symmetry else set()
        known: dict[Hashable, list[Answer]] = {}
        for row in found.rows:
            self.workspace.deadline.check_cancelled()
            formula, key = found.instance(row), symmetry.likeness(row, named) if symmetry else row
            if key in known:
                text = show(formula)
                yield [Answer(text, *answer[1:]) for answer in known[key]]
                continue
            answers = [self.answer(formula, mode, line, slips) for mode in modes]
            if not any(answer.message and answer.status != PARTIAL for answer in answers):  # messages name individuals
                known[key] = answers
            yield answers

    def answer(self, formula: Formula, mode: str, line: int | None = None, slips: Slips | None = None) -> Answer:
        """For a ground formula."""
        try:
            with self.timed():
                if outcome := self._by_written_network(formula, mode):
                    return as_answer(show(formula), mode, outcome, "", line)
                grounded = self.ground(formula)
                if slips:
                    slips.of_grounded(grounded)
                outcome = self.outcome(grounded, mode)
        except OutOfTime:
            return as_answer(show(formula), mode, out_of_time(), "", line)
        except OutOfRoom:
            return as_answer(show(formula), mode, out_of_room(), "", line)
        return as_answer(show(formula), mode, outcome, message(outcome, grounded, mode), line)

    def _by_written_network(self, formula: Formula, mode: str) -> Outcome | None:
        if mode != "bounds" or self.workspace.compiler or next(atoms(formula), None) not in self.base.program.tables:
            return None
        from reasoner.inquiry.network import network_outcome

        return network_outcome(self.base, formula)

    def ground(self, formula: Formula) -> Grounded:
        with self.base.snapshot() as state:
            grounded = state.ground(formula)
            if not self.base.weighed or is_op(formula, "entails"):
                return grounded
            relevant = (self.base.weighed.get(Op(",", (conjunct,))) for conjunct in grounded.evidence)
            observations = [clause.statement for clause in relevant if clause]
            return ground_with(state.ground, formula, observations, state.widening) if observations else grounded

    def outcome(self, grounded: Grounded, mode: str, problem: Problem | None = None) -> Outcome:
        """With the uncertain observations. `problem` is a variant of the grounded one."""
        problem = problem or grounded.problem
        if is_op(grounded.query, "entails"):
            return entailment(problem, self.workspace)
        if sightings := sightings_of(grounded):
            return Mixture(sightings, problem, partial(self.solve, mode=mode), self.workspace).outcome()
        return self.solve(problem, mode)

    def solve(self, problem: Problem, mode: str) -> Outcome:
        def compute() -> Outcome:
            outcome = MODES[mode].solve_in_time(problem, self.workspace)
            if outcome.status == PARTIAL:
                raise _Unfinished(outcome)
            return blamed(outcome, problem, mode, self.workspace)

        try:
            return self._outcomes.get((problem, mode), compute, len(problem.nodes) + len(problem.constraints) + 400)
        except _Unfinished as unfinished:
            return unfinished.outcome


def as_answer(query: str, mode: str, outcome: Outcome, said: str = "", line: int | None = None) -> Answer:
    conflict = outcome.conflict or ZERO if MODES[mode].combines and outcome.status in (EXACT, APPROXIMATE) else None
    numbers = outcome.lower, outcome.upper, conflict
    attained = outcome.attained if outcome.status == PARTIAL and MODES[mode].monotone else None
    estimated = MODES[mode].estimates and outcome.status == APPROXIMATE
    return Answer(
        query, mode, outcome.status, *numbers, said or outcome.note, outcome.in_the_limit, line, estimated, attained
    )
