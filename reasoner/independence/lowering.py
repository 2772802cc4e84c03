"""A Problem's choices as atoms and gates, for the modes that do not treat them as independent variables."""

from __future__ import annotations

from typing import NamedTuple

from kb.ground.circuit import TRUE, Circuit, image
from kb.ground.problem import Conditional, Independent, Mechanism, Problem, literals_of
from reasoner.independence.factorising import renamed
from reasoner.independence.model import flatten


class Lowered(NamedTuple):
    """`problem` says nothing of the new atoms, which are the heads of the `choices`. `images` are of the old nodes."""

    problem: Problem
    choices: list[Mechanism]
    images: dict[int, int]

    @property
    def flat(self) -> Problem:
        """With the same answer as before."""
        return self.problem._replace(mechanisms=tuple(self.choices))


def without_mechanisms(problem: Problem) -> Lowered:
    asked = [problem.target, problem.condition, *problem.evidence]
    stated = [literal for statement in problem.constraints for literal in literals_of(statement)]
    circuit, choices, images = flatten(problem.nodes, problem.mechanisms, [*stated, *asked])
    target, condition, *evidence = [image(literal, images) for literal in asked]
    statements = tuple([renamed(each, lambda literal: image(literal, images)) for each in problem.constraints])
    lowered = Problem(circuit.freeze(), statements, tuple(evidence), target, condition)
    return Lowered(lowered, [choice for choice in choices if isinstance(choice, Mechanism)], images)


def relaxations(problem: Problem) -> list[Problem]:
    """Problems without mechanisms that allow all that this one does, and more. The first is the tighter.

    In it the choices join an outright `independent` statement, if there is one, so only unlisted atoms may depend on
    them. In the last nothing is independent.
    """
    lowered, choices, _ = without_mechanisms(problem)
    circuit, stated = Circuit(lowered.nodes), [each for each in lowered.constraints if type(each) is not Independent]
    for heads, _, ((_, lower, upper),) in choices:
        outcomes = zip([*heads, -circuit.any_of(heads)][: len(heads) + (len(heads) > 1)], lower, upper, strict=False)
        stated += [Conditional(outcome, TRUE, least, most) for outcome, least, most in outcomes]
        stated += [Conditional(each, TRUE, 1, 1) for each in circuit.exactly_one(heads)[1:-1]]
    linear = lowered._replace(nodes=circuit.freeze(), constraints=tuple(stated))
    blocks = next((x.blocks for x in lowered.constraints if isinstance(x, Independent) and x.given == TRUE), ())
    together = Independent((*blocks, *[choice.heads for choice in choices]), TRUE)
    return [linear._replace(constraints=(*stated, together)), linear] if blocks else [linear]
