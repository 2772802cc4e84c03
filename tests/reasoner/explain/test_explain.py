"""`why`, `check`, `suggest`, and the evidence that blurs an answer."""

from fractions import Fraction

import pytest

from reasoner import Reasoner
from tests import oracle
from tests.support import BIRDS, ROOT, interval, random_case, result, seeds

CORE = ROOT / "tests" / "cases" / "core"


@pytest.mark.parametrize("seed", seeds(60))
def test_because_is_sufficient_and_minimal(seed):
    (conditionals, query, evidence), text, asked = random_case(seed, (3, 4), (3, 8), usually=0.3 * (seed % 2))
    explanation = Reasoner.from_text(text).why(asked)
    because, worlds = [conditionals[citation.line - 1] for citation in explanation.because], oracle.all_worlds("abcd")

    def answer(statements):
        return oracle.tight(worlds, oracle.in_the_limit(worlds, statements, evidence), query, evidence)

    assert explanation.minimal
    assert answer(because) == result(explanation.answer)
    assert all(answer(because[:at] + because[at + 1 :]) != answer(because) for at in range(len(because)))
    for side, witness in explanation.witnesses.items() if "usually" not in text else ():
        weights, seen = [world.probability for world in witness], [frozenset(world.true) for world in witness]
        assert sum(weights) == 1
        assert all(sum(map(Fraction.__mul__, weights, row)) >= 0 for each in because for row in each.rows(seen))
        given, both = (
            sum(w for w, world in zip(weights, seen, strict=True) if f.holds(world))
            for f in (evidence, query & evidence)
        )
        assert both / given == getattr(explanation.answer, side)


def test_because_has_the_facts_and_rules_that_are_needed():
    texts = [citation.text for citation in Reasoner.from_files(CORE / "guards.kb").why("smokes(bob)").because]
    assert texts == ["friend(ann, bob).", "0.8 :: smokes(ann).", "[0.7, 0.9] :: smokes(Y) | smokes(X) :- friend(X, Y)."]
    reasoner = Reasoner.from_text("e(1, 2). e(2, 3). e(5, 6).\np(X, Y) :- e(X, Y).\np(X, Z) :- p(X, Y), e(Y, Z).")
    assert [citation.text[:7] for citation in reasoner.why("p(1, 3)").because] == [
        "e(1, 2)",
        "e(2, 3)",
        "p(X, Y)",
        "p(X, Z)",
    ]


def test_why_tells_evidence_used_from_evidence_set_aside():
    explanation = Reasoner.from_files(BIRDS).why("flies(tweety)")
    assert (explanation.evidence, explanation.set_aside) == (["bird(tweety)"], ["penguin(opus)"])
    assert [citation.line for citation in explanation.behind["lower"]] == [6]
    assert "birds.kb:6" in str(explanation)


def test_why_says_what_was_inherited_and_overridden():
    explanation = Reasoner.from_files(ROOT / "tests" / "cases" / "defaults" / "inheritance.kb").why(
        "legs | penguin", "inherit"
    )
    assert [citation.line for citation in explanation.inherited] == [3, 5]
    ((statement, rivals, tied),) = explanation.overridden
    assert (statement.line, {rival.line for rival in rivals} >= {5}, tied) == (4, True, False)


def test_why_names_what_the_evidence_ruled_out():
    explanation = Reasoner.from_text("0.01 :: ill | adult.\n0.9 :: positive | ill.").why(
        "ill | adult, positive", "inherit"
    )
    assert [(each.statement.line, each.evidence) for each in explanation.ruled_out] == [
        (1, ["positive"]),
        (2, ["positive"]),
    ]
    assert "no candidate" in str(explanation)


@pytest.mark.parametrize("seed", seeds(40))
def test_check_finds_minimal_conflicts_and_all_of_them(seed):
    (conditionals, _, _), text, _ = random_case(seed, (3, 4), (6, 10))
    report, worlds = Reasoner.from_text(text).check(), oracle.all_worlds("abcd")
    for conflict in report.conflicts:
        members = [conditionals[citation.line - 1] for citation in conflict.statements]
        assert not oracle.can_happen(worlds, members, oracle.TRUE)
        assert all(
            oracle.can_happen(worlds, members[:at] + members[at + 1 :], oracle.TRUE) for at in range(len(members))
        )
    blamed = {citation.line for conflict in report.conflicts for citation in conflict.statements}
    assert oracle.can_happen(
        worlds, [each for line, each in enumerate(conditionals, 1) if line not in blamed], oracle.TRUE
    )


