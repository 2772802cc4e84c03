"""Elimination orders."""

import math
import random

import pytest

from kb.deadline import Deadline
from reasoner.decomposition.triangulation import Cliques
from tests.support import seeds


@pytest.mark.parametrize("seed", seeds(10))
def test_an_order_keeps_its_precedences_and_covers_every_scope(seed):
    rng = random.Random(seed)
    scopes = [[variable, *rng.sample(range(20), 2)] for variable in range(20)]
    before = {variable: rng.sample(range(variable), 2) for variable in range(2, 20)}
    cliques = Cliques(scopes, {}, math.inf, Deadline(), seed % 2, before)
    assert all(cliques.order[variable] < cliques.order[other] for variable in before for other in before[variable])
    assert all(cliques.members[cliques.first(scope)].issuperset(scope) for scope in scopes)
