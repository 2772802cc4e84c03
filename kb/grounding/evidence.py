"""The evidence that is more than a literal on an uncertain atom, in bundles; and which evidence contradicts itself."""

from __future__ import annotations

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
        observations, dependencies, kinds = self._observations, self._dependencies, self._instances.program.kinds
        tops: dict[Formula, list[Node]] = {conjunct: [*atoms(conjunct)] for conjunct in observations.compound}
        for conjunct, (holder, *_) in observations.indirect.items():
            ground = self._instances.spelt_out(conjunct, observations.clauses[holder].place)
            tops[conjunct] = list(atoms(ground))
            if ground != conjunct:
                self.spelt_out[conjunct] = ground
        owner: dict[Node, int] = {}  # the first conjunct to reach it
        links: list[set[int]] = [set() for _ in tops]
        for number, pending in enumerate(tops.values()):
            for node in pending:  # which grows
                if (first := owner.get(node)) is None:
                    owner[node] = number
                    pending += dependencies.below(node)
                elif first != number and first not in links[number] and dependencies.varies(node):
                    links[number].add(first)
                    links[first].add(number)
        bundles: dict[int, Bundle] = {}
        for number, conjunct in enumerate(tops):
            if number not in bundles:
                yield (bundle := Bundle())
                bundles.update(dict.fromkeys(reachable([number], links.__getitem__), bundle))
            bundles[number].conjuncts.append(conjunct)
        for node, number in owner.items():
            if isinstance(node, Table):
                self.bundle_of[node] = bundles[number]
            elif kinds[node.predicate] == UNCERTAIN:
                self.bundle_of[node] = bundles[number]
                bundles[number].atoms.append(node)
