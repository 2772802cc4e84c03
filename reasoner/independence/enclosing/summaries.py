"""A smaller Problem that allows all that a wide one does: a few uncertain atoms are kept, and the rest summarised.

A formula is far if it rests on an atom that is not kept, and on none that is. The far inputs of a gate become one
new uncertain atom, with bounds on its probability. The choices that no far formula reads are independent of it, as
they are of all uncertain atoms. The others are far themselves.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from kb.graphs import reachable
from kb.ground.circuit import TRUE, Circuit, image
from kb.ground.problem import Conditional, Constraint, Independent, Problem, is_default, literals_of
from reasoner.independence.factorising import renamed
from reasoner.independence.forms import product_form
from reasoner.independence.model import uncertain_atoms
from reasoner.linear.frechet import is_plain_weight

FEW_UNLISTED = 3


class Summarised(NamedTuple):
    """`problem` says nothing yet of the new atoms. Each has in `priors` the Problem that asks for its probability."""

    problem: Problem
    priors: dict[int, Problem]


def by_importance(flat: Problem) -> list[int]:
    """The uncertain atoms that are read: the nearest, then the likeliest. If few are unlisted, those lead."""
    circuit, near = Circuit(flat.nodes), defaultdict[int, list[int]](list)
    cone = circuit.cone([flat.target, flat.condition, *flat.evidence])
    for gate in cone:
        for node in map(abs, flat.nodes[gate] or ()):
            near[gate].append(node)
            near[node].append(gate)
    distance = {abs(flat.target): 0}
    for node in reachable(distance, near.__getitem__):
        for other in near[node]:
            distance.setdefault(other, distance[node] + 1)
    listed = {abs(member) for each in flat.constraints if isinstance(each, Independent) for member in each.members}
    most = {
        each.then: each.upper for each in flat.constraints if isinstance(each, Conditional) and is_plain_weight(each)
    }
    atoms = set(cone).intersection(uncertain_atoms(flat))
    leading = atoms - listed if len(atoms - listed) <= FEW_UNLISTED else set()
    return sorted(atoms, key=lambda at: (at not in leading, distance.get(at, len(cone)), -most.get(at, 1), at))


def summarised(flat: Problem, kept: Collection[int]) -> Summarised:
    """`flat` has only plain choices."""
    old, new = Circuit(flat.nodes), Circuit()
    roots = flat.target, old.all_of(old.conjuncts([flat.condition, *flat.evidence]))
    cone = old.cone(roots)
    far = _far(flat, old, cone, kept)
    images, atoms = {TRUE: TRUE}, dict[int, int]()

    def summary(literals: list[int]) -> int:
        if abs(whole := old.all_of(literals)) == TRUE:
            return whole
        if abs(whole) not in atoms:
            atoms[abs(whole)] = new.atom()
        return image(whole, atoms)

    for node in (node for node in cone if node not in far):
        if (inputs := old.nodes[node]) is None:
            images[node] = new.atom()
        else:
            near = [image(literal, images) for literal in inputs if abs(literal) not in far]
            images[node] = new.all_of([*near, summary([literal for literal in inputs if abs(literal) in far])])
    target, given = (summary([root]) if abs(root) in far else image(root, images) for root in roots)
    statements = [each for each in statements_on(flat, set(kept)) if not isinstance(each, Independent)]
    old.copy_into(new, [literal for each in statements for literal in literals_of(each)], images)
    constraints = tuple([renamed(each, lambda literal: image(literal, images)) for each in statements])
    choices = [
        each._replace(heads=tuple([images.get(head) or new.atom() for head in each.heads]))
        for each in flat.mechanisms
        if not images.keys().isdisjoint(each.heads)
    ]
    # What a default makes rare would come out as impossible, though the evidence may be just as rare.
    firm = tuple([each for each in flat.constraints if not is_default(each)])
    whole = flat._replace(nodes=old.freeze(), constraints=firm)
    priors = {atom: prior_of(whole, node) for node, atom in atoms.items()}
    smaller = Problem(new.freeze(), constraints, (), target, given, tuple(choices))
    if apart := [tuple([images[atom] for atom in block]) for block in _apart(whole, kept, atoms)]:
        rest = tuple(sorted(set(uncertain_atoms(smaller)).difference(*apart)))
        independent = smaller._replace(constraints=(*constraints, Independent((*apart, rest), TRUE)))
        smaller = independent if product_form(independent) else smaller  # anything else is slow to solve
    return Summarised(smaller, priors)


def prior_of(flat: Problem, node: int) -> Problem:
    """With no evidence, and just the statements and choices on the node's own atoms."""
    atoms = set(Circuit(flat.nodes).atoms([node]))
    choices = tuple([each for each in flat.mechanisms if not atoms.isdisjoint(each.heads)])
    return Problem(flat.nodes, tuple(statements_on(flat, atoms)), (), node, TRUE, choices)


def statements_on(problem: Problem, atoms: set[int]) -> Iterator[Constraint]:
    """Those that have no other atom. Of independent blocks, any parts are independent too."""
    circuit = Circuit(problem.nodes)

    def is_within(*literals: int) -> bool:
        return atoms.issuperset(circuit.atoms(literals))

    for each in problem.constraints:
        if not isinstance(each, Independent):
            yield from [each] if is_within(*literals_of(each)) else ()
        elif is_within(each.given):
            blocks = tuple(filter(None, [tuple(filter(is_within, block)) for block in each.blocks]))
            yield from [Independent(blocks, each.given)] if len(blocks) > 1 else ()


def _apart(flat: Problem, kept: Collection[int], summed_up: Collection[int]) -> list[list[int]]:
    """Blocks of kept atoms that are independent of one another, of the other kept atoms and of these formulas."""
    under = set(Circuit(flat.nodes).atoms(summed_up)).intersection(uncertain_atoms(flat))
    for each in flat.constraints:
        if isinstance(each, Independent) and each.given == TRUE and under.union(kept).issubset(each.members):
            blocks = [block for block in each.blocks if under.isdisjoint(block)]
            if len(set(each.members)) == len(each.members):
                return list(filter(None, [[atom for atom in block if atom in kept] for block in blocks]))
    return []


def _far(flat: Problem, circuit: Circuit, cone: list[int], kept: Collection[int]) -> set[int]:
    near, dropped = circuit.resting_on(kept, cone), set(uncertain_atoms(flat)).difference(kept)
    while True:
        far = circuit.resting_on(dropped, cone) - near
        read = set(circuit.atoms(far))
        hidden = {head for each in flat.mechanisms if not read.isdisjoint(each.heads) for head in each.heads}
        if hidden <= dropped:
            return far
        dropped |= hidden
