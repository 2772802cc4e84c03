"""Files as people save them, bad input, limits, and text that must stay text."""

import random
import unicodedata

import pytest

from kb.errors import Source
from kb.formats import infocf
from kb.language.parser import parse
from kb.language.printer import show
from kb.language.syntax import Evidence, Query, Update
from reasoner import InputError, Reasoner
from tests.support import ROOT, ask, interval, result, seeds

CLEAN = "city(zürich).\n[0.2, 0.5] :: rains(C) :- city(C). % so it is said\n?- rains(zürich).\n"
CASES = [path.read_text("utf-8") for path in sorted((ROOT / "tests" / "cases").rglob("*.kb"))]
SAMPLES = [text for text in CASES if "%= error" not in text and "include" not in text]
BELIEF_BASE = (
    "signature\n b, p, F-1\nconditionals\nbirds{ (F-1 | b), // so\n (!F-1 | p), /* and */ (b;Bottom | p,Top) }"
)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(" ", "\t").encode(),
        CLEAN.replace(" ", "\u00a0").encode(),
        CLEAN.rstrip().encode(),
        CLEAN.replace("zürich", unicodedata.normalize("NFD", "zürich"), 1).encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, data):
    (tmp_path / "a.kb").write_bytes(data)
    (answer,) = Reasoner().run(tmp_path / "a.kb")
    assert (answer.query, answer.line, result(answer)) == ("rains(zürich)", 3, interval("0.2", "0.5"))


@pytest.mark.parametrize(
    "data, cause",
    [
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.replace("ü", "u").encode("utf-16-le"), "UTF-16"),
        (CLEAN.encode("cp1252"), "UTF-8"),
        ("city(‘São Paulo’).".encode(), "curly quote"),
        ("[0.2–0.3] :: a.".encode(), "en dash"),
    ],
)
def test_other_files_get_the_cause(tmp_path, data, cause):
    (tmp_path / "a.kb").write_bytes(data)
    with pytest.raises(InputError, match=cause) as caught:
        Reasoner.from_files(tmp_path / "a.kb")
    assert caught.value.place.line == 1


@pytest.mark.parametrize(
    "text, place, words",
    [
        ("a.\nb :- a,\n\n", (2, 7), "text ends"),
        ("p(a.\nq(b).", (1, 4), "`)`"),
        ("0.5 :: a => (b | c).", (1, 16), "conditional"),
        ("0.5 :: a | (b | c).", (1, 10), "conditional"),
        ("r. s. d :- (r entails s).", (1, 15), "entails"),
        ("0.5 :: a(X), X > 1.", (1, 16), "guard"),
        ("Bird(tweety).", (1, 1), "capital"),
        ("a ; b.", (1, 1), "assert"),
        ("assert not p(X).", (1, 14), "variable X"),
        ("mass e { 0.7 :: a. 0.7 :: b. }", (1, 1), "1.4"),
        ("p(a). p(b). mass e { 0.6 :: w(X) :- p(X). }", (1, 13), "1.2"),
        ("[0,9, 0,95] :: a.", (1, 1), "0.9, 0.95"),
        ("[90%, 95%] :: a.", (1, 2), "0.9"),
        ("0.5 :: a(X) :- not b(X).", (1, 10), "variable X"),
        ("uncertain a/0. defined a/0.", (1, 16), "both"),
        ("a. /* open", (1, 4), "never closed"),
        ("a. retract b.", (1, 4), "not in the knowledge base"),
    ],
)
def test_bad_input_has_a_place_and_a_cause(text, place, words):
    with pytest.raises(InputError) as caught:
        Reasoner.from_text(text)
    assert (caught.value.place.line, caught.value.place.column) == place
    assert words in str(caught.value) and "^" in str(caught.value)


CONSTANTS = "".join(f"p(c{n}, c{n}). q(c{n}, c{n})." for n in range(1000))


