"""The semantics by brute force over all worlds. It shares no code with the product.

A world is a frozenset of true atoms, and a formula is its text with a predicate on worlds.
"""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product


@dataclass(frozen=True)
class Formula:
    text: str
    holds: object
    atoms: frozenset

    def __and__(self, other):
        return _join(self, ",", other, lambda a, b: a and b)

    def __or__(self, other):
        return _join(self, ";", other, lambda a, b: a or b)

    def __invert__(self):
        return Formula(f"not {self.text}", lambda world: not self.holds(world), self.atoms)


def _join(left, symbol, right, combine):
    text = f"({left.text} {symbol} {right.text})"
    return Formula(text, lambda world: combine(left.holds(world), right.holds(world)), left.atoms | right.atoms)


TRUE = Formula("true", lambda world: True, frozenset())


def atom(name):
    return Formula(name, lambda world: name in world, frozenset([name]))


def random_formula(rng, names, size):
    """Each atom stands at most once, so that no formula is trivial."""
    chosen = rng.sample(names, min(size, len(names)))
    if len(chosen) == 1:
        return atom(chosen[0]) if rng.random() < 0.6 else ~atom(chosen[0])
    cut = rng.randrange(1, len(chosen))
    left, right = random_formula(rng, chosen[:cut], cut), random_formula(rng, chosen[cut:], len(chosen) - cut)
    implies, same = (lambda a, b: b or not a), (lambda a, b: a == b)
    options = [
        left & right,
        left | right,
        ~(left & right),
        _join(left, "=>", right, implies),
        _join(left, "<=>", right, same),
    ]
    return rng.choices(options, [5, 3, 1, 1, 1])[0]


def all_worlds(names):
    names = sorted(names)
    return [
        frozenset(n for n, bit in zip(names, bits, strict=True) if bit) for bits in product((0, 1), repeat=len(names))
    ]


@dataclass(frozen=True)
class Conditional:
    then: Formula
    given: Formula
    lower: Fraction
    upper: Fraction
    usually: bool = False

    @property
    def text(self):
        weight = "usually" if self.usually else f"[{self.lower}, {self.upper}]"
        return f"{weight} :: {self.then.text}" + ("." if self.given is TRUE else f" | {self.given.text}.")

    @property
    def strict(self):
        return not self.usually and (self.lower == 1 or self.upper == 0)

    @property
    def atoms(self):
        return self.then.atoms | self.given.atoms

    def under(self, evidence):
        return Conditional(self.then, self.given & evidence, self.lower, self.upper, self.usually)

    def rows(self, worlds):
        """Each has a product of at least 0 with the weights of the worlds."""
        truth = [(self.given.holds(world), self.then.holds(world)) for world in worlds]
        return [[g * (t - self.lower) for g, t in truth], [g * (self.upper - t) for g, t in truth]]


def random_conditional(rng, names, usually=0.0, strict=0.15):
    then = random_formula(rng, names, rng.choice([1, 1, 1, 2, 3]))
    rest = [name for name in names if name not in then.atoms or rng.random() < 0.1]
    given = random_formula(rng, rest, rng.choice([1, 1, 2, 3])) if rest and rng.random() < 0.75 else TRUE
    if (draw := rng.random()) < usually + strict:
        return Conditional(then, given, Fraction(1), Fraction(1), usually=draw < usually)
    lower = Fraction(rng.randrange(11), 10)
    return Conditional(then, given, lower, min(Fraction(1), lower + Fraction(rng.choice([0, 1, 2, 5]), 10)))


def minimise(cost, rows, normal):
    """The least cost.y with y >= 0, row.y >= 0 for each row and normal.y = 1, or None. A textbook tableau."""
    width, height = len(cost), len(rows)
    table = [[-value for value in row] + [int(i == k) for k in range(height)] + [0, 0] for i, row in enumerate(rows)]
    table.append([*normal, *[0] * height, 1, 1])  # with an artificial variable, dearer than any ratio
    table = [[Fraction(value) for value in line] for line in table]
    basis = list(range(width, width + height + 1))
    reduced = [c - 3 * a for c, a in zip([*cost, *[0] * height, 3, 0], table[-1], strict=True)]
    while (entering := next((j for j, value in enumerate(reduced[:-1]) if value < 0), None)) is not None:
        _, _, leaving = min(
            (line[-1] / line[entering], basis[i], i) for i, line in enumerate(table) if line[entering] > 0
        )
        pivot = table[leaving] = [value / table[leaving][entering] for value in table[leaving]]
        for line in [*table, reduced]:
            if line is not pivot and (factor := line[entering]):
                line[:] = [value - factor * p if p else value for value, p in zip(line, pivot, strict=True)]
        basis[leaving] = entering
    return -reduced[-1] if -reduced[-1] <= 1 else None


