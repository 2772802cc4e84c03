"""The evidence that is more than a literal on an uncertain atom, in bundles; and which evidence contradicts itself."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from kb.analysis.choices import Table
from kb.analysis.kinds import UNCERTAIN
from kb.graphs import reachable
from kb.ground.circuit import FALSE, Circuit
from kb.grounding.dependencies import Dependencies, Node
from kb.grounding.encoding import Encoder
from kb.grounding.instances import Instances
from kb.grounding.observations import Observations
from kb.language.syntax import Atom, Formula, atoms, negation
from kb.widening import AS_WRITTEN

Satisfiable = Callable[[Circuit, Sequence[int]], bool]


@dataclass(eq=False)
class Bundle:
    """Conjuncts that are linked through the uncertain atoms and the choices that they rest on."""

    conjuncts: list[Formula] = field(default_factory=list)
    atoms: list[Atom] = field(default_factory=list)  # the uncertain ones


class Evidence:
    def __init__(
        self, instances: Instances, dependencies: Dependencies, observations: Observations, test: Satisfiable | None
    ) -> None:
        self._instances, self._dependencies, self._observations = instances, dependencies, observations
        self._satisfiable = test
        self.spelt_out: dict[Formula, Formula] = {}  # where that differs
        self.bundle_of: dict[Node, Bundle] = {}  # for each uncertain atom and table
        self._unchecked = dict.fromkeys(self._bundles())
        self._contradictory: list[Formula] = []

    def on(self, atom: Atom) -> list[Formula]:
        """The conjuncts that have this uncertain atom and only such, and the atom itself if facts give it."""
        found = list(self._observations.by_atom.get(atom, ()))
        return [*found, atom] if self._instances.holds(atom) else found

    def contradictory(self, besides: Collection[Bundle] = ()) -> list[Formula]:
        """Conjuncts that cannot all hold, whatever the weights. Those of the bundles `besides` may be left out."""
        for bundle in [bundle for bundle in self._unchecked if bundle not in besides]:
            conjuncts = [*bundle.conjuncts, *(conjunct for atom in bundle.atoms for conjunct in self.on(atom))]
            if not self._can_hold(conjuncts):
                self._contradictory += conjuncts
            del self._unchecked[bundle]
        return self._contradictory + self._opposed

    @cached_property
    def _opposed(self) -> list[Formula]:
        instances, found = self._instances, list(self._observations.opposed)
        for predicate, denied in self._observations.denied.items():
            if predicate in instances.program.datalog:
                found += filter(instances.holds, (Atom(predicate[0], row) for row in denied))
            elif relation := instances.facts.relations.get(predicate):
                found += [Atom(predicate[0], row) for row in denied.keys() & relation.clauses.keys()]
        return [*found, *map(negation, found)]

    def _can_hold(self, conjuncts: list[Formula]) -> bool:
        encoder = Encoder(self._instances, self._dependencies, AS_WRITTEN)
        circuit = encoder.circuit
        literals = circuit.conjuncts([encoder.literal(self.spelt_out.get(each, each)) for each in conjuncts])
        if FALSE in literals or not {-literal for literal in literals}.isdisjoint(literals):
            return False
        # Most evidence holds in one of two worlds: all that it leaves open is false, or all is true.
        masks = dict.fromkeys(circuit.atoms(literals), 0b10)
        masks.update({abs(literal): 0b11 * (literal > 0) for literal in literals if abs(literal) in masks})
        worlds = 0b11
        for literal in literals:
            worlds &= circuit.evaluate(literal, masks, 0b11)
        return bool(worlds) or not self._satisfiable or self._satisfiable(circuit, literals)

    def _bundles(self) -> Iterator[Bundle]:
        observations, below, kinds = self._observations, self._dependencies.below, self._instances.program.kinds
        tops: dict[Formula, Sequence[Node]] = {conjunct: [*atoms(conjunct)] for conjunct in observations.compound}
        for conjunct, (holder, *_) in observations.indirect.items():
            ground = self._instances.spelt_out(conjunct, observations.clauses[holder].place)
            tops[conjunct] = list(atoms(ground))
            if ground != conjunct:
                self.spelt_out[conjunct] = ground
        above: dict[Node, list[Node]] = defaultdict(list)
        cone = reachable([atom for own in tops.values() for atom in own], below)
        for node in cone:
            for lower in below(node):
                above[lower].append(node)
        leaves = [node for node in cone if isinstance(node, Table) or kinds[node.predicate] == UNCERTAIN]
        # Only what rests on a leaf can link.
        links: dict[Node, list[Node]] = {node: list(above[node]) for node in reachable(leaves, above.__getitem__)}
        for node in links:
            links[node] += [lower for lower in below(node) if lower in links]
        for conjunct, own in tops.items():
            own = tops[conjunct] = [atom for atom in own if atom in links]
            for atom in own[1:]:
                links[atom].append(own[0])
                links[own[0]].append(atom)
        owner: dict[Node, Bundle] = {}
        for conjunct, own in tops.items():
            if not own or own[0] not in owner:
                yield (bundle := Bundle())
                owner.update(dict.fromkeys(reachable(own, links.__getitem__), bundle))
            (owner[own[0]] if own else bundle).conjuncts.append(conjunct)
        for leaf in leaves:
            self.bundle_of[leaf] = owner[leaf]
            if isinstance(leaf, Atom):
                owner[leaf].atoms.append(leaf)
