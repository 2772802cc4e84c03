"""Other people's models, if MODELS names a folder of them, against the answers of their own tools."""

import json

import pytest

from reasoner import InputError
from tests.support import MODELS

LISTS = [MODELS / "problog" / "outcomes.jsonl", MODELS / "openpsa" / "forms.jsonl"]
CASES = [(path.parent, json.loads(line)) for path in LISTS if path.exists() for line in path.read_text().splitlines()]


@pytest.mark.parametrize(("folder", "case"), CASES, ids=[case["files"][0] for _, case in CASES])
def test_published_answers(folder, case, run):
    paths = [folder / name for name in case["files"]]
    if "refused" in case:
        with pytest.raises(InputError):
            run(*paths)
        return
    found = {query.replace(" ", ""): answer.lower for query, answer in run(*paths).items()}
    if "probability" in case:
        assert list(found.values()) == [pytest.approx(case["probability"], rel=1e-5)]
    for query, wanted in case.get("probabilities", {}).items():
        assert found[query.replace(" ", "")] == pytest.approx(wanted, abs=1e-6)
