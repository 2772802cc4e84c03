"""The shell: its session, its piped form, and the real prompt on a pseudo-terminal."""

import os
import random
import re
import threading

import pexpect
import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from benchmarks import families
from reasoner import InputError, Reasoner
from reasoner.results.lines import plain
from reasoner.results.suggestions import Suggestions
from reasoner.shell import tracking
from reasoner.shell.commands import COMMANDS, execute
from reasoner.shell.editing import ForgivingHistory, ShellCompleter, ShellLexer
from reasoner.shell.session import Session
from tests.kb.language.test_reading import mutated
from tests.reasoner.test_api import HARD
from tests.support import BIRDS, COMMAND, ROOT, command, seeds


@pytest.fixture(autouse=True)
def unhurried_reports(monkeypatch):
    monkeypatch.setattr(tracking, "PROMPTLY", 30)


class Shell:
    """Call it with an entry to get what the shell shows."""

    def __init__(self, text=None):
        self.lines = []
        self.reasoner = Reasoner.from_text(BIRDS.read_text() if text is None else text)
        self.session = Session(self.reasoner, "bounds", self.lines.extend)

    def __call__(self, *entries):
        for entry in entries:
            self.lines.clear()
            execute(self.session, entry)
        return plain(self.lines)


def test_a_conclusion_is_retracted_and_comes_back():
    shell = Shell()
    assert re.search(
        r"flies\(tweety\)  retracted.*\n  was +0.9 to 0.95.*\n  now +0 to 0.05", shell("assert penguin(tweety)")
    )
    assert "opus" not in plain(shell.lines)
    assert re.search(r"flies\(tweety\) .*now believed", shell(":undo"))
    assert "retracted" not in shell(":threshold 0.99", "assert penguin(tweety)")


def test_a_new_predicate_retracts_nothing():
    assert re.fullmatch(r"rain +0.3 +\|[.#]+\| new", Shell("")("0.3 :: rain"))


def test_easy_mistakes_are_pointed_out():
    shell = Shell("0.3 :: rain. 0.1 :: valve. ok(a). big(a).")
    assert "did you mean valve/0?" in shell("assert top :- vlave")
    assert "rain/0 is no longer uncertain" in shell("retract 0.3 :: rain")
    assert "put `assert` before it" in shell("ok(X) :- big(X).")


def test_a_conclusion_says_which_way_it_went():
    assert Shell("")("0.01 :: pump").endswith("| disbelieved")


@pytest.mark.parametrize(
    "entry, meant", [("listing.", ":listing"), ("consult(f).", ":load"), ("[f].", ":load"), ("why flies(opus)", ":why")]
)
def test_prolog_commands_get_a_hint(entry, meant):
    with pytest.raises(InputError, match=f"write {meant}"):
        Shell()(entry)


def test_set_replaces_a_weight():
    shell = Shell("0.3 :: rain. 0.9 :: wet(X) | rain.")
    assert "use :set" in shell("0.4 :: rain") and "use :set" in shell("rain")
    assert re.search(r"was +inconsistent\n  now +0.4 ", shell(":set 0.4 :: rain"))
    assert re.match(r"wet\(a\) +0.2 to 0.8", shell(":set 0.5 :: wet(Y) | rain", "wet(a)"))
    assert re.match(r"wet\(a\) +0.36 to 0.96", shell(":undo", "wet(a)"))
    with pytest.raises(InputError, match="in its weight alone"):
        shell(":set 0.5 :: snow")


def test_widening_reports_what_it_retracts():
    shell = Shell()
    assert re.search(r"flies\(tweety\)  retracted\n.*\n  now +0.7 to 1", shell("flies(tweety)", ":widen 0.2"))
    assert "now believed" in shell(":widen 0")


def test_suggest_leaves_out_rivals_and_takes_a_pattern():
    shell = Shell(
        "one_of { c(1), c(2) }. 0.5 :: c(1). 0.9 :: s(a) | c(1). 0.1 :: s(a) | c(2). 0.8 :: t | c(1). 0.1 :: t | c(2)."
    )
    assert re.findall("observe (.*)", shell(":suggest c(1)")) == ["s(a)", "t"]
    assert re.findall("observe (.*)", shell("c(1)", ":suggest among s(X)")) == ["s(a)"]


def test_suggest_does_not_rule_out_what_it_has_not_tried():
    answer = Shell().reasoner.ask("flies(tweety)")
    assert "no single" in str(Suggestions(answer)) and "no single" not in str(Suggestions(answer, left=3))


def test_history_is_private_and_ignores_a_relative_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_STATE_HOME", "relative")
    ForgivingHistory().store_string("rain")
    assert [path.name for path in tmp_path.iterdir()] == [".local"]
    assert (tmp_path / ".local/state/reasoner").stat().st_mode & 0o777 == 0o700


