"""From a ground query to its Problem: the statements and evidence that are linked to it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from kb import limits
from kb.analysis.kinds import DEFINED, UNCERTAIN
from kb.analysis.templates import Template
from kb.errors import InputError
from kb.graphs import reachable
from kb.ground.problem import Constraint, Problem
from kb.grounding.dependencies import Dependencies, Node
from kb.grounding.encoding import Encoder
from kb.grounding.evidence import Bundle, Evidence, Satisfiable
from kb.grounding.grounded import Grounded as Grounded
from kb.grounding.grounded import Instance as Instance
from kb.grounding.instances import Instances
from kb.grounding.observations import Observations
from kb.language.printer import show
from kb.language.syntax import Atom, Formula, Row, Rule, atoms, match, row_order, split_condition
from kb.stages import stage
from kb.widening import Widening

CACHED_ENCODINGS = 16


@dataclass(eq=False)
class Part:
    """Uncertain atoms and bundles of evidence that are linked to one another, and what links them."""

    atoms: list[Atom] = field(default_factory=list)
    bundles: list[Bundle] = field(default_factory=list)
    instances: dict[tuple[Template, Row], Any] = field(default_factory=dict)
    evidence: dict[Formula, None] = field(default_factory=dict)


class Above(NamedTuple):
    """A defined atom, reached from an atom of its definition: it links only if a statement uses it."""

    atom: Atom


class Encoded(NamedTuple):
    """Some parts, ready for any query."""

    encoder: Encoder
    constraints: tuple[Constraint, ...]
    instances: list[Instance]
    evidence: dict[Formula, int]


class Grounder:
    def __init__(
        self,
        instances: Instances,
        dependencies: Dependencies,
        observations: Observations,
        widening: Widening,
        satisfiable: Satisfiable | None,
    ) -> None:
        self.instances, self.dependencies, self._widening = instances, dependencies, widening
        self._observations, self._satisfiable = observations, satisfiable
        self._program, self._kinds = instances.program, instances.program.kinds
        self._parts: dict[Atom | Bundle | tuple[Template, Row], Any] = {}
        self._mentioned: dict[tuple[Template, Row], set[Atom]] = {}
        self._encodings: dict[frozenset[Part], Encoded] = {}

    def ground(self, query: Formula, beside: Iterable[Part] = ()) -> Grounded:
        """The conjuncts of a written condition join the evidence. The parts `beside` count as relevant too."""
        if unfitted := self._program.unfitted:
            place = unfitted[0].place and unfitted[0].place.find("?")
            raise InputError("the weight `?` has no value yet", place, "fill it in with `reasoner fit`")
        with stage("grounding") as sizes:
            self.dependencies.start_query()
            query, written = split_condition(query)
            asked, *conditions = ground = self.instances.spelt_out((query, *written), None)
            shared, constraints, instances, evidence = self._encoded(frozenset([*self._parts_for(ground), *beside]))
            encoder = shared.fork()
            target, condition = encoder.event(asked)
            evidence = evidence | dict(zip(written, map(encoder.literal, conditions), strict=True))
            used = _used_mechanisms(encoder, [target, condition, *evidence.values()])
            mechanisms, tables, choices = zip(*used, strict=True) if used else ((), (), ())
            nodes, strangers = encoder.circuit.freeze(), self.instances.sorts.strangers
            problem = Problem(nodes, constraints, tuple(evidence.values()), target, condition, mechanisms)
            sizes.update(nodes=len(nodes), constraints=len(constraints), mechanisms=len(mechanisms))
        return Grounded(
            problem, encoder.names, instances, list(evidence), query, strangers, choices, tables, encoder.literals
        )

    def parts(self, formula: Any) -> list[Part]:
        """The parts that a ground formula or statement rests on."""
        return self._parts_under(self._cone(self.instances.spelt_out(formula, None)))

    def parts_of(self, template: Template, row: Row) -> list[Part]:
        """Those of a ground constraint. With no uncertain atom it is linked to nothing, but can still fail."""
        if (template, row) not in self._parts:
            statement = self.instances.statement(template, row)
            parts = self._parts_under(self._cone(statement))
            self._parts[template, row] = parts or [Part(instances={(template, row): statement})]
        return self._parts[template, row]

    def loose_parts(self) -> list[Part]:
        """Those of the constraints that have no uncertain atom."""
        keys = dict.fromkeys((each, row) for each in self._program.constraints for row in self.instances.rows(each, {}))
        return [part for key in keys for part in self.parts_of(*key) if not part.atoms]

    @property
    def plainly_false(self) -> list[Formula]:
        """The evidence that contradicts itself or the facts. It is relevant to every query."""
        return self._evidence.contradictory()

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self.instances, self.dependencies, self._observations, self._satisfiable)

    def _cone(self, formula: Any) -> list[Node]:
        return reachable(atoms(formula), self.dependencies.below)

    def _parts_for(self, query: Any) -> list[Part]:
        """With those of the constraints that mention one of its defined atoms."""
        found, uses = self._parts_under(cone := self._cone(query)), self._program.uses
        for node in cone if self._program.constraints else ():
            if isinstance(node, Atom) and node.predicate in uses and self._kinds[node.predicate] == DEFINED:
                known = found[0].instances if found else {}
                for template, row, _ in self._users(node, known, rules=False):
                    found += self.parts_of(template, row)
        return found

    def _parts_under(self, cone: list[Node]) -> list[Part]:
        kinds, bundles = self._kinds, self._evidence.bundle_of
        starts = [
            (node if kinds[node.predicate] == UNCERTAIN else None) if isinstance(node, Atom) else bundles.get(node)
            for node in cone
        ]
        return list(dict.fromkeys(self._parts.get(start) or self._part(start) for start in starts if start))

    def _part(self, start: Atom | Bundle) -> Part:
        part = Part()
        found = self.instances.datalog.closure(start, lambda items: self._linked(items, part))
        part.atoms = [item for item in found if type(item) is Atom and self._kinds[item.predicate] == UNCERTAIN]
        part.bundles = [item for item in found if type(item) is Bundle]
        self._parts.update(dict.fromkeys([*part.atoms, *part.bundles], part))
        return part

    def _linked(self, items: list[Any], part: Part) -> list[Any]:
        """The neighbours of these. What links them is added to `part`."""
        found, evidence = list[Any](), self._evidence
        for item in items:
            if type(item) is Bundle:
                part.evidence.update(dict.fromkeys(item.conjuncts))
                found += item.atoms
                continue
            if type(item) is Above:
                item = item.atom
            elif self._kinds[item.predicate] != UNCERTAIN:
                found += self.dependencies.below(item)
                continue
            else:
                if conjuncts := evidence.on(item):
                    part.evidence.update(dict.fromkeys(conjuncts))
                if item in evidence.bundle_of:
                    found.append(evidence.bundle_of[item])
            for template, row, statement in self._users(item, part.instances):
                if type(statement) is Rule:
                    found.append(Above(statement.head))
                else:
                    part.instances[template, row] = statement
                    limits.INSTANCES.check(len(part.instances), template.clause.place)
                    found += atoms(statement)
        return found

    def _users(
        self, atom: Atom, known: dict[tuple[Template, Row], Any], rules: bool = True
    ) -> Iterator[tuple[Template, Row, Any]]:
        """The ground constraints that have this atom and are not `known`, and the rules on the way to others."""
        instances = self.instances
        for pattern, (template, member) in self._program.uses.candidates(atom):
            if (template, ()) in known or (not rules and type(template.statement) is Rule):
                continue
            if (binding := match(pattern, atom.args)) is None:
                continue
            shared = {variable: binding[variable] for variable in template.variables if variable in binding}
            if len(shared) == len(template.variables) and (template, tuple(shared.values())) in known:
                continue
            for row in instances.rows(template, shared) if template.guarded else [()]:
                if (template, row) in known:
                    continue
                if member and not template.implicit:
                    values = {**binding, **dict(zip(template.variables, row, strict=True))}
                    if next(instances.rows(member, values), None) is None:
                        continue
                statement = instances.statement(template, row)
                if template.implicit and (template, row) not in self._mentioned:
                    self._mentioned[template, row] = set(atoms(statement))
                if not template.implicit or atom in self._mentioned[template, row]:
                    yield template, row, statement

    def _encoded(self, parts: frozenset[Part]) -> Encoded:
        if parts not in self._encodings:
            if len(self._encodings) >= CACHED_ENCODINGS:
                del self._encodings[next(iter(self._encodings))]
            self._encodings[parts] = self._encode(parts)
        return self._encodings[parts]

    def _encode(self, parts: frozenset[Part]) -> Encoded:
        """In an order that depends on no names, so that like individuals give equal Problems."""
        encoder, rank = Encoder(self.instances, self.dependencies, self._widening), self._program.rank
        found = [entry for part in parts for entry in part.instances.items()]
        found.sort(key=lambda entry: (rank[entry[0][0]], row_order(entry[0][1])))
        constraints = []
        for _, statement in found:
            self.instances.deadline.check()
            constraints.append(encoder.constraint(statement))
        contradictory = self._evidence.contradictory({bundle for part in parts for bundle in part.bundles})
        conjuncts = {conjunct for part in parts for conjunct in part.evidence}.union(contradictory)
        spelt_out = self._evidence.spelt_out
        evidence = {each: encoder.literal(spelt_out.get(each, each)) for each in sorted(conjuncts, key=show)}
        for atom in sorted((atom for part in parts for atom in part.atoms if atom not in encoder.literals), key=show):
            encoder.literal(atom)
        instances = [Instance(template.clause, statement) for (template, _), statement in found]
        return Encoded(encoder, tuple(constraints), instances, evidence)


def _used_mechanisms(encoder: Encoder, literals: list[int]) -> list[Any]:
    """Simplifying may have cut some off."""
    if not encoder.mechanisms:
        return []
    nodes, needed = encoder.circuit.nodes, set(map(abs, literals))
    used, top = [], len(nodes)
    for entry in reversed(encoder.mechanisms):
        heads, parents, _ = entry[0]
        for node in range(top - 1, heads[-1], -1):
            if node in needed and (inputs := nodes[node]):
                needed.update(map(abs, inputs))
        top = heads[0]
        if not needed.isdisjoint(heads):
            needed.update(parents)
            used.append(entry)
    return used[::-1]
