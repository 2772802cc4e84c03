import csv
import io
import random
from itertools import product

import pandas as pd
import pytest

from reasoner import InputError, Reasoner
from reasoner.api import as_query
from reasoner.cases import each, sheet
from reasoner.cases.columns import Cases
from tests.support import ROOT, command, interval, result

MODEL = """
0.1 :: flu. 0.8 :: fever | flu. 0.2 :: fever | not flu.
one_of { colour(red), colour(none), colour(2) }. 0.5 :: colour(red) | flu. 0.1 :: colour(red) | not flu.
0.3 :: fails(pump).
"""
GREENHOUSE = (ROOT / "examples" / "greenhouse" / "greenhouse.bif").resolve()


def said(table, model=MODEL):
    cases = Cases(Reasoner.from_text(model).base, table, pytest.fail)
    return [", ".join(map(sheet.show, cases.literals(case))) for case in cases]


def test_what_cells_mean():
    assert said({"Fever": ["YES", " no ", True, 0, 1.0, "1", None, "", "NA", float("nan"), pd.NA]}) == [
        *["fever", "not fever", "fever", "not fever", "fever", "fever"],
        *[""] * 5,
    ]
    rows = [{"id": 7, "COLOUR": "Red"}, {"colour ": None, "fails(pump)": "no"}]
    with pytest.raises(InputError, match="both give colour"):
        said(rows)
    assert said([rows[0], {"fails(pump)": "no"}]) == ["colour(red)", "not fails(pump)"]
    assert said(pd.DataFrame({"colour": ["None", 2.0, None]})) == ["colour(none)", "colour(2)", ""]
    assert said({"Wet Grass": [True, "0"]}, "one_of { wet_grass(yes), wet_grass(no) }.") == [
        "wet_grass(yes)",
        "wet_grass(no)",
    ]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"fever": ["yes", "maybe"]}, "row 2: the model knows no value `maybe` under `fever`"),
        ({"colour": ["red), flu, colour(red"]}, "row 1: the model knows no value"),
        ({"fever": [[1]]}, "row 1: a cell is neither"),
        ({"fails(X)": ["yes"]}, "fits no atom"),
        ({"name": ["ann"]}, "no column is named after a predicate"),
        ([("yes",)], "a table is"),
    ],
)
def test_bad_tables(table, message):
    with pytest.raises(InputError, match=message):
        said(table)


def test_a_misspelt_column_gets_a_warning():
    with pytest.warns(UserWarning, match="did you mean fever"):
        Reasoner.from_text(MODEL).ask_each("flu", {"colour": ["red"], "feverr": ["yes"]})


def test_rows_are_evidence_for_their_own_answer_alone():
    reasoner = Reasoner.from_text(MODEL + "old :- age(X), X > 60. 0.9 :: frail :- old. crisp age/1.")
    answers = reasoner.ask_each("flu", {"fever": ["yes", "no", None, "yes"], "fails(pump)": [1, 0, 1, 1]})
    assert list(map(result, answers)) == [interval("4/13"), interval("1/37"), interval("0.1"), interval("4/13")]
    assert list(map(result, reasoner.ask_each("frail", {"age": [70, 30]}))) == [interval("0.9"), interval(0, 1)]
    assert list(map(result, reasoner.ask_each("old", {"age": [70, 30]}))) == [interval(1), interval(0)]
    assert result(reasoner.ask("flu")) == interval("0.1") and reasoner.ask_each("flu", []) == []


@pytest.mark.parametrize(
    "extra", ["", "assert gauge(low).", "0.3 :: storm. 0.5 :: coin <- storm.", "observe 0.7 :: soil(dry)."]
)
def test_batches_agree_with_single_rows(extra, monkeypatch):
    """A `never` that is observed is impossible, but is not linked to the query."""
    monkeypatch.setattr(each, "BATCH", 20)
    reasoner = Reasoner.from_files(GREENHOUSE)
    reasoner.tell(f"0 :: never <- true. 0.5 :: coin <- true. {extra}")
    states = {"weather": ["hot", "cool", None], "gauge": ["low", "normal", None], "leaves": ["firm", "wilted"]}
    states |= {"never": ["yes", "no"], "coin": ["yes", None]}
    rows = [dict(zip(states, values, strict=True)) for values in product(*states.values())]
    random.Random(0).shuffle(rows)
    answers = reasoner.ask_each("pump(blocked)", rows)
    assert extra or "approximate" in [answer.status for answer in answers]  # which shows that they were batched
    for row, answer in zip(rows, answers, strict=True):
        evidence = [{"yes": key, "no": f"not {key}"}.get(cell, f"{key}({cell})") for key, cell in row.items() if cell]
        alone = reasoner.ask("pump(blocked)", evidence=evidence)
        assert answer.settled == alone.settled and answer.message == alone.message
        assert [answer.lower, answer.upper] == pytest.approx([alone.lower, alone.upper], abs=1e-9)


def test_the_command_writes_csv(tmp_path):
    (tmp_path / "a.kb").write_text(MODEL)
    (tmp_path / "a.csv").write_text('Patients;;\nname;fever;gain\n=1+1;no;-2\n;;\n"Lee; Ann";;+A1\n;;\n')
    done = command("run", tmp_path / "a.kb", "--each", tmp_path / "a.csv", "-q", "fever")
    assert list(csv.reader(io.StringIO(done.stdout))) == [
        ["name", "fever", "gain", "lower", "upper", "status"],
        ["'=1+1", "no", "-2", "0.0", "0.0", "exact"],
        ["", "", "", "0.26", "0.26", "exact"],
        ["Lee; Ann", "", "'+A1", "0.26", "0.26", "exact"],
    ]
    assert done.returncode == 0 and "a.csv:4: an empty row" in " ".join(done.stderr.split())
    (tmp_path / "a.csv").write_text("fever\nyes\nhigh\n")
    done = command("run", tmp_path / "a.kb", "--each", tmp_path / "a.csv", "-q", "flu")
    assert (done.returncode, done.stdout) == (2, "") and "a.csv:3:1: the model knows no value `high`" in done.stderr


def test_several_queries_and_progress(monkeypatch):
    monkeypatch.setattr(sheet, "monotonic", iter(range(0, 1000, 10)).__next__)
    reasoner, out, progress = Reasoner.from_text(MODEL), io.StringIO(), io.StringIO()
    cases = Cases(reasoner.base, {"fever": ["yes", "no"]}, pytest.fail)
    assert sheet.write_answers(
        reasoner.inquiry, [as_query("flu"), as_query("fails(X)")], cases, "bounds", out, progress
    )
    assert out.getvalue().startswith("fever,flu lower,flu upper,flu status,fails(pump) lower,")
    assert progress.getvalue().startswith("1 of 2 rows\n2 of 2 rows\n")
