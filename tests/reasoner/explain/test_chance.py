"""Explanations of models with chance rules."""

import random

import pytest

from reasoner import Reasoner
from tests.support import interval, result, seeds

ALARM = """[0.01, 0.02] :: burglary <- true.
0.9 :: alarm <- burglary.
0.01 :: alarm <- true.
near(john, 0.9).
near(mary, 0.7).
P :: calls(X) <- alarm, near(X, P).
0.2 :: red ; [0.4, 0.6] :: green <- lit.
0.3 :: lit.
"""


@pytest.mark.parametrize("mode", ["bounds", "inherit", "maxent", "ds"])
def test_why_cites_the_chance_rules_that_are_needed(mode):
    reasoner = Reasoner.from_text(ALARM)
    assert [[each.line for each in reasoner.why(query, mode).because] for query in ("calls(john)", "green")] == [
        [1, 2, 3, 4, 6],
        [7, 8],
    ]


@pytest.mark.parametrize("seed", seeds(15))
def test_because_alone_gives_the_answer(seed):
    rng, lines = random.Random(seed), ["[0.2, 0.4] :: u."]
    for at in (0, 1, 1, 2, 2, 3, 4, 4):
        body = ", ".join(rng.choice(["", "not "]) + rng.choice(["u", *(f"x{n}" for n in range(at))]) for _ in "ab")
        lines.append(f"[0.{rng.randint(1, 4)}, 0.{rng.randint(4, 9)}] :: x{at} <- {body}.")
    explanation = Reasoner.from_text("\n".join(lines)).why("x4")
    texts, kinds = (
        [each.text for each in explanation.because],
        "uncertain u/0. " + " ".join(f"x{n} :- false." for n in range(5)),
    )
    answers = [
        result(Reasoner.from_text(kinds + " ".join(texts[:at] + texts[at + 1 :])).ask("x4"))
        for at in range(len(texts) + 1)
    ]
    assert explanation.minimal and answers.index(result(explanation.answer)) == len(texts)


def test_why_on_a_network_cites_the_ancestors_at_their_places(tmp_path):
    blocks = [f"variable V{n} {{ type discrete [ 2 ] {{ on, off }}; }}" for n in range(60)]
    blocks.append("probability ( V0 ) { table 0.5, 0.5; }")
    blocks += [f"probability ( V{n} | V{n - 1} ) {{ (on) 0.9, 0.1; (off) 0.2, 0.8; }}" for n in range(1, 60)]
    (path := tmp_path / "chain.bif").write_text("network chain { }\n" + "\n".join(blocks))
    explanation = Reasoner.from_files(path).why("v40(on)")
    assert {(each.file, each.line) for each in explanation.because} == {(str(path), 62 + n) for n in range(41)}
    assert not explanation.minimal


def test_suggest_looks_downstream_and_leaves_out_the_other_heads():
    reasoner = Reasoner.from_text(ALARM)
    assert {each.atom for each in reasoner.suggest("burglary").ranked} == {"alarm", "calls(john)", "calls(mary)"}
    assert [each.atom for each in reasoner.suggest("red").ranked] == ["lit"]


def test_compare_entails_and_impossible_evidence():
    reasoner = Reasoner.from_text(ALARM + "assert calls(john).")
    assert result(reasoner.compare("burglary").prior) == interval("0.01", "0.02")
    assert [reasoner.ask(f"calls(mary) entails {each}").lower for each in ("alarm", "burglary")] == [1, 0]
    assert "0.2 :: red" in reasoner.ask("lit | red, green").message
