"""How the rest of a Problem sees some independent variables.

Two of their joint states are in one class if every formula that is read becomes the same function of the other atoms.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from kb.deadline import Deadline, OutOfRoom
from kb.ground.circuit import FALSE, TRUE, Circuit, image
from kb.ground.problem import Problem, literals_of
from reasoner.independence.compiled.bdd import FALSE_EDGE, TRUE_EDGE
from reasoner.independence.compiled.diagram import Levelled, attempts
from reasoner.independence.compiled.portfolio import coding_of, compiled_from, implicit, table_for
from reasoner.independence.factorising import renamed
from reasoner.independence.model import Variable, trends

MOST_CLASSES = 512


class Classes:
    """`rest` is the Problem with one of `atoms` for each class, though it does not say that just one holds.

    `compiled` has a payoff for each class, and `used` the variable of each of its tables. `residuals` has, for each
    node that is read and rests on the variables, what it becomes in each class. The evidence allows the `live` ones.
    """

    def __init__(self, rest: Problem, variables: Sequence[Variable], deadline: Deadline) -> None:
        circuit = Circuit(rest.nodes)
        fixed = [rest.condition, *rest.evidence, *[at for each in rest.constraints for at in literals_of(each)]]
        heads = {head for variable in variables for head in variable.heads}
        reading = circuit.resting_on(heads, cone := circuit.cone([rest.target, *fixed]))
        roots = sorted(reading.intersection(map(abs, [rest.target, *fixed])))
        others = [node for node in circuit.atoms(roots) if node not in heads]
        # One diagram serves all the roots: below the variables, an atom selects each.
        selectors = [circuit.atom() for _ in (*roots, TRUE)]
        union = circuit.any_of(map(circuit.both, selectors, (*roots, TRUE)))
        codings = list(map(coding_of, variables))
        tables = list(map(table_for, variables, codings))
        tries = attempts(circuit, union, codings, implicit(tables), selectors + others, deadline)
        if (found := next(filter(None, tries), None)) is None or len(found.ends) > MOST_CLASSES:
            raise OutOfRoom
        self.compiled = compiled_from(found, codings, tables, trends(circuit, rest.target, fixed))

        new, self.used = Circuit(), found.used
        images = {node: new.atom() for node in cone if circuit.nodes[node] is None and node not in heads}
        self.atoms = [new.atom() for _ in found.ends]
        residuals = _residuals(found, len(roots), new, [images[atom] for atom in others])
        self.residuals = dict(zip(roots, residuals, strict=True))
        for root, by_class in self.residuals.items():
            images[root] = new.any_of(map(new.both, self.atoms, by_class))
        target, condition, *evidence = circuit.copy_into(new, [rest.target, *fixed], images)[: 2 + len(rest.evidence)]
        statements = tuple([renamed(each, lambda literal: image(literal, images)) for each in rest.constraints])
        self.rest = Problem(new.freeze(), statements, tuple(evidence), target, condition)
        seen = [each for each in (rest.condition, *rest.evidence) if abs(each) in reading]
        self.live = [
            at
            for at in range(len(self.atoms))
            if all(self.residuals[abs(each)][at] != (FALSE if each > 0 else TRUE) for each in seen)
        ]


def _residuals(found: Levelled, roots: int, circuit: Circuit, atoms: Sequence[int]) -> Iterator[list[int]]:
    """For each root, the formula over `atoms` that it becomes in each class."""
    diagram, first = found.diagram, found.cut + roots + 1
    below = np.flatnonzero(diagram.level >= first)
    literals = {TRUE_EDGE: TRUE, FALSE_EDGE: FALSE}
    for edge in below[np.argsort(-diagram.level[below])].tolist():
        if edge not in literals:
            atom, low, high = atoms[diagram.level[edge] - first], diagram.low[edge], diagram.high[edge]
            literals[edge] = circuit.any_of([circuit.both(atom, literals[high]), circuit.both(-atom, literals[low])])
    for selected in range(roots):
        edges = np.array(found.ends)
        for selector in range(roots + 1):
            edges = diagram.cofactors(edges, found.cut + selector)[selector == selected]
        yield [literals[edge] for edge in edges.tolist()]
