"""Saving, and reading again."""

import pytest

from reasoner import InputError, Reasoner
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
