"""Checking the weights and masses that guards supply, as soon as they are known."""

from __future__ import annotations

from collections.abc import Sequence

from kb.analysis.program import Program
from kb.analysis.templates import Selector, Template
from kb.graphs import reachable
from kb.grounding.snapshot import Snapshot
from kb.language.parser import check_weights
from kb.language.syntax import Atom, Clause, Group, Predicate, Var, Weighted, atoms, variables


def check_guarded_weights(state: Snapshot, changed: Sequence[Clause] | None) -> None:
    """If only facts `changed`, check just the statements that those facts can reach."""
    suspects = state.program.derived(_suspects)
    if not suspects:
        return
    facts = {clause.statement.predicate for clause in changed or () if type(clause.statement) is Atom}
    instances = state.grounder().instances
    for template, inputs in suspects:
        if changed is not None and facts.isdisjoint(inputs):
            continue
        statement = template.statement
        if type(statement) is Group:
            for row in set(instances.rows(template, {})):
                instances.statement(template, row)
            continue
        weights = tuple(variables(statement.lower, statement.upper))
        guards = [Selector({}, guard) for _, guard in template.selectors]
        for row in set(instances.rows(Template(template.clause, statement, weights, guards), {})):
            lower, upper = (row[weights.index(w)] if w in weights else w for w in (statement.lower, statement.upper))
            check_weights(lower, upper, template.clause.place)


def _suspects(program: Program) -> list[tuple[Template, set[Predicate]]]:
    def below(predicate: Predicate) -> list[Predicate]:
        return [atom.predicate for rule in program.derivations.get(predicate, ()) for atom in atoms(rule.body)]

    return [
        (template, set(reachable((atom.predicate for atom in atoms(template.clause.statement)), below)))
        for template in program.constraints
        if _needs_check(template.statement)
    ]


def _needs_check(statement: Weighted | Group) -> bool:
    if isinstance(statement, Group):
        return statement.keyword == "mass"
    return Var in (type(statement.lower), type(statement.upper))
