"""All that is derived from one state of the knowledge base, cached until it changes."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from itertools import product
from math import prod
from typing import Any

from kb import limits
from kb.analysis.program import Program
from kb.analysis.sorts import Sorts, Strangers, in_order, signature
from kb.analysis.symmetry import Symmetry
from kb.analysis.templates import Template, check_crisp, positions
from kb.datalog.bodies import Derivation, alternatives, bound_by, needed_by
from kb.datalog.facts import Facts
from kb.datalog.resolution import Datalog
from kb.datalog.rules import unbound_call
from kb.deadline import Deadline
from kb.errors import InputError
from kb.grounding.dependencies import Dependencies
from kb.grounding.evidence import Satisfiable
from kb.grounding.instances import Instances
from kb.grounding.observations import Observations
from kb.grounding.relevance import Grounded, Grounder
from kb.language.syntax import (
    BUILTINS,
    Clause,
    Constant,
    Formula,
    Op,
    Row,
    Var,
    atoms,
    in_row_order,
    is_op,
    negated_wildcards,
    subtrees,
    variables,
    wildcards,
)
from kb.widening import AS_WRITTEN, Widening

REMEMBERED_QUERIES = 10_000  # then what they found is dropped, so that a long-running process levels off


class Snapshot:
    """`sorts` are worked out unless given. After an exception a snapshot must be replaced.

    `satisfiable` tells whether literals of a circuit can all hold. Without it, only plain contradictions are seen.
    """

    def __init__(
        self,
        program: Program,
        facts: Facts,
        observations: Observations,
        deadline: Deadline,
        sorts: Sorts | None = None,
        *,
        widening: Widening = AS_WRITTEN,
        satisfiable: Satisfiable | None = None,
    ) -> None:
        self.program, self.facts, self.observations, self.deadline = program, facts, observations, deadline
        self.widening, self._satisfiable = widening, satisfiable
        self.datalog = Datalog(program.datalog, facts, deadline)
        self.sorts = sorts or Sorts(program, facts, observations, self.datalog)
        self._grounders: dict[Strangers, Grounder] = {}
        self._dependencies: Dependencies | None = None  # the same for any evidence and query, unless sorts are read
        self._queries = 0

    def for_new_evidence(self) -> Snapshot:
        """For the same program and facts, once the observations have changed. An exception spoils both snapshots."""
        self._count_query()
        self.grounder()
        state = self.program, self.facts, self.observations, self.deadline
        other = Snapshot(*state, widening=self.widening, satisfiable=self._satisfiable)
        other.datalog = other.sorts.datalog = self.datalog
        other._dependencies = self._dependencies
        return other

    @cached_property
    def symmetry(self) -> Symmetry:
        return Symmetry(self.program, self.facts, self.observations)

    @cached_property
    def _evidence_has_wildcards(self) -> bool:
        return bool(variables(*self.observations.indirect))

    def strangers(self, query: Any) -> Strangers:
        """The constants that a query brings, where they can make a difference."""
        ranges = self.program.reads_sorts or variables(query) or self._evidence_has_wildcards
        return self.sorts.new_in(query) if ranges else frozenset()

    def grounder(self, strangers: Strangers = frozenset()) -> Grounder:
        if strangers not in self._grounders:
            self._grounders = {key: kept for key, kept in self._grounders.items() if not key}
            sorts = replace(self.sorts, strangers=strangers) if strangers else self.sorts
            instances = Instances(self.program, self.facts, self.datalog, sorts, self.deadline)
            if self._dependencies is None or self.program.reads_sorts:
                self._dependencies = Dependencies(instances)
            settings = self.observations, self.widening, self._satisfiable
            self._grounders[strangers] = Grounder(instances, self._dependencies, *settings)
        return self._grounders[strangers]

    def ground(self, query: Formula) -> Grounded:
        self._count_query()
        return self.grounder(self.strangers(query)).ground(query)

    def is_crisp(self, formula: Formula) -> bool:
        """Whether Datalog alone answers this query."""
        return self.program.kinds.crisp(formula) and not any(is_op(node, "|", "entails") for node in subtrees(formula))

    def solutions(self, query: Clause) -> tuple[list[Var], list[Row]]:
        """The variables of a crisp query, and their values in each solution."""
        self._count_query()
        formula, wild = query.statement.formula, wildcards(query.statement)
        check_crisp(query.statement.guard, self.program.kinds, query.place)
        hidden = negated_wildcards(query.statement)
        shown = [variable for variable in variables(formula) if variable not in hidden]
        rows: set[Row] = set()
        for body in alternatives(Op(",", (formula, query.statement.guard)), query.place):
            bound = bound_by(body)
            self.program.datalog.check(body, (), needed_by(body, wild), query.place)
            # A variable of another alternative stays as it is.
            head = tuple(variable for variable in shown if variable in bound)
            found: Iterable[Any] = self.datalog.solve(Derivation(head, body, query.place), (None,) * len(head))
            if len(head) < len(shown):
                found = [tuple(dict(zip(head, row, strict=True)).get(v, v) for v in shown) for row in found]
            rows.update(found)
        return shown, in_row_order(rows)

    def instances(self, query: Clause) -> tuple[list[Var], list[Row]]:
        """The variables of any other query, and their values in each instance."""
        formula = query.statement.formula
        if test := next((node for node in subtrees(formula, guards=False) if is_op(node, *BUILTINS)), None):
            place = query.place and query.place.find(test.symbol)
            raise InputError(f"`{test.symbol}` cannot stand beside uncertain atoms", place, "put it after `:-`")
        template = self.program.guarded(query)
        if not template.guarded:
            if template.implicit:  # any error should point at the query
                self.grounder(self.strangers(formula)).instances.spelt_out(formula, query.place)
            return [], [()]
        instances = self.grounder(self.sorts.new_in(formula)).instances
        rows: set[Row] = set()
        for selector in template.selectors:
            domains = [_domain(variable, query, instances) for variable in selector.ranged]
            limits.INSTANCES.check(prod(map(len, domains)), query.place)
            if not selector.guard and len(template.selectors) == 1 and tuple(selector.ranged) == template.variables:
                return list(template.variables), list(product(*domains))
            one_way = Template(query, template.statement, template.variables, [selector])
            for choice in product(*domains):
                rows.update(instances.rows(one_way, dict(zip(selector.ranged, choice, strict=True))))
                limits.INSTANCES.check(len(rows), query.place)
        return list(template.variables), in_row_order(rows)

    def _count_query(self) -> None:
        self._queries += 1
        if not self._queries % REMEMBERED_QUERIES:
            self.datalog, self._grounders = Datalog(self.program.datalog, self.facts, self.deadline), {}
            self._dependencies = None


def _domain(variable: Var, query: Clause, instances: Instances) -> Collection[Constant]:
    """A query's variable runs over the sorts of all its positions. Where one is open-ended, over what can hold."""
    program, sorts, found = instances.program, instances.sorts, list[Collection[Constant]]()
    spots = [(atom, at) for atom in atoms(query.statement.formula) for at, arg in positions(atom) if arg == variable]
    usable = [(atom, at) for atom, at in spots if at not in program.tested and at[0] not in program.kinds.library]
    if not usable:
        raise unbound_call(spots[0][0], variable, query.place)
    for atom, at in usable:
        if program.kinds.is_chancy(atom) and sorts.sort(at) in signature(program).open_ended:
            found += [sorts.known(at), {row[at[1]] for row in instances.candidates(atom, query.place)}]
        else:
            found.append(sorts.constants(at))
    return found[0] if len(found) == 1 else in_order({constant for sort in found for constant in sort})
