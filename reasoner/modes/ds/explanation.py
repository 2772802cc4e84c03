"""The statements that were combined and, for a small frame, the normalised masses."""

from fractions import Fraction
from functools import reduce

from kb.ground.circuit import Circuit
from kb.ground.problem import Problem, is_strict, literals_of
from kb.grounding.relevance import Grounded
from kb.language.printer import show
from reasoner.boolean.bits import set_bits
from reasoner.modes.ds.combination import Combination
from reasoner.modes.ds.sources import Reading
from reasoner.results.answer import Citation
from reasoner.results.explanation import Explanation, FocalMass
from reasoner.workspace import Workspace

SMALL_FRAME = 16  # worlds


def explain(found: Explanation, grounded: Grounded, needed: Problem, workspace: Workspace) -> None:
    problem = grounded.problem
    reading = Reading(problem)
    used = {index for source in reading.sources for index in source.statements}
    used.update(index for index, statement in enumerate(problem.constraints) if is_strict(statement))
    found.sources = [Citation.of_instance(*grounded.instances[index]) for index in sorted(used)]
    circuit = Circuit(problem.nodes)
    atoms = circuit.atoms([problem.target, *(each for at in used for each in literals_of(problem.constraints[at]))])
    atoms = [atom for atom in atoms if not {atom, -atom} & reading.observed]
    framed = {atom for frame in reading.frames for atom in frame}
    if len(framed) > SMALL_FRAME or len(set(atoms) - framed) > 6:
        return
    combined = Combination(reading, atoms, workspace.deadline)
    table, factors = combined.collect()
    masks = {show(grounded.names[atom]): table.mask(atom) for atom in atoms}

    def worlds(mask: int) -> tuple[str, ...]:
        true = ([name for name, holds in masks.items() if holds >> cell & 1] for cell in set_bits(mask))
        return tuple(sorted({" & ".join(names) or "none" for names in true}))

    if len(everything := worlds(table.allowed)) > SMALL_FRAME:
        return
    masses: dict[tuple[str, ...], int] = {}
    for mask, weight in reduce(combined.combine, factors):
        masses[worlds(mask)] = masses.get(worlds(mask), 0) + weight
    whole = sum(masses.values())
    ranked = sorted(masses.items(), key=lambda entry: -entry[1])
    found.masses = [
        FocalMass(Fraction(w, whole), "anything" if each == everything else f"{{{', '.join(each)}}}")
        for each, w in ranked
    ]
