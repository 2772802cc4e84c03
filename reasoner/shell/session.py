"""The state of a shell, and what it does with a query or a change."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction

from kb.analysis.kinds import UNCERTAIN, Kinds
from kb.datalog.bodies import is_absence
from kb.deadline import Cancelled
from kb.errors import InputError
from kb.language.printer import show_predicate
from kb.language.syntax import Atom, Clause, Evidence, Formula, Observation, Update, observed_formula, operands
from kb.store.base import Change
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

    def change(self, clause: Clause) -> None:
        """Run an `assert` or a `retract`. A statement that is no query is asserted."""
        update = clause.statement if type(clause.statement) is Update else Update("assert", clause.statement)
        reasoner, asserted = self.reasoner, [update.statement] if update.keyword == "assert" else []
        observed = [observed_formula(each) for each in asserted if isinstance(each, Atom | Evidence)]
        observed += [each.formula for each in asserted if type(each) is Observation]
        kinds, warnings = reasoner.base.program.kinds, self._warnings
        twins = [twin for each in asserted for twin in reasoner.base.reweighed_by(each)]
        reasoner.execute([clause._replace(statement=update)])
        if not (changes := reasoner.journal.steps[-1].changes):
            reasoner.undo()
            self.say("that is already in the knowledge base")
            return
        try:
            shifts = self.tracker.shifts(changes, self.single_mode)
            if observed and (clash := self._clash(observed[0], changes, shifts)):
                raise Refused(f"refused: {clash.message}")
        except BaseException:
            reasoner.undo()
            raise
        if warnings == self._warnings:
            fresh = [
                each
                for each in changes[0].added
                if type(each.statement) in (Atom, Evidence, Observation) and _is_first(each, reasoner)
            ]
            for _, said in unused(reasoner.base, fresh, meant_to_matter=[clause.place]):
                self._warn(said)
        quiet = warnings == self._warnings
        for said in self._closed_predicates(kinds):
            self._warn(said)
        if twins:
            self._warn(
                f"this stands beside the statement below; to replace that, :undo and use :set\n{Citation.of(twins[0])}"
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

    def _clash(self, observed: Formula, changes: Sequence[Change], shifts: Shifts) -> Answer | None:
        """An answer that shows new evidence to be impossible, whether observed itself or derived from a fact."""
        inquiry = self.reasoner.inquiry
        suspects = [shift.formula for shift in shifts.changed if shift.after.status == IMPOSSIBLE]
        for formula in [observed, *(each for each in suspects if type(each) is Atom)][:3]:
            if (answer := inquiry.answer(formula, "bounds")).status == IMPOSSIBLE:
                with self.reasoner.journal.flipped(changes):
                    if inquiry.answer(formula, "bounds").status != IMPOSSIBLE:
                        return answer
        return None


def _is_first(clause: Clause, reasoner: Reasoner) -> bool:
    """False for a further fact of its predicate."""
    return (
        type(clause.statement) is not Atom
        or len(reasoner.base.facts.relations[clause.statement.predicate].clauses) == 1
    )


class Refused(InputError):
    """Evidence that cannot be true together with what is known."""

    def __str__(self) -> str:
        return plain(paragraph(self.message, indent=0))
