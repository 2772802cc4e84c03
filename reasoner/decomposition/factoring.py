"""A circuit as variables and small scopes over them.

A gate over few variables is evaluated in place. A wider one becomes a variable of its own, tied to its
inputs by a chain that follows a tree decomposition, so that much evidence or a long definition makes no
wide scope. A group of which exactly one atom holds can be a single variable with many values.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod

from kb.deadline import Deadline
from kb.ground.circuit import Circuit
from reasoner.boolean.certain import ExactlyOne, lowered
from reasoner.decomposition.tables import Table
from reasoner.decomposition.triangulation import Cliques

INLINE_VARIABLES = 4
SMALL_GROUP = 32
SINGLE_TABLE = 16  # cells up to which splitting gains nothing


class Factoring:
    """Groups of up to `whole_up_to` atoms become variables. With `single`, all atoms share one scope.

    `circuit` is a copy, which may gain gates.
    """

    def __init__(
        self,
        circuit: Circuit,
        certain: Iterable[ExactlyOne],
        scopes: Sequence[Sequence[int]],
        whole_up_to: int = SMALL_GROUP,
        single: bool = False,
    ) -> None:
        self.circuit = circuit.fork()
        groups, literals = lowered(self.circuit, certain, whole_up_to)
        self.groups, self.certain = {group[0]: group for group in groups}, self.circuit.conjuncts(literals)
        self.ties: dict[int, frozenset[int]] = {}  # for a gate that is a variable: itself and its inputs' variables
        # The variables that each node is evaluated from.
        self._leaves = {atom: frozenset(group[:1]) for group in groups for atom in group}
        self.sizes = {variable: len(members) for variable, members in self.groups.items()}
        cone = self.circuit.cone([*self.certain, *(event for scope in scopes for event in scope)])
        atoms = {*self.groups, *(min(self._leaves.get(n, [n])) for n in cone if self.circuit.nodes[n] is None)}
        single = single or (len(atoms) <= INLINE_VARIABLES and self.cells(atoms) <= SINGLE_TABLE)
        self._wide = [node for node in cone if not self._place(node, len(atoms) if single else INLINE_VARIABLES)]
        self.needed = [self.variables(scope) for scope in [*scopes, *zip(self.certain)]]
        self._edges = {
            *self.needed,
            *(frozenset([each]) for each in [*atoms, *self._wide]),
            frozenset(atoms if single else ()),
        }

    @property
    def constrained(self) -> bool:
        """Whether some assignments of the variables are no allowed world."""
        return bool(self._wide or self.ties or self.certain)

    def cliques(self, most_cells: float, deadline: Deadline, seed: int = 0) -> Cliques:
        """Chain the wide gates, and decompose. Raises TooWide if a clique would have more cells."""
        if self._wide:
            tour = Cliques([*self._edges, *self.ties.values()], self.sizes, most_cells, deadline).tour()
            while self._wide:
                self._chain(self._wide.pop(), tour)
        return Cliques([*self._edges, *self.ties.values()], self.sizes, most_cells, deadline, seed)

    def cells(self, variables: Iterable[int]) -> int:
        return prod([self.sizes.get(variable, 2) for variable in variables])

    def variables(self, events: Iterable[int]) -> frozenset[int]:
        return frozenset().union(*[self._leaves[abs(event)] for event in events])

    def table(self, variables: Iterable[int]) -> Table:
        return Table(self.circuit, sorted(variables), self.groups)

    def tied(self, gate: int, table: Table) -> int:
        """The allowed cells where a gate's variable agrees with its inputs."""
        conjunction = table.allowed
        for literal in self.circuit.nodes[gate] or ():
            conjunction &= table.mask(literal)
        return table.allowed & ~(conjunction ^ table.mask(gate))

    def adopt(self, events: Sequence[int]) -> bool:
        """Take in gates added to `circuit` since. False if they have new atoms."""
        for node in self.circuit.cone(events, beyond=self._leaves):
            if (inputs := self.circuit.nodes[node]) is None:
                return False
            self._leaves[node] = self.variables(inputs)
        return True

    def _place(self, node: int, most: int) -> bool:
        """Decide what a node is evaluated from. False for a gate with too many inputs even as variables."""
        inputs = self.circuit.nodes[node]
        if inputs is None:
            self._leaves.setdefault(node, frozenset([node]))
            return True
        leaves = self.variables(inputs)
        if len(leaves) > most:
            for gate in sorted(map(abs, inputs), key=lambda each: -len(self._leaves[each])):
                if len(self._leaves[gate]) > 1 and (len(inputs) > 2 * most or len(self.variables(inputs)) > most):
                    self.ties[gate], self._leaves[gate] = self._leaves[gate] | {gate}, frozenset([gate])
            leaves = self.variables(inputs)
        self._leaves[node] = leaves if len(leaves) <= most else frozenset([node])
        return len(leaves) <= most

    def _chain(self, gate: int, tour: dict[int, int]) -> None:
        """Compute a wide conjunction one variable at a time, in the order of a walk round the tree."""
        by_variable: dict[int, list[int]] = {}
        for literal in self.circuit.nodes[gate] or ():
            by_variable.setdefault(min(self._leaves[abs(literal)], default=0), []).append(literal)
        inputs: list[int] = []
        for at, variable in enumerate(sorted(by_variable, key=lambda each: tour.get(each, 0)), 1):
            inputs += by_variable[variable]
            if at > 1:
                link = gate if at == len(by_variable) else self.circuit.atom()
                self.circuit.redefine(link, tuple(inputs))
                self._leaves[link], self.ties[link] = frozenset([link]), self.variables(inputs) | {link}
                inputs = [link]
