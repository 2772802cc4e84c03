import random
from fractions import Fraction
from itertools import product
from math import prod

import pytest

from kb.formats.convert import convert
from reasoner import InputError, Reasoner
from tests.support import result, seeds

RAIN = """network n { }
variable Rain { type discrete [ 2 ] { Yes, No }; }
variable Wet { type discrete [ 2 ] { yes, no }; }
probability ( Rain ) { table 0.2, 0.8; }
probability ( Wet | Rain ) {
  (Yes) 0.9, 0.1;
  (No) 0.3, 0.7;
}
"""
RULES = [
    "one_of { 0.2 :: rain(yes), 0.8 :: rain(no) } <- true.",
    "one_of { 0.9 :: wet(yes), 0.1 :: wet(no) } <- rain(yes).",
    "one_of { 0.3 :: wet(yes), 0.7 :: wet(no) } <- rain(no).",
]


@pytest.mark.parametrize(
    "text",
    [
        RAIN,
        "\ufeff" + RAIN.replace("\n", "\r\n"),
        RAIN.replace(",", "").replace("|", ""),
        RAIN.replace("Rain", '"Rain"').replace("Yes", '"Yes"'),
        RAIN.replace("(No)", "default"),
        RAIN.replace("(Yes) 0.9, 0.1;", "table .9 3e-1 .1 0.70;").replace("(No) 0.3, 0.7;", ""),
        RAIN.replace("(Yes) 0.9, 0.1;", "table 0.9 0.5 0.1 0.5;"),
        RAIN.replace("{\n", '{ property "a; b"; property at = (1, 2); // note\n').replace("n { }", "n { /* x */ }"),
        RAIN.replace("0.2, 0.8", "0.1999, 0.7996"),
        RAIN.replace("n { }", "n { property from http://example.org/n ; }"),
        RAIN.replace("n { }", "n { property weights = {1, {2}}; }"),
    ],
)
def test_each_spelling_gives_the_same_rules(text, write):
    assert list(convert([write("a.bif", text)])) == RULES


def test_states_may_be_intervals(write):
    text = RAIN.replace("Yes", "[-1,2.5)").replace("No", "(2.5, Inf]")
    wanted = [rule.replace("rain(yes)", "rain('[-1,2.5)')").replace("rain(no)", "rain('(2.5, inf]')") for rule in RULES]
    assert list(convert([write("a.bif", text)])) == wanted


def test_names(write):
    text = """variable A { type discrete [4] { 0, <7.5, low, LOW }; } variable a { type discrete [2] { 1, 01 }; }
    variable Blood Type { type discrete [2] { very rare, True }; }
    probability (A) { table 1 0 -0.0 0; } probability (a) { table 1 0; }
    probability (Blood Type | a) { default 1 0; }"""
    assert list(convert([write("a.bif", text)]))[:3] == [
        "one_of { 1 :: 'A'(0), 0 :: 'A'('<7.5'), 0 :: 'A'(low), 0 :: 'A'('LOW') } <- true.",
        "one_of { 1 :: a(1), 0 :: a('01') } <- true.",
        "one_of { 1 :: 'blood type'('very rare'), 0 :: 'blood type'('true') } <- a(1).",
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.3, 0.7", "0.3, 0.6", ":7:3: the probabilities 0.3, 0.6 add up to 0.9"),
        ("0.3, 0.7", "0,3, 0,7", ":7:3: expected 2 probabilities, found 4"),
        ("0.3, 0.7", "-0.3, 1.3", ":7:8: expected a probability"),
        ("(No) 0.3, 0.7;", "", r":5:1: Wet has no probabilities for \(No\)"),
        ("(No)", "(Yes)", ":7:3: line 6 has given this already"),
        ("(No)", "(Never)", ":7:4: Never is no state of Rain"),
        ("| Rain", "| Rian", ":5:21: the variable Rian is not declared"),
        ("( Rain ) { table", "( Rain | Wet ) { default", "the network has a cycle"),
        ("probability ( Rain ) { table 0.2, 0.8; }", "", ":2:1: Rain has no `probability` block"),
        ("discrete [ 2 ] { yes", "continuous [ 2 ] { yes", ":3:21: expected `discrete`, found `continuous`"),
        ("{ yes, no }", "{ yes }", ":3:16: expected 2 different states"),
        ("network n", "<BIF>", ":1:1: XMLBIF is not supported"),
        ("network n", "utility n", ":1:1: expected `network`, `variable` or `probability`, found `utility`"),
    ],
)
def test_faults_are_refused_with_their_place(old, new, message, write):
    with pytest.raises(InputError, match=message):
        list(convert([write("a.bif", RAIN.replace(old, new))]))


def test_a_default_row_cannot_make_a_huge_table(write):
    names = [f"v{n}" for n in range(40)]
    text = "".join(f"variable {name} {{ type discrete [2] {{ a, b }}; }}" for name in names)
    with pytest.raises(InputError, match="past the limit"):
        list(convert([write("a.bif", f"{text} probability ({' '.join(names)}) {{ default 1 0; }}")]))


@pytest.mark.parametrize("seed", seeds(5))
def test_random_networks_agree_with_enumeration(seed, write, run):
    rng, text, tables = random.Random(seed), "", []
    sizes = [rng.randint(2, 3) for _ in range(4)]
    for child, size in enumerate(sizes):
        parents = rng.sample(range(child), min(child, 2))
        cases = list(product(*(range(sizes[parent]) for parent in parents)))
        table = {case: rng.sample([1, 9] if size == 2 else [2, 3, 5], size) for case in cases}
        tables.append((parents, table))
        text += f"variable v{child} {{ type discrete [{size}] {{ {' '.join(map(str, range(size)))} }}; }}\n"
        numbers = " ".join(f"0.{table[case][state]}" for state in range(size) for case in cases)
        text += f"probability ({' '.join(f'v{each}' for each in [child, *parents])}) {{ table {numbers}; }}\n"
    joint = {
        world: prod(table[tuple(world[p] for p in parents)][world[at]] for at, (parents, table) in enumerate(tables))
        for world in product(*map(range, sizes))
    }
    seen = {world: weight for world, weight in joint.items() if world[3] == 1}
    wanted = Fraction(sum(weight for world, weight in seen.items() if world[0] == 0), sum(seen.values()))
    (answer,) = run(write("a.bif", text), write("q.kb", "?- v0(0) | v3(1).")).values()
    assert result(answer) == (wanted, wanted)


def test_why_cites_the_row(write):
    because = Reasoner.from_files(write("a.bif", RAIN)).why("wet(yes) | rain(yes)").because
    assert (6, "(Yes) 0.9, 0.1;") in [(each.line, each.text) for each in because]
