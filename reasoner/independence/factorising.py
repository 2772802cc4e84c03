"""Splitting a Problem into independent blocks, each with the statements that are its own, and a rest.

The rest of the Problem sees a block only through its interface: the largest formulas over that block alone
that are read, or else its members. In a new circuit, an atom stands for each formula of an interface.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from kb.graphs import reachable
from kb.ground.circuit import TRUE, Circuit, image
from kb.ground.problem import Conditional, Constraint, Independent, Mass, OneOf, Problem, literals_of

UNLISTED = -1


class Part(NamedTuple):
    """One block. `formulas` are its interface in the `source` circuit, and `heads` their atoms in the new one."""

    heads: tuple[int, ...]
    formulas: tuple[int, ...]
    statements: Sequence[int]


class Factorisation(NamedTuple):
    """`rest` is the Problem in the new circuit, with the statements `others`. `unlisted` atoms are in no block."""

    source: Circuit
    parts: list[Part]
    rest: Problem
    others: list[int]
    unlisted: list[int]

    def alone(self, part: Part, statements: Sequence[Constraint]) -> Problem:
        """A block's statements in a small circuit of their own, with its interface as the evidence."""
        circuit, images, own = Circuit(), dict[int, int](), [statements[at] for at in part.statements]
        self.source.copy_into(circuit, [literal for each in own for literal in literals_of(each)], images)
        formulas = self.source.copy_into(circuit, part.formulas, images)
        constraints = [renamed(each, lambda literal: image(literal, images)) for each in own]
        return Problem(circuit.freeze(), tuple(constraints), tuple(formulas), TRUE, TRUE)


def factorise(problem: Problem, blocks: Sequence[Collection[int]], skipped: int | None = None) -> Factorisation | None:
    """`skipped` is the statement that names the blocks. None if they share atoms, or are read inside their members."""
    source, owner = Circuit(problem.nodes), dict[int, int]()
    for number, block in enumerate(blocks):
        if any(owner.setdefault(atom, number) != number for atom in _atoms(source, block)):
            return None
    asked = [problem.target, problem.condition, *problem.evidence]
    asked += [parent for mechanism in problem.mechanisms for parent in mechanism.parents]
    statements = _own_statements(problem, source, owner, asked, skipped)
    others = statements.pop(UNLISTED, [])
    roots = [*asked, *[literal for at in others for literal in literals_of(problem.constraints[at])]]
    pure = {abs(member): number for number, block in enumerate(blocks) for member in block if abs(member) != TRUE}
    cone = source.cone(roots, pure)
    if any(node in owner for node in cone):
        return None
    new, images, heads = _rebuilt(source, cone, roots, pure)

    def rename(literal: int) -> int:
        return image(literal, images)

    parts = [Part(tuple(heads[at].values()), tuple(heads[at]), statements[at]) for at in range(len(blocks))]
    mechanisms = [
        each._replace(
            heads=tuple([images.get(x) or new.atom() for x in each.heads]), parents=tuple(map(rename, each.parents))
        )
        for each in problem.mechanisms
    ]
    constraints = tuple([renamed(problem.constraints[at], rename) for at in others])
    evidence, chosen = tuple(map(rename, problem.evidence)), {x for each in problem.mechanisms for x in each.heads}
    rest = Problem(new.freeze(), constraints, evidence, rename(asked[0]), rename(asked[1]), tuple(mechanisms))
    unlisted = [images[node] for node in cone if source.nodes[node] is None and node not in chosen]
    return Factorisation(source, parts, rest, others, unlisted)


def renamed(statement: Constraint, rename: Callable[[int], int]) -> Constraint:
    match statement:
        case Conditional():
            return statement._replace(then=rename(statement.then), given=rename(statement.given))
        case OneOf():
            return OneOf(tuple(map(rename, statement.members)))
        case Independent():
            return Independent(
                tuple([tuple(map(rename, block)) for block in statement.blocks]), rename(statement.given)
            )
        case Mass():
            return replace(statement, members=tuple(map(rename, statement.members)), given=rename(statement.given))


