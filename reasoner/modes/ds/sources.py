"""A Problem read as sources for Dempster's rule."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from kb.ground.circuit import TRUE, Circuit
from kb.ground.problem import Conditional, Independent, Mass, OneOf, Problem
from kb.numbers import Number, total
from reasoner.outcome import USUALLY_AT_LEAST

if TYPE_CHECKING:
    from typing_extensions import assert_never


class Source(NamedTuple):
    """Each mass is on `given => focus`, and what is missing from 1 is on true."""

    given: int
    foci: Sequence[int]
    masses: Sequence[Number]
    statements: Sequence[int]


class Reading:
    """`certain` literals and `frames` have all their mass on themselves."""

    def __init__(self, problem: Problem) -> None:
        self.circuit = circuit = Circuit(problem.nodes)
        self.certain = [problem.condition, *problem.evidence]
        self.observed = set(circuit.conjuncts(self.certain))
        self.frames: list[tuple[int, ...]] = []
        self.sources: list[Source] = []
        self.left_out: list[int] = []
        conditionals: list[tuple[int, Conditional]] = []
        for index, statement in enumerate(problem.constraints):
            if isinstance(statement, Conditional):
                conditionals.append((index, statement))
            elif isinstance(statement, OneOf):
                self.frames.append(statement.members)
            elif isinstance(statement, Mass):
                self.sources.append(Source(statement.given, statement.members, statement.masses, [index]))
            elif isinstance(statement, Independent):
                self.left_out.append(index)
            elif TYPE_CHECKING:
                assert_never(statement)
        self._add(conditionals, self._posterior_atoms())

    def rests_on_evidence(self, source: Source) -> bool:
        return self.observed.issuperset(self.circuit.conjuncts([source.given]))

    def _posterior_atoms(self) -> set[int]:
        """The atoms of which an observed mass function already gives the posterior."""
        posteriors = [source for source in self.sources if source.given != TRUE and self.rests_on_evidence(source)]
        spoken = atoms_of(self.circuit, (focus for source in posteriors for focus in source.foci))
        for frame in [frame for frame in self.frames if not spoken.isdisjoint(frame)]:
            spoken.update(frame)
        return spoken

    def _add(self, conditionals: list[tuple[int, Conditional]], posterior: set[int]) -> None:
        rest: list[tuple[int, Conditional]] = []
        for entry in conditionals:
            then, given, lower, upper, usually = conditional = entry[1]
            if (lower.denominator == 1 or upper.denominator == 1) and conditional.strict:
                self.certain.append(self.circuit.implies(given, then if lower else -then))
            elif given == TRUE and (then in posterior or not posterior.isdisjoint(self.circuit.atoms([then]))):
                self.left_out.append(entry[0])
            else:
                rest.append(entry)
        grouped = self._add_distributions(rest) if rest and self.frames else set()
        for index, (then, given, lower, upper, usually) in rest:
            if index not in grouped:
                masses = USUALLY_AT_LEAST if usually else lower, 1 - upper
                self.sources.append(Source(given, (then, -then), masses, [index]))

    def _add_distributions(self, conditionals: list[tuple[int, Conditional]]) -> set[int]:
        """Point weights with one condition, on distinct atoms of one frame, are one source."""
        alike: dict[int, list[tuple[int, Number, int]]] = defaultdict(list)
        for index, each in conditionals:
            if each.lower == each.upper and not each.usually:
                alike[each.then].append((each.given, each.lower, index))
        found: dict[frozenset[int], Source] = {}
        for frame in self.frames:
            by_condition = defaultdict(list)
            for atom in frame:
                for given, mass, index in alike.get(atom, ()):
                    by_condition[given].append((atom, mass, index))
            for given, entries in by_condition.items():
                source = Source(given, *zip(*entries, strict=True))
                if 1 < len(entries) == len(set(source.foci)) and total(source.masses) <= 1:
                    found[frozenset(source.statements)] = source
        # Where frames overlap, a group that another holds whole is no source of its own.
        uses = Counter(index for group in found for index in group)
        shared = [group for group in found if any(uses[index] > 1 for index in group)]
        inner = {group for group in shared if any(group < other for other in shared)}
        self.sources += [source for group, source in found.items() if group not in inner]
        return set(uses)


def atoms_of(circuit: Circuit, literals: Iterable[int]) -> set[int]:
    """Like `Circuit.atoms`, but quick when nearly all the literals are atoms."""
    nodes, found = circuit.nodes, set(map(abs, literals))
    gates = [node for node in found if nodes[node] is not None]
    found.difference_update(gates)
    found.update(circuit.atoms(gates))
    return found
