"""A junction tree over a circuit: small tables that together stand for all worlds.

Tables that agree on their separators always extend to a joint distribution, so nothing is lost. A gate
over few variables is evaluated inside a table. A wider one becomes a variable of its own, tied to its
inputs by a chain that follows the tree, so that much evidence or a long definition makes no wide table.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod

from kb.circuit import Circuit
from kb.deadline import Deadline
from kb.graphs import reachable
from reasoner.linear.cliques import Cliques, TooWide
from reasoner.linear.system import ExactlyOne
from reasoner.linear.tables import Table

INLINE_VARIABLES = 4
SMALL_GROUP = 32
SINGLE_TABLE = 16  # cells up to which splitting gains nothing


def junction_tree(
    circuit: Circuit,
    certain: Iterable[ExactlyOne],
    scopes: Sequence[Sequence[int]],
    most_cells: int,
    deadline: Deadline,
    single: bool = False,
) -> JunctionTree:
    """A tree in which the events of each scope share a table. Raises TooWide past `most_cells` in all.

    A large group is either one variable with many values or a chain of two-valued ones, whichever is cheaper.
    """
    certain, plans, failure = list(certain), [], TooWide(0)
    largest = max((len(group.events) for group in certain), default=0)
    for whole_up_to in [largest] if largest <= SMALL_GROUP or single else [largest, SMALL_GROUP]:
        try:
            plans.append(JunctionTree(circuit, certain, scopes, whole_up_to, most_cells, deadline, single))
        except TooWide as error:
            failure = error
        if plans and plans[0].cost <= 8 * largest:
            break
    if not plans:
        raise failure
    return min(plans, key=lambda plan: plan.cost).fill(deadline)


class JunctionTree:
    """After `fill`, `tables` has each parent before its children. `circuit` is a copy that may gain gates."""

    def __init__(
        self,
        circuit: Circuit,
        certain: Sequence[ExactlyOne],
        scopes: Sequence[Sequence[int]],
        whole_up_to: int,
        most_cells: int,
        deadline: Deadline,
        single: bool,
    ) -> None:
        self.circuit = circuit.fork()
        self.tables: list[Table] = []
        self._groups: dict[int, tuple[int, ...]] = {}
        self._leaves: dict[int, frozenset[int]] = {}  # the variables that a node is evaluated from
        self._ties: dict[int, frozenset[int]] = {}  # for a gate that is a variable, those of its inputs too
        self._certain = self._lower(certain, whole_up_to)
        self._sizes = {variable: len(members) for variable, members in self._groups.items()}
        cone = self.circuit.cone([*self._certain, *(event for scope in scopes for event in scope)])
        atoms = {*self._groups, *(min(self._leaves.get(n, [n])) for n in cone if self.circuit.nodes[n] is None)}
        single = single or (len(atoms) <= 4 and self._cells(atoms) <= SINGLE_TABLE)
        wide = [node for node in cone if not self._place(node, len(atoms) if single else INLINE_VARIABLES)]
        needed = [self.variables(scope) for scope in [*scopes, *zip(self._certain)]]
        edges = {*needed, *(frozenset([atom]) for atom in atoms), frozenset(atoms if single else ())}
        if wide:
            loose = [frozenset([gate]) for gate in wide]
            tour = Cliques([*edges, *self._ties.values(), *loose], self._sizes, most_cells, deadline).tour()
            for gate in wide:
                self._chain(gate, tour)
        self._cliques = Cliques([*edges, *self._ties.values()], self._sizes, most_cells, deadline)
        self._merge()
        if (cells := sum(map(self._cells, self._members))) > most_cells:
            raise TooWide(max(map(len, self._members)))
        self.cost = cells + sum(self._cells(self._members[self._home(scope)]) for scope in needed)

    def _cells(self, variables: Iterable[int]) -> int:
        return prod([self._sizes.get(variable, 2) for variable in variables])

    def _lower(self, certain: Sequence[ExactlyOne], whole_up_to: int) -> list[int]:
        """Make variables of the groups that allow it. Returns the literals that say the rest."""
        nodes, literals = self.circuit.nodes, []
        for (events,) in certain:
            fresh = {event for event in events if event > 0 and nodes[event] is None and event not in self._leaves}
            if 1 < len(events) == len(fresh) <= whole_up_to:
                self._groups[events[0]] = events
                self._leaves.update(dict.fromkeys(events, frozenset(events[:1])))
            else:
                literals += self.circuit.exactly_one(events)
        conjuncts = reachable(literals, lambda literal: nodes[literal] or () if literal > 0 else ())
        return [literal for literal in conjuncts if literal < 0 or nodes[literal] is None]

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
                    self._ties[gate], self._leaves[gate] = self._leaves[gate] | {gate}, frozenset([gate])
            leaves = self.variables(inputs)
        self._leaves[node] = leaves if len(leaves) <= most else frozenset([node])
        return len(leaves) <= most

    def _chain(self, gate: int, tour: dict[int, int]) -> None:
        """Compute a wide conjunction one variable at a time, in the order of a walk round the tree."""
        nodes = self.circuit.nodes
        by_variable: dict[int, list[int]] = {}
        for literal in nodes[gate] or ():
            by_variable.setdefault(min(self._leaves[abs(literal)], default=0), []).append(literal)
        inputs: list[int] = []
        for at, variable in enumerate(sorted(by_variable, key=lambda each: tour.get(each, 0)), 1):
            inputs += by_variable[variable]
            if at > 1:
                link = gate if at == len(by_variable) else self.circuit.atom()
                nodes[link] = tuple(inputs)
                self._leaves[link], self._ties[link] = frozenset([link]), self.variables(inputs) | {link}
                inputs = [link]

    def _merge(self) -> None:
        """One table for each clique that no other holds."""
        cliques = self._cliques
        self._members: list[frozenset[int]] = [frozenset()]
        self._parents: list[int | None] = [None]
        self._table_of: dict[int | None, int] = {None: 0}
        for variable in reversed(cliques.members):
            clique, above = cliques.members[variable], self._table_of[cliques.parent(variable)]
            if self._members[above] <= clique:
                self._members[above], self._table_of[variable] = clique, above
            else:
                self._table_of[variable] = len(self._members)
                self._members.append(clique)
                self._parents.append(above)

    def fill(self, deadline: Deadline) -> JunctionTree:
        for members, parent in zip(self._members, self._parents, strict=True):
            deadline.check()
            table = Table(self.circuit, sorted(members), self._groups)
            table.parent = parent
            table.separator = () if parent is None else tuple(sorted(members & self._members[parent]))
            self.tables.append(table)
        for gate, variables in self._ties.items():
            table = self.tables[self._home(variables)]
            conjunction = table.allowed
            for literal in self.circuit.nodes[gate] or ():
                conjunction &= table.mask(literal)
            table.allowed &= ~(conjunction ^ table.mask(gate))
        for literal in self._certain:
            table = self.tables[self.home([literal])]
            table.allowed = table.mask(literal)
        return self

    def prune(self, deadline: Deadline) -> None:
        """Disallow the cells that belong to no allowed world."""
        pairs = [(table, self.tables[table.parent], table.separator) for table in self.tables if table.parent is not None]
        for source, target, separator in pairs[::-1] + [(parent, child, shared) for child, parent, shared in pairs]:
            if source.allowed != source.everywhere:
                deadline.check()
                target.restrict(separator, set(source.keys(separator)))

    def variables(self, events: Iterable[int]) -> frozenset[int]:
        return frozenset().union(*[self._leaves[abs(event)] for event in events])

    def _home(self, variables: Iterable[int]) -> int:
        return self._table_of[self._cliques.first(variables)]

    def home(self, events: Iterable[int]) -> int:
        """The table of a scope that the tree was built for."""
        return self._home(self.variables(events))

    def adopt(self, events: Sequence[int]) -> bool:
        """Whether a table happens to hold these events of `circuit` too. If so, `home` finds it."""
        nodes = self.circuit.nodes
        new = reachable(map(abs, events), lambda node: () if node in self._leaves else map(abs, nodes[node] or ()))
        for node in sorted(node for node in new if node not in self._leaves):
            if (inputs := nodes[node]) is None:
                return False
            self._leaves[node] = self.variables(inputs)
        variables = self.variables(events)
        return variables <= self._members[self._home(variables)]
