"""Queries and evidence. Their bodies pick the instances that are possible, which plain Datalog can find."""

from __future__ import annotations

from collections.abc import Iterator

from kb.errors import InputError, Place
from kb.formats.problog.dependencies import Dependencies
from kb.formats.problog.terms import helper
from kb.formats.problog.translation import Observed, with_names
from kb.graphs import reachable
from kb.language.printer import show, show_predicate
from kb.language.syntax import (
    TRUE,
    Atom,
    Clause,
    Evidence,
    Formula,
    Op,
    Predicate,
    Query,
    Rule,
    Var,
    atoms,
    conjunction,
    negation,
    variables,
)
from kb.language.syntax import operands as conjuncts


class Requests:
    """`ours` has the ids of the clauses that came from ProbLog, and `foreign` the predicates that others define."""

    def __init__(self, graph: Dependencies, ours: set[int], foreign: set[Predicate]) -> None:
        self.graph, self.ours, self.uncertain = graph, ours, graph.above(graph.random | graph.cyclic)
        self._mixed = graph.above(foreign & self.uncertain)  # they rest on the uncertainty of another format
        self._open = graph.above(graph.random - graph.clauses.keys())  # any of their atoms is possible
        self._needed: dict[Predicate, None] = {}
        self._asked: set[Query] = set()

    def finish(self, clause: Clause) -> Iterator[Clause]:
        statement, place, _ = clause
        if type(statement) is Observed and place:
            yield from (Clause(each, place) for each in self._evidence(statement, place))
        elif type(statement) is not Query or id(clause) not in self.ours:
            yield clause
        elif statement not in self._asked:
            self._asked.add(statement)
            yield Clause(self._query(statement, place), place)

    def _query(self, query: Query, place: Place | None) -> Query:
        """As in ProbLog, it has only the instances that something derives, and not every combination of values."""
        formula, guard = query.formula, query.guard
        subject = formula.parts[0] if isinstance(formula, Op) and formula.symbol == "not" else formula
        used = {atom.predicate for atom in atoms(formula)}
        lists_itself = subject is formula and used.isdisjoint(self.uncertain)
        if set(variables(formula)) - set(variables(guard)) and not lists_itself and used.isdisjoint(self._mixed):
            query = with_names(Query(formula, conjunction([*conjuncts(guard, ","), subject])))
        return Query(query.formula, self._guard(query.guard, place))

    def _guard(self, formula: Formula, place: Place | None) -> Formula:
        for atom in atoms(formula):
            if atom.predicate in self._open:
                name = show_predicate(atom.predicate)
                raise InputError(f"{name} rests on an uncertain predicate, so it cannot pick the instances", place)
        return self._possibly(formula)

    def _evidence(self, observed: Observed, place: Place) -> Iterator[Evidence | Rule]:
        formula, value, guard = observed
        if type(value) is not Var and value not in ("true", "false", "none"):
            raise InputError(f"evidence is true, false or none, not {show(value)}", place)
        opposite = formula.parts[0] if isinstance(formula, Op) and formula.symbol == "not" else negation(formula)
        if guard == TRUE and not variables(formula, value):
            if value != "none":
                yield self._asserted(formula if value == "true" else opposite)
            return
        if self.graph.cyclic.intersection(reachable((atom.predicate for atom in atoms(guard)), self.graph.uses)):
            raise InputError("evidence whose body recurs through negation is not supported", place)
        violation, picked = helper("evidence fails", place), [self._guard(guard, place)]
        if not set(variables(formula)) <= set(variables(guard)):
            picked += [self._guard(atom, place) for atom in atoms(formula)]
        for word, wrong in (("true", opposite), ("false", formula)):
            if value == word or type(value) is Var:
                test = [Op("=", (value, word))] * (type(value) is Var)
                yield Rule(violation, conjunction(conjuncts(Op(",", (*picked, *test, wrong)), ",")))
        if value != "none":
            yield Evidence(negation(violation))

    def _asserted(self, formula: Formula) -> Evidence:
        crisp_atom = type(formula) is Atom and formula.predicate not in self.uncertain
        return Evidence(Op(",", (formula, TRUE)) if crisp_atom else formula)  # alone, it would read back as a fact

    def _possibly(self, formula: Formula) -> Formula:
        if not any(atom.predicate in self.uncertain for atom in atoms(formula)):
            return formula
        if isinstance(formula, Atom):
            self._needed[formula.predicate] = None
            return Atom(f"{formula.name} is possible", formula.args)
        return Op(formula.symbol, tuple(map(self._possibly, formula.parts))) if formula.symbol in ",;" else TRUE

    def possibilities(self) -> Iterator[Clause]:
        for predicate in reachable(
            self._needed, lambda each: filter(self.uncertain.__contains__, self.graph.uses(each))
        ):
            for fact in self.graph.facts.get(predicate, ()):
                yield fact._replace(statement=self._possibly(fact.statement))
            for head, body, place in self.graph.clauses.get(predicate, ()):
                possible = Atom(f"{head.name} is possible", head.args)
                yield Clause(
                    possible if body == TRUE and not variables(head) else Rule(possible, self._possibly(body)), place
                )
