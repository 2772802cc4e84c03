"""The adapter to pyDatalog, and the only file that imports it.

pyDatalog's tabled resolution derives every answer. Its own query loop hangs on some cycles and
misjudges negation, so this file drives its steps, and serves facts, built-ins and `not` as primitives.
User text reaches it only as constants, never through `load` or `ask`, which run text as Python.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from pyDatalog import Logic
from pyDatalog import pyEngine as engine

from kb import limits
from kb.datalog import arithmetic
from kb.datalog.bodies import Derivation, bound_by, needed_by
from kb.datalog.facts import Facts, Pattern
from kb.datalog.planning import Absent, Builtin, Call, Planner, Step, Stored
from kb.deadline import Deadline
from kb.errors import InputError
from kb.language.syntax import Op, Predicate, Row, Term, Var, variables

Item = TypeVar("Item", bound=Hashable)
# Stands in for an empty body, since the engine would index such a clause as a ground fact.
ALWAYS: Step = Builtin(Op("=", (0, 0)), (), None, Derivation((), (), None), False), ()
STEPS_PER_SIZE_CHECK = 1 << 19


class Datalog:
    """Answers for one state of the facts and rules. After an exception it must be replaced."""

    def __init__(self, planner: Planner, facts: Facts, deadline: Deadline) -> None:
        self._planner, self._facts, self._deadline = planner, facts, deadline
        self._logic: Any = None
        self._active = False
        self._fresh_variables = self._steps = self._counted = self._depth = 0
        self._predicates: dict[Hashable, Any] = {}
        self._answers: dict[tuple[Predicate | Derivation, Pattern], list[Row]] = {}
        self._tables: dict[int, dict[Any, Any]] = {}
        self._faults: list[tuple[Builtin, Pattern, str]] = []

    def solve(self, relation: Predicate | Derivation, pattern: Pattern) -> Collection[Row]:
        """The rows of a predicate, or of a lone clause, that match a pattern."""
        if isinstance(relation, tuple) and relation not in self._planner.rules:
            return self._facts.matching(relation, pattern)
        if isinstance(relation, Derivation) and relation.is_lookup:
            return self.solve(relation.body[0].predicate, pattern)  # type: ignore[union-attr]
        rows = self._answers.get((relation, pattern))
        if rows is None:
            with self._entered():
                predicate = self._predicate(Call(relation, tuple([value is not None for value in pattern])))
                terms = [engine.Fresh_var() if value is None else engine.Const(value) for value in pattern]
                # A nested query must not read the unfinished tables of the one that waits for it.
                self._depth += 1
                rows = self._run(engine.Literal(predicate, terms), self._tables.setdefault(self._depth, {}))
                self._depth -= 1
            self._answers[relation, pattern] = rows
            if not self._depth and self._faults:
                self._report_faults()
        return rows

    def closure(self, start: Item, linked: Callable[[Item], Iterable[Item]]) -> list[Item]:
        """The answers to `relevant(start).  relevant(B) :- relevant(A), linked(A, B).`"""
        items, seen = [start], {start}

        def links(pattern: Pattern) -> Iterator[Row]:
            for item in linked(items[pattern[0]]):
                if item not in seen:  # one link to each item is enough
                    seen.add(item)
                    items.append(item)
                    yield pattern[0], len(items) - 1

        with self._entered():
            relevant, link = engine.insert(engine.Pred("relevant", 1)), engine.insert(engine.Pred("linked", 2))
            relevant.prearity, link.prearity, link.prim = 1, 2, _primitive(links, self._deadline)
            a, b = (engine.Literal(relevant, [engine.Var(name)]) for name in "AB")
            if not len(relevant.db):
                engine.assert_(engine.Clause(engine.Literal(relevant, [engine.Const(0)]), []))
                engine.assert_(engine.Clause(b, [a, engine.Literal(link, a.terms + b.terms)]))
            return [items[number] for (number,) in self._run(a, {})]  # type: ignore[index]

    @contextmanager
    def _entered(self) -> Iterator[None]:
        """Swap our state into pyDatalog's thread-local slots, and the host program's back afterwards."""
        if self._active:
            yield
            return
        outer = getattr(Logic.tl, "logic", None), getattr(engine.Fresh_var.tl, "counter", 0)
        self._logic = Logic.tl.logic = self._logic or Logic()
        self._active, engine.Fresh_var.tl.counter = True, self._fresh_variables
        try:
            yield
        finally:
            self._active, self._fresh_variables = False, engine.Fresh_var.tl.counter
            Logic.tl.logic, engine.Fresh_var.tl.counter = outer[0] or Logic(), outer[1]

    def _run(self, literal: Any, table: dict[Any, Any]) -> list[Row]:
        logic, goal = self._logic, table.get(literal.get_tag())
        if goal is None:
            goal = table[literal.get_tag()] = engine.Subgoal(literal)
            saved = logic.Tasks, logic.Recursive_Tasks, logic.Recursive, logic.Subgoals, logic.Goal
            # A stand-in goal that never succeeds keeps the engine going until every table is complete.
            logic.Tasks, logic.Recursive_Tasks = engine.TaskList(), engine.TaskDeque()
            logic.Recursive, logic.Subgoals, logic.Goal = False, table, engine.Subgoal(literal)
            step, args = engine.SEARCH, (goal,)
            while step is not None:
                # SEARCHING serves only the native negation, and can livelock.
                step, args = args[0].next_step() if step is engine.SEARCHING else step(*args)
                self._steps += 1
                self._deadline.check()
                if not self._steps % STEPS_PER_SIZE_CHECK:
                    self._check_size()
            logic.Tasks, logic.Recursive_Tasks, logic.Recursive, logic.Subgoals, logic.Goal = saved
        return [tuple([term.id for term in fact.terms]) for fact in goal.facts.values()]

    def _check_size(self) -> None:
        sizes: Counter[Any] = Counter()
        for table in self._tables.values():
            for goal in table.values():
                sizes[goal.literal.pred] += len(goal.facts)
        calls = {key: sizes[predicate] for key, predicate in self._predicates.items() if type(key) is Call}
        if sum(calls.values()) > limits.DERIVED_FACTS.most:
            largest = max(calls, key=calls.__getitem__).relation
            rule = largest if isinstance(largest, Derivation) else self._planner.rules[largest][-1]
            raise limits.DERIVED_FACTS.exceeded(rule.place)

    def _predicate(self, call: Call) -> Any:
        """The engine's predicate for a call, after giving it the clauses of all that it can lead to."""
        pending: list[Call] = []

        def literal(step: Step) -> Any:
            key, terms = step
            if key not in self._predicates:
                predicate = self._predicates[key] = engine.insert(engine.Pred(f"p{len(self._predicates)}", len(terms)))
                predicate.prearity = len(terms)
                if not isinstance(key, Call):
                    predicate.prim = _primitive(self._rows_of(key), self._deadline)
                elif not key.walk:
                    pending.append(key)
            return engine.Literal(self._predicates[key], [_term(term) for term in terms])

        if call not in self._predicates:
            literal((call, call.known))
        while pending:
            for head, body in self._planner.plans(pending.pop()):
                engine.assert_(engine.Clause(literal(head), [literal(step) for step in body or [ALWAYS]]))
                self._deadline.check()
        return self._predicates[call]

    def _rows_of(self, key: Stored | Absent | Builtin) -> Callable[[Pattern], Iterable[Row]]:
        def absent(values: Pattern) -> Iterable[Row]:
            assert isinstance(key, Absent)
            given = iter(values)
            pattern = tuple([next(given) if known else None for known in key.known])
            return () if self.solve((key.name, len(pattern)), pattern) else (values,)

        if isinstance(key, Stored):
            return lambda pattern: self._facts.matching(key, pattern)
        return absent if isinstance(key, Absent) else lambda pattern: self._compute(key, pattern)

    def _compute(self, builtin: Builtin, pattern: Pattern) -> Iterable[Row]:
        literal, inputs, output, rule, recursive = builtin
        values = pattern[: len(inputs)]
        binding = dict(zip(inputs, values, strict=True))
        try:
            if output is None:
                return [values] if arithmetic.holds(literal, binding, rule.place) else []
            if pattern[-1] is not None:  # a caller such as p(X, X) has tied the output to a known argument
                return [pattern] if arithmetic.holds(literal, {**binding, output: pattern[-1]}, rule.place) else []
            rows = [(*values, value) for value in arithmetic.values_for(output, literal, binding, rule.place)]
        except arithmetic.Undefined as fault:
            self._faults.append((builtin, values, str(fault)))
            return []
        if recursive:
            self._counted += len(rows)
            limits.COUNTING.check(self._counted, rule.place)
        return rows

    def _report_faults(self) -> None:
        """Undefined arithmetic is an error only where the rest of its body holds, whatever their order."""
        faults, self._faults = self._faults, []
        self._depth += 1
        for (literal, inputs, _, rule, _), values, message in faults:
            rest = [other for other in rule.body if other is not literal]
            bound, wild = bound_by(rest, inputs), set(variables(rule.body)) - bound_by(rule.body, variables(rule.head))
            body = tuple(other for other in rest if bound.issuperset(needed_by([other], wild)))
            if self.solve(Derivation(inputs, body, rule.place), values):
                raise InputError(message, rule.place)
        self._depth -= 1
        self._faults.clear()


def _term(term: Term) -> Any:
    return engine.Var(term.name) if type(term) is Var else engine.Const(term)


def _primitive(rows: Callable[[Pattern], Iterable[Row]], deadline: Deadline) -> Callable[[Any, Any], None]:
    constant = engine.Const

    def serve(literal: Any, goal: Any) -> None:
        pattern = tuple([term.id if type(term) is constant else None for term in literal.terms])
        repeats = pattern.count(None) > len({term.id for term in literal.terms if type(term) is not constant})
        for row in rows(pattern):
            deadline.check()
            fact = engine.Literal(literal.pred, [constant(value) for value in row])
            if not repeats or literal.unify(fact) is not None:
                goal.fact(fact)

    return serve
