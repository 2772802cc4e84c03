"""Dempster's rule against two libraries, from loaded sources to an answer.

For the product, loaded sources are the ground Problem; the time to parse and ground it is shown beside.
"""

import random
from fractions import Fraction

from benchmarks import families
from benchmarks.measure import check, timed


def ours(text, query):
    from reasoner import Reasoner
    from reasoner.api import as_query
    from reasoner.modes.ds import combination as ds
    from reasoner.workspace import Workspace

    loading, grounded = timed(lambda: Reasoner.from_text(text).inquiry.ground(as_query(query).statement.formula))
    return loading, *best(ds.solve, grounded.problem, Workspace())


def best(call, *arguments):
    return min((timed(call, *arguments) for _ in range(3)), key=lambda run: run[0])


def many_focal_sets(seed):
    import pybelief

    rng, sources, text = random.Random(seed), [], "one_of { t(N) : between(0, 19, N) }."
    for _ in range(2):
        weights = {mask: rng.randint(1, 1000) for mask in rng.sample(range(1, 1 << 20), 1000)}
        masses = {mask: Fraction(weight, sum(weights.values())) for mask, weight in weights.items()}
        entries = (
            f"{mass} :: {' ; '.join(f't({n})' for n in range(20) if mask >> n & 1)}." for mask, mass in masses.items()
        )
        text += f"mass true {{ {' '.join(entries)} }}\n"
        sources.append(
            pybelief.MassFunction(list(map(str, range(20))), {mask: float(mass) for mask, mass in masses.items()})
        )
    theirs = best(lambda: sources[0].combine_dempster(sources[1]).belief(0b1111111111))
    return ours(text, " ; ".join(f"t({n})" for n in range(10))), "pybelief", theirs


def lottery(players):
    from pyds import MassFunction

    text = f"player(P) :- between(1, {players}, P). one_of {{ wins(P) : player(P) }}. ticket. fair."
    text += (
        f"mass ticket {{ 0.1 :: wins(1). 0.9 :: not wins(1). }} mass fair {{ 1/{players} :: wins(P) :- player(P). }}"
    )
    ticket = MassFunction({frozenset([1]): 0.1, frozenset(range(2, players + 1)): 0.9})
    fair = MassFunction({frozenset([player]): 1 / players for player in range(1, players + 1)})
    return ours(text, "wins(1)"), "py_dempster_shafer", best(lambda: (ticket & fair).bel({1}))


def against_peers(bench):
    yield "Input", "Loading", "Answer", "Against", "Ratio of times"
    for name, case in [
        ("1,000 focal sets, twice, over 20", many_focal_sets(bench.seed)),
        ("a lottery of 100,000", lottery(100_000)),
    ]:
        (loading, seconds, outcome), peer, (other, belief) = case
        check(abs(outcome.lower / belief - 1) < 1e-6, name)
        yield name, f"{loading:.2f} s", f"{seconds:.3f} s", f"{peer}: {other:.3f} s", f"{seconds / other:.2f}"
    (_, short, _), (loading, long, outcome) = (
        ours(families.text("chain", size), f"x{size + 1}") for size in (100, 1000)
    )
    check(outcome.lower == Fraction(9, 10) ** 1001, "chain")
    yield "`chain 1000`", f"{loading:.2f} s", f"{long:.3f} s", f"`chain 100`: {short:.3f} s", f"{long / short:.2f}"
