"""The statements other than facts and evidence, checked and compiled."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

from kb.analysis import prolog, transitivity
from kb.analysis.choices import GroundRule, Odds, Tables
from kb.analysis.definitions import Alternative, split, tested_positions
from kb.analysis.kinds import DEFINED, UNCERTAIN, Kinds, infer_kinds
from kb.analysis.outlines import Outline, outline
from kb.analysis.patterns import PatternIndex
from kb.analysis.templates import Compiler, Position, Template
from kb.datalog.bodies import Derivation, alternatives
from kb.datalog.facts import public
from kb.datalog.rules import Rules
from kb.errors import InputError, Place
from kb.graphs import reachable
from kb.language.syntax import (
    TRUE,
    Atom,
    Chance,
    Clause,
    Declaration,
    Group,
    Predicate,
    Rule,
    Var,
    Weighted,
    atoms,
    canonical,
    negated_wildcards,
    operands,
    variables,
)

Result = TypeVar("Result")
Use = tuple[Template, Template | None]  # with the member of a group


class Program:
    """`with_facts` names the predicates that have facts. `kinds` are inferred unless given."""

    def __init__(self, clauses: Sequence[Clause], with_facts: Collection[Predicate], kinds: Kinds | None = None):
        self.clauses = list(clauses)
        self.predicates: set[Predicate] = set()  # all that these statements name
        self.may_be_empty: set[Predicate] = set()  # those declared crisp or dynamic
        self.assumed_factless: set[Predicate] = set()  # a fact on one of these calls for compiling again
        self.rules: dict[Predicate, list[Clause]] = {}
        self.chance_rules: dict[Predicate, list[Clause]] = {}
        self.datalog = Rules()  # of crisp atoms, of evidence, and of the atoms that choices can make true
        self.constraints: list[Template] = []
        self.definitions: PatternIndex[Template] = PatternIndex()  # by head
        self.defining: list[Template] = []
        self.tables = Tables()
        self.chances: PatternIndex[Template] = PatternIndex()  # by head: the chance rules that are in no table
        self.odds: dict[Template, Odds] = {}  # of those `chances` whose weights are written out
        self.rank: dict[Template, int] = {}  # the written order of constraints and of `chances`
        self.tested: set[Position] = set()  # arguments that only a caller can supply
        self.reads_sorts = False  # whether grounding from an atom may have to run through the constants of a sort
        self.has_independence = False  # from choices or `independent`
        self.supplied: list[Template] = []  # those whose weights or masses come from guards
        self._used: set[Predicate] = set()  # in bodies and guards
        self._closures: set[Predicate] = set()
        self._derived: dict[Any, Any] = {}
        outlines = list(map(outline, clauses))
        self.unfitted = [clause for clause, each in zip(clauses, outlines, strict=True) if each.unfitted]
        self.kinds = infer_kinds(outlines, with_facts) if kinds is None else kinds
        self._add_library()
        self._compile(outlines, with_facts)

    def extend(self, clause: Clause, observed: Container[Predicate]) -> bool:
        """Add a clause in place, if that leaves the compiled form of all the others right. Otherwise change nothing.

        `observed` names the predicates of facts and evidence. After an exception the program must be replaced.
        """
        new = outline(clause)
        if new.unfitted or type(clause.statement) is Declaration or not self._leaves_rules_alone(new):
            return False
        if not self.kinds.extend(new, lambda predicate: predicate in self.predicates or predicate in observed):
            return False
        known = len(self.constraints)
        self._derived.clear()
        self._compile([new], ())
        self.clauses.append(clause)
        if "_written" in vars(self):
            self._written.setdefault(canonical(clause.statement), []).append(clause)
        if "uses" in vars(self) and all(self.kinds[each] == UNCERTAIN for each in new.subjects) and not new.defines:
            _index_uses(self.constraints[known:], self.uses)
        else:
            vars(self).pop("uses", None)
        return True

    def saying(self, statement: Any) -> list[Clause]:
        """The clauses that say this, whatever they call their variables."""
        return list(self._written.get(canonical(statement), ()))

    def derived(self, analysis: Callable[[Program], Result]) -> Result:
        """The result of an analysis of this program, computed once."""
        if analysis not in self._derived:
            self._derived[analysis] = analysis(self)
        return self._derived[analysis]

    def place_of(self, predicate: Predicate) -> Place | None:
        """That of its last rule."""
        return [*self.chance_rules.get(public(predicate), ()), *self.rules.get(public(predicate), ())][-1].place

    @cached_property
    def uses(self) -> PatternIndex[Use]:
        """Where each atom stands: in constraints, and in the definitions that they use."""
        index: PatternIndex[Use] = PatternIndex()
        _index_uses(self.constraints, index)
        by_head: dict[Predicate, list[Template]] = defaultdict(list)
        for template in self.defining:
            if type(template.statement) is Rule:
                by_head[template.statement.head.predicate].append(template)

        def below(head: Predicate) -> list[Predicate]:
            return [atom.predicate for each in by_head[head] for atom in atoms(each.statement.body, guards=False)]

        for head in reachable([head for head in by_head if head in index], below):
            for template in by_head[head]:
                for atom in atoms(template.statement.body, guards=False):
                    index.add(atom, (template, None))
        return index

    @cached_property
    def _written(self) -> dict[Any, list[Clause]]:
        found: dict[Any, list[Clause]] = {}
        for clause in self.clauses:
            found.setdefault(canonical(clause.statement), []).append(clause)
        return found

    def _leaves_rules_alone(self, new: Outline) -> bool:
        """Whether no recursion, stratum or mode of the other rules can change."""
        heads = [head for head in new.subjects if new.defines and self.kinds[head] != UNCERTAIN]
        if self._closures.isdisjoint(heads) and self._is_plain_definition(new):
            return True
        return not any(head in self._used or head in new.uses for head in heads)

    def _is_plain_definition(self, outline: Outline) -> bool:
        """Whether it is a ground rule that needs no guard."""
        statement, kinds = outline.clause.statement, self.kinds
        if not outline.defines or not outline.plain or not all(map(kinds.__contains__, outline.uses)):
            return False
        return statement.heads[0].guard is TRUE if type(statement) is Chance else kinds[outline.subjects[0]] == DEFINED

    def _add_library(self) -> None:
        self.assumed_factless |= self.kinds.library
        for predicate in self.kinds.library:
            head, body = prolog.TESTS[predicate].head, prolog.TESTS[predicate].body
            self.datalog[predicate] = [Derivation(head.args, each, None) for each in alternatives(body, None)]
        self.datalog.analyse(self.kinds.library)

    def _compile(self, outlines: Sequence[Outline], with_facts: Collection[Predicate]) -> None:
        for each in outlines:
            self._list(each)
        found = list(self._alternatives(outlines, with_facts))
        heads: dict[Predicate, None] = {}
        for head, derivation in (entry for alternative in found for entry in alternative.derivations()):
            self.datalog.setdefault(head.predicate, []).append(derivation)
            heads[head.predicate] = None
        order = {predicate: at for at, predicate in enumerate(self.datalog.analyse(heads))}
        clauses = [alternative for alternative in found if alternative.is_datalog]
        for alternative in sorted(clauses, key=lambda each: order[each.heads[0].atom.predicate]):  # callees first
            alternative.check_calls()
        for each in outlines:
            if type(each.clause.statement) in (Weighted, Group):
                plain = each.plain and type(each.clause.statement) is Weighted and each.clause.statement.guard is TRUE
                self._constrain(Template(each.clause, each.clause.statement) if plain else self.guarded(each.clause))
            if each.counts and not each.plain:
                Compiler(each.clause, self.kinds, self.datalog).check_comprehensions()
        for alternative in found:
            if not alternative.is_datalog:
                self._add_alternative(alternative)
        tested_positions(found, self.tested)

    def guarded(self, clause: Clause) -> Template:
        """The template of a weighted statement, a group or a query."""
        return Compiler(clause, self.kinds, self.datalog).guarded()

    def _list(self, outline: Outline) -> None:
        clause, statement = outline.clause, outline.clause.statement
        if clause.asserted:
            _check_ground(clause)
        self.predicates.update(outline.subjects, outline.uses)
        self._used.update(outline.uses)
        if type(statement) is Chance or (type(statement) is Group and statement.keyword == "independent"):
            self.has_independence = True
        if outline.defines:
            listing = self.rules if type(statement) is Rule else self.chance_rules
            for predicate in dict.fromkeys(outline.subjects):
                listing.setdefault(predicate, []).append(clause)
        elif type(statement) is Declaration:
            self.predicates.update(statement.predicates)
            self.may_be_empty.update(() if statement.kind in (UNCERTAIN, DEFINED) else statement.predicates)

    def _alternatives(self, outlines: Sequence[Outline], with_facts: Collection[Predicate]) -> Iterator[Alternative]:
        """Of the rules. Those that are plain and wholly open need none, and are added at once."""
        kinds, closures, stepped = self.kinds, dict[Predicate, None](), set[Predicate]()
        for clause, heads, _, plain, *_ in outlines:
            if not plain and type(clause.statement) is Rule and transitivity.is_transitivity(clause.statement):
                closures.update({} if kinds[heads[0]] == UNCERTAIN else {heads[0]: None})
        self._closures.update(closures)
        for predicate in closures:
            rules = self.rules[predicate]
            only_rules = predicate not in with_facts and predicate not in kinds.chancy
            if only_rules and (linear := transitivity.inlined(rules)):
                self.assumed_factless.add(predicate)
            else:
                linear = transitivity.by_steps(rules)
                stepped.add(predicate)
            yield from (each for clause in linear for each in split(clause, clause.statement, kinds, self.datalog))
        for each in outlines:
            clause, statement = each.clause, each.clause.statement
            if type(statement) is Chance:
                statement = transitivity.heading_steps(statement, stepped)
            elif type(statement) is not Rule or each.subjects[0] in closures:
                continue
            if self._is_plain_definition(each):
                self._add_plain(clause, statement)
            else:
                yield from split(clause, statement, kinds, self.datalog)

    def _add_plain(self, clause: Clause, statement: Rule | Chance) -> None:
        if isinstance(statement, Rule):
            self.defining.append(Template(clause, statement))
            self.definitions.add(statement.head, self.defining[-1])
            possible = [statement.head] if statement.head.predicate in self.kinds.chancy else []
        else:
            heads = tuple([head.atom for head in statement.heads])
            odds = self.tables.odds(statement, clause.place)
            bodies = tuple([tuple(operands(body, ",")) for body in operands(statement.body, ";")])
            possible = [head for head in heads if head not in self.tables]
            self.tables.add(GroundRule(clause, {}, heads, odds, bodies))
        for head in possible:
            self.datalog.facts.add(Clause(head, None))

    def _add_alternative(self, alternative: Alternative) -> None:
        if alternative.kind != DEFINED:
            self._constrain(alternative.template)
            return
        self.defining.append(alternative.template)
        template = alternative.from_head
        self.reads_sorts = self.reads_sorts or _reads_sorts(template)
        if type(template.statement) is Rule:
            self.definitions.add(template.statement.head, template)
        else:
            self.rank[template], chance = len(self.rank), template.statement
            if not template.members and not variables(*[head[1:] for head in chance.heads]):
                self.odds[template] = Odds(chance.heads, chance.exhaustive, template.clause.place)
            else:
                self.supplied.append(alternative.template)
            for head in dict.fromkeys(head.atom for head in alternative.heads):
                self.chances.add(head, template)

    def _constrain(self, template: Template) -> None:
        self.constraints.append(template)
        bare = template.statement
        if bare.keyword == "mass" if type(bare) is Group else Var in (type(bare.lower), type(bare.upper)):
            self.supplied.append(template)
        self.rank[template] = len(self.rank)
        self.reads_sorts = self.reads_sorts or _reads_sorts(template)


def open_atoms(template: Template) -> Iterator[tuple[Atom, Template | None]]:
    """The atoms of a constraint outside its guards, each with the member that holds it."""
    statement = template.statement
    own = statement.given if type(statement) is Group else statement.formula
    yield from ((atom, None) for atom in atoms(own, guards=False))
    yield from ((atom, member) for member in template.members for atom in atoms(member.statement.formula, guards=False))


def _index_uses(constraints: Sequence[Template], index: PatternIndex[Use]) -> None:
    for template in constraints:
        for atom, member in open_atoms(template):
            index.add(atom, (template, member))


def _check_ground(asserted: Clause) -> None:
    rule = asserted.statement
    for name in [v.name for v in variables(rule.head)] if type(rule) is Rule and rule.body == TRUE else ():
        if name[0] != "_":
            place, hint = asserted.place, f"write '{name}' for a name, or _ to say it of everything"
            raise InputError(f"evidence cannot have the variable {name}", place and place.find(name), hint)


def _reads_sorts(template: Template) -> bool:
    ranged = {variable for ranged, _ in template.selectors for variable in ranged}
    if ranged and not all(ranged.issubset(atom.args) for atom in atoms(template.statement)):
        return True
    if template.implicit and negated_wildcards(template.statement):
        return True
    return any(ranged for member in template.members for ranged, _ in member.selectors)
