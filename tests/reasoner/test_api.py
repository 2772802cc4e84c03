"""The Reasoner class."""

import ast
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from pyDatalog import Logic

from benchmarks import families
from reasoner import Cancelled, InputError, InputWarning, Reasoner
from reasoner.api import as_query
from tests.support import BIRDS, ROOT, interval, random_case, result

AWKWARD = [
    "it's",
    'a"b',
    "<b>x</b> [red]",
    "\x1b[2J",
    "a\nb",
    "x). evil(",
    "(assert false)",
    "\\",
    "X",
    "1",
    "not",
    "",
    "\ud800",
]
# With a row for every pair of atoms, no few rows prove the answer.
HARD = "n(N) :- between(1, 70, N). [0.2, 0.3] :: x(A), x(B) :- n(A), n(B), A < B."
HARD += "some :- n(A), n(B), B is A + 3, x(A), not x(B)."


def test_tell_and_retract():
    reasoner = Reasoner.from_files(BIRDS)
    reasoner.tell("penguin(tweety)")
    assert result(reasoner.ask("flies(tweety)")) == interval(0, "0.05")
    reasoner.retract("penguin(tweety).")
    assert result(reasoner.ask("?- flies(tweety).")) == interval("0.9", "0.95")
    reasoner.retract("[0.9, 0.95] :: flies(Y) | bird(Y)")
    assert result(reasoner.ask("flies(tweety)")) == interval(0, 1)


@pytest.mark.parametrize(
    "text", ["a. b :- not b.", "penguin(tweety). 2 :: a", "0.5 :: x :- bird(opus)", "a. ?- a", "", "p(X)"]
)
def test_a_failed_tell_changes_nothing(text):
    reasoner = Reasoner.from_files(BIRDS)
    before = list(reasoner.base), reasoner.base.predicates(), reasoner.ask_all("flies(X)")
    with pytest.raises(InputError):
        reasoner.tell(text)
    assert (list(reasoner.base), reasoner.base.predicates(), reasoner.ask_all("flies(X)")) == before


def test_ask_refuses_variables_and_unknown_modes():
    reasoner = Reasoner.from_files(BIRDS)
    with pytest.raises(InputError, match="ask_all"):
        reasoner.ask("flies(X)")
    with pytest.raises(InputError, match="did you mean inherit"):
        reasoner.ask("flies(opus)", "inhert")


def test_rows_are_data():
    reasoner = Reasoner.from_text("P :: up(X) :- rate(X, P).")
    reasoner.add_facts(
        "rate", [("a", 0.1), ("b", Decimal("0.2")), ("c", Fraction(1, 3)), (np.str_("d"), np.float32(0.5))]
    )
    assert [answer.lower for answer in reasoner.ask_all("up(X)")] == [Fraction(1, n) for n in (10, 5, 3, 2)]
    reasoner.add_facts("up", ["a"], holds=False)
    assert reasoner.ask("up(a)").upper == 0
    for rows in ([("e", float("nan"))], [("e", None)], [("e", 0.1), ("f",)], [("e", 0.1), ("f", 7)]):
        with pytest.raises(InputError):
            reasoner.add_facts("rate", rows)
    assert len(reasoner.ask_all("up(X)")) == 4


def test_awkward_names_stay_text(tmp_path):
    reasoner = Reasoner.from_text("0.9 :: flies(X) | bird(X).")
    reasoner.add_facts("bird", AWKWARD)
    answers = reasoner.ask_all("flies(X)")
    assert sorted(as_query(answer.query).statement.formula.args[0] for answer in answers) == sorted(AWKWARD)
    assert all(answer.query.isprintable() and result(answer) == interval("0.9") for answer in answers)
    reasoner.save(tmp_path / "saved.kb")
    assert Reasoner.from_files(tmp_path / "saved.kb").ask_all("flies(X)") == answers


def test_like_individuals_give_equal_problems_that_pickle():
    inquiry = Reasoner.from_text(BIRDS.read_text() + "bird(sam).").inquiry
    one, other = (inquiry.ground(as_query(f"flies({name})").statement.formula).problem for name in ("tweety", "sam"))
    assert pickle.loads(pickle.dumps(one)) == other


def test_time_running_out_gives_enclosing_bounds_that_are_not_cached():
    *statements, query = families.text("rules", 150, 4).splitlines()
    reasoner = Reasoner.from_text("\n".join(statements), timeout=0.05)
    partial = reasoner.ask(query)
    reasoner.timeout = 100
    exact = reasoner.ask(query)
    assert (partial.status, exact.status) == ("partial", "exact")
    assert partial.lower <= exact.lower <= exact.upper <= partial.upper


def test_the_timeout_covers_grounding():
    reasoner = Reasoner.from_text("n(N) :- between(1, 900, N). far :- n(A), n(B), n(C), A + B + C < 0.", timeout=0.2)
    assert reasoner.ask("far")[2:5] == ("partial", 0, 1)
    assert reasoner.ask("n(7)").lower == 1


def test_cancelling_leaves_the_reasoner_right():
    reasoner = Reasoner.from_text(HARD + BIRDS.read_text())
    threading.Timer(0.5, reasoner.cancel).start()
    with pytest.raises(Cancelled):
        reasoner.ask("some")
    reasoner.resume()
    assert result(reasoner.ask("flies(tweety)")) == interval("0.9", "0.95")


