"""The ground Problem of chance rules, against a naive reading of the program. No solver takes part."""

import random
from collections import defaultdict
from fractions import Fraction
from itertools import combinations, product

import pytest

from kb import limits
from kb.errors import InputError, Source
from kb.ground.circuit import Circuit
from kb.ground.problem import Choice
from kb.grounding.snapshot import Snapshot
from kb.language.parser import parse
from kb.language.printer import show
from kb.widening import AS_WRITTEN, Widening
from reasoner import Reasoner
from tests.support import interval, seeds

F = Fraction


def formula(query):
    return next(parse(Source("", f"?- {query}."))).statement.formula


def snapshot(text, widening=AS_WRITTEN):
    base = Reasoner.from_text(text).base
    return Snapshot(base.program, base.facts, base.observations, base.deadline, widening=widening)


def ground(text, query, widening=AS_WRITTEN):
    return snapshot(text, widening).ground(formula(query))


def probability(problem):
    """For point weights and no uncertain atoms, by listing the worlds."""
    circuit, worlds = Circuit(problem.nodes), {frozenset(): F(1)}

    def holds(literal, world):
        return circuit.evaluate(literal, dict.fromkeys(world, 1), 1)

    for heads, parents, choices in problem.mechanisms:
        assert len(set(parents)) == len(parents) and all(1 < parent < min(heads) for parent in parents)
        for body, chances, upper in choices:
            assert chances == upper and sum(chances) == 1
            before, worlds = worlds, defaultdict(F)
            for world, mass in before.items():
                fires = all(holds(parents[abs(at) - 1], world) == (at > 0) for at in body)
                for head, chance in zip([*heads, None], chances, strict=True):
                    worlds[world | {head} if fires and head else world] += mass * chance
    given = {w: mass for w, mass in worlds.items() if all(holds(x, w) for x in (*problem.evidence, problem.condition))}
    whole = sum(given.values())
    return sum(mass for world, mass in given.items() if holds(problem.target, world)) / whole if whole else None


def chance(text, query):
    return probability(ground(text, query).problem)


ARITY = {"a": 0, "b": 1, "c": 1, "d": 2}
LEVEL = {"a": 0, "b": 0, "c": 1, "d": 1}  # `not` looks only down


def random_rule(rng, first):
    def atom(name, terms):
        return name, tuple(rng.choice(terms) for _ in range(ARITY[name]))

    guard = rng.choice([[], [("n", ("X",))], [("e", ("X", "Y"))]])
    terms = [term for _, args in guard for term in args] or [0, 1]
    lower = [name for name in ARITY if LEVEL[name] < LEVEL[first]]
    used = [name for name in ARITY if LEVEL[name] <= LEVEL[first]]
    body = [atom(rng.choice(used), [*terms, "Z"]) for _ in range(rng.randint(0, 2))]
    denied = [atom(rng.choice(lower), terms)] if lower and rng.random() < 0.5 else []
    terms += [term for _, args in body for term in args]
    peers = [name for name in ARITY if LEVEL[name] == LEVEL[first]]
    heads = [atom(name, terms) for name in [first, rng.choice(peers)][: rng.randint(1, 2)]]
    weights = [F(rng.randint(1, 4), 10) for _ in heads] if len(heads) > 1 or rng.random() < 0.6 else [1]
    return list(zip(weights, heads, strict=True)), guard + body, denied


def written(atom):
    return f"{atom[0]}({', '.join(map(str, atom[1]))})" if atom[1] else atom[0]


def rule_text(heads, body, denied):
    literals = ", ".join([*map(written, body), *(f"not {written(atom)}" for atom in denied)]) or "true"
    if heads[0][0] == 1:
        return f"{written(heads[0][1])} :- {literals}."
    return f"{' ; '.join(f'{weight} :: {written(atom)}' for weight, atom in heads)} <- {literals}."


def models(facts, rules):
    """Each least model with its probability. A choice is made when its body first holds."""
    instances = []
    for heads, body, denied in rules:
        names = sorted({term for _, args in body for term in args if isinstance(term, str)})
        for values in product((0, 1), repeat=len(names)):
            bound = dict(zip(names, values, strict=True))
            parts = [
                [(name, tuple(bound.get(x, x) for x in args)) for name, args in atoms]
                for atoms in ([atom for _, atom in heads], body, denied)
            ]
            instances.append(([weight for weight, _ in heads], *parts))
    instances.sort(key=lambda instance: LEVEL[instance[1][0][0]])
    states, done = {(frozenset(facts), frozenset()): F(1)}, defaultdict(F)
    while states:
        before, states = states, defaultdict(F)
        for (true, made), mass in before.items():
            ready = (
                at
                for at, (_, _, body, denied) in enumerate(instances)
                if at not in made and true.issuperset(body) and true.isdisjoint(denied)
            )
            if (at := next(ready, None)) is None:
                done[true] += mass
                continue
            weights, heads, _, _ = instances[at]
            for weight, picked in [*zip(weights, ([head] for head in heads), strict=True), (1 - sum(weights), [])]:
                if weight:
                    states[true.union(picked), made | {at}] += mass * weight
    return done


