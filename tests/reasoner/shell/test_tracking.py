"""The report after a change names every earlier query whose answer moved."""

import random

import pytest

from reasoner import InputError, Reasoner
from reasoner.results import shifts
from reasoner.shell import tracking
from tests.reasoner.shell.test_shell import Shell
from tests.support import seeds

# Each @ is a name, and each # a small number.
GROUND_WORK = "uncertain f/1, g/1, h/1, s/0. part(a). tool(b). top(1). link(a, c). stocked(a). num(1)."
GROUND_WORK += " 0.1 :: f(a). 0.1 :: c(a) <- true."
STATEMENTS = [
    *("part(@)", "tool(@)", "top(#)", "link(@, @)", "stocked(@)", "f(@)", "not g(@)", "f(@) ; g(@)", "s", "h(#)"),
    "stocked(X) :- part(X)",
    "stocked(X) :- tool(X)",
    "stocked(Y) :- part(X), Y = X",
    "link(X, Z) :- link(X, Y), link(Y, Z)",
    "num(N) :- top(T), between(1, T, N)",
    "num(N) :- top(T), N is T + 1",
    "0.05 :: f(X) :- part(X)",
    "[0.1, 0.2] :: g(X) :- stocked(X), not tool(X)",
    "[0.1, 0.2] :: g(X)",
    "0.1 :: h(N) :- num(N), N < 3",
    "0.1 :: h(N) :- top(T), N is T - 1",
    "[0.7, 0.9] :: g(Y) | f(X) :- link(X, Y)",
    "[0.5, 1] :: s | g(X)",
    "[0.8, 1] :: not g(_)",
    "ok :- not f(_)",
    "ok :- not h(_)",
    "ok :- g(X), part(X)",
    "ok",
    "0.5 :: c(X) <- part(X), f(X)",
    "[0.2, 0.3] :: c(Y) <- c(X), link(X, Y)",
    "c(@)",
    "not c(_)",
    "observe 0.8 :: g(@)",
    "observe [0.1, 0.2] :: c(@)",
    "ok :- at_least 2 { g(X) : stocked(X) }",
    "f(@), not f(@)",
    "one_of { g(X) : stocked(X) }",
    "independent { f(X) : part(X) }",
]
QUERIES = ["ok", "s", "f(a)", "f(b)", "g(a)", "g(c)", "h(1)", "f(a), g(b) | s", "stocked(b)", "num(2)", "not tool(_)"]
QUERIES += ["c(a)", "c(c)", "not g(_)", "at_least 1 { f(X) : part(X) }"]


@pytest.fixture(autouse=True)
def unhurried_reports(monkeypatch):
    monkeypatch.setattr(tracking, "PROMPTLY", 30)
    monkeypatch.setattr(shifts, "MOST_SHOWN", 1000)


def drawn(rng):
    text = rng.choice(STATEMENTS)
    return "".join(rng.choice("abcd") if c == "@" else rng.choice("123") if c == "#" else c for c in text)


@pytest.mark.parametrize("seed", sorted({*seeds(15), 54}))
def test_the_report_misses_no_change(seed, tmp_path):
    rng, shell = random.Random(seed), Shell(f"{GROUND_WORK} ok :- s, f(a).")
    queries, told = rng.sample(QUERIES, 7), []

    def fresh_answers():
        shell.reasoner.save(tmp_path / "now.kb")
        fresh = Reasoner.from_files(tmp_path / "now.kb")
        return {query: fresh.ask_all(query)[0][2:5] for query in queries}

    for _ in range(6):
        shell.reasoner.tell(drawn(rng))
    shell(*queries)
    after = fresh_answers()
    for _ in range(8):
        told.append(drawn(rng))
        entry = rng.choice([*[f"assert {told[-1]}"] * 4, f"retract {rng.choice(told)}", ":undo"])
        try:
            report = shell(entry).split("\n")
        except InputError:
            report = []
        before, after = after, fresh_answers()
        named = {query for query in queries if any(f"{line}  ".startswith(f"{query}  ") for line in report)}
        assert named == {query for query in queries if before[query] != after[query]}, (entry, report)


@pytest.mark.parametrize(
    "text, change",
    [
        ("part(a). part(b). tool(c). 0.05 :: f(X) :- part(X). stocked(X) :- part(X).", "stocked(X) :- tool(X)"),
        ("top(2). 0.05 :: f(1). 0.05 :: f(2). n(N) :- top(T), between(1, T, N). z :- n(N), f(N).", "top(3)"),
        ("top(1). 0.05 :: f(1). 0.05 :: f(2). n(N) :- top(T), N is T + 1. z :- n(N), f(N).", "top(7)"),
    ],
)
def test_a_sort_that_grows_retracts(text, change):
    assert "ok  retracted" in Shell(f"{text} ok :- not f(_).")("ok", f"assert {change}")


def test_a_query_that_loses_its_predicate_is_named():
    assert "can no longer be asked\n  rain" in Shell("")("0.9 :: rain", "rain", ":undo")


def test_what_matters_leads_and_slight_moves_take_one_line():
    text = "0.95 :: big | e. 0.5 :: e. 0.5 :: big | not e. n(N) :- between(1, 9, N)."
    shell = Shell(text + "0.5 :: s(N) | e :- n(N). 0.5001 :: s(N) | not e :- n(N). e.")
    report = shell("s(7)", "big", ":watch s(8)", "retract e").split("\n")
    assert [line for line in report if line[0] != " "][:4] == ["s(8)", "big  retracted", "e  retracted", "s(7)"]
    assert report[12].startswith("and 7 more moved: s(")
