"""Undoing and reloading."""

import random
from collections import Counter

import pytest

from kb.analysis.program import Program
from kb.errors import Source
from kb.language.parser import parse
from kb.language.printer import show
from kb.language.syntax import Declaration, Rule
from kb.store import journal
from reasoner import InputError, InputWarning, Reasoner
from tests.support import seeds


def statements(reasoner):
    """Less those that a saved file has only to keep a predicate known."""
    return Counter(each for each, _, _ in reasoner.base if type(each) not in (Rule, Declaration))


def test_a_reload_after_undoing_past_a_save_doubles_nothing(tmp_path):
    (a := tmp_path / "a.kb").write_text("0.5 :: x.")
    (b := tmp_path / "b.kb").write_text("[0.6, 1] :: y.")
    reasoner = Reasoner.from_files(a)
    reasoner.load(b)
    reasoner.tell("0.1 :: z")
    reasoner.save(a)
    reasoner.undo()
    before = statements(reasoner)
    reasoner.reload()
    reasoner.load(b)
    assert statements(reasoner) == before and reasoner.ask("y", "ds").text == "0.6 to 1"


@pytest.mark.parametrize("seed", seeds(60))
def test_reloading_files_that_nobody_edited_changes_nothing(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "MOST_UNDOS", 3)
    rng, reasoner, paths = random.Random(seed), Reasoner(), [tmp_path / f"{name}.kb" for name in "abc"]
    for path in paths:
        path.write_text(f"0.5 :: {path.stem}. 0.5 :: shared. {path.stem}.")
    reasoner.load(paths[0])
    for _ in range(30):
        text, path = rng.choice(["0.5 :: a", "0.5 :: shared", "0.2 :: d", "b", "d", "not c"]), rng.choice(paths)
        action, *arguments = rng.choice(
            [
                ("load", path),
                ("save", path),
                ("undo",),
                ("undo",),
                ("reload",),
                *[("tell", text), ("retract", text)] * 2,
            ]
        )
        before = statements(reasoner)
        try:
            if action != "save" or str(path.resolve()) in reasoner.journal.files:
                getattr(reasoner, action)(*arguments)
        except InputError as error:
            assert action in ("undo", "retract"), error
        assert action != "reload" or statements(reasoner) == before


def test_the_journal_forgets_what_was_taken_back_long_ago(monkeypatch):
    monkeypatch.setattr(journal, "MOST_UNDOS", 4)
    reasoner = Reasoner.from_text("0.5 :: f(X).")
    for number in range(50):
        reasoner.tell(f"f({number})")
        reasoner.retract(f"f({number})")
    assert len(reasoner.journal.steps) + len(reasoner.journal._older) == 5


def test_loading_what_was_just_saved_doubles_nothing(tmp_path):
    reasoner = Reasoner.from_text("0.5 :: a <- true. 0.5 :: a <- true. 0.2 :: a <- true.")
    reasoner.save(tmp_path / "copy.kb")
    reasoner.retract("0.2 :: a <- true")
    with pytest.warns(InputWarning, match="second chance"):
        reasoner.load(tmp_path / "copy.kb")
    assert reasoner.ask("a").text == "0.8"


def test_a_step_of_many_changes_is_undone_with_one_compilation(monkeypatch):
    reasoner, compiled = Reasoner.from_text("0.5 :: a. 0.2 :: b."), []
    reasoner.execute(list(parse(Source("f", "assert 0.1 :: c. retract 0.5 :: a. assert 0.3 :: d. retract 0.1 :: c."))))
    monkeypatch.setattr("kb.store.base.Program", lambda *given: compiled.append(Program(*given)) or compiled[-1])
    reasoner.undo()
    assert len(compiled) == 1 and sorted(show(each.statement) for each in reasoner.base) == ["0.2 :: b", "0.5 :: a"]
