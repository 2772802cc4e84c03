"""A Problem with the names that travel beside it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from kb.analysis.choices import GroundRule, Table
from kb.analysis.sorts import Strangers
from kb.datalog.facts import public
from kb.ground.circuit import Circuit
from kb.ground.problem import Problem
from kb.language.syntax import Atom, Clause, Formula


class Instance(NamedTuple):
    clause: Clause
    statement: Any


@dataclass(frozen=True)
class Grounded:
    """The sequences match the Problem's own."""

    problem: Problem
    names: dict[int, Atom]  # of the uncertain atoms
    instances: Sequence[Instance]
    evidence: Sequence[Formula]
    query: Formula  # less its written condition
    strangers: Strangers
    choices: Sequence[Sequence[GroundRule]] = ()  # of each mechanism; each has a `clause` and a ground `statement`
    tables: Sequence[Table] = ()
    literals: Mapping[Atom, int] = field(default_factory=dict)  # of all the atoms that grounding met

    def without_evidence(self) -> Grounded:
        return replace(self, problem=self.problem._replace(evidence=()), evidence=[])

    def keeping(self, indexes: Sequence[int]) -> Grounded:
        return replace(self, problem=self.problem.keeping(indexes), instances=[self.instances[at] for at in indexes])

    @cached_property
    def heads(self) -> dict[int, Atom]:
        """The atom that each head of a mechanism makes true. Other mechanisms and clauses may do so too."""
        return {
            node: Atom(public(atom.predicate)[0], atom.args)
            for mechanism, table in zip(self.problem.mechanisms, self.tables, strict=True)
            for node, atom in zip(mechanism.heads, table.heads, strict=True)
        }

    @cached_property
    def head_literals(self) -> dict[Atom, int]:
        """The literal of each of those atoms, where the Problem has all that it rests on."""
        nodes, whole = self.problem.nodes, {1, *self.names, *self.heads}
        found = {atom: self.literals[atom] for atom in self.heads.values() if atom in self.literals}
        for node in Circuit(nodes).cone(found.values()):
            if (inputs := nodes[node]) and whole.issuperset(map(abs, inputs)):
                whole.add(node)
        return {atom: literal for atom, literal in found.items() if abs(literal) in whole}
