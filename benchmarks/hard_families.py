"""Seeded, generated bases that no few statements settle, or whose rates are far from 1.

python -m benchmarks.hard_families FAMILY SIZE [SEED] > file.kb

Each family returns its lines, and the query's value in the model that the weights were taken from, if there is one.
"""

import itertools
import random
import sys
from fractions import Fraction as F

import numpy as np

from benchmarks.families import conditional_text


def _within_a_tenth(probability, head, body, least_slack):
    p = probability([head, *body]) / probability(body)
    slack = min(p, 1 - p) / 10 + least_slack
    return f"[{max(p - slack, 0):.9f}, {min(p + slack, 1):.9f}] :: {conditional_text(head, body)}."


def _measured(n, r, probability, least_slack):
    """n rates and 2n conditional rates, to within a tenth, and a query that one of them nearly states."""
    pairs = [(atom, []) for atom in range(1, n + 1)]
    while len(pairs) < 3 * n:
        head, *body = [atom * r.choice([1, -1]) for atom in r.sample(range(1, n + 1), r.choice([2, 3, 3]))]
        pairs += [(head, body)] if probability(body) else []
    lines = [_within_a_tenth(probability, head, body, least_slack) for head, body in pairs]
    head, body = max((pair for pair in pairs if len(pair[1]) == 2), key=lambda pair: probability([pair[0], *pair[1]]))
    return [*lines, f"?- {conditional_text(head, body[:1])}."], probability([head, body[0]]) / probability(body[:1])


def _mixture(classes):
    """The probability of a conjunction, when the atoms are independent within each of some equally likely classes."""
    return lambda literals: np.prod(
        [classes[:, x - 1] if x > 0 else 1 - classes[:, -x - 1] for x in literals] or [[1]], axis=0
    ).mean()


def rare(n, seed):
    """Rates near 1%, counted on 200,000 records."""
    rng = np.random.RandomState(seed)
    classes = rng.beta(0.6, 0.6, (4, n)).clip(0.05, 0.95) / 50
    records = (rng.rand(200_000, n) < classes[rng.randint(0, 4, 200_000)]).T.copy()

    def frequency(literals):
        return np.mean(np.all([records[abs(x) - 1] == (x > 0) for x in literals], axis=0))

    return _measured(n, random.Random(seed), frequency, 2e-6)


def _on_many_scales(n, seed):
    rng = np.random.RandomState(seed)
    return _mixture(10 ** (rng.uniform(-5, -1, n) + rng.uniform(-1, 0.5, (4, n))))


def scales(n, seed):
    """Rates from 1e-5 to 0.1 in one base, each up to thirty times as high in one class as in another."""
    return _measured(n, random.Random(seed), _on_many_scales(n, seed), 2e-9)


def rare_union(n, seed):
    """The chance that any of n events happens, from rates as in `scales`: each one's, and 2n given another."""
    probability, atoms = _on_many_scales(n, seed), range(1, n + 1)
    pairs = [(i, [j]) for i, j in random.Random(seed).sample(list(itertools.combinations(atoms, 2)), 2 * n)]
    lines = [_within_a_tenth(probability, *each, 2e-9) for each in [*((atom, []) for atom in atoms), *pairs]]
    return [*lines, f"?- {' ; '.join(f'x{atom}' for atom in atoms)}."], 1 - probability([-atom for atom in atoms])


def _union(n, seed, pairs):
    r = random.Random(seed)
    classes = [[r.random() ** 3 * 3 / n for _ in range(n)] for _ in range(4)]
    records = np.array([[r.random() < p for p in r.choice(classes)] for _ in range(5000)])
    lines = [f"{F(int(records[:, i].sum()), 5000)} :: x{i + 1}." for i in range(n)]
    lines += [f"{F(int((records[:, i] & records[:, j]).sum()), 5000)} :: x{i + 1}, x{j + 1}." for i, j in pairs]
    return [*lines, f"?- {' ; '.join(f'x{i + 1}' for i in range(n))}."], records.any(1).mean()


def union(n, seed):
    """Boole's problem: the chance that any of n events happens, from each one's rate and each pair's."""
    return _union(n, seed, itertools.combinations(range(n), 2))


def sparse_union(n, seed):
    """The same, from 3n of the pairs."""
    return _union(n, seed, random.Random(seed).sample(list(itertools.combinations(range(n), 2)), 3 * n))


def _near_certain(shape, seed):
    r, cells = random.Random(seed), list(itertools.product(*map(range, shape)))
    lines = [f"[0.99, 1] :: g{cells[0]}."]
    for cell in cells[1:]:
        parents = [(*cell[:axis], at - 1, *cell[axis + 1 :]) for axis, at in enumerate(cell) if at]
        lines.append(f"[0.99{r.randint(5, 9)}, 1] :: g{cell} | {', '.join(f'g{each}' for each in parents)}.")
    return [*lines, f"?- g{cells[-1]}."], 1


