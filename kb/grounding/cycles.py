"""Defined atoms that rest on one another, as the gates of their least fixpoint.

A choice whose body is in the cycle becomes a mechanism with no parents, and its body is conjoined in gates.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from kb.analysis.choices import Table
from kb.datalog.bodies import Body
from kb.datalog.facts import public
from kb.errors import InputError, Place
from kb.graphs import strong_components
from kb.ground import fixpoints
from kb.ground.circuit import FALSE, Circuit
from kb.grounding.dependencies import Dependencies, Node
from kb.language.printer import show
from kb.language.syntax import Atom, Formula, atoms


class Encoding(Protocol):
    circuit: Circuit
    dependencies: Dependencies
    literals: dict[Atom, int]
    outcomes: dict[Table, dict[Atom, int]]

    def literal(self, formula: Formula) -> int: ...
    def picked(self, table: Table) -> dict[Atom, int]: ...
    def check(self, place: Place | None) -> None: ...
    def place_of(self, atom: Atom) -> Place | None: ...


class Way(NamedTuple):
    """An atom holds if the `body` does and the `table`, if any, picks it."""

    body: Body
    table: Table | None = None


Ways = dict[Atom, list[Way]]


class Cycle:
    """`for_diagrams` trades a few more gates for an order that keeps decision diagrams small."""

    def __init__(self, encoder: Encoding, group: Sequence[Node], for_diagrams: bool) -> None:
        self._encoder, self._circuit, self._for_diagrams = encoder, encoder.circuit, for_diagrams
        members = dict.fromkeys(node for node in group if isinstance(node, Atom))
        self._tables = {table: list(_opened(table, members)) for table in group if isinstance(table, Table)}
        self._ways: Ways = {atom: [Way(body) for body in encoder.dependencies.bodies[atom]] for atom in members}
        for atom, ways in self._ways.items():
            for table in encoder.dependencies.tables[atom]:
                ways += self._tables.get(table) or [Way((), table)]
            ways[:] = [way for way in ways if not any(map(self._is_void, way.body))]
        self._place = encoder.place_of(next(iter(members)))

    def define(self) -> None:
        pending = [self._ways]
        while pending:
            system = pending.pop()
            if not (denial := _denial(system)):
                self._solve(system)
                continue
            groups = _components(self._pruned(system))
            if groups == [system]:
                head, denied = (show(Atom(public(atom.predicate)[0], atom.args)) for atom in denial)
                message = f"{head} rests on its own negation, through `not {denied}`"
                raise InputError(message, self._encoder.place_of(denial[0]), "no ground atom may do so")
            pending += reversed(groups)
        for table, ways in self._tables.items():  # for its heads outside the cycle
            outside = [head for head in table.heads if head not in self._ways]
            self._encoder.outcomes[table] = {head: self._any(head, ways) for head in outside}

    def _is_void(self, formula: Formula) -> bool:
        """Whether it is false for want of any clause. Such a term would only hide how sparse the system is."""
        if isinstance(formula, Atom):
            dependencies = self._encoder.dependencies
            return not dependencies.below(formula) and dependencies.bodies.get(formula) == []
        return formula.symbol in ",;" and (any if formula.symbol == "," else all)(map(self._is_void, formula.parts))

    def _solve(self, system: Ways) -> None:
        uses = {atom: _used(ways, system) for atom, ways in system.items()}
        if not all(_is_linear(way.body, system) for ways in system.values() for way in ways):
            fixpoints.unroll(self._encoder.literals, uses, lambda atom: self._any(atom, system[atom]))
            return
        order = fixpoints.sweep(uses) if self._for_diagrams else None
        place = {atom: at for at, atom in enumerate(order or system)}
        terms = [(atom, *_parted(way, system)) for atom, ways in system.items() for way in ways]
        if order:  # so that atoms, too, are numbered along the sweep
            terms.sort(key=lambda term: sorted([place[term[0]], place[term[1] or term[0]]]))
        equations: dict[Atom, list[tuple[Atom | None, int]]] = {atom: [] for atom in place}
        for atom, other, way in terms:
            equations[atom].append((other, self._holds(atom, way)))
        values = fixpoints.eliminate(self._circuit, equations, bool(order), lambda: self._encoder.check(self._place))
        self._encoder.literals.update(values)

    def _pruned(self, system: Ways) -> Ways:
        """Without the ways that need something that is false in every world."""

        def outer(way: Way) -> Way:
            return Way(tuple([part for part in way.body if system.keys().isdisjoint(atoms(part))]), way.table)

        live = {atom: [way for way in ways if self._holds(atom, outer(way)) != FALSE] for atom, ways in system.items()}
        possible: set[Atom] = set()

        def can_hold(way: Way) -> bool:
            return all(part in possible or part not in system for part in way.body)

        while fresh := [atom for atom, ways in live.items() if atom not in possible and any(map(can_hold, ways))]:
            possible.update(fresh)
            self._encoder.check(self._place)
        return {atom: list(filter(can_hold, ways)) for atom, ways in live.items()}

    def _any(self, head: Atom, ways: Sequence[Way]) -> int:
        self._encoder.check(self._place)
        return self._circuit.any_of([self._holds(head, way) for way in ways])

    def _holds(self, head: Atom, way: Way) -> int:
        body = self._circuit.all_of(list(map(self._encoder.literal, way.body)))
        return self._circuit.both(body, self._encoder.picked(way.table)[head]) if way.table and body != FALSE else body


def _opened(table: Table, members: dict[Atom, None]) -> Iterator[Way]:
    outside = []
    for rule in table.rules:
        if members.keys().isdisjoint(atoms(rule.bodies)):
            outside.append(rule)
        else:
            alone = Table(table.heads, [rule._replace(bodies=((),))])
            yield from (Way(body, alone) for body in rule.bodies)
    yield Way((), Table(table.heads, outside))


def _used(ways: Sequence[Way], system: Ways) -> list[Atom]:
    return [atom for way in ways for atom in atoms(way.body) if atom in system]


def _components(system: Ways) -> list[Ways]:
    groups = strong_components(system, lambda atom: _used(system[atom], system))
    return [{atom: system[atom] for atom in group} for group in groups]


def _is_linear(body: Body, system: Ways) -> bool:
    inner = [atom for atom in atoms(body) if atom in system]
    return len(inner) < 2 and all(atom in body for atom in inner)


def _parted(way: Way, system: Ways) -> tuple[Any, Way]:
    """The one unknown of a linear term, if it has any, and its coefficient."""
    unknown = next((part for part in way.body if part in system), None)
    return unknown, Way(tuple([part for part in way.body if part != unknown]), way.table)


def _denial(system: Ways) -> tuple[Atom, Atom] | None:
    """An atom, and one of the system that it uses under a negation."""
    for head, ways in system.items():
        stack = [(part, False) for way in ways for part in way.body]
        while stack:
            node, negated = stack.pop()
            if isinstance(node, Atom):
                if negated and node in system:
                    return head, node
            elif node.symbol == "<=>":
                stack += [(part, sign) for part in atoms(node) for sign in (False, True)]
            else:
                for at, part in enumerate(node.parts[node.symbol == "at_least" :]):
                    stack.append((part, negated != (node.symbol == "not" or (node.symbol, at) == ("=>", 0))))
    return None
