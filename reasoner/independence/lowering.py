"""A Problem's choices as atoms and gates, for the modes that do not treat them as independent variables."""

from __future__ import annotations

from kb.ground.circuit import image
from kb.ground.problem import Mechanism, Problem, literals_of
from reasoner.independence.factorising import renamed
from reasoner.independence.model import flatten


def without_mechanisms(problem: Problem) -> tuple[Problem, list[Mechanism]]:
    """The Problem, in which nothing is said of the new atoms; and each choice, with those atoms as its heads."""
    asked = [problem.target, problem.condition, *problem.evidence]
    stated = [literal for statement in problem.constraints for literal in literals_of(statement)]
    circuit, choices, images = flatten(problem.nodes, problem.mechanisms, [*stated, *asked])
    target, condition, *evidence = [image(literal, images) for literal in asked]
    statements = tuple([renamed(each, lambda literal: image(literal, images)) for each in problem.constraints])
    lowered = Problem(circuit.freeze(), statements, tuple(evidence), target, condition)
    return lowered, [choice for choice in choices if isinstance(choice, Mechanism)]
