"""What takes a whole ProbLog program: its directives, unknown predicates, negated heads, queries and evidence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePath
from typing import Any

from kb.errors import InputError, Place, Source, nearest
from kb.formats.problog.goals import TYPE_TESTS, constant, helper
from kb.formats.problog.terms import LIST, Compound, is_a, operands, sentences
from kb.formats.problog.translation import Observed, Sentence, contest, is_request, side, split, translate
from kb.formats.registry import Context
from kb.graphs import reachable, strong_components
from kb.language.printer import show, show_predicate
from kb.language.syntax import (
    TRUE,
    Atom,
    Chance,
    Clause,
    Declaration,
    Evidence,
    Formula,
    Group,
    Include,
    Op,
    Predicate,
    Query,
    Rule,
    Update,
    Var,
    Weighted,
    atoms,
    conjunction,
    is_op,
    negation,
    subtrees,
    variables,
)
from kb.language.syntax import operands as conjuncts


class _UnknownFails:
    """The directive `unknown(fail)`."""


def parse(source: Source) -> Iterator[Clause]:
    for term, place in sentences(source):
        if is_a(term, ":-", 1):
            yield from (Clause(each, place) for goal in operands(term.args[0], ",") for each in _directive(goal, place))
        elif is_a(term, "?-", 1):
            yield Clause(split(Compound("query", term.args, term.place), place), place)
        else:
            yield Clause(split(term, place), place)


def _directive(goal: Any, place: Place) -> Iterator[Any]:
    if type(goal) is not Compound:
        raise InputError(f"the directive {show(goal)} is not supported", place)
    if is_a(goal, "use_module", 1, 2) and is_a(library := goal.args[0], "library", 1):
        if constant(library.args[0]) != "lists":  # of which `member` on a written list is read
            raise InputError(f"library({show(constant(library.args[0]))}) is not supported", library.place)
    elif is_a(goal, "consult", 1) or is_a(goal, "use_module", 1) or is_a(goal, LIST):
        for name in (str(constant(file)).strip('"') for arg in goal.args for file in operands(arg, LIST)):
            yield Include(name if PurePath(name).suffix else f"{name}.pl")
    elif is_a(goal, "unknown", 1):
        yield from [_UnknownFails()] * is_a(goal.args[0], "fail", 0)
    elif is_a(goal, "dynamic"):
        listed = [each for arg in goal.args for each in operands(arg, ",")]
        if not all(is_a(each, "/", 2) and type(each.args[1]) is int for each in listed):
            raise InputError("expected predicates, such as p/1", goal.place)
        yield Declaration("dynamic", tuple((str(constant(each.args[0])), each.args[1]) for each in listed))
    else:
        raise goal.refusal("the directive")


def link(clauses: list[Clause], context: Context) -> list[Clause]:
    ours = [clause.statement for clause in clauses if type(clause.statement) is Sentence]
    heads = [(head, each.place) for each in ours for head in each.heads if type(head.term) is Compound]
    contested = {head.term.predicate: place for head, place in heads if head.negated}
    graph = _Dependencies()
    graph.add(each for each in chain(context.held, clauses) if type(each.statement) not in (Sentence, _UnknownFails))
    defined = {*graph.defined, *(head.term.predicate for head, _ in heads if not is_request(head.term))}
    found, translated = [], []
    for clause in clauses:
        if type(clause.statement) is Sentence:
            statements = [Clause(each, clause.place) for each in translate(clause.statement, defined, contested)]
            translated += statements
            found += statements
        elif type(clause.statement) is not _UnknownFails:
            found.append(clause)
    extra = []
    for predicate, place in contested.items():
        rule = contest(predicate)
        extra += [Clause(rule, place), Clause(Declaration("dynamic", (side(rule.head, False).predicate,)), place)]
    graph.add(translated + extra)
    extra += graph.unknown(translated, lenient=any(type(each.statement) is _UnknownFails for each in clauses))
    extra += graph.negative_cycles(translated + extra)
    requests = _Requests(graph, {id(clause) for clause in translated})
    return [*(each for clause in found for each in requests.finish(clause)), *extra, *requests.possibilities()]


class _Dependencies:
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

    def unknown(self, clauses: list[Clause], lenient: bool) -> list[Clause]:
        """As in ProbLog, a predicate without clauses is an error if a query or evidence leads to it."""
        asked = [(tuple(each), place) for each, place, _ in clauses if type(each) is Observed]
        asked += [((each.formula, each.guard), place) for each, place, _ in clauses if type(each) is Query]
        reached = reachable((atom.predicate for each, _ in asked for atom in atoms(each)), self.uses)
        calls = [(body, place) for predicate in reached for _, body, place in self.clauses.get(predicate, ())]
        missing = {
            atom.predicate: place
            for body, place in asked + calls
            for atom in atoms(body)
            if atom.predicate not in self.defined and atom.predicate not in TYPE_TESTS
        }
        for predicate, place in () if lenient else missing.items():
            meant = nearest(show_predicate(predicate), map(show_predicate, self.defined))
            hint = f"did you mean {meant}? " * bool(meant) + "`:- unknown(fail).` makes such calls fail"
            raise InputError(f"{show_predicate(predicate)} has no clauses", place and place.find(predicate[0]), hint)
        return [Clause(Declaration("dynamic", (predicate,)), place) for predicate, place in missing.items()]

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

    def uncertain(self) -> set[Predicate]:
        users = defaultdict(list)
        for predicate in self.clauses:
            for used in self.uses(predicate):
                users[used].append(predicate)
        return set(reachable(self.random | self.cyclic, users.__getitem__))


class _Requests:
    """Queries and evidence. Their bodies pick the instances that are possible, which plain Datalog can find."""

    def __init__(self, graph: _Dependencies, ours: set[int]) -> None:
        self.graph, self.ours, self.uncertain = graph, ours, graph.uncertain()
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
            formula, guard = statement.formula, statement.guard
            if set(variables(formula)) - set(variables(guard)) and self._needs_values(formula):
                guard = conjunction([*conjuncts(guard, ","), formula])  # so that a call without them is refused
            yield Clause(Query(formula, self._possibly(guard)), place)

    def _needs_values(self, formula: Formula) -> bool:
        """Whether it rests on a clause whose caller must bind a variable."""
        below = reachable((atom.predicate for atom in atoms(formula)), self.graph.uses)
        bodies = tuple(body for predicate in below for _, body, _ in self.graph.clauses.get(predicate, ()))
        return any(is_op(node, "==") and node.parts[0] == node.parts[1] for node in subtrees(bodies))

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
        violation, picked = helper("evidence fails", place), [self._possibly(guard)]
        if not set(variables(formula)) <= set(variables(guard)):
            picked += map(self._possibly, atoms(formula))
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
