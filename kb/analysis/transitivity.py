"""Rewriting `p(X, Z) :- p(X, Y), p(Y, Z)` as a linear recursion, which is quadratic where that is cubic."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from kb.datalog.facts import STEP
from kb.language.syntax import Atom, Chance, Clause, Op, Predicate, Rule, Var, atoms, operands, variables


def inlined(rules: Sequence[Clause]) -> list[Clause] | None:
    """One step along each other clause, if none of them recurs. Right only while there are no facts."""
    others = [clause for clause in rules if not is_transitivity(clause.statement)]
    head, start = rules[0].statement.head, Var("#from")
    if any(atom.predicate == head.predicate for clause in others for atom in atoms(clause.statement.body)):
        return None
    steps = []
    for clause in others:
        source, target = clause.statement.head.args
        body = Op(",", (Atom(head.name, (start, source)), clause.statement.body))
        steps.append(clause._replace(statement=Rule(Atom(head.name, (start, target)), body)))
    return others + steps


def by_steps(rules: Sequence[Clause]) -> list[Clause]:
    """The other clauses define a step predicate, whose closure this is, and both ways if a rule says so."""
    closing = next(clause for clause in rules if is_transitivity(clause.statement))
    name, (x, y, z) = closing.statement.head.name, map(Var, "XYZ")
    found = []
    for link in [(y, z), (z, y)] if any(_is_symmetry(clause.statement) for clause in rules) else [(y, z)]:
        step = Atom(STEP + name, link)
        found += [Rule(Atom(name, (y, z)), step), Rule(Atom(name, (x, z)), Op(",", (Atom(name, (x, y)), step)))]
    others = [each for each in rules if not is_transitivity(each.statement) and not _is_symmetry(each.statement)]
    return [
        *(each._replace(statement=Rule(_step(each.statement.head), each.statement.body)) for each in others),
        *(closing._replace(statement=rule) for rule in found),
    ]


def heading_steps(chance: Chance, closures: set[Predicate]) -> Chance:
    if not closures:
        return chance
    heads = [each._replace(atom=_step(each.atom)) if each.atom.predicate in closures else each for each in chance.heads]
    return replace(chance, heads=tuple(heads))


def is_transitivity(rule: Rule) -> bool:
    if len(rule.head.args) != 2 or len(body := operands(rule.body, ",")) != 2 or len(terms := variables(rule)) != 3:
        return False
    (first, last), middle = rule.head.args, terms[2]
    links = {Atom(rule.head.name, (first, middle)), Atom(rule.head.name, (middle, last))}
    return [first, last] == terms[:2] and set(body) == links


def _is_symmetry(rule: Rule) -> bool:
    return len(variables(rule.head)) == 2 and rule.body == Atom(rule.head.name, rule.head.args[::-1])


def _step(atom: Atom) -> Atom:
    return Atom(STEP + atom.name, atom.args)
