"""A model in product form: independent random variables, each with a credal set, and a circuit that reads them.

A row of a network, a basic event and a block are one thing here. Any probability is linear in each
one's distribution, so its extremes, and those of a ratio, lie at vertices of the credal sets.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from kb.ground.circuit import FALSE, TRUE, Circuit, Nodes, image
from kb.ground.problem import Choice, Choices, Mechanism, Problem, literals_of
from kb.numbers import Number
from reasoner.independence.credal import CredalSet
from reasoner.linear.frechet import Box


class Block(NamedTuple):
    """Atoms with one joint distribution. Head k holds in a state if its pattern has bit k.

    Where most patterns can occur, none is listed, and each state is its own pattern. If only each atom's own
    probability is stated, `at_ends` takes 1, -1 or 0 for each, and holds it at its lower end, its upper, or neither.
    """

    heads: tuple[int, ...]
    credal: CredalSet
    listed: tuple[int, ...] = ()
    at_ends: Callable[[Sequence[int]], CredalSet] | None = None
    parents: tuple[int, ...] = ()


Variable = Mechanism | Block


class Model(NamedTuple):
    """P(target | evidence). Each atom is a head of one variable, and variables come after those that they rest on."""

    nodes: Nodes
    variables: tuple[Variable, ...]
    target: int
    evidence: tuple[int, ...]

    def pruned(self) -> Model:
        """Without the variables that neither the target nor the evidence rests on."""
        circuit, kept = Circuit(self.nodes), []
        needed = set(circuit.cone([self.target, *self.evidence]))
        for variable in reversed(self.variables):
            if not needed.isdisjoint(variable.heads):
                needed.update(circuit.cone(variable.parents, needed))
                kept.append(variable)
        return self._replace(variables=tuple(kept[::-1]))

    def flattened(self) -> Model:
        if all(map(is_plain, self.variables)):
            return self
        circuit, variables, images = flatten(self.nodes, self.variables, [self.target, *self.evidence])
        evidence = tuple([image(literal, images) for literal in self.evidence])
        return Model(circuit.freeze(), tuple(variables), image(self.target, images), evidence)


def model_of(problem: Problem, *variables: Variable) -> Model:
    """Its statements are left out: the `variables` stand for its uncertain atoms."""
    evidence = tuple([literal for literal in (problem.condition, *problem.evidence) if literal != TRUE])
    return Model(problem.nodes, (*variables, *problem.mechanisms), problem.target, evidence)


def uncertain_atoms(problem: Problem) -> list[int]:
    """The atoms in use that are no heads."""
    read = [problem.target, problem.condition, *problem.evidence]
    read += [literal for statement in problem.constraints for literal in literals_of(statement)]
    read += [parent for mechanism in problem.mechanisms for parent in mechanism.parents]
    heads = {head for mechanism in problem.mechanisms for head in mechanism.heads}
    return [node for node in Circuit(problem.nodes).cone(read, heads) if problem.nodes[node] is None]


def coin(atom: int, lower: Number, upper: Number) -> Mechanism:
    """An atom that holds by chance, with a probability in this interval."""
    return Mechanism((atom,), (), Choices([Choice((), (lower, 1 - upper), (upper, 1 - lower))]))


def patterns_of(variable: Variable) -> Sequence[int]:
    """For a block or a coin, the heads that hold in each state, as bits."""
    return variable.listed or range(variable.credal.states) if isinstance(variable, Block) else (1, 0)


def interval_of(variable: Variable) -> Box | None:
    """If the variable is a coin."""
    if isinstance(variable, Mechanism) and len(variable.heads) == 1 and is_plain(variable):
        return variable.choices[0].lower[0], variable.choices[0].upper[0]
    return None


def coins_of(variables: Iterable[Variable]) -> dict[int, Box]:
    return {variable.heads[0]: box for variable in variables if (box := interval_of(variable))}


def conjunction(boxes: list[Box]) -> Box:
    """Of independent events."""
    lowers, uppers = zip(*boxes, strict=True)
    lower = math.prod(lowers)
    return lower, lower if lowers == uppers else math.prod(uppers)


def is_plain(variable: Variable) -> bool:
    """Whether it is a block, or a single choice with no body."""
    return isinstance(variable, Block) or (not variable.parents and len(variable.choices) == 1)


def trends(circuit: Circuit, target: int, fixed: Iterable[int]) -> dict[int, int]:
    """1 for each node that can only help the target to hold, and -1 for each that can only hinder it.

    Nodes that the `fixed` literals rest on have neither.
    """
    signs = {target} | {side * node for node in circuit.cone(fixed) for side in (1, -1)}
    for node in reversed(circuit.cone([target])):
        for side in (1, -1):
            signs.update([side * literal for literal in circuit.nodes[node] or ()] if side * node in signs else ())
    return {abs(literal): 1 if literal > 0 else -1 for literal in signs if -literal not in signs}


def flatten(
    nodes: Nodes, variables: Sequence[Variable], roots: Iterable[int]
) -> tuple[Circuit, list[Variable], dict[int, int]]:
    """Make each choice a variable of its own, and each head a gate over them. Also gives the image of each node."""
    old, new, images, plain = Circuit(nodes), Circuit(), dict[int, int](), list[Variable]()
    for variable in variables:
        if isinstance(variable, Block):
            plain.append(variable._replace(heads=tuple(old.copy_into(new, variable.heads, images))))
            continue
        parents, causes = [0, *old.copy_into(new, variable.parents, images)], [[FALSE] for _ in variable.heads]
        for choice in variable.choices:
            body = [parents[at] if at > 0 else -parents[-at] for at in choice.body]
            picked = tuple([new.atom() for _ in variable.heads])
            alone = variable.choices if is_plain(variable) else Choices([choice._replace(body=())])
            plain.append(Mechanism(picked, (), alone))
            for ways, atom, most in zip(causes, picked, choice.upper, strict=False):
                ways.append(new.both(atom, *body) if most else FALSE)
        images.update(zip(variable.heads, map(new.any_of, causes), strict=True))
    old.copy_into(new, list(roots), images)
    return new, plain, images
