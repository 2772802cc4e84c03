"""Importance weights for a sample of worlds, so that it also fits the rows about rare events.

Each row sets the weight of some events against that of others, and its error is the logarithm of their
ratio, so no scale is special. Raking moves the weights. A row that it cannot mend gets new worlds: light
copies of those that harm it, changed just enough to help.
"""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from reasoner.linear.columns.reduced_costs import Pricer
from reasoner.lp.floats import Array

MARGIN = 0.06  # in the log ratio, by which an inequality should hold
FAR = 0.3  # rows that miss by more show that equal weights will not do
CLOSE_ENOUGH = 0.003
MOST_ROUNDS, RAKINGS, FEWEST_COPIES = 10, 20, 100
MOMENTUM = 0.75
LIGHTEST = 1e-30


def needs_weights(pricer: Pricer, worlds: Array) -> bool:
    return bool((abs(_Sample(pricer, worlds, np.ones(worlds.shape[1]), None).errors()) > FAR).mean() > 0.04)


def calibrated(
    pricer: Pricer, worlds: Array, weights: Array, multipliers: Mapping[int, Fraction] | None = None
) -> tuple[Array, Array, bool]:
    """Other worlds and weights, and whether they fit.

    With `multipliers`, they are to attain the bound that these prove. By complementary slackness, the rows
    that have one are then tight, and only worlds of reduced cost 0 may stay.
    """
    sample, losses = _Sample(pricer, worlds, weights, multipliers), [np.inf, np.inf]
    if multipliers is not None and not sample.evidence.any():
        return worlds[:, :0], weights[:0], False
    best = sample.worlds, sample.weights
    for _ in range(MOST_ROUNDS):
        sample.branch()
        sample.prune()
        sample.rake()
        if (loss := float(sample.misses().sum())) < losses[-1]:
            best = sample.worlds, sample.weights
        losses.append(min(loss, losses[-1]))
        if not loss or losses[-1] > 0.7 * losses[-3]:
            break
    return *best, losses[-1] < FAR


class _Sample:
    def __init__(self, pricer: Pricer, worlds: Array, weights: Array, multipliers: Mapping[int, Fraction] | None):
        self._space, self._tight = pricer.space, pricer.equal[:-1].copy()
        self._events, coefficients = pricer.events[:-2], pricer.coefficients[:-2]
        self._sides = np.array([coefficients.clip(min=0), (-coefficients).clip(min=0)])  # helpful and harmful
        self._tight[[row for row in multipliers or () if row < pricer.normal]] = True
        self._given = pricer.events[pricer.normal, 0]
        self._may_stay = None if multipliers is None else pricer.complementary(multipliers)
        self.worlds, self.weights = worlds[:, :0], np.zeros(0)
        self._truth: Array = np.zeros((len(pricer.space.events), 0), np.float32)
        self._add(worlds, weights / weights.sum())

    @property
    def evidence(self) -> Array:
        """The weight of each world where the query's condition holds, else 0."""
        return self._truth[self._given] * self.weights

    def _add(self, worlds: Array, weights: Array) -> None:
        truth = self._space.truth(worlds)
        free = self._may_stay(truth) if self._may_stay else slice(None)
        self.worlds, self.weights = np.hstack([self.worlds, worlds[:, free]]), np.r_[self.weights, weights[free]]
        self._truth = np.hstack([self._truth, truth[:, free]])

    def _masses(self) -> tuple[Array, Array]:
        """The weight of each term, and of each side of each row."""
        terms = self._sides * (self._truth @ self.weights.astype(np.float32))[self._events]
        return terms, terms.sum(2) + LIGHTEST

    def errors(self, masses: Array | None = None) -> Array:
        """By how much each row's log ratio should rise."""
        helpful, harmful = self._masses()[1] if masses is None else masses
        errors = np.log(harmful / helpful)
        return np.where(self._tight, errors, (errors + MARGIN).clip(min=0) * (harmful > LIGHTEST)).clip(-2, 2)

    def misses(self) -> Array:
        return (abs(self.errors()) - np.where(self._tight, CLOSE_ENOUGH, MARGIN / 2)).clip(min=0)

    def _by_world(self, terms: Array) -> Array:
        by_event = np.bincount(self._events.ravel(), terms.ravel(), len(self._truth))
        return by_event.astype(np.float32) @ self._truth

    def rake(self) -> None:
        """Each world moves by the mean of what the rows ask, weighed by its share in each (SART, with momentum)."""
        move = np.zeros(len(self.weights))
        for turn in range(RAKINGS):
            errors = self.errors(masses := self._masses()[1])
            errors[masses.min(0) <= LIGHTEST] /= 20  # a side with no world may get one in the next round
            shares = self._sides / masses[:, :, None] * (masses[:, :, None] > LIGHTEST)
            if turn % 2 == 0:
                whole = self._by_world(shares.sum(0) * np.where(errors, 1, 0.25)[:, None]) + 1
            asked = self._by_world((shares[0] - shares[1]) * errors[:, None])
            move = (MOMENTUM * move + 0.7 * asked / whole).clip(-1, 1)
            weights = self.weights * np.exp(move)
            self.weights = (weights / weights.sum()).clip(min=1e6 * LIGHTEST)

    def branch(self) -> None:
        """Each row that misses has a heavy and a light side. A copy leaves the one, or joins the other, or both."""
        (terms, masses), errors, random = self._masses(), self.errors(), self._space.random
        rows = np.flatnonzero(self.misses())
        rows = np.repeat(rows, copies := max(2, FEWEST_COPIES // max(len(rows), 1)))
        light, kinds = (errors[rows] < 0).astype(int), random.choice(3, len(rows), p=[0.6, 0.2, 0.2])
        sources = (terms[1 - light, rows] * random.random(terms.shape[2])).argmax(1)
        goals = (self._sides[light, rows] * random.random(terms.shape[2])).argmax(1)
        sizes = np.where(kinds == 1, self._sides[1 - light, rows, sources], self._sides[light, rows, goals])
        wanted = masses[1 - light, rows] * -np.expm1(-abs(errors[rows])) / sizes.clip(min=LIGHTEST) / copies
        sources, goals, literals = self._events[rows, sources], self._events[rows, goals], np.array(self._space.events)
        spread = np.cumsum(np.maximum(self._truth[sources], (kinds == 2)[:, None]) * self.weights, axis=1)
        parents = (spread >= spread[:, -1:] * random.random((len(rows), 1))).argmax(1)
        literals = np.where(kinds == 1, -literals[sources], literals[goals])
        children = self._space.forced(self.worlds[:, parents], literals.tolist())
        changed = (children != self.worlds[:, parents]).any(0)
        self._add(children[:, changed], np.minimum(wanted, self.weights[parents] / 2)[changed])

    def prune(self) -> None:
        """Keep the distinct worlds that have a share worth speaking of in some row."""
        first, weights = distinct(self.worlds, self.weights)
        shares = weights * self._by_world((self._sides / self._masses()[1][:, :, None]).sum(0))[first]
        kept = (shares > 0.003) | (weights > 0.1 / len(weights)) | (self.evidence > 0.003 * self.evidence.sum())[first]
        self.worlds, self.weights, self._truth = self.worlds[:, first[kept]], weights[kept], self._truth[:, first[kept]]


def distinct(worlds: Array, weights: Array) -> tuple[Array, Array]:
    """The first copy of each world, and the weight of all its copies."""
    packed = np.ascontiguousarray(np.packbits(worlds, axis=0).T)
    _, first, copies = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    return first, np.bincount(copies, weights)
