"""Which conditionals may be inherited: every default, and each weighted one whose effects were not observed.

The effects of (b | a) are the atoms of b, the conclusions of conditionals whose condition has an effect,
and so on. They never include, or pass through, an atom of a or one that a settles under the strict
statements. So a base rate does not survive the sight of a symptom, while what is seen of a class leaves
its subclasses' conditionals standing.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from kb.graphs import reachable
from kb.ground.circuit import TRUE, Circuit
from kb.ground.problem import Conditional, Problem
from reasoner.linear.theory import Theory
from reasoner.modes.inherit.shortcuts import compatible
from reasoner.workspace import Workspace


def candidates(problem: Problem, theory: Theory, workspace: Workspace) -> tuple[list[int], dict[int, list[int]]]:
    """The candidates; and the other weighted conditionals, each with the observed atoms among its effects."""
    circuit = Circuit(problem.nodes)
    conditionals = {index: each for index, each in enumerate(problem.constraints) if isinstance(each, Conditional)}
    sides = {index: (circuit.atoms([each.then]), circuit.atoms([each.given])) for index, each in conditionals.items()}
    causes, consequences = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
    for conclusion, condition in sides.values():
        for atom in conclusion:
            causes[atom] += condition
    observed = set(circuit.atoms([problem.condition, *problem.evidence]))
    upstream = set(reachable(observed, causes.__getitem__))  # no other atom leads to the evidence
    for atom in upstream:
        for cause in causes[atom]:
            consequences[cause].append(atom)
    strict = [each.events for index in theory.strict for each in theory.lowered[index]]
    constrained = set(theory.circuit.atoms(event for events in strict for event in events))

    def effects(conclusion: Collection[int], barred: Collection[int]) -> list[int]:
        starts = upstream.intersection(conclusion).difference(barred)
        return reachable(starts, lambda atom: [each for each in consequences[atom] if each not in barred])

    def settled(condition: int, atoms: set[int]) -> set[int]:
        possible = compatible(theory, condition, [*atoms, *(-atom for atom in atoms)], workspace)
        return {atom for atom in atoms if atom not in possible or -atom not in possible}

    chosen, ruled_out = [], {}
    for index, conditional in conditionals.items():
        workspace.deadline.check()
        if conditional.usually:
            chosen.append(index)
        elif conditional.given != TRUE and not conditional.strict:
            conclusion, condition = sides[index]
            found = effects(conclusion, condition)
            if not observed.isdisjoint(found) and (doubtful := constrained.intersection(found)):
                found = effects(conclusion, settled(conditional.given, doubtful).union(condition))
            if seen := sorted(observed.intersection(found)):
                ruled_out[index] = seen
            else:
                chosen.append(index)
    return chosen, ruled_out
