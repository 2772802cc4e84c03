"""Multiplying out the independent atoms that the rest of a problem sees only through one formula.

A family is the `independent` statements that list the same formulas under conditions that exclude one
another. A member is private if it is an atom whose only weights are its own, under those conditions.
A module is a formula of private atoms that occur nowhere else: a branch of a fault tree, or the observed
symptoms of a disease. It can be replaced by one atom with the interval that the formula can take.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce
from operator import or_

from kb.ground.circuit import TRUE, Circuit, image
from kb.ground.problem import Conditional, Constraint, Independent, OneOf, Problem, literals_of
from reasoner.independence.diagram import Diagrams
from reasoner.independence.product import Product
from reasoner.linear.frechet import Box, narrowed
from reasoner.linear.theory import pose
from reasoner.workspace import Workspace

Private = dict[int, dict[int, Box]]  # for each atom, its interval under each condition of its family


def private_atoms(problem: Problem, workspace: Workspace) -> Private:
    circuit, families = Circuit(problem.nodes), _families(problem)
    listed = Counter(abs(member) for members in families for member in members)
    entangled = [node for node in listed if circuit.nodes[node] is not None or listed[node] > 1]
    tied = set(circuit.atoms([*entangled, *(given for conditions in families.values() for given in conditions)]))
    private: Private = {}
    for members, conditions in families.items():
        if len(conditions) == 1 or pose(problem, workspace).theory.exclusive(conditions, workspace):
            atoms = [node for node in map(abs, members) if circuit.nodes[node] is None and node not in tied]
            private.update({atom: dict.fromkeys(conditions, (0, 1)) for atom in atoms})
    for statement in problem.constraints:
        if isinstance(statement, Conditional) and statement.given in (boxes := private.get(abs(statement.then), {})):
            boxes[statement.given] = narrowed(boxes[statement.given], statement)
    return {atom: boxes for atom, boxes in private.items() if all(lower <= upper for lower, upper in boxes.values())}


def _families(problem: Problem) -> dict[tuple[int, ...], list[int]]:
    families: dict[tuple[int, ...], dict[int, None]] = defaultdict(dict)
    for statement in problem.constraints:
        if isinstance(statement, Independent):
            families[tuple(sorted(statement.members))][statement.given] = None
    return {members: list(conditions) for members, conditions in families.items()}


def collapse(problem: Problem, workspace: Workspace) -> Problem:
    """A problem with the same bounds in which each module is one atom, and unused private atoms are gone."""
    circuit, private, families = Circuit(problem.nodes), private_atoms(problem, workspace), _families(problem)
    family_of = {abs(member): members for members in families for member in members if abs(member) in private}
    given = circuit.all_of([problem.condition, *problem.evidence])
    others = [each for each in problem.constraints if not isinstance(each, Independent) and not _owned(each, private)]
    roots = [problem.target, given, *(literal for each in others for literal in literals_of(each))]
    roots += [
        at for members, conditions in families.items() for at in (*members, *conditions) if abs(at) not in private
    ]
    new, images, members_of = Circuit(), dict[int, int](), defaultdict(list)
    intervals: list[tuple[int, int, Box]] = []
    rewired = circuit.fork()
    for gate, inputs in _modules(circuit, roots, family_of):
        module = inputs[0] if gate is None else circuit.all_of(inputs)
        diagrams = Diagrams(circuit, [module, TRUE], workspace.deadline)
        product, stand_in = Product(diagrams, module, TRUE, workspace.deadline), diagrams.of(module)
        if abs(stand_in) != TRUE:
            stand_in, family = new.atom(), family_of[diagrams.atoms[0]]
            members_of[family].append(stand_in)
            for condition in families[family]:
                box = product.extremes({atom: private[atom][condition] for atom in diagrams.atoms})
                intervals.append((stand_in, condition, box or (0, 1)))
        if gate is None:
            images[module] = stand_in
        else:  # the first input now stands for them all
            images[abs(inputs[0])] = stand_in if inputs[0] > 0 else -stand_in
            rewired.nodes[gate] = tuple(set(circuit.nodes[gate] or ()).difference(inputs[1:]))
    rewired.copy_into(new, roots, images)
    statements = [_renamed(statement, images) for statement in others]
    statements += [Conditional(atom, image(condition, images), *box) for atom, condition, box in intervals]
    for family, conditions in families.items():
        members = (*members_of[family], *(image(member, images) for member in family if abs(member) not in private))
        statements += [Independent(tuple(zip(members)), image(at, images)) for at in conditions if len(members) > 1]
    return Problem(new.freeze(), tuple(statements), (), image(problem.target, images), image(given, images))


def _owned(statement: Constraint, private: Private) -> bool:
    return isinstance(statement, Conditional) and statement.given in private.get(abs(statement.then), ())


def _modules(
    circuit: Circuit, roots: list[int], family_of: Mapping[int, tuple[int, ...]]
) -> Iterator[tuple[int | None, list[int]]]:
    """The largest modules: a gate with those of its inputs that form one, or None with a node that is one."""
    cone, nodes = circuit.cone(roots), circuit.nodes
    readers: dict[int, int] = defaultdict(int, dict.fromkeys(map(abs, roots), 1))  # bit masks; bit 0 is a root
    for node in cone:
        for literal in nodes[node] or ():
            readers[abs(literal)] |= 1 << node
    below: dict[int, int] = {}  # a node and all under it
    read_by: dict[int, int] = {}  # the readers of all under it
    family: dict[int, int | None] = {}  # the one family of all its atoms, if they are private
    for node in cone:
        inputs = [abs(literal) for literal in nodes[node] or ()]
        below[node] = reduce(or_, [below[each] for each in inputs], 1 << node)
        read_by[node] = reduce(or_, [read_by[each] | readers[each] for each in inputs], 0)
        kinds = {family[each] for each in inputs} if inputs else {id(family_of[node]) if node in family_of else None}
        family[node] = kinds.pop() if len(kinds) == 1 else None
    modular = {node for node in cone if family[node] and not read_by[node] & ~below[node]}
    covered = 0
    for node in reversed(cone):
        if covered >> node & 1:
            continue
        if node in modular:
            covered |= below[node]
            yield None, [node]
            continue
        own = defaultdict(list)
        for literal in nodes[node] or ():
            if abs(literal) in modular and readers[abs(literal)] == 1 << node:
                own[family[abs(literal)]].append(literal)
                covered |= below[abs(literal)]
        yield from ((node, inputs) for inputs in own.values())


def _renamed(statement: Constraint, images: dict[int, int]) -> Constraint:
    if isinstance(statement, Conditional):
        return statement._replace(then=image(statement.then, images), given=image(statement.given, images))
    members = tuple(image(member, images) for member in statement.members)
    if isinstance(statement, OneOf):
        return OneOf(members)
    assert not isinstance(statement, Independent)
    return replace(statement, members=members, given=image(statement.given, images))