def test_eight_reasoners_in_eight_threads():
    def answers(seed):
        _, text, query = random_case(seed, usually=0.3)
        *statements, last = families.text("dense", 20, seed).splitlines()
        reasoner = Reasoner.from_text(text + BIRDS.read_text() + "\n".join(statements))
        found = [reasoner.ask(query, mode) for mode in ("bounds", "inherit", "ds")]
        return (
            found
            + reasoner.ask_all("flies(X)")
            + [reasoner.ask(last)]
            + Reasoner().run(ROOT / "tests/cases/core/datalog.kb")
        )

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(answers, range(8))) == list(map(answers, range(8)))


def test_a_host_program_keeps_its_own_pydatalog():
    own = Logic()
    Reasoner.from_files(BIRDS).ask("flies(opus)")
    assert Logic.tl.logic is own


def test_kb_imports_nothing_from_reasoner():
    trees = [ast.parse(path.read_text("utf-8")) for path in (ROOT / "kb").rglob("*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    imported = {
        name.partition(".")[0]
        for node in nodes
        for name in ([node.module] if hasattr(node, "module") else [a.name for a in node.names])
    }
    assert "pyDatalog" in imported and "reasoner" not in imported


@pytest.mark.parametrize(
    "evidence",
    [["penguin(tweety)"], ["penguin(sam)", "not flies(opus)"], ["emperor(tweety)"], ["observe 0.8 :: penguin(tweety)"],
     ["rain"], ["rain, penguin(tweety)"], ["grounded"], ["not bird(tweety)"], []],
)  # fmt: skip
def test_evidence_for_one_call_is_as_if_told_and_undone(evidence):
    text = f"{BIRDS.read_text()} penguin(X) :- emperor(X). emperor(pingu). 0.01 :: rain. grounded :- not flies(_)."
    reasoner, told = Reasoner.from_text(text), Reasoner.from_text(text)
    before = set(reasoner.base), reasoner.ask_all("flies(X)")
    for each in evidence:
        told.tell(each)
    assert reasoner.ask_all("flies(X)", evidence=evidence) == told.ask_all("flies(X)")
    with pytest.raises(InputError):
        reasoner.ask("nothing", evidence=evidence)
    assert (set(reasoner.base), reasoner.ask_all("flies(X)")) == before


def test_evidence_for_one_call_keeps_what_was_worked_out():
    reasoner = Reasoner.from_files(BIRDS)
    with reasoner.base.snapshot() as before:
        assert reasoner.ask("flies(tweety)", evidence="penguin(tweety)").text == "0 to 0.05"
    with reasoner.base.snapshot() as after:
        assert after is before
    for bad in (["0.5 :: rain"], {"penguin(tweety)": False}, ["penguin(Sam)"], [1]):
        with pytest.raises(InputError):
            reasoner.ask("flies(tweety)", evidence=bad)
    with pytest.warns(InputWarning, match="did you mean penguin/1"):
        reasoner.ask("flies(tweety)", evidence=["pengwyn(tweety)"])


def test_widening():
    reasoner = Reasoner.from_text("0.5 :: a. 1 :: b | a.", widen="10%")
    assert [reasoner.ask("a", widen=each).text for each in (0.01, 0, None)] == ["0.49 to 0.51", "0.5", "0.45 to 0.55"]
    assert [each.text for each in reasoner.why("b").because] == ["0.5 :: a.", "1 :: b | a."]
    reasoner.observe("a", 0.2)
    assert reasoner.ask("a").text == "0.18 to 0.22"


def test_evidence_that_contradicts_itself_is_always_relevant():
    assert (
        Reasoner.from_text("0.5 :: a. 0.5 :: b. 0.5 :: c. assert a ; b. not a. not b.").ask("c").status == "impossible"
    )


def test_a_supposition_is_not_mixed_up_with_what_is_known(tmp_path):
    reasoner = Reasoner.from_text("0.5 :: a. 0.9 :: b | a.")
    for change in (lambda: reasoner.retract("a"), lambda: reasoner.save(tmp_path / "a.kb"), reasoner.undo):
        with pytest.raises(InputError, match="inside `supposing`"), reasoner.supposing(["a"]):
            change()
    with pytest.raises(InputError, match="under other evidence"):
        reasoner.why(reasoner.ask("b", evidence=["a"]))
    reasoner.tell("a")


def test_arguments_of_the_wrong_type_are_bad_input():
    reasoner = Reasoner.from_text("0.5 :: a.")
    for call, arguments in [(reasoner.ask, [None]), (reasoner.tell, [["a"]]), (reasoner.ask, ["a", ["a"]])]:
        with pytest.raises(InputError):
            call(*arguments)


def test_the_answers_for_a_sorted_frame_join_its_own_rows():
    frame = pytest.importorskip("pandas").DataFrame({"a": [True, False]}).sort_values("a")
    answers = Reasoner.from_text("0.5 :: a.").ask_each("a", frame)
    assert list(frame.assign(p=answers.to_frame().lower).p) == [0, 1]
