"""Warnings about likely slips."""

import warnings

import pytest

from kb.store.spelling import neighbour
from reasoner import InputError, InputWarning, Reasoner
from tests.support import BIRDS, ROOT


def warned(text, *queries, told=()):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        reasoner = Reasoner.from_text(text)
        for each in told:
            reasoner.tell(each)
        for query in queries * 2:
            reasoner.ask_all(query)
    assert all(each.category is InputWarning and each.filename == __file__ for each in caught)
    return [str(each.message) for each in caught]


@pytest.mark.parametrize(
    "more, query, told, words",
    [
        ("", "flies(opus)", ["penguin(tweety, 1)"], "nothing uses penguin/2; did you mean penguin/1?"),
        ("", "flies(opus)", ["not pengiun(tweety)"], "nothing uses pengiun/1"),
        ("", "flies(twety)", [], "twety occurs nowhere else; did you mean tweety?"),
        ("", "flies(opus)", ["not penguin('Tweety')"], "did you mean tweety?"),
        ("penguin(Sam).", "flies(opus)", [], "Sam is a variable"),
        ("penguin(X) :- emperor(X).", "flies(opus)", [], "write `crisp emperor/1.`"),
        ("defined wet/0.", "wet", [], "wet/0 has no facts or rules"),
        ("seen :- flies(opus), listed.", "flies(opus)", ["seen"], "listed/0 has no facts"),
        ("0.5 :: sings(opus).", "sings(X) :- X = tweety", [], "no statement speaks of sings(tweety)"),
    ],
)
def test_a_slip_is_told_once(more, query, told, words):
    (said,) = warned(BIRDS.read_text() + more, query, told=told)
    assert words in said


@pytest.mark.parametrize(
    "more, query, told",
    [
        ("bird(b1). bird(pump_a).", "flies(b2), flies(pump_b)", ["bird(b3)"]),
        ("bird(tweedy).", "flies(tweedy)", ["penguin(tweedy)"]),
        ("penguin(_).", "flies(sam)", []),
        ("other :- unknown.", "flies(opus)", []),
        ("penguin(X) :- emperor(X). assert emperor(a). retract emperor(a).", "flies(opus)", []),
        ("uncertain sings/1.", "sings(opus)", ["colour(opus, black)"]),
        ("0.5 :: sings(opus). sings(tweety).", "sings(tweety)", []),
    ],
)
def test_clean_input_stays_quiet(more, query, told):
    assert warned(BIRDS.read_text() + more, query, told=told) == []


@pytest.mark.parametrize(
    "name, known, near",
    [("prat", "part", True), ("pmup3", "pump3", True), ("zürch", "zürich", True), ("valve", "valves", True),
     ("sam", "pam", False), ("pump12", "pump21", False), ("pump1", "pump", False), ("pumpA", "pumpB", False)],
)  # fmt: skip
def test_near_names(name, known, near):
    assert (neighbour(name, {known}.__contains__) == known) == near


def test_evidence_that_can_have_no_effect(tmp_path):
    assert "set aside" in warned("part(a). 0.5 :: f(X) :- part(X).", told=["observe 0.5 :: part(a)"])[0]
    events = "".join(f'<define-basic-event name="{name}"><float value="0.1"/></define-basic-event>' for name in "ab")
    gate = '<define-gate name="top"><and><basic-event name="a"/><basic-event name="b"/></and></define-gate>'
    (path := tmp_path / "tree.xml").write_text(
        f'<opsa-mef><define-fault-tree name="t">{gate}{events}</define-fault-tree></opsa-mef>'
    )
    reasoner = Reasoner.from_files(path)
    assert "0.1 :: fails(a)." in str(reasoner.why("occurs(top)"))
    with pytest.warns(InputWarning, match="top is no basic event"):
        reasoner.tell("coupled(top, duct)")


@pytest.mark.parametrize(
    "query, given, words",
    [
        ("occurs(no_cooling)", {"evidence": ["fails(pump_c)"]}, r"no weight or rule speaks of fails\(pump_c\)$"),
        ("occurs(no_cooling)", {"evidence": ["fails(train_a)"]}, r"did you mean occurs\(train_a\)"),
        ("occurs(no_cooling)", {"evidence": ["not occurs(tank)"]}, r"no rule gives occurs\(tank\)"),
        ("occurs(pump_a)", {}, r"so it is false; did you mean fails\(pump_a\)"),
    ],
)
def test_an_atom_that_the_model_does_not_have(query, given, words):
    with pytest.warns(InputWarning, match=words):
        Reasoner.from_files(ROOT / "examples" / "cooling.xml").ask(query, **given)


@pytest.mark.parametrize("title, words", [("fails(pump_c)", "speaks of"), ("Pump_B", r"mean fails\(pump_b\)")])
def test_a_column_that_the_model_does_not_have(title, words):
    reasoner = Reasoner.from_files(ROOT / "examples" / "cooling.xml")
    with pytest.warns(InputWarning, match=words):
        (answer,) = reasoner.ask_each("occurs(train_a)", {"fails(Pump_A)": ["yes"], title: ["yes"]})
    assert answer.lower == 1


def test_a_table_of_frequencies_is_not_taken_for_cases_in_silence():
    with pytest.warns(InputWarning, match="each row counts as one case"):
        Reasoner.from_text("? :: a.").fit({"a": ["yes", "no"], "Count": [90, 10]})


def test_a_saved_model_that_is_loaded_over_a_changed_one(tmp_path):
    reasoner = Reasoner.from_text("0.1 :: a <- true.")
    reasoner.save(tmp_path / "saved.kb")
    with pytest.raises(InputError) as caught:
        reasoner.replace("0.2 :: a")
    assert caught.value.hint.endswith("0.1 :: a <- true")
    reasoner.replace("0.2 :: a <- true")
    with pytest.warns(InputWarning, match="gives a a second chance"):
        reasoner.load(tmp_path / "saved.kb")
