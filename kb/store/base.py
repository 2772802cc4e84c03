"""The knowledge base: what was stated and asserted, changed all at once or not at all."""

from __future__ import annotations

from collections import ChainMap, Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from kb.analysis.kinds import DEFINED, UNCERTAIN
from kb.analysis.program import Program
from kb.collector import paused_collector
from kb.datalog.facts import Facts, Relation
from kb.deadline import Deadline, OutOfTime
from kb.errors import InputError
from kb.grounding.evidence import Satisfiable
from kb.grounding.observations import Observations
from kb.grounding.snapshot import Snapshot
from kb.grounding.weights import check_guarded_weights
from kb.language.printer import show, show_predicate
from kb.language.syntax import (
    Atom,
    Chance,
    Clause,
    Evidence,
    Formula,
    Observation,
    Predicate,
    Weighted,
    atoms,
    canonical,
    observed_formula,
    operands,
)
from kb.store.forms import tie, unweighted
from kb.store.spelling import likely_meant
from kb.widening import AS_WRITTEN, Widening


class Change(NamedTuple):
    added: Sequence[Clause] = ()
    removed: Sequence[Clause] = ()

    def inverse(self) -> Change:
        return Change(self.removed, self.added)


class KnowledgeBase:
    def __init__(self, deadline: Deadline, timeout: float, satisfiable: Satisfiable | None = None) -> None:
        self.deadline, self.timeout, self._satisfiable, self._widening = deadline, timeout, satisfiable, AS_WRITTEN
        self.facts, self.observations = Facts(), Observations()
        self.weighed: dict[Formula, Clause] = {}  # the uncertain observations, by their ties in `observations`
        self.program = Program([], ())
        self.named: set[Predicate] = set()  # by an `assert` or a `retract`, past or to come
        self.ever_stated: set[Predicate] = set()  # of these, the predicates of facts
        self._snapshot: Snapshot | None = None
        self._extending = False  # the program is being changed in place
        self._mentions: Counter[Any] | None = None

    def __iter__(self) -> Iterator[Clause]:
        yield from self.program.clauses
        yield from self.facts
        yield from self.observed()

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        """The present state, for grounding. Work that was cut short leaves nothing behind."""
        if self._snapshot is None:
            state = self.program, self.facts, self.observations, self.deadline
            self._snapshot = Snapshot(*state, widening=self._widening, satisfiable=self._satisfiable)
        try:
            with paused_collector():
                yield self._snapshot
        except BaseException:
            self._snapshot = None
            raise

    @property
    def widening(self) -> Widening:
        return self._widening

    @widening.setter
    def widening(self, widening: Widening) -> None:
        if widening != self._widening:
            self._widening, self._snapshot = widening, None

    @contextmanager
    def supposing(self, clauses: Sequence[Clause]) -> Iterator[list[Clause]]:
        """Assert facts and evidence for the length of a block, which gets those that were new.

        Unless there is a crisp fact among them, all that was worked out before is kept.
        """
        if not clauses:
            yield []
            return
        with self.snapshot() as before:
            changes, crisp = [], False
        try:
            for statement, place, _ in clauses:
                if type(statement) is Atom and self.program.kinds[statement.predicate] == UNCERTAIN:
                    statement = Evidence(statement)
                change = self.asserting(Clause(statement, place))
                if any(type(each.statement) is Atom for each in (*change.added, *change.removed)):
                    crisp = True
                    self.apply(change)
                else:
                    self._store(change)
                changes.append(change)
            during = self._snapshot = None if crisp else before.for_new_evidence()
            yield [clause for change in changes for clause in change.added]
            intact = not crisp and self._snapshot is during  # no work was cut short
        finally:
            self.restore(*[change.inverse() for change in reversed(changes)])
        self._snapshot = before if intact else None

    def adding(self, clauses: Iterable[Clause]) -> Change:
        """The change that states these clauses. Facts and evidence count once."""
        added: dict[Any, Clause] = {}
        for clause in clauses:
            if type(clause.statement) not in (Atom, Evidence):
                added[len(added)] = clause
            elif not self._holding(clause.statement):
                added.setdefault(clause.statement, clause)
        return Change(list(added.values()))

    def asserting(self, clause: Clause) -> Change:
        statement = clause.statement
        if type(statement) is Atom and self.program.kinds[statement.predicate] == DEFINED:
            statement = Evidence(statement)
        if self._holding(statement):
            return Change()
        return Change([Clause(statement, clause.place, asserted=True)], self._superseded(statement))

    def _superseded(self, statement: Any) -> list[Clause]:
        """An observation, with a weight or without, replaces an earlier one of the same formula."""
        if type(statement) is Observation:
            certain = [*self._holding(Evidence(formula := statement.formula))]
            certain += [fact for fact in self._holding(formula) if fact.asserted] if type(formula) is Atom else []
            return certain + self._weighing(formula)
        return (
            self._weighing(observed_formula(statement)) if self.weighed and type(statement) in (Atom, Evidence) else []
        )

    def _weighing(self, formula: Formula) -> list[Clause]:
        if canonical(formula) != formula:
            return [each for each in self.weighed.values() if canonical(each.statement.formula) == canonical(formula)]
        return [found] if (found := self.weighed.get(tie(formula))) else []

    def retractable(self, statement: Any) -> list[Clause]:
        return (type(statement) is Atom and self._holding(Evidence(statement))) or self._holding(statement)

    def reweighed_by(self, statement: Any) -> list[Clause]:
        """The clauses that say the same, but perhaps for their weights."""
        if type(statement) not in (Weighted, Chance):
            return []
        first, wanted = next(atoms(statement), None), unweighted(statement)
        alike = (clause for clause in self.program.clauses if type(clause.statement) is type(statement))
        if first:
            alike = (clause for clause in alike if next(atoms(clause.statement), first).name == first.name)
        return [clause for clause in alike if unweighted(clause.statement) == wanted]

    def weight_on(self, atom: Atom | None) -> Clause | None:
        """The first statement that gives this atom a weight."""
        for clause in self.program.clauses:
            statement = clause.statement
            if type(statement) is Chance and any(head.atom == atom for head in statement.heads):
                return clause
            if type(statement) is Weighted and next(atoms(statement), None) == atom:
                return clause
        return None

    def retracting(self, clause: Clause) -> Change:
        statement = clause.statement
        if found := self.retractable(statement):
            return Change(removed=found)
        formula = getattr(statement, "formula", statement)
        if weighed := type(statement) in (Atom, Evidence, Observation) and self._weighing(formula):
            hint = f"write `retract {show(weighed[0].statement)}`"
            raise InputError(f"`{show(statement)}` is not in the knowledge base", clause.place, hint)
        whole = next((each for each in self.observations if formula in operands(each, ",")), None)
        hint = (
            f"it was asserted as part of `{show(whole)}`" if whole else "write it as stated; patterns are not matched"
        )
        raise InputError(f"`{show(statement)}` is not in the knowledge base", clause.place, hint)

    def apply(self, change: Change) -> None:
        """Raises InputError, and changes nothing, if the result would not be a valid knowledge base."""
        before, size, snapshot = self.program, len(self.program.clauses), self._snapshot
        self._extending = False
        try:
            recompiled = self.restore(change)
            # Running out of time is harmless, since grounding checks again what it uses.
            with suppress(OutOfTime), self.deadline.within(self.timeout), self.snapshot() as state:
                check_guarded_weights(state, None if recompiled else [*change.added, *change.removed])
        except BaseException:
            self._store(change.inverse())
            self._install(self._compiled(before.clauses[:size]) if self._extending else before)
            self._snapshot = None if self._extending else snapshot
            raise

    def restore(self, *changes: Change) -> bool:
        """Go to a state that is known to be valid. True if that took compiling, which is done once for all."""
        self._snapshot = None
        last_gone, arrivals, stale = dict[int, int](), list[tuple[int, Clause]](), False
        for turn, (went, came, outdated) in enumerate(map(self._store, changes)):
            last_gone.update(dict.fromkeys(went, turn))
            arrivals += [(turn, clause) for clause in came]
            stale |= outdated
        gone, come = last_gone.keys(), [clause for turn, clause in arrivals if last_gone.get(id(clause), 0) <= turn]
        if len(come) == 1 and not gone and not stale:
            self._extending = True  # so that a failure compiles the program again
            observed = ChainMap[Predicate, Any](self.facts.relations, self.observations.predicates)
            if self.program.extend(come[0], observed):
                return False
            self._extending = False
        if stale := stale or bool(gone or come):
            self._install(self._compiled([clause for clause in self.program.clauses if id(clause) not in gone] + come))
        return stale

    def _compiled(self, clauses: Sequence[Clause]) -> Program:
        return Program(clauses, self.facts.relations.keys() | self.ever_stated)

    def _install(self, program: Program) -> None:
        if program is not self.program:
            self.program = program
            self.observations.reindex(program.kinds)

    def _store(self, change: Change) -> tuple[set[int], list[Clause], bool]:
        """Change the facts and evidence. Returns the other clauses that go and come, and whether the rest are stale."""
        gone, come, recompile = set(), [], False
        if self._mentions is not None:
            self._mentions.update(_observed_names(change.added))
            for constant in _observed_names(change.removed):
                self._mentions[constant] -= 1
                if not self._mentions[constant]:
                    del self._mentions[constant]
        for clause in change.removed:
            if type(clause.statement) is Atom:
                self.facts.remove(clause.statement)
            elif type(clause.statement) is Evidence:
                self.observations.remove(clause.statement.formula)
            elif type(clause.statement) is Observation:
                self.observations.remove(tied := tie(clause.statement.formula))
                del self.weighed[tied]
            else:
                gone.add(id(clause))
        for clause in change.added:
            if type(clause.statement) is Atom:
                self.facts.add(clause)
                recompile = recompile or clause.statement.predicate in self.program.assumed_factless
            elif type(clause.statement) is Evidence:
                self.observations.add(clause)
            elif type(clause.statement) is Observation:
                self.weighed[tied := tie(clause.statement.formula)] = clause
                self.observations.add(clause._replace(statement=Evidence(tied)))
            else:
                come.append(clause)
        return gone, come, recompile

    def _holding(self, statement: Any) -> list[Clause]:
        """The clauses that say this, whatever they call their variables."""
        if type(statement) is Atom:
            found = self.facts.clause(statement)
        elif type(statement) is Evidence:
            found = self.observations.clauses.get(statement.formula)
        elif type(statement) is Observation:
            return [each for each in self._weighing(statement.formula) if canonical(each[0]) == canonical(statement)]
        else:
            return self.program.saying(statement)
        return [found] if found else []

    def predicates(self) -> set[Predicate]:
        return {*self.program.predicates, *self.facts.relations, *self.observations.predicates, *self.named}

    @property
    def mentions(self) -> Counter[Any]:
        """How often each name is an argument in facts and evidence. Counted on first use, and then kept up to date."""
        if self._mentions is None:
            self._mentions = Counter(_observed_names(self.observations.clauses.values()))
            for relation in self.facts.relations.values():
                self._mentions.update([arg for row in relation.clauses for arg in row if type(arg) is str])
        return self._mentions

    def observed(self) -> Iterator[Clause]:
        return (self.weighed.get(formula, clause) for formula, clause in self.observations.clauses.items())

    def evidence(self) -> Iterator[Clause]:
        """The asserted formulas, the uncertain observations, and the facts on uncertain predicates."""
        yield from self.observed()
        for relation in self._observed_relations():
            yield from relation.clauses.values()

    def evidence_count(self) -> int:
        return len(self.observations.clauses) + sum(len(relation.clauses) for relation in self._observed_relations())

    def _observed_relations(self) -> list[Relation]:
        return [relation for key, relation in self.facts.relations.items() if self.program.kinds[key] == UNCERTAIN]

    def check_names(self, query: Clause) -> None:
        """Refuse a query about a predicate that occurs nowhere else."""
        for atom in atoms(query.statement):
            predicate = atom.predicate
            if any(
                predicate in known for known in (self.program.kinds, self.facts.relations, self.program.kinds.library)
            ):
                continue
            if predicate not in self.program.predicates and predicate not in self.predicates():
                meant = likely_meant(predicate, self.predicates())
                place = query.place and query.place.find(atom.name)
                hint = f"did you mean {show_predicate(meant)}?" if meant else ""
                raise InputError(f"{show_predicate(predicate)} occurs nowhere in the knowledge base", place, hint)


def _observed_names(clauses: Iterable[Clause]) -> Iterator[Any]:
    observed = tuple(clause.statement for clause in clauses if type(clause.statement) in (Atom, Evidence, Observation))
    return (arg for atom in atoms(observed) for arg in atom.args if type(arg) is str)
