"""Kinds, sorts, definitions and relevance."""

import random
from fractions import Fraction
from itertools import product

import pytest

from reasoner import InputError, Reasoner
from tests import oracle
from tests.oracle import TRUE, Conditional, Formula, atom
from tests.support import ask, interval, result, seeds

CLOSURES = [
    "route(X, Y), link(Y, Z), up(Y, Z)",
    "link(X, Y), up(X, Y), route(Y, Z)",
    "route(X, Y), route(Y, Z)",
    "route(X, Y), route(Y, Z), X = X",  # not recognised as transitivity
]


@pytest.mark.parametrize("seed", seeds(40))
def test_recursive_definitions_mean_their_least_fixpoint(seed):
    rng = random.Random(seed)
    links = rng.sample([(x, y) for x, y in product(range(4), repeat=2) if x != y], 5)
    weights = [
        Conditional(atom(f"up{link}"), TRUE, *sorted(Fraction(rng.randint(3, 10), 10) for _ in "lu")) for link in links
    ]
    text = "".join(f"link{link}." for link in links) + "".join(each.text for each in weights)
    text += f"route(X, Y) :- link(X, Y), up(X, Y). route(X, Z) :- {CLOSURES[seed % 4]}. cut(X, Y) :- not route(X, Y)."

    def route(start, end):
        def holds(world):
            reached = set()
            for _ in links:
                reached |= {y for x, y in links if (x == start or x in reached) and f"up{x, y}" in world}
            return end in reached

        return Formula(f"route({start}, {end})", holds, frozenset())

    (start, _), (_, end), (a, _), (_, b) = rng.choices(links, k=4)
    worlds = oracle.all_worlds(each.then.text for each in weights)
    assert ask(text, f"route({start}, {end}) | cut({a}, {b})") == oracle.tight(
        worlds, weights, route(start, end), ~route(a, b)
    )


@pytest.mark.parametrize("seed", seeds(40))
def test_cyclic_and_or_definitions(seed):
    rng = random.Random(seed)
    rules = [(rng.choice("pqrs"), rng.sample("pqrsabc", rng.randint(1, 3))) for _ in range(9)]
    weights = [Conditional(atom(name), TRUE, *interval(Fraction(rng.randint(1, 9), 10))) for name in "abc"]
    text = "defined p/0, q/0, r/0, s/0." + "".join(each.text for each in weights)
    text += "".join(f"{head} :- {', '.join(body)}." for head, body in rules)

    def derived(world):
        for _ in rules:
            world = world | {head for head, body in rules if world.issuperset(body)}
        return "p" in world

    assert ask(text, "p") == oracle.tight(oracle.all_worlds("abc"), weights, Formula("p", derived, frozenset()), TRUE)


@pytest.mark.parametrize("seed", seeds(25))
def test_like_individuals_get_the_answers_that_they_get_alone(seed):
    rng, people = random.Random(seed), [*(f"p{n}" for n in range(9)), *range(4)]
    text = "[0.6, 0.9] :: fit(X) | runs(X). 0.1 :: fit(X) | smokes(X). 0.7 :: smokes(Y) | smokes(X) :- friend(X, Y)."
    text += rng.choice(
        ["", "0.2 :: fit(p0) | runs(p1).", "0.5 :: runs(X) :- age(X, A), A > 1.", "0.4 :: fit(X) :- age(_, X), X > 1."]
    )
    for person in people:
        facts = [
            f"runs({person}).",
            f"smokes({person}).",
            f"not fit({person}).",
            f"age({person}, {rng.randint(1, 2)}).",
        ]
        text += "".join(rng.sample(facts, rng.randint(1, 2)))
    text += "".join(f"friend({rng.choice(people)}, {rng.choice(people)})." for _ in range(2))
    reasoner = Reasoner.from_text(text)
    together = reasoner.ask_all("fit(X)") + reasoner.ask_all("fit(X) | runs(p2)")
    assert len(together) >= 20
    assert together == [reasoner.ask(answer.query) for answer in together]


def test_evidence_about_another_individual_is_set_aside():
    text = "0.9 :: flies(X) | bird(X). bird(a). bird(b). not flies(b)."
    assert ask(text, "flies(a)") == interval("0.9")
    assert ask(text + "assert flies(a) ; flies(b).", "flies(a)") == interval(1)


def test_a_statement_links_the_atoms_of_a_definition():
    text = "defined wet/0. wet :- rain ; hose. 0.2 :: wet. uncertain rain/0, hose/0."
    assert ask(text, "rain") == interval(0, "0.2")
    assert ask("0.3 :: rain. 0.5 :: hose. wet :- rain ; hose. assert not hose.", "rain") == interval("0.3")


def test_plainly_false_evidence_is_always_relevant():
    assert ask("0.3 :: rain. sunny. assert not sunny.", "rain") == "impossible"
    assert ask("0.3 :: rain. assert false.", "rain") == "impossible"
    assert ask("sunny. assert not sunny.", "sunny") == "impossible"


def test_a_fact_on_a_defined_predicate_is_a_clause_but_an_assert_observes():
    text = "0.3 :: rain. wet :- rain."
    assert ask(text + "wet.", "rain") == interval("0.3")
    assert ask(text + "assert wet.", "rain") == interval(1)
    assert ask(text + "assert wet. retract wet.", "wet") == interval("0.3")


