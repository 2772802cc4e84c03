"""Answering calls, by tabled resolution over the planned clauses, with joins as its primitives."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from functools import cached_property
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any, TypeVar

from kb import limits
from kb.datalog.bodies import Derivation, bound_by, is_absence, needed_by
from kb.datalog.facts import Facts, Pattern, Relation, public
from kb.datalog.joins import Join
from kb.datalog.planning import Call, Run, Stored, lone_run, plans
from kb.datalog.rules import Rules
from kb.deadline import Deadline
from kb.errors import InputError
from kb.language.syntax import Atom, Op, Predicate, Row, Var, atoms, variables

if TYPE_CHECKING:
    from kb.datalog.tabling import Engine

Item = TypeVar("Item", bound=Hashable)
SHARING = 16  # ground calls that differ in one argument, from which one open call is cheaper


class Datalog:
    """Answers for one state of the facts and rules. After an exception it must be replaced."""

    def __init__(self, rules: Rules, facts: Facts, deadline: Deadline) -> None:
        self._rules, self._facts, self._deadline = rules, facts, deadline
        self.check = deadline.check
        self._counted = self._depth = self._closures = 0
        self._answers: dict[Predicate, dict[Pattern, Collection[Row]]] = defaultdict(dict)
        self._wholes: dict[Predicate, Relation] = {}
        self._faults: dict[tuple[Derivation, Op, tuple[Var, ...]], dict[Row, str]] = {}
        self._expand: Callable[[int], bool] = bool

    @cached_property
    def _engine(self) -> Engine:
        from kb.datalog.tabling import Engine

        return Engine(self._deadline, self._check_size)

    def solve(self, relation: Predicate | Derivation, pattern: Pattern) -> Collection[Row]:
        """The rows of a predicate, or of a lone clause, that match a pattern."""
        if isinstance(relation, Derivation):
            if (only := relation.lookup) and only not in self._rules.demanding:
                return self.solve(only, pattern)
            self._depth += 1
            rows = self._join(relation, pattern)
        elif relation not in self._rules:
            return self._stored(relation, pattern)
        elif (known := self._answers[relation].get(pattern)) is not None:
            return known
        elif (whole := self._whole(relation)) is not None:
            return whole.matching(pattern)
        else:  # in this frame, since each negation that rests on another nests one more query
            self._depth += 1
            with self._engine as engine:
                rows = self._answers[relation][pattern] = engine.ask(self._planned(relation, pattern), pattern)
        while self._depth == 1 and self._faults:
            self._report_faults()
        self._depth -= 1
        if not self._depth:
            self._counted = 0
        return rows

    def solve_each(self, predicate: Predicate, patterns: list[Pattern]) -> Iterable[Collection[Row]]:
        if len(patterns) >= SHARING and None not in patterns[0] and self._shares_work(predicate):
            for general in ([(*each[:-1], None) for each in patterns], [(None, *each[1:]) for each in patterns]):
                if len(distinct := dict.fromkeys(general)) * SHARING <= len(patterns):
                    found = {row for pattern in distinct for row in self.solve(predicate, pattern)}
                    return [(each,) if each in found else () for each in patterns]
        return map(self.solve, repeat(predicate), patterns)

    def closure(self, start: Item, linked: Callable[[list[Item]], Iterable[Item]]) -> list[Item]:
        """The answers to `relevant(start).  relevant(B) :- relevant(A), linked(A, B).`, a layer at a time."""
        layers, seen = [[start]], {start: None}

        def expand(layer: int) -> bool:
            layers.append([item for item in dict.fromkeys(linked(layers[layer])) if item not in seen])
            seen.update(dict.fromkeys(layers[-1]))
            return bool(layers[-1])

        outer, self._expand = self._expand, expand
        self._closures += 1
        with self._engine as engine:
            if "relevant" not in engine:
                search, a, b = map(Var, "SAB")
                engine.declare("relevant", 2)
                engine.serve("linked", 1, 1, lambda row: [[(row[0] + 1,)] if self._expand(row[0]) else []])
                engine.add(("relevant", (search, 0)), [])
                engine.add(("relevant", (search, b)), [("relevant", (search, a)), ("linked", (a, b))])
            found = engine.ask("relevant", (self._closures, None))
        self._expand = outer
        return [item for _, layer in found for item in layers[layer]]  # type: ignore[index]

    def fault(self, run: Run, literal: Op, binding: dict[Var, Any], message: str) -> None:
        self._faults.setdefault((run.rule, literal, tuple(binding)), {})[tuple(binding.values())] = message

    def count(self, run: Run, computed: int) -> None:
        self._counted += computed
        limits.COUNTING.check(self._counted, run.rule.place)

    def _whole(self, predicate: Predicate) -> Relation | None:
        """All its rows, if they have been derived. They then answer every other call."""
        if predicate not in self._wholes and (rows := self._answers[predicate].get((None,) * predicate[1])):
            self._wholes[predicate] = Relation(rows)
        return self._wholes.get(predicate)

    def _shares_work(self, predicate: Predicate) -> bool:
        """Whether this is a closure that only follows rows, so that an open call ends as surely as a ground one."""
        rules = self._rules
        if predicate not in rules.recursive or predicate in rules.demanding or predicate[1] < 2:
            return False
        return all(type(literal) is Atom or is_absence(literal) for rule in rules[predicate] for literal in rule.body)

    def _stored(self, predicate: Predicate, pattern: Pattern) -> Collection[Row]:
        rows = self._facts.matching(public(predicate), pattern)
        if predicate in self._rules.facts.relations:
            return dict.fromkeys([*rows, *self._rules.facts.matching(predicate, pattern)])
        return rows

    def _compiled(self, guard: Derivation, pattern: Pattern) -> Join:
        known = tuple([value is not None for value in pattern])
        if known not in guard.joins:
            guard.joins[known] = Join(lone_run(self._rules, guard, known))
        return guard.joins[known]

    def _join(self, guard: Derivation, pattern: Pattern) -> Collection[Row]:
        rows: dict[Row, None] = {}
        inputs = tuple([value for value in pattern if value is not None])
        for batch in self._compiled(guard, pattern).batches(inputs, self):
            rows.update(dict.fromkeys(batch))
            if len(inputs) == len(pattern):
                break
            limits.DERIVED_FACTS.check(len(rows), guard.place)
        return rows

    def _planned(self, predicate: Predicate, pattern: Pattern) -> Call:
        call = Call(predicate, tuple([value is not None for value in pattern]))
        if call not in self._engine:
            self._plan(call)
        return call

    def _plan(self, call: Call) -> None:
        """Give the engine the clauses of a call, and of all that it can lead to."""
        engine, pending = self._engine, list[Call]()

        def declare(key: Call | Stored | Run, arity: int) -> None:
            if isinstance(key, Call):
                engine.declare(key, arity, thorough=key.relation in self._rules.fallible)
                pending.extend([] if key.walk else [key])
            elif isinstance(key, Stored):
                engine.serve(key, 0, arity, lambda pattern: [self._stored(key, pattern)])
            else:
                engine.serve(key, len(key.inputs), len(key.outputs), self._primitive(key))

        declare(call, len(call.known))
        while pending:
            call = pending.pop()
            stated = public(call.relation) in self._facts.relations or call.relation in self._rules.facts.relations
            for head, body in plans(self._rules, call, stated):
                for key, terms in (head, *body):
                    if key not in engine:
                        declare(key, len(terms))
                engine.add(head, body)
                self.check()

    def _primitive(self, run: Run) -> Callable[[Pattern], Iterable[list[Row]]]:
        join, width, table = Join(run), len(run.inputs), dict[Row, list[list[Row]]]()

        def tabled(pattern: Pattern) -> list[list[Row]]:
            if (inputs := pattern[:width]) not in table:
                table[inputs] = [list(dict.fromkeys(chain.from_iterable(join.batches(inputs, self))))]
            return table[inputs]

        return tabled if run.repeated else lambda pattern: join.batches(pattern[:width], self)

    def _check_size(self, sizes: dict[Any, int]) -> None:
        calls = {key: size for key, size in sizes.items() if type(key) is Call}
        if sum(calls.values()) > limits.DERIVED_FACTS.most:
            raise limits.DERIVED_FACTS.exceeded(self._rules[max(calls, key=calls.__getitem__).relation][-1].place)

    def _report_faults(self) -> None:
        """Undefined arithmetic is an error unless another literal of its body is false, whatever their order."""
        faults, self._faults = self._faults, {}
        for (rule, literal, inputs), messages in faults.items():
            rest = Derivation(inputs, tuple(self._decidable(rule, literal, inputs)), rule.place)
            for values, message in messages.items():
                if self._join(rest, values):
                    raise InputError(message, rule.place)

    def _decidable(self, rule: Derivation, undefined: Op, inputs: tuple[Var, ...]) -> Iterator[Any]:
        rest = tuple(other for other in rule.body if other != undefined)
        bound = self._rules.bound_by(rest, inputs)
        wild = set(variables(rule.body)) - bound_by(rule.body, variables(rule.head))
        for other in rest:
            if bound.issuperset(needed_by([other], wild)) and all(self._rules.accepts(x, bound) for x in atoms(other)):
                yield other
