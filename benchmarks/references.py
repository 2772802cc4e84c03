"""The answers of the families of other shapes, each by a method of its own. They read the generated text."""

import math
import re
from collections import Counter
from fractions import Fraction as F
from functools import reduce

import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra, maximum_flow


def chain(text, n):
    return F(9, 10) ** (n + 1), 1 - F(1, 20) * F(9, 10) ** n


def symptoms(text, n):
    """By Fréchet's bounds on all the signs together, with and without the cause."""
    seen = re.findall(r"^sign\((\d+)\)\.", text, re.M)
    rates = re.findall(r"\[(\S+), (\S+)\] :: sign\((\d+)\) \| (not )?ill", text)
    with_it = 1 - sum(1 - F(low) for low, _, sign, without in rates if sign in seen and not without)
    otherwise = min(F(high) for _, high, sign, without in rates if sign in seen and without)
    return with_it / (with_it + 99 * otherwise), 1


def _tree(text):
    rates = {part: (float(low), float(high)) for low, high, part in re.findall(r"\[(\S+), (\S+)\] :: (\S+)\.", text)}
    gates = re.findall(r"^(gate\S+) :- (.*)\.", text, re.M)
    return rates, {gate: (";" in body, re.findall(r"\w+\(\d+\)", body)) for gate, body in gates}


def _top(chances, gates):
    """As if no part fed two gates."""
    for gate, (either, inputs) in gates.items():
        chances[gate] = reduce(lambda p, q: p + q - p * q if either else p * q, map(chances.get, inputs))  # noqa: B023
    return chances[gate]


def fault_tree(text, n):
    """Only single points of failure force the top. It needs a part of each path set, and the lightest is near tight."""
    rates, gates = _tree(text)
    place = {name: at for at, name in enumerate([*rates, *gates])}  # 1 for what works
    needs = [(gate, some) for gate, (either, inputs) in gates.items() for some in (zip(inputs) if either else [inputs])]
    matrix = np.zeros((len(needs) + 1, len(place)))
    for row, (gate, some) in enumerate(needs):
        matrix[row, [place[each] for each in some]], matrix[row, place[gate]] = 1, -1
    matrix[-1, -1] = 1
    works = LinearConstraint(csr_array(matrix), np.r_[np.zeros(len(needs)), 1])
    costs = np.r_[[high * 1e7 for _, high in rates.values()], np.zeros(len(gates))]
    lightest = milp(costs, constraints=works, integrality=np.ones(len(place)), bounds=(0, 1)).fun / 1e7
    return max(low * _top({each: each == part for each in rates}, gates) for part, (low, _) in rates.items()), lightest


def independent_fault_tree(text, n):
    """Each gate's chance is a table over the shared parts that it has met once. One met twice is summed out."""
    rates, gates = _tree(text)
    shared = [part for part, uses in Counter(x for _, inputs in gates.values() for x in inputs).items() if uses > 1]
    for end in (0, 1):
        chances = {part: np.full([1] * len(shared), rate[end]) for part, rate in rates.items()}
        for axis, part in enumerate(shared):
            chances[part] = np.arange(2.0).reshape([1 + (at == axis) for at in range(len(shared))])
        for gate, (either, inputs) in gates.items():
            chance = chances[inputs[0]]
            for other in map(chances.get, inputs[1:]):
                twice = [axis for axis in range(len(shared)) if chance.shape[axis] == other.shape[axis] == 2]
                chance = chance + other - chance * other if either else chance * other
                for axis in twice:
                    rate = rates[shared[axis]][end]
                    chance = (1 - rate) * chance.take([0], axis) + rate * chance.take([1], axis)
            chances[gate] = chance
        yield chance.item()


def network(text, n):
    """The shortest path bounds failure, and the greatest flow bounds success."""
    sources, ends, rates = np.array(re.findall(r"link\((\d+), (\d+), 0\.(\d+)\)", text), np.int32).T
    goal = int(re.search(r"\?- route\(0, (\d+)\)", text)[1])
    shortest = int(dijkstra(csr_array((100 - rates, (sources, ends))), indices=0)[goal])
    flow = int(maximum_flow(csr_array((rates, (sources, ends))), 0, goal).flow_value)
    return max(0, 1 - F(shortest, 100)), min(1, F(flow, 100))


def one_of(text, n):
    (low, high), *others = [(F(low), F(high)) for low, high in re.findall(r"odds\(\d+, (\S+), (\S+)\)", text)[:3]]
    return low / (low + sum(each for _, each in others)), high / (high + sum(each for each, _ in others))


def is_right(family, text, size, answers):
    """Fractions must match exactly, and floats, which are approximations, to 5%."""
    if family.endswith("closure"):
        reached = {answer["query"] for answer in answers if answer["lower"] == 1}
        return len(answers) == size and reached == {f"reach(0, {end})" for end in range(1, size + 1)}
    (answer,) = answers
    return all(
        math.isclose(answer[end], wanted, rel_tol=0.05)
        if isinstance(wanted, float)
        else F(answer[f"{end}_exact"]) == wanted
        for end, wanted in zip(("lower", "upper"), REFERENCES[family](text, size), strict=True)
    )


REFERENCES = {f.__name__: f for f in (chain, symptoms, fault_tree, independent_fault_tree, network, one_of)}
