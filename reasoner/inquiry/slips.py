"""Input that is valid, but probably not what was meant. Each slip is told once."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import Any

from kb.analysis.kinds import CRISP, DEFINED, UNCERTAIN
from kb.analysis.program import Program, open_atoms
from kb.analysis.symmetry import constants_of
from kb.graphs import reachable
from kb.ground.circuit import Circuit
from kb.ground.problem import literals_of
from kb.grounding.relevance import Grounded
from kb.language.printer import show, show_predicate
from kb.language.syntax import (
    TRUE,
    Atom,
    Chance,
    Clause,
    Evidence,
    Observation,
    Predicate,
    Rule,
    Var,
    atoms,
)
from kb.store.base import KnowledgeBase
from kb.store.journal import Step
from kb.store.spelling import likely_meant, neighbour, neighbouring
from reasoner.inquiry.strays import stray
from reasoner.results.answer import Citation

FEW = 20  # clauses, which are quicker to look at than the whole program
MOST_SPELT = 200  # new constants of one step
MOST_OF_A_KIND = 5  # warnings about the atoms of one predicate
MOST_REMEMBERED = 1000

Slip = tuple[Clause | None, str]


class Slips:
    def __init__(self, base: KnowledgeBase, warn: Callable[[str], None]) -> None:
        self._base, self.warn = base, warn
        self._told: dict[str, None] = {}
        self._unspoken = Counter[Predicate]()

    def of_step(self, step: Step) -> None:
        base, added = self._base, [clause for change in step.changes for clause in change.added]
        observed = [clause for clause in added if type(clause.statement) in (Atom, Evidence, Observation)]
        self.tell(step.remarks)
        self.tell(unused(base, observed, step.queries, {clause.place for clause in step.first}))
        asserted = [
            each for each in observed if each.asserted and (each.place or not base.program.kinds.crisp(each[0]))
        ]
        self._of_names(asserted, step.queries, (UNCERTAIN, DEFINED))
        self.tell(idle_evidence(base, observed if len(observed) == len(added) else [*observed, *base.weighed.values()]))
        if len(observed) < len(added):
            self.tell(general_facts(base, added))
            self.tell(islice(second_chances(base, added), 1))
            missing = _clauseless(base) if len(added) > FEW else _clauseless(base, _readers(base.program, added))
            self.tell(without_clauses(base, *each) for each in missing.items() if neighbouring(each[0], _stated(base)))

    def of_supposition(self, clauses: list[Clause]) -> None:
        self.tell(unused(self._base, clauses, (), {clause.place for clause in clauses}))
        self.tell(idle_evidence(self._base, clauses))
        self._of_names(clauses, (), (UNCERTAIN, DEFINED))

    def of_query(self, query: Clause) -> None:
        self._of_names([query], (), (DEFINED,))  # an uncertain atom is told of once it is grounded
        if missing := _clauseless(self._base):
            reached = _rested_on(self._base, query)
            self.tell(without_clauses(self._base, *each) for each in missing.items() if each[0] in reached)

    def of_grounded(self, grounded: Grounded) -> None:
        """Relevant uncertain atoms that no statement speaks of, though some speak of others of their predicate."""
        problem, weighed = grounded.problem, self._base.program.derived(_weighed)
        if not weighed or not grounded.names:
            return
        spoken = {abs(literal) for constraint in problem.constraints for literal in literals_of(constraint)}
        spoken.update(map(abs, problem.evidence))
        left = [node for node, atom in grounded.names.items() if node not in spoken and atom.predicate in weighed]
        if not left:
            return
        below = set(
            Circuit(problem.nodes).cone(each for statement in problem.constraints for each in literals_of(statement))
        )
        written = set(atoms(tuple(statement for _, statement in grounded.instances)))
        for atom in (grounded.names[node] for node in left if node not in below):
            said = f"no statement speaks of {show(atom)}, so it may have any probability"
            if atom not in written and said not in self._told and self._unspoken[atom.predicate] < MOST_OF_A_KIND:
                self._unspoken[atom.predicate] += 1
                more = "; further such atoms are not named" * (self._unspoken[atom.predicate] == MOST_OF_A_KIND)
                self.tell([(None, said + more)])

    def _of_names(self, clauses: list[Clause], queries: Sequence[Clause], kinds: Collection[str]) -> None:
        """Misspelt constants, or else the atoms of these kinds that the model does not have."""
        written = self._base.program.tables
        if not (clauses := [each for each in clauses if getattr(each[0], "formula", None) not in written]):
            return
        self.tell(lone := list(self._lone_constants(clauses, queries)))
        base, told = self._base, {id(clause) for clause, _ in lone}
        asked = set(atoms(tuple(query.statement for query in queries)))
        strays = (
            (clause, said)
            for clause in clauses[:MOST_SPELT]
            for atom in atoms(clause.statement)
            if id(clause) not in told and base.program.kinds[atom.predicate] in kinds and atom not in asked
            if (said := stray(base, atom))
        )
        self.tell(islice(strays, MOST_OF_A_KIND))

    def _lone_constants(self, clauses: list[Clause], queries: Iterable[Clause]) -> Iterator[Slip]:
        base, asked = self._base, constants_of(tuple(query.statement for query in queries))

        def occurs(name: str, times: int = 0) -> bool:
            return base.mentions[name] > times or name in base.program.derived(_constants)

        def lone() -> Iterator[tuple[Clause, str]]:
            for clause in clauses:
                for atom in atoms(clause.statement):
                    if base.facts.clause(atom) not in (None, clause) or atom in base.program.tables:
                        continue
                    for arg in atom.args:
                        if type(arg) is str and arg not in asked and not occurs(arg, clause.asserted):
                            yield clause, arg

        for clause, name in islice(lone(), MOST_SPELT):
            if meant := neighbour(name, occurs):
                yield clause, f"{show(name)} occurs nowhere else; did you mean {show(meant)}?"

    def tell(self, slips: Iterable[Slip]) -> None:
        for clause, said in slips:
            if said not in self._told:
                self._told[said] = None
                if len(self._told) > MOST_REMEMBERED:
                    del self._told[next(iter(self._told))]
                in_a_file = clause and clause.place and not clause.place.file.startswith("<")
                self.warn(f"{Citation.of(clause)}\n{said}" if clause and in_a_file else said)


def every_slip(base: KnowledgeBase, queries: Iterable[Clause]) -> Iterator[Slip]:
    """Those that need no query."""
    yield from unused(base, [*base.facts, *base.observed()], queries)
    yield from idle_evidence(base, base)
    yield from general_facts(base, base.program.clauses)
    yield from (without_clauses(base, *each) for each in _clauseless(base).items())


def unused(
    base: KnowledgeBase,
    observed: Iterable[Clause],
    queries: Iterable[Clause] = (),
    meant_to_matter: Collection[Any] = (),
) -> Iterator[Slip]:
    """Facts and evidence that nothing uses: if a near name is in use, or if their places are `meant_to_matter`."""
    first: dict[Predicate, Clause] = {}
    for clause in observed:
        for atom in (clause.statement,) if type(clause.statement) is Atom else atoms(clause.statement):
            first.setdefault(atom.predicate, clause)
    if all(predicate in base.program.kinds for predicate in first):
        return
    asked = {atom.predicate for query in queries for atom in atoms(query.statement)} | base.program.kinds.library
    for predicate, clause in first.items():
        if predicate not in base.program.predicates and predicate not in asked:
            in_use, matters = (
                base.program.predicates | asked - base.program.kinds.library,
                clause.place in meant_to_matter,
            )
            meant = (likely_meant if matters else neighbouring)(predicate, in_use)
            if meant or matters:
                yield clause, f"nothing uses {show_predicate(predicate)}{_guess(meant)}"


def idle_evidence(base: KnowledgeBase, clauses: Iterable[Clause]) -> Iterator[Slip]:
    """Uncertain observations of what is crisp and, in a fault tree, couplings of what is no basic event."""
    tree = ("event_block", 3) in base.program.rules
    for clause in clauses if base.weighed or tree else ():
        statement = clause.statement
        if type(statement) is Observation and base.program.kinds.crisp(statement.formula):
            yield clause, f"nothing in {show(statement.formula)} is uncertain, so this observation is set aside"
        coupling = tree and type(statement) is Atom and statement.predicate == ("coupled", 2)
        if coupling and not base.facts.clause(Atom("basic_event", statement.args[:1])):
            yield clause, f"{show(statement.args[0])} is no basic event, so {show(statement)} couples nothing"


def general_facts(base: KnowledgeBase, clauses: Iterable[Clause]) -> Iterator[Slip]:
    """Facts with a named variable, which may be a name written with a capital."""
    for clause in clauses:
        rule = clause.statement
        if type(rule) is Rule and rule.body == TRUE and clause.place and ":-" not in clause.place.text:
            args = rule.head.args if base.program.kinds[rule.head.predicate] != CRISP else ()
            for name in (arg.name for arg in args if type(arg) is Var and arg.name[0] != "_" and args.count(arg) == 1):
                advice = f"write _ if that is meant, or '{name}' for a name"
                yield clause, f"{name} is a variable, so {show(rule)} is said of everything; {advice}"


def second_chances(base: KnowledgeBase, clauses: Iterable[Clause]) -> Iterator[Slip]:
    """Chance rules of a file that repeat one from elsewhere, as when two versions of a model are loaded."""
    loaded = (each.statement for each in clauses if type(each.statement) is Chance and not each.asserted)
    for predicate in dict.fromkeys(each.heads[0].atom.predicate for each in loaded):
        rules = [each for each in base.program.chance_rules.get(predicate, ()) if each.place]
        first: dict[Any, Clause] = {}
        for clause in rules if len({_file(each) for each in rules}) > 1 else ():
            for head in clause.statement.heads:
                earlier = first.setdefault((head.atom, head.guard, clause.statement.body), clause)
                if _file(earlier) != _file(clause):
                    said = f"this gives {show(head.atom)} a second chance, and does not replace"
                    yield clause, f"{said}\n{Citation.of(earlier)}"


def _file(clause: Clause) -> str | None:
    return clause.place and clause.place.file


def without_clauses(base: KnowledgeBase, predicate: Predicate, reader: Clause) -> Slip:
    name, meant = show_predicate(predicate), neighbouring(predicate, _stated(base))
    kind = "crisp" if base.program.kinds[predicate] == CRISP else ":- dynamic"
    advice = _guess(meant) or f"; write `{kind} {name}.` if that is meant"
    return reader, f"{name} has no facts or rules, so it is false{advice}"


def _guess(meant: Predicate | None) -> str:
    return f"; did you mean {show_predicate(meant)}?" if meant else ""


def _stated(base: KnowledgeBase) -> set[Predicate]:
    return {*base.program.kinds, *base.program.rules, *base.facts.relations}


def _clauseless(base: KnowledgeBase, readers: dict[Predicate, Clause] | None = None) -> dict[Predicate, Clause]:
    readers = base.program.derived(_readers) if readers is None else readers
    return {
        each: clause
        for each, clause in readers.items()
        if each not in base.facts.relations and each not in base.ever_stated
    }


def _readers(program: Program, clauses: Sequence[Clause] | None = None) -> dict[Predicate, Clause]:
    """The predicates that only facts could make true, each with one of the clauses that reads it."""

    def named(statement: Any) -> Iterable[Predicate]:
        return getattr(statement, "predicates", None) or [atom.predicate for atom in atoms(statement)]

    others = program.rules, program.chance_rules, program.may_be_empty, program.kinds.library
    candidates = (
        program.predicates.intersection(p for each in clauses for p in named(each[0]))
        if clauses
        else program.predicates
    )
    closed = {p for p in candidates if program.kinds[p] != UNCERTAIN and not any(p in known for known in others)}
    readers: dict[Predicate, Clause] = {}
    for clause in takewhile(lambda _: closed, clauses or program.clauses):
        readers |= dict.fromkeys(found := sorted(closed.intersection(named(clause.statement))), clause)
        closed.difference_update(found)
    return readers


def _rested_on(base: KnowledgeBase, query: Clause) -> set[Predicate]:
    """The predicates linked to a query, whatever their arguments."""
    links = base.program.derived(_links)
    evidence = [{atom.predicate for atom in atoms(each)} for each in base.observations.indirect]

    def linked(predicate: Predicate) -> Iterable[Predicate]:
        return links.get(predicate, ())

    found = set(reachable((atom.predicate for atom in atoms(query.statement)), linked))
    for observed in (set(reachable(each, linked)) for each in evidence):
        found |= observed if any(each in base.program.kinds for each in found & observed) else set()
    return found


def _links(program: Program) -> dict[Predicate, set[Predicate]]:
    """From a closed predicate to those of its rules, and from any other to those of each statement that has it."""
    links: dict[Predicate, set[Predicate]] = {}
    for statement, _, _ in program.clauses:
        named = {atom.predicate for atom in atoms(statement)}
        sources = named & program.kinds.keys()
        if type(statement) is Chance:
            sources = {head.atom.predicate for head in statement.heads}
        elif type(statement) is Rule and program.kinds[statement.head.predicate] != UNCERTAIN:
            sources = {statement.head.predicate}
        for source in sources:
            links.setdefault(source, set()).update(named)
    return links


def _weighed(program: Program) -> set[Predicate]:
    """The uncertain predicates with arguments that some statement speaks of."""
    spoken = {atom.predicate for template in program.constraints for atom, _ in open_atoms(template) if atom.args}
    return {predicate for predicate in spoken if program.kinds[predicate] == UNCERTAIN}


def _constants(program: Program) -> set[Any]:
    return {arg for atom in atoms(tuple(clause.statement for clause in program.clauses)) for arg in atom.args}
