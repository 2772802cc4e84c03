"""The Reasoner class."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from kb.analysis.kinds import DEFINED
from kb.errors import InputError
from kb.formats.loader import including
from kb.formats.registry import MISSION_TIME
from kb.ground.circuit import Circuit
from kb.language.parser import parse
from kb.language.printer import show
from kb.language.syntax import (
    Clause,
    Evidence,
    Update,
    atoms,
    canonical,
    negation,
)
from kb.store.base import KnowledgeBase
from kb.store.journal import Journal, OnQuery
from kb.widening import Widening
from reasoner.api.arguments import (
    Asked,
    as_query,
    check_choice,
    hours,
    observing,
    single,
    source,
    supposition,
    updates_in,
    warn,
)
from reasoner.inquiry import Inquiry
from reasoner.inquiry.slips import Slips
from reasoner.modes import MODES
from reasoner.results.answer import Answer, Answers, abridged
from reasoner.workspace import Workspace

if TYPE_CHECKING:  # these load on first use, to keep a plain query quick to start
    from pathlib import Path

    from reasoner.cases.fitting import Fit
    from reasoner.results.comparison import Comparison
    from reasoner.results.explanation import Explanation
    from reasoner.results.rankings import CutSets, Importance, Narrowing
    from reasoner.results.report import Report
    from reasoner.results.suggestions import Blur, Suggestions

SOLVERS = ("auto", "z3")

File = str | os.PathLike[str]


class Reasoner:
    """A knowledge base and all that has been worked out from it.

    `timeout` is in seconds for each answer. Bad input raises InputError and changes nothing.
    Instances share no state; use each from one thread at a time.
    """

    def __init__(
        self, *, timeout: float = 60, solver: str = "auto", widen: object = 0, mission_time: Any = MISSION_TIME
    ) -> None:
        check_choice("solver", solver, SOLVERS)
        self.workspace = Workspace(solver=solver)
        self.base = KnowledgeBase(self.workspace.deadline, 0, partial(_satisfiable, self.workspace))
        self.widen = widen
        self.timeout = timeout
        self.journal, self.inquiry = Journal(self.base, hours(mission_time)), Inquiry(self.base, self.workspace)
        self.slips, self._supposed = Slips(self.base, warn), False

    @classmethod
    def from_files(cls, *paths: File, **options: Any) -> Reasoner:
        reasoner = cls(**options)
        reasoner.load(*paths)
        return reasoner

    @classmethod
    def from_text(cls, text: str, **options: Any) -> Reasoner:
        reasoner = cls(**options)
        reasoner.execute(list(parse(source("<text>", text))))
        return reasoner

    @property
    def timeout(self) -> float:
        return self.base.timeout

    @timeout.setter
    def timeout(self, seconds: float) -> None:
        if not hasattr(seconds, "__float__") or not seconds > 0:
            raise InputError("the timeout must be a positive number of seconds")
        self.base.timeout = seconds

    @property
    def widen(self) -> object:
        """How far every weight is widened: by a number, or by a share such as "10%"."""
        widening = self.base.widening
        return str(widening) if widening.relative else widening.amount

    @widen.setter
    def widen(self, amount: object) -> None:
        self.base.widening = Widening.read(amount or 0)

    def load(
        self,
        *paths: File,
        evidence: Iterable[str] = (),
        on_query: OnQuery | None = None,
        queries: Iterable[Clause] = (),
    ) -> None:
        """Read files, assert `evidence`, and run their commands, then `queries`. Each query goes to `on_query`."""
        self.execute(
            [*including(paths), *queries], [each for text in evidence for each in updates_in("assert", text)], on_query
        )

    def run(self, *paths: File, mode: str = "bounds") -> Answers:
        """Load files, and return the answers to their own queries."""
        answers = Answers()
        self.load(*paths, on_query=lambda query: answers.extend(self.ask_all(query, mode)))
        return answers

    def tell(self, text: str) -> None:
        """Assert a fact, a ground formula as evidence, or any other statement."""
        self.execute(updates_in("assert", text))

    def retract(self, text: str) -> None:
        self.execute(updates_in("retract", text))

    def observe(self, formula: str, weight: Any = None) -> None:
        """Say that a ground formula now has this probability: a number, or a pair for an interval."""
        self.execute(observing(formula, weight))

    def replace(self, text: str) -> None:
        """Give a weighted statement or a chance rule a new weight."""
        script = []
        for update in updates_in("assert", text):
            new = update.statement.statement
            if not (found := self.base.reweighed_by(new)):
                hint = "write it as stated, with the new weight; `assert` adds a statement"
                if near := self.base.weight_on(next(atoms(new), None)):
                    hint = f"write it as stated, with the new weight: {abridged(show(near.statement))}"
                raise InputError("no statement differs from this in its weight alone", update.place, hint)
            stale = {canonical(clause.statement) for clause in found} - {canonical(new)}
            script += [update, *(Clause(Update("retract", each), update.place) for each in stale)]
        self.execute(script)

    def add_facts(self, predicate: str, rows: Iterable[Any], holds: bool = True) -> None:
        """Assert a fact for each row of strings and numbers or, unless `holds`, observe that it is false."""
        from kb.formats.rows import facts_from

        facts = facts_from(predicate, rows)
        if not holds or (facts and self.base.program.kinds[facts[0].statement.predicate] == DEFINED):
            facts = [each._replace(statement=Evidence(each[0] if holds else negation(each[0]))) for each in facts]
        self.execute(facts)

    def fit(self, table: Any, confidence: float = 0.95) -> Fit:
        """Fill in each weight `?` from a table of cases."""
        from reasoner.cases.columns import Cases
        from reasoner.cases.fitting import fit

        self._check_unsupposed()
        found = fit(self.base, Cases(self.base, table, self.slips.warn), confidence, self.slips.warn)
        self.journal.swap(found.change)
        return found

    def undo(self) -> None:
        """Take back the last change, load or reload."""
        self._check_unsupposed()
        self.journal.undo()

    def reload(self) -> None:
        """Read the files again, keeping what was asserted and retracted since."""
        self._check_unsupposed()
        self.journal.reload()
        self.slips.of_step(self.journal.steps[-1])

    def save(self, path: File) -> Path | None:
        """Write the knowledge and evidence. If that replaces a file written by hand, returns the path of its backup."""
        from kb.store.saving import save

        self._check_unsupposed()
        backup = save(self.base, path)
        self.journal.note_saved(path)
        return backup

    def ask(self, query: Asked, mode: str = "bounds", *, evidence: Iterable[str] = (), widen: object = None) -> Answer:
        """The answer to a query without variables. `evidence` and `widen` hold for this call alone."""
        with self.supposing(evidence, widen):
            return next(self.answers(single(self.base, query)[0], [mode]))[0]

    def ask_all(
        self, query: Asked, mode: str = "bounds", *, evidence: Iterable[str] = (), widen: object = None
    ) -> Answers:
        """An answer for each instance of a query."""
        with self.supposing(evidence, widen):
            return Answers(answer for (answer,) in self.answers(query, [mode]))

    @contextmanager
    def supposing(self, evidence: Iterable[str] = (), widen: object = None) -> Iterator[None]:
        """Hold facts, evidence and uncertain observations for the length of a block, which must change nothing."""
        clauses = supposition(evidence)
        widening, supposed = self.base.widening, self._supposed
        try:
            self._supposed |= bool(clauses)
            self.base.widening = widening if widen is None else Widening.read(widen)
            with self.base.supposing(clauses) as added:
                self.slips.of_supposition(added)
                yield
        finally:
            self.base.widening, self._supposed = widening, supposed

    def ask_each(self, query: Asked, table: Any, mode: str = "bounds") -> Answers:
        """An answer for each row of a table, with that row as evidence."""
        from reasoner.cases.columns import Cases
        from reasoner.cases.each import answer_each

        check_choice("mode", mode, MODES)
        (clause, formula), cases = single(self.base, query), Cases(self.base, table, self.slips.warn)
        self.slips.of_query(clause)
        return Answers(answer for (answer,) in answer_each(self.inquiry, [formula], cases, mode)).for_rows_of(table)

    def answers(self, query: Asked, modes: Collection[str]) -> Iterator[list[Answer]]:
        """For each instance, as soon as it is known, its answer in each of these modes."""
        for mode in modes:
            check_choice("mode", mode, MODES)
        return self.inquiry.answers(as_query(query), modes, self.slips)

    def why(
        self, query: Asked | Answer, mode: str = "bounds", brief: bool = False, patience: float = math.inf
    ) -> Explanation:
        """`patience` is the seconds spent on finding which facts and rules can be left out, within the timeout."""
        from reasoner.explain.why import explain

        answer = query if isinstance(query, Answer) else self.ask(query, mode)
        return explain(self.inquiry, as_query(answer.query), answer, brief, patience)

    def blur(self, query: Asked) -> Blur | None:
        """For an answer of 0 to 1, the evidence without which it would say something."""
        from reasoner.explain.blurring import blur

        return blur(self.inquiry, single(self.base, query)[1])

    def suggest(self, query: Asked, mode: str = "bounds", among: Asked | None = None) -> Suggestions:
        """The unobserved atoms whose observation would most move or narrow the answer; or `among` a pattern's."""
        from reasoner.explain.suggesting import suggest

        check_choice("mode", mode, MODES)
        if pattern := None if among is None else as_query(among):
            self.base.check_names(pattern)
        return suggest(self.inquiry, single(self.base, query)[1], mode, pattern)

    def narrow(self, query: Asked) -> Narrowing:
        """The interval weights that a bound rests on, those that it would pay most to know first."""
        from reasoner.explain.ranking import narrow

        return narrow(self.inquiry, single(self.base, query)[1])

    def importance(self, query: Asked) -> Importance:
        """The answer if each basic atom or choice were true or false, and the measures of importance."""
        from reasoner.explain.ranking import importance

        return importance(self.inquiry, single(self.base, query)[1])

    def cut_sets(self, query: Asked, limit: int = 20) -> CutSets:
        """How many minimal sets of atoms or choices make the query true, and the likeliest of them."""
        from reasoner.explain.ranking import cut_sets

        if type(limit) is not int or limit < 0:
            raise InputError("the limit must be a whole number, and not negative")
        return cut_sets(self.inquiry, single(self.base, query)[1], limit)

    def compare(self, query: Asked | list[Answer]) -> Comparison:
        """A query in every mode, with its prior. Answers already found can be passed in its place."""
        from reasoner.explain.comparison import compare

        answers = query if isinstance(query, list) else next(self.answers(single(self.base, query)[0], MODES))
        return compare(self.inquiry, as_query(answers[0].query).statement.formula, answers)

    def check(self) -> Report:
        from reasoner.explain.check import check

        return check(self.inquiry, self.journal.queries)

    def cancel(self) -> None:
        """From another thread: make the running call, and all others until `resume`, raise Cancelled."""
        self.workspace.cancel()

    def resume(self) -> None:
        self.workspace.resume()

    def execute(self, script: Sequence[Clause], first: Sequence[Clause] = (), on_query: OnQuery | None = None) -> None:
        """Run parsed statements as one step that can be undone."""
        self._check_unsupposed()
        self.journal.run(script, first, on_query)
        self.slips.of_step(self.journal.steps[-1])

    def _check_unsupposed(self) -> None:
        """A change would be tangled with evidence that is about to be taken back."""
        if self._supposed:
            raise InputError("nothing can be changed or saved inside `supposing`", hint="do that before or after it")


def _satisfiable(workspace: Workspace, circuit: Circuit, literals: Sequence[int]) -> bool:
    from reasoner.boolean.sat import sat_for

    return sat_for(circuit, workspace).solve(literals) is not None