def test_check_proposes_the_smallest_mend():
    (conflict,) = Reasoner.from_text("0.9 :: b | a.\n0.5 :: a.\n[0.1, 0.4] :: b.").check().conflicts
    assert "[0.1, 0.45] :: b." in conflict.mend


def test_a_weight_meant_as_evidence_gets_advice():
    reasoner = Reasoner.from_files(BIRDS)
    reasoner.tell("0.8 :: penguin(opus)")
    assert "observe 0.8 :: penguin(opus)." in reasoner.ask("flies(opus)").message


def test_check_covers_every_individual_and_statements_without_atoms():
    text = "p(a). p(b). q(b). 0.9 :: r(X) :- p(X). 0.1 :: r(X) :- q(X). 0.5 :: false."
    assert [len(conflict.statements) for conflict in Reasoner.from_text(text).check().conflicts] == [4, 1]


@pytest.mark.parametrize(
    "text, words",
    [
        ("1 :: f(X) | p(X). 0.1 :: f(X) | p(X).", "p(something) is forced to probability 0"),
        ("0.3 :: rain. muddy :- rain. 0.9 :: dirty | muddy.", "defined muddy/0"),
        ("0.02 :: valve. top :- vlave.", "did you mean valve/0?"),
        ("0 :: a, b. a. b.", "has probability 0"),
        ("0.5 :: a ; 0.5 :: b <- true. assert a, b.", "has probability 0"),
        ("0.5 :: day <- not night. 0.5 :: night <- not day. ?- day.", "its own negation"),
        ("0.1 :: f(a). top :- f(a), f(b). ?- top.", "no statement speaks of f(b)"),
        ("0.9 :: p(X). 0.1 :: p(X).", "as soon as this applies"),
    ],
)
def test_warnings(text, words):
    report = Reasoner.from_text(text).check()
    assert report.status == "consistent"
    assert any(words in warning.message for warning in report.warnings)


def test_an_exception_to_a_default_is_no_cause_for_warning():
    assert Reasoner.from_text("usually :: f | b. usually :: not f | p. 1 :: b | p.").check().warnings == []


def test_suggest_ranks_the_telling_observation_first():
    text = "0.1 :: ill. 0.9 :: scan | ill. 0.05 :: scan | not ill."
    text += "0.6 :: cough | ill. 0.5 :: cough | not ill. 0.5 :: rain."
    scan, cough = Reasoner.from_text(text).suggest("ill").ranked
    assert (scan.atom, cough.atom) == ("scan", "cough")
    assert (result(scan.if_true), result(scan.if_false)) == (interval("2/3"), interval("2/173"))


def test_blur_names_the_evidence_at_fault():
    reasoner = Reasoner.from_text(
        "0.9 :: flies | bird. 0.5 :: yellow | bird. 0.4 :: small | bird. bird. yellow. small."
    )
    blur = reasoner.blur("flies")
    assert result(reasoner.ask("flies")) == interval(0, 1)
    assert len(blur.evidence) == 1 and not blur.without.vacuous


@pytest.mark.parametrize(
    "text, query, because",
    [
        ("n(1). n(2).", "n(X), X > 1", ["n(2)."]),
        ("c(a). e(a, b).", "c(a), not e(a, _)", []),
        ("c(a). d(b).", "not c(_)", ["c(a)."]),
        ("c(a). d(b).", "c(a) :- d(a)", []),
    ],
)
def test_why_of_crisp_queries(text, query, because):
    reasoner = Reasoner.from_text(text)
    (answers,) = reasoner.answers(query, ["bounds", "ds"])
    assert [citation.text for citation in reasoner.why(answers[0]).because] == because
    assert reasoner.compare(answers).prior is None


def test_a_conflict_without_atoms_is_minimal_too():
    (conflict,) = Reasoner.from_text("k(a). j(a). one_of { w(P) : k(P), not j(P) }.").check().conflicts
    assert len(conflict.statements) == 1
