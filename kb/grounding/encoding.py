"""Ground statements to circuit literals."""

from __future__ import annotations

from copy import copy
from typing import Any

from kb import limits
from kb.analysis.kinds import DEFINED, UNCERTAIN
from kb.errors import InputError
from kb.graphs import strong_components
from kb.ground import events, fixpoints
from kb.ground.circuit import FALSE, TRUE, Circuit
from kb.ground.events import Event
from kb.ground.problem import Conditional, Constraint, Independent, Mass, OneOf
from kb.grounding.instances import Instances
from kb.language.syntax import Atom, Formula, Group, Op, Weighted, atoms, conjunction, unreachable


class Encoder:
    def __init__(self, instances: Instances) -> None:
        self._instances, self._kinds = instances, instances.program.kinds
        self.circuit = Circuit()
        self.literals: dict[Atom, int] = {}
        self.names: dict[int, Atom] = {}

    def fork(self) -> Encoder:
        other = copy(self)
        other.circuit, other.literals, other.names = self.circuit.fork(), dict(self.literals), dict(self.names)
        return other

    def constraint(self, statement: Weighted | Group) -> Constraint:
        if isinstance(statement, Weighted):
            return Conditional(*self.event(statement.formula), statement.lower, statement.upper, statement.usually)
        members = tuple([self.literal(member.formula) for member in statement.members])  # type: ignore[arg-type]
        match statement.keyword:
            case "one_of":
                return OneOf(members)
            case "independent":
                return Independent(tuple(zip(members)), self.literal(statement.given))
            case "mass":
                return Mass(members, tuple([each.mass for each in statement.members]), self.literal(statement.given))
        return unreachable(statement.keyword)

    def literal(self, formula: Formula) -> int:
        if isinstance(formula, Atom):
            return self.literals.get(formula) or self._atom(formula)
        return self.event(formula).then

    def event(self, formula: Formula) -> Event:
        if isinstance(formula, Atom):
            return Event(self.literal(formula))
        if formula.symbol == "at_least":
            raise InputError("`at_least` is not supported")
        circuit, parts = self.circuit, [self.event(part) for part in formula.parts]
        match formula.symbol:
            case "not":
                return parts[0].negated()
            case ",":
                return events.conjoined(circuit, parts)
            case ";":
                return events.disjoined(circuit, parts)
            case "|":
                return events.iterated(circuit, parts[0], parts[1].then)
            case "entails":
                return Event(-events.counterexample(circuit, *parts))
        left, right = parts[0].then, parts[1].then
        forward = circuit.implies(left, right)
        return Event(forward if formula.symbol == "=>" else circuit.both(forward, circuit.implies(right, left)))

    def _atom(self, atom: Atom) -> int:
        kind = self._kinds[atom.predicate]
        if kind == UNCERTAIN:
            self.literals[atom] = self.circuit.atom()
            self.names[self.literals[atom]] = atom
        elif kind == DEFINED:
            for group in strong_components([atom], self._undefined_below):
                self._define(group)
        else:
            self.literals[atom] = TRUE if self._instances.holds(atom) else FALSE
        return self.literals[atom]

    def _undefined_below(self, atom: Atom) -> list[Atom]:
        below = atoms(tuple(self._instances.definition(atom)))
        return [each for each in below if self._kinds[each.predicate] == DEFINED and each not in self.literals]

    def _define(self, group: list[Atom]) -> None:
        members = set(group)

        def check() -> None:
            self._instances.deadline.check()
            if len(self.circuit.nodes) > limits.GATES.most:
                raise limits.GATES.exceeded(self._instances.program.rules[group[0].predicate][-1].place)

        def step(atom: Atom) -> int:
            check()
            return self.circuit.any_of([self.literal(body) for body in self._instances.definition(atom)])

        def term(body: Op) -> tuple[Any, int]:
            inner = [part for part in body.parts if part in members]
            return (inner or [None])[0], self.literal(conjunction(part for part in body.parts if part not in members))

        def is_linear(body: Op) -> bool:
            inner = [atom for atom in atoms(body) if atom in members]
            return len(inner) < 2 and all(atom in body.parts for atom in inner)

        if all(is_linear(body) for atom in group for body in self._instances.definition(atom)):
            equations = {atom: [term(body) for body in self._instances.definition(atom)] for atom in group}
            self.literals.update(fixpoints.eliminate(self.circuit, equations, check))
        else:
            fixpoints.unroll(self.literals, {atom: self._undefined_below(atom) for atom in group}, step)
