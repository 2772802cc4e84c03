"""The choice of compiler. Elimination suits networks and chains, and diagrams suit fault trees and recursion.

Each gets a little room first, and then more. A diagram is kept for other queries that differ only in their weights.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial

import numpy as np

from kb.deadline import Deadline, OutOfRoom
from kb.ground.circuit import TRUE, Circuit
from kb.ground.problem import Choices
from kb.stages import stage
from reasoner.independence.compiled.arithmetic import Compiled, Origin
from reasoner.independence.compiled.bdd import TRUE_EDGE, Coding
from reasoner.independence.compiled.diagram import ROOMS, Levelled, attempts, is_too_small
from reasoner.independence.compiled.elimination import eliminate
from reasoner.independence.compiled.network import Network
from reasoner.independence.compiled.tables import Implicit, Table, table_of
from reasoner.independence.credal import Intervals
from reasoner.independence.model import Block, Model, Variable, trends
from reasoner.workspace import Workspace

FEW_CELLS, MOST_CELLS = 1 << 21, 1 << 25  # for elimination
FEW_GATES = 8
ORDERS, REORDERED_NODES = 16, 300  # orders that are tried, on a network of at most so many nodes
SPARE_CELLS = 1 << 11  # that a later order may have beyond twice an earlier one's
SMALL_TARGET = 4  # atoms


def compilations(model: Model, workspace: Workspace, effort: int | None = None) -> Iterator[Compiled]:
    """The model compiled. If it is a network with intervals, other forms follow, which give better bounds.

    `effort` is how many of the diagram's rooms to try; by default all. Raises OutOfRoom.
    """
    deadline, method = workspace.deadline, workspace.compiler
    network = cache(partial(Network, model, (), deadline))

    # The turns in which elimination is tried before the diagram's next room, and with how many cells.
    if not method and not any(variable.parents for variable in model.variables):
        turns = {3: FEW_CELLS}
    else:
        mostly_gates = (
            not method and len(network().nodes) - len(network().allowed) > 2 * len(model.variables) + FEW_GATES
        )
        turns = {int(mostly_gates): FEW_CELLS, 2: MOST_CELLS}
    diagrams = _diagrams(model, workspace)
    for turn in range(len(ROOMS))[:effort]:
        if turn in turns and method != "diagram":
            with suppress(OutOfRoom):
                yield from eliminations(network(), turns[turn], deadline)
                return
        if method != "elimination" and (found := next(diagrams)):
            yield found
            return
    raise OutOfRoom


def eliminations(network: Network, most_cells: int, deadline: Deadline) -> Iterator[Compiled]:
    """In the cheapest order, or else OutOfRoom. Then in orders with children before parents that fit too."""
    with stage("variable elimination", nodes=len(network.nodes)):
        first = eliminate(network, most_cells, deadline)
    yield first
    room = min(MOST_CELLS, max(FEW_CELLS, 4 * first.circuit.cells))
    for seed in range(ORDERS if len(network.nodes) <= REORDERED_NODES else 1):
        with suppress(OutOfRoom):
            yield (found := eliminate(network, room, deadline, children_first=True, seed=seed))
            room = min(room, 2 * found.circuit.cells + SPARE_CELLS)


def _diagrams(model: Model, workspace: Workspace) -> Iterator[Compiled | None]:
    choices = sum([len(each.choices) for each in model.variables if not isinstance(each, Block)])
    yield from (skipped := [None for room in ROOMS if is_too_small(room, choices)])  # since flattening takes time
    nodes, variables, target, evidence = model.flattened()
    circuit, codings = Circuit(nodes), list(map(coding_of, variables))
    given, failing = circuit.all_of(evidence), circuit.atom()
    # With evidence, one more atom at the bottom tells where the target fails from where the evidence does.
    root = circuit.both(given, circuit.any_of([target, failing]))
    tables = list(map(table_for, variables, codings))
    # A small target goes below the evidence. The contexts above it then share its payoff, and so bound more tightly.
    asked = set(circuit.atoms([target]) if evidence else ())
    layers = {at: 1 for at, coding in enumerate(codings) if len(asked) <= SMALL_TARGET and asked & {*coding.heads}}
    layers |= implicit(tables)
    key = nodes, target, evidence, tuple(codings), tuple(layers.items())
    tries = attempts(circuit, root, codings, layers, [failing], workspace.deadline, len(skipped))
    while not (found := workspace.diagrams.peek(key) or next(tries)):
        yield None
    workspace.diagrams.get(key, lambda: found, found.circuit.cells + len(nodes))
    holds = np.equal(found.ends, TRUE_EDGE)
    sources = [
        (at, choice)
        for at, variable in enumerate(model.variables)
        for choice in range(1 if isinstance(variable, Block) else len(variable.choices))
    ]
    origins = [
        Origin(sources[at][0], sources[at][1:], codings[at].outcomes or range(codings[at].states)) for at in found.used
    ]
    slopes = trends(circuit, target, evidence)

    def narrowed(table: int, side: int) -> Table | None:
        block = variables[found.used[table]]
        signs = [side * slopes.get(head, 0) for head in block.heads]
        return table_of([block.at_ends(signs)]) if isinstance(block, Block) and block.at_ends and any(signs) else None

    compiled = compiled_from(found, codings, tables, slopes)._replace(origins=origins, narrowed=narrowed)
    yield compiled._replace(payoffs=np.array([holds, ~holds], int), complete=given == TRUE)


def compiled_from(
    found: Levelled, codings: Sequence[Coding], tables: Sequence[Table], slopes: dict[int, int]
) -> Compiled:
    """With no payoffs yet. `slopes` are the trends of the atoms."""
    coins = [each.heads[0] if len(each.heads) == 1 and each.outcomes == (0, 1) else 0 for each in codings]
    signs = [slopes.get(coins[at], 0) for at in found.used]
    return Compiled(found.circuit, [tables[at] for at in found.used], np.zeros(0), True, signs)


def implicit(tables: Sequence[Table]) -> dict[int, int]:
    """These go on top, where they have fewest contexts."""
    return {at: -1 for at, table in enumerate(tables) if isinstance(table, Implicit)}


def coding_of(variable: Variable) -> Coding:
    """For a plain variable. A coin keeps both its states, so that its diagram does not depend on its weights."""
    if isinstance(variable, Block):
        return Coding(variable.heads, patterns=variable.listed)
    upper = variable.choices[0].upper
    return Coding(variable.heads, tuple([at for at, most in enumerate(upper) if most or len(upper) == 2]))


def table_for(variable: Variable, coding: Coding) -> Table:
    if isinstance(variable, Block):
        return table_of([variable.credal])
    return _choice_table(variable.choices, coding.outcomes)


@lru_cache(maxsize=1024)
def _choice_table(choices: Choices, outcomes: tuple[int, ...]) -> Table:
    return table_of([Intervals(*[tuple([end[at] for at in outcomes]) for end in choices[0][1:]])])
