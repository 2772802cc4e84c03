"""Chance rules and blocks by brute force: every vertex, and every outcome. It shares no code with the product."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, permutations, product
from math import prod

from tests import oracle
from tests.oracle import TRUE, Conditional, atom


@dataclass(frozen=True)
class Chance:
    """`weights` has an interval for each head. A body is a list of (name, whether it must hold)."""

    heads: tuple
    weights: tuple
    body: tuple
    exhaustive: bool = False

    @property
    def text(self):
        heads = [f"[{low}, {high}] :: {head}" for head, (low, high) in zip(self.heads, self.weights, strict=True)]
        body = ", ".join(name if holds else f"not {name}" for name, holds in self.body) or "true"
        if self.weights == ((1, 1),) and self.body:
            return f"{self.heads[0]} :- {body}."
        return f"one_of {{ {', '.join(heads)} }} <- {body}." if self.exhaustive else f"{' ; '.join(heads)} <- {body}."

    def vertices(self):
        """Fill the outcomes up in every order. The last outcome is none."""
        ends, found = [*self.weights, (0, int(not self.exhaustive))], set()
        for order in permutations(range(len(ends))):
            point = [low for low, _ in ends]
            for at in order:
                point[at] += min(1 - sum(point), ends[at][1] - ends[at][0])
            found.add(tuple(point))
        return sorted(found)


def random_chance(rng, heads, body, precise=0.4):
    shares = [rng.choice([0, 1, 2, 3, 5]) for _ in heads]
    exhaustive = len(heads) > 1 and sum(shares) > 0 and rng.random() < 0.6
    whole = sum(shares) + (0 if exhaustive else rng.randint(1, 4))
    slack = 0 if rng.random() < precise else Fraction(1, rng.choice([4, 10, 20]))
    weights = [(max(Fraction(share, whole) - slack, 0), min(Fraction(share, whole) + slack, 1)) for share in shares]
    return Chance(tuple(heads), tuple(weights), tuple(body), exhaustive)


def random_program(rng, inputs=(), precise=0.4):
    """Rules in strata, with tables, noisy-ors and cycles. Only what lies in an earlier stratum is negated."""
    rules, below = [], list(inputs)
    for stratum in ("pq", "rs", "tu")[: 2 if inputs else 3]:
        shape = rng.choice(["table", "causes", "cycle"])
        if shape == "table":
            heads = stratum[: rng.randint(1, 2)]
            parent = rng.sample(below, min(1, len(below)))
            rules += [random_chance(rng, heads, [(x, truth) for x in parent], precise) for truth in {True, not parent}]
        else:
            heads = stratum
            for chosen in (heads[0], rng.choice([heads, heads[1]]), rng.choice(heads))[: 3 if below else 2]:
                body = [(x, rng.random() < 0.7) for x in rng.sample(below, min(len(below), rng.randint(0, 2)))]
                rules.append(random_chance(rng, chosen, body, precise))
            if shape == "cycle":
                rules.append(random_chance(rng, heads[0], [(heads[1], True)], precise))
                rules.append(Chance((heads[1],), ((1, 1),), ((heads[0], True),)))
        below += heads
    return rules, below


def outcomes(rules, world):
    """For each way that the choices can fall, the least model above this world."""
    ways = [[at for at in range(len(rule.heads) + 1) if any(x[at] for x in rule.vertices())] for rule in rules]
    for picks in product(*ways):
        true = set(world)
        for stratum in ("pq", "rs", "tu"):
            for _ in stratum:
                for rule, pick in zip(rules, picks, strict=True):
                    if rule.heads[0] in stratum and all((name in true) == holds for name, holds in rule.body):
                        true.update(rule.heads[pick : pick + 1])
        yield picks, frozenset(true)


def vertex_count(rules):
    return prod(len(rule.vertices()) for rule in rules)


def chances(rules, worlds, query, evidence):
    """At each vertex of the choices: for each world, the chance of the evidence with the query, and of the evidence."""
    tables = []
    for world in worlds:
        seen = [(picks, query.holds(model)) for picks, model in outcomes(rules, world) if evidence.holds(model)]
        tables.append([{picks: 1 for picks, holds in seen if holds}, {picks: 1 for picks, _ in seen}])

    def summed(tables, remaining):
        if not remaining:
            yield [[table.get((), 0) for table in pair] for pair in tables]
            return
        for vertex in remaining[-1].vertices():
            smaller = [[{}, {}] for _ in tables]
            for pair, sums in zip(tables, smaller, strict=True):
                for table, into in zip(pair, sums, strict=True):
                    for picks, weight in table.items():
                        into[picks[:-1]] = into.get(picks[:-1], 0) + weight * vertex[picks[-1]]
            yield from summed(smaller, remaining[:-1])

    return summed(tables, rules)


def block_vertices(names, conditionals):
    """Each as a weight for each world, from every choice of tight constraints."""
    worlds, found = oracle.all_worlds(names), set()
    rows = [[int(at == other) for other in range(len(worlds))] for at in range(len(worlds))]
    rows += [row for each in conditionals for row in each.rows(worlds)]
    for tight in combinations(rows, len(worlds) - 1):
        point = _solved([[*map(Fraction, row), 0] for row in tight] + [[Fraction(1)] * (len(worlds) + 1)])
        if point and all(sum(map(Fraction.__mul__, point, row)) >= 0 for row in rows):
            found.add(tuple(point))
    return [dict(zip(worlds, point, strict=True)) for point in found]


def _solved(lines):
    for at in range(len(lines)):
        pivot = next((line for line in lines[at:] if line[at]), None)
        if pivot is None:
            return None
        lines.remove(pivot)
        pivot = [value / pivot[at] for value in pivot]
        lines = [[value - line[at] * p for value, p in zip(line, pivot, strict=True)] for line in lines]
        lines.insert(at, pivot)
    return [line[-1] for line in lines]


def bounds(rules, blocks, query, evidence):
    """Each block is (names, conditionals). The first one is a linear program, and the others' vertices are listed."""
    (names, conditionals), *others = blocks or [((), ())]
    own, worlds = oracle.all_worlds(names), oracle.all_worlds([name for names, _ in blocks for name in names])
    rows, listed = [row for each in conditionals for row in each.rows(own)], [block_vertices(*x) for x in others]
    if not all(listed) or not oracle.can_happen(own, conditionals, TRUE):
        return "inconsistent"
    found = []
    for by_world in chances(rules, worlds, query, evidence):
        for points in product(*listed):
            both, seen = ([0] * len(own) for _ in "12")
            for world, (joint, marginal) in zip(worlds, by_world, strict=True):
                weight = prod(point[world & set(block[0])] for point, block in zip(points, others, strict=True))
                both[own.index(world & set(names))] += weight * joint
                seen[own.index(world & set(names))] += weight * marginal
            if (lower := _least_ratio(both, rows, seen)) is not None:
                found.append((lower, 1 - _least_ratio([y - x for x, y in zip(both, seen, strict=True)], rows, seen)))
    return (min(low for low, _ in found), max(high for _, high in found)) if found else "impossible"


def _least_ratio(numerators, rows, denominators):
    if len(numerators) == 1:
        return Fraction(numerators[0], denominators[0]) if denominators[0] else None
    return oracle.minimise(numerators, rows, denominators)


def random_block(rng, names):
    """Weights on most of its atoms, and perhaps a conditional between them."""
    lows = [Fraction(rng.randint(0, 6), 10) for _ in names]
    weights = [
        Conditional(atom(name), TRUE, low, low + Fraction(rng.choice([0, 0, 1, 3]), 10))
        for name, low in zip(names, lows, strict=True)
        if rng.random() < 0.9
    ]
    tie = len(names) > 1 and rng.random() < 0.5
    return tuple(names), weights + [oracle.random_conditional(rng, list(names))] * tie


def text_of(rules, blocks):
    lines = [rule.text for rule in rules] + [each.text for _, conditionals in blocks for each in conditionals]
    lines += [f"uncertain {name}/0." for names, _ in blocks for name in names]

    if len(blocks) > 1:
        lines.append("independent " + ", ".join(f"{{ {', '.join(names)} }}" for names, _ in blocks) + ".")
    return "\n".join(lines)
