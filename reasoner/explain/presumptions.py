"""What `inherit` and `ds` presumed on the way to an answer."""

from __future__ import annotations

from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from kb.ground.circuit import Circuit
from kb.ground.problem import is_strict, literals_of
from kb.grounding.relevance import Grounded
from kb.language.printer import show
from kb.language.syntax import Group, Rule, variables
from reasoner.answer import Citation
from reasoner.boolean.bits import set_bits
from reasoner.linear.theory import pose
from reasoner.minimal import shrink
from reasoner.modes.ds.combination import Combination
from reasoner.modes.ds.sources import Reading
from reasoner.modes.inherit.lexicographic import Inheritance
from reasoner.workspace import Workspace

SMALL_FRAME = 16  # worlds


class Overridden(NamedTuple):
    statement: Citation
    by: list[Citation]
    tied: bool  # another best set keeps it


def cite(grounded: Grounded, index: int) -> Citation:
    """A ground statement, at the place of the statement that it is an instance of."""
    clause, statement = grounded.instances[index]
    citation = Citation.of(clause)
    if not variables(clause.statement) or type(statement) is Group:
        return citation
    if type(clause.statement) is Rule:
        head, body = statement.formula.parts
        statement = Rule(head, body)
    return citation._replace(text=f"{show(statement)}.")


def inheritance(grounded: Grounded, workspace: Workspace) -> tuple[list[Citation], list[Overridden]]:
    """The members of one best set, and the candidates that it leaves out."""
    problem = grounded.problem
    search = Inheritance(pose(problem, workspace), problem, workspace)
    chosen, overridden = search.best() or [], []
    for index in sorted(set(search.candidates) - set(chosen)):
        conflict = next(each for each in search.conflicts if set(each) - set(chosen) == {index})
        rivals = [other for other in conflict if other != index] or _objectors(grounded, index, workspace)
        tied = search.best(required=index) is not None
        overridden.append(Overridden(cite(grounded, index), [cite(grounded, other) for other in rivals], tied))
    return [cite(grounded, index) for index in chosen], overridden


def _objectors(grounded: Grounded, index: int, workspace: Workspace) -> list[int]:
    """The statements under which a candidate cannot be inherited even alone."""

    def object_to_it(others: list[int]) -> bool:
        problem = grounded.problem.keeping([index, *others])
        search = Inheritance(pose(problem, workspace), problem, workspace)
        return 0 in search.candidates and search.conflict([0]) is not None

    return shrink([other for other in range(len(grounded.instances)) if other != index], object_to_it)


def combination(grounded: Grounded, workspace: Workspace) -> tuple[list[Citation], list[tuple[Fraction, str]]]:
    """The statements that were combined and, for a small frame, the normalised result."""
    problem = grounded.problem
    reading = Reading(problem)
    used = {index for source in reading.sources for index in source.statements}
    used.update(index for index, statement in enumerate(problem.constraints) if is_strict(statement))
    sources = [cite(grounded, index) for index in sorted(used)]
    circuit = Circuit(problem.nodes)
    atoms = circuit.atoms([problem.target, *(each for at in used for each in literals_of(problem.constraints[at]))])
    atoms = [atom for atom in atoms if not {atom, -atom} & reading.observed]
    framed = {atom for frame in reading.frames for atom in frame}
    if len(framed) > SMALL_FRAME or len(set(atoms) - framed) > 6:
        return sources, []
    combined = Combination(reading, atoms, workspace.deadline)
    table, factors = combined.collect()
    masks = {show(grounded.names[atom]): table.mask(atom) for atom in atoms}

    def worlds(mask: int) -> tuple[str, ...]:
        true = ([name for name, holds in masks.items() if holds >> cell & 1] for cell in set_bits(mask))
        return tuple(sorted({" & ".join(names) or "none" for names in true}))

    if len(everything := worlds(table.allowed)) > SMALL_FRAME:
        return sources, []
    masses: dict[tuple[str, ...], int] = {}
    for mask, weight in reduce(combined.combine, factors):
        masses[worlds(mask)] = masses.get(worlds(mask), 0) + weight
    whole = sum(masses.values())
    ranked = sorted(masses.items(), key=lambda entry: -entry[1])
    return sources, [
        (Fraction(w, whole), "anything" if each == everything else f"{{{', '.join(each)}}}") for each, w in ranked
    ]