def _atoms(circuit: Circuit, literals: Collection[int]) -> Collection[int]:
    nodes = {abs(literal) for literal in literals} - {TRUE}
    return nodes if all(circuit.nodes[node] is None for node in nodes) else circuit.atoms(nodes)


def _is_vacuous(statement: Constraint) -> bool:
    """For a statement on constants alone."""
    if not isinstance(statement, Conditional):
        return False
    return statement.given != TRUE or statement.lower <= (statement.then == TRUE) <= statement.upper


def _own_statements(
    problem: Problem, circuit: Circuit, owner: dict[int, int], asked: list[int], skipped: int | None
) -> dict[int, list[int]]:
    """By block. Statements that share an unlisted atom go together: to a block, if only that one touches them."""
    atoms = {at: _atoms(circuit, literals_of(each)) for at, each in enumerate(problem.constraints) if at != skipped}
    atoms = {at: own for at, own in atoms.items() if own or not _is_vacuous(problem.constraints[at])}
    holders, read = defaultdict(list), set(circuit.atoms(asked)) - owner.keys()
    for index, own in atoms.items():
        for atom in own:
            if atom not in owner:
                holders[atom].append(index)
    found, placed = defaultdict[int, list[int]](list), set[int]()
    for start in atoms:
        if start not in placed:
            group = reachable([start], lambda index: [at for atom in atoms[index] for at in holders.pop(atom, ())])
            placed.update(group)
            touched = {owner.get(x, UNLISTED) for at in group for x in atoms[at] if x in owner or x in read}
            is_own = len(touched) == 1 and not any(type(problem.constraints[at]) is Independent for at in group)
            found[touched.pop() if is_own else UNLISTED] += group
    return found


def _rebuilt(
    source: Circuit, cone: list[int], roots: list[int], pure: dict[int, int]
) -> tuple[Circuit, dict[int, int], dict[int, dict[int, int]]]:
    """The new circuit, the images of the nodes, and for each block the atom of each formula of its interface.

    `pure` starts with the block of each member, and gains the gates that read a single block.
    """
    nodes, members = source.nodes, dict(pure)
    read: dict[int, dict[int, None]] = defaultdict(dict)  # the members, by block
    for literal in (*roots, *[literal for node in cone for literal in nodes[node] or ()]):
        if abs(literal) in members:
            read[members[abs(literal)]][abs(literal)] = None
    largest: dict[int, dict[int, None]] = defaultdict(dict)
    joined: dict[int, dict[int, int]] = {}  # for a gate, the conjunction of its inputs from each block
    for node in cone:
        inputs = defaultdict(list)
        for literal in nodes[node] or ():
            inputs[pure.get(abs(literal), UNLISTED)].append(literal)
        if len(inputs) == 1 and UNLISTED not in inputs:
            (pure[node],) = inputs
        elif inputs:
            joined[node] = {
                at: source.gate(tuple(own)) if own[1:] else own[0]
                for at, own in inputs.items()
                if at != UNLISTED and len(read[at]) > 1
            }
            for block, literal in joined[node].items():
                largest[block][abs(literal)] = None
    for node in map(abs, roots):
        if node in pure:
            largest[pure[node]][node] = None
    new, reduced = Circuit(), {block for block in largest if len(largest[block]) < len(read[block]) > 1}
    heads: dict[int, dict[int, int]] = defaultdict(dict)
    heads.update(
        {
            at: {node: new.atom() for node in largest[at] if at in reduced} or {node: new.atom() for node in read[at]}
            for at in list(read)
        }
    )
    images = {node: atom for own in heads.values() for node, atom in own.items()}
    for node in cone:
        if pure.get(node) in reduced:
            continue
        if (old := nodes[node]) is None:
            images[node] = new.atom()
            continue
        kept = [literal for literal in old if pure.get(abs(literal)) not in reduced]
        kept += [literal for block, literal in joined.get(node, {}).items() if block in reduced]
        images[node] = new.all_of([image(literal, images) for literal in kept])
    return new, images, heads
