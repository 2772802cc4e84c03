"""Dempster's rule, exactly, by Shenoy-Shafer propagation on a junction tree.

A focal set is a mask over the cells of one table. Each table combines its own sources with what its
children send, and sends the result on, projected to the separator. Masses stay unnormalised integers.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import reduce
from itertools import compress
from operator import or_

from kb.deadline import Deadline, OutOfRoom
from kb.ground.circuit import TRUE
from kb.ground.problem import Problem
from kb.numbers import common_scale
from kb.stages import stage
from reasoner.boolean.bits import set_bits
from reasoner.boolean.certain import ExactlyOne, always
from reasoner.decomposition.junction_tree import JunctionTree, junction_tree
from reasoner.decomposition.tables import Table
from reasoner.decomposition.triangulation import TooWide
from reasoner.modes.ds.sources import Reading, atoms_of
from reasoner.outcome import EXACT, IMPOSSIBLE, UNSUPPORTED, Outcome
from reasoner.workspace import Workspace

MOST_CELLS = 1 << 21
MOST_FOCAL_BYTES = 1 << 29
LARGE_FRAME = 64

Masses = list[tuple[int, int]]  # an event or a mask of cells, and its weight


def solve(problem: Problem, workspace: Workspace) -> Outcome:
    reading, target = Reading(problem), problem.target
    try:
        with stage("Dempster's rule", sources=len(reading.sources)):
            combination = Combination(reading, [target], workspace.deadline)
            root, factors = combination.collect()
            factors.sort(key=len)
            rest = reduce(combination.combine, factors[:-1], [(root.allowed, 1)])
    except TooWide as wide:
        return Outcome(UNSUPPORTED, note=f"`ds` needs tables of width {wide.width} or more here, which is too wide")
    except OutOfRoom:
        return Outcome(UNSUPPORTED, note="Dempster's rule gives more focal sets here than memory can hold")
    areas = root.allowed, root.mask(target), root.mask(-target)
    agreeing, plausible, doubtful = _meeting(rest, factors[-1], areas, workspace.deadline)
    if not agreeing:
        return Outcome(IMPOSSIBLE, conflict=Fraction(1))
    lower, upper = 1 - Fraction(doubtful, agreeing), Fraction(plausible, agreeing)
    conflict, left_out = 1 - Fraction(agreeing, combination.scale), tuple(sorted(reading.left_out))
    return Outcome(EXACT, lower, upper, conflict, "left out" if left_out else "", left_out)


class Combination:
    """The sources on a tree in which `asked` events share a table. `scale` is the weight that stands for 1."""

    def __init__(self, reading: Reading, asked: Sequence[int], deadline: Deadline) -> None:
        self._deadline, self.scale, circuit = deadline, 1, reading.circuit
        sources, frames = _simplified(reading, asked)
        self._sources: list[Masses] = []
        for given, weights, whole in sources:
            focal = [(focus if given == TRUE else circuit.implies(given, focus), w) for focus, w in weights.items()]
            self._sources.append([entry for entry in [*focal, (TRUE, whole - sum(weights.values()))] if entry[1]])
            self.scale *= whole
        scopes = [[focus for focus, _ in masses] for masses in self._sources]
        certain = [*map(ExactlyOne, frames), *map(always, reading.certain)]
        self.tree: JunctionTree = junction_tree(circuit, certain, [*scopes, asked], MOST_CELLS, deadline)
        self._root = self.tree.home(asked)

    def collect(self) -> tuple[Table, list[Masses]]:
        """The table of the asked events, and mass functions on it that combine to the whole."""
        tables = self.tree.tables
        factors: list[list[Masses]] = [[[(table.allowed, 1)]] for table in tables]
        for masses in self._sources:
            home = self.tree.home(focus for focus, _ in masses)
            factors[home].append([(tables[home].mask(focus), weight) for focus, weight in masses])
        for source, target, separator in self.tree.messages(self._root):
            combined = reduce(self.combine, sorted(factors[source], key=len))
            factors[target].append(_projected(combined, tables[source], tables[target], separator))
        return tables[self._root], factors[self._root]

    def combine(self, one: Masses, other: Masses) -> Masses:
        length = max((mask.bit_length() for mask, _ in one), default=0) // 8 + 1
        sums: dict[bytes, int] = defaultdict(int)  # by bytes, since long masks have few distinct hashes
        masks = [mask for mask, _ in other]
        for mask, weight in one:
            self._deadline.check()
            if len(sums) * (length + 150) > MOST_FOCAL_BYTES:
                raise OutOfRoom
            for second, share in compress(other, map(mask.__and__, masks)):
                sums[(mask & second).to_bytes(length, "little")] += weight * share
        return [(int.from_bytes(key, "little"), weight) for key, weight in sums.items()]


def _simplified(
    reading: Reading, asked: Sequence[int]
) -> tuple[list[tuple[int, dict[int, int], int]], list[tuple[int, ...]]]:
    """Each source as its condition, integer weights and their whole; and the frames.

    Members of a large frame that only one source tells apart, each as a focal set of its own, become one.
    """
    circuit, sources = reading.circuit, []
    for source in reading.sources:
        shares, whole = common_scale(source.masses)
        weights = dict(zip(source.foci, shares, strict=True))
        if len(weights) < len(shares):
            weights = dict.fromkeys(weights, 0)
            for focus, share in zip(source.foci, shares, strict=True):
                weights[focus] += share
        sources.append((TRUE if reading.rests_on_evidence(source) else source.given, weights, whole))
    frames = list(reading.frames)
    large = [at for at, frame in enumerate(frames) if len(frame) > LARGE_FRAME]
    if large:
        sources = _without_silent(sources, reading, asked)
    for at in large:
        widest = max((weights for _, weights, _ in sources), key=len, default={})
        others = [focus for given, weights, _ in sources for focus in (given, *(() if weights is widest else weights))]
        others += [focus for focus in widest if focus < 0 or circuit.nodes[focus] is not None]
        others += [member for frame in frames if frame is not frames[at] for member in frame]
        distinct = atoms_of(circuit, [*asked, *reading.certain, *others])
        alike = [atom for atom in frames[at] if atom not in distinct and atom > 0 and circuit.nodes[atom] is None]
        if alike:
            widest[alike[0]] = sum([widest.pop(atom, 0) for atom in alike])
            merged = set(alike[1:])
            frames[at] = tuple([member for member in frames[at] if member not in merged])
    return sources, frames


def _without_silent(
    sources: list[tuple[int, dict[int, int], int]], reading: Reading, asked: Sequence[int]
) -> list[tuple[int, dict[int, int], int]]:
    """A source says nothing if its evidence is an atom that is nowhere else, since that may be false."""
    circuit = reading.circuit
    lone = Counter(given for given, _, _ in sources if given > 0 and circuit.nodes[given] is None)
    if not lone:
        return sources
    elsewhere = [focus for given, weights, _ in sources for focus in (*weights, *([] if given in lone else [given]))]
    used = atoms_of(circuit, [*asked, *reading.certain, *elsewhere, *(at for frame in reading.frames for at in frame)])
    return [source for source in sources if source[0] not in lone or source[0] in used]


def _projected(masses: Masses, source: Table, target: Table, separator: Sequence[int]) -> Masses:
    """Each focal set as the cells of `target` that agree with one of its own."""
    above: dict[int, int] = defaultdict(int)
    for cell, key in zip(target.cells(), target.keys(separator), strict=True):
        above[key] |= 1 << cell
    key_of = dict(zip(source.cells(), source.keys(separator), strict=True))
    sums: dict[frozenset[int], int] = defaultdict(int)
    for mask, weight in masses:
        sums[frozenset([key_of[cell] for cell in set_bits(mask)])] += weight
    return [(reduce(or_, [above[key] for key in keys], 0), weight) for keys, weight in sums.items()]


def _meeting(one: Masses, other: Masses, areas: Iterable[int], deadline: Deadline) -> list[int]:
    """For each area, the weight of the pairs that meet inside it. The last combination need not be built."""
    holders: dict[int, int] = defaultdict(int)  # for each cell, which sets of `other` have it
    planes: dict[int, int] = defaultdict(int)  # for each binary digit, which weights have it
    for number, (mask, weight) in enumerate(other):
        deadline.check()
        for index, bits in ((holders, mask), (planes, weight)):
            for bit in set_bits(bits):
                index[bit] |= 1 << number

    def met(mask: int) -> int:
        deadline.check()
        sets = reduce(or_, [holders[cell] for cell in set_bits(mask)], 0)
        return sum([(sets & plane).bit_count() << digit for digit, plane in planes.items()]) if sets else 0

    return [sum(weight * met(mask & area) for mask, weight in one) for area in areas]
