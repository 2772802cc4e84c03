"""The history of a knowledge base: each step is made whole or not at all, can be undone, and can be replayed."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from kb.collector import paused_collector
from kb.errors import InputError
from kb.formats.loader import follow_includes, including
from kb.language.syntax import Clause, Declaration, Predicate, Query, Update, atoms
from kb.stages import stage
from kb.store.base import Change, KnowledgeBase

OnQuery = Callable[[Clause], None]


@dataclass
class Step:
    """`script` is what the user gave, with its includes not yet followed."""

    script: Sequence[Clause]
    first: Sequence[Clause]
    files: set[str]  # all that had been read before this step
    named: set[Predicate] = field(default_factory=set)
    changes: list[Change] = field(default_factory=list)
    saved_to: str = ""


class Journal:
    def __init__(self, base: KnowledgeBase) -> None:
        self.base = base
        self.steps: list[Step] = []
        self.files: set[str] = set()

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
                clauses = follow_includes(script, self.files, base.deadline)
                commands = [*first, *(clause for clause in clauses if type(clause.statement) in (Query, Update))]
                self._make(step, base.adding(each for each in clauses if type(each.statement) not in (Query, Update)))
            step.named = _named_by_updates(commands) - base.named
            base.named |= step.named
            for command in commands:
                if type(command.statement) is Query:
                    base.check_names(command)
            for command in commands:
                base.deadline.check_cancelled()
                if type(command.statement) is Update:
                    self._update(step, command, forgiving=replay and command in script)
                elif on_query:
                    on_query(command)

    def reload(self) -> None:
        """Read the files again, and redo on top of them what was asserted and retracted since."""
        fresh = Journal(KnowledgeBase(self.base.deadline, self.base.timeout))
        start = max((at for at, step in enumerate(self.steps) if step.saved_to), default=None)
        if start is not None:
            fresh.run(including([self.steps[start].saved_to]))
        for earlier in self.steps[0 if start is None else start + 1 :]:
            fresh.run(earlier.script, earlier.first, replay=True)
        with self._step((), ()) as step:
            self._make(step, Change(list(fresh.base), list(self.base)))
            self.files, step.named = fresh.files, fresh.base.named - self.base.named
            self.base.named |= step.named

    def note_saved(self, path: str | os.PathLike[str]) -> None:
        """A loaded file that was saved over now holds all that came before, so a reload starts from it."""
        if os.path.realpath(path) in self.files:
            self.steps[-1].saved_to = os.fspath(path)

    def undo(self) -> Step:
        if not self.steps:
            raise InputError("there is nothing to undo")
        step = self.steps.pop()
        for change in reversed(step.changes):
            self.base.restore(change.inverse())
        self.files = step.files
        self.base.named -= step.named
        return step

    @contextmanager
    def flipped(self, changes: Sequence[Change]) -> Iterator[None]:
        """Look at the state before these changes, which must be the last made."""
        for change in reversed(changes):
            self.base.restore(change.inverse())
        try:
            yield
        finally:
            for change in changes:
                self.base.restore(change)

    @contextmanager
    def _step(self, script: Sequence[Clause], first: Sequence[Clause]) -> Iterator[Step]:
        step = Step(script, first, self.files)
        self.steps.append(step)
        self.files = set(self.files)
        try:
            yield step
        except BaseException:
            self.undo()
            raise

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


def _named_by_updates(commands: Sequence[Clause]) -> set[Predicate]:
    statements = [each.statement.statement for each in commands if type(each.statement) is Update]
    declared = {predicate for each in statements if type(each) is Declaration for predicate in each.predicates}
    return declared | {atom.predicate for atom in atoms(tuple(statements))}
