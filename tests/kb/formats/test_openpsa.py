import math
import random
from fractions import Fraction
from itertools import product

import pytest

from kb.formats.convert import convert
from kb.formats.registry import Context
from reasoner import InputError, Reasoner
from tests.support import interval, result, seeds


def model(*parts):
    return "<opsa-mef>\n<define-fault-tree name='T'>\n" + "\n".join(parts) + "\n</define-fault-tree></opsa-mef>"


def node(tag, *parts, **attributes):
    """A name stands for its event, and a number for its value."""
    inner = [
        f"<float value='{part}'/>" if type(part) is not str else part if "<" in part else f"<event name='{part}'/>"
        for part in parts
    ]
    return f"<{tag} {' '.join(f'{key}={str(value)!r}' for key, value in attributes.items())}>{''.join(inner)}</{tag}>"


def gate(name, formula):
    return node("define-gate", formula, name=name)


def event(name, *expression):
    return node("define-basic-event", *expression, name=name)


EVENTS = [event("A", 0.1), event("B", 0.2), event("C", 0.3)]
CONNECTIVES = {
    "and": all,
    "or": any,
    "nand": lambda values: not all(values),
    "nor": lambda values: not any(values),
    "xor": lambda values: sum(values) % 2 == 1,
    "iff": lambda values: values[0] == values[1],
    "imply": lambda values: values[0] <= values[1],
    "not": lambda values: not values[0],
    "atleast": lambda values: sum(values) >= 2,
    "cardinality": lambda values: 1 <= sum(values) <= 2,
}


@pytest.mark.parametrize("seed", seeds(10))
def test_every_kind_of_gate_agrees_with_enumeration(seed, write, run):
    rng, gates, names = random.Random(seed), [], ["A", "B", "C"]
    for number, tag in enumerate([*rng.sample(sorted(CONNECTIVES), 2), sorted(CONNECTIVES)[seed % 10]]):
        count = {"not": 1, "iff": 2, "imply": 2}.get(tag, rng.randint(3, len(names)))
        gates.append((f"g{number}", tag, [names[-1], *rng.sample(names[:-1], count - 1)]))
        names.append(f"g{number}")
    wanted = 0
    for values in product([False, True], repeat=3):
        world = dict(zip("ABC", values, strict=True))
        for name, tag, inputs in gates:
            world[name] = CONNECTIVES[tag]([world[each] for each in inputs])
        wanted += world["g2"] * math.prod(Fraction(n if x else 10 - n, 10) for n, x in enumerate(values, 1))
    limits = {"atleast": {"min": 2}, "cardinality": {"min": 1, "max": 2}}
    text = model(*EVENTS, *(gate(name, node(tag, *inputs, **limits.get(tag, {}))) for name, tag, inputs in gates))
    assert {query: result(each) for query, each in run(write("a.xml", text)).items()} == {
        "occurs(g2)": interval(wanted)
    }


TIME = "<system-mission-time/>"


@pytest.mark.parametrize(
    ("expression", "wanted"),
    [
        (node("exponential", 1e-5, TIME), -math.expm1(-0.0876)),
        (node("sub", 1, node("exp", node("neg", 1e-13))), 1e-13),
        (node("div", node("add", 1, 2), node("mul", 2, 3), 2), 0.25),
        (node("GLM", 0.1, 1e-3, 3e-3, 100), 0.25 - 0.15 * math.exp(-0.4)),
        (node("Weibull", 100, 2, 10, 60), 1 - math.exp(-0.25)),
        (node("periodic-test", 1e-3, 100, 30, 250), 1 - math.exp(-0.02)),
        (node("lognormal-deviate", 0.01, 3, 0.95), 0.01),
        (node("lognormal-deviate", -3, 1), math.exp(-2.5)),
        (node("uniform-deviate", 0.1, 0.2), 0.15),
        (node("beta-deviate", 1, 3), 0.25),
        (node("gamma-deviate", 2, 0.1), 0.2),
        (node("histogram", 0, node("bin", 0.2, 3), node("bin", 0.6, 1)), 0.175),
        (node("ite", node("lt", 1, 2), 0.1, node("div", 1, 0)), 0.1),
        (node("switch", node("case", node("bool", value="false"), 0.1), node("pow", 0.25, 0.5)), 0.5),
        (node("parameter", name="p"), 0.125),
    ],
    ids=lambda value: str(value)[1:16].split()[0],
)
def test_expressions(expression, wanted, write):
    parameters = [
        node("define-parameter", node("parameter", name="q"), name="p"),
        node("define-parameter", 0.125, name="q"),
    ]
    weight = list(convert([write("a.xml", model(event("e", expression), *parameters))]))[1].split()[0]
    assert float(weight) == pytest.approx(wanted, rel=1e-12, abs=0) and len(weight) < 24


