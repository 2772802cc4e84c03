"""A model as statements: a weight for each basic event, a rule for each gate, and a query for each top gate."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from kb.errors import FAULT_TREE, Source
from kb.formats.names import constants
from kb.formats.openpsa.common_cause import causes
from kb.formats.openpsa.document import Element
from kb.formats.openpsa.expressions import Evaluator
from kb.formats.openpsa.model import BASIC, GATE, HOUSE, Definition, Model
from kb.formats.registry import Context
from kb.graphs import strong_components
from kb.language.parser import parse
from kb.language.syntax import FALSE, TRUE, Atom, Clause, Formula, Op, Query, Rule, Weighted, conjunction, negation
from kb.numbers import Number

# Groups that share an event are merged, since they cannot be independent of each other.
INDEPENDENCE = """
crisp coupled/2.
coupled_groups(G, G) :- coupled(_, G).
coupled_groups(G, H) :- coupled_groups(G, K), coupled(E, K), coupled(E, H).
event_block(E, alone, E) :- basic_event(E), not coupled(E, _).
event_block(E, group, G) :- coupled_groups(G, H), coupled(E, H), basic_event(E).
independent { { fails(E) : event_block(E, K, B) } : event_block(_, K, B) }.
"""
REFERENCES = frozenset(["event", GATE, BASIC, HOUSE])
ARGUMENTS: dict[str, tuple[int, int | None]] = {  # the fewest and the most
    **dict.fromkeys(["and", "or", "nand", "nor", "xor", "iff", "atleast", "cardinality"], (1, None)),
    **dict.fromkeys(["not", "null"], (1, 1)),
    "imply": (2, 2),
}


def link(clauses: list[Clause], context: Context) -> list[Clause]:
    """All the documents make one model, which stands in the place of the first."""
    roots = [clause.statement for clause in clauses if type(clause.statement) is Element]
    if not roots:
        return clauses
    first = next(at for at, clause in enumerate(clauses) if clause.statement is roots[0])
    others = [clause for clause in clauses if type(clause.statement) is not Element]
    translation = _Translation(Model(roots), context.mission_time)
    statements = list(translation.statements())
    if not translation.joins_another(chain(context.held, others)):
        statements += parse(Source(FAULT_TREE, INDEPENDENCE))
    return [*others[:first], *statements, *translation.queries(), *others[first:]]


class _Translation:
    def __init__(self, model: Model, mission_time: Number) -> None:
        self.model, self.evaluator = model, Evaluator(model.parameters, mission_time)
        events = model.events.by_name.values()
        self.members = {member.name for members in model.groups.values() for member in members}
        self.causes = [
            (_cause_name(group, together, members), together, probability, group.element)
            for group, members in model.groups.items()
            for together, probability in causes(group, members, self.evaluator)
        ]
        basic = [each.name for each in events if each.kind == BASIC]
        for name, together, _, element in self.causes:
            if len(together) > 1:
                if name in model.events.by_name:
                    raise element.error(f"{name} names both a group and an event")
                basic.append(name)
        derived = [each.name for each in events if each.kind != BASIC or each.name in self.members]
        self.fails = {name: Atom("fails", (value,)) for name, value in constants(basic).items()}
        self.occurs = {name: Atom("occurs", (value,)) for name, value in constants(derived).items()}
        self.inputs: dict[str, list[str]] = {each.name: [] for each in events if each.kind == GATE}  # other gates

    def statements(self) -> Iterator[Clause]:
        for event in self.model.events.by_name.values():
            element = event.element
            if event.kind == GATE:
                yield Clause(Rule(self.occurs[event.name], self._formula(element.parts(1, 1)[0], event)), element.place)
            elif event.kind == HOUSE:
                holds = any(part.truth() for part in element.parts(0, 1))
                yield Clause(Rule(self.occurs[event.name], TRUE if holds else FALSE), element.place)
            elif event.name not in self.members:
                given = [self.evaluator.probability(part, event.scope) for part in element.parts(0, 1)] or [0, 1]
                yield from self._basic_event(event.name, given[0], given[-1], element)
        for name, together, probability, element in self.causes:
            yield from self._basic_event(name, probability, probability, element)
            yield from (Clause(Rule(self.occurs[each.name], self.fails[name]), element.place) for each in together)
        for name, *others in strong_components(self.inputs, self.inputs.__getitem__):
            if others or name in self.inputs[name]:
                raise self.model.events.by_name[name].element.error(f"the gate {name} is among its own inputs")

    def queries(self) -> list[Clause]:
        used = {name for names in self.inputs.values() for name in names}
        tops = [self.model.events.by_name[name] for name in self.inputs if name not in used]
        return [Clause(Query(self.occurs[top.name]), top.element.place) for top in tops]

    def joins_another(self, clauses: Iterable[Clause]) -> bool:
        """Whether a translated model is there already. It must not share a name with this one."""
        ours = {atom: name for atoms in (self.fails, self.occurs) for name, atom in atoms.items()}
        found = False
        for statement, _, _ in clauses:
            if type(statement) is Rule:
                found = found or statement.head.predicate == ("event_block", 3)
                theirs = statement.head
            elif type(statement) is Atom and statement.name == "basic_event":
                theirs = Atom("fails", statement.args)
            else:
                continue
            if theirs in ours and (event := self.model.events.by_name.get(ours[theirs])):
                raise event.element.error(f"{event.name} is defined twice", "the knowledge base has it already")
        return found

    def _basic_event(self, name: str, lower: Number, upper: Number, element: Element) -> list[Clause]:
        atom, place = self.fails[name], element.place
        return [Clause(Atom("basic_event", atom.args), place), Clause(Weighted(lower, upper, atom), place)]

    def _formula(self, element: Element, gate: Definition) -> Formula:
        if (tag := element.tag) in REFERENCES:
            event = self.model.events.resolve(element, gate.scope)
            element.parts(0, 0)
            if event.kind == GATE:
                self.inputs[gate.name].append(event.name)
            return self.occurs.get(event.name) or self.fails[event.name]
        if tag == "constant":
            return TRUE if element.truth() else FALSE
        parts = tuple([self._formula(part, gate) for part in element.children])
        if tag not in ARGUMENTS:
            raise element.unsupported("in a formula")
        element.parts(*ARGUMENTS[tag])
        match tag:
            case "and" | "null":
                return conjunction(parts)
            case "or":
                return parts[0] if len(parts) == 1 else Op(";", parts)
            case "not" | "nand":
                return negation(conjunction(parts))
            case "nor":
                return conjunction(map(negation, parts))
            case "imply":
                return Op("=>", parts)
            case "iff":
                return _all_equivalent(parts)
            case "xor":
                return _all_equivalent(parts) if len(parts) % 2 else negation(_all_equivalent(parts))
        if len(set(parts)) < len(parts):
            raise element.error(f"<{tag}> has the same input twice")
        enough = Op("at_least", (element.count("min"), *parts))
        if tag == "atleast":
            return enough
        return Op(",", (enough, negation(Op("at_least", (element.count("max") + 1, *parts)))))


def _all_equivalent(parts: Sequence[Formula]) -> Formula:
    """`a <=> b <=> ...`, which holds when an even number are false, as a balanced tree."""
    half = len(parts) // 2
    return Op("<=>", (_all_equivalent(parts[:half]), _all_equivalent(parts[half:]))) if half else parts[0]


def _cause_name(group: Definition, together: Sequence[Definition], members: Sequence[Definition]) -> str:
    return group.name if len(together) == len(members) else " and ".join(each.name for each in together)
