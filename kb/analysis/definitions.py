"""Rules and chance rules, split at `;` into a crisp guard and an open rest.

A predicate that rests on a choice also gets Datalog clauses that leave out whatever is uncertain. They derive
each atom that is true in some world, so that a variable in such an atom need not run over a whole sort.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from kb.analysis.kinds import CRISP, DEFINED, Kinds
from kb.analysis.templates import Compiler, Position, Template, positions
from kb.datalog.bodies import Body, Derivation, alternatives, bound_by, check_safe, needed_by
from kb.datalog.rules import Rules, unbound_call
from kb.language.syntax import (
    ARITHMETIC,
    BUILTINS,
    TRUE,
    Atom,
    Chance,
    Clause,
    Formula,
    Head,
    Op,
    Rule,
    Weighted,
    atoms,
    conjunction,
    is_op,
    operands,
    subtrees,
    variables,
)


class Alternative:
    """One way for the body of a rule to hold."""

    def __init__(self, compiler: Compiler, statement: Rule | Chance, body: Body) -> None:
        self.compiler, self.statement, kinds = compiler, statement, compiler.kinds
        self.heads = statement.heads if isinstance(statement, Chance) else (Head(statement.head, 1, 1),)
        self.kind, self.chancy = kinds[self.heads[0].atom.predicate], kinds.is_chancy(self.heads[0].atom)
        self.guard = tuple([literal for literal in body if kinds.crisp(literal)])
        self.rest = tuple([literal for literal in body if literal not in self.guard])
        self.is_datalog = self.kind != DEFINED and not self.rest

    def derivations(self) -> Iterator[tuple[Atom, Derivation]]:
        place, wild = self.compiler.place, self.compiler.wild
        for atom, _, _, over in self.heads:
            if self.is_datalog:
                # The caller may bind what the body tests, and any variable of evidence.
                given = [v for v in variables(atom) if self.kind != CRISP or v in variables(self.guard)]
                check_safe([*variables(atom), *needed_by(self.guard, wild)], bound_by(self.guard, given), place)
                yield atom, Derivation(atom.args, self.guard, place)
            elif self.chancy:
                for more in alternatives(over, place):
                    body = (*self.guard, *more, *self._chancy_atoms)
                    bound = bound_by(body, variables(atom))
                    decidable = [literal for literal in body if bound.issuperset(needed_by([literal], wild))]
                    yield atom, Derivation(atom.args, tuple(decidable), place)

    def check_calls(self) -> None:
        """A call that has all its values can fail only by a fault in the callee, which is reported there."""
        bound = self.compiler.rules.bound_by(self.guard, variables(self.heads[0].atom))
        lacking = tuple([literal for literal in self.guard if not bound.issuperset(variables(literal))])
        self.compiler.rules.check(lacking, bound, (), self.compiler.place)

    @cached_property
    def template(self) -> Template:
        """For any variables that are given."""
        compiler, head, body = self.compiler, self.heads[0], Op(",", self.rest)
        statement: Any = Weighted(1, 1, Op("|", (head.atom, conjunction(self.rest))))
        found = variables(head.atom, body)
        if isinstance(self.statement, Chance):
            statement = replace(self.statement, body=body)
            local = set(variables(head.guard)) - set(variables(self.statement.body))
            present = set(variables(self.heads, self.guard, body)) - local
            found = [variable for variable in variables(self.statement) if variable in present]
        elif self.kind == DEFINED:
            statement = Rule(head.atom, body)
        own = tuple([variable for variable in found if variable not in compiler.unnamed])
        members = []
        if head.guard != TRUE:
            members.append(compiler.template(head._replace(guard=TRUE), head.atom, head[1:3], head.guard, own))
        selectors = [compiler.selector(own, self.guard)]
        return Template(compiler.clause, statement, own, selectors, members, compiler.is_implicit(body))

    @cached_property
    def from_head(self) -> Template:
        """For a ground head. The atoms that can be true give values to the variables that are left."""
        template, rules = self.template, self.compiler.rules
        if not template.selectors[0].ranged:
            return template
        recurs = any(self.compiler.kinds[atom.predicate] == DEFINED for atom in atoms(self.rest))
        computes = rules.demands(self.guard) or any(is_op(node, *ARITHMETIC) for node in subtrees(self.guard))
        called = not template.selectors[0].ranged.keys().isdisjoint(variables(self.heads))
        template = replace(template, counts_on=recurs and computes and called)
        if not self.chancy:
            return template
        given = [v for v in template.variables if all(v in head.atom.args for head in self.heads)]
        bound = rules.bound_by(self.guard, given)
        # An atom that can be true only for some values may be all that ends a count.
        ends = [atom for atom in self._chancy_atoms if template.counts_on and atom.predicate not in rules.recursive]
        wanted = [atom for atom in self._chancy_atoms if atom in ends or not bound.issuperset(variables(atom))]
        bound = rules.bound_by((*self.guard, *wanted), given)
        body = (*self.guard, *[atom for atom in wanted if rules.accepts(atom, bound)])
        return replace(template, selectors=[self.compiler.selector(template.variables, body, given)])

    def tested_positions(self, tested: Collection[Position]) -> Iterator[Position]:
        """Those of the heads whose variable the body only tests, computes with, or passes to a `tested` position."""
        held = [arg for atom in atoms(self.rest) for at, arg in positions(atom) if at not in tested]
        overs = [literal for body in alternatives(self.heads[0].guard, None) for literal in body]
        loose = set(variables(self.guard, self.rest)) - self.compiler.rules.bound_by((*self.guard, *overs), held)
        return (position for head in self.heads for position, arg in positions(head.atom) if arg in loose)

    def check_ranges(self, tested: Collection[Position]) -> None:
        ranged = self.from_head.selectors[0].ranged
        held = {arg for atom in atoms(self.rest) for at, arg in positions(atom) if at not in tested}
        for atom in atoms(self.rest):
            for position, arg in positions(atom):
                if position in tested and arg in ranged and arg not in held:
                    raise unbound_call(atom, arg, self.compiler.place)

    @property
    def _chancy_atoms(self) -> list[Any]:
        return [literal for literal in self.rest if self.compiler.kinds.is_chancy(literal)]


def split(clause: Clause, statement: Rule | Chance, kinds: Kinds, rules: Rules) -> list[Alternative]:
    def wholly_open(formula: Formula) -> bool:
        """Whether it has nothing to give to a guard, nor a variable that tells choices apart."""
        for node in subtrees(formula, guards=False):
            if (type(node) is Atom and kinds.crisp(node)) or is_op(node, *BUILTINS):
                return False
        if not isinstance(statement, Chance) and not any(map(kinds.is_chancy, atoms(formula))):
            return True
        heads = statement.heads if isinstance(statement, Chance) else statement.head
        guard = [part for part in operands(statement.body, ",") if type(part) is Atom and kinds.crisp(part)]
        return set(variables(heads, *guard)).issuperset(variables(formula))

    compiler = Compiler(clause, kinds, rules)
    crisp = isinstance(statement, Rule) and kinds.crisp(statement.head)
    bodies = alternatives(statement.body, clause.place, None if crisp else wholly_open)
    return [Alternative(compiler, statement, body) for body in bodies]


def tested_positions(alternatives: Sequence[Alternative], tested: set[Position]) -> None:
    """Add to `tested` the arguments of chancy predicates that only a caller can supply, and check the callers."""
    open_ended = [each for each in alternatives if each.chancy and each.template.selectors[0].ranged]
    while fresh := {position for each in open_ended for position in each.tested_positions(tested)} - tested:
        tested |= fresh
    for each in open_ended if tested else ():
        each.check_ranges(tested)
