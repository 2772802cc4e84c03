"""Every example in the README and under docs/ runs, and gives what it shows."""

import doctest
import re
import runpy
import shlex
import subprocess

import pytest

from kb import limits
from reasoner import Reasoner
from reasoner.shell.commands import COMMANDS
from tests.support import COMMAND, ROOT, expectations, matches

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    found = [
        (page, text) for page in PAGES for text in re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
    ]
    return pytest.mark.parametrize("text", [text for _, text in found], ids=[page.stem for page, _ in found])


def transcript(text):
    """What a console block's command prints when its `?-` lines are typed, each shown before its output."""
    first, *rest = text.splitlines()
    typed = [line for line in rest if line.startswith("?- ")]
    script = "".join(f":threshold\n{line[3:]}\n" for line in typed)  # its reply marks where the line was typed
    words = [*COMMAND, *shlex.split(first)[2:]]
    done = subprocess.run(
        words, input=script, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", cwd=ROOT
    )
    return f"{first}\n" + re.sub("the threshold is 0.8", lambda _: typed.pop(0), done.stdout)


@blocks("console")
def test_transcripts(text):
    assert transcript(text) == text


@blocks("prolog")
@pytest.mark.filterwarnings("error::reasoner.InputWarning")
def test_knowledge_bases(text, tmp_path):
    (path := tmp_path / "example.kb").write_text(text, "utf-8")
    assert all(answer.settled for answer in Reasoner().run(path))
    for mode, words, line in expectations(path):
        assert any(answer.line == line and matches(answer, words) for answer in Reasoner().run(path, mode=mode))


@blocks("pycon")
def test_python(text, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, "example", None, 0)).failed == 0


def test_the_plotting_script(tmp_path, capsys):
    runpy.run_path(ROOT / "examples" / "plot_observations.py")["main"](tmp_path / "leak.png")
    assert "pressure: alarm      0.2191 to 0.5\n" in capsys.readouterr().out
    assert (tmp_path / "leak.png").read_bytes().startswith(b"\x89PNG")


def test_every_limit_and_command_is_listed():
    stated = re.findall(r"\| ([\d,]+) \|", (ROOT / "docs" / "limits.md").read_text("utf-8"))
    assert sorted(stated) == sorted(
        f"{each.most:,}" for each in vars(limits).values() if isinstance(each, limits.Limit)
    )
    assert all(f"`:{name}" in (ROOT / "docs" / "shell.md").read_text("utf-8") for name in COMMANDS)