@pytest.mark.parametrize("seed", seeds(120))
def test_agrees_with_the_distribution_over_least_models(seed):
    rng = random.Random(seed)
    facts = [("n", (0,)), ("n", (1,)), *(("e", pair) for pair in rng.sample(list(product((0, 1), repeat=2)), 2))]
    facts += [("d", (0, 1))] * (rng.random() < 0.2)
    rules = [([(F(1, 2), (name, tuple(rng.randint(0, 1) for _ in range(ARITY[name]))))], [], []) for name in ARITY]
    rules += [random_rule(rng, rng.choice(list(ARITY))) for _ in range(3)]
    if seed % 4 == 0:
        rules.append(([(1, ("d", ("X", "Z")))], [("d", ("X", "Y")), ("d", ("Y", "Z"))], []))
    if seed % 8 in (0, 1):
        rules.append(([(1, ("d", ("X", "Y")))], [("d", ("Y", "X"))], []))
    rng.shuffle(rules)
    atoms = [(name, args) for name in ARITY for args in product((0, 1), repeat=ARITY[name])]
    seen, *asked = rng.sample(atoms, 4)
    text = "".join(f"{written(fact)}." for fact in facts) + "\n".join(rule_text(*rule) for rule in rules)
    worlds, observed = models(facts, rules), seed % 3 == 0
    given = {true: mass for true, mass in worlds.items() if not observed or seen not in true}
    text += f"assert not {written(seen)}." * observed
    state = snapshot(text)
    for atom in asked:
        problem = state.ground(formula(written(atom))).problem
        assert problem == ground(text, written(atom)).problem  # whatever was asked before
        if given and len(problem.mechanisms) < 12:
            assert probability(problem) == sum(given[true] for true in given if atom in true) / sum(given.values())


@pytest.mark.parametrize(
    "text, query, wanted",
    [
        ("0.5 :: a <- true. 0.5 :: a <- true.", "a", "3/4"),
        ("0.3 :: a ; 0.2 :: a <- true.", "a", "1/2"),
        ("p(1). p(2). 0.5 :: a <- p(_).", "a", "3/4"),
        ("p(1). q(1). 0.5 :: a <- p(X) ; q(X).", "a", "1/2"),
        ("p(1). q(1). 0.5 :: a <- p(X) ; q(Y).", "a", "3/4"),
        ("0.5 :: b <- true. 0.5 :: c <- true. 0.4 :: a <- b ; c.", "a", "3/10"),
        ("0.5 :: b(1) <- true. 0.5 :: b(2) <- true. 0.4 :: a <- not b(_).", "a", "1/10"),
        ("0.5 :: b <- true. c :- not b. 0.4 :: a <- b, c. 0.2 :: a <- not c, b.", "a", "1/10"),
        ("0.5 :: a(X) ; 0.5 :: b(X) <- true.", "a(1) ; b(1)", "1"),
        ("0.5 :: h(X) <- true. coin(1). coin(2). coin(X) :- h(X), false. some :- h(_).", "some", "3/4"),
        ("P :: coin(P) <- true.", "coin(0.3)", "3/10"),
        ("s(r, 0.2). s(b, 0.8). one_of { P :: col(B, C) : s(C, P) } <- true.", "col(1, b), not col(2, r)", "16/25"),
        (
            "0.5 :: r(0) <- true. 0.7 :: r(T) <- T > 0, S is T - 1, r(S). 0.2 :: r(T) <- T > 0, S is T - 1, not r(S).",
            "r(3)",
            "33/80",
        ),
        (
            "0.5 :: m(1, 2) <- true. 0.5 :: m(2, 3) <- true. n(1). n(2). n(3). w(X) :- n(Y), m(X, Y), not w(Y).",
            "w(1)",
            "1/4",
        ),
        (
            "0.5 :: c(N) <- N > 0. k(0, 0). k(N, S) :- N > 0, M is N - 1, k(M, T),"
            "(c(N), S is T + 1 ; not c(N), S = T).",
            "k(4, 2)",
            "3/8",
        ),
        ("0.5 :: f(X) <- p(X). p(1). p(2). p(3). 0.5 :: a <- at_least 2 { f(X) : p(X) }.", "a", "1/4"),
        ("0.5 :: a <- true. 0.5 :: b <- true. c :- at_least 2 { a, b, d }. d :- c.", "d", "1/4"),
    ],
)
def test_one_choice_for_each_instance(text, query, wanted):
    assert chance(text, query) == F(wanted)


