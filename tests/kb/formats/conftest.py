import pytest

from kb.formats.convert import convert
from reasoner import Reasoner


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.fixture
def run(write):
    """The files' answers by query, having checked that their printed translation gives the same."""

    def answers(*paths):
        return {answer.query: answer._replace(line=None, message="") for answer in Reasoner().run(*paths)}

    def run(*paths):
        found = answers(*paths)
        assert answers(write("converted.kb", "\n".join(convert(paths)))) == found
        return found

    return run