def test_kinds_follow_asserted_statements():
    reasoner = Reasoner.from_text("bird(tweety). nests(X) :- bird(X).")
    assert result(reasoner.ask("nests(opus)")) == interval(0)
    reasoner.tell("0.3 :: bird(opus)")
    assert result(reasoner.ask("nests(opus)")) == interval("0.3")
    reasoner.retract("0.3 :: bird(opus)")
    assert result(reasoner.ask("nests(opus)")) == interval(0)


def test_sorts_take_constants_from_computed_values_and_from_the_query():
    reasoner = Reasoner.from_text("day(D) :- between(1, 3, D). 0.1 :: rain(D) :- day(D). some :- rain(_).")
    assert [answer.query for answer in reasoner.ask_all("rain(D)")] == ["rain(1)", "rain(2)", "rain(3)"]
    assert result(reasoner.ask("some")) == interval("0.1", "0.3")
    assert result(reasoner.ask("some ; rain(4)")) == interval("0.1", 1)
    assert result(reasoner.ask("some")) == interval("0.1", "0.3")


def test_a_wildcard_under_not_means_for_no_value():
    assert ask(
        "0.1 :: leak(tank, top). 0.2 :: leak(tank, base). sound(T) :- not leak(T, _).", "sound(tank)"
    ) == interval("0.7", "0.8")


def test_a_comprehension_gives_one_group_for_each_outer_value():
    text = "colour(red). colour(blue). one_of { is(X, C) : colour(C) }. 0.3 :: is(car, red). 0.6 :: is(van, red)."
    assert ask(text, "is(car, blue)") == interval("0.7")
    assert ask(text, "is(car, blue), is(van, blue)") == interval("0.1", "0.4")


def test_a_weight_from_a_fact_is_checked_when_the_fact_arrives():
    reasoner = Reasoner.from_text("rate(pump, 0.1). P :: fails(C) :- rate(C, P).")
    for fact, words in (("rate(valve, 1.5)", "1.5"), ("rate(valve, high)", "high")):
        with pytest.raises(InputError, match=words):
            reasoner.tell(fact)
    assert [answer.query for answer in reasoner.ask_all("fails(C)")] == ["fails(pump)"]


@pytest.mark.parametrize("seed", seeds(60))
def test_conditional_events_follow_goodman_and_nguyen(seed):
    rng = random.Random(seed)
    a, b, c, d = (oracle.random_formula(rng, list("pqr"), rng.randint(1, 2)) for _ in range(4))
    if seed % 2:  # make entailment likely
        c, d = rng.choice([(a | c, b), (a | ~b, TRUE), (a, b & (a | d))])
    worlds, text = oracle.all_worlds("pqr"), "[0.2, 0.6] :: p | q. [0.3, 0.9] :: q ; r."
    weights = [
        Conditional(atom("p"), atom("q"), *interval("0.2", "0.6")),
        Conditional(atom("q") | atom("r"), TRUE, *interval("0.3", "0.9")),
    ]
    one, other = f"({a.text} | {b.text})", f"({c.text} | {d.text})"
    assert ask(text, f"{one}, {other}") == oracle.tight(worlds, weights, a & c, (~a & b) | (~c & d) | (b & d))
    assert ask(text, f"{one} ; {other}") == oracle.tight(worlds, weights, a | c, (a & b) | (c & d) | (b & d))

    def probability(then, given, masses):
        whole = sum(mass for world, mass in masses if given.holds(world))
        return Fraction(sum(mass for world, mass in masses if (then & given).holds(world)), whole) if whole else None

    trials = [[(world, rng.choice([1, 1000, 10**6])) for world in worlds] for _ in range(300)]
    pairs = [(probability(a, b, masses), probability(c, d, masses)) for masses in trials]
    ordered = all(x is None or y is None or x <= y for x, y in pairs)
    degenerate = pairs[0][0] in (0, None) or pairs[0][1] in (1, None)
    entailed = ask(text, f"{one} entails {other}") == interval(1)
    assert ordered if entailed else degenerate or not ordered


@pytest.mark.parametrize(
    "text, query, wanted",
    [
        ("0.5 :: u(1). d(Y) :- u(X), Y is X + 1. e :- d(Y).", "e", interval("0.5")),
        ("0.5 :: u(1). d(Y) :- u(X), between(1, 3, Y), Y > X. e :- d(Y).", "e", interval("0.5")),
        ("0.5 :: u(a). d(Y) :- u(X), Y = b, X \\= Y. e :- d(Y).", "e", interval("0.5")),
        ("uncertain u/1. u(1). u(Y) :- u(X), Y is X + 1, X < 5.", "u(4)", interval(1)),
        ("uncertain v/1. 0.5 :: u(1). d :- not v(Y), u(X), Y is X + 1.", "d", interval(0, "0.5")),
        ("uncertain v/1. 0.5 :: u(1). d :- u(X), Y is X + 1, not v(Y).", "d", interval(0, "0.5")),
        (
            "side(1). side(2). 0.5 :: a(N) :- side(N). 0.5 :: b(N) :- side(N). independent a(2), b(2)."
            "sum(S) :- a(A), b(B), S is A + B. big :- sum(S), S > 3.",
            "big",
            interval("0.25"),
        ),
    ],
)
def test_values_computed_from_uncertain_atoms_join_their_sorts(text, query, wanted):
    assert ask(text, query) == wanted


def test_rows_that_supply_equal_masses_both_count():
    assert ask("mass true { M :: w :- report(S, M). } report(a, 0.3). report(b, 0.3).", "w") == interval("0.6", 1)
    assert ask("mass true { M :: w. } :- report(S, M). report(a, 0.3). report(b, 0.3).", "w", "ds") == interval(
        "0.51", 1
    )
