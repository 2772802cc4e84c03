"""Saving, and reading again."""

import pytest

from reasoner import InputError, InputWarning, Reasoner
from tests.support import ROOT, interval, result


@pytest.mark.parametrize("path", sorted((ROOT / "tests" / "cases").glob("[bcd]*/*.kb")), ids=lambda path: path.stem)
def test_a_saved_file_gives_the_same_answers(path, tmp_path):
    reasoner, queries = Reasoner(), []
    reasoner.load(path, on_query=queries.append)
    reasoner.save(tmp_path / "saved.kb")
    again = Reasoner.from_files(tmp_path / "saved.kb")
    assert [list(map(result, again.ask_all(each))) for each in queries] == [
        list(map(result, reasoner.ask_all(each))) for each in queries
    ]


def test_a_file_saved_in_format_1_opens_whole():
    reasoner = Reasoner.from_files(ROOT / "tests" / "saved" / "format1.kb")
    wanted = {"down": ("3/10000", "1/600"), "red": ("0.6", 1), "flies(tweety)": (1,), "a": ("0.5", 1), "gone(1)": (0,)}
    assert {query: result(reasoner.ask(query)) for query in wanted} == {
        q: interval(*ends) for q, ends in wanted.items()
    }


@pytest.mark.parametrize(
    ("query", "ends"),
    [
        ("wet", ("0.05", "0.1")),
        ("colour(green)", ("0.75",)),
        ("down", ("0.02", "0.1")),
        ("worn", ("0.25",)),
        ("real", ("0.625",)),
        ("spare(1)", (0,)),
    ],
)
def test_a_file_saved_in_format_2_opens_whole(query, ends):
    assert result(Reasoner.from_files(ROOT / "tests" / "saved" / "format2.kb").ask(query)) == interval(*ends)


def test_saving_keeps_what_was_written_by_hand(tmp_path):
    (path := tmp_path / "mine.kb").write_text("% my notes\n0.5 :: a.")
    reasoner = Reasoner.from_files(path)
    assert reasoner.save(path).read_text() == "% my notes\n0.5 :: a."
    assert reasoner.save(path) is None
    path.write_text(path.read_text() + "% checked")
    assert reasoner.save(path).read_text().endswith("% checked")
    with pytest.raises(InputError, match="cannot save"):
        reasoner.save(tmp_path / "missing" / "a.kb")
    assert sorted(each.name for each in tmp_path.iterdir()) == ["mine.kb", "mine.kb.1.bak", "mine.kb.2.bak"]


def test_a_reload_does_not_replay_what_was_saved(tmp_path):
    (path := tmp_path / "mine.kb").write_text("0.3 :: a.")
    reasoner = Reasoner.from_files(path)
    reasoner.retract("0.3 :: a")
    reasoner.tell("0.4 :: a")
    reasoner.save(path)
    path.write_text("0.6 :: a.")
    reasoner.reload()
    assert result(reasoner.ask("a")) == interval("0.6")


def test_format_1_keeps_its_meaning_where_the_rules_changed(tmp_path):
    """Release 1.0.0 saved the file, and gave these answers."""
    wanted = {
        "fails(c)": "0 to 0.2",
        "ok": "0.7 to 0.8",
        "up(a) | not fails(a)": "0.6 to 0.7",
        "g(1), h": "0.25",
        "flies(x)": "0.9",
        "evidence(a, true)": "1",
        "other(a, b)": "0",
        "inside(a)": "0",
        "some": "0",
        "observe": "0.5172 to 0.5173",
        "dynamic | at_least": "0.5 to 1",
        "less(1)": "1",
        "gone(1)": "0",
        "length(1, 2)": "0",
    }
    reasoner = Reasoner.from_files(ROOT / "tests" / "saved" / "format1_wildcards.kb")
    reasoner.save(tmp_path / "again.kb")
    for each in (reasoner, Reasoner.from_files(tmp_path / "again.kb")):
        assert {query: each.ask(query).text for query in wanted} == wanted


def test_an_old_file_says_where_it_is_read_by_the_old_rules():
    with pytest.warns(InputWarning, match=r"read as 0.9 :: not f\(Each1\)"):
        Reasoner.from_text("% Saved by reasoner, format 1, checksum 00000000.\n0.9 :: not f(_).")
    with pytest.raises(InputError, match="a later release"):
        Reasoner.from_text("% Saved by reasoner, format 3, checksum 00000000.\n0.9 :: f.")


@pytest.mark.filterwarnings("error")
def test_names_that_the_user_took_stay_theirs(tmp_path):
    reasoner = Reasoner.from_text("0.5 :: f(X). f(X) :- true. inside(X) :- member(X, s). assert member(1, s).")
    reasoner.retract("member(1, s)")
    reasoner.tell("inside(2) :- dif(1, 2)")
    reasoner.add_facts("evidence", [("knife", "kitchen")])
    reasoner.save(tmp_path / "saved.kb")
    again = Reasoner.from_files(tmp_path / "saved.kb")
    assert [again.ask(each).text for each in ("inside(1)", "inside(2)", "evidence(knife, kitchen)")] == ["0", "1", "1"]
