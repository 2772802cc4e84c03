"""Which predicates a program defines, and which each of them calls."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from kb.errors import Place
from kb.formats.problog.goals import TYPE_TESTS
from kb.formats.problog.translation import Observed
from kb.graphs import reachable, strong_components
from kb.language.syntax import (
    Atom,
    Chance,
    Clause,
    Declaration,
    Formula,
    Group,
    Predicate,
    Query,
    Rule,
    Update,
    Weighted,
    atoms,
    is_op,
    subtrees,
)


class Dependencies:
    def __init__(self) -> None:
        self.defined: set[Predicate] = set()
        self.random: set[Predicate] = set()  # which have a weight of their own
        self.cyclic: set[Predicate] = set()  # which have none, and recur through negation
        self.clauses: dict[Predicate, list[tuple[Atom, Formula, Place | None]]] = defaultdict(list)
        self.facts: dict[Predicate, list[Clause]] = defaultdict(list)

    def add(self, clauses: Iterable[Clause]) -> None:
        for clause in clauses:
            statement = clause.statement.statement if type(clause.statement) is Update else clause.statement
            match statement:
                case Atom():
                    self.facts[statement.predicate].append(clause._replace(statement=statement))
                case Rule(head, body):
                    self.clauses[head.predicate].append((head, body, clause.place))
                case Chance(heads, body):
                    for each in heads:
                        self.random.add(each.atom.predicate)
                        self.clauses[each.atom.predicate].append((each.atom, body, clause.place))
                case Weighted(formula=formula) | Group(members=formula):
                    self.random.update(atom.predicate for atom in atoms(formula))
                case Declaration(_, predicates):
                    self.defined.update(predicates)
        self.defined.update(self.facts, self.clauses, self.random)

    def uses(self, predicate: Predicate) -> list[Predicate]:
        return [atom.predicate for _, body, _ in self.clauses.get(predicate, ()) for atom in atoms(body)]

    def missing(self, clauses: list[Clause]) -> dict[Predicate, Place | None]:
        """The predicates without clauses that these queries and this evidence lead to, each with a call."""
        asked = [(tuple(each), place) for each, place, _ in clauses if type(each) is Observed]
        asked += [((each.formula, each.guard), place) for each, place, _ in clauses if type(each) is Query]
        reached = reachable((atom.predicate for each, _ in asked for atom in atoms(each)), self.uses)
        calls = [(body, place) for predicate in reached for _, body, place in self.clauses.get(predicate, ())]
        return {
            atom.predicate: place
            for body, place in asked + calls
            for atom in atoms(body)
            if atom.predicate not in self.defined and atom.predicate not in TYPE_TESTS
        }

    def negative_cycles(self, clauses: list[Clause]) -> list[Clause]:
        """Only defined predicates may recur through `not`, so declare those that do."""
        component = {each: at for at, group in enumerate(strong_components(self.clauses, self.uses)) for each in group}
        found = []
        for rule, place, _ in clauses:
            if type(rule) is Rule and (head := rule.head.predicate) not in self.random and head not in self.cyclic:
                negated = atoms(tuple(node for node in subtrees(rule.body) if is_op(node, "not")))
                if any(component[atom.predicate] == component[head] for atom in negated):
                    self.cyclic.add(head)
                    found.append(Clause(Declaration("defined", (head,)), place))
        return found

    def above(self, predicates: set[Predicate]) -> set[Predicate]:
        """These, and all that rest on them."""
        if not predicates:
            return predicates
        users = defaultdict(list)
        for predicate in self.clauses:
            for used in self.uses(predicate):
                users[used].append(predicate)
        return set(reachable(predicates, users.__getitem__))
