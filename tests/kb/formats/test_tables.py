from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from kb.deadline import Deadline
from kb.formats.loader import follow_includes, including
from kb.formats.registry import Context
from kb.formats.rows import facts_from
from reasoner import InputError, Reasoner

RATES = [("pump", Fraction(1, 100), 2), ("Valve, inlet", Fraction(3, 100), 1500)]
CLEAN = 'part,rate,hours\npump,0.01,2\n"Valve, inlet",0.03,1500\n'


def rows(path, context=None):
    return [clause.statement.args for clause in follow_includes(including([path]), set(), Deadline(), context)]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "sep=,\n" + CLEAN,
        CLEAN.replace(",0", ",,0").replace(",rate", ",,rate").replace("1500", "１５００"),
        "\n\nRates,,\n,,\n" + CLEAN + ",,\n\n",
        "Rates of 2024\n\n" + CLEAN.replace("\n", "\n\n"),
        "Part;Rate;Hours\npump;0,01;2\nValve, inlet;0,03;1.500\n;;\n",
        "Rates, by part;;\nPart;Rate;Hours\npump;1%;2\nValve, inlet;3,0 %;1\xa0500\n",
        "part\trate\thours\npump\t1E-2\t2.0\nValve, inlet\t.03\t1,500\n",
        ' part , rate , hours \n pump , 0.01 , 2 \n "Valve, inlet" , 0.03 , 1500 \n',
        ',part,rate,hours,\n,pump,"0,01",2,\n,"Valve, inlet","0,03",1500,\n',
    ],
)
def test_files_as_spreadsheets_save_them(text, write):
    context = Context()
    assert rows(write("rate.csv", text), context) == RATES and not context.remarks


@pytest.mark.parametrize("title", ["Rates\n", "Exported,today\nBy,script\n\n"])
def test_a_title_that_is_a_guess_gets_a_warning(title, write):
    context = Context()
    assert rows(write("rate.csv", title + CLEAN), context) == RATES
    assert [place.text for _, place, _ in context.remarks] == ["part,rate,hours"]


@pytest.mark.parametrize(
    ("text", "said"),
    [("Rates\n" + CLEAN, ":2: part,rate,hours\n.*as a title"), (CLEAN + "Total,0.04,1502\n", ":4: Total.*\n.*a total")],
)
def test_warnings_reach_the_user(text, said, write):
    with pytest.warns(match=said):
        Reasoner.from_files(write("rate.csv", text))


def test_cells_are_data(write):
    text = 'a\tb\nX\t007\n1/3\tTRUE\n"two\nlines"\t-2\np(a), q\t5" pipe\n'
    assert rows(write("t.tsv", text)) == [("X", "007"), ("1/3", "true"), ("two\nlines", -2), ("p(a), q", '5" pipe')]
    assert rows(write("t.csv", "name\nann\nbob\n")) == [("ann",), ("bob",)]
    assert rows(write("t.csv", ",p\n0,a\n1,b\n")) == [(0, "a"), (1, "b")]
    assert rows(write("t.csv", "a,b\n")) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1:1: this table has no header"),
        ("pump,0.01\nvalve,0.03\n", ":1:1: this row is read as the header"),
        ("a,b\nx,1\ny,\n", ":3:1: the cell under `b` is empty"),
        ("a,b\nx,1\ny,0,5\nz,1\n", ":3:1: this row has a cell under no name"),
        ("name\nann\nSmith, John\nbob\n", ":3:1: this row has a cell under no name"),
        ('a,b\nx,"1,234"\n', ":2:1: 1,234 may have a decimal mark or a thousands separator"),
        ("a;b\nx;1.234\n", ":2:1: 1.234 may have"),
        ('a,b\nx,"open\ny,2\n', ":2:1: cannot read this row"),
        ('a,b\nx,"open\ny,"shut"\nz,1\n', ":2:1: cannot read this row"),
        ('a,b\nx,1\ny,"open', ":3:1: cannot read this row"),
        ("a,b\nx,1\na,b\ny,2\n", ":3:1: this row repeats the header"),
        ("Parts\n\npart\npump\n", ":1:1: in a table of one column"),
        ("a,b\nx,1e99999999\n", ":2:1: this goes past the limit"),
    ],
)
def test_what_is_ambiguous_is_refused(text, message, write):
    with pytest.raises(InputError, match=message):
        rows(write("t.csv", text))


def test_a_table_is_included_under_any_name(write, run):
    write("rates.csv", CLEAN)
    text = 'include "rates.csv". include "rates.csv" as rate. P :: f(X) :- rate(X, P, _), rates(X, P, _). ?- f(pump).'
    assert run(write("a.kb", text))["f(pump)"].lower == Fraction(1, 100)
    with pytest.raises(InputError, match="`as` names the facts of a table"):
        Reasoner.from_files(write("b.kb", 'include "a.kb" as a.'))


class ColumnFrame:
    """Like the frames of polars, which iterate by column."""

    def __init__(self, data):
        self.data, self.columns = data, list(data)

    def __getitem__(self, name):
        return self.data[name]

    def __iter__(self):
        return iter(self.data.values())


COLUMNS = {"part": ["pump", "valve"], "rate": [0.1, 0.25]}


@pytest.mark.parametrize(
    "data",
    [
        COLUMNS,
        {"pump": 0.1, "valve": 0.25},
        [{"part": "pump", "rate": 0.1}, {"rate": 0.25, "part": "valve"}],
        ColumnFrame(COLUMNS),
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS, index=[7, 3]),
        pd.DataFrame(COLUMNS).astype({"rate": "float32"}),
        pd.DataFrame(COLUMNS).set_index("part"),
        pd.DataFrame(COLUMNS).to_numpy(),
        pd.DataFrame(COLUMNS).to_records(index=False),
        pd.Series({"pump": 0.1, "valve": 0.25}),
    ],
    ids=lambda data: type(data).__name__,
)
def test_python_tables_give_their_data(data):
    found = [clause.statement.args for clause in facts_from("rate", data)]
    assert found == [("pump", Fraction(1, 10)), ("valve", Fraction(1, 4))]


def test_python_columns_and_what_is_no_table():
    assert [each.statement.args for each in facts_from("p", pd.Series(["a", "b"]))] == [("a",), ("b",)]
    assert [each.statement.args for each in facts_from("p", np.array([[True], [False]]))] == [("true",), ("false",)]
    for data in (pd.DataFrame({"a": [1, None]}), {"a": (1, 2)}, {"a": [1], "b": [1, 2]}, {"a": {0: 1}}, "ab", 3):
        with pytest.raises(InputError):
            facts_from("p", data)
