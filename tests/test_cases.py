"""Knowledge bases that carry their answers in comments: those in tests/cases, and the examples."""

import warnings

import pytest

from reasoner import InputError, InputWarning, Reasoner
from tests.support import ROOT, expectations, matches

FILES = sorted([*(ROOT / "tests" / "cases").rglob("*.kb"), *(ROOT / "examples").rglob("*.kb")])
RUNS = [(path, mode) for path in FILES for mode in dict.fromkeys(mode for mode, _, _ in expectations(path))]


def wanted_in(path, mode):
    return [(words, line) for each, words, line in expectations(path) if each == mode]


def runs(*modes):
    chosen = [(path, mode) for path, mode in RUNS if mode in modes]
    return pytest.mark.parametrize("path, mode", chosen, ids=[f"{path.stem}-{mode}" for path, mode in chosen])


def test_every_file_states_answers():
    assert {path for path, _ in RUNS} == set(FILES)


@runs("bounds", "inherit", "maxent", "ds")
def test_answers(path, mode):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore" if wanted_in(path, "warning") else "error", InputWarning)
        answers, wanted = Reasoner().run(path, mode=mode), wanted_in(path, mode)
    for words, line in wanted:
        found = [answer for answer in answers if answer.line == line]
        assert len(found) == sum(other == line for _, other in wanted), (line, found)
        assert any(matches(answer, words) for answer in found), (line, words, found)


@pytest.mark.parametrize("path", sorted((ROOT / "tests" / "cases" / "core").glob("*.kb")), ids=lambda path: path.stem)
def test_z3_alone_gives_the_same(path):
    assert Reasoner(solver="z3").run(path) == Reasoner().run(path)


@runs("because")
def test_reasons(path, mode):
    reasoner, lines = Reasoner(), {}

    def explain(query):
        lines[query.place.line] = [citation.line for citation in reasoner.why(query).because]

    reasoner.load(path, on_query=explain)
    for words, line in wanted_in(path, mode):
        assert lines[line] == list(map(int, words))


@runs("warning")
def test_warnings(path, mode):
    with pytest.warns(InputWarning) as caught:
        assert Reasoner().run(path)
    texts = [str(each.message).replace(str(path), "") for each in caught]
    assert len(set(texts)) == len(texts)
    assert all(any(words[0] in text for text in texts) for words, _ in wanted_in(path, mode))


@runs("quiet")
@pytest.mark.filterwarnings("error")
def test_quiet(path, mode):
    assert Reasoner().run(path)


@runs("error")
def test_refusals(path, mode):
    ((words, line),) = wanted_in(path, mode)
    with pytest.raises(InputError) as caught:
        Reasoner().run(path)
    assert caught.value.place.line == line
    assert words[0] in f"{caught.value.message} {caught.value.hint}"
