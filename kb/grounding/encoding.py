"""Ground statements to circuit literals, and tables of chance rules to mechanisms."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import Any

from kb import limits
from kb.analysis.choices import GroundRule, Table
from kb.analysis.kinds import DEFINED, UNCERTAIN
from kb.errors import Place
from kb.graphs import strong_components
from kb.ground import events
from kb.ground.circuit import FALSE, TRUE, Circuit
from kb.ground.events import Event
from kb.ground.problem import Choice, Choices, Conditional, Constraint, Independent, Mass, Mechanism, OneOf
from kb.grounding.cycles import Cycle
from kb.grounding.dependencies import Dependencies, Node
from kb.grounding.instances import Instances
from kb.language.syntax import Atom, Block, Formula, Group, Weighted, unreachable
from kb.widening import Widening


class Encoder:
    def __init__(self, instances: Instances, dependencies: Dependencies, widening: Widening) -> None:
        self._instances, self._kinds, self._widening = instances, instances.program.kinds, widening
        self.dependencies = dependencies
        self.circuit = Circuit()
        self.literals: dict[Atom, int] = {}
        self.names: dict[int, Atom] = {}  # of the uncertain atoms
        self.outcomes: dict[Table, dict[Atom, int]] = {}  # where a table makes each head true
        self.mechanisms: list[tuple[Mechanism, Table, Sequence[GroundRule]]] = []

    def fork(self) -> Encoder:
        other = copy(self)
        other.circuit, other.literals, other.names = self.circuit.fork(), dict(self.literals), dict(self.names)
        other.outcomes, other.mechanisms = dict(self.outcomes), list(self.mechanisms)
        return other

    def constraint(self, statement: Weighted | Group) -> Constraint:
        if isinstance(statement, Weighted):
            weights = self._widening.applied(statement.lower, statement.upper)
            return Conditional(*self.event(statement.formula), *weights, statement.usually)
        formulas: list[Any] = [member.formula for member in statement.members]
        match statement.keyword:
            case "one_of":
                return OneOf(tuple(map(self.literal, formulas)))
            case "independent":
                return Independent(tuple(map(self._block, formulas)), self.literal(statement.given))
            case "mass":
                masses = tuple([member.mass for member in statement.members])
                return Mass(tuple(map(self.literal, formulas)), masses, self.literal(statement.given))
        return unreachable(statement.keyword)

    def literal(self, formula: Formula) -> int:
        if isinstance(formula, Atom):
            return self.literals.get(formula) or self._atom(formula)
        if formula.symbol == "not":
            return -self.literal(formula.parts[0])
        if formula.symbol in (",", ";"):
            parts = list(map(self.literal, formula.parts))
            return self.circuit.all_of(parts) if formula.symbol == "," else self.circuit.any_of(parts)
        return self.event(formula).then

    def event(self, formula: Formula) -> Event:
        if isinstance(formula, Atom):
            return Event(self.literal(formula))
        if formula.symbol == "at_least":
            count, members = formula.parts[0], list(map(self.literal, dict.fromkeys(formula.parts[1:])))
            return Event(self.circuit.at_least(count, members))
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

    def picked(self, table: Table) -> dict[Atom, int]:
        """The literal for each head's being picked by a choice whose body holds."""
        if table not in self.outcomes:
            parents, rules, choices = list(map(self.literal, table.parents)), table.rules, table.choices(self._widening)
            if parents and (min(parents) <= TRUE or len(set(parents)) < len(parents)):
                parents, rules, choices = _rewired(parents, rules, choices)
            heads = tuple([self.circuit.atom() if choices else FALSE for _ in table.heads])
            self.outcomes[table] = dict(zip(table.heads, heads, strict=True))
            if choices:
                self.mechanisms.append((Mechanism(heads, tuple(parents), choices), table, rules))
        return self.outcomes[table]

    def check(self, place: Place | None) -> None:
        self._instances.deadline.check()
        limits.GATES.check(len(self.circuit.nodes), place)

    def place_of(self, atom: Atom) -> Place | None:
        return self._instances.program.place_of(atom.predicate)

    def _block(self, member: Formula | Block) -> tuple[int, ...]:
        formulas: list[Any] = [each.formula for each in member.members] if isinstance(member, Block) else [member]
        return tuple(map(self.literal, formulas))

    def _atom(self, atom: Atom) -> int:
        kind = self._kinds[atom.predicate]
        if kind == UNCERTAIN:
            literal = self.literals[atom] = self.circuit.atom()
            self.names[literal] = atom
        elif kind != DEFINED:
            self.literals[atom] = TRUE if self._instances.holds(atom) else FALSE
        elif not self._waiting_below(atom):
            self._define(atom)
        else:
            below = self.dependencies.below
            for group in strong_components(list[Node]([atom]), self._waiting_below):
                if len(group) > 1 or group[0] in below(group[0]):
                    Cycle(self, group, self._instances.program.has_independence).define()
                elif isinstance(group[0], Table):
                    self.picked(group[0])
                else:
                    self._define(group[0])
        return self.literals[atom]

    def _waiting_below(self, node: Node) -> list[Node]:
        """Nodes that rest only on leaves are left until they are used, which keeps them near their gates."""
        below, literals, outcomes = self.dependencies.below, self.literals, self.outcomes
        return [x for x in below(node) if x not in literals and x not in outcomes and any(map(below, below(x)))]

    def _define(self, atom: Atom) -> None:
        circuit, dependencies = self.circuit, self.dependencies
        ways = [self.picked(table)[atom] for table in dependencies.tables[atom]]
        for body in dependencies.bodies[atom]:
            ways.append(self.literal(body[0]) if len(body) == 1 else circuit.all_of(list(map(self.literal, body))))
        self.literals[atom] = ways[0] if len(ways) == 1 else circuit.any_of(ways)
        self._instances.deadline.check()
        if len(circuit.nodes) > limits.GATES.most:
            raise limits.GATES.exceeded(self.place_of(atom))


def _rewired(
    literals: Sequence[int], rules: Sequence[GroundRule], choices: Choices
) -> tuple[list[int], list[GroundRule], Choices]:
    """Parents as distinct nodes that are not constant, and the choices whose bodies can hold."""
    number: dict[int, int] = {}
    kept_rules, kept = [], []
    for rule, choice in zip(rules, choices, strict=True):
        body = dict.fromkeys(literals[at - 1] if at > 0 else -literals[-at - 1] for at in choice.body)
        body.pop(TRUE, None)
        if FALSE not in body and not any(-literal in body for literal in body):
            signed = [number.setdefault(abs(x), len(number) + 1) * (1 if x > 0 else -1) for x in body]
            kept.append(Choice(tuple(signed), choice.lower, choice.upper))
            kept_rules.append(rule)
    return list(number), kept_rules, Choices(kept)
