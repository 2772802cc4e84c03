import random
import runpy
from fractions import Fraction
from itertools import product
from math import comb

import pytest

from reasoner import InputError, Reasoner
from tests.support import ROOT, command, result, seeds


def tail(p, held, total):
    """The binomial probability of at least this many."""
    return sum(comb(total, k) * p**k * (1 - p) ** (total - k) for k in range(held, total + 1))


@pytest.mark.parametrize(("held", "total"), [(0, 10), (10, 10), (3, 20), (1, 60), (0, 0)])
def test_intervals_are_clopper_and_pearsons(held, total):
    table = {"a": [True] * held + [False] * (total - held) + [None] * (not total)}
    weight, _ = Reasoner.from_text("? :: a. ? :: not a.").fit(table, confidence=0.9).weights
    risk = Fraction(1, 40)
    assert (weight.held, weight.total) == (held, total)
    assert risk * 0.99 < tail(weight.lower, held, total) <= risk if held else weight.lower == 0
    assert risk * 0.99 < 1 - tail(weight.upper, held + 1, total) <= risk if held < total else weight.upper == 1


@pytest.mark.parametrize("seed", seeds(4))
def test_gaps_are_taken_at_their_worst(seed):
    def fitted(cells):
        table = {"a": cells[:8], "b": cells[8:16], "c": cells[16:]}
        return Reasoner.from_text("d :- b ; c. uncertain b/0, c/0. defined d/0. ? :: a | d.").fit(table).weights[0]

    rng = random.Random(seed)
    cells, gaps = [rng.random() < 0.5 for _ in range(24)], rng.sample(range(24), 4)
    fillings = [dict(zip(gaps, values, strict=True)) for values in product([False, True], repeat=4)]
    complete = [fitted([filling.get(at, cell) for at, cell in enumerate(cells)]) for filling in fillings]
    found = fitted([None if at in gaps else cell for at, cell in enumerate(cells)])
    assert (found.lower, found.upper) == (min(each.lower for each in complete), max(each.upper for each in complete))


@pytest.mark.parametrize("hidden", [0, 0.3], ids=["complete", "missing by value"])
def test_fitted_bounds_cover_the_truth(hidden):
    """Dropping the rows with gaps would not."""
    rng, truth, trials = random.Random(5), 0.3 * 0.8 / (0.3 * 0.8 + 0.7 * 0.2), 60
    model = "? :: ill. ? :: sign | ill. ? :: sign | not ill."
    covered = naive = width = 0
    for _ in range(trials):
        ills = [rng.random() < 0.3 for _ in range(600)]
        rows = [{"ill": ill, "sign": rng.random() < (0.8 if ill else 0.2)} for ill in ills]
        for row in rows:
            if row["sign"] and not row["ill"] and rng.random() < 2 * hidden:
                row[rng.choice(["ill", "sign"])] = None
        answers = []
        for table in (rows, [row for row in rows if None not in row.values()]):
            (reasoner := Reasoner.from_text(model)).fit(table, confidence=0.8)
            answers.append(reasoner.ask("ill | sign"))
        covered, naive = (
            n + (each.lower <= truth <= each.upper) for n, each in zip((covered, naive), answers, strict=True)
        )
        width += answers[0].upper - answers[0].lower
    assert covered >= 0.8 * trials and width < 0.5 * trials
    assert naive < 0.8 * trials or not hidden


NETWORK = """one_of { ? :: sky(clear), ? :: sky(grey) } <- true.
? :: wet <- sky(grey).
? :: wet <- sky(clear), hose.
0.1 :: wet <- sky(clear), not hose.
? :: hose <- true.
"""


def test_chance_rules_and_undo():
    reasoner = Reasoner.from_text(NETWORK)
    table = {"sky": ["grey", "grey", "clear", None], "wet": [1, 0, 1, 1], "hose": [0, 0, 1, 0]}
    assert [(each.event, each.held, each.total, each.gaps) for each in reasoner.fit(table).weights] == [
        ("sky(clear)", 1, 3, 1),
        ("sky(grey)", 2, 3, 1),
        ("wet | sky(grey)", 1, 2, 1),
        ("wet | sky(clear), hose", 1, 1, 0),
        ("hose", 1, 4, 0),
    ]
    answer = reasoner.ask("hose")
    assert 0 < answer.lower < 0.25 < answer.upper < 1
    assert [(each.line, each.text[0], each.text[-16:]) for each in reasoner.why("hose").because] == [
        (5, "[", ":: hose <- true.")
    ]
    reasoner.reload()
    assert reasoner.ask("hose") == answer
    reasoner.undo()
    reasoner.undo()
    with pytest.raises(InputError, match="fit"):
        reasoner.ask("hose")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("? :: a <- b. 0.5 :: a <- c. 0.5 :: b. 0.5 :: c.", "another clause can also give a"),
        ("? :: a <- b. a :- b. 0.5 :: b.", "another clause can also give a"),
        ("? :: a <- b. 0.5 :: b <- a.", "its body rests on a"),
        ("? :: a | unseen.", "no column gives unseen"),
        ("? :: p(X) | a.", "with variables or a guard"),
        ("? :: (a | b), (c | b).", "cannot be counted"),
        ("0.5 :: a.", "there is no weight to fit"),
    ],
)
def test_what_counting_cannot_give_is_refused(model, message):
    with pytest.raises(InputError, match=message):
        Reasoner.from_text(model).fit({"a": [1], "b": [1], "c": [0]})


def test_the_command_keeps_the_text(tmp_path):
    (tmp_path / "a.kb").write_text("% Why?\n? :: a.  % '?' stays\n?::b | a. ?- b | a.")
    (tmp_path / "a.csv").write_text("a,b\n" + "yes,yes\n" * 10 + "no,\nyes,NA\n")
    done = command("fit", tmp_path / "a.kb", tmp_path / "a.csv", "--confidence", "0.9")
    assert done.stdout.splitlines() == [
        "% Why?",
        "[0.6152, 0.9979] :: a.  % '?' stays  % 11 of 12",
        "[0.58722, 1]::b | a. ?- b | a.  % 10 of 10, 1 unknown",
        "% Fitted to 12 cases. The intervals hold together with confidence 0.9.",
    ]
    assert result(Reasoner.from_text(done.stdout).ask("b | a")) == (Fraction("0.58722"), 1)


def test_the_example(capsys):
    runpy.run_path(ROOT / "examples" / "score_machines.py")["main"]()
    _, low, _, high, tight_low, _, tight_high = capsys.readouterr().out.splitlines()[-3].split()
    truth = 0.2 * 0.8 * 0.7 / (0.2 * 0.8 * 0.7 + 0.8 * 0.1 * 0.15)
    assert float(low) < float(tight_low) < truth < float(tight_high) < float(high)
