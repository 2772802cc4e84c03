"""Which tests and negations Prolog reaches before their variables have values.

It runs them on no value at all, while we wait for one, and the answers differ. To find them, the program is run in
Prolog's order on patterns. A pattern has, for each term, a constant, KNOWN for some constant, or a variable that
stands for all the terms that are unified and have no value. A call or a `=` may leave a variable so.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from kb import limits
from kb.errors import Place
from kb.formats.problog.terms import Compound
from kb.language.syntax import Atom, Var

KNOWN = None
MOST_MATCHED = 64  # clauses that the constants of a call are matched with, since that takes time for each pair
EQUALITIES = ("==", "\\==", "\\=")

Pattern = tuple[Any, ...]
State = frozenset[tuple[Var, Any]]  # the variables of a clause that are unified with something, and with what


class Unify(NamedTuple):
    left: Any
    right: Any


class Test(NamedTuple):
    goal: Compound
    needed: Sequence[Var]


class Either(NamedTuple):
    options: Sequence[Sequence[Step]]


class End(NamedTuple):
    """Of a body or a negation. After it, only the variables that are `kept` can get a value."""

    place: Place
    kept: frozenset[Var]
    choice: bool = False


Step = Atom | Unify | Test | Either | End
FAIL = Either(())


class Flow(NamedTuple):
    """How values pass through one clause. Queries and evidence have no heads."""

    heads: Sequence[Atom]
    steps: Sequence[Step]
    place: Place


class Bindings:
    """`early` has the tests that were reached without a value, and `timely` those that were reached with all.

    `orphans` has the variables that a call or a `=` has met, and that end without a value.
    """

    def __init__(self, flows: Iterable[Flow]) -> None:
        self.early: dict[Compound, Var] = {}
        self.timely: set[Compound] = set()
        self.orphans: dict[End, set[Var]] = defaultdict(set)
        self._clauses: dict[Any, list[tuple[Pattern, Flow]]] = defaultdict(list)
        for flow in flows:
            for head in flow.heads:
                self._clauses[head.predicate].append((head.args, flow))
            if not flow.heads:
                self._clauses[None].append(((), flow))
        self._gaps: dict[Atom | None, set[Pattern]] = {}  # the answers to each call that leave out a value
        self._callers: dict[Atom, dict[Atom | None, None]] = defaultdict(dict)
        self._pending: dict[Atom | None, None] = {}

    def follow_requests(self) -> None:
        self._follow([None])

    def follow_ground_calls(self) -> None:
        self._follow([Atom(each[0], (KNOWN,) * each[1]) for each in self._clauses if each])

    def _follow(self, calls: Iterable[Atom | None]) -> None:
        self._pending = dict.fromkeys(calls)
        while self._pending:
            call, _ = self._pending.popitem()
            gaps = self._gaps.setdefault(call, set())
            if found := set(self._answers(call)) - gaps:
                gaps |= found
                self._pending.update(self._callers[call] if call else {})

    def _answers(self, call: Atom | None) -> Iterator[Pattern]:
        for args, flow in self._clauses.get(call and call.predicate, ()):
            entered = _matched(frozenset(), args, call.args if call else ())
            for state in self._run(flow.steps, set(entered), call, flow.place):
                if any(type(each) is Var for each in _values(state, args)):
                    yield _pattern(_values(state, args), constants=False)

    def _run(self, steps: Sequence[Step], states: set[State], call: Atom | None, place: Place) -> set[State]:
        for step in steps:
            match step:
                case Atom():
                    states = {after for state in states for after in self._call(state, step, call)}
                case Unify():
                    states = {after for state in states for after in _unified(state, [step])}
                case Either(options):
                    states = {after for option in options for after in self._run(option, states, call, place)}
                case Test(goal, needed):
                    self._test(goal, needed, states)
                case End():
                    self._end(step, states)
            limits.ALTERNATIVES.check(len(states), place)
        return states

    def _call(self, state: State, atom: Atom, caller: Atom | None) -> Iterator[State]:
        """An answer with all its values counts only if there is no other, since it can make no test early."""
        few = len(self._clauses.get(atom.predicate, ())) <= MOST_MATCHED
        call = Atom(atom.name, _pattern(_values(state, atom.args), constants=few))
        self._callers[call][caller] = None
        if call not in self._gaps:
            self._pending[call] = None
        for answer in self._gaps.get(call) or [(KNOWN,) * len(atom.args)]:
            yield from _matched(state, atom.args, answer)

    def _test(self, goal: Compound, needed: Sequence[Var], states: set[State]) -> None:
        for state in states:
            values = _values(state, needed)
            loose = [variable for variable, value in zip(needed, values, strict=True) if type(value) is Var]
            same = goal.name in EQUALITIES and len(values) == 2 and values[0] == values[1]  # whatever value comes
            if loose and not same:
                self.early.setdefault(goal, loose[0])
            else:
                self.timely.add(goal)

    def _end(self, end: End, states: set[State]) -> None:
        for state in states:
            kept = _values(state, end.kept)
            for variable, value in state:
                if type(value) is Var and value not in kept:
                    self.orphans[end].add(variable)


def _values(state: State, terms: Iterable[Any]) -> Pattern:
    values = dict(state)
    return tuple([values.get(term, term) for term in terms])


def _pattern(values: Pattern, constants: bool) -> Pattern:
    """With each variable named after its first position."""
    return tuple([Var(str(values.index(x))) if type(x) is Var else x if constants else KNOWN for x in values])


def _matched(state: State, terms: Pattern, pattern: Pattern) -> list[State]:
    others = [terms[int(each.name)] if type(each) is Var else each for each in pattern]
    return _unified(state, zip(terms, others, strict=True))


def _unified(state: State, pairs: Iterable[tuple[Any, Any]]) -> list[State]:
    """The state after these unifications, or none if two constants differ."""
    values = dict(state)
    for pair in pairs:
        left, right = sorted([values.get(term, term) for term in pair], key=lambda term: type(term) is not Var)
        if type(left) is Var:
            values = {name: right if value == left else value for name, value in {**values, left: left}.items()}
        elif left != right and KNOWN not in (left, right):
            return []
    return [frozenset(values.items())]