def test_a_network_has_one_mechanism_for_each_variable():
    text = """one_of { 0.3 :: x(lo), 0.7 :: x(hi) } <- true. 0.5 :: barren <- y(lo).
    one_of { 0 :: y(lo), 1 :: y(hi) } <- x(lo). one_of { [0, 0.6] :: y(hi), [0.1, 0.5] :: y(lo) } <- x(hi)."""
    state = snapshot(text)
    grounded = state.ground(formula("x(lo) | y(hi)"))
    x, y = grounded.problem.mechanisms
    assert y.parents == x.heads and [show(grounded.heads[node]) for node in y.heads] == ["y(lo)", "y(hi)"]
    assert y.choices == (Choice((1,), (0, 1, 0), (0, 1, 0)), Choice((2,), (F(2, 5), F(1, 2), 0), (F(1, 2), F(3, 5), 0)))
    assert state.ground(formula("y(lo)")).problem.mechanisms[1].choices is y.choices
    assert not grounded.names and grounded.head_literals[formula("y(hi)")] == y.heads[1]


def test_each_choice_has_its_instance():
    grounded = ground("f(a, b). 0.3 :: s(b) <- true. 0.2 :: s(X) <- f(X, Y), s(Y).", "s(a)")
    shown = [show(choice.statement) for choices in grounded.choices for choice in choices]
    assert shown == ["0.3 :: s(b) <- true", "0.2 :: s(a) <- f(a, b), s(b)"]


def test_relevance_runs_through_choices_and_parents():
    text = """0.1 :: u | v. 0.2 :: w. 0.3 :: z. 0.5 :: a ; 0.5 :: b <- u. 0.5 :: c <- b, w. 0.5 :: d <- z.
    assert c. assert d."""
    grounded = ground(text, "a")
    assert list(map(show, grounded.evidence)) == ["c"] and len(grounded.problem.mechanisms) == 2
    assert [show(each.statement) for each in grounded.instances] == ["0.1 :: u | v", "0.2 :: w"]
    assert sorted(map(show, grounded.names.values())) == ["u", "v", "w"]


def test_the_limits_count_one_query_at_a_time(monkeypatch):
    monkeypatch.setattr(limits, "UNFOLDING", limits.UNFOLDING._replace(most=100))
    state = snapshot("0.5 :: r(P, 0) <- true. 0.7 :: r(P, T) <- T > 0, S is T - 1, r(P, S).")
    assert [len(state.ground(formula(f"r({name}, 60)")).problem.mechanisms) for name in "abc"] == [61] * 3


@pytest.mark.parametrize(
    "steps",
    [
        "0.5 :: step(1) <- true. 0.5 :: step(2) <- true.",
        "0.5 :: step(X) <- between(1, 2, X).",
        "0.5 :: step(X) <- X < 3.",
    ],
)
def test_a_count_ends_where_no_choice_can_carry_it_on(steps):
    reasoner = Reasoner.from_text(steps + "far(X, Y) :- X == Y. far(X, Y) :- step(X), Z is X + 1, far(Z, Y).")
    assert [reasoner.ask(f"far(1, {end})").lower for end in (1, 2, 3, 4)] == [1, 0.5, 0.25, 0]


@pytest.mark.parametrize("more", ["", "0.5 :: c <- u(_)."])
def test_a_snapshot_for_new_evidence(more):
    reasoner = Reasoner.from_text(text := f"0.5 :: a <- true. 0.5 :: b <- a. 0.5 :: c <- b. 0.1 :: u(X). {more}")
    with reasoner.base.snapshot() as before:
        before.ground(formula("c"))
    reasoner.tell("not b, u(1)")
    assert before.for_new_evidence().ground(formula("c")).problem == ground(text + "assert not b, u(1).", "c").problem


def test_a_long_chain_and_a_dense_closure_stay_small():
    text = "0.5 :: r(0) <- true. 0.7 :: r(T) <- T > 0, S is T - 1, r(S)."
    assert len(ground(text, "r(3000)").problem.mechanisms) == 3001
    text = "".join(f"link{pair}." for pair in combinations(range(8), 2))
    text += "0.3 :: k(X, Y) <- link(X, Y). k(X, Y) :- k(Y, X). k(X, Z) :- k(X, Y), k(Y, Z)."
    grounded = ground(text, "k(0, 1)")
    assert len(grounded.problem.mechanisms) == 28 and len(grounded.problem.nodes) < 400
    assert {atom.name for atom in grounded.heads.values()} == {"k"}


