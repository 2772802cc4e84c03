"""The history of a knowledge base: each step is made whole or not at all, can be undone, and can be replayed."""

from __future__ import annotations

import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from kb.analysis import prolog
from kb.collector import paused_collector
from kb.deadline import Deadline
from kb.errors import InputError
from kb.formats.loader import follow_includes, including
from kb.formats.registry import MISSION_TIME, Context
from kb.language.syntax import Atom, Clause, Declaration, Include, Predicate, Query, Update, atoms, canonical
from kb.numbers import Number
from kb.stages import stage
from kb.store.base import Change, KnowledgeBase
from kb.store.migration import HEADER, migrated

OnQuery = Callable[[Clause], None]
MOST_UNDOS = 1000


@dataclass(eq=False)
class Step:
    """`script` is what the user gave, with its includes not yet followed."""

    number: int
    script: Sequence[Clause]
    first: Sequence[Clause]
    files: set[str]  # all that had been read before this step
    named: set[Predicate] = field(default_factory=set)
    stated: set[Predicate] = field(default_factory=set)
    remarks: list[tuple[Clause, str]] = field(default_factory=list)  # warnings about the files
    changes: list[Change] = field(default_factory=list)
    queries: list[Clause] = field(default_factory=list)


@dataclass
class Save:
    """A loaded file that was saved over. It holds the steps up to the one numbered `after`, some since `undone`."""

    path: str
    after: int
    files: set[str]
    undone: list[Change] = field(default_factory=list)


class Journal:
    def __init__(self, base: KnowledgeBase, mission_time: Number = MISSION_TIME) -> None:
        self.base, self.mission_time = base, mission_time
        self.steps: deque[Step] = deque()  # those that can be undone
        self.files: set[str] = set()
        self._numbers = count()
        self._older: dict[Step, None] = {}  # those that only a reload needs
        self._adders: dict[frozenset[Any], Step] = {}  # of these, by the statements that each added
        self._saves: dict[str, Save] = {}  # by real path, the latest last

    @property
    def queries(self) -> list[Clause]:
        """Those of the files."""
        return [query for step in (*self._older, *self.steps) for query in step.queries]

    def run(
        self,
        script: Sequence[Clause],
        first: Sequence[Clause] = (),
        on_query: OnQuery | None = None,
        replay: bool = False,
    ) -> None:
        """State the script's clauses, then run the commands `first`, then its own, in order."""
        base = self.base
        with self._step(script, first) as step:
            with stage("reading"), paused_collector():
                clauses = read(script, self.files, base.deadline, Context(base, self.mission_time), step.remarks)
                commands = [*first, *(clause for clause in clauses if type(clause.statement) in (Query, Update))]
                updated = [each.statement.statement for each in commands if type(each.statement) is Update]
                step.stated = {each.predicate for each in updated if type(each) is Atom} - base.ever_stated
                base.ever_stated |= step.stated
                stated = (each for each in clauses if type(each.statement) not in (Query, Update))
                self._make(step, base.adding(_not_held(stated, base) if base.program.clauses else stated))
            step.named = _named_by(updated) - base.named
            base.named |= step.named
            step.queries = [command for command in commands if type(command.statement) is Query]
            if any(each in base.facts.relations or each in base.ever_stated for each in prolog.COMMANDS):
                _refuse_unread([*first, *clauses], base)
            for query in step.queries:
                base.check_names(query)
            typed = set(map(id, script)) if replay else ()
            for command in commands:
                base.deadline.check_cancelled()
                if type(command.statement) is Update:
                    self._update(step, command, forgiving=id(command) in typed)
                elif on_query:
                    on_query(command)

    def swap(self, change: Change) -> None:
        """Put some statements in the place of others, as one step."""
        retracts = [clause._replace(statement=Update("retract", clause.statement)) for clause in change.removed]
        with self._step([*change.added, *retracts], ()) as step:
            self._make(step, change)

    def reload(self) -> None:
        """Read the files again, and redo on top of them what was asserted and retracted since."""
        fresh = Journal(KnowledgeBase(self.base.deadline, self.base.timeout), self.mission_time)
        if save := next(reversed(self._saves.values()), None):
            fresh._start_from(save)
        for earlier in (*self._older, *self.steps):
            if not save or earlier.number > save.after:
                fresh.run(earlier.script, earlier.first, replay=True)
        with self._step((), ()) as step:
            step.stated = fresh.base.ever_stated - self.base.ever_stated
            step.remarks = [remark for each in fresh.steps for remark in each.remarks]
            self.base.ever_stated |= step.stated
            self._make(step, Change(list(fresh.base), list(self.base)))
            self.files, step.named = fresh.files, fresh.base.named - self.base.named
            self.base.named |= step.named

    def note_saved(self, path: str | os.PathLike[str]) -> None:
        """A loaded file that was saved over now holds all that came before, so a reload starts from it."""
        if (real := os.path.realpath(path)) in self.files:
            self._saves.pop(real, None)
            self._saves[real] = Save(os.fspath(path), next(self._numbers), self.files)

    def undo(self) -> Step:
        if not self.steps:
            raise InputError("there is nothing to undo")
        step = self.steps.pop()
        inverses = [change.inverse() for change in reversed(step.changes)]
        self.base.restore(*inverses)
        self.files = step.files
        self._saves = {real: save for real, save in self._saves.items() if real in self.files}
        for save in self._saves.values():
            if step.number < save.after:
                save.files, save.undone = step.files, save.undone + inverses
        self.base.named -= step.named
        self.base.ever_stated -= step.stated
        return step

    @contextmanager
    def flipped(self, changes: Sequence[Change]) -> Iterator[None]:
        """Look at the state before these changes, which must be the last made."""
        self.base.restore(*[change.inverse() for change in reversed(changes)])
        try:
            yield
        finally:
            self.base.restore(*changes)

    @contextmanager
    def _step(self, script: Sequence[Clause], first: Sequence[Clause]) -> Iterator[Step]:
        step = Step(next(self._numbers), script, first, self.files)
        self.steps.append(step)
        self.files = set(self.files)
        try:
            yield step
        except BaseException:
            self.undo()
            raise
        if len(self.steps) > MOST_UNDOS:
            self._retire(self.steps.popleft())

    def _retire(self, step: Step) -> None:
        """Keep what a reload needs of a step that is too old to undo. One that a later one took back is not needed."""
        changes, step.changes = step.changes, []
        if not step.script or any(type(clause.statement) is Include for clause in step.script):
            self._older[step] = None
            self._adders.clear()  # the files may now state the same
            return
        added, removed = (frozenset(each.statement for change in changes for each in change[side]) for side in (0, 1))
        adder = self._adders.pop(removed, None)
        if adder and not any(adder.number <= save.after < step.number for save in self._saves.values()):
            del self._older[adder]
            removed = frozenset()
        if added or removed or step.queries:
            self._older[step] = None
        if added and not removed and not step.queries:
            self._adders[added] = step

    def _start_from(self, save: Save) -> None:
        """Read a saved file. It stands for the other files that were loaded then, and for steps since undone."""
        self.run(including([save.path]))
        self.files |= save.files
        balance, clauses = Counter[Any](), dict[Any, Clause]()
        for change in save.undone:
            for sign, group in ((1, change.added), (-1, change.removed)):
                for clause in group:
                    clauses[key := canonical(clause.statement)] = clause
                    balance[key] += sign
        added, removed = [clauses[key] for key in balance.elements()], []
        for clause in self.base if balance else ():
            if balance[key := canonical(clause.statement)] < 0:
                balance[key] += 1
                removed.append(clause)
        self.base.apply(Change(self.base.adding(added).added, removed))

    def _update(self, step: Step, command: Clause, forgiving: bool) -> None:
        clause = Clause(command.statement.statement, command.place)
        if command.statement.keyword == "assert":
            self._make(step, self.base.asserting(clause))
        elif not forgiving or self.base.retractable(clause.statement):
            self._make(step, self.base.retracting(clause))

    def _make(self, step: Step, change: Change) -> None:
        if change.added or change.removed:
            self.base.apply(change)
            step.changes.append(change)