@pytest.mark.parametrize(
    "text, query, limit",
    [
        ("0.5 :: " + "(" * 200_000 + "a" + ")" * 200_000 + ".", "a", "nesting"),
        ("0.5 :: " + "not " * 5000 + "a.", "a", "nesting"),
        ("p(X) :- X is " + " + ".join("1" * 5000) + ".", "p(X)", "nesting"),
        ("n(0). n(Y) :- n(X), Y is X + 1.", "n(X)", "derived facts"),
        ("n(2). n(Y) :- n(X), Y is X * X.", "n(X)", "digits"),
        ("0.5 :: n(0). n(Y) :- n(X), Y is X + 1.", "n(X)", "rounds"),
        ("1e-999999999 :: a.", "a", "digits"),
        ("n(X) :- between(1, 1e12, X).", "n(X)", "between"),
        (CONSTANTS + "0.5 :: p(A, B) | q(C, D).", "p(c1, c2)", "ground statements"),
        ("a. b. c :- " + ", ".join(["(a ; b)"] * 40) + ".", "c", "alternatives"),
        ("p0. " + "".join(f"p{n + 1} :- not p{n}." for n in range(500)), "p500", "negations"),
    ],
    ids=lambda value: value[-20:],
)
def test_limits_are_named(text, query, limit):
    with pytest.raises(InputError, match=f"limit of [0-9,]+ .*{limit}") as caught:
        Reasoner.from_text(text).ask_all(query)
    assert caught.value.place and len(str(caught.value)) < 600


def test_large_but_ordinary_input():
    wide = " ; ".join(f"a{n}" for n in range(10_000))
    assert ask(f"0.25 :: {wide}.", "a77") == interval(0, "0.25")
    assert ask("".join(f"1e-5 :: a{n}." for n in range(10_000)), wide) == interval("1e-5", "0.1")
    answer = Reasoner.from_text(f"0.{'3' * 10_000} :: a. 0.5 :: b | a.").ask("a, b")
    assert answer.lower * 6 * 10**10_000 == 10**10_000 - 1
    assert len(answer.as_json()["lower_exact"]) > 20_000 and answer.text == "0.1666 to 0.1667"
    assert ask("0.5 :: d0. " + "".join(f"d{n + 1} :- not d{n}." for n in range(3000)), "d3000") == interval("0.5")
    assert ask("0.5 :: " + "(b, (a ; " * 45 + "a" + "))" * 45 + ".", "a, b") == interval("0.5")


def test_includes_are_relative_and_read_once(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a.kb").write_text('include "sub/b.kb". [0.3, 1] :: r.')
    (tmp_path / "sub" / "b.kb").write_text('include "../a.kb". include "b.kb". ?- r.')
    assert list(map(result, Reasoner().run(tmp_path / "a.kb", tmp_path / "sub" / "b.kb", mode="ds"))) == [
        interval("0.3", 1)
    ]


def test_belief_bases(tmp_path):
    (tmp_path / "base.cl").write_text(BELIEF_BASE)
    (tmp_path / "ask.clq").write_text("(!F-1|p,b),\n(new|b)")
    assert list(map(result, Reasoner().run(tmp_path / "base.cl", tmp_path / "ask.clq"))) == [
        interval(1),
        interval(0, 1),
    ]
    (tmp_path / "bad.cl").write_text("signature\n a\nconditionals\nx{ (a a) }")
    with pytest.raises(InputError, match=r"bad.cl:4:7: expected `\|`"):
        Reasoner.from_files(tmp_path / "bad.cl")


@pytest.mark.parametrize("text", SAMPLES, ids=range(len(SAMPLES)))
def test_printing_reads_back_the_same(text):
    for statement, _, _ in parse(Source("", text)):
        statement = statement.statement if isinstance(statement, Update) else statement
        printed = {Query: "?- ", Evidence: "assert "}.get(type(statement), "") + show(statement) + "."
        ((again, _, _),) = parse(Source("", printed))
        assert show(getattr(again, "statement", again)) == show(statement)


def mutated(rng, text):
    pieces = [
        *"()[]{},;.|'\"\\_-/%0Xa \n",
        "::",
        ":-",
        "not ",
        "?-",
        "is",
        "1e9",
        "mass",
        "assert",
        "\0",
        "é",
        "=>",
        "between(",
    ]
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(["", *pieces]) + text[at + rng.choice([0, 0, 1, 5]) :]
    return text


@pytest.mark.parametrize("seed", seeds(30))
def test_damaged_text_is_answered_or_refused(seed, tmp_path):
    rng, outcomes = random.Random(seed), []
    for _ in range(10):
        (tmp_path / "a.kb").write_text(mutated(rng, rng.choice(SAMPLES)), "utf-8")
        for attempt in (
            lambda: Reasoner(timeout=0.2).run(
                tmp_path / "a.kb", mode=rng.choice(["bounds", "inherit", "maxent", "ds"])
            ),
            lambda: infocf.parse(Source("a.cl", mutated(rng, BELIEF_BASE))),
        ):
            try:
                outcomes.append(attempt() is not None)
            except InputError as error:
                outcomes.append(error.place is not None and "^" in str(error))
    assert all(outcomes)
