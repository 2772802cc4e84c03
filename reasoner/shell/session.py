"""The state of a shell, and what it does with a query or a change."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from kb.analysis.kinds import UNCERTAIN, Kinds
from kb.datalog.bodies import is_absence
from kb.deadline import Cancelled
from kb.errors import InputError
from kb.language.printer import show_predicate
from kb.language.syntax import (
    Atom,
    Clause,
    Evidence,
    Formula,
    Observation,
    Update,
    canonical,
    observed_formula,
    operands,
)
from kb.store.base import Change, KnowledgeBase
from reasoner.api import Reasoner
from reasoner.inquiry.slips import unused
from reasoner.outcome import IMPOSSIBLE, OK, Progress
from reasoner.results.answer import Answer, Citation, exit_status
from reasoner.results.lines import Line, counted, paragraph, plain
from reasoner.results.shifts import Shifts, shift_lines
from reasoner.shell.queries import query_lines
from reasoner.shell.tracking import Tracker


class Session:
    def __init__(self, reasoner: Reasoner, mode: str, show: Callable[[Iterable[Line]], None]) -> None:
        self.reasoner, self.mode, self.show = reasoner, mode, show
        self.threshold, self.exit_status = Fraction(4, 5), OK
        self.tracker = Tracker(reasoner)
        self.last_query: Clause | None = None
        self._warnings, self._asking = 0, False
        reasoner.slips.warn = self._warn

    @property
    def single_mode(self) -> str:
        """The mode for what is done in one mode only."""
        return "bounds" if self.mode == "all" else self.mode

    @property
    def progress(self) -> Progress | None:
        """For any thread. Outside a query, or case by case, the solvers work on other questions than the user's."""
        return self.reasoner.workspace.watched if self._asking and not self.reasoner.base.weighed else None

    def say(self, text: str, style: str = "note") -> None:
        self.show(paragraph(text, style, indent=0))

    def ask(self, query: Clause, mode: str | None = None) -> None:
        self._asking = True
        try:
            for answers, lines in query_lines(self.reasoner, query, mode or self.mode, self.threshold):
                self.exit_status = max(self.exit_status, exit_status(answers))
                self.show(lines)
        finally:
            self._asking = False
        self.tracker.remember(query.statement)
        self.last_query = query

    def load(self, paths: Sequence[str]) -> None:
        """Files answer their own queries. Only queries from before are then reported on."""
        queries_before, files_before = self.tracker.has_queries, len(self.reasoner.journal.files)
        answering = True

        def answer(query: Clause) -> None:
            nonlocal answering
            try:
                if answering:
                    self.ask(query)
            except Cancelled:
                self.reasoner.resume()
                answering = False
                self.say("cancelled; loading goes on without the remaining queries", "warning")

        self.reasoner.load(*paths, on_query=answer)
        step = self.reasoner.journal.steps[-1]
        if len(self.reasoner.journal.files) == files_before:
            self.reasoner.undo()
            self.say("already loaded; :reload reads the files again")
            return
        self.say(f"loaded {counted(sum(len(change.added) for change in step.changes[:1]), 'statement')}")
        if queries_before:
            self.report(step.changes)

    def change(self, clauses: Sequence[Clause]) -> None:
        """Run `assert` and `retract` as one step, with one report. A statement that is no query is asserted."""
        updates = [
            each if type(each.statement) is Update else each._replace(statement=Update("assert", each.statement))
            for each in clauses
        ]
        asserted = [each.statement.statement for each in updates if each.statement.keyword == "assert"]
        observed = [observed_formula(each) for each in asserted if isinstance(each, Atom | Evidence)]
        observed += [each.formula for each in asserted if type(each) is Observation]
        reasoner, kinds, warnings = self.reasoner, self.reasoner.base.program.kinds, self._warnings
        reasoner.execute(updates)
        if not (changes := reasoner.journal.steps[-1].changes):
            reasoner.undo()
            self.say("that is already in the knowledge base")
            return
        try:
            shifts = self.tracker.shifts(changes, self.single_mode)
            if observed and (clash := self._clash(observed, changes, shifts)):
                raise Refused(f"refused: {clash.message}")
        except BaseException:
            reasoner.undo()
            raise
        if warnings == self._warnings:
            fresh = _first_of_their_kind([each for change in changes for each in change.added], reasoner.base)
            for _, said in unused(reasoner.base, fresh, meant_to_matter={each.place for each in clauses}):
                self._warn(said)
        quiet = warnings == self._warnings
        for said in self._closed_predicates(kinds):
            self._warn(said)
        if twin := next(_twins(asserted, reasoner.base), None):
            self._warn(
                f"this stands beside the statement below; to replace that, :undo and use :set\n{Citation.of(twin)}"
            )
        if shifts != Shifts() or quiet:
            conjuncts = [each for formula in observed for each in operands(formula, ",")]
            obvious = [each.parts[0] if is_absence(each) else each for each in conjuncts]  # type: ignore[union-attr]
            self.show(shift_lines(shifts, self.threshold, obvious, self.single_mode))

    def report(self, changes: Sequence[Change]) -> None:
        self.show(shift_lines(self.tracker.shifts(changes, self.single_mode), self.threshold, (), self.single_mode))

    def _warn(self, text: str) -> None:
        self._warnings += 1
        self.say(text, "warning")

    def _closed_predicates(self, before: Kinds) -> list[str]:
        """Losing its last weight closes a predicate's world, which is easy to miss."""
        after = self.reasoner.base.program.kinds
        closed = [] if after is before else [each for each in before if before[each] == UNCERTAIN != after[each]]
        return [f"{show_predicate(each)} is no longer uncertain: what is not stated of it is false" for each in closed]

    def _clash(self, observed: list[Formula], changes: Sequence[Change], shifts: Shifts) -> Answer | None:
        """An answer that shows new evidence to be impossible, whether observed itself or derived from a fact."""
        inquiry = self.reasoner.inquiry
        suspects = [shift.formula for shift in shifts.changed if shift.after.status == IMPOSSIBLE]
        for formula in observed + [each for each in suspects if type(each) is Atom][:2]:
            if (answer := inquiry.answer(formula, "bounds")).status == IMPOSSIBLE:
                with self.reasoner.journal.flipped(changes):
                    if inquiry.answer(formula, "bounds").status != IMPOSSIBLE:
                        return answer
        return None


def _first_of_their_kind(added: list[Clause], base: KnowledgeBase) -> list[Clause]:
    """The evidence, and the facts of predicates that had none."""
    counts = Counter(each.statement.predicate for each in added if type(each.statement) is Atom)
    relations = base.facts.relations
    new = {each for each in counts if each in relations and len(relations[each].clauses) == counts[each]}
    return [
        each
        for each in added
        if type(each.statement) in (Evidence, Observation) or (type(each[0]) is Atom and each[0].predicate in new)
    ]


def _twins(asserted: Sequence[Any], base: KnowledgeBase) -> Iterator[Clause]:
    """The clauses that say the same as one of these statements, with another weight."""
    for statement in reversed(asserted):
        yield from (each for each in base.reweighed_by(statement) if canonical(each.statement) != canonical(statement))


class Refused(InputError):
    """Evidence that cannot be true together with what is known."""

    def __str__(self) -> str:
        return plain(paragraph(self.message, indent=0))
