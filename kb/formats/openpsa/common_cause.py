"""Groups of common cause, as an independent event for each set of members that can fail together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from math import comb, prod

from kb import limits
from kb.formats.openpsa.expressions import Evaluator, shortened
from kb.formats.openpsa.model import Definition
from kb.numbers import Number, total

FIRST_LEVEL = {"beta-factor": 2, "MGL": 2, "alpha-factor": 1, "phi-factor": 1}


def causes(
    group: Definition, members: Sequence[Definition], evaluator: Evaluator
) -> Iterator[tuple[tuple[Definition, ...], Number]]:
    """Each set of members, with the probability of the cause that fails just these."""
    element, size = group.element, len(members)
    _, distribution, listed = element.children
    if distribution.tag != "distribution" or listed.tag not in ("factor", "factors"):
        raise element.error("expected <members>, <distribution>, and <factor> or <factors>")
    if (model := element["model"]) not in FIRST_LEVEL:
        raise element.error(f"the model {model} is not supported", f"use {', '.join(FIRST_LEVEL)}")
    factors, level = dict[int, Number](), size if model == "beta-factor" else FIRST_LEVEL[model]
    for factor in [listed] if listed.tag == "factor" else listed.parts(1):
        level = factor.count("level") if "level" in factor.attributes else level
        if level in factors or not FIRST_LEVEL[model] <= level <= size or (factors and model == "beta-factor"):
            raise factor.error(f"this {model} group of {size} members has no place for a factor at level {level}")
        factors[level] = evaluator.probability(factor.parts(1, 1)[0], group.scope)
        level += 1
    if model != "beta-factor" and len(factors) != max(factors) - FIRST_LEVEL[model] + 1:
        raise listed.error(f"expected a factor for each level from {FIRST_LEVEL[model]} to {max(factors)}")
    ordered = [factors[level] for level in sorted(factors)]
    if model == "phi-factor" and abs(total(ordered) - 1) > Fraction(1, 10_000):
        raise listed.error("phi factors must add up to 1")
    if model == "alpha-factor" and not any(ordered):
        raise listed.error("alpha factors cannot all be 0")
    failure, events = evaluator.probability(distribution.parts(1, 1)[0], group.scope), 0
    for count, share in _shares(model, ordered, size):
        limits.TRANSLATED.check(events := events + count * comb(size, count), element.place)
        probability = shortened(share * failure)
        yield from ((together, probability) for together in combinations(members, count))


def _shares(model: str, factors: list[Number], size: int) -> Iterator[tuple[int, Number]]:
    """For each k, the part of a member's probability that one set of k members has."""
    if model == "beta-factor":
        yield from [(1, 1 - factors[0]), (size, factors[0])]
    elif model == "phi-factor":
        yield from enumerate(factors, 1)
    elif model == "MGL":
        for k, beyond in enumerate([*factors, 0], 1):
            yield k, Fraction(prod(factors[: k - 1]) * (1 - beyond), comb(size - 1, k - 1))
    else:  # alpha factors, with tests that are not staggered
        mean = total(k * alpha for k, alpha in enumerate(factors, 1))
        for k, alpha in enumerate(factors, 1):
            yield k, k * alpha / mean / comb(size - 1, k - 1)