def test_earlier_and_watched_queries_are_reported():
    shell = Shell(
        BIRDS.read_text() + "penguin(X) :- emperor(X). emperor(pingu). size(pingu, 3). big(X) :- size(X, S), S > 5."
    )
    shell("flies(tweety), bird(tweety)", ":watch big(X)")
    assert "flies(tweety), bird(tweety)  retracted" in shell("assert emperor(tweety)")
    assert "big(opus)  retracted; now believed" in shell("assert size(opus, 9)")
    assert "big" not in shell(":unwatch big(X)", "assert size(sam, 9)")


def test_only_touched_parts_are_recomputed(monkeypatch):
    shell, asked = Shell(families.text("population", 3000)), []
    shell("flies(X)", "assert bird(sam)")
    answer = shell.reasoner.inquiry.answer
    monkeypatch.setattr(
        shell.reasoner.inquiry, "answer", lambda formula, *rest: asked.append(formula) or answer(formula, *rest)
    )
    assert "flies(sam)  retracted" in shell("assert penguin(sam)")
    assert {formula.args for formula in asked} == {("sam",)}


def test_it_says_how_many_it_left(monkeypatch):
    monkeypatch.setattr(tracking, "MOST_RECOMPUTED", 5)
    assert re.search(
        r"left [\d,]+ answers", Shell(families.text("population", 50))("assert 0.5 :: flies(X) | tagged(X)")
    )


def test_a_report_with_no_time_never_claims_that_nothing_changed(monkeypatch):
    shell = Shell("n(N) :- between(1, 9, N). big(X) :- n(X), X > 7.")
    shell("big(X)")
    monkeypatch.setattr(tracking, "PROMPTLY", 0)
    assert "others not counted" in shell("assert big(X) :- n(X), X > 5")


def test_unused_and_impossible_evidence():
    shell = Shell(BIRDS.read_text() + "penguin(X) :- emperor(X). not bird(rex).")
    assert "nothing uses pengiun/1; did you mean penguin/1?" in shell("assert pengiun(tweety)")
    before = list(shell.reasoner.base)
    for entry in ("assert not bird(opus)", "assert emperor(rex)"):
        with pytest.raises(InputError, match=r"(?s)refused.*bird\(X\) :- penguin\(X\)"):
            shell(entry)
    assert list(shell.reasoner.base) == before


def test_load_reload_and_save(tmp_path):
    path, shell = tmp_path / "my birds.kb", Shell("")
    path.write_text(BIRDS.read_text())
    shell(f":load {path}", "assert penguin(tweety)")
    path.write_text(BIRDS.read_text().replace("0, 0.05", "0, 0.3"))
    assert re.search(r"flies\(tweety\)  retracted\n.*\n  now +0 to 0.3", shell(":reload"))
    path.write_text("bird(sam). ?- nothing.")
    (tmp_path / "bad.kb").write_text("bird(sam). assert penguin(sam). retract x.")
    before = shell(":listing")
    for entry in (":reload", f":load {tmp_path}/bad.kb"):
        with pytest.raises(InputError):
            shell(entry)
    assert shell(":listing") == before and "% uncertain bird/1" in before
    shell(f":save {tmp_path}/saved.kb")
    assert Shell("")(f":load {tmp_path}/saved.kb", "flies(X)") == shell("flies(X)")
    assert "0 to 0.05" in shell(":undo")


def test_cancelling_a_query_of_a_file_keeps_the_file(tmp_path):
    (tmp_path / "hard.kb").write_text(f"{HARD} 0.3 :: rain. ?- some. ?- some.")
    shell = Shell("")
    threading.Timer(1, shell.reasoner.cancel).start()
    assert "cancelled" in shell(f":load {tmp_path}/hard.kb")
    assert "0.3" in shell("rain")


def test_every_command_fits_80_columns():
    shell = Shell()
    entries = [
        "flies(X)",
        "flies(tweety)",
        ":why",
        ":suggest",
        ":compare",
        ":check",
        ":evidence",
        ":listing bird",
        ":help",
        ":mode ds",
        ":why",
    ]
    for entry in entries:
        assert 0 < max(map(len, shell(entry).split("\n"))) <= 80, entry


