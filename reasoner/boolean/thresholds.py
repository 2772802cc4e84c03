"""Recognising a gate as "at least k of these literals", from the steps of a sequential counter."""

from __future__ import annotations

from typing import NamedTuple

from kb.ground.circuit import Circuit


class Threshold(NamedTuple):
    literals: frozenset[int]
    least: int

    def negated(self) -> Threshold:
        return Threshold(frozenset([-literal for literal in self.literals]), len(self.literals) - self.least + 1)


def threshold(circuit: Circuit, gate: int) -> Threshold | None:
    """Over literals of distinct atoms. None if it is no such gate, or is built in some other way."""
    known: dict[int, Threshold] = {}
    steps: dict[int, tuple[Threshold, int]] = {}  # conjunctions of a threshold and one more literal
    for node in circuit.cone([gate]):
        found: Threshold | None = Threshold(frozenset([node]), 1)
        if (inputs := circuit.nodes[node]) is not None:
            plain = [each for each in inputs if circuit.nodes[abs(each)] is None]
            others = [each for each in inputs if circuit.nodes[abs(each)] is not None]
            if len(plain) == len(others) == 1 and others[0] in known:
                steps[node] = known[others[0]], plain[0]
            found = _all_of(inputs, known) or _none_of(inputs, known, steps)
        if found:
            known[node], known[-node] = found, found.negated()
        elif node not in steps:
            return None
    return known.get(gate)


def _all_of(inputs: tuple[int, ...], known: dict[int, Threshold]) -> Threshold | None:
    parts = [known[each] for each in inputs if each in known and known[each].least == len(known[each].literals)]
    if not parts or len(parts) < len(inputs):
        return None
    literals = frozenset[int]().union(*[part.literals for part in parts])
    return Threshold(literals, len(literals)) if len(set(map(abs, literals))) == len(literals) else None


def _none_of(
    inputs: tuple[int, ...], known: dict[int, Threshold], steps: dict[int, tuple[Threshold, int]]
) -> Threshold | None:
    """The negation of a count that grows by steps: k of S, or k - 1 of S and x, is k of S and x."""
    starts = [known[-each] for each in inputs if -each in known]
    growth = dict(steps[-each] for each in inputs if -each not in known and -each in steps)
    if len(starts) != 1 or len(growth) != len(inputs) - 1:
        return None
    literals, least = starts[0]
    while growth:
        literal = growth.pop(Threshold(literals, least - 1), 0)
        if not literal or literal in literals or -literal in literals:
            return None
        literals |= {literal}
    return Threshold(literals, least).negated()
