"""The adapter to pyDatalog, and the only file that imports it.

pyDatalog's tabled resolution derives the answers to every rule. Its own query loop hangs on some cycles
and misjudges negation, so this file drives its steps, and serves the primitives. User text reaches it
only as constants, never through `load` or `ask`, which run text as Python.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, cast

from kb.datalog.facts import Pattern
from kb.deadline import Deadline
from kb.language.syntax import Row, Term, Var

with warnings.catch_warnings():
    warnings.simplefilter("ignore", SyntaxWarning)  # when newer Pythons compile its source
    from pyDatalog import Logic
    from pyDatalog import pyEngine as engine

Const, Literal, Clause = engine.Const, engine.Literal, engine.Clause
SEARCH, SEARCHING, ADD_CLAUSE = engine.SEARCH, engine.SEARCHING, engine.ADD_CLAUSE
STEPS_PER_CHECK, STEPS_PER_SIZE_CHECK = 64, 1 << 19

Step = tuple[Hashable, Sequence[Term]]
# From its inputs or, if it has none, from the pattern of the call: batches of values for its other arguments.
Primitive = Callable[[Pattern], Iterable[Iterable[Row]]]


class Engine:
    """Used inside `with`. Predicates go by any key; `check_size` is told now and then how many answers each has."""

    def __init__(self, deadline: Deadline, check_size: Callable[[dict[Any, int]], None]) -> None:
        self._deadline, self._check_size = deadline, check_size
        self._logic = object.__new__(Logic)  # Logic() would clear the host program's state
        self._logic.__dict__.update(Db={}, Pred_registry={}, Tasks=None, Recursive_Tasks=None, Recursive=False)
        self._logic.Subgoals = self._logic.Goal = None
        self._fresh_variables = self._work = self._entered = 0
        self._host: tuple[Any, Any] = None, None
        self._predicates: dict[Hashable, Any] = {}
        self._primitives: dict[str, tuple[Primitive, int]] = {}
        self._thorough: set[str] = set()
        self._complete: dict[Any, list[Row]] = {}  # the tables of finished queries, as plain rows

    def __contains__(self, key: Hashable) -> bool:
        return key in self._predicates

    def declare(self, key: Hashable, arity: int, thorough: bool = False) -> None:
        """If `thorough`, a ground call tries every clause, though one has succeeded."""
        # No resolver of the host program, which is named after a Python function, can have this name.
        predicate = engine.insert(engine.Pred(f"kb #{len(self._predicates)}", arity))
        self._predicates[key], predicate.prearity = predicate, arity
        if thorough:
            self._thorough.add(predicate.id)

    def serve(self, key: Hashable, inputs: int, outputs: int, primitive: Primitive) -> None:
        self.declare(key, inputs + outputs)
        self._primitives[self._predicates[key].id] = primitive, inputs

    def add(self, head: Step, body: Sequence[Step]) -> None:
        def literal(step: Step) -> Any:
            terms = [engine.Var(term.name) if type(term) is Var else Const(term) for term in step[1]]
            return Literal(self._predicates[step[0]], terms)

        if not body:  # the engine would index the clause as a ground fact
            body = [("true", ())]
            if "true" not in self:
                self.serve("true", 0, 0, lambda _: [[()]])
        engine.assert_(Clause(literal(head), list(map(literal, body))))

    def __enter__(self) -> Engine:
        """Swap our state into pyDatalog's thread-local slots. The host program's comes back afterwards."""
        slots, counters = Logic.tl.__dict__, engine.Fresh_var.tl.__dict__
        self._entered += 1
        if self._entered == 1:
            self._host = slots.get("logic"), counters.get("counter")
            slots["logic"], counters["counter"] = self._logic, self._fresh_variables
        return self

    def __exit__(self, *_: object) -> None:
        slots, counters = Logic.tl.__dict__, engine.Fresh_var.tl.__dict__
        self._entered -= 1
        if not self._entered:
            self._fresh_variables = counters["counter"]
            slots["logic"], counters["counter"] = self._host
            if self._host[0] is None:
                del slots["logic"], counters["counter"]

    def ask(self, key: Hashable, pattern: Pattern) -> list[Row]:
        terms = [engine.Fresh_var() if value is None else Const(value) for value in pattern]
        literal = Literal(self._predicates[key], terms)
        logic, complete, primitives, tag = self._logic, self._complete, self._primitives, literal.get_tag()
        if tag in complete:
            return complete[tag]
        # A nested query has tables of its own, as it must not read the unfinished ones of the query that waits.
        tables = {tag: engine.Subgoal(literal)}
        saved = logic.Tasks, logic.Recursive_Tasks, logic.Recursive, logic.Subgoals, logic.Goal
        logic.Tasks, logic.Recursive_Tasks = engine.TaskList(), engine.TaskDeque()
        # A stand-in goal that never succeeds keeps the engine going until every table is complete.
        logic.Recursive, logic.Subgoals, logic.Goal = False, tables, engine.Subgoal(literal)
        step, args = SEARCH, cast(Any, (tables[tag],))
        while step is not None:
            self._work += 1
            if not self._work % STEPS_PER_CHECK:
                self._check()
            goal = args[0]
            if step is ADD_CLAUSE:
                if goal.is_done and goal.literal.pred.id in self._thorough:
                    goal.is_done = False
                if not goal.is_done and (body := args[1].body) and body[0].pred.id in primitives:
                    self._resolve(goal, args[1].head, body)
                    step = SEARCHING
            elif step is SEARCH and (rows := complete.get(goal.literal.get_tag())) is not None:
                for row in rows:
                    goal.fact(Literal(goal.literal.pred, list(map(Const, row))))
                goal.is_done, step = True, SEARCHING
            # SEARCHING serves only the native negation, and can livelock.
            step, args = goal.next_step() if step is SEARCHING else step(*args)
        logic.Tasks, logic.Recursive_Tasks, logic.Recursive, logic.Subgoals, logic.Goal = saved
        for each, goal in tables.items():
            if each not in complete:
                complete[each] = [key[1:] for key in goal.facts]
            goal.facts = goal.waiters = None  # they make cycles, and the collector is paused
        return complete[tag]

    def _resolve(self, goal: Any, head: Any, body: list[Any]) -> None:
        """Resolve a clause with all the answers of the primitive that it starts with."""
        first, rest = body[0], body[1:]
        primitive, inputs = self._primitives[first.pred.id]
        ids = first.get_id()[1:]
        names = ids[inputs:]  # a variable's id is a tuple, and no constant is one
        # A call such as p(X, X) may have tied an output to a constant or to another output.
        tied = len({name for name in names if type(name) is tuple}) < len(names)
        pattern = tuple([None if type(each) is tuple else each for each in ids]) if not inputs else ids[:inputs]
        for batch in primitive(pattern):
            for row in batch:
                if not tied:
                    values = dict(zip(names, map(Const, row)))  # noqa: B905 (the keyword costs a fifth of the time)
                elif (values := first.unify(Literal(first.pred, [*first.terms[:inputs], *map(Const, row)]))) is None:
                    continue
                if rest:
                    goal.schedule((ADD_CLAUSE, (goal, Clause(head.subst(values), [x.subst(values) for x in rest]))))
                else:
                    goal.fact(head.subst(values))
                    if not values:  # further rows could only say the same
                        return
                self._work += 1
                if not self._work % STEPS_PER_CHECK:
                    self._check()

    def _check(self) -> None:
        self._deadline.check()
        if not self._work % STEPS_PER_SIZE_CHECK:
            sizes = {predicate.id: 0 for predicate in self._predicates.values()}
            for tag, rows in self._complete.items():
                sizes[tag[0]] += len(rows)
            for tag, goal in self._logic.Subgoals.items():
                sizes[tag[0]] += 0 if tag in self._complete else len(goal.facts)
            self._check_size({key: sizes[predicate.id] for key, predicate in self._predicates.items()})
