"""The statements other than facts and evidence, checked and compiled."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

from kb.analysis.kinds import CRISP, DEFINED, Kinds, infer_kinds, recursion_groups
from kb.analysis.patterns import PatternIndex
from kb.analysis.templates import Template, guarded_template, selector
from kb.datalog.bodies import Derivation, alternatives, bound_by, check_safe, needed_by, wildcards
from kb.datalog.planning import Planner
from kb.errors import InputError
from kb.graphs import reachable
from kb.language.syntax import (
    BUILTINS,
    Atom,
    Block,
    Chance,
    Clause,
    Declaration,
    Formula,
    Group,
    Observation,
    Op,
    Predicate,
    Rule,
    Unfitted,
    Var,
    Weighted,
    atoms,
    conjunction,
    is_op,
    operands,
    subtrees,
    variables,
)

Result = TypeVar("Result")


class Program:
    """`with_facts` names the predicates that have facts. `kinds` are inferred unless given."""

    def __init__(self, clauses: Sequence[Clause], with_facts: Collection[Predicate], kinds: Kinds | None = None):
        self.clauses = clauses
        for clause in clauses:
            _check_supported(clause)
        self.kinds = infer_kinds(clauses) if kinds is None else kinds
        self.rules: dict[Predicate, list[Clause]] = {}
        self.derivations: dict[Predicate, list[Derivation]] = {}  # of crisp atoms, and of evidence
        self.constraints: list[Template] = []
        self.definitions: PatternIndex[Template] = PatternIndex()  # by head
        self.defining: list[Template] = []
        self.assumed_factless: set[Predicate] = set()
        self._derived: dict[Any, Any] = {}
        for clause in clauses:
            if type(clause.statement) is Rule:
                self.rules.setdefault(clause.statement.head.predicate, []).append(clause)
            elif type(clause.statement) is not Declaration:
                self.constraints.append(guarded_template(clause, self.kinds))
        strict = {predicate for predicate in self.rules if self.kinds[predicate] not in (CRISP, DEFINED)}
        closed = [clause for head, rules in self.rules.items() if head not in strict for clause in rules]
        for predicate, rules in self.rules.items():
            linear = None if predicate in strict or predicate in with_facts else _linearised(rules)
            if linear:
                self.assumed_factless.add(predicate)
            for clause in linear or rules:
                self._add_rule(clause)
        self.planner = Planner(self.derivations, recursion_groups(closed, self.kinds))

    def _add_rule(self, clause: Clause) -> None:
        head, place = clause.statement.head, clause.place
        kind, wild = self.kinds[head.predicate], wildcards(clause.statement)
        for body in alternatives(clause.statement.body, place, None if kind == CRISP else self._wholly_open):
            guard = tuple(literal for literal in body if self.kinds.crisp(literal))
            rest = tuple(literal for literal in body if not self.kinds.crisp(literal))
            if kind != DEFINED and not rest:
                bound = bound_by(guard, () if kind == CRISP else variables(head))
                check_safe([*variables(head), *needed_by(guard, wild)], bound, place)
                self.derivations.setdefault(head.predicate, []).append(Derivation(head.args, guard, place))
                continue
            unnamed = wild and wild.intersection(variables(*[node for node in subtrees(rest) if is_op(node, "not")]))
            own = tuple(variable for variable in variables(head, rest) if variable not in unnamed)
            selectors = [selector(clause, own, guard, wild)]
            if kind == DEFINED:
                self.defining.append(Template(clause, Rule(head, Op(",", rest)), own, selectors, wildcards=unnamed))
                self.definitions.add(head, self.defining[-1])
            else:
                conditional = Weighted(1, 1, Op("|", (head, conjunction(rest))))
                self.constraints.append(Template(clause, conditional, own, selectors, wildcards=unnamed))

    def _wholly_open(self, formula: Formula) -> bool:
        """Whether a formula has no crisp literal, and so nothing to give to a guard."""
        crisp_atom = any(atom.predicate not in self.kinds for atom in atoms(formula))
        return not crisp_atom and not any(is_op(node, *BUILTINS) for node in subtrees(formula))

    @cached_property
    def uses(self) -> PatternIndex[tuple[Template, Template | None]]:
        """Where each atom stands, with the member of a group if in one: in constraints, and in definitions they use."""
        index: PatternIndex[tuple[Template, Template | None]] = PatternIndex()
        constrained: set[Predicate] = set()
        for template in self.constraints:
            for atom, member in open_atoms(template):
                index.add(atom, (template, member))
                constrained.add(atom.predicate)
        by_head: dict[Predicate, list[Template]] = defaultdict(list)
        for template in self.defining:
            by_head[template.statement.head.predicate].append(template)

        def below(head: Predicate) -> list[Predicate]:
            return [atom.predicate for template in by_head[head] for atom in atoms(template.statement.body)]

        for head in reachable(constrained & by_head.keys(), below):
            for template in by_head[head]:
                for atom in atoms(template.statement.body):
                    index.add(atom, (template, None))
        return index

    @cached_property
    def rank(self) -> dict[Template, int]:
        return {template: rank for rank, template in enumerate(self.constraints)}

    @cached_property
    def predicates(self) -> set[Predicate]:
        """Every predicate that these statements name."""
        return {*self.kinds, *(atom.predicate for clause in self.clauses for atom in atoms(clause.statement))}

    @cached_property
    def reads_sorts(self) -> bool:
        """Whether grounding from an atom may have to run through the constants of a sort."""
        for template in self.constraints + self.defining:
            ranged = {variable for ranged, _ in template.selectors for variable in ranged}
            if ranged and not all(ranged.issubset(atom.args) for atom in atoms(template.statement)):
                return True
            if template.wildcards or any(ranged for member in template.members for ranged, _ in member.selectors):
                return True
        return False

    def derived(self, analysis: Callable[[Program], Result]) -> Result:
        """The result of an analysis of this program, computed once."""
        if analysis not in self._derived:
            self._derived[analysis] = analysis(self)
        return self._derived[analysis]


def _check_supported(clause: Clause) -> None:
    for node in subtrees(clause.statement):
        if type(node) is Unfitted:
            raise InputError("the weight `?` has no value yet", clause.place, "fill it in with `reasoner fit`")
        if type(node) in (Chance, Block, Observation) or is_op(node, "at_least"):
            raise InputError("this kind of statement is not supported", clause.place)


def open_atoms(template: Template) -> Iterator[tuple[Atom, Template | None]]:
    """The atoms of a constraint outside its guards, each with the member that holds it."""
    statement = template.statement
    yield from ((atom, None) for atom in atoms(statement.given if type(statement) is Group else statement.formula))
    yield from ((atom, member) for member in template.members for atom in atoms(member.statement.formula))


def _linearised(rules: list[Clause]) -> list[Clause] | None:
    """Replace `p(X, Z) :- p(X, Y), p(Y, Z)`, which is cubic, by one step along each other clause."""
    others = [clause for clause in rules if not _is_transitivity(clause.statement)]
    if len(others) == len(rules):
        return None
    head, start = rules[0].statement.head, Var("#from")
    if any(atom.predicate == head.predicate for clause in others for atom in atoms(clause.statement.body)):
        return None
    steps = []
    for clause in others:
        source, target = clause.statement.head.args
        body = Op(",", (Atom(head.name, (start, source)), clause.statement.body))
        steps.append(clause._replace(statement=Rule(Atom(head.name, (start, target)), body)))
    return others + steps


def _is_transitivity(rule: Rule) -> bool:
    body = operands(rule.body, ",")
    if len(rule.head.args) != 2 or len(body) != 2 or len(terms := variables(rule)) != 3:
        return False
    (first, last), middle = rule.head.args, terms[2]
    links = {Atom(rule.head.name, (first, middle)), Atom(rule.head.name, (middle, last))}
    return [first, last] == terms[:2] and set(body) == links