def read(
    script: Sequence[Clause], files: set[str], deadline: Deadline, context: Context, remarks: list[tuple[Clause, str]]
) -> list[Clause]:
    """With all that the script includes, in today's language. `files` and `remarks` are added to."""
    clauses = migrated(follow_includes(script, files, deadline, context), remarks)
    remarks += [(clause, clause.statement.message) for clause in context.remarks]
    return clauses


def _not_held(clauses: Iterable[Clause], base: KnowledgeBase) -> Iterator[Clause]:
    """A saved file is a copy of a state, so what is still held of it is not stated a second time."""
    matched = Counter[Any]()
    for clause in clauses:
        if type(clause.statement) is not Atom and clause.place and HEADER.match(clause.place.source.text):
            matched[key := canonical(clause.statement)] += 1
            if matched[key] <= len(base.program.saying(clause.statement)):
                continue
        yield clause


def _refuse_unread(clauses: Sequence[Clause], base: KnowledgeBase) -> None:
    """Facts that ProbLog would take as commands."""
    added = [each._replace(statement=each.statement.statement) if type(each[0]) is Update else each for each in clauses]
    used = base.program.predicates | _named_by([each[0] for each in added if type(each[0]) is not Atom])
    for original, clause in zip(clauses, added, strict=True):
        if type(clause.statement) is Atom and clause.place and getattr(original[0], "keyword", "") != "retract":
            prolog.check_read(clause, used)


def _named_by(statements: Sequence[Any]) -> set[Predicate]:
    declared = {predicate for each in statements if type(each) is Declaration for predicate in each.predicates}
    return declared | {atom.predicate for atom in atoms(tuple(statements))}
