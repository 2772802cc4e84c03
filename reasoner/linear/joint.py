"""From the weights of a junction tree's tables to whole worlds."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from kb.deadline import Deadline
from reasoner.decomposition.junction_tree import JunctionTree
from reasoner.linear.system import Distribution

SAMPLE_SIZE = 128

Weights = dict[int, Fraction]  # by the rank of a cell among the allowed ones
Cells = list[tuple[int, Fraction]]


def joint_distribution(tree: JunctionTree, marginals: Callable[[], list[Weights]], deadline: Deadline) -> Distribution:
    """Few worlds with just these marginals: one is split only where the next table forces it."""
    weights = marginals()
    worlds = [(weight, [rank]) for rank, weight in weights[0].items()]
    for matching in _matches(tree, weights, deadline):
        extended = []
        for weight, ranks in worlds:
            unspent = matching(ranks)
            while (cell := unspent.pop())[1] < weight:
                extended.append((cell[1], [*ranks, cell[0]]))
                weight -= cell[1]
            ranks.append(cell[0])
            extended.append((weight, ranks))
            if cell[1] > weight:
                unspent.append((cell[0], cell[1] - weight))
        worlds = extended
    return Distribution([weight for weight, _ in worlds], _masks(tree, [ranks for _, ranks in worlds]))


def sample(tree: JunctionTree, marginals: Callable[[], list[Weights]], deadline: Deadline) -> Distribution:
    """Worlds made of cells that have weight. Each has weight in some distribution with these marginals."""
    weights, choose = marginals(), random.Random(0).choice
    size = min(SAMPLE_SIZE, 2 * max(map(len, weights)) + len(weights) // 8)
    worlds = [[choose(list(weights[0]))] for _ in range(size)]
    for matching in _matches(tree, weights, deadline):
        for ranks in worlds:
            ranks.append(choose(matching(ranks))[0])
    return Distribution([Fraction(1)] * size, _masks(tree, worlds))


def _matches(tree: JunctionTree, weights: list[Weights], deadline: Deadline) -> Iterator[Callable[[list[int]], Cells]]:
    """For each table after the first, a look-up of its cells that agree with a world so far."""
    for table, wanted in zip(tree.tables[1:], weights[1:], strict=True):
        deadline.check()
        parent, by_key = table.parent or 0, defaultdict(list)
        own, above = table.keys(table.separator), tree.tables[parent].keys(table.separator)
        for rank, weight in wanted.items():
            by_key[own[rank]].append((rank, weight))
        yield lambda ranks: by_key[above[ranks[parent]]]  # noqa: B023 (used before the next round)


def _masks(tree: JunctionTree, worlds: Sequence[list[int]]) -> dict[int, int]:
    masks: dict[int, int] = defaultdict(int)
    for at, table in enumerate(tree.tables):
        by_rank: dict[int, int] = defaultdict(int)
        for world, ranks in enumerate(worlds):
            by_rank[ranks[at]] |= 1 << world
        cells = table.cells()
        for rank, mask in by_rank.items():
            for node in table.true_nodes(cells[rank]):
                if tree.circuit.nodes[node] is None:
                    masks[node] |= mask
    return masks