@pytest.mark.parametrize(
    ("rate", "repair", "period", "first"),
    [(1e-3, 0.05, 72, 10), (2e-3, 2e-3, 100, 0), (4e-3, 1e-3, 130, 350), (1e-3, 0.05, 72, 600), (1e-3, 0, 50, 50)],
)
def test_periodic_tests_with_repairs_agree_with_small_steps(rate, repair, period, first, write):
    working, repairing, steps = 1.0, 0.0, 100
    for step in range(500 * steps):
        if step >= first * steps and (step - first * steps) % (period * steps) == 0:
            repairing = 1 - working
        mended = repairing * repair / steps
        working, repairing = working * (1 - rate / steps) + mended, repairing - mended
    path = write("a.xml", model(event("e", node("periodic-test", rate, repair, period, first, 500))))
    assert float(Reasoner.from_files(path).ask("fails(e)").lower) == pytest.approx(1 - working, rel=1e-3)


def test_a_declared_encoding(tmp_path, run):
    text = "<?xml version='1.0' encoding='ISO-8859-1'?>" + model(event("É", 0.1), gate("arrêt", "É"))
    (tmp_path / "a.xml").write_bytes(text.encode("latin-1"))
    assert result(run(tmp_path / "a.xml")["occurs(arrêt)"]) == interval("0.1")


def test_the_mission_time_can_be_set(write):
    path = write("a.xml", model(event("e", node("div", TIME, 1000))))
    assert "0.024 :: fails(e)." in convert([path], Context(mission_time=24))


def test_private_names_house_events_and_missing_data(write, run):
    inner = node("define-component", gate("G", node("or", "A", "off")), event("A", 0.5), name="c", role="private")
    houses = [node("define-house-event", node("constant", value="true"), name="on"), "<define-house-event name='off'/>"]
    tops = [gate("G", node("and", "<label>né</label>", "c.G", "A", "on")), gate("H", node("and", "B", "open"))]
    answers = run(write("a.xml", model(*EVENTS, inner, *houses, *tops, event("open"))))
    assert list(map(result, answers.values())) == [interval("0.05"), interval(0, "0.2")]


def test_a_model_over_several_files(write, run):
    tree, data = write("tree.xml", model(gate("top", node("and", "A", "B")))), write("data.xml", model(*EVENTS))
    assert result(run(tree, data)["occurs(top)"]) == interval("0.02")
    reasoner = Reasoner.from_files(
        write("all.xml", "<opsa-mef><include file='data.xml'/><include file='tree.xml'/></opsa-mef>")
    )
    reasoner.load(write("more.xml", model(event("D", 0.5))))
    assert result(reasoner.ask("occurs(top), fails(d)")) == interval("0.01")
    with pytest.raises(InputError, match="TOP is defined twice"):
        reasoner.load(write("again.xml", model(event("E", 0.5), gate("TOP", "E"))))