@pytest.mark.parametrize(
    "text, query, words",
    [
        ("0.6 :: a ; 0.5 :: b <- true.", "a", "1.1, which is more"),
        ("one_of { [0.1, 0.4] :: a, 0.5 :: b } <- true.", "a", "at most 0.9"),
        ("s(a, 0.7). s(b, 0.7). one_of { P :: c(X) : s(X, P) } <- true. t.", "t", "1.4"),
        ("r(a, 0.6). P :: x(C) ; P :: y(C) <- r(C, P). t.", "t", "1.2"),
        ("crisp r/2. P :: x(C) <- r(C, P). assert r(a, 7). t.", "t", "not between"),
        ("? :: a | b.", "a", "reasoner fit"),
        ("one_of { ? :: a, 0.5 :: b } <- true.", "a", "reasoner fit"),
        ("P :: coin(P) <- true.", "coin(2)", "not between"),
        ("0.5 :: a <- true. b :- a. defined b/0. 0.5 :: c | b.", "c", "<-"),
        ("0.5 :: a <- true. 0.5 :: c. c :- a.", "c", "<-"),
        ("0.5 :: a <- true. independent a, c.", "c", "<-"),
        ("0.5 :: a <- true. 0.5 :: c :- a.", "c", "guard"),
        ("0.5 :: a <- true. crisp a/0.", "a", "declared crisp"),
        ("0.5 :: day <- not night. 0.5 :: night <- not day.", "day", "own negation"),
        ("0.5 :: r(T) <- T > 0. some :- r(_).", "some", "r/1 is called with no value"),
        ("0.5 :: r(T) <- T > 0. w(T) :- r(T).", "w(X)", "w/1 is called with no value"),
        ("0.5 :: r(T) <- T > 0.", "not r(_)", "no value"),
    ],
)
def test_bad_input(text, query, words):
    with pytest.raises(InputError) as caught:
        Reasoner.from_text(text).ask_all(query)
    assert words in str(caught.value) and caught.value.place


def test_endless_recursion_meets_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "UNFOLDING", limits.UNFOLDING._replace(most=1000))
    with pytest.raises(InputError, match="limit of 1,000"):
        ground("0.5 :: r(T) <- S is T + 1, r(S).", "r(0)")


@pytest.mark.parametrize(
    "statement, blocks",
    [
        ("independent { f(a), f(b) }, f(c).", ["ab", "c"]),
        ("independent { { f(C) : at(C, S) } : at(_, S) }.", ["ab", "c"]),
        ("independent { { f(C) : at(C, 1) }, { f(C) : at(C, 2) }, { f(C) : at(C, 3) }, f(d) }.", ["ab", "c", "d"]),
        ("independent { { f(C) : at(C, S), at(D, S) } : at(D, _) }.", ["ab", "c"]),
        ("independent { f(C) : at(C, S) }, { f(d) } :- S = 1.", ["ab", "d"]),
    ],
)
def test_blocks(statement, blocks):
    grounded = ground(f"at(a, 1). at(b, 1). at(c, 2). {statement}", "f(b)")
    (independent,) = grounded.problem.constraints
    assert ["".join(grounded.names[node].args[0] for node in block) for block in independent.blocks] == blocks


@pytest.mark.parametrize(
    "amount, fails, picked",
    [("0.05", ("0", "0.07"), ("0.85", "1")), ("10%", ("0.018", "0.022"), ("0.81", "1")), (0, ("0.02",), ("0.9", "1"))],
)
def test_widening(amount, fails, picked):
    text = "r(0.02). P :: u :- r(P). 1 :: u | v. 0 :: w | u. mass true { 0.5 :: u. } [0.9, 1] :: a <- u."
    problem = ground(text, "a", Widening.read(amount)).problem
    assert [each[2:4] for each in problem.constraints[:3]] == [interval(*fails), (1, 1), (0, 0)]
    assert problem.constraints[3].masses == (F(1, 2),)
    (choice,) = problem.mechanisms[0].choices
    assert (choice.lower[0], choice.upper[0]) == interval(*picked)


@pytest.mark.parametrize("amount", ["-0.1", "2", "much", "", None, float("nan"), "1/0", "1e99999999"])
def test_bad_widening(amount):
    with pytest.raises(InputError):
        Widening.read(amount)