def grid(n, seed):
    """Near-certain rules on an n by n grid, from one corner to the other."""
    return _near_certain((n, n), seed)


def cube(n, seed):
    return _near_certain((n, n, n), seed)


def lattice(n, seed):
    """Intervals for each cell of an n by n lattice, and for each given its neighbours above and to the left."""
    rng, lines = np.random.RandomState(seed), []
    probability = _mixture((rng.beta(0.3, 0.3, (4, 1)) + rng.uniform(-0.1, 0.1, (4, n * n))).clip(0.02, 0.98))
    for cell in range(1, n * n + 1):
        for body in [[]] + [[cell - 1]] * ((cell - 1) % n > 0) + [[cell - n]] * (cell > n):
            p = probability([cell, *body]) / probability(body)
            lines.append(f"[{max(p - 0.01, 0):.3f}, {min(p + 0.01, 1):.3f}] :: {conditional_text(cell, body)}.")
    middle = n * (n // 2) + n // 2
    return [*lines, f"?- x{middle + n + 1} | x{middle}."], probability([middle + n + 1, middle]) / probability([middle])


def friends(n, seed):
    """Conditionals between friends, in a connected graph where a few people have many."""
    r, ends = random.Random(seed), [0, 1]
    for person in range(2, n):
        ends += [end for other in sorted({r.choice(ends), r.choice(ends)}) for end in (person, other)]
    return [
        *(f"friend(p{i}, p{j}). friend(p{j}, p{i})." for i, j in zip(ends[::2], ends[1::2], strict=True)),
        "person(X) :- friend(X, _).",
        "[0.2, 0.4] :: smokes(X) :- person(X).\n[0.6, 0.8] :: smokes(X) | smokes(Y) :- friend(X, Y).",
        "[0.1, 0.2] :: ill(X) | smokes(X) :- person(X).\n[0.01, 0.02] :: ill(X) | not smokes(X) :- person(X).",
        f"assert smokes(p0).\n?- ill(p{n - 1}).",
    ], 0.7 * 0.15 + 0.3 * 0.015  # on one day in two, everyone smokes with chance 0.7


def hindsight(n, seed):
    """A chain of n links, observed at its far end."""
    link = f"between(0, {n - 1}, I), J is I + 1"
    rules = f"[0.999, 0.9999] :: s(J) | s(I) :- {link}.\n[0.0001, 0.001] :: s(J) | not s(I) :- {link}."
    return ["0.5 :: s(0).", rules, f"s({n}).\n?- s(0)."], (1 + 0.999**n) / 2


def conflicts(n, seed):
    """n weighted conditionals over n / 5 classes and as many traits, half of them denials, for a member of all."""
    r, kinds = random.Random(seed), range(n // 5)
    lines = [f"1 :: c{r.randrange(kind)} | c{kind}." for kind in kinds[1::2]]
    for kind, trait in r.sample(list(itertools.product(kinds, kinds)), n):
        lines.append(f"{r.choice(['[0.8, 0.9]', '[0.1, 0.2]'])} :: t{trait} | c{kind}.")
    return [*lines, f"?- t{trait} | {', '.join(f'c{kind}' for kind in kinds)}."], None


def diamonds(n, seed):
    """n / 2 traits, each likely in one class and unlikely in another, for a member of both."""
    r, pairs = random.Random(seed), range(n // 2)
    lines = [f"[0.{r.randint(60, 90)}, 0.95] :: t{k} | a.\n[0.05, 0.{r.randint(10, 40)}] :: t{k} | b." for k in pairs]
    return [*lines, "?- t0 | a, b."], None


def exceptions(n, seed):
    """A chain of n classes, each of which denies what the one above it has."""
    lines = [f"1 :: c{kind - 1} | c{kind}." for kind in range(1, n)]
    lines += [f"{['[0.8, 0.9]', '[0.1, 0.2]'][kind % 2]} :: t | c{kind}." for kind in range(n)]
    return [*lines, f"[0.4, 0.6] :: seen | c0.\n?- t | c{n - 1}, seen."], None


FAMILIES = {f.__name__: f for f in (rare, scales, union, sparse_union, grid, cube, lattice, friends, hindsight)}
FAMILIES |= {f.__name__: f for f in (rare_union, conflicts, diamonds, exceptions)}

if __name__ == "__main__":
    print("\n".join(FAMILIES[sys.argv[1]](int(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 1)[0]))
