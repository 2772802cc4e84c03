"""A damaged file is read, or refused with its place. What is read prints as text that reads back."""

import random
import re

import pytest

from kb.errors import Source
from kb.formats.convert import convert
from kb.language.parser import parse
from reasoner import InputError
from tests.kb.formats import test_bif, test_openpsa, test_problog, test_tables
from tests.kb.formats.test_openpsa import gate, node
from tests.support import seeds

TREE = test_openpsa.model(
    *test_openpsa.EVENTS,
    test_openpsa.group("MGL", 0.2, 0.1),
    test_openpsa.event("D", node("exponential", node("histogram", 0, node("bin", 0.2, 3)), test_openpsa.TIME)),
    gate("top", node("atleast", "A", "X", node("not", "D"), min=2)),
)
SAMPLES = {"a.bif": [test_bif.RAIN], "a.xml": [TREE], "a.pl": test_problog.IDIOMS, "a.csv": [test_tables.CLEAN]}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("seed", seeds(2))
def test_damaged_files(name, seed, write):
    rng = random.Random(seed)
    for _ in range(100):
        words = re.findall(r"<[^>]*>|\w+|\W" if rng.random() < 0.5 else r"\w+|\W", rng.choice(SAMPLES[name]))
        for _ in range(rng.randint(1, 2)):
            words[rng.randrange(len(words))] = rng.choice([*words, *["", "0", "_", '"', "é", "\n"] * 4])
        try:
            text = "\n".join(convert([write(name, "".join(words))]))
        except InputError as error:
            assert error.place and "^" in str(error)
        else:
            assert len(list(parse(Source("", text)))) == len(text.splitlines())
