"""Checking the weights and masses that guards supply, as soon as they are known."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from kb.analysis.patterns import PatternIndex
from kb.analysis.program import Program
from kb.analysis.templates import Selector, Template
from kb.datalog.bodies import Derivation, needed_by
from kb.datalog.facts import public
from kb.graphs import reachable
from kb.grounding.snapshot import Snapshot
from kb.language.parser import check_weights
from kb.language.syntax import (
    Atom,
    Binding,
    Chance,
    Clause,
    Evidence,
    Group,
    Var,
    atoms,
    operands,
    variables,
    wildcards,
)

FEW_FACTS = 100  # with more, checking everything is as quick as tracing each


def check_guarded_weights(state: Snapshot, changed: Sequence[Clause] | None) -> None:
    """Check just the instances that the clauses which `changed` can reach, or else all."""
    program, grounder = state.program, state.grounder()
    facts = [clause.statement for clause in changed or () if type(clause.statement) is Atom]
    if changed is None or len(facts) > FEW_FACTS:
        suspects: list[tuple[Template, Binding]] = [(probe, {}) for probe in program.derived(_probes)]
    else:
        clauses = set(map(id, changed))
        newest = takewhile(lambda template: id(template.clause) in clauses, reversed(program.supplied))
        suspects = [(probe, {}) for template in newest if (probe := _probe(template, program))]
        suspects += _reached(program, facts) if facts and program.supplied else ()
    for probe, binding in suspects:
        statement = probe.statement
        for row in dict.fromkeys(grounder.instances.rows(probe, binding)):
            if type(statement) is Group:
                grounder.instances.statement(probe, row)
            elif type(statement) is Chance:
                grounder.dependencies.heads(probe, row)
            else:
                values = dict(zip(probe.variables, row, strict=True))
                lower, upper = (values.get(end, end) for end in (statement.lower, statement.upper))
                check_weights(lower, upper, probe.clause.place)
    for formula, clause in _evidence(state, changed):  # a faulty comprehension would spoil every later query
        for conjunct in operands(formula, ","):
            if conjunct in state.observations.indirect:
                grounder.instances.spelt_out(conjunct, clause.place)


def _evidence(state: Snapshot, changed: Sequence[Clause] | None) -> Iterator[tuple[Any, Clause]]:
    clauses = state.observations.clauses.values() if changed is None else changed
    return ((clause.statement.formula, clause) for clause in clauses if type(clause.statement) is Evidence)


def _probes(program: Program) -> list[Template]:
    return [probe for template in program.supplied if (probe := _probe(template, program))]


def _probe(template: Template, program: Program) -> Template | None:
    """A template with only the variables that bear on the weights, if facts alone give these."""
    statement = template.statement
    if type(statement) is Group:
        return template
    if type(statement) is Chance:
        bearing = variables(*[head[1:] for head in statement.heads])
    else:
        bearing = variables(statement.lower, statement.upper)
    own, selectors = tuple([variable for variable in template.variables if variable in bearing]), []
    for _, guard in template.selectors:
        body = guard.body if guard and own else ()
        bound = program.datalog.bound_by(body)
        if not bound.issuperset([*own, *needed_by(body, wildcards(template.clause.statement))]):
            return None
        head = tuple([variable for variable in variables(body) if variable in bound])
        selectors.append(Selector({}, Derivation(head, body, template.clause.place) if body else None))
    if any(selector.ranged for member in template.members for selector in member.selectors):
        return None
    return Template(template.clause, statement, own, selectors, template.members)


def _reached(program: Program, facts: list[Atom]) -> Iterator[tuple[Template, Binding]]:
    """The probes that these facts can change, with the values that the facts fix."""
    rules, probes = program.derived(_indexes)

    def derived(pattern: Atom) -> Iterator[Atom]:
        for head, binding in rules.matching(pattern):
            yield Atom(head.name, tuple([binding.get(arg) if type(arg) is Var else arg for arg in head.args]))

    for pattern in reachable(facts, derived):
        for (probe, shared), binding in probes.matching(pattern):
            yield probe, {variable: value for variable, value in binding.items() if variable in shared}


def _indexes(program: Program) -> tuple[PatternIndex[Atom], PatternIndex[tuple[Template, set[Var]]]]:
    """By the atoms in their bodies: the heads of the rules that probes rest on, and the probes."""
    rules, probes = PatternIndex[Atom](), PatternIndex[tuple[Template, set[Var]]]()
    guards = []
    for probe in program.derived(_probes):
        shared = set(variables(probe.variables, *[guard.head for _, guard in probe.selectors if guard]))
        for template in (probe, *probe.members):
            for atom in atoms(tuple(guard.body for _, guard in template.selectors if guard)):
                probes.add(atom, (probe, shared if template is probe else set(probe.variables)))
                guards.append(atom.predicate)

    def below(predicate: Any) -> list[Any]:
        return [atom.predicate for rule in program.datalog.get(predicate, ()) for atom in atoms(rule.body)]

    for predicate in reachable(guards, below):
        for rule in program.datalog.get(predicate, ()):
            for atom in atoms(rule.body):
                rules.add(Atom(public(atom.predicate)[0], atom.args), Atom(public(predicate)[0], rule.head))
    return rules, probes