@pytest.mark.parametrize("seed", seeds(10))
def test_damaged_commands_are_refused_cleanly(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, shell = random.Random(seed), Shell()
    arguments = ["", "flies(tweety)", "flies(X) | bird(X)", "0.9", "a.kb", "bird(X), X = 1", "true entails bird(opus)"]
    openers = [
        *(f":{name} " for name in COMMANDS if name not in ("quit", "save", "timeout")),
        "assert ",
        "retract ",
        "",
    ]
    for _ in range(60):
        entry = rng.choice(openers) + rng.choice(arguments) + " "
        try:
            shell(entry := mutated(rng, entry + "      ") if rng.random() < 0.5 else entry)
        except InputError as error:
            assert error.message, entry
    assert "true" in shell(":mode bounds", "true")


@pytest.mark.parametrize(
    "typed, offered",
    [
        (":w", ["watch", "why", "widen"]),
        (":mode m", ["maxent"]),
        ("assert pen", ["penguin("]),
        ("flies(tw", ["tweety"]),
        (":load examples/bir", ["ds.kb"]),
    ],
)
def test_completion(typed, offered, monkeypatch):
    monkeypatch.chdir(ROOT)
    completer = ShellCompleter(Shell().reasoner.base)
    assert [each.text for each in completer.get_completions(Document(typed), CompleteEvent())] == offered


def test_highlighting_keeps_the_text():
    text = ":why not p(X, 'a b', 0.5) /* open"
    fragments = ShellLexer().lex_document(Document(text))(0)
    assert "".join(piece for _, piece in fragments) == text
    assert ("class:variable", "X") in fragments and ("class:keyword", "not") in fragments


def test_piped_input_gives_plain_text_and_outlives_errors():
    done = command(
        BIRDS, stdin="fly(\n:nonsense\nassert 0.5 :: sings(X) |\n bird(X).\nsings(tweety)\n:quit\nflies(opus)"
    )
    assert re.search(r"sings\(tweety\) +0.5 +\|\.+#\.+\|", done.stdout)
    assert "\x1b" not in done.stdout and "flies(opus)" not in done.stdout
    assert "no command :nonsense" in done.stderr and done.returncode == 2


def terminal(home, *files):
    settings = {"HOME": str(home), "XDG_STATE_HOME": "", "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "NO_COLOR": "1"}
    child = pexpect.spawn(
        COMMAND[0], [*COMMAND[1:], *map(str, files)], cwd=ROOT, env=os.environ | settings, encoding="utf-8", timeout=60
    )
    child.expect(PROMPT)
    return child


PROMPT = r"\x1b\[\?2004h"  # prompt_toolkit turns on bracketed paste as it starts to read


def enter(child, keys, expected):
    child.send(keys + "\r")
    child.expect(expected)
    child.expect(PROMPT)


def test_the_real_prompt(tmp_path):
    child = terminal(tmp_path, BIRDS)
    enter(child, "assert penguin(tweety)", "retracted")
    enter(child, "fly(tweety)", "did you mean flies/1")
    enter(child, "assert 0.25 :: sings(X) |\rpenguin(X).", r"sings\(opus\) +0.25")
    enter(child, "assert bird('<b>\\x1b\\[2J')", r"flies\('<b>\\x1b\\\[2J'\)")
    enter(child, "sings(opus)", r"0\.25 ")
    child.sendeof()
    child.expect(pexpect.EOF)
    assert child.wait() == 0
    child = terminal(tmp_path)
    child.send("\x1b[A")
    child.expect("opus")
    child.close(force=True)


def test_ctrl_c_cancels_only_the_query_even_with_no_place_for_history(tmp_path):
    (tmp_path / "hard.kb").write_text(HARD)
    child = terminal(tmp_path / "hard.kb", tmp_path / "hard.kb", BIRDS)
    child.send("some\r")
    child.expect("working for")
    child.sendintr()
    child.expect("cancelled")
    child.expect(PROMPT)
    enter(child, "flies(opus)", "0 to 0.05")
    child.send(":quit\r")
    child.expect(pexpect.EOF)
    assert child.wait() == 0


def test_changes_on_one_line_are_one_step():
    shell = Shell("0.5 :: a. 0.5 :: b. c :- a, b.")
    assert re.fullmatch(r"c  now believed\n  was +0 to 0.5 .*\n  now +1 .*", shell("c", "assert a. assert b."))
    assert shell(":undo").startswith("undone: assert a. assert b.")
    for entry in ("assert a. retract b.", "assert a. assert b. assert not c."):
        with pytest.raises(InputError):
            shell(entry)
        assert shell(":evidence") == "no evidence"
    assert "nothing uses d/1" in shell("assert d(1). assert d(2). assert e. retract e.")
    assert ":set" not in shell("retract 0.5 :: a. 0.4 :: a.")


def test_set_and_save_say_what_they_drop(tmp_path):
    shell = Shell("0.1 :: a <- true. 0.2 :: a <- true.")
    assert "replaces all of" in shell(":set 0.3 :: a <- true") and "replaces" not in shell(":set 0.4 :: a <- true")
    assert "not widened" in shell(":widen 0.1", f":save {tmp_path / 'a.kb'}")


def test_a_contradiction_is_not_blamed_on_chance_rules():
    with pytest.raises(InputError, match="cannot be true"):
        Shell("0.5 :: a <- true.")("assert a", "assert not a")


def test_why_on_a_fault_tree_leads_with_gates_and_weights():
    lines = str(Reasoner.from_files(ROOT / "examples" / "cooling.xml").why("occurs(no_cooling)")).split("\n")
    assert "occurs(no_cooling) :-" in lines[2] and len(lines) == 11 and "independent, unless coupled" in lines[-1]
