"""Each construct reads to its tree, and prints as text that reads back the same."""

from fractions import Fraction

import pytest

from kb.errors import InputError, Source
from kb.language.parser import parse
from kb.language.printer import show, show_statement
from kb.language.syntax import Atom, Block, Chance, Head, Include, Member, Observation, Rule, Update
from reasoner import Reasoner

HALF = Fraction(1, 2)


def read(text):
    ((statement, _, _),) = parse(Source("", text))
    return statement


@pytest.mark.parametrize(
    "text",
    [
        "[0.01, 0.02] :: burglary <- true",
        "0.2 :: smokes(X) <- friend(X, Y), smokes(Y) ; X == ann",
        "0.2 :: red ; [0.4, 0.6] :: green(a, 1) ; P :: blue <- lit(P)",
        "one_of { [L, H] :: colour(B, C) : share(C, L, H) } <- ball(B)",
        "one_of { 1/3 :: a, ? :: b } <- not c",
        "independent { { a1, a2 }, { b1, (b2 ; b3) }, c } | h",
        "independent { { fails(C) : site(C, S) } : site(_, S) }",
        "a :- not at_least 2 { b, not c, (d, e) }, at_least K { f(X) : g(X), X =\\= 2 }, h(K)",
        "? :: flies | bird",
        "crisp p/1, q/0",
        ":- dynamic p/1, q/0",
    ],
)
def test_prints_as_written(text):
    assert show(read(text + ".")) == text


def test_trees():
    a, b, c = map(Atom, "abc")
    assert read("0.5 :: a ; 0.5 :: b <- c.") == Chance((Head(a, HALF, HALF), Head(b, HALF, HALF)), c)
    assert read("independent { a, b }, c.").members == (Member(Block((Member(a), Member(b)))), Member(c))
    assert read("independent c, { a }.").members == (Member(c), Member(Block((Member(a),))))
    assert read('include "r.csv" as rate.') == Include("r.csv", "rate")
    assert read("observe 0.5 :: a.") == Update("assert", Observation(HALF, HALF, a))
    assert read("retract observe [0, 1] :: a.") == Update("retract", Observation(0, 1, a))
    assert show_statement(Observation(0, 1, a)) == "observe [0, 1] :: a."
    for formula in ("a", "not a", "(a ; b), c", "(not a)", "at_least 1 { a, b }"):
        assert read(f"observe {formula}.") == read(f"assert {formula}.")


@pytest.mark.parametrize("word", ["observe", "crisp", "at_least", "dynamic", "as"])
def test_new_words_are_still_names(word):
    assert read(f"{word}.") == Atom(word)
    assert read(f"{word} (a, 1).") == read(f"{word}(a, 1).") == Atom(word, ("a", 1))
    assert read(f"{word} :- {word}(a).") == Rule(Atom(word), Atom(word, ("a",)))


@pytest.mark.parametrize(
    "text, words",
    [
        ("0.5 :: a ; 0.5 :: b.", "<- true"),
        ("0.5 :: a | b <- c.", "one atom"),
        ("usually :: a <- c.", "number"),
        ("a <- b.", "0.9 :: head"),
        ("one_of { a, b } <- c.", "needs a weight"),
        ("independent { { a }, b }, c.", "another block"),
        ("independent { { a, b } }.", "two or more"),
        ("a :- at_least 1.5 { b }.", "whole number"),
        ("a :- " + "at_least 1 { " * 500 + "b" + " }" * 500 + ".", "nesting"),
        ("observe P :: a.", "must be a number"),
        ("observe 0.5 :: a(X).", "variable X"),
        (":- a, b.", "0 :: "),
        ("mass true { ? :: a. }", "one number"),
    ],
    ids=lambda value: value[:30],
)
def test_slips_get_their_cause(text, words):
    with pytest.raises(InputError) as caught:
        Reasoner.from_text(text)
    assert caught.value.place and words in str(caught.value)
