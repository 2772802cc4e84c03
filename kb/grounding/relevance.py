"""From a ground query to its Problem: the statements and evidence that are linked to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from kb import limits
from kb.analysis.kinds import DEFINED, UNCERTAIN
from kb.analysis.sorts import Strangers
from kb.analysis.templates import Template
from kb.graphs import reachable
from kb.ground.circuit import FALSE
from kb.ground.problem import Problem
from kb.grounding.encoding import Encoder
from kb.grounding.instances import Instances
from kb.grounding.observations import Observations
from kb.language.printer import show
from kb.language.syntax import TRUE, Atom, Clause, Formula, Op, Row, Rule, atoms, operands, row_order

CACHED_ENCODINGS = 16


class Instance(NamedTuple):
    clause: Clause
    statement: Any


@dataclass(frozen=True)
class Grounded:
    """A Problem with the names that travel beside it. The sequences match the Problem's own."""

    problem: Problem
    names: dict[int, Atom]
    instances: Sequence[Instance]
    evidence: Sequence[Formula]
    query: Formula  # less its written condition
    strangers: Strangers

    def without_evidence(self) -> Grounded:
        return replace(self, problem=self.problem._replace(evidence=()), evidence=[])

    def keeping(self, indexes: Sequence[int]) -> Grounded:
        return replace(self, problem=self.problem.keeping(indexes), instances=[self.instances[at] for at in indexes])


@dataclass(eq=False)
class Part:
    """Uncertain atoms that are linked to one another, and what links them."""

    atoms: list[Atom] = field(default_factory=list)
    instances: dict[tuple[Template, Row], Any] = field(default_factory=dict)
    evidence: dict[Formula, None] = field(default_factory=dict)


class Above(NamedTuple):
    """A defined atom, reached from an atom of its definition: it links only if a statement uses it."""

    atom: Atom


class Grounder:
    def __init__(self, instances: Instances, observations: Observations) -> None:
        self.instances, self._observations = instances, observations
        self._program, self._kinds = instances.program, instances.program.kinds
        self._parts: dict[Atom, Part] = {}
        self._encodings: dict[frozenset[Part], tuple[Encoder, Grounded]] = {}

    def ground(self, query: Formula, beside: Iterable[Part] = ()) -> Grounded:
        """The conjuncts of a written condition join the evidence. The parts `beside` count as relevant too."""
        parts, written = frozenset([*self.parts(query), *beside]), list[Formula]()
        while isinstance(query, Op) and query.symbol == "|":
            query, written = query.parts[0], operands(query.parts[1], ",") + written
        if parts not in self._encodings:
            if len(self._encodings) >= CACHED_ENCODINGS:
                del self._encodings[next(iter(self._encodings))]
            self._encodings[parts] = self._encode(parts)
        shared, known = self._encodings[parts]
        encoder = shared.fork()
        target, condition = encoder.event(query)
        written = list(dict.fromkeys(each for each in written if each not in known.evidence))
        evidence = (*known.problem.evidence, *map(encoder.literal, written))
        problem = Problem(encoder.circuit.freeze(), known.problem.constraints, evidence, target, condition)
        return Grounded(problem, encoder.names, known.instances, [*known.evidence, *written], query, known.strangers)

    def parts(self, formula: Any) -> list[Part]:
        """The parts that the atoms of a ground formula or statement belong to."""
        return list(dict.fromkeys(self._part(atom) for atom in self._uncertain_below(formula)))

    def loose_parts(self) -> list[Part]:
        """The statements that have no uncertain atom. Nothing is linked to them, but they can still fail."""
        instances = self.instances
        found = {
            (each, row): instances.statement(each, row)
            for each in self._program.constraints
            for row in instances.rows(each, {})
        }
        return [Part(instances={key: statement}) for key, statement in found.items() if not self.parts(statement)]

    def _uncertain_below(self, formula: Any) -> list[Atom]:
        return [atom for atom in reachable(atoms(formula), self._below) if self._kinds[atom.predicate] == UNCERTAIN]

    def _below(self, atom: Atom) -> Iterable[Atom]:
        return atoms(tuple(self.instances.definition(atom))) if self._kinds[atom.predicate] == DEFINED else ()

    def _part(self, start: Atom) -> Part:
        if start not in self._parts:
            part = Part()
            found = self.instances.datalog.closure(start, lambda item: self._linked(item, part))
            part.atoms = [item for item in found if type(item) is Atom and self._kinds[item.predicate] == UNCERTAIN]
            self._parts.update(dict.fromkeys(part.atoms, part))
        return self._parts[start]

    def _linked(self, item: Any, part: Part) -> Iterator[Any]:
        """The neighbours of an atom. What links them is added to `part`."""
        if type(item) is Above:
            yield from self._users(item.atom, part)
        elif self._kinds[item.predicate] != UNCERTAIN:
            yield from self._below(item)
        else:
            yield from self._users(item, part)
            if self.instances.holds(item):
                part.evidence[item] = None
            for conjunct in [*self._observations.by_atom.get(item, ()), *self._indirect_evidence.get(item, ())]:
                if conjunct not in part.evidence:
                    part.evidence[conjunct] = None
                    yield from atoms(conjunct)

    def _users(self, atom: Atom, part: Part) -> Iterator[Any]:
        for (template, member), binding in self._program.uses.matching(atom):
            shared = {variable: binding[variable] for variable in template.variables if variable in binding}
            if len(shared) == len(template.variables) and (template, tuple(shared.values())) in part.instances:
                continue
            for row in self.instances.rows(template, shared) if template.guarded else [()]:
                if (template, row) in part.instances:
                    continue
                values = {**binding, **dict(zip(template.variables, row, strict=True))}
                if member and next(self.instances.rows(member, values), None) is None:
                    continue
                statement = self.instances.statement(template, row)
                if type(statement) is Rule:
                    yield Above(statement.head)
                else:
                    part.instances[template, row] = statement
                    limits.INSTANCES.check(len(part.instances), template.clause.place)
                    yield from atoms(statement)

    @cached_property
    def _indirect_evidence(self) -> dict[Atom, list[Formula]]:
        index = defaultdict(list)
        for conjunct in self._observations.indirect:
            for atom in self._uncertain_below(conjunct):
                index[atom].append(conjunct)
        return index

    @cached_property
    def plainly_false(self) -> list[Formula]:
        encoder = Encoder(self.instances)
        return [conjunct for conjunct in self._observations.indirect if encoder.literal(conjunct) == FALSE]

    def _encode(self, parts: Iterable[Part]) -> tuple[Encoder, Grounded]:
        """In an order that depends on no names, so that like individuals give equal Problems."""
        encoder, rank = Encoder(self.instances), self._program.rank
        found = [entry for part in parts for entry in part.instances.items()]
        found.sort(key=lambda entry: (rank[entry[0][0]], row_order(entry[0][1])))
        constraints = []
        for _, statement in found:
            self.instances.deadline.check()
            constraints.append(encoder.constraint(statement))
        conjuncts = {conjunct for part in parts for conjunct in part.evidence}.union(self.plainly_false)
        evidence = sorted(conjuncts, key=show)
        observed = tuple([encoder.literal(conjunct) for conjunct in evidence])
        for atom in sorted((atom for part in parts for atom in part.atoms if atom not in encoder.literals), key=show):
            encoder.literal(atom)
        instances = [Instance(template.clause, statement) for (template, _), statement in found]
        return encoder, Grounded(
            Problem((), tuple(constraints), observed, 1, 1), {}, instances, evidence, TRUE, self.instances.strangers
        )
