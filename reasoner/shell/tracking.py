"""What a change to the knowledge base does to the answers that the user cares about."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from itertools import islice
from typing import Any

from kb.analysis.kinds import DEFINED, Kinds
from kb.analysis.patterns import PatternIndex
from kb.deadline import OutOfTime
from kb.errors import InputError
from kb.language.printer import show
from kb.language.syntax import TRUE, Atom, Clause, Evidence, Formula, Query, Var, atoms, free_variables, substitute
from kb.store.base import Change
from kb.store.impact import collective, covers, touched
from reasoner.api import Reasoner
from reasoner.outcome import APPROXIMATE, PARTIAL
from reasoner.results.answer import Answer
from reasoner.results.shifts import FEW, Shift, Shifts

PROMPTLY = 1.0  # seconds for the answers on each side of the change
MOST_RECOMPUTED = 2000


class Tracker:
    def __init__(self, reasoner: Reasoner) -> None:
        self._reasoner, self._base, self._inquiry = reasoner, reasoner.base, reasoner.inquiry
        self.watched: dict[str, Query] = {}
        self._earlier: dict[Query, int] = {}  # numbered in the order first asked
        self._index: PatternIndex[Query] = PatternIndex()
        self._muted: set[Query] = set()
        self._reads_sorts = False

    @property
    def has_queries(self) -> bool:
        return bool(self._earlier)

    def remember(self, query: Query) -> None:
        self._muted.discard(query)
        if query not in self._earlier:
            self._earlier[query] = len(self._earlier)
            unfixed = {variable: Var(f"#{variable.name}") for variable in collective(query)}
            self._reads_sorts |= bool(unfixed)
            for atom in atoms(query):  # renamed, a variable is not filled in when its atom matches
                self._index.add(substitute(atom, unfixed), query)

    def watch(self, query: Query) -> None:
        self.watched[show(query)] = query
        self.remember(query)

    def unwatch(self, text: str) -> None:
        self._muted.add(self.watched.pop(text))

    def shifts(self, changes: Sequence[Change], mode: str) -> Shifts:
        """For changes that have just been made. Only what they touch is recomputed."""
        base, statements = self._base, _differing(changes)
        if not statements:
            return Shifts()
        new_program, new_blocked, subjects = base.program, self._blocked(), dict[Formula, bool]()
        with self._reasoner.journal.flipped(changes):
            rekinded = [Atom(name, (None,) * arity) for name, arity in _rekinded(new_program.kinds, base.program.kinds)]
            patterns = touched(base.program, base.observations, statements, rekinded, self._reads_sorts)
            everything = new_blocked != self._blocked()
            counted = self._gather(subjects, patterns, statements, everything)
        patterns = touched(base.program, base.observations, statements, rekinded, self._reads_sorts)
        counted &= self._gather(subjects, patterns, statements, everything)
        return self._compared(subjects, partial(self._reasoner.journal.flipped, changes), mode, counted)

    def since(self, earlier: Callable[[], AbstractContextManager[None]], mode: str) -> Shifts:
        """Every earlier query, now and in an `earlier` setting."""
        subjects: dict[Formula, bool] = {}
        return self._compared(subjects, earlier, mode, self._gather(subjects, [], [], everything=True))

    def _compared(
        self,
        subjects: dict[Formula, bool],
        earlier: Callable[[], AbstractContextManager[None]],
        mode: str,
        counted: bool,
    ) -> Shifts:
        base = self._base
        with earlier():
            before = dict(self._answers(sorted(subjects, key=lambda each: not subjects[each])[:MOST_RECOMPUTED], mode))
            stated = base.program.predicates, base.facts.relations
            for formula in before:  # a predicate that is new had no answer, rather than the answer false
                if type(formula) is Atom and not subjects[formula] and not any(formula.predicate in x for x in stated):
                    before[formula] = None
        after = dict(self._answers(before, mode))
        changed = [
            Shift(each, before[each], now, subjects[each], self._is_watched(each)) for each, now in after.items() if now
        ]
        moved = [shift for shift in changed if _differs(shift.before, shift.after)]
        lost = [old.query for each, now in after.items() if not now and subjects[each] and (old := before[each])]
        stale = islice((show(each) for each, asked in subjects.items() if asked and each not in after), FEW)
        return Shifts(moved, lost, len(subjects) - len(after), counted, list(stale))

    def _is_watched(self, formula: Formula) -> bool:
        patterns = (query.formula for query in self.watched.values())
        return any(
            covers(formula, each) if type(formula) is Atom and type(each) is Atom else each == formula
            for each in patterns
        )

    def _blocked(self) -> bool:
        """Whether some evidence is plainly false, which bears on every query."""
        return bool(self._base.observations.clauses) and not self._inquiry.answer(TRUE, "bounds").settled

    def _affected(self, patterns: Iterable[Atom]) -> list[Query]:
        """The earlier queries that these atoms stand in, with the variables that they fix filled in."""
        found = [
            entry for pattern in patterns for entry in self._index.matching(pattern) if entry[0] not in self._muted
        ]
        watched = set(self.watched.values())
        found.sort(key=lambda entry: (entry[0] not in watched, self._earlier[entry[0]]))
        return list(dict.fromkeys(substitute(query, binding) for query, binding in found))

    def _gather(
        self, subjects: dict[Formula, bool], patterns: list[Atom], statements: Sequence[Any], everything: bool
    ) -> bool:
        """Add the ground formulas that may have changed, with whether each was asked. False if time ran out."""
        kinds = self._base.program.kinds
        observation = all(
            type(each) is Evidence or (type(each) is Atom and each.predicate in kinds) for each in statements
        )
        with suppress(OutOfTime), self._inquiry.timed(PROMPTLY):
            for query in (
                [each for each in self._earlier if each not in self._muted] if everything else self._affected(patterns)
            ):
                subjects.update(dict.fromkeys(self._instances(query), True))
            near: list[Formula] = [each for each in patterns if None not in each.args and each.predicate in kinds]
            for atom in near:
                subjects.setdefault(atom, False)
            with self._base.snapshot() as state:
                parts = state.grounder().parts(tuple(near[:MOST_RECOMPUTED]))
            near = [atom for part in parts for atom in part.atoms]
            # An observation reaches no uncertain atom outside its own part.
            for pattern in patterns:
                kind = kinds.get(pattern.predicate)
                if None in pattern.args and kind and (kind == DEFINED or not observation):
                    args = tuple(Var(f"X{at}") if arg is None else arg for at, arg in enumerate(pattern.args))
                    near += self._instances(Query(Atom(pattern.name, args)))
            for atom in near:
                subjects.setdefault(atom, False)
            return True
        return False

    def _instances(self, query: Query) -> list[Formula]:
        if query.guard == TRUE and not free_variables(query):
            return [query.formula]
        try:
            found = self._inquiry.instances(Clause(query, None))
        except InputError:  # a change of kinds can make an old query meaningless
            return []
        return [found.instance(row) for row in found.rows]

    def _answers(self, formulas: Iterable[Formula], mode: str) -> Iterator[tuple[Formula, Answer | None]]:
        """As many as can be had promptly."""
        with self._inquiry.timed(PROMPTLY):
            for formula in formulas:
                try:
                    answer = next(self._inquiry.answers(Clause(Query(formula), None), [mode]))[0]
                except InputError:
                    answer = None
                if not self._base.deadline.remaining or (answer and answer.status == PARTIAL):
                    self._base.deadline.check_cancelled()
                    return
                yield formula, answer


def _differing(changes: Sequence[Change]) -> list[Any]:
    """The statements that came or went. A reload removes and adds most of them unchanged."""
    balance: Counter[Any] = Counter()
    for added, removed in changes:
        balance.update(clause.statement for clause in added)
        balance.subtract(clause.statement for clause in removed)
    return [statement for statement, count in balance.items() if count]


def _rekinded(one: Kinds, other: Kinds) -> list[tuple[str, int]]:
    return [] if one is other else [predicate for predicate in {**one, **other} if one[predicate] != other[predicate]]


def _differs(before: Answer | None, after: Answer) -> bool:
    if before is None:
        return not after.vacuous
    if APPROXIMATE in (before.status, after.status):  # the last digits are noise
        return before.text != after.text
    return (before.status, before.lower, before.upper) != (after.status, after.lower, after.upper)
