"""A junction tree over a circuit: small tables that together stand for all worlds.

Tables that agree on their separators always extend to a joint distribution, so nothing is lost.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kb.deadline import Deadline
from kb.ground.circuit import Circuit
from reasoner.boolean.certain import ExactlyOne
from reasoner.decomposition.factoring import SMALL_GROUP, Factoring
from reasoner.decomposition.tables import Table
from reasoner.decomposition.triangulation import TooWide

PRUNABLE, MOST_BEFORE_PRUNING = 128, 1 << 22  # gates and strict statements can rule out most cells


class Message(NamedTuple):
    source: int
    target: int
    separator: tuple[int, ...]


def junction_tree(
    circuit: Circuit,
    certain: Iterable[ExactlyOne],
    scopes: Sequence[Sequence[int]],
    most_cells: int,
    deadline: Deadline,
    *,
    single: bool = False,
    pruned: bool = False,
) -> JunctionTree:
    """A tree in which the events of each scope share a table. Raises TooWide past `most_cells` in all.

    If `pruned`, only the cells of allowed worlds are kept, and only they count. A large group is either
    one variable with many values or a chain of two-valued ones, whichever is cheaper.
    """
    certain, plans, failure = list(certain), [], TooWide(0)
    largest = max((len(group.events) for group in certain), default=0)
    for whole_up_to in [largest] if largest <= SMALL_GROUP or single else [largest, SMALL_GROUP]:
        factoring = Factoring(circuit, certain, scopes, whole_up_to, single)
        leeway = min(most_cells * PRUNABLE, MOST_BEFORE_PRUNING) if pruned and factoring.constrained else 0
        try:
            plans.append(JunctionTree(factoring, max(most_cells, leeway), deadline))
        except TooWide as error:
            failure = error
        if plans and plans[0].cost <= 16 * largest:
            break
    if not plans:
        raise failure
    tree = min(plans, key=lambda plan: plan.cost)
    tree.fill(deadline)
    if pruned:
        tree.prune(deadline)
        if sum(table.allowed.bit_count() for table in tree.tables) > most_cells:
            raise TooWide(max(len(table.variables) for table in tree.tables))
    return tree


class JunctionTree:
    """After `fill`, `tables` has each parent before its children."""

    def __init__(self, factoring: Factoring, most_cells: int, deadline: Deadline) -> None:
        self._factoring, self.circuit = factoring, factoring.circuit
        self._cliques = cliques = factoring.cliques(most_cells, deadline)
        self.tables: list[Table] = []
        self._members: list[frozenset[int]] = [frozenset()]
        self._parents: list[int | None] = [None]
        self._table_of: dict[int | None, int] = {None: 0}
        youngest: dict[frozenset[int], int] = {}  # by separator; tables that share one form a path, not a hub
        for variable in reversed(cliques.members):  # one table for each clique that no other holds
            clique, above = cliques.members[variable], self._table_of[cliques.parent(variable)]
            if self._members[above] <= clique:
                self._members[above], self._table_of[variable] = clique, above
            else:
                self._parents.append(youngest.get(separator := clique - {variable}, above))
                self._table_of[variable] = youngest[separator] = len(self._members)
                self._members.append(clique)
        sizes = list(map(factoring.cells, self._members))
        if sum(sizes) > most_cells:
            raise TooWide(max(map(len, self._members)))
        self.cost = sum(sizes) + sum(sizes[self._home(scope)] for scope in factoring.needed)

    def fill(self, deadline: Deadline) -> None:
        factoring = self._factoring
        for members, parent in zip(self._members, self._parents, strict=True):
            deadline.check()
            self.tables.append(table := factoring.table(members))
            table.parent = parent
            table.separator = () if parent is None else tuple(sorted(members & self._members[parent]))
        for gate, variables in factoring.ties.items():
            table = self.tables[self._home(variables)]
            table.allowed = factoring.tied(gate, table)
        for literal in factoring.certain:
            table = self.tables[self.home([literal])]
            table.allowed = table.mask(literal)

    def messages(self, root: int = 0) -> list[Message]:
        """The collect pass of Shenoy-Shafer propagation: each table sends towards `root` after all that send to it."""
        inward, outward, ancestor = [], [], root
        for at, table in reversed(list(enumerate(self.tables))[1:]):
            if at == ancestor:
                outward.append(Message(ancestor := table.parent or 0, at, table.separator))
            else:
                inward.append(Message(at, table.parent or 0, table.separator))
        return inward + outward[::-1]

    def prune(self, deadline: Deadline) -> None:
        """Disallow the cells that belong to no allowed world."""
        collect = [(self.tables[source], self.tables[target], shared) for source, target, shared in self.messages()]
        for source, target, separator in collect + [(parent, child, shared) for child, parent, shared in collect[::-1]]:
            if source.allowed != source.everywhere:
                deadline.check()
                target.restrict(separator, source.keys(separator))

    def _home(self, variables: Iterable[int]) -> int:
        return self._table_of[self._cliques.first(variables)]

    def home(self, events: Iterable[int]) -> int:
        """The table of a scope that the tree was built for."""
        return self._home(self._factoring.variables(events))

    def adopt(self, events: Sequence[int]) -> bool:
        """Whether a table happens to hold these events of `circuit` too. If so, `home` finds it."""
        return self._factoring.adopt(events) and self._factoring.variables(events) <= self._members[self.home(events)]
