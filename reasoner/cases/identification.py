"""Whether a table of cases identifies a weight.

A chance rule's weight is the frequency of its head given its body, provided that nothing else can derive the head when
the body holds, and that the body does not rest on the head.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from kb import limits
from kb.analysis.kinds import UNCERTAIN
from kb.datalog.bodies import alternatives
from kb.errors import InputError
from kb.graphs import reachable
from kb.language.printer import show
from kb.language.syntax import TRUE, Atom, Chance, Clause, Formula, Group, Op, Predicate, Rule, Var, atoms, variables
from kb.store.base import KnowledgeBase
from reasoner.cases.columns import Cases
from reasoner.results.answer import Citation


class Structure:
    def __init__(self, base: KnowledgeBase, cases: Cases) -> None:
        self._base = base
        self._ground: dict[Atom, list[Clause]] = defaultdict(list)  # by head
        self._by_predicate: dict[Predicate, list[tuple[Atom, Clause]]] = defaultdict(list)
        self._general: dict[Predicate, list[tuple[Atom, Clause]]] = defaultdict(list)
        exclusive = [column.states for column in cases.columns]
        for clause in base.program.clauses:
            for head in _heads(clause):
                self._by_predicate[head.predicate].append((head, clause))
                if Var in map(type, head.args):
                    self._general[head.predicate].append((head, clause))
                else:
                    self._ground[head].append(clause)
            if type(group := clause.statement) is Group and group.keyword == "one_of" and group.guard == TRUE:
                exclusive.append([atom for member in group.members if member.guard == TRUE for atom in atoms(member)])
        for heads in map(_heads, base.program.clauses):
            if len(heads) > 1 and all(len(self._clauses(head)) == 1 for head in heads):
                exclusive.append(heads)
        self._sets: dict[Atom, list[int]] = defaultdict(list)  # of atoms of which at most one holds
        for number, members in enumerate(exclusive):
            for atom in members:
                self._sets[atom].append(number)
        self._observed = {atom for column in cases.columns for atom in column.atoms}
        self._ways, self._ancestors = cache(self._ways_to_hold), cache(self._atoms_below)
        self._apart = cache(self._exclusive)

    def check(self, clause: Clause, head: Atom) -> None:
        hint = "give each combination of causes its own rule, or state a conditional: `? :: head | body`"
        rivals = self._clauses(head)
        rivals.remove(clause)
        for other in rivals:
            if not self._apart(clause.statement.body, _body(other)):
                message = f"this weight cannot be fitted, since another clause can also give {show(head)}"
                raise InputError(f"{message}: {Citation.of(other)}", clause.place, hint)
        if any(_may_equal(each, head) for atom in atoms(clause.statement.body) for each in self._ancestors(atom)):
            raise InputError(f"this weight cannot be fitted, since its body rests on {show(head)}", clause.place)

    def definition(self, atom: Atom) -> Formula:
        """Of an atom without a column, if plain rules without variables give it one."""
        clauses = self._clauses(atom)
        plain = all(type(each.statement) is not Chance and not variables(each.statement) for each in clauses)
        below = reachable(self._inputs(atom), lambda each: () if each in self._observed else self._inputs(each))
        if self._base.program.kinds[atom.predicate] == UNCERTAIN or not plain or not clauses or atom in below:
            raise InputError(f"this weight cannot be fitted, since no column gives {show(atom)}")
        limits.NESTING.check(sum(each not in self._observed for each in below), None)
        return Op(";", tuple(map(_body, clauses)))

    def _clauses(self, atom: Atom) -> list[Clause]:
        """Those that may derive it. A variable stands for anything."""
        loose = Var in map(type, atom.args)
        candidates = (self._by_predicate if loose else self._general).get(atom.predicate, ())
        found = [*self._ground.get(atom, ()), *(clause for head, clause in candidates if _may_equal(head, atom))]
        return found + [fact] if (fact := self._base.facts.clause(atom)) else found

    def _inputs(self, atom: Atom) -> Iterator[Atom]:
        return atoms(tuple(map(_body, self._clauses(atom))))

    def _atoms_below(self, atom: Atom) -> list[Atom]:
        return reachable([atom], self._inputs)

    def _exclusive(self, one: Formula, other: Formula) -> bool:
        return all(
            any(theirs.get(key, value) != value for key, value in ours.items())
            for ours in self._ways(one)
            for theirs in self._ways(other)
        )

    def _ways_to_hold(self, body: Formula) -> list[dict[object, object]]:
        """For each alternative: the truth of its ground atoms, and which atom it takes from each exclusive set."""
        ways = []
        for literals in alternatives(body, None):
            way: dict[object, object] = {}
            for literal in (each for each in literals if not variables(each)):
                if isinstance(literal, Atom):
                    way[literal] = True
                    way.update(dict.fromkeys(self._sets.get(literal, ()), literal))
                elif literal.symbol == "not":
                    way[literal.parts[0]] = False
            ways.append(way)
        return ways


def _heads(clause: Clause) -> list[Atom]:
    if type(statement := clause.statement) is Chance:
        return [head.atom for head in statement.heads]
    return [statement.head] if type(statement) is Rule else []


def _body(clause: Clause) -> Formula:
    return getattr(clause.statement, "body", TRUE)


def _may_equal(one: Atom, other: Atom) -> bool:
    pairs = zip(one.args, other.args, strict=False)
    return one.predicate == other.predicate and all(a == b or Var in (type(a), type(b)) for a, b in pairs)