def least(worlds, conditionals, query, evidence, extra_rows=()):
    rows = [*(row for each in conditionals for row in each.rows(worlds) if min(row, default=0) < 0), *extra_rows]
    normal = [int(evidence.holds(world)) for world in worlds]
    return minimise([e * query.holds(world) for e, world in zip(normal, worlds, strict=True)], rows, normal)


def can_happen(worlds, conditionals, event):
    return least(worlds, conditionals, TRUE, event) is not None


def tight(worlds, conditionals, query, evidence, extra_rows=()):
    """With `usually` read as 1."""
    if (lower := least(worlds, conditionals, query, evidence, extra_rows)) is None:
        return "inconsistent" if least(worlds, conditionals, TRUE, TRUE, extra_rows) is None else "impossible"
    return lower, 1 - least(worlds, conditionals, ~query, evidence, extra_rows)


def relevant(conditionals, *formulas):
    atoms = frozenset().union(*(formula.atoms for formula in formulas))
    while True:
        linked = [each for each in conditionals if each.atoms & atoms]
        if (wider := atoms.union(*(each.atoms for each in linked))) == atoms:
            return all_worlds(atoms), linked
        atoms = wider


def in_the_limit(worlds, conditionals, evidence):
    outside = [world for world in worlds if not evidence.holds(world)]
    while dropped := [c for c in conditionals if c.usually and can_happen(outside, conditionals, c.given)]:
        conditionals = [each for each in conditionals if each not in dropped]
    return conditionals


def bounds(conditionals, query, evidence):
    worlds, linked = relevant(conditionals, query, evidence)
    return tight(worlds, in_the_limit(worlds, linked, evidence), query, evidence)


def levels(worlds, conditionals):
    found, strict = [], [each for each in conditionals if each.strict]
    remaining = [each for each in conditionals if not each.strict]
    while remaining:
        level = [c for c in remaining if can_happen(list(filter(c.given.holds, worlds)), remaining + strict, TRUE)]
        found.append(level or remaining)
        remaining = [each for each in remaining if each not in found[-1]]
    return found


def is_candidate(worlds, conditional, conditionals, evidence):
    if conditional.usually or conditional.strict or conditional.given is TRUE:
        return conditional.usually
    cases = [world for world in worlds if conditional.given.holds(world)]
    for each in conditionals:
        cases = [w for w in cases if not (each.strict and each.given.holds(w)) or each.then.holds(w) == each.lower]
    settled = {name for name in frozenset().union(*worlds) if len({name in world for world in cases}) < 2}
    barred = conditional.given.atoms | settled
    effects = conditional.then.atoms - barred
    for _ in conditionals:
        effects = effects.union(*(each.then.atoms - barred for each in conditionals if each.given.atoms & effects))
    return not effects & evidence.atoms


def inherit(conditionals, query, evidence):
    worlds, linked = relevant(conditionals, query, evidence)
    bounded, weighted = in_the_limit(worlds, linked, evidence), [each for each in linked if not each.usually]
    if isinstance(outcome := tight(worlds, bounded, query, evidence), str):
        return outcome
    ranks = levels(worlds, linked)[::-1]

    def score(chosen):
        return [sum(each in level for each in chosen) for level in ranks]

    def admissible(chosen):
        inherited = [each.under(evidence) for each in chosen]
        numeric = [each for each in inherited if not each.usually]
        return can_happen(worlds, bounded + inherited, evidence) and all(
            can_happen(worlds, weighted + numeric, each.given) for each in numeric
        )

    candidates = [each for each in linked if is_candidate(worlds, each, linked, evidence)]
    subsets = [chosen for size in range(len(candidates) + 1) for chosen in combinations(candidates, size)]
    best = []
    for chosen in sorted(subsets, key=score, reverse=True):
        if best and score(chosen) < score(best[0]):
            break
        best += [chosen] if admissible(chosen) else []
    intervals = [tight(worlds, bounded + [each.under(evidence) for each in chosen], query, evidence) for chosen in best]
    return min(lower for lower, _ in intervals), max(upper for _, upper in intervals)


def dempster(worlds, sources, query):
    """Belief, plausibility and conflict. A source is a list of (formula, mass); the rest is on true."""
    combined = {frozenset(worlds): Fraction(1)}
    for source in sources:
        entries = [*source, (TRUE, 1 - sum(mass for _, mass in source))]
        following = {}
        for (focal, mass), (formula, share) in product(combined.items(), entries):
            if share and (meet := frozenset(filter(formula.holds, focal))):
                following[meet] = following.get(meet, 0) + mass * share
        combined = following
    if not (whole := sum(combined.values())):
        return "impossible"
    belief, plausibility = (sum(m for f, m in combined.items() if test(map(query.holds, f))) for test in (all, any))
    return belief / whole, plausibility / whole, 1 - whole
