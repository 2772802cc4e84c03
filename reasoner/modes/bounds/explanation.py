"""Small distributions that attain the bounds."""

from collections import defaultdict
from fractions import Fraction

from kb.ground.circuit import image
from kb.ground.problem import Problem
from kb.grounding.relevance import Grounded
from kb.language.printer import show
from reasoner.linear.bounds import limit_system
from reasoner.linear.core import least
from reasoner.linear.theory import pose
from reasoner.results.explanation import Explanation, World
from reasoner.workspace import Workspace


def explain(found: Explanation, grounded: Grounded, needed: Problem, workspace: Workspace) -> None:
    for side in ("lower", "upper"):
        found.witnesses[side] = _attaining(grounded, needed, side, workspace)


def _attaining(grounded: Grounded, problem: Problem, side: str, workspace: Workspace) -> list[World]:
    """A distribution that satisfies the statements of `problem`, over their atoms and the query's."""
    theory, target, given, images = pose(problem, workspace)
    if theory.independent:
        return []
    circuit, system = theory.circuit, limit_system(theory, given, workspace)[0]
    witness = least(system, target if side == "lower" else -target, given, workspace).witness()
    shown = set(circuit.atoms([target, given, *(event for each in system.constraints for event in each.events)]))
    atoms = {show(atom): image(node, images) for node, atom in grounded.names.items() if node in images}
    masks = {name: witness.worlds(circuit, atom) for name, atom in sorted(atoms.items()) if atom in shown}
    marks = witness.worlds(circuit, given), witness.worlds(circuit, target)
    whole, merged = sum(witness.weights), defaultdict[tuple[tuple[str, ...], bool, bool], Fraction](Fraction)
    for world, weight in enumerate(witness.weights):
        true = tuple(name for name, mask in masks.items() if mask >> world & 1)
        merged[true, bool(marks[0] >> world & 1), bool(marks[1] >> world & 1)] += weight / whole
    return sorted((World(share, *world) for world, share in merged.items()), key=lambda each: -each.probability)
