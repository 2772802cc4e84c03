"""Multiplying out the independent atoms that the rest of a Problem sees only through one formula.

A family is the `independent` statements that list the same blocks under conditions that exclude one
another. A member is private if it is an atom, alone in its block, whose only weights are its own, under those
conditions. A module of private atoms, such as a branch of a fault tree or the observed symptoms of a disease,
is replaced by one atom with the interval that it can take under each condition.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection

from kb.ground.circuit import Circuit, image
from kb.ground.problem import Conditional, Constraint, Independent, Problem, literals_of
from reasoner.boolean.modules import merge_modules
from reasoner.independence.factorising import renamed
from reasoner.independence.model import conjunction
from reasoner.independence.product import module_interval
from reasoner.linear.frechet import Box, Rewriting, narrowed, signed
from reasoner.linear.theory import pose
from reasoner.workspace import Workspace

Blocks = tuple[tuple[int, ...], ...]
Boxes = dict[int, Box]  # an atom's interval under each condition of its family


def multiplied_out(problem: Problem, workspace: Workspace) -> Rewriting:
    """Each module is one atom, and the private atoms that nothing reads are gone."""
    circuit, statements = Circuit(problem.nodes), problem.constraints
    by_blocks: dict[Blocks, dict[int, int]] = defaultdict(dict)  # the statement for each condition
    for index, statement in enumerate(statements):
        if isinstance(statement, Independent):
            by_blocks[tuple(sorted(statement.blocks))][statement.given] = index
    families = list(by_blocks.items())
    private, family, owned = _private_atoms(problem, families, workspace)
    gone = {index for own in owned.values() for index in own}
    others = [at for at, each in enumerate(statements) if at not in gone and not isinstance(each, Independent)]
    shared = [[block for block in blocks if abs(block[0]) not in private] for blocks, _ in families]
    roots = [problem.target, given := circuit.all_of([problem.condition, *problem.evidence])]
    roots += [literal for at in others for literal in literals_of(statements[at])]
    roots += [literal for blocks in shared for block in blocks for literal in block]
    roots += [condition for _, conditions in families for condition in conditions]

    def conjoin(literals: list[int]) -> Boxes:
        conditions = private[abs(literals[0])]
        return {at: conjunction([signed(private[abs(each)][at], each) for each in literals]) for at in conditions}

    def solve(gate: int) -> Boxes | None:
        atoms, found = circuit.atoms([gate]), {}
        for at in private[atoms[0]]:
            if not (box := module_interval(circuit, gate, {x: private[x][at] for x in atoms}, workspace, None)):
                return None
            found[at] = box
        return found

    behind = merge_modules(circuit, roots, private, family, conjoin, solve)
    new, images = Circuit(), dict[int, int]()
    circuit.copy_into(new, roots, images)
    rewritten: list[tuple[Constraint, Collection[int]]] = [(statements[at], [at]) for at in others]
    for atom in sorted(images.keys() & private.keys()):
        old = behind.get(atom, [atom])
        shared[family[old[0]]].append((atom,))
        origins = [index for each in old for index in owned[each]] + [*families[family[old[0]]][1].values()]
        rewritten += [(Conditional(atom, condition, *box), origins) for condition, box in private[atom].items()]
    for blocks, (_, conditions) in zip(shared, families, strict=True):
        rewritten += [(Independent(tuple(blocks), given), [at]) for given, at in conditions.items() if len(blocks) > 1]
    constraints = tuple([renamed(each, lambda literal: image(literal, images)) for each, _ in rewritten])
    smaller = Problem(new.freeze(), constraints, (), image(problem.target, images), image(given, images))
    return Rewriting(smaller, [origins for _, origins in rewritten])


def _private_atoms(
    problem: Problem, families: list[tuple[Blocks, dict[int, int]]], workspace: Workspace
) -> tuple[dict[int, Boxes], dict[int, int], dict[int, list[int]]]:
    """For each, its intervals, its family, and the statements that give them."""
    circuit = Circuit(problem.nodes)
    listed = Counter(abs(member) for blocks, _ in families for block in blocks for member in block)
    entangled = [node for node in listed if circuit.nodes[node] is not None or listed[node] > 1]
    tied = set(circuit.atoms([*entangled, *(given for _, conditions in families for given in conditions)]))
    private: dict[int, Boxes] = {}
    family, owned = {}, defaultdict(list)
    for number, (blocks, conditions) in enumerate(families):
        if len(conditions) == 1 or pose(problem, workspace).theory.exclusive(list(conditions), workspace):
            for atom in (abs(block[0]) for block in blocks if len(block) == 1):
                if circuit.nodes[atom] is None and atom not in tied:
                    private[atom], family[atom] = dict.fromkeys(conditions, (0, 1)), number
    for index, statement in enumerate(problem.constraints):
        if isinstance(statement, Conditional) and statement.given in (boxes := private.get(abs(statement.then), {})):
            boxes[statement.given] = narrowed(boxes[statement.given], statement)
            owned[abs(statement.then)].append(index)
    private = {atom: boxes for atom, boxes in private.items() if all(low <= high for low, high in boxes.values())}
    return private, family, {atom: owned[atom] for atom in private}
