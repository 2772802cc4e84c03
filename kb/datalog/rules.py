"""The Datalog clauses of a program, with their strata and their modes: the arguments that a call must bring."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from kb import limits
from kb.datalog import arithmetic
from kb.datalog.bodies import Accepts, Body, Derivation, bound_by, check_safe, is_absence
from kb.datalog.facts import Facts
from kb.errors import InputError, Place
from kb.graphs import strong_components
from kb.language.printer import show, show_predicate
from kb.language.syntax import Atom, Predicate, Var, variables

Known = tuple[bool, ...]
Mode = tuple[Predicate, Known]


class Rules(dict[Predicate, list[Derivation]]):
    """The clauses of each predicate. After adding to a predicate, `analyse` it."""

    def __init__(self) -> None:
        self.facts = Facts()  # clauses with no variables and no body
        self.groups: dict[Predicate, Predicate] = {}  # the same for those that are defined through one another
        self.heights: dict[Predicate, int] = {}  # the longest chain of groups below
        self.recursive: set[Predicate] = set()
        self.demanding: set[Predicate] = set()  # they rest on a clause whose caller must bind a variable
        self.fallible: set[Predicate] = set()  # they rest on arithmetic
        self._strata: dict[Predicate, int] = {}
        self._modes: dict[Mode, bool] = {}

    def analyse(self, predicates: Collection[Predicate]) -> list[Predicate]:
        """Returns each after those that it uses. None may be in use by a predicate that was analysed before."""

        def below(head: Predicate) -> list[Predicate]:
            return [atom.predicate for rule in self[head] for atom, _ in _calls(rule.body) if atom.predicate in fresh]

        fresh = set(predicates)
        self._modes, order = {}, []
        for members in strong_components(predicates, below):
            self.groups.update(dict.fromkeys(members, members[0]))
            self._analyse(members)
            order += members
        return order

    def _analyse(self, members: list[Predicate]) -> None:
        height = stratum = 0
        for head, rule in [(member, each) for member in members for each in self[member]]:
            for atom, negated in _calls(rule.body):
                if self.groups.get(used := atom.predicate) != members[0]:
                    height = max(height, self.heights.get(used, 0))
                    stratum = max(stratum, self._strata.get(used, 0) + negated)
                elif negated:
                    message = f"{show_predicate(head)} depends on its own negation, through `not {show(atom.name)}`"
                    raise InputError(message, rule.place, "negation among crisp predicates must be stratified")
                else:
                    self.recursive.add(head)
            limits.NEGATIONS.check(stratum, rule.place)
            if members[0] not in self.fallible and self.can_fail(rule.body):
                self.fallible.update(members)
            if members[0] not in self.demanding and (self.demands(rule.body) or self._stuck(rule, (), None)):
                self.demanding.update(members)
        self.heights.update(dict.fromkeys(members, height + 1))
        self._strata.update(dict.fromkeys(members, stratum))

    def can_fail(self, body: Body) -> bool:
        return any(map(arithmetic.can_fail, body)) or any(atom.predicate in self.fallible for atom, _ in _calls(body))

    def demands(self, body: Body) -> bool:
        return any(atom.predicate in self.demanding for atom, _ in _calls(body))

    def accepts(self, atom: Atom, bound: Collection[Var]) -> bool:
        """Whether an atom can be called once these variables have values."""
        if atom.predicate not in self.demanding:
            return True
        if (mode := (atom.predicate, known_args(atom, bound))) not in self._modes:
            self._settle(mode)
        return self._modes[mode]

    def bound_by(self, body: Body, given: Iterable[Var] = ()) -> set[Var]:
        return bound_by(body, given, self.accepts)

    def check(self, body: Body, given: Iterable[Var], needed: Iterable[Var], place: Place | None) -> None:
        """Refuse a body that cannot make its calls, or leaves a `needed` variable without a value."""
        bound = self.bound_by(body, given)
        for atom, _ in _calls(body):
            if not self.accepts(atom, bound):
                loose = [variable for variable in variables(atom) if variable not in bound]
                raise unbound_call(atom, next((v for v in loose if self.accepts(atom, {*bound, v})), loose[0]), place)
        check_safe(needed, bound, place)

    def _settle(self, wanted: Mode) -> None:
        """The greatest fixpoint: a mode works unless a clause is stuck in it, even if all unrefuted modes work."""
        tried, users = {wanted: True}, defaultdict[Mode, set[Mode]](set)
        pending = [wanted]

        def accepts(atom: Atom, bound: Collection[Var]) -> bool:
            used = atom.predicate, known_args(atom, bound)
            if atom.predicate not in self.demanding or used in self._modes:
                return self._modes.get(used, True)
            if used not in tried:
                pending.append(used)
            users[used].add(mode)
            return tried.setdefault(used, True)

        while pending:
            predicate, known = mode = pending.pop()
            if tried[mode] and any(self._stuck(rule, known, accepts) for rule in self[predicate]):
                tried[mode] = False
                pending += users[mode]
        self._modes.update(tried)

    @staticmethod
    def _stuck(rule: Derivation, known: Known, accepts: Accepts | None) -> bool:
        given = variables(*[term for term, has in zip(rule.head, known, strict=False) if has])
        bound = bound_by(rule.body, given, accepts)
        head = variables(rule.head)
        return not bound >= bound_by(rule.body, head) or not all(
            not accepts or accepts(atom, bound) for atom, _ in _calls(rule.body)
        )


def known_args(atom: Atom, bound: Collection[Var]) -> Known:
    return tuple([type(arg) is not Var or arg in bound for arg in atom.args])


def unbound_call(atom: Atom, variable: Var, place: Place | None) -> InputError:
    message = f"{show_predicate(atom.predicate)} is called with no value for {show(variable)}"
    hint = "its clauses only test or compute with that argument, so give it a value first"
    return InputError(message, place and place.find(atom.name), hint)


def _calls(body: Body) -> Iterator[tuple[Atom, bool]]:
    """Each atom, and whether it is negated."""
    for literal in body:
        if isinstance(literal, Atom):
            yield literal, False
        elif is_absence(literal):
            yield literal.parts[0], True