def test_groups_that_share_an_event_are_one_block(write):
    reasoner = Reasoner.from_files(write("a.xml", model(*EVENTS, event("D", 0.5), gate("top", node("and", *"ABCD")))))
    reasoner.tell("coupled(a, d). coupled(b, d)")  # the group's name is no event
    assert result(reasoner.ask("occurs(top)")) == interval(0, "0.015")
    reasoner.tell("coupled(b, duct). coupled(c, duct)")
    assert result(reasoner.ask("occurs(top)")) == interval(0, "0.05")


def group(kind, *factors):
    members = node("members", *(node("basic-event", name=name) for name in "XYZ"))
    listed = node("factors", *(node("factor", factor) for factor in factors))
    return node("define-CCF-group", members, node("distribution", 0.1), listed, name="pumps", model=kind)


@pytest.mark.parametrize(
    ("text", "alone", "pair", "common"),
    [
        (group("beta-factor", 0.2), 0.08, 0, 0.02),
        (group("MGL", 0.2, 0.1), 0.08, 0.009, 0.002),
        (group("alpha-factor", 0.7, 0.2, 0.1), 0.05, 0.02 / 1.4, 0.03 / 1.4),
        (group("phi-factor", 0.7, 0.2, 0.1), 0.07, 0.02, 0.01),
    ],
    ids=["beta", "MGL", "alpha", "phi"],
)
def test_common_cause(text, alone, pair, common, write, run):
    (answer,) = run(write("a.xml", model(text, gate("top", node("and", "X", "Y"))))).values()
    each = 1 - (1 - alone) * (1 - pair)
    assert answer.lower == pytest.approx(1 - (1 - common) * (1 - pair) * (1 - each**2))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (model(gate("g", "nothing")), ":3:.*the event nothing is not defined"),
        (model(gate("g", "h"), gate("h", "g")), "among its own inputs"),
        (model(*EVENTS, gate("g", node("gate", name="A"))), ":6:.*A is defined by <define-basic-event>"),
        (model(*EVENTS, event("A", 0.1)), ":6:1: A is defined twice"),
        (model(*EVENTS, gate("g", node("atleast", "A", "A", min=2))), "the same input twice"),
        (model(*EVENTS, gate("g", node("majority", "A"))), "<majority> is not supported in a formula"),
        (model(*EVENTS, gate("g", node("not", "A", "B"))), "<not> holds 2 elements, but takes 1"),
        (model(event("e", 1.5)), "the probability 1.5 is not between 0 and 1"),
        (model(event("e", node("log", -1))), "<log> has no value for -1"),
        (model(event("e", node("exp", 1e30))), "<exp> has no value"),
        (model(event("e", node("extern-function", name="f"))), "<extern-function> is not supported"),
        (model("<define-basic-event name='e'>0.1</define-basic-event>"), "cannot hold the text `0.1`"),
        (model(node("define-parameter", node("parameter", name="p"), name="p")), "defined through itself"),
        (model("<label>é</label>", "<define-event-tree name='t'/>"), ":4:1: <define-event-tree> is not supported"),
        (model("<and>" * 300), "levels of nesting"),
        (model("<define-gate>"), ":4:3: this is not well-formed XML: mismatched tag"),
        ("<!DOCTYPE m [<!ENTITY a 'aa'>]><opsa-mef name='&a;'/>", "the XML entity a is not expanded"),
        ("<!DOCTYPE m SYSTEM 'm.dtd'><open-psa name='&a;'/>", ":1:44: the XML entity a is not expanded"),
        ("<open-psa><define-gate/></open-psa>", "needs the attribute `name`"),
        ("<BIF><NAME>n</NAME></BIF>", "expected <opsa-mef>, found <BIF>"),
        ("", "not well-formed"),
    ],
    ids=lambda value: value[-24:],
)
def test_faults_are_refused_with_their_place(text, message, write):
    with pytest.raises(InputError, match=message):
        list(convert([write("a.xml", text)]))
