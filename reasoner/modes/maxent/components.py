"""Greatest entropy with chance rules or `independent`.

The distribution of greatest entropy is a product over the groups of atoms that statements connect. Those
groups and the choices, each at its own greatest entropy, make a model in product form with point weights.
`independent` takes no part in finding it, and must follow from its form: floats could not show an equality.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from fractions import Fraction

from kb.graphs import reachable
from kb.ground.circuit import Circuit
from kb.ground.problem import Choice, Choices, Independent, OneOf, Problem, literals_of
from kb.numbers import total
from reasoner.independence import product
from reasoner.independence.blocks import own_interval
from reasoner.independence.credal import Intervals
from reasoner.independence.factorising import Part, factorise
from reasoner.independence.model import Block, Variable, coin, model_of, uncertain_atoms
from reasoner.linear.frechet import Rewriting
from reasoner.modes.maxent import entropy
from reasoner.outcome import APPROXIMATE, EXACT, UNSUPPORTED, Outcome
from reasoner.workspace import Workspace

WIDEST = 14  # formulas of one group that are read together, past which one tree over all groups is better


def solve(problem: Problem, workspace: Workspace) -> Outcome:
    kept = [at for at, each in enumerate(problem.constraints) if not isinstance(each, Independent)]
    linear = Rewriting(problem.keeping(kept), list(zip(kept)))
    for at, each in enumerate(problem.constraints):
        workspace.deadline.check()
        if isinstance(each, Independent) and not _separated(each, linear.problem):
            note = "`maxent` cannot honour independence between formulas that other statements connect"
            return Outcome(UNSUPPORTED, note=note, noted=(at,))
    return linear.restored(_by_groups(linear.problem, workspace))


def _by_groups(problem: Problem, workspace: Workspace) -> Outcome:
    circuit = Circuit(problem.nodes)
    groups = _connected([*zip(uncertain_atoms(problem)), *(circuit.atoms(literals_of(x)) for x in problem.constraints)])
    factors = factorise(problem, groups)
    assert factors
    if not problem.mechanisms and (len(groups) < 2 or any(len(part.heads) > WIDEST for part in factors.parts)):
        return entropy.solve(problem, workspace)
    variables: list[Variable] = []
    for part in [*factors.parts, Part((), (), factors.others)]:  # the others have no atoms
        if len(part.heads) < 2 and (box := own_interval(factors, part, problem)):
            variables += [coin(head, *[min(max(Fraction(1, 2), box[0]), box[1])] * 2) for head in part.heads]
            continue
        alone = factors.alone(part, problem.constraints)
        if isinstance(cells := entropy.joint(alone, alone.evidence, workspace), Outcome):
            return Rewriting(alone, list(zip(part.statements))).restored(cells)
        whole = total(cells.values())
        point = tuple([share / whole for share in cells.values()])
        variables += [Block(part.heads, Intervals(point, point), tuple(cells))] if part.heads else []
    mechanisms = [each._replace(choices=Choices(map(_likeliest, each.choices))) for each in factors.rest.mechanisms]
    found = product.extremes(model_of(factors.rest._replace(mechanisms=tuple(mechanisms)), *variables), workspace)
    return Outcome(APPROXIMATE, found.lower, found.lower) if found.status in (EXACT, APPROXIMATE) else found


def _likeliest(choice: Choice) -> Choice:
    point = choice.lower if choice.lower == choice.upper else Intervals(*choice[1:]).of_greatest_entropy()
    return Choice(choice.body, point, point)


def _connected(scopes: Sequence[Collection[int]]) -> list[list[int]]:
    """The groups of atoms that the scopes link."""
    near: dict[int, list[int]] = defaultdict(list)
    for scope in filter(None, scopes):
        first = min(scope)
        near[first] += scope
        for atom in scope:
            near[atom].append(first)
    return [reachable([atom], near.pop) for atom in list(near) if atom in near]


def _separated(statement: Independent, problem: Problem) -> bool:
    """The Markov property: no statements connect two blocks, once the atoms that the condition fixes are gone."""
    circuit = Circuit(problem.nodes)
    conjuncts = circuit.conjuncts([statement.given])
    fixed = {abs(literal) for literal in conjuncts if circuit.nodes[abs(literal)] is None}
    for each in problem.constraints:
        if isinstance(each, OneOf) and not set(conjuncts).isdisjoint(each.members):
            fixed.update(member for member in each.members if member > 0 and circuit.nodes[member] is None)
    scopes = [*map(literals_of, problem.constraints), *zip(conjuncts), *statement.blocks]
    free = [set(circuit.atoms(scope)) - fixed for scope in scopes]
    group_of = {atom: at for at, group in enumerate(_connected(free)) for atom in group}
    homes = [group_of[min(atoms)] for atoms in free[-len(statement.blocks) :] if atoms]
    return len(homes) == len(set(homes))
