"""Index nested-loop joins over batches of rows: the primitives that serve facts, built-ins and `not`.

A row holds the constants of the literals, and then a value for each variable that is bound so far.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import compress, islice
from operator import itemgetter, not_
from typing import Any, Protocol

from kb.datalog import arithmetic
from kb.datalog.bodies import bindable, is_absence
from kb.datalog.facts import Pattern
from kb.datalog.planning import Run
from kb.language.syntax import Atom, Op, Predicate, Row, Var, atoms, variables

BATCH = 4096

Stage = Callable[[list[Row], "Server"], Iterable[Row]]


class Server(Protocol):
    def solve_each(self, predicate: Predicate, patterns: list[Pattern]) -> Iterable[Collection[Row]]: ...
    def fault(self, run: Run, literal: Op, binding: dict[Var, Any], message: str) -> None: ...
    def count(self, run: Run, computed: int) -> None: ...
    def check(self) -> None: ...


class Join:
    def __init__(self, run: Run) -> None:
        self.run = run
        constants = {arg: None for atom in atoms(run.literals) for arg in atom.args if type(arg) is not Var}
        self._prefix: Pattern = (None, *constants)
        self._slots: dict[Any, int] = {term: at for at, term in enumerate((*self._prefix, *run.inputs))}
        self._last_use = {variable: at for at, literal in enumerate(run.literals) for variable in variables(literal)}
        self._last_use.update(dict.fromkeys(run.outputs, len(run.literals)))
        self._stages = [self._stage(literal, at) for at, literal in enumerate(run.literals)]
        self._project = _picker([self._slots[variable] for variable in run.outputs])

    def batches(self, inputs: Row, server: Server) -> Iterator[list[Row]]:
        """The values of the outputs, perhaps with repeats. The search is depth first, so it holds few rows."""
        stages, rows = self._stages, [self._prefix + inputs]
        pending: list[tuple[int, Iterator[Row]]] = []
        depth = 0
        while True:
            if rows and depth < len(stages):
                source = iter(stages[depth](rows, server))
                depth += 1
            else:
                if rows:
                    yield list(map(self._project, rows))
                if not pending:
                    return
                depth, source = pending.pop()
            if len(rows := list(islice(source, BATCH))) == BATCH:
                pending.append((depth, source))
                server.check()

    def _stage(self, literal: Any, at: int) -> Stage:
        if type(literal) is Atom:
            return self._lookup(literal, at)
        return self._absence(literal.parts[0]) if is_absence(literal) else self._builtin(literal)

    def _patterns(self, atom: Atom) -> Callable[[Row], Pattern]:
        return _picker([self._slots.get(arg, 0) for arg in atom.args])

    def _absence(self, atom: Atom) -> Stage:
        predicate, pattern = atom.predicate, self._patterns(atom)
        return lambda rows, server: compress(rows, map(not_, server.solve_each(predicate, list(map(pattern, rows)))))

    def _lookup(self, atom: Atom, at: int) -> Stage:
        predicate, pattern, args = atom.predicate, self._patterns(atom), atom.args
        fresh = [variable for variable in variables(atom) if variable not in self._slots]
        kept = [variable for variable in fresh if self._last_use[variable] > at]
        ties = [(args.index(arg), column) for column, arg in enumerate(args) if arg in fresh and arg in args[:column]]
        values, repeats = _picker([args.index(variable) for variable in kept]), len(kept) < len(fresh)
        for variable in kept:
            self._slots[variable] = len(self._slots)

        def stage(rows: list[Row], server: Server) -> Iterator[Row]:
            for row, found in zip(rows, server.solve_each(predicate, list(map(pattern, rows))), strict=True):
                if len(found) > BATCH // 16:
                    server.check()
                if ties:
                    found = [each for each in found if all(each[one] == each[other] for one, other in ties)]
                if kept:
                    for more in dict.fromkeys(map(values, found)) if repeats else map(values, found):
                        yield row + more
                elif found:
                    yield row

        return stage

    def _builtin(self, literal: Op) -> Stage:
        run, slots = self.run, dict(self._slots)
        compute: Any
        if output := bindable(literal, slots):
            compute = arithmetic.generator(output, literal, slots, run.rule.place)
        elif output := arithmetic.invertible(literal, slots):
            compute = arithmetic.inverter(output, literal, slots, run.rule.place)
        else:
            compute = arithmetic.tester(literal, slots, run.rule.place)
        if output:
            self._slots[output] = len(slots)

        def stage(rows: list[Row], server: Server) -> Iterator[Row]:
            for row in rows:
                try:
                    result: Any = compute(row)
                except arithmetic.Undefined as fault:
                    server.fault(run, literal, {v: row[at] for v, at in slots.items() if type(v) is Var}, str(fault))
                    continue
                if output:
                    if run.recursive:
                        server.count(run, len(result))
                    for value in result:
                        yield (*row, value)
                elif result:
                    yield row

        return stage


def _picker(columns: Sequence[int]) -> Callable[[Row], Row]:
    """Like itemgetter, but it gives a tuple however few the columns."""
    if len(columns) > 1:
        return itemgetter(*columns)
    return itemgetter(slice(columns[0], columns[0] + 1) if columns else slice(0))
